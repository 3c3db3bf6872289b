// Metatables by class, the lists of owners, and buffers.
#include "state/object.h"

#include <string.h>

#include "state/message.h"

const tl_class tl_ref_class = {"reference", NULL};

void tl_own(tl_owner **list, tl_owner *owner) {
    owner->next = *list;
    owner->link = list;
    if (*list) (*list)->link = &owner->next;
    *list = owner;
}

void tl_disown(tl_owner *owner) {
    if (!owner->link) return;
    *owner->link = owner->next;
    if (owner->next) owner->next->link = owner->link;
    owner->link = NULL;
}

void tl_release(tl_owner *owner) {
    if (!owner->link) return;
    tl_disown(owner);
    owner->of->release(owner);
}

static int finalize(lua_State *L) {
    tl_owner *owner = tl_test(L, 1, lua_touserdata(L, lua_upvalueindex(1)));
    if (owner) tl_release(owner);
    return 0;
}

void tl_class_register(lua_State *L, const tl_class *of, const luaL_Reg *metamethods, const luaL_Reg *methods) {
    lua_newtable(L);
    lua_pushstring(L, of->name);
    lua_setfield(L, -2, "__name");
    lua_pushstring(L, of->name);
    lua_setfield(L, -2, "__metatable");
    if (of->release) {
        lua_pushlightuserdata(L, (void *)of);
        lua_pushcclosure(L, finalize, 1);
        lua_setfield(L, -2, "__gc");
    }
    if (metamethods) luaL_setfuncs(L, metamethods, 0);
    if (methods) {
        lua_newtable(L);
        luaL_setfuncs(L, methods, 0);
        lua_setfield(L, -2, "__index");
    }
    lua_rawsetp(L, LUA_REGISTRYINDEX, of);
}

void *tl_object_push(lua_State *L, const tl_class *of, size_t size, int user_values) {
    const tl_class **object = lua_newuserdatauv(L, size, user_values);
    memset(object, 0, size);
    *object = of;
    lua_rawgetp(L, LUA_REGISTRYINDEX, of);
    lua_setmetatable(L, -2);
    return object;
}

void *tl_check_object(lua_State *L, int index, const tl_class *of) {
    void *object = tl_test(L, index, of);
    if (object) return object;
    tl_text wanted;
    tl_text_clear(&wanted);
    tl_text_add(&wanted, "a %s%s", of->name, index == 1 ? " (call its methods with ':')" : "");
    tl_raise_value(L, index, index == 1 ? "the first argument" : "the argument", wanted.data);
}

void *tl_owner_push(lua_State *L, const tl_class *of, size_t size, int user_values) {
    tl_module *module = tl_module_get(L);
    tl_owner *owner = tl_object_push(L, of, size, user_values);
    if (module->closed) tl_raise(L, "this Lua state is closing");
    tl_own(&module->owners, owner);
    return owner;
}

static void release_buffer(void *owner) {
    tl_buffer *buffer = owner;
    tide_any_box **boxes = (tide_any_box **)(void *)buffer->boxes.data;
    for (size_t i = 0; i < buffer->boxes.length / sizeof(tide_any_box *); i++) tl_box_release(boxes[i]);
    tide_bytes_free(&buffer->boxes);
    tide_bytes_free(&buffer->bytes);
}

const tl_class tl_buffer_class = {"buffer", release_buffer};

tl_buffer *tl_buffer_push(lua_State *L) { return tl_owner_push(L, &tl_buffer_class, sizeof(tl_buffer), 0); }

void tl_buffer_add(tl_buffer *buffer, const void *data, size_t length) {
    if (!buffer->failed && !tide_bytes_append(&buffer->bytes, data, length)) buffer->failed = true;
}

bool tl_buffer_hold(tl_buffer *buffer, tide_any_box *box) {
    if (!tide_bytes_append(&buffer->boxes, (void *)&box, sizeof(tide_any_box *))) return false;
    box->references++;
    return true;
}

static void release_snapshot(void *owner) {
    tl_snapshot *taken = owner;
    if (taken->core) tide_snapshot_free(taken->core);
    taken->core = NULL;
}

const tl_class tl_snapshot_class = {"snapshot", release_snapshot};
