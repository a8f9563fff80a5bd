/* The diagnostics, the scores in the log, and the page that shows them. */
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/memory.h"
#include "io/held_out.h"
#include "io/picture.h"
#include "program.h"
#include "train/diagnostics.h"
#include "train/history.h"
#include "train/log.h"

#define MEASURED "eval-every", "1", "eval-count", "4", "subset", "9", "threads", "1"

/* A picture counts only as far as its signature, since base64 spells short words by chance. */
static long count_in_file(const char *path, const char *part) {
    static const char PICTURE[] = "base64,iVBORw0KGgo";
    Bytes text = read_whole_file(path);
    for (char *at = (char *)text.data; (at = strstr(at, PICTURE));) {
        at += strlen(PICTURE);
        memset(at, ' ', strcspn(at, "'"));
    }
    long count = 0;
    for (const char *at = (char *)text.data; (at = strstr(at, part)); at++)
        count++;
    free(text.data);
    return count;
}

static Dataset read_data(const char *path, long subset) {
    Error error;
    Dataset data;
    DataRequest request = {.path = path, .size = 32, .options.subset.value = (double)subset};
    ASSERT_OK(dataset_read(&request, &data, &error), error);
    return data;
}

/* D's features and score for one image, as doubles. */
static double run_d(Gan *gan, Tensor *image, long label, double *features) {
    Error error;
    tape_reset(gan->tape);
    Network d = gan_network(gan, "D");
    const Model *model = model_of(d.shape);
    Node *f = tape_keep(model->features(&d, op_channels_last(tape_copy(d.tape, image)), nullptr));
    Node *labels = one_hot(d.tape, &(Tensor){"", DTYPE_I64, SHAPE(1), &label}, d.shape->classes);
    Node *score = tape_keep(model->head(&d, f, labels));
    ASSERT_OK(tape_run(d.tape, &error), error);
    Tensor values = node_tensor(f);
    tensor_copy(&(Tensor){"", DTYPE_F64, f->shape, features}, &values);
    return node_scalar(score);
}

/* On one image, against finite differences in float64, which use no backward rule. The loss is a
 * hinge, so below 1 it falls as the score rises, by 1 / batch. */
START_TEST(the_gradients_match_finite_differences) {
    enum { PIXELS = 3 * 32 * 32, WIDTH = 2, BATCH = 4 };
    static constexpr double STEP = 1e-7;
    Error error;
    write_cifar_folder(scratch("data"), 1, 10);
    Dataset data = read_data(scratch("data"), 0);
    Settings settings = settings_with(LIST("width", "2", "latent-dim", "2", "batch", "4",
                                           "accumulate", "2", "activation", "softplus"));
    settings.architecture.classes = 10;
    Tape *fast = new_tape(DTYPE_F32, "auto", 1), *exact = new_tape(DTYPE_F64, "plain", 1);
    Gan gan, wide;
    nicegan_diagnostics found;
    ASSERT_OK(gan_open(&gan, &settings, fast, nullptr, GAN_WHOLE, &error), error);
    /* A bias that puts the score below the hinge. */
    tensor_put(tensor_set_find(&gan.state, "D.linear.bias"), 0, -1000);
    ASSERT_OK(gan_open(&wide, &settings, exact, &gan.state, GAN_WHOLE, &error) &&
                  diagnostics_measure(&gan, &data, &(Dataset){}, 600, &found, &error),
              error);

    double pixels[PIXELS], f[WIDTH], moved[WIDTH], by_score = 0, by_features = 0;
    Tensor image = {"", DTYPE_F64, SHAPE(1, 3, 32, 32), pixels};
    for (long i = 0; i < PIXELS; i++)
        pixels[i] = data.pixels[i] / 127.5 - 1;
    double score = run_d(&wide, &image, 0, f);
    for (long i = 0; i < PIXELS; i++) {
        pixels[i] += STEP;
        by_score += pow((run_d(&wide, &image, 0, moved) - score) / STEP, 2);
        pixels[i] -= STEP;
        for (int k = 0; k < WIDTH; k++)
            by_features += pow((moved[k] - f[k]) / STEP, 2);
    }
    ck_assert_double_eq_tol(found.train.mean, score, 1e-3);
    ck_assert_double_eq_tol(found.on_real.dl_dx * BATCH * BATCH / by_score, 1, 1e-2);
    /* 600 directions estimate it to at worst sqrt(2 / 600) = 6%. */
    ck_assert_double_eq_tol(found.on_real.df_dx / by_features, 1, 0.18);
    ck_assert_double_eq(found.on_fake.dl_dx, 0); /* the fakes are beyond their hinge */
    ck_assert_double_eq(found.on_fake.dl_df, 0);
    ck_assert_double_gt(found.on_fake.df_dx, 0);
    ck_assert(isnan(found.held_out.mean) && found.held_out.count == 0 && found.train.count == 1);
    gan_close(&gan);
    gan_close(&wide);
    tape_free(fast);
    tape_free(exact);
    dataset_free(&data);
}
END_TEST

typedef struct {
    nicegan_diagnostics diagnostics;
    nicegan_scores scores;
    double lowest;
    long lowest_at, eval_every;
} Seen;

static int remember(const nicegan_run *run, const nicegan_progress *progress, void *user) {
    Seen *seen = user;
    if (progress->loading)
        return 0;
    seen->eval_every = run->eval_every;
    if (!progress->scores)
        return 0;
    seen->diagnostics = *progress->diagnostics;
    seen->scores = *progress->scores;
    if (!seen->lowest_at || seen->scores.swd < seen->lowest) {
        seen->lowest = seen->scores.swd;
        seen->lowest_at = progress->iteration;
    }
    ck_assert_int_eq(progress->best_iteration, seen->lowest_at);
    return 0;
}

/* The rate is high enough for the score to rise as well as fall. */
START_TEST(the_best_checkpoint_scores_what_the_log_says) {
    Error error;
    Seen seen = {};
    write_cifar_folder(scratch("data"), 12, 10);
    ASSERT_RUNS(
        nicegan_train(LIST("data", scratch("data"), "out", scratch("a"), "width", "3", "batch", "4",
                           "iters", "6", "lr-g", "0.05", "sample-every", "0", MEASURED),
                      remember, &seen, &error),
        error);
    ck_assert_int_lt(seen.lowest_at, 6);
    nicegan_scores again;
    ASSERT_RUNS(nicegan_eval(scratch("a/best.safetensors"), scratch("data"),
                             LIST("count", "4", "subset", "9", "threads", "1"), nullptr, nullptr,
                             &again, &error),
                error);
    ck_assert_double_eq(again.swd, seen.lowest);
    ck_assert(seen.scores.count_a == 4 && seen.scores.count_b == 9);
    ck_assert(seen.diagnostics.train.count == 9 && seen.diagnostics.held_out.count == 3);

    TensorSet state = read_tensors(scratch("a/checkpoint.safetensors"));
    double norm = 0;
    for (long i = 0; i < state.count; i++) {
        const Tensor *w = state.tensors[i];
        if (strncmp(w->name, "D.", 2) != 0 || !path_has_extension(w->name, ".weight"))
            continue;
        for (long row = 0, length = shape_count(w->shape) / w->shape.dim[0]; row < w->shape.dim[0];
             row++) {
            double squares = 0;
            for (long j = 0; j < length; j++)
                squares += pow(tensor_get(w, row * length + j), 2);
            norm += sqrt(squares);
        }
    }
    ck_assert_double_eq_tol(seen.diagnostics.weight_norm / norm, 1, 1e-5);
    tensor_set_free(&state);
}
END_TEST

static long default_interval(const char *folder, const char *threads, const char *minutes,
                             const char *batch) {
    Error error;
    Seen seen = {};
    ASSERT_RUNS(
        nicegan_train(LIST("data", scratch("data"), "out", scratch(folder), "width", "8", "iters",
                           "0", "threads", threads, "minutes", minutes, "batch", batch),
                      remember, &seen, &error),
        error);
    return seen.eval_every;
}

START_TEST(the_default_interval_follows_the_work_alone) {
    write_cifar_folder(scratch("data"), 12, 10);
    long interval = default_interval("a", "1", "0", "4");
    ck_assert_int_eq(default_interval("b", "3", "1", "4"), interval);
    ck_assert_int_eq(default_interval("c", "1", "0", "40"), interval / 10);
}
END_TEST

/* Image i is all of the grey i. */
START_TEST(held_out_images_are_outside_the_subset) {
    enum { ALL = 12, TAKEN = 5 };
    Error error;
    ASSERT_OK(folder_create(scratch("photos"), &error), error);
    for (int i = 0; i < ALL; i++) {
        char name[32];
        uint8_t grey[3 * 32 * 32];
        snprintf(name, sizeof name, "photos/%d.png", i);
        ASSERT_OK(picture_write(scratch(name), memset(grey, i, sizeof grey), 32, &error), error);
    }
    DataRequest request = {
        .path = scratch("photos"), .size = 32, .options = {{TAKEN, false}, 0, _i == 2}};
    Dataset seen = read_data(request.path, TAKEN), unseen;
    for (long i = 0; _i < 2 && i < TAKEN; i++) { /* which shows that they are not decoded again */
        char name[32];
        snprintf(name, sizeof name, "photos/%d.png", seen.pixels[i * 3072]);
        write_text_file(scratch(name), "no longer an image");
    }
    ASSERT_OK(held_out_read(&request, &seen, nullptr, _i ? 3 : 100, &unseen, &error), error);
    ck_assert_int_eq(unseen.count, _i ? 3 : ALL - TAKEN);
    int uses[ALL] = {};
    for (long i = 0; i < seen.count + unseen.count; i++)
        ck_assert_int_eq(
            uses[i < TAKEN ? seen.pixels[i * 3072] : unseen.pixels[(i - TAKEN) * 3072]]++, 0);
    dataset_free(&seen);
    dataset_free(&unseen);
}
END_TEST

START_TEST(bad_measuring_options_are_named_and_nothing_is_written) {
    Error error;
    write_cifar_folder(scratch("other"), 3, 100);
    ASSERT_STOPS(train_tiny("a", LIST(MEASURED, "held-out", scratch("other")), &error), error,
                 "has 100 classes");
    ASSERT_STOPS(train_tiny("a", LIST(MEASURED, "eval-data", scratch("gone")), &error), error,
                 "gone: not found");
    ASSERT_STOPS(train_tiny("a", LIST(MEASURED, "fid-every", "2"), &error), error,
                 "without --inception");
    ASSERT_STOPS(train_tiny("a", LIST("inception", "x"), &error), error, "--eval-every is 0");
    ck_assert(!path_exists(scratch("a")));
}
END_TEST

START_TEST(a_long_history_keeps_its_means_and_its_lowest) {
    enum { ROWS = 5000 };
    static History history;
    for (int i = 1; i <= ROWS; i++) {
        json_t *row = json_pack("{s:i, s:f, s:f, s:n}", "iteration", i, "r", 2.0 * i, "swd",
                                fabs(i - 77.0), "beta");
        history_add(&history, row);
        json_decref(row);
    }
    const Curve *r = &history.curves[CURVE_R];
    ck_assert_int_eq(r->count, divide_up(ROWS, 32));
    for (long i = 0; i < r->count; i++) {
        double middle = (double)(32 * i + 1 + min_long(32 * i + 32, ROWS)) / 2;
        ck_assert_double_eq_tol(r->points[i].iteration, middle, 1e-9);
        ck_assert_double_eq_tol(r->points[i].value, 2 * middle, 1e-9);
    }
    ck_assert_double_eq(history.curves[CURVE_SWD].lowest.iteration, 77);
    ck_assert_int_eq(history.curves[CURVE_BETA].count, 0);
}
END_TEST

START_TEST(the_page_stands_alone_and_users_text_stays_text) {
    Error error;
    const char *page = scratch("<b>&'\"/report.html");
    write_cifar_folder(scratch("<i onload=x>"), 12, 10);
    ASSERT_RUNS(train_tiny("<b>&'\"",
                           LIST(MEASURED, "sample-every", "1", "data", scratch("<i onload=x>")),
                           &error),
                error);
    for (const char *const *part = LIST("&#60;b&#62;&#38;&#39;&#34;", "&#60;i onload", ">SWD<",
                                        "4 samples against 9", "dL/dx", "held out", "</html>");
         *part; part++)
        assert_file_contains(page, *part);
    ck_assert_int_eq(count_in_file(page, "<b>") + count_in_file(page, "<i onload") +
                         count_in_file(page, "href") + count_in_file(page, "nan"),
                     0);
    ck_assert_int_eq(count_in_file(page, "src="), 2);
    ck_assert_int_eq(count_in_file(page, "src='data:image/png;base64,iVBORw0KGgo"), 2);
}
END_TEST

/* Among the rows are a torn one and absurd ones; among the sheets, a large one and a damaged one.
 */
START_TEST(the_page_is_bounded_and_survives_damage) {
    enum { ROWS = 30000, SIDE = 700 };
    Error error;
    ASSERT_RUNS(train_tiny("a", LIST("sample-every", "1", "threads", "1"), &error), error);
    FILE *log = fopen(scratch("a/log.jsonl"), "a");
    ck_assert_ptr_nonnull(log);
    fputs("{\"iteration\": -9, \"seconds\": 1e300, \"beta\": 1e308, \"swd\": 0, \"r\": "
          "\"<b>\"}\n{\"iter\n",
          log);
    for (int i = 3; i <= ROWS; i++)
        fprintf(log, "{\"iteration\": %d, \"seconds\": %d, \"r\": %d}\n", i, i, i % 7);
    fclose(log);
    for (int i = 100; i < ROWS; i += 100) {
        char name[32];
        snprintf(name, sizeof name, "a/samples/%06d.png", i);
        if (i == ROWS / 2)
            write_text_file(scratch(name), "this is no picture");
        else
            ck_assert_int_eq(symlink("000001.png", scratch(name)), 0);
    }
    static uint8_t noise[3 * SIDE * SIDE];
    test_random_fill(&(TestRandom){1}, noise, sizeof noise);
    ASSERT_OK(picture_write(scratch("a/samples/030000.png"), noise, SIDE, &error), error);
    ASSERT_RUNS(nicegan_report(LIST(scratch("a")), nullptr, &error), error);
    const char *page = scratch("a/report.html");
    ck_assert_int_eq(count_in_file(page, "<img"), 5);
    assert_file_contains(page, "15000 cannot be read");
    assert_file_contains(page, "Iteration 30000");
    Bytes text = read_whole_file(page), sheet = read_whole_file(scratch("a/samples/000001.png"));
    ck_assert_uint_lt(text.size, (4 * sheet.size + 3L * 480 * 480) * 4 / 3 + 50000);
    free(text.data);
    free(sheet.data);
}
END_TEST

START_TEST(runs_are_overlaid) {
    Error error;
    ASSERT_RUNS(train_tiny("a", LIST(MEASURED, "iters", "1"), &error), error);
    ASSERT_RUNS(
        train_tiny("b", LIST(MEASURED, "iters", "1", "reg", "an", "eval-count", "5"), &error),
        error);
    ASSERT_RUNS(train_tiny("c", LIST("threads", "1"), &error), error);
    const char *a = scratch("a"), *b = scratch("b"), *c = scratch("c"), *figure = scratch("f.svg");
    ck_assert_int_eq(program_run(LIST("report", a, "--out", scratch("all.html"), b, c)), 0);
    assert_file_contains(scratch("all.html"), "<th>reg<td>nice<td>an<td>nice");
    assert_file_contains(scratch("all.html"), "not comparable");
    ck_assert_int_eq(program_run(LIST("report", a, b, "--out", figure)), 0);
    assert_file_contains(figure, "Mean D(x): b");
    ck_assert_int_eq(count_in_file(figure, "<svg"), 1);
    assert_program_refuses(LIST("report", c, "--out", figure), "no run has any");
    assert_file_contains(figure, "</svg>");
    assert_program_refuses(LIST("report"), "RUN... is needed");
    assert_program_refuses(LIST("report", a, scratch("data")), "data: not a run's folder");
    assert_program_refuses(LIST("report", a, "--out", scratch("a/log.jsonl")), "must end in");
    assert_program_refuses(LIST("report", a, a, a, a, a, a, a, a, a, a, a), "1 to 10 runs");
}
END_TEST

START_TEST(a_log_that_cannot_be_read_is_not_cut) {
    Log log = {};
    Error error;
    double seconds = 0;
    write_text_file(scratch("log.jsonl"), "{\"iteration\": 1, \"seconds\": 2}\n");
    ASSERT_OK(log_open(&log, scratch(""), &error), error);
    log.stream = freopen(log.path, "a", log.stream); /* now every read fails */
    ck_assert_ptr_nonnull(log.stream);
    ASSERT_REFUSED(log_rewind(&log, 1, 1, &seconds, &error), error, "log.jsonl: cannot read");
    log_close(&log);
    ck_assert_int_eq(count_in_file(log.path, "iteration"), 1);
}
END_TEST

Suite *report_suite(void) {
    Suite *suite = suite_create("report");
    TCase *all = add_case(suite, "report");
    tcase_add_test(all, the_gradients_match_finite_differences);
    tcase_add_test(all, the_best_checkpoint_scores_what_the_log_says);
    tcase_add_test(all, the_default_interval_follows_the_work_alone);
    tcase_add_loop_test(all, held_out_images_are_outside_the_subset, 0, 3);
    tcase_add_test(all, bad_measuring_options_are_named_and_nothing_is_written);
    tcase_add_test(all, a_long_history_keeps_its_means_and_its_lowest);
    tcase_add_test(all, the_page_stands_alone_and_users_text_stays_text);
    tcase_add_test(all, the_page_is_bounded_and_survives_damage);
    tcase_add_test(all, runs_are_overlaid);
    tcase_add_test(all, a_log_that_cannot_be_read_is_not_cut);
    return suite;
}
