// A whole scene. Entities are read as the parser finds them; the rest, and links that lead forward, once it is done.
#include "scene/read.h"

#include "base/file.h"
#include "scene/paths.h"
#include "serial/arrival.h"
#include "serial/json/hint.h"
#include "serial/json/number.h"
#include "world/world.h"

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

tide_status td_scene_type(td_scene_reader *reader, const td_token *object, const td_token *key, const char *role,
                          const tide_type **out) {
    const td_library *library = reader->library;
    reader->scratch.length = 0;
    TD_TRY(td_bytes_append(library->heap, &reader->scratch, key->length ? key->text : "", key->length));
    *out = td_counterpart(&library->world->registry, NULL, reader->scratch.data);
    if (*out && ((*out)->kind != TIDE_KIND_STRUCT || memchr(key->text, '\0', key->length))) *out = NULL;
    if (!*out) return library->skip_unknown ? TIDE_OK : refuse_type(reader, key, role);
    if (td_key_outdated(object, key, (*out)->name, (*out)->attributes.was)) *out = NULL;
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
    return found ? TIDE_OK : refuse_link(reader, token, trail);
}

// The parser goes on after a faulty entity, since a newer format would explain it, and may be given at the end.
static tide_status on_entity(void *context, const td_token *item) {
    td_scene_reader *reader = context;
    if (reader->failure != TIDE_OK) return TIDE_OK;
    reader->source->entity++;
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
        if (!type) continue;
        if (!TD_PUSH(reader->library->heap, scene->resources, (td_part){.type = type->id})) return TIDE_NO_MEMORY;
        td_part *part = &scene->resources.items[scene->resources.count - 1];
        TD_TRY(td_library_value(reader->library, type, NULL, &part->value));
        TD_TRY(td_value_read(&reader->values, type, part->value, key + 1, &(td_trail){.name = type->name}));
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
    reader->instance = pending->value && node->prefab ? node : NULL;
    TD_TRY(td_parse(parser, pending->at, pending->end));
    if (pending->value) {
        const tide_type *type = reader->library->types.items[pending->type];
        return td_value_read(&reader->values, type, pending->value, parser->tokens.items,
                             &(td_trail){.name = type->name});
    }
    TD_TRY(read_link(reader, parser->tokens.items, &(td_trail){.name = "parent"}, &node->parent));
    node->parent++;
    return TIDE_OK;
}

// The node above one, or the node itself at the top. An instance counts as one.
static uint32_t node_above(const td_scene *scene, uint32_t node) {
    uint32_t parent = scene->nodes.items[node].parent;
    return parent ? (uint32_t)(td_scene_node_of(scene, parent - 1) - scene->nodes.items) : node;
}

// Each climb leaves its own mark, and ends at any mark. Ending at its own, below the top, it has gone round.
static tide_status find_cycle(td_scene_reader *reader, uint32_t *marks) {
    const td_scene *scene = reader->scene;
    for (size_t i = 0; i < reader->pending.count; i++) {
        const td_pending *pending = &reader->pending.items[i];
        uint32_t at = pending->node, mark = pending->node + 1;
        if (pending->value || marks[at]) continue;
        for (; !marks[at]; at = node_above(scene, at)) marks[at] = mark;
        if (marks[at] != mark || !scene->nodes.items[at].parent) continue;
        const char *id = scene->nodes.items[at].id;
        reader->source->entity = mark;
        return td_source_fail(reader->source, pending->at, TIDE_CORRUPT, "parent: '%s' is its own ancestor, in a cycle",
                              id ? id : "#");
    }
    return TIDE_OK;
}

static tide_status check_tree(td_scene_reader *reader) {
    if (!reader->pending.count) return TIDE_OK;
    size_t size = reader->scene->nodes.count * sizeof(uint32_t);
    uint32_t *marks = td_alloc_zero(reader->library->heap, size);
    if (!marks) return TIDE_NO_MEMORY;
    tide_status status = find_cycle(reader, marks);
    td_free(reader->library->heap, marks, size);
    return status;
}

static tide_status read_all(td_scene_reader *reader, td_parser *parser) {
    TD_TRY(td_source_decode(reader->source));
    TD_TRY(td_parse_all(parser));
    parser->streamed_key = NULL;
    reader->source->entity = 0;
    reader->all_ids_known = true;
    TD_TRY(read_outline(reader, parser->tokens.items));
    for (size_t i = 0; i < reader->pending.count; i++) TD_TRY(read_pending(reader, parser, &reader->pending.items[i]));
    return check_tree(reader);
}

static tide_status read_into(td_library *library, td_scene *scene, td_source *source, const char *path) {
    td_scene_reader reader = {library, scene, source, path,
                              .values = {source, library->skip_unknown, read_link, &reader}};
    td_parser parser = {source, .streamed_key = KEYS[ENTITIES], .on_element = on_entity, .context = &reader};
    library->depth++;
    tide_status status = read_all(&reader, &parser);
    library->depth--;
    scene->complete = status == TIDE_OK;
    td_parser_free(&parser);
    TD_RELEASE(library->heap, reader.pending);
    TD_RELEASE(library->heap, reader.base.pieces);
    tide_bytes_free(&reader.scratch);
    return status;
}

tide_status td_scene_read(td_library *library, td_source *source, const char *path, const td_scene **out) {
    td_scene *scene = td_library_add(library);
    tide_status status = scene ? read_into(library, scene, source, path) : TIDE_NO_MEMORY;
    tide_bytes_free(&source->storage);
    *out = scene;
    return status;
}

static tide_status open_file(td_library *library, const char *path, const char *real_path, td_source *source,
                             const td_scene **out) {
    *out = td_library_find(library, real_path);
    if (*out) return td_library_remember(library, path, *out);
    TD_TRY(td_source_check_size(source, td_file_size(path)));
    TD_TRY(td_file_read(library->heap, path, &source->storage));
    td_scene *scene = td_library_add(library);
    if (scene) scene->path = td_arena_text(library->heap, &library->arena, path, strlen(path));
    if (!scene || !scene->path) return TIDE_NO_MEMORY;
    TD_TRY(td_library_remember(library, real_path, scene));
    TD_TRY(td_library_remember(library, path, scene));
    *out = scene;
    source->text = source->storage.data;
    source->length = source->storage.length;
    return read_into(library, scene, source, scene->path);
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
