// Saves as files: the old one survives whatever goes wrong.
#include "fixture.h"

#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static char folder[] = "/tmp/tide-save-XXXXXX";
static tide_world *world;

// Returns how many files the folder has, and removes them if asked to.
static size_t list_files(bool removing) {
    size_t count = 0;
    DIR *listing = opendir(".");
    for (struct dirent *entry; listing && (entry = readdir(listing));) {
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0) continue;
        if (removing) (void)remove(entry->d_name);
        count++;
    }
    if (listing) closedir(listing);
    return count;
}

static void set_up(void) {
    if (!mkdtemp(folder) || chdir(folder) != 0) abort();
    world = started_game(400);
}

static void tear_down(void) {
    list_files(true);
    rmdir(folder);
    tide_world_free(world);
}

TestSuite(files, .init = set_up, .fini = tear_down);

Test(files, a_save_replaces_the_last_and_leaves_nothing_else) {
    OK(world, tide_save(world, "slot"));
    play(world, 2);
    OK(world, tide_save(world, "slot"));
    uint64_t trail = play(world, 5);
    OK(world, tide_load(world, "slot", NULL));
    cr_assert(play(world, 5) == trail && list_files(false) == 1);
}

Test(files, a_full_disk_keeps_the_old_file) {
    OK(world, tide_save(world, "slot"));
    uint64_t hash = hash_of(world);
    play(world, 2);
    struct rlimit usual;
    cr_assert(getrlimit(RLIMIT_FSIZE, &usual) == 0 && signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
    int limited = setrlimit(RLIMIT_FSIZE, &(struct rlimit){1000, usual.rlim_max});
    tide_status status = tide_save(world, "slot");
    cr_assert(setrlimit(RLIMIT_FSIZE, &usual) == 0 && limited == 0);
    FAILS(world, status, TIDE_IO, "cannot write 'slot': File too large");
    OK(world, tide_load(world, "slot", NULL));
    cr_assert(hash_of(world) == hash && list_files(false) == 1);
}

Test(files, permissions_and_symbolic_links_stay) {
    cr_assert_eq(symlink("real", "link"), 0);
    OK(world, tide_save(world, "link"));
    cr_assert_eq(chmod("real", 0640), 0);
    play(world, 1);
    uint64_t hash = hash_of(world);
    OK(world, tide_save(world, "link"));
    struct stat link, real;
    cr_assert(lstat("link", &link) == 0 && S_ISLNK(link.st_mode) && lstat("real", &real) == 0);
    cr_assert_eq(real.st_mode & 0777, 0640);
    OK(world, tide_load(world, "real", NULL));
    cr_assert_eq(hash_of(world), hash);
}

Test(files, a_read_only_file_is_not_replaced) {
    OK(world, tide_save(world, "slot"));
    cr_assert_eq(chmod("slot", 0444), 0);
    if (access("slot", W_OK) == 0) cr_skip_test("this user may write to any file");
    FAILS(world, tide_save(world, "slot"), TIDE_IO, "'slot': Permission denied");
}

Test(files, a_pipe_is_written_to_and_read_from) {
    cr_assert_eq(mkfifo("pipe", 0600), 0);
    uint64_t hash = hash_of(world);
    if (fork() == 0) _exit(tide_save(world, "pipe") != TIDE_OK);
    play(world, 1);
    OK(world, tide_load(world, "pipe", NULL));
    cr_assert_eq(hash_of(world), hash);
}

Test(files, errors_name_the_path_and_the_cause) {
    OK(world, tide_save(world, "slot"));
    cr_assert(mkdir("folder", 0700) == 0 && symlink("loop", "loop") == 0 && truncate("slot", 100) == 0);
    FAILS(world, tide_load(world, "slot", NULL), TIDE_CORRUPT, "cannot load 'slot': the save is truncated");
    FAILS(world, tide_load(world, "missing", NULL), TIDE_IO, "cannot read 'missing': No such file");
    FAILS(world, tide_load(world, "folder", NULL), TIDE_IO, "'folder': Is a directory");
    FAILS(world, tide_load(world, "", NULL), TIDE_IO, "the path is empty");
    FAILS(world, tide_save(world, "folder"), TIDE_IO, "'folder': Is a directory");
    FAILS(world, tide_save(world, "slot/inside"), TIDE_IO, "'slot/inside': Not a directory");
    FAILS(world, tide_save(world, "missing/slot"), TIDE_IO, "'missing/slot': No such file");
    FAILS(world, tide_save(world, "loop"), TIDE_IO, "'loop'");
    cr_assert_eq(list_files(false), 3);
}
