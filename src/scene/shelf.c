// The shelf is attached to the world when a file is first read, and is no part of its state.
#include "scene/shelf.h"

#include "scene/paths.h"

enum { LEAST_LIMIT = 1 << 20, WRITTEN_KEPT = 1 << 22 };

// A sweep is due after so many bytes of new versions, but a large one counts for no more than its share.
enum { SWEEP_GROWTH = 1 << 18, SWEEP_SHARE = SWEEP_GROWTH / 8, VERSION_OVERHEAD = 256, IN_USE = 2 };

static const char SHELF_KEY = 0;

static uint64_t hash_of(const char *path) { return td_hash_bytes(0, path, strlen(path)); }

void td_text_drop(td_heap *heap, td_text *text) {
    td_text_free(heap, text->path);
    tide_bytes_free(&text->bytes);
    TD_RELEASE(heap, text->prefabs);
    td_lookup_free(heap, &text->skipped);
    *text = (td_text){0};
}

void td_binding_free(td_heap *heap, td_binding *binding) {
    tide_bytes_free(&binding->real_path);
    td_text_drop(heap, &binding->text);
    TD_RELEASE(heap, binding->roots);
    TD_RELEASE(heap, binding->resources);
    td_free(heap, binding, sizeof *binding);
}

static void free_shelf(void *data) {
    td_shelf *shelf = data;
    td_heap *heap = shelf->heap;
    for (size_t i = 0; i < shelf->versions.count; i++) td_text_drop(heap, &shelf->versions.items[i]);
    for (size_t i = 0; i < shelf->bindings.count; i++) td_binding_free(heap, shelf->bindings.items[i]);
    TD_RELEASE(heap, shelf->versions);
    TD_RELEASE(heap, shelf->watches);
    TD_RELEASE(heap, shelf->bindings);
    td_lookup_free(heap, &shelf->by_text);
    td_lookup_free(heap, &shelf->by_path);
    td_lookup_free(heap, &shelf->by_real_path);
    td_free(heap, shelf, sizeof *shelf);
}

td_shelf *td_shelf_of(tide_world *world) { return tide_attached(world, &SHELF_KEY); }

static td_shelf *need_shelf(tide_world *world) {
    td_shelf *shelf = td_shelf_of(world);
    if (shelf) return shelf;
    shelf = td_alloc(&world->heap, sizeof *shelf);
    if (!shelf) return NULL;
    *shelf = (td_shelf){&world->heap, .limit = LEAST_LIMIT};
    if (tide_attach(world, &SHELF_KEY, shelf, free_shelf) == TIDE_OK) return shelf;
    td_free(&world->heap, shelf, sizeof *shelf);
    return NULL;
}

const td_text *td_shelf_text(tide_world *world, uint32_t version) {
    return &td_shelf_of(world)->versions.items[version - 1];
}

uint32_t td_origin_version(tide_world *world, const td_origin *origin) {
    const td_shelf *shelf = td_shelf_of(world);
    size_t cursor = 0;
    for (uint32_t version = 0; shelf && (version = td_lookup_next(&shelf->by_text, origin->version, &cursor)) != 0;) {
        const td_text *text = &shelf->versions.items[version - 1];
        if (text->digest == origin->version && strcmp(text->path, origin->path) == 0) return version;
    }
    return 0;
}

const td_origin *td_instance_origin(const tide_world *world, tide_entity entity) {
    const td_origin *origin = tide_alive(world, entity) ? td_origin_of(&world->state.origins, td_slot(entity)) : NULL;
    return origin && origin->root == entity && !origin->index ? origin : NULL;
}

const td_origin *td_instance_origin_in(tide_world *world, tide_entity entity, uint32_t version) {
    const td_origin *origin = version ? td_instance_origin(world, entity) : NULL;
    return origin && strcmp(origin->path, td_shelf_text(world, version)->path) == 0 ? origin : NULL;
}

uint32_t td_instance_version(tide_world *world, tide_entity entity, uint32_t assumed) {
    const td_origin *origin = td_instance_origin_in(world, entity, assumed);
    uint32_t version = origin ? td_origin_version(world, origin) : 0;
    return version ? version : assumed;
}

td_watch *td_watch_of(tide_world *world, const char *path) {
    const td_shelf *shelf = td_shelf_of(world);
    uint64_t hash = hash_of(path);
    size_t cursor = 0;
    for (uint32_t number = 0; shelf && (number = td_lookup_next(&shelf->by_path, hash, &cursor)) != 0;) {
        td_watch *watch = &shelf->watches.items[number - 1];
        if (strcmp(shelf->versions.items[watch->version - 1].path, path) == 0) return watch;
    }
    return NULL;
}

static bool same_text(const td_text *a, const td_text *b) {
    size_t prefabs = a->prefabs.count;
    return a->bytes.length == b->bytes.length && prefabs == b->prefabs.count && a->skipped.count == b->skipped.count &&
           strcmp(a->path, b->path) == 0 && memcmp(a->bytes.data, b->bytes.data, a->bytes.length) == 0 &&
           (!prefabs || memcmp(a->prefabs.items, b->prefabs.items, prefabs * sizeof(uint32_t)) == 0);
}

static tide_status find_version(td_shelf *shelf, td_text *text, uint64_t hash, uint32_t *version) {
    size_t cursor = 0;
    for (size_t i = 0; i < text->prefabs.count; i++)
        if (text->prefabs.items[i]) hash = td_hash_mix(hash, shelf->versions.items[text->prefabs.items[i] - 1].digest);
    hash = text->digest = (uint32_t)td_hash_mix(hash, text->skipped.count) | 1;
    while ((*version = td_lookup_next(&shelf->by_text, hash, &cursor)) != 0)
        if (same_text(&shelf->versions.items[*version - 1], text)) return TIDE_OK;
    if (!TD_RESERVE(shelf->heap, shelf->versions, shelf->versions.count + 1)) return TIDE_NO_MEMORY;
    *version = shelf->vacant ? shelf->vacant : (uint32_t)shelf->versions.count + 1;
    TD_TRY(td_lookup_insert(shelf->heap, &shelf->by_text, hash, *version));
    if (shelf->vacant)
        shelf->vacant = shelf->versions.items[*version - 1].hold;
    else
        shelf->versions.count++;
    shelf->growth += text->bytes.length < SWEEP_SHARE ? text->bytes.length + VERSION_OVERHEAD : SWEEP_SHARE;
    shelf->versions.items[*version - 1] = *text;
    *text = (td_text){0};
    return TIDE_OK;
}

static void hold_prefabs(tide_world *world, const td_text *text) {
    for (size_t i = 0; i < text->prefabs.count; i++) td_version_hold(world, text->prefabs.items[i]);
}

// No version is held for longer than those inside it.
void td_version_hold(tide_world *world, uint32_t version) {
    td_text *text = version ? &td_shelf_of(world)->versions.items[version - 1] : NULL;
    if (!text || text->hold == IN_USE) return;
    text->hold = IN_USE;
    hold_prefabs(world, text);
}

bool td_sweep_begin(tide_world *world) {
    td_shelf *shelf = td_shelf_of(world);
    if (!shelf || shelf->reloading || shelf->growth < SWEEP_GROWTH) return false;
    shelf->growth = 0;
    for (size_t i = 0; i < shelf->versions.count; i++)
        if (shelf->versions.items[i].path && shelf->versions.items[i].hold) shelf->versions.items[i].hold--;
    return true;
}

void td_sweep_end(tide_world *world) {
    td_shelf *shelf = td_shelf_of(world);
    for (size_t i = 0; i < shelf->watches.count; i++) td_version_hold(world, shelf->watches.items[i].version);
    for (size_t i = 0; i < shelf->bindings.count; i++) hold_prefabs(world, &shelf->bindings.items[i]->text);
    for (uint32_t slot = 0; slot < world->state.entities.records.count; slot++) {
        const td_origin *origin = td_origin_of(&world->state.origins, slot);
        if (origin) td_version_hold(world, td_origin_version(world, origin));
    }
    for (uint32_t i = 0; i < shelf->versions.count; i++) {
        td_text *text = &shelf->versions.items[i];
        if (!text->path || text->hold) continue;
        td_lookup_remove(&shelf->by_text, text->digest, i + 1);
        td_text_drop(shelf->heap, text);
        text->hold = shelf->vacant;
        shelf->vacant = i + 1;
    }
}

static tide_status shelve(tide_world *world, td_text *text, bool skip_unknown, uint32_t *out) {
    td_shelf *shelf = need_shelf(world);
    if (!shelf) return TIDE_NO_MEMORY;
    uint64_t seen = td_hash_bytes(0, text->bytes.data, text->bytes.length), path = hash_of(text->path);
    uint32_t version = 0;
    TD_TRY(find_version(shelf, text, td_hash_mix(seen, path), &version));
    td_version_hold(world, version);
    td_watch *watch = td_watch_of(world, shelf->versions.items[version - 1].path);
    if (watch) {
        watch->skip_unknown &= skip_unknown;
    } else {
        if (!TD_RESERVE(shelf->heap, shelf->watches, shelf->watches.count + 1)) return TIDE_NO_MEMORY;
        TD_TRY(td_lookup_insert(shelf->heap, &shelf->by_path, path, (uint32_t)shelf->watches.count + 1));
        shelf->watches.items[shelf->watches.count++] =
            (td_watch){.seen = seen, .version = version, .skip_unknown = skip_unknown};
    }
    *out = version;
    return TIDE_OK;
}

tide_status td_shelve_text(tide_world *world, td_text *text, bool skip_unknown, uint32_t *version) {
    tide_status status = shelve(world, text, skip_unknown, version);
    td_text_drop(&world->heap, text);
    return status;
}

tide_status td_text_set_prefab(td_heap *heap, td_text *text, size_t node, uint32_t version) {
    if (!TD_RESERVE(heap, text->prefabs, node + 1)) return TIDE_NO_MEMORY;
    while (text->prefabs.count <= node) text->prefabs.items[text->prefabs.count++] = 0;
    text->prefabs.items[node] = version;
    return TIDE_OK;
}

tide_status td_text_take(td_heap *heap, td_scene *scene, td_text *text) {
    *text = (td_text){td_text_copy(heap, scene->path), scene->source.storage, .skipped = scene->skipped};
    scene->source.storage = (tide_bytes){0};
    scene->skipped = (td_lookup){0};
    for (size_t i = 0; scene->height && i < scene->nodes.count; i++)
        if (scene->nodes.items[i].prefab)
            TD_TRY(td_text_set_prefab(heap, text, i, scene->nodes.items[i].prefab->version));
    return text->path ? TIDE_OK : TIDE_NO_MEMORY;
}

tide_status td_shelve_scene(td_library *library, td_scene *scene) {
    td_text text;
    tide_status status = td_text_take(library->heap, scene, &text);
    if (status == TIDE_OK) status = shelve(library->world, &text, library->skip_unknown, &scene->version);
    td_text_drop(library->heap, &text);
    TD_TRY(status);
    scene->source.text = td_shelf_text(library->world, scene->version)->bytes.data;
    scene->digest = td_shelf_text(library->world, scene->version)->digest;
    return TIDE_OK;
}

static uint32_t binding_number(const td_shelf *shelf, const char *real_path) {
    uint64_t hash = hash_of(real_path);
    size_t cursor = 0;
    for (uint32_t number = 0; shelf && (number = td_lookup_next(&shelf->by_real_path, hash, &cursor)) != 0;)
        if (strcmp(shelf->bindings.items[number - 1]->real_path.data, real_path) == 0) return number;
    return 0;
}

td_binding *td_binding_of(tide_world *world, const char *real_path) {
    const td_shelf *shelf = td_shelf_of(world);
    uint32_t number = binding_number(shelf, real_path);
    return number ? shelf->bindings.items[number - 1] : NULL;
}

bool td_binding_is_spent(const tide_world *world, const td_binding *binding) {
    for (size_t i = 0; i < binding->roots.count; i++)
        if (tide_alive(world, binding->roots.items[i])) return false;
    return binding->roots.count > 0;
}

// A game that streams its levels in and out must not keep the text of each, nor one that writes many files.
static void drop_spent(const tide_world *world, td_shelf *shelf) {
    shelf->weight = 0;
    for (size_t i = shelf->bindings.count; i--;) {
        td_binding *binding = shelf->bindings.items[i];
        if (!td_binding_is_spent(world, binding)) {
            if (binding->pristine && shelf->written - binding->written_at > WRITTEN_KEPT) {
                td_text_drop(shelf->heap, &binding->text);
                TD_RELEASE(shelf->heap, binding->roots);
            }
            shelf->weight += binding->text.bytes.length;
            continue;
        }
        td_binding *last = shelf->bindings.items[i] = shelf->bindings.items[--shelf->bindings.count];
        td_lookup_remove(&shelf->by_real_path, hash_of(binding->real_path.data), (uint32_t)i + 1);
        if (last != binding)
            td_lookup_renumber(&shelf->by_real_path, hash_of(last->real_path.data), (uint32_t)shelf->bindings.count + 1,
                               (uint32_t)i + 1);
        td_binding_free(shelf->heap, binding);
    }
    shelf->limit = 2 * shelf->weight + LEAST_LIMIT;
}

uint64_t td_resource_hash_of(const tide_world *world, tide_type_id type) {
    const void *value = tide_get_resource_id(world, type);
    return value ? tide_value_hash(tide_type_get(world, type), value) | 1 : 0;
}

tide_status td_binding_open(tide_world *world, const char *path, td_binding **out) {
    td_heap *heap = &world->heap;
    td_shelf *shelf = need_shelf(world);
    if (!shelf || !TD_RESERVE(heap, shelf->bindings, shelf->bindings.count + 1)) return TIDE_NO_MEMORY;
    TD_TRY(td_lookup_reserve(heap, &shelf->by_real_path, shelf->bindings.count + 1));
    td_binding *binding = td_alloc_zero(heap, sizeof *binding);
    if (!binding) return TIDE_NO_MEMORY;
    tide_status status = td_real_path(heap, path, &binding->real_path);
    if (status == TIDE_OK)
        *out = binding;
    else
        td_binding_free(heap, binding);
    return status;
}

static tide_status fill_binding(td_library *library, td_scene *scene, td_binding *binding) {
    td_heap *heap = library->heap;
    TD_TRY(td_text_take(heap, scene, &binding->text));
    binding->watch.seen = td_hash_bytes(0, binding->text.bytes.data, binding->text.bytes.length);
    binding->watch.skip_unknown = library->skip_unknown;
    for (tide_type_id type = 0; (type = tide_type_next(library->world, type)) != 0;) {
        td_resource_hash resource = {type, td_resource_hash_of(library->world, type)};
        if (resource.hash && !TD_PUSH(heap, binding->resources, resource)) return TIDE_NO_MEMORY;
    }
    return TD_RESERVE(heap, binding->roots, scene->nodes.count) ? TIDE_OK : TIDE_NO_MEMORY;
}

tide_status td_binding_new(td_library *library, td_scene *scene, td_binding **out) {
    td_binding *binding = NULL;
    TD_TRY(td_binding_open(library->world, scene->path, &binding));
    tide_status status = fill_binding(library, scene, binding);
    if (status == TIDE_OK)
        *out = binding;
    else
        td_binding_free(library->heap, binding);
    return status;
}

void td_binding_shelve(tide_world *world, td_binding *binding) {
    td_shelf *shelf = td_shelf_of(world);
    uint32_t number = binding_number(shelf, binding->real_path.data);
    if (binding->written)
        binding->written_at = shelf->written += binding->text.bytes.length;
    else
        binding->serial = world->state.origins.last_scene = ++shelf->serial;
    shelf->weight += binding->text.bytes.length;
    if (number) {
        td_binding_free(shelf->heap, shelf->bindings.items[number - 1]);
    } else {
        number = (uint32_t)++shelf->bindings.count;
        td_lookup_insert(shelf->heap, &shelf->by_real_path, hash_of(binding->real_path.data), number);
    }
    shelf->bindings.items[number - 1] = binding;
    if (shelf->weight > shelf->limit && !shelf->reloading) drop_spent(world, shelf);
}
