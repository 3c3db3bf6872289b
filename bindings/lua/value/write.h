// Lua values to C values, which are built in scratch storage before anything in the world changes.
//
// Converting runs no Lua code, so the caller's pointers hold throughout. When a value does need Lua, for its
// metamethods say, the scratch is freed, the value is replaced on the stack by a plain one, and the caller is told to
// start again:
//
//     do type = tl_check_struct(L, world, 2);
//     while (!(value = tl_convert(&scratch, type, NULL, 3, NULL)));
#ifndef TL_WRITE_H
#define TL_WRITE_H

#include "ref/ref.h"

// How many nils a sequence may have, where nil is a value.
enum { TL_MOST_HOLES = 1 << 20 };

// Holds values until tl_scratch_free, so nothing may raise before that but tl_convert, which frees it first.
typedef struct tl_scratch {
    lua_State *L;
    tl_world *world;
    struct tl_held *last;
    size_t used;
    _Alignas(16) char arena[512];
} tl_scratch;

static inline void tl_scratch_start(tl_scratch *scratch, lua_State *L, tl_world *world) {
    scratch->L = L;
    scratch->world = world;
    scratch->last = NULL;
    scratch->used = 0;
}

void tl_scratch_free(tl_scratch *scratch);

// A copy of `from`, or the default if that is NULL. NULL if it fails, with the message in tide_error.
void *tl_scratch_value(tl_scratch *scratch, const tide_type *type, const void *from);

// The same for the default of a field.
void *tl_scratch_field(tl_scratch *scratch, const tide_field *field);

// Room for a value, which the scratch will not destroy. It fails in the same way.
void *tl_scratch_room(tl_scratch *scratch, const tide_type *type);

// Moves the latest value over a constructed one.
void tl_scratch_move_last(tl_scratch *scratch, const tide_type *type, void *to);

// The value at `index` as `type`, or with `base` a copy of that, patched. NULL means start again. `trail` names the
// place in messages, and is NULL for the type's name.
void *tl_convert(tl_scratch *scratch, const tide_type *type, const void *base, int index, const tl_trail *trail);

// The same for the default as the base, but whatever goes wrong it only gives NULL. It runs no Lua code, never raises,
// and leaves the scratch to the caller. `index` is absolute.
void *tl_convert_quietly(tl_scratch *scratch, const tide_type *type, int index);

// The same as tl_convert, but a value that does not fit gives NULL and sets `misfit`.
void *tl_try_convert(tl_scratch *scratch, const tide_type *type, int index, bool *misfit);

// The value as it would be in a field, where a table that leaves fields out starts from the field's own default.
// `misfit` may be NULL.
void *tl_convert_field(tl_scratch *scratch, const tide_field *field, int index, const tl_trail *trail, bool *misfit);

// Patches a value that is in the scratch already, or is NULL because it could not be made.
void *tl_convert_over(tl_scratch *scratch, const tide_type *type, void *value, int index);

// patch.c. If the first allows it, the second is tl_convert for the given fields alone, and the third stores those.
// `index` is absolute.
bool tl_patches_in_place(lua_State *L, const tl_world *world, tide_entity entity, const tide_type *type, int index);
void *tl_convert_patch(tl_scratch *scratch, const tide_type *type, const void *base, int index);
tide_status tl_apply_patch(tl_scratch *scratch, tide_entity entity, const tide_type *type, void *patch, int index);

// The member that the value at `index` names, or of an enum numbers, or NULL.
const tide_member *tl_to_member(lua_State *L, int index, const tide_type *type);

// False if the value at `index` is no key of that type.
bool tl_to_map_key(lua_State *L, int index, const tide_type *type, tl_map_key *key);

// Appends " is i32 and cannot hold 7.5; use // or math.floor", or the like.
void tl_text_add_misfit(tl_text *text, lua_State *L, const tide_type *type, int index);

// Replaces the value at `index` with one that has no metatables, and no references but those of the type that is
// wanted. With `copy_any`, tables that are to be an `any` are copied too.
void tl_flatten(lua_State *L, tl_world *world, tide_type_id type, int index, bool copy_any);

// The values of a table like `spawn`'s, in the order of their types' ids.
typedef struct tl_bundle {
    struct tl_bundle_item *items;
    tide_component *components; // filled by tl_bundle_convert
    tide_type_id *without;      // the tags that are false
    tide_link_desc *links;      // the relations, each with the target that it was given
    size_t item_count, count, without_count, link_count;
    struct tl_bundle_item {
        tide_type_id type;
        int index;
    } few_items[16];
    tide_component few_components[16];
    tide_type_id few_without[16];
    tide_link_desc few_links[16];
} tl_bundle;

// Does the work of the next two in one pass, for a table of a few components whose values need no Lua code. Otherwise
// it returns false, having only emptied the scratch and cut the stack back to `index`.
bool tl_bundle_quickly(tl_scratch *scratch, tl_bundle *bundle, int index);

// Pushes the values of the table at `index`, which may be nil.
void tl_bundle_take(lua_State *L, tl_world *world, tl_bundle *bundle, int index);

// For a call that takes only components.
void tl_bundle_refuse_links(lua_State *L, tl_world *world, const tl_bundle *bundle);

// Converts them all, starting again as often as it takes. With `prefab` each patches that prefab's value, and any
// may be false.
void tl_bundle_convert(tl_scratch *scratch, tl_bundle *bundle, tide_prefab *const *prefab);

#endif
