#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "io/dataset_formats.h"
#include "io/permutation.h"

long *subset_draw(const DataRequest *request, long all, long *count, Error *error) {
    Amount subset = request->options.subset;
    *count = lround(subset.percent ? subset.value * (double)all / 100 : subset.value);
    if (*count < 1 || *count > all) {
        error_set(error, NICEGAN_BAD_INPUT, "%s: --subset asks for %ld of its %ld images",
                  request->path, *count, all);
        return nullptr;
    }
    long *order = memory_new(all, sizeof *order, error);
    if (order)
        numpy_permutation(order, all, (uint32_t)request->options.subset_seed);
    return order;
}

bool subset_keep(const DataRequest *request, Dataset *data, Error *error) {
    if (request->options.subset.value == 0)
        return true;
    Dataset subset = {};
    long count, *order = subset_draw(request, data->count, &count, error);
    bool ok = order && dataset_gather(data, order, 0, count, &subset, error);
    free(order);
    dataset_free(data);
    *data = subset;
    return ok;
}
