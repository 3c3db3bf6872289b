#include "storage/entities.h"

tide_status td_births_cover(td_heap *heap, td_entities *entities) {
    if (!TD_RESERVE(heap, entities->births, entities->records.count)) return TIDE_NO_MEMORY;
    while (entities->births.count < entities->records.count)
        entities->births.items[entities->births.count++] = (td_birth){0};
    return TIDE_OK;
}

tide_status td_entities_grow(td_heap *heap, td_entities *entities, size_t count) {
    if (count > TIDE_MAX_ENTITIES - entities->alive)
        return td_fail(heap, TIDE_LIMIT, "cannot add %zu entities to %zu: a world holds at most %d", count,
                       entities->alive, TIDE_MAX_ENTITIES);
    if (entities->free_slot) TD_TRY(td_births_cover(heap, entities));
    for (uint32_t slot = entities->free_slot; slot && count; slot = entities->records.items[slot].place) count--;
    if (count > UINT32_MAX - entities->records.count)
        return td_fail(heap, TIDE_LIMIT, "this world has used up its entity ids");
    return TD_RESERVE(heap, entities->records, entities->records.count + count) ? TIDE_OK : TIDE_NO_MEMORY;
}

// A slot that was ever released has a generation above zero, so zero means it was new.
void td_entity_untake(td_entities *entities, tide_entity entity) {
    uint32_t generation = (uint32_t)(entity >> 32);
    entities->alive--;
    if (generation == 0 && td_slot(entity) == entities->records.count - 1) {
        entities->records.count--;
        return;
    }
    if (td_birth_of(entities, td_slot(entity)).slots) entities->reuses--;
    entities->records.items[td_slot(entity)] = (td_record){generation << TD_STAMP_BITS, 0, entities->free_slot};
    entities->free_slot = td_slot(entity);
}
