// Lists links in an order in which making them again gives every entity's lists the order that they have now.
//
// Links only join the ends of lists, so the order in which they were made is one such order. It is not kept, because it
// is not state: the one found here depends on the lists alone, so equal lists give equal saves and hashes.
#ifndef TIDE_STORAGE_LINK_ORDER_H
#define TIDE_STORAGE_LINK_ORDER_H

#include "storage/links.h"

// `visit` may remove no link, and may add none to a list that is being merged.
typedef tide_status (*td_link_fn)(void *context, td_link link);

// Visits each link once.
tide_status td_links_in_order(td_heap *heap, const td_links *links, td_link_fn visit, void *context);

// Visits each link that has a source in a group of entities, and keeps the order of those entities' targets.
tide_status td_links_of_group(td_heap *heap, const td_links *links, const tide_entity *group, size_t count,
                              td_link_fn visit, void *context);

// Fills `to`, which is empty, with the links of `from`. Their values are converted if the types differ. TIDE_INVALID if
// the links break the options of `to`. A symmetric link becomes two that are not, and two that agree become one.
tide_status td_links_convert(td_heap *heap, td_links *to, const td_links *from);

// TIDE_INVALID, with a message, if some entity has several targets.
tide_status td_links_require_exclusive(td_heap *heap, const td_links *links, const char *name);

#endif
