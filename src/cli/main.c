#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/group.h"
#include "base/machine.h"
#include "base/memory.h"
#include "base/spelling.h"
#include "cli/command.h"

extern const Command TRAIN_COMMAND, PRESETS_COMMAND, SAMPLE_COMMAND, EVAL_COMMAND, REPORT_COMMAND,
    DATA_COMMAND, CONVERT_COMMAND, CASE_COMMAND, REPLAY_COMMAND, COMPARE_COMMAND, GRADCHECK_COMMAND,
    THEORY_COMMAND, BENCH_COMMAND;

static const Command *const COMMANDS[] = {
    &TRAIN_COMMAND,     &PRESETS_COMMAND, &SAMPLE_COMMAND, &EVAL_COMMAND,   &REPORT_COMMAND,
    &DATA_COMMAND,      &CONVERT_COMMAND, &CASE_COMMAND,   &REPLAY_COMMAND, &COMPARE_COMMAND,
    &GRADCHECK_COMMAND, &THEORY_COMMAND,  &BENCH_COMMAND,
};

static void print_overview(FILE *stream) {
    fputs("nicegan trains GANs on little data, on the CPU, with NICE.\n\n"
          "Usage: nicegan COMMAND [OPTIONS]\n\n",
          stream);
    for (long i = 0; i < COUNT_OF(COMMANDS); i++)
        fprintf(stream, "  %-10s %s\n", COMMANDS[i]->name, COMMANDS[i]->summary);
    fputs("\nExamples:\n"
          "  nicegan train --data data/cifar10 --subset 500 --out run\n"
          "  nicegan sample run/checkpoint.safetensors --count 100 --out sheet.png\n"
          "  nicegan train --help\n\n"
          "Exit status: 0 done, 1 a check found a difference, 2 bad usage or input, 3 the run "
          "failed.\n",
          stream);
}

static bool asks_for_help(const char *word) {
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

static const Command *find_command(const char *name, Error *error) {
    Suggestion suggestion = {.word = name};
    for (long i = 0; i < COUNT_OF(COMMANDS); i++) {
        if (strcmp(name, COMMANDS[i]->name) == 0)
            return COMMANDS[i];
        suggestion_consider(&suggestion, COMMANDS[i]->name);
    }
    if (suggestion.best)
        error_set(error, NICEGAN_BAD_INPUT, "unknown command '%s'; did you mean %s?", name,
                  suggestion.best);
    else
        error_set(error, NICEGAN_BAD_INPUT, "unknown command '%s'; --help lists them", name);
    return NULL;
}

/* For an operand such as "RUN...", of a command that has no flags. All its words go to `list`, and
 * only the first stays in argv. */
static void take_operands(char **argv, const char **list) {
    char **kept = argv;
    long count = 0;
    for (bool is_value = false; *argv; argv++) {
        bool is_operand = !is_value && **argv != '-';
        is_value = !is_value && **argv == '-' && !strchr(*argv, '=');
        if (is_operand)
            list[count++] = *argv;
        if (!is_operand || count == 1)
            *kept++ = *argv;
    }
    *kept = NULL;
}

/* A list of operands follows the NULL that ends the options. */
static bool parse(const Command *command, int argc, char **argv, Arguments *arguments,
                  Error *error) {
    const char **list = arguments->options + 2L * argc + 1, **end = arguments->options;
    if (command->operands[0] && strstr(command->operands[0], "..."))
        take_operands(argv, list);
    if (!command_parse(command, argv, arguments, error))
        return false;
    while (*end)
        end++;
    memmove(end + 1, list, (argc + 1) * sizeof *list);
    return true;
}

static nicegan_status run_command(const Command *command, int argc, char **argv, Error *error) {
    Arguments arguments = {.options = memory_new(3 * argc + 2, sizeof(char *), error)};
    nicegan_status status = arguments.options && parse(command, argc, argv, &arguments, error)
                                ? command->run(&arguments, error)
                                : error->status;
    free(arguments.options);
    return status;
}

static nicegan_status dispatch(int argc, char **argv, Error *error) {
    bool help = strcmp(argv[0], "help") == 0 || asks_for_help(argv[0]);
    if (help && argc == 1) {
        print_overview(stdout);
        return NICEGAN_OK;
    }
    if (strcmp(argv[0], "--version") == 0) {
        puts("nicegan " NICEGAN_VERSION);
        return NICEGAN_OK;
    }
    const Command *command = find_command(argv[help], error);
    if (!command)
        return error->status;
    for (int i = 1; i < argc; i++)
        help |= asks_for_help(argv[i]);
    if (!help)
        return run_command(command, argc - 1, argv + 1, error);
    command_print_help(command);
    return NICEGAN_OK;
}

int main(int argc, char **argv) {
    if (argc < 2) {
        print_overview(stderr);
        return NICEGAN_BAD_INPUT;
    }
    signal(SIGXFSZ, SIG_IGN); /* a file-size limit becomes an ordinary failed write */
    Error error = {0};
    nicegan_status status = dispatch(argc - 1, argv + 1, &error);
    if (status > NICEGAN_DIFFERENT)
        fprintf(stderr, "nicegan: %s\n", error.message);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        perror("nicegan: cannot write to standard output");
        status = NICEGAN_FAILED;
    }
    group_finish(status);
    if (machine_limits_addresses()) /* exit would wait for OpenBLAS's threads, which may be stuck */
        _Exit(status);
    return status;
}
