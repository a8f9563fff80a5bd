#include "io/held_out.h"

#include <stdlib.h>

#include "base/memory.h"
#include "io/dataset_formats.h"
#include "io/permutation.h"

/* Asks for the first `wanted` of the permutation where that saves decoding, and otherwise all. */
static bool widen_subset(DataRequest *request, long wanted, Error *error) {
    request->options.subset = (Amount){100, true};
    if (request->options.skip_bad ||
        !(source_is_image_folder(request->path) || archive_is_at(request->path)))
        return true;
    Listing listing;
    bool listed = listing_open(&listing, request, error);
    if (listed && listing.images > wanted)
        request->options.subset = (Amount){(double)wanted, false};
    listing_close(&listing);
    return listed;
}

/* Entries [first, first + most) of the permutation that a subset is the start of. */
static bool read_part(DataRequest request, long first, long most, Dataset *data, Error *error) {
    bool is_final = false;
    request.undecoded = request.options.skip_bad ? 0 : first;
    if (!widen_subset(&request, first + most, error) ||
        !source_load(&request, nullptr, data, &is_final, error) ||
        (!is_final && !subset_keep(&request, data, error)))
        return false;
    first -= is_final ? request.undecoded : 0;
    data->count = min_long(max_long(data->count - first, 0), most);
    for (long i = 0; i < data->count; i++)
        dataset_copy_image(data, i, data, first + i);
    if (data->count == 0) {
        dataset_free(data);
        return true;
    }
    return dataset_reserve(data, 0, error) && dataset_resize(&request, request.size, data, error);
}

bool held_out_read(const DataRequest *training, const Dataset *seen, const char *path, long most,
                   Dataset *unseen, Error *error) {
    *unseen = (Dataset){};
    if (!path && training->options.subset.value == 0)
        return true;
    DataRequest request = *training;
    request.path = path ? path : training->path;
    request.watcher = nullptr;
    bool done =
        read_part(request, path ? 0 : seen->count, most ? most : INT32_MAX, unseen, error) &&
        (unseen->count == 0 || unseen->classes == seen->classes ||
         FAIL_INPUT(error, "%s: --held-out has %ld classes, but the run has %ld", request.path,
                    unseen->classes, seen->classes));
    if (!done)
        dataset_free(unseen);
    return done;
}

bool dataset_sample(const Dataset *data, long most, Dataset *part, Error *error) {
    *part = (Dataset){};
    long *order = memory_new(data->count, sizeof *order, error);
    if (!order)
        return false;
    numpy_permutation(order, data->count, 0);
    bool done = dataset_gather(data, order, 0, min_long(most, data->count), part, error);
    free(order);
    return done;
}
