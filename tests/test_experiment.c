/* scripts/experiment, at the smallest size. */
#include <stdio.h>

#include "io/safetensors.h"
#include "metrics_support.h"
#include "program.h"

static const char SCRIPT[] = "scripts/experiment";

static int experiment(const char *run, const char *minutes) {
    return script_run(SCRIPT, LIST("--inception", scratch("weights.safetensors"), "--cifar10",
                                   scratch("my data"), "--runs", scratch("my runs"), "--results",
                                   scratch("results"), "--count", "2", "--dims=64", "--threads",
                                   "1", run, "--", "--subset", "5", "--width", "2", "--batch", "4",
                                   "--iters", "2", "--sample-every", "0", "--minutes", minutes));
}

START_TEST(a_stopped_experiment_goes_on_and_a_finished_one_is_kept) {
    Error error;
    TensorSet weights = seeded_weights(64);
    ASSERT_OK(safetensors_write(scratch("weights.safetensors"), &weights, &error), error);
    tensor_set_free(&weights);
    write_cifar_folder(scratch("my data"), 9, 10);
    write_cifar_file(scratch("my data/test_batch.bin"), 3, 10, 1);
    ck_assert_int_eq(experiment("nice-9x", "0"), NICEGAN_BAD_INPUT);
    ck_assert_int_eq(experiment("omni-an-4", "1e-9"), NICEGAN_FAILED);
    ck_assert_int_eq(count_folder_entries(scratch("results")), 0);
    ck_assert_int_eq(experiment("omni-an-4", "0"), 0);
    assert_file_contains(scratch("stderr"), "Resuming on 5 images");
    assert_file_contains(scratch("stdout"), "| OmniGAN + AN | 1 | FID-64, 2 against 2 | ");
    assert_file_contains(scratch("results/omni-an-4.txt"), "model=omnigan width=2 ");
    ck_assert_int_eq(rename(scratch("my runs"), scratch("elsewhere")), 0);
    ck_assert_int_eq(experiment("omni-an-4", "0"), 0);
    ck_assert(!path_exists(scratch("my runs/omni-an-4")));
}
END_TEST

START_TEST(the_table_has_means_and_spreads_and_marks_a_mixture) {
    write_text_file(scratch("nice-0.txt"),
                    "run nice-0\nsettings a=1\nscore FID, 5 against 6\nbest 1\nfinal 4\n");
    write_text_file(scratch("nice-1.txt"),
                    "run nice-1\nsettings a=1\nscore FID, 5 against 6\nbest 3\nfinal 4\n");
    ck_assert_int_eq(script_run(SCRIPT, LIST("--table", "--results", scratch(""))), 0);
    assert_file_contains(
        scratch("stdout"),
        "| BigGAN + NICE | 2 | FID, 5 against 6 | 2.000 ± 1.414 | 4.000 ± 0.000 |");
    write_text_file(scratch("nice-2.txt"), "run nice-2\nsettings a=2\nscore FID, 5 against 6\n");
    ck_assert_int_eq(script_run(SCRIPT, LIST("--table", "--results", scratch(""))), 0);
    assert_file_contains(scratch("stdout"), "NICE (mixed setups) | 3 |");
}
END_TEST

Suite *experiment_suite(void) {
    Suite *suite = suite_create("experiment");
    TCase *all = add_case(suite, "experiment");
    tcase_add_test(all, a_stopped_experiment_goes_on_and_a_finished_one_is_kept);
    tcase_add_test(all, the_table_has_means_and_spreads_and_marks_a_mixture);
    return suite;
}
