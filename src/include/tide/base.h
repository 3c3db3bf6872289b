// Handles, status codes, limits and the allocator: what every other header builds on.
#ifndef TIDE_BASE_H
#define TIDE_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define TIDE_VERSION "1.1.0"

#ifdef __cplusplus
#define TIDE_BEGIN_DECLS extern "C" {
#define TIDE_END_DECLS }
#else
#define TIDE_BEGIN_DECLS
#define TIDE_END_DECLS
#endif

#if defined(_WIN32) && defined(TIDE_EXPORTS)
#define TIDE_API __declspec(dllexport)
#elif defined(__GNUC__) && !defined(_WIN32)
#define TIDE_API __attribute__((visibility("default")))
#else
#define TIDE_API
#endif

#if defined(__GNUC__) && !defined(_WIN32)
#define TIDE_PRINTF(at) __attribute__((format(printf, at, (at) + 1)))
#else
#define TIDE_PRINTF(at)
#endif

TIDE_BEGIN_DECLS

typedef struct tide_world tide_world;

// Never reused within a world, and below 2^53, so a double holds it exactly. Zero is none.
typedef uint64_t tide_entity;

// A type in one world. It keeps its meaning when the type migrates. Zero is none.
typedef uint32_t tide_type_id;

// Every status after TIDE_ABSENT leaves a message for tide_error. Unless it is TIDE_FAILED, the call changed nothing.
typedef enum tide_status {
    TIDE_OK,
    TIDE_ABSENT,    // there was nothing to remove; not an error
    TIDE_INVALID,   // a bad argument
    TIDE_BUSY,      // not allowed inside a system, an observer or a loop, or on a worker thread
    TIDE_LIMIT,     // past one of the limits below
    TIDE_NO_MEMORY, // the allocator said no
    TIDE_IO,        // a file could not be read or written
    TIDE_CORRUPT,   // a save or a scene is malformed
    TIDE_FAILED,    // a callback failed; the call itself was carried out
} tide_status;

enum {
    TIDE_MAX_ENTITIES = 1 << 28,  // alive at once
    TIDE_MAX_TYPES = 1 << 16,     // in one world
    TIDE_MAX_TYPE_SIZE = 1 << 24, // bytes
    TIDE_MAX_TYPE_DEPTH = 64,     // types within types
    TIDE_MAX_TERMS = 32,          // in one query
    TIDE_MAX_ORDER = 16,          // keys that one query is sorted by
    TIDE_MAX_OBSERVER_DEPTH = 64, // observers set off by observers
    TIDE_MAX_FIXED_STEPS = 10000, // in one frame
    TIDE_MAX_TIMERS = 1 << 30,    // waiting at once
    TIDE_MAX_PHASES = 1024,       // in one world
    TIDE_MAX_THREADS = 256,
};

// Both functions, or neither for the C library's. `align` is a power of two, and `release` is given the size and
// alignment that `allocate` was. Calls never overlap, though they may come from a worker thread.
typedef struct tide_allocator {
    void *(*allocate)(void *context, size_t size, size_t align); // NULL when out of memory
    void (*release)(void *context, void *memory, size_t size, size_t align);
    void *context;
} tide_allocator;

// Growable bytes that carry their allocator, so they may outlive the world that filled them. Start from {0}: the
// first world to write gives its allocator, or tide_bytes_append takes the C library's. A zero byte follows the data.
typedef struct tide_bytes {
    char *data;
    size_t length, capacity;
    tide_allocator allocator;
} tide_bytes;

// False when out of memory. With `data` NULL the new bytes are left for the caller to fill.
TIDE_API bool tide_bytes_append(tide_bytes *bytes, const void *data, size_t length);
TIDE_API void tide_bytes_free(tide_bytes *bytes);

TIDE_END_DECLS

#endif
