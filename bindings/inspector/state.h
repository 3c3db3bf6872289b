// The inspector's own state. Only what undoes an edit is on the world's heap, so a script cannot tell that it is being
// looked at.
#ifndef TIDE_INSPECTOR_STATE_H
#define TIDE_INSPECTOR_STATE_H

#include "base/clock.h"
#include <tide/inspector.h>
#include <tide/tide.h>

enum { TI_TOKEN_LENGTH = 32, TI_FRAME_HISTORY = 240, TI_AVERAGED_FRAMES = 120 };

// A tide_bytes serves as a growing array.
#define TI_ITEMS(type, bytes) ((type *)(void *)(bytes).data)
#define TI_COUNT(type, bytes) ((bytes).length / sizeof(type))

// In microseconds.
typedef struct ti_frame_time {
    uint64_t frame, systems;
} ti_frame_time;

typedef struct ti_times {
    ti_frame_time frames[TI_FRAME_HISTORY]; // a ring
    uint64_t frame_count;
    tide_bytes systems;  // their recent times, by rising handle
    uint64_t readings;   // of the systems' totals
    unsigned to_profile; // how many more frames the inspector keeps tide_profile on
    double profiled_seconds;
} ti_times;

// It has no text while there is none.
typedef struct ti_error {
    tide_bytes text;
    uint64_t frame;
} ti_error;

typedef struct ti_errors {
    ti_error reload; // kept apart, since the old code that runs on may raise errors of its own
    ti_error run;
    bool raised; // `run`, since the last poll
} ti_errors;

// A snapshot of the end of each recent frame. After going back, the later ones stay until the world steps.
typedef struct ti_recording {
    bool on;
    bool pause_on_error;
    tide_bytes moments; // by rising frame
    uint64_t bytes, budget;
    char problem[256]; // why it switched itself off
} ti_recording;

struct tide_inspector {
    tide_world *world;
    struct MHD_Daemon *daemon;
    uint16_t port;
    char token[TI_TOKEN_LENGTH + 1];
    char url[sizeof "http://127.0.0.1:65535//" + TI_TOKEN_LENGTH];

    double polled_at;
    double deadline; // when this poll's searches give up and hand back a cursor
    bool answered;   // a request, since the server last ran

    // A stall is a long gap between two polls. What the user clicked during one was aimed at a picture that was stale.
    uint64_t stalls;
    double gap; // between the last two polls

    bool paused;
    bool held;      // the last poll said not to step
    uint64_t steps; // frames still to run while paused
    tide_snapshot *snapshot;
    uint64_t snapshot_frame;

    uint64_t last_frame;
    ti_times times;
    ti_errors errors;
    ti_recording recording;

    tide_bytes plots;
    uint64_t last_plot;

    tide_bytes undos;    // oldest first
    uint64_t undo_state; // the tide_state_version that they belong to
};

// How long a poll may now be in coming before that counts as a stall.
double ti_patience(const tide_inspector *inspector);

// What the parts do in a poll that follows a frame. Times are read in every poll, as a host may run phases while
// paused.
void ti_read_times(tide_inspector *inspector, bool stepped);
void ti_sample_plots(tide_inspector *inspector);
void ti_record(tide_inspector *inspector);

// Whether frames are recorded that are later than the world's.
bool ti_is_rewound(const tide_inspector *inspector);

// Pauses, at the end of the frame before the one that has just run if that was recorded.
void ti_rewind_error(tide_inspector *inspector);

void ti_free_recording(tide_inspector *inspector);
void ti_free_undos(tide_inspector *inspector);

// The server. Starting it fills in `daemon` and `port`, or fails with a message in the world.
bool ti_http_start(tide_inspector *inspector, uint16_t port);
void ti_http_run(tide_inspector *inspector);
void ti_http_stop(tide_inspector *inspector);

// Unpredictable bytes, at most 256. The world's generator is neither secret nor ours to advance.
bool ti_random(unsigned char *out, size_t length);

#endif
