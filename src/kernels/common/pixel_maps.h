/* The entries of WarpKernels that pixel_maps.c defines. */
#ifndef KERNELS_COMMON_PIXEL_MAPS_H
#define KERNELS_COMMON_PIXEL_MAPS_H

#include "kernels/common/variant.h"
#include "kernels/warp.h"

void OWN(recolour)(const Workers *workers, const ColourMap *maps, Extent size, const void *x,
                   void *y);
void OWN(shift)(const Workers *workers, const Shift *shifts, Extent size, const void *x, void *y);

#endif
