// Loading scenes, and keeping them as prefabs. A world's prefabs are on a list, which it frees as it closes.
#include "scene/read.h"
#include "scene/spawn.h"
#include "world/world.h"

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

static tide_status read_file(td_library *library, const char *path, const td_scene **out) {
    return path ? td_scene_open(library, path, out) : td_fail(library->heap, TIDE_INVALID, "the path is NULL");
}

// Takes the status of reading the scene, and ends the library.
static tide_status finish_load(td_library *library, const td_scene *scene, const tide_scene_options *options,
                               tide_status status) {
    if (!options) options = &NO_OPTIONS;
    tide_instance_desc desc = {.on_id = options->on_id, .context = options->context};
    if (status == TIDE_OK) status = td_scene_spawn(library, scene, false, &desc, NULL);
    td_library_free(library);
    return status;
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
    td_library library = new_library(world, options);
    const td_scene *scene = NULL;
    tide_status status = read_file(&library, path, &scene);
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

// Takes the status of reading the scene.
static tide_status finish_prefab(tide_prefab **out, tide_status status) {
    tide_prefab *prefab = *out;
    const td_scene *scene = prefab->scene;
    td_heap *heap = prefab->library.heap;
    if (status == TIDE_OK && !scene->size)
        status = td_fail(heap, TIDE_CORRUPT, "the prefab%s%s has no entities", scene->path ? " " : "",
                         scene->path ? scene->path : "");
    if (status == TIDE_OK) status = td_scene_member(heap, scene, 0, &prefab->first);
    if (status == TIDE_OK) return status;
    tide_prefab_free(prefab);
    *out = NULL;
    return status;
}

tide_status tide_prefab_load(tide_world *world, const char *path, tide_prefab **out) {
    TD_TRY(new_prefab(world, NULL, out));
    return finish_prefab(out, read_file(&(*out)->library, path, &(*out)->scene));
}

tide_status tide_prefab_from_json(tide_world *world, const char *text, size_t length, const tide_scene_options *options,
                                  tide_prefab **out) {
    TD_TRY(new_prefab(world, options, out));
    return finish_prefab(out, read_text(&(*out)->library, text, length, false, options, &(*out)->scene));
}

tide_status tide_prefab_from_data(tide_world *world, const void *data, size_t length, const tide_scene_options *options,
                                  tide_prefab **out) {
    TD_TRY(new_prefab(world, options, out));
    return finish_prefab(out, read_text(&(*out)->library, data, data ? length : 0, true, options, &(*out)->scene));
}

// Keeps one value for each type, as of its latest declaration. One with an `any` is made anew, so that no two instances
// share a table.
static tide_status convert(tide_prefab *prefab, const tide_type *type, const td_part *part, const void **out) {
    td_heap *heap = prefab->library.heap;
    size_t at = 0;
    while (at < prefab->converted.count && prefab->converted.items[at].type->id != type->id) at++;
    if (at == prefab->converted.count || prefab->converted.items[at].type != type || type->has_any) {
        if (!TD_RESERVE(heap, prefab->converted, at + 1)) return TIDE_NO_MEMORY;
        void *value = td_alloc_aligned(heap, type->size, type->align);
        tide_status status = value ? td_part_copy(&prefab->library, part, value) : TIDE_NO_MEMORY;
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
    if (!piece || !now) return TIDE_OK;
    if (now != prefab->library.types.items[type] || now->has_any) return convert(prefab, now, piece->part, value);
    *value = piece->part->value;
    return TIDE_OK;
}

tide_status tide_instantiate(tide_prefab *prefab, const tide_instance_desc *desc, tide_entity *first) {
    static const tide_instance_desc PLAIN = {0};
    if (first) *first = 0;
    if (!prefab) return TIDE_INVALID;
    if (!desc) desc = &PLAIN;
    if ((desc->count && !desc->components) || (desc->without_count && !desc->without))
        return td_fail(prefab->library.heap, TIDE_INVALID, "tide_instantiate is given a count without its array");
    prefab->users++;
    tide_status status = td_scene_spawn(&prefab->library, prefab->scene, true, desc, first);
    tide_prefab_free(prefab);
    return status;
}
