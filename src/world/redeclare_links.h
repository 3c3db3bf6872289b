// Brings a relation's links up to the options of its new declaration, in a way that can be taken back.
#ifndef TIDE_WORLD_REDECLARE_LINKS_H
#define TIDE_WORLD_REDECLARE_LINKS_H

#include "world/world.h"

// What the relations were before. Start from zero.
typedef TD_ARRAY(struct td_former_links) td_link_undo;

// For the types that were replaced since the registry's journal had `mark` changes. It fails if links break the new
// options. Call td_links_end_redeclare afterwards in any case, which undoes it all unless `keep` is true.
tide_status td_links_redeclare(tide_world *world, size_t mark, td_link_undo *undo);
void td_links_end_redeclare(tide_world *world, td_link_undo *undo, bool keep);

#endif
