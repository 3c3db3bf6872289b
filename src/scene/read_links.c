// Reads one entity's list of the links of one relation. See links.h.
#include "scene/links.h"

enum { LINK_TARGET, LINK_VALUE, LINK_SOURCE, LINK_KEY_COUNT };
static const char *const LINK_KEYS[LINK_KEY_COUNT] = {"target", "value", "source"};

static tide_status read_authored_link(td_scene_reader *reader, const tide_type *relation, const td_token *token,
                                      const td_trail *trail, td_authored_link *link) {
    const td_source *source = reader->source;
    const td_token *given[LINK_KEY_COUNT] = {token};
    if (token->kind != TD_JSON_STRING && token->kind != TD_JSON_OBJECT)
        return td_source_fail(source, token->at, TIDE_CORRUPT,
                              "%s is a relation, so %s must be an entity's id or { \"target\": id, \"value\": ... }, "
                              "not %s",
                              relation->name, trail->parent ? "each link" : "it", td_token_show(source, token).text);
    if (token->kind == TD_JSON_OBJECT)
        TD_TRY(td_scene_keys(source, token, td_trail_show(trail).text, LINK_KEYS, LINK_KEY_COUNT, given));
    link->placeholder = given[LINK_SOURCE];
    if (link->placeholder && (!relation->attributes.symmetric || given[LINK_TARGET] || given[LINK_VALUE]))
        return td_source_fail(source, token->at, TIDE_CORRUPT,
                              "%s: \"source\" stands alone, for a symmetric link that its other end lists",
                              td_trail_show(trail).text);
    const td_token *other = given[link->placeholder ? LINK_SOURCE : LINK_TARGET];
    if (!other)
        return td_source_fail(source, token->at, TIDE_CORRUPT, "%s is a relation, and a link needs a \"target\"",
                              relation->name);
    if (other->kind != TD_JSON_STRING)
        return td_scene_expected(source, other, td_trail_show(trail).text, "an entity's id");
    TD_TRY(reader->values.link(reader->values.context, other, trail, &link->other));
    link->value.type = relation->id;
    TD_TRY(td_library_value(reader->library, relation, NULL, &link->value.value));
    return given[LINK_VALUE] ? td_value_read(&reader->values, relation, link->value.value, given[LINK_VALUE], trail)
                             : TIDE_OK;
}

// `seen` has the members that the list has named, plus one.
static tide_status read_link_array(td_scene_reader *reader, const tide_type *relation, td_authored_links *list,
                                   const td_token *array, td_lookup *seen) {
    td_trail whole = {.name = relation->name};
    TD_EACH_ELEMENT(element, array) {
        td_trail trail = {&whole, .index = list->count};
        td_authored_link *link = &list->items[list->count++];
        TD_TRY(read_authored_link(reader, relation, element, &trail, link));
        size_t cursor = 0;
        uint32_t number = 0;
        while ((number = td_lookup_next(seen, link->other, &cursor)) != 0 && number != link->other + 1) {}
        if (number)
            return td_source_fail(reader->source, element->at, TIDE_CORRUPT, "%s: the same entity is listed twice",
                                  td_trail_show(&trail).text);
        TD_TRY(td_lookup_insert(reader->library->heap, seen, link->other, link->other + 1));
    }
    return TIDE_OK;
}

static tide_status read_link_list(td_scene_reader *reader, const tide_type *relation, td_authored_links *list,
                                  const td_token *token) {
    bool is_array = td_token_is_array(reader->source, token);
    size_t count = is_array ? token->length : 1;
    if (count > 1 && relation->attributes.exclusive)
        return td_source_fail(reader->source, token->at, TIDE_CORRUPT, "%s is exclusive, but has %zu targets here",
                              relation->name, count);
    list->items = count ? td_library_alloc(reader->library, count, sizeof *list->items) : NULL;
    if (count && !list->items) return TIDE_NO_MEMORY;
    if (!is_array) {
        list->count = 1;
        return read_authored_link(reader, relation, token, &(td_trail){.name = relation->name}, list->items);
    }
    td_lookup seen = {0};
    tide_status status = read_link_array(reader, relation, list, token, &seen);
    td_lookup_free(reader->library->heap, &seen);
    return status;
}

tide_status td_authored_links_read(td_scene_reader *reader, const tide_type *relation, td_authored_links *list,
                                   const td_token *token) {
    td_authored_links_clear(relation, list);
    tide_status status = read_link_list(reader, relation, list, token);
    if (status != TIDE_OK) td_authored_links_clear(relation, list);
    list->stale = status != TIDE_OK;
    return status;
}

// One end of a link that is symmetric and exclusive.
typedef struct partner {
    const td_authored *list; // that gives the link
    uint32_t member, other;
} partner;

typedef struct partner_check {
    td_scene_reader *reader;
    bool *present; // by member; NULL if all are
    TD_ARRAY(partner) partners;
    td_lookup by_member; // a partner plus one
} partner_check;

static bool pairs_off(const td_library *library, tide_type_id type) {
    const tide_attributes *attributes = &library->types.items[type]->attributes;
    return attributes->symmetric && attributes->exclusive;
}

// Fails at the later of the two lists in the scene's own text. The prefabs have passed this check already.
static tide_status refuse_partner(td_scene_reader *reader, const td_authored *first, const td_authored *second) {
    const td_pending *pending = reader->pending.items + reader->pending.count - 1;
    while (pending > reader->pending.items && pending->value != first->value && pending->value != second->value)
        pending--;
    reader->source->entity = pending->node + 1;
    return td_source_fail(reader->source, pending->at, TIDE_CORRUPT,
                          "%s is symmetric and exclusive, but an end of this link has another already",
                          reader->library->types.items[first->type]->name);
}

static tide_status note_partner(partner_check *check, partner end) {
    td_heap *heap = check->reader->library->heap;
    uint64_t hash = td_hash_mix(td_hash_mix(0, end.list->type), end.member);
    size_t cursor = 0;
    for (uint32_t number; (number = td_lookup_next(&check->by_member, hash, &cursor));) {
        partner known = check->partners.items[number - 1];
        if (known.list->type != end.list->type || known.member != end.member) continue;
        return known.other == end.other ? TIDE_OK : refuse_partner(check->reader, known.list, end.list);
    }
    if (!TD_PUSH(heap, check->partners, end)) return TIDE_NO_MEMORY;
    return td_lookup_insert(heap, &check->by_member, hash, (uint32_t)check->partners.count);
}

static tide_status note_partners(partner_check *check) {
    td_scene_reader *reader = check->reader;
    const td_library *library = reader->library;
    if (check->present) TD_TRY(td_scene_presence(library->heap, reader->scene, check->present));
    for (uint32_t member = 0; member < reader->scene->size; member++) {
        if (check->present && !check->present[member]) continue;
        TD_TRY(td_scene_member(library->heap, reader->scene, member, &reader->base));
        for (size_t i = 0; i < reader->base.pieces.count; i++) {
            td_piece piece = reader->base.pieces.items[i];
            if (!td_authored_is_links(library, piece.authored) || !pairs_off(library, piece.authored->type)) continue;
            const td_authored_links *list = piece.authored->value;
            if (!list->count || list->items->placeholder) continue;
            uint32_t other = list->items->other + piece.shift;
            if (check->present && !check->present[other]) continue;
            TD_TRY(note_partner(check, (partner){piece.authored, member, other}));
            TD_TRY(note_partner(check, (partner){piece.authored, other, member}));
        }
    }
    return TIDE_OK;
}

tide_status td_partners_check(td_scene_reader *reader) {
    bool listed = false;
    for (size_t i = 0; i < reader->pending.count && !listed; i++)
        listed = reader->pending.items[i].value && pairs_off(reader->library, reader->pending.items[i].type);
    if (!listed || reader->reread) return TIDE_OK;
    td_heap *heap = reader->library->heap;
    size_t size = reader->scene->reshaped ? reader->scene->size * sizeof(bool) : 0;
    partner_check check = {reader, .present = size ? td_alloc(heap, size) : NULL};
    if (size && !check.present) return TIDE_NO_MEMORY;
    tide_status status = note_partners(&check);
    td_free(heap, check.present, size);
    TD_RELEASE(heap, check.partners);
    td_lookup_free(heap, &check.by_member);
    return status;
}
