// The id allocator. An id has a 32-bit *slot*, which indexes the records, in its low half. Its high half is the slot's
// *generation*, which counts how often the slot has been reused. Slot zero is never used. validate.c checks that every
// dead slot is on the free list, unless its generations have run out.
#ifndef TIDE_STORAGE_ENTITIES_H
#define TIDE_STORAGE_ENTITIES_H

#include "base/heap.h"

// A dead slot holds the generation that it will give next. A slot that reaches TD_GENERATIONS is never used again.
enum { TD_GENERATIONS = 1 << 21 };

// The low bits of a record's `stamp`; the generation lies above them.
enum {
    TD_DIRTY = 1,    // listed in td_state.dirty
    TD_DYING = 2,    // its remove observers are running
    TD_EXTRA = 4,    // it may have a name, an origin or links
    TD_DISABLED = 8, // by a call on this very entity; see world/hiding.h
    TD_ALIVE = 16,
    TD_STAMP_BITS = 5,
};

typedef struct td_record {
    uint32_t stamp;
    uint32_t archetype;
    uint32_t place; // alive: its place in a cluster, or zero; dead: the next free slot, or zero
} td_record;

// When an entity was spawned, relative to the others. New slots are taken in order, so only a reused slot needs this.
typedef struct td_birth {
    uint32_t slots; // how many slots there were then; zero if that is not known
    uint32_t reuse; // the value of `reuses` just after the spawn
} td_birth;

typedef struct td_entities {
    TD_ARRAY(td_record) records; // by slot
    uint32_t free_slot;          // the first to be used again
    size_t alive;
    TD_ARRAY(td_birth) births; // by slot; empty until one is to be used again
    uint32_t reuses;           // of slots, so far; it may wrap
} td_entities;

static inline uint32_t td_slot(tide_entity entity) { return (uint32_t)entity; }

static inline tide_entity td_entity_at(const td_entities *entities, uint32_t slot) {
    return (tide_entity)(entities->records.items[slot].stamp >> TD_STAMP_BITS) << 32 | slot;
}

// NULL unless the entity is alive.
static inline td_record *td_record_of(const td_entities *entities, tide_entity entity) {
    if (td_slot(entity) >= entities->records.count) return NULL;
    td_record *record = &entities->records.items[td_slot(entity)];
    return record->stamp / TD_ALIVE == (entity >> 32) * 2 + 1 ? record : NULL;
}

tide_status td_entities_grow(td_heap *heap, td_entities *entities, size_t count);

static inline bool td_entities_have_room(const td_entities *entities, size_t count) {
    return count <= entities->records.capacity - entities->records.count &&
           count <= TIDE_MAX_ENTITIES - entities->alive &&
           (!entities->free_slot || entities->births.count >= entities->records.count);
}

// Makes room for `count` more calls of td_entity_take.
static inline tide_status td_entities_reserve(td_heap *heap, td_entities *entities, size_t count) {
    return td_entities_have_room(entities, count) ? TIDE_OK : td_entities_grow(heap, entities, count);
}

static inline tide_entity td_entity_take(td_entities *entities, uint32_t archetype) {
    uint32_t slot = entities->free_slot, stamp = 0;
    if (slot) {
        stamp = entities->records.items[slot].stamp;
        entities->free_slot = entities->records.items[slot].place;
        entities->births.items[slot] = (td_birth){(uint32_t)entities->records.count, ++entities->reuses};
    } else {
        slot = (uint32_t)entities->records.count++;
    }
    entities->records.items[slot] = (td_record){stamp | TD_ALIVE, archetype, 0};
    entities->alive++;
    return (tide_entity)(stamp >> TD_STAMP_BITS) << 32 | slot;
}

static inline void td_entity_release(td_entities *entities, tide_entity entity) {
    uint32_t generation = (uint32_t)(entity >> 32) + 1;
    bool retired = generation == TD_GENERATIONS;
    entities->records.items[td_slot(entity)] =
        (td_record){generation << TD_STAMP_BITS, 0, retired ? 0 : entities->free_slot};
    if (!retired) entities->free_slot = td_slot(entity);
    entities->alive--;
}

// Zero for a slot that is dead, or has its first entity.
static inline td_birth td_birth_of(const td_entities *entities, uint32_t slot) {
    uint32_t stamp = entities->records.items[slot].stamp;
    bool reused = stamp & TD_ALIVE && stamp >> TD_STAMP_BITS && slot < entities->births.count;
    return reused ? entities->births.items[slot] : (td_birth){0};
}

// Gives `births` an entry for each slot.
tide_status td_births_cover(td_heap *heap, td_entities *entities);

// Undoes the last td_entity_take, so that the same id is given again.
void td_entity_untake(td_entities *entities, tide_entity entity);

#endif
