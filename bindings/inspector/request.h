// One request to a JSON route, with HTTP left behind, and the routes that answer it.
#ifndef TIDE_INSPECTOR_REQUEST_H
#define TIDE_INSPECTOR_REQUEST_H

#include "json.h"
#include "state.h"

typedef enum ti_code {
    TI_OK = 200,
    TI_BAD_REQUEST = 400,
    TI_FORBIDDEN = 403,
    TI_NOT_FOUND = 404,
    TI_BAD_METHOD = 405,
    TI_CONFLICT = 409,
    TI_TOO_LARGE = 413,
    TI_REJECTED = 422,
    TI_NO_MEMORY = 503,
} ti_code;

enum { TI_MAX_ARGUMENTS = 40, TI_DEFAULT_LIMIT = 100, TI_MAX_LIMIT = 1000 };

typedef struct ti_argument {
    const char *name;
    tide_string value; // followed by a zero byte
} ti_argument;

typedef struct ti_request {
    tide_inspector *inspector;
    tide_world *world;
    const char *method;
    const char *route; // what follows "api/"
    ti_argument arguments[TI_MAX_ARGUMENTS];
    size_t argument_count;
    tide_string body;

    // Taken from the route. The entity is alive and the type is a struct.
    tide_entity entity;
    tide_entity target; // of the entity's link
    uint64_t id;        // of a system, a phase, a timer or a plot
    const tide_type *type;

    ti_code code;
    tide_json reply;  // a route writes the members of one object
    char error[1024]; // sent in place of the reply, unless the code is TI_OK
} ti_request;

// Finds the route and runs it, which leaves a whole reply or an error.
void ti_answer(ti_request *request);

// Returns false. The first refusal is the one that is sent.
bool ti_refuse(ti_request *request, ti_code code, const char *format, ...) TIDE_PRINTF(3);

// Whether a call succeeded; if not, refuses with the world's message.
bool ti_check(ti_request *request, tide_status status);

// The same for a call that fires observers. Their error does not undo the change, so it becomes the latest error.
bool ti_check_change(ti_request *request, tide_status status);

// `data` is NULL if the argument is not given.
tide_string ti_argument_text(const ti_request *request, const char *name);

// These refuse the request if they fail. The first leaves `number` alone if the argument is not given.
bool ti_argument_number(ti_request *request, const char *name, uint64_t *number);
bool ti_expect_arguments(ti_request *request, const char *known); // "a, b": none but these
bool ti_argument_limit(ti_request *request, uint64_t *limit);
bool ti_read_body(ti_request *request, const tide_type *type, void *value);
bool ti_read_bool(ti_request *request, bool *value);
bool ti_expect_alive(ti_request *request, tide_entity entity);
const tide_type *ti_expect_struct(ti_request *request, const char *name);

// Refuses the request when out of memory.
bool ti_append(ti_request *request, tide_bytes *bytes, tide_string text);

// Decimal digits only.
bool ti_parse_number(tide_string text, uint64_t *number);

tide_string ti_text(const char *string);
bool ti_text_is(tide_string text, const char *string);

// Routes, by the file that has them.
void ti_get_status(ti_request *request);
void ti_get_memory(ti_request *request);
void ti_pause(ti_request *request);
void ti_resume(ti_request *request);
void ti_step(ti_request *request);
void ti_take_snapshot(ti_request *request);
void ti_restore_snapshot(ti_request *request);
void ti_clear_error(ti_request *request);
void ti_clear_run_error(ti_request *request);
void ti_clear_reload_error(ti_request *request);

void ti_get_frames(ti_request *request);
void ti_get_systems(ti_request *request);
void ti_enable_system(ti_request *request);
void ti_enable_phase(ti_request *request);
void ti_profile(ti_request *request);

void ti_write_recording(ti_request *request); // a member of the status
void ti_set_recording(ti_request *request);
void ti_set_recording_budget(ti_request *request);
void ti_set_pause_on_error(ti_request *request);
void ti_rewind(ti_request *request);

void ti_get_plots(ti_request *request);
void ti_add_plot(ti_request *request);
void ti_remove_plot(ti_request *request);

void ti_get_map(ti_request *request);

void ti_undo_last(ti_request *request);

void ti_get_types(ti_request *request);

void ti_list_entities(ti_request *request);
void ti_get_lineage(ti_request *request);
void ti_get_entity(ti_request *request);
void ti_spawn(ti_request *request);
void ti_clone(ti_request *request);
void ti_set_name(ti_request *request);
void ti_set_parent(ti_request *request);
void ti_enable_entity(ti_request *request);

void ti_destroy(ti_request *request);

void ti_get_links(ti_request *request);

void ti_get_timers(ti_request *request);
void ti_start_timer(ti_request *request);
void ti_move_timer(ti_request *request);
void ti_cancel_timer(ti_request *request);

// These serve a component, with no entity a resource, and with a target a link.
void ti_get_resources(ti_request *request);
void ti_get_value(ti_request *request);
void ti_patch_value(ti_request *request);
void ti_add_value(ti_request *request);
void ti_remove_value(ti_request *request);

#endif
