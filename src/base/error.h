/* Errors travel in a caller-owned record. A function that can fail returns false or null. */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include "nicegan.h"

typedef nicegan_error Error;

/* Control characters become '?': names from files reach terminals through these messages. */
[[gnu::format(printf, 3, 4)]]
void error_set(Error *error, nicegan_status status, const char *format, ...);

/* Turns "cause" into "context: cause". */
void error_add_context(Error *error, const char *context);

/* Both are false, for `return FAIL_INPUT(error, "%s: not a PNG file", path);`. */
#define FAIL_INPUT(error, ...) (error_set(error, NICEGAN_BAD_INPUT, __VA_ARGS__), false)
#define FAIL_RUN(error, ...) (error_set(error, NICEGAN_FAILED, __VA_ARGS__), false)

#endif
