#include "support.h"

#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"

enum { TIMEOUT_SECONDS = 60, CIFAR_PIXELS = 3072 };

static char root[PATH_SIZE], test_folder[PATH_SIZE];

typedef struct KeptPath {
    struct KeptPath *next;
    char text[PATH_SIZE];
} KeptPath;

static KeptPath *kept_paths;

static const char *next_entry(DIR *folder) {
    for (struct dirent *entry; (entry = readdir(folder));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            return entry->d_name;
    return nullptr;
}

/* Links are removed, never followed. */
static void remove_tree(const char *path) {
    DIR *folder = unlink(path) == 0 ? nullptr : opendir(path);
    if (!folder)
        return;
    char child[PATH_SIZE];
    Error error;
    for (const char *name; (name = next_entry(folder));)
        if (path_join(child, path, name, &error))
            remove_tree(child);
    closedir(folder);
    rmdir(path);
}

bool scratch_root_create(void) {
    const char *parent = getenv("TMPDIR");
    Error error;
    return path_join(root, parent && *parent ? parent : "/tmp", "nicegan-XXXXXX", &error) &&
           mkdtemp(root);
}

void scratch_root_remove(void) {
    remove_tree(root);
}

static void create_test_folder(void) {
    Error error;
    ASSERT_OK(path_join(test_folder, root, "XXXXXX", &error), error);
    ck_assert_ptr_nonnull(mkdtemp(test_folder));
}

static void remove_test_folder(void) {
    remove_tree(test_folder);
    while (kept_paths) {
        KeptPath *next = kept_paths->next;
        free(kept_paths);
        kept_paths = next;
    }
}

TCase *add_case(Suite *suite, const char *name) {
    TCase *tests = tcase_create(name);
    tcase_set_timeout(tests, TIMEOUT_SECONDS);
    tcase_add_checked_fixture(tests, create_test_folder, remove_test_folder);
    suite_add_tcase(suite, tests);
    return tests;
}

const char *scratch(const char *name) {
    ck_assert_msg(*test_folder, "scratch() needs a case made by add_case()");
    if (!*name)
        return test_folder;
    Error error;
    KeptPath *path = calloc(1, sizeof *path);
    ASSERT_OK(path && path_join(path->text, test_folder, name, &error), error);
    path->next = kept_paths;
    kept_paths = path;
    return path->text;
}

Bytes read_whole_file(const char *path) {
    struct stat status;
    FILE *stream = fopen(path, "rb");
    ck_assert_msg(stream && fstat(fileno(stream), &status) == 0, "cannot open %s", path);
    Error error;
    Bytes bytes = {memory_new(status.st_size + 1, 1, &error), status.st_size};
    ASSERT_OK(bytes.data && file_read(stream, bytes.data, bytes.size, &error), error);
    fclose(stream);
    return bytes;
}

void write_whole_file(const char *path, const void *data, size_t size) {
    unlink(path); /* ext4 flushes a file that is truncated and rewritten, which is slow */
    FILE *stream = fopen(path, "wb");
    ck_assert_msg(stream && fwrite(data, 1, size, stream) == size && fclose(stream) == 0,
                  "cannot write %s", path);
}

void write_text_file(const char *path, const char *text) {
    write_whole_file(path, text, strlen(text));
}

bool files_are_equal(const char *a, const char *b) {
    Bytes first = read_whole_file(a), second = read_whole_file(b);
    bool equal = first.size == second.size && memcmp(first.data, second.data, first.size) == 0;
    free(first.data);
    free(second.data);
    return equal;
}

long count_folder_entries(const char *folder) {
    DIR *entries = opendir(folder);
    ck_assert_msg(entries != nullptr, "cannot list %s", folder);
    long count = 0;
    while (next_entry(entries))
        count++;
    closedir(entries);
    return count;
}

void limit_file_size(long bytes) {
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    limit.rlim_cur = bytes == NO_FILE_SIZE_LIMIT ? limit.rlim_max : (rlim_t)bytes;
    signal(SIGXFSZ, bytes == NO_FILE_SIZE_LIMIT ? SIG_DFL : SIG_IGN);
    if (setrlimit(RLIMIT_FSIZE, &limit) != 0)
        ck_abort_msg("cannot limit the size of files");
}

uint64_t test_random_bits(TestRandom *random) {
    uint64_t bits = random->state += 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31);
}

long test_random_between(TestRandom *random, long least, long most) {
    return least + (long)(test_random_bits(random) % (uint64_t)(most - least + 1));
}

double test_random_uniform(TestRandom *random) {
    return (double)(test_random_bits(random) >> 11) * 0x1p-52 - 1;
}

void test_random_fill(TestRandom *random, void *bytes, size_t size) {
    for (size_t i = 0; i < size; i++)
        ((uint8_t *)bytes)[i] = (uint8_t)test_random_bits(random);
}

void write_cifar_file(const char *path, long records, long classes, uint64_t seed) {
    long label_bytes = classes == 100 ? 2 : 1, each = label_bytes + CIFAR_PIXELS;
    Error error;
    uint8_t *bytes = memory_new(records, each, &error);
    ASSERT_OK(bytes != nullptr, error);
    test_random_fill(&(TestRandom){seed}, bytes, records * each);
    for (long i = 0; i < records; i++) {
        bytes[i * each] = (uint8_t)(i % classes / 5); /* CIFAR-100's coarse label */
        bytes[i * each + label_bytes - 1] = (uint8_t)(i % classes);
    }
    write_whole_file(path, bytes, records * each);
    free(bytes);
}

void write_cifar_folder(const char *folder, long records, long classes) {
    char path[PATH_SIZE];
    Error error;
    ASSERT_OK(folder_create(folder, &error), error);
    ASSERT_OK(path_join(path, folder, classes == 100 ? "train.bin" : "data_batch_1.bin", &error),
              error);
    write_cifar_file(path, records, classes, 0);
}
