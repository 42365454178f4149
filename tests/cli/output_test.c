#include "tests/support/testing.h"

#include "cli/signals.h"
#include "tools/files/output.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static bool write_file(const char *path, const char *text, bool force)
{
    evr_output output;
    return evr_output_open(&output, path, force, NULL) && fputs(text, output.stream) >= 0 &&
           evr_output_commit(&output, NULL);
}

static void assert_holds(const char *path, const char *expected)
{
    char text[32] = "";
    FILE *file = fopen(path, "r");
    assert_non_null(file);
    assert_non_null(fgets(text, sizeof text, file));
    fclose(file);
    assert_string_equal(text, expected);
}

static void file_is_replaced_only_by_force_and_keeps_its_mode_and_links(void **state)
{
    (void)state;
    const char *path = fresh_path(".txt"), *link = fresh_path(".link");
    assert_true(write_file(path, "old", false));
    assert_false(chmod(path, 0640) || symlink(path, link));
    assert_false(write_file(path, "new", false));
    assert_holds(path, "old");

    assert_true(write_file(link, "new", true));

    assert_holds(path, "new");
    struct stat found;
    assert_true(!stat(path, &found) && (found.st_mode & 0777) == 0640);
}

static void file_that_appears_meanwhile_is_not_replaced(void **state)
{
    (void)state;
    const char *path = fresh_path(".txt");
    evr_output slow;
    assert_true(evr_output_open(&slow, path, false, NULL));
    assert_true(write_file(path, "quick", false));
    assert_false(evr_output_commit(&slow, NULL));
    assert_holds(path, "quick");
}

static void recording_inherits_none_of_the_old_side_files(void **state)
{
    (void)state;
    const char *const sides[] = {scratch_path("a.evr-wal"), scratch_path("a.evr-shm"),
                                 scratch_path("a.evr-journal"), scratch_path("a.evr-ring")};
    for (size_t i = 0; i < sizeof sides / sizeof *sides; i++)
        assert_true(write_file(sides[i], "old", false));

    evr_output output;
    assert_true(evr_output_reserve(&output, scratch_path("a.evr"), false, NULL));
    assert_true(write_file(output.temporary, "new", false));
    assert_true(evr_output_commit(&output, NULL));

    for (size_t i = 0; i < sizeof sides / sizeof *sides; i++)
        assert_int_equal(access(sides[i], F_OK), -1);
}

static void write_error_is_a_failure(void **state)
{
    (void)state;
    assert_false(write_file("/dev/full", "text", false));
}

static void closed_pipe_or_termination_leaves_nothing_behind(void **state)
{
    (void)state;
    static const int signals[] = {SIGPIPE, SIGTERM};
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++) {
        const char *folder = fresh_path("");
        assert_false(mkdir(folder, 0700));
        const pid_t child = fork();
        if (!child) {
            evr_signals_install();
            evr_output output;
            if (!chdir(folder) && evr_output_open(&output, "out.txt", false, NULL))
                raise(signals[i]);
            _exit(0);
        }
        int status;
        assert_int_equal(waitpid(child, &status, 0), child);
        assert_int_equal(WTERMSIG(status), signals[i]);
        assert_false(rmdir(folder));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(file_is_replaced_only_by_force_and_keeps_its_mode_and_links),
        cmocka_unit_test(file_that_appears_meanwhile_is_not_replaced),
        cmocka_unit_test(recording_inherits_none_of_the_old_side_files),
        cmocka_unit_test(write_error_is_a_failure),
        cmocka_unit_test(closed_pipe_or_termination_leaves_nothing_behind),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
