// What the tests of damaged saves share with the fuzzer: a way to repair a save's header, and a judge of whatever
// world comes of loading it.
#ifndef SAVE_CHECKS_H
#define SAVE_CHECKS_H

#include <string.h>
#include <tide/tide.h>

enum { SAVE_VERSION_AT = 8, SAVE_LENGTH_AT = 12, SAVE_CHECKSUM_AT = 20, SAVE_BODY_AT = 28 };

static inline uint64_t save_absorb(uint64_t state, uint64_t word) {
    uint64_t sum = state + (word + 1) * 0x9E3779B97F4A7C15U;
    return (sum << 29 | sum >> 35) * 0xD1342543DE82EF95U;
}

// Written from docs/save-format.md, a byte at a time, so that it also checks the library's.
static inline uint64_t save_checksum(const unsigned char *body, size_t length) {
    uint64_t lanes[4] = {0}, result = length;
    for (size_t word = 0; word < (length + 31) / 32 * 4; word++) {
        uint64_t value = 0;
        for (size_t i = 0; i < 8 && word * 8 + i < length; i++) value |= (uint64_t)body[word * 8 + i] << (8 * i);
        lanes[word % 4] = save_absorb(lanes[word % 4], value);
    }
    for (size_t i = 0; i < 4; i++) result = save_absorb(result, lanes[i]);
    return result ^ result >> 32;
}

// Makes the header's length and checksum agree with the bytes.
static inline void save_reseal(void *save, size_t length) {
    unsigned char *bytes = save;
    if (length < SAVE_BODY_AT) return;
    uint64_t checksum = save_checksum(bytes + SAVE_BODY_AT, length - SAVE_BODY_AT);
    for (size_t i = 0; i < 8; i++) {
        bytes[SAVE_LENGTH_AT + i] = (unsigned char)((uint64_t)length >> (8 * i));
        bytes[SAVE_CHECKSUM_AT + i] = (unsigned char)(checksum >> (8 * i));
    }
}

// The functions from here on return what is wrong, or NULL. Running out of memory is not wrong.

static inline const char *fault_in_entity(const tide_world *world, tide_entity entity) {
    size_t count = 0;
    const tide_type_id *types = tide_inspect(world, entity, &count);
    for (size_t i = 0; i < count; i++)
        if (!tide_get_id(world, entity, types[i])) return "an entity lacks one of its own types";
    const char *name = tide_name(world, entity);
    if (name && !tide_alive(world, tide_find(world, name))) return "a name cannot be found";
    for (tide_entity child = tide_first_child(world, entity); child; child = tide_next_sibling(world, child))
        if (tide_parent(world, child) != entity) return "a child has another parent";
    return NULL;
}

static inline const char *fault_in_query(tide_world *world, tide_type_id type) {
    size_t owners = 0, counted = 0;
    for (tide_entity entity = 0; (entity = tide_entity_next(world, entity));)
        owners += tide_has_id(world, entity, type);
    tide_term term = {.type = type, .access = TIDE_READ};
    tide_query *query = tide_query_new(world, &(tide_query_desc){.terms = &term, .term_count = 1, .peek = true});
    bool wrong = query && tide_query_count(query, &counted) == TIDE_OK && counted != owners;
    tide_query_free(query);
    return wrong ? "a query counts other entities than have the type" : NULL;
}

static inline const char *fault_in_links(const tide_world *world, tide_type_id relation) {
    size_t forward = 0, backward = 0;
    for (tide_entity entity = 0; (entity = tide_entity_next(world, entity));) {
        tide_links sources = tide_sources_id(world, entity, relation);
        for (tide_entity source; (source = tide_links_next(&sources)); backward++)
            if (!tide_linked_id(world, source, relation, entity)) return "a link is known at only one end";
        forward += tide_targets_id(world, entity, relation).count;
    }
    return forward == backward ? NULL : "targets and sources differ in number";
}

static inline const char *fault_in_contents(tide_world *world) {
    size_t alive = 0;
    const char *fault = NULL;
    for (tide_entity entity = 0; !fault && (entity = tide_entity_next(world, entity)); alive++)
        fault = fault_in_entity(world, entity);
    for (tide_type_id id = 0; !fault && (id = tide_type_next(world, id));)
        if (tide_type_get(world, id)->attributes.relation)
            fault = fault_in_links(world, id);
        else if (tide_type_get(world, id)->kind == TIDE_KIND_STRUCT)
            fault = fault_in_query(world, id);
    return fault || alive == tide_count(world) ? fault : "the number of entities is wrong";
}

// A snapshot and a save must both lead back to the same hash.
static inline const char *fault_in_round_trips(tide_world *world) {
    uint64_t before = 0, restored = 0, loaded = 0;
    tide_snapshot *snapshot = NULL;
    tide_bytes save = {0};
    tide_status status = tide_hash(world, &before);
    if (status == TIDE_OK) status = tide_snapshot_take(world, &snapshot);
    if (status == TIDE_OK) status = tide_restore(world, snapshot);
    if (status == TIDE_OK) status = tide_hash(world, &restored);
    if (status == TIDE_OK) status = tide_save_bytes(world, &save);
    if (status == TIDE_OK) status = tide_load_bytes(world, save.data, save.length, NULL);
    if (status == TIDE_OK) status = tide_hash(world, &loaded);
    tide_snapshot_free(snapshot);
    tide_bytes_free(&save);
    if (status != TIDE_OK) return status == TIDE_NO_MEMORY ? NULL : tide_error(world);
    return before == restored && before == loaded ? NULL : "a round trip changed the hash";
}

// Uses the world up: afterwards it is empty.
static inline const char *fault_in_loaded_world(tide_world *world) {
    const char *fault = fault_in_contents(world);
    if (!fault) fault = fault_in_round_trips(world);
    if (fault) return fault;
    (void)tide_spawn(world);
    (void)tide_step(world, 0.25);
    (void)tide_pack(world);
    if ((fault = fault_in_contents(world))) return fault;
    for (tide_entity entity = 0; (entity = tide_entity_next(world, entity));)
        if (tide_destroy(world, entity) == TIDE_NO_MEMORY) return NULL;
    return tide_count(world) ? "entities are left after destroying them all" : NULL;
}

#endif
