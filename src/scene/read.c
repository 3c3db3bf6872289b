// A whole scene. Entities are read as the parser finds them; the rest, and links that lead forward, once it is done.
#include "scene/read.h"

#include "base/file.h"
#include "scene/links.h"
#include "scene/paths.h"
#include "serial/counterpart.h"
#include "world/world.h"
#include "json/hint.h"
#include "json/number.h"

#include <stdio.h>

enum { SCHEMA, FORMAT, RESOURCES, ENTITIES, KEY_COUNT };
static const char *const KEYS[KEY_COUNT] = {"$schema", "format", "resources", "entities"};

tide_status td_scene_allowed(tide_world *world) {
    if (!world->read_only) return TIDE_OK;
    return td_fail(&world->heap, TIDE_BUSY, "scenes cannot be read or written during a parallel system");
}

tide_status td_scene_expected(const td_source *source, const td_token *token, const char *what, const char *wanted) {
    return td_source_fail(source, token->at, TIDE_CORRUPT, "%s must be %s, not %s", what, wanted,
                          td_token_show(source, token).text);
}

static TD_NOINLINE tide_status refuse_key(const td_source *source, const td_token *key, const char *what,
                                          const char *const *keys, size_t count) {
    td_hint hint = {.wrong = key};
    for (size_t i = 0; i < count; i++) td_hint_offer(&hint, keys[i]);
    return td_source_fail(source, key->at, TIDE_CORRUPT, "%s has no key '%s'%s", what, td_token_text(key).text,
                          td_hint_text(&hint));
}

tide_status td_scene_keys(const td_source *source, const td_token *object, const char *what, const char *const *keys,
                          size_t count, const td_token **values) {
    for (size_t i = 0; i < count; i++) values[i] = NULL;
    if (object->kind != TD_JSON_OBJECT) return td_scene_expected(source, object, what, "an object");
    TD_EACH_KEY(key, object) {
        size_t i = 0;
        while (i < count && !td_token_is(key, keys[i])) i++;
        if (i == count) return refuse_key(source, key, what, keys, count);
        values[i] = key + 1;
    }
    return TIDE_OK;
}

static TD_NOINLINE tide_status refuse_type(const td_scene_reader *reader, const td_token *key, const char *role) {
    const tide_world *world = reader->library->world;
    td_hint hint = {.wrong = key};
    for (tide_type_id id = 0; (id = tide_type_next(world, id)) != 0;) {
        const tide_type *type = tide_type_get(world, id);
        if (type->kind == TIDE_KIND_STRUCT) td_hint_offer(&hint, type->name);
    }
    return td_source_fail(reader->source, key->at, TIDE_CORRUPT, "unknown %s '%s'%s", role, td_token_text(key).text,
                          td_hint_text(&hint));
}

tide_status td_type_of_key(tide_world *world, tide_bytes *scratch, const td_token *key, const tide_type **out) {
    scratch->length = 0;
    TD_TRY(td_bytes_append(&world->heap, scratch, key->length ? key->text : "", key->length));
    *out = td_counterpart(&world->registry, NULL, scratch->data);
    if (*out && ((*out)->kind != TIDE_KIND_STRUCT || memchr(key->text, '\0', key->length))) *out = NULL;
    return TIDE_OK;
}

tide_status td_scene_type(td_scene_reader *reader, const td_token *object, const td_token *key, const char *role,
                          const tide_type **out) {
    const td_value_reader *values = &reader->values;
    TD_TRY(td_type_of_key(reader->library->world, &reader->scratch, key, out));
    if (!*out) return values->skip_unknown ? td_skip_key(values, 0, key) : refuse_type(reader, key, role);
    if (td_key_outdated(object, key, (*out)->name, (*out)->attributes.was) || td_key_was_skipped(values, 0, key))
        *out = NULL;
    return TIDE_OK;
}

void td_hint_offer_ids(td_hint *hint, const td_scene *scene) {
    for (size_t i = 0; i < scene->nodes.count; i++)
        if (scene->nodes.items[i].id) td_hint_offer(hint, scene->nodes.items[i].id);
}

static TD_NOINLINE tide_status refuse_link(const td_scene_reader *reader, const td_token *token,
                                           const td_trail *trail) {
    for (size_t i = 0; i < reader->scene->nodes.count; i++) {
        const td_scene_node *node = &reader->scene->nodes.items[i];
        if (!node->name || !td_token_is(token, node->name)) continue;
        return td_source_fail(reader->source, token->at, TIDE_CORRUPT,
                              "%s: '%s' is an entity's name, but a link takes its id%s%s%s", td_trail_show(trail).text,
                              td_token_text(token).text, node->id ? ", '" : "; give it an \"id\"",
                              node->id ? node->id : "", node->id ? "'" : "");
    }
    td_hint hint = {.wrong = token};
    td_hint_offer_ids(&hint, reader->scene);
    return td_source_fail(reader->source, token->at, TIDE_CORRUPT, "%s: no entity has the id '%s'%s",
                          td_trail_show(trail).text, td_token_text(token).text, td_hint_text(&hint));
}

static tide_status read_link(void *context, const td_token *token, const td_trail *trail, uint32_t *member) {
    const td_scene_reader *reader = context;
    if (!reader->all_ids_known) {
        const td_scene_node *node = td_scene_node_named(reader->scene, token->text, token->length);
        if (node) *member = node->first;
        return node ? TIDE_OK : TIDE_ABSENT;
    }
    bool found = td_scene_link(reader->scene, reader->instance, token->text, token->length, member);
    if (!found) return refuse_link(reader, token, trail);
    const td_scene *scene = reader->scene;
    if (reader->library->keeps_positions && token->length && token->text[0] == '#')
        scene->extents.items[td_scene_node_of(scene, *member) - scene->nodes.items].linked_by_place = true;
    return TIDE_OK;
}

// The parser goes on after a faulty entity, since a newer format would explain it, and may be given at the end.
static tide_status on_entity(void *context, const td_token *item) {
    td_scene_reader *reader = context;
    if (reader->failure != TIDE_OK) return TIDE_OK;
    reader->source->entity++;
    td_extent extent = {item->at, item->end, false};
    if (reader->library->keeps_positions && !TD_PUSH(reader->library->heap, reader->scene->extents, extent))
        return TIDE_NO_MEMORY;
    reader->failure = td_entity_read(reader, item);
    bool hopeless = reader->failure == TIDE_NO_MEMORY || reader->failure == TIDE_LIMIT;
    return hopeless ? reader->failure : TIDE_OK;
}

static tide_status check_format(const td_source *source, const td_token *token) {
    td_whole format;
    if (token->kind != TD_JSON_NUMBER || !td_token_whole(token, &format) || format.negative || !format.magnitude)
        return td_scene_expected(source, token, "format", "a whole number from 1");
    if (format.magnitude <= TD_SCENE_FORMAT) return TIDE_OK;
    return td_source_fail(source, token->at, TIDE_CORRUPT,
                          "scene format %s is from a newer version; Tide " TIDE_VERSION " reads format %d",
                          td_token_text(token).text, TD_SCENE_FORMAT);
}

static tide_status read_resources(td_scene_reader *reader, const td_token *object) {
    td_scene *scene = reader->scene;
    if (object->kind != TD_JSON_OBJECT) return td_scene_expected(reader->source, object, "resources", "an object");
    TD_EACH_KEY(key, object) {
        const tide_type *type = NULL;
        TD_TRY(td_scene_type(reader, object, key, "resource", &type));
        if (!type || (type->attributes.relation && reader->reread)) continue;
        if (type->attributes.relation)
            return td_source_fail(reader->source, key->at, TIDE_CORRUPT, "%s is a relation, not a resource",
                                  type->name);
        if (!TD_PUSH(reader->library->heap, scene->resources, (td_authored){.type = type->id})) return TIDE_NO_MEMORY;
        td_authored *authored = &scene->resources.items[scene->resources.count - 1];
        TD_TRY(td_library_value(reader->library, type, NULL, &authored->value));
        tide_status status =
            td_value_read(&reader->values, type, authored->value, key + 1, &(td_trail){.name = type->name});
        authored->stale = status == TIDE_CORRUPT && reader->reread;
        if (!authored->stale) TD_TRY(status);
    }
    return TIDE_OK;
}

static tide_status read_outline(td_scene_reader *reader, const td_token *top) {
    const td_source *source = reader->source;
    const td_token *given[KEY_COUNT], *format = top->kind == TD_JSON_OBJECT ? td_token_member(top, "format") : NULL;
    if (format) TD_TRY(check_format(source, format));
    TD_TRY(td_scene_keys(source, top, "a scene", KEYS, KEY_COUNT, given));
    TD_TRY(reader->failure);
    if (given[SCHEMA] && given[SCHEMA]->kind != TD_JSON_STRING)
        return td_scene_expected(source, given[SCHEMA], "$schema", "a string");
    if (given[ENTITIES] && !td_token_is_array(source, given[ENTITIES]))
        return td_scene_expected(source, given[ENTITIES], "entities", "an array");
    return given[RESOURCES] ? read_resources(reader, given[RESOURCES]) : TIDE_OK;
}

static tide_status read_pending(td_scene_reader *reader, td_parser *parser, const td_pending *pending) {
    td_scene_node *node = &reader->scene->nodes.items[pending->node];
    reader->source->entity = pending->node + 1;
    reader->instance = (pending->value || pending->reshape) && node->prefab ? node : NULL;
    TD_TRY(td_parse(parser, pending->at, pending->end));
    if (pending->value) {
        const tide_type *type = reader->library->types.items[pending->type];
        if (type->attributes.relation)
            return td_authored_links_read(reader, type, pending->value, parser->tokens.items);
        return td_value_read(&reader->values, type, pending->value, parser->tokens.items,
                             &(td_trail){.name = type->name});
    }
    uint32_t *parent = pending->reshape ? &reader->scene->reshapes.items[pending->reshape - 1].parent : &node->parent;
    TD_TRY(read_link(reader, parser->tokens.items, &(td_trail){.name = "parent"}, parent));
    ++*parent;
    return TIDE_OK;
}

// Gives the parent of `at` plus one, or zero at the top. Both count in members, or else in nodes.
static tide_status step_up(td_scene_reader *reader, bool in_members, uint32_t at, uint32_t *above) {
    const td_scene *scene = reader->scene;
    if (in_members) {
        TD_TRY(td_scene_member(reader->library->heap, scene, at, &reader->base));
        *above = reader->base.removed ? 0 : reader->base.parent;
    } else {
        uint32_t parent = scene->nodes.items[at].parent;
        *above = parent ? (uint32_t)(td_scene_node_of(scene, parent - 1) - scene->nodes.items) + 1 : 0;
    }
    return TIDE_OK;
}

// Climbs from each entity, marking the way with the climb's number. A climb that meets its own number is in a cycle.
static tide_status find_cycle(td_scene_reader *reader, bool in_members, uint32_t *marks) {
    const td_scene *scene = reader->scene;
    for (size_t i = 0; i < reader->pending.count; i++) {
        const td_pending *pending = &reader->pending.items[i];
        if (pending->value) continue;
        uint32_t at = 1 + (in_members ? scene->nodes.items[pending->node].first : pending->node);
        if (pending->reshape) at = 1 + scene->reshapes.items[pending->reshape - 1].member;
        while (at && !marks[at - 1]) {
            marks[at - 1] = (uint32_t)i + 1;
            TD_TRY(step_up(reader, in_members, at - 1, &at));
        }
        if (!at || marks[at - 1] != i + 1) continue;
        const char *id = (in_members ? td_scene_node_of(scene, at - 1) : &scene->nodes.items[at - 1])->id;
        reader->source->entity = pending->node + 1;
        return td_source_fail(reader->source, pending->at, TIDE_CORRUPT, "parent: '%s' is its own ancestor, in a cycle",
                              id ? id : "#");
    }
    return TIDE_OK;
}

static tide_status search_tree(td_scene_reader *reader, bool in_members) {
    size_t size = (in_members ? reader->scene->size : reader->scene->nodes.count) * sizeof(uint32_t);
    uint32_t *marks = td_alloc_zero(reader->library->heap, size);
    if (!marks) return TIDE_NO_MEMORY;
    tide_status status = find_cycle(reader, in_members, marks);
    td_free(reader->library->heap, marks, size);
    return status;
}

// Counting in nodes is cheaper, and will do unless overrides have moved parts of instances. But a cycle of nodes may be
// none of members, since a prefab can have several roots.
static tide_status check_tree(td_scene_reader *reader) {
    if (!reader->pending.count) return TIDE_OK;
    if (!reader->scene->reshaped) {
        tide_status status = search_tree(reader, false);
        if (status != TIDE_CORRUPT || !reader->scene->height) return status;
    }
    return search_tree(reader, true);
}

static tide_status keep_outline(td_scene *scene, td_heap *heap, const td_parser *parser) {
    if (!TD_RESERVE(heap, scene->outline, parser->tokens.count)) return TIDE_NO_MEMORY;
    memcpy(scene->outline.items, parser->tokens.items, parser->tokens.count * sizeof(td_token));
    scene->outline.count = parser->tokens.count;
    return TIDE_OK;
}

static tide_status read_all(td_scene_reader *reader, td_parser *parser) {
    TD_TRY(td_source_decode(reader->source));
    TD_TRY(td_parse_all(parser));
    parser->streamed_key = NULL;
    reader->source->entity = 0;
    reader->all_ids_known = true;
    TD_TRY(read_outline(reader, parser->tokens.items));
    if (reader->library->keeps_positions) TD_TRY(keep_outline(reader->scene, reader->library->heap, parser));
    for (size_t i = 0; i < reader->pending.count; i++) {
        tide_status status = read_pending(reader, parser, &reader->pending.items[i]);
        if (status != TIDE_CORRUPT || !reader->reread) TD_TRY(status);
    }
    TD_TRY(check_tree(reader));
    return td_partners_check(reader);
}

static tide_status read_into(td_library *library, td_scene *scene, td_source *source, const char *path,
                             const td_text *reread) {
    td_lookup *skipped = reread ? (td_lookup *)&reread->skipped : &scene->skipped;
    td_scene_reader reader = {library, scene, source, path, reread, .failure = TIDE_OK};
    reader.values =
        (td_value_reader){source, library->skip_unknown || reread, read_link, &reader, skipped, reread != NULL};
    td_parser parser = {source, .streamed_key = KEYS[ENTITIES], .on_element = on_entity, .context = &reader};
    library->depth++;
    tide_status status = read_all(&reader, &parser);
    library->depth--;
    scene->complete = status == TIDE_OK;
    if (library->keeps_positions) {
        scene->strings = parser.strings;
        parser.strings = (td_arena){0};
    }
    td_parser_free(&parser);
    TD_RELEASE(library->heap, reader.pending);
    TD_RELEASE(library->heap, reader.base.pieces);
    tide_bytes_free(&reader.scratch);
    return status;
}

tide_status td_scene_read(td_library *library, td_source *source, const char *path, const td_scene **out) {
    td_scene *scene = td_library_add(library);
    tide_status status = scene ? read_into(library, scene, source, path, NULL) : TIDE_NO_MEMORY;
    tide_bytes_free(&source->storage);
    *out = scene;
    return status;
}

tide_status td_source_read(td_source *source) {
    TD_TRY(td_source_check_size(source, td_file_size(source->name)));
    TD_TRY(td_file_read(source->heap, source->name, &source->storage));
    source->text = source->storage.data;
    source->length = source->storage.length;
    return TIDE_OK;
}

static tide_status open_file(td_library *library, const char *path, const char *real_path, td_source *source,
                             const td_scene **out) {
    *out = td_library_find(library, real_path);
    if (*out) return td_library_remember(library, path, *out);
    TD_TRY(td_source_read(source));
    td_scene *scene = td_library_add(library);
    char *spelt = scene ? td_arena_text(library->heap, &library->arena, path, strlen(path)) : NULL;
    if (!spelt) return TIDE_NO_MEMORY;
    td_use_slashes(spelt);
    scene->path = spelt;
    TD_TRY(td_library_remember(library, real_path, scene));
    TD_TRY(td_library_remember(library, path, scene));
    *out = scene;
    scene->source = (td_source){library->heap, scene->path, source->storage.data, source->storage.length,
                                .storage = source->storage};
    source->storage = (tide_bytes){0};
    return read_into(library, scene, &scene->source, scene->path, NULL);
}

tide_status td_scene_open(td_library *library, const char *path, const td_scene **out) {
    td_source source = {.heap = library->heap, .name = path};
    tide_bytes real_path = {0};
    *out = NULL;
    if (library->no_files)
        return td_fail(library->heap, TIDE_INVALID, "cannot read '%s': this scene cannot use files", path);
    tide_status status = td_real_path(library->heap, path, &real_path);
    if (status == TIDE_OK) status = open_file(library, path, real_path.data, &source, out);
    tide_bytes_free(&real_path);
    tide_bytes_free(&source.storage);
    return status;
}

tide_status td_prefab_open(td_library *library, const char *path, const td_scene **out) {
    TD_TRY(td_scene_open(library, path, out));
    return (*out)->complete && !(*out)->version ? td_cache_add_scene(library, (td_scene *)*out) : TIDE_OK;
}

tide_status td_scene_reread(td_library *library, const td_text *text, const td_scene **out) {
    td_scene *scene = td_library_add(library);
    if (scene) scene->path = td_arena_text(library->heap, &library->arena, text->path, strlen(text->path));
    if (!scene || !scene->path) return TIDE_NO_MEMORY;
    scene->source = (td_source){library->heap, scene->path, text->bytes.data, .length = text->bytes.length};
    *out = scene;
    return read_into(library, scene, &scene->source, scene->path, text);
}

// The library knows a version by a name that no path has.
tide_status td_prefab_reread(td_library *library, uint32_t version, const td_scene **out) {
    char name[16];
    snprintf(name, sizeof name, "\1%lx", (unsigned long)version);
    *out = td_library_find(library, name);
    if (*out) return TIDE_OK;
    TD_TRY(td_scene_reread(library, td_cache_text(library->world, version), out));
    ((td_scene *)*out)->version = version;
    ((td_scene *)*out)->digest = td_cache_text(library->world, version)->digest;
    return td_library_remember(library, name, *out);
}
