// What a world remembers of the files that it has read, so that a save or a reload can tell what changed in the world
// from what changed on disk. The cache keeps texts, not values, and *rereads* them when they are needed.
//
//   version     One text that a prefab file has had, numbered from one. Each instance's origin names its version.
//   watch       What a reload last saw of a file.
//   scene file  A scene that the world loaded or wrote: its text, and the first entity of each of its items.
//   edit        A change of a scene file that the entities took in, by a reload or a second load. The state marks the
//               last of each file, so a restore or a binary load that goes back before it can be told.
//   sweep       Drops the versions that nothing has used since before the previous sweep.
//
// A version is kept for as long as any version or scene file that has an instance of it.
#ifndef TIDE_SCENE_CACHE_H
#define TIDE_SCENE_CACHE_H

#include "scene/library.h"
#include "world/world.h"

typedef struct td_text {
    char *path;
    tide_bytes bytes;           // decoded
    TD_ARRAY(uint32_t) prefabs; // by node, a version or zero; it may stop after the last instance
    td_lookup skipped;          // see td_value_reader
    uint32_t digest;            // of a version; never zero
    uint32_t hold;              // of a version, how many sweeps it outlasts unused; of a vacant one, the next vacant
} td_text;

typedef struct td_watch {
    uint64_t stamp;    // of the file when it was last read; zero if that cannot be trusted
    uint64_t seen;     // the hash of that text
    uint64_t problem;  // the hash of the message that it last failed with; zero if it did not
    uint32_t version;  // of a prefab: the one that was last taken in
    bool skip_unknown; // it has only been read so
    bool due;          // a reload is to read it
} td_watch;

typedef struct td_resource_hash {
    tide_type_id type;
    uint64_t hash;
} td_resource_hash;

typedef struct td_scene_file {
    tide_bytes real_path;
    td_text text;                         // as the world last loaded or saved it; the file may have more by now
    TD_ARRAY(tide_entity) roots;          // by node; they may be dead
    TD_ARRAY(td_resource_hash) resources; // as they were before the load
    uint64_t serial;                      // the state that it was loaded into has no lower `last_scene`
    uint64_t edit;                        // a hash of all its edits, or zero if it has had none
    td_watch watch;
    // A file that the world wrote afresh, and has not loaded, is not watched.
    bool written;
    bool pristine;       // nobody else has been seen to change it, so `watch.seen` is the hash of all of it
    uint64_t written_at; // the cache's `written` just after it; long after, a pristine one loses its text and roots
} td_scene_file;

typedef struct td_scene_cache {
    td_heap *heap;
    TD_ARRAY(td_text) versions; // from one
    uint32_t vacant;            // a version that was dropped, or zero
    size_t growth;              // of the versions since the last sweep
    td_lookup by_text;          // a version, by its digest
    TD_ARRAY(td_watch) watches; // of prefabs
    td_lookup by_path;          // a watch plus one
    TD_ARRAY(td_scene_file *) files;
    td_lookup by_real_path; // a scene file plus one
    uint64_t serial;        // of the last scene file
    size_t weight, limit;   // of the scene files' texts; at the limit, those whose entities are all dead are dropped
    uint64_t written;       // the bytes of all the files that were written afresh
    uint64_t types;         // a hash of the world's types, as a broken file was last tried
    bool forgot;            // a scene file has been dropped, so any load may be a second one
    bool reloading;         // so no scene file or version is dropped
} td_scene_cache;

// NULL if the world has read no file.
td_scene_cache *td_cache_of(tide_world *world);

// The pointer lasts until the next version is added, and what it points to as long as the version is in use.
const td_text *td_cache_text(tide_world *world, uint32_t version);

// td_sweep_begin returns whether a sweep is due. If so, the caller holds the versions that its prefabs use, and calls
// td_sweep_end. A version survives one sweep unused, because a recent snapshot may still have instances of it.
bool td_sweep_begin(tide_world *world);
void td_version_hold(tide_world *world, uint32_t version);
void td_sweep_end(tide_world *world);

// An origin names its version by digest, since a snapshot may carry it to another world. Zero if this one lacks it.
uint32_t td_origin_version(tide_world *world, const td_origin *origin);

// The origin of an instance's first entity, or NULL for any other. The second also requires that the instance is of the
// same file as `version`.
const td_origin *td_instance_origin(const tide_world *world, tide_entity entity);
const td_origin *td_instance_origin_in(tide_world *world, tide_entity entity, uint32_t version);

// The version that an instance of the same file as `assumed` is at now, or `assumed` if that is not known.
uint32_t td_instance_version(tide_world *world, tide_entity entity, uint32_t assumed);

// The watch of the prefab file with this path, or NULL.
td_watch *td_watch_of(tide_world *world, const char *path);

// Caches a prefab's text as a version, and starts to watch its file. It takes the text, even if it fails.
tide_status td_cache_add_text(tide_world *world, td_text *text, bool skip_unknown, uint32_t *version);

// The same for a scene that was read from a file.
tide_status td_cache_add_scene(td_library *library, td_scene *scene);

// Moves the text out of a scene that was read from a file. Free it even if this fails.
tide_status td_text_take(td_heap *heap, td_scene *scene, td_text *text);
tide_status td_text_set_prefab(td_heap *heap, td_text *text, size_t node, uint32_t version);
void td_text_drop(td_heap *heap, td_text *text);

static inline bool td_same_bytes(const tide_bytes *a, const char *text, size_t length) {
    return a->length == length && (!length || memcmp(a->data, text, length) == 0);
}

static inline uint32_t td_text_prefab(const td_text *text, size_t node) {
    return node < text->prefabs.count ? text->prefabs.items[node] : 0;
}

// The first two make a scene file, from a scene that was read or for a file that is about to be written. They reserve
// memory so that td_cache_add_file, which replaces any earlier one for the same file, cannot fail.
tide_status td_scene_file_new(td_library *library, td_scene *scene, td_scene_file **out);
tide_status td_scene_file_open(tide_world *world, const char *path, td_scene_file **out);
void td_cache_add_file(tide_world *world, td_scene_file *scene_file);
void td_scene_file_free(td_heap *heap, td_scene_file *scene_file);

// NULL if the file has none.
td_scene_file *td_scene_file_of(tide_world *world, const char *real_path);

// Call this when the entities have taken in the scene file's text as an edit.
tide_status td_scene_file_note_edit(tide_world *world, td_scene_file *scene_file);

// Whether the state is from before such an edit, so that the world would seem to have changed those values back.
bool td_scene_file_is_ahead(const tide_world *world, const td_scene_file *scene_file);

// Whether the scene had entities, and all of them are now dead.
bool td_scene_file_is_dead(const tide_world *world, const td_scene_file *scene_file);

// The hash of the resource's value, or zero if the world lacks it.
uint64_t td_resource_hash_of(const tide_world *world, tide_type_id type);

#endif
