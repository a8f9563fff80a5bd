/* The augmentations and their ops. The goldens hold their values to the PyTorch port's. */
#include <math.h>

#include "autograd/ops.h"
#include "autograd/ops_augment.h"
#include "method/augment.h"
#include "method/gan.h"
#include "program.h"

static const Draws DRAWS = {.generate = true, .seed = 5, .scope = ""};

/* An augmentation with its state, and a tape. */
typedef struct {
    Settings settings;
    TensorSet state;
    Tape *tape;
} Subject;

static Subject open_on(Tape *tape, const char *const *options) {
    Error error;
    Subject subject = {.settings = settings_with(options), .tape = tape};
    const Augmentation *augmentation = augmentation_of(&subject.settings);
    if (augmentation->declare)
        ASSERT_OK(augmentation->declare(&subject.settings, &subject.state, nullptr, &error), error);
    return subject;
}

static Subject open_subject(const char *const *options) {
    return open_on(new_tape(DTYPE_F64, "plain", 1), options);
}

static void close_subject(Subject *subject) {
    tensor_set_free(&subject->state);
    tape_free(subject->tape);
}

static Node *random_images(Tape *tape, long count, long height, long width) {
    return draw_normal(&DRAWS, tape, "x", SHAPE(count, height, width, RGB));
}

static Node *augmented(Subject *subject, Node *x) {
    return augment(&subject->settings, &subject->state, &DRAWS, "fake", x);
}

static Tensor value_of(Node *node) {
    Error error;
    ASSERT_OK(tape_run(tape_keep(node)->tape, &error), error);
    return node_tensor(node);
}

/* Between `got` and the elements of `want` from `first` on. */
static double largest_gap(Tensor got, Tensor want, long first) {
    double largest = 0;
    for (long i = 0, count = shape_count(got.shape); i < count; i++) {
        double gap = fabs(tensor_get(&got, i) - tensor_get(&want, first + i));
        largest = isnan(gap) ? INFINITY : fmax(largest, gap);
    }
    return largest;
}

static Node *pulled_back(Node *y, Node *x, Node *dy) {
    Node *dx = nullptr;
    tape_grad(op_dot(y, dy), &x, 1, &dx);
    return dx;
}

START_TEST(ada_changes_nothing_at_p_zero) {
    Subject ada = open_subject(LIST("augment", "ada"));
    Node *x = random_images(ada.tape, 5, 32, 32);
    ck_assert_double_eq(largest_gap(value_of(augmented(&ada, x)), node_tensor(x), 0), 0);
    close_subject(&ada);
}
END_TEST

/* A shear of 1e-300 moves nothing, but rules the shortcut out. On the small images and the long
 * shifts, the margins are too narrow for it. */
START_TEST(the_shortcut_for_whole_shifts_agrees_with_the_filters) {
    Tape *tape = new_tape(DTYPE_F64, "plain", 1);
    for (long side = 1; side <= 9; side++)
        for (long shift = -side; shift <= side; shift++) {
            tape_reset(tape);
            PointMap quick = {{{1, 0, (double)shift}, {0, 1, -1}}}, full = quick;
            full.at[0][1] = 1e-300;
            Node *x = random_images(tape, 1, 8, side);
            Node *gap = op_subtract(op_warp(x, &quick), op_warp(x, &full));
            Node *gaps = op_concat(gap, pulled_back(gap, x, x), 0);
            Tensor zeros = node_tensor(tape_constant(tape, gaps->shape, 0));
            ck_assert_double_lt(largest_gap(value_of(gaps), zeros, 0), 2e-11);
        }
    tape_free(tape);
}
END_TEST

/* <f(x) - f(0), dy> = <x, f'(dy)> */
static void expect_adjoint(Node *x, Node *y, Node *y_of_zero) {
    Node *dy = draw_normal(&DRAWS, x->tape, "dy", y->shape);
    Node *forward = tape_keep(op_dot(op_subtract(y, y_of_zero), dy));
    Tensor backward = value_of(op_dot(x, pulled_back(y, x, dy)));
    ck_assert_double_eq_tol(node_scalar(forward), tensor_get(&backward, 0), 1e-11);
}

START_TEST(an_augmentations_gradient_is_its_adjoint) {
    Subject subject = open_subject(LIST("augment", _i ? "ada" : "da", "ada-p", "0.5"));
    Node *x = random_images(subject.tape, 40, 9, 14);
    expect_adjoint(x, augmented(&subject, x),
                   augmented(&subject, tape_constant(subject.tape, x->shape, 0)));
    close_subject(&subject);
}
END_TEST

START_TEST(so_is_a_warps_at_any_size_and_however_far_it_reads) {
    TestRandom random = {1};
    Tape *tape = new_tape(DTYPE_F64, "plain", 1);
    for (int trial = 0; trial < 200; trial++) {
        tape_reset(tape);
        PointMap map;
        double scale = trial % 10 == 0 ? 1e306 : exp2(5 * test_random_uniform(&random));
        for (int i = 0; i < 6; i++)
            map.at[i / 3][i % 3] = scale * test_random_uniform(&random);
        long height = test_random_between(&random, 1, 12);
        Node *x = random_images(tape, 1, height, test_random_between(&random, 1, 12));
        expect_adjoint(x, op_warp(x, &map), tape_constant(tape, x->shape, 0));
    }
    tape_free(tape);
}
END_TEST

/* The augmented images, and after them a gradient. */
static Tensor both_ways(Subject *subject, long count, long side) {
    Node *x = random_images(subject->tape, count, side, side), *y = augmented(subject, x);
    return value_of(op_concat(y, pulled_back(y, x, x), 1));
}

START_TEST(float32_is_accurate_at_256_pixels) {
    const char *const *options = LIST("augment", "ada", "ada-p", "1");
    Subject exact = open_subject(options), quick = open_on(new_tape(DTYPE_F32, "auto", 1), options);
    ck_assert_double_lt(largest_gap(both_ways(&quick, 1, 256), both_ways(&exact, 1, 256), 0), 2e-5);
    close_subject(&exact);
    close_subject(&quick);
}
END_TEST

/* The warp takes its scratch otherwise when there are more threads than images. */
START_TEST(threads_change_no_bit) {
    const char *const *options = LIST("augment", _i ? "ada" : "da", "ada-p", "0.8");
    Subject one = open_on(new_tape(DTYPE_F32, "auto", 1), options);
    Tensor want = both_ways(&one, 4, 64);
    for (long threads = 2; threads <= 5; threads += 3) {
        Subject many = open_on(new_tape(DTYPE_F32, "auto", threads), options);
        ck_assert_double_eq(largest_gap(both_ways(&many, 4, 64), want, 0), 0);
        close_subject(&many);
    }
    close_subject(&one);
}
END_TEST

START_TEST(a_rank_gets_its_rows_of_the_whole_batchs_result) {
    enum { BATCH = 7, SIDE = 16, RANKS = 3 };
    const char *const *options = LIST("augment", _i ? "ada" : "da", "ada-p", "0.5");
    Subject alone = open_subject(options);
    Tensor want = both_ways(&alone, BATCH, SIDE);
    for (int rank = 0; rank < RANKS; rank++) {
        Subject part = open_subject(options);
        long rows = tape_share_batch(part.tape, (Group){rank, RANKS}, BATCH);
        long first = part.tape->share.first * shape_count(want.shape) / BATCH;
        ck_assert_double_eq(largest_gap(both_ways(&part, rows, SIDE), want, first), 0);
        close_subject(&part);
    }
    close_subject(&alone);
}
END_TEST

enum { SAMPLES = 20000 };

/* To four standard errors, where one sample's is `deviation`. */
#define ASSERT_MEAN(sum, mean, deviation)                                                          \
    ck_assert_double_eq_tol((double)(sum) / SAMPLES, mean, 4 * (deviation) / sqrt(SAMPLES))

/* Only recorded: the parameters are read from the nodes. */
static Node *record_samples(Subject *subject) {
    Tensor unread = {.dtype = DTYPE_F64, .shape = SHAPE(SAMPLES, 32, 32, RGB)};
    return augmented(subject, tape_borrow(subject->tape, &unread));
}

START_TEST(diffaugments_shifts_and_holes_are_uniform) {
    Subject da = open_subject(LIST("augment", "da"));
    const Shift *shifts = record_samples(&da)->details;
    long moves[9] = {}, holes[33] = {};
    bool in_range = true;
    for (long n = 0; n < SAMPLES && in_range; n++) {
        long move = shifts[n].x.shift + 4, hole = shifts[n].y.hole_first + 8;
        in_range =
            move >= 0 && move < 9 && hole >= 0 && hole < 33 && shifts[n].y.hole_end == hole + 8;
        if (in_range) {
            moves[move]++;
            holes[hole]++;
        }
    }
    ck_assert(in_range);
    for (int i = 0; i < 9; i++)
        ASSERT_MEAN(moves[i], 1.0 / 9, 0.32);
    for (int i = 0; i < 33; i++)
        ASSERT_MEAN(holes[i], 1.0 / 33, 0.18);
    close_subject(&da);
}
END_TEST

START_TEST(adas_transforms_fire_with_probability_p) {
    Subject ada = open_subject(LIST("augment", "ada", "ada-p", "0.3"));
    const Node *y = record_samples(&ada);
    const ColourMap *colours = y->details;
    const PointMap *points = ((const Warp *)y->in[0]->details)->maps;
    double mirrored = 0, rotated = 0, zoom = 0, brightened = 0, inverted = 0, contrast = 0;
    for (long n = 0; n < SAMPLES; n++) {
        const double *across = points[n].at[0], *down = points[n].at[1];
        const double *red = colours[n].matrix[0];
        double area = across[0] * down[1] - across[1] * down[0], luma = red[0] + red[1] + red[2];
        mirrored += area < 0;
        rotated += fabs(across[0] * across[1]) > 1e-12;
        zoom += pow(log2(fabs(area)) / 0.4, 2);
        brightened += colours[n].offset[0] != 0;
        inverted += luma < 0;
        contrast += pow(log2(fabs(luma)) / 0.5, 2);
    }
    ASSERT_MEAN(mirrored, 0.15, 0.36);
    ASSERT_MEAN(rotated, 0.3, 0.46);
    ASSERT_MEAN(zoom, 0.3, 0.9);
    ASSERT_MEAN(brightened, 0.3, 0.46);
    ASSERT_MEAN(inverted, 0.15, 0.36);
    ASSERT_MEAN(contrast, 0.3, 0.9);
    close_subject(&ada);
}
END_TEST

static double scalar(const TensorSet *state, const char *name) {
    return tensor_get(tensor_set_find(state, name), 0);
}

/* Gives p after iterations [first, first + count), each with this sum of signs. */
static double control(Subject *subject, long first, long count, double signs) {
    for (long i = first; i < first + count; i++)
        augmentation_of(&subject->settings)->control(&subject->settings, &subject->state, i, signs);
    return scalar(&subject->state, "ada.p");
}

/* An iteration has 10 reals, so the target is 6 signs, and p moves by 40 / 160. */
START_TEST(the_controller_follows_r_every_fourth_iteration) {
    Subject ada = open_subject(LIST("augment", "ada", "batch", "5", "d-steps", "2", "ada-images",
                                    "160", "ada-p", "0.125"));
    ck_assert_double_eq(control(&ada, 0, 3, 10), 0.125);
    ck_assert_double_eq(scalar(&ada.state, "ada.signs"), 30);
    ck_assert_double_eq(control(&ada, 3, 1, -4), 0.375); /* all four count */
    ck_assert_double_eq(control(&ada, 4, 4, 6), 0.375);  /* a tie */
    ck_assert_double_eq(control(&ada, 8, 4, 4), 0.125);
    ck_assert_double_eq(control(&ada, 12, 8, -10), 0);
    ck_assert_double_eq(control(&ada, 20, 20, 8), 1.25); /* no upper limit */
    close_subject(&ada);
}
END_TEST

START_TEST(the_linear_schedule_ignores_r_and_stops_at_its_target) {
    Subject linear =
        open_subject(LIST("augment", "ada-linear", "ada-horizon", "16", "ada-target", "0.5"));
    ck_assert_double_eq(control(&linear, 0, 3, 50), 0);
    ck_assert_double_eq(scalar(&linear.state, "ada.signs"), 0);
    ck_assert_double_eq(control(&linear, 3, 1, 50), 0.125);
    ck_assert_double_eq(control(&linear, 4, 7, -50), 0.25);
    ck_assert_double_eq(control(&linear, 11, 30, 0), 0.5);
    close_subject(&linear);
}
END_TEST

static void train(const char *folder, const char *const *options) {
    Error error;
    ASSERT_RUNS(train_tiny(folder, options, &error), error);
}

static void resume_b_to_8(void) {
    Error error;
    const char *const *options = LIST("resume", scratch("b"), "iters", "8", "threads", "2");
    ASSERT_RUNS(nicegan_train(options, nullptr, nullptr, &error), error);
}

static double p_of_b(void) {
    TensorSet checkpoint = read_tensors(scratch("b/checkpoint.safetensors"));
    double p = scalar(&checkpoint, "ada.p");
    tensor_set_free(&checkpoint);
    return p;
}

/* If the horizon followed --iters, "b" would run its second half at p = 0.3, and "a" at 0.6. */
START_TEST(the_horizon_survives_a_resume_with_other_iters) {
    train("a", LIST("augment", "ada-linear", "d-steps", "1", "threads", "1", "ada-horizon", "3",
                    "iters", "8"));
    train("b", LIST("augment", "ada-linear", "d-steps", "1", "threads", "1", "iters", "3"));
    resume_b_to_8();
    assert_runs_are_equal(8);
    ck_assert_double_eq(p_of_b(), 0.6);
}
END_TEST

START_TEST(a_resume_between_the_controllers_moves_is_exact) {
    for (int i = 0; i < 2; i++)
        train(i ? "b" : "a", LIST("augment", "ada", "ada-p", "0.5", "ada-images", "100", "d-steps",
                                  "1", "threads", "1", "iters", i ? "3" : "8"));
    resume_b_to_8();
    assert_runs_are_equal(8);
}
END_TEST

START_TEST(bad_state_is_refused) {
    static const struct {
        const char *name;
        double value;
        const char *message;
    } BAD[] = {{"ada.p", -0.25, "'ada.p' holds -0.25"},
               {"ada.p", NAN, "'ada.p' holds a NaN"},
               {"ada.signs", 1.5, "'ada.signs' holds 1.5"}};
    Error error;
    Settings settings = settings_with(LIST("augment", "ada"));
    TensorSet file = {}, state = {};
    tensor_put(tensor_set_add(&file, BAD[_i].name, DTYPE_F64, SCALAR, &error), 0, BAD[_i].value);
    ASSERT_REFUSED(ADA.declare(&settings, &state, &file, &error), error, BAD[_i].message);
    tensor_set_free(&file);
    tensor_set_free(&state);
}
END_TEST

START_TEST(ada_linear_needs_a_horizon) {
    Error error;
    Settings settings = settings_with(LIST("augment", "ada-linear", "width", "3"));
    Tape *tape = new_tape(DTYPE_F32, "auto", 1);
    Gan gan;
    ASSERT_REFUSED(gan_open(&gan, &settings, tape, nullptr, GAN_WHOLE, &error), error,
                   "needs an ada-horizon");
    gan_close(&gan);
    tape_free(tape);
}
END_TEST

START_TEST(the_ops_refuse_what_they_cannot_map) {
    Error error;
    Tape *tape = new_tape(DTYPE_F32, "auto", 1);
    op_warp(random_images(tape, 1, 4, 4), &(PointMap){{{1, 0, 0}, {0, INFINITY, 0}}});
    ASSERT_REFUSED(tape_run(tape, &error), error, "image 0 a warp that is not finite");
    tape_reset(tape);
    op_recolour(tape_constant(tape, SHAPE(1, 4, 4, 2), 0), &(ColourMap){});
    ASSERT_REFUSED(tape_run(tape, &error), error, "recolour: the arguments do not suit");
    tape_free(tape);
}
END_TEST

Suite *augment_suite(void) {
    Suite *suite = suite_create("augment");
    TCase *all = add_case(suite, "augment");
    tcase_add_test(all, ada_changes_nothing_at_p_zero);
    tcase_add_test(all, the_shortcut_for_whole_shifts_agrees_with_the_filters);
    tcase_add_loop_test(all, an_augmentations_gradient_is_its_adjoint, 0, 2);
    tcase_add_test(all, so_is_a_warps_at_any_size_and_however_far_it_reads);
    tcase_add_test(all, float32_is_accurate_at_256_pixels);
    tcase_add_loop_test(all, threads_change_no_bit, 0, 2);
    tcase_add_loop_test(all, a_rank_gets_its_rows_of_the_whole_batchs_result, 0, 2);
    tcase_add_test(all, diffaugments_shifts_and_holes_are_uniform);
    tcase_add_test(all, adas_transforms_fire_with_probability_p);
    tcase_add_test(all, the_controller_follows_r_every_fourth_iteration);
    tcase_add_test(all, the_linear_schedule_ignores_r_and_stops_at_its_target);
    tcase_add_test(all, the_horizon_survives_a_resume_with_other_iters);
    tcase_add_test(all, a_resume_between_the_controllers_moves_is_exact);
    tcase_add_loop_test(all, bad_state_is_refused, 0, 3);
    tcase_add_test(all, ada_linear_needs_a_horizon);
    tcase_add_test(all, the_ops_refuse_what_they_cannot_map);
    return suite;
}
