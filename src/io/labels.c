#include "io/labels.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/memory.h"
#include "io/file.h"

/* What one folder holds directly. */
typedef struct {
    const Entry *image, *json; /* the first of each, or null */
    Folder *folders;
    long folder_count;
} Level;

void labels_set_all(Folder folder, long label) {
    for (long i = 0; i < folder.count; i++)
        folder.entries[i].label = label;
}

static const Entry *first_image(Folder folder) {
    for (long i = 0; i < folder.count; i++)
        if (folder.entries[i].is_image)
            return &folder.entries[i];
    return nullptr;
}

static bool is_labels_file(const char *name) {
    return strcasecmp(name, "dataset.json") == 0;
}

static void survey(Folder folder, Level *level) {
    *level = (Level){.folders = level->folders};
    Folder *last = nullptr;
    for (Entry *entry = folder.entries; entry < folder.entries + folder.count; entry++) {
        const char *rest = entry->name + folder.prefix, *slash = strchr(rest, '/');
        if (last && strncmp(entry->name, last->entries->name, last->prefix) == 0) {
            last->count++;
        } else if (slash) {
            last = &level->folders[level->folder_count++];
            *last = (Folder){entry, 1, slash + 1 - entry->name};
        } else if (is_labels_file(rest)) {
            level->json = entry;
        } else if (entry->is_image && !level->image) {
            level->image = entry;
        }
    }
}

static bool from_json(Listing *listing, Folder root, const Entry *json, long *classes,
                      Error *error) {
    uint8_t *text = listing_read(listing, json, error);
    bool ok = text && (labels_from_json(text, json->size, root, classes, error) ||
                       listing_blame(listing, json->name, error));
    free(text);
    listing->state.ignored--; /* it was counted, as it is not an image */
    return ok;
}

static bool as_one_class(const Listing *listing, Folder root, const Level *level, Error *error) {
    for (long i = 0; i < level->folder_count; i++) {
        const Entry *other = first_image(level->folders[i]);
        if (other)
            return FAIL_INPUT(error,
                              "%s: %s has no class, though %s has: put every image in a class's "
                              "folder, or none",
                              listing->path, level->image->name, other->name);
    }
    labels_set_all(root, 0);
    return true;
}

/* By name. The order of paths differs, as it puts "cat-2/" before "cat/". */
static int compare_folders(const void *a, const void *b) {
    const Folder *one = a, *other = b;
    long excess = (long)one->prefix - (long)other->prefix;
    size_t shared = (excess < 0 ? one->prefix : other->prefix) - 1;
    int order = memcmp(one->entries->name, other->entries->name, shared);
    return order ? order : (int)excess;
}

static bool has_folder(Folder root, const Level *level, const char *name) {
    for (long i = 0; i < level->folder_count; i++)
        if (strncasecmp(level->folders[i].entries->name + root.prefix, name, strlen(name)) == 0)
            return true;
    return false;
}

static bool refuse_splits(const Listing *listing, Folder root, const Level *level, Error *error) {
    static const char *const HELD_OUT[] = {"test/", "val/", "valid/", "validation/"};
    for (long i = 0; i < COUNT_OF(HELD_OUT); i++)
        if (has_folder(root, level, "train/") && has_folder(root, level, HELD_OUT[i]))
            return FAIL_INPUT(error,
                              "%s: %.*strain/ and %s are splits, not classes: name the folder of "
                              "one, unpacking it if need be",
                              listing->path, (int)root.prefix, root.entries->name, HELD_OUT[i]);
    return true;
}

static bool from_folders(const Listing *listing, const Level *level, Error *error) {
    qsort(level->folders, level->folder_count, sizeof(Folder), compare_folders);
    for (long label = 0; label < level->folder_count; label++) {
        Folder folder = level->folders[label];
        if (!first_image(folder))
            return FAIL_INPUT(error,
                              "%s: the class folder %.*s has no images: remove it, or name the "
                              "folder that has them",
                              listing->path, (int)folder.prefix, folder.entries->name);
        labels_set_all(folder, label);
    }
    return level->folder_count <= MAX_DATA_CLASSES ||
           FAIL_INPUT(error, "%s: has more than the limit of %d classes", listing->path,
                      MAX_DATA_CLASSES);
}

static bool refuse_deeper_labels(const Listing *listing, Folder root, Error *error) {
    for (const Entry *entry = root.entries; entry < root.entries + root.count; entry++)
        if (is_labels_file(path_name(entry->name)))
            return FAIL_INPUT(
                error, "%s: %s labels only part of the images: name its folder, or remove it",
                listing->path, entry->name);
    return true;
}

static bool assign(Listing *listing, Folder root, Level *level, long *classes, Error *error) {
    survey(root, level);
    if (level->json)
        return from_json(listing, root, level->json, classes, error);
    *classes = level->image ? 1 : level->folder_count;
    if (!level->image && level->folder_count == 1) /* it only wraps the data set */
        return assign(listing, level->folders[0], level, classes, error);
    if (!refuse_deeper_labels(listing, root, error))
        return false;
    if (level->image)
        return as_one_class(listing, root, level, error);
    return refuse_splits(listing, root, level, error) && from_folders(listing, level, error);
}

bool labels_assign(Listing *listing, long *classes, Error *error) {
    Level level = {.folders = memory_new(listing->count, sizeof(Folder), error)};
    Folder root = {listing->entries, listing->count, 0};
    bool ok = level.folders && assign(listing, root, &level, classes, error);
    free(level.folders);
    return ok;
}
