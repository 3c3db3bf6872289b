// Walks over the tree, which is the links of ChildOf: a child is a source, and its parent is its one target. A child's
// list of targets never leaves its header.
#ifndef TIDE_STORAGE_TREE_H
#define TIDE_STORAGE_TREE_H

#include "storage/links.h"

// Zero for a root.
static inline tide_entity td_tree_parent(const td_links *tree, uint32_t slot) {
    const td_link_header *header = td_link_header_of(tree, TD_TARGETS, slot);
    return header ? header->only : 0;
}

static inline tide_entity td_tree_next_sibling(const td_links *tree, uint32_t slot) {
    const td_link_header *header = td_link_header_of(tree, TD_TARGETS, slot);
    if (!header || !header->only) return 0;
    td_link_list siblings = td_link_list_of(tree, TD_SOURCES, td_slot(header->only));
    uint32_t at = td_link_skip(siblings, header->cell.twin + 1);
    return at < siblings.used ? siblings.others[at] : 0;
}

// The slot after `slot` in the subtree of `root`, parents first; zero at the end.
static inline uint32_t td_tree_next(const td_links *tree, uint32_t root, uint32_t slot) {
    tide_entity next = td_links_first(tree, TD_SOURCES, slot);
    while (!next && slot != root) {
        next = td_tree_next_sibling(tree, slot);
        slot = td_slot(td_tree_parent(tree, slot));
    }
    return td_slot(next);
}

// Whether `slot` is `root` or lies below it.
//
// Climbing from `slot` alone would make building a deep chain quadratic. So the subtree is walked alongside the climb:
// if `slot` is in it, the climb ends first. The cost is the smaller of the depth and the subtree's size.
static inline bool td_tree_contains(const td_links *tree, uint32_t root, uint32_t slot) {
    for (uint32_t below = root; slot && below; below = td_tree_next(tree, root, below)) {
        if (slot == root) return true;
        slot = td_slot(td_tree_parent(tree, slot));
    }
    return false;
}

// td_links_prepare and td_links_commit at once, for a child that has no parent.
tide_status td_tree_attach(td_heap *heap, td_links *tree, tide_entity child, tide_entity parent);

// Removes a child's link without closing its gap, for a parent that is losing all of its children from first to last.
// Returns the next sibling. Until that is zero, the parent's list may be used only through this call.
tide_entity td_tree_shed(td_links *tree, uint32_t child);

#endif
