/* Folders of images, and archives of them. */
#include <archive.h>
#include <archive_entry.h>
#include <locale.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/memory.h"
#include "io/dataset.h"
#include "io/permutation.h"
#include "io/safetensors.h"
#include "pictures.h"

/* In a list of files, "name/" is a folder, "name=text" a file with that
 * text, and any other a grey PNG whose shade is its index in the list. */

enum { FOLDER, ZIP, TAR_GZ, TAR, PACKINGS, SIZE = 4, IMAGE = 3 * SIZE * SIZE };

static Bytes content_of(const char *file, long index) {
    const char *equals = strchr(file, '=');
    if (equals)
        return (Bytes){(uint8_t *)strdup(equals + 1), strlen(equals + 1)};
    uint8_t samples[6 * 5];
    memset(samples, (int)index, sizeof samples);
    return *path_name(file) ? encode_png((Picture){6, 5, 1, .samples = samples}) : (Bytes){};
}

static void add_to_folder(const char *root, const char *name, Bytes content) {
    char path[PATH_SIZE], folder[PATH_SIZE];
    Error error;
    ASSERT_OK(path_join(path, root, name, &error), error);
    snprintf(folder, sizeof folder, "%.*s", (int)(path_name(path) - path), path);
    ASSERT_OK(folder_create(folder, &error), error);
    if (content.data)
        write_whole_file(path, content.data, content.size);
}

static struct archive *begin_archive(const char *path, int packing) {
    struct archive *archive = archive_write_new();
    (packing == ZIP ? archive_write_set_format_zip
                    : archive_write_set_format_pax_restricted)(archive);
    if (packing == TAR_GZ)
        archive_write_add_filter_gzip(archive);
    ck_assert_int_eq(archive_write_open_filename(archive, path), ARCHIVE_OK);
    return archive;
}

/* Under a UTF-8 locale libarchive marks names as UTF-8, as other programs do. */
static void add_to_archive(struct archive *archive, const char *name, Bytes content) {
    struct archive_entry *entry = archive_entry_new();
    setlocale(LC_CTYPE, "C.UTF-8");
    archive_entry_set_pathname(entry, name);
    archive_entry_set_filetype(entry, content.data ? AE_IFREG : AE_IFDIR);
    archive_entry_set_size(entry, (la_int64_t)content.size);
    ck_assert_int_ge(archive_write_header(archive, entry), ARCHIVE_WARN);
    setlocale(LC_CTYPE, "C");
    if (content.size)
        archive_write_data(archive, content.data, content.size);
    archive_entry_free(entry);
}

static const char *pack(int packing, const char *const *files) {
    static int packed;
    char name[PATH_SIZE];
    snprintf(name, sizeof name, "set-%d", packed++);
    const char *path = scratch(name);
    struct archive *archive = packing == FOLDER ? nullptr : begin_archive(path, packing);
    for (long i = 0; files[i]; i++) {
        snprintf(name, sizeof name, "%.*s", (int)strcspn(files[i], "="), files[i]);
        Bytes content = content_of(name[strlen(name) - 1] == '/' ? name : files[i], i);
        if (archive)
            add_to_archive(archive, name, content);
        else
            add_to_folder(path, name, content);
        free(content.data);
    }
    archive_write_free(archive);
    return path;
}

/* `want` is "shade:label " for each image. */
static void assert_reads(DataRequest request, long classes, const char *want) {
    Dataset data;
    Error error;
    request.size = SIZE;
    ASSERT_OK(dataset_read(&request, &data, &error), error);
    char got[1024] = "";
    for (long i = 0; i < data.count; i++)
        sprintf(got + strlen(got), "%d:%ld ", data.pixels[(i + 1) * IMAGE - 1], data.labels[i]);
    ck_assert_str_eq(got, want);
    ck_assert_int_eq(data.classes, classes);
    dataset_free(&data);
}

static void assert_holds(const char *path, long classes, const char *want) {
    assert_reads((DataRequest){.path = path}, classes, want);
}

static void assert_refuses(DataRequest request, const char *cause) {
    Dataset data;
    Error error;
    request.size = SIZE;
    ASSERT_REFUSED(dataset_read(&request, &data, &error), error, cause);
    ASSERT_CONTAINS(error.message, request.path);
    ck_assert_ptr_null(data.pixels);
}

static void assert_refused(const char *path, const char *cause) {
    assert_refuses((DataRequest){.path = path}, cause);
}

START_TEST(files_come_in_the_byte_order_of_their_paths) {
    assert_holds(pack(_i, LIST("b.png", "熊猫.png", "C.PNG", "10.jpg", "9.JPEG", "été 1.png")), 1,
                 "3:0 4:0 2:0 0:0 5:0 1:0 ");
}
END_TEST

START_TEST(folders_are_classes_in_the_order_of_their_names) {
    assert_holds(pack(_i, LIST("dog/a.png", "cat/deep/b.png", "cat-2/c.png", "cat/a.png")), 3,
                 "2:1 3:0 1:0 0:2 ");
    assert_holds(pack(_i, LIST("./a/b/dog/1.png", "./a/b/cat/1.png", "./a/README=hello",
                               "__MACOSX/a/._1.png=fork")),
                 2, "1:0 0:1 ");
    assert_holds(pack(_i, LIST("only/1.png", "only/2.png", "only/notes/")), 1, "0:0 1:0 ");
}
END_TEST

START_TEST(labels_are_never_dropped) {
    assert_refused(pack(_i, LIST("cat/1.png", "dog/1.png", "stray.png")),
                   "stray.png has no class, though cat/1.png has");
    assert_refused(pack(_i, LIST("cat/1.png", "dog/")), "class folder dog/ has no images");
    assert_refused(pack(_i, LIST("cat/1.png", "dog/a.txt=text")), "dog/ has no images");
    assert_refused(pack(_i, LIST("train/a/1.png", "test/a/1.png")), "splits, not classes");
    assert_refused(pack(_i, LIST("a.txt=text", ".hidden.png")), "no training images");
}
END_TEST

START_TEST(a_run_inside_the_folder_is_not_data) {
    assert_holds(pack(FOLDER, LIST("cat/1.png", "dog/1.png", "runs/a/checkpoint.safetensors=x",
                                   "runs/a/samples/1.png", "runs/a/sheet.png")),
                 2, "0:0 1:1 ");
    const char *photos = pack(FOLDER, LIST("1.png", "checkpoint.safetensors=x", "samples/1.png"));
    assert_holds(photos, 1, "0:0 ");
    char photo[PATH_SIZE];
    Error error;
    ASSERT_OK(path_join(photo, photos, "1.png", &error), error);
    ASSERT_REFUSED(nicegan_data(photos, LIST("out", photo), nullptr, nullptr, &error) == NICEGAN_OK,
                   error, "write it elsewhere");
    assert_holds(photos, 1, "0:0 ");
}
END_TEST

START_TEST(names_as_other_systems_write_them) {
    assert_holds(pack(ZIP, LIST("../p/1.png", "../p/2.png")), 1, "0:0 1:0 ");
    assert_holds(pack(TAR, LIST("p\\cat\\1.png", "p\\dog\\1.png")), 2, "0:0 1:1 ");
    assert_holds(
        pack(FOLDER, LIST("1.png", "Dataset.json=\xef\xbb\xbf{\"labels\": [[\"1.png\", 1]]}")), 2,
        "0:1 ");
    assert_refused(pack(FOLDER, LIST("1.png", ".2.jpg.icloud=bplist00")), ".2.jpg.icloud");
    assert_refused(pack(FOLDER, LIST("a/1.png", "a/dataset.json={}", "b/1.png")),
                   "labels only part");
}
END_TEST

#define ADA(labels) LIST("set/0/a.png", "set/1/b.png", "set/dataset.json={\"labels\": " labels "}")

START_TEST(dataset_json_gives_the_labels) {
    // NOLINTBEGIN(bugprone-suspicious-missing-comma)
    assert_holds(pack(_i, ADA("[[\"1/b.png\", 0], [\"gone.png\", 9], [\"0/a.png\", 2]]")), 3,
                 "0:2 1:0 ");
    assert_holds(pack(_i, ADA("null")), 1, "0:0 1:0 ");
    assert_refused(pack(_i, ADA("[[\"0/a.png\", 0]]")), "dataset.json: has no label for 1/b.png");
    assert_refused(pack(_i, ADA("[]")), "no label for 0/a.png");
    assert_refused(pack(_i, ADA("[[\"0/a.png\", -1]]")), "label of 0/a.png is not");
    assert_refused(pack(_i, ADA("[[\"0/a.png\", 100000]]")), "label of 0/a.png is not");
    assert_refused(pack(_i, ADA("[[\"0/a.png\", [0.5]]]")), "label of 0/a.png is not");
    assert_refused(pack(_i, ADA("[[\"0/a.png\", 0], [\"0/a.png\", 1]]")), "two labels");
    assert_refused(pack(_i, ADA("[7]")), "entry 1");
    assert_refused(pack(_i, ADA("{}")), "must be a list");
    assert_refused(pack(_i, ADA("[")), "not JSON");
    // NOLINTEND(bugprone-suspicious-missing-comma)
}
END_TEST

typedef struct {
    nicegan_loading last;
    long refusals;
} Seen;

static int watch([[maybe_unused]] const nicegan_run *run, const nicegan_progress *progress,
                 void *user) {
    Seen *seen = user;
    if (progress->loading) {
        seen->last = *progress->loading;
        seen->refusals += seen->last.refusal && strstr(seen->last.refusal, "/bad");
    }
    return 0;
}

START_TEST(litter_is_counted_and_bad_images_are_named_or_skipped) {
    const char *path = pack(_i, LIST("a.png", "bad1.png=", "bad2.heic=....ftypheic", "c.png",
                                     ".DS_Store=x", "._a.png=x", "Thumbs.db=x", "more.zip=PK"));
    assert_refused(path, "/bad1.png: the file is empty (--skip-bad");
    Seen seen = {};
    assert_reads((DataRequest){path, .options.skip_bad = true, .watcher = watch, .user = &seen}, 1,
                 "0:0 3:0 ");
    ck_assert(seen.last.finished && seen.last.done == 4 && seen.last.total == 4);
    ck_assert(seen.last.ignored == 4 && seen.last.skipped == 2 && seen.refusals == 2);
    path = pack(_i, LIST("cat/1.png", "dog/1.png=text"));
    assert_refuses((DataRequest){path, .options.skip_bad = true}, "dog/1.png: cannot be read");
}
END_TEST

/* More files than one round takes, stored in a random order. */
START_TEST(packing_threads_and_skipping_do_not_change_a_subset) {
    enum { ALL = 300, KEPT = 20 };
    static char names[ALL][16];
    const char *files[ALL + 1] = {};
    long stored[ALL], order[ALL];
    numpy_permutation(stored, ALL, _i + 1);
    for (long i = 0; i < ALL; i++) {
        sprintf(names[i], "%ld/%03ld.png", i / 100, i);
        files[stored[i]] = names[i];
    }
    char want[1024] = "";
    numpy_permutation(order, ALL, _i);
    for (long i = 0; i < KEPT; i++)
        sprintf(want + strlen(want), "%ld:%ld ", stored[order[i]] % 256, order[i] / 100);
    const char *path = pack(_i, files);
    for (int i = 0; i < 4; i++)
        assert_reads(
            (DataRequest){path, .options = {{KEPT, false}, _i, i / 2}, .threads = 1 + i % 2}, 3,
            want);
}
END_TEST

START_TEST(deep_nesting_is_refused) {
    char name[128] = "";
    for (int i = 0; i < 33; i++)
        sprintf(name + strlen(name), i < 32 ? "a/" : "a/1.png");
    assert_holds(pack(_i, LIST(name + 2)), 1, "0:0 ");
    assert_refused(pack(_i, LIST(name)), "deeper than the limit of 32");
}
END_TEST

START_TEST(links_in_a_folder_are_followed) {
    const char *images = pack(FOLDER, LIST("1.png")), *set = scratch("set");
    add_to_folder(set, "", (Bytes){});
    ck_assert(symlink(images, scratch("set/a")) == 0 && symlink(images, scratch("set/b")) == 0);
    assert_holds(set, 2, "0:0 0:1 ");
    assert_holds(scratch("set/a/1.png"), 1, "0:0 ");
    ck_assert_int_eq(symlink("nowhere", scratch("set/a/2.png")), 0);
    assert_refused(set, "a/2.png: cannot open");
    ck_assert_int_eq(symlink(set, scratch("set/loop")), 0);
    assert_refused(set, "deeper than the limit");
}
END_TEST

static const char *tar_of_one_header(const char *link, long size) {
    struct archive *archive = begin_archive(scratch("one.tar"), TAR);
    struct archive_entry *entry = archive_entry_new();
    archive_entry_set_pathname(entry, "dog");
    archive_entry_set_filetype(entry, link ? AE_IFLNK : AE_IFREG);
    archive_entry_set_symlink(entry, link);
    archive_entry_set_size(entry, size);
    limit_file_size(20480); /* or the writer would pad the member to its size */
    archive_write_header(archive, entry);
    archive_write_close(archive);
    limit_file_size(NO_FILE_SIZE_LIMIT);
    archive_write_free(archive);
    archive_entry_free(entry);
    return scratch("one.tar");
}

START_TEST(odd_archives_and_huge_files_are_refused) {
    assert_refused(tar_of_one_header("cat", 0), "dog: is a link");
    assert_refused(tar_of_one_header(nullptr, 257L << 30), "more than the limit of 256 GiB");
    assert_refused(pack(TAR, LIST("a.png", "a.png")), "two files named a.png");
    assert_refused(pack(TAR_GZ, LIST("cifar-10-batches-py/data_batch_1=\x80\x02")), "Python");
    assert_refused(pack(ZIP, LIST("train-images-idx3-ubyte=x")), "unpack this");
    write_text_file(scratch("huge.png"), "x");
    ck_assert_int_eq(truncate(scratch("huge.png"), 513 << 20), 0);
    assert_refused(scratch("huge.png"), "limit of 512 MiB");
}
END_TEST

START_TEST(a_cut_archive_is_refused) {
    const char *path = pack(_i, LIST("a.png", "b.png"));
    Bytes file = read_whole_file(path);
    for (size_t size = 2; size < file.size; size += size < file.size - 10 ? 7 : 1) {
        write_whole_file(path, file.data, size);
        assert_refused(path, "truncated");
    }
    free(file.data);
}
END_TEST

/* CIFAR's records have no check of their own, so only the archive's CRC can show damage. */
START_TEST(cifar_is_read_from_its_archive) {
    const char *path = scratch("cifar");
    const char *const *parts =
        LIST("bin/data_batch_2.bin", "bin/test_batch.bin", "bin/data_batch_1.bin");
    struct archive *archive = begin_archive(path, _i);
    for (long i = 0; parts[i]; i++) {
        write_cifar_file(scratch(path_name(parts[i])), 2 + i, 10, i);
        Bytes records = read_whole_file(scratch(path_name(parts[i])));
        add_to_archive(archive, parts[i], records);
        free(records.data);
    }
    archive_write_free(archive);
    Dataset packed, plain;
    Error error;
    ASSERT_OK(dataset_read(&(DataRequest){path, .size = 32}, &packed, &error), error);
    ASSERT_OK(dataset_read(&(DataRequest){scratch(""), .size = 32}, &plain, &error), error);
    ck_assert(packed.count == 6 && dataset_checksum(&packed) == dataset_checksum(&plain));
    dataset_free(&packed);
    dataset_free(&plain);
    Bytes file = read_whole_file(path);
    file.data[2000] ^= 1;
    write_whole_file(path, file.data, file.size);
    assert_refused(path, "CRC");
    free(file.data);
}
END_TEST

START_TEST(the_data_command_writes_tensors_or_a_sheet) {
    const char *path = pack(ZIP, LIST("b/1.png", "a/1.png")), *out = scratch("out.safetensors");
    Error error;
    ASSERT_OK(!nicegan_data(path, LIST("out", out, "size", "4"), nullptr, nullptr, &error), error);
    TensorSet file = {};
    ASSERT_OK(safetensors_read(out, &file, &error), error);
    const Tensor *images = tensor_set_require(&file, "images", SHAPE(2, 3, 4, 4), &error);
    const Tensor *labels = tensor_set_require(&file, "labels", SHAPE(2), &error);
    ck_assert(images && images->dtype == DTYPE_U8 && tensor_get(images, 0) == 1);
    ck_assert(labels && labels->dtype == DTYPE_I64 && tensor_get(labels, 1) == 1);
    tensor_set_free(&file);
    ASSERT_REFUSED(!nicegan_data(path, LIST("out", "a.jpg"), nullptr, nullptr, &error), error,
                   "must end");

    const char *record = scratch("test_batch.bin"), *sheet = scratch("sheet.png");
    write_cifar_file(record, 1, 10, 0);
    ASSERT_OK(!nicegan_data(record, LIST("out", sheet), nullptr, nullptr, &error), error);
    for (long size = 19; size <= 45; size += 13) { /* records and files are resized alike */
        Dataset before, after;
        ASSERT_OK(dataset_read(&(DataRequest){record, .size = size}, &before, &error), error);
        ASSERT_OK(dataset_read(&(DataRequest){sheet, .size = size}, &after, &error), error);
        ck_assert(before.size == size && dataset_checksum(&before) == dataset_checksum(&after));
        dataset_free(&before);
        dataset_free(&after);
    }
}
END_TEST

START_TEST(fewer_images_than_a_batch_train_and_resume) {
    const char *path = pack(FOLDER, LIST("1.png", "bad.png=")), *run = scratch("run");
    Seen seen = {};
    Error error;
    ASSERT_OK(
        !nicegan_train(LIST("data", path, "out", run, "skip-bad", "true", "width", "2", "batch",
                            "3", "iters", "1", "sample-every", "0", "eval-every", "0"),
                       watch, &seen, &error),
        error);
    ck_assert_int_eq(seen.refusals, 1);
    ASSERT_OK(!nicegan_train(LIST("resume", run, "iters", "2"), nullptr, nullptr, &error), error);
}
END_TEST

Suite *folders_suite(void) {
    Suite *suite = suite_create("folders");
    TCase *tests = add_case(suite, "folders");
    tcase_add_loop_test(tests, files_come_in_the_byte_order_of_their_paths, 0, PACKINGS);
    tcase_add_loop_test(tests, folders_are_classes_in_the_order_of_their_names, 0, PACKINGS);
    tcase_add_loop_test(tests, labels_are_never_dropped, 0, PACKINGS);
    tcase_add_loop_test(tests, dataset_json_gives_the_labels, 0, TAR);
    tcase_add_loop_test(tests, litter_is_counted_and_bad_images_are_named_or_skipped, 0, PACKINGS);
    tcase_add_loop_test(tests, packing_threads_and_skipping_do_not_change_a_subset, 0, TAR);
    tcase_add_loop_test(tests, deep_nesting_is_refused, 0, TAR);
    tcase_add_test(tests, links_in_a_folder_are_followed);
    tcase_add_test(tests, odd_archives_and_huge_files_are_refused);
    tcase_add_loop_test(tests, a_cut_archive_is_refused, ZIP, TAR);
    tcase_add_loop_test(tests, cifar_is_read_from_its_archive, ZIP, TAR);
    tcase_add_test(tests, a_run_inside_the_folder_is_not_data);
    tcase_add_test(tests, names_as_other_systems_write_them);
    tcase_add_test(tests, the_data_command_writes_tensors_or_a_sheet);
    tcase_add_test(tests, fewer_images_than_a_batch_train_and_resume);
    return suite;
}
