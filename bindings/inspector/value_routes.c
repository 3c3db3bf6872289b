// Routes that read and edit a component, a resource or a link. An edit is made on a copy, which then replaces the
// value: a rejected edit changes nothing, and observers and change filters see an accepted one as they see any set.
#include "links.h"
#include "required.h"
#include "stamps.h"
#include "timers.h"

#include <inttypes.h>
#include <stdio.h>

static tide_string pointer_of(const ti_request *request) { return ti_argument_text(request, "path"); }
static tide_string string_of(const tide_bytes *bytes) { return (tide_string){bytes->data, bytes->length}; }

static const void *stored(const ti_request *request) {
    if (request->target) return tide_linked_id(request->world, request->entity, request->type->id, request->target);
    return ti_stored(request->world, request->entity, request->type).value;
}

static bool is_about_component(const ti_request *request) { return request->entity && !request->target; }

static const void *expect_stored(ti_request *request) {
    const void *value = stored(request);
    if (!value && request->target)
        ti_refuse(request, TI_NOT_FOUND, "entity %" PRIu64 " has no %s link to %" PRIu64, request->entity,
                  request->type->name, request->target);
    else if (!value && request->entity)
        ti_refuse(request, TI_NOT_FOUND, "entity %" PRIu64 " has no %s", request->entity, request->type->name);
    else if (!value)
        ti_refuse(request, TI_NOT_FOUND, "there is no resource %s", request->type->name);
    return value;
}

static bool store(ti_request *request, const void *value) {
    tide_world *world = request->world;
    if (request->target)
        return ti_check_change(request,
                               tide_link_id(world, request->entity, request->type->id, request->target, value));
    return ti_check_change(request, request->entity ? tide_set_id(world, request->entity, request->type->id, value)
                                                    : tide_set_resource_id(world, request->type->id, value));
}

static bool unstore(ti_request *request) {
    tide_world *world = request->world;
    if (request->target)
        return ti_check_change(request, tide_unlink_id(world, request->entity, request->type->id, request->target));
    return ti_check_change(request, request->entity ? tide_remove_id(world, request->entity, request->type->id)
                                                    : tide_remove_resource_id(world, request->type->id));
}

void ti_get_resources(ti_request *request) {
    tide_json_open(&request->reply, "resources", '[');
    for (tide_type_id id = 0; (id = tide_type_next(request->world, id));) {
        const void *value = tide_get_resource_id(request->world, id);
        if (value) ti_show_whole(request, tide_type_get(request->world, id), value);
    }
    tide_json_close(&request->reply, ']');
}

static bool show_place(const ti_walk *walk, tide_place place, tide_string step) {
    (void)step;
    ti_request *request = walk->request;
    uint64_t offset = 0, limit = 0;
    if (!ti_argument_number(request, "offset", &offset) || !ti_argument_limit(request, &limit)) return false;
    ti_json_string(&request->reply, "type", place.type->name);
    ti_show(request, place, pointer_of(request), offset, limit);
    return true;
}

void ti_get_value(ti_request *request) {
    ti_walk walk = {.request = request, .arrive = show_place};
    const void *value = expect_stored(request);
    if (value) ti_follow(&walk, (tide_place){request->type, (void *)value}, pointer_of(request));
}

// One edit of a part. It is the context of its walk.
typedef struct editing {
    tide_string pointer, seen;
    const ti_kept *source; // what to write, in place of the request's body
    ti_undo undo;          // its `text` is where the edit landed
    bool took_out;         // so the last step of that path leads nowhere now
} editing;

// The pointer without its last step.
static tide_string parent_pointer(tide_string pointer) {
    while (pointer.length && pointer.data[--pointer.length] != '/') {}
    return pointer;
}

static bool edit(ti_walk walk, editing *job) {
    ti_request *request = walk.request;
    const void *value = expect_stored(request);
    tide_place copy = {request->type, value ? ti_value_new(request, request->type, value) : NULL};
    if (!copy.value) return false;
    walk.writing = true;
    walk.context = job;
    bool done = ti_resolve_stamps(request, copy, job->pointer, job->seen, &job->undo.text) &&
                ti_follow(&walk, copy, string_of(&job->undo.text));
    tide_string landed = string_of(&job->undo.text);
    done = done && ti_stamps_along(request, copy, job->took_out ? parent_pointer(landed) : landed, &job->undo.stamps) &&
           store(request, copy.value);
    tide_value_free(copy.type, copy.value);
    return done;
}

static void push_undo(ti_request *request, ti_undo *undo, const char *verb) {
    char object[64];
    // The label ends before the first index, which would count from 0 where the page counts from 1.
    size_t length = 0;
    for (const char *path = undo->text.data; length < undo->text.length; length++)
        if (path[length] == '/' && path[length + 1] >= '0' && path[length + 1] <= '9') break;
    snprintf(object, sizeof object, "%s%.*s", request->type->name, (int)length, length ? undo->text.data : "");
    for (char *slash; (slash = strchr(object, '/'));) *slash = '.';
    undo->entity = request->entity;
    undo->other = request->target;
    undo->type = request->type->id;
    ti_undo_push(request, undo, verb, object);
}

static void edit_as_asked(ti_walk walk, const char *verb) {
    ti_request *request = walk.request;
    editing job = {.pointer = pointer_of(request), .seen = ti_argument_text(request, "seen")};
    if (edit(walk, &job)) {
        if (job.seen.data) {
            tide_json_string(&request->reply, "path", job.undo.text.data, job.undo.text.length);
            tide_json_string(&request->reply, "seen", job.undo.stamps.data, job.undo.stamps.length);
        }
        if (job.undo.revert) push_undo(request, &job.undo, verb);
    }
    ti_undo_release(&job.undo);
}

// Aims the request at the value that an edit changed.
static bool aim_at(ti_request *request, const ti_undo *undo) {
    request->entity = undo->entity;
    request->target = undo->other;
    request->type = tide_type_get(request->world, undo->type);
    return request->type || ti_refuse(request, TI_NOT_FOUND, "its type is gone");
}

static bool edit_back(ti_walk walk, const ti_undo *undo) {
    editing job = {.pointer = string_of(&undo->text), .seen = string_of(&undo->stamps), .source = &undo->kept};
    bool done = aim_at(walk.request, undo) && edit(walk, &job);
    ti_undo_release(&job.undo);
    return done;
}

static bool patch_place(const ti_walk *walk, tide_place place, tide_string step);
static bool add_part(const ti_walk *walk, tide_place place, tide_string step);
static bool remove_part(const ti_walk *walk, tide_place place, tide_string step);

static bool put_part_back(ti_request *request, const ti_undo *undo) {
    return edit_back((ti_walk){.request = request, .arrive = patch_place}, undo);
}

static bool add_part_back(ti_request *request, const ti_undo *undo) {
    return edit_back((ti_walk){.request = request, .to_parent = true, .arrive = add_part}, undo);
}

static bool take_part_out(ti_request *request, const ti_undo *undo) {
    return edit_back((ti_walk){.request = request, .to_parent = true, .arrive = remove_part}, undo);
}

static bool read_patch(ti_request *request, tide_place place, const void *before) {
    return ti_read_body(request, place.type, place.value) &&
           ti_expect_readonly_kept(request, place.type, before, place.value);
}

static bool write_kept(ti_request *request, tide_place place, const ti_kept *kept) {
    return !kept->type || ti_check(request, tide_value_assign(place.type, place.value, kept->type, kept->value));
}

static bool patch_place(const ti_walk *walk, tide_place place, tide_string step) {
    (void)step;
    editing *job = walk->context;
    if (job->source) return write_kept(walk->request, place, job->source);
    job->undo.revert = put_part_back;
    ti_parse_number(ti_argument_text(walk->request, "gesture"), &job->undo.gesture);
    return ti_keep(walk->request, &job->undo.kept, place) && read_patch(walk->request, place, job->undo.kept.value);
}

void ti_patch_value(ti_request *request) {
    edit_as_asked((ti_walk){.request = request, .arrive = patch_place}, "editing");
}

// What is added starts as its default, and the body, if there is one, patches that.
static bool fill(ti_request *request, const ti_kept *source, tide_place place) {
    if (source) return write_kept(request, place, source);
    if (!request->body.length) return true;
    void *before = ti_value_new(request, place.type, place.value);
    if (!before) return false;
    bool done = read_patch(request, place, before);
    tide_value_free(place.type, before);
    return done;
}

static bool add_item(ti_request *request, editing *job, tide_place list, tide_string step) {
    size_t index = 0;
    return ti_step_index(request, list, step, tide_list_count(list.type, list.value) + 1, &index) &&
           ti_check(request, tide_list_insert(list.type, list.value, index, NULL)) &&
           fill(request, job->source, (tide_place){list.type->element, tide_list_at(list.type, list.value, index)});
}

static bool add_entry(ti_request *request, editing *job, tide_place map, tide_string step) {
    void *key = ti_step_key(request, map.type, step);
    if (!key) return false;
    bool done = !tide_map_find(map.type, map.value, key) ||
                ti_refuse(request, TI_CONFLICT, "the key '%s' is there already", step.data);
    done = done && ti_expect_usable_key(request, map.type, key) &&
           ti_check(request, tide_map_set(map.type, map.value, key, NULL));
    if (done && map.type->kind == TIDE_KIND_MAP)
        done = fill(request, job->source, (tide_place){map.type->element, tide_map_find(map.type, map.value, key)});
    tide_value_free(map.type->key, key);
    return done;
}

static bool switch_case(ti_request *request, editing *job, tide_place variant, tide_string step) {
    const tide_field *next = ti_step_field(request, variant.type, step);
    job->undo.revert = put_part_back;
    job->undo.text.length = parent_pointer(string_of(&job->undo.text)).length;
    return next && ti_expect_writable(request, &next->attributes, next->name) &&
           ti_keep(request, &job->undo.kept, variant) &&
           ti_check(request, tide_variant_set(variant.type, variant.value, next - variant.type->fields, NULL)) &&
           fill(request, NULL, (tide_place){next->type, (char *)variant.value + next->offset});
}

// Changes one flag alone, so that the others keep whatever the game has made of them.
static bool switch_flag(ti_request *request, editing *job, tide_place flags, tide_string step, bool on) {
    const tide_member *member = tide_member_find(flags.type, step.data);
    if (!member) return ti_refuse(request, TI_NOT_FOUND, "%s has no flag '%s'", flags.type->name, step.data);
    uint64_t old = (uint64_t)tide_integer_get(flags.type, flags.value), bit = (uint64_t)member->value;
    if (on == ((old & bit) != 0)) job->undo.revert = NULL;
    return ti_expect_writable(request, &member->attributes, member->name) &&
           ti_check(request, tide_integer_set(flags.type, flags.value, (int64_t)(on ? old | bit : old & ~bit)));
}

static bool add_part(const ti_walk *walk, tide_place place, tide_string step) {
    ti_request *request = walk->request;
    editing *job = walk->context;
    job->undo.revert = take_part_out;
    switch (place.type->kind) {
    case TIDE_KIND_LIST: return add_item(request, job, place, step);
    case TIDE_KIND_MAP:
    case TIDE_KIND_SET: return add_entry(request, job, place, step);
    case TIDE_KIND_VARIANT: return switch_case(request, job, place, step);
    case TIDE_KIND_FLAGS: return switch_flag(request, job, place, step, true);
    default: return ti_refuse(request, TI_REJECTED, "nothing can be added to a %s", place.type->name);
    }
}

static bool take_whole_out(ti_request *request, const ti_undo *undo) {
    return aim_at(request, undo) && expect_stored(request) && unstore(request) && ti_relink(request, undo) &&
           ti_remove_required(request, undo->entity, &undo->brought);
}

static bool add_whole(ti_request *request, const ti_kept *source) {
    const tide_type *type = request->type;
    if (stored(request)) return ti_refuse(request, TI_CONFLICT, "%s is there already", type->name);
    void *value = ti_expect_writable(request, &type->attributes, type->name) ? ti_value_new(request, type, NULL) : NULL;
    if (!value) return false;
    bool done = fill(request, source, (tide_place){type, value});
    if (source && is_about_component(request))
        done = done && ti_set_exactly(request, request->entity, &(tide_component){type->id, value}, 1);
    else
        done = done && store(request, value);
    tide_value_free(type, value);
    return done;
}

void ti_add_value(ti_request *request) {
    if (pointer_of(request).length) {
        edit_as_asked((ti_walk){.request = request, .to_parent = true, .arrive = add_part}, "adding");
        return;
    }
    ti_undo undo = {.revert = take_whole_out};
    tide_component added = {request->type->id, NULL};
    bool kept = is_about_component(request) ? ti_list_required(request, request->entity, &added, 1, &undo.brought)
                                            : ti_keep_displaced_links(request, &undo);
    if (kept && add_whole(request, NULL)) push_undo(request, &undo, "adding");
    ti_undo_release(&undo);
}

static bool remove_item(ti_request *request, editing *job, tide_place list, tide_string step) {
    size_t index = 0;
    return ti_step_index(request, list, step, tide_list_count(list.type, list.value), &index) &&
           ti_keep(request, &job->undo.kept,
                   (tide_place){list.type->element, tide_list_at(list.type, list.value, index)}) &&
           ti_check(request, tide_list_remove(list.type, list.value, index));
}

static bool remove_entry(ti_request *request, editing *job, tide_place map, tide_string step) {
    void *key = ti_step_key(request, map.type, step);
    if (!key) return false;
    tide_place entry = {map.type->element, tide_map_find(map.type, map.value, key)};
    bool done = entry.value || ti_refuse(request, TI_NOT_FOUND, "this %s has no key '%s'", map.type->name, step.data);
    done = done && (!entry.type || ti_keep(request, &job->undo.kept, entry)) &&
           ti_check(request, tide_map_remove(map.type, map.value, key));
    tide_value_free(map.type->key, key);
    return done;
}

static bool remove_part(const ti_walk *walk, tide_place place, tide_string step) {
    ti_request *request = walk->request;
    editing *job = walk->context;
    job->undo.revert = add_part_back;
    job->took_out = true;
    switch (place.type->kind) {
    case TIDE_KIND_LIST: return remove_item(request, job, place, step);
    case TIDE_KIND_MAP:
    case TIDE_KIND_SET: return remove_entry(request, job, place, step);
    case TIDE_KIND_FLAGS: return switch_flag(request, job, place, step, false);
    default: return ti_refuse(request, TI_REJECTED, "nothing can be removed from a %s", place.type->name);
    }
}

static bool add_whole_back(ti_request *request, const ti_undo *undo) {
    return aim_at(request, undo) && add_whole(request, &undo->kept) &&
           (!stored(request) || ti_restart_timers(request, undo));
}

void ti_remove_value(ti_request *request) {
    const tide_type *type = request->type;
    if (pointer_of(request).length) {
        edit_as_asked((ti_walk){.request = request, .to_parent = true, .arrive = remove_part}, "removing");
        return;
    }
    ti_undo undo = {.revert = add_whole_back};
    tide_place whole = {type, (void *)expect_stored(request)};
    if (whole.value && ti_expect_writable(request, &type->attributes, type->name) &&
        ti_keep(request, &undo.kept, whole) &&
        (!is_about_component(request) || ti_keep_removal_timer(request, &undo)) && unstore(request))
        push_undo(request, &undo, "removing");
    ti_undo_release(&undo);
}
