/* Every build of the kernels against golden/, which the PyTorch port computed. */
#include <glob.h>
#include <stdlib.h>

#include "oracle/compare.h"
#include "oracle/pieces.h"
#include "oracle/replay.h"
#include "program.h"

static const char SUFFIX[] = ".case.safetensors";

static void expect_match(const char *path, const Backend *backend) {
    Error error;
    char expected_path[PATH_SIZE];
    snprintf(expected_path, sizeof expected_path, "%.*s.expected.safetensors",
             (int)(strlen(path) - strlen(SUFFIX)), path);
    TensorSet file = read_tensors(path), expected = read_tensors(expected_path), results = {};
    Tape *tape = new_tape(backend->dtype, backend->name, 1);
    CompareOptions options = {.profile = backend->dtype == DTYPE_F64 ? PROFILE_F64 : PROFILE_F32};
    Comparison comparison = {};
    ASSERT_OK(replay_case(&file, tape, &results, &error) &&
                  compare_sets(&expected, &results, options, &comparison, &error),
              error);
    ck_assert_msg(comparison.match, "%s on %s %s: %s", path, backend->name,
                  dtype_name(backend->dtype), comparison_text(&comparison).text);
    comparison_free(&comparison);
    tape_free(tape);
    tensor_set_free(&file);
    tensor_set_free(&expected);
    tensor_set_free(&results);
}

/* Gives the number of cases. */
static size_t expect_matches(const char *folder, const char *kind) {
    char pattern[PATH_SIZE];
    snprintf(pattern, sizeof pattern, "%s/%s*%s", folder, kind, SUFFIX);
    glob_t found = {};
    size_t count = glob(pattern, 0, nullptr, &found) == 0 ? found.gl_pathc : 0;
    const Backend *backend = nullptr;
    for (size_t i = 0; i < count; i++)
        for (int index = 0; (backend = backend_at(index)); index++)
            if (backend->runs_here())
                expect_match(found.gl_pathv[i], backend);
    globfree(&found);
    return count;
}

START_TEST(the_goldens_are_reproduced) {
    static const char *const KINDS[] = {"op-", "block-", "step-", "run-"};
    ck_assert_uint_ge(expect_matches("golden", KINDS[_i]), 4);
}
END_TEST

START_TEST(every_piece_has_a_golden) {
    for (const Piece *piece = PIECES; piece->name; piece++) {
        char op[PATH_SIZE], block[PATH_SIZE];
        snprintf(op, sizeof op, "golden/op-%s%s", piece->name, SUFFIX);
        snprintf(block, sizeof block, "golden/block-%s%s", piece->name, SUFFIX);
        ck_assert_msg(path_exists(op) || path_exists(block), "%s has no golden", piece->name);
    }
}
END_TEST

START_TEST(the_extra_cases_are_reproduced) {
    ck_assert_uint_gt(expect_matches(getenv("NICEGAN_CASES"), ""), 0);
}
END_TEST

Suite *golden_suite(void) {
    Suite *suite = suite_create("golden");
    TCase *all = add_case(suite, "golden");
    tcase_add_loop_test(all, the_goldens_are_reproduced, 0, 4);
    tcase_add_test(all, every_piece_has_a_golden);
    if (getenv("NICEGAN_CASES")) /* a folder of further pairs */
        tcase_add_test(all, the_extra_cases_are_reproduced);
    return suite;
}
