#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "io/file.h"
#include "support.h"

static bool write_text(FILE *stream, const void *text, [[maybe_unused]] Error *error) {
    return fputs(text, stream) >= 0;
}

static bool write_then_refuse(FILE *stream, const void *text, Error *error) {
    fputs(text, stream);
    return FAIL_INPUT(error, "the writer's own reason");
}

static bool write_then_die(FILE *stream, const void *text, Error *error) {
    return write_text(stream, text, error) && fflush(stream) == 0 && raise(SIGKILL) == 0;
}

/* Stands in for a second thread that writes into the same folder meanwhile. */
static bool write_another_meanwhile(FILE *stream, const void *other_path, Error *error) {
    return file_replace(other_path, write_text, "inner", false, error) &&
           write_text(stream, "outer", error);
}

static void assert_holds(const char *path, const char *text) {
    Bytes bytes = read_whole_file(path);
    ck_assert_str_eq((const char *)bytes.data, text);
    free(bytes.data);
}

START_TEST(replace_creates_then_replaces) {
    Error error;
    umask(022);
    ASSERT_OK(file_replace(scratch("f"), write_text, "a long text", _i, &error), error);
    ASSERT_OK(file_replace(scratch("f"), write_text, "short", _i, &error), error);
    assert_holds(scratch("f"), "short");
    ck_assert_int_eq(count_folder_entries(scratch("")), 1);
    struct stat status;
    ck_assert_int_eq(stat(scratch("f"), &status), 0);
    ck_assert_int_eq(status.st_mode & 0777, 0644);
}
END_TEST

START_TEST(a_failing_writer_leaves_the_old_file) {
    Error error;
    write_text_file(scratch("f"), "old");
    ASSERT_REFUSED(file_replace(scratch("f"), write_then_refuse, "new", true, &error), error,
                   "/f: the writer's own reason");
    assert_holds(scratch("f"), "old");
    ck_assert_int_eq(count_folder_entries(scratch("")), 1);
}
END_TEST

/* The short text fails only when it is flushed, the long one inside the writer. */
START_TEST(a_full_disk_leaves_the_old_file) {
    char text[100000] = {};
    memset(text, 'x', _i ? sizeof text - 1 : 20);
    const char *path = scratch("f");
    write_text_file(path, "old");
    Error error = {NICEGAN_BAD_INPUT, "left from an earlier call"};
    limit_file_size(10);
    bool written = file_replace(path, write_text, text, true, &error);
    limit_file_size(NO_FILE_SIZE_LIMIT);
    ASSERT_FAILS(written, error, NICEGAN_FAILED, strerror(EFBIG));
    ASSERT_CONTAINS(error.message, path);
    assert_holds(path, "old");
    ck_assert_int_eq(count_folder_entries(scratch("")), 1);
}
END_TEST

START_TEST(a_kill_leaves_the_old_file) {
    Error error;
    const char *path = scratch("f");
    write_text_file(path, "old");
    pid_t child = fork();
    if (child == 0)
        _exit(file_replace(path, write_then_die, "new", true, &error));
    int status;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert(WIFSIGNALED(status));
    assert_holds(path, "old");
}
END_TEST

START_TEST(writes_in_one_folder_keep_apart) {
    Error error;
    ASSERT_OK(file_replace(scratch("a"), write_another_meanwhile, scratch("b"), false, &error),
              error);
    assert_holds(scratch("a"), "outer");
    assert_holds(scratch("b"), "inner");
}
END_TEST

START_TEST(replace_follows_a_link) {
    Error error;
    write_text_file(scratch("f"), "old");
    ck_assert_int_eq(symlink("f", scratch("link")), 0);
    ASSERT_OK(file_replace(scratch("link"), write_text, "new", false, &error), error);
    assert_holds(scratch("f"), "new");
}
END_TEST

START_TEST(replace_refuses_a_path_that_cannot_be_a_file) {
    Error error;
    ck_assert_int_eq(mkfifo(scratch("pipe"), 0600), 0);
    ASSERT_REFUSED(file_replace(scratch("pipe"), write_text, "", false, &error), error,
                   "pipe: is not a regular file");
    ASSERT_REFUSED(file_replace(scratch(""), write_text, "", false, &error), error, "is a folder");
    ASSERT_REFUSED(file_replace(scratch("no/f"), write_text, "", false, &error), error,
                   "no/f: cannot create");
    ASSERT_REFUSED(file_replace("", write_text, "", false, &error), error, "empty");
    ck_assert_int_eq(count_folder_entries(scratch("")), 1);
}
END_TEST

START_TEST(open_takes_only_a_file_with_content) {
    Error error;
    long size;
    write_text_file(scratch("empty"), "");
    ck_assert_int_eq(mkfifo(scratch("pipe"), 0600), 0);
    ASSERT_REFUSED(file_open(scratch("absent"), &size, &error), error, "absent: cannot open");
    ASSERT_REFUSED(file_open(scratch("empty"), &size, &error), error, "empty: the file is empty");
    ASSERT_REFUSED(file_open(scratch("pipe"), &size, &error), error, "not a regular file");
    ASSERT_REFUSED(file_open(scratch(""), &size, &error), error, "is a folder");
}
END_TEST

START_TEST(reading_past_the_end_is_truncation) {
    Error error;
    long size;
    char bytes[3];
    write_text_file(scratch("f"), "12345");
    FILE *stream = file_open(scratch("f"), &size, &error);
    ASSERT_OK(stream && file_read(stream, bytes, 3, &error), error);
    ck_assert_int_eq(size, 5);
    ck_assert_mem_eq(bytes, "123", 3);
    ASSERT_REFUSED(file_read(stream, bytes, 3, &error), error, "truncated");
    fclose(stream);
}
END_TEST

START_TEST(folders_are_created_with_their_parents) {
    Error error;
    ck_assert(!path_exists(scratch("a")));
    ASSERT_OK(folder_create(scratch("a//b/c/"), &error), error);
    ASSERT_OK(folder_create(scratch("a/b"), &error), error);
    ck_assert(path_is_folder(scratch("a/b/c")));
    write_text_file(scratch("f"), "");
    ck_assert(path_exists(scratch("f")) && !path_is_folder(scratch("f")));
    ASSERT_REFUSED(folder_create(scratch("f"), &error), error, "not a folder");
    ASSERT_REFUSED(folder_create(scratch("f/g"), &error), error, "cannot create the folder");
    ASSERT_REFUSED(folder_create("", &error), error, "not a folder");
}
END_TEST

START_TEST(paths_join_with_one_slash_or_are_refused) {
    Error error;
    char joined[PATH_SIZE], longest[PATH_SIZE - 2] = {};
    ASSERT_OK(path_join(joined, _i ? "a/" : "a", "b", &error), error);
    ck_assert_str_eq(joined, "a/b");
    ck_assert_str_eq(path_name(joined), "b");
    memset(longest, 'x', sizeof longest - 1);
    ASSERT_OK(path_join(joined, longest, "b", &error), error);
    ASSERT_REFUSED(path_join(joined, longest, "bc", &error), error, "too long");
}
END_TEST

Suite *file_suite(void) {
    Suite *suite = suite_create("file");
    TCase *tests = add_case(suite, "file");
    tcase_add_loop_test(tests, replace_creates_then_replaces, 0, 2);
    tcase_add_test(tests, a_failing_writer_leaves_the_old_file);
    tcase_add_loop_test(tests, a_full_disk_leaves_the_old_file, 0, 2);
    tcase_add_test(tests, a_kill_leaves_the_old_file);
    tcase_add_test(tests, writes_in_one_folder_keep_apart);
    tcase_add_test(tests, replace_follows_a_link);
    tcase_add_test(tests, replace_refuses_a_path_that_cannot_be_a_file);
    tcase_add_test(tests, open_takes_only_a_file_with_content);
    tcase_add_test(tests, reading_past_the_end_is_truncation);
    tcase_add_test(tests, folders_are_created_with_their_parents);
    tcase_add_loop_test(tests, paths_join_with_one_slash_or_are_refused, 0, 2);
    return suite;
}
