/* Python's pickles, read as data. A call is recorded and never made. */
#ifndef IO_PICKLE_H
#define IO_PICKLE_H

#include <stdio.h>

#include "base/arena.h"

typedef enum {
    PICKLED_OTHER, /* a float, or an integer beyond 64 bits */
    PICKLED_NONE,
    PICKLED_INTEGER,
    PICKLED_TEXT,
    PICKLED_GLOBAL,    /* its text is "module.name" */
    PICKLED_ITEMS,     /* a tuple or a list, or a dictionary's keys and values in turn */
    PICKLED_CALL,      /* of `function`; it may be given items afterwards, as a dictionary is */
    PICKLED_PERSISTENT /* stands for something outside the pickle, which `arguments` identify */
} PickledKind;

typedef struct Pickled Pickled;

typedef struct PickledItem {
    const Pickled *value;
    struct PickledItem *next;
} PickledItem;

/* Values may contain themselves. */
struct Pickled {
    PickledKind kind;
    long integer;
    const char *text; /* "" if it has none */
    const Pickled *function, *arguments;
    PickledItem *first, *last;
    long count;
};

/* The stream's next pickle, in the arena's memory. The message has no path. */
const Pickled *pickle_read(FILE *stream, Arena *arena, Error *error);

/* Item `index`, or a value of PICKLED_OTHER if there is none. */
const Pickled *pickled_at(const Pickled *value, long index);

bool pickled_is_call(const Pickled *value, const char *function);

#endif
