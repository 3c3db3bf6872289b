// Vectors, which are virtual tables like any other, and the C functions that lua/vector.lua calls.
#include "state/vector.h"
#include "translator.h"

static tlg_value new_virtual_vector(tlg_translator *t, int size, const tlg_value *coordinates) {
    tlg_value names[4];
    for (int i = 0; i < size; i++) names[i] = tlg_text(t, tl_vector_fields[i]);
    tl_vector_metatable_push(t->L, size);
    tlg_value metatable = tlg_pop_constant(t), made = tlg_new_virtual(t, TLG_NEW, 1);
    tlg_virtual *table = &t->s.virtuals[made.word];
    table->offset = size == 2 ? 2 : 4; // as a constructor has it
    table->parts[0] = metatable;
    for (int i = 0; i < size; i++) tlg_add_field(table, names[i], coordinates[i]);
    return made;
}

// The coordinate that `code` reads from the register, as a bit; zero if it only stores to one; or else all.
static unsigned coordinates_read_by(const tlb_function *function, const tlb_code *code, int index, int size) {
    const tlb_constant *key = code->y.source == TLB_CONSTANT ? &function->constants[code->y.index] : NULL;
    bool is_stored = code->z.source == TLB_REGISTER && code->z.index == index;
    bool lives_on = tlb_has(&code[1].live, index) && (code->op != TLB_GET || code->a != index);
    if ((code->op != TLB_GET && code->op != TLB_SET) || is_stored || lives_on || !key || key->type != LUA_TSTRING ||
        key->string.length != 1)
        return ~0u;
    int coordinate = tl_coordinate_named((char[]){key->string.data[0], 0}, size);
    return coordinate < 0 ? ~0u : code->op == TLB_GET ? 1u << coordinate : 0;
}

// Looks ahead for the one use of the vector that is being read, since `b.pos.x` needs no load of `y`.
static unsigned coordinates_needed(tlg_translator *t, int size) {
    const tlb_function *function = tlg_function(t);
    const tlb_code *load = tlg_code(t);
    if (load->op != TLB_GET || tlg_as(t, t->s.values[tlg_here(t)->base + load->a], TLG_VARIABLE)) return ~0u;
    for (const tlb_code *code = load + 1; code->target < 0 && code->op != TLB_RETURN; code++) {
        tlb_registers read = {{0}};
        tlb_add_reads(function, code, &read);
        if (tlb_has(&read, load->a)) return coordinates_read_by(function, code, load->a, size);
    }
    return ~0u;
}

tlg_value tlg_vector_at(tlg_translator *t, const tide_type *type, tlg_address at, tlg_value owner, tlg_value key) {
    tlg_value coordinates[4] = {{0}};
    int size = tide_vector_size(type);
    unsigned needed = owner.kind == TLG_DEAD ? ~0u : coordinates_needed(t, size);
    for (int i = 0; i < size; i++, at.offset += (int32_t)sizeof(float))
        coordinates[i] = needed >> i & 1 ? tlg_load_number(t, TIDE_F32, at) : tlg_float(t, 0);
    tlg_value vector = new_virtual_vector(t, size, coordinates);
    if (owner.kind == TLG_DEAD) return vector;
    tlg_virtual *table = &t->s.virtuals[vector.word];
    table->offset = size + 2;
    tlg_add_field(table, tlg_text(t, tl_vector_fields[TL_VECTOR_OWNER]), owner);
    tlg_add_field(table, tlg_text(t, tl_vector_fields[TL_VECTOR_KEY]), key);
    return vector;
}

int tlg_vector_size(tlg_translator *t, const tlg_virtual *table) {
    if (!table || table->parts[0].kind != TLG_TABLE) return 0;
    tlg_peek(t, table->parts[0]);
    int size = tl_vector_metatable_size(t->L, -1);
    lua_pop(t->L, 1);
    return size;
}

bool tlg_copy_vector(tlg_translator *t, tlg_value vector) {
    tlg_value coordinates[4] = {{0}};
    const tlg_virtual *table = tlg_as(t, vector, TLG_NEW);
    int size = tlg_vector_size(t, table);
    for (int i = 0; i < size; i++) coordinates[i] = table->parts[2 * i + 2];
    return size && t->s.virtual_count < TLG_MANY_VIRTUALS && tlg_give(t, new_virtual_vector(t, size, coordinates));
}

static bool copy_coordinates(tlg_program *p, const tlg_step *step) {
    tl_vector vector;
    if (!tl_to_vector(p->L, tlg_index(p, step->a), &vector) || vector.size != step->n) return false;
    memcpy(step->data, vector.at, sizeof vector.at);
    return true;
}

void tlg_read_real_vector(tlg_translator *t, tlg_value table, int size, tlg_value coordinates[4]) {
    int assumed = 0;
    if (tlg_is_constant(t, table)) {
        tlg_peek(t, table);
        bool fits = tl_vector_size(t->L, -1) == size;
        lua_pop(t->L, 1);
        for (; fits && assumed < size; assumed++) {
            coordinates[assumed] = tlg_assume_field(t, table, tlg_text(t, tl_vector_fields[assumed]));
            if (coordinates[assumed].kind != TLG_FLOAT) break;
        }
    }
    if (assumed == size) return;
    void *scratch = tlg_take(t, sizeof(tl_vector));
    tlg_step read = {TLG_HELP, .a = tlg_use(t, table), .n = size, .data = scratch, .as.helper = copy_coordinates};
    tlg_or_generic(t, tlg_emit(t, read));
    for (int i = 0; i < size; i++)
        coordinates[i] =
            tlg_load_number(t, TIDE_F64, (tlg_address){tlg_pointer(t, scratch), i * (int32_t)sizeof(double)});
}

TLG_BUILTIN(vector_has_field) {
    const tlg_virtual *reference = tlg_reference(t, arguments);
    const char *name = tlg_constant_text(t, arguments[1]);
    return reference && name && tlg_give(t, tlg_boolean(tide_field_find(tlg_type_of(t, reference), name)));
}

static const char *pinned_name(tlg_translator *t, tlg_value *key) {
    return tlg_narrow(t, key) == TLG_STRING && tlg_pin(t, key) ? tlg_constant_text(t, *key) : NULL;
}

// write_back(owner, key, size, name, n)
TLG_BUILTIN(vector_write_back) {
    tlg_value *key = &arguments[1], *number = &arguments[4];
    tlg_narrow(t, key);
    tlg_narrow(t, number);
    const char *name = pinned_name(t, &arguments[3]);
    tlg_virtual *owner = tlg_reference(t, arguments);
    if (!owner || tlg_is_readonly(t, owner) || !tlg_is_number(*number) || !tlg_is_constant(t, arguments[2]))
        return false;
    const tide_type *type = tlg_type_of(t, owner);
    bool is_field = type->kind == TIDE_KIND_STRUCT && !tide_vector_size(type);
    const tide_field *field = is_field ? tide_field_find(type, pinned_name(t, key)) : NULL;
    if (field) type = field->type;
    int size = tide_vector_size(type), coordinate = tl_coordinate_named(name, size);
    if (coordinate < 0 || size != tlg_word_now(t, arguments[2]).i) return false;
    if (field && field->attributes.readonly) return false;

    tlg_address at = tlg_address_of(t, owner);
    if (field) at.offset += (int32_t)field->offset;
    at.offset += (int32_t)type->fields[coordinate].offset;
    return tlg_store(t, owner, type->fields[coordinate].type, NULL, at, *number);
}

const tlg_builtin tlg_vector_builtins[] = {
    {"vector:has_field", vector_has_field, 0},
    {"vector:write_back", vector_write_back, 0},
    {NULL, NULL, 0},
};
