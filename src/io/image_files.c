/* Decodes a listing's images in parallel, a round of files at a time, each straight into its place
 * in the data set, or in a part that goes to a sink. */
#include <stdlib.h>

#include "base/memory.h"
#include "io/dataset_formats.h"
#include "io/image.h"
#include "io/labels.h"

/* For each thread. They bound a round's memory, and the wait for the next report. */
enum { ROUND_FILES = 256, ROUND_BYTES = 16 << 20 };

typedef struct {
    const Entry *entry;
    long place;
} Pick;

typedef struct {
    Pick pick;
    uint8_t *bytes;
    Error error;
} File;

typedef struct {
    Listing *listing;
    Dataset *data;
    Workers workers;
    const DataSink *sink; /* if not null, `data` holds one round */
    Pick *picks;          /* in the order of reading */
    long count;           /* of picks */
    File *round;
} Job;

static int compare_positions(const void *a, const void *b) {
    long first = ((const Pick *)a)->entry->position, second = ((const Pick *)b)->entry->position;
    return (first > second) - (first < second);
}

static bool draw_places(const DataRequest *request, Pick *picks, long *count, Error *error) {
    long all = *count, *order = subset_draw(request, all, count, error);
    if (!order)
        return false;
    for (long place = 0; place < all; place++)
        picks[order[place]].place = place;
    free(order);
    return true;
}

static long round_files(const Job *job) {
    return (job->sink ? PART_IMAGES : ROUND_FILES) * (long)job->workers.threads;
}

static bool pick(Job *job, bool only_subset, Error *error) {
    const Listing *listing = job->listing;
    long count = 0;
    for (long i = 0; i < listing->count; i++)
        if (listing->entries[i].is_image) {
            job->picks[count] = (Pick){&listing->entries[i], count};
            count++;
        }
    if (only_subset && !draw_places(listing->request, job->picks, &count, error))
        return false;
    count = job->sink ? sink_count(job->sink, count) : count;
    long first = listing->request->undecoded;
    for (long i = 0; i < listing->images; i++)
        if (job->picks[i].place >= first && job->picks[i].place < count)
            job->picks[job->count++] = (Pick){job->picks[i].entry, job->picks[i].place - first};
    count = job->count;
    qsort(job->picks, count, sizeof(Pick), compare_positions);
    count = job->sink ? min_long(count, round_files(job)) : count;
    if (!dataset_reserve(job->data, count, error))
        return false;
    job->data->count = count;
    return true;
}

/* An archive can only be read in order, so its files are read here; a folder's, by the threads. */
static long begin_round(const Job *job) {
    Listing *listing = job->listing;
    long threads = job->workers.threads, done = listing->state.done, count = 0;
    long most = min_long(round_files(job), job->count - done);
    for (long bytes = 0; count < most && (bytes < ROUND_BYTES * threads || count < threads);
         count++) {
        File *file = &job->round[count];
        *file = (File){.pick = job->picks[done + count]};
        if (job->sink)
            file->pick.place = count;
        bytes += file->pick.entry->size;
        if (listing->is_archive)
            file->bytes = listing_read(listing, file->pick.entry, &file->error);
    }
    return count;
}

static void decode_file(const void *context, long index, [[maybe_unused]] void *scratch) {
    const Job *job = context;
    File *file = &job->round[index];
    const Entry *entry = file->pick.entry;
    if (!job->listing->is_archive)
        file->bytes = listing_read(job->listing, entry, &file->error);
    if (file->bytes && !image_decode(file->bytes, entry->size, job->data->size,
                                     dataset_image(job->data, file->pick.place), &file->error))
        listing_blame(job->listing, entry->name, &file->error);
    free(file->bytes);
}

static bool settle(const Job *job, const File *file, Error *error) {
    Listing *listing = job->listing;
    nicegan_status status = file->error.status;
    long label = job->sink ? 0 : file->pick.entry->label;
    job->data->labels[file->pick.place] = status == NICEGAN_OK ? label : NO_LABEL;
    listing->state.done++;
    if (status == NICEGAN_OK)
        return true;
    if (status != NICEGAN_BAD_INPUT)
        return FAIL_RUN(error, "%s", file->error.message);
    if (!listing->request->options.skip_bad)
        return FAIL_INPUT(error, "%s (--skip-bad leaves such files out)", file->error.message);
    listing->state.skipped++;
    listing->state.refusal = file->error.message;
    listing_report(listing);
    listing->state.refusal = nullptr;
    return true;
}

static void close_gaps(Dataset *data) {
    long kept = 0;
    for (long i = 0; i < data->count; i++)
        if (data->labels[i] != NO_LABEL)
            dataset_copy_image(data, kept++, data, i);
    data->count = kept;
}

static bool pass_round(const Job *job, long count, Error *error) {
    job->data->count = count;
    close_gaps(job->data);
    bool ok = job->data->count == 0 || job->sink->take(job->data, job->sink->context, error);
    job->data->count = 0;
    return ok;
}

static bool decode_all(const Job *job, Error *error) {
    Listing *listing = job->listing;
    listing->state.total = job->count;
    while (listing->state.done < listing->state.total) {
        listing_report(listing);
        long count = begin_round(job);
        parallel_for(&job->workers, decode_file, job, count, IMAGE_TASK);
        for (long i = 0; i < count; i++)
            if (!settle(job, &job->round[i], error))
                return false;
        if (job->sink && !pass_round(job, count, error))
            return false;
    }
    return true;
}

static bool check_no_class_is_lost(const Job *job, Error *error) {
    const Dataset *data = job->data;
    bool *alive = memory_new(data->classes, sizeof *alive, error), ok = alive != nullptr;
    for (long i = 0; ok && i < data->count; i++)
        if (data->labels[i] != NO_LABEL)
            alive[data->labels[i]] = true;
    for (long i = 0; ok && i < data->count; i++)
        if (!alive[job->picks[i].entry->label]) {
            error_set(error, NICEGAN_BAD_INPUT, "cannot be read, and nor can any other image%s",
                      data->classes > 1 ? " of its class" : "");
            ok = listing_blame(job->listing, job->picks[i].entry->name, error);
        }
    free(alive);
    return ok;
}

static bool load(Job *job, Error *error) {
    const DataRequest *request = job->listing->request;
    if (!request->options.skip_bad || job->sink)
        return pick(job, request->options.subset.value > 0, error) && decode_all(job, error);
    /* A subset is drawn from the good images, and only decoding tells which those are. */
    if (!pick(job, false, error) || !decode_all(job, error) || !check_no_class_is_lost(job, error))
        return false;
    close_gaps(job->data);
    return subset_keep(request, job->data, error);
}

/* From the first image that can be read. The others are reported when their turn comes. */
static bool find_own_size(Listing *listing, const DataSink *sink, long *size, Error *error) {
    long side = 0;
    for (const Entry *entry = listing->entries; !side && entry < listing->entries + listing->count;
         entry++) {
        Error own = {};
        uint8_t *bytes = entry->is_image ? listing_read(listing, entry, &own) : nullptr;
        side = bytes ? image_side(bytes, entry->size, sink->most_size, &own) : 0;
        free(bytes);
        if (own.status == NICEGAN_FAILED)
            return FAIL_RUN(error, "%s", own.message);
    }
    *size = sink_size(sink, side);
    return true;
}

bool image_files_load(Listing *listing, const DataSink *sink, Dataset *data, Error *error) {
    const DataRequest *request = listing->request;
    bool needs_all = request->options.skip_bad && request->options.subset.value > 0;
    Job job = {.listing = listing,
               .data = data,
               .workers = dataset_workers(request),
               .sink = needs_all ? nullptr : sink};
    data->size = request->size;
    if (sink && !data->size && !find_own_size(listing, sink, &data->size, error))
        return false;
    job.picks = memory_new(listing->images, sizeof(Pick), error);
    job.round = memory_new(round_files(&job), sizeof(File), error);
    bool ok = job.picks && job.round &&
              (job.sink || labels_assign(listing, &data->classes, error)) && load(&job, error);
    free(job.picks);
    free(job.round);
    listing->state.finished = true;
    if (ok)
        listing_report(listing);
    return ok;
}
