// The links of relations in scenes. An entity lists them among its components, under the relation's name, and the list
// is one authored value, so a patch replaces or removes it whole.
//
//     "Likes": ["bob", { "target": "eve", "value": { "amount": 2 } }]
//
// A symmetric link is listed by the end that was linked first. The other end has it among its targets too, by default
// in its *natural* place: before its own links if the source comes earlier in the scene, and otherwise after them. An
// entity with any other order gives each such link a *placeholder*, { "source": "bob" }.
#ifndef TIDE_SCENE_LINKS_H
#define TIDE_SCENE_LINKS_H

#include "scene/read.h"
#include "scene/write.h"
#include "world/stage.h"

// read_links.c: fills a list that is empty, or that an earlier patch has filled. All the ids are known.
tide_status td_authored_links_read(td_scene_reader *reader, const tide_type *relation, td_authored_links *list,
                                   const td_token *token);

// Refuses a scene that gives an entity two links of a relation that is symmetric and exclusive. The scene is all read,
// and its tree has no cycle.
tide_status td_partners_check(td_scene_reader *reader);

// spawn_links.c

typedef struct td_member_links {
    uint32_t member;
    td_piece piece;
} td_member_links;

// The lists that a spawn has met, in order of member. `entity_of` gives zero for a member that is not spawned.
typedef struct td_link_spawner {
    const td_library *library;
    td_stage *stage;
    tide_entity (*entity_of)(const void *context, uint64_t member);
    const void *context;
    TD_ARRAY(td_member_links) lists;
} td_link_spawner;

tide_status td_spawn_links(const td_link_spawner *spawner);

// write_links.c. A link that leads outside the selection does not count for any of these.

// Whether the entity needs a list of the relation.
bool td_has_listed_links(const td_scene_writer *w, const tide_type *relation, tide_entity entity);

// Whether a load would make something else of `piece`, which may be NULL, than the links that the entity has.
bool td_listed_links_differ(td_scene_writer *w, const tide_type *relation, tide_entity entity,
                            const td_instance *instance, const td_piece *piece);

// Appends the list to `w->values.out`.
void td_write_links(td_scene_writer *w, const tide_type *relation, tide_entity entity);

#endif
