/* The program as a user meets it. */
#include <stdlib.h>
#include <unistd.h>

#include "base/memory.h"
#include "program.h"
#include "train/recipe.h"

START_TEST(training_shows_progress_and_leaves_its_files) {
    write_cifar_folder(scratch("data"), 12, 100);
    ck_assert_int_eq(
        program_run(LIST("train", "--data", scratch("data"), "--out", scratch("new/run"),
                         "--width=4", "--batch", "2", "--iters", "3", "--subset", "50%",
                         "--sample-every", "2", "--eta", "-1", "--beta", "1", "--dbeta", "0")),
        0);
    assert_file_contains(scratch("stderr"), "6 images of 100 classes");
    assert_file_contains(scratch("stderr"), "3/3");
    assert_file_contains(scratch("stderr"), "beta 1.000 (at its limit)");
    assert_file_contains(scratch("stderr"), "left  D ");
    Bytes shown = read_whole_file(scratch("stderr"));
    ck_assert_msg(!strpbrk((char *)shown.data, "\r\033"), "terminal codes went to a file");
    free(shown.data);
    assert_file_contains(scratch("new/run/log.jsonl"), "\"iteration\": 3");
    ck_assert(path_exists(scratch("new/run/samples/000002.png")));
    ck_assert(path_exists(scratch("new/run/samples/000003.png")));
}
END_TEST

static const char *const MISTAKES[][3] = {
    {"--widht", "8", "unknown option --widht; did you mean --width?"},
    {"--iterations", "8", "did you mean --iters?"},
    {"--d_steps", "8", "did you mean --d-steps?"},
    {"-batch", "8", "did you mean --batch?"},
    {"--zzz", "8", "unknown option --zzz"},
    {"--width", "0", "--width: '0' is not a whole number from 1"},
    {"--width", "8x", "'8x' is not a whole number"},
    {"--width", "99999999999999999999", "is not a whole number"},
    {"--width", "", "is not a whole number"},
    {"--width", "--batch", "--width needs a value"},
    {"--batch", nullptr, "--batch needs a value"},
    {"--lr-d", "nan", "'nan' is not a number"},
    {"--lr-d", "0,001", "'0,001' is not a number"},
    {"--lr-g", "-1", "'-1' is not a number from 0"},
    {"--reg", "nicer", "'nicer' is not one of none|an|nice"},
    {"--noise-sites", "c1,c3", "'c3' is not one of c1|c2|cs"},
    {"--noise-blocks", "3-2", "not a rising range"},
    {"--noise-blocks", "1-5", "has 4 blocks"},
    {"--beta", "2", "above beta-max"},
    {"--subset", "13", "13 of its 12 images"},
    {"--subset", "101%", "not a share"},
    {"--subset", "0.5", "not a share"},
    {"--classes", "3", "unknown option --classes"},
    {"--kernels", "fast", "no such kernels"},
    {"--size", "48", "this model has 32 and 64"},
    {"stray", nullptr, "unexpected argument 'stray'"},
};

START_TEST(a_mistake_is_named_and_nothing_is_written) {
    const char *const *mistake = MISTAKES[_i];
    write_cifar_folder(scratch("data"), 12, 10);
    assert_program_refuses(
        LIST("train", "--data", scratch("data"), "--out", scratch("run"), mistake[0], mistake[1]),
        mistake[2]);
    ck_assert(!path_exists(scratch("run")));
}
END_TEST

START_TEST(damaged_data_is_named_and_nothing_is_written) {
    const char *file = scratch("data/data_batch_1.bin");
    write_cifar_folder(scratch("data"), 12, 10);
    if (_i)
        write_cifar_file(file, 12, 100, 0);
    else
        ck_assert_int_eq(truncate(file, 10000), 0);
    assert_program_refuses(LIST("train", "--data", scratch("data"), "--out", scratch("run")), file);
    ck_assert(!path_exists(scratch("run")));
}
END_TEST

START_TEST(noise_without_a_site_is_refused) {
    Error error;
    ASSERT_STOPS(train_tiny("run", LIST("noise-blocks", "3-4", "noise-sites", "cs"), &error), error,
                 "no site with noise");
    ck_assert(!path_exists(scratch("run")));
}
END_TEST

START_TEST(missing_arguments_are_named) {
    assert_program_refuses(LIST("trian"), "did you mean train?");
    assert_program_refuses(LIST("train", "--out", scratch("run")), "--data is needed");
    assert_program_refuses(LIST("train", "--data", scratch("")), "--out is needed");
    assert_program_refuses(LIST("replay"), "CASE is needed");
    assert_program_refuses(LIST("sample", scratch("absent"), "--out", scratch("x.png")), "absent");
    assert_program_refuses(nullptr, "Usage:");
}
END_TEST

START_TEST(help_shows_examples_and_the_defaults_in_force) {
    ck_assert_int_eq(program_run(LIST("train", "--help")), 0);
    assert_file_contains(scratch("stdout"), "Examples:");
    assert_file_contains(scratch("stdout"), "widest layer, d' [32]");
}
END_TEST

START_TEST(a_preset_is_shown_without_what_a_run_chooses) {
    ck_assert_int_eq(program_run(LIST("presets", "photos")), 0);
    assert_file_contains(scratch("stdout"), "--log-every 1\n--eval-count 1000\n--eval-first 0\n"
                                            "--subset-seed 0\n");
}
END_TEST

START_TEST(a_given_option_beats_the_preset) {
    Error error;
    Recipe recipe;
    ASSERT_OK(recipe_from_options(&recipe, LIST("batch", "7", "preset", "cifar"), &error), error);
    ck_assert_int_eq(recipe.settings.batch, 7);
    ck_assert_int_eq(recipe.settings.architecture.width, 256);
    ck_assert_int_eq(recipe.settings.d_steps, 4);
    ASSERT_OK(recipe_from_options(&recipe, LIST("preset", "demo"), &error), error);
}
END_TEST

START_TEST(every_fallback_parses_and_survives_a_round_trip) {
    Error error;
    Recipe recipe = {};
    RecipeGroups all = recipe_groups(&recipe);
    for (const OptionGroup *group = all.groups; group->table; group++)
        for (const Option *option = group->table; option->name; option++) {
            char buffer[OPTION_TEXT_SIZE];
            if (!option->fallback)
                continue;
            ASSERT_OK(option_parse(option, option->fallback, group->values, &error), error);
            ck_assert_str_eq(option_text(option, group->values, buffer), option->fallback);
        }
}
END_TEST

START_TEST(any_real_survives_a_round_trip) {
    Error error;
    Option option = {.name = "x", .kind = OPTION_REAL, .least = -1e300, .most = 1e300};
    TestRandom random = {1};
    for (int i = 0; i < 500; i++) {
        char buffer[OPTION_TEXT_SIZE];
        double value = test_random_uniform(&random) /
                       (double)test_random_between(&random, 1, 1L << i % 50),
               back = 0;
        ASSERT_OK(option_parse(&option, option_text(&option, &value, buffer), &back, &error),
                  error);
        ck_assert_double_eq(back, value);
    }
}
END_TEST

Suite *cli_suite(void) {
    Suite *suite = suite_create("cli");
    TCase *all = add_case(suite, "cli");
    tcase_add_test(all, training_shows_progress_and_leaves_its_files);
    tcase_add_loop_test(all, a_mistake_is_named_and_nothing_is_written, 0, COUNT_OF(MISTAKES));
    tcase_add_loop_test(all, damaged_data_is_named_and_nothing_is_written, 0, 2);
    tcase_add_test(all, noise_without_a_site_is_refused);
    tcase_add_test(all, missing_arguments_are_named);
    tcase_add_test(all, help_shows_examples_and_the_defaults_in_force);
    tcase_add_test(all, a_preset_is_shown_without_what_a_run_chooses);
    tcase_add_test(all, a_given_option_beats_the_preset);
    tcase_add_test(all, every_fallback_parses_and_survives_a_round_trip);
    tcase_add_test(all, any_real_survives_a_round_trip);
    return suite;
}
