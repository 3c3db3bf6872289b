// Scenes, prefabs and schemas. In a build without JSON, each method raises and says so.
#include <string.h>

#include "api/api.h"
#include "base/disk.h"
#include "ref/part.h"
#include "reload/script.h"
#include "state/host.h"
#include "state/object.h"
#include "state/table.h"
#include "value/data.h"
#include "value/read.h"
#include "value/write.h"

#ifdef TIDE_JSON

enum { WORLD = 1 };

// Its user value is the world.
typedef struct prefab {
    tl_owner owner;
    tl_world *world;
    tide_prefab *core; // NULL once released
} prefab;

static void release_prefab(void *owner) {
    prefab *held = owner;
    if (!held->world->ending) tide_prefab_free(held->core);
    held->core = NULL;
}

static const tl_class prefab_class = {"prefab", release_prefab};

static int push_text(lua_State *L, const tl_world *world, tl_buffer *text, tide_status status) {
    if (status > TIDE_ABSENT) tl_release(&text->owner);
    tl_check(L, world, status);
    lua_pushlstring(L, text->bytes.data, text->bytes.length);
    tl_release(&text->owner);
    return 1;
}

// NULL for the whole world.
static const tide_entity *take_entities(lua_State *L, int index, size_t *count) {
    *count = 0;
    if (lua_isnoneornil(L, index)) return NULL;
    *count = tl_take_list(L, index, "the list of entities");
    tide_entity *entities = lua_newuserdatauv(L, (*count + 1) * sizeof *entities, 0);
    for (size_t i = 0; i < *count; i++) {
        lua_rawgeti(L, index, (lua_Integer)i + 1);
        entities[i] = tl_check_entity(L, -1);
        lua_pop(L, 1);
    }
    return entities;
}

static bool exists(const char *path) { return td_file_look(path, NULL) != TD_FILE_MISSING; }

// The path at an index. If there is no such file, but there is one beside the nearest script that is running, that
// takes its place.
static const char *take_path(lua_State *L, int index, const char *call) {
    const char *path = tl_check_name(L, index, "the path");
    tl_check_files(L, call);
    if (!path[0] || path[0] == '/' || exists(path)) return path;
    lua_Debug caller;
    for (int level = 1; lua_getstack(L, level, &caller) && lua_getinfo(L, "S", &caller); level++) {
        if (caller.source[0] != '@') continue;
        size_t folder = strlen(caller.source + 1);
        while (folder && caller.source[folder] != '/' && caller.source[folder] != LUA_DIRSEP[0]) folder--;
        lua_pushlstring(L, caller.source + 1, folder);
        lua_pushvalue(L, index);
        lua_concat(L, 2);
        if (exists(lua_tostring(L, -1))) lua_copy(L, -1, index);
        lua_pop(L, 1);
        break;
    }
    return lua_tostring(L, index);
}

static int to_json(lua_State *L) {
    const tl_world *world = tl_check_world(L, WORLD);
    size_t count;
    const tide_entity *entities = take_entities(L, 2, &count);
    tl_buffer *text = tl_buffer_push(L);
    return push_text(L, world, text, tide_to_json(tl_core(L, world), entities, count, &text->bytes));
}

static int save_scene(lua_State *L) {
    const tl_world *world = tl_check_world(L, WORLD);
    const char *path = take_path(L, 2, "save_scene");
    size_t count;
    const tide_entity *entities = take_entities(L, 3, &count);
    tl_check(L, world, tide_save_scene(tl_core(L, world), path, entities, count));
    return 0;
}

static int schema(lua_State *L) {
    tl_world *world = tl_check_world(L, WORLD);
    tide_type_id type = lua_isnoneornil(L, 2) ? 0 : tl_check_type(L, world, 2)->id;
    tl_buffer *text = tl_buffer_push(L);
    return push_text(L, world, text, tide_schema(tl_core(L, world), type, &text->bytes));
}

// A scene's ids wait in a buffer until the core has returned, each as this and then its bytes.
typedef struct scene_id {
    tide_entity entity;
    size_t length;
} scene_id;

static void keep_id(void *buffer, const char *id, size_t length, tide_entity entity) {
    tl_buffer_add(buffer, &(scene_id){entity, length}, sizeof(scene_id));
    tl_buffer_add(buffer, id, length);
}

// Ends a call that spawned a scene, and pushes its table of ids.
static void push_ids(lua_State *L, const tl_world *world, tl_buffer *ids, tide_status status) {
    if (world->loading && (status == TIDE_OK || status == TIDE_FAILED)) tl_script_note_spawn(L, WORLD);
    tl_check(L, world, status);
    if (ids->failed) tl_raise(L, "the scene was spawned, but there is not enough memory for its ids");
    lua_newtable(L);
    scene_id id;
    for (size_t at = 0; at < ids->bytes.length; at += sizeof id + id.length) {
        memcpy(&id, ids->bytes.data + at, sizeof id);
        lua_pushlstring(L, ids->bytes.data + at + sizeof id, id.length);
        lua_pushinteger(L, (lua_Integer)id.entity);
        lua_rawset(L, -3);
    }
    tl_release(&ids->owner);
}

// A scene overwrites the resources that it gives, and with them their elements. Those whose hash changes tell which.
typedef struct resource_hash {
    tide_type_id type;
    uint64_t hash;
} resource_hash;

static uint64_t hash_resource(const tide_world *core, tide_type_id type) {
    const void *value = tide_get_resource_id(core, type);
    return value ? tide_value_hash(tide_type_get(core, type), value) : 0;
}

static tl_buffer *push_resource_hashes(lua_State *L, const tl_world *world) {
    tl_buffer *hashes = tl_buffer_push(L);
    const tide_world *core = tl_core(L, world);
    for (tide_type_id type = 0; (type = tide_type_next(core, type));)
        if (tl_may_displace(world, type))
            tl_buffer_add(hashes, &(resource_hash){type, hash_resource(core, type)}, sizeof(resource_hash));
    if (hashes->failed) tl_raise_no_memory(L);
    return hashes;
}

static void drop_overwritten(tl_world *world, tl_buffer *hashes) {
    const resource_hash *before = (const resource_hash *)(void *)hashes->bytes.data;
    for (size_t i = 0; i < hashes->bytes.length / sizeof *before; i++)
        if (before[i].hash != hash_resource(world->core, before[i].type))
            tl_end_elements(world, TL_RESOURCE, before[i].type, 0);
    tl_release(&hashes->owner);
}

static int add_scene(lua_State *L, bool from_file) {
    tl_world *world = tl_check_world(L, WORLD);
    if (from_file) take_path(L, 2, "load_scene");
    if (lua_type(L, 2) != LUA_TSTRING) tl_raise_value(L, 2, "a scene's text", "a string");
    const char *source = lua_tostring(L, 2);
    tide_scene_options options = {.skip_unknown = tl_skips_unknown(L, 3), .no_files = !tl_files_allowed(L)};
    tl_buffer *ids = tl_buffer_push(L), *hashes = push_resource_hashes(L, world);
    options.on_id = keep_id;
    options.context = ids;

    lua_State *outer = tl_enter(world, L);
    tide_status status = from_file ? tide_load_scene(world->core, source, &options)
                                   : tide_from_json(world->core, source, lua_rawlen(L, 2), &options);
    tl_leave(world, outer);
    drop_overwritten(world, hashes);
    push_ids(L, world, ids, status);
    return 1;
}

static int from_json(lua_State *L) { return add_scene(L, false); }
static int load_scene(lua_State *L) { return add_scene(L, true); }

// What a table within a prefab's is.
typedef enum role { ELSEWHERE, OVERRIDES, COMPONENTS } role;

// Of the value on top of the stack, by its key and by the table that holds it.
static role role_of(lua_State *L, role holder, int holder_depth) {
    enum { ENTITY_DEPTH = 2 };
    const char *key = holder_depth == ENTITY_DEPTH ? tl_to_name(L, -2) : NULL;
    if (holder == OVERRIDES || (key && strcmp(key, "components") == 0)) return COMPONENTS;
    return key && strcmp(key, "overrides") == 0 ? OVERRIDES : ELSEWHERE;
}

// Replaces the top of the stack with a value that has names for handles, and no references or metatables. `copies`
// has each table's copy, so that tables that share their parts take no longer; the encoder refuses cycles.
static void make_plain(lua_State *L, tl_world *world, int copies, int depth, role is) {
    int given = lua_gettop(L);
    tl_need_stack(L, 0);
    if (depth > TIDE_MAX_DATA_DEPTH)
        tl_raise(L, "a prefab's tables cannot nest more than %d deep", TIDE_MAX_DATA_DEPTH);
    if (tl_test(L, given, &tl_child_of_class))
        tl_raise(L, "a prefab cannot name ecs.ChildOf; give the entity a `parent` beside its `components`");
    if (tl_test(L, given, &tl_type_class)) lua_pushstring(L, tl_check_type(L, world, given)->name);
    if (tl_to_ref(L, given)) {
        tl_ref_push_copy(L, tl_to_ref(L, given), TL_WRITTEN);
        lua_replace(L, given); // its vectors have metatables
    }
    if (lua_istable(L, given) && (lua_pushvalue(L, given), lua_rawget(L, copies)) == LUA_TNIL) {
        tl_push_pairs(L, given);
        lua_newtable(L);
        int entries = given + 2, copy = given + 3;
        lua_pushvalue(L, given);
        lua_pushvalue(L, copy);
        lua_rawset(L, copies);
        for (lua_pushnil(L); lua_next(L, entries); lua_rawset(L, copy)) {
            const tide_type *component = is == COMPONENTS ? tl_to_type(L, world, -2) : NULL;
            if (component && !component->attributes.relation) tl_flatten(L, world, component->id, -1, false);
            make_plain(L, world, copies, depth + 1, role_of(L, is, depth));
            lua_pushvalue(L, -2);
            make_plain(L, world, copies, depth + 1, ELSEWHERE);
            lua_pushvalue(L, -1);
            if (lua_rawget(L, copy) != LUA_TNIL) tl_raise(L, "a prefab gives a type twice, by name and by handle");
            lua_pop(L, 1);
            lua_insert(L, -2);
        }
    }
    lua_copy(L, -1, given);
    lua_settop(L, given);
}

// Whether the table at index 2 is what `spawn` takes, rather than a scene: it has none of a scene's keys, and names a
// component or inherits some.
static bool is_one_entity(lua_State *L, tl_world *world) {
    static const char *const SCENE_KEYS[] = {"$schema", "format", "resources", "entities"};
    bool is_scene = false, has_keys = lua_getmetatable(L, 2);
    if (has_keys) lua_pop(L, 1);
    tl_push_pairs(L, 2);
    for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1)) {
        const char *key = tl_to_name(L, -2);
        has_keys = true;
        for (size_t i = 0; key && i < sizeof SCENE_KEYS / sizeof *SCENE_KEYS; i++)
            is_scene |= strcmp(key, SCENE_KEYS[i]) == 0 && !tl_to_type(L, world, -2);
    }
    lua_pop(L, 1);
    return has_keys && !is_scene;
}

static tide_status prefab_from_components(lua_State *L, tl_world *world, tide_prefab **out) {
    tl_scratch scratch;
    tl_bundle bundle;
    tl_scratch_start(&scratch, L, world);
    tl_bundle_take(L, world, &bundle, 2);
    tl_bundle_refuse_links(L, world, &bundle);
    tl_bundle_convert(&scratch, &bundle, NULL);
    tide_status status = tide_prefab_new(tl_core(L, world), bundle.components, bundle.count, out);
    tl_scratch_free(&scratch);
    return status;
}

static tide_status prefab_from_table(lua_State *L, tl_world *world, tide_prefab **out) {
    if (is_one_entity(L, world)) return prefab_from_components(L, world, out);
    tl_buffer *data = tl_buffer_push(L);
    const char *why = NULL;
    lua_newtable(L);
    lua_pushvalue(L, 2);
    make_plain(L, world, lua_gettop(L) - 1, 0, ELSEWHERE);
    if (tl_data_encode(L, &data->bytes, &why) != TIDE_OK) tl_raise(L, "this table cannot be a prefab: %s", why);
    tide_scene_options options = {.no_files = !tl_files_allowed(L)};
    tide_status status = tide_prefab_from_data(tl_core(L, world), data->bytes.data, data->bytes.length, &options, out);
    tl_release(&data->owner);
    return status;
}

static int new_prefab(lua_State *L) {
    tl_world *world = tl_check_world(L, WORLD);
    lua_settop(L, 2);
    const char *path = tl_to_name(L, 2);
    if (!path && !lua_istable(L, 2)) tl_raise_value(L, 2, "a prefab", "a path or a table");
    if (path) path = take_path(L, 2, "prefab");
    prefab *made = tl_object_push(L, &prefab_class, sizeof *made, 1);
    made->world = world;
    lua_pushvalue(L, WORLD);
    lua_setiuservalue(L, 3, 1);
    size_t before = tide_memory(tl_core(L, world), 0);
    tl_check(L, world,
             path ? tide_prefab_load(world->core, path, &made->core) : prefab_from_table(L, world, &made->core));
    tl_own(&world->owners, &made->owner);
    lua_settop(L, 3);
    size_t after = tide_memory(world->core, 0);
    if (after > before) tl_report_memory(L, after - before);
    return 1;
}

static int instantiate(lua_State *L) {
    tl_world *world = tl_check_world(L, WORLD);
    const prefab *source = tl_check_object(L, 2, &prefab_class);
    if (source->world != world) tl_raise(L, "this prefab belongs to another world");
    lua_settop(L, 3);
    tl_buffer *ids = tl_buffer_push(L);
    tl_scratch scratch;
    tl_bundle bundle;
    tl_scratch_start(&scratch, L, world);
    tl_bundle_take(L, world, &bundle, 3);
    tl_bundle_convert(&scratch, &bundle, &source->core);

    tide_instance_desc desc = {bundle.components, bundle.count, bundle.without, bundle.without_count,
                               keep_id,           ids,          bundle.links,   bundle.link_count};
    tide_entity first = 0;
    lua_State *outer = tl_enter(world, L);
    tide_status status = source->core ? tide_instantiate(source->core, &desc, &first)
                                      : tide_fail(world->core, "this prefab has been collected");
    tl_leave(world, outer);
    tl_scratch_free(&scratch);
    tl_entity_push(L, first);
    push_ids(L, world, ids, status);
    return 2;
}

void tl_scenes_open(lua_State *L) { tl_class_register(L, &prefab_class, NULL, NULL); }

#define METHOD(function) function

#else

static int unavailable(lua_State *L) {
    tl_raise(L, "this build of Tide has no JSON; configure it with -DTIDE_JSON=ON, or leave TIDE_NO_JSON undefined");
}

void tl_scenes_open(lua_State *L) { (void)L; }

#define METHOD(function) unavailable

#endif

const luaL_Reg tl_scene_methods[] = {
    {"to_json", METHOD(to_json)},       {"from_json", METHOD(from_json)},
    {"save_scene", METHOD(save_scene)}, {"load_scene", METHOD(load_scene)},
    {"prefab", METHOD(new_prefab)},     {"instantiate", METHOD(instantiate)},
    {"schema", METHOD(schema)},         {NULL, NULL},
};
