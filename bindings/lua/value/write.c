// Converting a plain Lua value to a C value of any type. Nothing here runs Lua code or raises, up to `recover`.
#include "value/write.h"

#include <stdlib.h>

#include "state/scalar.h"
#include "state/table.h"
#include "value/box.h"
#include "value/data.h"
#include "value/untie.h"

typedef struct writer {
    lua_State *L;
    tl_world *world;
    bool needs_flattening, needs_slots, broken; // the last for what is not the value's fault
    tl_text message;
} writer;

typedef enum mode {
    FRESH, // the place holds its type's default
    PATCH, // it may hold something else, of which only the fields of a struct that are not given stay
} mode;

static bool write_value(writer *w, const tide_type *type, void *value, int index, mode how, const tl_trail *trail);

TL_COLD static tl_text *complain(writer *w, const tl_trail *trail) {
    tl_text_clear(&w->message);
    tl_text_add_trail(&w->message, w->L, trail);
    return &w->message;
}

TL_COLD static bool broken(writer *w, const tl_trail *trail, const char *why) {
    tl_text_add(complain(w, trail), ": %s", why);
    w->broken = true;
    return false;
}

static bool succeeded(writer *w, tide_status status, const tl_trail *trail) {
    return status == TIDE_OK || broken(w, trail, tide_error(w->world->core));
}

static const char *written_form(const tide_type *type) {
    switch (type->kind) {
    case TIDE_ENTITY: return "an id or nil";
    case TIDE_KIND_STRUCT:
        if (tide_vector_size(type)) return "a vector of that size, or a table of its coordinates";
        return type->field_count ? "a table of fields" : "true";
    case TIDE_KIND_FLAGS: return "a list of names";
    case TIDE_KIND_VARIANT: return "a table with one case";
    case TIDE_KIND_MAP: return "a table";
    case TIDE_KIND_ARRAY:
    case TIDE_KIND_LIST:
    case TIDE_KIND_SET: return "a sequence";
    case TIDE_KIND_OPAQUE: return "a reference of that type";
    default: return NULL;
    }
}

static void add_cannot_hold(tl_text *text, lua_State *L, const tide_type *type, int index) {
    tl_text_add(text, " cannot hold ");
    tl_text_add_value(text, L, index);
    lua_Integer integer;
    if (tl_is_integer_kind(type->kind) && lua_type(L, index) == LUA_TNUMBER) {
        double number = lua_tonumber(L, index);
        bool is_signed = type->kind <= TIDE_I64;
        unsigned long long highest = UINT64_MAX >> (64 - 8 * type->size + is_signed);
        if (!tl_to_integer(L, index, &integer) && number > -0x1p63 && number < 0x1p63)
            tl_text_add(text, "; use // or math.floor");
        else
            tl_text_add(text, "; its range is %lld to %llu", is_signed ? -(long long)highest - 1 : 0, highest);
    } else if (written_form(type)) {
        tl_text_add(text, "; give %s", written_form(type));
    }
}

void tl_text_add_misfit(tl_text *text, lua_State *L, const tide_type *type, int index) {
    if (type->kind == TIDE_KIND_ENUM) {
        tl_text_add_unknown(text, L, type, index);
        return;
    }
    tl_text_add(text, " is %s and", type->name);
    add_cannot_hold(text, L, type, index);
}

TL_COLD static bool refuse(writer *w, const tide_type *type, int index, const tl_trail *trail) {
    if (trail->name == type->name)
        add_cannot_hold(complain(w, trail), w->L, type, index);
    else
        tl_text_add_misfit(complain(w, trail), w->L, type, index);
    return false;
}

const tide_member *tl_to_member(lua_State *L, int index, const tide_type *type) {
    lua_Integer integer;
    const char *name = tl_to_name(L, index);
    if (name) return tide_member_find(type, name);
    return type->kind == TIDE_KIND_ENUM && tl_to_integer(L, index, &integer) ? tide_member_of(type, integer) : NULL;
}

// Stores an enum, a number, a boolean or an entity, if the value at `index` is one.
static bool store_simple(lua_State *L, int index, const tide_type *type, void *value) {
    tl_scalar scalar;
    if (type->kind == TIDE_KIND_ENUM) {
        const tide_member *member = tl_to_member(L, index, type);
        if (member) tl_scalar_store(value, type->element->kind, (tl_scalar){member->value});
        return member;
    }
    if (!tl_scalar_take(L, index, type->kind, &scalar)) return false;
    tl_scalar_store(value, type->kind, scalar);
    return true;
}

bool tl_to_map_key(lua_State *L, int index, const tide_type *type, tl_map_key *key) {
    if (type->kind != TIDE_STRING) return !lua_isnil(L, index) && store_simple(L, index, type, key);
    if (lua_type(L, index) != LUA_TSTRING) return false;
    key->string.data = lua_tolstring(L, index, &key->string.length);
    return true;
}

TL_COLD static bool refuse_key(writer *w, const tide_type *type, int index, const tl_trail *trail) {
    tl_text *text = complain(w, trail);
    tl_text_add(text, "'s key");
    tl_text_add_misfit(text, w->L, type->key, index);
    return false;
}

static bool write_any(writer *w, const tide_type *type, tide_any *any, int index, const tl_trail *trail) {
    tl_vector vector;
    if (!lua_checkstack(w->L, 3)) return broken(w, trail, "not enough memory");
    if (tl_to_vector(w->L, index, &vector)) return succeeded(w, tl_any_set_vector(type, any, &vector), trail);
    if (!tl_is_untied(w->L, index)) {
        w->needs_flattening = true;
        return false;
    }
    tide_any_box *box = NULL;
    tide_status status = lua_isnil(w->L, index) ? TIDE_OK : tl_box_new(w->L, w->world->pool, index, &box);
    if (status == TIDE_LIMIT) w->needs_slots = true;
    if (status != TIDE_OK) return broken(w, trail, "not enough memory");
    if (any->box) tl_box_release(any->box);
    any->box = box;
    return true;
}

static bool write_proxy(writer *w, const tide_type *type, void *value, int index, mode how, const tl_trail *trail) {
    void *proxy = tide_value_new(type->proxy, NULL);
    if (!proxy) return succeeded(w, TIDE_NO_MEMORY, trail);
    tide_fail(w->world->core, "%s refused the value", type->name); // in case a hook gives no message
    bool done = (how != PATCH || succeeded(w, type->hooks.to_proxy(type, proxy, value), trail)) &&
                write_value(w, type->proxy, proxy, index, how, trail) &&
                succeeded(w, type->hooks.from_proxy(type, value, proxy), trail);
    tide_value_free(type->proxy, proxy);
    return done;
}

// The table of a struct, a variant or a map.
typedef struct entries {
    writer *writer;
    const tide_type *type;
    void *value;
    mode how;
    const tl_trail *trail;
    int top; // where the value of each entry lies
    const tl_type *handle;
    struct map_entry *taken;
    size_t count;
} entries;

static const tide_field *to_field(const entries *table) {
    lua_State *L = table->writer->L;
    const char *name = tl_to_name(L, table->top - 1);
    const tide_field *field = name ? tide_field_find(table->type, name) : NULL;
    if (field) return field;
    tl_trail trail = {table->trail, .name = name, .key = table->top - 1};
    tl_text_add_unknown(complain(table->writer, &trail), L, table->type, table->top - 1);
    return NULL;
}

static bool write_known_field(const entries *table, const tide_field *field) {
    tl_trail trail = {table->trail, .name = field->name};
    bool is_default = !field->default_value && !table->type->hooks.construct;
    return write_value(table->writer, field->type, (char *)table->value + field->offset, table->top,
                       is_default ? table->how : PATCH, &trail);
}

static bool write_field(void *context) {
    const tide_field *field = to_field(context);
    return field && write_known_field(context, field);
}

// Most fields are numbers, found by the address of their name.
static inline bool write_field_quickly(void *context) {
    const entries *table = context;
    lua_State *L = table->writer->L;
    const tl_field *field = tl_field_by_key(table->handle, lua_topointer(L, table->top - 1));
    tl_scalar scalar;
    if (!field) return write_field(context);
    if (!tl_scalar_take(L, table->top, field->kind, &scalar)) return write_known_field(table, field->field);
    tl_scalar_store((char *)table->value + field->offset, field->kind, scalar);
    return true;
}

static bool switch_case(const entries *table, const tide_field *field) {
    size_t index = (size_t)(field - table->type->fields);
    return succeeded(table->writer, tide_variant_set(table->type, table->value, index, NULL), table->trail);
}

// A table cannot hold nil, so a case that does is written { "name" }.
static const tide_field *to_nil_case(const entries *table) {
    lua_State *L = table->writer->L;
    lua_Integer key;
    const char *name = tl_to_integer(L, table->top - 1, &key) && key == 1 ? tl_to_name(L, table->top) : NULL;
    const tide_field *field = name ? tide_field_find(table->type, name) : NULL;
    return field && (field->type->kind == TIDE_ENTITY || field->type->kind == TIDE_ANY) ? field : NULL;
}

static bool write_case(void *context) {
    entries *table = context;
    writer *w = table->writer;
    const tide_field *field = to_nil_case(table);
    if (!field) return (field = to_field(table)) && switch_case(table, field) && write_field(table);
    lua_pushnil(w->L);
    bool done = switch_case(table, field) &&
                write_value(w, field->type, (char *)table->value + field->offset, table->top + 1, PATCH, table->trail);
    lua_pop(w->L, 1);
    return done;
}

static size_t count_entries(lua_State *L, int table) {
    size_t count = 0;
    for (lua_pushnil(L); lua_next(L, table); lua_pop(L, 1)) count++;
    return count;
}

typedef struct map_entry {
    tl_key order;
    tl_map_key key;
    void *value;
} map_entry;

static bool take_map_entry(void *context) {
    entries *table = context;
    writer *w = table->writer;
    const tide_type *type = table->type;
    map_entry *entry = &table->taken[table->count];
    if (!tl_to_map_key(w->L, table->top - 1, type->key, &entry->key))
        return refuse_key(w, type, table->top - 1, table->trail);
    entry->order = tl_key_of(w->L, table->top - 1);
    if (type->key->kind != TIDE_STRING) {
        uint64_t bias = type->key->kind == TIDE_U64 ? UINT64_C(1) << 63 : 0;
        entry->order =
            (tl_key){TL_KEY_INTEGER, {(lua_Integer)((uint64_t)tide_integer_get(type->key, &entry->key) ^ bias)}};
    }
    if (!(entry->value = tide_value_new(type->element, NULL))) return succeeded(w, TIDE_NO_MEMORY, table->trail);
    table->count++;
    return write_value(w, type->element, entry->value, table->top, FRESH,
                       &(tl_trail){table->trail, .key = table->top - 1});
}

static bool write_map(entries *table, int index) {
    writer *w = table->writer;
    size_t size = count_entries(w->L, index) * sizeof(map_entry);
    if (!size) return true;
    tide_allocator heap = tide_world_allocator(w->world->core);
    map_entry *taken = table->taken = heap.allocate(heap.context, size, _Alignof(map_entry));
    if (!taken) return broken(w, table->trail, "not enough memory");

    bool done = tl_visit_entries(w->L, index, take_map_entry, table);
    if (done) qsort(taken, table->count, sizeof *taken, tl_key_compare);
    for (size_t i = 0; i < table->count; i++) {
        if (done && i && tl_key_compare(&taken[i - 1], &taken[i]) == 0) {
            tl_text_add(complain(w, table->trail), " is given one key twice, by its name and by its value");
            done = false;
        }
        done =
            done && succeeded(w, tide_map_set(table->type, table->value, &taken[i].key, taken[i].value), table->trail);
        tide_value_free(table->type->element, taken[i].value);
    }
    heap.release(heap.context, taken, size, _Alignof(map_entry));
    return done;
}

// The length is the highest key, so that it is well defined where entities and `any` values leave holes.
typedef struct sequence {
    writer *writer;
    const tide_type *type;
    const tl_trail *trail;
    lua_Integer length, count;
} sequence;

static bool measure_entry(void *context) {
    sequence *s = context;
    lua_State *L = s->writer->L;
    lua_Integer position = lua_isinteger(L, -2) ? lua_tointeger(L, -2) : 0;
    if (position > s->length) s->length = position;
    s->count++;
    if (position > 0) return true;
    tl_text *text = complain(s->writer, s->trail);
    tl_text_add(text, " is %s and takes %s, which cannot have the key ", s->type->name, written_form(s->type));
    tl_text_add_value(text, L, -2);
    return false;
}

// Writes the value on top of the stack as the element at `position`.
static bool write_element(writer *w, const tide_type *type, void *value, lua_Integer position, const tl_trail *up) {
    int top = lua_gettop(w->L);
    size_t at = (size_t)position - 1;
    tl_map_key key;
    if (type->kind == TIDE_KIND_FLAGS) {
        const tide_member *member = tl_to_member(w->L, top, type);
        if (member)
            tl_scalar_store(value, type->element->kind, (tl_scalar){tide_integer_get(type, value) | member->value});
        else
            tl_text_add_unknown(complain(w, up), w->L, type, top);
        return member;
    }
    if (type->kind == TIDE_KIND_SET) {
        if (!tl_to_map_key(w->L, top, type->key, &key)) return refuse_key(w, type, top, up);
        return succeeded(w, tide_map_set(type, value, &key, NULL), up);
    }
    if (type->kind == TIDE_KIND_LIST && !succeeded(w, tide_list_insert(type, value, at, NULL), up)) return false;
    return write_value(w, type->element, tide_list_at(type, value, at), top, FRESH, &(tl_trail){up, .index = position});
}

static bool write_sequence(writer *w, const tide_type *type, void *value, int index, const tl_trail *trail) {
    sequence s = {w, type, trail, 0, 0};
    if (!tl_visit_entries(w->L, index, measure_entry, &s)) return false;
    if (type->kind == TIDE_KIND_ARRAY && (lua_Unsigned)s.length > type->length) {
        tl_text_add(complain(w, trail), " is %s and cannot hold %lld values", type->name, (long long)s.length);
        return false;
    }
    bool has_keys = type->kind == TIDE_KIND_SET || type->kind == TIDE_KIND_FLAGS;
    if (type->kind != TIDE_KIND_ARRAY && s.length - s.count > (has_keys ? 0 : TL_MOST_HOLES)) {
        tl_text_add(complain(w, trail), " takes a sequence, and this table has %lld values but the key %lld",
                    (long long)s.count, (long long)s.length);
        return false;
    }
    bool done = true;
    for (lua_Integer position = 1; done && position <= s.length; position++) {
        lua_rawgeti(w->L, index, position);
        done = write_element(w, type, value, position, trail);
        lua_pop(w->L, 1);
    }
    return done;
}

static bool reset(writer *w, const tide_type *type, void *value, const tl_trail *trail) {
    void *fresh = tide_value_new(type, NULL);
    bool done = succeeded(w, fresh ? tide_value_assign(type, value, type, fresh) : TIDE_NO_MEMORY, trail);
    if (fresh) tide_value_free(type, fresh);
    return done;
}

// Pops the table's metatable. An object of a vector class, say, has all of a struct's fields itself, so unless it has
// `__pairs` none of its metamethods would be called.
static bool needs_no_metamethod(const writer *w, const tide_type *type, int index) {
    tl_push_slot(w->L, w->world, TL_PAIRS_NAME);
    bool has_pairs = lua_rawget(w->L, -2) != LUA_TNIL;
    lua_pop(w->L, 2);
    return type->kind == TIDE_KIND_STRUCT && !has_pairs && count_entries(w->L, index) == type->field_count;
}

// Any struct but a vector of another size takes it as it would a table of the coordinates.
static bool write_vector(writer *w, const tide_type *type, char *value, int index, const tl_trail *trail) {
    tl_vector vector;
    int size = tide_vector_size(type);
    if (!tl_to_vector(w->L, index, &vector) || (size && size != vector.size)) return refuse(w, type, index, trail);
    bool done = true;
    for (int i = 0; done && i < vector.size; i++) {
        const tl_trail inner = {trail, .name = tl_coordinate_names[i]};
        const tide_field *field = size ? &type->fields[i] : tide_field_find(type, inner.name);
        if (!field) {
            tl_text_add(complain(w, &inner), ": %s has no field '%s'", type->name, inner.name);
            return false;
        }
        lua_pushnumber(w->L, vector.at[i]);
        done = write_value(w, field->type, value + field->offset, lua_gettop(w->L), PATCH, &inner);
        lua_pop(w->L, 1);
    }
    return done;
}

static bool write_table(writer *w, const tide_type *type, void *value, int index, mode how, const tl_trail *trail) {
    lua_State *L = w->L;
    if (!lua_checkstack(L, 6)) return broken(w, trail, "not enough memory");
    if (type->kind == TIDE_KIND_STRUCT && tl_vector_size(L, index)) return write_vector(w, type, value, index, trail);
    if (lua_getmetatable(L, index) && !needs_no_metamethod(w, type, index)) {
        w->needs_flattening = true;
        return false;
    }
    if (how == PATCH && type->kind != TIDE_KIND_STRUCT) {
        if (!reset(w, type, value, trail)) return false;
        how = FRESH;
    }

    entries table = {w, type, value, how, trail, lua_gettop(L) + 2, tl_handle_cached(w->world, type->id), NULL, 0};
    switch (type->kind) {
    case TIDE_KIND_STRUCT:
        return table.handle ? tl_visit_entries(L, index, write_field_quickly, &table)
                            : tl_visit_entries(L, index, write_field, &table);
    case TIDE_KIND_MAP: return write_map(&table, index);
    case TIDE_KIND_VARIANT:
        if (count_entries(L, index) == 1) return tl_visit_entries(L, index, write_case, &table);
        tl_text_add(complain(w, trail), " is %s and takes a table with one case, not %zu", type->name,
                    count_entries(L, index));
        return false;
    default: return write_sequence(w, type, value, index, trail);
    }
}

static bool write_reference(writer *w, const tide_type *type, void *value, int index, const tl_trail *trail) {
    const tl_ref *ref = tl_to_ref(w->L, index);
    tl_location from;
    if (!ref) return refuse(w, type, index, trail);
    if (!tl_ref_find(ref, &from)) {
        tl_text_add(complain(w, trail), ": ");
        tl_ref_add_miss(&w->message, ref);
        w->broken = true;
        return false;
    }
    if (from.type == type) return succeeded(w, tide_value_assign(type, value, type, from.value), trail);
    if (type->kind == TIDE_KIND_OPAQUE || from.type->kind == TIDE_KIND_OPAQUE) return refuse(w, type, index, trail);
    w->needs_flattening = true;
    return false;
}

static bool write_value(writer *w, const tide_type *type, void *value, int index, mode how, const tl_trail *trail) {
    lua_State *L = w->L;
    if (tl_is_scalar_kind(type->kind) || type->kind == TIDE_KIND_ENUM)
        return store_simple(L, index, type, value) || refuse(w, type, index, trail);
    if (type->kind == TIDE_ANY) return write_any(w, type, value, index, trail);
    if (type->kind == TIDE_KIND_OPAQUE && type->proxy) return write_proxy(w, type, value, index, how, trail);

    int given = lua_type(L, index);
    if (type->kind == TIDE_STRING) {
        if (given != LUA_TSTRING) return refuse(w, type, index, trail);
        return succeeded(w, tide_string_set(type, value, lua_tostring(L, index), lua_rawlen(L, index)), trail);
    }
    if (given == LUA_TTABLE && type->kind != TIDE_KIND_OPAQUE) return write_table(w, type, value, index, how, trail);
    if (given == LUA_TBOOLEAN && type->kind == TIDE_KIND_STRUCT && !type->field_count && lua_toboolean(L, index))
        return true;
    return write_reference(w, type, value, index, trail);
}

// Does what the writer could not, or raises its message.
TL_COLD static void recover(writer *w, tide_type_id type, int index, bool *misfit) {
    if (w->needs_flattening)
        tl_flatten(w->L, w->world, type, index, false);
    else if (w->needs_slots)
        tl_pool_grow(w->L, w->world->pool);
    else if (misfit && !w->broken)
        *misfit = true;
    else
        tl_raise(w->L, "%s", w->message.data);
}

static void *convert(tl_scratch *scratch, const tide_type *type, void *value, mode how, int index,
                     const tl_trail *trail, bool *misfit) {
    writer w;
    w.L = scratch->L;
    w.world = scratch->world;
    w.needs_flattening = w.needs_slots = w.broken = false;
    tl_trail named = {.name = type->name};
    if (!trail) trail = &named;

    if (value ? write_value(&w, type, value, index, how, trail) : succeeded(&w, TIDE_FAILED, trail)) return value;
    tl_scratch_free(scratch);
    recover(&w, type->id, index, misfit);
    return NULL;
}

void *tl_convert(tl_scratch *scratch, const tide_type *type, const void *base, int index, const tl_trail *trail) {
    return convert(scratch, type, tl_scratch_value(scratch, type, base), base ? PATCH : FRESH, index, trail, NULL);
}

void *tl_convert_over(tl_scratch *scratch, const tide_type *type, void *value, int index) {
    return convert(scratch, type, value, PATCH, index, NULL, NULL);
}

void *tl_convert_quietly(tl_scratch *scratch, const tide_type *type, int index) {
    writer w;
    w.L = scratch->L;
    w.world = scratch->world;
    void *value = tl_scratch_value(scratch, type, NULL);
    return value && write_value(&w, type, value, index, FRESH, &(tl_trail){.name = type->name}) ? value : NULL;
}

void *tl_try_convert(tl_scratch *scratch, const tide_type *type, int index, bool *misfit) {
    return convert(scratch, type, tl_scratch_value(scratch, type, NULL), FRESH, index, NULL, misfit);
}

void *tl_convert_field(tl_scratch *scratch, const tide_field *field, int index, const tl_trail *trail, bool *misfit) {
    bool merges = field->default_value && (field->type->kind == TIDE_KIND_STRUCT || field->type->proxy);
    void *value = merges ? tl_scratch_field(scratch, field) : tl_scratch_value(scratch, field->type, NULL);
    return convert(scratch, field->type, value, merges ? PATCH : FRESH, index, trail, misfit);
}
