// Command buffers. Recording reads only the world's types and heap, which workers may.
#include "world/query.h"

#include <tide/commands.h>

typedef enum action { SPAWN, DESTROY, SET, REMOVE, SET_RESOURCE, REMOVE_RESOURCE } action;

enum { INLINE_SIZE = 32 };

typedef struct command {
    _Alignas(TD_ALIGN) char room[INLINE_SIZE]; // holds a small plain value
    void *boxed;                               // holds any other
    const tide_type *held;                     // the value's type, retained in case it migrates; NULL for no value
    tide_entity entity;
    tide_type_id type;
    uint8_t action;
} command;

struct tide_commands {
    tide_world *world;
    tide_commands *next;
    bool listed, applying, freed;
    TD_ARRAY(command) recorded;
    TD_ARRAY(tide_entity) spawned; // by the last apply
    // Stand-ins are numbered on from one apply to the next, so an old one names nothing.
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

static tide_status record(tide_commands *commands, action what, tide_entity entity, tide_type_id type,
                          const void *value) {
    if (!commands) return TIDE_NO_MEMORY;
    tide_world *world = commands->world;
    command c = {.entity = entity, .type = type, .action = (uint8_t)what};
    const tide_type *found = what >= SET ? td_require_struct(world, type, entity ? "component" : "resource") : NULL;
    if (what >= SET && !found) return TIDE_INVALID;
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

tide_entity tide_commands_spawn(tide_commands *commands) {
    if (!commands) return 0;
    tide_entity stand_in = STAND_IN + commands->next_stand_in;
    size_t pending = commands->next_stand_in - commands->first_pending;
    if (!TD_RESERVE(&commands->world->heap, commands->spawned, pending + 1) ||
        record(commands, SPAWN, stand_in, 0, NULL) != TIDE_OK)
        return 0;
    commands->next_stand_in++;
    return stand_in;
}

tide_status tide_commands_destroy(tide_commands *commands, tide_entity entity) {
    return record(commands, DESTROY, entity, 0, NULL);
}

tide_status tide_commands_set(tide_commands *commands, tide_entity entity, tide_type_id type, const void *value) {
    return record(commands, SET, entity, type, value);
}

tide_status tide_commands_remove(tide_commands *commands, tide_entity entity, tide_type_id type) {
    return record(commands, REMOVE, entity, type, NULL);
}

tide_status tide_commands_set_resource(tide_commands *commands, tide_type_id type, const void *value) {
    return record(commands, SET_RESOURCE, 0, type, value);
}

tide_status tide_commands_remove_resource(tide_commands *commands, tide_type_id type) {
    return record(commands, REMOVE_RESOURCE, 0, type, NULL);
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
    const tide_type *type = td_require_struct(world, c->type, "component");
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

static tide_status carry_out(tide_commands *commands, command *c) {
    tide_world *world = commands->world;
    tide_entity entity = resolve(commands, c->entity);
    if (c->held) TD_TRY(renew(world, c));
    void *value = value_of(c);
    if (c->held && c->held->has_entities) TD_TRY(tide_value_remap(c->held, value, resolve, commands));
    switch ((action)c->action) {
    case SPAWN:
        entity = tide_spawn(world);
        commands->spawned.items[commands->spawned.count++] = entity;
        return entity ? TIDE_OK : TIDE_NO_MEMORY;
    case DESTROY: return tide_destroy(world, entity);
    case SET: return tide_alive(world, entity) ? tide_set_id(world, entity, c->type, value) : TIDE_OK;
    case REMOVE: return tide_remove_id(world, entity, c->type);
    case SET_RESOURCE: return tide_set_resource_id(world, c->type, value);
    default: return tide_remove_resource_id(world, c->type);
    }
}

// An observer may record more into this buffer, which is applied as well, or free it.
tide_status td_commands_apply(tide_commands *commands) {
    tide_world *world = commands->world;
    char message[TD_MESSAGE_SIZE];
    tide_status first = TIDE_OK;
    if (commands->applying) return td_fail(&world->heap, TIDE_BUSY, "this command buffer is already being applied");
    TD_TRY(td_before_change(world));
    commands->applying = true;
    commands->spawned.count = 0;
    commands->first_spawned = commands->first_pending;
    for (size_t i = 0; i < commands->recorded.count; i++) {
        command c = commands->recorded.items[i];
        tide_status status = carry_out(commands, &c);
        drop_value(&c);
        if (status <= TIDE_ABSENT || first != TIDE_OK) continue;
        first = status;
        memcpy(message, tide_error(world), sizeof message);
    }
    commands->recorded.count = 0;
    commands->first_pending = commands->next_stand_in;
    commands->applying = false;
    if (commands->freed) tide_commands_free(commands);
    return first == TIDE_OK ? TIDE_OK : td_fail(&world->heap, first, "%s", message);
}

tide_status tide_commands_apply(tide_commands *commands) {
    if (!commands) return TIDE_NO_MEMORY;
    if (commands->listed) return td_commands_apply(commands);
    return td_fail(&commands->world->heap, TIDE_BUSY, "a loop's commands are applied when it ends, and not before");
}
