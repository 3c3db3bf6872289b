// The tree of tickets, as one hash table from a parent and a key to a number.
#include "ticket.h"

#include <stdlib.h>
#include <string.h>

enum { FEWEST_NODES = 64 };

typedef struct node {
    uint64_t parent; // zero in an empty slot
    uint64_t key;
    uint64_t number; // zero once dropped; above its parent's
    uint64_t former; // what a loading script dropped, for its rollback to put back
} node;

typedef struct tl_tickets {
    size_t capacity, used;
    uint64_t last_number;
    uint64_t epoch;
    uint64_t last_at_checkpoint;
    bool has_formers;
    node nodes[];
} tl_tickets;

static size_t size_for(size_t capacity) { return sizeof(tl_tickets) + capacity * sizeof(node); }

static node *slot_for(tl_tickets *tickets, uint64_t parent, uint64_t key) {
    uint64_t hash = (parent * UINT64_C(0xD6E8FEB86659FD93) + key) * UINT64_C(0x9E3779B97F4A7C15);
    for (size_t at = (size_t)(hash >> 32);; at++) {
        node *slot = &tickets->nodes[at & (tickets->capacity - 1)];
        if (!slot->parent || (slot->parent == parent && slot->key == key)) return slot;
    }
}

static bool are_current(const tl_world *world) { return world->tickets && world->tickets->epoch == tl_epoch(world); }

uint64_t tl_ticket_find(const tl_world *world, uint64_t parent, uint64_t key) {
    return parent && are_current(world) ? slot_for(world->tickets, parent, key)->number : 0;
}

void tl_ticket_drop(const tl_world *world, uint64_t parent, uint64_t key) {
    tl_tickets *tickets = world->tickets;
    if (!parent || !tickets) return;
    node *slot = slot_for(tickets, parent, key);
    if (world->loading && slot->number && slot->number <= tickets->last_at_checkpoint) {
        slot->former = slot->number;
        tickets->has_formers = true;
    }
    slot->number = 0;
}

uint64_t tl_ticket_take(tl_world *world, uint64_t parent, uint64_t key) {
    tl_tickets *tickets = world->tickets;
    node *slot = slot_for(tickets, parent, key);
    if (slot->number) return slot->number;
    if (!slot->parent) tickets->used++;
    *slot = (node){parent, key, ++tickets->last_number, slot->former};
    return slot->number;
}

static int by_number(const void *a, const void *b) {
    uint64_t left = ((const node *)a)->number, right = ((const node *)b)->number;
    return (left > right) - (left < right);
}

static bool root_is_there(const tl_world *world, const node *root) {
    if (root->parent != tl_ticket_root(TL_COMPONENT, (tide_type_id)root->parent)) return true;
    return tide_has_id(world->core, root->key, (tide_type_id)root->parent);
}

// Moves the nodes that can still be reached to the front, which ruins the hash table, and counts them.
static size_t gather_live_nodes(const tl_world *world, tl_tickets *tickets) {
    node *nodes = tickets->nodes;
    size_t count = 0, live = 0;
    for (size_t i = 0; i < tickets->capacity; i++)
        if (nodes[i].number || (world->loading && nodes[i].former)) nodes[count++] = nodes[i];
    if (world->loading) return count; // what a loading script has cut off may yet come back
    qsort(nodes, count, sizeof *nodes, by_number);
    for (size_t i = 0; i < count; i++) {
        node parent = {.number = nodes[i].parent};
        if (parent.number >> 63 ? root_is_there(world, &nodes[i])
                                : bsearch(&parent, nodes, live, sizeof *nodes, by_number) != NULL)
            nodes[live++] = nodes[i];
    }
    return live;
}

static tl_tickets *new_table(const tl_world *world, size_t capacity) {
    tide_allocator heap = tide_world_allocator(world->core);
    tl_tickets *tickets = heap.allocate(heap.context, size_for(capacity), _Alignof(tl_tickets));
    if (!tickets) return NULL;
    memset(tickets, 0, size_for(capacity));
    tickets->capacity = capacity;
    return tickets;
}

static void free_table(const tl_world *world, tl_tickets *tickets) {
    tide_allocator heap = tide_world_allocator(world->core);
    if (tickets) heap.release(heap.context, tickets, size_for(tickets->capacity), _Alignof(tl_tickets));
}

static tl_tickets *table_of(const tl_world *world, const node *nodes, size_t count, size_t spare) {
    size_t capacity = FEWEST_NODES;
    while (capacity < (count + spare) * 3) capacity *= 2;
    tl_tickets *tickets = new_table(world, capacity);
    if (!tickets) return NULL;
    for (size_t i = 0; i < count; i++) *slot_for(tickets, nodes[i].parent, nodes[i].key) = nodes[i];
    tickets->used = count;
    return tickets;
}

TL_COLD static bool rebuild(tl_world *world, size_t spare) {
    tl_tickets *old = world->tickets, *sorted = NULL;
    size_t live = 0;
    if (are_current(world)) {
        // The sweep works on a copy, so that running out of memory loses no ticket.
        if (!(sorted = new_table(world, old->capacity))) return false;
        memcpy(sorted, old, size_for(old->capacity));
        live = gather_live_nodes(world, sorted);
    }
    tl_tickets *tickets = table_of(world, sorted ? sorted->nodes : NULL, live, spare);
    free_table(world, sorted);
    if (!tickets) return false;
    if (old) {
        tickets->last_number = old->last_number;
        tickets->last_at_checkpoint = old->last_at_checkpoint;
        tickets->has_formers = old->has_formers;
    }
    tickets->epoch = tl_epoch(world);
    free_table(world, old);
    world->tickets = tickets;
    return true;
}

bool tl_tickets_reserve(tl_world *world, size_t count) {
    if (are_current(world) && world->tickets->used + count <= world->tickets->capacity / 4 * 3) return true;
    return rebuild(world, count);
}

static void clear_formers(tl_tickets *tickets, bool put_back) {
    for (node *at = tickets->nodes; tickets->has_formers && at < tickets->nodes + tickets->capacity; at++) {
        if (put_back && at->former) at->number = at->former;
        at->former = 0;
    }
    tickets->has_formers = false;
}

void tl_tickets_checkpoint(tl_world *world) {
    if (!world->tickets) return;
    clear_formers(world->tickets, false);
    world->tickets->last_at_checkpoint = world->tickets->last_number;
}

void tl_tickets_rollback(tl_world *world) {
    if (!world->tickets) return;
    clear_formers(world->tickets, true);
    if (!are_current(world)) world->tickets->epoch = TL_NEVER; // or the next restore would reach the undone epoch
}

void tl_tickets_free(tl_world *world) {
    free_table(world, world->tickets);
    world->tickets = NULL;
}

uint64_t tl_hash_bytes(const char *data, size_t length) {
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    for (size_t i = 0; i < length; i++) hash = (hash ^ (unsigned char)data[i]) * UINT64_C(0x100000001b3);
    return hash;
}
