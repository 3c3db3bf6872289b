// A kernel's view of Lua. A cell is a copy, in C memory, of one thing that Lua code could change: an upvalue, a table's
// slot, its length, its metatable. Kernels read and write cells; between a kernel and any Lua code, changed cells are
// written back, and afterwards all are read again.
//
// What the compiler made lasts as long as the kernel, and is checked against what the compiler assumed. What a running
// kernel looks up is dropped at the next refresh. Only tlc_cells_push makes the collector run.
#ifndef TL_COMPILE_CELLS_H
#define TL_COMPILE_CELLS_H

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

// Objects and cells are found through one hash table.
typedef struct tlc_link {
    struct tlc_link *next;  // in the bucket
    struct tlc_link *older; // of all
    uint32_t hash;
    bool is_cell;
} tlc_link;

// A string, table, function or userdata. There is one for each, and one for each text.
typedef struct tlc_object {
    tide_string text; // first, so that the address of a string's object is that of its text
    tlc_link link;
    const void *identity;
    int type; // Lua's
    int slot; // on the stack of the cells' thread
    bool has_hashed_elements;
    uint64_t shape;     // of a reference to a whole component: its type's id, doubled, plus one if it is readonly
    tide_entity entity; // of that reference
    const struct tlc_function *as_function; // while compiling
    struct tlc_shortcuts *shortcuts;        // of a table; NULL until a running kernel looks in it
} tlc_object;

enum { TLC_PAGE_CELLS = 32, TLC_MAX_ELEMENT = 1 << 20 };

// The cells of a table that a running kernel has found, at hand without hashing: under small integers, and by the
// number that the compiler gave to a constant key.
typedef struct tlc_shortcuts {
    struct tlc_shortcuts *next;
    tlc_object *table;
    size_t page_count;
    struct tlc_cell ***pages;
    struct tlc_cell *named[TLC_PAGE_CELLS];
} tlc_shortcuts;

typedef enum tlc_cell_kind {
    TLC_CELL_UPVALUE,   // the key is its lua_upvalueid
    TLC_CELL_FIELD,     // raw
    TLC_CELL_LENGTH,    // raw
    TLC_CELL_METATABLE, // with no owner, that of the key's type
    TLC_CELL_NEXT,      // the key that follows
    TLC_CELL_KEY_COUNT, // counted up to one more than the key
    TLC_CELL_RESOURCE,  // the address of the resource whose type is the key, or nil
} tlc_cell_kind;

enum { TLC_NO_OWNER = -1, TLC_NO_REFERENCE = -2 };

typedef struct tlc_cell {
    tide_tagged now;  // first, so that a cell's address is its value's
    tide_tagged seen; // as Lua has it
    tlc_link link;
    struct tlc_cell *next_lasting;
    tlc_object *owner;
    tide_tagged key;
    int64_t entity; // of the reference that it holds; zero if the kernel takes it for none
    const char *name;
    uint8_t kind;
    uint8_t index, root_index; // of an upvalue, in its owner and in the first function; zero if that lacks it
    uint8_t tags;              // a bit for each tag that the kernel can take
    bool pinned;               // the kernel has its value built in; of a reference, all but the entity
    bool may_be_nil;           // in place of that reference
    bool stored;               // the kernel stores to it by its address
} tlc_cell;

typedef struct tlc_cells {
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
    tlc_cell *first_lasting, **last_lasting;
    tlc_object *root; // the first function, which another closure of its prototype may replace
    bool stores;      // some lasting cell is stored to
    struct {
        tide_word dt; // the runner sets this
        tide_word world_dt, alpha, time, frame, count;
    } clock;
    tlc_link **buckets;
    size_t bucket_count, link_count;
} tlc_cells;

// Pushes the thread, which the caller must keep alive. May raise.
void tlc_cells_push(lua_State *L, tlc_cells *cells, tl_world *world);
void tlc_cells_free(tlc_cells *cells);
void tlc_cells_seal(tlc_cells *cells);

// Takes the value on top of the thread's stack. False when out of memory.
bool tlc_cells_pop(tlc_cells *cells, tide_tagged *value);
void tlc_cells_push_value(const tlc_cells *cells, tide_tagged value);

// An object of its own for the function on top of the thread's stack. NULL when out of memory, as for the next two.
tlc_object *tlc_cells_pop_root(tlc_cells *cells);
tlc_object *tlc_cells_text(tlc_cells *cells, tide_string text);

// Finds the cell, or makes it and reads it. `index` is that of an upvalue, from one.
tlc_cell *tlc_cell_of(tlc_cells *cells, tlc_cell_kind kind, tlc_object *owner, tide_tagged key);
tlc_cell *tlc_cell_of_upvalue(tlc_cells *cells, tlc_object *function, int index);

// Where a running kernel keeps the cell of a table's element; NULL if it has made no such place.
static inline tlc_cell **tlc_element_place(const tlc_object *table, uint64_t index) {
    const tlc_shortcuts *known = table->shortcuts;
    tlc_cell **page = known && index / TLC_PAGE_CELLS < known->page_count ? known->pages[index / TLC_PAGE_CELLS] : NULL;
    return page ? page + index % TLC_PAGE_CELLS : NULL;
}

// NULL when out of memory.
tlc_shortcuts *tlc_shortcuts_of(tlc_cells *cells, tlc_object *table);

// Makes the function on top of the thread's stack the root. False if its upvalues are not shared as the old one's were.
bool tlc_cells_replace_root(tlc_cells *cells);

// Drops what was looked up.
void tlc_cells_forget(tlc_cells *cells);

// Reads all again. False if the kernel's assumptions no longer hold; `changed` is then told of each cell at fault.
bool tlc_cells_refresh(tlc_cells *cells, void (*changed)(void *context, const tlc_cell *cell, tlc_tag tag),
                       void *context);

// Writes back the cells that changed.
void tlc_cells_write(tlc_cells *cells);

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
