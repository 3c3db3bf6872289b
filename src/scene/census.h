// What goes into a scene that is being written: which entities, in what order, and which of them as instances.
#ifndef TIDE_SCENE_CENSUS_H
#define TIDE_SCENE_CENSUS_H

#include "scene/library.h"
#include "serial/json/output.h"
#include "world/world.h"

// A prefab as its file is now, which is what a load will find.
typedef struct td_prefab_file {
    const char *origin;    // the path as entities remember it
    const char *name;      // the path as the scene gives it
    const td_scene *scene; // NULL if its instances are saved in full
} td_prefab_file;

typedef struct td_instance {
    td_prefab_file prefab;
    tide_entity *members; // NULL if it is saved in full
    uint32_t found;
} td_instance;

typedef struct td_seat {
    uint32_t rank;     // its place among the scene's members plus one; zero if it is not in the scene
    uint32_t instance; // plus one
    uint32_t member;   // of that instance
    uint32_t label;    // the writer's
} td_seat;

// Start with `library` set and the rest zero.
typedef struct td_census {
    td_library library;
    td_seat *seats; // by slot
    size_t seat_count;
    TD_ARRAY(tide_entity) items; // of "entities": each after its parent and its older siblings
    TD_ARRAY(td_instance) instances;
    TD_ARRAY(td_prefab_file) files;
    td_lookup by_origin; // a file plus one
    td_member member;
} td_census;

// With `entities` NULL, the whole world. `path` is where the scene will be saved, or NULL.
tide_status td_census_take(td_census *census, const tide_entity *entities, size_t count, const char *path);
void td_census_free(td_census *census);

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

// Either may be NULL.
static inline bool td_same_name(const char *a, const char *b) { return a && b ? strcmp(a, b) == 0 : a == b; }

// Appends what td_scene_find knows a member by, such as "turret/barrel", without quotes.
void td_put_member_name(td_output *out, const td_scene *scene, uint32_t member);

#endif
