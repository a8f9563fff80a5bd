/* Strings, and numbers in them. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include <stddef.h>
#include <string.h>

static inline bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

static inline bool ends_with(const char *text, const char *end) {
    size_t length = strlen(text), tail = strlen(end);
    return length >= tail && strcmp(text + length - tail, end) == 0;
}

/* The next two use a decimal point, even in a program that has set a decimal comma. */

/* The number that starts `text`; *end is `text` if there is none. */
double text_to_real(const char *text, char **end);

/* The shortest text that reads back as the same double, then `suffix`. */
void text_from_real(double value, const char *suffix, char *buffer, size_t size);

#endif
