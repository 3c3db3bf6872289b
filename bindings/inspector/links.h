// Links that are kept outside the world, to be made again by an undo.
#ifndef TIDE_INSPECTOR_LINKS_H
#define TIDE_INSPECTOR_LINKS_H

#include "undo.h"

// The declared relation after `relation`; zero starts and ends the walk.
tide_type_id ti_next_relation(const tide_world *world, tide_type_id relation);

// Adds a copy of a link, which must exist, to the entry.
bool ti_keep_link(ti_request *request, ti_undo *undo, tide_entity source, tide_type_id relation, tide_entity target);

// Keeps the links of an exclusive relation that the request's new link would replace.
bool ti_keep_displaced_links(ti_request *request, ti_undo *undo);

// Makes those of the entry's links whose ends are alive.
bool ti_relink(ti_request *request, const ti_undo *undo);

// Gives a child its parent, and the place before `sibling` if that is a child of the same parent. Otherwise it is last.
bool ti_set_parent_before(ti_request *request, tide_entity child, tide_entity parent, tide_entity sibling);

#endif
