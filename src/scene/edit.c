// Edits a whole scene: decides which items stay, go, move or are inserted. As for a new file, a dry run first finds out
// which items need an id.
#include "scene/edit.h"

#include "scene/match.h"
#include "scene/read.h"

#define NO_ENTITY (TD_LINK - 1)

static td_selection *selection_of(const td_scene_editor *e) { return &e->writer->selection; }

// Each instance is compared with the version of its prefab that it has taken in, which a restore may have changed.
static tide_status reread_base(td_scene_editor *e, const td_text *text) {
    td_library *library = &selection_of(e)->library;
    td_text now = *text;
    now.prefabs.items = td_library_alloc(&selection_of(e)->library, text->prefabs.count, sizeof(uint32_t));
    if (!now.prefabs.items) return TIDE_NO_MEMORY;
    for (size_t i = 0; i < text->prefabs.count; i++)
        now.prefabs.items[i] = td_instance_version(library->world, e->scene_file ? e->scene_file->roots.items[i] : 0,
                                                   text->prefabs.items[i]);
    library->keeps_positions = true;
    return td_scene_reread(library, &now, &e->base);
}

static tide_status find_members(td_scene_editor *e, tide_entity instance) {
    tide_world *world = e->writer->world;
    const td_scene *base = e->base;
    size_t size = selection_of(e)->slot_count * sizeof(td_member_list);
    bool has_instances = instance || base->height;
    td_member_list *lists = has_instances ? td_alloc_zero(&world->heap, size) : NULL;
    if (has_instances && !lists) return TIDE_NO_MEMORY;
    if (instance) lists[td_slot(instance)] = (td_member_list){e->members, base->size};
    for (size_t i = 0; !instance && i < base->nodes.count; i++) {
        const td_scene_node *node = &base->nodes.items[i];
        tide_entity root = e->scene_file->roots.items[i];
        if (!node->prefab)
            e->members[node->first] = root;
        else if (lists && td_instance_origin_in(world, root, node->prefab->version))
            lists[td_slot(root)] = (td_member_list){e->members + node->first, node->prefab->size};
    }
    if (lists) td_member_lists_fill(world, lists);
    td_free(&world->heap, lists, size);
    return TIDE_OK;
}

static void lose_links(td_scene_editor *e, const td_scene_node *node) {
    for (uint32_t i = 0; i < td_node_size(node); i++) e->targets[node->first + i] = NO_ENTITY;
}

// An item stays if its first entity is in the scene.
static tide_status select_items(td_scene_editor *e) {
    td_selection *selection = selection_of(e);
    const td_scene *base = e->base;
    for (uint32_t i = 0; i < base->nodes.count; i++) {
        const td_scene_node *node = &base->nodes.items[i];
        td_selected *entry = td_selected_of(selection, e->members[node->first]);
        bool stays = entry && !entry->node;
        if (stays && node->prefab)
            TD_TRY(td_selection_may_root(selection, node->prefab, e->members[node->first], &stays));
        if (stays)
            entry->node = i + 1;
        else
            e->members[node->first] = 0;
    }
    for (uint32_t i = 0; i < base->nodes.count; i++) {
        const td_scene_node *node = &base->nodes.items[i];
        if (e->members[node->first] && node->prefab) TD_TRY(td_selection_add(selection, td_edit_subject(e, i)));
        memcpy(e->targets + node->first, e->members + node->first, td_node_size(node) * sizeof(tide_entity));
        if (!e->members[node->first]) lose_links(e, node);
    }
    return TIDE_OK;
}

// Siblings load in the order of their items, so an item that lies before an older sibling's must move. Moved and new
// items are inserted after the item that precedes them in the tree, and new roots at the end. For each parent's slot,
// `after` holds the number of nodes that must come before its next child.
static tide_status find_insertions(td_scene_editor *e, uint32_t *after, bool *moved) {
    td_selection *selection = selection_of(e);
    uint32_t previous = 0;
    for (size_t i = 0; i < selection->items.count; i++) {
        tide_entity entity = selection->items.items[i], parent = td_selection_parent(selection, entity);
        uint32_t node = selection->by_slot[td_slot(entity)].node, least = parent ? after[td_slot(parent)] : 0;
        if (node > least) {
            previous = node;
        } else {
            if (!parent) previous = (uint32_t)e->base->nodes.count;
            if (previous < least) previous = least;
            if (node) moved[node - 1] = true;
            td_key insertion = {.rank = previous, .integer = (int64_t)i};
            if (!TD_PUSH(selection->library.heap, e->insertions, insertion)) return TIDE_NO_MEMORY;
        }
        if (parent) after[td_slot(parent)] = previous;
    }
    td_keys_sort(&e->insertions);
    return TIDE_OK;
}

static void list_item(td_scene_editor *e, tide_entity *order, tide_entity entity, bool moved) {
    uint32_t node = selection_of(e)->by_slot[td_slot(entity)].node;
    if (node && node - 1 != e->sources.count && e->base->extents.items[node - 1].linked_by_place)
        lose_links(e, &e->base->nodes.items[node - 1]);
    order[e->sources.count] = entity;
    e->sources.items[e->sources.count++] = (td_item_source){node, moved};
}

// Puts the items of the selection in the order of the new text.
static tide_status order_items(td_scene_editor *e) {
    td_selection *selection = selection_of(e);
    size_t count = e->base->nodes.count, next = 0;
    uint32_t *after = td_library_alloc(&selection_of(e)->library, selection->slot_count, sizeof *after);
    bool *moved = td_library_alloc(&selection_of(e)->library, count, sizeof *moved);
    tide_entity *order = td_library_alloc(&selection_of(e)->library, selection->items.count, sizeof *order);
    if (!after || !moved || !order || !TD_RESERVE(selection->library.heap, e->sources, selection->items.count))
        return TIDE_NO_MEMORY;
    TD_TRY(find_insertions(e, after, moved));
    for (size_t node = 0; node <= count; node++) {
        for (; next < e->insertions.count && e->insertions.items[next].rank == node; next++)
            list_item(e, order, selection->items.items[e->insertions.items[next].integer], true);
        tide_entity entity = node < count ? e->members[e->base->nodes.items[node].first] : 0;
        if (entity && !moved[node]) list_item(e, order, entity, false);
    }
    if (selection->items.count) memcpy(selection->items.items, order, selection->items.count * sizeof *order);
    return TIDE_OK;
}

tide_status td_style_near(td_style *style, const td_scene *scene, td_parser *parser, size_t node) {
    const size_t nodes[] = {0, node};
    *style = td_style_of(&scene->source, scene->outline.items[0].at);
    for (size_t i = !node; i < 2 && node < scene->nodes.count; i++) {
        TD_TRY(td_parse(parser, scene->extents.items[nodes[i]].at, scene->extents.items[nodes[i]].end));
        td_style_learn(style, &scene->source, parser->tokens.items, TD_ENTITY_DEPTH);
    }
    return TIDE_OK;
}

static bool look_near(td_scene_editor *e, size_t node) {
    td_output_check(&e->values.out, td_style_near(&e->values.style, e->base, &e->parser, node));
    return e->values.out.status == TIDE_OK;
}

static void put_old_item(td_scene_editor *e, uint32_t node) {
    const td_extent *extent = &e->base->extents.items[node];
    tide_entity entity = e->members[e->base->nodes.items[node].first];
    td_style around = e->values.style;
    if (!e->changed[node] && !selection_of(e)->by_slot[td_slot(entity)].label)
        td_put_range(&e->values.out, &e->base->source, extent->at, extent->end);
    else if (look_near(e, node))
        td_edit_item(e, node, e->parser.tokens.items);
    e->values.style = around;
}

static void put_new_item(td_scene_editor *e, tide_entity entity, bool own_line) {
    td_write_item(e->writer, entity);
    td_editor_put(&e->values, &e->writer->out, TD_ENTITY_DEPTH, own_line);
}

static void edit_entities(td_scene_editor *e, const td_token *array, bool breaks, td_comments *comments) {
    static const td_source EMPTY = {.text = "[]", .length = 2};
    const td_selection *selection = selection_of(e);
    size_t passed = 0, inserted = 0, styled = 0;
    td_splice splice;
    td_splice_open(&splice, &e->values.out, array ? &e->base->source : &EMPTY, &e->values.style, array ? array->at : 0,
                   array ? array->end : EMPTY.length, breaks);
    for (size_t i = 0; i <= selection->items.count && e->values.out.status == TIDE_OK; i++) {
        td_item_source from = i < selection->items.count ? e->sources.items[i] : (td_item_source){0};
        size_t before = from.node ? from.node - 1 : e->base->nodes.count;
        if (from.moved) before = e->insertions.items[inserted++].rank;
        for (; passed < before; passed++) {
            const td_extent *extent = &e->base->extents.items[passed];
            if (e->members[e->base->nodes.items[passed].first])
                comments[passed] = td_splice_take(&splice, extent->at, extent->end);
            else
                td_splice_drop(&splice, extent->at, extent->end);
        }
        if (from.moved && before > styled + 1) look_near(e, styled = before - 1);
        if (from.node && !from.moved) {
            td_splice_keep(&splice, e->base->extents.items[passed].at, e->base->extents.items[passed].end);
            passed++;
        } else if (from.moved) {
            td_splice_add_taken(&splice, from.node ? comments[from.node - 1] : (td_comments){0});
        }
        if (from.node)
            put_old_item(e, from.node - 1);
        else if (from.moved)
            put_new_item(e, selection->items.items[i], splice.own_line);
    }
    td_splice_close(&splice);
}

static tide_status dry_run(td_scene_editor *e) {
    const td_selection *selection = selection_of(e);
    td_output *out = &e->values.out;
    const td_token *resources = td_token_member(e->base->outline.items, "resources");
    e->values.dry_run = true;
    for (size_t i = 0; i < selection->items.count && out->status == TIDE_OK; i++) {
        uint32_t node = e->sources.items[i].node;
        if (node) e->changed[node - 1] = td_item_differs(e, node - 1);
        if (node && e->changed[node - 1]) put_old_item(e, node - 1);
        if (!node) put_new_item(e, selection->items.items[i], false);
        out->bytes.length = 0;
    }
    if (td_resources_differ(e)) td_edit_resources(e, resources, false);
    out->bytes.length = 0;
    e->values.dry_run = false;
    TD_TRY(out->status);
    return td_writer_choose_ids(e->writer);
}

static void edit_outline(td_scene_editor *e, td_comments *comments) {
    const td_source *source = &e->base->source;
    const td_token *top = e->base->outline.items;
    bool resources = td_resources_differ(e), adds_resources = resources && !td_token_member(top, "resources");
    td_splice splice;
    td_put_range(&e->values.out, source, 0, top->at);
    td_edit_open(e, &splice, top, true);
    TD_EACH_KEY(key, top) {
        if (adds_resources && td_token_is(key, "entities")) {
            td_splice_add_key(&splice, "resources");
            td_edit_resources(e, NULL, splice.own_line);
            adds_resources = false;
        }
        td_splice_keep_key(&splice, key);
        if (td_token_is(key, "entities"))
            edit_entities(e, key + 1, splice.own_line, comments);
        else if (resources && td_token_is(key, "resources"))
            td_edit_resources(e, key + 1, splice.own_line);
        else
            td_put_range(&e->values.out, source, key[1].at, key[1].end);
    }
    if (adds_resources) {
        td_splice_add_key(&splice, "resources");
        td_edit_resources(e, NULL, splice.own_line);
    }
    if (!td_token_member(top, "entities") && e->sources.count) {
        td_splice_add_key(&splice, "entities");
        edit_entities(e, NULL, splice.own_line, comments);
    }
    td_splice_close(&splice);
    td_put_range(&e->values.out, source, top->end, source->length);
}

// Reads a link in the old text, which the editor needs for maps whose keys are entities.
static tide_status read_link(void *context, const td_token *token, const td_trail *trail, uint32_t *member) {
    const td_scene_editor *e = context;
    (void)trail;
    return td_scene_link(e->base, e->instance, token->text, token->length, member) ? TIDE_OK : TIDE_ABSENT;
}

tide_status td_edit_scene(td_scene_editor *e, const td_text *text, tide_entity root, const char *path) {
    td_scene_writer *w = e->writer;
    e->text.heap = e->values.out.heap = &w->world->heap;
    TD_TRY(reread_base(e, text));
    const td_scene *base = w->edited = e->base;
    e->parser.source = &base->source;
    e->values.reader = (td_value_reader){.source = &base->source, .link = read_link, .context = e};
    e->values.writer = &w->values;
    e->members = td_library_alloc(&selection_of(e)->library, base->size, sizeof *e->members);
    e->targets = td_library_alloc(&selection_of(e)->library, base->size, sizeof *e->targets);
    e->changed = td_library_alloc(&selection_of(e)->library, base->nodes.count, sizeof *e->changed);
    td_comments *comments = td_library_alloc(&selection_of(e)->library, base->nodes.count, sizeof *comments);
    if (!e->members || !e->targets || !e->changed || !comments) return TIDE_NO_MEMORY;
    if (base->reshaped) {
        e->present = td_library_alloc(&selection_of(e)->library, base->size, sizeof *e->present);
        TD_TRY(e->present ? td_scene_presence(&w->world->heap, base, e->present) : TIDE_NO_MEMORY);
    }
    TD_TRY(find_members(e, root));
    TD_TRY(select_items(e));
    TD_TRY(td_selection_fold(&w->selection, path));
    TD_TRY(order_items(e));
    TD_TRY(td_selection_rank(&w->selection));
    look_near(e, 0);
    TD_TRY(dry_run(e));
    edit_outline(e, comments);
    td_output_check(&e->values.out, w->values.out.status);
    return e->values.out.status;
}

void td_editor_free(td_scene_editor *e) {
    td_heap *heap = &e->writer->world->heap;
    if (e->parser.source) td_parser_free(&e->parser);
    tide_bytes_free(&e->values.out.bytes);
    tide_bytes_free(&e->text.bytes);
    tide_bytes_free(&e->scratch);
    TD_RELEASE(heap, e->insertions);
    TD_RELEASE(heap, e->sources);
    TD_RELEASE(heap, e->inherited.pieces);
}
