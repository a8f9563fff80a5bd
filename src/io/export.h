/* `nicegan data`. */
#ifndef IO_EXPORT_H
#define IO_EXPORT_H

#include "base/options.h"

#define EXPORTED_IMAGES "images" /* the tensor's name */

extern const Option EXPORT_OPTIONS[]; /* besides DATA_OPTIONS */

#endif
