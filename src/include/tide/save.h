// Snapshots, hashes and binary saves of a world's state: all that decides the next frame, but no code.
// Restoring and loading are TIDE_BUSY inside a callback, and change nothing if they fail. Only the observers of
// tide_observe_restores hear of them, and their errors give TIDE_FAILED once the new state is in place.
#ifndef TIDE_SAVE_H
#define TIDE_SAVE_H

#include <tide/base.h>

TIDE_BEGIN_DECLS

// Immutable, and independent of the world it came from, whose allocator it uses.
typedef struct tide_snapshot tide_snapshot;

// `*snapshot` is NULL, or an older snapshot whose memory is used again.
TIDE_API tide_status tide_snapshot_take(tide_world *world, tide_snapshot **snapshot);
TIDE_API void tide_snapshot_free(tide_snapshot *snapshot);
TIDE_API size_t tide_snapshot_memory(const tide_snapshot *snapshot); // in bytes

// Restores into any world, and migrates the values to that world's declarations.
TIDE_API tide_status tide_restore(tide_world *world, const tide_snapshot *snapshot);

// A counter, at an address that lasts as long as the world, that moves with each restore and load.
TIDE_API const uint64_t *tide_state_version(const tide_world *world);

// A digest of the state, without transient fields and `any` values. It may differ between releases.
TIDE_API tide_status tide_hash(tide_world *world, uint64_t *hash);

// tide_save replaces the file atomically and durably. Saving to memory writes over `out`.
TIDE_API tide_status tide_save(tide_world *world, const char *path);
TIDE_API tide_status tide_save_bytes(tide_world *world, tide_bytes *out);

// These replace the state, migrate it, and declare the types that the world lacks. `dropped` may be NULL. Otherwise it
// takes the sorted "Type.field" names that the world no longer has, each followed by a newline.
TIDE_API tide_status tide_load(tide_world *world, const char *path, tide_bytes *dropped);
TIDE_API tide_status tide_load_bytes(tide_world *world, const void *data, size_t length, tide_bytes *dropped);

typedef struct tide_load_desc {
    const char *path; // or NULL, for `data`
    const void *data;
    size_t length;
    bool skip_unknown;   // a value that holds a deleted member or case takes its default, and "Type.member" is dropped
    tide_bytes *dropped; // as above
    tide_bytes *added;   // may be NULL, or takes the resources that are newer than the save, each followed by a newline
} tide_load_desc;

// Loads from a file or from memory, with options.
TIDE_API tide_status tide_load_with(tide_world *world, const tide_load_desc *desc);

TIDE_END_DECLS

#endif
