// A kernel's view of Lua. A mirror is a copy, in C memory, of one thing that Lua code could change: an upvalue, or a
// table's entry, length or metatable. Kernels read and write only mirrors. Changed mirrors are written back before any
// Lua code runs, and all are refreshed before the kernel runs again.
//
// A "lasting" mirror was made by the compiler and lives as long as the kernel. Each refresh checks it against what the
// compiler assumed. A "passing" mirror was looked up by a running kernel, and the next refresh drops it.
// Only tlc_mirrors_push can make the collector run.
#ifndef TL_COMPILE_MIRRORS_H
#define TL_COMPILE_MIRRORS_H

#include "bytecode/arena.h"

#include "private/kernel.h"

typedef enum tlc_tag {
    TLC_TAG_NIL,
    TLC_TAG_INT = TIDE_WORD_INT,
    TLC_TAG_FLOAT = TIDE_WORD_FLOAT,
    TLC_TAG_BOOL,
    TLC_TAG_STRING, // the value of this and those below is the address of a tlc_object
    TLC_TAG_TABLE,
    TLC_TAG_OTHER,
    TLC_TAG_COUNT,
} tlc_tag;

enum { TLC_NUMBER_TAGS = 1 << TLC_TAG_INT | 1 << TLC_TAG_FLOAT, TLC_ALL_TAGS = (1 << TLC_TAG_COUNT) - 1 };

// Objects and mirrors are found through one hash table.
typedef struct tlc_link {
    struct tlc_link *next;  // in the bucket
    struct tlc_link *older; // in the list of all links
    uint32_t hash;
    bool is_mirror;
} tlc_link;

// Stands for a Lua string, table, function or userdata. Each has exactly one, and equal strings share theirs.
typedef struct tlc_object {
    tide_string text; // first, so that the address of a string's object is that of its text
    tlc_link link;
    const void *identity;
    int type; // Lua's
    int slot; // on the stack of the mirrors' thread
    bool has_hashed_elements;
    uint64_t shape;     // of a reference to a whole component: its type's id, doubled, plus one if it is readonly
    tide_entity entity; // of that reference
    const struct tlc_function *as_function; // while compiling
    struct tlc_shortcuts *shortcuts;        // of a table; NULL until a running kernel looks in it
} tlc_object;

enum { TLC_PAGE_MIRRORS = 32, TLC_MAX_ELEMENT = 1 << 20 };

// Lets a running kernel find a table's mirrors again without hashing. Small integer keys are in `pages`. Constant keys
// are in `named`, under a number that the compiler gave to each.
typedef struct tlc_shortcuts {
    struct tlc_shortcuts *next;
    tlc_object *table;
    size_t page_count;
    struct tlc_mirror ***pages;
    struct tlc_mirror *named[TLC_PAGE_MIRRORS];
} tlc_shortcuts;

typedef enum tlc_mirror_kind {
    TLC_MIRROR_UPVALUE,   // the key is the upvalue's lua_upvalueid
    TLC_MIRROR_FIELD,     // raw
    TLC_MIRROR_LENGTH,    // raw
    TLC_MIRROR_METATABLE, // with no owner, that of the key's type
    TLC_MIRROR_NEXT,      // the key that follows
    TLC_MIRROR_KEY_COUNT, // the number of keys; counting stops at one more than `key`
    TLC_MIRROR_RESOURCE,  // the address of the resource whose type is the key, or nil
    TLC_MIRROR_METHODS,   // the table of methods of the type that is the key, or nil
} tlc_mirror_kind;

enum { TLC_NO_OWNER = -1, TLC_NO_REFERENCE = -2 };

typedef struct tlc_mirror {
    tide_tagged now;  // first, so that a mirror's address is its value's
    tide_tagged seen; // the value that Lua has
    tlc_link link;
    struct tlc_mirror *next_lasting;
    tlc_object *owner;
    tide_tagged key;
    int64_t entity; // of the reference that it holds; zero if the kernel takes it for none
    const char *name;
    uint8_t kind;
    uint8_t index, root_index; // of an upvalue, in its owner and in the first function; zero if that lacks it
    uint8_t tags;              // a bit for each tag that the kernel can take
    bool pinned;               // the kernel has this value built in; for a reference, all but its entity
    bool may_be_nil;           // the kernel also accepts nil in place of that reference
    bool stored;               // the kernel stores to it by its address
} tlc_mirror;

typedef struct tlc_mirrors {
    tl_world *world;
    lua_State *thread; // never runs Lua code; its stack keeps the objects alive
    td_arena lasting, passing;
    bool sealed; // compiling is over
    int sealed_top;
    tlc_link *newest, *newest_lasting;
    size_t passing_count;  // of links
    size_t passing_size;   // in bytes
    size_t directory_size; // of those, the bytes in lists of pages
    tlc_shortcuts *shortcuts;
    tlc_mirror *first_lasting, **last_lasting;
    tlc_object *root; // the first function, which another closure of its prototype may replace
    bool stores;      // some lasting mirror is stored to
    struct {
        tide_word dt; // the runner sets this
        tide_word world_dt, alpha, time, frame, count;
    } clock;
    tlc_link **buckets;
    size_t bucket_count, link_count;
} tlc_mirrors;

// Pushes the thread, which the caller must keep alive. May raise.
void tlc_mirrors_push(lua_State *L, tlc_mirrors *mirrors, tl_world *world);
void tlc_mirrors_free(tlc_mirrors *mirrors);
void tlc_mirrors_seal(tlc_mirrors *mirrors);

// Takes the value on top of the thread's stack. False when out of memory.
bool tlc_mirrors_pop(tlc_mirrors *mirrors, tide_tagged *value);
void tlc_mirrors_push_value(const tlc_mirrors *mirrors, tide_tagged value);

// An object of its own for the function on top of the thread's stack. NULL when out of memory, as for the next two.
tlc_object *tlc_mirrors_pop_root(tlc_mirrors *mirrors);
tlc_object *tlc_mirrors_text(tlc_mirrors *mirrors, tide_string text);

// Finds the mirror, or makes it and reads it. `index` is that of an upvalue, from one.
tlc_mirror *tlc_mirror_of(tlc_mirrors *mirrors, tlc_mirror_kind kind, tlc_object *owner, tide_tagged key);
tlc_mirror *tlc_mirror_of_upvalue(tlc_mirrors *mirrors, tlc_object *function, int index);

// The shortcut for a table's element, or NULL if its page has not been made.
static inline tlc_mirror **tlc_element_shortcut(const tlc_object *table, uint64_t index) {
    const tlc_shortcuts *known = table->shortcuts;
    tlc_mirror **page =
        known && index / TLC_PAGE_MIRRORS < known->page_count ? known->pages[index / TLC_PAGE_MIRRORS] : NULL;
    return page ? page + index % TLC_PAGE_MIRRORS : NULL;
}

// NULL when out of memory.
tlc_shortcuts *tlc_shortcuts_of(tlc_mirrors *mirrors, tlc_object *table);

// Makes the function on top of the thread's stack the root. False if its upvalues are not shared as the old one's were.
bool tlc_mirrors_replace_root(tlc_mirrors *mirrors);

// Drops what was looked up.
void tlc_mirrors_forget(tlc_mirrors *mirrors);

// Reads all lasting mirrors from Lua again. False if the kernel's assumptions no longer hold, in which case `changed`
// is called for each mirror that broke one.
bool tlc_mirrors_refresh(tlc_mirrors *mirrors, void (*changed)(void *context, const tlc_mirror *mirror, tlc_tag tag),
                         void *context);

// Writes back the mirrors that changed.
void tlc_mirrors_write(tlc_mirrors *mirrors);

static inline tlc_object *tlc_object_at(tide_word word) {
    return (tlc_object *)(uintptr_t)word.u; // NOLINT(performance-no-int-to-ptr)
}

static inline tide_tagged tlc_tagged_int(int64_t value) { return (tide_tagged){{.i = value}, TLC_TAG_INT}; }

static inline tide_tagged tlc_tagged_object(const tlc_object *object) {
    tlc_tag tag = object->type == LUA_TSTRING  ? TLC_TAG_STRING
                  : object->type == LUA_TTABLE ? TLC_TAG_TABLE
                                               : TLC_TAG_OTHER;
    return (tide_tagged){{.u = (uintptr_t)object}, tag};
}

static inline bool tlc_tagged_same(tide_tagged a, tide_tagged b) { return a.tag == b.tag && a.value.u == b.value.u; }

#endif
