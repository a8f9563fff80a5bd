#include "train/presets.h"

// clang-format off
const char *const LAPTOP_PRESET[] = {
    "width", "32", "batch", "8", "d-steps", "2", "lr-d", "0.0005", "lr-g", "0.0001", "dbeta", "0.0005",
    "ema-decay", "0.9995", "ema-start", "0", "ema-ramp", "10", "da-policy", "translation,cutout",
    "ada-images", "100000", "iters", "40000", "save-every", "2000", "sample-every", "2000", nullptr};
static const char *const PHOTOS[] = {
    "model", "stylegan2", "size", "64", "width", "128", "channel-base", "2048", "latent-dim", "128",
    "mapping-layers", "2", "batch", "8", "r1", "0.5", "path-length", "0", "augment", "ada",
    "ada-images", "50000", "ema-half-life", "2500", "ema-rampup", "0.05", "eta", "0.6",
    "dgamma", "10", "iters", "8000", "sample-every", "1000", nullptr};
static const char *const DEMO[] = {
    "minutes", "3.5", "width", "32", "batch", "32", "d-steps", "2", "lr-d", "0.001", "lr-g", "0.0004",
    "ema-decay", "0.99", "ema-start", "0", "ema-ramp", "10", "iters", "3000", nullptr};

#define ON_CIFAR "batch", "32", "da-policy", "translation,cutout", "iters", "195000", \
    "save-every", "200", "sample-every", "2000"
#define OMNI "model", "omnigan", "mirror", "no", "ema-start", "5000"
static const char *const CIFAR[] = {ON_CIFAR, nullptr};
static const char *const OMNI_CIFAR10[] = {ON_CIFAR, OMNI, nullptr};
static const char *const OMNI_CIFAR100[] = {ON_CIFAR, OMNI, "weight-decay-d", "0.0005", nullptr};

static const char *const IMAGENET[] = {
    "size", "64", "width", "1024", "latent-dim", "120", "init", "ortho", "sn-eps", "1e-6",
    "batch", "512", "accumulate", "16", "d-steps", "2", "lr-g", "0.0001", "adam-eps", "1e-6",
    "ema-start", "20000", "mirror", "no", "noise-blocks", "3-5", "dgamma", "5",
    "da-policy", "translation", "iters", "100000", "save-every", "20", "sample-every", "500", nullptr};

#define PAPER256 "model", "stylegan2", "size", "256", "batch", "64", "accumulate", "8", \
    "std-group", "8", "noise-blocks", "3-6", "save-every", "20", "sample-every", "500"
static const char *const LOW_SHOT[] = {PAPER256, "iters", "4700", nullptr};
static const char *const FFHQ[] = {PAPER256, "eta", "0.6", "iters", "390000", nullptr};

const Preset PRESETS[] = {
    {"laptop", "BigGAN at 32, on hundreds of images", 10, LAPTOP_PRESET},
    {"photos", "StyleGAN2 + ADA at 64, on about 100 photos", 1, PHOTOS},
    {"demo", "a very small BigGAN, for a first look", 10, DEMO},
    {"cifar", "the paper's BigGAN on CIFAR-10 or 100", 10, CIFAR},
    {"omni-cifar10", "the paper's OmniGAN on CIFAR-10", 10, OMNI_CIFAR10},
    {"omni-cifar100", "the paper's OmniGAN on CIFAR-100", 100, OMNI_CIFAR100},
    {"imagenet", "the paper's BigGAN on ImageNet at 64", 1000, IMAGENET},
    {"low-shot", "the paper's StyleGAN2 at 256, on 100 to 400 photos", 1, LOW_SHOT},
    {"ffhq", "the paper's StyleGAN2 at 256, on FFHQ", 1, FFHQ},
    {0},
};
// clang-format on

const char *const *preset_options(int preset, const Architecture *shape) {
    const char *const *options = PRESETS[preset].options;
    return options == LAPTOP_PRESET && model_of(shape)->style_based ? PHOTOS : options;
}
