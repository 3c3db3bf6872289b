// Making references, finding the child that a key names, and reading its value.
#include "location.h"

#include "state/scalar.h"

tlc_value tlc_reference_to(tlc_compiler *c, const tlc_location *at) {
    const tlc_spot *like = &at->spot;
    tlc_spot *spot = c->pass.spots;
    while (spot && (spot->type != like->type || spot->root != like->root || spot->field != like->field ||
                    spot->offset != like->offset || spot->space != like->space || spot->column != like->column ||
                    spot->readonly != like->readonly))
        spot = spot->next;
    if (!spot) {
        spot = TLC_NEW(c, tlc_spot, 0);
        *spot = *like;
        spot->next = c->pass.spots;
        c->pass.spots = spot;
    }
    return tlc_single(c, (tlc_atom){.kind = TLC_REF, .x = at->base, .y = at->entity, .about = spot});
}

static tlc_location root_at(const tide_type *type, tlc_space space, tlc_ssa base, tlc_ssa entity, bool readonly) {
    tlc_spot spot = {.type = type,
                     .root = type,
                     .name = type->name,
                     .space = space,
                     .column = -1,
                     .readonly = readonly || type->attributes.readonly};
    return (tlc_location){spot, base, entity};
}

static tlc_value component_if(tlc_compiler *c, tlc_ssa present, const tlc_location *at) {
    tlc_atom atoms[] = {{.kind = TLC_BOOL, .x = TLC_TRUE}, {.kind = TLC_NIL}};
    if (at->spot.type->field_count) atoms[0] = tlc_reference_to(c, at)->atoms[0];
    atoms[0].mask = present;
    return tlc_prune(c, tlc_chain(c, atoms, 2));
}

// A type that a query lists twice is one column to the compiler.
static int column_of(const tlc_compiler *c, tide_type_id type) {
    for (int column = 0; column < c->signature->column_count; column++)
        if (c->signature->columns[column].type == type && !c->signature->columns[column].via) return column;
    return -1;
}

tlc_value tlc_column_value(tlc_compiler *c, int column, bool readonly) {
    const tide_type *type = tide_type_get(c->world, c->signature->columns[column].type);
    tlc_location at = root_at(type, TLC_IN_ROW, tlc_int(&c->b, 0), c->pass.entity, readonly);
    at.spot.column = column_of(c, type->id);
    tide_instruction present = {.op = TIDE_OP_PRESENT, .type = TIDE_WORD_MASK, .column = (uint8_t)at.spot.column};
    return component_if(c, c->signature->columns[column].optional ? tlc_share(&c->b, present) : (tlc_ssa)TLC_TRUE, &at);
}

// The batch has the address, but other rows may reach the same value.
tlc_value tlc_via_value(tlc_compiler *c, int column, tlc_ssa owner) {
    const tl_column *given = &c->signature->columns[column];
    tide_instruction present = {.op = TIDE_OP_PRESENT, .type = TIDE_WORD_MASK, .column = (uint8_t)column};
    tlc_ssa there = given->optional ? tlc_share(&c->b, present) : (tlc_ssa)TLC_TRUE, when = c->b.when;
    c->b.when = tlc_both(&c->b, when, there);
    tlc_ssa address =
        tlc_share(&c->b, (tide_instruction){.op = TIDE_OP_ADDRESS, .type = TIDE_WORD_INT, .column = (uint8_t)column});
    c->b.when = when;
    tlc_location at = root_at(tide_type_get(c->world, given->type), TLC_IN_FAR, address, owner, given->readonly);
    return component_if(c, there, &at);
}

// A link's address stands in for an entity, since it tells two links apart.
tlc_value tlc_link_value(tlc_compiler *c, const tide_type *relation, tlc_ssa address, tlc_ssa present) {
    tlc_location at = root_at(relation, TLC_IN_FAR, address, address, false);
    return component_if(c, present, &at);
}

static tlc_ssa component_address(tlc_compiler *c, tlc_ssa entity, const tide_type *type) {
    return tlc_share(
        &c->b, (tide_instruction){
                   .op = TIDE_OP_GET, .type = TIDE_WORD_INT, .a = entity, .immediate.u = type->id, .note = type->name});
}

tlc_value tlc_component(tlc_compiler *c, tlc_ssa entity, const tide_type *type, bool readonly) {
    bool own = entity == c->pass.entity;
    if (own && column_of(c, type->id) >= 0) return tlc_column_value(c, column_of(c, type->id), readonly);
    tlc_location at =
        root_at(type, own ? TLC_IN_OWN : TLC_IN_FAR, component_address(c, entity, type), entity, readonly);
    tlc_ssa present = tlc_nonzero(&c->b, at.base);
    for (int i = 0; own && i < c->signature->term_count; i++) {
        const tide_term *term = &c->signature->terms[i];
        if (term->type == type->id && !term->via && term->access != TIDE_ANY_OF && term->access != TIDE_CHANGED_ANY)
            present = tlc_mask(term->access != TIDE_WITHOUT);
    }
    return component_if(c, present, &at);
}

// False if the resource does not exist. The kernel is compiled again if that changes.
static bool find_resource(tlc_compiler *c, const tide_type *type, bool readonly, tlc_location *at) {
    tlc_mirror *mirror = tlc_lasting_mirror(c, TLC_MIRROR_RESOURCE, NULL, tlc_tagged_int(type->id));
    mirror->tags = (uint8_t)(1u << mirror->seen.tag);
    *at = root_at(type, TLC_IN_RESOURCE, tlc_input(&c->b, TIDE_WORD_INT, &mirror->now.value, type->name),
                  tlc_int(&c->b, 0), readonly);
    return mirror->seen.tag != TLC_TAG_NIL;
}

tlc_value tlc_resource(tlc_compiler *c, const tide_type *type) {
    tlc_location at;
    return find_resource(c, type, false, &at) ? tlc_reference_to(c, &at) : c->pass.nil;
}

static tlc_location child_at(const tlc_location *parent, const tide_type *type, size_t offset) {
    tlc_location child = *parent;
    child.spot.type = type;
    child.spot.offset += offset;
    child.spot.readonly |= type && type->attributes.readonly;
    return child;
}

tlc_location tlc_field_location(const tlc_location *parent, const tide_field *field) {
    tlc_location child = child_at(parent, field->type, field->offset);
    child.spot.readonly |= field->attributes.readonly;
    child.spot.name = field->name;
    if (!child.spot.field) child.spot.field = field;
    return child;
}

static tlc_location element_location(const tlc_location *array, size_t index) {
    return child_at(array, array->spot.type->element, index * array->spot.type->element->size);
}

// Follows a kept reference's path, if it leads through struct fields and array slots only.
static bool follow(tlc_location *at, const tl_ref *ref) {
    const tl_segment *steps = (const tl_segment *)(ref + 1);
    for (const tl_segment *step = steps; step < steps + ref->depth; step++) {
        const tide_type *type = at->spot.type;
        const tide_field *field = step->kind == TL_SEGMENT_FIELD && type->kind == TIDE_KIND_STRUCT
                                      ? tide_field_find(type, step->as.name)
                                      : NULL;
        if (field)
            *at = tlc_field_location(at, field);
        else if (step->kind == TL_SEGMENT_SLOT && type->kind == TIDE_KIND_ARRAY &&
                 (uint64_t)step->as.index < type->length)
            *at = element_location(at, (size_t)step->as.index);
        else
            return false;
    }
    return true;
}

tlc_value tlc_kept_reference(tlc_compiler *c, tlc_mirror *mirror, const tl_ref *ref) {
    const tide_type *type =
        ref->world == c->signature->world && ref->root < TL_EVENT ? tide_type_get(c->world, ref->root_type) : NULL;
    tlc_location at;
    bool usable = type && !tl_ref_is_detached(ref);
    mirror->entity = tl_ref_is_detached(ref) ? 0 : ref->owner ? (int64_t)ref->owner : TLC_NO_OWNER;
    if (usable && ref->root == TL_RESOURCE) {
        usable = find_resource(c, type, ref->locked, &at);
    } else if (usable) {
        // Nothing here depends on the path, so it is all done once, before the rows.
        tlc_ssa when = c->b.when, entity = tlc_input(&c->b, TIDE_WORD_INT, &mirror->entity, mirror->name);
        c->b.when = TLC_TRUE;
        at = root_at(type, TLC_IN_FAR, component_address(c, entity, type), entity, ref->locked);
        tlc_ssa present = tlc_nonzero(&c->b, at.base);
        c->b.when = when;
        tlc_require(c, present, TLC_EXIT_OTHER, "a reference whose component is gone");
    }
    if (usable && follow(&at, ref) && tlc_is_container(at.spot.type)) return tlc_reference_to(c, &at);
    tlc_exit(c, TLC_EXIT_OTHER, "a kept reference to an element, an event, a link or something that is gone");
    return c->pass.nil;
}

tlc_ssa tlc_is_member(tlc_compiler *c, const tide_type *type, tlc_ssa value) {
    tlc_range range = {INT64_MAX, INT64_MIN};
    for (const tide_member *member = type->members; member < type->members + type->member_count; member++) {
        if (member->value < range.low) range.low = member->value;
        if (member->value > range.high) range.high = member->value;
    }
    if ((uint64_t)range.high - (uint64_t)range.low + 1 == type->member_count) return tlc_within(&c->b, value, range);
    tlc_ssa found = TLC_FALSE;
    for (size_t i = 0; i < type->member_count; i++)
        found = tlc_either(&c->b, found, tlc_op_int(&c->b, TIDE_OP_IEQ, value, type->members[i].value));
    return found;
}

tlc_value tlc_value_at(tlc_compiler *c, const tlc_location *at) {
    const tide_type *type = at->spot.type;
    if (tide_vector_size(type)) return tlc_vector_at(c, at);
    if (tlc_is_container(type)) return tlc_reference_to(c, at);
    if (type->kind >= TIDE_I8 && type->kind <= TIDE_F64) return tlc_load_number(c, at);
    if (type->kind == TIDE_STRING) return tlc_single(c, (tlc_atom){.kind = TLC_STRING, .x = tlc_load(c, at)});
    if (type->kind == TIDE_ANY || type->kind == TIDE_KIND_OPAQUE) {
        tlc_exit(c, TLC_EXIT_OTHER, type->kind == TIDE_ANY ? "a field of type any" : "a field of an opaque type");
        return c->pass.nil;
    }
    return tlc_word_value(c, type, tlc_load(c, at));
}

tlc_value tlc_word_value(tlc_compiler *c, const tide_type *type, tlc_ssa word) {
    if (type->kind >= TIDE_I8 && type->kind <= TIDE_F64) return tlc_scalar_value(c, word);
    if (type->kind == TIDE_BOOL) return tlc_scalar_value(c, tlc_nonzero(&c->b, word));
    if (type->kind == TIDE_ENTITY)
        return tlc_chain(
            c, (tlc_atom[]){{.kind = TLC_INT, .mask = tlc_nonzero(&c->b, word), .x = word}, {.kind = TLC_NIL}}, 2);
    // C code can store an integer that is no member of the enum. It then reads as that integer.
    tlc_atom member = {.kind = TLC_ENUM, .x = word, .about = type};
    return tlc_usually(c, tlc_is_member(c, type, word), member, (tlc_atom){.kind = TLC_INT, .x = word},
                       "an enum that holds no member");
}

const char *tlc_name_of(tlc_atom key) {
    if (key.kind != TLC_OBJECT || tlc_lua_type(key) != LUA_TSTRING) return NULL;
    tide_string text = ((const tlc_object *)key.about)->text;
    return strlen(text.data) == text.length ? text.data : NULL;
}

tlc_value tlc_member_key(tlc_compiler *c, const tide_type *type, tlc_atom key) {
    if (key.kind == TLC_ENUM) {
        tlc_value spelled = tlc_spell(c, key);
        if (spelled->atoms[0].kind == TLC_OBJECT) return spelled;
        key = spelled->atoms[0];
    }
    if (key.kind != TLC_STRING) return tlc_single(c, key);
    tide_tagged names[TLC_MAX_ATOMS];
    size_t count = type->member_count + type->field_count;
    for (size_t i = 0; i < count && i < TLC_MAX_ATOMS; i++)
        names[i] = tlc_tagged_object(
            tlc_text_value(c, type->member_count ? type->members[i].name : type->fields[i].name)->atoms[0].about);
    return tlc_among(c, key, names, count < TLC_MAX_ATOMS ? (int)count : TLC_MAX_ATOMS);
}

static void visit_where(tlc_compiler *c, tlc_ssa present, const tlc_location *child, tlc_child_fn *visit,
                        tlc_value value) {
    tlc_path *absent = tlc_branch(c, tlc_not(&c->b, present));
    if (tlc_is_live(c)) visit(c, child, value);
    if (!absent) return;
    tlc_path *done = tlc_switch(c, absent);
    visit(c, NULL, value);
    tlc_join(c, done);
}

static void visit_field(tlc_compiler *c, const tlc_location *parent, tlc_atom key, tlc_child_fn *visit,
                        tlc_value value) {
    const tide_type *type = parent->spot.type;
    TLC_CASES(c, each, tlc_member_key(c, type, key)) {
        const tide_field *field = tlc_name_of(each.atom) ? tide_field_find(type, tlc_name_of(each.atom)) : NULL;
        if (!field) {
            tlc_exit(c, TLC_EXIT_ERROR, NULL);
            continue;
        }
        tlc_location child = tlc_field_location(parent, field);
        tlc_ssa present =
            type->kind == TIDE_KIND_STRUCT
                ? (tlc_ssa)TLC_TRUE
                : tlc_op_int(&c->b, TIDE_OP_IEQ, tlc_load_fixed(c, parent, TIDE_U32, 0), field - type->fields);
        visit_where(c, present, &child, visit, value);
    }
}

tlc_location tlc_location_through(const tlc_location *parent, tlc_ssa address) {
    tlc_location child = child_at(parent, parent->spot.type->element, 0);
    child.base = address;
    child.spot.offset = 0;
    if (child.spot.space == TLC_IN_ROW) child.spot.space = TLC_IN_OWN;
    return child;
}

static tlc_ssa length_of(tlc_compiler *c, const tlc_location *sequence) {
    const tide_type *type = sequence->spot.type;
    if (type->kind == TIDE_KIND_ARRAY) return tlc_int(&c->b, (int64_t)type->length);
    return tlc_load_fixed(c, sequence, TIDE_U32, offsetof(tide_list, count));
}

// A float that is no integer names no element, and nor does zero.
static tlc_ssa position_of(tlc_builder *b, tlc_ssa real) {
    tlc_ssa integer = tlc_op(b, TIDE_OP_TO_INT, real, 0);
    return tlc_select(b, tlc_is_whole(b, real), integer, tlc_int(b, 0));
}

static tlc_location indexed_location(tlc_compiler *c, const tlc_location *sequence, tlc_ssa index) {
    tlc_builder *b = &c->b;
    const tide_type *type = sequence->spot.type;
    bool is_array = type->kind == TIDE_KIND_ARRAY;
    if (is_array && tlc_is_constant(b, index)) return element_location(sequence, (size_t)tlc_constant_of(b, index).u);
    if (is_array) tlc_note(c, tlc_usage_at(c, &sequence->spot), TLC_INDEXED);
    tlc_ssa first = is_array ? tlc_address_of(c, sequence)
                             : tlc_load_fixed(c, sequence, TLC_ADDRESS_KIND, offsetof(tide_list, items));
    tlc_ssa offset = tlc_op_int(b, TIDE_OP_IMUL, index, (int64_t)type->element->size);
    return tlc_location_through(sequence, tlc_op(b, TIDE_OP_IADD, first, offset));
}

static void visit_element(tlc_compiler *c, const tlc_location *parent, tlc_ssa position, tlc_child_fn *visit,
                          tlc_value value) {
    tlc_ssa index = tlc_op_int(&c->b, TIDE_OP_ISUB, position, 1);
    tlc_ssa present = tlc_op(&c->b, TIDE_OP_ULT, index, length_of(c, parent));
    tlc_location child = indexed_location(c, parent, index);
    visit_where(c, present, &child, visit, value);
}

typedef struct finder {
    tide_kernel_callback callback;
    const tide_type *map;
} finder;

// NOLINTBEGIN(performance-no-int-to-ptr)
static int64_t find_entry(const tide_kernel_callback *self, int64_t map, int64_t key) {
    const tide_type *type = ((const finder *)self)->map;
    int64_t narrow;
    if (type->key->kind != TIDE_STRING) tl_scalar_store(&narrow, tlc_storage_kind(type->key), (tl_scalar){key});
    return (int64_t)(uintptr_t)tide_map_find(type, (const void *)(uintptr_t)map,
                                             type->key->kind == TIDE_STRING ? (const void *)(uintptr_t)key : &narrow);
}
// NOLINTEND(performance-no-int-to-ptr)

static void visit_entry(tlc_compiler *c, const tlc_location *parent, tlc_atom key, tlc_child_fn *visit,
                        tlc_value value) {
    const tide_type *type = parent->spot.type;
    tlc_usage *of_type = tlc_usage_of(c, type, UINT64_MAX - 1);
    if (!of_type->callback) {
        finder *made = TL_TAKE(c->L, &c->mirrors->lasting, finder, 1);
        *made = (finder){{.call = find_entry, .parallel = true}, type};
        of_type->callback = &made->callback;
    }
    tide_instruction find = {
        .op = TIDE_OP_CALL, .type = TIDE_WORD_INT, .a = tlc_address_of(c, parent), .note = "find in a map"};
    find.b = tlc_encode(c, type->key, key, TLC_EXIT_OTHER);
    find.immediate.p = of_type->callback;
    if (!tlc_is_live(c)) return;
    tlc_location child = tlc_location_through(parent, tlc_share(&c->b, find));
    visit_where(c, tlc_nonzero(&c->b, child.base), &child, visit, value);
}

void tlc_visit_child(tlc_compiler *c, const tlc_location *parent, tlc_atom key, tlc_child_fn *visit, tlc_value value) {
    const tide_type *type = parent->spot.type;
    bool is_sequence = type->kind == TIDE_KIND_ARRAY || type->kind == TIDE_KIND_LIST;
    if (type->list_ops || type->map_ops)
        tlc_exit(c, TLC_EXIT_OTHER, "a container of the host's");
    else if (type->kind == TIDE_KIND_STRUCT || type->kind == TIDE_KIND_VARIANT)
        visit_field(c, parent, key, visit, value);
    else if (!is_sequence && key.kind == TLC_NIL)
        visit(c, NULL, value);
    else if (!is_sequence)
        visit_entry(c, parent, key, visit, value);
    else if (type->kind == TIDE_KIND_LIST && tlc_name_of(key))
        tlc_exit(c, TLC_EXIT_CALL, tlc_lasting_text(c, "%s:%s", parent->spot.name, tlc_name_of(key)));
    else if (key.kind == TLC_INT || key.kind == TLC_FLOAT)
        visit_element(c, parent, key.kind == TLC_INT ? key.x : position_of(&c->b, key.x), visit, value);
    else
        tlc_refuse(c, key, "an index that is no number");
}

static void give_child(tlc_compiler *c, const tlc_location *child, tlc_value unused) {
    (void)unused;
    tlc_give(c, !child ? c->pass.nil : child->spot.type ? tlc_value_at(c, child) : tlc_scalar_value(c, TLC_TRUE));
}

tlc_value tlc_ref_get(tlc_compiler *c, tlc_atom ref, tlc_atom key) {
    tlc_location at = tlc_location_of(ref);
    if (at.spot.type->kind != TIDE_KIND_FLAGS) {
        tlc_visit_child(c, &at, key, give_child, NULL);
        return tlc_take(c);
    }
    TLC_CASES(c, each, tlc_member_key(c, at.spot.type, key)) {
        int64_t bit = tlc_flag_bit(c, at.spot.type, each.atom);
        tlc_give(c, tlc_scalar_value(c, tlc_nonzero(&c->b, tlc_op_int(&c->b, TIDE_OP_AND, tlc_load(c, &at), bit))));
    }
    return tlc_take(c);
}

int64_t tlc_flag_bit(tlc_compiler *c, const tide_type *flags, tlc_atom name) {
    const tide_member *member = tlc_name_of(name) ? tide_member_find(flags, tlc_name_of(name)) : NULL;
    if (!member) tlc_exit(c, TLC_EXIT_ERROR, NULL);
    return member ? member->value : 0;
}

tlc_value tlc_ref_length(tlc_compiler *c, tlc_atom ref) {
    tlc_location at = tlc_location_of(ref);
    const tide_type *type = at.spot.type;
    if (type->list_ops || type->map_ops) tlc_exit(c, TLC_EXIT_OTHER, "a container of the host's");
    if (type->kind == TIDE_KIND_ARRAY || type->kind == TIDE_KIND_LIST) return tlc_scalar_value(c, length_of(c, &at));
    if (type->key) return tlc_scalar_value(c, tlc_map_count(c, &at));
    size_t count = type->kind == TIDE_KIND_VARIANT ? 1 : type->field_count + type->member_count;
    return tlc_int_value(c, (int64_t)count);
}

tlc_value tlc_ref_case(tlc_compiler *c, tlc_atom ref) {
    tlc_location at = tlc_location_of(ref);
    const tide_type *type = at.spot.type;
    if (type->kind != TIDE_KIND_VARIANT || type->field_count > TLC_MAX_ATOMS) {
        tlc_exit(c, TLC_EXIT_OTHER, "ecs.case of this");
        return c->pass.nil;
    }
    tlc_atom atoms[TLC_MAX_ATOMS];
    for (size_t i = 0; i < type->field_count; i++) {
        atoms[i] = tlc_text_value(c, type->fields[i].name)->atoms[0];
        atoms[i].mask = tlc_op_int(&c->b, TIDE_OP_IEQ, tlc_load_fixed(c, &at, TIDE_U32, 0), (int64_t)i);
    }
    return tlc_chain(c, atoms, (int)type->field_count);
}
