// A world owns its types, entities, systems, memory and last error. Use it from one thread at a time.
// Of the calls that take a world, only tide_error and tide_world_free accept NULL.
#ifndef TIDE_WORLD_H
#define TIDE_WORLD_H

#include <tide/type.h>

TIDE_BEGIN_DECLS

// Made by TIDE_TYPELIST.
typedef struct tide_typelist {
    const tide_type_desc *const *types;
    size_t count;
} tide_typelist;

// A host's job system: calls task(data, i) once for each i below `count`, on any threads, and returns when all have.
typedef struct tide_jobs {
    void (*run)(void *context, void (*task)(void *data, size_t index), void *data, size_t count);
    void *context;
} tide_jobs;

typedef struct tide_world_desc {
    const tide_typelist *types; // given the ids from TIDE_FIRST_TYPE on
    tide_allocator allocator;
    unsigned threads; // how many work on a parallel system, the caller included. One by default.
    tide_jobs jobs;   // used in place of threads of Tide's own
    char *error;      // takes the message if the world cannot be made
    size_t error_size;
} tide_world_desc;

// NULL if it fails. `desc` may be NULL.
TIDE_API tide_world *tide_world_new(const tide_world_desc *desc);

// TIDE_BUSY inside one of the world's callbacks. Only the observers of tide_observe_restores hear of it.
TIDE_API tide_status tide_world_free(tide_world *world);

// The message of the last call that failed. It lasts until the next one fails.
TIDE_API const char *tide_error(const tide_world *world);

// For callbacks: sets the message and returns TIDE_FAILED. The old message may be an argument.
TIDE_API tide_status tide_fail(tide_world *world, const char *format, ...) TIDE_PRINTF(2);

// Sets a handler for the errors of systems and observers. The call that ran them then no longer reports those errors.
// If the handler itself fails, that call reports the handler's message. NULL removes it.
typedef tide_status (*tide_error_fn)(void *context, tide_world *world, const char *message);
TIDE_API void tide_on_error(tide_world *world, tide_error_fn handler, void *context);

// Takes warnings, which otherwise go to stderr. NULL removes it.
typedef void (*tide_warning_fn)(void *context, const char *message);
TIDE_API void tide_on_warning(tide_world *world, tide_warning_fn handler, void *context);
TIDE_API void tide_warn(tide_world *world, const char *format, ...) TIDE_PRINTF(2);

// Whether a step, a loop or an observer is running.
TIDE_API bool tide_busy(const tide_world *world);

// For bindings and plugins: keeps a pointer in the world under the address `key`. `release`, if given, is called as
// the world is freed, while it still works, latest first. NULL `data` detaches without calling it.
TIDE_API tide_status tide_attach(tide_world *world, const void *key, void *data, void (*release)(void *data));
TIDE_API void *tide_attached(const tide_world *world, const void *key);

// The world's heap, for bindings and hooks. What it gives is counted by tide_memory and ends with the world.
TIDE_API tide_allocator tide_world_allocator(tide_world *world);

// Bytes in use by a type's components, resource, events and links; with zero, by the whole world.
TIDE_API size_t tide_memory(const tide_world *world, tide_type_id type);

// Takes memory now, so that frames call the allocator no more while the world has at most `entities` entities of the
// types declared so far, as many links of each relation, and at most `bytes` in strings, containers, events and
// commands. The block allows for the worst case, several times the values' size, is not counted by tide_memory, and
// lasts as long as the world.
TIDE_API tide_status tide_reserve(tide_world *world, size_t entities, size_t bytes);

// Packs, then gives back the memory that destroyed entities left behind.
TIDE_API tide_status tide_shrink(tide_world *world);

// Moves changed entities to the rows where queries read them fastest, which invalidates all pointers to components.
// tide_step does this around each system. TIDE_BUSY inside a callback.
TIDE_API tide_status tide_pack(tide_world *world);

// The world's generator, xoshiro256**, is part of its state. Its sequence for a seed, 0 at first, never changes.
// A parallel system cannot draw from it, and gets the lowest value.
TIDE_API void tide_seed(tide_world *world, uint64_t seed);
TIDE_API double tide_random(tide_world *world);                                   // in [0, 1)
TIDE_API int64_t tide_random_range(tide_world *world, int64_t low, int64_t high); // both included; `low` if empty

TIDE_END_DECLS

#endif
