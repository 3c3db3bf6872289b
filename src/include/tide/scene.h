// Scenes, prefabs, single values and their schema, as JSON. These are in the tide::json library.
// A load that fails has changed nothing. Functions that take `out` write over it.
#ifndef TIDE_SCENE_H
#define TIDE_SCENE_H

#include <tide/entity.h>
#include <tide/type.h>

TIDE_BEGIN_DECLS

// A scene that is read once and spawned often. It follows migrations. The world frees those that are left.
typedef struct tide_prefab tide_prefab;

typedef struct tide_scene_options {
    bool skip_unknown; // components and fields
    const char *path;  // of a text in memory: names it in messages, and its prefabs are relative to it
    // Called for each entity that has a scene id, once all are in place and before the observers.
    void (*on_id)(void *context, const char *id, size_t length, tide_entity entity);
    void *context;
} tide_scene_options;

// With `entities` NULL, the whole world and its resources; else those entities and their subtrees.
TIDE_API tide_status tide_to_json(tide_world *world, const tide_entity *entities, size_t count, tide_bytes *out);
TIDE_API tide_status tide_save_scene(tide_world *world, const char *path, const tide_entity *entities, size_t count);

// Add the scene's entities and overwrite the resources it gives. `options` may be NULL.
TIDE_API tide_status tide_from_json(tide_world *world, const char *text, size_t length,
                                    const tide_scene_options *options);
TIDE_API tide_status tide_load_scene(tide_world *world, const char *path, const tide_scene_options *options);

TIDE_API tide_status tide_prefab_load(tide_world *world, const char *path, tide_prefab **out);
TIDE_API tide_status tide_prefab_from_json(tide_world *world, const char *text, size_t length,
                                           const tide_scene_options *options, tide_prefab **out);
TIDE_API void tide_prefab_free(tide_prefab *prefab);

// The prefab's own value of a component of its first entity, or NULL: what a patch starts from.
TIDE_API const void *tide_prefab_get(tide_prefab *prefab, tide_type_id type);

// Spawns an instance, whose first entity takes `components` in place of the prefab's own. Links in them that are
// still as tide_prefab_get gave them lead into the instance. `options` and `first` may be NULL.
TIDE_API tide_status tide_instantiate(tide_prefab *prefab, const tide_component *components, size_t count,
                                      const tide_scene_options *options, tide_entity *first);

// One value in the form that scenes use, for tools: every field is written, and entities are their ids. Reading
// patches a constructed value with the fields given, all or none.
TIDE_API tide_status tide_value_to_json(const tide_type *type, const void *value, tide_bytes *out);
TIDE_API tide_status tide_value_from_json(const tide_type *type, void *value, const char *text, size_t length);

// JSON Schema 2020-12 for a type, or with zero for this world's scene files.
TIDE_API tide_status tide_schema(tide_world *world, tide_type_id type, tide_bytes *out);

TIDE_END_DECLS

#endif
