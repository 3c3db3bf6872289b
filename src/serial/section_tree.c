// The sections for the tree of parents and children, and for entities' names.
#include "serial/sections.h"
#include "serial/walks.h"

enum { LEAST_LINK = 8, LEAST_NAME = 8 }; // bytes in a save

// Parents come first, so that a reader rules out cycles by taking only children that are new to it.
static void walk_tree(td_writer *writer, const td_links *tree) {
    for (uint32_t root = 0; (root = td_paged_next(&tree->headers[TD_SOURCES], root));) {
        if (td_tree_parent(tree, root)) continue;
        for (uint32_t slot = root; (slot = td_tree_next(tree, root, slot));) {
            td_write_u32(writer, slot);
            td_write_u32(writer, td_slot(td_tree_parent(tree, slot)));
        }
    }
}

static tide_status write_tree(td_saver *saver) {
    td_write_count(&saver->writer, saver->state->tree->count);
    walk_tree(&saver->writer, saver->state->tree);
    return TIDE_OK;
}

static tide_status read_tree(td_loader *loader) {
    td_links *tree = loader->state->tree;
    const td_entities *entities = &loader->state->entities;
    for (size_t left = td_read_count(&loader->reader, LEAST_LINK); left; left--) {
        uint32_t child = td_read_owner(loader), parent = td_read_owner(loader);
        if (!child || !parent || child == parent || td_links_any(tree, TD_TARGETS, child) ||
            td_links_any(tree, TD_SOURCES, child))
            return td_read_fail(&loader->reader, "slot %lu is in the tree twice", (unsigned long)child);
        TD_TRY(
            td_links_prepare(loader->heap, tree, td_entity_at(entities, child), td_entity_at(entities, parent), NULL));
        td_links_commit(loader->heap, tree, td_entity_at(entities, child), td_entity_at(entities, parent));
    }
    TD_TRY(loader->reader.status);
    return td_state_reserve_doomed(loader->state, 0);
}

// section_links.c copies the tree with the other relations.
const td_state_section td_tree_section = {NULL, write_tree, read_tree, .hashed = true};

static tide_status copy_names(td_copy *copy) {
    td_state *to = copy->to.state;
    const td_state *from = copy->from;
    for (uint32_t slot = from->names.oldest; slot; slot = td_name_of(&from->names, slot)->newer)
        TD_TRY(td_name_set(to->heap, &to->names, slot, td_name_of(&from->names, slot)->text));
    return TIDE_OK;
}

static tide_status write_names(td_saver *saver) {
    td_writer *writer = &saver->writer;
    const td_names *names = &saver->state->names;
    size_t count = 0;
    for (uint32_t slot = names->oldest; slot; slot = td_name_of(names, slot)->newer) count++;
    td_write_count(writer, count);
    for (uint32_t slot = names->oldest; slot; slot = td_name_of(names, slot)->newer) {
        td_write_u32(writer, slot);
        td_write_text(writer, td_name_of(names, slot)->text);
    }
    return TIDE_OK;
}

static tide_status read_names(td_loader *loader) {
    td_reader *reader = &loader->reader;
    td_names *names = &loader->state->names;
    for (size_t left = td_read_count(reader, LEAST_NAME); left && reader->status == TIDE_OK; left--) {
        uint32_t slot = td_read_owner(loader);
        char *text = td_read_text(reader);
        if (td_name_of(names, slot)) td_read_fail(reader, "slot %lu has two names", (unsigned long)slot);
        if (reader->status == TIDE_OK) td_read_check(reader, td_name_set(loader->heap, names, slot, text ? text : ""));
        td_text_free(loader->heap, text);
    }
    return reader->status;
}

const td_state_section td_names_section = {copy_names, write_names, read_names, .hashed = true};
