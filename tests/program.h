/* For tests that drive the product, through the library or as the program. */
#ifndef TESTS_PROGRAM_H
#define TESTS_PROGRAM_H

#include <sys/types.h>

#include "method/settings.h"
#include "support.h"

/* For calls that return a status. */
#define ASSERT_RUNS(call, error) ASSERT_OK((call) == NICEGAN_OK, error)
#define ASSERT_STOPS(call, error, part) ASSERT_REFUSED((call) == NICEGAN_OK, error, part)

Tape *new_tape(Dtype dtype, const char *kernels, long threads);

/* The format's defaults, then `options`. */
Settings settings_with(const char *const *options);

TensorSet read_tensors(const char *path);

/* Trains a tiny network on scratch("data"), which it creates, into scratch(folder). */
nicegan_status train_tiny(const char *folder, const char *const *options, Error *error);

/* Runs "a" and "b" have the same checkpoint, and the same log of so many rows but for timings. */
void assert_runs_are_equal(size_t iterations);

/* Likewise the same best checkpoint, and as many files. */
void assert_best_are_equal(void);

/* The program, named by NICEGAN_PROGRAM. Its output goes to scratch("stdout") and
 * scratch("stderr"). */
pid_t program_start(const char *const *words);
int program_wait(pid_t process); /* its exit status, or minus the signal that ended it */
int program_run(const char *const *words);
int script_run(const char *path, const char *const *words); /* with its output likewise */

void assert_file_contains(const char *path, const char *part);

/* The program exits with status 2, and says `part`. */
void assert_program_refuses(const char *const *words, const char *part);

#endif
