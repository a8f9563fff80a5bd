#include "train/sampler.h"

#include <math.h>

#include "base/memory.h"
#include "base/random.h"
#include "models/draws.h"

/* Large images go a few at a time, to save memory. Their number divides SAMPLER_BLOCK. */
static long block_rows(const Sampler *sampler, const SampleRequest *request) {
    if (request->batch)
        return request->batch;
    return sampler->architecture.size > 64 ? SAMPLER_BLOCK / 4 : SAMPLER_BLOCK;
}

/* One end of each image's path: z and the class, for the seed `step` after the image's own. */
static void draw_end(Sampler *sampler, const SampleRequest *request, long block, long step,
                     Node **z, Node **classes) {
    const Architecture *shape = &sampler->architecture;
    Tape *tape = sampler->tape;
    long rows = block_rows(sampler, request), *labels = tape_take(tape, rows, sizeof *labels);
    *z = tape_input(tape, SHAPE(rows, shape->latent_dim));
    for (long row = 0; (*z)->data && row < rows; row++) {
        long seed = (block * rows + row) / request->frames + step;
        Tensor one = {.dtype = tape->backend->dtype, .shape = SHAPE(shape->latent_dim)};
        one.data = (char *)(*z)->data + row * tensor_bytes(&one);
        random_fill_normal(random_stream(seed, 0, "sample"), 1, &one, &tape->workers);
        labels[row] = request->label == ANY_CLASS ? seed % shape->classes : request->label;
    }
    *classes = one_hot(tape, &(Tensor){"class", DTYPE_I64, SHAPE(rows), labels}, shape->classes);
}

static Node *weigh_rows(Node *x, double *weights) {
    Node *column = tape_copy(x->tape, &(Tensor){"", DTYPE_F64, SHAPE(x->shape.dim[0]), weights});
    return op_multiply(x, op_repeat(column, 1, x->shape.dim[1]));
}

/* Between seeds, z moves along a quarter circle, which keeps it standard normal. */
static Node *record_block(Sampler *sampler, Network *net, const SampleRequest *request,
                          long block) {
    Node *z = nullptr, *classes = nullptr, *next_z = nullptr, *next_classes = nullptr;
    tape_reset(sampler->tape);
    draw_end(sampler, request, block, 0, &z, &classes);
    if (request->frames > 1) {
        long rows = block_rows(sampler, request);
        double *from = tape_take(sampler->tape, rows, sizeof *from),
               *to = tape_take(sampler->tape, rows, sizeof *to);
        for (long row = 0; to && row < rows; row++) {
            double t =
                (double)((block * rows + row) % request->frames) / (double)(request->frames - 1);
            from[row] = sin((1 - t) * M_PI_2);
            to[row] = sin(t * M_PI_2);
        }
        draw_end(sampler, request, block, 1, &next_z, &next_classes);
        z = op_add(weigh_rows(z, from), weigh_rows(next_z, to));
        classes =
            op_add(weigh_rows(weigh_rows(classes, from), from),
                   weigh_rows(weigh_rows(next_classes, to), to)); /* squares, which sum to 1 */
    }
    net->truncation = request->truncation;
    return model_of(&sampler->architecture)->generate(net, z, classes);
}

static Network averaged_generator(Sampler *sampler, Mode mode) {
    return network_new(sampler->tape, &sampler->state, "G_ema", &sampler->architecture, mode);
}

bool sampler_open(Sampler *sampler, const Architecture *architecture, Tape *tape,
                  const TensorSet *state, Error *error) {
    *sampler = (Sampler){*architecture, tape, {0}};
    for (long block = 0; block < STANDING_IMAGES / SAMPLER_BLOCK; block++) {
        Network net = averaged_generator(sampler, MODE_GATHERING);
        net.origin.file = state;
        net.momentum = 1.0 / (double)(block + 1); /* a running mean */
        Draws draws = {.generate = true, .iteration = block, .scope = "standing."};
        tape_reset(tape);
        Node *z = draw_normal(&draws, tape, "z", SHAPE(SAMPLER_BLOCK, architecture->latent_dim));
        Node *labels = draw_labels(&draws, tape, "label", SAMPLER_BLOCK, architecture->classes);
        model_of(architecture)->generate(&net, z, labels);
        node_list_keep(&net.updates);
        if (!tape_run(tape, error))
            return false;
        network_commit(&net);
    }
    return true;
}

void sampler_close(Sampler *sampler) {
    tensor_set_free(&sampler->state);
}

/* floor(127.5 x + 128), clipped to a byte */
static void quantise(const float *pixels, long count, uint8_t *restrict bytes) {
    for (long i = 0; i < count; i++) {
        float x = pixels[i] < -1 ? -1 : pixels[i] > 1 ? 1 : pixels[i];
        bytes[i] = (uint8_t)(127.5 * x + 128);
    }
}

bool sampler_draw(Sampler *sampler, const SampleRequest *request, long first, long count,
                  uint8_t *images, Error *error) {
    long at = request->seed * request->frames + first, end = at + count;
    long length = sampler_image_bytes(sampler), rows = block_rows(sampler, request);
    while (at < end) {
        Network net = averaged_generator(sampler, request->batch ? MODE_GATHERING : MODE_SAMPLING);
        Node *result = tape_keep(record_block(sampler, &net, request, at / rows));
        if (!tape_run(sampler->tape, error))
            return false;
        Tensor pixels = node_tensor(result);
        if (!tensor_is_finite(&pixels))
            return FAIL_RUN(error, "the averaged generator's images are not finite");
        long taken = min_long(rows - at % rows, end - at);
        quantise((const float *)pixels.data + at % rows * length, taken * length, images);
        images += taken * length;
        at += taken;
    }
    return true;
}
