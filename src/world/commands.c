// Command buffers: one typed stream of deferred changes. Recording reads only the world's types and heap, so a worker
// thread may do it.
//
// To add a command, add its action, a public call that records it, and its case in carry_out. Stand-ins in `entity`,
// in `other` and inside the value have been replaced by real ids when that case runs.
#include "world/links.h"
#include "world/query.h"
#include "world/stage.h"
#include "world/timers.h"

#include <tide/commands.h>

// The components of a SPAWN follow it as PARTs. The actions from PART on have a type.
typedef enum action {
    SPAWN,
    DESTROY,
    DESTROY_AFTER,
    SET_PARENT,
    DISABLE,
    ENABLE,
    PART,
    SET,
    REMOVE,
    REMOVE_AFTER,
    LINK,
    UNLINK,
    SET_RESOURCE,
    REMOVE_RESOURCE,
    SEND,
    SEND_AFTER
} action;

enum { INLINE_SIZE = 32 };

typedef struct command {
    _Alignas(TD_ALIGN) char room[INLINE_SIZE]; // holds a small plain value
    void *boxed;                               // holds any other
    const tide_type *held;                     // the value's type, retained in case it migrates; NULL for no value
    tide_entity entity, other;                 // `other` is the second entity of a relation, such as the parent
    double seconds;                            // of a timer
    tide_type_id type;
    action action;
} command;

struct tide_commands {
    tide_world *world;
    tide_commands *next;
    bool listed, applying, freed;
    TD_ARRAY(command) recorded;
    TD_ARRAY(tide_entity) spawned; // by the last apply
    // Stand-in numbers keep rising from one apply to the next, so that an old stand-in names no new entity.
    uint32_t first_spawned, first_pending, next_stand_in;
};

// No live entity has this generation.
static const tide_entity STAND_IN = (tide_entity)TD_GENERATIONS << 32;

tide_commands *td_commands_new(tide_world *world) {
    tide_commands *commands = td_alloc_zero(&world->heap, sizeof *commands);
    if (commands) commands->world = world;
    return commands;
}

tide_commands *tide_commands_new(tide_world *world) {
    tide_commands *commands = td_require_writable(world) == TIDE_OK ? td_commands_new(world) : NULL;
    if (!commands) return NULL;
    commands->listed = true;
    commands->next = world->buffers;
    return world->buffers = commands;
}

static void drop_value(const command *c) {
    if (c->boxed) tide_value_free(c->held, c->boxed);
    if (c->held) td_type_release(c->held);
}

void tide_commands_free(tide_commands *commands) {
    if (commands && commands->listed) td_commands_free(commands);
}

void td_commands_free(tide_commands *commands) {
    tide_world *world = commands->world;
    commands->freed = true;
    if (commands->applying) return;
    if (commands->listed) {
        tide_commands **link = &world->buffers;
        while (*link != commands) link = &(*link)->next;
        *link = commands->next;
    }
    for (size_t i = 0; i < commands->recorded.count; i++) drop_value(&commands->recorded.items[i]);
    TD_RELEASE(&world->heap, commands->recorded);
    TD_RELEASE(&world->heap, commands->spawned);
    td_free(&world->heap, commands, sizeof *commands);
}

bool td_commands_hold(const tide_world *world, tide_type_id type) {
    for (const tide_commands *commands = world->buffers; commands; commands = commands->next)
        for (size_t i = 0; i < commands->recorded.count; i++)
            if (commands->recorded.items[i].type == type) return true;
    return false;
}

// For an action that has a type. NULL, with a message, if the type does not suit it.
static const tide_type *type_of_command(tide_world *world, const command *c) {
    if (c->action == LINK || c->action == UNLINK) return td_require_relation(world, c->type);
    return td_require_struct(world, c->type,
                             c->action >= SEND           ? "event"
                             : c->action >= SET_RESOURCE ? "resource"
                                                         : "component");
}

static tide_status record(tide_commands *commands, command c, const void *value) {
    if (!commands) return TIDE_NO_MEMORY;
    tide_world *world = commands->world;
    const tide_type *found = c.action >= PART ? type_of_command(world, &c) : NULL;
    if (c.action >= PART && !found) return TIDE_INVALID;
    if (!TD_RESERVE(&world->heap, commands->recorded, commands->recorded.count + 1)) return TIDE_NO_MEMORY;
    if (found && value && found->plain && found->size <= INLINE_SIZE && found->align <= TD_ALIGN) {
        memcpy(c.room, value, found->size);
    } else if (found && value) {
        c.boxed = tide_value_new(found, value);
        if (!c.boxed) return TIDE_NO_MEMORY;
    }
    if (found && value) c.held = td_type_retain(found);
    commands->recorded.items[commands->recorded.count++] = c;
    return TIDE_OK;
}

tide_entity tide_commands_spawn_with(tide_commands *commands, const tide_component *components, size_t count) {
    if (!commands) return 0;
    td_heap *heap = &commands->world->heap;
    size_t before = commands->recorded.count, pending = commands->next_stand_in - commands->first_pending;
    tide_status status = TD_RESERVE(heap, commands->spawned, pending + 1) ? TIDE_OK : TIDE_NO_MEMORY;
    if (count && !components) {
        td_fail(heap, TIDE_INVALID, "%zu components were given as NULL", count);
        return 0;
    }
    if (status == TIDE_OK) status = record(commands, (command){.action = SPAWN}, NULL);
    for (size_t i = 0; i < count && status == TIDE_OK; i++)
        status = record(commands, (command){.action = PART, .type = components[i].type}, components[i].value);
    if (status == TIDE_OK) return STAND_IN + commands->next_stand_in++;
    while (commands->recorded.count > before) drop_value(&commands->recorded.items[--commands->recorded.count]);
    return 0;
}

tide_entity tide_commands_spawn(tide_commands *commands) { return tide_commands_spawn_with(commands, NULL, 0); }

tide_status tide_commands_set_parent(tide_commands *commands, tide_entity entity, tide_entity parent) {
    return record(commands, (command){.action = SET_PARENT, .entity = entity, .other = parent}, NULL);
}

tide_status tide_commands_link(tide_commands *commands, tide_entity source, tide_type_id relation, tide_entity target,
                               const void *value) {
    return record(commands, (command){.action = LINK, .entity = source, .other = target, .type = relation}, value);
}

tide_status tide_commands_unlink(tide_commands *commands, tide_entity source, tide_type_id relation,
                                 tide_entity target) {
    return record(commands, (command){.action = UNLINK, .entity = source, .other = target, .type = relation}, NULL);
}

tide_status tide_commands_disable(tide_commands *commands, tide_entity entity) {
    return record(commands, (command){.action = DISABLE, .entity = entity}, NULL);
}

tide_status tide_commands_enable(tide_commands *commands, tide_entity entity) {
    return record(commands, (command){.action = ENABLE, .entity = entity}, NULL);
}

tide_status tide_commands_send(tide_commands *commands, tide_entity target, tide_type_id type, const void *value) {
    return record(commands, (command){.action = SEND, .entity = target, .type = type}, value);
}

tide_status tide_commands_destroy(tide_commands *commands, tide_entity entity) {
    return record(commands, (command){.action = DESTROY, .entity = entity}, NULL);
}

tide_status tide_commands_set(tide_commands *commands, tide_entity entity, tide_type_id type, const void *value) {
    return record(commands, (command){.action = SET, .entity = entity, .type = type}, value);
}

tide_status tide_commands_remove(tide_commands *commands, tide_entity entity, tide_type_id type) {
    return record(commands, (command){.action = REMOVE, .entity = entity, .type = type}, NULL);
}

tide_status tide_commands_set_resource(tide_commands *commands, tide_type_id type, const void *value) {
    return record(commands, (command){.action = SET_RESOURCE, .type = type}, value);
}

tide_status tide_commands_remove_resource(tide_commands *commands, tide_type_id type) {
    return record(commands, (command){.action = REMOVE_RESOURCE, .type = type}, NULL);
}

static tide_status record_timer(tide_commands *commands, const char *call, command c, const void *value) {
    if (!commands) return TIDE_NO_MEMORY;
    TD_TRY(td_check_seconds(commands->world, call, c.seconds));
    return record(commands, c, value);
}

tide_status tide_commands_send_after(tide_commands *commands, double seconds, tide_entity target, tide_type_id type,
                                     const void *value) {
    command c = {.action = SEND_AFTER, .entity = target, .seconds = seconds, .type = type};
    return record_timer(commands, "send_after", c, value);
}

tide_status tide_commands_remove_after(tide_commands *commands, double seconds, tide_entity entity, tide_type_id type) {
    command c = {.action = REMOVE_AFTER, .entity = entity, .seconds = seconds, .type = type};
    return record_timer(commands, "remove_after", c, NULL);
}

tide_status tide_commands_destroy_after(tide_commands *commands, double seconds, tide_entity entity) {
    command c = {.action = DESTROY_AFTER, .entity = entity, .seconds = seconds};
    return record_timer(commands, "destroy_after", c, NULL);
}

tide_entity tide_commands_resolve(const tide_commands *commands, tide_entity stand_in) {
    if (!commands || stand_in >> 32 != TD_GENERATIONS) return 0;
    uint32_t index = td_slot(stand_in) - commands->first_spawned;
    return index < commands->spawned.count ? commands->spawned.items[index] : 0;
}

static tide_entity resolve(void *commands, tide_entity entity) {
    return entity >> 32 == TD_GENERATIONS ? tide_commands_resolve(commands, entity) : entity;
}

static void *value_of(command *c) { return c->boxed ? c->boxed : c->held ? c->room : NULL; }

// Converts a value that was recorded before its type was declared again.
static tide_status renew(tide_world *world, command *c) {
    const tide_type *type = type_of_command(world, c);
    if (type == c->held) return TIDE_OK;
    if (!type) return TIDE_INVALID;
    void *fresh = tide_value_new(type, NULL);
    if (!fresh) return TIDE_NO_MEMORY;
    tide_status status = tide_value_assign(type, fresh, c->held, value_of(c));
    drop_value(c);
    c->boxed = fresh;
    c->held = td_type_retain(type);
    return status;
}

static tide_status prepare_value(tide_commands *commands, command *c) {
    if (c->held) TD_TRY(renew(commands->world, c));
    return c->held && c->held->has_entities ? tide_value_remap(c->held, value_of(c), resolve, commands) : TIDE_OK;
}

// Stages the entity with the PARTs from `at` on, so that it appears whole or not at all.
static tide_status spawn(tide_commands *commands, size_t at) {
    size_t number = commands->spawned.count++;
    commands->spawned.items[number] = 0;
    td_stage stage;
    TD_TRY(td_stage_begin(commands->world, 1, &stage));
    tide_status status = TIDE_OK;
    for (; status == TIDE_OK && at < commands->recorded.count && commands->recorded.items[at].action == PART; at++) {
        command *part = &commands->recorded.items[at];
        status = prepare_value(commands, part);
        if (status == TIDE_OK) status = td_stage_put(&stage, 0, part->type, value_of(part), NULL);
    }
    if (status == TIDE_OK) status = td_stage_require(&stage, 0);
    if (status != TIDE_OK) {
        td_stage_abort(&stage);
        return status;
    }
    commands->spawned.items[number] = stage.entities[0];
    return td_stage_commit(&stage);
}

// `c` is a copy of the command at `at`, since an observer that records more may move the stream.
static tide_status carry_out(tide_commands *commands, command *c, size_t at) {
    tide_world *world = commands->world;
    tide_entity entity = resolve(commands, c->entity), other = resolve(commands, c->other);
    if (c->action != PART) TD_TRY(prepare_value(commands, c));
    void *value = value_of(c);
    switch (c->action) {
    case SPAWN: return spawn(commands, at + 1);
    case PART: return TIDE_OK;
    case DESTROY: return tide_destroy(world, entity);
    case SET_PARENT:
        if (!tide_alive(world, entity) || (c->other && !tide_alive(world, other))) return TIDE_OK;
        return tide_set_parent(world, entity, other);
    case DISABLE: return tide_alive(world, entity) ? tide_disable(world, entity) : TIDE_OK;
    case ENABLE: return tide_alive(world, entity) ? tide_enable(world, entity) : TIDE_OK;
    case SET: return tide_alive(world, entity) ? tide_set_id(world, entity, c->type, value) : TIDE_OK;
    case REMOVE: return tide_remove_id(world, entity, c->type);
    case LINK:
        if (!tide_alive(world, entity) || !tide_alive(world, other)) return TIDE_OK;
        return tide_link_id(world, entity, c->type, other, value);
    case UNLINK: return c->other && !other ? TIDE_OK : tide_unlink_id(world, entity, c->type, other);
    case SET_RESOURCE: return tide_set_resource_id(world, c->type, value);
    case REMOVE_RESOURCE: return tide_remove_resource_id(world, c->type);
    case SEND: return c->entity && !entity ? TIDE_OK : tide_send_id(world, entity, c->type, value);
    case SEND_AFTER:
        return c->entity && !entity ? TIDE_OK : tide_send_after_id(world, c->seconds, entity, c->type, value);
    case REMOVE_AFTER:
        return tide_has_id(world, entity, c->type) ? tide_remove_after_id(world, c->seconds, entity, c->type) : TIDE_OK;
    case DESTROY_AFTER: return tide_alive(world, entity) ? tide_destroy_after(world, c->seconds, entity) : TIDE_OK;
    }
    return TIDE_OK;
}

// An observer may record more into this buffer, which is applied as well, or free it.
tide_status td_commands_apply(tide_commands *commands) {
    tide_world *world = commands->world;
    char message[TD_MESSAGE_SIZE];
    tide_status first = TIDE_OK;
    if (commands->applying) return td_fail(&world->heap, TIDE_BUSY, "this command buffer is already being applied");
    TD_TRY(td_before_change(world));
    commands->applying = true;
    tide_deferred_hold(world);
    commands->spawned.count = 0;
    commands->first_spawned = commands->first_pending;
    for (size_t i = 0; i < commands->recorded.count; i++) {
        command c = commands->recorded.items[i];
        tide_status status = carry_out(commands, &c, i);
        drop_value(&c);
        if (status <= TIDE_ABSENT || first != TIDE_OK) continue;
        first = status;
        memcpy(message, tide_error(world), sizeof message);
    }
    commands->recorded.count = 0;
    commands->first_pending = commands->next_stand_in;
    commands->applying = false;
    if (commands->freed) tide_commands_free(commands);
    return tide_deferred_release(world, first == TIDE_OK ? TIDE_OK : td_fail(&world->heap, first, "%s", message));
}

tide_status tide_commands_apply(tide_commands *commands) {
    if (!commands) return TIDE_NO_MEMORY;
    if (commands->listed) return td_commands_apply(commands);
    return td_fail(&commands->world->heap, TIDE_BUSY, "a loop's commands are applied when it ends, and not before");
}
