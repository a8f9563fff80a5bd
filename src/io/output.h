/* What every command asks of its --out. */
#ifndef IO_OUTPUT_H
#define IO_OUTPUT_H

#include "io/path.h"

/* Refuses an --out that is missing, or that would replace the command's own input. */
bool output_check(const char *out, const char *input, Error *error);

#endif
