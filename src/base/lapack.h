/* The LAPACK routines that we take from OpenBLAS, whose packages do not all have a header for them.
 * Matrices are column-major. A last size_t is the length of the first argument. */
#ifndef BASE_LAPACK_H
#define BASE_LAPACK_H

#include <stddef.h>

/* The QR factorisation, and its Q. */
void sgeqrf_(const int *m, const int *n, float *a, const int *lda, float *tau, float *work,
             const int *work_size, int *info);
void sorgqr_(const int *m, const int *n, const int *k, float *a, const int *lda, const float *tau,
             float *work, const int *work_size, int *info);

/* The pivoted Cholesky factor of a positive semidefinite matrix. */
void dpstrf_(const char *triangle, const int *size, double *a, const int *stride, int *pivots,
             int *rank, const double *tolerance, double *work, int *info, size_t);

/* The singular value decomposition. */
void dgesdd_(const char *job, const int *rows, const int *columns, double *a, const int *stride,
             double *values, double *u, const int *u_stride, double *v, const int *v_stride,
             double *work, const int *work_size, int *integers, int *info, size_t);

/* Replaces the diagonal of a symmetric tridiagonal matrix by its eigenvalues, in rising order, and
 * destroys the off-diagonal. */
void dsterf_(const int *size, double *diagonal, double *off_diagonal, int *info);

#endif
