// Routes about the world as a whole: its status, errors and memory, and pausing and snapshots.
#include "undo.h"

#include <inttypes.h>
#include <stdio.h>

// The world's counter does not move when a type is added, so the number of types goes with it.
static void write_types_version(ti_request *request) {
    size_t count = 0;
    for (tide_type_id id = 0; (id = tide_type_next(request->world, id));) count++;
    char version[48];
    snprintf(version, sizeof version, "%" PRIu64 ".%zu", *tide_types_version(request->world), count);
    ti_json_string(&request->reply, "types_version", version);
}

static void write_error(tide_json *json, const char *key, const ti_error *error) {
    if (!error->text.length) {
        tide_json_raw(json, key, "null");
        return;
    }
    tide_json_open(json, key, '{');
    ti_json_unsigned(json, "frame", error->frame);
    ti_json_string(json, "message", error->text.data);
    tide_json_close(json, '}');
}

void ti_get_status(ti_request *request) {
    const tide_inspector *inspector = request->inspector;
    tide_json *json = &request->reply;
    ti_json_string(json, "version", TIDE_VERSION);
    ti_json_unsigned(json, "frame", tide_frame(request->world));
    tide_json_float(json, "time", tide_time(request->world));
    ti_json_bool(json, "paused", inspector->paused);
    ti_json_unsigned(json, "entities", tide_count(request->world));
    write_types_version(request);
    if (inspector->snapshot) {
        tide_json_open(json, "snapshot", '{');
        ti_json_unsigned(json, "frame", inspector->snapshot_frame);
        tide_json_close(json, '}');
    } else {
        tide_json_raw(json, "snapshot", "null");
    }
    const ti_errors *errors = &inspector->errors;
    write_error(json, "latest_error", errors->reload.text.length ? &errors->reload : &errors->run);
    write_error(json, "reload_error", &errors->reload);
    write_error(json, "run_error", &errors->run);
    ti_json_unsigned(json, "stalls", inspector->stalls);
    tide_json_float(json, "patience", ti_patience(inspector));
    ti_json_string(json, "undo", ti_undo_label(request->inspector));
    ti_write_recording(request);
}

void ti_get_memory(ti_request *request) {
    tide_json *json = &request->reply;
    ti_json_unsigned(json, "total", tide_memory(request->world, 0));
    tide_json_open(json, "types", '[');
    for (tide_type_id id = 0; (id = tide_type_next(request->world, id));) {
        size_t bytes = tide_memory(request->world, id);
        if (!bytes) continue;
        tide_json_open(json, NULL, '{');
        ti_json_string(json, "type", tide_type_get(request->world, id)->name);
        ti_json_unsigned(json, "bytes", bytes);
        tide_json_close(json, '}');
    }
    tide_json_close(json, ']');
}

void ti_pause(ti_request *request) { request->inspector->paused = true; }

void ti_resume(ti_request *request) {
    request->inspector->paused = false;
    request->inspector->steps = 0;
}

void ti_step(ti_request *request) {
    request->inspector->paused = true;
    request->inspector->steps++;
}

// The old snapshot's memory is not used again, so that it is still whole if this one fails.
void ti_take_snapshot(ti_request *request) {
    tide_snapshot *snapshot = NULL;
    if (!ti_check(request, tide_snapshot_take(request->world, &snapshot))) return;
    tide_snapshot_free(request->inspector->snapshot);
    request->inspector->snapshot = snapshot;
    request->inspector->snapshot_frame = tide_frame(request->world);
}

void ti_restore_snapshot(ti_request *request) {
    if (request->inspector->snapshot)
        ti_check_change(request, tide_restore(request->world, request->inspector->snapshot));
    else
        ti_refuse(request, TI_CONFLICT, "no snapshot has been taken");
}

void ti_clear_error(ti_request *request) { tide_inspector_show_error(request->inspector, NULL); }
void ti_clear_run_error(ti_request *request) { request->inspector->errors.run.text.length = 0; }
void ti_clear_reload_error(ti_request *request) { request->inspector->errors.reload.text.length = 0; }
