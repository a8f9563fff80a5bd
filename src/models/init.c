#include "models/init.h"

#include <cblas.h>
#include <stdlib.h>

#include "base/lapack.h"
#include "base/memory.h"
#include "base/random.h"

enum { QR_BLOCK = 64 };

/* As out x rest: Q of a tall Gaussian matrix, with signs that make R's diagonal positive. */
static bool fill_orthogonal(Tensor *tensor, double gain, RandomStream stream,
                            const Workers *workers, Error *error) {
    long count = shape_count(tensor->shape), rows = tensor->shape.dim[0], columns = count / rows;
    int tall = (int)max_long(rows, columns), narrow = (int)min_long(rows, columns);
    int work_size = QR_BLOCK * narrow, info = 0;
    float *q = memory_new(count + 2L * narrow + work_size, sizeof(float), error);
    if (!q)
        return false;
    float *tau = q + count, *sign = tau + narrow, *work = sign + narrow;
    random_fill_normal(stream, 1, &(Tensor){"", DTYPE_F32, SHAPE(count), q}, workers);
    openblas_set_num_threads(1); /* its own threads would change the order of summation */
    sgeqrf_(&tall, &narrow, q, &tall, tau, work, &work_size, &info);
    for (long j = 0; j < narrow; j++)
        sign[j] = q[j * tall + j] < 0 ? -1 : 1;
    sorgqr_(&tall, &narrow, &narrow, q, &tall, tau, work, &work_size, &info);
    for (long j = 0; j < narrow; j++)
        for (long i = 0; i < tall; i++)
            tensor_put(tensor, rows > columns ? i * columns + j : j * columns + i,
                       gain * sign[j] * q[j * tall + i]);
    free(q);
    return true;
}

bool init_fill(Tensor *tensor, Init init, long seed, const Workers *workers, Error *error) {
    RandomStream stream = random_stream(seed, 0, tensor->name);
    if (init.kind == INIT_ORTHOGONAL)
        return fill_orthogonal(tensor, init.size, stream, workers, error);
    if (init.kind == INIT_NORMAL) {
        random_fill_normal(stream, init.size, tensor, workers);
        return true;
    }
    for (long i = 0, count = shape_count(tensor->shape); i < count; i++)
        tensor_put(tensor, i,
                   init.size * (init.kind == INIT_UNIFORM ? 2 * random_uniform(stream, i) - 1 : 1));
    return true;
}
