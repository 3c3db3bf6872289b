// Loads and stores of components and resources.
//
// The row's own fields are kept in slots, and stored once at the end. The rest of its own memory, such as a list's
// elements, is written at once and undone if the row exits. Memory that other rows can reach too is treated as
// tables/shared.c describes. No kernel changes a string, or the length of a list.
#include "location.h"

// One of the row's fields that has been stored to. Its slot is nil for the rows that have not.
struct tlc_row_field {
    struct tlc_row_field *next;
    int column, slot;
    size_t offset;
    tide_kind kind;
    const char *name;
};

tlc_usage *tlc_usage_at(tlc_compiler *c, const tlc_spot *spot) {
    return tlc_usage_of(c, spot->field, spot->space == TLC_IN_RESOURCE);
}

const char *tlc_name_at(tlc_compiler *c, const tlc_spot *spot) {
    return tlc_lasting_text(c, "%s.%s", spot->root->name, spot->field->name);
}

static tlc_ssa row_address(tlc_compiler *c, const tlc_spot *spot) {
    return tlc_share(&c->b,
                     (tide_instruction){.op = TIDE_OP_ADDRESS, .type = TIDE_WORD_INT, .column = (uint8_t)spot->column});
}

static tlc_ssa base_of(tlc_compiler *c, const tlc_location *at) {
    return at->spot.space == TLC_IN_ROW ? row_address(c, &at->spot) : at->base;
}

tlc_ssa tlc_address_of(tlc_compiler *c, const tlc_location *at) {
    return tlc_op_int(&c->b, TIDE_OP_IADD, base_of(c, at), (int64_t)at->spot.offset);
}

static tlc_ssa read_word(tlc_compiler *c, const tlc_location *at, tide_op op, tide_kind kind, size_t offset) {
    tide_instruction in = {
        .op = (uint8_t)op, .kind = (uint8_t)kind, .immediate.u = at->spot.offset + offset, .note = at->spot.name};
    if (op == TIDE_OP_FIELD)
        in.column = (uint8_t)at->spot.column;
    else
        in.a = base_of(c, at);
    // A resource that is there is safe to read for every row, and so is read once.
    tlc_ssa when = c->b.when;
    if (op == TIDE_OP_PEEK && at->spot.space == TLC_IN_RESOURCE && c->b.code[in.a].op == TIDE_OP_INPUT)
        c->b.when = TLC_TRUE;
    tlc_ssa word = tlc_read_memory(&c->b, in);
    c->b.when = when;
    return word;
}

tlc_ssa tlc_load_fixed(tlc_compiler *c, const tlc_location *at, tide_kind kind, size_t offset) {
    return read_word(c, at, at->spot.space == TLC_IN_ROW ? TIDE_OP_FIELD : TIDE_OP_PEEK, kind, offset);
}

static bool is_kept_in_slots(const tlc_spot *spot, tlc_usage *usage) {
    return spot->space == TLC_IN_ROW && !(tlc_ask(usage, TLC_INDEXED) && tlc_ask(usage, TLC_OWN_WRITE));
}

static struct tlc_row_field *row_field(tlc_compiler *c, const tlc_spot *spot, bool adding) {
    tide_kind kind = tlc_storage_kind(spot->type);
    for (struct tlc_row_field *field = c->pass.row_fields; field; field = field->next)
        if (field->column == spot->column && field->offset == spot->offset && field->kind == kind) return field;
    if (!adding) return NULL;
    int slot = tlc_new_slots(c, 1, 0);
    return c->pass.row_fields =
               TLC_NEW(c, struct tlc_row_field, c->pass.row_fields, spot->column, slot, spot->offset, kind, spot->name);
}

static const tlc_atom *stored_atom(tlc_value value) {
    for (int i = 0; i < value->count; i++)
        if (value->atoms[i].kind != TLC_NIL) return &value->atoms[i];
    return NULL;
}

static tlc_ssa load_from_slot(tlc_compiler *c, const tlc_location *at, tide_kind kind) {
    const struct tlc_row_field *field = row_field(c, &at->spot, false);
    const tlc_atom *stored = field ? stored_atom(tlc_prune(c, c->slots[field->slot])) : NULL;
    if (!stored) return tlc_load_fixed(c, at, kind, 0);
    tlc_ssa word = kind == TIDE_F32 ? tlc_op(&c->b, TIDE_OP_ROUND32, stored->x, 0) : stored->x;
    return stored->mask == TLC_TRUE ? word : tlc_select(&c->b, stored->mask, word, tlc_load_fixed(c, at, kind, 0));
}

static bool is_deferred(const tlc_spot *spot, tlc_usage *usage) {
    return !tlc_is_own(spot) && tlc_ask(usage, TLC_FAR_WRITE) &&
           !tlc_ask(usage, TLC_ORDERED | TLC_OWN_READ | TLC_OWN_WRITE);
}

// Guards a far read of a field that rows also write as their own. Earlier blocks have been stored and later ones are
// untouched, so the value can be stale only if it belongs to a row of this block, unless the stores are immediate.
static void exit_if_stale(tlc_compiler *c, const tlc_location *at, tlc_usage *usage) {
    tlc_ssa stale = TLC_TRUE;
    for (int column = c->signature->column_count; column-- > 0;) {
        const tl_column *given = &c->signature->columns[column];
        if (given->type != at->spot.root->id || given->via || tlc_ask(usage, TLC_AT_ONCE)) continue;
        tide_instruction in = {
            .op = TIDE_OP_AWAITS_PUT, .type = TIDE_WORD_MASK, .column = (uint8_t)column, .a = at->base};
        stale = tlc_share(&c->b, in);
    }
    tlc_exit_if(c, stale, TLC_EXIT_ORDER, tlc_name_at(c, &at->spot));
}

tlc_ssa tlc_load(tlc_compiler *c, const tlc_location *at) {
    const tlc_spot *spot = &at->spot;
    tlc_usage *usage = tlc_usage_at(c, spot);
    tide_kind kind = tlc_storage_kind(spot->type);
    if (kind == TIDE_STRING) return tlc_address_of(c, at);
    tlc_note(c, usage, tlc_is_own(spot) ? TLC_OWN_READ : TLC_FAR_READ);
    if (is_kept_in_slots(spot, usage)) return load_from_slot(c, at, kind);
    if (is_deferred(spot, usage)) tlc_note(c, usage, TLC_ORDERED);
    bool changes = tlc_ask(usage, TLC_OWN_WRITE);
    if (changes && !tlc_is_own(spot)) exit_if_stale(c, at, usage);
    return read_word(c, at, changes ? TIDE_OP_LOAD : TIDE_OP_PEEK, kind, 0);
}

tlc_value tlc_load_number(tlc_compiler *c, const tlc_location *at) {
    tlc_usage *usage = tlc_usage_at(c, &at->spot);
    if (!is_deferred(&at->spot, usage)) return tlc_scalar_value(c, tlc_load(c, at));
    return tlc_pending_value(c, usage, at->base, at->spot.offset);
}

void tlc_mark_changed(tlc_compiler *c, const tlc_location *at) {
    const tlc_spot *spot = &at->spot;
    if (spot->column >= 0) {
        int *slot = &c->pass.marks[spot->column];
        if (!*slot) *slot = tlc_new_slots(c, 1, 0);
        c->slots[*slot] = tlc_scalar_value(c, TLC_TRUE);
    } else if (spot->space != TLC_IN_RESOURCE && tlc_is_live(c)) {
        tlc_append(&c->b, (tide_instruction){.op = TIDE_OP_DEFER_MARK,
                                             .a = at->entity,
                                             .immediate.u = spot->root->id,
                                             .note = spot->root->name});
    }
}

static tide_instruction store_at(tlc_compiler *c, const tlc_location *at, tide_op op, tlc_ssa word) {
    return (tide_instruction){.op = (uint8_t)op,
                              .kind = (uint8_t)tlc_storage_kind(at->spot.type),
                              .a = base_of(c, at),
                              .b = word,
                              .immediate.u = at->spot.offset,
                              .note = at->spot.name};
}

bool tlc_store_pending(tlc_compiler *c, const tlc_location *at, tlc_atom atom) {
    if (at->spot.type->kind < TIDE_I8 || at->spot.type->kind > TIDE_F64 ||
        (atom.kind != TLC_PENDING && atom.kind != TLC_SUM) || tlc_is_own(&at->spot) ||
        ((const tlc_pending *)atom.about)->usage != tlc_usage_at(c, &at->spot) ||
        !tlc_defer_sum(c, atom, store_at(c, at, TIDE_OP_DEFER_SET, 0)))
        return false;
    tlc_mark_changed(c, at);
    return true;
}

static void exit_if_changed(tlc_compiler *c, const tlc_location *at, tlc_ssa word) {
    if (at->spot.type->kind == TIDE_F32) word = tlc_op(&c->b, TIDE_OP_ROUND32, word, 0);
    tlc_ssa same = tlc_same_bits(c, tlc_load(c, at), word);
    tlc_exit_if(c, tlc_not(&c->b, same), TLC_EXIT_ORDER, tlc_name_at(c, &at->spot));
}

static void exit_if_other_text(tlc_compiler *c, const tlc_location *at, tlc_ssa text) {
    tide_instruction same = {.op = TIDE_OP_SAME_TEXT, .type = TIDE_WORD_MASK, .a = tlc_address_of(c, at), .b = text};
    tlc_exit_if(c, tlc_not(&c->b, tlc_share(&c->b, same)), TLC_EXIT_OTHER,
                tlc_lasting_text(c, "a new string for %s", tlc_name_at(c, &at->spot)));
}

static void store_word(tlc_compiler *c, const tlc_location *at, tlc_ssa word) {
    const tlc_spot *spot = &at->spot;
    tlc_usage *usage = tlc_usage_at(c, spot);
    tlc_note(c, usage, tlc_is_own(spot) ? TLC_OWN_WRITE : TLC_FAR_WRITE);
    if (is_kept_in_slots(spot, usage)) {
        int slot = row_field(c, spot, true)->slot;
        c->slots[slot] = tlc_scalar_value(c, word);
    } else if (tlc_is_own(spot)) {
        tlc_note(c, usage, TLC_AT_ONCE);
        tlc_append(&c->b, store_at(c, at, TIDE_OP_STORE, word));
    } else if (is_deferred(spot, usage)) {
        tlc_append(&c->b, store_at(c, at, TIDE_OP_DEFER_SET, word));
    } else {
        exit_if_changed(c, at, word);
    }
}

void tlc_store(tlc_compiler *c, const tlc_location *at, tlc_ssa word) {
    if (at->spot.root->attributes.relation) tlc_exit(c, TLC_EXIT_OTHER, "a store to the value of a link");
    if (!tlc_is_live(c)) return;
    if (at->spot.type->kind == TIDE_STRING)
        exit_if_other_text(c, at, word);
    else
        store_word(c, at, word);
    tlc_mark_changed(c, at);
}

void tlc_finish_row(tlc_compiler *c) {
    tlc_builder *b = &c->b;
    tlc_ssa finished = b->when;
    b->line = 0;
    for (const struct tlc_row_field *field = c->pass.row_fields; field; field = field->next) {
        const tlc_atom *stored = stored_atom(tlc_prune(c, c->slots[field->slot]));
        if (!stored) continue;
        // Rows that exited are never stored, so the guard need not leave them out. Simpler guards let more stores be
        // fused.
        b->when = stored->mask;
        const tide_instruction *made = &b->code[stored->x];
        tlc_ssa word = made->op == TIDE_OP_ROUND32 && field->kind == TIDE_F32 ? made->a : stored->x;
        tlc_append(b, (tide_instruction){.op = TIDE_OP_PUT,
                                         .kind = (uint8_t)field->kind,
                                         .column = (uint8_t)field->column,
                                         .a = word,
                                         .immediate.u = field->offset,
                                         .note = field->name});
        b->when = finished;
    }
    for (int column = 0; column < c->signature->column_count; column++) {
        const tlc_atom *marked =
            c->pass.marks[column] ? stored_atom(tlc_prune(c, c->slots[c->pass.marks[column]])) : NULL;
        if (!marked) continue;
        b->when = marked->mask;
        tlc_append(b, (tide_instruction){.op = TIDE_OP_MARK, .column = (uint8_t)column});
        b->when = finished;
    }
}
