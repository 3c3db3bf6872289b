// Lists that grow and shrink. A kernel does it within the list's capacity, by stores that can be undone; a row whose
// list is full exits, and the interpreter doubles it.
#include "place.h"

enum { PUSH, INSERT, MAX_ELEMENT_SIZE = TLC_MAX_PLANNED * sizeof(tide_string) };

static bool can_resize(const tlc_spot *list) {
    const tide_type *element = list->type->element;
    return !list->type->list_ops && tlc_is_flat(element) && element->size <= MAX_ELEMENT_SIZE;
}

// Whether the rows are still there.
static bool begin_change(tlc_compiler *c, const tlc_location *list, unsigned uses) {
    const tlc_spot *spot = &list->spot;
    if (spot->readonly) tlc_exit(c, TLC_EXIT_ERROR, NULL);
    if (!can_resize(spot)) tlc_exit(c, TLC_EXIT_RESIZE, tlc_name_at(c, spot));
    if (!c->serial && !tlc_is_own(spot)) tlc_exit(c, TLC_EXIT_ORDER, tlc_name_at(c, spot));
    if (!spot->type->element->plain) uses |= TLC_TEXT_CHANGED;
    tlc_note(c, tlc_usage_at(c, spot), uses | TLC_AT_ONCE | (tlc_is_own(spot) ? TLC_OWN_WRITE : TLC_FAR_WRITE));
    return tlc_is_live(c);
}

// Only the interpreter can cut loose the references to elements that move or go.
static void displace(tlc_compiler *c, const tlc_location *list, tlc_ssa first, tlc_ssa end) {
    if (tlc_is_container(list->spot.type->element) && first != end)
        tlc_exit_if(c, tlc_op(&c->b, TIDE_OP_ILT, first, end), TLC_EXIT_OTHER, "moving or removing a list's structs");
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
    displace(c, list, index, count);
    if (!tlc_is_live(c)) return;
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
}

// Gives what it removes.
static void remove_at(tlc_compiler *c, const tlc_location *list, tlc_ssa index, tlc_ssa count) {
    tlc_builder *b = &c->b;
    if (tlc_is_container(list->spot.type->element)) tlc_exit(c, TLC_EXIT_OTHER, "moving or removing a list's structs");
    if (!tlc_is_live(c)) return;
    tlc_location element = tlc_indexed_location(c, list, index);
    tlc_value removed = tlc_value_at(c, &element);
    free_strings(c, &element);
    tlc_ssa fewer = tlc_op_int(b, TIDE_OP_ISUB, count, 1);
    move(c, list, element.base, after(c, &element), tlc_op(b, TIDE_OP_ISUB, fewer, index));
    set_count(c, list, fewer);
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
    if (!looks_like_the_end(b, key.x)) return false;
    if (!begin_change(c, list, TLC_RESIZED)) return true;

    tlc_ssa index = tlc_op_int(b, TIDE_OP_ISUB, key.x, 1), count = tlc_load_count(c, list);
    tlc_path *appending = tlc_branch(c, tlc_op(b, TIDE_OP_IEQ, index, count));
    require_below(c, index, count);
    if (tlc_is_container(list->spot.type->element)) tlc_exit(c, TLC_EXIT_OTHER, "replacing a whole value");
    if (tlc_is_live(c)) {
        tlc_location element = tlc_indexed_location(c, list, index);
        tlc_store_whole(c, &element, value, false);
    }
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

void tlc_table_remove(tlc_compiler *c, const tlc_builtin *self, const tlc_value *arguments, int count) {
    tlc_location list;
    TLC_CASES(c, each, count ? arguments[0] : c->pass.nil) {
        if (each.atom.kind != TLC_REF) tlc_exit(c, TLC_EXIT_CALL, "table.remove");
        if (!begin_method(c, self, each.atom, count <= 2, &list)) continue;
        tlc_ssa length = tlc_load_count(c, &list);
        tlc_ssa index = count > 1 ? index_of(c, arguments[1]) : tlc_op_int(&c->b, TIDE_OP_ISUB, length, 1);
        require_below(c, index, length);
        if (list.spot.type->element->kind == TIDE_ENTITY) tlc_decline(c, self); // nil is a value there
        if (!tlc_is_live(c)) continue;
        remove_at(c, &list, index, length);
    }
}

TLC_BUILTIN(clear) {
    tlc_location list;
    TLC_CASES(c, each, count ? arguments[0] : c->pass.nil) {
        if (!begin_method(c, self, each.atom, count == 1, &list)) continue;
        tlc_ssa length = tlc_load_count(c, &list), zero = tlc_int(&c->b, 0);
        if (!list.spot.type->element->plain)
            tlc_exit_if(c, tlc_nonzero(&c->b, length), TLC_EXIT_OTHER, "clearing a list that holds strings");
        displace(c, &list, zero, length);
        set_count(c, &list, zero);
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
