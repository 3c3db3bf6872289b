// Maps and sets, Tide's own and a host's.
//
// Tide's own is one block: entries in insertion order, and an open-addressed index with twice their capacity. Removing
// an entry only marks it dead, so nothing moves during iteration. Dead entries go when an insertion needs room.
//
// Each entry has a word, which is its hash with the bit LIVE. In a run of dead entries, the first and last words hold
// the run's length, so that iteration can skip it. Each entry also has a serial number, by which an iteration finds its
// position again after entries have moved.
#include "reflect/declare.h"
#include "reflect/value.h"

#include <string.h>

#define LIVE UINT32_C(0x80000000)

typedef struct tide_map_table {
    uint32_t count;    // live entries
    uint32_t used;     // live and dead
    uint32_t capacity; // a power of two
    uint32_t stride, value_offset;
    size_t entries_offset;
    uint64_t last_serial;
    uint32_t words[]; // one for each entry; then the index, of entry numbers from one; then the serial numbers
} table;

static bool is_map(const tide_type *type) { return type && type->key; }
static table *table_of(const void *map) { return ((const tide_map *)map)->table; }
static char *key_at(const table *self, size_t entry) {
    return (char *)self + self->entries_offset + entry * self->stride;
}
static uint64_t *serials_of(const table *self) {
    return (uint64_t *)(void *)(self->words + (size_t)self->capacity * 3);
}
static bool is_live(const table *self, size_t entry) { return self->words[entry] & LIVE; }
static size_t table_size(const table *self) { return self->entries_offset + (size_t)self->capacity * self->stride; }

static size_t entry_align(const tide_type *type) {
    return type->element && type->element->align > type->key->align ? type->element->align : type->key->align;
}

// The key must not be a string.
static inline uint64_t key_bits(const tide_type *type, const void *key) {
    uint64_t wide = 0;
    uint32_t narrow = 0;
    switch (type->key->size) {
    case 8: memcpy(&wide, key, 8); return wide;
    case 4: memcpy(&narrow, key, 4); return narrow;
    default: return (uint64_t)td_integer_load(td_storage_kind(type->key), key);
    }
}

static uint32_t hash_key(const tide_type *type, const void *key) {
    if (type->key->kind == TIDE_STRING) return (uint32_t)(tide_value_hash(type->key, key) >> 16) | LIVE;
    uint64_t bits = key_bits(type, key) * UINT64_C(0x9E3779B97F4A7C15);
    return (uint32_t)((bits ^ bits >> 32) * UINT64_C(0xD6E8FEB86659FD93) >> 32) | LIVE;
}

static bool same_key(const tide_type *type, const void *a, const void *b) {
    return type->key->kind == TIDE_STRING ? tide_value_equal(type->key, a, b) : key_bits(type, a) == key_bits(type, b);
}

// The slot of the index that holds the key, or else the empty slot where it would go.
static uint32_t *probe(const tide_type *type, table *self, const void *key, uint32_t hash) {
    uint32_t *index = self->words + self->capacity;
    for (size_t mask = (size_t)self->capacity * 2 - 1, at = hash & mask;; at = (at + 1) & mask) {
        uint32_t number = index[at];
        if (!number || (self->words[number - 1] == hash && same_key(type, key_at(self, number - 1), key)))
            return &index[at];
    }
}

static void destroy_entry(const tide_type *type, const table *self, size_t entry) {
    tide_value_destroy(type->key, key_at(self, entry));
    tide_value_destroy(type->element, key_at(self, entry) + self->value_offset);
}

// Moves an entry to the end of a table that has room. `slot` is the empty slot of the index for its key.
static void append(const tide_type *type, table *self, uint32_t *slot, uint32_t hash, uint64_t serial, void *key,
                   void *value) {
    tide_value_move(type->key, key_at(self, self->used), key);
    tide_value_move(type->element, key_at(self, self->used) + self->value_offset, value);
    self->words[self->used] = hash;
    serials_of(self)[self->used] = serial;
    *slot = ++self->used;
    self->count++;
}

// Moves the live entries of `from` into `to`, which may be the same table.
static void refill(const tide_type *type, table *to, table *from) {
    size_t used = from->used;
    to->count = to->used = 0;
    to->last_serial = from->last_serial;
    memset(to->words + to->capacity, 0, (size_t)to->capacity * 2 * sizeof *to->words);
    for (size_t i = 0; i < used; i++) {
        uint32_t hash = from->words[i];
        if (!(hash & LIVE)) continue;
        char *key = key_at(from, i);
        uint32_t *slot = probe(type, to, key, hash);
        if (*slot)
            destroy_entry(type, from, i);
        else
            append(type, to, slot, hash, serials_of(from)[i], key, key + from->value_offset);
    }
}

static void free_table(const tide_type *type, table *self) {
    if (self) td_free_aligned(td_type_heap(type), self, table_size(self), entry_align(type));
}

tide_status td_map_reserve(const tide_type *type, void *map, size_t total) {
    if (type->map_ops) return TIDE_OK;
    table *old = table_of(map);
    if (total <= (old ? old->capacity : 0)) return TIDE_OK;
    size_t align = entry_align(type),
           value_offset = td_round_up(type->key->size, type->element ? type->element->align : 1);
    size_t stride = td_round_up(value_offset + (type->element ? type->element->size : 0), align);
    if (total > TIDE_MAX_ELEMENTS || total > SIZE_MAX / 8 / (stride + 5 * sizeof(uint32_t)))
        return td_fail(td_type_heap(type), TIDE_LIMIT, "a %s cannot have %zu entries; the limit is %d", type->name,
                       total, TIDE_MAX_ELEMENTS);
    size_t capacity = 2;
    while (capacity < total) capacity *= 2;
    table head = {.capacity = (uint32_t)capacity,
                  .stride = (uint32_t)stride,
                  .value_offset = (uint32_t)value_offset,
                  .entries_offset = td_round_up(sizeof head + capacity * 5 * sizeof(uint32_t), align)};
    table *grown = td_alloc_aligned(td_type_heap(type), table_size(&head), align);
    if (!grown) return TIDE_NO_MEMORY;
    *grown = head;
    refill(type, grown, old ? old : grown);
    free_table(type, old);
    ((tide_map *)map)->table = grown;
    return TIDE_OK;
}

static tide_status make_room(const tide_type *type, void *map) {
    table *self = table_of(map);
    if (self && self->used < self->capacity) return TIDE_OK;
    if (!self || self->count > self->capacity / 2) return td_map_reserve(type, map, self ? self->capacity + 1U : 1);
    refill(type, self, self);
    return TIDE_OK;
}

tide_status td_map_adopt(const tide_type *type, void *map, const void *key, void *value) {
    td_spare own_key; // made first, since `key` may lie in the map
    TD_TRY(td_spare_make(&own_key, type->key, key));
    if (type->map_ops) {
        void *slot = type->map_ops->insert(type, map, own_key.value);
        td_spare_destroy(&own_key);
        if (!slot) return td_fail(td_type_heap(type), TIDE_NO_MEMORY, "out of memory adding to a %s", type->name);
        tide_value_move(type->element, slot, value);
        return TIDE_OK;
    }
    tide_status status = make_room(type, map);
    if (status == TIDE_OK) {
        uint32_t hash = hash_key(type, own_key.value);
        table *self = table_of(map);
        append(type, self, probe(type, self, own_key.value, hash), hash, ++self->last_serial, own_key.value, value);
    } else {
        tide_value_destroy(type->key, own_key.value);
    }
    td_spare_close(&own_key);
    return status;
}

void td_map_rehash(const tide_type *type, void *map) {
    table *self = table_of(map);
    for (size_t i = 0; i < self->used; i++)
        if (is_live(self, i)) self->words[i] = hash_key(type, key_at(self, i));
    refill(type, self, self);
}

void td_map_destroy(const tide_type *type, void *map) {
    if (type->element && !type->element->plain)
        for (tide_map_entry entry = {0}; tide_map_next(type, map, &entry);)
            tide_value_destroy(type->element, entry.value);
    if (type->map_ops) return;
    if (!type->key->plain)
        for (tide_map_entry entry = {0}; tide_map_next(type, map, &entry);)
            tide_value_destroy(type->key, (void *)entry.key);
    free_table(type, table_of(map));
}

size_t tide_map_count(const tide_type *type, const void *map) {
    if (!is_map(type) || !map) return 0;
    if (type->map_ops) return type->map_ops->count(type, map);
    return table_of(map) ? table_of(map)->count : 0;
}

// The entry's index plus one, or zero if the key is missing.
static uint32_t find_entry(const tide_type *type, table *self, const void *key) {
    return self ? *probe(type, self, key, hash_key(type, key)) : 0;
}

void *tide_map_find(const tide_type *type, const void *map, const void *key) {
    if (!is_map(type) || !map || !key) return NULL;
    if (type->map_ops) return type->map_ops->find(type, map, key);
    table *self = table_of(map);
    uint32_t number = find_entry(type, self, key);
    return number ? key_at(self, number - 1) + self->value_offset : NULL;
}

tide_status tide_map_set(const tide_type *type, void *map, const void *key, const void *value) {
    TD_TRY(td_expect(type, key ? map : NULL, is_map(type), "a map or a set"));
    TD_TRY(td_value_check(type->key, key));
    void *old = tide_map_find(type, map, key);
    if (!type->element) return old ? TIDE_OK : td_map_adopt(type, map, key, NULL);
    td_spare spare;
    TD_TRY(td_spare_make(&spare, type->element, value));
    if (!old) return td_container_add(type, map, key, &spare);
    td_spare_replace(&spare, old);
    return TIDE_OK;
}

static tide_status remove_from_host(const tide_type *type, void *map, const void *key) {
    void *value = type->map_ops->find(type, map, key);
    if (!value) return TIDE_ABSENT;
    td_spare own_key; // since `key` may lie in the value
    TD_TRY(td_spare_make(&own_key, type->key, key));
    tide_value_destroy(type->element, value);
    type->map_ops->erase(type, map, own_key.value);
    td_spare_destroy(&own_key);
    return TIDE_OK;
}

// Empties a slot of the index, and moves back the entries whose probes passed through it.
static void unindex(table *self, const uint32_t *slot) {
    uint32_t *index = self->words + self->capacity;
    size_t mask = (size_t)self->capacity * 2 - 1, hole = (size_t)(slot - index);
    for (size_t at = (hole + 1) & mask; index[at]; at = (at + 1) & mask) {
        if (((at - self->words[index[at] - 1]) & mask) < ((at - hole) & mask)) continue;
        index[hole] = index[at];
        hole = at;
    }
    index[hole] = 0;
}

// Marks an entry dead, and joins it to the dead runs on either side. A dead run at the end is reclaimed at once.
static void bury(table *self, size_t entry) {
    uint32_t before = entry && !is_live(self, entry - 1) ? self->words[entry - 1] : 0;
    uint32_t after = entry + 1 < self->used && !is_live(self, entry + 1) ? self->words[entry + 1] : 0;
    self->words[entry - before] = self->words[entry] = self->words[entry + after] = before + 1 + after;
    if (entry + 1 + after == self->used) self->used = (uint32_t)entry - before;
    self->count--;
}

tide_status tide_map_remove(const tide_type *type, void *map, const void *key) {
    TD_TRY(td_expect(type, key ? map : NULL, is_map(type), "a map or a set"));
    if (type->map_ops) return remove_from_host(type, map, key);
    table *self = table_of(map);
    const uint32_t *slot = self ? probe(type, self, key, hash_key(type, key)) : NULL;
    uint32_t number = slot ? *slot : 0;
    if (!number) return TIDE_ABSENT;
    unindex(self, slot);
    bury(self, number - 1);
    destroy_entry(type, self, number - 1);
    return TIDE_OK;
}

bool tide_map_next(const tide_type *type, const void *map, tide_map_entry *entry) {
    if (!is_map(type) || !map || !entry) return false;
    if (type->map_ops) return type->map_ops->next(type, map, entry);
    const table *self = table_of(map);
    size_t at = entry->cursor;
    while (self && at < self->used && !is_live(self, at)) at += !at || is_live(self, at - 1) ? self->words[at] : 1;
    if (!self || at >= self->used) return false;
    entry->cursor = at + 1;
    entry->key = key_at(self, at);
    entry->value = key_at(self, at) + self->value_offset;
    return true;
}

// The first entry whose serial number is above `serial`.
static size_t entry_after(const table *self, uint64_t serial) {
    size_t low = 0;
    for (size_t high = self->used; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (serials_of(self)[middle] <= serial)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool tide_map_resume(const tide_type *type, const void *map, tide_map_walk *walk) {
    const table *self = is_map(type) && map && walk && !type->map_ops ? table_of(map) : NULL;
    if (!self) return false;
    size_t cursor = walk->entry.cursor;
    if (!walk->end) walk->end = self->last_serial;
    if (cursor && (cursor > self->used || serials_of(self)[cursor - 1] != walk->last))
        walk->entry.cursor = entry_after(self, walk->last);
    if (!tide_map_next(type, map, &walk->entry)) return false;
    walk->last = serials_of(self)[walk->entry.cursor - 1];
    return walk->last <= walk->end;
}
