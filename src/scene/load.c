// Loading scenes, and keeping them as prefabs. A world's prefabs are on a list, which it frees as it closes.
#include "scene/load.h"

#include "scene/read.h"
#include "scene/spawn.h"
#include "world/world.h"

#include <tide/any.h>

static const tide_scene_options NO_OPTIONS = {0};

static td_library new_library(tide_world *world, const tide_scene_options *options) {
    return (td_library){world, &world->heap, .skip_unknown = options && options->skip_unknown,
                        .no_files = options && options->no_files};
}

static tide_status read_text(td_library *library, const char *text, size_t length, bool from_table,
                             const tide_scene_options *options, const td_scene **out) {
    const char *path = options ? options->path : NULL, *name = from_table ? "prefab table" : "scene";
    td_source source = {library->heap, path ? path : name, text, length, .from_table = from_table};
    if (!text && length) return td_fail(library->heap, TIDE_INVALID, "the text of a scene is NULL");
    return td_scene_read(library, &source, path, out);
}

static tide_status require_path(tide_world *world, const char *path) {
    return path ? TIDE_OK : td_fail(&world->heap, TIDE_INVALID, "the path is NULL");
}

// Spawns the scene if `status` says that it was read, and frees the library either way.
static tide_status finish_load(td_library *library, const td_scene *scene, const tide_scene_options *options,
                               tide_status status) {
    if (!options) options = &NO_OPTIONS;
    tide_instance_desc desc = {.on_id = options->on_id, .context = options->context};
    td_scene_file *scene_file = NULL;
    if (status == TIDE_OK && scene->path) status = td_scene_file_new(library, (td_scene *)scene, &scene_file);
    tide_deferred_hold(library->world);
    if (status == TIDE_OK) status = td_scene_spawn(library, scene, false, &desc, scene_file, NULL);
    td_library_free(library);
    td_prefabs_sweep(library->world);
    return tide_deferred_release(library->world, status);
}

tide_status tide_from_json(tide_world *world, const char *text, size_t length, const tide_scene_options *options) {
    if (!world) return TIDE_INVALID;
    TD_TRY(td_scene_allowed(world));
    td_library library = new_library(world, options);
    const td_scene *scene = NULL;
    tide_status status = read_text(&library, text, length, false, options, &scene);
    return finish_load(&library, scene, options, status);
}

tide_status tide_load_scene(tide_world *world, const char *path, const tide_scene_options *options) {
    if (!world) return TIDE_INVALID;
    TD_TRY(td_scene_allowed(world));
    TD_TRY(require_path(world, path));
    td_library library = new_library(world, options);
    const td_scene *scene = NULL;
    tide_status status = td_scene_open(&library, path, &scene);
    return finish_load(&library, scene, options, status);
}

// A component of the first entity, converted for tide_prefab_get.
typedef struct converted {
    const tide_type *type; // retained
    void *value;
} converted;

struct tide_prefab {
    tide_prefab *next, **link; // in the world's list
    td_library library;
    const td_scene *scene;
    td_member first;
    TD_ARRAY(converted) converted;
    // A text or a table that names files is kept, to be read again when they change.
    tide_bytes text;
    char *path;
    bool from_table;
    unsigned users; // the owner, and each tide_instantiate that is running
};

typedef struct prefab_list {
    td_heap *heap;
    tide_prefab *first;
} prefab_list;

static const char LIST_KEY = 0;

static void forget(converted *entry) {
    tide_value_free(entry->type, entry->value);
    td_type_release(entry->type);
}

void tide_prefab_free(tide_prefab *prefab) {
    if (!prefab || --prefab->users) return;
    td_heap *heap = prefab->library.heap;
    *prefab->link = prefab->next;
    if (prefab->next) prefab->next->link = prefab->link;
    for (size_t i = 0; i < prefab->converted.count; i++) forget(&prefab->converted.items[i]);
    TD_RELEASE(heap, prefab->converted);
    TD_RELEASE(heap, prefab->first.pieces);
    tide_bytes_free(&prefab->text);
    td_text_free(heap, prefab->path);
    td_library_free(&prefab->library);
    td_free(heap, prefab, sizeof *prefab);
}

static void free_list(void *data) {
    prefab_list *list = data;
    while (list->first) tide_prefab_free(list->first);
    td_free(list->heap, list, sizeof *list);
}

static prefab_list *list_of(tide_world *world) {
    prefab_list *list = tide_attached(world, &LIST_KEY);
    if (list) return list;
    list = td_alloc(&world->heap, sizeof *list);
    if (!list) return NULL;
    *list = (prefab_list){&world->heap, NULL};
    if (tide_attach(world, &LIST_KEY, list, free_list) == TIDE_OK) return list;
    td_free(&world->heap, list, sizeof *list);
    return NULL;
}

static tide_status new_prefab(tide_world *world, const tide_scene_options *options, tide_prefab **out) {
    if (!world) return TIDE_INVALID;
    if (!out) return td_fail(&world->heap, TIDE_INVALID, "there is no place to put the prefab");
    *out = NULL;
    TD_TRY(td_scene_allowed(world));
    prefab_list *list = list_of(world);
    tide_prefab *prefab = list ? td_alloc(&world->heap, sizeof *prefab) : NULL;
    if (!prefab) return TIDE_NO_MEMORY;
    *prefab = (tide_prefab){list->first, &list->first, new_library(world, options), .users = 1};
    if (prefab->next) prefab->next->link = &prefab->next;
    *out = list->first = prefab;
    return TIDE_OK;
}

static tide_status describe_first(tide_prefab *prefab) {
    return td_scene_member(prefab->library.heap, prefab->scene, 0, &prefab->first);
}

tide_status td_prefab_check(td_heap *heap, const td_scene *scene) {
    if (scene->size) return TIDE_OK;
    return td_fail(heap, TIDE_CORRUPT, "the prefab%s%s has no entities", scene->path ? " " : "",
                   scene->path ? scene->path : "");
}

// Completes the prefab if `status` says that it was read, and otherwise frees it.
static tide_status finish_prefab(tide_prefab **out, tide_status status) {
    tide_prefab *prefab = *out;
    td_prefabs_sweep(prefab->library.world);
    if (status == TIDE_OK) status = td_prefab_check(prefab->library.heap, prefab->scene);
    if (status == TIDE_OK) status = describe_first(prefab);
    if (status == TIDE_OK) return status;
    tide_prefab_free(prefab);
    *out = NULL;
    return status;
}

tide_status tide_prefab_load(tide_world *world, const char *path, tide_prefab **out) {
    TD_TRY(new_prefab(world, NULL, out));
    tide_status status = require_path(world, path);
    return finish_prefab(out, status == TIDE_OK ? td_prefab_open(&(*out)->library, path, &(*out)->scene) : status);
}

static tide_status read_prefab_text(tide_prefab *prefab, const char *text, size_t length, bool from_table,
                                    const tide_scene_options *options) {
    td_heap *heap = prefab->library.heap;
    TD_TRY(read_text(&prefab->library, text, length, from_table, options, &prefab->scene));
    if (!prefab->scene->height) return TIDE_OK;
    prefab->from_table = from_table;
    if (options && options->path && !(prefab->path = td_text_copy(heap, options->path))) return TIDE_NO_MEMORY;
    return td_bytes_append(heap, &prefab->text, text, length);
}

tide_status tide_prefab_from_json(tide_world *world, const char *text, size_t length, const tide_scene_options *options,
                                  tide_prefab **out) {
    TD_TRY(new_prefab(world, options, out));
    return finish_prefab(out, read_prefab_text(*out, text, length, false, options));
}

tide_status tide_prefab_from_data(tide_world *world, const void *data, size_t length, const tide_scene_options *options,
                                  tide_prefab **out) {
    TD_TRY(new_prefab(world, options, out));
    return finish_prefab(out, read_prefab_text(*out, data, data ? length : 0, true, options));
}

static tide_status add_entity(tide_prefab *prefab, const tide_component *components, size_t count) {
    td_library *library = &prefab->library;
    if (count && !components)
        return td_fail(library->heap, TIDE_INVALID, "tide_prefab_new is given a count without its array");
    td_scene *scene = td_library_add(library);
    if (!scene || !TD_PUSH(library->heap, scene->nodes, (td_scene_node){0})) return TIDE_NO_MEMORY;
    prefab->scene = scene;
    scene->size = 1;
    for (size_t i = 0; i < count; i++) {
        const tide_type *type = td_require_struct(library->world, components[i].type, "component");
        if (!type) return TIDE_INVALID;
        for (size_t earlier = 0; earlier < i; earlier++)
            if (components[earlier].type == type->id)
                return td_fail(library->heap, TIDE_INVALID, "%s is given twice", type->name);
        if (!TD_PUSH(library->heap, scene->components, (td_authored){.type = type->id})) return TIDE_NO_MEMORY;
        TD_TRY(td_library_value(library, type, components[i].value, &scene->components.items[i].value));
        TD_TRY(tide_any_separate(library->world, &(tide_component){type->id, scene->components.items[i].value}, 1));
    }
    return TIDE_OK;
}

tide_status tide_prefab_new(tide_world *world, const tide_component *components, size_t count, tide_prefab **out) {
    TD_TRY(new_prefab(world, NULL, out));
    return finish_prefab(out, add_entity(*out, components, count));
}

static bool is_outdated(const tide_prefab *prefab) {
    for (size_t i = 0; i < prefab->library.scenes.count; i++) {
        const td_scene *scene = prefab->library.scenes.items[i];
        if (scene->version && td_watch_of(prefab->library.world, scene->path)->version != scene->version) return true;
    }
    return false;
}

static tide_status renew(tide_prefab *prefab) {
    tide_world *world = prefab->library.world;
    tide_scene_options options = {.skip_unknown = prefab->library.skip_unknown, .path = prefab->path};
    tide_prefab fresh = {.library = new_library(world, &options)};
    tide_status status =
        prefab->scene->version
            ? td_prefab_reread(&fresh.library, td_watch_of(world, prefab->scene->path)->version, &fresh.scene)
            : read_text(&fresh.library, prefab->text.data, prefab->text.length, prefab->from_table, &options,
                        &fresh.scene);
    if (status == TIDE_OK) status = describe_first(&fresh);
    if (status == TIDE_OK) {
        tide_prefab old = *prefab;
        prefab->library = fresh.library;
        prefab->scene = fresh.scene;
        prefab->first = fresh.first;
        while (prefab->converted.count) forget(&prefab->converted.items[--prefab->converted.count]);
        fresh = old;
    }
    TD_RELEASE(&world->heap, fresh.first.pieces);
    td_library_free(&fresh.library);
    return status;
}

void td_prefabs_renew(tide_world *world, void (*note)(void *context, tide_status status), void *context) {
    const prefab_list *list = tide_attached(world, &LIST_KEY);
    for (tide_prefab *prefab = list ? list->first : NULL; prefab; prefab = prefab->next)
        if (is_outdated(prefab)) note(context, renew(prefab));
}

void td_prefabs_sweep(tide_world *world) {
    if (!td_sweep_begin(world)) return;
    const prefab_list *list = tide_attached(world, &LIST_KEY);
    for (const tide_prefab *prefab = list ? list->first : NULL; prefab; prefab = prefab->next)
        for (size_t i = 0; i < prefab->library.scenes.count; i++)
            td_version_hold(world, prefab->library.scenes.items[i]->version);
    td_sweep_end(world);
}

// Keeps one value for each type, as of its latest declaration. One with an `any` is made anew, so that no two instances
// share a table.
static tide_status convert(tide_prefab *prefab, const tide_type *type, const td_authored *authored, const void **out) {
    td_heap *heap = prefab->library.heap;
    size_t at = 0;
    while (at < prefab->converted.count && prefab->converted.items[at].type->id != type->id) at++;
    if (at == prefab->converted.count || prefab->converted.items[at].type != type || type->has_any) {
        if (!TD_RESERVE(heap, prefab->converted, at + 1)) return TIDE_NO_MEMORY;
        void *value = td_alloc_aligned(heap, type->size, type->align);
        tide_status status = value ? td_authored_copy(&prefab->library, authored, value) : TIDE_NO_MEMORY;
        if (status != TIDE_OK) {
            td_free_aligned(heap, value, type->size, type->align);
            return status;
        }
        if (at < prefab->converted.count) forget(&prefab->converted.items[at]);
        if (at == prefab->converted.count) prefab->converted.count++;
        prefab->converted.items[at] = (converted){td_type_retain(type), value};
    }
    *out = prefab->converted.items[at].value;
    return TIDE_OK;
}

tide_status tide_prefab_get(tide_prefab *prefab, tide_type_id type, const void **value) {
    if (!prefab) return TIDE_INVALID;
    if (!value) return td_fail(prefab->library.heap, TIDE_INVALID, "there is no place to put the prefab's value");
    const td_piece *piece = td_member_piece(&prefab->first, type);
    const tide_type *now = tide_type_get(prefab->library.world, type);
    *value = NULL;
    if (!piece || !now || td_authored_is_links(&prefab->library, piece->authored)) return TIDE_OK;
    if (now != prefab->library.types.items[type] || now->has_any) return convert(prefab, now, piece->authored, value);
    *value = piece->authored->value;
    return TIDE_OK;
}

tide_status tide_instantiate(tide_prefab *prefab, const tide_instance_desc *desc, tide_entity *first) {
    static const tide_instance_desc PLAIN = {0};
    if (first) *first = 0;
    if (!prefab) return TIDE_INVALID;
    if (!desc) desc = &PLAIN;
    if ((desc->count && !desc->components) || (desc->without_count && !desc->without) ||
        (desc->link_count && !desc->links))
        return td_fail(prefab->library.heap, TIDE_INVALID, "tide_instantiate is given a count without its array");
    tide_world *world = prefab->library.world;
    prefab->users++;
    tide_deferred_hold(world);
    tide_status status = td_scene_spawn(&prefab->library, prefab->scene, true, desc, NULL, first);
    tide_prefab_free(prefab);
    return tide_deferred_release(world, status);
}
