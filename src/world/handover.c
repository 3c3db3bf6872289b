// Tells observers of restores, loads and the world's end. See handover.h.
#include "world/handover.h"

#include "reflect/value.h"
#include "world/observers.h"

#include <stdlib.h>

static bool follows_restores(const tide_world *world, tide_type_id type) {
    const td_observers *observers = &world->observers;
    if (type >= observers->chains.count) return false;
    for (uint32_t link = observers->chains.items[type].first; link; link = observers->all.items[link - 1].next)
        if (observers->all.items[link - 1].restores && !observers->all.items[link - 1].removed) return true;
    return false;
}

bool td_handover_wanted(const tide_world *world) {
    for (size_t i = 0; i < world->observers.all.count; i++)
        if (world->observers.all.items[i].restores) return true;
    return false;
}

// Stricter than equality, since the pointer to what a component owns may lie in a member that is not reflected.
static bool stays_the_same(const tide_type *type, const char *a, const char *b) {
    if (type->plain) return memcmp(a, b, type->size) == 0;
    if (type->kind != TIDE_KIND_STRUCT) return td_value_same_default(type, a, b);
    size_t done = 0;
    for (const tide_field *field = type->fields; field < type->fields + type->field_count; field++) {
        if (field->offset < done || memcmp(a + done, b + done, field->offset - done) != 0) return false;
        if (!stays_the_same(field->type, a + field->offset, b + field->offset)) return false;
        done = field->offset + field->type->size;
    }
    return memcmp(a + done, b + done, type->size - done) == 0;
}

tide_status td_handover_plan(tide_world *world, td_handover *handover, const td_state *fresh) {
    *handover = (td_handover){.wanted = td_handover_wanted(world)};
    for (tide_type_id type = 0; handover->wanted && type < world->observers.chains.count; type++) {
        const td_pool *pool = td_pool_of(fresh, type);
        if (!pool || !follows_restores(world, type)) continue;
        if (!TD_RESERVE(&world->heap, handover->newcomers, handover->newcomers.count + pool->count))
            return TIDE_NO_MEMORY;
        for (uint32_t slot = td_pool_next(pool, 0); slot; slot = td_pool_next(pool, slot)) {
            tide_entity entity = td_entity_at(&fresh->entities, slot);
            const void *old = tide_get_id(world, entity, type);
            bool stays = old && stays_the_same(pool->type, old, td_pool_value(pool, td_pool_row(pool, slot)));
            handover->newcomers.items[handover->newcomers.count++] = (td_newcomer){entity, type, !stays};
        }
    }
    return TIDE_OK;
}

static int by_type_and_slot(const void *first, const void *second) {
    const td_newcomer *a = first, *b = second;
    if (a->type != b->type) return a->type < b->type ? -1 : 1;
    return (td_slot(a->entity) > td_slot(b->entity)) - (td_slot(a->entity) < td_slot(b->entity));
}

// NULL if the new state lacks the component.
static td_newcomer *find_newcomer(const td_handover *handover, tide_entity entity, tide_type_id type) {
    td_newcomer key = {entity, type, false}, *found = NULL;
    if (handover->newcomers.count)
        found = bsearch(&key, handover->newcomers.items, handover->newcomers.count, sizeof key, by_type_and_slot);
    return found && found->entity == entity ? found : NULL;
}

static bool is_staying(const td_handover *handover, tide_entity entity, tide_type_id type) {
    const td_newcomer *newcomer = find_newcomer(handover, entity, type);
    return newcomer && !newcomer->owed;
}

bool td_handover_permits(tide_world *world, const td_observer *observer, tide_entity entity) {
    td_handover *handover = world->observers.handover;
    bool nested = world->observers.depth > 1;
    if (!observer->restores) return nested && !handover->leaving;
    if (!nested) return true;
    if (handover->leaving) {
        bool passed = observer->desc.type != handover->type ? observer->desc.type > handover->type
                                                            : td_slot(entity) < handover->slot;
        return observer->desc.on == TIDE_ON_REMOVE && (!passed || is_staying(handover, entity, observer->desc.type));
    }
    td_newcomer *newcomer = find_newcomer(handover, entity, observer->desc.type);
    if (newcomer && observer->desc.on == TIDE_ON_ADD) newcomer->owed = false;
    return !newcomer || !newcomer->owed;
}

void td_handover_leave(tide_world *world, td_handover *handover) {
    if (!handover->wanted) return;
    handover->leaving = true;
    world->observers.handover = handover;
    for (tide_type_id type = (tide_type_id)world->observers.chains.count; type-- > 0;) {
        const td_pool *pool = td_pool_of(&world->state, type);
        if (!pool || !follows_restores(world, type)) continue;
        handover->type = type;
        for (handover->slot = 0; (handover->slot = td_pool_next(pool, handover->slot));) {
            tide_entity entity = td_entity_at(&world->state.entities, handover->slot);
            if (!is_staying(handover, entity, type)) td_notify_remove(world, entity, type);
        }
    }
    world->observers.handover = NULL;
    handover->leaving = false;
    // An observer may have removed a component that was to stay.
    for (size_t i = 0; i < handover->newcomers.count; i++) {
        td_newcomer *newcomer = &handover->newcomers.items[i];
        newcomer->owed = newcomer->owed || !tide_has_id(world, newcomer->entity, newcomer->type);
    }
}

void td_handover_arrive(tide_world *world, td_handover *handover) {
    world->observers.handover = handover;
    for (size_t i = 0; i < handover->newcomers.count; i++) {
        td_newcomer *newcomer = &handover->newcomers.items[i];
        if (!newcomer->owed) continue;
        newcomer->owed = false;
        td_notify_one(world, newcomer->entity, newcomer->type, 0, TIDE_ON_ADD);
    }
    world->observers.handover = NULL;
}

void tide_world_end(tide_world *world) {
    if (world->ended) return;
    world->ended = true;
    td_handover_leave(world, &(td_handover){.wanted = td_handover_wanted(world)});
    if (world->errors.pending) tide_warn(world, "as the world ended: %s", world->errors.first);
    world->errors.pending = false;
}
