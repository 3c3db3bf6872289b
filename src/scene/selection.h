// The selection is what goes into a scene that is being written: which entities, in what order, and which of them are
// folded into instances. library.h defines item, node, member and part.
#ifndef TIDE_SCENE_SELECTION_H
#define TIDE_SCENE_SELECTION_H

#include "scene/cache.h"
#include "json/output.h"

// A version of a prefab that has instances in the scene.
typedef struct td_prefab_file {
    const char *origin;    // the path as entities remember it
    uint32_t digest;       // and its text
    uint32_t version;      // of that text; zero if the world does not have it, as after a binary load
    const char *name;      // the path as the scene gives it
    const td_scene *scene; // as the instances were made from it; NULL if they are saved in full
} td_prefab_file;

// The entities that one item stands for. They are compared with `base`, which is the prefab for a new item, and the
// scene being edited for an item that its text has already.
typedef struct td_instance {
    const td_scene *prefab;     // gives the names of its parts
    const char *name;           // of the prefab, in an item that is still to be written
    tide_entity *members;       // zero where one is not in the scene; NULL if they are saved in full
    uint32_t size;              // of `members`
    const td_scene *base;       // has them as its members
    uint32_t first;             // from this one on
    const tide_entity *targets; // what links to the members of `base` lead to
} td_instance;

typedef struct td_selected {
    uint32_t rank;     // its position in load order plus one; zero if it is not selected
    uint32_t instance; // plus one
    uint32_t member;   // of that instance
    uint32_t node;     // in the text being edited, whose first entity this is, plus one
    uint32_t place;    // the "$place" that it needs, plus one
    uint32_t label;    // decides its id; see write.c
} td_selected;

// Start with `library` set and the rest zero.
typedef struct td_selection {
    td_library library;
    td_selected *by_slot; // by slot
    size_t slot_count;
    TD_ARRAY(tide_entity) items; // of "entities": each after its older siblings
    TD_ARRAY(td_instance) instances;
    TD_ARRAY(td_prefab_file) files;
    td_lookup by_origin; // a file plus one
    td_member member;
} td_selection;

// Call list, fold and rank, in that order. Before folding, an editor adds the items that its text has already. Before
// ranking, it may reorder `items`.

// Selects the entities and their descendants, or the whole world if `entities` is NULL.
tide_status td_selection_list(td_selection *selection, const tide_entity *entities, size_t count);

// Leaves one item for each instance. `path` is where the scene will be saved, or NULL.
tide_status td_selection_fold(td_selection *selection, const char *path);

// Ranks entities in the order that a load will spawn them, and gives a "$place" to the parts that need one.
tide_status td_selection_rank(td_selection *selection);
void td_selection_free(td_selection *selection);

// Adds an instance. Members that are not selected, or that belong to another item, are set to zero.
tide_status td_selection_add(td_selection *selection, td_instance instance);

// Sets `selection->member` to what a load would make of one member of the instance.
static inline tide_status td_selection_describe(td_selection *selection, const td_instance *instance, uint32_t index) {
    return td_scene_member(selection->library.heap, instance->base, instance->first + index, &selection->member);
}

// Whether the entity has another parent than `selection->member` gives it.
bool td_selection_moved(const td_selection *selection, const td_instance *instance, tide_entity entity);

// For a part that is not in the scene, and that `selection->member` describes: whether a load would leave it out
// already.
bool td_selection_lacks(const td_selection *selection, const td_instance *instance);

// An entity cannot be saved as an instance if it has no parent, but the prefab would give it one of its own parts.
tide_status td_selection_may_root(td_selection *selection, const td_scene *prefab, tide_entity root, bool *may);

// NULL unless the entity is in the scene.
static inline td_selected *td_selected_of(const td_selection *selection, tide_entity entity) {
    if (!td_record_of(&selection->library.world->state.entities, entity)) return NULL;
    return selection->by_slot[td_slot(entity)].rank ? &selection->by_slot[td_slot(entity)] : NULL;
}

// The instance that the entity is saved in, or NULL if it is saved in full.
static inline const td_instance *td_instance_of(const td_selection *selection, const td_selected *entry) {
    const td_instance *instance = entry && entry->instance ? &selection->instances.items[entry->instance - 1] : NULL;
    return instance && instance->members ? instance : NULL;
}

// The entity's parent, or zero if that is not selected.
static inline tide_entity td_selection_parent(const td_selection *selection, tide_entity entity) {
    tide_entity parent = tide_parent(selection->library.world, entity);
    return td_selected_of(selection, parent) ? parent : 0;
}

// Appends what td_scene_find knows a member by, such as "turret/barrel", without quotes.
void td_put_member_name(td_output *out, const td_scene *scene, uint32_t member);

// Whether the member's name finds the same member in `now`, which may be another version. It is left in `scratch`.
bool td_member_name_holds(td_output *scratch, const td_scene *scene, uint32_t member, const td_scene *now);

#endif
