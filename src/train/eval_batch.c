#include "train/eval_batch.h"

#include <math.h>

#include "base/random.h"
#include "models/draws.h"

bool eval_draw_batch(Sampler *sampler, long seed, long count, uint8_t *images, Error *error) {
    const Architecture *shape = &sampler->architecture;
    Tape *tape = sampler->tape;
    tape_reset(tape);
    Node *z = tape_input(tape, SHAPE(count, shape->latent_dim));
    long *labels = tape_take(tape, count, sizeof *labels);
    if (!tape_check(tape, error))
        return false;
    for (long row = 0; row < count; row++) {
        Tensor one = {"", DTYPE_F32, SHAPE(shape->latent_dim),
                      (float *)z->data + row * shape->latent_dim};
        random_fill_normal(random_stream(seed + row, 0, "sample"), 1, &one, &tape->workers);
        labels[row] = (seed + row) % shape->classes;
    }
    Node *classes =
        one_hot(tape, &(Tensor){"class", DTYPE_I64, SHAPE(count), labels}, shape->classes);
    Network net = network_new(tape, &sampler->state, "G_ema", shape, MODE_GATHERING);
    Node *result = tape_keep(model_of(shape)->generate(&net, z, classes));
    if (!tape_run(tape, error))
        return false;
    Tensor pixels = node_tensor(result);
    if (!tensor_is_finite(&pixels))
        return FAIL_RUN(error, "the averaged generator's images are not finite");
    for (long i = 0; i < count * sampler_image_bytes(sampler); i++)
        images[i] = (uint8_t)fmin(fmax(127.5 * ((const float *)pixels.data)[i] + 128, 0), 255);
    return true;
}
