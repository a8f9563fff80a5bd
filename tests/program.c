#include "program.h"

#include <fcntl.h>
#include <jansson.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "io/safetensors.h"

enum { MAX_WORDS = 80 };

extern char **environ;

Tape *new_tape(Dtype dtype, const char *kernels, long threads) {
    Error error;
    Tape *tape = compute_new_tape(&(Compute){threads, kernels}, dtype, &error);
    ASSERT_OK(tape, error);
    return tape;
}

Settings settings_with(const char *const *options) {
    Error error;
    Settings settings = {};
    OptionGroup groups[] = {{SETTINGS_OPTIONS, &settings}, {0}};
    options_reset(groups);
    ASSERT_OK(options_apply(groups, options, &error), error);
    return settings;
}

TensorSet read_tensors(const char *path) {
    Error error;
    TensorSet set = {};
    ASSERT_OK(safetensors_read(path, &set, &error), error);
    return set;
}

static void append_words(const char **list, const char *const *more) {
    long count = 0;
    while (list[count])
        count++;
    for (; more && *more && count + 1 < MAX_WORDS; more++)
        list[count++] = *more;
}

nicegan_status train_tiny(const char *folder, const char *const *options, Error *error) {
    if (!path_exists(scratch("data")))
        write_cifar_folder(scratch("data"), 23, 10);
    const char *all[MAX_WORDS] = {"data",         scratch("data"),
                                  "out",          scratch(folder),
                                  "width",        "5",
                                  "batch",        "3",
                                  "iters",        "2",
                                  "beta",         "0.2",
                                  "latent-dim",   "8",
                                  "sample-every", "0",
                                  "eval-every",   "0"};
    append_words(all, options);
    return nicegan_train(all, nullptr, nullptr, error);
}

/* The rows, without their timings. */
static json_t *read_log(const char *path) {
    Bytes text = read_whole_file(path);
    json_t *rows = json_array();
    for (char *line = strtok((char *)text.data, "\n"); line; line = strtok(nullptr, "\n")) {
        json_t *row = json_loads(line, 0, nullptr);
        ck_assert_msg(row && json_object_del(row, "seconds") == 0, "bad row: %s", line);
        json_array_append_new(rows, row);
    }
    free(text.data);
    return rows;
}

void assert_runs_are_equal(size_t iterations) {
    ck_assert(
        files_are_equal(scratch("a/checkpoint.safetensors"), scratch("b/checkpoint.safetensors")));
    json_t *one = read_log(scratch("a/log.jsonl")), *other = read_log(scratch("b/log.jsonl"));
    ck_assert_uint_eq(json_array_size(one), iterations);
    ck_assert(json_equal(one, other));
    json_decref(one);
    json_decref(other);
}

void assert_best_are_equal(void) {
    ck_assert(files_are_equal(scratch("a/best.safetensors"), scratch("b/best.safetensors")));
    ck_assert_int_eq(count_folder_entries(scratch("b")), count_folder_entries(scratch("a")));
}

static pid_t start(const char *program, const char *const *words) {
    const char *argv[MAX_WORDS] = {program};
    append_words(argv, words);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    int flags = O_WRONLY | O_CREAT | O_TRUNC;
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, scratch("stdout"), flags, 0600);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, scratch("stderr"), flags, 0600);
    pid_t process = 0;
    ck_assert_int_eq(posix_spawn(&process, argv[0], &actions, nullptr, (char **)argv, environ), 0);
    posix_spawn_file_actions_destroy(&actions);
    return process;
}

pid_t program_start(const char *const *words) {
    const char *program = getenv("NICEGAN_PROGRAM");
    return start(program ? program : "build/nicegan", words);
}

int script_run(const char *path, const char *const *words) {
    return program_wait(start(path, words));
}

int program_wait(pid_t process) {
    int status = 0;
    ck_assert_int_eq(waitpid(process, &status, 0), process);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

int program_run(const char *const *words) {
    return program_wait(program_start(words));
}

void assert_file_contains(const char *path, const char *part) {
    Bytes text = read_whole_file(path);
    ck_assert_msg(strstr((char *)text.data, part), "\"%.1500s\" lacks \"%s\"", (char *)text.data,
                  part);
    free(text.data);
}

void assert_program_refuses(const char *const *words, const char *part) {
    int status = program_run(words);
    assert_file_contains(scratch("stderr"), part);
    ck_assert_int_eq(status, NICEGAN_BAD_INPUT);
}
