#include <jansson.h>
#include <math.h>

#include "base/memory.h"
#include "io/safetensors.h"
#include "oracle/compare.h"
#include "program.h"

static TensorSet want, got;
static Comparison result;
static Error error;

static void release(void) {
    tensor_set_free(&want);
    tensor_set_free(&got);
    comparison_free(&result);
}

static Tensor *add(TensorSet *set, const char *name, Shape shape) {
    Tensor *tensor = tensor_set_add(set, name, DTYPE_F64, shape, &error);
    ASSERT_OK(tensor, error);
    return tensor;
}

/* The same random values on both sides. Returns the actual ones, for the test to damage. */
static double *add_pair(const char *name, Shape shape, double size) {
    TestRandom random = {name_hash(name)};
    double *expected = add(&want, name, shape)->data, *actual = add(&got, name, shape)->data;
    for (long i = 0; i < shape_count(shape); i++)
        expected[i] = actual[i] = size * test_random_uniform(&random);
    return actual;
}

static double *expected_values(const char *name) {
    return tensor_set_find(&want, name)->data;
}

static double *add_scalars(const char *name, double expected, double actual) {
    double *value = add_pair(name, SCALAR, 0);
    *expected_values(name) = expected;
    *value = actual;
    return value;
}

static void scale(double *values, long count, double factor) {
    for (long i = 0; i < count; i++)
        values[i] *= factor;
}

static void note(const char *key, const char *value) {
    ASSERT_OK(tensor_set_put_metadata(&want, key, value, &error), error);
}

static bool matches_with(CompareOptions options) {
    comparison_free(&result);
    ASSERT_OK(compare_sets(&want, &got, options, &result, &error), error);
    return result.match;
}

static bool matches(int profile) {
    return matches_with((CompareOptions){profile, false});
}

static void assert_first(int profile, const char *name, Verdict verdict) {
    ck_assert(!matches(profile));
    ck_assert_str_eq(result.first->name, name);
    ck_assert_int_eq(result.first->verdict, verdict);
}

static void assert_hint(Hint hint, const char *words) {
    ck_assert(!matches(PROFILE_F32));
    ck_assert_int_eq(result.first->hint, hint);
    Sentence sentence = comparison_text(&result);
    ASSERT_CONTAINS(sentence.text, words);
}

/* The measure. */

START_TEST(the_error_is_the_relative_distance_at_any_size) {
    TestRandom random = {_i};
    long count = test_random_between(&random, 1, 200);
    double size = pow(10, (double)test_random_between(&random, -290, 140));
    double off = pow(10, -9 + 2 * test_random_uniform(&random)), distance = 0, norm = 0;
    double *actual = add_pair("out.x", SHAPE(count), size), *expected = expected_values("out.x");
    for (long i = 0; i < count; i++) {
        actual[i] += size * off * test_random_uniform(&random);
        distance = hypot(distance, actual[i] - expected[i]);
        norm = hypot(norm, expected[i]);
    }
    ck_assert_int_eq(matches(PROFILE_F64), distance / norm <= 1e-9);
    ck_assert_double_eq_tol(result.findings[0].error / (distance / norm), 1, 1e-9);
}
END_TEST

START_TEST(f64_has_the_limits_of_the_format) {
    const char *names[] = {"out.f1", "loss.total", "grad.D.w", "new.D.w", "new.adam.D.w.m"};
    double limit = _i < 3 ? 1e-9 : 1e-6;
    double *actual = add_scalars(names[_i], 2, 2 * (1 + 0.9 * limit));
    ck_assert(matches(PROFILE_F64));
    *actual = 2 * (1 + 1.1 * limit);
    assert_first(PROFILE_F64, names[_i], VERDICT_DIFFERS);
}
END_TEST

START_TEST(a_value_that_cannot_be_measured_fails_on_either_side) {
    const double values[] = {NAN, INFINITY, -INFINITY, 1e200};
    TestRandom random = {_i};
    double *actual = add_pair("grad.D.w", SHAPE(9), 1);
    long at = test_random_between(&random, 0, 8), sides = 1 + _i % 3;
    if (sides & 1)
        actual[at] = values[_i / 3];
    if (sides & 2)
        expected_values("grad.D.w")[at] = values[_i / 3];
    for (int profile = 0; profile < PROFILE_COUNT; profile++) {
        assert_first(profile, "grad.D.w", VERDICT_NOT_FINITE);
        ck_assert_int_eq(result.first->worst, at);
    }
}
END_TEST

START_TEST(no_profile_passes_a_zeroed_or_negated_tensor) {
    const char *names[] = {"out.f1", "loss.total", "grad.D.w", "grad.g.G.w", "new.D.u0", "new.D.w"};
    const char *steps[] = {"d", "iteration", "piece"};
    note("step", steps[_i % 3]);
    add_pair("grad.D.large", SHAPE(20), 1);
    double *actual = add_pair(names[_i / 3], SHAPE(20), 1e-6);
    for (int factor = -1; factor <= 0; factor++) {
        scale(actual, 20, factor);
        for (int profile = 0; profile < PROFILE_COUNT; profile++)
            assert_first(profile, names[_i / 3], VERDICT_DIFFERS);
    }
}
END_TEST

START_TEST(five_percent_in_a_gradient_fails_f32_however_small_it_is) {
    const char *name = _i % 2 ? "grad.g.G.bias" : "grad.d1.D.bias";
    note("step", "iteration");
    add_pair("grad.d1.D.large", SHAPE(20), 1);
    scale(add_pair(name, SHAPE(20), pow(10, -_i)), 20, _i % 3 ? 1.05 : 0.95);
    assert_first(PROFILE_F32, name, VERDICT_DIFFERS);
    ck_assert_int_eq(result.failed, 1);
}
END_TEST

START_TEST(a_later_cancelling_sum_has_only_the_limit_of_its_class) {
    note("step", "iteration");
    double *later = add_scalars("grad.g.G.gamma", 1, 1.065);
    double *first = add_scalars("grad.d1.D.gamma", 1, 1);
    ck_assert(matches(PROFILE_F32));
    *later = 1.5;
    assert_first(PROFILE_F32, "grad.g.G.gamma", VERDICT_DIFFERS);
    *later = 1;
    double *bias = add_scalars("grad.d2.D.linear.bias", 1, 1.05);
    assert_first(PROFILE_F32, "grad.d2.D.linear.bias", VERDICT_DIFFERS);
    *bias = 1;
    *first = 1.035;
    assert_first(PROFILE_F32, "grad.d1.D.gamma", VERDICT_DIFFERS);
}
END_TEST

START_TEST(pieces_and_cases_clear_of_kinks_have_tighter_limits) {
    scale(add_pair("grad.D.w", SHAPE(20), 1), 20, 1.005);
    ck_assert(matches(PROFILE_F32));
    note(_i ? "step" : "kinks", _i ? "piece" : "clear");
    ck_assert(!matches(PROFILE_F32));
}
END_TEST

START_TEST(counts_are_exact) {
    for (TensorSet *set = &want; set; set = set == &want ? &got : nullptr)
        *(long *)tensor_set_add(set, "new.iteration", DTYPE_I64, SCALAR, &error)->data =
            (1L << 60) + (set == &got);
    assert_first(PROFILE_BF16, "new.iteration", VERDICT_DIFFERS);
}
END_TEST

START_TEST(the_worst_element_is_given_by_its_indices) {
    double *actual = add_pair("out.x", SHAPE(2, 3, 4), 1);
    actual[2] += 0.5;
    actual[(1 * 3 + 0) * 4 + 2] = 7;
    assert_first(PROFILE_F32, "out.x", VERDICT_DIFFERS);
    Sentence sentence = finding_worst_text(result.first);
    ASSERT_CONTAINS(sentence.text, "[1, 0, 2]");
    ASSERT_CONTAINS(sentence.text, "actual 7");
}
END_TEST

/* Zeros and jumps. */

START_TEST(a_zero_gradient_may_hold_noise_but_no_signal) {
    add_pair("grad.G.weight", SHAPE(20), 1);
    double *actual = add_scalars("grad.G.bias", _i ? 1e-17 : 0, -1e-7);
    ck_assert(matches(PROFILE_F32));
    *actual = 1e-4;
    assert_first(PROFILE_F32, "grad.G.bias", VERDICT_DIFFERS);
}
END_TEST

START_TEST(only_a_bias_that_leaks_through_attention_may_drown_in_rounding) {
    const char *names[] = {"grad.G.blocks.0.0.conv2.bias", "grad.G.blocks.0.0.conv2.weight",
                           "grad.D.blocks.0.0.conv2.bias"};
    add_pair("grad.G.weight", SHAPE(20), 1);
    double *actual = add_scalars(names[_i], 1e-8, 3e-8);
    assert_first(PROFILE_F32, names[_i], VERDICT_DIFFERS);
    note("attention", "8");
    ck_assert_int_eq(matches(PROFILE_F32), _i == 0);
    assert_first(PROFILE_F64, names[_i], VERDICT_DIFFERS);
    *actual = 1e-4;
    assert_first(PROFILE_F32, names[_i], VERDICT_DIFFERS);
}
END_TEST

START_TEST(a_zero_loss_must_be_exactly_zero) {
    add_scalars("loss.consistency", 0, 1e-300);
    assert_first(PROFILE_BF16, "loss.consistency", VERDICT_DIFFERS);
}
END_TEST

START_TEST(adam_may_reverse_a_step_only_where_the_gradient_is_in_doubt) {
    note("lr-g", "0.01");
    double *gradient = add_pair("grad.G.w", SHAPE(4), 1);
    double *weight = add_pair(_i ? "new.G_ema.w" : "new.G.w", SHAPE(4), 1);
    expected_values("grad.G.w")[0] = 1e-12;
    gradient[0] = -1e-10;
    weight[0] += 0.02;
    ck_assert(matches(PROFILE_F32));
    ck_assert(!matches(PROFILE_F64));
    weight[0] += 0.01; /* further than a reversed step */
    ck_assert(!matches(PROFILE_F32));
    weight[0] -= 0.01;
    weight[1] += 0.002;
    ck_assert(!matches(PROFILE_F32));
    ck_assert_int_eq(result.first->worst, 1);
}
END_TEST

START_TEST(v_may_hold_the_square_of_the_noise_and_no_more) {
    add_pair("grad.G.weight", SHAPE(20), 1);
    add_scalars("grad.G.bias", 1e-17, 1e-7);
    double *v = add_scalars("new.adam.G.bias.v", 1e-37, 1.0000001e-17);
    ck_assert(matches(PROFILE_F32));
    *v = 1e-16;
    assert_first(PROFILE_F32, "new.adam.G.bias.v", VERDICT_DIFFERS);
}
END_TEST

START_TEST(one_step_of_beta_shows_in_every_profile) {
    add_scalars("new.beta", 0.601, 0.6);
    assert_first(_i, "new.beta", VERDICT_DIFFERS);
}
END_TEST

START_TEST(r_and_beta_may_jump_only_when_a_score_crosses_zero) {
    note("step", "iteration");
    note("dbeta", "0.1");
    double *score = add_pair("out.d1.score", SHAPE(4), 1);
    expected_values("out.d1.score")[3] = score[3] = 1e-8;
    add_scalars("out.d1.r", 1, 0);
    add_scalars("out.r", 1, 0);
    add_scalars("new.beta", 0.4, 0.2);
    ck_assert(!matches(PROFILE_F32));
    ck_assert_int_eq(result.failed, 3);
    score[3] = -1e-8;
    ck_assert(matches(PROFILE_F32));
    note("eta", "-0.5"); /* both values of r lie above it */
    assert_first(PROFILE_F32, "new.beta", VERDICT_DIFFERS);
}
END_TEST

START_TEST(a_mean_score_that_cancels_is_judged_by_the_features) {
    add_pair("out.f1", SHAPE(4, 8), 1);
    double *loss = add_scalars("loss.adversarial", 1e-5, 1e-5 + 1e-7);
    ck_assert(matches(PROFILE_F32));
    *loss = 1e-3;
    assert_first(PROFILE_F32, "loss.adversarial", VERDICT_DIFFERS);
}
END_TEST

START_TEST(a_small_penalty_is_not_judged_by_the_features) {
    add_pair("out.f1", SHAPE(4, 8), 1);
    add_scalars("loss.penalty", 1e-4, 1.01e-4);
    double *total = add_scalars("loss.total", 8e-4, 8.08e-4);
    ck_assert(matches(PROFILE_F32));
    *total = 0;
    for (int profile = PROFILE_F32; profile < PROFILE_COUNT; profile++)
        assert_first(profile, "loss.total", VERDICT_DIFFERS);
}
END_TEST

START_TEST(the_path_mean_may_be_only_as_wrong_as_the_lengths) {
    note("step", _i ? "iteration" : "path");
    note("model", "stylegan2");
    note("path-length", "2");
    double *length = add_scalars(_i ? "out.path.length" : "out.length", 0.8, 0.8);
    add_scalars("new.path.mean", 1 - 0.01 * 0.2, 1); /* it never moved */
    assert_first(PROFILE_F32, "new.path.mean", VERDICT_DIFFERS);
    *length *= 1.01;
    ck_assert(matches(PROFILE_F32));
}
END_TEST

START_TEST(a_score_in_any_part_may_move_r) {
    note("step", "iteration");
    note("d-steps", "2");
    note("accumulate", "2");
    const char *names[] = {"out.d1.p1.score", "out.d1.p2.score", "out.d2.p1.score",
                           "out.d2.p2.score"};
    double *scores[COUNT_OF(names)];
    for (long i = 0; i < COUNT_OF(names); i++)
        scores[i] = add_pair(names[i], SHAPE(2), 1);
    expected_values(names[_i])[1] = scores[_i][1] = 1e-8;
    add_scalars("out.r", 1, 0.5);
    assert_first(PROFILE_F32, "out.r", VERDICT_DIFFERS);
    scores[_i][1] = -1e-8;
    ck_assert(matches(PROFILE_F32));
}
END_TEST

/* Looking for every part of every step would take this past the test's minute. */
START_TEST(the_metadata_alone_cannot_make_a_comparison_slow) {
    note("step", "iteration");
    note("d-steps", "100");
    note("accumulate", "4096");
    for (int i = 0; i < 4000; i++) {
        char name[32];
        snprintf(name, sizeof name, i % 2 ? "new.D.w%d" : "grad.d1.D.w%d", i);
        add_scalars(name, 1, 2);
    }
    ck_assert(!matches(PROFILE_F32));
    ck_assert_int_eq(result.failed, 4000);
}
END_TEST

/* Hints. */

START_TEST(arithmetic_forms_are_recognised) {
    const struct {
        double factor, shift;
        Hint hint;
        const char *words;
    } forms[] = {{0, 0, HINT_ZERO, "all zero"},
                 {-1, 0, HINT_NEGATED, "sign"},
                 {0.5, 0, HINT_SCALED, "factor of 0.5"},
                 {-256, 0, HINT_SCALED, "factor of -256"},
                 {1, -1, HINT_SHIFTED, "constant -1"}};
    double *actual = add_pair("out.x", SHAPE(5, 6), 1);
    for (long i = 0; i < 30; i++)
        actual[i] = forms[_i].factor * actual[i] + forms[_i].shift;
    assert_hint(forms[_i].hint, forms[_i].words);
}
END_TEST

START_TEST(layouts_are_recognised_under_either_shape) {
    enum { N = 2, C = 3, H = 4, W = 5 };
    const struct {
        Shape shape;
        Hint hint;
        const char *words;
    } forms[] = {{SHAPE(C, N, H, W), HINT_TRANSPOSED, "transposed"},
                 {SHAPE(N, H, W, C), HINT_CHANNELS_LAST, "channels-last"},
                 {SHAPE(N, C, H, W), HINT_FLIPPED, "flipped in"}};
    double *actual = add_pair("out.x", SHAPE(N, C, H, W), 1);
    for (long i = 0; i < N * C * H * W; i++) {
        long n = i / (C * H * W), c = i / (H * W) % C, y = i / W % H, x = i % W;
        long to[] = {((c * N + n) * H + y) * W + x, ((n * H + y) * W + x) * C + c,
                     ((n * C + c) * H + H - 1 - y) * W + W - 1 - x};
        actual[to[_i / 2]] = expected_values("out.x")[i];
    }
    if (_i % 2)
        got.tensors[0]->shape = forms[_i / 2].shape;
    assert_hint(forms[_i / 2].hint, forms[_i / 2].words);
}
END_TEST

START_TEST(a_wrong_shape_fails_even_with_the_right_values) {
    add_pair("out.score", SHAPE(6), 1);
    got.tensors[0]->shape = _i ? SHAPE(5) : SHAPE(6, 1);
    assert_hint(_i ? HINT_NONE : HINT_RESHAPED, "where [6] is expected");
    ck_assert_int_eq(result.first->verdict, VERDICT_SHAPE);
}
END_TEST

START_TEST(unrelated_values_get_no_hint) {
    TestRandom random = {_i};
    double *actual = add_pair("out.x", SHAPE(3, 3, 3, 3), 1);
    for (long i = 0; i < 81; i++)
        actual[i] = pow(10, _i - 4) * test_random_uniform(&random);
    assert_hint(HINT_NONE, "out.x");
}
END_TEST

START_TEST(a_score_that_crosses_its_hinge_is_pointed_out) {
    note("step", _i ? "g" : "d");
    double *score = add_pair("out.score", SHAPE(4), 1);
    expected_values("out.score")[3] = 1 + 1e-8;
    score[3] = 1 - 1e-8;
    add_pair("grad.D.w", SHAPE(20), 1)[0] += 1;
    assert_hint(_i ? HINT_NONE : HINT_HINGE, _i ? "grad.D.w" : "another case");
}
END_TEST

/* The walk. */

START_TEST(a_missing_tensor_fails_unless_the_port_is_partial) {
    add_pair("out.f1", SHAPE(3), 1);
    add(&want, "out.f2", SHAPE(3));
    add(&got, "mine", SHAPE(3));
    assert_first(PROFILE_F32, "out.f2", VERDICT_MISSING);
    ck_assert(matches_with((CompareOptions){PROFILE_F32, true}));
    ck_assert(result.matched == 1 && result.skipped == 1 && result.extra == 1 && !result.failed);
}
END_TEST

START_TEST(comparing_nothing_is_no_match) {
    if (_i & 1)
        add(&want, "out.f1", SHAPE(3));
    if (_i & 2)
        add(&got, "out.f2", SHAPE(3));
    if (_i & 4)
        add_pair("out.empty", SHAPE(0, 3), 1);
    ck_assert(!matches(PROFILE_BF16));
    ck_assert(!matches_with((CompareOptions){PROFILE_BF16, true}));
}
END_TEST

START_TEST(without_a_recorded_order_the_names_give_one) {
    const char *names[] = {"out.fake",
                           "out.f1",
                           "out.f2",
                           "out.score",
                           "loss.adversarial",
                           "loss.total",
                           "grad.D.linear.weight",
                           "grad.D.blocks.3.0.conv2.bias",
                           "grad.D.blocks.3.0.conv1.bias",
                           "grad.D.blocks.0.0.conv2.bias",
                           "new.D.linear.weight",
                           "another"};
    for (long i = 0; i < COUNT_OF(names); i++)
        add_pair(names[(5 * i + _i) % COUNT_OF(names)], SCALAR, 1);
    ck_assert(matches(PROFILE_F64));
    for (long i = 0; i < COUNT_OF(names); i++)
        ck_assert_str_eq(result.findings[i].name, names[i]);
}
END_TEST

START_TEST(a_recorded_order_leads_and_drops_no_tensor) {
    note("order", "new.b,absent,,grad.a,new.b");
    add_scalars("out.unlisted", 1, 2);
    add_scalars("grad.a", 1, 2);
    add_scalars("new.b", 1, 2);
    assert_first(PROFILE_F32, "new.b", VERDICT_DIFFERS);
    ck_assert_str_eq(result.findings[1].name, "grad.a");
    ck_assert_int_eq(result.failed, 3);
}
END_TEST

START_TEST(names_stay_text) {
    char name[2000] = "new.adam.\x1b[2J\n\xc2\x9b";
    memset(name + strlen(name), 'a', 1900);
    memcpy(name + strlen(name), ".v", sizeof ".v");
    add_scalars(name, 1, 2);
    assert_hint(HINT_SCALED, "new.adam.\\x1b[2J\\x0a\\xc2\\x9baaa");
    Sentence sentence = comparison_text(&result);
    ASSERT_CONTAINS(sentence.text, "...: error");
}
END_TEST

/* Files. */

static void write_both(void) {
    ASSERT_OK(safetensors_write(scratch("want"), &want, &error), error);
    ASSERT_OK(safetensors_write(scratch("got"), &got, &error), error);
}

START_TEST(the_public_function_returns_the_exit_status) {
    const char *f32[] = {"profile", "f32", nullptr}, *unknown[] = {"profile", "f8", nullptr};
    add_scalars("loss.total", 1, 1 + 1e-7);
    write_both();
    const char *expected = scratch("want"), *actual = scratch("got");
    ck_assert_int_eq(nicegan_compare(expected, actual, f32, &error), NICEGAN_OK);
    ck_assert_int_eq(nicegan_compare(expected, actual, nullptr, &error), NICEGAN_DIFFERENT);
    ASSERT_CONTAINS(error.message, "loss.total");
    ck_assert_int_eq(nicegan_compare(expected, actual, unknown, &error), NICEGAN_BAD_INPUT);
    write_text_file(actual, "");
    ck_assert_int_eq(nicegan_compare(expected, actual, f32, &error), NICEGAN_BAD_INPUT);
    note("lr-d", "nan");
    write_both();
    ck_assert_int_eq(nicegan_compare(expected, actual, f32, &error), NICEGAN_BAD_INPUT);
}
END_TEST

START_TEST(the_program_reports_in_text) {
    add_pair("out.f1", SHAPE(3), 1);
    add(&want, "out.f2", SHAPE(3));
    write_both();
    const char *option = _i ? "--partial" : "--all";
    ck_assert_int_eq(program_run(LIST("compare", scratch("want"), scratch("got"), option)), !_i);
    assert_file_contains(scratch("stdout"), _i ? "1 skipped" : "first difference: out.f2: missing");
    assert_program_refuses(LIST("compare", scratch("want"), scratch("absent")), "absent");
}
END_TEST

START_TEST(the_program_reports_in_json) {
    scale(add_pair("grad.D.w", SHAPE(2, 3), 1), 6, 2);
    add_scalars("new.D.w", 1, NAN);
    write_both();
    ck_assert_int_eq(program_run(LIST("compare", scratch("want"), scratch("got"), "--json")), 1);
    json_t *report = json_load_file(scratch("stdout"), 0, nullptr);
    const char *first = nullptr, *hint = nullptr, *verdict = nullptr;
    int match = 1, failed = 0;
    double relative = 0, factor = 0;
    ck_assert_int_eq(json_unpack(report, "{s:b, s:s, s:i, s:[{s:f, s:s, s:f}, {s:s, s:n}!]}",
                                 "match", &match, "first", &first, "failed", &failed, "tensors",
                                 "error", &relative, "hint", &hint, "amount", &factor, "verdict",
                                 &verdict, "error"),
                     0);
    ck_assert(!match && failed == 2 && fabs(relative - 1) < 1e-12 && fabs(factor - 2) < 1e-12);
    ck_assert_str_eq(first, "grad.D.w");
    ck_assert_str_eq(hint, "scale");
    ck_assert_str_eq(verdict, "not-finite");
    json_decref(report);
}
END_TEST

Suite *compare_suite(void) {
    Suite *suite = suite_create("compare");
    TCase *all = add_case(suite, "compare");
    tcase_add_checked_fixture(all, nullptr, release);
    tcase_add_loop_test(all, the_error_is_the_relative_distance_at_any_size, 0, 40);
    tcase_add_loop_test(all, f64_has_the_limits_of_the_format, 0, 5);
    tcase_add_loop_test(all, a_value_that_cannot_be_measured_fails_on_either_side, 0, 12);
    tcase_add_loop_test(all, no_profile_passes_a_zeroed_or_negated_tensor, 0, 18);
    tcase_add_loop_test(all, five_percent_in_a_gradient_fails_f32_however_small_it_is, 0, 13);
    tcase_add_loop_test(all, pieces_and_cases_clear_of_kinks_have_tighter_limits, 0, 2);
    tcase_add_test(all, a_later_cancelling_sum_has_only_the_limit_of_its_class);
    tcase_add_test(all, counts_are_exact);
    tcase_add_test(all, the_worst_element_is_given_by_its_indices);
    tcase_add_loop_test(all, a_zero_gradient_may_hold_noise_but_no_signal, 0, 2);
    tcase_add_loop_test(all, only_a_bias_that_leaks_through_attention_may_drown_in_rounding, 0, 3);
    tcase_add_test(all, a_zero_loss_must_be_exactly_zero);
    tcase_add_loop_test(all, adam_may_reverse_a_step_only_where_the_gradient_is_in_doubt, 0, 2);
    tcase_add_test(all, v_may_hold_the_square_of_the_noise_and_no_more);
    tcase_add_test(all, r_and_beta_may_jump_only_when_a_score_crosses_zero);
    tcase_add_test(all, a_mean_score_that_cancels_is_judged_by_the_features);
    tcase_add_test(all, a_small_penalty_is_not_judged_by_the_features);
    tcase_add_loop_test(all, the_path_mean_may_be_only_as_wrong_as_the_lengths, 0, 2);
    tcase_add_loop_test(all, a_score_in_any_part_may_move_r, 0, 4);
    tcase_add_test(all, the_metadata_alone_cannot_make_a_comparison_slow);
    tcase_add_loop_test(all, arithmetic_forms_are_recognised, 0, 5);
    tcase_add_loop_test(all, layouts_are_recognised_under_either_shape, 0, 5);
    tcase_add_loop_test(all, a_wrong_shape_fails_even_with_the_right_values, 0, 2);
    tcase_add_loop_test(all, unrelated_values_get_no_hint, 0, 9);
    tcase_add_loop_test(all, a_score_that_crosses_its_hinge_is_pointed_out, 0, 2);
    tcase_add_test(all, a_missing_tensor_fails_unless_the_port_is_partial);
    tcase_add_loop_test(all, comparing_nothing_is_no_match, 0, 8);
    tcase_add_loop_test(all, without_a_recorded_order_the_names_give_one, 0, 3);
    tcase_add_test(all, a_recorded_order_leads_and_drops_no_tensor);
    tcase_add_test(all, names_stay_text);
    tcase_add_test(all, the_public_function_returns_the_exit_status);
    tcase_add_loop_test(all, the_program_reports_in_text, 0, 2);
    tcase_add_test(all, the_program_reports_in_json);
    tcase_add_loop_test(all, one_step_of_beta_shows_in_every_profile, 0, PROFILE_COUNT);
    return suite;
}
