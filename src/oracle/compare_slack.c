/* Adam, sign() and the controller turn a rounding error into a jump. A limit loose enough for the
 * jumps would pass a port that never updates its weights. So each element is instead excused what
 * the accepted difference in its own inputs explains, and the rest is held to a tight limit. */
#include <math.h>
#include <stdio.h>

#include "base/memory.h"
#include "method/adam.h"
#include "models/state.h"
#include "oracle/compare_parts.h"

/* An earlier tensor on both sides. */
typedef struct {
    const Tensor *want, *got; /* `got` is null if the port left it out */
    double allowed;           /* the greatest distance that passes */
} Cause;

/* Walks over `group.name` in each part of a lone step, or of each of an iteration's steps. */
typedef struct {
    const Judge *judge;
    const char *group, *name;
    bool only_d_steps;
    long step, part; /* each counts from 1; 0 is a name without one */
} Causes;

/* A step's parts end at the first that is missing, so the metadata alone cannot make a long walk.
 */
static const Tensor *next_expected(Causes *causes) {
    const Schedule *schedule = &causes->judge->schedule;
    const Tensor *want = nullptr;
    while (!want && causes->step <= schedule->count) {
        long step = causes->step, part = causes->part++;
        char full[NAME_SIZE], in_part[24] = "";
        if (part)
            snprintf(in_part, sizeof in_part, "p%ld.", part);
        if ((!step || !causes->only_d_steps || schedule->steps[step - 1].kind == STEP_D) &&
            snprintf(full, sizeof full, "%s.%s%s%s", causes->group,
                     step ? schedule->steps[step - 1].scope.text : "", in_part,
                     causes->name) < NAME_SIZE)
            want = tensor_set_find(causes->judge->expected, full);
        if (part && !want) {
            causes->step++;
            causes->part = 0;
        }
    }
    return want;
}

static bool next_cause(Causes *causes, Cause *cause) {
    const Tensor *want = next_expected(causes);
    if (!want)
        return false;
    const Tensor *got = tensor_set_find(causes->judge->actual, want->name);
    Tolerance tolerance = tolerance_of(causes->judge, want);
    *cause = (Cause){want, got && shape_equal(got->shape, want->shape) ? got : nullptr,
                     tolerance.limit * tolerance.divisor};
    return true;
}

/* How far the port's element may be from the expected one. A wrong cause explains no more than a
 * right one could. */
static double doubt(const Cause *cause, long i) {
    if (!cause->got)
        return cause->allowed;
    return fmin(fabs(tensor_get(cause->got, i) - tensor_get(cause->want, i)), cause->allowed);
}

/* Adam's step is at most lr * sqrt(steps that v remembers). */
static double adam_reach(const Judge *judge, bool for_d, Adam rule) {
    const Tensor *steps =
        tensor_set_find(judge->expected, for_d ? "new.adam.D.steps" : "new.adam.G.steps");
    double taken = steps && shape_count(steps->shape) == 1 ? tensor_get(steps, 0) : 1;
    return rule.rate * sqrt(fmin(taken, 1 / (1 - rule.beta2)));
}

/* The step is about lr * sign(g), so it reverses where the doubt is as large as g. */
static double weight_slack(double gradient, double off, double reach) {
    return off < gradient ? reach * off / gradient : off > 0 ? 2 * reach : 0;
}

/* Doubled, because where the gradient is only noise this is all of v, and v is rounded too. */
static double square_slack(double gradient, double off, Adam rule) {
    return 2 * off * (2 * gradient + off) * (1 - rule.beta2);
}

/* `want` is the parameter's new value or its average; or with a `moment`, its 'm' or 'v'. */
static void add_adam_slack(const Judge *judge, const Tensor *want, const char *parameter,
                           char moment, double *slack) {
    Adam rule = adam_rule(&judge->settings, parameter[0] == 'D');
    double reach = adam_reach(judge, parameter[0] == 'D', rule);
    const Tensor *value = next_expected(&(Causes){judge, "new", parameter, false, 0, 0});
    bool decays = rule.decay > 0 && value && shape_equal(value->shape, want->shape);
    /* The decay acted on the old values, of which only the new are at hand. */
    double drift = rule.decay * reach * (double)max_long(judge->schedule.count, 1);
    Causes gradients = {judge, "grad", parameter, false, 0, 0};
    for (Cause cause; next_cause(&gradients, &cause);) {
        long count = shape_equal(cause.want->shape, want->shape) ? shape_count(want->shape) : 0;
        for (long i = 0; i < count; i++) {
            double decay = decays ? rule.decay * tensor_get(value, i) : 0;
            double gradient = fabs(tensor_get(cause.want, i) + decay), off = doubt(&cause, i);
            if (moment)
                slack[i] += moment == 'm' ? off : square_slack(gradient + drift, off, rule);
            else
                slack[i] += weight_slack(fmax(gradient - drift, 0), off, reach);
        }
    }
}

/* Each real score that may lie on the other side of zero moves the sum of signs by 2. */
typedef struct {
    double of_sum, of_mean;
} SignSlack;

/* `name` is "out.r", over all the D steps, or one step's "out.d2.r". */
static SignSlack sign_slack(const Judge *judge, const char *name) {
    char score[NAME_SIZE];
    snprintf(score, sizeof score, "%.*sscore", (int)(strlen(name) - strlen("out.r")),
             name + strlen("out."));
    Causes scores = {judge, "out", score, true, 0, 0};
    double reals = 0, sum = 0;
    for (Cause cause; next_cause(&scores, &cause);)
        for (long rows = shape_count(cause.want->shape), i = rows / 2; i < rows; i++, reals++) {
            double off = doubt(&cause, i);
            sum += 2 * (off > 0 && off >= fabs(tensor_get(cause.want, i)));
        }
    return (SignSlack){sum, sum / fmax(reals, 1)};
}

/* Beta may move the other way if r may lie on the other side of eta. */
static double beta_slack(const Judge *judge) {
    const Tensor *r = tensor_set_find(judge->expected, "out.r");
    double off = sign_slack(judge, "out.r").of_mean;
    bool doubtful = r && shape_count(r->shape) == 1 && off > 0 &&
                    off >= fabs(tensor_get(r, 0) - judge->settings.eta);
    return doubtful ? 2 * judge->settings.dbeta : 0;
}

/* Likewise ADA's p. Its r covers 4 iterations and is not reported, so any doubtful sign counts. */
static double ada_slack(const Judge *judge) {
    SignSlack signs = sign_slack(judge, "out.r");
    return signs.of_sum > 0 ? 2 * 4 * signs.of_sum / signs.of_mean / judge->settings.ada_images : 0;
}

/* The running mean weighs path lengths and its old value, none of which is negative. So its
 * relative error is at most the worst length's. */
static double path_mean_slack(const Judge *judge, double mean) {
    Causes lengths = {judge, "out", "length", false, 0, 0};
    double worst = 0;
    for (Cause cause; next_cause(&lengths, &cause);)
        for (long i = 0, rows = shape_count(cause.want->shape); i < rows; i++)
            worst = fmax(worst, doubt(&cause, i) / fabs(tensor_get(cause.want, i)));
    return worst * fabs(mean);
}

bool hinge_crossed(const Judge *judge) {
    if (model_of(&judge->settings.architecture)->loss != LOSS_HINGE ||
        !(judge->d_step || judge->schedule.count))
        return false;
    Causes scores = {judge, "out", "score", true, 0, 0};
    for (Cause cause; next_cause(&scores, &cause);)
        for (long rows = shape_count(cause.want->shape), i = 0; cause.got && i < rows; i++) {
            double corner = i < rows / 2 ? -1 : 1; /* the fakes come first */
            double want = tensor_get(cause.want, i), got = tensor_get(cause.got, i);
            if ((want < corner) != (got < corner) && fabs(got - want) <= cause.allowed)
                return true;
        }
    return false;
}

void add_slack(const Judge *judge, const Tensor *want, double *slack) {
    const char *name = want->name;
    char parameter[NAME_SIZE];
    bool scalar = shape_count(want->shape) == 1;
    if ((starts_with(name, "new.adam.") && ends_with(name, ".v")) ||
        is_decayed_moment(judge, name)) {
        snprintf(parameter, sizeof parameter, "%.*s",
                 (int)(strlen(name) - strlen("new.adam.v")) - 1, name + strlen("new.adam."));
        add_adam_slack(judge, want, parameter, name[strlen(name) - 1], slack);
    } else if (judge->options.profile == PROFILE_F64) {
        return; /* its noise is far below Adam's epsilon, and moves no sign */
    } else if (starts_with(name, "new.G_ema.")) {
        snprintf(parameter, sizeof parameter, "G.%s", name + strlen("new.G_ema."));
        add_adam_slack(judge, want, parameter, 0, slack);
    } else if (starts_with(name, "new.G.") || starts_with(name, "new.D.")) {
        add_adam_slack(judge, want, name + strlen("new."), 0, slack);
    } else if (scalar && is_r(name)) {
        slack[0] += sign_slack(judge, name).of_mean;
    } else if (scalar && strcmp(name, "new.beta") == 0) {
        slack[0] += beta_slack(judge);
    } else if (scalar && strcmp(name, "new.ada.signs") == 0) {
        slack[0] += sign_slack(judge, "out.r").of_sum;
    } else if (scalar && strcmp(name, "new.ada.p") == 0) {
        slack[0] += ada_slack(judge);
    } else if (scalar && strcmp(name, "new.path.mean") == 0) {
        slack[0] += path_mean_slack(judge, tensor_get(want, 0));
    }
}
