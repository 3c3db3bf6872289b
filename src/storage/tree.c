#include "storage/tree.h"

static td_node *node_at(td_tree *tree, uint32_t slot) { return td_sparse_at(&tree->nodes, slot, sizeof(td_node)); }

tide_status td_tree_attach(td_heap *heap, td_tree *tree, uint32_t child, uint32_t parent) {
    td_node *node = td_sparse_ensure(heap, &tree->nodes, child, sizeof *node);
    td_node *above = td_sparse_ensure(heap, &tree->nodes, parent, sizeof *node);
    if (!node || !above) return TIDE_NO_MEMORY;
    td_tree_detach(tree, child);
    node->parent = parent;
    node->previous = above->last;
    *(above->last ? &node_at(tree, above->last)->next : &above->first) = child;
    above->last = child;
    tree->changes++;
    return TIDE_OK;
}

void td_tree_detach(td_tree *tree, uint32_t child) {
    td_node *node = td_sparse_find(&tree->nodes, child, sizeof *node);
    if (!node || !node->parent) return;
    td_node *above = node_at(tree, node->parent);
    *(node->previous ? &node_at(tree, node->previous)->next : &above->first) = node->next;
    *(node->next ? &node_at(tree, node->next)->previous : &above->last) = node->previous;
    node->parent = node->next = node->previous = 0;
    tree->changes++;
}

uint32_t td_tree_next(const td_tree *tree, uint32_t root, uint32_t slot) {
    td_node node = td_tree_node(tree, slot);
    if (node.first) return node.first;
    while (slot != root && !node.next) {
        slot = node.parent;
        node = td_tree_node(tree, slot);
    }
    return slot == root ? 0 : node.next;
}

// Climbing from `slot` alone would make building a deep chain quadratic. So the subtree is walked alongside the climb:
// if `slot` is in it, the climb ends first. The cost is the smaller of the depth and the subtree's size.
bool td_tree_contains(const td_tree *tree, uint32_t root, uint32_t slot) {
    for (uint32_t below = root; slot && below; below = td_tree_next(tree, root, below)) {
        if (slot == root) return true;
        slot = td_tree_node(tree, slot).parent;
    }
    return false;
}
