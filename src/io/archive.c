#include "io/archive.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "io/file.h"
#include "io/gzip.h"

#ifdef __APPLE__
#include <xlocale.h>
#define UTF8_LOCALE "UTF-8"
#else
#define UTF8_LOCALE "C.UTF-8"
#endif

enum { BLOCK = 1 << 16, TAR_MARK_AT = 257 };

struct Archive {
    struct archive *reader;
    locale_t utf8; /* libarchive gives names in the thread's locale, and "C" has only ASCII */
    gzFile tar;    /* zlib unpacks it, because libarchive does not check gzip's CRC */
    Error tar_error;
    long declared, inflated; /* bytes so far */
    uint8_t block[BLOCK];
};

typedef enum { NOT_ARCHIVE, ZIP, TAR } Kind;

/* A CIFAR file, which has no signature, begins with a byte below 20. */
static Kind kind_at(const char *path) {
    char start[TAR_MARK_AT + sizeof "ustar"] = "";
    long size;
    Error reported_later;
    FILE *stream = file_open(path, &size, &reported_later);
    if (!stream)
        return NOT_ARCHIVE;
    file_read(stream, start, sizeof start, &reported_later);
    fclose(stream);
    if (memcmp(start, "PK", 2) == 0)
        return ZIP;
    bool tar = memcmp(start, "\x1f\x8b", 2) == 0 || memcmp(start + TAR_MARK_AT, "ustar", 5) == 0;
    return tar ? TAR : NOT_ARCHIVE;
}

bool archive_is_at(const char *path) {
    return kind_at(path) != NOT_ARCHIVE;
}

static bool fail(const Archive *archive, Error *error) {
    if (archive->tar_error.status != NICEGAN_OK) {
        *error = archive->tar_error;
        return false;
    }
    int number = archive_errno(archive->reader);
    const char *cause = archive_error_string(archive->reader);
    if (number == ENOMEM || number == EIO)
        return FAIL_RUN(error, "cannot unpack: %s", strerror(number));
    return FAIL_INPUT(error, "damaged, truncated or unsupported archive: %s",
                      cause ? cause : "it ends early");
}

static bool count_bytes(long *total, long more, Error *error) {
    if (more < 0 || more > MAX_UNPACKED_BYTES - *total)
        return FAIL_INPUT(error, "unpacks to more than the limit of %ld GiB",
                          MAX_UNPACKED_BYTES >> 30);
    *total += more;
    return true;
}

static la_ssize_t read_tar_block([[maybe_unused]] struct archive *reader, void *context,
                                 const void **block) {
    Archive *archive = context;
    long got;
    *block = archive->block;
    return gzip_read(archive->tar, archive->block, BLOCK, &got, &archive->tar_error) &&
                   count_bytes(&archive->inflated, got, &archive->tar_error)
               ? got
               : ARCHIVE_FATAL;
}

/* A zip is read by its directory, which is at its end, so a truncated one does not open. */
static bool start(Archive *archive, const char *path, Error *error) {
    struct archive *reader = archive->reader = archive_read_new();
    archive->utf8 = newlocale(LC_CTYPE_MASK, UTF8_LOCALE, (locale_t)0);
    if (!reader || !archive->utf8)
        return FAIL_RUN(error, "%s: out of memory, or no locale named " UTF8_LOCALE, path);
    bool opened;
    if (kind_at(path) == ZIP) {
        opened = archive_read_support_format_zip_seekable(reader) == ARCHIVE_OK &&
                 archive_read_open_filename(reader, path, BLOCK) == ARCHIVE_OK;
    } else {
        archive->tar = gzip_open(path, error);
        if (!archive->tar)
            return false;
        opened = archive_read_support_format_tar(reader) == ARCHIVE_OK &&
                 archive_read_open(reader, archive, nullptr, read_tar_block, nullptr) == ARCHIVE_OK;
    }
    if (!opened && !fail(archive, error))
        error_add_context(error, path);
    return opened;
}

Archive *archive_open(const char *path, Error *error) {
    Archive *archive = memory_new(1, sizeof *archive, error);
    if (archive && start(archive, path, error))
        return archive;
    archive_close(archive);
    return nullptr;
}

void archive_close(Archive *archive) {
    if (!archive)
        return;
    archive_read_free(archive->reader);
    gzclose(archive->tar);
    if (archive->utf8)
        freelocale(archive->utf8);
    free(archive);
}

/* The CRC comes after the padding that follows the last member. */
static bool finish(Archive *archive, Error *error) {
    const void *block;
    la_ssize_t got = archive->tar ? BLOCK : 0;
    while (got > 0)
        got = read_tar_block(archive->reader, archive, &block);
    return got == 0 || fail(archive, error);
}

static bool read_header(Archive *archive, Member *member, Error *error) {
    struct archive_entry *entry;
    int status = archive_read_next_header(archive->reader, &entry);
    if (status == ARCHIVE_EOF)
        return finish(archive, error);
    /* A warning is about a name that is not UTF-8, or about attributes that we do not use. */
    if ((status != ARCHIVE_OK && status != ARCHIVE_WARN) || !archive_entry_pathname(entry))
        return fail(archive, error);
    *member = (Member){archive_entry_pathname(entry), archive_entry_size(entry),
                       archive_entry_filetype(entry) == AE_IFDIR,
                       archive_entry_filetype(entry) == AE_IFLNK || archive_entry_hardlink(entry)};
    if (archive_entry_is_encrypted(entry))
        return FAIL_INPUT(error, "is encrypted: unpack it first");
    return count_bytes(&archive->declared, member->size, error);
}

bool archive_next(Archive *archive, Member *member, Error *error) {
    *member = (Member){};
    locale_t callers = uselocale(archive->utf8); /* for this thread alone */
    bool ok = read_header(archive, member, error);
    uselocale(callers);
    return ok;
}

/* Reading past the end is what makes libarchive check a zip member's CRC. */
bool archive_content(Archive *archive, uint8_t *bytes, long size, Error *error) {
    uint8_t extra;
    return (archive_read_data(archive->reader, bytes, size) == size &&
            archive_read_data(archive->reader, &extra, 1) == 0) ||
           fail(archive, error);
}
