/* Judges a port's tensors against expected ones. docs/porting.md explains the measure. */
#ifndef ORACLE_COMPARE_H
#define ORACLE_COMPARE_H

#include "base/options.h"
#include "base/tensor_set.h"

#define PROFILE_NAMES "f64|f32|tf32|bf16"
enum { PROFILE_F64, PROFILE_F32, PROFILE_TF32, PROFILE_BF16, PROFILE_COUNT };

typedef struct {
    int profile;  /* the arithmetic that made the actual tensors */
    bool partial; /* a missing tensor is skipped instead of failed */
} CompareOptions;

extern const Option COMPARE_OPTIONS[];

typedef enum {
    VERDICT_MATCH,
    VERDICT_SKIPPED,
    VERDICT_DIFFERS,
    VERDICT_MISSING,
    VERDICT_SHAPE,
    VERDICT_NOT_FINITE /* on either side; a value whose square overflows counts */
} Verdict;

/* What the actual tensor is, in terms of the expected one. */
typedef enum {
    HINT_NONE,
    HINT_ZERO,
    HINT_NEGATED,
    HINT_SCALED,
    HINT_SHIFTED,
    HINT_RESHAPED,
    HINT_TRANSPOSED,
    HINT_FLIPPED,
    HINT_CHANNELS_LAST,
    HINT_HINGE /* rounding took a score across a hinge's corner, so a right gradient may differ */
} Hint;

/* The judgement of one expected tensor. */
typedef struct {
    char *name;
    const char *class_name; /* its row in the table of limits */
    Verdict verdict;
    double error, limit;             /* the error is NaN if it could not be measured */
    double scale_error, scale_limit; /* of a gradient's fitted factor; both 0 for other tensors */
    Shape expected_shape, actual_shape;
    long worst;              /* the element that is furthest off, or -1 */
    double expected, actual; /* its values */
    Hint hint;
    double amount; /* of the scaling or the shift */
} Finding;

typedef struct {
    bool match;           /* nothing failed, and at least one element was compared */
    const Finding *first; /* the first that failed, or null */
    Finding *findings;    /* in order of execution */
    long count, matched, failed, skipped;
    long extra; /* tensors that only the actual set has */
} Comparison;

/* A difference is not an error: these return true, and result->match has the verdict. Either way,
 * release `result` with comparison_free. */
bool compare_sets(const TensorSet *expected, const TensorSet *actual, CompareOptions options,
                  Comparison *result, Error *error);
bool compare_files(const char *expected, const char *actual, CompareOptions options,
                   Comparison *result, Error *error);
void comparison_free(Comparison *result);

static inline bool finding_failed(const Finding *finding) {
    return finding->verdict > VERDICT_SKIPPED;
}

/* Plain ASCII, whatever the names in the files hold. */
typedef struct {
    char text[768];
} Sentence;

Sentence finding_text(const Finding *finding);       /* its name, what is wrong, and any hint */
Sentence finding_worst_text(const Finding *finding); /* empty if there is no worst element */
Sentence comparison_text(const Comparison *result);  /* the verdict */

/* The position of the worst element along each axis. */
Shape finding_worst_index(const Finding *finding);

#endif
