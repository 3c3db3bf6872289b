// Keeps the recent times of frames and systems, and answers the routes about them.
//
// A frame's times are the growth of the systems' totals between two polls. So they hold whatever the host ran in
// between, such as several steps after a rollback.
#include "undo.h"

#include <inttypes.h>

enum { PROFILED_FRAMES = 30, MOST_LINES = 5 };

// Timing the lines of a large world can take a second a frame, and then one frame tells enough.
#define PROFILED_SECONDS 0.5

typedef struct account {
    tide_system system;
    uint64_t reading; // the latest that found it
    double total;
    uint64_t frames;
    float recent[TI_AVERAGED_FRAMES]; // a ring of seconds
} account;

// Where the system's account is, or would go.
static size_t account_index(const ti_times *times, tide_system system) {
    size_t low = 0, high = TI_COUNT(account, times->systems);
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (TI_ITEMS(account, times->systems)[middle].system < system)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

// Opens one for a new system. NULL when out of memory.
static account *account_of(ti_times *times, tide_system system) {
    size_t count = TI_COUNT(account, times->systems), index = account_index(times, system);
    bool known = index < count && TI_ITEMS(account, times->systems)[index].system == system;
    if (!known && !tide_bytes_append(&times->systems, NULL, sizeof(account))) return NULL;
    account *at = &TI_ITEMS(account, times->systems)[index];
    if (known) return at;
    memmove(at + 1, at, (count - index) * sizeof(account));
    *at = (account){.system = system};
    return at;
}

static void close_unread_accounts(ti_times *times) {
    account *all = TI_ITEMS(account, times->systems);
    size_t kept = 0;
    for (size_t i = 0; i < TI_COUNT(account, times->systems); i++)
        if (all[i].reading == times->readings && kept++ != i) all[kept - 1] = all[i];
    times->systems.length = kept * sizeof(account);
}

void ti_read_times(tide_inspector *inspector, bool stepped) {
    ti_times *times = &inspector->times;
    double sum = 0;
    tide_system_info info;
    times->readings++;
    for (tide_system system = 0; (system = tide_system_next(inspector->world, system));) {
        account *of = account_of(times, system);
        if (!of || !tide_system_get(inspector->world, system, &info)) continue;
        double seconds = info.total.seconds > of->total ? info.total.seconds - of->total : 0;
        of->total = info.total.seconds;
        of->reading = times->readings;
        if (!stepped) continue;
        sum += seconds;
        // Timing the lines slows the systems, and not all by as much.
        if (!times->to_profile) of->recent[of->frames++ % TI_AVERAGED_FRAMES] = (float)seconds;
        // A host may tell of an error only once, or not at all.
        if (info.error && seconds > 0 && !inspector->errors.raised) tide_inspector_show_error(inspector, info.error);
    }
    close_unread_accounts(times);
    if (!stepped) return;
    times->frames[times->frame_count++ % TI_FRAME_HISTORY] =
        (ti_frame_time){(uint64_t)(inspector->gap * 1e6), (uint64_t)(sum * 1e6)};
    if (!times->to_profile) return;
    times->profiled_seconds += sum;
    if (times->profiled_seconds > PROFILED_SECONDS) times->to_profile = 1;
    if (!--times->to_profile) tide_profile(inspector->world, false);
}

void ti_profile(ti_request *request) {
    ti_times *times = &request->inspector->times;
    if (tide_is_profiling(request->world) && !times->to_profile) return; // the host has it on, and keeps it
    times->to_profile = PROFILED_FRAMES;
    times->profiled_seconds = 0;
    tide_profile(request->world, true);
}

void ti_get_frames(ti_request *request) {
    const ti_times *times = &request->inspector->times;
    tide_json *json = &request->reply;
    uint64_t end = times->frame_count;
    tide_json_open(json, "frames", '[');
    for (uint64_t i = end > TI_FRAME_HISTORY ? end - TI_FRAME_HISTORY : 0; i < end; i++) {
        tide_json_open(json, NULL, '{');
        ti_json_unsigned(json, "total_us", times->frames[i % TI_FRAME_HISTORY].frame);
        ti_json_unsigned(json, "systems_us", times->frames[i % TI_FRAME_HISTORY].systems);
        tide_json_close(json, '}');
    }
    tide_json_close(json, ']');
}

static double mean_seconds(const account *of) {
    size_t count = !of ? 0 : of->frames < TI_AVERAGED_FRAMES ? (size_t)of->frames : TI_AVERAGED_FRAMES;
    double sum = 0;
    for (size_t i = 0; i < count; i++) sum += of->recent[i];
    return count ? sum / (double)count : 0;
}

static const char *mode_of(const tide_system_info *info) {
    if (info->native) return "native";
    return info->script.compiled ? "compiled" : "interpreted";
}

static void write_lines(tide_json *json, const tide_script_info *script) {
    tide_json_open(json, "lines", '[');
    for (size_t i = 0; i < script->line_count && i < MOST_LINES && script->lines[i].share > 0; i++) {
        tide_json_open(json, NULL, '{');
        ti_json_string(json, "source", script->lines[i].source);
        tide_json_integer(json, "line", script->lines[i].line, false);
        tide_json_float(json, "share", script->lines[i].share);
        tide_json_close(json, '}');
    }
    tide_json_close(json, ']');
}

static void write_system(ti_request *request, tide_system system, double all_seconds) {
    tide_json *json = &request->reply;
    tide_system_info info;
    if (!tide_system_get(request->world, system, &info)) return;
    double mean = mean_seconds(account_of(&request->inspector->times, system));
    tide_json_open(json, NULL, '{');
    ti_json_unsigned(json, "id", system);
    ti_json_string(json, "name", info.name);
    ti_json_string(json, "phase", info.phase_name);
    ti_json_bool(json, "enabled", info.enabled);
    ti_json_string(json, "mode", mode_of(&info));
    ti_json_string(json, "tier", info.script.tier);
    ti_json_string(json, "reason", info.script.reason);
    ti_json_string(json, "error", info.error);
    ti_json_unsigned(json, "entities", info.entities);
    ti_json_unsigned(json, "interpreted", info.script.interpreted);
    ti_json_unsigned(json, "runs", info.runs);
    tide_json_float(json, "seconds", info.seconds);
    tide_json_float(json, "mean_seconds", mean);
    tide_json_float(json, "share", all_seconds > 0 ? mean / all_seconds : 0);
    write_lines(json, &info.script);
    tide_json_close(json, '}');
}

static void write_phases(ti_request *request) {
    tide_json *json = &request->reply;
    tide_phase_info info;
    tide_json_open(json, "phases", '[');
    for (tide_phase phase = TIDE_NO_PHASE; (phase = tide_phase_next(request->world, phase)) != TIDE_NO_PHASE;) {
        if (!tide_phase_get(request->world, phase, &info)) continue;
        tide_json_open(json, NULL, '{');
        ti_json_unsigned(json, "id", phase);
        ti_json_string(json, "name", info.name);
        ti_json_bool(json, "enabled", info.enabled);
        ti_json_bool(json, "fixed", info.fixed);
        ti_json_bool(json, "presentation", info.presentation);
        ti_json_bool(json, "conditional", info.conditional);
        tide_json_close(json, '}');
    }
    tide_json_close(json, ']');
}

void ti_get_systems(ti_request *request) {
    const ti_times *times = &request->inspector->times;
    double all_seconds = 0;
    for (size_t i = 0; i < TI_COUNT(account, times->systems); i++)
        all_seconds += mean_seconds(&TI_ITEMS(account, times->systems)[i]);
    tide_json_open(&request->reply, "systems", '[');
    for (tide_system system = 0; (system = tide_system_next(request->world, system));)
        write_system(request, system, all_seconds);
    tide_json_close(&request->reply, ']');
    write_phases(request);
    ti_json_bool(&request->reply, "profiling", tide_is_profiling(request->world));
}

static bool switch_system_back(ti_request *request, const ti_undo *undo) {
    return ti_check(request, tide_system_enable(request->world, undo->id, undo->was_on));
}

void ti_enable_system(ti_request *request) {
    tide_system_info info;
    bool enabled = false;
    if (!tide_system_get(request->world, request->id, &info))
        ti_refuse(request, TI_NOT_FOUND, "there is no system %" PRIu64, request->id);
    else if (ti_read_bool(request, &enabled) &&
             ti_check(request, tide_system_enable(request->world, request->id, enabled)))
        ti_undo_push(request, &(ti_undo){.revert = switch_system_back, .id = request->id, .was_on = info.enabled},
                     "switching the system", info.name);
}

static bool switch_phase_back(ti_request *request, const ti_undo *undo) {
    return ti_check(request, tide_phase_enable(request->world, (tide_phase)undo->id, undo->was_on));
}

void ti_enable_phase(ti_request *request) {
    tide_phase phase = request->id < TIDE_NO_PHASE ? (tide_phase)request->id : TIDE_NO_PHASE;
    tide_phase_info info;
    bool enabled = false;
    if (!tide_phase_get(request->world, phase, &info))
        ti_refuse(request, TI_NOT_FOUND, "there is no phase %" PRIu64, request->id);
    else if (ti_read_bool(request, &enabled) && ti_check(request, tide_phase_enable(request->world, phase, enabled)))
        ti_undo_push(request, &(ti_undo){.revert = switch_phase_back, .id = phase, .was_on = info.enabled},
                     "switching the phase", info.name);
}
