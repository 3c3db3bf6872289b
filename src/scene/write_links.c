// Writes one entity's list of the links of one relation, and compares them with a list that was read. See links.h.
#include "scene/links.h"

// A walk over the links of an entity whose other ends are in the scene.
typedef struct scene_walk {
    const td_selection *selection;
    const td_links *links;
    td_link_list list;
    uint32_t next;
    bool with_placeholders;
    tide_entity other; // of the present link
    bool placeholder;
    const void *value;
} scene_walk;

static scene_walk begin_scene_walk(const td_scene_writer *w, const tide_type *relation, tide_entity entity,
                                   bool with_placeholders) {
    const td_links *links = td_links_of(&w->world->state, relation->id);
    td_link_list list = links ? td_link_list_of(links, TD_TARGETS, td_slot(entity)) : (td_link_list){0};
    return (scene_walk){&w->selection, links, list, .with_placeholders = with_placeholders};
}

static bool next_in_scene(scene_walk *walk) {
    for (uint32_t at; (at = td_link_skip(walk->list, walk->next)) < walk->list.used;) {
        walk->next = at + 1;
        walk->other = walk->list.others[at];
        walk->placeholder = walk->list.cells[at].twin & TD_REVERSED;
        walk->value = td_link_value(walk->links, walk->list.cells[at].row);
        if (td_selected_of(walk->selection, walk->other) && (walk->with_placeholders || !walk->placeholder))
            return true;
    }
    return false;
}

// In the natural order the ranks of the links' sources never fall.
static bool needs_placeholders(const td_scene_writer *w, const tide_type *relation, tide_entity entity) {
    uint32_t least = 0;
    for (scene_walk walk = begin_scene_walk(w, relation, entity, true);
         relation->attributes.symmetric && next_in_scene(&walk);) {
        uint32_t rank = w->selection.by_slot[td_slot(walk.placeholder ? walk.other : entity)].rank;
        if (rank < least) return true;
        least = rank;
    }
    return false;
}

static scene_walk walk_listed(const td_scene_writer *w, const tide_type *relation, tide_entity entity) {
    return begin_scene_walk(w, relation, entity, needs_placeholders(w, relation, entity));
}

bool td_has_listed_links(const td_scene_writer *w, const tide_type *relation, tide_entity entity) {
    scene_walk walk = walk_listed(w, relation, entity);
    return next_in_scene(&walk);
}

// A listed link to a part that is gone makes no link, and so is no difference.
bool td_listed_links_differ(td_scene_writer *w, const tide_type *relation, tide_entity entity,
                            const td_instance *instance, const td_piece *piece) {
    if (!piece) return td_has_listed_links(w, relation, entity);
    const td_authored_links *list = piece->authored->value;
    scene_walk walk = walk_listed(w, relation, entity);
    for (size_t i = 0; i < list->count; i++) walk.with_placeholders |= list->items[i].placeholder;
    td_writer_aim(w, instance, piece);
    for (const td_authored_link *link = list->items; list->count && link < list->items + list->count; link++) {
        tide_entity other = instance->targets[link->other + piece->shift];
        if (!other) continue;
        if (!next_in_scene(&walk) || walk.other != other || walk.placeholder != link->placeholder) return true;
        if (!link->placeholder && td_value_differs(&w->values, relation, walk.value, link->value.value)) return true;
    }
    return list->stale || next_in_scene(&walk);
}

// A link whose value needs no text is only its target's id.
static void write_listed_link(td_scene_writer *w, const tide_type *relation, const scene_walk *walk) {
    td_output *out = &w->values.out;
    size_t start = out->bytes.length;
    td_put(out, "{");
    td_put_key(out, walk->placeholder ? "source" : "target");
    td_write_link(w, out, walk->other);
    if (!walk->placeholder) {
        td_put_key(out, "value");
        size_t value = out->bytes.length;
        if (relation->field_count || relation->proxy)
            td_write_component(w, relation, walk->value, td_type_default(relation));
        if (out->status != TIDE_OK) return;
        if (out->bytes.length == value || (out->bytes.length == value + 2 && out->bytes.data[value] == '{')) {
            out->bytes.length = start;
            td_write_link(w, out, walk->other);
            return;
        }
    }
    td_put_close(out);
}

void td_write_links(td_scene_writer *w, const tide_type *relation, tide_entity entity) {
    td_output *out = &w->values.out;
    bool is_array = !relation->attributes.exclusive;
    unsigned depth = w->values.depth;
    td_writer_aim(w, NULL, NULL);
    w->values.depth += 1U + is_array;
    if (is_array) td_put(out, "[");
    for (scene_walk walk = walk_listed(w, relation, entity); out->status == TIDE_OK && next_in_scene(&walk);) {
        if (is_array) td_put_comma(out);
        write_listed_link(w, relation, &walk);
    }
    if (is_array) td_put(out, "]");
    w->values.depth = depth;
}
