// Scenes, prefabs, single values and their schema, as JSON. These are in the tide::json library.
// A load that fails has changed nothing. Functions that take `out` write over it.
#ifndef TIDE_SCENE_H
#define TIDE_SCENE_H

#include <tide/relation.h>
#include <tide/type.h>

TIDE_BEGIN_DECLS

// A scene that is read once and spawned often. It follows migrations. The world frees those that are left.
typedef struct tide_prefab tide_prefab;

// Called for each entity that has an id in the scene, after all are complete and before the observers run.
typedef void (*tide_id_fn)(void *context, const char *id, size_t length, tide_entity entity);

typedef struct tide_scene_options {
    bool skip_unknown; // components and fields
    const char *path;  // of a text in memory: names it in messages, and its prefabs are relative to it
    tide_id_fn on_id;
    void *context;
    bool no_files; // a text that names a prefab's file is refused
} tide_scene_options;

// With `entities` NULL, the whole world and its resources; else those entities and their subtrees. Saving over a file
// that the world loaded edits it, and fails with TIDE_INVALID if it has changed on disk in a way that cannot be kept.
// The same goes for a file that the world wrote, once someone else has changed it.
TIDE_API tide_status tide_to_json(tide_world *world, const tide_entity *entities, size_t count, tide_bytes *out);
TIDE_API tide_status tide_save_scene(tide_world *world, const char *path, const tide_entity *entities, size_t count);

// Add the scene's entities and overwrite the resources it gives. `options` may be NULL.
TIDE_API tide_status tide_from_json(tide_world *world, const char *text, size_t length,
                                    const tide_scene_options *options);
TIDE_API tide_status tide_load_scene(tide_world *world, const char *path, const tide_scene_options *options);

// A prefab needs at least one entity, and its resources are never applied.
TIDE_API tide_status tide_prefab_load(tide_world *world, const char *path, tide_prefab **out);
TIDE_API tide_status tide_prefab_from_json(tide_world *world, const char *text, size_t length,
                                           const tide_scene_options *options, tide_prefab **out);
// From a script's table of a scene's shape, as plain data (tide/any.h). An empty table is an array or an object as
// needed, and `false` in place of a component removes it. Its instances are saved in full.
TIDE_API tide_status tide_prefab_from_data(tide_world *world, const void *data, size_t length,
                                           const tide_scene_options *options, tide_prefab **out);
// Makes a prefab of one entity, with copies of these components. Its instances are saved in full.
TIDE_API tide_status tide_prefab_new(tide_world *world, const tide_component *components, size_t count,
                                     tide_prefab **out);
TIDE_API void tide_prefab_free(tide_prefab *prefab);

// Looks at the files of the prefabs and scenes that the world has read. After an edit, prefabs spawn the new text, and
// live entities take the new value of each field that still had the old one. `count`, which may be NULL, is how many
// files were taken in. One that is broken changes nothing, and fails only the first call that sees it.
// Not inside a step, a loop or an observer. tide_lua_reload calls this.
TIDE_API tide_status tide_reload_scenes(tide_world *world, size_t *count);

// Gives the prefab's own value of a component of its first entity, or NULL if it has none: what a patch starts from.
// It lasts until the next call for that type, or a reload. Fails if the prefab cannot follow a migration.
TIDE_API tide_status tide_prefab_get(tide_prefab *prefab, tide_type_id type, const void **value);

// How one instance's first entity differs from the prefab's.
typedef struct tide_instance_desc {
    // These replace the prefab's components, or are added. An entity field that still has the value which
    // tide_prefab_get gave it is mapped to the instance's own entity.
    const tide_component *components;
    size_t count;
    const tide_type_id *without; // components and relations that are left out
    size_t without_count;
    tide_id_fn on_id;
    void *context;
    const tide_link_desc *links; // in place of the prefab's links of those relations, or of its parent
    size_t link_count;
} tide_instance_desc;

// Spawns an instance, all or nothing. `desc` and `first` may be NULL.
TIDE_API tide_status tide_instantiate(tide_prefab *prefab, const tide_instance_desc *desc, tide_entity *first);

// One value on one line, in the form that scenes use, for tools: every field is written, and entities are numbers.
// What a scene would refuse is shown instead: bytes that are not UTF-8 as U+FFFD, and what has no stored form as
// {"$opaque": why}. Reading patches a constructed value with the fields given, all or none.
TIDE_API tide_status tide_value_to_json(const tide_type *type, const void *value, tide_bytes *out);
TIDE_API tide_status tide_value_from_json(const tide_type *type, void *value, const char *text, size_t length);

// JSON Schema 2020-12 for a type, or with zero for this world's scene files.
TIDE_API tide_status tide_schema(tide_world *world, tide_type_id type, tide_bytes *out);

TIDE_END_DECLS

#endif
