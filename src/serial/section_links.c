// The section for links. The tree's are copied here too, but saved in the fixed section of section_tree.c.
#include "reflect/value.h"
#include "serial/sections.h"
#include "storage/link_order.h"

enum { LEAST_RELATION = 8, LEAST_STORED_LINK = 8 }; // bytes in a save

static tide_status copy_large_table(td_heap *heap, td_lookup *to, const td_lookup *from) {
    if (!from->count) return TIDE_OK;
    to->slots = td_alloc(heap, from->capacity * sizeof *to->slots);
    if (!to->slots) return TIDE_NO_MEMORY;
    memcpy(to->slots, from->slots, from->capacity * sizeof *to->slots);
    to->count = from->count;
    to->capacity = from->capacity;
    return TIDE_OK;
}

// Blocks, positions and rows stay as they were. `donor` may be NULL.
static tide_status copy_link_index(td_copy *copy, td_links *to, const td_links *from, td_links *donor) {
    for (td_side side = TD_TARGETS; side <= TD_SOURCES; side++)
        TD_TRY(td_copy_sparse(copy, &to->headers[side], &from->headers[side], donor ? &donor->headers[side] : NULL,
                              sizeof(td_link_header)));
    TD_TRY(TD_COPY_ARRAY(copy, to->others, from->others, donor ? &donor->others : NULL));
    TD_TRY(TD_COPY_ARRAY(copy, to->cells, from->cells, donor ? &donor->cells : NULL));
    TD_TRY(copy_large_table(copy->to.state->heap, &to->large, &from->large));
    memcpy(to->free_blocks, from->free_blocks, sizeof to->free_blocks);
    to->count = from->count;
    return from->values ? td_copy_pool(copy, to->values, from->values, donor ? donor->values : NULL) : TIDE_OK;
}

// A transaction's backup shares the types, and keeps the options that the index has.
static tide_status copy_relation(td_copy *copy, const td_links *from) {
    td_state *state = copy->to.state;
    const tide_type *type = td_copy_type(copy, from->values->type);
    td_link_options options = copy->to.types ? td_link_options_of(type) : from->options;
    TD_TRY(td_state_add_relation(state, td_links_new(state->heap, type, options)));
    td_links *to = td_links_of(state, type->id), *donor = NULL;
    if (options.symmetric != from->options.symmetric) return td_links_convert(state->heap, to, from);
    if (options.exclusive && !from->options.exclusive)
        TD_TRY(td_links_require_exclusive(state->heap, from, type->name));
    if (copy->donor.state) donor = td_links_of(copy->donor.state, td_registry_find(copy->donor.types, type->name));
    return copy_link_index(copy, to, from, donor);
}

static tide_status copy_relations(td_copy *copy) {
    const td_state *from = copy->from, *donor = copy->donor.state;
    if (from->tree->count) TD_TRY(copy_link_index(copy, copy->to.state->tree, from->tree, donor ? donor->tree : NULL));
    for (size_t i = 1; i < from->relations.count; i++)
        if (from->relations.items[i]->count) TD_TRY(copy_relation(copy, from->relations.items[i]));
    return td_state_reserve_doomed(copy->to.state, 0);
}

static bool is_saved_relation(const td_links *links) {
    return links->count && links->values && !td_struct_transient(links->values->type);
}

static size_t count_saved_relations(const td_state *state) {
    size_t count = 0;
    for (size_t i = 0; i < state->relations.count; i++) count += is_saved_relation(state->relations.items[i]);
    return count;
}

static bool has_saved_relations(const td_state *state) { return count_saved_relations(state) > 0; }

typedef struct link_writer {
    td_saver *saver;
    const td_links *links;
    const td_codec *codec;
} link_writer;

static tide_status write_link(void *context, td_link link) {
    const link_writer *self = context;
    td_writer *writer = &self->saver->writer;
    td_write_u32(writer, td_slot(link.source));
    td_write_u32(writer, td_slot(link.target));
    tide_status status = td_encode(writer, self->codec, td_link_value(self->links, link.row), 1, NULL);
    if (status == TIDE_OK) return status;
    return td_fail(self->saver->heap, status, "%s (in the link from entity %llu to entity %llu)",
                   self->saver->heap->message, (unsigned long long)link.source, (unsigned long long)link.target);
}

// A save has `symmetric` in its type table. A hash has no table, and the same cells mean other links with it.
static tide_status write_relations(td_saver *saver) {
    const td_state *state = saver->state;
    td_write_count(&saver->writer, count_saved_relations(state));
    for (size_t i = 0; i < state->relations.count; i++) {
        link_writer self = {saver, state->relations.items[i], NULL};
        if (!is_saved_relation(self.links)) continue;
        TD_TRY(td_save_codec(saver, self.links->values->type, &self.codec));
        td_save_type(saver, self.links->values->type);
        if (saver->codecs.hashing) td_write_u8(&saver->writer, self.links->options.symmetric);
        td_write_count(&saver->writer, self.links->count);
        TD_TRY(td_links_in_order(saver->heap, self.links, write_link, &self));
    }
    return TIDE_OK;
}

static tide_status read_link(td_loader *loader, td_column *column, td_links *links) {
    uint32_t from = td_read_owner(loader), to = td_read_owner(loader);
    TD_TRY(loader->reader.status);
    tide_entity source = td_entity_at(&loader->state->entities, from);
    tide_entity target = td_entity_at(&loader->state->entities, to);
    if (td_links_find(links, source, target) != TD_NO_CELL)
        return td_read_fail(&loader->reader, "%s links slot %lu to slot %lu twice", column->type->name,
                            (unsigned long)from, (unsigned long)to);
    td_spare value;
    TD_TRY(td_spare_open(&value, column->type));
    tide_status status = td_column_read(column, value.value, 1);
    if (status == TIDE_OK) {
        status = td_links_prepare(loader->heap, links, source, target, value.value);
        tide_value_destroy(column->type, value.value);
    }
    td_spare_close(&value);
    if (status == TIDE_OK) td_links_commit(loader->heap, links, source, target);
    return status;
}

// Fills `saved` with the links as they were saved, and then gives them the options that the relation has now.
static tide_status read_relation(td_loader *loader, td_column *column, td_links *saved) {
    td_link_options options = td_link_options_of(column->type);
    for (size_t left = td_read_count(&loader->reader, LEAST_STORED_LINK); left; left--)
        TD_TRY(read_link(loader, column, saved));
    TD_TRY(loader->reader.status);
    if (options.exclusive) TD_TRY(td_links_require_exclusive(loader->heap, saved, column->type->name));
    td_links *links = td_state_links(loader->state, column->type);
    if (!links) return TIDE_NO_MEMORY;
    if (links->count) return td_read_fail(&loader->reader, "the links of %s are there twice", column->type->name);
    if (options.symmetric != saved->options.symmetric) return td_links_convert(loader->heap, links, saved);
    td_links empty = *links;
    *links = *saved;
    links->options = options;
    *saved = empty;
    return TIDE_OK;
}

static tide_status read_relations(td_loader *loader) {
    for (size_t left = td_read_count(&loader->reader, LEAST_RELATION); left; left--) {
        td_column column;
        td_links *saved = NULL;
        tide_status status = td_column_open_relation(loader, &column);
        if (status == TIDE_OK) {
            td_link_options options = {.symmetric = column.stored->type->attributes.symmetric};
            saved = td_links_new(loader->heap, column.type, options);
            status = saved ? read_relation(loader, &column, saved) : TIDE_NO_MEMORY;
        }
        td_links_free(loader->heap, saved);
        td_column_close(&column);
        TD_TRY(status);
    }
    TD_TRY(loader->reader.status);
    return td_state_reserve_doomed(loader->state, 0);
}

const td_state_section td_links_section = {copy_relations, write_relations, read_relations,
                                           .hashed = true, .name = "links", .present = has_saved_relations,
                                           .needed = true};
