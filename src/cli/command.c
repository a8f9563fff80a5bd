#include "cli/command.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

static const Option *find_option(const Command *command, const char *name, Error *error) {
    OptionGroup groups[MAX_GROUPS + 1] = {{0}};
    for (int i = 0; i < MAX_GROUPS; i++)
        groups[i].table = command->tables[i];
    void *unused = nullptr;
    return options_find(groups, name, &unused, error);
}

/* "--name value" or "--name=value". Leaves *argv on the last word used. */
static bool parse_option(const Command *command, char ***argv, const char **pair, Error *error) {
    char *name = **argv + 2, *equals = strchr(name, '=');
    if (equals)
        *equals = '\0';
    const Option *option = find_option(command, name, error);
    if (!option)
        return false;
    const char *next = (*argv)[1];
    pair[0] = name;
    if (equals || option->kind == OPTION_FLAG)
        pair[1] = equals ? equals + 1 : "true";
    else if (next && strncmp(next, "--", 2) != 0)
        pair[1] = *++*argv;
    else
        return FAIL_INPUT(error, "--%s needs a value: %s", name, option->argument);
    return true;
}

bool command_parse(const Command *command, char **argv, Arguments *arguments, Error *error) {
    const char **pair = arguments->options;
    int operands = 0;
    bool repeats = command->operands[0] && strstr(command->operands[0], "...");
    for (; *argv; argv++) {
        const char *word = *argv;
        if (strncmp(word, "--", 2) == 0) {
            if (!parse_option(command, &argv, pair, error))
                return false;
            pair += 2;
        } else if (word[0] == '-' && isalpha((unsigned char)word[1])) {
            return find_option(command, word + 1, error) &&
                   FAIL_INPUT(error, "unknown option %s; did you mean -%s?", word, word);
        } else if (repeats || (operands < MAX_OPERANDS && command->operands[operands])) {
            arguments->operands[operands++] = word;
        } else {
            return FAIL_INPUT(error, "unexpected argument '%s'; see nicegan %s --help", word,
                              command->name);
        }
    }
    int needed = operands + command->optional_operands;
    return needed >= MAX_OPERANDS || !command->operands[needed] ||
           // NOLINTNEXTLINE(*ArrayBound): operands <= needed
           FAIL_INPUT(error, "%s is needed; see nicegan %s --help", command->operands[operands],
                      command->name);
}

static void print_option(const Command *command, const Option *option) {
    const char *given = options_given(command->defaults, option->name);
    const char *value = given ? given : option->fallback;
    bool flag = option->kind == OPTION_FLAG;
    int used = printf("  --%s %s", option->name, flag ? "" : option->argument);
    printf("%*s%s", used < 28 ? 30 - used : 2, "", option->help);
    if (value && !flag)
        printf(" [%s]", value);
    putchar('\n');
}

void command_print_help(const Command *command) {
    printf("%s.\n\nUsage:\n%s\nOptions, with [defaults]:\n", command->summary, command->usage);
    for (int i = 0; i < MAX_GROUPS && command->tables[i]; i++)
        for (const Option *option = command->tables[i]; option->name; option++)
            if (!(option->flags & OPTION_DERIVED))
                print_option(command, option);
    printf("\nExamples:\n%s", command->examples);
}
