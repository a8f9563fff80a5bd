/* Noise alone rewards curvature. To second order, with Q from terms.h:
 *
 *     E h(z) ~ h + (beta^2 / 2) Q
 *     L_D    ~ E h(fake) - E h(real) + (beta^2 / 2) (E Q(fake) - E Q(real))
 *     L_G    ~ -E h(fake) - (beta^2 / 2) E Q(fake) */
#include "theory/equations.h"

Estimate noisy_score_shift(Terms terms, double beta) {
    return estimate_add(exactly(0), beta * beta / 2, terms.of[TERM_Q]);
}

static Prediction subtract(Prediction a, Prediction b) {
    return (Prediction){estimate_add(a.formula, -1, b.formula), estimate_add(a.truth, -1, b.truth),
                        estimate_add(a.missed, -1, b.missed)};
}

Prediction noisy_loss_d(Prediction real, Prediction fake) {
    return subtract(fake, real);
}

Prediction noisy_loss_g(Prediction fake) {
    return subtract((Prediction){}, fake);
}
