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
    return nullptr;
}

static nicegan_status run_command(const Command *command, int argc, char **argv, Error *error) {
    Arguments arguments = {memory_new(argc + MAX_OPERANDS, sizeof(char *), error),
                           memory_new(2 * argc + 1, sizeof(char *), error)};
    nicegan_status status =
        arguments.operands && arguments.options && command_parse(command, argv, &arguments, error)
            ? command->run(&arguments, error)
            : error->status;
    free(arguments.operands);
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
    Error error = {};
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
