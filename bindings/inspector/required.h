// The components that come with others. An undo must take away those that its edit brought, and bring none itself.
#ifndef TIDE_INSPECTOR_REQUIRED_H
#define TIDE_INSPECTOR_REQUIRED_H

#include "request.h"

// Appends to an array of tide_type_id the components that adding these to the entity would bring, in that order.
bool ti_list_required(ti_request *request, tide_entity entity, const tide_component *components, size_t count,
                      tide_bytes *brought);

// Removes the listed components, but not one that another of the entity's components requires.
bool ti_remove_required(ti_request *request, tide_entity entity, const tide_bytes *brought);

// Sets these components, and removes any that they bring with them.
bool ti_set_exactly(ti_request *request, tide_entity entity, const tide_component *components, size_t count);

#endif
