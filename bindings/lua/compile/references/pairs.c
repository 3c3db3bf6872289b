// `pairs` over a reference. Lua's iterator keeps its position to itself; here the loop carries it, as a number.
#include "location.h"

#include <tide/value.h>

typedef enum question { COUNT, NEXT, KEY, VALUE } question;

typedef struct reader {
    tide_kernel_callback callback;
    const tide_type *map;
    question asked;
} reader;

// NEXT gives the cursor after the next entry, or zero. KEY and VALUE are of that entry.
static int64_t read_map(const tide_kernel_callback *self, int64_t address, int64_t cursor) {
    const reader *r = (const reader *)self;
    const void *map = (const void *)(uintptr_t)address; // NOLINT(performance-no-int-to-ptr)
    tide_map_entry entry = {.cursor = (size_t)cursor};
    if (r->asked == COUNT) return (int64_t)tide_map_count(r->map, map);
    if (!tide_map_next(r->map, map, &entry)) return 0;
    return r->asked == NEXT ? (int64_t)entry.cursor : (int64_t)(uintptr_t)(r->asked == KEY ? entry.key : entry.value);
}

static tlc_ssa ask(tlc_compiler *c, const tlc_location *map, question asked, tlc_ssa cursor) {
    static const char *const notes[] = {"count a map", "next entry", "its key", "its value"};
    reader *r = TL_TAKE(c->L, &c->mirrors->lasting, reader, 1);
    *r = (reader){{.call = read_map, .parallel = true}, map->spot.type, asked};
    tide_instruction in = {
        .op = TIDE_OP_CALL, .type = TIDE_WORD_INT, .a = tlc_address_of(c, map), .b = cursor, .note = notes[asked]};
    in.immediate.p = r;
    return tlc_append(&c->b, in);
}

tlc_ssa tlc_map_count(tlc_compiler *c, const tlc_location *map) {
    tlc_ssa count = ask(c, map, COUNT, tlc_int(&c->b, 0));
    c->b.facts[count].range = tlc_kind_range(TIDE_U32);
    return count;
}

static void give_entry(tlc_compiler *c, tlc_value key, tlc_value value, tlc_ssa cursor) {
    tlc_give_all(c, (tlc_value[]){key, value, tlc_scalar_value(c, cursor)}, 3);
}

// The rows for which the mask does not hold have reached the end, and wait on a path of their own.
static tlc_path *end_unless(tlc_compiler *c, tlc_ssa goes_on, tlc_ssa cursor) {
    give_entry(c, c->pass.nil, c->pass.nil, cursor);
    tlc_path *ended = tlc_branch(c, tlc_not(&c->b, goes_on));
    tlc_take(c);
    return ended;
}

// No kernel adds or removes an entry, so the keys are those that there were at first.
static void step_map(tlc_compiler *c, const tlc_location *map, tlc_ssa cursor) {
    const tide_type *type = map->spot.type;
    tlc_ssa next = ask(c, map, NEXT, cursor);
    tlc_path *ended = end_unless(c, tlc_nonzero(&c->b, next), next);
    tlc_location key = tlc_location_through(map, ask(c, map, KEY, cursor));
    tlc_location value = tlc_location_through(map, ask(c, map, VALUE, cursor));
    key.spot.type = type->key;
    tlc_value name = tlc_value_at(c, &key);
    give_entry(c, name, type->element ? tlc_value_at(c, &value) : tlc_scalar_value(c, TLC_TRUE), next);
    tlc_join(c, ended);
}

// The key at that position among a struct's fields or the members of flags, which must be known now.
static tlc_value name_at(tlc_compiler *c, const tide_type *type, tlc_ssa cursor) {
    if (!tlc_is_constant(&c->b, cursor)) tlc_exit(c, TLC_EXIT_CALL, "pairs on so many fields");
    if (!tlc_is_live(c)) return c->pass.nil;
    size_t i = (size_t)tlc_constant_of(&c->b, cursor).u;
    return tlc_text_value(c, type->member_count ? type->members[i].name : type->fields[i].name);
}

static void step_in_order(tlc_compiler *c, tlc_atom ref, tlc_ssa cursor) {
    const tide_type *type = ((const tlc_spot *)ref.about)->type;
    tlc_ssa length = tlc_ref_length(c, ref)->atoms[0].x, next = tlc_op_int(&c->b, TIDE_OP_IADD, cursor, 1);
    tlc_path *ended = end_unless(c, tlc_op(&c->b, TIDE_OP_ULT, cursor, length), next);
    bool is_sequence = type->kind == TIDE_KIND_ARRAY || type->kind == TIDE_KIND_LIST;
    tlc_value key = is_sequence ? tlc_scalar_value(c, next) : name_at(c, type, cursor);
    if (tlc_is_live(c)) give_entry(c, key, tlc_ref_get(c, ref, key->atoms[0]), next);
    tlc_join(c, ended);
}

TLC_BUILTIN(step) {
    (void)self, (void)count;
    tlc_ssa cursor = tlc_as_integer(c, arguments[1], TLC_EXIT_OTHER);
    TLC_CASES(c, each, arguments[0]) {
        if (each.atom.kind != TLC_REF) {
            tlc_exit(c, TLC_EXIT_VARIED, NULL);
            continue;
        }
        tlc_location at = tlc_location_of(each.atom);
        if (at.spot.type->key)
            step_map(c, &at, cursor);
        else
            step_in_order(c, each.atom, cursor);
    }
}

const tlc_builtin tlc_reference_iterator = {"_G", "pairs", step, 0};

void tlc_reference_pairs(tlc_compiler *c, tlc_atom ref) {
    const tide_type *type = ((const tlc_spot *)ref.about)->type;
    if (type->list_ops || type->map_ops) tlc_exit(c, TLC_EXIT_OTHER, "a container of the host's");
    if (type->kind == TIDE_KIND_VARIANT) tlc_exit(c, TLC_EXIT_CALL, "pairs on a variant");
    if (!c->pass.opens_loop) tlc_exit(c, TLC_EXIT_CALL, "pairs on a reference, outside a `for`");
    tlc_value iterator = tlc_single(c, (tlc_atom){.kind = TLC_NATIVE, .about = &tlc_reference_iterator});
    tlc_give_all(c, (tlc_value[]){iterator, tlc_single(c, ref), tlc_int_value(c, 0)}, 3);
}
