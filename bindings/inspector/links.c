// Lists an entity's links. The routes of values make, edit and remove them.
#include "links.h"

#include "value.h"

tide_type_id ti_next_relation(const tide_world *world, tide_type_id relation) {
    while ((relation = tide_type_next(world, relation)) && !tide_type_get(world, relation)->attributes.relation) {}
    return relation;
}

bool ti_keep_link(ti_request *request, ti_undo *undo, tide_entity source, tide_type_id relation, tide_entity target) {
    ti_kept_link one = {source, target, {0}};
    tide_place value = {tide_type_get(request->world, relation),
                        (void *)tide_linked_id(request->world, source, relation, target)};
    if (!ti_keep(request, &one.value, value)) return false;
    if (ti_append(request, &undo->links, (tide_string){(const char *)&one, sizeof one})) return true;
    ti_kept_free(&one.value);
    return false;
}

bool ti_keep_displaced_links(ti_request *request, ti_undo *undo) {
    const tide_type *type = request->type;
    tide_entity ends[] = {request->entity, request->target};
    for (int i = 0; type->attributes.exclusive && i < (type->attributes.symmetric ? 2 : 1); i++) {
        tide_entity old = tide_target_id(request->world, ends[i], type->id);
        if (old && !ti_keep_link(request, undo, ends[i], type->id, old)) return false;
    }
    return true;
}

bool ti_relink(ti_request *request, const ti_undo *undo) {
    tide_world *world = request->world;
    bool done = true;
    for (size_t i = 0; done && i < TI_COUNT(ti_kept_link, undo->links); i++) {
        const ti_kept_link *link = &TI_ITEMS(ti_kept_link, undo->links)[i];
        const tide_type *type = tide_type_get(world, link->value.type->id);
        if (!type || !tide_alive(world, link->source) || !tide_alive(world, link->target) ||
            tide_linked_id(world, link->source, type->id, link->target))
            continue;
        void *value = ti_kept_as(request, &link->value, type);
        if (!value) return false;
        done = ti_check_change(request, tide_link_id(world, link->source, type->id, link->target, value));
        tide_value_free(type, value);
    }
    return done;
}

// A child can only be moved last, so those that belong after it are. They are listed first, as observers may move them.
bool ti_set_parent_before(ti_request *request, tide_entity child, tide_entity parent, tide_entity sibling) {
    tide_world *world = request->world;
    tide_bytes later = {0};
    bool done = true;
    if (!parent || tide_parent(world, sibling) != parent) sibling = 0;
    for (; done && sibling; sibling = tide_next_sibling(world, sibling))
        done = sibling == child || ti_append(request, &later, (tide_string){(const char *)&sibling, sizeof sibling});
    done = done && ti_check_change(request, tide_set_parent(world, child, parent));
    for (size_t i = 0; done && i < TI_COUNT(tide_entity, later); i++) {
        tide_entity one = TI_ITEMS(tide_entity, later)[i];
        if (tide_parent(world, one) == parent) done = ti_check_change(request, tide_set_parent(world, one, parent));
    }
    tide_bytes_free(&later);
    return done;
}

typedef struct link_page {
    uint64_t offset, limit;
} link_page;

static void write_side(ti_request *request, tide_type_id relation, bool outgoing, link_page page) {
    const tide_world *world = request->world;
    const tide_type *type = tide_type_get(world, relation);
    tide_entity entity = request->entity;
    tide_links links = outgoing ? tide_targets_id(world, entity, relation) : tide_sources_id(world, entity, relation);
    if (!links.count) return;
    tide_json *json = &request->reply;
    tide_json_open(json, NULL, '{');
    ti_json_string(json, "type", type->name);
    ti_json_string(json, "side", outgoing ? "targets" : "sources");
    ti_json_unsigned(json, "count", links.count);
    tide_json_open(json, "entities", '[');
    tide_entity other = 0;
    for (uint64_t i = 0; (other = tide_links_next(&links)); i++) {
        if (i < page.offset) continue;
        if (i - page.offset == page.limit) break;
        const void *value = tide_linked_id(world, outgoing ? entity : other, relation, outgoing ? other : entity);
        tide_json_open(json, NULL, '{');
        ti_json_entity(json, "id", other);
        ti_json_string(json, "name", tide_name(world, other));
        ti_show(request, (tide_place){type, (void *)value}, ti_text(""), 0, TI_DEFAULT_LIMIT);
        tide_json_close(json, '}');
    }
    tide_json_close(json, ']');
    tide_json_close(json, '}');
}

void ti_get_links(ti_request *request) {
    link_page page = {0};
    if (!ti_expect_arguments(request, "type, offset, limit, stamps") ||
        !ti_argument_number(request, "offset", &page.offset) || !ti_argument_limit(request, &page.limit))
        return;
    const char *name = ti_argument_text(request, "type").data;
    const tide_type *only = name ? ti_expect_struct(request, name) : NULL;
    if (name && !only) return;
    tide_json_open(&request->reply, "relations", '[');
    for (tide_type_id relation = 0; (relation = ti_next_relation(request->world, relation));) {
        if (only && only->id != relation) continue;
        write_side(request, relation, true, page);
        if (!tide_type_get(request->world, relation)->attributes.symmetric) write_side(request, relation, false, page);
    }
    tide_json_close(&request->reply, ']');
}
