/* The order of execution: as a file's `order` records it, and otherwise from the names. */
#include <limits.h>
#include <stdlib.h>

#include "base/memory.h"
#include "oracle/compare_parts.h"

static const char *const GROUPS[] = {"out.", "loss.", "grad.", "new.", nullptr};
static const char *const FORWARD[] = {".G.linear", ".G.",     ".fake", ".augmented", ".D.block",
                                      ".f1",       ".f2",     ".D.",   ".logits",    ".score",
                                      ".gradient", ".length", nullptr};
static const char *const BACKWARD[] = {".D.embed", ".D.linear", ".output_layer", ".blocks.",
                                       nullptr};

typedef struct {
    const Tensor *tensor;
    long recorded; /* its place in `order`, or LONG_MAX */
} Entry;

static int group_of(const char *name) {
    int group = 0;
    while (GROUPS[group] && !starts_with(name, GROUPS[group]))
        group++;
    return group;
}

static int stage_of(const char *name, const char *const *stages) {
    int stage = 0;
    while (stages[stage] && !strstr(name, stages[stage]))
        stage++;
    return stage;
}

static int by_name(const void *left, const void *right) {
    return strcmp(((const Entry *)left)->tensor->name, ((const Entry *)right)->tensor->name);
}

static int by_execution(const void *left, const void *right) {
    const Entry *a = left, *b = right;
    if (a->recorded != b->recorded)
        return a->recorded < b->recorded ? -1 : 1;
    const char *first = a->tensor->name, *second = b->tensor->name;
    if (group_of(first) != group_of(second))
        return group_of(first) - group_of(second);
    bool backward = starts_with(first, "grad.");
    const char *const *stages = backward ? BACKWARD : FORWARD;
    if (stage_of(first, stages) != stage_of(second, stages))
        return stage_of(first, stages) - stage_of(second, stages);
    return backward ? by_name(b, a) : by_name(a, b);
}

/* `order` may name tensors that the set lacks, and leave some out. */
static bool read_order(const char *order, Entry *entries, long count, Error *error) {
    char *names = memory_format(error, "%s", order), *rest = nullptr;
    if (!names)
        return false;
    qsort(entries, count, sizeof *entries, by_name);
    long place = 0;
    for (char *name = strtok_r(names, ",", &rest); name; name = strtok_r(nullptr, ",", &rest)) {
        Entry key = {&(Tensor){.name = name}, 0};
        Entry *entry = bsearch(&key, entries, count, sizeof *entries, by_name);
        if (entry)
            entry->recorded = min_long(entry->recorded, place++);
    }
    free(names);
    return true;
}

const Tensor **execution_order(const TensorSet *set, Error *error) {
    Entry *entries = memory_new(set->count, sizeof *entries, error);
    if (!entries)
        return nullptr;
    for (long i = 0; i < set->count; i++)
        entries[i] = (Entry){set->tensors[i], LONG_MAX};
    const char *order = tensor_set_metadata(set, "order");
    bool read = !order || read_order(order, entries, set->count, error);
    const Tensor **tensors = read ? memory_new(set->count, sizeof(Tensor *), error) : nullptr;
    qsort(entries, set->count, sizeof *entries, by_execution);
    for (long i = 0; tensors && i < set->count; i++)
        tensors[i] = entries[i].tensor;
    free(entries);
    return tensors;
}
