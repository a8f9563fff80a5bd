/* The frozen layers against the float64 reference, and the network against torch-fidelity. */
#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "metrics/inception.h"
#include "metrics/inception_layers.h"
#include "metrics_support.h"
#include "program.h"

static const struct {
    const char *name;
    LayerKind kind;
    Window window;
    Extent in;
    long outputs;
} LAYERS[] = {
    {"three channels", LAYER_CONV, {3, 3, 2, false}, {2, 39, 41, 3}, 32},
    {"stride 2, an unused edge", LAYER_CONV, {3, 3, 2, false}, {2, 8, 10, 16}, 80},
    {"1x1, several blocks", LAYER_CONV, {1, 1, 1, false}, {3, 11, 13, 48}, 112},
    {"3x3, small tiles", LAYER_CONV, {3, 3, 1, true}, {2, 8, 7, 32}, 16},
    {"3x3, several blocks", LAYER_CONV, {3, 3, 1, true}, {2, 29, 35, 16}, 96},
    {"3x3, not padded", LAYER_CONV, {3, 3, 1, false}, {1, 13, 19, 32}, 32},
    {"3x3, one pixel", LAYER_CONV, {3, 3, 1, true}, {1, 1, 1, 16}, 16},
    {"5x5", LAYER_CONV, {5, 5, 1, true}, {2, 9, 11, 48}, 64},
    {"1x7, several blocks", LAYER_CONV, {1, 7, 1, true}, {3, 15, 17, 16}, 80},
    {"7x1", LAYER_CONV, {7, 1, 1, true}, {2, 17, 5, 32}, 16},
    {"1x3", LAYER_CONV, {1, 3, 1, true}, {2, 3, 9, 16}, 32},
    {"3x1", LAYER_CONV, {3, 1, 1, true}, {2, 8, 3, 16}, 32},
    {"halving pool", LAYER_MAX_POOL, {3, 3, 2, false}, {2, 7, 9, 16}, 16},
    {"padded pool", LAYER_MAX_POOL, {3, 3, 1, true}, {2, 4, 5, 32}, 32},
    {"average pool", LAYER_AVERAGE_POOL, {3, 3, 1, true}, {2, 4, 5, 48}, 48},
};

static constexpr double UNTOUCHED = 0.125;

static void *random_array(TensorSet *set, const char *name, Dtype dtype, long count) {
    Error error;
    Tensor *tensor = tensor_set_add(set, name, dtype, SHAPE(count), &error);
    ASSERT_OK(tensor, error);
    TestRandom random = seeded_random(name);
    for (long i = 0; i < count; i++)
        tensor_put(tensor, i, (float)test_random_uniform(&random));
    return tensor->data;
}

static void *poisoned(size_t bytes) {
    void *memory = malloc(bytes);
    ck_assert(memory);
    return memset(memory, 0xff, bytes); /* NaN */
}

/* Into the middle of a concatenation, whose other channels must stay as they were. */
static Tensor *run_layer(long index, bool relu, const Backend *backend, TensorSet *set) {
    Error error;
    Dtype dtype = backend->dtype;
    const InferenceKernels *kernels = backend->kernels->inference;
    Extent in = LAYERS[index].in,
           out = window_output(LAYERS[index].window, in, LAYERS[index].outputs);
    FrozenLayer layer = {LAYERS[index].window, in, out, out.c + 2 * CHANNEL_UNIT, .relu = relu};
    Tensor *y = tensor_set_add(set, "y", dtype, SHAPE(out.n * out.h * out.w, layer.pitch), &error);
    ASSERT_OK(y, error);
    for (long i = 0; i < shape_count(y->shape); i++)
        tensor_put(
            y, i, (i % layer.pitch + out.c + CHANNEL_UNIT) % layer.pitch < out.c ? NAN : UNTOUCHED);
    layer.x = random_array(set, "x", dtype, in.n * in.h * in.w * in.c);
    layer.y = (char *)y->data + CHANNEL_UNIT * dtype_size(dtype);
    if (LAYERS[index].kind != LAYER_CONV) {
        (LAYERS[index].kind == LAYER_MAX_POOL ? kernels->max_pool : kernels->average_pool)(&layer);
        return y;
    }
    long weights = out.c * in.c * layer.window.height * layer.window.width;
    void *packed = poisoned(kernels->packed_bytes(&layer));
    void *work = poisoned(kernels->scratch_bytes(&layer));
    kernels->pack(&layer, random_array(set, "weight", dtype, weights), packed);
    layer.packed = packed;
    layer.bias = random_array(set, "bias", dtype, out.c);
    kernels->convolve(&layer, work);
    free(packed);
    free(work);
    return y;
}

START_TEST(every_build_of_a_layer_matches_the_reference) {
    TensorSet reference = {};
    const Tensor *want = run_layer(_i / 2, _i % 2, backend_at(0), &reference);
    const Backend *backend;
    for (int i = 1; (backend = backend_at(i)); i++) {
        TensorSet set = {};
        if (backend->runs_here())
            assert_near(LAYERS[_i / 2].name, run_layer(_i / 2, _i % 2, backend, &set), want, 2e-5);
        tensor_set_free(&set);
    }
    tensor_set_free(&reference);
}
END_TEST

static Inception *new_inception(long dims, int resize, const char *kernels, int threads) {
    Error error;
    TensorSet weights = seeded_weights(dims);
    Inception *inception = inception_new(
        &weights, 0, resize, backend_choose(DTYPE_F32, kernels, &error), threads, &error);
    ASSERT_OK(inception, error);
    ck_assert_int_eq(inception_kind(inception).dims, dims);
    tensor_set_free(&weights);
    return inception;
}

static void expect_features(const Inception *inception, long count, long size, const char *name) {
    TensorSet expected = read_tensors(METRICS_EXPECTED);
    Images images = seeded_images("images", count, size, 1);
    float features[3 * INCEPTION_FEATURES];
    Tensor got = {"", DTYPE_F32, SHAPE(count, inception_kind(inception).dims), features};
    Tensor want = *tensor_set_find(&expected, name);
    want.shape.dim[0] = count;
    inception_features(inception, &images, features);
    assert_near(name, &got, &want, 1e-5);
    free((void *)images.bytes);
    tensor_set_free(&expected);
}

START_TEST(the_features_are_torch_fidelitys) {
    static const struct {
        long dims, count;
        const char *kernels;
    } RUNS[] = {{64, 3, "portable"},
                {192, 2, "auto"},
                {768, 1, "auto"},
                {2048, 3, "auto"},
                {2048, 1, "plain"}};
    char name[32];
    snprintf(name, sizeof name, "features.%ld", RUNS[_i].dims);
    Inception *inception = new_inception(RUNS[_i].dims, RESIZE_TENSORFLOW, RUNS[_i].kernels, 2);
    expect_features(inception, RUNS[_i].count, 32, name);
    inception_free(inception);
}
END_TEST

START_TEST(both_resizings_go_up_and_down) {
    bool original = _i == RESIZE_TENSORFLOW;
    Inception *inception = new_inception(64, _i, "auto", 1);
    expect_features(inception, 1, 32, original ? "tensorflow.32" : "pytorch-fid.32");
    expect_features(inception, 1, 350, original ? "tensorflow.350" : "pytorch-fid.350");
    inception_free(inception);
}
END_TEST

static void expect_refusal(const TensorSet *weights, long dims, const char *part) {
    Error error;
    const Backend *backend = backend_choose(DTYPE_F32, "auto", &error);
    ASSERT_REFUSED(inception_new(weights, dims, RESIZE_TENSORFLOW, backend, 1, &error), error,
                   part);
}

START_TEST(bad_weights_are_refused) {
    TensorSet weights = seeded_weights(192);
    expect_refusal(&(TensorSet){}, 0, "'Conv2d_1a_3x3.conv.weight' is missing");
    expect_refusal(&weights, 100, "64, 192, 768 or 2048");
    expect_refusal(&weights, 2048, "end at 192 features");
    Tensor *variance = tensor_set_find(&weights, "Conv2d_3b_1x1.bn.running_var");
    tensor_put(variance, 3, -1);
    expect_refusal(&weights, 192, "negative variance");
    tensor_put(variance, 3, NAN);
    expect_refusal(&weights, 192, "NaN");
    variance->shape = SHAPE(79);
    expect_refusal(&weights, 192, "[79]");
    tensor_set_free(&weights);
}
END_TEST

Suite *inception_suite(void) {
    Suite *suite = suite_create("inception");
    TCase *all = add_case(suite, "inception");
    tcase_add_loop_test(all, every_build_of_a_layer_matches_the_reference, 0, 2 * COUNT_OF(LAYERS));
    tcase_add_loop_test(all, the_features_are_torch_fidelitys, 0, 5);
    tcase_add_loop_test(all, both_resizings_go_up_and_down, 0, 2);
    tcase_add_test(all, bad_weights_are_refused);
    return suite;
}
