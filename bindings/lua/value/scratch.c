// Scratch storage: values on their way into the world, on the C stack while they fit and else on the world's heap.
#include "value/write.h"

typedef struct tl_held {
    struct tl_held *previous;
    void *value;
    size_t size, align; // of the block that begins here, if that is on the heap
    tide_type_id type;  // zero if there is nothing to destroy
    // A deferred call may migrate the type, which the world then keeps until its next step or declaration. This is NULL
    // for a field's default, which is held across a declaration.
    const tide_type *made_as;
} tl_held;

static size_t round_up(size_t size, size_t align) { return (size + align - 1) & ~(align - 1); }

static void *scratch_raw(tl_scratch *scratch, const tide_type *type) {
    size_t align = type->align > 16 ? type->align : 16, head = round_up(sizeof(tl_held), align);
    size_t size = head + round_up(type->size, 16);
    bool fits = align == 16 && size <= sizeof scratch->arena - scratch->used;
    char *block = scratch->arena + scratch->used;
    if (fits) {
        scratch->used += size;
    } else {
        tide_allocator heap = tide_world_allocator(scratch->world->core);
        if (!(block = heap.allocate(heap.context, size, align))) return NULL;
    }
    tl_held *held = (tl_held *)(void *)block;
    *held = (tl_held){scratch->last, block + head, fits ? 0 : size, align, 0, NULL};
    scratch->last = held;
    return held->value;
}

void *tl_scratch_room(tl_scratch *scratch, const tide_type *type) {
    void *room = scratch_raw(scratch, type);
    if (!room) tide_fail(scratch->world->core, "not enough memory for a value of %s", type->name);
    return room;
}

static void *make(tl_scratch *scratch, const tide_type *type, const void *from, const tide_field *field) {
    void *value = tl_scratch_room(scratch, type);
    if (!value) return NULL;
    tide_status status = field  ? tide_field_construct(field, value)
                         : from ? tide_value_copy(type, value, from)
                                : tide_value_construct(type, value);
    if (status != TIDE_OK) return NULL;
    if (!type->plain) scratch->last->type = type->id;
    if (!field) scratch->last->made_as = type;
    return value;
}

void *tl_scratch_value(tl_scratch *scratch, const tide_type *type, const void *from) {
    return make(scratch, type, from, NULL);
}

void *tl_scratch_field(tl_scratch *scratch, const tide_field *field) { return make(scratch, field->type, NULL, field); }

void tl_scratch_move_last(tl_scratch *scratch, const tide_type *type, void *to) {
    tide_value_destroy(type, to);
    tide_value_move(type, to, scratch->last->value);
    scratch->last->type = 0;
}

void tl_scratch_free(tl_scratch *scratch) {
    tide_world *core = scratch->world->core;
    while (scratch->last) {
        tl_held *held = scratch->last;
        scratch->last = held->previous;
        const tide_type *type = !held->type ? NULL : held->made_as ? held->made_as : tide_type_get(core, held->type);
        if (type) tide_value_destroy(type, held->value);
        if (!held->size) continue;
        tide_allocator heap = tide_world_allocator(core);
        heap.release(heap.context, held, held->size, held->align);
    }
    scratch->used = 0;
}
