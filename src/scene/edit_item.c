// One item of "entities" in an edit: its keys, and for an instance the patches of its parts.
#include "scene/edit.h"
#include "scene/read.h"

// A key of an item or of a patch that is not a component, and whose value has changed.
typedef enum trait {
    NAME = TD_NEW_NAME,
    PARENT = TD_NEW_PARENT,
    PLACE = TD_NEW_PLACE,
    DISABLED = TD_NEW_DISABLED,
    ID,
    TRAIT_COUNT
} trait;

static const char *const ITEM_KEYS[TRAIT_COUNT] = {
    [NAME] = "name", [PARENT] = "parent", [DISABLED] = "disabled", [ID] = "id"};

void td_edit_open(td_scene_editor *e, td_splice *splice, const td_token *object, bool breaks) {
    static const td_source EMPTY = {.text = "{}", .length = 2};
    td_splice_open(splice, &e->values.out, object ? &e->base->source : &EMPTY, &e->values.style,
                   object ? object->at : 0, object ? object->end : EMPTY.length, breaks);
}

td_instance td_edit_subject(const td_scene_editor *e, uint32_t node) {
    const td_scene_node *item = &e->base->nodes.items[node];
    return (td_instance){item->prefab, NULL,      e->members + item->first, td_node_size(item), e->base,
                         item->first,  e->targets};
}

static bool describe(td_scene_editor *e, const td_instance *subject, uint32_t index) {
    td_output_check(&e->values.out, td_selection_describe(&e->writer->selection, subject, index));
    return e->values.out.status == TIDE_OK;
}

// An item whose parent is a removed part loads as a root, so it has not moved while it is one, unless the link
// has to be written again.
static bool has_moved(const td_scene_editor *e, const td_instance *subject, tide_entity entity) {
    const td_selection *selection = &e->writer->selection;
    uint32_t parent = selection->member.parent;
    if (entity == subject->members[0] && parent && e->present && !e->present[parent - 1] && !e->targets[parent - 1])
        return td_selection_parent(selection, entity) != 0;
    return td_selection_moved(selection, subject, entity);
}

// Returns a bit for each trait in which the entity differs from the member that the selection describes.
static unsigned changed_traits(const td_scene_editor *e, const td_instance *subject, tide_entity entity) {
    const td_selection *selection = &e->writer->selection;
    const td_selected *entry = &selection->by_slot[td_slot(entity)];
    bool moved = has_moved(e, subject, entity);
    bool renamed = !td_same_name(tide_name(e->writer->world, entity), selection->member.name);
    bool placed = entry->place != selection->member.place || (moved && entry->place);
    bool switched = tide_disabled_itself(e->writer->world, entity) != selection->member.disabled;
    return (unsigned)switched << DISABLED | (unsigned)renamed << NAME | (unsigned)moved << PARENT |
           (unsigned)placed << PLACE;
}

static bool member_differs(td_scene_editor *e, const td_instance *subject, uint32_t index) {
    tide_entity entity = subject->members[index];
    const td_selection *selection = &e->writer->selection;
    if (!describe(e, subject, index)) return false;
    if (!entity) return !td_selection_lacks(selection, subject);
    return selection->member.removed || changed_traits(e, subject, entity) ||
           td_components_differ(e, (td_owner){subject, entity, false});
}

bool td_item_differs(td_scene_editor *e, uint32_t node) {
    td_instance subject = td_edit_subject(e, node);
    for (uint32_t i = 0; i < subject.size; i++)
        if (member_differs(e, &subject, i)) return true;
    return false;
}

// Whether a trait is best given by leaving its key out.
static bool is_implied(const td_scene_editor *e, td_owner owner, trait which) {
    const td_selection *selection = &e->writer->selection;
    bool inherits = owner.subject->prefab != NULL;
    if (which == PLACE) return !selection->by_slot[td_slot(owner.entity)].place;
    if (which == ID || owner.layered) return false;
    if (which == DISABLED)
        return tide_disabled_itself(e->writer->world, owner.entity) == (inherits && e->inherited.disabled);
    if (which == NAME)
        return td_same_name(tide_name(e->writer->world, owner.entity), inherits ? e->inherited.name : NULL);
    tide_entity parent = td_selection_parent(selection, owner.entity);
    if (!inherits || !e->inherited.parent) return !parent;
    return parent && parent == owner.subject->members[e->inherited.parent - 1] && !e->inherited.place;
}

static void put_trait(td_scene_editor *e, tide_entity entity, trait which) {
    td_scene_writer *w = e->writer;
    if (which == NAME)
        td_write_name(&e->values.out, w->world, entity);
    else if (which == DISABLED)
        td_put(&e->values.out, tide_disabled_itself(w->world, entity) ? "true" : "false");
    else if (which == PLACE)
        td_put_integer(&e->values.out, w->selection.by_slot[td_slot(entity)].place - 1, true);
    else
        td_write_link(w, &e->values.out, which == ID ? entity : td_selection_parent(&w->selection, entity));
}

static void edit_trait(td_scene_editor *e, td_owner owner, td_splice *splice, const td_token *key, trait which,
                       unsigned changed) {
    if (!(changed >> which & 1)) {
        td_splice_copy(splice, key, key + 1);
    } else if (is_implied(e, owner, which)) {
        td_splice_drop(splice, key->at, key[1].end);
    } else {
        td_splice_keep_key(splice, key);
        put_trait(e, owner.entity, which);
    }
}

// Adds the changed traits that the object has no key for. The object may be NULL.
static void add_traits(td_scene_editor *e, td_owner owner, td_splice *splice, const td_token *object,
                       const char *const *keys, unsigned changed) {
    static const trait ORDER[] = {ID, NAME, PARENT, PLACE, DISABLED};
    for (size_t i = 0; i < TRAIT_COUNT; i++) {
        trait which = ORDER[i];
        if (!(changed >> which & 1) || (object && td_token_member(object, keys[which]))) continue;
        if (which == PLACE && is_implied(e, owner, which)) continue;
        td_splice_add_key(splice, keys[which]);
        put_trait(e, owner.entity, which);
    }
}

static bool describe_fully(td_scene_editor *e, const td_instance *subject, uint32_t index) {
    td_output *out = &e->values.out;
    if (subject->prefab) td_output_check(out, td_scene_member(out->heap, subject->prefab, index, &e->inherited));
    return describe(e, subject, index);
}

// Edits an item's "components" or one of its patches. `object` is NULL if that has to be added.
static void edit_patch(td_scene_editor *e, td_owner owner, uint32_t index, const td_token *object, bool own_line) {
    if (!owner.entity) {
        td_put(&e->values.out, "null");
        return;
    }
    if (!describe_fully(e, owner.subject, index)) return;
    unsigned changed = index ? changed_traits(e, owner.subject, owner.entity) : 0;
    if (object && object->kind != TD_JSON_OBJECT) object = NULL;
    td_splice splice;
    td_edit_open(e, &splice, object, own_line && e->values.style.broken[TD_COMPONENTS_DEPTH]);
    add_traits(e, owner, &splice, object, td_reshape_keys, changed);
    if (object) TD_EACH_KEY(key, object) {
            size_t which = index ? td_reshape_key(key) : TD_RESHAPE_KEY_COUNT;
            if (which < TD_RESHAPE_KEY_COUNT)
                edit_trait(e, owner, &splice, key, (trait)which, changed);
            else
                td_edit_component(e, owner, &splice, object, key);
        }
    td_add_components(e, owner, &splice, object);
    td_splice_close(&splice);
}

// Several patches may name one member, and later ones win. So only the last is edited.
typedef struct patch {
    const td_token *key;
    bool layered;
} patch;

static bool patched_member(const td_instance *subject, const td_token *key, uint32_t *index) {
    return td_scene_find(subject->prefab, key->text, key->length, index);
}

static void find_patches(const td_instance *subject, const td_token *overrides, patch *patches) {
    TD_EACH_KEY(key, overrides) {
        uint32_t index = 0;
        if (!patched_member(subject, key, &index)) continue;
        const td_token *last = patches[index].key;
        patches[index].layered = last || !index;
        if (!last || td_key_compare(&(td_key){.text = {key->text, key->length}},
                                    &(td_key){.text = {last->text, last->length}}) > 0)
            patches[index].key = key;
    }
}

static void add_patch(td_scene_editor *e, const td_instance *subject, td_splice *splice, uint32_t index) {
    td_output *out = &e->values.out;
    bool holds = td_member_name_holds(&e->text, subject->prefab, index, subject->prefab);
    td_output_check(out, e->text.status);
    if (!holds && out->status == TIDE_OK)
        out->status = td_fail(out->heap, TIDE_INVALID, "cannot write entity %llu: another id in %s hides its own",
                              (unsigned long long)subject->members[index], subject->prefab->path);
    td_splice_add(splice);
    td_put_string(out, e->text.bytes.data, e->text.bytes.length);
    e->text.bytes.length = 0;
    td_put_styled_colon(out, &e->values.style);
    edit_patch(e, (td_owner){subject, subject->members[index], false}, index, NULL, splice->own_line);
}

// The patch of a part that has gone may have links that lead nowhere now, so it becomes null.
static void edit_overrides(td_scene_editor *e, const td_instance *subject, const td_token *object, const patch *patches,
                           bool own_line) {
    td_splice splice;
    td_edit_open(e, &splice, object, own_line && e->values.style.broken[TD_COMPONENTS_DEPTH]);
    if (object) TD_EACH_KEY(key, object) {
            uint32_t index = 0;
            bool known = patched_member(subject, key, &index);
            bool gone = known && !subject->members[index];
            if (!gone && !(known && patches[index].key == key && member_differs(e, subject, index))) {
                td_splice_copy(&splice, key, key + 1);
                continue;
            }
            td_splice_keep_key(&splice, key);
            edit_patch(e, (td_owner){subject, subject->members[index], patches[index].layered}, index, key + 1,
                       splice.own_line);
        }
    for (uint32_t index = 1; index < subject->size; index++)
        if (!patches[index].key && member_differs(e, subject, index)) add_patch(e, subject, &splice, index);
    td_splice_close(&splice);
}

static bool parts_differ(td_scene_editor *e, const td_instance *subject) {
    for (uint32_t index = 1; index < subject->size; index++)
        if (member_differs(e, subject, index)) return true;
    return false;
}

static void edit_keys(td_scene_editor *e, const td_instance *subject, const td_token *item, const patch *patches) {
    td_owner owner = {subject, subject->members[0], false};
    if (!describe_fully(e, subject, 0)) return;
    unsigned changed = changed_traits(e, subject, owner.entity);
    if (e->writer->selection.by_slot[td_slot(owner.entity)].label) changed |= 1U << ID;
    bool components = !patches[0].key && td_components_differ(e, owner), traits_added = false;
    td_splice splice;
    td_edit_open(e, &splice, item, e->values.style.broken[TD_ENTITY_DEPTH]);
    add_traits(e, owner, &splice, item, ITEM_KEYS, changed & 1U << ID);
    TD_EACH_KEY(key, item) {
        size_t which = 0;
        while (which < TRAIT_COUNT && !td_token_is(key, ITEM_KEYS[which])) which++;
        if (!describe_fully(e, subject, 0)) return;
        if (which < TRAIT_COUNT) {
            edit_trait(e, owner, &splice, key, (trait)which, changed);
            continue;
        }
        if (!traits_added) add_traits(e, owner, &splice, item, ITEM_KEYS, changed & ~(1U << ID));
        traits_added = true;
        td_splice_keep_key(&splice, key);
        if (td_token_is(key, "overrides"))
            edit_overrides(e, subject, key + 1, patches, splice.own_line);
        else if (components && td_token_is(key, "components"))
            edit_patch(e, owner, 0, key + 1, splice.own_line);
        else
            td_put_range(&e->values.out, &e->base->source, key[1].at, key[1].end);
    }
    if (!traits_added) add_traits(e, owner, &splice, item, ITEM_KEYS, changed & ~(1U << ID));
    if (components && !td_token_member(item, "components")) {
        td_splice_add_key(&splice, "components");
        edit_patch(e, owner, 0, NULL, splice.own_line);
    }
    if (!td_token_member(item, "overrides") && parts_differ(e, subject)) {
        td_splice_add_key(&splice, "overrides");
        edit_overrides(e, subject, NULL, patches, splice.own_line);
    }
    td_splice_close(&splice);
}

void td_edit_item(td_scene_editor *e, uint32_t node, const td_token *item) {
    td_heap *heap = e->values.out.heap;
    td_instance subject = td_edit_subject(e, node);
    const td_token *overrides = td_token_member(item, "overrides");
    patch *patches = td_alloc_zero(heap, subject.size * sizeof *patches);
    if (!patches) {
        td_output_check(&e->values.out, TIDE_NO_MEMORY);
        return;
    }
    e->instance = subject.prefab ? &e->base->nodes.items[node] : NULL;
    if (overrides) find_patches(&subject, overrides, patches);
    edit_keys(e, &subject, item, patches);
    td_free(heap, patches, subject.size * sizeof *patches);
}
