// One item of a scene's "entities". Its keys may come in any order, so it is read from all of its tokens at once.
#include "scene/paths.h"
#include "scene/read.h"
#include "json/hint.h"

enum { ID, NAME, PARENT, DISABLED, PREFAB, COMPONENTS, OVERRIDES, KEY_COUNT };
static const char *const KEYS[KEY_COUNT] = {"id", "name", "parent", "disabled", "prefab", "components", "overrides"};

const char *const td_reshape_keys[TD_RESHAPE_KEY_COUNT] = {"$name", "$parent", "$place", "$disabled"};

size_t td_reshape_key(const td_token *key) {
    size_t which = 0;
    while (which < TD_RESHAPE_KEY_COUNT && !td_token_is(key, td_reshape_keys[which])) which++;
    return which;
}

static td_scene_node *current(const td_scene_reader *reader) {
    return &reader->scene->nodes.items[reader->scene->nodes.count - 1];
}

static bool is_given(const td_token *token) { return token && token->kind != TD_JSON_NULL; }

static tide_status check_text(const td_scene_reader *reader, const td_token *token, const char *what) {
    if (token->kind != TD_JSON_STRING) return td_scene_expected(reader->source, token, what, "a string");
    if (!memchr(token->text, '\0', token->length)) return TIDE_OK;
    return td_source_fail(reader->source, token->at, TIDE_CORRUPT, "%s cannot hold a zero byte", what);
}

static tide_status keep_text(td_scene_reader *reader, const td_token *token, const char *what, const char **out) {
    TD_TRY(check_text(reader, token, what));
    *out = td_arena_text(reader->library->heap, &reader->library->arena, token->text, token->length);
    return *out ? TIDE_OK : TIDE_NO_MEMORY;
}

static tide_status read_disabled_key(const td_scene_reader *reader, const td_token *token, bool *given,
                                     bool *disabled) {
    *given = true;
    *disabled = token->kind == TD_JSON_TRUE;
    if (*disabled || token->kind == TD_JSON_FALSE) return TIDE_OK;
    return td_scene_expected(reader->source, token, "disabled", "true or false");
}

static tide_status defer(td_scene_reader *reader, const td_token *token, void *value, tide_type_id type) {
    td_pending pending = {value, type, (uint32_t)reader->scene->nodes.count - 1, 0, token->at, token->end};
    return TD_PUSH(reader->library->heap, reader->pending, pending) ? TIDE_OK : TIDE_NO_MEMORY;
}

static tide_status read_id(td_scene_reader *reader, const td_token *token) {
    td_scene *scene = reader->scene;
    TD_TRY(keep_text(reader, token, "an id", &current(reader)->id));
    if (td_scene_node_named(scene, token->text, token->length))
        return td_source_fail(reader->source, token->at, TIDE_CORRUPT, "duplicate id '%s'", td_token_text(token).text);
    return td_lookup_insert(reader->library->heap, &scene->ids, td_hash_bytes(0, token->text, token->length),
                            (uint32_t)scene->nodes.count);
}

// Only a parent that is not an earlier entity can close a cycle, so those are left for the check at the end.
static tide_status read_parent(td_scene_reader *reader, const td_token *token) {
    TD_TRY(check_text(reader, token, "a parent"));
    const td_scene_node *parent = td_scene_node_named(reader->scene, token->text, token->length);
    if (!parent || parent == current(reader)) return defer(reader, token, NULL, 0);
    current(reader)->parent = parent->first + 1;
    return TIDE_OK;
}

static tide_status refuse_prefab(const td_scene_reader *reader, const td_token *token, tide_status status,
                                 const char *cause) {
    return td_source_fail(reader->source, token->at, status, "the prefab '%s' %s", td_token_text(token).text, cause);
}

static tide_status read_prefab(td_scene_reader *reader, const td_token *token) {
    static const char TOO_DEEP[] = "nests prefabs more than 256 deep";
    td_library *library = reader->library;
    TD_TRY(check_text(reader, token, "a prefab"));
    TD_TRY(td_prefab_path(library->heap, reader->path, token->text, token->length, &reader->scratch));
    const td_scene *prefab = td_library_find(library, reader->scratch.data);
    if (reader->reread) {
        TD_TRY(td_prefab_reread(library, reader->reread->prefabs.items[reader->scene->nodes.count - 1], &prefab));
    } else if (!prefab || !prefab->version) {
        if (library->depth > TD_JSON_MAX_DEPTH) return refuse_prefab(reader, token, TIDE_LIMIT, TOO_DEEP);
        if (!token->length || td_is_special_file(reader->scratch.data))
            return refuse_prefab(reader, token, TIDE_IO, "is not a file");
        tide_status status = td_prefab_open(library, reader->scratch.data, &prefab);
        // If the prefab's file was opened, the fault is in there, so its position comes first in the message.
        if (status != TIDE_OK && prefab)
            return td_fail(library->heap, status, "%s\n  in the prefab named by %s:%zu", library->heap->message,
                           reader->source->name, td_source_locate(reader->source, token->at).line);
        if (status != TIDE_OK) return td_source_fail(reader->source, token->at, status, "%s", library->heap->message);
    }
    if (!prefab->complete) return refuse_prefab(reader, token, TIDE_CORRUPT, "contains itself, in a cycle");
    if (!prefab->size) return refuse_prefab(reader, token, TIDE_CORRUPT, "has no entities");
    if (prefab->height >= TD_JSON_MAX_DEPTH) return refuse_prefab(reader, token, TIDE_LIMIT, TOO_DEEP);
    if (prefab->height >= reader->scene->height) reader->scene->height = prefab->height + 1;
    reader->scene->reshaped |= prefab->reshaped;
    current(reader)->prefab = prefab;
    return TIDE_OK;
}

static tide_entity shift_link(void *shift, tide_entity entity) {
    return entity >= TD_LINK ? entity + *(const uint32_t *)shift : entity;
}

// A patch starts from the prefab's own value, with its links counted in this scene.
static tide_status start_value(td_scene_reader *reader, const tide_type *type, td_authored *authored) {
    const td_scene_node *node = current(reader);
    const td_piece *base = node->prefab ? td_member_piece(&reader->base, type->id) : NULL;
    TD_TRY(td_library_value(reader->library, type, base ? base->authored->value : NULL, &authored->value));
    if (!base || !type->has_entities) return TIDE_OK;
    return tide_value_remap(type, authored->value, shift_link, &(uint32_t){node->first + base->shift});
}

// Two patches may name one member, so its part may be there already. NULL when out of memory.
static td_authored *authored_for(td_scene_reader *reader, uint32_t member, tide_type_id type) {
    td_scene *scene = reader->scene;
    const td_scene_node *node = current(reader);
    for (size_t i = scene->components.count;
         node->prefab && i-- > node->first_component && scene->components.items[i].member == member;)
        if (scene->components.items[i].type == type) return &scene->components.items[i];
    td_authored authored = {.type = type, .member = member & (INT32_MAX >> 1)};
    return TD_PUSH(reader->library->heap, scene->components, authored)
               ? &scene->components.items[scene->components.count - 1]
               : NULL;
}

// Whether an earlier patch of this node, to the same value, waits for its links. Later ones must then wait behind it.
static bool is_pending(const td_scene_reader *reader, const void *value) {
    for (size_t i = reader->pending.count; i-- && reader->pending.items[i].node + 1 == reader->scene->nodes.count;)
        if (reader->pending.items[i].value == value) return true;
    return false;
}

static tide_status read_component(td_scene_reader *reader, uint32_t member, const tide_type *type,
                                  const td_token *token) {
    td_authored *authored = authored_for(reader, member, type->id);
    if (!authored) return TIDE_NO_MEMORY;
    authored->removed =
        token->kind == TD_JSON_NULL ||
        (token->kind == TD_JSON_FALSE && ((!type->field_count && !type->proxy) || reader->source->from_table));
    if (authored->removed) return TIDE_OK;
    if (type->attributes.relation && !authored->value)
        TD_TRY(td_library_links(reader->library, type, &authored->value));
    if (type->attributes.relation) return defer(reader, token, authored->value, type->id);
    if (authored->value && is_pending(reader, authored->value)) return defer(reader, token, authored->value, type->id);
    if (!authored->value) TD_TRY(start_value(reader, type, authored));
    tide_status status = td_value_read(&reader->values, type, authored->value, token, &(td_trail){.name = type->name});
    if (status == TIDE_ABSENT) return defer(reader, token, authored->value, type->id);
    if (status != TIDE_CORRUPT || !reader->reread) return status;
    authored->stale = true;
    return TIDE_OK;
}

// Two patches may name one member, so it may be there already.
static tide_status reshape_for(td_scene_reader *reader, uint32_t member, const td_token *token, td_reshape **out) {
    td_scene *scene = reader->scene;
    size_t count = scene->reshapes.count;
    if (!member)
        return td_source_fail(reader->source, token->at, TIDE_CORRUPT,
                              "overrides cannot rename, move or disable the prefab's first entity; give the instance a "
                              "\"name\", a \"parent\" or \"disabled\"");
    td_reshape fresh = {.member = current(reader)->first + member};
    if ((!count || scene->reshapes.items[count - 1].member != fresh.member) &&
        !TD_PUSH(reader->library->heap, scene->reshapes, fresh))
        return TIDE_NO_MEMORY;
    scene->reshaped = true;
    *out = &scene->reshapes.items[scene->reshapes.count - 1];
    return TIDE_OK;
}

static tide_status read_reshape(td_scene_reader *reader, td_reshape *reshape, size_t which, const td_token *token) {
    td_whole place;
    if (which == TD_NEW_DISABLED) return read_disabled_key(reader, token, &reshape->has_disabled, &reshape->disabled);
    if (which == TD_NEW_NAME) {
        reshape->has_name = true;
        reshape->name = NULL;
        return is_given(token) ? keep_text(reader, token, "a name", &reshape->name) : TIDE_OK;
    }
    if (which == TD_NEW_PARENT) {
        reshape->has_parent = true;
        if (!is_given(token)) return TIDE_OK;
        TD_TRY(check_text(reader, token, "a parent"));
        TD_TRY(defer(reader, token, NULL, 0));
        reader->pending.items[reader->pending.count - 1].reshape = (uint32_t)reader->scene->reshapes.count;
        return TIDE_OK;
    }
    if (token->kind != TD_JSON_NUMBER || !td_token_whole(token, &place) || (place.negative && place.magnitude) ||
        place.magnitude >= TIDE_MAX_ENTITIES)
        return td_scene_expected(reader->source, token, "$place", "a whole number from 0");
    reshape->place = (uint32_t)place.magnitude + 1;
    return TIDE_OK;
}

static tide_status read_components(td_scene_reader *reader, uint32_t member, const td_token *object) {
    const td_scene *prefab = current(reader)->prefab;
    td_reshape *reshape = NULL;
    if (member && (object->kind == TD_JSON_NULL || (object->kind == TD_JSON_FALSE && reader->source->from_table))) {
        TD_TRY(reshape_for(reader, member, object, &reshape));
        reshape->removed = true;
        return TIDE_OK;
    }
    if (object->kind != TD_JSON_OBJECT) return td_scene_expected(reader->source, object, "components", "an object");
    if (prefab) TD_TRY(td_scene_member(reader->library->heap, prefab, member, &reader->base));
    TD_EACH_KEY(key, object) {
        const tide_type *type = NULL;
        size_t which = prefab ? td_reshape_key(key) : TD_RESHAPE_KEY_COUNT;
        if (which < TD_RESHAPE_KEY_COUNT) {
            TD_TRY(reshape_for(reader, member, key, &reshape));
            TD_TRY(read_reshape(reader, reshape, which, key + 1));
            continue;
        }
        TD_TRY(td_scene_type(reader, object, key, "component", &type));
        if (type) TD_TRY(read_component(reader, member, type, key + 1));
    }
    return TIDE_OK;
}

static tide_status refuse_override(const td_scene_reader *reader, const td_token *key) {
    const td_scene *prefab = current(reader)->prefab;
    td_hint hint = {.wrong = key};
    td_hint_offer_ids(&hint, prefab);
    return td_source_fail(reader->source, key->at, TIDE_CORRUPT, "overrides: %s has no entity with the id '%s'%s",
                          prefab->path, td_token_text(key).text, td_hint_text(&hint));
}

// Reads the patches in order of member, which is the order that a node's components must have.
static tide_status read_patches(td_scene_reader *reader, const td_token *object, td_keys *patches) {
    TD_EACH_KEY(key, object) {
        uint32_t member = 0;
        if (key->kind != TD_JSON_STRING || !td_scene_find(current(reader)->prefab, key->text, key->length, &member)) {
            if (reader->reread) continue;
            return refuse_override(reader, key);
        }
        td_key patch = {.rank = member, .text = {key->text, key->length}, .value = key + 1};
        if (!TD_PUSH(reader->library->heap, *patches, patch)) return TIDE_NO_MEMORY;
    }
    td_keys_sort(patches);
    for (size_t i = 0; i < patches->count; i++)
        TD_TRY(read_components(reader, (uint32_t)patches->items[i].rank, patches->items[i].value));
    return TIDE_OK;
}

static tide_status read_overrides(td_scene_reader *reader, const td_token *object) {
    if (object->kind != TD_JSON_OBJECT) return td_scene_expected(reader->source, object, "overrides", "an object");
    if (!current(reader)->prefab)
        return td_source_fail(reader->source, object[-1].at, TIDE_CORRUPT, "overrides need a prefab beside them");
    td_keys patches = {0};
    tide_status status = read_patches(reader, object, &patches);
    TD_RELEASE(reader->library->heap, patches);
    return status;
}

tide_status td_entity_read(td_scene_reader *reader, const td_token *item) {
    td_scene *scene = reader->scene;
    const td_token *given[KEY_COUNT];
    TD_TRY(td_scene_keys(reader->source, item, "an entity", KEYS, KEY_COUNT, given));
    if (scene->components.count > INT32_MAX)
        return td_source_fail(reader->source, item->at, TIDE_LIMIT, "too many values");
    td_scene_node node = {
        .first = scene->size, .first_component = (uint32_t)scene->components.count, .has_name = given[NAME] != NULL};
    if (is_given(given[NAME])) TD_TRY(keep_text(reader, given[NAME], "a name", &node.name));
    if (is_given(given[DISABLED]))
        TD_TRY(read_disabled_key(reader, given[DISABLED], &node.has_disabled, &node.disabled));
    if (!TD_PUSH(reader->library->heap, scene->nodes, node)) return TIDE_NO_MEMORY;
    if (is_given(given[ID])) TD_TRY(read_id(reader, given[ID]));
    if (is_given(given[PARENT])) TD_TRY(read_parent(reader, given[PARENT]));
    if (is_given(given[PREFAB])) TD_TRY(read_prefab(reader, given[PREFAB]));
    scene->size += current(reader)->prefab ? current(reader)->prefab->size : 1;
    if (scene->size > TIDE_MAX_ENTITIES)
        return td_source_fail(reader->source, item->at, TIDE_LIMIT, "the scene expands past the limit of %d entities",
                              TIDE_MAX_ENTITIES);
    if (given[COMPONENTS]) TD_TRY(read_components(reader, 0, given[COMPONENTS]));
    return given[OVERRIDES] ? read_overrides(reader, given[OVERRIDES]) : TIDE_OK;
}
