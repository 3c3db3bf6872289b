// Error messages, raising them, and the checks on simple arguments.
#include "state/message.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "state/scalar.h"
#include "state/vector.h"

enum { LONGEST_QUOTE = 60, MOST_NAMES = 24 };

static void add_formatted(tl_text *text, const char *format, va_list arguments) {
    size_t room = sizeof text->data - text->length;
    int wanted = vsnprintf(text->data + text->length, room, format, arguments);
    if (wanted > 0) text->length += (size_t)wanted < room ? (size_t)wanted : room - 1;
}

void tl_text_add(tl_text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add_formatted(text, format, arguments);
    va_end(arguments);
}

void tl_text_add_string(tl_text *text, const char *data, size_t length) {
    tl_text_add(text, "'");
    for (size_t i = 0; i < length && i < LONGEST_QUOTE; i++) {
        unsigned char byte = (unsigned char)data[i];
        tl_text_add(text, byte < ' ' ? "\\%d" : "%c", byte);
    }
    tl_text_add(text, length > LONGEST_QUOTE ? "...'" : "'");
}

static void add_float(tl_text *text, double number) {
    char digits[40];
    snprintf(digits, sizeof digits, "%.14g", number);
    if (strtod(digits, NULL) != number) snprintf(digits, sizeof digits, "%.17g", number);
    tl_text_add(text, "%s", number == number ? digits : "nan");
}

void tl_ref_add_path(tl_text *text, const tl_ref *ref) {
    const tide_type *type = ref->world->core ? tide_type_get(ref->world->core, ref->root_type) : NULL;
    tl_text_add(text, "%s", type ? type->name : "value");
    for (const tl_segment *segment = tl_segments_of(ref); segment < tl_segments_of(ref) + ref->depth; segment++) {
        if (segment->kind == TL_SEGMENT_FIELD || segment->kind == TL_SEGMENT_CASE) {
            tl_text_add(text, ".%s", segment->as.name);
        } else if (segment->kind == TL_SEGMENT_STRING_KEY) {
            tl_text_add(text, "[");
            tl_text_add_string(text, tl_key_bytes(ref, segment), segment->length);
            tl_text_add(text, "]");
        } else {
            tl_text_add(text, "[%lld]", (long long)segment->as.index + (segment->kind != TL_SEGMENT_INTEGER_KEY));
        }
    }
}

static void add_userdata(tl_text *text, lua_State *L, int index) {
    const tl_type *handle = tl_test(L, index, &tl_type_class);
    const tl_ref *ref = tl_to_ref(L, index);
    if (handle) {
        tl_text_add(text, "the type %s", handle->name);
    } else if (ref) {
        tl_text_add(text, "a reference to ");
        tl_ref_add_path(text, ref);
    } else if (tl_test(L, index, &tl_child_of_class)) {
        tl_text_add(text, "the relation ecs.ChildOf");
    } else {
        int found = lua_checkstack(L, 2) ? luaL_getmetafield(L, index, "__name") : LUA_TNIL;
        const char *name = found == LUA_TSTRING && lua_rawlen(L, -1) ? lua_tostring(L, -1) : "userdata";
        tl_text_add(text, "%s %.*s", strchr("aeio", name[0]) ? "an" : "a", LONGEST_QUOTE, name);
        if (found != LUA_TNIL) lua_pop(L, 1);
    }
}

void tl_text_add_value(tl_text *text, lua_State *L, int index) {
    switch (lua_type(L, index)) {
    case LUA_TNONE:
    case LUA_TNIL: tl_text_add(text, "nil"); break;
    case LUA_TBOOLEAN: tl_text_add(text, lua_toboolean(L, index) ? "true" : "false"); break;
    case LUA_TSTRING: tl_text_add_string(text, lua_tostring(L, index), lua_rawlen(L, index)); break;
    case LUA_TUSERDATA: add_userdata(text, L, index); break;
    case LUA_TNUMBER:
        if (lua_isinteger(L, index))
            tl_text_add(text, "%lld", (long long)lua_tointeger(L, index));
        else
            add_float(text, lua_tonumber(L, index));
        break;
    default: {
        int size = lua_checkstack(L, 3) ? tl_vector_size(L, index) : 0;
        tl_text_add(text, "a %s", size ? tl_vector_desc(size)->name + strlen("ecs.") : luaL_typename(L, index));
    }
    }
}

void tl_text_add_unknown(tl_text *text, lua_State *L, const tide_type *type, int index) {
    bool members = type->kind == TIDE_KIND_ENUM || type->kind == TIDE_KIND_FLAGS;
    const char *noun = members ? "member" : type->kind == TIDE_KIND_VARIANT ? "case" : "field";
    size_t count = members ? type->member_count : type->field_count;
    tl_text_add(text, ": %s has no %s ", type->name, noun);
    tl_text_add_value(text, L, index);
    tl_text_add(text, " (it has %s", count ? "" : "none");
    for (size_t i = 0; i < count && i < MOST_NAMES; i++)
        tl_text_add(text, "%s%s", i ? ", " : "", members ? type->members[i].name : type->fields[i].name);
    tl_text_add(text, count > MOST_NAMES ? ", ...)" : ")");
}

void tl_text_add_trail(tl_text *text, lua_State *L, const tl_trail *trail) {
    if (trail->up) tl_text_add_trail(text, L, trail->up);
    if (trail->ref) {
        tl_ref_add_path(text, trail->ref);
    } else if (trail->name) {
        tl_text_add(text, "%s%s", trail->up ? "." : "", trail->name);
    } else if (trail->key) {
        tl_text_add(text, "[");
        tl_text_add_value(text, L, trail->key);
        tl_text_add(text, "]");
    } else {
        tl_text_add(text, "[%lld]", (long long)trail->index);
    }
}

// Raises the string on top of the stack. The caller may be pcall or table.sort, which have no line to give, or
// Tide's own Lua, whose caller may have been inlined.
TL_NORETURN static void raise_with_line(lua_State *L) {
    lua_Debug frame;
    bool after_own = false;
    for (int level = 1; lua_getstack(L, level, &frame); level++) {
        lua_getinfo(L, "Sl", &frame);
        bool is_compiled = after_own && tl_module_get(L)->push_compiled_line(L, level);
        after_own = !frame.short_src[0];
        if (!is_compiled && (after_own || frame.currentline <= 0)) continue;
        if (!is_compiled) luaL_where(L, level);
        lua_insert(L, -2);
        lua_concat(L, 2);
        break;
    }
    lua_error(L);
    abort();
}

void tl_raise(lua_State *L, const char *format, ...) {
    tl_text text;
    va_list arguments;
    tl_text_clear(&text);
    va_start(arguments, format);
    add_formatted(&text, format, arguments);
    va_end(arguments);
    luaL_checkstack(L, 3, NULL);
    lua_pushlstring(L, text.data, text.length);
    raise_with_line(L);
}

void tl_raise_at(lua_State *L, const tl_trail *trail, const char *format, ...) {
    tl_text text;
    va_list arguments;
    tl_text_clear(&text);
    tl_text_add_trail(&text, L, trail);
    va_start(arguments, format);
    add_formatted(&text, format, arguments);
    va_end(arguments);
    tl_raise(L, "%s", text.data);
}

void tl_raise_failure(lua_State *L, const tl_world *world) {
    luaL_checkstack(L, 1, NULL);
    lua_pushstring(L, tide_error(tl_core(L, world)));
    tl_raise_message(L);
}

void tl_raise_message(lua_State *L) {
    if (strstr(lua_tostring(L, -1), TL_TRACEBACK)) lua_error(L);
    luaL_checkstack(L, 2, NULL);
    raise_with_line(L);
}

void tl_raise_closed(lua_State *L) { tl_raise(L, "this world is closed"); }

void tl_raise_not_world(lua_State *L, int index) {
    tl_raise_value(L, index, "the first argument", "a world (call its methods with ':')");
}

void tl_raise_value(lua_State *L, int index, const char *what, const char *wanted) {
    tl_text value;
    tl_text_clear(&value);
    tl_text_add_value(&value, L, index);
    tl_raise(L, "%s must be %s, not %s", what, wanted, value.data);
}

void tl_raise_no_memory(lua_State *L) { tl_raise(L, "not enough memory"); }

void tl_need_stack(lua_State *L, size_t slots) {
    if (slots > INT_MAX / 2 || !lua_checkstack(L, (int)slots + LUA_MINSTACK))
        tl_raise(L, "not enough memory on Lua's stack");
}

lua_Integer tl_check_integer(lua_State *L, int index, const char *what) {
    lua_Integer integer;
    if (!tl_to_integer(L, index, &integer)) tl_raise_value(L, index, what, "an integer");
    return integer;
}

double tl_check_number(lua_State *L, int index, const char *what) {
    if (lua_type(L, index) != LUA_TNUMBER) tl_raise_value(L, index, what, "a number");
    return lua_tonumber(L, index);
}

bool tl_check_boolean(lua_State *L, int index, const char *what) {
    if (!lua_isboolean(L, index)) tl_raise_value(L, index, what, "true or false");
    return lua_toboolean(L, index);
}

const char *tl_to_name(lua_State *L, int index) {
    size_t length;
    if (lua_type(L, index) != LUA_TSTRING) return NULL;
    const char *name = lua_tolstring(L, index, &length);
    return strlen(name) == length ? name : NULL;
}

const char *tl_check_name(lua_State *L, int index, const char *what) {
    const char *name = tl_to_name(L, index);
    if (!name) tl_raise_value(L, index, what, lua_type(L, index) == LUA_TSTRING ? "free of zero bytes" : "a string");
    return name;
}

void tl_check_function(lua_State *L, int index, const char *what) {
    if (!lua_isfunction(L, index)) tl_raise_value(L, index, what, "a function");
}
