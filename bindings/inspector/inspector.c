// The public calls: an inspector's life, and what it does once a frame.
#include "state.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// How long one poll may go on searching, and taking further requests.
#define POLL_SECONDS 0.002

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
    tide_bytes_free(&inspector->error);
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
    inspector->polled_at = td_seconds();
    inspector->last_frame = tide_frame(world);
    if (!make_token(inspector) || !ti_http_start(inspector, given.port) ||
        tide_attach(world, inspector, inspector, release) != TIDE_OK) {
        release(inspector);
        return NULL;
    }
    snprintf(inspector->url, sizeof inspector->url, "http://127.0.0.1:%u/%s/", inspector->port, inspector->token);
    if (!given.quiet) fprintf(stderr, "Inspector: %s\n", inspector->url);
    return inspector;
}

void tide_inspector_free(tide_inspector *inspector) {
    if (!inspector) return;
    tide_attach(inspector->world, inspector, NULL, NULL);
    release(inspector);
}

// A startup system keeps the time of its one run, which is no part of later frames.
static void record_frame(tide_inspector *inspector, double seconds) {
    double systems = 0;
    tide_system_info info;
    for (tide_system system = 0; (system = tide_system_next(inspector->world, system));)
        if (tide_system_get(inspector->world, system, &info) && info.enabled && info.phase != TIDE_STARTUP)
            systems += info.seconds;
    inspector->frame_times[inspector->frames_timed++ % TI_FRAME_HISTORY] =
        (ti_frame_time){(uint64_t)(seconds * 1e6), (uint64_t)(systems * 1e6)};
}

bool tide_inspector_poll(tide_inspector *inspector) {
    if (!inspector) return true;
    if (tide_busy(inspector->world)) return !inspector->paused;

    double now = td_seconds();
    if (tide_frame(inspector->world) != inspector->last_frame) record_frame(inspector, now - inspector->polled_at);
    inspector->polled_at = now;
    inspector->deadline = now + POLL_SECONDS;
    ti_http_run(inspector);
    inspector->last_frame = tide_frame(inspector->world); // after a restore, which is no frame

    if (!inspector->paused) return true;
    if (!inspector->steps) return false;
    inspector->steps--;
    return true;
}

const char *tide_inspector_url(const tide_inspector *inspector) { return inspector ? inspector->url : NULL; }

void tide_inspector_show_error(tide_inspector *inspector, const char *message) {
    if (!inspector) return;
    inspector->error.length = 0;
    inspector->error_frame = tide_frame(inspector->world);
    if (message) tide_bytes_append(&inspector->error, message, strlen(message));
}
