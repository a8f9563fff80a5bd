/* StyleGAN2, with a skip generator and a residual discriminator. With more than one class, both are
 * conditioned as in stylegan2-ada-pytorch. */
#include <math.h>

#include "base/memory.h"
#include "models/model.h"
#include "models/style_layers.h"

enum { LABEL_MAPPING_LAYERS = 8 }; /* D's, whatever G's number */
static constexpr double MAPPING_RATE = 0.01;
static constexpr double AVERAGE_DECAY = 0.995;

static long channels(const Architecture *shape, long side) {
    return min_long(shape->channel_base / side, shape->width);
}

/* One for each halving, down to 4 x 4. */
static int blocks(const Architecture *shape) {
    return ilogb((double)shape->size) - 2;
}

static bool check(const Architecture *shape, Error *error) {
    if (4L << blocks(shape) != shape->size)
        return FAIL_INPUT(error, "size is %ld, but stylegan2 has 32, 64, 128 and 256", shape->size);
    if (shape->channel_base < shape->size)
        return FAIL_INPUT(error, "channel-base is %ld, which leaves no channel at size %ld",
                          shape->channel_base, shape->size);
    const char *foreign = shape->attention                       ? "attention"
                          : shape->activation != ACTIVATION_RELU ? "a choice of activation"
                          : shape->weights != WEIGHTS_N02        ? "a choice of init"
                                                                 : nullptr;
    return !foreign || FAIL_INPUT(error, "only biggan and omnigan have %s", foreign);
}

/* x / sqrt(mean of x^2), for each row. */
static Node *normalised(Node *x) {
    long length = x->shape.dim[1];
    Node *square = op_linear(op_sum(op_multiply(x, x), 1), 1.0 / (double)length, 1e-8);
    return op_multiply(x, op_repeat(op_power(square, -0.5), 1, length));
}

static Node *embedded(Network *net, Node *labels, long outputs) {
    return normalised(style_dense(net, "mapping.embed", labels, outputs, 1));
}

static Node *mapping(Network *net, Node *x, long layers, long outputs) {
    for (long layer = 0; layer < layers; layer++) {
        const char *name = tape_format(net->tape, "mapping.fc%ld", layer);
        x = style_activate(style_dense(net, name, x, outputs, MAPPING_RATE), nullptr, M_SQRT2);
    }
    return x;
}

/* z may hold several latents for each label, in neighbouring rows. */
static Node *map_latents(Network *net, Node *z, Node *labels) {
    const Architecture *shape = net->shape;
    Node *x = normalised(z);
    if (shape->classes > 1)
        x = op_concat(x, op_repeat_rows(embedded(net, labels, shape->latent_dim), x->shape.dim[0]),
                      1);
    return mapping(net, x, shape->mapping_layers, shape->latent_dim);
}

/* Keeps w's running mean, and gives mean + truncation * (w - mean). */
static Node *truncated(Network *net, Node *w) {
    Node *mean = network_buffer(net, "mapping", "w_avg", SHAPE(w->shape.dim[1]), ZEROS);
    if (net->mode == MODE_TRAINING)
        network_running_mean(net, "mapping", "w_avg", mean, 1 - AVERAGE_DECAY, op_batch_mean(w));
    Node *shrunk = op_linear(w, net->truncation, 0);
    return op_affine(shrunk, nullptr, op_linear(mean, 1 - net->truncation, 0), NO_ACTIVATION);
}

/* Fills net->styles. In training, the slots from a random cut on may take a second z's w. */
static void record_styles(Network *net, Node *z, Node *labels) {
    long slots = 2 * blocks(net->shape) + 2, cut = slots, length = z->shape.dim[1];
    Shape shape = z->shape;
    if (net->draws) {
        z = op_concat(z, draw_normal(net->draws, net->tape, "z2", shape), 1);
        z = op_reshape(z, SHAPE(2 * shape.dim[0], length));
        const double *mix = draw_for_batch(net->draws, net->tape, "mix", 2);
        if (mix && mix[0] < net->shape->mixing)
            cut = 1 + (long)(mix[1] * (double)(slots - 1));
    }
    Node *both = map_latents(net, z, labels);
    both = op_reshape(both, SHAPE(shape.dim[0], shape_count(both->shape) / shape.dim[0]));
    Node *w = truncated(net, network_output(net, "w", op_slice(both, 1, 0, length)));
    for (long slot = 0; slot < slots; slot++) /* a node each, for a gradient each */
        node_list_add(&net->styles, "",
                      slot < cut ? op_linear(w, 1, 0) : op_slice(both, 1, length, length));
}

static Node *style_in(const Network *net, long slot) {
    return slot < net->styles.count ? net->styles.nodes[slot] : &net->tape->placeholder;
}

static Node *synthesis_layer(Network *net, long side, int layer, Node *x, long slot) {
    const char *draw = tape_format(net->tape, "b%ld.conv%d", side, layer);
    return style_synthesis(net, tape_format(net->tape, "synthesis.%s", draw), draw, x,
                           style_in(net, slot), channels(net->shape, side),
                           layer == 0 ? RESAMPLE_UP : RESAMPLE_NONE);
}

/* A block's toRGB shares its slot with the next block's first layer. */
static Node *generate(Network *net, Node *z, Node *labels) {
    record_styles(net, z, labels);
    long widest = channels(net->shape, 4);
    Node *x = network_parameter(net, "synthesis.b4", "const", SHAPE(widest, 4, 4), STANDARD_NORMAL);
    x = op_channels_last(op_reshape(x, SHAPE(1, widest, 4, 4)));
    Node *image = nullptr;
    for (long block = 0, side = 4; side <= net->shape->size; block++, side *= 2) {
        if (block > 0)
            x = synthesis_layer(net, side, 0, x, 2 * block - 1);
        x = synthesis_layer(net, side, 1, x, 2 * block);
        network_output(net, tape_format(net->tape, "block.%ld", block + 1), x);
        Node *rgb = style_to_rgb(net, tape_format(net->tape, "synthesis.b%ld.torgb", side), x,
                                 style_in(net, 2 * block + 1));
        image = image ? op_add(rgb, style_upsample(image)) : rgb;
    }
    return image;
}

static const char *in_block(const Network *net, long side, const char *layer) {
    return tape_format(net->tape, "b%ld.%s", side, layer);
}

/* (main + skip) / sqrt(2), with main: C1, noise, act, C2 down, noise, act; and skip: down, CS,
 * noise. Each path folds in its own 1 / sqrt(2), which in main cancels act's gain. */
static Node *discriminator_block(Network *net, int block, Node *x, const Noise *noise) {
    long side = net->shape->size >> (block - 1);
    long inputs = channels(net->shape, side), outputs = channels(net->shape, side / 2);
    Node *main = style_conv(net, in_block(net, side, "conv0"), x, inputs, 3, RESAMPLE_NONE);
    main = style_activate(main, noise_at(noise, block, SITE_C1, inputs), M_SQRT2);
    main = style_conv(net, in_block(net, side, "conv1"), main, outputs, 3, RESAMPLE_DOWN);
    main = style_activate(main, noise_at(noise, block, SITE_C2, outputs), 1);
    Node *skip = style_skip(net, in_block(net, side, "skip"), x, outputs, M_SQRT1_2);
    skip = with_noise(skip, noise, block, SITE_CS);
    return network_output(net, tape_format(net->tape, "block.%d", block), op_add(main, skip));
}

/* The last block's output, flattened channel-major. */
static Node *features(Network *net, Node *x, const Noise *noise) {
    const Architecture *shape = net->shape;
    x = style_conv(net, in_block(net, shape->size, "fromrgb"), x, channels(shape, shape->size), 1,
                   RESAMPLE_NONE);
    x = style_activate(x, nullptr, M_SQRT2);
    for (int block = 1; block <= blocks(shape); block++)
        x = discriminator_block(net, block, x, noise);
    return op_reshape(op_channels_first(x), SHAPE(x->shape.dim[0], 16 * channels(shape, 4)));
}

static Node *head(Network *net, Node *f, Node *labels) {
    long rows = f->shape.dim[0], width = channels(net->shape, 4);
    network_begin_layer(net, "b4.mbstd");
    Node *x = op_channels_last(op_reshape(f, SHAPE(rows, width, 4, 4)));
    x = style_minibatch_deviation(x, net->shape->std_group);
    x = style_activate(style_conv(net, "b4.conv", x, width, 3, RESAMPLE_NONE), nullptr, M_SQRT2);
    x = op_reshape(op_channels_first(x), SHAPE(rows, 16 * width));
    x = style_activate(style_dense(net, "b4.fc", x, width, 1), nullptr, M_SQRT2);
    if (net->shape->classes == 1)
        return op_reshape(style_dense(net, "b4.out", x, 1, 1), SHAPE(rows));
    x = style_dense(net, "b4.out", x, width, 1);
    Node *projection = mapping(net, embedded(net, labels, width), LABEL_MAPPING_LAYERS, width);
    return op_linear(op_sum(op_multiply(x, projection), 1), 1 / sqrt((double)width), 0);
}

// clang-format off
static const char *const DEFAULTS[] = {
    "width", "512", "latent-dim", "512", "channel-base", "16384", "batch", "32", "d-steps", "1",
    "lr-d", "0.0025", "lr-g", "0.0025", "adam-beta2", "0.99", "r1", "1", "path-length", "2",
    "ema-start", "0", "ema-half-life", "20000", "lecam-decay", "0.99", "lecam-start", "0",
    "noise-sites", "c1,c2", "dbeta", "0.0001", "eta", "0.9", "dgamma", "0.05", nullptr};
// clang-format on

const Model STYLEGAN2 = {.loss = LOSS_LOGISTIC,
                         .style_based = true,
                         .defaults = DEFAULTS,
                         .check = check,
                         .blocks = blocks,
                         .generate = generate,
                         .features = features,
                         .head = head};
