/* Matrix products through single-threaded BLAS, on column ranges that depend only on the shape. */
#include <cblas.h>

#include "kernels/common/variant.h"

/* Long enough for BLAS to read b in long runs. */
static long columns_in_task(const Matmul *product) {
    return product->transpose_b ? 64 : 256;
}

static void multiply_columns(const void *job, long index, [[maybe_unused]] void *scratch) {
    const Matmul *product = job;
    int m = (int)product->m, k = (int)product->k, n = (int)product->n;
    long groups = divide_up(n, columns_in_task(product)), which = index / groups;
    long first = index % groups * columns_in_task(product);
    int columns = (int)min_long(columns_in_task(product), n - first);
    const real *a = (const real *)product->a + which * m * k;
    const real *b =
        (const real *)product->b + which * k * n + (product->transpose_b ? first * k : first);
    real *y = (real *)product->y + which * m * n + first;
    if (m == 1 && product->transpose_b) /* gemm would copy all of b to use it once */
        real_gemv(CblasRowMajor, CblasNoTrans, columns, k, 1, b, k, a, 1, 0, y, 1);
    else if (m == 1)
        real_gemv(CblasRowMajor, CblasTrans, k, columns, 1, b, n, a, 1, 0, y, 1);
    else
        real_gemm(CblasRowMajor, product->transpose_a ? CblasTrans : CblasNoTrans,
                  product->transpose_b ? CblasTrans : CblasNoTrans, m, columns, k, 1, a,
                  product->transpose_a ? m : k, b, product->transpose_b ? k : n, 0, y, n);
}

void OWN(matmul)(const Workers *workers, const Matmul *product) {
    if (product->m == 1) /* older OpenBLAS scales y by 0 in gemv, which would keep a NaN */
        for (long i = 0; i < product->count * product->n; i++)
            ((real *)product->y)[i] = 0;
    parallel_for(workers, multiply_columns, product,
                 product->count * divide_up(product->n, columns_in_task(product)),
                 product->m * product->k * columns_in_task(product));
}
