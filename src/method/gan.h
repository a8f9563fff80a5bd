/* A GAN in training: its settings, and all of its state under the names that files use. */
#ifndef METHOD_GAN_H
#define METHOD_GAN_H

#include "method/settings.h"

typedef struct {
    Settings settings;
    Tape *tape;  /* borrowed */
    Group group; /* those who share each batch; ALONE when opened */
    TensorSet state;
    TensorSet gradient_sums; /* for each parameter, if gradients accumulate */
    double *beta;            /* in `state` */
    long *iteration;         /* likewise: the number done */
} Gan;

typedef enum {
    GAN_FOR_STEP, /* no averaged generator; a file needs the iteration only for LeCam */
    GAN_WHOLE,
    GAN_OUTLINE /* as for a step, but unfilled, to save time and memory: to record, not to run */
} GanExtent;

/* Takes the state from `file`, or starts afresh if that is null. Close it even after a failure. */
bool gan_open(Gan *gan, const Settings *settings, Tape *tape, const TensorSet *file,
              GanExtent extent, Error *error);
void gan_close(Gan *gan);

/* Fails if noise is asked for, but D has none of the chosen sites. */
bool gan_check_sites(Gan *gan, Error *error);

/* "G", "D" or "", in training mode. */
Network gan_network(Gan *gan, const char *name);

#endif
