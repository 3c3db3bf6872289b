// The table of types: ids, names, declaration order, and the journal that undoes changes to them.
#include "reflect/declare.h"

#include <string.h>
#include <tide/relation.h>

static void leave_order(td_type_slot *slots, tide_type_id id) {
    slots[slots[id].previous].next = slots[id].next;
    slots[slots[id].next].previous = slots[id].previous;
}

static void join_order(td_type_slot *slots, tide_type_id id, tide_type_id previous) {
    slots[id].previous = previous;
    slots[id].next = slots[previous].next;
    slots[slots[id].next].previous = id;
    slots[previous].next = id;
}

// Sets a slot's type. If the slot is not in the declaration order yet, it goes after `previous`.
static void set_slot(td_registry *registry, tide_type_id id, const tide_type *type, tide_type_id previous) {
    td_type_slot *slots = registry->slots.items;
    bool ordered = id >= TIDE_FIRST_TYPE && !slots[id].unnamed;
    if (ordered && type && !slots[id].type) join_order(slots, id, previous);
    if (ordered && !type && slots[id].type) leave_order(slots, id);
    if (slots[id].type) registry->version++;
    if (!slots[id].type) slots[id].resource = false;
    slots[id].type = type;
}

// The caller has reserved room in the journal.
static void change(td_registry *registry, tide_type_id id, const tide_type *type, bool new_id) {
    td_type_slot *slots = registry->slots.items;
    registry->journal.items[registry->journal.count++] =
        (td_type_change){.id = id, .previous = slots[id].previous, .before = slots[id].type, .new_id = new_id};
    set_slot(registry, id, type, slots[0].previous);
}

// Takes the name, and returns the one that the slot had. The index does not grow, so this cannot fail.
static const char *rename_slot(td_registry *registry, tide_type_id id, const char *name) {
    const char *old = registry->slots.items[id].name;
    registry->slots.items[id].name = name;
    td_lookup_remove(&registry->ids, tide_name_hash(old), id);
    (void)td_lookup_insert(registry->heap, &registry->ids, tide_name_hash(name), id);
    return old;
}

static tide_status add_slot(td_registry *registry, const char *name, bool unnamed, tide_type_id *id) {
    td_heap *heap = registry->heap;
    size_t count = registry->slots.count;
    if (count >= TIDE_MAX_TYPES)
        return td_fail(heap, TIDE_LIMIT, "%s is one type too many: this world has room for %zu", name,
                       registry->ids.count - (TIDE_ANY - TIDE_BOOL + 2));
    if (!TD_RESERVE(heap, registry->slots, count + 1)) return TIDE_NO_MEMORY;
    TD_TRY(td_lookup_reserve(heap, &registry->ids, count + 1));
    char *copy = td_text_copy(heap, name);
    if (!copy) return TIDE_NO_MEMORY;
    *id = (tide_type_id)count;
    registry->slots.items[registry->slots.count++] = (td_type_slot){.name = copy, .unnamed = unnamed};
    return td_lookup_insert(heap, &registry->ids, tide_name_hash(name), *id);
}

static void drop_last_slot(td_registry *registry) {
    td_type_slot *slots = registry->slots.items, *last = &slots[registry->slots.count - 1];
    if (last->renamed) {
        tide_type_id *link = &registry->renamed;
        while (&slots[*link] != last) link = &slots[*link].next_renamed;
        *link = last->next_renamed;
    }
    const char *name = registry->slots.items[--registry->slots.count].name;
    td_lookup_remove(&registry->ids, tide_name_hash(name), (uint32_t)registry->slots.count);
    td_text_free(registry->heap, name);
}

// The next slot with the name, declared or not. A name has several if it is that of unnamed containers, or if a
// type was renamed to it after a declaration of it had been undone.
static tide_type_id next_slot(const td_registry *registry, const char *name, bool unnamed, size_t *cursor) {
    uint64_t hash = tide_name_hash(name);
    for (tide_type_id id; (id = td_lookup_next(&registry->ids, hash, cursor));) {
        const td_type_slot *slot = &registry->slots.items[id];
        if (slot->unnamed == unnamed && strcmp(slot->name, name) == 0) return id;
    }
    return 0;
}

tide_type_id td_registry_find(const td_registry *registry, const char *name) {
    size_t cursor = 0;
    for (tide_type_id id; name && (id = next_slot(registry, name, false, &cursor));)
        if (registry->slots.items[id].type) return id;
    return 0;
}

static bool same_id(const tide_type *a, const tide_type *b) { return (a ? a->id : 0) == (b ? b->id : 0); }

const tide_type *td_registry_find_container(const td_registry *registry, const tide_type *draft) {
    size_t cursor = 0;
    for (tide_type_id id; (id = next_slot(registry, draft->name, true, &cursor));) {
        const tide_type *type = registry->slots.items[id].type;
        if (type && same_id(type->element, draft->element) && same_id(type->key, draft->key) &&
            same_id(type->proxy, draft->proxy) && td_type_same_hooks(type, draft))
            return type;
    }
    return NULL;
}

tide_status td_registry_reserve(td_registry *registry, const char *name) {
    size_t cursor = 0;
    tide_type_id id = next_slot(registry, name, false, &cursor);
    if (id) return td_fail(registry->heap, TIDE_INVALID, "there are two types named %s", name);
    return add_slot(registry, name, false, &id);
}

tide_status td_registry_install(td_registry *registry, tide_type_id id, td_type *type) {
    for (size_t cursor = 0; !id;) {
        id = next_slot(registry, type->type.name, type->unnamed, &cursor);
        if (!id) break;
        if (registry->slots.items[id].type) id = 0;
    }
    bool new_id = !id;
    tide_status status = TIDE_OK;
    if (!TD_RESERVE(registry->heap, registry->journal, registry->journal.count + 1)) status = TIDE_NO_MEMORY;
    if (status == TIDE_OK && new_id) status = add_slot(registry, type->type.name, type->unnamed, &id);
    char *name = NULL;
    if (status == TIDE_OK && strcmp(registry->slots.items[id].name, type->type.name) != 0 &&
        !(name = td_text_copy(registry->heap, type->type.name)))
        status = TIDE_NO_MEMORY;
    if (status != TIDE_OK) {
        td_type_release(&type->type);
        return status;
    }
    td_type_slot *slot = &registry->slots.items[id];
    if (type->type.attributes.was && !slot->renamed) {
        slot->renamed = true;
        slot->next_renamed = registry->renamed;
        registry->renamed = id;
    }
    type->type.id = id;
    type->type.serial = ++registry->serials;
    change(registry, id, &type->type, new_id);
    if (name) registry->journal.items[registry->journal.count - 1].old_name = rename_slot(registry, id, name);
    return TIDE_OK;
}

// Whether `type` has `target` inside, with only unnamed containers between.
static bool holds(const tide_type *type, const tide_type *target) {
    for (size_t i = 0; i < td_child_count(type); i++) {
        const tide_type *child = td_child(type, i);
        if (child && (child == target || (td_type_of(child)->unnamed && holds(child, target)))) return true;
    }
    return false;
}

tide_status td_registry_remove(td_registry *registry, const tide_type *type) {
    size_t changes = 1;
    for (tide_type_id id = TIDE_FIRST_TYPE; id < registry->slots.count; id++) {
        const tide_type *other = td_registry_get(registry, id);
        if (!other || !holds(other, type)) continue;
        if (!td_type_of(other)->unnamed)
            return td_fail(registry->heap, TIDE_INVALID, "%s cannot be removed: %s contains it", type->name,
                           other->name);
        changes++;
    }
    if (!TD_RESERVE(registry->heap, registry->journal, registry->journal.count + changes)) return TIDE_NO_MEMORY;
    for (tide_type_id id = TIDE_FIRST_TYPE; id < registry->slots.count; id++) {
        const tide_type *other = td_registry_get(registry, id);
        if (other && (other == type || holds(other, type))) change(registry, id, NULL, false);
    }
    return TIDE_OK;
}

void td_registry_undo(td_registry *registry, size_t mark, bool keep_ids) {
    while (registry->journal.count > mark) {
        td_type_change last = registry->journal.items[--registry->journal.count];
        const tide_type *undone = registry->slots.items[last.id].type;
        set_slot(registry, last.id, last.before, last.previous);
        if (last.old_name) td_text_free(registry->heap, rename_slot(registry, last.id, last.old_name));
        td_type_release(undone);
        if (last.new_id && !keep_ids && last.id == registry->slots.count - 1) drop_last_slot(registry);
    }
}

void td_registry_collect(td_registry *registry) {
    while (registry->journal.count) {
        td_type_change last = registry->journal.items[--registry->journal.count];
        td_text_free(registry->heap, last.old_name);
        td_type_release(last.before);
    }
}

static tide_status declare_built_in(td_registry *registry, tide_kind kind) {
#define LAYOUT(T)                                                                                                      \
    { sizeof(T), _Alignof(T) }
    static const struct {
        unsigned char size, align;
    } layouts[] = {LAYOUT(bool),    LAYOUT(int8_t),      LAYOUT(int16_t),     LAYOUT(int32_t),  LAYOUT(int64_t),
                   LAYOUT(uint8_t), LAYOUT(uint16_t),    LAYOUT(uint32_t),    LAYOUT(uint64_t), LAYOUT(float),
                   LAYOUT(double),  LAYOUT(tide_string), LAYOUT(tide_entity), LAYOUT(tide_any)};
#undef LAYOUT
    td_draft draft = {.type = {.kind = kind,
                               .name = tide_kind_name(kind),
                               .size = layouts[kind - TIDE_BOOL].size,
                               .align = layouts[kind - TIDE_BOOL].align}};
    td_type *type = NULL;
    TD_TRY(td_type_build(registry, &draft, NULL, &type));
    return td_registry_install(registry, 0, type);
}

// Its slot has no name, so that a program's own ChildOf is another type.
static tide_status declare_child_of(td_registry *registry) {
    td_draft draft = {.type = {.kind = TIDE_KIND_STRUCT,
                               .name = "ChildOf",
                               .align = 1,
                               .attributes = {.relation = true, .exclusive = true, .cascade = true}}};
    td_type *type = NULL;
    TD_TRY(td_type_build(registry, &draft, NULL, &type));
    type->type.id = TIDE_CHILD_OF;
    type->type.serial = ++registry->serials;
    registry->slots.items[TIDE_CHILD_OF].type = &type->type;
    return TIDE_OK;
}

static tide_status declare_hidden(td_registry *registry) {
    td_type *type = NULL;
    TD_TRY(td_type_build(registry, &(td_draft){.type = {.kind = TIDE_KIND_STRUCT, .name = "$hidden", .align = 1}}, NULL,
                         &type));
    registry->slots.count = TD_HIDDEN;
    return td_registry_install(registry, 0, type);
}

tide_status td_registry_init(td_registry *registry, td_heap *heap) {
    *registry = (td_registry){.heap = heap};
    if (!TD_RESERVE(heap, registry->slots, (size_t)TD_FIRST_UNLISTED)) return TIDE_NO_MEMORY;
    memset(registry->slots.items, 0, TD_FIRST_UNLISTED * sizeof *registry->slots.items);
    registry->slots.count = 1;
    for (int kind = TIDE_BOOL; kind <= TIDE_ANY; kind++) TD_TRY(declare_built_in(registry, (tide_kind)kind));
    TD_TRY(declare_hidden(registry));
    registry->slots.count = TIDE_FIRST_TYPE;
    td_registry_collect(registry);
    return declare_child_of(registry);
}

void td_registry_skip_listed(td_registry *registry) { registry->slots.count = TD_FIRST_UNLISTED; }

void td_registry_finish(td_registry *registry) {
    td_heap *heap = registry->heap;
    if (!heap) return;
    td_registry_collect(registry);
    for (size_t id = registry->slots.count; id-- > 0;) {
        td_type_release(registry->slots.items[id].type);
        td_text_free(heap, registry->slots.items[id].name);
    }
    TD_RELEASE(heap, registry->slots);
    TD_RELEASE(heap, registry->journal);
    td_lookup_free(heap, &registry->ids);
}
