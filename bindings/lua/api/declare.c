// Declaring types. The script's tables are first copied and checked, which may run any Lua code. Then the defaults
// are converted and the core is called, with none running in between.
#include <stdlib.h>
#include <string.h>

#include "api/api.h"
#include "reload/script.h"
#include "state/table.h"
#include "state/vector.h"
#include "type/type.h"
#include "value/write.h"

// The stack. Above these lie each part's table and default, so that their strings and values stay alive.
enum { WORLD = 1, NAME, PARTS, ATTRIBUTES, METAS };

// A field, a case or a member.
typedef struct part {
    tl_key key;
    tide_field_desc field;
    int64_t value; // a member's; for a keyed field, minus its alignment
    int spec;      // stack index
    int initial;   // stack index of the default, or zero
} part;

typedef struct declaration {
    lua_State *L;
    tl_world *world;
    tide_type_desc desc;
    tl_trail trail;
    bool keyed;
    part *parts;
    size_t count;
} declaration;

static bool has_members(const declaration *d) {
    return d->desc.kind == TIDE_KIND_ENUM || d->desc.kind == TIDE_KIND_FLAGS;
}

static const char *noun(const declaration *d) {
    return has_members(d) ? "member" : d->desc.kind == TIDE_KIND_VARIANT ? "case" : "field";
}

static const char *describe(const declaration *d, tl_text *text, const tl_trail *trail, const char *more) {
    tl_text_clear(text);
    tl_text_add_trail(text, d->L, trail);
    tl_text_add(text, "%s", more);
    return text->data;
}

// Pushes each part's value, in the order of the keys.
static void gather_parts(declaration *d) {
    lua_State *L = d->L;
    if (!lua_istable(L, PARTS)) {
        tl_text what;
        tl_text_clear(&what);
        tl_text_add(&what, "the %ss of %s", noun(d), d->desc.name);
        tl_raise_value(L, PARTS, what.data, "a table");
    }
    tl_push_pairs(L, PARTS);
    lua_replace(L, PARTS);
    for (lua_pushnil(L); lua_next(L, PARTS); lua_pop(L, 1)) d->count++;
    if (d->count > TIDE_MAX_FIELDS)
        tl_raise_at(L, &d->trail, " has %zu %ss; the limit is %d", d->count, noun(d), TIDE_MAX_FIELDS);
    d->parts = lua_newuserdatauv(L, d->count * sizeof(part), 0);
    tl_need_stack(L, d->count * 2);
    part *next = d->parts;
    for (lua_pushnil(L); lua_next(L, PARTS); lua_insert(L, -2))
        *next++ = (part){.key = tl_key_of(L, -2), .spec = lua_gettop(L) - 1};
    qsort(d->parts, d->count, sizeof(part), tl_key_compare);

    d->keyed = d->count && d->parts[0].key.kind == TL_KEY_STRING;
    for (size_t i = 0; i < d->count; i++) {
        tl_key key = d->parts[i].key;
        if (d->keyed ? key.kind != TL_KEY_STRING || strlen(key.as.string.data) != key.as.string.length
                     : key.kind != TL_KEY_INTEGER || key.as.integer != (lua_Integer)i + 1)
            tl_raise_at(L, &d->trail, ": its %ss must be all keyed by name, or all listed with no gaps", noun(d));
    }
}

static const char *listed_name(const declaration *d, const part *p, size_t position) {
    lua_State *L = d->L;
    tl_text what;
    tl_text_clear(&what);
    tl_text_add(&what, "%s %zu of %s", noun(d), position, d->desc.name);
    if (!lua_istable(L, p->spec)) {
        if (!has_members(d)) tl_raise_value(L, p->spec, what.data, "a table such as { \"x\", \"f32\" }");
        return tl_check_name(L, p->spec, what.data);
    }
    tl_push_pairs(L, p->spec);
    lua_replace(L, p->spec);
    lua_rawgeti(L, p->spec, 1);
    tl_text_add(&what, "'s name");
    const char *name = tl_check_name(L, -1, what.data);
    lua_pop(L, 1);
    return name;
}

// Two natural slips, which would otherwise be told only as a bad key or a bad type.
static void refuse_value_as_type(const declaration *d, const part *p, const tl_trail *trail) {
    int size = lua_istable(d->L, p->spec) ? tl_vector_size(d->L, p->spec) : 0;
    if (size)
        tl_raise_at(d->L, trail, " is given a vector in place of a type; for a default, write { %s, default = ... }",
                    tl_vector_desc(size)->name);
    if (d->desc.attributes.relation && lua_isboolean(d->L, p->spec))
        tl_raise_at(d->L, trail, " is among the fields; a relation's options follow those, as in {}, { %s = true }",
                    p->field.name);
}

// The alignment that the type has on a 64-bit platform. It orders keyed fields, which must be the same everywhere.
static size_t wide_alignment(const tide_type *type) {
    enum { WIDE = 8 };
    size_t align = type->align;
    if (sizeof(void *) >= WIDE || align >= WIDE || type->kind == TIDE_KIND_OPAQUE) return align;
    if (type->kind == TIDE_KIND_ARRAY) return wide_alignment(type->element);
    bool has_fields = type->kind == TIDE_KIND_STRUCT || type->kind == TIDE_KIND_VARIANT;
    bool has_pointer = type->kind == TIDE_STRING || type->kind == TIDE_ANY || type->element || type->key;
    if (!has_fields) return has_pointer || type->size >= WIDE ? WIDE : align;
    for (size_t i = 0; i < type->field_count && align < WIDE; i++)
        if (wide_alignment(type->fields[i].type) >= WIDE) align = WIDE;
    return align;
}

// A part is its type or value alone, or a table of that and its attributes, after the name if it is listed.
static void read_part(declaration *d, part *p, size_t at) {
    lua_State *L = d->L;
    tl_text what;
    p->field.name = d->keyed ? p->key.as.string.data : listed_name(d, p, at + 1);
    tl_trail trail = {&d->trail, .name = p->field.name};
    int positions = !d->keyed && !has_members(d) ? 2 : 1;
    if (!has_members(d)) refuse_value_as_type(d, p, &trail);
    if (lua_istable(L, p->spec)) {
        tl_take_options(L, p->spec, describe(d, &what, &trail, ""), tl_attribute_keys + has_members(d),
                        (size_t)positions);
        tl_attributes_read(L, p->spec, &trail, &p->field.attributes, METAS, p->field.name);
        if (tl_option(L, p->spec, "default")) p->initial = lua_gettop(L);
        lua_rawgeti(L, p->spec, positions);
    } else {
        lua_pushvalue(L, p->spec);
    }
    if (!has_members(d)) {
        p->field.type.id = tl_resolve_type(L, d->world, lua_gettop(L), &trail);
        p->value = -(int64_t)wide_alignment(tide_type_get(d->world->core, p->field.type.id));
    } else if (d->keyed) {
        p->value = tl_check_integer(L, -1, describe(d, &what, &trail, "'s value"));
    } else if (d->desc.kind == TIDE_KIND_ENUM) {
        p->value = (int64_t)at;
    } else {
        if (at == 64) tl_raise_at(L, &trail, ": flags have at most 64 members");
        p->value = (int64_t)(UINT64_C(1) << at);
    }
    lua_pop(L, 1);
    if (p->initial) tl_flatten(L, d->world, p->field.type.id, p->initial, true);
}

static int by_value_then_name(const void *first, const void *second) {
    const part *a = first, *b = second;
    return a->value != b->value ? (a->value > b->value) - (a->value < b->value) : tl_key_compare(a, b);
}

static void describe_members(declaration *d) {
    tide_member *members = lua_newuserdatauv(d->L, d->count * sizeof *members, 0);
    for (size_t i = 0; i < d->count; i++) {
        const part *p = &d->parts[i];
        members[i] = (tide_member){p->field.name, p->value, p->field.attributes};
        if (d->desc.kind == TIDE_KIND_ENUM && (p->value < INT32_MIN || p->value > INT32_MAX))
            d->desc.element.id = TIDE_I64;
    }
    d->desc.members = members;
    d->desc.member_count = d->count;
}

static bool convert_defaults(const declaration *d, tide_field_desc *fields, tl_scratch *scratch) {
    tide_world *core = tl_core(d->L, d->world);
    for (size_t i = 0; i < d->count; i++) {
        const part *p = &d->parts[i];
        const tide_type *type = tide_type_get(core, p->field.type.id);
        if (!p->initial || !type) continue;
        fields[i].default_value =
            tl_convert(scratch, type, NULL, p->initial, &(tl_trail){&d->trail, .name = p->field.name});
        if (!fields[i].default_value) return false;
    }
    return true;
}

static void keep_metas(const declaration *d, tide_type_id id) {
    lua_State *L = d->L;
    tl_push_slot(L, d->world, TL_META);
    lua_pushnil(L);
    bool any = lua_next(L, METAS);
    if (any) lua_pop(L, 2);
    if (any)
        lua_pushvalue(L, METAS);
    else
        lua_pushnil(L);
    lua_rawseti(L, -2, id);
}

static bool read_switch(const declaration *d, const char *key) {
    tl_text what;
    tl_text_clear(&what);
    tl_text_add(&what, "%s's option `%s`", d->desc.name, key);
    if (!tl_option(d->L, ATTRIBUTES, key)) return false;
    bool on = tl_check_boolean(d->L, -1, what.data);
    lua_pop(d->L, 1);
    return on;
}

// A relation's table has its options as well as a type's attributes.
static void take_relation_options(declaration *d) {
    enum { MOST_KEYS = 32 };
    const char *keys[MOST_KEYS] = {"exclusive", "symmetric", "cascade"};
    tl_text what;
    for (size_t from = 1, to = 3; tl_attribute_keys[from] && to + 1 < MOST_KEYS;)
        keys[to++] = tl_attribute_keys[from++];
    tl_take_options(d->L, ATTRIBUTES, describe(d, &what, &d->trail, "'s table of options"), keys, 0);
    d->desc.attributes.exclusive = read_switch(d, "exclusive");
    d->desc.attributes.symmetric = read_switch(d, "symmetric");
    d->desc.attributes.cascade = read_switch(d, "cascade");
}

// Leaves the list of names on the stack. A type may name itself.
static void read_requirements(declaration *d) {
    lua_State *L = d->L;
    tl_text what;
    if (!tl_option(L, ATTRIBUTES, "requires")) return;
    size_t count = tl_take_list(L, -1, describe(d, &what, &d->trail, "'s `requires`"));
    int list = lua_gettop(L);
    const char **names = lua_newuserdatauv(L, count * sizeof *names, 0);
    for (size_t i = 0; i < count; i++) {
        lua_rawgeti(L, list, (lua_Integer)i + 1);
        const char *name = tl_to_name(L, -1);
        if (!name || strcmp(name, d->desc.name) != 0) {
            tide_type_id id = tl_check_struct(L, d->world, -1)->id;
            names[i] = tl_handle_of(L, d->world, id)->name;
        } else {
            names[i] = d->desc.name;
        }
        lua_pop(L, 1);
    }
    d->desc.attributes.required = names;
    d->desc.attributes.required_count = count;
}

static int declare_as(lua_State *L, tide_kind kind, bool relation) {
    declaration d = {L, tl_check_world(L, WORLD), {.kind = kind, .scripted = true}, .count = 0};
    d.desc.name = d.trail.name = tl_check_name(L, NAME, "the name of a type");
    lua_settop(L, ATTRIBUTES);
    lua_newtable(L);
    d.desc.attributes.relation = relation;
    if (relation && !lua_isnil(L, ATTRIBUTES)) {
        take_relation_options(&d);
        tl_attributes_read(L, ATTRIBUTES, &d.trail, &d.desc.attributes, METAS, "");
    } else if (!lua_isnil(L, ATTRIBUTES)) {
        tl_text what;
        tl_take_options(L, ATTRIBUTES, describe(&d, &what, &d.trail, "'s table of attributes"), tl_type_attribute_keys,
                        0);
        tl_attributes_read(L, ATTRIBUTES, &d.trail, &d.desc.attributes, METAS, "");
        read_requirements(&d);
    }
    gather_parts(&d);
    for (size_t i = 0; i < d.count; i++) read_part(&d, &d.parts[i], i);
    // Keyed fields go widest first, which leaves no gaps, and a keyed enum's lowest value becomes its default.
    if (d.keyed && kind != TIDE_KIND_VARIANT) qsort(d.parts, d.count, sizeof(part), by_value_then_name);

    tl_scratch scratch;
    tl_scratch_start(&scratch, L, d.world);
    if (has_members(&d)) {
        describe_members(&d);
    } else {
        tide_field_desc *fields = lua_newuserdatauv(L, d.count * sizeof *fields, 0);
        d.desc.fields = fields;
        d.desc.field_count = d.count;
        for (size_t i = 0; i < d.count; i++) fields[i] = d.parts[i].field;
        // A script that is reloading has yet to replace the methods that it gave before.
        if (kind == TIDE_KIND_STRUCT && !d.world->loading) tl_check_not_methods(L, d.world, &d.desc);
        while (!convert_defaults(&d, fields, &scratch)) {}
    }
    tide_type_id id = 0;
    tide_status status = tide_type_declare(tl_core(L, d.world), &d.desc, &id);
    tl_scratch_free(&scratch);
    if (status == TIDE_OK) keep_metas(&d, id);
    tl_script_note_type(L, WORLD, d.desc.name, status == TIDE_OK ? id : 0);
    tl_check(L, d.world, status);
    tl_handle_push(L, d.world, id);
    return 1;
}

static int declare(lua_State *L, tide_kind kind) { return declare_as(L, kind, false); }

int tl_declare_struct(lua_State *L) { return declare(L, TIDE_KIND_STRUCT); }
static int declare_enum(lua_State *L) { return declare(L, TIDE_KIND_ENUM); }
static int declare_flags(lua_State *L) { return declare(L, TIDE_KIND_FLAGS); }
static int declare_variant(lua_State *L) { return declare(L, TIDE_KIND_VARIANT); }

// An event or a relation may leave out its fields.
static int declare_without_fields(lua_State *L, bool relation) {
    lua_settop(L, ATTRIBUTES);
    if (lua_isnil(L, PARTS)) {
        lua_newtable(L);
        lua_replace(L, PARTS);
    }
    return declare_as(L, TIDE_KIND_STRUCT, relation);
}

static int declare_event(lua_State *L) { return declare_without_fields(L, false); }
static int declare_relation(lua_State *L) { return declare_without_fields(L, true); }

static int declare_tag(lua_State *L) {
    lua_settop(L, PARTS);
    lua_newtable(L);
    lua_insert(L, PARTS);
    return tl_declare_struct(L);
}

static int find_type(lua_State *L) {
    tl_world *world = tl_check_world(L, WORLD);
    if (tl_test(L, NAME, &tl_container_class)) {
        tl_handle_push(L, world, tl_resolve_type(L, world, NAME, &(tl_trail){.name = "world:type"}));
        return 1;
    }
    const tide_type *type =
        lua_type(L, NAME) == LUA_TSTRING ? tl_to_field_type(L, world, NAME) : tl_check_type(L, world, NAME);
    if (type && type->id != TIDE_CHILD_OF)
        tl_handle_push(L, world, type->id);
    else if (type && lua_type(L, NAME) != LUA_TSTRING)
        lua_pushvalue(L, NAME);
    else
        lua_pushnil(L);
    return 1;
}

static int list_types(lua_State *L) {
    tl_world *world = tl_check_world(L, WORLD);
    lua_Integer count = 0;
    lua_newtable(L);
    for (tide_type_id id = 0; (id = tide_type_next(tl_core(L, world), id));) {
        tl_handle_push(L, world, id);
        lua_rawseti(L, -2, ++count);
    }
    return 1;
}

const luaL_Reg tl_declare_methods[] = {
    {"component", tl_declare_struct},
    {"struct", tl_declare_struct},
    {"event", declare_event},
    {"relation", declare_relation},
    {"tag", declare_tag},
    {"enum", declare_enum},
    {"flags", declare_flags},
    {"variant", declare_variant},
    {"methods", tl_world_give_methods},
    {"type", find_type},
    {"types", list_types},
    {NULL, NULL},
};
