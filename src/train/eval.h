/* The options of `eval`. */
#ifndef TRAIN_EVAL_H
#define TRAIN_EVAL_H

#include "base/options.h"

extern const Option EVAL_OPTIONS[];

#endif
