// The public calls: an inspector's life, and what it does once a frame.
#include "state.h"

#include "private/reloads.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// How long one poll may go on searching, and taking further requests.
#define POLL_SECONDS 0.002

// A gap between polls is a stall if it is longer than this, and several times the gap before it.
#define STALL_SECONDS 1.0

enum { DEFAULT_RECORDING_BUDGET = 256 << 20 };

static bool make_token(tide_inspector *inspector) {
    unsigned char secret[TI_TOKEN_LENGTH / 2];
    if (!ti_random(secret, sizeof secret)) {
        tide_fail(inspector->world, "the inspector cannot get random bytes for its token");
        return false;
    }
    for (size_t i = 0; i < sizeof secret; i++) snprintf(inspector->token + 2 * i, 3, "%02x", secret[i]);
    return true;
}

static void release(void *data) {
    tide_inspector *inspector = data;
    ti_http_stop(inspector);
    tide_snapshot_free(inspector->snapshot);
    ti_free_recording(inspector);
    ti_free_undos(inspector);
    if (inspector->times.to_profile) tide_profile(inspector->world, false);
    tide_bytes_free(&inspector->times.systems);
    tide_bytes_free(&inspector->plots);
    tide_bytes_free(&inspector->errors.reload.text);
    tide_bytes_free(&inspector->errors.run.text);
    free(inspector);
}

tide_inspector *tide_inspector_new(tide_world *world, const tide_inspector_desc *desc) {
    if (!world) return NULL;
    tide_inspector_desc given = desc ? *desc : (tide_inspector_desc){0};
    tide_inspector *inspector = calloc(1, sizeof *inspector);
    if (!inspector) {
        tide_fail(world, "out of memory making the inspector");
        return NULL;
    }
    inspector->world = world;
    inspector->paused = given.paused;
    inspector->recording.budget = DEFAULT_RECORDING_BUDGET;
    inspector->polled_at = td_seconds();
    inspector->last_frame = tide_frame(world);
    if (!make_token(inspector) || !ti_http_start(inspector, given.port) ||
        tide_attach(world, inspector, inspector, release) != TIDE_OK) {
        release(inspector);
        return NULL;
    }
    snprintf(inspector->url, sizeof inspector->url, "http://127.0.0.1:%u/%s/", inspector->port, inspector->token);
    ti_read_times(inspector, false);
    if (!given.quiet) fprintf(stderr, "Inspector: %s\n", inspector->url);
    return inspector;
}

void tide_inspector_free(tide_inspector *inspector) {
    if (!inspector) return;
    tide_attach(inspector->world, inspector, NULL, NULL);
    release(inspector);
}

double ti_patience(const tide_inspector *inspector) {
    return 3 * inspector->gap > STALL_SECONDS ? 3 * inspector->gap : STALL_SECONDS;
}

static void end_frame(tide_inspector *inspector) {
    ti_sample_plots(inspector);
    ti_record(inspector);
    if (inspector->errors.raised && inspector->recording.pause_on_error) ti_rewind_error(inspector);
}

bool tide_inspector_poll(tide_inspector *inspector) {
    if (!inspector) return true;
    if (tide_busy(inspector->world)) return !inspector->paused;

    double now = td_seconds(), gap = now - inspector->polled_at;
    inspector->stalls += gap > ti_patience(inspector);
    inspector->gap = gap;
    inspector->polled_at = now;
    bool stepped = tide_frame(inspector->world) != inspector->last_frame;
    ti_read_times(inspector, stepped);
    if (stepped) end_frame(inspector);

    inspector->deadline = td_seconds() + POLL_SECONDS;
    ti_http_run(inspector);
    inspector->last_frame = tide_frame(inspector->world); // after a restore, which is no frame
    inspector->errors.raised = false;

    bool steps = !inspector->paused || inspector->steps;
    if (inspector->steps) inspector->steps--;
    // The next frame starts from whatever was edited or reloaded during the pause, so that is what to come back to.
    if (steps && (inspector->held || ti_is_rewound(inspector))) ti_record(inspector);
    inspector->held = !steps;
    return steps;
}

const char *tide_inspector_url(const tide_inspector *inspector) { return inspector ? inspector->url : NULL; }

void tide_inspector_show_error(tide_inspector *inspector, const char *message) {
    if (!inspector) return;
    ti_errors *errors = &inspector->errors;
    if (!message) {
        errors->reload.text.length = errors->run.text.length = 0;
        return;
    }
    ti_error *error = tide_is_reporting_failed_reload(inspector->world) ? &errors->reload : &errors->run;
    errors->raised |= error == &errors->run;
    error->frame = tide_frame(inspector->world);
    error->text.length = 0;
    tide_bytes_append(&error->text, message, strlen(message));
}
