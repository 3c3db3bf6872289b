// What goes into a scene that is being written: which entities, in what order, and which of them as instances.
#ifndef TIDE_SCENE_CENSUS_H
#define TIDE_SCENE_CENSUS_H

#include "scene/shelf.h"
#include "json/output.h"

// A version of a prefab that has instances in the scene.
typedef struct td_prefab_file {
    const char *origin;    // the path as entities remember it
    uint32_t digest;       // and its text
    uint32_t version;      // of that text; zero if the world does not have it, as after a binary load
    const char *name;      // the path as the scene gives it
    const td_scene *scene; // as the instances were made from it; NULL if they are saved in full
} td_prefab_file;

// The entities that one item of "entities" stands for, and what a load would make of them if its text stayed as it is.
// That is the prefab itself for an item that is still to be written, and else a part of the scene being edited.
typedef struct td_instance {
    const td_scene *prefab;     // gives the names of its parts
    const char *name;           // of the prefab, in an item that is still to be written
    tide_entity *members;       // zero where one is not in the scene; NULL if they are saved in full
    uint32_t size;              // of `members`
    const td_scene *base;       // has them as its members
    uint32_t first;             // from this one on
    const tide_entity *targets; // what links to the members of `base` lead to
} td_instance;

typedef struct td_seat {
    uint32_t rank;     // its place among the scene's members plus one; zero if it is not in the scene
    uint32_t instance; // plus one
    uint32_t member;   // of that instance
    uint32_t node;     // that it is the first entity of in the text being edited, plus one
    uint32_t place;    // the "$place" that it needs, plus one
    uint32_t label;    // the writer's
} td_seat;

// Start with `library` set and the rest zero.
typedef struct td_census {
    td_library library;
    td_seat *seats; // by slot
    size_t seat_count;
    TD_ARRAY(tide_entity) items; // of "entities": each after its older siblings
    TD_ARRAY(td_instance) instances;
    TD_ARRAY(td_prefab_file) files;
    td_lookup by_origin; // a file plus one
    td_member member;
} td_census;

// A census is taken in three steps. Between the first two, an editor seats the items that its text has already; and
// before the last it may put `items` in another order.

// With `entities` NULL, the whole world.
tide_status td_census_list(td_census *census, const tide_entity *entities, size_t count);

// Leaves one item for each instance. `path` is where the scene will be saved, or NULL.
tide_status td_census_fold(td_census *census, const char *path);

// Ranks entities in the order that a load will spawn them, and gives places to the parts that need them.
tide_status td_census_rank(td_census *census);
void td_census_free(td_census *census);

// Seats the members that are in the scene and have no seat in another item, and sets the rest to zero.
tide_status td_census_add(td_census *census, td_instance instance);

// Sets `census->member` to what a load would make of one.
static inline tide_status td_census_describe(td_census *census, const td_instance *instance, uint32_t index) {
    return td_scene_member(census->library.heap, instance->base, instance->first + index, &census->member);
}

// Whether the entity has another parent than `census->member` gives it.
bool td_census_moved(const td_census *census, const td_instance *instance, tide_entity entity);

// For a part that is not in the scene, and that `census->member` describes: whether a load would leave it out already.
bool td_census_lacks(const td_census *census, const td_instance *instance);

// Whether an item can stand for the prefab's first entity, which it cannot take from a parent inside the prefab.
tide_status td_census_may_root(td_census *census, const td_scene *prefab, tide_entity root, bool *may);

// NULL unless the entity is in the scene.
static inline td_seat *td_seat_of(const td_census *census, tide_entity entity) {
    if (!td_record_of(&census->library.world->state.entities, entity)) return NULL;
    return census->seats[td_slot(entity)].rank ? &census->seats[td_slot(entity)] : NULL;
}

// NULL unless the entity is saved as part of one.
static inline const td_instance *td_instance_of(const td_census *census, const td_seat *seat) {
    const td_instance *instance = seat && seat->instance ? &census->instances.items[seat->instance - 1] : NULL;
    return instance && instance->members ? instance : NULL;
}

// Zero unless it is in the scene.
static inline tide_entity td_census_parent(const td_census *census, tide_entity entity) {
    tide_entity parent = tide_parent(census->library.world, entity);
    return td_seat_of(census, parent) ? parent : 0;
}

// Appends what td_scene_find knows a member by, such as "turret/barrel", without quotes.
void td_put_member_name(td_output *out, const td_scene *scene, uint32_t member);

// Whether that name, which is left in `scratch`, finds the member in `now` too, which may be another version.
bool td_member_name_holds(td_output *scratch, const td_scene *scene, uint32_t member, const td_scene *now);

#endif
