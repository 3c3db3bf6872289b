// A snapshot is a state of its own, with a heap and copies of the types it uses. Taking one and restoring one are the
// same copy, in opposite directions.
#include "save/arrival.h"
#include "serial/copy.h"

#include <tide/save.h>

typedef struct contents {
    td_registry registry;
    td_state state;
    TD_ARRAY(uint64_t) known; // the name hashes of all the structs that the world had declared
    td_lookup by_hash;        // into `known`
} contents;

struct tide_snapshot {
    contents *contents;
    td_heap heap;
    size_t data_bytes; // of the plain data in its `any` values, which is not on the heap
};

static void free_contents(td_heap *heap, contents *old) {
    if (!old) return;
    td_state_finish(&old->state);
    td_registry_finish(&old->registry);
    TD_RELEASE(heap, old->known);
    td_lookup_free(heap, &old->by_hash);
    td_free(heap, old, sizeof *old);
}

static tide_status list_known(td_heap *heap, contents *fresh, const td_registry *registry) {
    for (tide_type_id id = TIDE_FIRST_TYPE; id < registry->slots.count; id++) {
        const tide_type *type = td_registry_get(registry, id);
        if (!type || type->kind != TIDE_KIND_STRUCT) continue;
        if (!TD_PUSH(heap, fresh->known, type->name_hash)) return TIDE_NO_MEMORY;
        TD_TRY(td_lookup_insert(heap, &fresh->by_hash, type->name_hash, (uint32_t)fresh->known.count));
    }
    return TIDE_OK;
}

static bool knows(const void *context, const char *name) {
    const contents *taken = context;
    uint64_t hash = tide_name_hash(name);
    size_t at = 0;
    for (uint32_t number; (number = td_lookup_next(&taken->by_hash, hash, &at));)
        if (taken->known.items[number - 1] == hash) return true;
    return false;
}

// The old contents stay whole until the new ones can no longer fail.
static tide_status refill(tide_snapshot *snapshot, const tide_world *world) {
    td_heap *heap = &snapshot->heap;
    contents *old = snapshot->contents, *fresh = td_alloc_zero(heap, sizeof *fresh);
    if (!fresh) return TIDE_NO_MEMORY;
    td_copy copy = {.to = {&fresh->state, &fresh->registry},
                    .from = &world->state,
                    .donor = {old ? &old->state : NULL, old ? &old->registry : NULL}};
    tide_status status = td_registry_init(&fresh->registry, heap);
    if (status == TIDE_OK) status = td_state_init(&fresh->state, heap);
    if (status == TIDE_OK) status = list_known(heap, fresh, &world->registry);
    if (status == TIDE_OK) status = td_copy_prepare(&copy);
    if (status == TIDE_OK) {
        td_copy_complete(&copy, &fresh->state, copy.donor.state);
        snapshot->contents = fresh;
        snapshot->data_bytes = copy.data_bytes;
    }
    td_copy_free(heap, &copy);
    free_contents(heap, status == TIDE_OK ? old : fresh);
    return status;
}

static bool same_allocator(tide_allocator a, tide_allocator b) {
    return a.allocate == b.allocate && a.release == b.release && a.context == b.context;
}

tide_status tide_snapshot_take(tide_world *world, tide_snapshot **snapshot) {
    if (!world) return TIDE_INVALID;
    if (!snapshot)
        return td_fail(&world->heap, TIDE_INVALID, "tide_snapshot_take is given nowhere to put the snapshot");
    TD_TRY(td_require_still(world, "snapshot"));
    tide_allocator allocator = world->heap.allocator;
    tide_snapshot *taken = *snapshot;
    if (!taken || !same_allocator(taken->heap.allocator, allocator)) {
        taken = allocator.allocate(allocator.context, sizeof *taken, TD_ALIGN);
        if (!taken) return td_fail(&world->heap, TIDE_NO_MEMORY, "cannot take a snapshot: out of memory");
        taken->contents = NULL;
        td_heap_init(&taken->heap, &allocator);
    }
    tide_status status = refill(taken, world);
    if (status != TIDE_OK) td_fail(&world->heap, status, "cannot take a snapshot: %s", taken->heap.message);
    if (taken != *snapshot) tide_snapshot_free(status == TIDE_OK ? *snapshot : taken);
    if (status == TIDE_OK) *snapshot = taken;
    return status;
}

void tide_snapshot_free(tide_snapshot *snapshot) {
    if (!snapshot) return;
    free_contents(&snapshot->heap, snapshot->contents);
    td_heap_finish(&snapshot->heap);
    tide_allocator allocator = snapshot->heap.allocator;
    allocator.release(allocator.context, snapshot, sizeof *snapshot, TD_ALIGN);
}

size_t tide_snapshot_memory(const tide_snapshot *snapshot) {
    return snapshot ? sizeof *snapshot + snapshot->heap.used + snapshot->data_bytes : 0;
}

tide_status tide_restore(tide_world *world, const tide_snapshot *snapshot) {
    if (!world) return TIDE_INVALID;
    if (!snapshot) return td_fail(&world->heap, TIDE_INVALID, "tide_restore is given no snapshot");
    td_arrival arrival;
    TD_TRY(td_arrival_begin(&arrival, world, "restore"));
    bool borrows = !td_handover_wanted(world);
    td_copy copy = {.to = {&arrival.state, &world->registry},
                    .from = &snapshot->contents->state,
                    .donor = {borrows ? &world->state : NULL, &world->registry}};
    tide_status status = td_copy_prepare(&copy);
    if (status == TIDE_OK && !borrows) td_copy_complete(&copy, &arrival.state, NULL);
    if (status == TIDE_OK) status = td_arrival_add_resources(&arrival, knows, snapshot->contents, NULL);
    if (status == TIDE_OK) status = td_arrival_adopt(&arrival);
    if (status == TIDE_OK && borrows) td_copy_complete(&copy, &world->state, &arrival.state);
    td_copy_free(&world->heap, &copy);
    td_arrival_end(&arrival);
    return status == TIDE_OK ? td_take_error(world)
                             : td_fail(&world->heap, status, "cannot restore: %s", world->heap.message);
}

const uint64_t *tide_state_version(const tide_world *world) { return world ? &world->state_version : NULL; }
