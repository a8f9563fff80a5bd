#ifndef CLI_JSON_H
#define CLI_JSON_H

#include <jansson.h>

#include "base/error.h"

/* null for a NaN or an infinity, which JSON cannot hold. */
json_t *json_number(double value);

/* Prints `value` to standard output and releases it. Null means that building it ran out of memory.
 */
bool print_json(json_t *value, Error *error);

#endif
