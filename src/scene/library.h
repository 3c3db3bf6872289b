// A scene that has been read and checked but not spawned. A prefab is the same thing.
//
//   item      One element of the text's "entities": a plain entity, or an instance of a prefab.
//   node      What an item is read into. An instance is one node that points at its prefab, and is never expanded.
//   member    One of the entities that a load would spawn. A *part* is any member of an instance but its first.
//   authored  A whole component or resource as the text gives it, with the prefab's value beneath any override.
//   link      An entity field of an authored value. It holds TD_LINK plus a member's number, which is no entity's id.
//   library   The scenes that were read together, and the memory of their values.
//
//   nodes    | rock | tank (prefab of 3)    | tree |
//   members  | 0    | 1    2 turret  3 gun  | 4    |
//
// Nodes are in order of `first`, components in order of node and then member, and reshapes in order of member. A link
// counts in the members of the scene that owns the value. A field that is "plus one" uses zero for none.
#ifndef TIDE_SCENE_LIBRARY_H
#define TIDE_SCENE_LIBRARY_H

#include "base/lookup.h"
#include "json/parser.h"
#include "json/trail.h"

#include <tide/type.h>

typedef struct td_scene td_scene;

// An authored value. In an instance's node it replaces the prefab's value.
typedef struct td_authored {
    void *value;
    tide_type_id type;
    unsigned member : 30; // counted from the node's first
    unsigned removed : 1;
    unsigned stale : 1; // its text was reread, and no longer fits its type
} td_authored;

// The authored value of a relation is the list of an entity's links. links.h describes it.
typedef struct td_authored_link {
    td_authored value;
    uint32_t other; // the member at its other end
    bool placeholder;
} td_authored_link;

typedef struct td_authored_links {
    td_authored_link *items;
    size_t count;
    bool stale; // as in td_authored
} td_authored_links;

// How an instance's "overrides" remove, rename, move or disable one of its members, which is never its first.
typedef struct td_reshape {
    const char *name;
    uint32_t member; // of the scene
    uint32_t parent; // a member plus one, or zero
    uint32_t place;  // among its siblings plus one, or zero
    bool has_name, has_parent, removed;
    bool has_disabled, disabled;
} td_reshape;

// Where a node is in the text.
typedef struct td_extent {
    uint32_t at, end;
    bool linked_by_place; // a link calls it "#n"
} td_extent;

// One item of a scene's "entities".
typedef struct td_scene_node {
    const char *id, *name;
    const td_scene *prefab;
    uint32_t first;           // member
    uint32_t parent;          // a member plus one, or zero
    uint32_t first_component; // its parts reach to the next node's, in order of member
    bool has_name;            // `name`, even if NULL, stands in place of the prefab's
    bool has_disabled, disabled;
} td_scene_node;

struct td_scene {
    const char *path; // NULL unless it was read from a file
    TD_ARRAY(td_scene_node) nodes;
    TD_ARRAY(td_authored) components, resources;
    TD_ARRAY(td_reshape) reshapes; // in order of member
    td_lookup ids;                 // a node plus one
    uint32_t size;                 // in members, with those that are removed
    uint32_t height;               // of the prefabs nested in it
    uint32_t version, digest;      // in the cache, or zero
    bool reshaped;                 // it or a prefab in it has `reshapes`
    bool complete;                 // not while it is being read, or if that failed
    td_source source;              // its text, if it is a file's or is reread
    td_lookup skipped;             // see td_value_reader
    // These are filled only if the library `keeps_positions`.
    TD_ARRAY(td_extent) extents; // by node
    TD_ARRAY(td_token) outline;  // the tokens of the text, without the items of "entities"
    td_arena strings;            // of those tokens
};

// One of the paths that lead to a file.
typedef struct td_spelling {
    const char *path;
    const td_scene *scene;
} td_spelling;

// Scenes that were read together, each file once. Start with `world` and `heap` set and the rest zero.
typedef struct td_library {
    tide_world *world;
    td_heap *heap;
    bool skip_unknown, no_files;
    bool keeps_positions; // scenes keep the positions that editing or matching them needs
    unsigned depth;       // files being read
    TD_ARRAY(td_scene *) scenes;
    TD_ARRAY(td_spelling) spellings;
    td_lookup by_path;                 // a spelling plus one
    TD_ARRAY(const tide_type *) types; // by id, as they were when the values were read; retained
    td_arena arena;
} td_library;

// Both return NULL when out of memory. The first gives zeroed memory that is freed with the library.
void *td_library_alloc(td_library *library, size_t count, size_t size);
td_scene *td_library_add(td_library *library);
void td_library_free(td_library *library);

// The scene that a path is known to lead to, or NULL.
const td_scene *td_library_find(const td_library *library, const char *path);
tide_status td_library_remember(td_library *library, const char *path, const td_scene *scene);

// Allocates a copy of `from`, or the default. The td_authored that it is then put in owns it.
tide_status td_library_value(td_library *library, const tide_type *type, const void *from, void **out);

// The same for an empty list of links, and emptying one.
tide_status td_library_links(td_library *library, const tide_type *relation, void **out);
void td_authored_links_clear(const tide_type *relation, td_authored_links *list);

// Whether a piece is a list of links.
static inline bool td_authored_is_links(const td_library *library, const td_authored *authored) {
    return authored->value && library->types.items[authored->type]->attributes.relation;
}

// The node with this very id, or NULL.
const td_scene_node *td_scene_node_named(const td_scene *scene, const char *id, size_t length);

// The node that a member belongs to.
const td_scene_node *td_scene_node_of(const td_scene *scene, uint32_t member);

// Finds a member by id, by "#" and its node's place, or by such names joined with "/" through instances.
bool td_scene_find(const td_scene *scene, const char *name, size_t length, uint32_t *member);

// Finds the member that a link names. Inside a patch of `instance`, which may be NULL, the prefab's ids count too.
bool td_scene_link(const td_scene *scene, const td_scene_node *instance, const char *name, size_t length,
                   uint32_t *member);

// One component of a member: an authored value, maybe of a nested prefab, and what to add to its links so that they
// count in the outermost scene.
typedef struct td_piece {
    const td_authored *authored;
    uint32_t shift;
} td_piece;

// A member as it would be spawned. Start from {0}; it can be used again, and `pieces` is released at the end.
typedef struct td_member {
    const char *name;
    uint32_t parent, place; // plus one
    bool removed, disabled;
    const td_scene_node *instance; // the scene's own node, if the member belongs to an instance
    TD_ARRAY(td_piece) pieces;     // one for each component
} td_member;

tide_status td_scene_member(td_heap *heap, const td_scene *scene, uint32_t index, td_member *member);

// Sets `present[member]` for each member that is spawned. Removing a member also removes the parts beneath it.
tide_status td_scene_presence(td_heap *heap, const td_scene *scene, bool *present);

// Lists the members with siblings in the order that a load attaches them: by number, but for those with a "$place".
tide_status td_scene_sibling_order(td_heap *heap, const td_scene *scene, const bool *present, uint32_t *order);

// The number of members that a node stands for.
static inline uint32_t td_node_size(const td_scene_node *node) { return node->prefab ? node->prefab->size : 1; }

// Either may be NULL.
static inline bool td_same_name(const char *a, const char *b) { return a && b ? strcmp(a, b) == 0 : a == b; }

// Whether the member lacks the type, and a load would add it because the member's components require it. With `entity`,
// only the components that this entity still has count.
tide_status td_member_implies(tide_world *world, const td_member *member, tide_entity entity, tide_type_id type,
                              bool *implied);

// NULL if the member lacks it.
const td_piece *td_member_piece(const td_member *member, tide_type_id type);

#endif
