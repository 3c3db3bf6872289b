// The table of routes, and how routes read their input and refuse it. docs/inspector.md is the contract.
#include "request.h"

#include "private/direct.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

// In a pattern, '#' is an entity, '>' its link's target, '@' another id, and '*' a type's name, which takes the rest of
// the route.
static const struct route {
    const char *method, *pattern;
    void (*run)(ti_request *request);
} routes[] = {
    {"GET", "status", ti_get_status},
    {"GET", "frames", ti_get_frames},
    {"GET", "memory", ti_get_memory},
    {"GET", "types", ti_get_types},
    {"GET", "systems", ti_get_systems},
    {"PUT", "systems/@/enabled", ti_enable_system},
    {"PUT", "phases/@/enabled", ti_enable_phase},
    {"GET", "timers", ti_get_timers},
    {"PUT", "timers/@/seconds", ti_move_timer},
    {"DELETE", "timers/@", ti_cancel_timer},
    {"POST", "pause", ti_pause},
    {"POST", "resume", ti_resume},
    {"POST", "step", ti_step},
    {"POST", "snapshot", ti_take_snapshot},
    {"POST", "restore", ti_restore_snapshot},
    {"DELETE", "error", ti_clear_error},
    {"DELETE", "error/run", ti_clear_run_error},
    {"DELETE", "error/reload", ti_clear_reload_error},
    {"POST", "profile", ti_profile},
    {"PUT", "recording/on", ti_set_recording},
    {"PUT", "recording/budget", ti_set_recording_budget},
    {"PUT", "recording/pause_on_error", ti_set_pause_on_error},
    {"POST", "rewind", ti_rewind},
    {"POST", "undo", ti_undo_last},
    {"GET", "plots", ti_get_plots},
    {"POST", "plots", ti_add_plot},
    {"DELETE", "plots/@", ti_remove_plot},
    {"GET", "map", ti_get_map},
    {"GET", "entities", ti_list_entities},
    {"POST", "entities", ti_spawn},
    {"GET", "entities/#", ti_get_entity},
    {"DELETE", "entities/#", ti_destroy},
    {"GET", "entities/#/lineage", ti_get_lineage},
    {"POST", "entities/#/clone", ti_clone},
    {"PUT", "entities/#/name", ti_set_name},
    {"PUT", "entities/#/parent", ti_set_parent},
    {"PUT", "entities/#/enabled", ti_enable_entity},
    {"GET", "entities/#/timers", ti_get_timers},
    {"POST", "entities/#/timers", ti_start_timer},
    {"GET", "entities/#/links", ti_get_links},
    {"GET", "entities/#/links/>/*", ti_get_value},
    {"PATCH", "entities/#/links/>/*", ti_patch_value},
    {"POST", "entities/#/links/>/*", ti_add_value},
    {"DELETE", "entities/#/links/>/*", ti_remove_value},
    {"GET", "entities/#/components/*", ti_get_value},
    {"PATCH", "entities/#/components/*", ti_patch_value},
    {"POST", "entities/#/components/*", ti_add_value},
    {"DELETE", "entities/#/components/*", ti_remove_value},
    {"GET", "resources", ti_get_resources},
    {"GET", "resources/*", ti_get_value},
    {"PATCH", "resources/*", ti_patch_value},
    {"POST", "resources/*", ti_add_value},
    {"DELETE", "resources/*", ti_remove_value},
};

static bool matches(const char *pattern, const char *route, uint64_t ids[2], const char **name) {
    for (; *pattern; pattern++) {
        if (*pattern == '*') {
            *name = route;
            return true;
        }
        if (strchr("#>@", *pattern)) {
            size_t length = strcspn(route, "/");
            if (!ti_parse_number((tide_string){route, length}, &ids[*pattern == '>'])) return false;
            route += length;
        } else if (*route++ != *pattern) {
            return false;
        }
    }
    return !*route;
}

static bool expect_no_stall(ti_request *request) {
    uint64_t known = request->inspector->stalls;
    if (!ti_argument_number(request, "stalls", &known)) return false;
    return known == request->inspector->stalls ||
           ti_refuse(request, TI_CONFLICT, "the game was not responding when this was asked, so it was not done");
}

static void run(ti_request *request, const struct route *route, const uint64_t ids[2], const char *name) {
    if (!expect_no_stall(request)) return;
    request->id = ids[0];
    if (strchr(route->pattern, '#') && !ti_expect_alive(request, request->entity = ids[0])) return;
    if (strchr(route->pattern, '>') && !ti_expect_alive(request, request->target = ids[1])) return;
    if (name) {
        request->type = ti_expect_struct(request, name);
        // With `path` misspelt, a DELETE would remove the whole component.
        if (!request->type || !ti_expect_arguments(request, "path, offset, limit, stamps, seen, gesture")) return;
        if (request->type->attributes.relation != (request->target != 0)) {
            ti_refuse(request, TI_NOT_FOUND, "%s is %s relation", name, request->target ? "not a" : "a");
            return;
        }
    }
    tide_json_open(&request->reply, NULL, '{');
    // What an observer defers may restore the state or replace a type, so it waits until the route is done with them.
    tide_deferred_hold(request->world);
    route->run(request);
    ti_check_change(request, tide_deferred_release(request->world, TIDE_OK));
    tide_json_close(&request->reply, '}');
}

void ti_answer(ti_request *request) {
    bool known = false;
    for (size_t i = 0; i < sizeof routes / sizeof *routes; i++) {
        uint64_t ids[2] = {0};
        const char *name = NULL;
        if (!matches(routes[i].pattern, request->route, ids, &name)) continue;
        known = true;
        if (strcmp(routes[i].method, request->method) != 0) continue;
        run(request, &routes[i], ids, name);
        return;
    }
    if (known)
        ti_refuse(request, TI_BAD_METHOD, "api/%s does not take %s", request->route, request->method);
    else
        ti_refuse(request, TI_NOT_FOUND, "there is no route api/%s; entities and systems go by their numeric ids",
                  request->route);
}

bool ti_refuse(ti_request *request, ti_code code, const char *format, ...) {
    if (request->code != TI_OK) return false;
    request->code = code;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(request->error, sizeof request->error, format, arguments);
    va_end(arguments);
    return false;
}

bool ti_check(ti_request *request, tide_status status) {
    if (status == TIDE_OK || status == TIDE_ABSENT) return true;
    ti_code code = TI_REJECTED;
    if (status == TIDE_BUSY) code = TI_CONFLICT;
    if (status == TIDE_NO_MEMORY) code = TI_NO_MEMORY;
    return ti_refuse(request, code, "%s", tide_error(request->world));
}

bool ti_check_change(ti_request *request, tide_status status) {
    if (status != TIDE_FAILED) return ti_check(request, status);
    tide_inspector_show_error(request->inspector, tide_error(request->world));
    return true;
}

bool ti_append(ti_request *request, tide_bytes *bytes, tide_string text) {
    return tide_bytes_append(bytes, text.data, text.length) || ti_refuse(request, TI_NO_MEMORY, "out of memory");
}

tide_string ti_text(const char *string) { return (tide_string){string, strlen(string)}; }

bool ti_text_is(tide_string text, const char *string) {
    return text.length == strlen(string) && (!text.length || memcmp(text.data, string, text.length) == 0);
}

bool ti_parse_number(tide_string text, uint64_t *number) {
    uint64_t value = 0;
    for (size_t i = 0; i < text.length; i++) {
        unsigned digit = (unsigned)(text.data[i] - '0');
        if (digit > 9 || value > (UINT64_MAX - digit) / 10) return false;
        value = value * 10 + digit;
    }
    *number = value;
    return text.length > 0;
}

tide_string ti_argument_text(const ti_request *request, const char *name) {
    for (size_t i = 0; i < request->argument_count; i++)
        if (strcmp(request->arguments[i].name, name) == 0) return request->arguments[i].value;
    return (tide_string){0};
}

bool ti_expect_arguments(ti_request *request, const char *known) {
    for (size_t i = 0; i < request->argument_count; i++) {
        const char *name = request->arguments[i].name, *word = known;
        if (strcmp(name, "stalls") == 0) continue; // which every route takes
        while (*word && !ti_text_is((tide_string){word, strcspn(word, ",")}, name)) {
            word += strcspn(word, ",");
            word += strspn(word, ", ");
        }
        if (!*word) return ti_refuse(request, TI_BAD_REQUEST, "there is no argument '%s' (there are %s)", name, known);
    }
    return true;
}

bool ti_argument_number(ti_request *request, const char *name, uint64_t *number) {
    tide_string text = ti_argument_text(request, name);
    if (!text.data || ti_parse_number(text, number)) return true;
    return ti_refuse(request, TI_BAD_REQUEST, "%s must be a whole number, not '%s'", name, text.data);
}

bool ti_argument_limit(ti_request *request, uint64_t *limit) {
    *limit = TI_DEFAULT_LIMIT;
    if (!ti_argument_number(request, "limit", limit)) return false;
    if (*limit >= 1 && *limit <= TI_MAX_LIMIT) return true;
    return ti_refuse(request, TI_BAD_REQUEST, "limit must be from 1 to %d, not %" PRIu64, TI_MAX_LIMIT, *limit);
}

bool ti_read_body(ti_request *request, const tide_type *type, void *value) {
    if (!request->body.length) return ti_refuse(request, TI_BAD_REQUEST, "the body must hold a %s", type->name);
    return ti_check(request, tide_value_from_json(type, value, request->body.data, request->body.length));
}

bool ti_read_bool(ti_request *request, bool *value) {
    return ti_read_body(request, tide_type_get(request->world, TIDE_BOOL), value);
}

bool ti_expect_alive(ti_request *request, tide_entity entity) {
    return tide_alive(request->world, entity) ||
           ti_refuse(request, TI_NOT_FOUND, "entity %" PRIu64 " is not alive", entity);
}

const tide_type *ti_expect_struct(ti_request *request, const char *name) {
    const tide_type *type = tide_type_get(request->world, tide_type_find(request->world, name));
    if (type && type->kind == TIDE_KIND_STRUCT) return type;
    ti_refuse(request, TI_NOT_FOUND, "there is no struct named '%s'", name);
    return NULL;
}
