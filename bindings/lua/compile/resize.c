// Lists that grow and shrink. A kernel does it within the list's capacity, by stores that can be undone; a row whose
// list is full exits, and the interpreter doubles it.
#include "place.h"

#include "ticket.h"

enum { PUSH, INSERT, MAX_ELEMENT_SIZE = TLC_MAX_PLANNED * sizeof(tide_string) };

// Only the references to the elements of a root's own field can be ended from here.
static bool can_resize(const tlc_spot *list) {
    const tide_type *element = list->type->element;
    return !list->type->list_ops && tlc_is_flat(element) && element->size <= MAX_ELEMENT_SIZE &&
           (!tlc_is_container(element) || list->type == list->field->type);
}

// Whether the rows are still there.
static bool begin_change(tlc_compiler *c, const tlc_location *list, unsigned uses) {
    const tlc_spot *spot = &list->spot;
    if (spot->readonly) tlc_exit(c, TLC_EXIT_ERROR, NULL);
    // What called a metamethod may hold an element where `displace` cannot see it.
    if (!can_resize(spot) || c->pass.metamethods) tlc_exit(c, TLC_EXIT_RESIZE, tlc_name_at(c, spot));
    if (!c->serial && !tlc_is_own(spot)) tlc_exit(c, TLC_EXIT_ORDER, tlc_name_at(c, spot));
    if (!spot->type->element->plain) uses |= TLC_TEXT_CHANGED;
    tlc_note(c, tlc_usage_at(c, spot), uses | TLC_AT_ONCE | (tlc_is_own(spot) ? TLC_OWN_WRITE : TLC_FAR_WRITE));
    return tlc_is_live(c);
}

// References to elements that have moved.

typedef struct displacer {
    tide_kernel_callback callback;
    const tl_world *world;
    uint64_t root, field;
} displacer;

// `range` has the first index in its low half, and the end in its high one.
static int64_t drop_tickets(const tide_kernel_callback *self, tide_executor *executor, int64_t owner, int64_t range) {
    (void)executor;
    const displacer *d = (const displacer *)self;
    uint64_t ticket = tl_ticket_find(d->world, tl_ticket_find(d->world, d->root, (uint64_t)owner), d->field);
    for (uint64_t index = (uint32_t)range; ticket && index < (uint64_t)range >> 32; index++)
        tl_ticket_drop(d->world, ticket, index);
    return 0;
}

static tlc_value without_elements(tlc_compiler *c, tlc_value value, const tide_field *field) {
    tlc_value result = value;
    for (const tlc_atom *atom = value->atoms; atom < value->atoms + value->count; atom++) {
        const tlc_spot *spot = atom->about;
        if (atom->kind == TLC_REF && spot->in_element && spot->field == field)
            result = tlc_merge(c, atom->mask, tlc_single(c, (tlc_atom){.kind = TLC_GONE}), result);
    }
    return result;
}

static void displace(tlc_compiler *c, const tlc_location *list, tlc_ssa first, tlc_ssa end) {
    const tlc_spot *spot = &list->spot;
    if (!tlc_is_container(spot->type->element) || first == end || !tlc_is_live(c)) return;
    for (int slot = 0; slot < c->pass.slot_count; slot++)
        c->slots[slot] = without_elements(c, c->slots[slot], spot->field);
    for (const tlc_frame *frame = c->pass.frame; frame; frame = frame->caller)
        for (int i = 0; i < frame->vararg_count; i++)
            if (without_elements(c, frame->varargs[i], spot->field) != frame->varargs[i])
                tlc_exit(c, TLC_EXIT_RESIZE, tlc_name_at(c, spot));

    displacer *d = TL_TAKE(c->L, &c->cells->lasting, displacer, 1);
    *d = (displacer){{.call = drop_tickets},
                     c->each->world,
                     tl_ticket_root(spot->space == TLC_IN_RESOURCE ? TL_RESOURCE : TL_COMPONENT, spot->root->id),
                     tl_field_ticket_key(spot->root, spot->field)};
    tide_instruction in = {.op = TIDE_OP_DEFER_CALL, .a = list->entity, .note = "end references"};
    in.b = tlc_op(&c->b, TIDE_OP_OR, first, tlc_op_int(&c->b, TIDE_OP_SHL, end, 32));
    in.immediate.p = d;
    tlc_append(&c->b, in);
}

// Bytes.

static void move(tlc_compiler *c, const tlc_location *list, tlc_ssa to, tlc_ssa from, tlc_ssa count) {
    tlc_ssa size = tlc_op_int(&c->b, TIDE_OP_IMUL, count, (int64_t)list->spot.type->element->size);
    tlc_append(&c->b, (tide_instruction){.op = TIDE_OP_MOVE, .a = to, .b = from, .c = size, .note = list->spot.name});
}

static tlc_ssa after(tlc_compiler *c, const tlc_location *element) {
    return tlc_op_int(&c->b, TIDE_OP_IADD, element->base, (int64_t)element->spot.type->size);
}

static void set_count(tlc_compiler *c, const tlc_location *list, tlc_ssa count) {
    if (!tlc_is_live(c)) return;
    tlc_append(&c->b, (tide_instruction){.op = TIDE_OP_STORE,
                                         .kind = TIDE_U32,
                                         .a = tlc_address_of(c, list),
                                         .b = count,
                                         .immediate.u = offsetof(tide_list, count),
                                         .note = list->spot.name});
    tlc_mark_changed(c, list);
}

static void free_strings(tlc_compiler *c, const tlc_location *at) {
    const tide_type *type = at->spot.type;
    if (type->kind == TIDE_STRING) tlc_store(c, at, tlc_pointer(&c->b, tlc_text_object(c, (tide_string){"", 0})));
    for (size_t i = 0; !type->plain && i < type->field_count + type->length; i++) {
        tlc_location part = type->length ? tlc_element_location(at, i) : tlc_field_location(at, &type->fields[i]);
        free_strings(c, &part);
    }
}

// The operations. An index counts from zero, and is in range.

static void insert_at(tlc_compiler *c, const tlc_location *list, tlc_ssa index, tlc_ssa count, tlc_value value) {
    static const char zeros[MAX_ELEMENT_SIZE] = {0};
    tlc_builder *b = &c->b;
    tlc_ssa capacity = tlc_load_fixed(c, list, TIDE_U32, offsetof(tide_list, capacity));
    tlc_require(c, tlc_op(b, TIDE_OP_ILT, count, capacity), TLC_EXIT_OTHER, "making more room in a list");
    tlc_location element = tlc_indexed_location(c, list, index);
    TLC_CASES(c, each, value ? value : c->pass.nil) {
        tlc_plan plan;
        plan.count = 0;
        tlc_plan_store(c, &plan, &element, each.atom, !value);
        if (!tlc_is_live(c)) continue;
        if (index != count) move(c, list, after(c, &element), element.base, tlc_op(b, TIDE_OP_ISUB, count, index));
        if (!element.spot.type->plain || plan.count > 1)
            move(c, list, element.base, tlc_pointer(b, zeros), tlc_int(b, 1));
        tlc_carry_out(c, &plan);
    }
    set_count(c, list, tlc_op_int(b, TIDE_OP_IADD, count, 1));
    displace(c, list, index, count);
}

static bool holds_flags(const tide_type *type) {
    for (size_t i = 0; i < type->field_count; i++)
        if (holds_flags(type->fields[i].type)) return true;
    return type->kind == TIDE_KIND_FLAGS || (type->length && holds_flags(type->element));
}

// Gives a copy of what it removes.
static void remove_at(tlc_compiler *c, const tlc_location *list, tlc_ssa index, tlc_ssa count) {
    tlc_builder *b = &c->b;
    tlc_location element = tlc_indexed_location(c, list, index);
    tlc_value removed = tlc_value_at(c, &element);
    if (holds_flags(element.spot.type))
        removed = c->pass.unusable;
    else if (removed->atoms[0].kind == TLC_REF)
        removed = tlc_ref_copy(c, removed->atoms[0]);
    free_strings(c, &element);
    tlc_ssa fewer = tlc_op_int(b, TIDE_OP_ISUB, count, 1);
    move(c, list, element.base, after(c, &element), tlc_op(b, TIDE_OP_ISUB, fewer, index));
    set_count(c, list, fewer);
    displace(c, list, index, count);
    tlc_give(c, removed);
}

static tlc_ssa index_of(tlc_compiler *c, tlc_value position) {
    return tlc_op_int(&c->b, TIDE_OP_ISUB, tlc_as_integer(c, position, TLC_EXIT_OTHER), 1);
}

static void require_below(tlc_compiler *c, tlc_ssa index, tlc_ssa end) {
    tlc_require(c, tlc_op(&c->b, TIDE_OP_ULT, index, end), TLC_EXIT_OTHER, "a position that is not in the list");
}

// Only an append that is written as one, with a length plus one, is worth the code.
static bool looks_like_the_end(const tlc_builder *b, tlc_ssa position) {
    const tide_instruction *sum = &b->code[position];
    return sum->op == TIDE_OP_IADD && b->code[sum->a].kind == TIDE_U32 && tlc_is_constant(b, sum->b) &&
           tlc_constant_of(b, sum->b).i == 1;
}

bool tlc_list_store(tlc_compiler *c, const tlc_location *list, tlc_atom key, tlc_value value) {
    tlc_builder *b = &c->b;
    if (key.kind != TLC_INT || !can_resize(&list->spot) || tlc_mask_of(c, value, TLC_NIL) != TLC_FALSE) return false;
    bool appends = looks_like_the_end(b, key.x);
    if (!appends && !tlc_is_container(list->spot.type->element)) return false;
    if (!begin_change(c, list, appends ? TLC_RESIZED : 0)) return true;

    tlc_ssa index = tlc_op_int(b, TIDE_OP_ISUB, key.x, 1), count = tlc_load_count(c, list);
    tlc_path *appending = appends ? tlc_branch(c, tlc_op(b, TIDE_OP_IEQ, index, count)) : NULL;
    require_below(c, index, count);
    tlc_location element = tlc_indexed_location(c, list, index);
    tlc_store_whole(c, &element, value, false);
    displace(c, list, index, key.x);
    if (!appending) return true;
    tlc_path *done = tlc_switch(c, appending);
    insert_at(c, list, count, count, value);
    tlc_join(c, done);
    return true;
}

// The methods.

static bool begin_method(tlc_compiler *c, const tlc_builtin *self, tlc_atom atom, bool fits, tlc_location *list) {
    if (!fits || atom.kind != TLC_REF || ((const tlc_spot *)atom.about)->type->kind != TIDE_KIND_LIST) {
        tlc_decline(c, self);
        return false;
    }
    *list = tlc_location_of(atom);
    return begin_change(c, list, TLC_RESIZED);
}

TLC_BUILTIN(insert) {
    bool placed = self->variant == INSERT && count == 3;
    tlc_location list;
    TLC_CASES(c, each, count ? arguments[0] : c->pass.nil) {
        if (!begin_method(c, self, each.atom, placed || count == 2 || (self->variant == PUSH && count == 1), &list))
            continue;
        tlc_ssa length = tlc_load_count(c, &list), index = placed ? index_of(c, arguments[1]) : length;
        if (placed) require_below(c, index, tlc_op_int(&c->b, TIDE_OP_IADD, length, 1));
        insert_at(c, &list, index, length, count > 1 ? arguments[count - 1] : NULL);
    }
}

TLC_BUILTIN(remove_element) {
    tlc_builder *b = &c->b;
    tlc_location list;
    TLC_CASES(c, each, count ? arguments[0] : c->pass.nil) {
        if (!begin_method(c, self, each.atom, count <= 2, &list)) continue;
        tlc_ssa length = tlc_load_count(c, &list);
        tlc_ssa index = count > 1 ? index_of(c, arguments[1]) : tlc_op_int(b, TIDE_OP_ISUB, length, 1);
        tlc_give(c, c->pass.nil);
        tlc_path *nothing = tlc_branch(c, tlc_op(b, TIDE_OP_IEQ, length, count > 1 ? index : tlc_int(b, 0)));
        tlc_take(c);
        if (count > 1) require_below(c, index, length);
        if (tlc_is_live(c)) remove_at(c, &list, index, length);
        tlc_join(c, nothing);
    }
}

// A list lets only the function that is now `table.remove` take its last element away.
static void require_in_library(tlc_compiler *c, const tlc_object *function) {
    tide_tagged loaded;
    lua_getfield(c->L, LUA_REGISTRYINDEX, LUA_LOADED_TABLE);
    lua_xmove(c->L, c->cells->thread, 1);
    if (!tlc_cells_pop(c->cells, &loaded)) tl_raise(c->L, "not enough memory");
    tlc_value library = tlc_index(c, tlc_constant_value(c, loaded), tlc_text_value(c, "table"));
    tlc_value present = tlc_index(c, library, tlc_text_value(c, "remove"));
    tlc_require(c, tlc_equal(c, present, tlc_constant_value(c, tlc_tagged_object(function)), true), TLC_EXIT_CALL,
                "a table.remove that has been replaced");
}

// Where the method gives a copy of a struct, this gives the reference, which is then at an end.
void tlc_table_remove(tlc_compiler *c, const tlc_builtin *self, const tlc_value *arguments, int count) {
    tlc_location list;
    require_in_library(c, c->pass.callee);
    TLC_CASES(c, each, count ? arguments[0] : c->pass.nil) {
        if (each.atom.kind != TLC_REF) tlc_exit(c, TLC_EXIT_CALL, "table.remove");
        if (!begin_method(c, self, each.atom, count <= 2, &list)) continue;
        tlc_ssa length = tlc_load_count(c, &list);
        tlc_ssa index = count > 1 ? index_of(c, arguments[1]) : tlc_op_int(&c->b, TIDE_OP_ISUB, length, 1);
        require_below(c, index, length);
        if (list.spot.type->element->kind == TIDE_ENTITY) tlc_decline(c, self); // nil is a value there
        if (!tlc_is_live(c)) continue;
        remove_at(c, &list, index, length);
        if (tlc_is_container(list.spot.type->element)) tlc_give(c, tlc_single(c, (tlc_atom){.kind = TLC_GONE}));
    }
}

TLC_BUILTIN(clear) {
    tlc_location list;
    TLC_CASES(c, each, count ? arguments[0] : c->pass.nil) {
        if (!begin_method(c, self, each.atom, count == 1, &list)) continue;
        tlc_ssa length = tlc_load_count(c, &list), zero = tlc_int(&c->b, 0);
        if (!list.spot.type->element->plain)
            tlc_exit_if(c, tlc_nonzero(&c->b, length), TLC_EXIT_OTHER, "clearing a list that holds strings");
        set_count(c, &list, zero);
        displace(c, &list, zero, length);
    }
}

const tlc_builtin *tlc_list_method(const char *name) {
    static const tlc_builtin methods[] = {{"list", "push", insert, PUSH},
                                          {"list", "insert", insert, INSERT},
                                          {"list", "remove", remove_element, 0},
                                          {"list", "clear", clear, 0}};
    for (size_t i = 0; name && i < sizeof methods / sizeof *methods; i++)
        if (strcmp(name, methods[i].name) == 0) return &methods[i];
    return NULL;
}
