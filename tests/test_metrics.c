/* FID, KID and IS against torch-fidelity, and SWD against sorting. */
#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "metrics/scores.h"
#include "metrics/swd.h"
#include "metrics_support.h"
#include "program.h"

enum { DIMS = 24, MANY = 3000, SOME = 300 };

static float a_values[MANY * DIMS], b_values[SOME * DIMS];

static void draw_features(const char *name, const char *scale_name, long count, float *values) {
    TestRandom random = seeded_random(name);
    for (long i = 0; i < count; i++) {
        TestRandom scales = seeded_random(scale_name);
        double left = test_random_uniform(&random);
        for (long c = 0; c < DIMS; c++) {
            double right = test_random_uniform(&random);
            *values++ = (float)((left + right + 1) * (1 + 0.5 * test_random_uniform(&scales)));
            left = right;
        }
    }
}

static Features first_of_a(long count) {
    draw_features("a", "a.scale", count, a_values);
    return (Features){a_values, count, DIMS};
}

static Features first_of_b(long count) {
    draw_features("b", "b.scale", count, b_values);
    return (Features){b_values, count, DIMS};
}

static void expect(const char *name, double value, long index, double limit) {
    TensorSet expected = read_tensors(METRICS_EXPECTED);
    double want = tensor_get(tensor_set_find(&expected, name), index);
    assert_near(name, &(Tensor){"", DTYPE_F64, SCALAR, &value},
                &(Tensor){"", DTYPE_F64, SCALAR, &want}, limit);
    tensor_set_free(&expected);
}

static double fid(Features a, Features b) {
    Error error;
    double distance = NAN;
    ASSERT_OK(frechet_distance(a, b, &distance, &error), error);
    return distance;
}

static Spread kid(Features a, Features b, long subsets, long size, int threads) {
    Error error;
    Spread distance = {NAN, NAN};
    ASSERT_OK(kernel_distance(a, b, (KidPlan){subsets, size}, threads, &distance, &error), error);
    return distance;
}

/* With few rows, torch-fidelity takes square roots of rounding noise. */
START_TEST(fid_is_torch_fidelitys) {
    expect("fid", fid(first_of_a(MANY), first_of_b(SOME)), 0, 1e-12);
    expect("fid", fid(first_of_b(SOME), first_of_a(MANY)), 0, 1e-12);
    expect("fid.few", fid(first_of_a(10), first_of_b(17)), 0, 1e-7);
}
END_TEST

START_TEST(a_set_is_at_no_distance_from_itself) {
    static const long COUNTS[] = {2, 10, DIMS, DIMS + 1, MANY};
    for (long i = 0; i < COUNT_OF(COUNTS); i++)
        ck_assert_double_eq(fid(first_of_a(COUNTS[i]), first_of_a(COUNTS[i])), 0);
}
END_TEST

START_TEST(a_collapsed_set_has_a_finite_fid) {
    Features same = {(const float[]){1, 2, 1, 2, 1, 2}, 3, 2};
    Features varied = {(const float[]){0, 6, 2, 6}, 2, 2};
    ck_assert_double_eq_tol(fid(same, varied), 4 * 4 + 2, 1e-12);
    ck_assert_double_eq(fid(same, same), 0);
}
END_TEST

START_TEST(kid_is_torch_fidelitys) {
    Features a = first_of_a(MANY), b = first_of_b(SOME);
    Spread subsets = kid(a, b, 7, 270, 1), threaded = kid(a, b, 7, 270, 3);
    expect("kid.subsets", subsets.mean, 0, 1e-11);
    expect("kid.subsets", subsets.spread, 1, 1e-10);
    ck_assert(threaded.mean == subsets.mean && threaded.spread == subsets.spread);
    a.count = SOME;
    expect("kid.all", kid(a, b, 100, 0, 2).mean, 0, 1e-11);
    expect("kid.all", kid(a, b, 100, 1000, 1).mean, 0, 1e-11);
}
END_TEST

/* With x = {0, 1, 2} and y = {1, 1}: (1 + 1 + 27) / 3 + 8 - 2 (1 + 8 + 27) / 3 */
START_TEST(kid_takes_all_of_unequal_sets) {
    Features x = {(const float[]){0, 1, 2}, 3, 1}, y = {(const float[]){1, 1}, 2, 1};
    ck_assert_double_eq_tol(kid(x, y, 1, 0, 1).mean, 29.0 / 3 + 8 - 24, 1e-12);
}
END_TEST

START_TEST(the_inception_score_is_torch_fidelitys) {
    enum { CLASSES = 11 };
    Error error;
    double classifier[CLASSES * DIMS];
    TestRandom random = seeded_random("classifier");
    for (long i = 0; i < COUNT_OF(classifier); i++)
        classifier[i] = test_random_uniform(&random);
    Spread score;
    ASSERT_OK(inception_score(first_of_a(2995), classifier, CLASSES, &score, &error), error);
    expect("is", score.mean, 0, 1e-12);
    expect("is", score.spread, 1, 1e-11);
}
END_TEST

static Statistics measured(Images images, int threads) {
    Error error;
    Statistics statistics = {};
    ASSERT_OK(statistics_add(&statistics, &images, nullptr, threads, &error), error);
    free((void *)images.bytes);
    return statistics;
}

/* The limit allows for the bins. */
START_TEST(swd_is_what_sorting_gives) {
    static const long SIZES[] = {16, 32, 75, 256}, COUNTS[] = {20, 10, 4, 1};
    char name[32];
    snprintf(name, sizeof name, "swd.%ld", SIZES[_i]);
    Statistics a = measured(seeded_images("a", COUNTS[_i], SIZES[_i], 1), 1);
    Statistics b = measured(seeded_images("b", COUNTS[_i], SIZES[_i], 0.75), 3);
    expect(name, swd_distance(a.size, a.patches, b.patches), 0, 5e-3);
    ck_assert_double_eq(swd_distance(a.size, a.patches, a.patches), 0);
    statistics_free(&a);
    statistics_free(&b);
}
END_TEST

START_TEST(swd_takes_flat_images_of_any_count) {
    Statistics one = measured(seeded_images("", 1, 32, 0), 1);
    Statistics five = measured(seeded_images("", 5, 32, 0), 1);
    ck_assert_double_eq(swd_distance(32, one.patches, five.patches), 0);
    statistics_free(&one);
    statistics_free(&five);
}
END_TEST

START_TEST(only_2048_features_give_plain_names) {
    ck_assert(strcmp(score_name("FID", 2048).text, "FID") == 0);
    ck_assert(strcmp(score_name("KID", 768).text, "KID-768") == 0);
}
END_TEST

Suite *metrics_suite(void) {
    Suite *suite = suite_create("metrics");
    TCase *all = add_case(suite, "metrics");
    tcase_add_test(all, fid_is_torch_fidelitys);
    tcase_add_test(all, a_set_is_at_no_distance_from_itself);
    tcase_add_test(all, a_collapsed_set_has_a_finite_fid);
    tcase_add_test(all, kid_is_torch_fidelitys);
    tcase_add_test(all, kid_takes_all_of_unequal_sets);
    tcase_add_test(all, the_inception_score_is_torch_fidelitys);
    tcase_add_loop_test(all, swd_is_what_sorting_gives, 0, 4);
    tcase_add_test(all, swd_takes_flat_images_of_any_count);
    tcase_add_test(all, only_2048_features_give_plain_names);
    return suite;
}
