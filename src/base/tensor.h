/* A named, dense, row-major array. */
#ifndef BASE_TENSOR_H
#define BASE_TENSOR_H

#include <stddef.h>

static_assert(sizeof(long) == 8, "sizes and I64 elements are longs");

typedef enum {
    DTYPE_F64,
    DTYPE_F32,
    DTYPE_F16,
    DTYPE_BF16,
    DTYPE_I64,
    DTYPE_U8,
    DTYPE_COUNT
} Dtype;

const char *dtype_name(Dtype dtype); /* as safetensors spells it */
size_t dtype_size(Dtype dtype);

enum { MAX_RANK = 8 };

typedef struct {
    int rank; /* 0 for a scalar */
    long dim[MAX_RANK];
} Shape;

#define SCALAR ((Shape){0, {0}})
#define SHAPE(...) ((Shape){(int)(sizeof((long[]){__VA_ARGS__}) / sizeof(long)), {__VA_ARGS__}})

long shape_count(Shape shape);
bool shape_equal(Shape a, Shape b);

/* "[2, 3]", for messages: printf("%s", shape_text(shape).text). */
typedef struct {
    char text[MAX_RANK * 22 + 3];
} ShapeText;
ShapeText shape_text(Shape shape);

typedef struct {
    const char *name;
    Dtype dtype;
    Shape shape;
    void *data;
} Tensor;

size_t tensor_bytes(const Tensor *tensor);

/* Element `index` of any dtype, widened. Loops over whole files call it, so F64 and F32 are inline.
 */
double tensor_get_other(const Tensor *tensor, long index);
static inline double tensor_get(const Tensor *tensor, long index) {
    return tensor->dtype == DTYPE_F64   ? ((const double *)tensor->data)[index]
           : tensor->dtype == DTYPE_F32 ? ((const float *)tensor->data)[index]
                                        : tensor_get_other(tensor, index);
}

/* F16 and BF16 are only ever read. */
void tensor_put(Tensor *tensor, long index, double value);

/* Converts between dtypes. The element counts must be equal. */
void tensor_copy(Tensor *to, const Tensor *from);

bool tensor_is_finite(const Tensor *tensor);

#endif
