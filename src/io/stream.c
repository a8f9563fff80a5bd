/* A data set, part by part. CIFAR and IDX files are read whole, as they are small. */
#include <stdlib.h>

#include "base/memory.h"
#include "io/dataset_formats.h"

long sink_size(const DataSink *sink, long own_side) {
    return min_long(max_long(own_side, sink->least_size), sink->most_size);
}

long sink_count(const DataSink *sink, long count) {
    return sink->first ? min_long(sink->first, count) : count;
}

static bool pour_part(const DataRequest *request, const Dataset *data, const long *order,
                      long first, long end, const DataSink *sink, Error *error) {
    Dataset part;
    long size = request->size ? request->size : sink_size(sink, data->size);
    bool ok = dataset_gather(data, order, first, end, &part, error) &&
              dataset_resize(request, size, &part, error) &&
              sink->take(&part, sink->context, error);
    dataset_free(&part);
    return ok;
}

bool dataset_pour(const DataRequest *request, const Dataset *data, const DataSink *sink,
                  Error *error) {
    long count = data->count, part = PART_IMAGES * (long)dataset_workers(request).threads;
    bool whole = request->options.subset.value == 0;
    long *order = whole ? nullptr : subset_draw(request, data->count, &count, error);
    bool ok = whole || order;
    nicegan_loading state = {.total = sink_count(sink, count)};
    for (; ok && state.done < state.total; state.done += part) {
        dataset_report(request, &state);
        ok = pour_part(request, data, order, state.done, min_long(state.done + part, state.total),
                       sink, error);
    }
    free(order);
    return ok;
}

bool dataset_stream(const DataRequest *request, const DataSink *sink, Error *error) {
    Dataset data = {};
    DataRequest rest = *request;
    bool is_final = false, ok = source_load(request, sink, &data, &is_final, error);
    if (is_final)
        rest.options.subset.value = 0;
    ok = ok && dataset_pour(&rest, &data, sink, error);
    dataset_free(&data);
    return ok;
}
