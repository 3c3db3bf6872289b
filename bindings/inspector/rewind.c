// Keeps snapshots of recent frames within a budget, and goes back to them.
#include "request.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

// Moments are thinned out, rather than dropped from the start, until they reach this many frames back.
enum { WANTED_REACH = 3600 };
enum { MAX_MOMENTS = 20000, LEAST_BUDGET = 1 << 20 };

// The world at the end of a frame.
typedef struct moment {
    uint64_t frame, bytes;
    tide_snapshot *snapshot;
} moment;

static size_t moment_count(const ti_recording *recording) { return TI_COUNT(moment, recording->moments); }
static moment *moment_at(const ti_recording *recording, size_t index) {
    return &TI_ITEMS(moment, recording->moments)[index];
}

static tide_snapshot *take_out(ti_recording *recording, size_t index) {
    moment *at = moment_at(recording, index), taken = *at;
    recording->moments.length -= sizeof(moment);
    recording->bytes -= taken.bytes;
    memmove(at, at + 1, (moment_count(recording) - index) * sizeof(moment));
    return taken.snapshot;
}

void ti_free_recording(tide_inspector *inspector) {
    ti_recording *recording = &inspector->recording;
    while (moment_count(recording)) tide_snapshot_free(take_out(recording, moment_count(recording) - 1));
    tide_bytes_free(&recording->moments);
    recording->on = recording->pause_on_error = false;
}

// Few frames of a large world fit in the budget, and by the time a person has reacted they would all be gone. So the
// newer half of the moments stay in a row, and the older ones grow sparser with their age.
static size_t least_missed(const ti_recording *recording) {
    size_t count = moment_count(recording), best = 0;
    uint64_t now = moment_at(recording, count - 1)->frame;
    if (now - moment_at(recording, 0)->frame >= WANTED_REACH) return 0;
    double least = INFINITY;
    for (size_t i = 1; i < count / 2; i++) {
        const moment *at = moment_at(recording, i);
        double gap = (double)(at[1].frame - at[-1].frame) / (double)(now - at[1].frame + 1);
        if (gap >= least) continue;
        least = gap;
        best = i;
    }
    return best;
}

static void trim(ti_recording *recording) {
    while (recording->bytes > recording->budget) tide_snapshot_free(take_out(recording, least_missed(recording)));
}

// Drops the moments from `frame` on, and an old one if one more like the newest would not fit. One snapshot is
// returned, so that its memory is used again.
static tide_snapshot *make_room(ti_recording *recording, uint64_t frame) {
    tide_snapshot *spare = NULL;
    size_t count = moment_count(recording);
    for (; count && moment_at(recording, count - 1)->frame >= frame; count--) {
        tide_snapshot_free(spare);
        spare = take_out(recording, count - 1);
    }
    if (spare || !count) return spare;
    bool full = count == MAX_MOMENTS || recording->bytes + moment_at(recording, count - 1)->bytes > recording->budget;
    return full ? take_out(recording, least_missed(recording)) : NULL;
}

void ti_record(tide_inspector *inspector) {
    ti_recording *recording = &inspector->recording;
    if (!recording->on) return;
    moment now = {.frame = tide_frame(inspector->world)};
    now.snapshot = make_room(recording, now.frame);
    tide_status status = tide_snapshot_take(inspector->world, &now.snapshot);
    now.bytes = tide_snapshot_memory(now.snapshot);
    if (status != TIDE_OK) {
        snprintf(recording->problem, sizeof recording->problem, "%s", tide_error(inspector->world));
    } else if (now.bytes > recording->budget / 2) {
        snprintf(recording->problem, sizeof recording->problem,
                 "one frame takes %.1f MiB, so two do not fit in the budget of %.0f MiB", (double)now.bytes / (1 << 20),
                 (double)recording->budget / (1 << 20));
    } else if (!tide_bytes_append(&recording->moments, &now, sizeof now)) {
        snprintf(recording->problem, sizeof recording->problem, "out of memory");
    } else {
        recording->bytes += now.bytes;
        trim(recording);
        return;
    }
    tide_snapshot_free(now.snapshot);
    ti_free_recording(inspector);
}

// Goes to the latest moment that is not after `frame`, or else to the oldest. There must be one.
static tide_status go_to(tide_inspector *inspector, uint64_t frame) {
    ti_recording *recording = &inspector->recording;
    size_t index = moment_count(recording) - 1;
    while (index && moment_at(recording, index)->frame > frame) index--;
    return tide_restore(inspector->world, moment_at(recording, index)->snapshot);
}

bool ti_is_rewound(const tide_inspector *inspector) {
    size_t count = moment_count(&inspector->recording);
    return count && moment_at(&inspector->recording, count - 1)->frame > tide_frame(inspector->world);
}

static void hold_still(tide_inspector *inspector) {
    inspector->paused = true;
    inspector->steps = 0;
}

void ti_rewind_error(tide_inspector *inspector) {
    hold_still(inspector);
    if (moment_count(&inspector->recording) > 1 && go_to(inspector, tide_frame(inspector->world) - 1) != TIDE_OK)
        tide_inspector_show_error(inspector, tide_error(inspector->world));
}

void ti_rewind(ti_request *request) {
    tide_inspector *inspector = request->inspector;
    uint64_t frame = 0;
    if (!ti_read_body(request, tide_type_get(request->world, TIDE_U64), &frame)) return;
    // The present may have been edited since its frame ended, and the timeline must lead back to it as it is.
    if (!ti_is_rewound(inspector)) ti_record(inspector);
    if (!moment_count(&inspector->recording)) {
        ti_refuse(request, TI_CONFLICT, "no frames are recorded");
    } else if (ti_check_change(request, go_to(inspector, frame))) {
        hold_still(inspector);
        ti_json_unsigned(&request->reply, "frame", tide_frame(request->world));
    }
}

static bool start_recording(ti_request *request) {
    ti_recording *recording = &request->inspector->recording;
    if (recording->on) return true;
    recording->on = true;
    ti_record(request->inspector);
    return recording->on || ti_refuse(request, TI_REJECTED, "cannot record: %s", recording->problem);
}

void ti_set_recording(ti_request *request) {
    bool on = false;
    if (!ti_read_bool(request, &on)) return;
    request->inspector->recording.problem[0] = '\0';
    if (on)
        start_recording(request);
    else
        ti_free_recording(request->inspector);
}

void ti_set_pause_on_error(ti_request *request) {
    bool on = false;
    if (!ti_read_bool(request, &on)) return;
    request->inspector->recording.problem[0] = '\0';
    if (!on || start_recording(request)) request->inspector->recording.pause_on_error = on;
}

void ti_set_recording_budget(ti_request *request) {
    ti_recording *recording = &request->inspector->recording;
    uint64_t budget = 0;
    if (!ti_read_body(request, tide_type_get(request->world, TIDE_U64), &budget)) return;
    if (budget < LEAST_BUDGET) {
        ti_refuse(request, TI_REJECTED, "the budget must be at least %d bytes, not %" PRIu64, LEAST_BUDGET, budget);
        return;
    }
    recording->budget = budget;
    recording->problem[0] = '\0';
    trim(recording);
}

void ti_write_recording(ti_request *request) {
    const ti_recording *recording = &request->inspector->recording;
    tide_json *json = &request->reply;
    size_t count = moment_count(recording);
    tide_json_open(json, "recording", '{');
    ti_json_bool(json, "on", recording->on);
    ti_json_bool(json, "pause_on_error", recording->pause_on_error);
    ti_json_bool(json, "rewound", ti_is_rewound(request->inspector));
    ti_json_unsigned(json, "frames", count);
    ti_json_unsigned(json, "first", count ? moment_at(recording, 0)->frame : 0);
    ti_json_unsigned(json, "last", count ? moment_at(recording, count - 1)->frame : 0);
    ti_json_unsigned(json, "bytes", recording->bytes);
    ti_json_unsigned(json, "budget", recording->budget);
    ti_json_string(json, "problem", recording->problem[0] ? recording->problem : NULL);
    tide_json_close(json, '}');
}
