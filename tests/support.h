/* What the suites share. A helper that cannot do its job fails the running test. */
#ifndef TESTS_SUPPORT_H
#define TESTS_SUPPORT_H

#include <check.h>
#include <stdint.h>
#include <string.h>

#include "base/error.h"
#include "io/file.h"

#define LIST(...) ((const char *const[]){__VA_ARGS__, nullptr})

/* Adds a case to `suite` in which each test has a minute and an empty folder of its own. */
TCase *add_case(Suite *suite, const char *name);

/* `name` inside the test's folder; "" gives the folder. The text lasts until the test ends. */
const char *scratch(const char *name);

/* For the runner. A test that fails skips its teardown, so all the folders share one root. */
bool scratch_root_create(void);
void scratch_root_remove(void);

/* Free `data`. A zero byte follows the last, so text can be used as a string. */
typedef struct {
    uint8_t *data;
    size_t size;
} Bytes;

Bytes read_whole_file(const char *path);
void write_whole_file(const char *path, const void *data, size_t size);
void write_text_file(const char *path, const char *text);
bool files_are_equal(const char *a, const char *b);

/* Hidden ones too. */
long count_folder_entries(const char *folder);

/* Makes writes past `bytes` fail as on a full disk, until it is called with NO_FILE_SIZE_LIMIT.
 * Check logs each assertion to a file, so assert nothing in between. */
enum { NO_FILE_SIZE_LIMIT = -1 };
void limit_file_size(long bytes);

/* SplitMix64, for property tests: `TestRandom random = {seed};`. */
typedef struct {
    uint64_t state;
} TestRandom;

uint64_t test_random_bits(TestRandom *random);
long test_random_between(TestRandom *random, long least, long most); /* both included */
double test_random_uniform(TestRandom *random);                      /* in [-1, 1) */
void test_random_fill(TestRandom *random, void *bytes, size_t size);

/* Records of random pixels; record i has label i % classes. `classes` is 10 or 100. */
void write_cifar_file(const char *path, long records, long classes, uint64_t seed);

/* Creates `folder`, with data_batch_1.bin for 10 classes or train.bin for 100. */
void write_cifar_folder(const char *folder, long records, long classes);

/* The call succeeds; if not, the test fails with the message in `error`. */
#define ASSERT_OK(call, error) ck_assert_msg(call, "%s failed: %s", #call, (error).message)

#define ASSERT_CONTAINS(text, part)                                                                \
    ck_assert_msg(strstr(text, part) != nullptr, "\"%s\" lacks \"%s\"", text, part)

/* The call fails, leaving this status and a message with `part` in it. */
#define ASSERT_FAILS(call, error, expected_status, part)                                           \
    do {                                                                                           \
        ck_assert_msg(!(call), "%s succeeded; expected \"%s\"", #call, part);                      \
        ASSERT_CONTAINS((error).message, part);                                                    \
        ck_assert_int_eq((error).status, expected_status);                                         \
    } while (0)

#define ASSERT_REFUSED(call, error, part) ASSERT_FAILS(call, error, NICEGAN_BAD_INPUT, part)

#endif
