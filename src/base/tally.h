/* A running mean and spread, by Welford's method. */
#ifndef BASE_TALLY_H
#define BASE_TALLY_H

/* Starts as zeros. `spread` is the sum of squared distances from the mean. */
typedef struct {
    double count, mean, spread;
} Tally;

static inline void tally_add(Tally *tally, double value) {
    double offset = value - tally->mean;
    tally->mean += offset / ++tally->count;
    tally->spread += offset * (value - tally->mean);
}

#endif
