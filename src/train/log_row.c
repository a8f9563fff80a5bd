#include "train/log_row.h"

#include <math.h>
#include <stdio.h>

/* A failure frees the row and leaves it null. */
static void put(json_t **row, const char *name, const char *suffix, json_t *value) {
    char key[64];
    snprintf(key, sizeof key, "%s%s", name, suffix);
    if (json_object_set_new(*row, key, value) != 0) {
        json_decref(*row);
        *row = nullptr;
    }
}

static json_t *number(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

static void put_gradients(json_t **row, const char *side, nicegan_gradients gradients) {
    put(row, "dl_df_", side, number(gradients.dl_df));
    put(row, "df_dx_", side, number(gradients.df_dx));
    put(row, "dl_dx_", side, number(gradients.dl_dx));
}

static void put_outputs(json_t **row, const char *name, nicegan_outputs outputs) {
    put(row, name, "", number(outputs.mean));
    put(row, name, "_spread", number(outputs.spread));
    put(row, name, "_count", json_integer(outputs.count));
}

static void put_measures(json_t **row, const nicegan_scores *scores, const nicegan_diagnostics *d) {
    put(row, "swd", "", number(scores->swd));
    put(row, "count_a", "", json_integer(scores->count_a));
    put(row, "count_b", "", json_integer(scores->count_b));
    put(row, "weight_norm", "", number(d->weight_norm));
    put(row, "weight_norm", "_spectral", number(d->weight_norm_spectral));
    put_gradients(row, "real", d->on_real);
    put_gradients(row, "fake", d->on_fake);
    put_outputs(row, "d_train", d->train);
    put_outputs(row, "d_held_out", d->held_out);
    put_outputs(row, "d_fake", d->fake);
    put(row, "d_gap", "", number(d->train.mean - d->held_out.mean));
}

json_t *log_row(const nicegan_progress *progress, LogExtra extra) {
    json_t *row = json_pack("{s:I, s:f, s:f, s:f, s:f, s:f, s:f, s:f}", "iteration",
                            (json_int_t)progress->iteration, "seconds", progress->seconds, "loss_d",
                            progress->loss_d, "loss_g", progress->loss_g, "consistency_d",
                            progress->consistency_d, "consistency_g", progress->consistency_g, "r",
                            progress->r, "beta", progress->beta);
    const nicegan_scores *scores = progress->scores;
    if (!isnan(progress->ada_p))
        put(&row, "ada_p", "", number(progress->ada_p));
    if (extra == EXTRA_MEASURES)
        put(&row, UNSCHEDULED, "", json_true());
    if (scores)
        put_measures(&row, scores, progress->diagnostics);
    if (extra == EXTRA_FID)
        put(&row, UNSCHEDULED, "", json_true());
    if (scores && scores->dims) {
        put(&row, "dims", "", json_integer(scores->dims));
        put(&row, "fid", "", number(scores->fid));
        put(&row, "kid", "", number(scores->kid));
        put(&row, "is", "", number(scores->is));
    }
    return row;
}
