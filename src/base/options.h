/* Options are declared once, in tables that drive parsing, help, presets and file metadata.
 * A list of options is null-terminated pairs of strings: {"width", "64", null}. */
#ifndef BASE_OPTIONS_H
#define BASE_OPTIONS_H

#include <stddef.h>

#include "base/error.h"

typedef struct {
    long first, last;
} Range;

typedef struct {
    double value; /* 0: not given */
    bool percent;
} Amount;

typedef enum {
    OPTION_INTEGER, /* long */
    OPTION_REAL,    /* double */
    OPTION_CHOICE,  /* int: an index into the choices */
    OPTION_CHOICES, /* int: a bit for each of the choices, written "a,b" */
    OPTION_RANGE,   /* Range, written "A-B" or "A" */
    OPTION_AMOUNT,  /* Amount, written "N" or "P%" */
    OPTION_TEXT,    /* const char *, which borrows the text */
    OPTION_FLAG     /* bool, written "true" or "false"; on a command line it takes no value */
} OptionKind;

enum {
    OPTION_UNSAVED = 1,    /* not written to metadata */
    OPTION_CHANGEABLE = 2, /* may differ when a run resumes */
    OPTION_DERIVED = 4     /* comes from the data, not from the user */
};

typedef struct {
    const char *name;
    OptionKind kind;
    size_t offset;        /* in the group's values */
    const char *argument; /* for help; for choices, the choices themselves as "a|b" */
    const char *fallback; /* or null, which leaves the value zero */
    const char *help;
    double least, most;
    int flags;
} Option;

/* A table ends with a null name, and a list of groups with a null table. */
typedef struct {
    const Option *table;
    void *values;
} OptionGroup;

enum { OPTION_TEXT_SIZE = 64 };

/* On failure the message names the cause but not the option. */
bool option_parse(const Option *option, const char *text, void *values, Error *error);

/* The text that parses to the present value, or null if there is none. It may use `buffer`. */
const char *option_text(const Option *option, const void *values, char buffer[OPTION_TEXT_SIZE]);

/* An option that users may give. If there is none, the error suggests the nearest name. */
const Option *options_find(const OptionGroup *groups, const char *name, void **values,
                           Error *error);

void options_reset(const OptionGroup *groups);
bool options_apply(const OptionGroup *groups, const char *const *list, Error *error);

/* The last value given for `name`, or null. */
const char *options_given(const char *const *list, const char *name);

#endif
