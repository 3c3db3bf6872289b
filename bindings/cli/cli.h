// What the files of the `tide` command share.
#ifndef TC_CLI_H
#define TC_CLI_H

#include "base/clock.h"

#include <tide/lua.h>
#include <tide/tide.h>

enum { TC_OK = 0, TC_FAILED = 1, TC_USAGE = 2 };

// The command line, checked. What was not given is zero or NULL, unless it says otherwise.
typedef struct tc_options {
    const char *file, *type;
    const char *load, *save;
    int64_t frames; // -1 if not given
    double fps;     // 60 if not given
    double budget;  // -1 if not given
    int64_t threads, port;
    bool watch, stats, inspect, paused, listing;
} tc_options;

typedef struct tc_command {
    const char *name;
    int (*run)(const tc_options *options); // returns the exit code
    const char *options;                   // those it takes, each between spaces
    const char *operand;                   // what its file is; NULL if that may be left out
    bool takes_type;
} tc_command;

// Reads the arguments after the command's name. Says what is wrong, and returns false, if they make no sense.
bool tc_parse(const tc_command *command, int count, char **arguments, tc_options *options);

// Prints the message and where to find help. Returns false.
bool tc_usage_error(const char *format, ...) TIDE_PRINTF(1);

enum { TC_REMEMBERED_ERRORS = 64 };

// A world and its script. It must not move while it is open.
typedef struct tc_game {
    tide_world *world;
    tide_lua *lua;
    struct tide_inspector *inspector;
    size_t errors;                          // since the scripts last loaded
    uint64_t printed[TC_REMEMBERED_ERRORS]; // digests of the latest errors, which are not printed again
    size_t printed_count;
} tc_game;

// Where a script's prints go. All but `run` keep stdout for their result.
typedef enum tc_prints { TC_TO_STDOUT, TC_TO_STDERR, TC_DISCARD } tc_prints;

// Loads the script. Close the game whatever this returns.
bool tc_game_open(tc_game *game, const tc_options *options, tc_prints prints);
bool tc_game_load(tc_game *game, const char *path);
void tc_game_close(tc_game *game);

// Whether `status` is good. If not, it prints the world's error.
bool tc_game_check(tc_game *game, tide_status status);

// Writes to stdout, and returns the exit code.
int tc_output(const char *text, size_t length);

// Totals over a run, for --stats and explain.
typedef struct tc_stats {
    uint64_t frames;
    double seconds, slowest;
} tc_stats;

void tc_stats_add_frame(tc_stats *stats, double seconds);
void tc_stats_print(const tc_stats *stats, const tide_world *world);

// "native", "compiled" or "interpreted".
const char *tc_system_kind(const tide_system_info *info);

void tc_sleep(double seconds);

// After this, Ctrl-C and SIGTERM make tc_interrupted true, and a second one ends the process. A script that is still
// running in `L` a second later gets an error. Call it again with NULL before that state closes.
void tc_catch_interrupts(struct lua_State *L);
bool tc_interrupted(void);

int tc_run(const tc_options *options);
int tc_explain(const tc_options *options);
int tc_types(const tc_options *options);
int tc_schema(const tc_options *options);
int tc_dump(const tc_options *options);

#endif
