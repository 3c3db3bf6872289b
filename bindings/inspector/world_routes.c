// Routes about the world as a whole: its status, timings, systems and memory, and pausing and snapshots.
#include "request.h"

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
    if (inspector->error.length) {
        tide_json_open(json, "latest_error", '{');
        ti_json_unsigned(json, "frame", inspector->error_frame);
        ti_json_string(json, "message", inspector->error.data);
        tide_json_close(json, '}');
    } else {
        tide_json_raw(json, "latest_error", "null");
    }
}

void ti_get_frames(ti_request *request) {
    const tide_inspector *inspector = request->inspector;
    tide_json *json = &request->reply;
    uint64_t end = inspector->frames_timed;
    tide_json_open(json, "frames", '[');
    for (uint64_t i = end > TI_FRAME_HISTORY ? end - TI_FRAME_HISTORY : 0; i < end; i++) {
        tide_json_open(json, NULL, '{');
        ti_json_unsigned(json, "total_us", inspector->frame_times[i % TI_FRAME_HISTORY].frame);
        ti_json_unsigned(json, "systems_us", inspector->frame_times[i % TI_FRAME_HISTORY].systems);
        tide_json_close(json, '}');
    }
    tide_json_close(json, ']');
}

static const char *mode_of(const tide_system_info *info) {
    if (info->native) return "native";
    return info->script.compiled ? "compiled" : "interpreted";
}

void ti_get_systems(ti_request *request) {
    tide_json *json = &request->reply;
    tide_system_info info;
    tide_json_open(json, "systems", '[');
    for (tide_system system = 0; (system = tide_system_next(request->world, system));) {
        if (!tide_system_get(request->world, system, &info)) continue;
        tide_json_open(json, NULL, '{');
        ti_json_unsigned(json, "id", system);
        ti_json_string(json, "name", info.name);
        ti_json_string(json, "phase", tide_phase_name(info.phase));
        ti_json_bool(json, "enabled", info.enabled);
        ti_json_string(json, "mode", mode_of(&info));
        ti_json_string(json, "reason", info.script.reason);
        ti_json_unsigned(json, "entities", info.entities);
        ti_json_unsigned(json, "interpreted", info.script.interpreted);
        tide_json_float(json, "seconds", info.seconds);
        tide_json_close(json, '}');
    }
    tide_json_close(json, ']');
}

void ti_enable_system(ti_request *request) {
    tide_system_info info;
    bool enabled = false;
    if (!tide_system_get(request->world, request->system, &info))
        ti_refuse(request, TI_NOT_FOUND, "there is no system %" PRIu64, request->system);
    else if (ti_read_body(request, tide_type_get(request->world, TIDE_BOOL), &enabled))
        ti_check(request, tide_system_enable(request->world, request->system, enabled));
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
        ti_check(request, tide_restore(request->world, request->inspector->snapshot));
    else
        ti_refuse(request, TI_CONFLICT, "no snapshot has been taken");
}

void ti_clear_error(ti_request *request) { tide_inspector_show_error(request->inspector, NULL); }
