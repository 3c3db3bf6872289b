#include "query/order.h"

#include "query/linked.h"
#include "query/sorting.h"

// Fewer matches than this are sorted from the start in each run, which costs less than their cells would.
enum { ORDER_KEPT_FROM = 128 };

// The keys of this many entities are read together.
enum { ORDER_BLOCK = 128 };

typedef struct order_key {
    tide_type_id type;
    char *path;
    bool descending;
    uint64_t serial; // of the type that `offset` and `kind` were found in
    size_t offset;
    tide_kind kind; // an enum's is that of its integers
    unsigned bits;  // that it takes of its word
    size_t word;
} order_key;

typedef TD_ARRAY(uint64_t) order_entries; // the count is of words

struct td_order {
    order_key keys[TIDE_MAX_ORDER];
    size_t key_count;
    td_entry_form form;
    td_sparse cells; // all zero for a slot with no entry. They own the texts that the entries point at.
    order_entries sorted, fresh, spare;
    // By slot, and meaningful only for one that has an entry: `run` if this run has found the entry unchanged, and
    // `run + 1` if it has replaced it. An entry's slot was noted in the last run, so `run` need only alternate.
    TD_ARRAY(uint8_t) seen;
    uint8_t run;
    td_roster *roster;
    uint64_t version;         // of the clusters, when the roster was made
    bool outdated;            // a review has found a change since the last run
    size_t passed;            // how many words at the start of `sorted` no longer hold
    order_entries contenders; // a heap with the first on top; they own their texts
};

static size_t key_words(const td_order *order) { return order->form.width - 1; }
static size_t cell_size(const td_order *order) { return order->form.width * sizeof(uint64_t); }

// Finding the keys.

static tide_status resolve_key(td_heap *heap, order_key *key, const tide_type *component) {
    const tide_type *type = component;
    size_t offset = 0;
    for (const char *name = key->path;; name++) {
        size_t length = strcspn(name, ".");
        const tide_field *field = td_field_on_path(type, name, length);
        if (!field)
            return td_fail(heap, TIDE_INVALID, "the query is ordered by %s.%s, but %s has no field '%.*s'",
                           component->name, key->path, type->name, (int)length, name);
        offset += field->offset;
        type = field->type;
        name += length;
        if (!*name) break;
    }
    tide_kind kind = type->kind == TIDE_KIND_ENUM ? type->element->kind : type->kind;
    if (kind > TIDE_STRING)
        return td_fail(
            heap, TIDE_INVALID,
            "the query is ordered by %s.%s, whose kind is %s; a key is a number, a bool, an enum or a string",
            component->name, key->path, tide_kind_name(kind));
    key->serial = component->serial;
    key->offset = offset;
    key->kind = kind;
    key->bits = kind == TIDE_STRING ? 64 : 8 * (unsigned)type->size;
    return TIDE_OK;
}

// Keys that follow each other share a word if they fit, which makes the entries smaller.
static void lay_out_keys(td_order *order) {
    unsigned room = 0;
    order->form = (td_entry_form){.width = 1};
    for (order_key *key = order->keys; key < order->keys + order->key_count; key++) {
        if (key == order->keys || key->bits > room) {
            order->form.width++;
            room = 64;
        }
        room -= key->bits;
        key->word = key_words(order) - 1;
        order->form.texts |= (uint32_t)(key->kind == TIDE_STRING) << key->word;
        order->form.descending |= (uint32_t)key->descending << key->word;
    }
}

tide_status td_order_resolve(td_order *order, const td_registry *registry) {
    for (order_key *key = order->keys; key < order->keys + order->key_count; key++) {
        const tide_type *type = td_registry_get(registry, key->type);
        if (!type) return td_fail(registry->heap, TIDE_INVALID, "the query names a type whose declaration was undone");
        if (key->kind && type->serial == key->serial) continue;
        td_order_forget(registry->heap, order);
        TD_TRY(resolve_key(registry->heap, key, type));
        lay_out_keys(order);
    }
    return TIDE_OK;
}

static tide_status add_key(td_filter *filter, const td_registry *registry, const tide_order *given) {
    order_key key = {.descending = given->descending};
    if (!given->field.path) return td_fail(registry->heap, TIDE_INVALID, "a key of the query's order names no field");
    TD_TRY(td_filter_require(filter, registry, &(tide_term){given->field.type, TIDE_WITH, .name = given->field.name},
                             &key.type));
    if (!(key.path = td_text_copy(registry->heap, given->field.path))) return TIDE_NO_MEMORY;
    filter->order->keys[filter->order->key_count++] = key;
    return TIDE_OK;
}

tide_status td_order_new(td_filter *filter, const td_registry *registry, const tide_query_desc *desc) {
    td_heap *heap = registry->heap;
    if (!desc->order_count) return TIDE_OK;
    if (!desc->order) return td_fail(heap, TIDE_INVALID, "the query has an order_count but its order is NULL");
    if (desc->parents_first) return td_fail(heap, TIDE_INVALID, "a query cannot have both an order and parents_first");
    if (desc->order_count > TIDE_MAX_ORDER)
        return td_fail(heap, TIDE_LIMIT, "the query's order has %zu keys; the most is %d", desc->order_count,
                       TIDE_MAX_ORDER);
    if (!(filter->order = td_alloc_zero(heap, sizeof(td_order)))) return TIDE_NO_MEMORY;
    filter->order->form.width = 1;
    tide_status status = TIDE_OK;
    for (size_t i = 0; i < desc->order_count && status == TIDE_OK; i++)
        status = add_key(filter, registry, &desc->order[i]);
    if (status == TIDE_OK) status = td_order_resolve(filter->order, registry);
    if (status == TIDE_OK) return TIDE_OK;
    td_order_free(heap, filter->order);
    filter->order = NULL;
    return status;
}

// Cells.

static void clear_cell(td_heap *heap, const td_order *order, uint64_t *cell) {
    for (size_t i = 0; order->form.texts >> i; i++) {
        const tide_string *text = order->form.texts >> i & 1 ? td_entry_text(cell[i]) : NULL;
        if (text) td_free(heap, (void *)text, sizeof *text + text->length);
    }
    memset(cell, 0, cell_size(order));
}

static void drop_contenders(td_heap *heap, td_order *order) {
    for (size_t at = 0; order->form.texts && at < order->contenders.count; at += order->form.width)
        clear_cell(heap, order, order->contenders.items + at);
    TD_RELEASE(heap, order->contenders);
    order->outdated = false;
    order->passed = 0;
}

static void drop_entries(td_heap *heap, td_order *order) {
    drop_contenders(heap, order);
    for (size_t page = 0; order->form.texts && page < order->cells.pages.count; page++)
        for (size_t i = 0; order->cells.pages.items[page] && i < TD_SPARSE_PAGE; i++)
            clear_cell(heap, order, (uint64_t *)(void *)order->cells.pages.items[page] + i * order->form.width);
    td_sparse_free(heap, &order->cells, cell_size(order));
    TD_RELEASE(heap, order->sorted);
    TD_RELEASE(heap, order->fresh);
    TD_RELEASE(heap, order->spare);
    TD_RELEASE(heap, order->seen);
}

void td_order_forget(td_heap *heap, td_order *order) {
    if (!order) return;
    drop_entries(heap, order);
    td_roster_release(heap, order->roster);
    order->roster = NULL;
}

void td_order_free(td_heap *heap, td_order *order) {
    if (!order) return;
    td_order_forget(heap, order);
    for (size_t i = 0; i < order->key_count; i++) td_text_free(heap, order->keys[i].path);
    td_free(heap, order, sizeof *order);
}

// Reading keys.

// Only integers are used, so the floating-point mode does not matter. `sign` is the float's sign bit.
static inline uint64_t float_word(uint64_t bits, uint64_t sign, uint64_t infinity, uint64_t flip) {
    uint64_t size = bits & (sign - 1), all = sign * 2 - 1, word = bits & sign ? sign - size : sign + size;
    return size > infinity ? all : (word ^ flip) & all;
}

// Shifts into each word the key of one of `count` values that lie `stride` apart.
static void read_words(const order_key *key, const char *value, size_t stride, size_t count, uint64_t *words) {
    uint64_t flip = key->descending ? UINT64_MAX : 0;
#define TD_READ_WORDS(T, word)                                                                                         \
    for (size_t i = 0; i < count; i++) {                                                                               \
        T bits;                                                                                                        \
        memcpy(&bits, value + i * stride, sizeof bits);                                                                \
        words[i] = words[i] << 4 * sizeof bits << 4 * sizeof bits | (T)(word);                                         \
    }                                                                                                                  \
    return
    switch (key->kind) {
    case TIDE_BOOL:
    case TIDE_U8: TD_READ_WORDS(uint8_t, bits ^ flip);
    case TIDE_U16: TD_READ_WORDS(uint16_t, bits ^ flip);
    case TIDE_U32: TD_READ_WORDS(uint32_t, bits ^ flip);
    case TIDE_U64: TD_READ_WORDS(uint64_t, bits ^ flip);
    case TIDE_I8: TD_READ_WORDS(uint8_t, bits ^ flip ^ UINT64_C(1) << 7);
    case TIDE_I16: TD_READ_WORDS(uint16_t, bits ^ flip ^ UINT64_C(1) << 15);
    case TIDE_I32: TD_READ_WORDS(uint32_t, bits ^ flip ^ UINT64_C(1) << 31);
    case TIDE_I64: TD_READ_WORDS(uint64_t, bits ^ flip ^ UINT64_C(1) << 63);
    case TIDE_F32: TD_READ_WORDS(uint32_t, float_word(bits, UINT64_C(1) << 31, UINT64_C(0xFF) << 23, flip));
    case TIDE_F64: TD_READ_WORDS(uint64_t, float_word(bits, UINT64_C(1) << 63, UINT64_C(0x7FF) << 52, flip));
    default:
        for (size_t i = 0; i < count; i++) words[i] = (uintptr_t)(value + i * stride);
    }
#undef TD_READ_WORDS
}

typedef struct order_run {
    td_order *order;
    const td_state *state;
    bool keeps; // the entries are kept for the next run
    uint64_t words[TIDE_MAX_ORDER][ORDER_BLOCK];
} order_run;

// With `adjacent`, the entities hold consecutive places of one chunk.
static void read_keys(order_run *r, const tide_entity *entities, size_t count, bool adjacent) {
    for (size_t word = 0; word < key_words(r->order); word++) memset(r->words[word], 0, count * sizeof(uint64_t));
    for (size_t k = 0; k < r->order->key_count; k++) {
        const order_key *key = &r->order->keys[k];
        const td_pool *pool = td_pool_of(r->state, key->type);
        size_t together = adjacent && pool->packed ? count : 1;
        for (size_t i = 0; i < count; i += together) {
            const char *value = td_pool_value(pool, td_pool_row(pool, td_slot(entities[i])));
            read_words(key, value + key->offset, pool->size, together, &r->words[key->word][i]);
        }
    }
}

static bool has_same_keys(const order_run *r, const uint64_t *cell, size_t row) {
    for (size_t k = 0; k < key_words(r->order); k++) {
        bool same = r->order->form.texts >> k & 1
                        ? !td_text_compare(td_entry_text(cell[k]), td_entry_text(r->words[k][row]))
                        : cell[k] == r->words[k][row];
        if (!same) return false;
    }
    return true;
}

// Gives the entry and an empty cell one copy of each text. After a failure the cell has those that were made.
static inline bool copy_texts(td_heap *heap, const td_order *order, uint64_t *entry, uint64_t *cell) {
    for (size_t k = 0; order->form.texts >> k; k++) {
        if (!(order->form.texts >> k & 1)) continue;
        const tide_string *text = td_entry_text(entry[k]);
        tide_string *copy = td_alloc(heap, sizeof *copy + text->length);
        if (!copy) return false;
        *copy = (tide_string){(const char *)(copy + 1), text->length};
        if (text->length) memcpy(copy + 1, text->data, text->length);
        cell[k] = entry[k] = (uintptr_t)copy;
    }
    return true;
}

static bool keep_entry(const order_run *r, uint64_t *entry, uint32_t slot) {
    td_order *order = r->order;
    td_heap *heap = r->state->heap;
    uint64_t *cell = td_sparse_ensure(heap, &order->cells, slot, cell_size(order));
    if (!cell) return false;
    if (order->form.texts) clear_cell(heap, order, cell);
    if (!copy_texts(heap, order, entry, cell)) return false;
    td_entry_copy(order->form.width, cell, entry);
    order->seen.items[slot] = order->run + 1;
    return true;
}

// Notes the entities whose cells are up to date, and lists the rows of the others. Returns how many those are.
static inline size_t find_changed(const order_run *r, size_t keys, const tide_entity *entities, size_t count,
                                  uint8_t *rows) {
    const td_sparse cells = r->order->cells;
    uint8_t *seen = r->order->seen.items, run = r->order->run;
    bool texts = r->order->form.texts;
    size_t changed = 0;
    for (size_t i = 0; i < count; i++) {
        tide_entity entity = entities[i];
        const uint64_t *cell = td_sparse_find(&cells, td_slot(entity), (keys + 1) * sizeof *cell);
        bool same = cell && cell[keys] == entity;
        for (size_t k = 0; !texts && k < keys; k++) same = same && cell[k] == r->words[k][i];
        if (same && (!texts || has_same_keys(r, cell, i))) {
            seen[td_slot(entity)] = run;
        } else {
            rows[changed++] = (uint8_t)i;
        }
    }
    return changed;
}

// Adds an entry to `fresh` for each entity that is new or has other keys.
static bool read_entities(order_run *r, const tide_entity *entities, size_t total, bool adjacent) {
    td_order *order = r->order;
    size_t keys = key_words(order);
    for (size_t count = 0; total; entities += count, total -= count) {
        uint8_t rows[ORDER_BLOCK];
        count = total < ORDER_BLOCK ? total : ORDER_BLOCK;
        read_keys(r, entities, count, adjacent);
        // The usual numbers of words are constants here, so that the loop over them is unrolled.
        size_t changed = keys == 1   ? find_changed(r, 1, entities, count, rows)
                         : keys == 2 ? find_changed(r, 2, entities, count, rows)
                                     : find_changed(r, keys, entities, count, rows);
        if (!TD_RESERVE(r->state->heap, order->fresh, order->fresh.count + changed * order->form.width)) return false;
        for (size_t i = 0; i < changed; i++, order->fresh.count += order->form.width) {
            uint64_t *entry = order->fresh.items + order->fresh.count;
            for (size_t k = 0; k < keys; k++) entry[k] = r->words[k][rows[i]];
            entry[keys] = entities[rows[i]];
            if (r->keeps && !keep_entry(r, entry, td_slot(entry[keys]))) return false;
        }
    }
    return true;
}

// Merging.

// Leaves in `sorted` only the entries that this run found unchanged. The others' texts may be gone already.
static inline void drop_outdated(td_heap *heap, td_order *order, size_t width) {
    const uint8_t *seen = order->seen.items, run = order->run;
    uint64_t *to = order->sorted.items;
    for (const uint64_t *from = to, *end = from + order->sorted.count; from < end; from += width) {
        uint32_t slot = td_slot(from[width - 1]);
        if (seen[slot] == run) {
            td_entry_copy(width, to, from);
            to += width;
        } else if (seen[slot] != run + 1) {
            clear_cell(heap, order, td_sparse_at(&order->cells, slot, cell_size(order)));
        }
    }
    order->sorted.count = (size_t)(to - order->sorted.items);
}

// How many of the `count` entries come before `entry`. It searches back from the end, in steps that double.
static size_t entries_before(td_entry_form form, const uint64_t *entries, size_t count, const uint64_t *entry) {
    size_t low = 0, high = count;
    for (size_t step = 1; step <= high; high -= step, step *= 2) {
        if (!td_entry_precedes(form, entries + (high - step) * form.width, entry)) continue;
        low = high - step + 1;
        break;
    }
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        bool before = td_entry_precedes(form, entries + middle * form.width, entry);
        low = before ? middle + 1 : low;
        high = before ? high : middle;
    }
    return low;
}

// `sorted` has room for the fresh entries. They go in from the last, so that each old entry moves once.
static void merge_fresh(td_order *order) {
    size_t width = order->form.width, old = order->sorted.count / width;
    uint64_t *sorted = order->sorted.items;
    for (size_t fresh = order->fresh.count / width; fresh > 0; fresh--) {
        const uint64_t *entry = order->fresh.items + (fresh - 1) * width;
        size_t before = entries_before(order->form, sorted, old, entry);
        if (before < old)
            memmove(sorted + (before + fresh) * width, sorted + before * width, (old - before) * cell_size(order));
        td_entry_copy(width, sorted + (before + fresh - 1) * width, entry);
        old = before;
    }
    order->sorted.count += order->fresh.count;
}

static bool update_entries(order_run *r, const td_listing *listing, const td_spans *spans, bool *changed) {
    td_order *order = r->order;
    td_heap *heap = r->state->heap;
    size_t width = order->form.width, words = listing->count * width;
    if (r->keeps && !TD_RESERVE(heap, order->seen, r->state->entities.records.count)) return false;
    order->run ^= 2;
    order->fresh.count = 0;
    for (const td_span *span = spans->items + listing->first; span < spans->items + listing->end; span++)
        if (!read_entities(r, span->chunk->entities + span->from, (size_t)(span->to - span->from), true)) return false;
    if (listing->roster && !read_entities(r, listing->roster->entities.items, listing->roster->entities.count, false))
        return false;
    *changed = order->fresh.count || order->sorted.count != words;
    if (!*changed) return true;
    if (!TD_RESERVE(heap, order->spare, order->fresh.count) || !TD_RESERVE(heap, order->sorted, words)) return false;
    if (order->sorted.count + order->fresh.count > words) {
        if (width == 2) {
            drop_outdated(heap, order, 2);
        } else {
            drop_outdated(heap, order, width);
        }
    }
    td_sort_entries(order->form, order->fresh.items, order->spare.items, order->fresh.count / width);
    merge_fresh(order);
    TD_ASSERT(order->sorted.count == words);
    return true;
}

tide_type_id td_order_type(const td_order *order, size_t key) {
    return key < order->key_count ? order->keys[key].type : 0;
}

static size_t take_sorted(const td_order *order, tide_entity *out, size_t capacity) {
    size_t width = order->form.width, count = order->sorted.count / width;
    if (count > capacity) count = capacity;
    const uint64_t *ids = order->sorted.items + width - 1;
    for (size_t i = 0; i < count; i++) out[i] = ids[i * width];
    return count;
}

static bool fill_roster(td_heap *heap, td_order *order) {
    size_t count = order->sorted.count / order->form.width;
    td_roster *roster = td_roster_renew(heap, &order->roster);
    if (!roster || !TD_RESERVE(heap, roster->entities, count)) return false;
    roster->entities.count = take_sorted(order, roster->entities.items, count);
    return true;
}

tide_status td_order_sort(td_order *order, const td_state *state, const td_listing *listing, const td_spans *spans,
                          bool whole, uint64_t stamp, td_roster **out) {
    order_run r;
    r.order = order;
    r.state = state;
    if (order->outdated) drop_contenders(state->heap, order);
    r.keeps = whole && listing->count >= ORDER_KEPT_FROM;
    size_t words = listing->count * order->form.width;
    if ((!r.keeps && order->cells.pages.count) || order->sorted.capacity > TD_KEPT_ENTRIES + 8 * words)
        drop_entries(state->heap, order);
    *out = NULL;
    if (!listing->count) return TIDE_OK;
    bool changed = true, done = update_entries(&r, listing, spans, &changed);
    if (done &&
        (changed || !order->roster || order->roster->stamp != stamp || order->version != state->clusters.version))
        done = fill_roster(state->heap, order);
    if (!done) {
        td_order_forget(state->heap, order);
        return TIDE_NO_MEMORY;
    }
    if (!r.keeps) order->sorted.count = 0;
    order->roster->stamp = stamp;
    order->version = state->clusters.version;
    *out = order->roster;
    return TIDE_OK;
}

// The first entities, between runs.

bool td_order_is_kept(const td_order *order) { return order->sorted.count > 0; }

static void read_keys_of(order_run *r, td_order *order, const td_state *state, tide_entity entity) {
    r->order = order;
    r->state = state;
    read_keys(r, &entity, 1, false);
}

// Adds the entity whose keys have just been read.
static bool push_contender(const order_run *r, tide_entity entity) {
    td_order *order = r->order;
    size_t width = order->form.width, at = order->contenders.count / width;
    uint64_t entry[TIDE_MAX_ORDER + 1], owned[TIDE_MAX_ORDER + 1] = {0};
    for (size_t k = 0; k < key_words(order); k++) entry[k] = r->words[k][0];
    entry[key_words(order)] = entity;
    if (!TD_RESERVE(r->state->heap, order->contenders, order->contenders.count + width) ||
        !copy_texts(r->state->heap, order, entry, owned)) {
        clear_cell(r->state->heap, order, owned);
        return false;
    }
    uint64_t *heap = order->contenders.items;
    for (; at && td_entry_precedes(order->form, entry, heap + (at - 1) / 2 * width); at = (at - 1) / 2)
        td_entry_copy(width, heap + at * width, heap + (at - 1) / 2 * width);
    td_entry_copy(width, heap + at * width, entry);
    order->contenders.count += width;
    return true;
}

static void pop_contender(td_heap *memory, td_order *order) {
    size_t width = order->form.width, at = 0;
    size_t count = (order->contenders.count -= width) / width;
    uint64_t *heap = order->contenders.items;
    const uint64_t *last = heap + count * width;
    clear_cell(memory, order, heap);
    for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && td_entry_precedes(order->form, heap + (child + 1) * width, heap + child * width);
        if (!td_entry_precedes(order->form, heap + child * width, last)) break;
        td_entry_copy(width, heap + at * width, heap + child * width);
    }
    if (count) td_entry_copy(width, heap + at * width, last);
}

bool td_order_review(td_order *order, const td_state *state, uint32_t slot, tide_entity entity) {
    const uint64_t *cell = td_sparse_find(&order->cells, slot, cell_size(order));
    tide_entity known = cell ? cell[key_words(order)] : 0;
    if (!entity) {
        order->outdated |= known != 0;
        return true;
    }
    order_run r;
    read_keys_of(&r, order, state, entity);
    // An entity may return to the keys of an entry that has been passed over.
    if (cell && known == entity && has_same_keys(&r, cell, 0) && order->passed < order->sorted.count &&
        !td_entry_precedes(order->form, cell, order->sorted.items + order->passed))
        return true;
    order->outdated = true;
    return order->contenders.count < order->sorted.count && push_contender(&r, entity);
}

static bool entry_holds(const td_filter *filter, const td_state *state, const uint64_t *entry) {
    tide_entity entity = entry[key_words(filter->order)];
    const td_record *record = td_record_of(&state->entities, entity);
    if (!record || !td_filter_matches(filter, state, record, td_slot(entity))) return false;
    order_run r;
    read_keys_of(&r, filter->order, state, entity);
    return has_same_keys(&r, entry, 0);
}

bool td_order_lead(const td_filter *filter, const td_state *state, tide_entity *out, size_t capacity, size_t *count) {
    td_order *order = filter->order;
    if (!order->outdated) *count = take_sorted(order, out, capacity);
    if (!order->outdated || capacity > 1) return !order->outdated;
    while (order->passed < order->sorted.count && !entry_holds(filter, state, order->sorted.items + order->passed))
        order->passed += order->form.width;
    while (order->contenders.count && !entry_holds(filter, state, order->contenders.items))
        pop_contender(state->heap, order);
    const uint64_t *first = order->passed < order->sorted.count ? order->sorted.items + order->passed : NULL;
    if (order->contenders.count && (!first || td_entry_precedes(order->form, order->contenders.items, first)))
        first = order->contenders.items;
    if (first) *out = first[key_words(order)];
    *count = first != NULL;
    return true;
}
