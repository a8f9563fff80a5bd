/* Runs every suite. Check's variables apply: CK_RUN_SUITE, CK_VERBOSITY, CK_FORK=no for gdb. */
#include <stdio.h>
#include <stdlib.h>

#include "support.h"

/* The Makefile lists the suites: one for each test_<name>.c. */
#define DECLARE(name) Suite *name##_suite(void);
EACH_SUITE(DECLARE)

int main(void) {
    if (!scratch_root_create()) {
        perror("cannot create a temporary folder");
        return EXIT_FAILURE;
    }
    SRunner *runner = srunner_create(nullptr);
#define ADD(name) srunner_add_suite(runner, name##_suite());
    EACH_SUITE(ADD)
    srunner_run_all(runner, CK_ENV);
    int ran = srunner_ntests_run(runner), failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    scratch_root_remove();
    if (ran == 0)
        fputs("no test ran: is the suite's name right?\n", stderr);
    return ran > 0 && failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
