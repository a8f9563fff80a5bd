#include "io/listing.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/memory.h"
#include "base/text.h"
#include "io/checkpoint.h"
#include "io/image.h"

enum { REPORT_EVERY = 64 };

/* Folders that systems leave behind, besides those whose names begin with a dot. */
static const char *const LITTER[] = {"__MACOSX",   "@eaDir",      "$RECYCLE.BIN",
                                     "lost+found", "__pycache__", "System Volume Information"};

bool listing_blame(const Listing *listing, const char *name, Error *error) {
    char path[PATH_SIZE];
    if (path_join(path, listing->path, name, error))
        error_add_context(error, path);
    return false;
}

void listing_report(const Listing *listing) {
    dataset_report(listing->request, &listing->state);
}

static bool is_hidden(const char *name) {
    size_t length = strcspn(name, "/");
    for (long i = 0; i < COUNT_OF(LITTER); i++)
        if (strlen(LITTER[i]) == length && memcmp(name, LITTER[i], length) == 0)
            return true;
    /* ".a.jpg.icloud" stands for a photo that is not on this disk, so it must be refused. */
    return (name[0] == '.' && !path_has_extension(name, ".icloud")) ||
           (name[length] && is_hidden(name + length + 1));
}

static bool count_seen(Listing *listing, const char *name, Error *error) {
    long depth = 0;
    for (const char *slash = name; (slash = strchr(slash, '/')) && slash[1]; slash++)
        depth++;
    if (depth > MAX_DEPTH)
        return FAIL_INPUT(error, "%s: its folders nest deeper than the limit of %d, at %s",
                          listing->path, MAX_DEPTH, name);
    if (++listing->seen % REPORT_EVERY == 0)
        listing_report(listing);
    return listing->seen <= MAX_ENTRIES ||
           FAIL_INPUT(error, "%s: holds more than the limit of %d files and folders", listing->path,
                      MAX_ENTRIES);
}

static bool append(Listing *listing, Member member, Error *error) {
    long count = listing->count;
    if ((count & (count - 1)) == 0) { /* the room doubles at each power of two */
        Entry *entries = memory_resize(listing->entries, 2 * count + 1, sizeof *entries, error);
        if (!entries)
            return false;
        listing->entries = entries;
    }
    bool needs_slash = member.is_folder && *path_name(member.name);
    char *name = memory_format(error, "%s%s", member.name, needs_slash ? "/" : "");
    if (!name)
        return false;
    bool is_image = image_is_named(name);
    listing->entries[listing->count++] =
        (Entry){name, member.size, listing->seen - 1, is_image, NO_LABEL};
    listing->images += is_image;
    listing->state.ignored += !is_image && !member.is_folder;
    return true;
}

static bool add_member(Listing *listing, Member member, Error *error) {
    member.name += strspn(member.name, "/");
    while (starts_with(member.name, "./") || starts_with(member.name, "../"))
        member.name = strchr(member.name, '/') + 1;
    if (!count_seen(listing, member.name, error))
        return false;
    if (!*member.name || is_hidden(member.name)) {
        listing->state.ignored += !member.is_folder;
        return true;
    }
    if (!member.is_link)
        return append(listing, member, error);
    error_set(error, NICEGAN_BAD_INPUT,
              "is a link: pack the file itself, as tar --dereference --hard-dereference does");
    return listing_blame(listing, member.name, error);
}

/* libarchive turns Windows' backslashes only in names that it can decode. After a byte above 127 a
 * backslash may be half of a Shift-JIS character, so one of them must follow ASCII. */
static const char *with_slashes(const char *name, char turned[PATH_SIZE]) {
    bool windows = false;
    for (const char *at = name; *at && at[1]; at++)
        windows |= (unsigned char)at[0] < 128 && at[1] == '\\';
    if (!windows || strchr(name, '/') || snprintf(turned, PATH_SIZE, "%s", name) >= PATH_SIZE)
        return name;
    for (char *at = turned; (at = strchr(at, '\\'));)
        *at = '/';
    return turned;
}

static bool list_archive(Listing *listing, Error *error) {
    listing->archive = archive_open(listing->path, error);
    if (!listing->archive)
        return false;
    for (Member member; archive_next(listing->archive, &member, error);) {
        listing->next_position++;
        if (!member.name)
            return true;
        char turned[PATH_SIZE];
        member.name = with_slashes(member.name, turned);
        if (!add_member(listing, member, error))
            return false;
    }
    error_add_context(error, listing->path);
    return false;
}

static bool list_folder(Listing *listing, const char *folder, Error *error);

/* Links are followed. A broken one fails now if it may have led to a class, and otherwise
 * counts as the file that its extension names. */
static bool add_path(Listing *listing, const char *name, Error *error) {
    char path[PATH_SIZE];
    struct stat status = {};
    if (!path_join(path, listing->path, name, error))
        return false;
    if (stat(path, &status) != 0 && !strchr(path_name(name), '.'))
        return file_fail(path, "open", error);
    Member member = {name, status.st_size, S_ISDIR(status.st_mode), false};
    if (member.is_folder && folder_holds_run(path)) {
        listing->runs++;
        listing->state.ignored++;
        return true;
    }
    long count = listing->count, images = listing->images, runs = listing->runs;
    if (!append(listing, member, error) || (member.is_folder && !list_folder(listing, name, error)))
        return false;
    while (listing->runs > runs && listing->images == images && listing->count > count)
        free(listing->entries[--listing->count].name); /* a folder of runs is not an empty class */
    return true;
}

static bool add_child(Listing *listing, const char *folder, const char *child, Error *error) {
    char name[PATH_SIZE];
    if (strcmp(child, ".") == 0 || strcmp(child, "..") == 0)
        return true;
    bool hidden = is_hidden(child) ||
                  (!*folder && strcmp(child, SAMPLES_NAME) == 0 && folder_holds_run(listing->path));
    listing->state.ignored += hidden;
    return path_join(name, folder, child, error) && count_seen(listing, name, error) &&
           (hidden || add_path(listing, name, error));
}

static bool list_folder(Listing *listing, const char *folder, Error *error) {
    char path[PATH_SIZE];
    if (!path_join(path, listing->path, folder, error))
        return false;
    DIR *children = opendir(path);
    if (!children)
        return file_fail(path, "open", error);
    bool ok = true;
    for (const struct dirent *child; ok && (errno = 0, child = readdir(children));)
        ok = add_child(listing, folder, child->d_name, error);
    ok = ok && (errno == 0 || file_fail(path, "list", error));
    closedir(children);
    return ok;
}

static int compare_names(const void *a, const void *b) {
    return strcmp(((const Entry *)a)->name, ((const Entry *)b)->name);
}

static bool sort(Listing *listing, Error *error) {
    if (listing->count > 1)
        qsort(listing->entries, listing->count, sizeof(Entry), compare_names);
    for (long i = 0; i < listing->count; i++) {
        Entry *entry = &listing->entries[i];
        if (!listing->is_archive)
            entry->position = i;
        if (i > 0 && *path_name(entry->name) && compare_names(entry - 1, entry) == 0)
            return FAIL_INPUT(error, "%s: holds two files named %s", listing->path, entry->name);
    }
    return true;
}

bool listing_open(Listing *listing, const DataRequest *request, Error *error) {
    const char *path = request->path;
    *listing = (Listing){.request = request, .path = path, .is_archive = archive_is_at(path)};
    if (listing->is_archive)
        return list_archive(listing, error) && sort(listing, error);
    if (path_is_folder(path))
        return list_folder(listing, "", error) && sort(listing, error);
    listing->path = "";
    return add_path(listing, path, error);
}

void listing_close(Listing *listing) {
    for (long i = 0; i < listing->count; i++)
        free(listing->entries[i].name);
    free(listing->entries);
    archive_close(listing->archive);
}

static bool read_member(Listing *listing, const Entry *entry, uint8_t *bytes, Error *error) {
    if (!listing->archive || entry->position < listing->next_position) {
        archive_close(listing->archive);
        listing->archive = archive_open(listing->path, error);
        listing->next_position = 0;
    }
    if (!listing->archive)
        return false;
    bool ok = true;
    for (Member member; ok && listing->next_position <= entry->position; listing->next_position++)
        ok = archive_next(listing->archive, &member, error);
    return (ok && (entry->size > 0 || FAIL_INPUT(error, "the file is empty")) &&
            archive_content(listing->archive, bytes, entry->size, error)) ||
           listing_blame(listing, entry->name, error);
}

static bool read_file(const Listing *listing, const Entry *entry, uint8_t *bytes, Error *error) {
    char path[PATH_SIZE];
    long size;
    FILE *stream = path_join(path, listing->path, entry->name, error)
                       ? file_open(path, &size, error)
                       : nullptr;
    if (!stream)
        return false;
    bool ok = file_read(stream, bytes, entry->size, error);
    fclose(stream);
    return ok || listing_blame(listing, entry->name, error);
}

uint8_t *listing_read(Listing *listing, const Entry *entry, Error *error) {
    bool allowed = entry->size <= MAX_FILE_BYTES ||
                   FAIL_INPUT(error, "is larger than the limit of %d MiB", MAX_FILE_BYTES >> 20);
    uint8_t *bytes = allowed ? memory_resize(nullptr, entry->size, 1, error) : nullptr;
    if (!bytes)
        listing_blame(listing, entry->name, error);
    else if (listing->is_archive ? read_member(listing, entry, bytes, error)
                                 : read_file(listing, entry, bytes, error))
        return bytes;
    free(bytes);
    return nullptr;
}
