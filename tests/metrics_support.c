#include "metrics_support.h"

#include <math.h>
#include <stdlib.h>

#include "metrics/inception.h"
#include "metrics/inception_layers.h"

TestRandom seeded_random(const char *name) {
    return (TestRandom){name_hash(name)};
}

Images seeded_images(const char *name, long count, long size, double contrast) {
    TestRandom random = seeded_random(name);
    uint8_t *bytes = malloc(count * 3 * size * size);
    ck_assert(bytes);
    for (long i = 0; i < count * 3 * size * size; i++)
        bytes[i] = (uint8_t)(128 + 128 * contrast * test_random_uniform(&random));
    return (Images){bytes, count, size, true};
}

static void add_weights(TensorSet *set, const char *layer, const char *part, Shape shape,
                        double centre, double reach) {
    Error error;
    char name[2 * LAYER_NAME_SIZE];
    snprintf(name, sizeof name, "%s.%s", layer, part);
    Tensor *tensor = tensor_set_add(set, name, DTYPE_F32, shape, &error);
    ASSERT_OK(tensor, error);
    TestRandom random = seeded_random(name);
    for (long i = 0, count = shape_count(shape); i < count; i++)
        ((float *)tensor->data)[i] = (float)(centre + reach * test_random_uniform(&random));
}

TensorSet seeded_weights(long dims) {
    TensorSet set = {};
    InceptionLayer layers[MAX_INCEPTION_LAYERS];
    for (long i = 0, count = inception_layers(dims, layers); i < count; i++) {
        if (layers[i].kind != LAYER_CONV)
            continue;
        const char *name = layers[i].name;
        FrozenLayer conv = layers[i].frozen;
        add_weights(&set, name, "conv.weight",
                    SHAPE(conv.out.c, conv.in.c, conv.window.height, conv.window.width), 0,
                    sqrt(6.0 / (double)(conv.in.c * conv.window.height * conv.window.width)));
        add_weights(&set, name, "bn.weight", SHAPE(conv.out.c), 0.1, 0.025);
        add_weights(&set, name, "bn.bias", SHAPE(conv.out.c), 0, 0.1);
        add_weights(&set, name, "bn.running_mean", SHAPE(conv.out.c), 0, 0.1);
        add_weights(&set, name, "bn.running_var", SHAPE(conv.out.c), 0.01, 0.005);
    }
    if (dims == INCEPTION_FEATURES)
        add_weights(&set, "fc", "weight", SHAPE(INCEPTION_CLASSES, dims), 0,
                    sqrt(6.0 / (double)dims));
    return set;
}

void assert_near(const char *what, const Tensor *got, const Tensor *want, double limit) {
    ck_assert_msg(want && shape_count(got->shape) == shape_count(want->shape), "%s", what);
    double error = 0, size = 0;
    for (long i = 0, count = shape_count(want->shape); i < count; i++) {
        error += pow(tensor_get(got, i) - tensor_get(want, i), 2);
        size += pow(tensor_get(want, i), 2);
    }
    ck_assert_msg(sqrt(error / size) <= limit, "%s: error %g, limit %g", what, sqrt(error / size),
                  limit);
}
