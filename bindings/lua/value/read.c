// Copying a C value into Lua. Making tables may run finalizers, which may change or free the value, so it is first
// recorded on a tape of plain data, with no Lua call, and the tables are then made from the tape.
#include "value/read.h"

#include "state/message.h"
#include "state/object.h"
#include "state/scalar.h"
#include "value/box.h"
#include "value/data.h"
#include "value/write.h"

// A small value with no boxes is recorded on the C stack. Any other is recorded again, into a buffer.
typedef struct tape {
    lua_State *L;
    const tl_world *world;
    tl_form form;
    tl_buffer *buffer;
    bool outgrown;
    const char *failure;
    size_t length;
    unsigned char small[512];
} tape;

static void put(tape *t, const void *data, size_t length) {
    if (t->buffer) {
        tl_buffer_add(t->buffer, data, length);
    } else if (length > sizeof t->small - t->length) {
        t->outgrown = true;
    } else if (length) {
        memcpy(t->small + t->length, data, length);
        t->length += length;
    }
}

static void put_tagged(tape *t, int tag, uint64_t bits, size_t size) {
    unsigned char bytes[9] = {(unsigned char)tag};
    tl_data_put(bytes + 1, bits, size);
    put(t, bytes, 1 + size);
}

static void put_string(tape *t, const char *data, size_t length) {
    if (length > UINT32_MAX) t->failure = "a string of 4 GiB or more cannot be copied";
    put_tagged(t, TIDE_DATA_STRING, length, 4);
    put(t, data, length);
}

static void put_name(tape *t, const char *name) { put_string(t, name, strlen(name)); }

static void record_scalar(tape *t, const tide_type *type, const void *value) {
    if (type->kind == TIDE_F32 || type->kind == TIDE_F64) {
        tl_scalar scalar;
        tl_scalar_push(t->L, type->kind, value);
        scalar.number = lua_tonumber(t->L, -1);
        lua_pop(t->L, 1);
        put_tagged(t, TIDE_DATA_FLOAT, (uint64_t)scalar.integer, 8);
        return;
    }
    int64_t integer = tide_integer_get(type, value);
    const tide_member *member = type->kind == TIDE_KIND_ENUM ? tide_member_of(type, integer) : NULL;
    if (member)
        put_name(t, member->name);
    else if (type->kind == TIDE_BOOL)
        put_tagged(t, integer ? TIDE_DATA_TRUE : TIDE_DATA_FALSE, 0, 0);
    else if (type->kind == TIDE_ENTITY && !integer)
        put_tagged(t, TIDE_DATA_NIL, 0, 0);
    else
        put_tagged(t, TIDE_DATA_INTEGER, (uint64_t)integer, 8);
}

static void record_box(tape *t, tide_any_box *box) {
    if (!box) {
        put_tagged(t, TIDE_DATA_NIL, 0, 0);
    } else if (!t->buffer) {
        t->outgrown = true;
    } else if (tl_buffer_hold(t->buffer, box)) {
        put_tagged(t, TL_DATA_BOX, 0, 0);
        put(t, &box, sizeof(tide_any_box *));
    } else {
        t->buffer->failed = true;
    }
}

static void record(tape *t, const tide_type *type, const void *value);

static void record_proxy(tape *t, const tide_type *type, const void *value) {
    void *proxy = tide_value_new(type->proxy, NULL);
    if (proxy) tide_fail(t->world->core, "a value of %s could not be read", type->name); // if the hook says nothing
    if (proxy && type->hooks.to_proxy(type, proxy, value) == TIDE_OK)
        record(t, type->proxy, proxy);
    else
        t->failure = tide_error(t->world->core);
    if (proxy) tide_value_free(type->proxy, proxy);
}

static void record_fields(tape *t, const tide_field *fields, size_t count, const char *value) {
    put_tagged(t, t->form == TL_KEYS ? TL_DATA_SEQUENCE : TIDE_DATA_TABLE, count, 4);
    for (const tide_field *field = fields; count--; field++) {
        put_name(t, field->name);
        if (t->form != TL_KEYS) record(t, field->type, value + field->offset);
    }
}

static void record_struct(tape *t, const tide_type *type, const void *value) {
    if (t->form == TL_KEYS || !tide_vector_size(type)) {
        record_fields(t, type->fields, type->field_count, value);
        return;
    }
    tl_vector vector = tl_vector_at(type, value);
    put_tagged(t, TL_DATA_VECTOR, 0, 0);
    put(t, &vector, sizeof vector);
}

static void record_variant(tape *t, const tide_type *type, const char *value) {
    const tide_field *held = tide_variant_case(type, value);
    const void *location = value + held->offset;
    bool is_nil = held->type->kind == TIDE_ENTITY ? !tide_integer_get(held->type, location)
                                                  : held->type->kind == TIDE_ANY && !((const tide_any *)location)->box;
    if (!is_nil) {
        record_fields(t, held, 1, value);
        return;
    }
    put_tagged(t, TL_DATA_SEQUENCE, 1, 4);
    put_name(t, held->name);
}

static void record_flags(tape *t, const tide_type *type, const void *value) {
    int64_t bits = t->form == TL_KEYS ? -1 : tide_integer_get(type, value);
    size_t count = 0;
    for (size_t i = 0; i < type->member_count; i++) count += (bits & type->members[i].value) != 0;
    put_tagged(t, TL_DATA_SEQUENCE, count, 4);
    for (size_t i = 0; i < type->member_count; i++)
        if (bits & type->members[i].value) put_name(t, type->members[i].name);
}

static void record_map(tape *t, const tide_type *type, const void *value) {
    bool is_set = type->kind == TIDE_KIND_SET, keys_only = t->form == TL_KEYS || (is_set && t->form != TL_UNORDERED);
    size_t count = tide_map_count(type, value);
    put_tagged(t, keys_only ? TL_DATA_SEQUENCE : TIDE_DATA_TABLE, count, 4);
    for (tide_map_entry entry = {0}; count && !t->outgrown && tide_map_next(type, value, &entry); count--) {
        record(t, type->key, entry.key);
        if (keys_only) continue;
        if (is_set)
            put_tagged(t, TIDE_DATA_TRUE, 0, 0);
        else
            record(t, type->element, entry.value);
    }
    if (count && !t->outgrown) t->failure = "a map has fewer entries than it counts";
}

static void record(tape *t, const tide_type *type, const void *value) {
    switch (type->kind) {
    case TIDE_STRING: put_string(t, ((const tide_string *)value)->data, ((const tide_string *)value)->length); break;
    case TIDE_ANY: record_box(t, ((const tide_any *)value)->box); break;
    case TIDE_KIND_STRUCT: record_struct(t, type, value); break;
    case TIDE_KIND_VARIANT: record_variant(t, type, value); break;
    case TIDE_KIND_FLAGS: record_flags(t, type, value); break;
    case TIDE_KIND_MAP:
    case TIDE_KIND_SET: record_map(t, type, value); break;
    case TIDE_KIND_ARRAY:
    case TIDE_KIND_LIST: {
        size_t count = tide_list_count(type, value);
        put_tagged(t, TL_DATA_SEQUENCE, count, 4);
        for (size_t i = 0; i < count && !t->outgrown; i++) record(t, type->element, tide_list_at(type, value, i));
        break;
    }
    case TIDE_KIND_OPAQUE:
        if (type->proxy)
            record_proxy(t, type, value);
        else
            put_tagged(t, t->form == TL_KEYS ? TL_DATA_SEQUENCE : TIDE_DATA_NIL, 0, t->form == TL_KEYS ? 4 : 0);
        break;
    default: record_scalar(t, type, value);
    }
}

void tl_push_copy(lua_State *L, tl_world *world, tl_find_fn find, const void *context, tl_form form,
                  tl_scratch *scratch) {
    tape t;
    t.L = L;
    t.world = world;
    t.form = form;
    t.buffer = NULL;
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    for (;;) {
        t.outgrown = false;
        t.failure = NULL;
        t.length = 0;
        tl_location location = find(L, context);
        record(&t, location.type, location.value);
        if (scratch) tl_scratch_free(scratch);
        if (!t.outgrown) break;
        t.buffer = tl_buffer_push(L);
    }
    if (t.failure) tl_raise(L, "%s", t.failure);
    if (t.buffer && t.buffer->failed) tl_raise_no_memory(L);

    const unsigned char *data = t.buffer ? (const unsigned char *)t.buffer->bytes.data : t.small;
    tl_data_decode(&(tl_decoder){L, world, data, form == TL_DEFAULT, true});
    if (!t.buffer) return;
    tl_release(&t.buffer->owner);
    lua_remove(L, -2);
}

static tl_location find_place(lua_State *L, const void *ref) { return tl_ref_read(L, ref); }

void tl_ref_push_copy(lua_State *L, const tl_ref *ref, tl_form form) {
    tl_push_copy(L, ref->world, find_place, ref, form, NULL);
}

bool tl_push_simple(lua_State *L, const tl_world *world, const tide_type *type, const void *value) {
    if (type->kind == TIDE_STRING) {
        const tide_string *string = value;
        lua_pushlstring(L, string->data, string->length);
    } else if (type->kind == TIDE_KIND_ENUM) {
        int64_t integer = tide_integer_get(type, value);
        const tide_member *member = tide_member_of(type, integer);
        if (member)
            lua_pushstring(L, member->name);
        else
            lua_pushinteger(L, integer); // C can store what is no member
    } else if (type->kind == TIDE_ANY) {
        const tide_any_box *box = ((const tide_any *)value)->box;
        if (box) return tl_box_push(L, world, box);
        lua_pushnil(L);
    } else {
        return tl_scalar_push(L, type->kind, value);
    }
    return true;
}

int tl_ecs_copy(lua_State *L) {
    const tl_ref *ref = tl_to_ref(L, 1);
    lua_settop(L, 1);
    tl_vector vector;
    if (tl_to_vector(L, 1, &vector)) tl_vector_push(L, &vector, false);
    if (ref) tl_ref_push_copy(L, ref, TL_WRITTEN);
    return 1;
}
