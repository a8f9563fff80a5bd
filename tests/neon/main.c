/* Runs the kernels' suite alone, for a cross build that lacks the other suites' libraries. */
#include <check.h>
#include <stdlib.h>

Suite *kernels_suite(void);

int main(void) {
    SRunner *runner = srunner_create(kernels_suite());
    srunner_run_all(runner, CK_ENV);
    bool passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;
    srunner_free(runner);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
