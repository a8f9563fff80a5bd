/* Each tensor's class, divisor and limit. */
#include <math.h>
#include <stdio.h>

#include "models/state.h"
#include "oracle/compare_parts.h"

typedef enum {
    CLASS_EXACT,
    CLASS_PIECE,
    CLASS_PIECE_GRADIENT,
    CLASS_DEMODULATED_GRADIENT,
    CLASS_FORWARD,
    CLASS_CLEAR_GRADIENT,
    CLASS_GRADIENT,
    CLASS_LATER_FORWARD,
    CLASS_LATER_GRADIENT,
    CLASS_ZERO_GRADIENT,
    CLASS_STATE
} Class;

/* f64 is fixed by the format. scripts/measure_limits.py derives the other columns. */
// clang-format off
static const struct {
    const char *name;
    double limit[PROFILE_COUNT];
} CLASSES[] = {
    /*                                            f64   f32   tf32  bf16 */
    [CLASS_EXACT]          = {"exact",          {0,    0,    0,    0}},
    [CLASS_PIECE]          = {"piece",          {1e-9, 2e-5, 2e-3, 2e-2}},
    [CLASS_PIECE_GRADIENT] = {"piece gradient", {1e-9, 2e-5, 4e-3, 2e-2}},
    [CLASS_DEMODULATED_GRADIENT] =
                      {"demodulated gradient",  {1e-9, 2e-5, 2e-2, 8e-2}},
    [CLASS_FORWARD]        = {"forward",        {1e-9, 7e-5, 8e-3, 7e-2}},
    [CLASS_CLEAR_GRADIENT] = {"clear gradient", {1e-9, 2e-4}},
    [CLASS_GRADIENT]       = {"gradient",       {1e-9, 4e-2, 7e-1, 9e-1}},
    [CLASS_LATER_FORWARD]  = {"later forward",  {1e-9, 1e-2, 8e-2, 8e-2}},
    [CLASS_LATER_GRADIENT] = {"later gradient", {1e-9, 4e-1, 9e-1, 9e-1}},
    [CLASS_ZERO_GRADIENT]  = {"zero gradient",  {1e-9, 3e-3, 1e-1, 2e+0}},
    [CLASS_STATE]          = {"state",          {1e-9, 2e-5, 5e-4, 4e-3}},
};
// clang-format on

/* Flipped ReLUs turn a gradient much more than they stretch it, so its length along the expected
 * one has a limit of its own. */
static const double SCALE_LIMIT[PROFILE_COUNT] = {3e-2, 3e-2, 9e-1, 9e-1};

/* The format's limit for new.* in f64: Adam amplifies rounding noise. */
static constexpr double F64_NEW_LIMIT = 1e-6;

/* Shares of the case's largest gradient norm: the least divisor of a gradient, and the norm below
 * which an expected gradient is nothing but rounding noise. */
static constexpr double GRADIENT_FLOOR = 1e-3;
static constexpr double F64_NOISE = 1e-13;
static constexpr double F32_NOISE = 1e-5;

/* The floor never excuses more than this share of a real gradient, however small that is. */
static constexpr double MOST_EXCUSED = 0.025;

/* Adam's m is the last gradient. */
static bool is_gradient(const char *name) {
    return starts_with(name, "grad.") || (starts_with(name, "new.adam.") && ends_with(name, ".m"));
}

double largest_gradient(const TensorSet *expected) {
    double largest = 0;
    for (long i = 0; i < expected->count; i++) {
        const Tensor *tensor = expected->tensors[i];
        double norm = is_gradient(tensor->name) ? tensor_norm(tensor) : 0;
        if (isfinite(norm * norm))
            largest = fmax(largest, norm);
    }
    return largest;
}

/* Batch norm would remove the biases of G's blocks, but for what attention makes of them. That goes
 * with its gamma, which starts at 0, so it can be far below the rounding of the terms that cancel.
 */
static bool leaks_through_attention(const Judge *judge, const char *name) {
    return judge->options.profile != PROFILE_F64 && judge->settings.architecture.attention > 0 &&
           strstr(name, ".G.blocks.");
}

/* Judged by value, so that it holds for any model, and for hinges that cancel. Float32's noise is
 * as large as some real gradients, so there only a bias may pass for zero. */
static bool is_zero_gradient(const Judge *judge, const Tensor *want, double norm) {
    bool bias = ends_with(want->name, ".bias") || ends_with(want->name, ".bias.m");
    bool rounded = want->dtype != DTYPE_F64 || leaks_through_attention(judge, want->name);
    double noise = rounded && bias ? F32_NOISE : F64_NOISE;
    return norm <= noise * judge->largest_gradient;
}

/* Float32 flips no ReLU in a case that was chosen to keep clear of them. Coarser formats do. */
static bool is_clear(const Judge *judge) {
    return judge->clear_of_kinks && judge->options.profile <= PROFILE_F32;
}

/* After an iteration's first step, each side has taken Adam steps of its own. */
static bool is_later(const Judge *judge, const char *name) {
    const char *scope = strchr(name, '.');
    return judge->schedule.count && !is_clear(judge) && scope &&
           !starts_with(scope + 1, judge->schedule.steps[0].scope.text);
}

/* Batch statistics, running means and power iterations belong to the forward pass. */
static bool is_state(const char *name) {
    return starts_with(name, "new.") && !ends_with(name, ".u0") && !strstr(name, ".stored_") &&
           !ends_with(name, ".w_avg") && !starts_with(name, "new.lecam.");
}

/* R1 and path length are functions of a gradient, and move as it does. */
static bool is_penalty(const Judge *judge, const char *name) {
    char penalty[NAME_SIZE];
    const char *last = strrchr(name, '.');
    snprintf(penalty, sizeof penalty, "%.*s.penalty", last ? (int)(last - name) : 0, name);
    return ends_with(name, ".gradient") || ends_with(name, ".length") ||
           ((ends_with(name, ".penalty") || ends_with(name, ".total")) &&
            tensor_set_find(judge->expected, penalty));
}

/* These scalars' gradients are each one long sum of terms of both signs. */
static bool is_cancelling_sum(const char *name) {
    return strstr(name, ".noise_strength") || strstr(name, ".gamma");
}

/* A coarse format cannot resolve such a sum. */
static bool is_unresolved(const Judge *judge, const char *name) {
    return judge->options.profile > PROFILE_F32 && !judge->piece && is_cancelling_sum(name);
}

static Class gradient_class(const Judge *judge, const Tensor *want) {
    if (judge->piece)
        return judge->demodulated ? CLASS_DEMODULATED_GRADIENT : CLASS_PIECE_GRADIENT;
    if (is_later(judge, want->name))
        return CLASS_LATER_GRADIENT;
    return is_clear(judge) ? CLASS_CLEAR_GRADIENT : CLASS_GRADIENT;
}

static Class class_of(const Judge *judge, const Tensor *want, double norm) {
    if (want->dtype == DTYPE_I64 || want->dtype == DTYPE_U8)
        return CLASS_EXACT;
    if (is_gradient(want->name) && is_zero_gradient(judge, want, norm))
        return CLASS_ZERO_GRADIENT;
    if (is_gradient(want->name) || is_penalty(judge, want->name))
        return gradient_class(judge, want);
    if (judge->piece)
        return CLASS_PIECE;
    if (is_state(want->name) || is_r(want->name))
        return CLASS_STATE;
    return is_later(judge, want->name) ? CLASS_LATER_FORWARD : CLASS_FORWARD;
}

/* A score is a signed sum of features, so it and its mean can cancel to nothing while their
 * rounding errors stay the size of a feature's. */
static double score_floor(const Judge *judge, const Tensor *want) {
    const char *name = want->name, *scope = strchr(name, '.'), *last = strrchr(name, '.');
    bool anchor = starts_with(name, "new.lecam.") && !ends_with(name, ".weight");
    if (!anchor && !ends_with(name, ".score") && !ends_with(name, ".adversarial") &&
        !ends_with(name, ".lecam") && !ends_with(name, ".total"))
        return 0;
    char features[NAME_SIZE];
    if (anchor)
        snprintf(features, sizeof features, "out.%s%sf1", judge->schedule.count ? "d1." : "",
                 judge->settings.accumulate > 1 ? "p1." : "");
    else
        snprintf(features, sizeof features, "out%.*s.f1", (int)(last - scope), scope);
    const Tensor *f1 = tensor_set_find(judge->expected, features);
    if (!f1)
        return 0;
    double share = (double)shape_count(want->shape) / (double)shape_count(f1->shape);
    double floor = tensor_norm(f1) * sqrt(share);
    return isfinite(floor) ? floor : 0;
}

static double limit_of(const Judge *judge, const char *name, Class class) {
    int profile = judge->options.profile;
    if (profile > PROFILE_F32 && (strcmp(name, "new.beta") == 0 || starts_with(name, "new.ada.")))
        profile = PROFILE_F32; /* a coarser limit would exceed the controller's step */
    bool amplified = profile == PROFILE_F64 && class != CLASS_EXACT && starts_with(name, "new.");
    return amplified ? F64_NEW_LIMIT : CLASSES[class].limit[profile];
}

static double least_divisor(const Judge *judge, const Tensor *want, Class class, double norm) {
    double floor = GRADIENT_FLOOR * judge->largest_gradient;
    if (class == CLASS_ZERO_GRADIENT)
        return floor;
    if (is_gradient(want->name) && is_unresolved(judge, want->name))
        return judge->largest_gradient;
    if (is_gradient(want->name))
        return fmin(floor, norm * MOST_EXCUSED / limit_of(judge, want->name, class));
    if (is_r(want->name) ||
        strcmp(want->name, "new.ada.signs") == 0) /* sums of signs are often 0 */
        return 1;
    if (judge->options.profile == PROFILE_F64 || is_penalty(judge, want->name))
        return 0; /* a penalty's total is a sum of squares, which cannot cancel */
    return score_floor(judge, want);
}

/* A scalar's fitted factor is its whole error, which for a later cancelling sum is large. */
static bool has_scale(const Judge *judge, const Tensor *want, Class class) {
    return is_gradient(want->name) && class != CLASS_ZERO_GRADIENT && class != CLASS_EXACT &&
           !(class == CLASS_LATER_GRADIENT && is_cancelling_sum(want->name)) &&
           !is_unresolved(judge, want->name) && !is_decayed_moment(judge, want->name);
}

Tolerance tolerance_of(const Judge *judge, const Tensor *want) {
    double norm = tensor_norm(want);
    Class class = class_of(judge, want, norm);
    return (Tolerance){CLASSES[class].name, fmax(norm, least_divisor(judge, want, class, norm)),
                       limit_of(judge, want->name, class),
                       has_scale(judge, want, class) ? SCALE_LIMIT[judge->options.profile] : 0};
}
