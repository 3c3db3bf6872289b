// Reading scenes, and the prefabs that they name, into a library. Nothing here changes the world.
#ifndef TIDE_SCENE_READ_H
#define TIDE_SCENE_READ_H

#include "scene/cache.h"
#include "json/hint.h"
#include "json/value_read.h"

enum { TD_SCENE_FORMAT = 1 };

// Fails inside a parallel system, because reading retains the world's types, which worker threads must not do.
tide_status td_scene_allowed(tide_world *world);

// Reads the file that the source's `name` names into its `storage`, and does not decode it.
tide_status td_source_read(td_source *source);

// Reads a source that is not yet decoded, and frees its storage. Its prefabs are relative to `path`, which may be
// NULL.
tide_status td_scene_read(td_library *library, td_source *source, const char *path, const td_scene **out);

// Reads a file, unless the library has it already. The caller checks `complete`, which is false in a cycle of files.
tide_status td_scene_open(td_library *library, const char *path, const td_scene **out);

// Reads a prefab's file likewise, and caches its text as a version.
tide_status td_prefab_open(td_library *library, const char *path, const td_scene **out);

// Reads a cached text again, with the versions of prefabs that it had then. Whatever no longer fits the world's types
// is skipped. The scene's `source` points into the text.
tide_status td_scene_reread(td_library *library, const td_text *text, const td_scene **out);

// Rereads a version of a prefab, unless the library has it already.
tide_status td_prefab_reread(td_library *library, uint32_t version, const td_scene **out);

// The struct that a key names, or once named, or else NULL.
tide_status td_type_of_key(tide_world *world, tide_bytes *scratch, const td_token *key, const tide_type **out);

// The keys in a patch of "overrides" that are not components.
enum { TD_NEW_NAME, TD_NEW_PARENT, TD_NEW_PLACE, TD_NEW_DISABLED, TD_RESHAPE_KEY_COUNT };
extern const char *const td_reshape_keys[TD_RESHAPE_KEY_COUNT];

// The index of the key among those, or TD_RESHAPE_KEY_COUNT if it is none of them.
size_t td_reshape_key(const td_token *key);

// What read.c and read_entity.c share.

// A value that names an entity which came later in the text. It is read again once all ids are known.
typedef struct td_pending {
    void *value;       // NULL for a parent
    tide_type_id type; // of the value
    uint32_t node;
    uint32_t reshape; // that the parent is for, plus one; zero if it is the node's
    uint32_t at, end;
} td_pending;

typedef struct td_scene_reader {
    td_library *library;
    td_scene *scene;
    td_source *source;
    const char *path;
    const td_text *reread; // or NULL
    td_value_reader values;
    const td_scene_node *instance; // whose own ids serve for links where the scene has none
    bool all_ids_known;            // until then, a link that is not found is TIDE_ABSENT
    TD_ARRAY(td_pending) pending;
    td_member base;     // of the member being patched
    tide_bytes scratch; // a name or a path, made a C string
    tide_status failure;
} td_scene_reader;

void td_hint_offer_ids(td_hint *hint, const td_scene *scene);

// Adds a node for one item of "entities".
tide_status td_entity_read(td_scene_reader *reader, const td_token *item);

// Sets `values[i]` to what an object holds under `keys[i]`, or NULL. Any other key is an error.
tide_status td_scene_keys(const td_source *source, const td_token *object, const char *what, const char *const *keys,
                          size_t count, const td_token **values);

// Fails with "`what` must be `wanted`, not ...".
tide_status td_scene_expected(const td_source *source, const td_token *token, const char *what, const char *wanted);

// The struct that a key of `object` names, or once named, as a `role` such as "component". NULL, and no error, if the
// key is out of date, or is unknown and may be skipped.
tide_status td_scene_type(td_scene_reader *reader, const td_token *object, const td_token *key, const char *role,
                          const tide_type **out);

#endif
