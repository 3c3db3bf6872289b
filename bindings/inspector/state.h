// The inspector's own state. None of it lives in the world or on the world's heap, so a script cannot tell that it
// is being looked at.
#ifndef TIDE_INSPECTOR_STATE_H
#define TIDE_INSPECTOR_STATE_H

#include "base/clock.h"
#include <tide/inspector.h>
#include <tide/tide.h>

enum { TI_TOKEN_LENGTH = 32, TI_FRAME_HISTORY = 240 };

// In microseconds.
typedef struct ti_frame_time {
    uint64_t frame, systems;
} ti_frame_time;

struct tide_inspector {
    tide_world *world;
    struct MHD_Daemon *daemon;
    uint16_t port;
    char token[TI_TOKEN_LENGTH + 1];
    char url[sizeof "http://127.0.0.1:65535//" + TI_TOKEN_LENGTH];

    double polled_at;
    double deadline; // when this poll's searches give up and hand back a cursor
    bool answered;   // a request, since the server last ran

    bool paused;
    uint64_t steps; // frames still to run while paused
    tide_snapshot *snapshot;
    uint64_t snapshot_frame;

    tide_bytes error;
    uint64_t error_frame;

    uint64_t last_frame;
    uint64_t frames_timed;
    ti_frame_time frame_times[TI_FRAME_HISTORY]; // a ring
};

// The server. Starting it fills in `daemon` and `port`, or fails with a message in the world.
bool ti_http_start(tide_inspector *inspector, uint16_t port);
void ti_http_run(tide_inspector *inspector);
void ti_http_stop(tide_inspector *inspector);

// Unpredictable bytes, at most 256. The world's generator is neither secret nor ours to advance.
bool ti_random(unsigned char *out, size_t length);

#endif
