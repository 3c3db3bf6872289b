// The cache is attached to the world when a file is first read, and is no part of its state.
#include "scene/cache.h"

#include "scene/paths.h"

enum { LEAST_LIMIT = 1 << 20, WRITTEN_KEPT = 1 << 22 };

// A sweep is due after so many bytes of new versions, but a large one counts for no more than its share.
enum { SWEEP_GROWTH = 1 << 18, SWEEP_SHARE = SWEEP_GROWTH / 8, VERSION_OVERHEAD = 256, IN_USE = 2 };

static const char CACHE_KEY = 0;

static uint64_t hash_of(const char *path) { return td_hash_bytes(0, path, strlen(path)); }

void td_text_drop(td_heap *heap, td_text *text) {
    td_text_free(heap, text->path);
    tide_bytes_free(&text->bytes);
    TD_RELEASE(heap, text->prefabs);
    td_lookup_free(heap, &text->skipped);
    *text = (td_text){0};
}

void td_scene_file_free(td_heap *heap, td_scene_file *scene_file) {
    tide_bytes_free(&scene_file->real_path);
    td_text_drop(heap, &scene_file->text);
    TD_RELEASE(heap, scene_file->roots);
    TD_RELEASE(heap, scene_file->resources);
    td_free(heap, scene_file, sizeof *scene_file);
}

static void free_cache(void *data) {
    td_scene_cache *cache = data;
    td_heap *heap = cache->heap;
    for (size_t i = 0; i < cache->versions.count; i++) td_text_drop(heap, &cache->versions.items[i]);
    for (size_t i = 0; i < cache->files.count; i++) td_scene_file_free(heap, cache->files.items[i]);
    TD_RELEASE(heap, cache->versions);
    TD_RELEASE(heap, cache->watches);
    TD_RELEASE(heap, cache->files);
    td_lookup_free(heap, &cache->by_text);
    td_lookup_free(heap, &cache->by_path);
    td_lookup_free(heap, &cache->by_real_path);
    td_free(heap, cache, sizeof *cache);
}

td_scene_cache *td_cache_of(tide_world *world) { return tide_attached(world, &CACHE_KEY); }

static td_scene_cache *need_cache(tide_world *world) {
    td_scene_cache *cache = td_cache_of(world);
    if (cache) return cache;
    cache = td_alloc(&world->heap, sizeof *cache);
    if (!cache) return NULL;
    *cache = (td_scene_cache){&world->heap, .limit = LEAST_LIMIT};
    if (tide_attach(world, &CACHE_KEY, cache, free_cache) == TIDE_OK) return cache;
    td_free(&world->heap, cache, sizeof *cache);
    return NULL;
}

const td_text *td_cache_text(tide_world *world, uint32_t version) {
    return &td_cache_of(world)->versions.items[version - 1];
}

uint32_t td_origin_version(tide_world *world, const td_origin *origin) {
    const td_scene_cache *cache = td_cache_of(world);
    size_t cursor = 0;
    for (uint32_t version = 0; cache && (version = td_lookup_next(&cache->by_text, origin->version, &cursor)) != 0;) {
        const td_text *text = &cache->versions.items[version - 1];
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
    return origin && strcmp(origin->path, td_cache_text(world, version)->path) == 0 ? origin : NULL;
}

uint32_t td_instance_version(tide_world *world, tide_entity entity, uint32_t assumed) {
    const td_origin *origin = td_instance_origin_in(world, entity, assumed);
    uint32_t version = origin ? td_origin_version(world, origin) : 0;
    return version ? version : assumed;
}

td_watch *td_watch_of(tide_world *world, const char *path) {
    const td_scene_cache *cache = td_cache_of(world);
    uint64_t hash = hash_of(path);
    size_t cursor = 0;
    for (uint32_t number = 0; cache && (number = td_lookup_next(&cache->by_path, hash, &cursor)) != 0;) {
        td_watch *watch = &cache->watches.items[number - 1];
        if (strcmp(cache->versions.items[watch->version - 1].path, path) == 0) return watch;
    }
    return NULL;
}

static bool same_text(const td_text *a, const td_text *b) {
    size_t prefabs = a->prefabs.count;
    return prefabs == b->prefabs.count && a->skipped.count == b->skipped.count && strcmp(a->path, b->path) == 0 &&
           td_same_bytes(&a->bytes, b->bytes.data, b->bytes.length) &&
           (!prefabs || memcmp(a->prefabs.items, b->prefabs.items, prefabs * sizeof(uint32_t)) == 0);
}

static tide_status find_version(td_scene_cache *cache, td_text *text, uint64_t hash, uint32_t *version) {
    size_t cursor = 0;
    for (size_t i = 0; i < text->prefabs.count; i++)
        if (text->prefabs.items[i]) hash = td_hash_mix(hash, cache->versions.items[text->prefabs.items[i] - 1].digest);
    hash = text->digest = (uint32_t)td_hash_mix(hash, text->skipped.count) | 1;
    while ((*version = td_lookup_next(&cache->by_text, hash, &cursor)) != 0)
        if (same_text(&cache->versions.items[*version - 1], text)) return TIDE_OK;
    if (!TD_RESERVE(cache->heap, cache->versions, cache->versions.count + 1)) return TIDE_NO_MEMORY;
    *version = cache->vacant ? cache->vacant : (uint32_t)cache->versions.count + 1;
    TD_TRY(td_lookup_insert(cache->heap, &cache->by_text, hash, *version));
    if (cache->vacant)
        cache->vacant = cache->versions.items[*version - 1].hold;
    else
        cache->versions.count++;
    cache->growth += text->bytes.length < SWEEP_SHARE ? text->bytes.length + VERSION_OVERHEAD : SWEEP_SHARE;
    cache->versions.items[*version - 1] = *text;
    *text = (td_text){0};
    return TIDE_OK;
}

static void hold_prefabs(tide_world *world, const td_text *text) {
    for (size_t i = 0; i < text->prefabs.count; i++) td_version_hold(world, text->prefabs.items[i]);
}

// Holding a version also holds the versions of the prefabs nested in it.
void td_version_hold(tide_world *world, uint32_t version) {
    td_text *text = version ? &td_cache_of(world)->versions.items[version - 1] : NULL;
    if (!text || text->hold == IN_USE) return;
    text->hold = IN_USE;
    hold_prefabs(world, text);
}

bool td_sweep_begin(tide_world *world) {
    td_scene_cache *cache = td_cache_of(world);
    if (!cache || cache->reloading || cache->growth < SWEEP_GROWTH) return false;
    cache->growth = 0;
    for (size_t i = 0; i < cache->versions.count; i++)
        if (cache->versions.items[i].path && cache->versions.items[i].hold) cache->versions.items[i].hold--;
    return true;
}

void td_sweep_end(tide_world *world) {
    td_scene_cache *cache = td_cache_of(world);
    for (size_t i = 0; i < cache->watches.count; i++) td_version_hold(world, cache->watches.items[i].version);
    for (size_t i = 0; i < cache->files.count; i++) hold_prefabs(world, &cache->files.items[i]->text);
    for (uint32_t slot = 0; slot < world->state.entities.records.count; slot++) {
        const td_origin *origin = td_origin_of(&world->state.origins, slot);
        if (origin) td_version_hold(world, td_origin_version(world, origin));
    }
    for (uint32_t i = 0; i < cache->versions.count; i++) {
        td_text *text = &cache->versions.items[i];
        if (!text->path || text->hold) continue;
        td_lookup_remove(&cache->by_text, text->digest, i + 1);
        td_text_drop(cache->heap, text);
        text->hold = cache->vacant;
        cache->vacant = i + 1;
    }
}

static tide_status add_version(tide_world *world, td_text *text, bool skip_unknown, uint32_t *out) {
    td_scene_cache *cache = need_cache(world);
    if (!cache) return TIDE_NO_MEMORY;
    uint64_t seen = td_hash_bytes(0, text->bytes.data, text->bytes.length), path = hash_of(text->path);
    uint32_t version = 0;
    TD_TRY(find_version(cache, text, td_hash_mix(seen, path), &version));
    td_version_hold(world, version);
    td_watch *watch = td_watch_of(world, cache->versions.items[version - 1].path);
    if (watch) {
        watch->skip_unknown &= skip_unknown;
    } else {
        if (!TD_RESERVE(cache->heap, cache->watches, cache->watches.count + 1)) return TIDE_NO_MEMORY;
        TD_TRY(td_lookup_insert(cache->heap, &cache->by_path, path, (uint32_t)cache->watches.count + 1));
        cache->watches.items[cache->watches.count++] =
            (td_watch){.seen = seen, .version = version, .skip_unknown = skip_unknown};
    }
    *out = version;
    return TIDE_OK;
}

tide_status td_cache_add_text(tide_world *world, td_text *text, bool skip_unknown, uint32_t *version) {
    tide_status status = add_version(world, text, skip_unknown, version);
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

tide_status td_cache_add_scene(td_library *library, td_scene *scene) {
    td_text text;
    tide_status status = td_text_take(library->heap, scene, &text);
    if (status == TIDE_OK) status = add_version(library->world, &text, library->skip_unknown, &scene->version);
    td_text_drop(library->heap, &text);
    TD_TRY(status);
    scene->source.text = td_cache_text(library->world, scene->version)->bytes.data;
    scene->digest = td_cache_text(library->world, scene->version)->digest;
    return TIDE_OK;
}

static uint32_t file_number(const td_scene_cache *cache, const char *real_path) {
    uint64_t hash = hash_of(real_path);
    size_t cursor = 0;
    for (uint32_t number = 0; cache && (number = td_lookup_next(&cache->by_real_path, hash, &cursor)) != 0;)
        if (strcmp(cache->files.items[number - 1]->real_path.data, real_path) == 0) return number;
    return 0;
}

td_scene_file *td_scene_file_of(tide_world *world, const char *real_path) {
    const td_scene_cache *cache = td_cache_of(world);
    uint32_t number = file_number(cache, real_path);
    return number ? cache->files.items[number - 1] : NULL;
}

bool td_scene_file_is_ahead(const tide_world *world, const td_scene_file *scene_file) {
    return scene_file->edit &&
           scene_file->edit != td_edit_mark_get(&world->state.origins, hash_of(scene_file->real_path.data));
}

static tide_status mark_edit(tide_world *world, const td_scene_file *scene_file, uint64_t edit) {
    td_edit_mark mark = {hash_of(scene_file->real_path.data), edit};
    return td_edit_mark_set(&world->heap, &world->state.origins, mark);
}

static void count_edit(td_scene_file *scene_file) {
    scene_file->edit = td_hash_bytes(scene_file->edit, scene_file->text.bytes.data, scene_file->text.bytes.length) | 1;
}

tide_status td_scene_file_note_edit(tide_world *world, td_scene_file *scene_file) {
    bool ahead = td_scene_file_is_ahead(world, scene_file);
    count_edit(scene_file);
    return ahead ? TIDE_OK : mark_edit(world, scene_file, scene_file->edit);
}

// Whether a state from before a load could not be saved over the file without loss. The items now stand for other
// entities, or the text is not the one that the world knew.
static bool load_is_edit(const td_scene_file *old, const td_scene_file *loaded) {
    if (old->written) return !old->pristine || old->watch.seen != loaded->watch.seen;
    size_t count = loaded->roots.count;
    return !td_same_bytes(&old->text.bytes, loaded->text.bytes.data, loaded->text.bytes.length) ||
           old->roots.count != count ||
           (count && memcmp(old->roots.items, loaded->roots.items, count * sizeof(tide_entity)) != 0);
}

bool td_scene_file_is_dead(const tide_world *world, const td_scene_file *scene_file) {
    for (size_t i = 0; i < scene_file->roots.count; i++)
        if (tide_alive(world, scene_file->roots.items[i])) return false;
    return scene_file->roots.count > 0;
}

// Drops the scene files whose entities are all dead, and the texts of files written long ago. Otherwise a game that
// streams levels, or writes many files, would keep every text.
static void drop_dead_files(tide_world *world, td_scene_cache *cache) {
    cache->weight = 0;
    for (size_t i = cache->files.count; i--;) {
        td_scene_file *scene_file = cache->files.items[i];
        if (!td_scene_file_is_dead(world, scene_file)) {
            if (scene_file->pristine && cache->written - scene_file->written_at > WRITTEN_KEPT) {
                td_text_drop(cache->heap, &scene_file->text);
                TD_RELEASE(cache->heap, scene_file->roots);
            }
            cache->weight += scene_file->text.bytes.length;
            continue;
        }
        td_scene_file *last = cache->files.items[i] = cache->files.items[--cache->files.count];
        td_lookup_remove(&cache->by_real_path, hash_of(scene_file->real_path.data), (uint32_t)i + 1);
        if (last != scene_file)
            td_lookup_renumber(&cache->by_real_path, hash_of(last->real_path.data), (uint32_t)cache->files.count + 1,
                               (uint32_t)i + 1);
        mark_edit(world, scene_file, 0);
        cache->forgot = true;
        td_scene_file_free(cache->heap, scene_file);
    }
    cache->limit = 2 * cache->weight + LEAST_LIMIT;
}

uint64_t td_resource_hash_of(const tide_world *world, tide_type_id type) {
    const void *value = tide_get_resource_id(world, type);
    return value ? tide_value_hash(tide_type_get(world, type), value) | 1 : 0;
}

tide_status td_scene_file_open(tide_world *world, const char *path, td_scene_file **out) {
    td_heap *heap = &world->heap;
    td_scene_cache *cache = need_cache(world);
    if (!cache || !TD_RESERVE(heap, cache->files, cache->files.count + 1)) return TIDE_NO_MEMORY;
    TD_TRY(td_lookup_reserve(heap, &cache->by_real_path, cache->files.count + 1));
    if (!TD_RESERVE(heap, world->state.origins.marks, world->state.origins.marks.count + 1)) return TIDE_NO_MEMORY;
    td_scene_file *scene_file = td_alloc_zero(heap, sizeof *scene_file);
    if (!scene_file) return TIDE_NO_MEMORY;
    tide_status status = td_real_path(heap, path, &scene_file->real_path);
    if (status == TIDE_OK)
        *out = scene_file;
    else
        td_scene_file_free(heap, scene_file);
    return status;
}

static tide_status fill_file(td_library *library, td_scene *scene, td_scene_file *scene_file) {
    td_heap *heap = library->heap;
    TD_TRY(td_text_take(heap, scene, &scene_file->text));
    scene_file->watch.seen = td_hash_bytes(0, scene_file->text.bytes.data, scene_file->text.bytes.length);
    scene_file->watch.skip_unknown = library->skip_unknown;
    for (tide_type_id type = 0; (type = tide_type_next(library->world, type)) != 0;) {
        td_resource_hash resource = {type, td_resource_hash_of(library->world, type)};
        if (resource.hash && !TD_PUSH(heap, scene_file->resources, resource)) return TIDE_NO_MEMORY;
    }
    return TD_RESERVE(heap, scene_file->roots, scene->nodes.count) ? TIDE_OK : TIDE_NO_MEMORY;
}

tide_status td_scene_file_new(td_library *library, td_scene *scene, td_scene_file **out) {
    td_scene_file *scene_file = NULL;
    TD_TRY(td_scene_file_open(library->world, scene->path, &scene_file));
    tide_status status = fill_file(library, scene, scene_file);
    if (status == TIDE_OK)
        *out = scene_file;
    else
        td_scene_file_free(library->heap, scene_file);
    return status;
}

void td_cache_add_file(tide_world *world, td_scene_file *scene_file) {
    td_scene_cache *cache = td_cache_of(world);
    uint32_t number = file_number(cache, scene_file->real_path.data);
    if (scene_file->written)
        scene_file->written_at = cache->written += scene_file->text.bytes.length;
    else
        scene_file->serial = world->state.origins.last_scene = ++cache->serial;
    cache->weight += scene_file->text.bytes.length;
    if (number) {
        td_scene_file *old = cache->files.items[number - 1];
        scene_file->edit = old->edit;
        if (!scene_file->written && load_is_edit(old, scene_file)) count_edit(scene_file);
        td_scene_file_free(cache->heap, old);
    } else {
        if (!scene_file->written && cache->forgot) count_edit(scene_file);
        number = (uint32_t)++cache->files.count;
        td_lookup_insert(cache->heap, &cache->by_real_path, hash_of(scene_file->real_path.data), number);
    }
    cache->files.items[number - 1] = scene_file;
    mark_edit(world, scene_file, scene_file->edit);
    if (cache->weight > cache->limit && !cache->reloading) drop_dead_files(world, cache);
}
