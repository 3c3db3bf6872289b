// Keeps a query's index of places up to date. Workers may do that, so it changes nothing in the state, nor the caches
// of the query's filter.
#include "world/places.h"

#include "query/linked.h"

#include <math.h>

// The size of the second layer, and how many times larger each further one is, as a shift.
enum { SMALLEST_LAYER = TD_CROWD, LAYER_GROWTH = 4 };

// So many spots are compared with their entities, to guess whether most have moved.
enum { PLACES_SAMPLE = 32 };

// Building the index again costs about as much for each spot as reading this many dead ones does.
enum { WASTE_FOR_A_SPOT = 16 };

// Finding the coordinates.

tide_status td_places_resolve(tide_world *world, td_places *places) {
    if (places->dimensions && places->types_version == world->registry.version) return TIDE_OK;
    const tide_type *root = td_registry_get(&world->registry, places->type), *type = root;
    if (!root) return td_fail(&world->heap, TIDE_INVALID, "the query names a type whose declaration was undone");
    const char *path = places->path ? places->path : "", *dot = places->path ? "." : "";
    td_axis base = {0};
    td_axis axes[3] = {{0}};
    for (const char *name = places->path; name;) {
        size_t length = strcspn(name, ".");
        const tide_field *field = td_field_on_path(type, name, length);
        if (!field)
            return td_fail(&world->heap, TIDE_INVALID, "the query's `at` is %s.%s, but %s has no field '%.*s'",
                           root->name, path, type->name, (int)length, name);
        base = (td_axis){base.root ? base.root : field, base.offset + field->offset, field->type->kind};
        type = field->type;
        name = name[length] ? name + length + 1 : NULL;
    }
    unsigned count = 0;
    for (; count < 3; count++) {
        const tide_field *field = td_field_on_path(type, &"xyz"[count], 1);
        if (!field || field->type->kind < TIDE_I8 || field->type->kind > TIDE_F64) break;
        axes[count] = (td_axis){base.root ? base.root : field, base.offset + field->offset, field->type->kind};
    }
    if (count < 2)
        return td_fail(&world->heap, TIDE_INVALID,
                       "the query's `at` needs numbers x and y, but %s%s%s.%c is missing or is no number", root->name,
                       dot, path, "xy"[count]);
    memcpy(places->axes, axes, sizeof axes);
    places->built &= places->dimensions == count;
    places->converted = true;
    places->dimensions = count;
    places->types_version = world->registry.version;
    return TIDE_OK;
}

tide_status td_places_new(tide_query *query, const tide_query_desc *desc) {
    tide_world *world = query->world;
    if (!desc->at.type && !desc->at.name && !desc->at.path) return TIDE_OK;
    if (query->filter.watches)
        return td_fail(&world->heap, TIDE_INVALID, "a query with `at` cannot have a change filter");
    td_places *places = query->places = td_alloc_zero(&world->heap, sizeof *places);
    if (!places) return TIDE_NO_MEMORY;
    tide_term term = {.type = desc->at.type, .access = TIDE_WITH, .name = desc->at.name};
    TD_TRY(td_filter_require(&query->filter, &world->registry, &term, &places->type));
    if (desc->at.path && !(places->path = td_text_copy(&world->heap, desc->at.path))) return TIDE_NO_MEMORY;
    TD_TRY(td_places_resolve(world, places));
    td_moves_begin_following(world, places->type);
    return TIDE_OK;
}

void td_moves_begin_following(tide_world *world, tide_type_id type) {
    if (td_moves_follow(&world->moves, type)) return;
    world->moves.followed[type / 64 % TD_FOLLOWED_WORDS] |= UINT64_C(1) << type % 64;
    td_moves_lose(&world->moves); // since the type's loans so far are not in the log
    // The callbacks of open loops may have been told that their writes need no marks.
    td_loops_interrupt(world, true);
}

static void unmap_spots(td_heap *heap, td_places *places) {
    td_sparse_free(heap, &places->spots, sizeof(td_spot *));
    places->mapped = places->shelved = false;
}

void td_places_reset(td_heap *heap, td_places *places) {
    if (!places) return;
    for (int i = 0; i < TD_PLACE_LAYERS; i++) td_grid_free(heap, &places->layers[i]);
    unmap_spots(heap, places);
    TD_RELEASE(heap, places->arrivals);
    places->built = false;
    places->count = places->layer_count = 0;
    td_atomic_set(&places->turn, 0);
}

void td_places_free(td_heap *heap, td_places *places) {
    if (!places) return;
    td_places_reset(heap, places);
    if (places->path) td_text_free(heap, places->path);
    td_free(heap, places, sizeof *places);
}

void td_moves_free(td_heap *heap, td_moves *moves) {
    td_free(heap, moves->slots, moves->capacity * sizeof *moves->slots);
    moves->slots = NULL;
    moves->capacity = 0;
    td_moves_lose(moves);
}

// Reading positions.

static inline double coordinate_at(const char *value, td_axis axis) {
#define TD_COORDINATE(kind, T)                                                                                         \
    case kind: {                                                                                                       \
        T number;                                                                                                      \
        memcpy(&number, value + axis.offset, sizeof number);                                                           \
        return (double)number;                                                                                         \
    }
    switch (axis.kind) {
        TD_COORDINATE(TIDE_I8, int8_t)
        TD_COORDINATE(TIDE_I16, int16_t)
        TD_COORDINATE(TIDE_I32, int32_t)
        TD_COORDINATE(TIDE_I64, int64_t)
        TD_COORDINATE(TIDE_U8, uint8_t)
        TD_COORDINATE(TIDE_U16, uint16_t)
        TD_COORDINATE(TIDE_U32, uint32_t)
        TD_COORDINATE(TIDE_U64, uint64_t)
        TD_COORDINATE(TIDE_F32, float)
        TD_COORDINATE(TIDE_F64, double)
    default: return 0;
    }
#undef TD_COORDINATE
}

// False if the position is not finite.
static inline bool read_spot(const td_places *places, const char *value, tide_entity entity, td_spot *spot) {
    double x = coordinate_at(value, places->axes[0]), y = coordinate_at(value, places->axes[1]);
    double z = places->dimensions == 3 ? coordinate_at(value, places->axes[2]) : 0;
    *spot = (td_spot){{x, y, z}, entity};
    return x * 0 + y * 0 + z * 0 == 0;
}

// Where the slot's entity should be in the index. False if it should not be there.
static bool present_spot(const tide_query *query, uint32_t slot, td_spot *spot) {
    const td_state *state = &query->world->state;
    if (slot >= state->entities.records.count) return false;
    tide_entity entity = td_entity_at(&state->entities, slot);
    const td_pool *pool = td_pool_of(state, query->places->type);
    uint32_t row = pool ? td_pool_row(pool, slot) : 0;
    return row && tide_query_matches(query, entity) && read_spot(query->places, td_pool_value(pool, row), entity, spot);
}

static bool is_live_spot(const td_spot *spot) { return !isnan(spot->at[0]); }

static bool is_same_spot(const td_spot *a, const td_spot *b) {
    return a->entity == b->entity && a->at[0] == b->at[0] && a->at[1] == b->at[1] && a->at[2] == b->at[2];
}

// Listing all matches.

// Of the entity itself.
static bool requires_type(td_term term) { return !term.via && (term.access <= TIDE_WRITE || term.access == TIDE_WITH); }

static bool cluster_may_match(const td_filter *filter, const td_state *state, const td_cluster *cluster) {
    for (const td_term *term = filter->terms; term < filter->terms + filter->term_count; term++) {
        const td_pool *pool = td_pool_of(state, term->type);
        bool has = td_archetype_has(&state->archetypes.all.items[cluster->archetype], term->type);
        if (pool && pool->packed && (has ? term->access == TIDE_WITHOUT : requires_type(*term))) return false;
    }
    return true;
}

static bool list_slot(const tide_query *query, uint32_t slot) {
    td_spot spot;
    return !present_spot(query, slot, &spot) || TD_PUSH(&query->world->heap, query->places->arrivals, spot);
}

static bool list_chunk(const tide_query *query, const td_chunk *chunk, const td_pool *pool) {
    td_places *places = query->places;
    if (!TD_RESERVE(&query->world->heap, places->arrivals, places->arrivals.count + chunk->count)) return false;
    const td_record *records = query->world->state.entities.records.items;
    const char *values = td_pool_value(pool, chunk->rows[td_cluster_column(chunk->cluster, places->type)]);
    td_spot *next = places->arrivals.items + places->arrivals.count;
    uint32_t archetype = UINT32_MAX;
    bool accepted = false;
    for (uint32_t at = 0; at < chunk->count; at++) {
        if (chunk->stale_count && td_bit(chunk->stale, at)) continue;
        tide_entity entity = chunk->entities[at];
        if (records[td_slot(entity)].archetype != archetype || query->filter.linked) {
            archetype = records[td_slot(entity)].archetype;
            accepted = tide_query_matches(query, entity);
        }
        next += accepted && read_spot(places, values + at * pool->size, entity, next);
    }
    places->arrivals.count = (size_t)(next - places->arrivals.items);
    return true;
}

// Makes `arrivals` the spots of all the query's matches. False when out of memory.
static bool list_matches(const tide_query *query) {
    const td_state *state = &query->world->state;
    const td_filter *filter = &query->filter;
    const td_pool *pool = td_pool_of(state, query->places->type), *loose = NULL;
    bool listed = true;
    query->places->arrivals.count = 0;
    if (!pool) return true;
    // Clusters know nothing of a type that is not packed, so then the rarest such type leads to the entities.
    for (const td_term *term = filter->terms; term < filter->terms + filter->term_count; term++) {
        const td_pool *required = requires_type(*term) ? td_pool_of(state, term->type) : NULL;
        if (required && !required->packed && (!loose || required->count < loose->count)) loose = required;
    }
    if (loose) {
        for (uint32_t slot = 0; listed && (slot = td_pool_next(loose, slot));) listed = list_slot(query, slot);
        return listed;
    }
    for (size_t i = 0; i < state->clusters.all.count; i++) {
        const td_cluster *cluster = state->clusters.all.items[i];
        if (!cluster->count || !cluster_may_match(filter, state, cluster)) continue;
        for (size_t c = 0; listed && c < cluster->chunks.count; c++)
            listed = !cluster->chunks.items[c]->count || list_chunk(query, cluster->chunks.items[c], pool);
    }
    for (size_t i = 0; listed && i < state->dirty.count; i++)
        if (td_record_of(&state->entities, state->dirty.items[i]))
            listed = list_slot(query, td_slot(state->dirty.items[i]));
    return listed;
}

// Layers.

static td_spot **spot_of(td_heap *heap, td_places *places, uint32_t slot) {
    return td_sparse_ensure(heap, &places->spots, slot, sizeof(td_spot *));
}

static tide_status map_layer(td_heap *heap, td_places *places, td_grid *layer) {
    for (size_t i = 0; i < layer->spots.count; i++) {
        td_spot **entry = spot_of(heap, places, td_slot(layer->spots.items[i].entity));
        if (!entry) return TIDE_NO_MEMORY;
        *entry = &layer->spots.items[i];
    }
    return TIDE_OK;
}

// Makes the arrivals the whole index.
static tide_status build_first_layer(td_heap *heap, td_places *places) {
    for (int i = 1; i < TD_PLACE_LAYERS; i++) td_grid_free(heap, &places->layers[i]);
    unmap_spots(heap, places);
    places->count = places->arrivals.count;
    places->layer_count = 1;
    td_atomic_set(&places->wasted, 0);
    tide_status status = td_grid_build(heap, places->layers, places->arrivals.items, places->count);
    if (places->arrivals.capacity > 4 * (places->count + TD_PAGE_ROWS)) TD_RELEASE(heap, places->arrivals);
    return status;
}

static bool empty_layer(td_heap *heap, td_places *places, td_grid *layer) {
    if (!TD_RESERVE(heap, places->arrivals, places->arrivals.count + layer->spots.count)) return false;
    for (size_t i = 0; i < layer->spots.count; i++)
        if (is_live_spot(&layer->spots.items[i]))
            places->arrivals.items[places->arrivals.count++] = layer->spots.items[i];
    layer->spots.count = 0;
    return true;
}

// Puts the arrivals in the smallest layer that has room for them and for all the smaller layers.
static tide_status index_arrivals(td_heap *heap, td_places *places) {
    size_t most = places->layers->spots.count / 4, room = SMALLEST_LAYER;
    bool thinned = places->count < places->layers->spots.count / 2;
    if (!places->arrivals.count && !thinned) return TIDE_OK;
    for (unsigned i = 1; i < TD_PLACE_LAYERS; i++, room <<= LAYER_GROWTH) {
        td_grid *layer = &places->layers[i];
        if (!empty_layer(heap, places, layer)) return TIDE_NO_MEMORY;
        if (thinned || places->arrivals.count > room || places->arrivals.count > most) continue;
        if (places->layer_count <= i) places->layer_count = i + 1;
        TD_TRY(td_grid_build(heap, layer, places->arrivals.items, places->arrivals.count));
        return map_layer(heap, places, layer);
    }
    return empty_layer(heap, places, places->layers) ? build_first_layer(heap, places) : TIDE_NO_MEMORY;
}

static void vacate_spot(td_places *places, td_spot **entry) {
    (*entry)->at[0] = NAN;
    *entry = NULL;
    places->count--;
}

// Looks at the entities in the log. The entry of one that has arrived is `waiting`, since the log may name it again.
static tide_status follow_moves(const tide_query *query) {
    td_places *places = query->places;
    td_heap *heap = &query->world->heap;
    const td_moves *moves = &query->world->moves;
    td_spot spot, *const waiting = (td_spot *)(void *)places;
    places->arrivals.count = 0;
    for (uint64_t at = places->read; at < moves->written; at++) {
        uint32_t slot = moves->slots[at & (moves->capacity - 1)];
        td_spot **entry = td_sparse_find(&places->spots, slot, sizeof(td_spot *)), *old = entry ? *entry : NULL;
        if (old == waiting) continue;
        bool present = present_spot(query, slot, &spot);
        if (old && present && is_same_spot(old, &spot)) continue;
        if (old) vacate_spot(places, entry);
        if (!present) continue;
        if (!(entry = spot_of(heap, places, slot)) || !TD_PUSH(heap, places->arrivals, spot)) return TIDE_NO_MEMORY;
        *entry = waiting;
        places->count++;
    }
    return index_arrivals(heap, places);
}

static void vacate_departed(const tide_query *query) {
    td_places *places = query->places;
    for (td_grid *layer = places->layers; layer < places->layers + places->layer_count; layer++) {
        for (size_t i = 0; i < layer->spots.count; i++) {
            td_spot *old = &layer->spots.items[i], spot;
            if (is_live_spot(old) && !present_spot(query, td_slot(old->entity), &spot))
                vacate_spot(places, td_sparse_at(&places->spots, td_slot(old->entity), sizeof(td_spot *)));
        }
    }
}

// Keeps only the arrivals that are not in the index as they are.
static tide_status compare_matches(const tide_query *query) {
    td_places *places = query->places;
    size_t listed = places->arrivals.count, changed = 0;
    for (size_t i = 0; i < listed; i++) {
        td_spot spot = places->arrivals.items[i];
        td_spot **entry = td_sparse_find(&places->spots, td_slot(spot.entity), sizeof(td_spot *));
        if (entry && *entry && is_same_spot(*entry, &spot)) continue;
        if (entry && *entry) vacate_spot(places, entry);
        places->arrivals.items[changed++] = spot;
    }
    if (places->count + changed > listed) vacate_departed(query);
    places->arrivals.count = changed;
    places->count += changed;
    TD_ASSERT(places->count == listed);
    return index_arrivals(&query->world->heap, places);
}

static bool seems_mostly_still(const tide_query *query) {
    const td_spots *spots = &query->places->layers->spots;
    size_t moved = 0;
    if (spots->count < 2 * PLACES_SAMPLE) return false;
    for (size_t i = 0; i < PLACES_SAMPLE; i++) {
        td_spot spot, *old = &spots->items[spots->count / PLACES_SAMPLE * i];
        moved += !present_spot(query, td_slot(old->entity), &spot) || !is_same_spot(old, &spot);
    }
    return moved <= PLACES_SAMPLE / 4;
}

static bool is_littered(const td_places *places) {
    return td_atomic_get(&places->wasted) > WASTE_FOR_A_SPOT * (places->count + TD_CROWD);
}

static tide_status update_layers(const tide_query *query) {
    tide_world *world = query->world;
    td_places *places = query->places;
    uint64_t missed = world->moves.written - places->read;
    bool logged = places->built && !places->converted && missed <= world->moves.capacity &&
                  missed <= places->count / 4 &&
                  world->counters.structure - places->structure == world->moves.retyped - places->retyped;
    // A change to a target may decide whether its sources match, and they are not in the log.
    if (td_filter_has_via(&query->filter) && world->counters.structure != places->structure) logged = false;
    if (places->shelved || is_littered(places)) places->built = logged = false;
    if (!logged && !list_matches(query)) return TIDE_NO_MEMORY;
    if (!logged && !(places->built && seems_mostly_still(query))) return build_first_layer(&world->heap, places);
    if (!places->mapped) TD_TRY(map_layer(&world->heap, places, places->layers));
    places->mapped = true;
    return logged ? follow_moves(query) : compare_matches(query);
}

// The other indexes lose their place in the old ring.
tide_status td_moves_lengthen(td_heap *heap, td_moves *moves, size_t count) {
    size_t capacity = TD_CROWD;
    while (capacity < count / 4) capacity *= 2;
    if (capacity <= moves->capacity) return TIDE_OK;
    uint32_t *slots = td_alloc(heap, capacity * sizeof *slots);
    if (!slots) return TIDE_NO_MEMORY;
    td_moves_free(heap, moves);
    moves->slots = slots;
    moves->capacity = capacity;
    return TIDE_OK;
}

// A native callback's writes are marked only once it returns, so all of a running batch may have moved.
static void note_open_batches(tide_world *world, tide_type_id type) {
    for (const td_loop *loop = world->loop; loop && !world->read_only; loop = loop->outer) {
        for (uint32_t i = 0; loop->filter->marks >> i; i++) {
            if (!(loop->filter->marks >> i & 1) || loop->filter->terms[i].type != type) continue;
            for (size_t row = 0; row < loop->batch.count; row++)
                td_moves_note(&world->moves, &(tide_entity){tide_batch_owner(&loop->batch, i, row)}, 1);
        }
    }
}

bool td_places_behind(tide_world *world, const td_places *places) {
    note_open_batches(world, places->type);
    return !places->built || places->converted || places->shelved || places->read != world->moves.written ||
           places->structure != world->counters.structure || is_littered(places);
}

tide_status td_places_update(tide_query *query) {
    tide_world *world = query->world;
    td_places *places = query->places;
    tide_status status = update_layers(query);
    if (status == TIDE_OK) status = td_moves_lengthen(&world->heap, &world->moves, places->count);
    if (status != TIDE_OK) td_places_reset(&world->heap, places);
    places->built = status == TIDE_OK;
    places->converted = false;
    places->read = world->moves.written;
    places->structure = world->counters.structure;
    places->retyped = world->moves.retyped;
    world->moves.read_early = world->moves.lent;
    return status;
}

// The shelf.

// Makes `arrivals` the live spots, with those that still match first, and returns how many those are.
static size_t part_spots(const tide_query *query) {
    td_places *places = query->places;
    size_t matching = 0, others = places->count;
    for (const td_grid *layer = places->layers; layer < places->layers + places->layer_count; layer++) {
        for (size_t i = 0; i < layer->spots.count; i++) {
            const td_spot *spot = &layer->spots.items[i];
            if (!is_live_spot(spot)) continue;
            places->arrivals.items[tide_query_matches(query, spot->entity) ? matching++ : --others] = *spot;
        }
    }
    TD_ASSERT(matching == others);
    return matching;
}

// This only saves time, so when memory runs out the index stays as good as it was.
static void shelve_departed(const tide_query *query) {
    tide_world *world = query->world;
    td_heap *heap = &world->heap;
    td_places *places = query->places;
    td_grid first = {0}, shelf = {0};
    td_atomic_set(&places->wasted, 0);
    if (!places->count || !TD_RESERVE(heap, places->arrivals, places->count)) return;
    size_t matching = part_spots(query);
    if (td_grid_build(heap, &first, places->arrivals.items, matching) != TIDE_OK ||
        td_grid_build(heap, &shelf, places->arrivals.items + matching, places->count - matching) != TIDE_OK) {
        td_grid_free(heap, &first);
        return;
    }
    for (int i = 0; i < TD_PLACE_LAYERS; i++) td_grid_free(heap, &places->layers[i]);
    unmap_spots(heap, places);
    places->layers[0] = first;
    places->layers[1] = shelf;
    places->layer_count = 2;
    places->shelved = true;
    places->shelf_idle = map_layer(heap, places, &places->layers[1]) == TIDE_OK;
    places->read = world->moves.written;
    places->unnoted = world->counters.structure - world->moves.retyped;
}

static bool stays_shelved(const tide_query *query) {
    const td_moves *moves = &query->world->moves;
    td_places *places = query->places;
    if (moves->written - places->read > moves->capacity ||
        places->unnoted != query->world->counters.structure - moves->retyped)
        return false;
    for (; places->read < moves->written; places->read++) {
        uint32_t slot = moves->slots[places->read & (moves->capacity - 1)];
        td_spot **entry = td_sparse_find(&places->spots, slot, sizeof(td_spot *));
        if (entry && *entry && tide_query_matches(query, (*entry)->entity)) return false;
    }
    return true;
}

// Workers share the index, and the log does not name the entities that come to match through a target.
unsigned td_places_nearest_layers(tide_query *query) {
    td_places *places = query->places;
    if (query->world->heap.shared || !td_places_fixed(query->world, places)) return places->layer_count;
    if (is_littered(places) && !td_filter_has_via(&query->filter)) shelve_departed(query);
    places->shelf_idle = places->shelved && places->shelf_idle && stays_shelved(query);
    return places->shelf_idle ? 1 : places->layer_count;
}
