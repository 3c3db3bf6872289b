// The operations that every change of links is made of. links.c has the public calls that are built from them.
#ifndef TIDE_WORLD_LINKS_H
#define TIDE_WORLD_LINKS_H

#include "world/world.h"

// The relation with this id. NULL, with a message, if it is none.
const tide_type *td_require_relation(tide_world *world, tide_type_id relation);

// Checks the relation, and makes its index if it has none.
tide_status td_find_links(tide_world *world, tide_type_id relation, td_links **links);

// Checks that both ends can take a link.
tide_status td_check_ends(tide_world *world, const td_links *links, tide_entity source, tide_entity target);

// As td_links_prepare and td_links_commit, and neither calls observers. The second removes the links that `exclusive`
// rules out, and gives the stored value.
tide_status td_link_prepare(tide_world *world, td_links *links, tide_entity source, tide_entity target,
                            const void *value);
void *td_link_commit(tide_world *world, td_links *links, tide_entity source, tide_entity target);

// Removes the link that has a cell at this position of a list of `entity`, and calls no observer.
void td_link_erase(tide_world *world, td_links *links, td_side side, tide_entity entity, uint32_t at);

// Makes a link that exists the newest at both of its ends, and calls no observer.
tide_status td_link_move_last(tide_world *world, tide_entity source, tide_type_id relation, tide_entity target);

// Removes every link of an entity that is being destroyed, each after its observers. They may finish the entity off.
void td_unlink_dying(tide_world *world, tide_entity entity);

// Tells the remove observers of the links that these new ones would rule out, and then calls `make`, while those are
// still there. `source` is zero for an entity that is yet to be spawned. The observers may have changed anything, so
// `make` checks its arguments again. A link whose observers have run is gone afterwards, even if `make` fails.
typedef struct td_relinking {
    tide_world *world;
    tide_entity source;
    const tide_link_desc *links;
    size_t count;
    tide_status (*make)(struct td_relinking *self);
} td_relinking;

tide_status td_relink(td_relinking *self);

#endif
