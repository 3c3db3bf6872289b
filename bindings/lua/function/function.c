// The interpreter's call of a host function, which defines what the compilers' calls must do.
#include "function/function.h"

#include "private/direct.h"
#include "ref/part.h"
#include "state/object.h"
#include "state/scalar.h"
#include "value/read.h"
#include "value/write.h"

enum { HOST_WORLD = 1, HOST_FUNCTION }; // the closure's upvalues
enum { SMALL_RESULT = 128 };

// Its address is the key of world:host()'s table among the world's anchors.
static const char host_table_key = 0;

// Pushing a result may raise, so one that needs destroying, or is large, belongs to a userdata on the world's list.
typedef struct held_result {
    tl_owner owner;
    tl_location location;
} held_result;

static void release_result(void *owner) {
    const tl_location *location = &((held_result *)owner)->location;
    if (location->value) tide_value_free(location->type, location->value);
}

static const tl_class result_class = {"result", release_result};

typedef struct host_call {
    const tide_function *function;
    tl_scratch scratch;
    void *arguments[TIDE_MAX_PARAMETERS];
    const tl_ref *refs[TIDE_MAX_PARAMETERS]; // of the arguments that are passed in place
    tl_map_key simple[TIDE_MAX_PARAMETERS];  // room for a number, or a borrowed string
} host_call;

static void add_argument_name(tl_text *text, const tide_function *function, size_t at) {
    tl_text_clear(text);
    if (function->parameters[at].name)
        tl_text_add(text, "%s: argument %s", function->name, function->parameters[at].name);
    else
        tl_text_add(text, "%s: argument #%zu", function->name, at + 1);
}

TL_COLD TL_NORETURN static void raise_argument_count(lua_State *L, const tide_function *function) {
    tl_text text;
    tl_text_clear(&text);
    for (size_t i = 0; i < function->parameter_count; i++) {
        const tide_parameter *parameter = &function->parameters[i];
        tl_text_add(&text, "%s%s%s%s", i ? ", " : "", parameter->name ? parameter->name : "",
                    parameter->name ? ": " : "", parameter->type->name);
    }
    tl_raise(L, "%s(%s) takes %zu argument%s, not %d", function->name, text.data, function->parameter_count,
             function->parameter_count == 1 ? "" : "s", lua_gettop(L));
}

// An argument that is left out is nil, which only an entity or an `any` can be.
static void check_argument_count(lua_State *L, const tide_function *function) {
    size_t given = (size_t)lua_gettop(L);
    if (given == function->parameter_count) return;
    if (given > function->parameter_count) raise_argument_count(L, function);
    for (size_t i = given; i < function->parameter_count; i++) {
        tide_kind kind = function->parameters[i].type->kind;
        if (kind != TIDE_ENTITY && kind != TIDE_ANY) raise_argument_count(L, function);
    }
    luaL_checkstack(L, TIDE_MAX_PARAMETERS + LUA_MINSTACK, NULL);
    lua_settop(L, (int)function->parameter_count);
}

TL_COLD TL_NORETURN static void raise_unwritable(host_call *call, size_t at) {
    lua_State *L = call->scratch.L;
    const tl_ref *ref = tl_to_ref(L, (int)at + 1);
    tl_text text;
    tl_scratch_free(&call->scratch);
    add_argument_name(&text, call->function, at);
    tl_text_add(&text, " is changed in place, so it must be a reference to a %s that can be written, not ",
                call->function->parameters[at].type->name);
    if (ref && tl_ref_is_detached(ref)) {
        tl_text_add(&text, "the old value of ");
        tl_ref_add_path(&text, ref);
        tl_text_add(&text, ", which was overwritten, moved or removed");
    } else if (ref) {
        tl_text_add(&text, tl_ref_read(L, ref).readonly ? "a readonly " : "a ");
        tl_ref_add_path(&text, ref);
    } else {
        tl_text_add_value(&text, L, (int)at + 1);
    }
    tl_raise(L, "%s", text.data);
}

// A struct converts to another by its fields' names. One with a foreign field is the wrong argument as a whole.
static bool is_another_struct(const tide_type *given, const tide_type *type) {
    if (given->kind != TIDE_KIND_STRUCT || type->kind != TIDE_KIND_STRUCT || type->proxy) return false;
    for (size_t i = 0; i < given->field_count; i++)
        if (!tl_field_or_heir(type, given->fields[i].name)) return true;
    return false;
}

// NULL if Lua code may have run, in which case the scratch is empty and all must be taken again.
TL_COLD static void *convert_argument(host_call *call, size_t at, const tide_type *type) {
    tl_text name;
    add_argument_name(&name, call->function, at);
    const tl_ref *ref = tl_to_ref(call->scratch.L, (int)at + 1);
    tl_location given;
    if (ref && tl_ref_find(ref, &given) && is_another_struct(given.type, type)) {
        tl_scratch_free(&call->scratch);
        tl_raise(call->scratch.L, "%s is %s and cannot hold a %s", name.data, type->name, given.type->name);
    }
    return tl_convert(&call->scratch, type, NULL, (int)at + 1, &(tl_trail){.name = name.data});
}

static void *take_argument(host_call *call, size_t at) {
    lua_State *L = call->scratch.L;
    const tl_world *world = call->scratch.world;
    const tide_parameter *parameter = &call->function->parameters[at];
    const tide_type *type = tl_passed_type(world->core, parameter->type);
    int index = (int)at + 1;
    tl_scalar scalar;
    tl_location location;
    call->refs[at] = NULL;
    if (tl_scalar_take(L, index, type->kind, &scalar)) {
        tl_scalar_store(&call->simple[at], type->kind, scalar);
        return &call->simple[at];
    }
    if (type->kind == TIDE_STRING && tl_to_map_key(L, index, type, &call->simple[at])) return &call->simple[at];
    const tl_ref *ref = tl_to_ref(L, index);
    if (ref && ref->world == world && tl_ref_find(ref, &location) && location.type->id == type->id &&
        !(parameter->writes && location.readonly)) {
        call->refs[at] = ref;
        return location.value;
    }
    if (parameter->writes) raise_unwritable(call, at);
    void *value = tl_convert_quietly(&call->scratch, type, index);
    return value ? value : convert_argument(call, at, type);
}

static void take_arguments(host_call *call) {
    for (size_t at = 0; at < call->function->parameter_count;) {
        tl_core(call->scratch.L, call->scratch.world);
        call->arguments[at] = take_argument(call, at);
        at = call->arguments[at] ? at + 1 : 0;
    }
}

// False, with tide_error, if an open transaction cannot save the state.
static bool mark_written(host_call *call) {
    for (size_t at = 0; at < call->function->parameter_count; at++) {
        tl_location location;
        if (!call->function->parameters[at].writes) continue;
        if (!tl_ref_mark(call->refs[at], &location)) return false;
        call->arguments[at] = location.value;
    }
    return true;
}

// The function may have moved or removed the elements of what it wrote.
static void end_written_elements(const host_call *call) {
    for (size_t at = 0; at < call->function->parameter_count; at++) {
        const tide_parameter *parameter = &call->function->parameters[at];
        const tl_ref *ref = call->refs[at];
        if (parameter->writes && parameter->type->has_elements) tl_end_root_elements(ref);
    }
}

// What the function defers may restore or migrate, so it waits until the arguments are done with.
static tide_status call_ordinary(host_call *call, void *result) {
    tl_world *world = call->scratch.world;
    tide_status status = TIDE_FAILED;
    lua_State *outer = tl_enter(world, call->scratch.L);
    tide_deferred_hold(world->core);
    if (mark_written(call)) {
        status = tide_function_call(call->function, call->arguments, result);
        end_written_elements(call);
    }
    tl_scratch_free(&call->scratch);
    status = tide_deferred_release(world->core, status);
    tl_leave(world, outer);
    return status;
}

static void make_call(lua_State *L, tl_world *world, const tide_function *function, void *result) {
    host_call call;
    call.function = function;
    tl_scratch_start(&call.scratch, L, world);
    take_arguments(&call);
    tl_core(L, world);
    tide_status status = function->kind == TIDE_ORDINARY ? call_ordinary(&call, result)
                                                         : tide_function_call(function, call.arguments, result);
    tl_scratch_free(&call.scratch);
    tl_core(L, world);
    tl_check(L, world, status);
}

typedef struct found_result {
    const tl_world *world;
    tl_location location;
} found_result;

static tl_location find_result(lua_State *L, const void *context) {
    const found_result *result = context;
    tl_core(L, result->world);
    return result->location;
}

static held_result *push_held_result(lua_State *L, tl_world *world, const tide_type *type) {
    held_result *held = tl_owner_push(L, &result_class, sizeof *held, 0);
    tl_core(L, world);
    tl_disown(&held->owner);
    tl_own(&world->owners, &held->owner);
    held->location = (tl_location){type, tide_value_new(type, NULL), false};
    if (!held->location.value) tl_raise_failure(L, world);
    return held;
}

static int call_host_function(lua_State *L) {
    tl_world *world = lua_touserdata(L, lua_upvalueindex(HOST_WORLD));
    const tide_function *function = lua_touserdata(L, lua_upvalueindex(HOST_FUNCTION));
    tl_core(L, world);
    check_argument_count(L, function);
    const tide_type *type = function->result;
    if (!type) {
        make_call(L, world, function, NULL);
        return 0;
    }
    _Alignas(16) char small[SMALL_RESULT];
    bool is_small = type->plain && type->size <= sizeof small && type->align <= 16;
    held_result *held = is_small ? NULL : push_held_result(L, world, type);
    if (is_small) tl_check(L, world, tide_value_construct(type, small));
    found_result result = {world, {type, held ? held->location.value : small, false}};
    make_call(L, world, function, result.location.value);
    if (!tl_push_simple(L, world, type, result.location.value))
        tl_push_copy(L, world, find_result, &result, TL_WRITTEN, NULL);
    if (held) tl_release(&held->owner);
    return 1;
}

const tide_function *tl_to_host_function(lua_State *L, int index, const tl_world *world) {
    if (lua_tocfunction(L, index) != call_host_function) return NULL;
    lua_getupvalue(L, index, HOST_WORLD);
    bool is_own = lua_touserdata(L, -1) == world;
    lua_pop(L, 1);
    lua_getupvalue(L, index, HOST_FUNCTION);
    const tide_function *function = lua_touserdata(L, -1);
    lua_pop(L, 1);
    return is_own ? function : NULL;
}

// The table lasts, so that reloaded scripts get the same functions. Each call adds those that it lacks.
int tl_world_host(lua_State *L) {
    tl_world *world = tl_check_world(L, 1);
    if (lua_gettop(L) > 1) tl_raise(L, "world:host takes no argument; it returns a table, so write world:host().name");
    tl_push_slot(L, world, TL_ANCHORS);
    if (lua_rawgetp(L, 2, &host_table_key) == LUA_TNIL) {
        tl_class_register(L, &result_class, NULL, NULL);
        lua_newtable(L);
        lua_replace(L, 3);
        lua_pushvalue(L, 3);
        lua_rawsetp(L, 2, &host_table_key);
    }
    for (const tide_function *function = NULL; (function = tide_function_next(tl_core(L, world), function));) {
        lua_pushstring(L, function->name);
        lua_pushvalue(L, -1);
        if (lua_rawget(L, 3) == LUA_TNIL) {
            lua_copy(L, 1, -1);
            lua_pushlightuserdata(L, (void *)function);
            lua_pushcclosure(L, call_host_function, 2);
            lua_rawset(L, 3);
        }
        lua_settop(L, 3);
    }
    return 1;
}
