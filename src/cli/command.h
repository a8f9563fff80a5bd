/* A command of the program. Each has a file of its own, and a row in main.c. */
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include "base/options.h"

enum { MAX_OPERANDS = 2, MAX_GROUPS = 4 };

typedef struct {
    const char **operands; /* then null pointers */
    const char **options;  /* pairs, as the library takes them */
} Arguments;

typedef struct {
    const char *name, *summary;
    const char *usage, *examples;
    const char *operands[MAX_OPERANDS]; /* their names; a lone "NAME..." may repeat */
    int optional_operands;              /* the last so many may be absent */
    const Option *tables[MAX_GROUPS];
    /* For help: the options that apply unless given, over the tables' fallbacks. May be null. */
    const char *const *defaults;
    nicegan_status (*run)(const Arguments *arguments, Error *error);
} Command;

/* Splits `argv`, which it changes. `arguments` must have room for all of it, and start as NULLs.
 */
bool command_parse(const Command *command, char **argv, Arguments *arguments, Error *error);

void command_print_help(const Command *command);

#endif
