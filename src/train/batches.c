#include "train/batches.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/random.h"
#include "io/pixels.h"
#include "method/step.h"
#include "models/state.h"

static bool add_tensor(Batches *batches, long step, const char *draw, Dtype dtype, Shape shape,
                       Error *error) {
    char name[NAME_SIZE];
    snprintf(name, sizeof name, "in.%s%s", d_step_scope(step).text, draw);
    return tensor_set_add(&batches->tensors, name, dtype, shape, error) != nullptr;
}

bool batches_open(Batches *batches, const Dataset *data, const Settings *settings, bool mirror,
                  Error *error) {
    long batch = settings->batch;
    *batches = (Batches){data, batch, settings->d_steps, settings->seed, mirror, -1, nullptr, {0}};
    batches->order = memory_new(data->count, sizeof(long), error);
    bool done = batches->order != nullptr;
    for (long step = 0; done && step < settings->d_steps; step++)
        done = add_tensor(batches, step, "real", DTYPE_F32, SHAPE(batch, 3, data->size, data->size),
                          error) &&
               add_tensor(batches, step, "real_label", DTYPE_I64, SHAPE(batch), error);
    return done;
}

void batches_close(Batches *batches) {
    free(batches->order);
    tensor_set_free(&batches->tensors);
}

static long image_at(Batches *batches, long position) {
    long count = batches->data->count, *order = batches->order;
    if (batches->epoch != position / count) {
        batches->epoch = position / count;
        RandomStream stream = random_stream(batches->seed, batches->epoch, "order");
        for (long i = 0; i < count; i++) { /* Fisher-Yates, inside out */
            long j = random_below(stream, i, i + 1);
            order[i] = order[j];
            order[j] = i;
        }
    }
    return order[position % count];
}

void batches_fill(Batches *batches, long iteration) {
    const Dataset *data = batches->data;
    long length = 3 * data->size * data->size;
    RandomStream flips = random_stream(batches->seed, 0, "mirror");
    for (long step = 0; step < batches->d_steps; step++) {
        float *pixels = batches->tensors.tensors[2 * step]->data;
        long *labels = batches->tensors.tensors[2 * step + 1]->data;
        for (long row = 0; row < batches->batch; row++) {
            long position = (iteration * batches->d_steps + step) * batches->batch + row;
            long image = image_at(batches, position);
            planes_to_floats(dataset_image(data, image), data->size,
                             batches->mirror && random_below(flips, position, 2),
                             pixels + row * length);
            labels[row] = data->labels[image];
        }
    }
}
