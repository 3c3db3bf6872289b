// Parts: the references that lead inside a root, to a field, a slot or an element.
//
// A part stands for a value, as a variable that holds a Lua table does. So when a script overwrites, moves or removes
// that value, the part is *cut loose*: it keeps a copy, which can be read and stored but not written. To find the part
// of a place, each world has a weak table from a hash of the path to its one userdata, which also saves making another
// at each access. A part keeps its parent alive, and is cut loose with it.
//
// A vector that is read from an array, a list or a map writes back through a part for its element. That part is cut
// loose when the element moves or goes, but outlasts an assignment, as the tie to a vector field does.
//
// `set`, `patch`, a restore and a load refill a root where it lies. Parts that lead through fields and slots alone stay
// in place then, while those that lead through an element *end*, and raise from then on. Births, cuts and ends are
// numbered by one clock, so an element has ended if something above it ended its elements after it was born.
#ifndef TL_PART_H
#define TL_PART_H

#include "ref/ref.h"

typedef enum tl_fate { TL_ATTACHED, TL_DETACHED, TL_LOST } tl_fate;

// The copy that a part keeps. It is a userdata, which the part holds.
typedef struct tl_kept {
    tl_owner owner;        // on the world's list if the value needs destroying
    const tide_type *type; // NULL while there is no value
    tide_type_id type_id;
    uint64_t type_serial, detached_at;
    void *value;
} tl_kept;

// The user values of a part.
enum { TL_KEPT_VALUE = 1, TL_PARENT_VALUE };

// Whether the part can still be used. If so, `*loose` is the part, itself or one above, whose copy it leads into, or
// NULL if it is in place.
bool tl_part_is_valid(const tl_ref *ref, const tl_ref **detached);

// When the value that the part shows was last replaced as a whole, by the parts' clock.
uint64_t tl_part_refilled(const tl_ref *ref);

// Pushes the part, with that `locked`, that is in place one segment below `parent`, or returns NULL with nothing
// pushed. `key` has the bytes of a string key. Neither allocates nor raises. Needs two free slots.
tl_ref *tl_part_push(lua_State *L, const tl_ref *parent, bool locked, const tl_segment *segment, const char *key);

// Whether there is a part in place for the field of a root with that `path_key`; with `below`, one that has had a
// child.
bool tl_has_part(const tl_world *world, tl_root root, tide_type_id type, uint64_t owner, uint64_t path_key, bool below);

// An index of a list that is above all of those whose elements have parts.
size_t tl_part_reach(const tl_ref *list);

// Takes a part from its place. A part that is cut must have its copy, and the clock must have been moved on.
void tl_part_detach(tl_ref *ref, tl_fate fate);

// End the elements inside a root, or inside what the patch on top of the stack, which has been converted, overwrites.
// None allocates or raises.
void tl_end_elements(tl_world *world, tl_root root, tide_type_id type, uint64_t owner);
void tl_end_root_elements(const tl_ref *ref);
void tl_end_link_elements(tl_world *world, tide_entity source, const tide_type *relation, tide_entity target);
void tl_end_patched_elements(lua_State *L, tl_world *world, const tide_type *type, tide_entity entity);

// These go before a transaction and after its rollback, which puts back the parts that were cut or ended meanwhile.
// Neither raises.
void tl_parts_checkpoint(tl_world *world);
void tl_parts_rollback(lua_State *L, tl_world *world);

#endif
