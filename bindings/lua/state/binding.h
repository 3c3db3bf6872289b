// What all parts of the `ecs` module share: the module, a world as Lua sees it, errors and protected calls.
//
// Any Lua call that allocates may run a finalizer, and a finalizer may destroy, migrate or close. So no component
// pointer, tide_type or tide_world is held across one: they are fetched again afterwards. No Lua error is raised
// while C memory is held or the core is on the stack.
#ifndef TL_BINDING_H
#define TL_BINDING_H

#include "base/clock.h"

#include <lauxlib.h>
#include <lua.h>
#include <tide/tide.h>

#if defined(__GNUC__)
#define TL_LIKELY(x) __builtin_expect(!!(x), 1)
#define TL_COLD __attribute__((cold, noinline))
#define TL_NOINLINE __attribute__((noinline))
#define TL_UNUSED __attribute__((unused))
#define TL_INLINE static inline __attribute__((always_inline))
#else
#define TL_LIKELY(x) (x)
#define TL_COLD
#define TL_NOINLINE
#define TL_UNUSED
#define TL_INLINE static inline
#endif

#ifdef __cplusplus
#define TL_NORETURN [[noreturn]]
#else
#define TL_NORETURN _Noreturn
#endif

typedef struct tl_world tl_world;
typedef struct tl_type tl_type;

// Each userdata of ours begins with the address of one of these, which no script can forge.
typedef struct tl_class {
    const char *name;
    void (*release)(void *owner); // of an object that begins with a tl_owner
} tl_class;

// The head of an object that holds something outside Lua. It is on a list, the module's or a world's, until it is
// released, because Lua runs no finalizer for what is made while its state closes.
typedef struct tl_owner {
    const tl_class *of;
    struct tl_owner *next, **link;
} tl_owner;

void tl_own(tl_owner **list, tl_owner *owner);
void tl_disown(tl_owner *owner);
void tl_release(tl_owner *owner); // once; later calls do nothing

extern const tl_class tl_world_class;

// The userdata at `index` if it is of that class, or NULL. Never raises.
static inline void *tl_test(lua_State *L, int index, const tl_class *of) {
    const tl_class **object = (const tl_class **)lua_touserdata(L, index);
    return object && lua_rawlen(L, index) >= sizeof *object && *object == of ? object : NULL;
}

// One for each Lua state, kept in its registry.
typedef struct tl_module {
    lua_State *main;
    tl_world *running; // whose script or callback is running; whoever sets it keeps that world on a stack
    tl_world *host;
    tl_owner *owners;
    bool closed;

    // The compilers recognise a call of the API by looking its function up in these lists.
    const luaL_Reg *functions, *const *world_methods, *query_methods;

    // If the function at `level` of the stack is compiled code, pushes the script's position in it, as luaL_where does.
    bool (*push_compiled_line)(lua_State *L, int level);
} tl_module;

extern const char tl_module_key; // its address is the module's key in the registry

// What a world keeps alive. These lie on the stack of its keeper, a thread that never runs and that only the world
// holds, so a world that is dropped is collected with all its callbacks, and C reaches them with no look-up.
typedef enum tl_slot {
    TL_SELF = 1,      // the world's userdata
    TL_REF_METATABLE, // of its references, through which they keep it alive
    TL_ANCHORS,       // table: a callback's context, as light userdata, to what it needs
    TL_HANDLES,       // table: type id to handle
    TL_NAMES,         // table: the names that handles and references point to
    TL_META,          // table: type id to its `meta` attributes
    TL_METHODS,       // table: see ref/methods.h
    TL_SYSTEMS,       // weak table: system, or name of a phase, to handle
    TL_BOX_POOLS,     // table: the stores whose `any` values the world may hold
    TL_PARTS,         // weak table: see part.h
    TL_PAIRS_NAME,    // "__pairs", for code that may not make a string
    TL_RUNNERS,       // table: those of q:each; see each.c
    TL_OPEN_LOOPS,    // table: the iterators over changes that the running calls have made
    TL_ON_ERROR,      // function or nil
    TL_SCRIPTS,       // for script.c; nil at first
    TL_SLOT_COUNT = TL_SCRIPTS,
} tl_slot;

enum { TL_HANDLE_CACHE = 128, TL_ROOT_WORDS = 16 };

// A set of root types, as TL_ROOT_WORDS words with a bit for each type, by the low bits of its id.
static inline void tl_roots_add(uint64_t *roots, tide_type_id type) {
    roots[type / 64 % TL_ROOT_WORDS] |= UINT64_C(1) << type % 64;
}
static inline bool tl_roots_have(const uint64_t *roots, tide_type_id type) {
    return roots[type / 64 % TL_ROOT_WORDS] >> type % 64 & 1;
}

// What a world knows of the references that lead inside its values. See part.h.
typedef struct tl_parts {
    uint64_t clock, checkpoint;
    uint64_t epoch;                // the last that was noticed
    uint64_t ended, ended_earlier; // when that ended all elements; and as of the checkpoint
    uint64_t roots[TL_ROOT_WORDS]; // the types of the roots that have had parts
    size_t unreported;             // the bytes of kept copies that the collector has not been told of
    bool any_locked;
} tl_parts;

// The world's userdata. It outlives `core`, for as long as anything in Lua refers to it.
struct tl_world {
    tl_owner owner;
    tide_world *core;              // NULL once closed
    const uint64_t *types_version; // once closed, a number that no world has
    const uint64_t *state_version;
    uint64_t undone; // how much of that is due to transactions that were rolled back
    lua_State *L;    // where callbacks run: the thread that called into the core, or else the main one
    lua_State *keeper;
    tl_module *module;
    unsigned calls;                  // callbacks into Lua that are running
    unsigned protected_calls;        // those of them that go through tl_call
    unsigned deferred_calls;         // those of them that were deferred, and so may step, restore and load
    unsigned holds;                  // see tl_call_as_one
    int open_loops, first_open_loop; // how many there are, and how many of them outer calls made
    bool hosted;                     // the host owns `core`
    bool compile;                    // the default for its systems
    bool blocks;                     // its systems may be compiled to kernels, and not only for the general tier
    bool loading;                    // a script's top level is running
    bool ending;                     // the host is freeing `core`, whose prefabs may have gone already
    struct tl_box_pool *pool;
    tl_parts parts;
    tl_owner *owners;                                          // its queries, prefabs, systems and observers
    tl_type *by_key[TL_HANDLE_CACHE], *by_id[TL_HANDLE_CACHE]; // some of its handles
};

// Moves with each restore or load, which end loops and element references. A failed reload leaves it as it was.
static inline uint64_t tl_epoch(const tl_world *world) { return *world->state_version - world->undone; }

// Neither allocates nor raises. `L` needs one free slot. tl_set_slot pops the value.
static inline void tl_push_slot(lua_State *L, const tl_world *world, tl_slot slot) {
    lua_pushvalue(world->keeper, (int)slot);
    lua_xmove(world->keeper, L, 1);
}

static inline void tl_set_slot(lua_State *L, const tl_world *world, tl_slot slot) {
    lua_xmove(L, world->keeper, 1);
    lua_replace(world->keeper, (int)slot);
}

// Errors. Each message begins with the line of the nearest Lua function. Formats are printf's.
TL_NORETURN void tl_raise(lua_State *L, const char *format, ...) TIDE_PRINTF(2);
TL_NORETURN void tl_raise_failure(lua_State *L, const tl_world *world); // with tide_error
TL_NORETURN void tl_raise_closed(lua_State *L);
TL_NORETURN void tl_raise_not_world(lua_State *L, int index);

static inline void tl_check_stack(lua_State *L, int slots) {
    if (!lua_checkstack(L, slots)) luaL_error(L, "not enough memory on Lua's stack");
}

// Raises for every status after TIDE_ABSENT.
static inline tide_status tl_check(lua_State *L, const tl_world *world, tide_status status) {
    if (status > TIDE_ABSENT) tl_raise_failure(L, world);
    return status;
}

// The core's world, raising if it is closed. Call it again after anything that may have run Lua code.
static inline tide_world *tl_core(lua_State *L, const tl_world *world) {
    if (!world->core) tl_raise_closed(L);
    return world->core;
}

// An open world, or raises.
static inline tl_world *tl_check_world(lua_State *L, int index) {
    tl_world *world = (tl_world *)tl_test(L, index, &tl_world_class);
    if (!world) tl_raise_not_world(L, index);
    tl_core(L, world);
    return world;
}

// Go around a call into the core that may call back, with nothing between them that raises.
static inline lua_State *tl_enter(tl_world *world, lua_State *L) {
    lua_State *outer = world->L;
    world->L = L;
    return outer;
}

static inline void tl_leave(tl_world *world, lua_State *outer) { world->L = outer; }

// The text of the file in lua/ with that name, or NULL.
const char *tl_own_source(const char *name);

// Pushes one of those files that scripts call as they would C, and that the compilers inline. Its source has no name,
// by which errors, tracebacks and profiles tell it from a script and pass over it. May raise.
void tl_push_inlined_chunk(lua_State *L, const char *name);

// The state's module, or NULL until `ecs` has been opened.
tl_module *tl_module_get(lua_State *L);

// Pushes a zeroed userdata of that class, with its metatable.
void *tl_object_push(lua_State *L, const tl_class *of, size_t size, int user_values);

// A new tl_world reads as closed until one of these connects it to `core`. The second wants it on top of the stack.
extern const uint64_t tl_closed_version;
void tl_world_open(tl_world *world, tide_world *core);
void tl_world_open_hosted(lua_State *L, tl_world *world, tide_world *core);

static inline bool tl_world_is_busy(const tl_world *world) {
    return world->calls > world->deferred_calls || world->holds || tide_busy(world->core);
}

// Raises unless no callback of the world is running.
void tl_check_idle(lua_State *L, const tl_world *world, const char *call);

// Makes the world read as closed. A host's world loses its Lua systems, observers and error handler; any other is
// freed. Also happens by itself on lua_close and tide_world_free. Never raises; does nothing if it is closed.
void tl_world_close(tl_world *world);

// The C function with that name in the list, or among the methods of worlds, or NULL.
lua_CFunction tl_function_named(const luaL_Reg *list, const char *name);
lua_CFunction tl_world_method(const tl_module *module, const char *name);

#endif
