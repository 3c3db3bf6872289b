// The ordered tree of entities. Each slot has a *node*, whose links are slots, with zero for none.
//
//         +--first-- parent --last--+
//         v                         v
//       child  <--previous/next-->  child       each child also links to its `parent`
//
// validate.c checks that the links agree in both directions, that a root has no siblings, and that an entity in the
// tree is alive and has TD_EXTRA.
#ifndef TIDE_STORAGE_TREE_H
#define TIDE_STORAGE_TREE_H

#include "storage/sparse.h"

typedef struct td_node {
    uint32_t parent, first, last, next, previous;
} td_node;

typedef struct td_tree {
    td_sparse nodes;
    uint64_t changes; // how many links have been made or broken
} td_tree;

// All zero for a slot that is not in the tree.
static inline td_node td_tree_node(const td_tree *tree, uint32_t slot) {
    const td_node *node = td_sparse_find(&tree->nodes, slot, sizeof *node);
    return node ? *node : (td_node){0};
}

// Makes `child` the last child of `parent`, which is not in its subtree.
tide_status td_tree_attach(td_heap *heap, td_tree *tree, uint32_t child, uint32_t parent);
void td_tree_detach(td_tree *tree, uint32_t child);

// The slot after `slot` in the subtree of `root`, parents first; zero at the end.
uint32_t td_tree_next(const td_tree *tree, uint32_t root, uint32_t slot);

// Whether `slot` is `root` or lies below it.
bool td_tree_contains(const td_tree *tree, uint32_t root, uint32_t slot);

#endif
