// Watching the files of prefabs and scenes. After any edit every watched prefab is read again, since a version also
// changes with the prefabs inside it. Loaded scenes are updated before the other instances, as their overrides count.
#include "base/file.h"
#include "scene/load.h"
#include "scene/match.h"
#include "scene/paths.h"
#include "scene/read.h"
#include "scene/update.h"

#include <tide/scene.h>

typedef struct reloader {
    tide_world *world;
    td_scene_cache *cache;
    td_library library; // of reread texts
    size_t count;
    tide_status status;
    tide_bytes problems;
    TD_ARRAY(uint32_t) before; // by watch, the version that it had
    TD_ARRAY(td_revision) revisions;
    td_lookup by_version; // a revision plus one, by its old version
} reloader;

// Adds the current error to the reload's message, unless it is there already: several files may fail for one cause.
static void note(void *context, tide_status status) {
    reloader *r = context;
    td_heap *heap = &r->world->heap;
    if (status == TIDE_OK) return;
    char line[TD_MESSAGE_SIZE];
    memcpy(line, heap->message, sizeof line);
    line[strcspn(line, "\n")] = '\0';
    if (r->status == TIDE_OK) r->status = status;
    if (r->problems.length && (r->problems.length > TD_MESSAGE_SIZE || strstr(r->problems.data, line))) return;
    memcpy(line, heap->message, sizeof line);
    if (r->problems.length) td_bytes_append(heap, &r->problems, "\n", 1);
    td_bytes_append(heap, &r->problems, line, strlen(line));
}

static void note_once(reloader *r, td_watch *watch, tide_status status) {
    const char *message = r->world->heap.message;
    uint64_t problem = status == TIDE_OK ? 0 : td_hash_bytes(watch->seen, message, strlen(message)) | 1;
    if (problem != watch->problem) note(r, status);
    watch->problem = problem;
}

// Editors pass through missing and empty files as they save, so those are not edits.
static bool poll(td_heap *heap, td_watch *watch, const char *path) {
    bool stable = false;
    uint64_t stamp = td_file_stamp(path, &stable);
    if (!stamp || stamp == watch->stamp || !td_file_size(path)) return watch->due;
    td_source source = {.heap = heap, .name = path};
    uint64_t seen = stamp; // stands for a text that cannot be read
    if (td_source_read(&source) == TIDE_OK) {
        if (td_source_decode(&source) == TIDE_OK) seen = td_hash_bytes(0, source.text, source.length);
        watch->stamp = stable ? stamp : 0;
    }
    tide_bytes_free(&source.storage);
    watch->due |= seen != watch->seen;
    watch->seen = seen;
    return watch->due;
}

static const char *path_of(const reloader *r, const td_watch *watch) {
    return td_cache_text(r->world, watch->version)->path;
}

// A scene is left alone if it was only written, its entities have all gone, or it was loaded after the state that is
// now restored.
static bool is_loaded(const reloader *r, const td_scene_file *scene_file) {
    return !scene_file->written && scene_file->serial <= r->world->state.origins.last_scene &&
           !td_scene_file_is_dead(r->world, scene_file);
}

// A file that was broken for want of a type or a field is tried again when the types change.
static bool poll_all(reloader *r) {
    td_scene_cache *cache = r->cache;
    bool due = false, broken = false;
    for (size_t i = 0; i < cache->watches.count; i++) {
        due |= poll(cache->heap, &cache->watches.items[i], path_of(r, &cache->watches.items[i]));
        broken |= cache->watches.items[i].problem != 0;
    }
    for (size_t i = 0; i < cache->files.count; i++) {
        td_scene_file *scene_file = cache->files.items[i];
        if (!is_loaded(r, scene_file)) continue;
        due |= poll(cache->heap, &scene_file->watch, scene_file->text.path);
        broken |= scene_file->watch.problem != 0;
    }
    uint64_t types = 0;
    for (tide_type_id id = 0; broken && (id = tide_type_next(r->world, id)) != 0;)
        types = td_hash_mix(types, (uintptr_t)tide_type_get(r->world, id));
    due |= broken && types != cache->types;
    cache->types = types;
    return due;
}

// Reading may add watches, and so move them.
static void read_prefab(reloader *r, size_t index) {
    td_watch *watch = &r->cache->watches.items[index];
    td_library library = {r->world, &r->world->heap, .skip_unknown = watch->skip_unknown};
    const char *path = path_of(r, watch);
    const td_scene *scene = NULL;
    watch->due = false;
    if (!td_file_size(path)) return;
    tide_status status = td_prefab_open(&library, path, &scene);
    if (status == TIDE_OK) status = td_prefab_check(library.heap, scene);
    watch = &r->cache->watches.items[index];
    note_once(r, watch, status);
    if (status == TIDE_OK && scene->version != watch->version) {
        watch->version = scene->version;
        r->count++;
    }
    td_library_free(&library);
}

static bool names_old_prefab(const reloader *r, const td_text *text) {
    for (size_t i = 0, last = 0; i < text->prefabs.count; i++) {
        uint32_t version = text->prefabs.items[i];
        if (!version || version == last) continue;
        if (td_watch_of(r->world, td_cache_text(r->world, version)->path)->version != version) return true;
        last = version;
    }
    return false;
}

static tide_status find_loaded(const reloader *r, const td_scene_file *scene_file, const td_scene *scene,
                               tide_entity *members) {
    size_t size = r->world->state.entities.records.count * sizeof(td_member_list);
    td_member_list *lists = td_alloc_zero(&r->world->heap, size);
    if (!lists) return TIDE_NO_MEMORY;
    for (size_t i = 0; i < scene->nodes.count; i++) {
        const td_scene_node *node = &scene->nodes.items[i];
        tide_entity root = members[node->first] = scene_file->roots.items[i];
        const td_origin *origin = node->prefab ? td_instance_origin(r->world, root) : NULL;
        if (origin && strcmp(origin->path, node->prefab->path) == 0)
            lists[td_slot(root)] = (td_member_list){members + node->first, node->prefab->size};
    }
    td_member_lists_fill(r->world, lists);
    td_free(&r->world->heap, lists, size);
    return TIDE_OK;
}

// An observer may load or save the file meanwhile, and then the scene file is as that left it.
static tide_status update_scene(reloader *r, size_t index, td_library *library, td_scene *now) {
    td_scene_file *scene_file = r->cache->files.items[index];
    td_revision revision = {library, .now = now};
    // An instance is ahead of the scene's record if its prefab was edited while the scene's file was broken.
    uint32_t *versions = scene_file->text.prefabs.items;
    for (size_t i = 0; i < scene_file->text.prefabs.count; i++)
        versions[i] = td_instance_version(r->world, scene_file->roots.items[i], versions[i]);
    TD_TRY(td_scene_reread(library, &scene_file->text, &revision.old));
    TD_TRY(td_revision_match(&revision));
    tide_entity *before = td_library_alloc(library, revision.old->size, sizeof *before);
    tide_entity *after = td_library_alloc(library, now->size, sizeof *after);
    if (!before || !after || !TD_RESERVE(library->heap, scene_file->roots, now->nodes.count)) return TIDE_NO_MEMORY;
    TD_TRY(find_loaded(r, scene_file, revision.old, before));
    bool edited = !td_same_bytes(&scene_file->text.bytes, now->source.text, now->source.length);
    r->count += edited;
    const char *mark = scene_file->text.path;
    td_text text;
    tide_status status = td_text_take(library->heap, now, &text);
    if (status == TIDE_OK) status = td_revision_apply(&revision, before, after);
    if ((status == TIDE_OK || status == TIDE_FAILED) && r->cache->files.items[index] == scene_file &&
        scene_file->text.path == mark) {
        td_text was = scene_file->text;
        scene_file->text = text;
        text = was;
        if (edited && td_scene_file_note_edit(r->world, scene_file) != TIDE_OK) status = TIDE_NO_MEMORY;
        scene_file->roots.count = now->nodes.count;
        for (size_t i = 0; i < now->nodes.count; i++) scene_file->roots.items[i] = after[now->nodes.items[i].first];
    }
    td_text_drop(library->heap, &text);
    return status;
}

static void reload_scene(reloader *r, size_t index) {
    td_scene_file *scene_file = r->cache->files.items[index];
    const char *path = scene_file->text.path;
    bool due = scene_file->watch.due || scene_file->watch.problem || names_old_prefab(r, &scene_file->text);
    scene_file->watch.due = false;
    if (!due || !is_loaded(r, scene_file) || !td_file_size(path)) return;
    td_library library = {r->world, &r->world->heap, .skip_unknown = scene_file->watch.skip_unknown,
                          .keeps_positions = true};
    const td_scene *scene = NULL;
    tide_status status = td_scene_open(&library, path, &scene);
    note_once(r, &scene_file->watch, status);
    if (status == TIDE_OK) note(r, update_scene(r, index, &library, (td_scene *)scene));
    td_library_free(&library);
}

// Finds the revision that an instance needs, plus one, or zero. An instance from a binary save has no known version, so
// it is assumed to have the one that was in use before this reload.
static tide_status revision_for(reloader *r, const td_origin *origin, uint32_t *number) {
    const td_watch *watch = td_watch_of(r->world, origin->path);
    size_t index = watch ? (size_t)(watch - r->cache->watches.items) : r->before.count, cursor = 0;
    *number = 0;
    if (!watch || index >= r->before.count) return TIDE_OK;
    uint32_t version = td_origin_version(r->world, origin);
    if (!version) version = r->before.items[index];
    if (version == watch->version || watch->problem) return TIDE_OK;
    while ((*number = td_lookup_next(&r->by_version, version, &cursor)) != 0)
        if (r->revisions.items[*number - 1].old->version == version) return TIDE_OK;
    td_revision revision = {&r->library, .as_prefab = true};
    TD_TRY(td_prefab_reread(&r->library, version, &revision.old));
    TD_TRY(td_prefab_reread(&r->library, watch->version, &revision.now));
    TD_TRY(td_revision_match(&revision));
    if (!TD_PUSH(r->library.heap, r->revisions, revision)) return TIDE_NO_MEMORY;
    *number = (uint32_t)r->revisions.count;
    return td_lookup_insert(r->library.heap, &r->by_version, version, *number);
}

static tide_status update_instances(reloader *r, td_member_list *lists, uint32_t *numbers, size_t slots) {
    for (tide_entity entity = 0; (entity = tide_entity_next(r->world, entity)) != 0;) {
        const td_origin *origin = td_instance_origin(r->world, entity);
        uint32_t *number = &numbers[td_slot(entity)];
        if (origin) TD_TRY(revision_for(r, origin, number));
        if (!*number) continue;
        const td_revision *revision = &r->revisions.items[*number - 1];
        size_t count = (size_t)revision->old->size + revision->now->size;
        td_member_list list = {td_library_alloc(&r->library, count, sizeof(tide_entity)), revision->old->size};
        if (!list.members) return TIDE_NO_MEMORY;
        lists[td_slot(entity)] = list;
    }
    td_member_lists_fill(r->world, lists);
    for (size_t slot = 0; slot < slots; slot++) {
        td_member_list list = lists[slot];
        if (list.members && tide_alive(r->world, list.members[0]))
            note(r, td_revision_apply(&r->revisions.items[numbers[slot] - 1], list.members, list.members + list.size));
    }
    return TIDE_OK;
}

static tide_status reload(reloader *r) {
    td_heap *heap = &r->world->heap;
    if (!TD_RESERVE(heap, r->before, r->cache->watches.count)) return TIDE_NO_MEMORY;
    for (size_t i = 0; i < r->cache->watches.count; i++)
        r->before.items[r->before.count++] = r->cache->watches.items[i].version;
    for (size_t i = 0; i < r->before.count; i++) read_prefab(r, i);
    if (r->count) td_prefabs_renew(r->world, note, r);
    bool prefabs_changed = r->count > 0;
    for (size_t i = 0, count = r->cache->files.count; i < count; i++) reload_scene(r, i);
    if (!prefabs_changed) return TIDE_OK;
    size_t slots = r->world->state.entities.records.count;
    td_member_list *lists = td_alloc_zero(heap, slots * sizeof *lists);
    uint32_t *numbers = td_alloc_zero(heap, slots * sizeof *numbers);
    tide_status status = lists && numbers ? update_instances(r, lists, numbers, slots) : TIDE_NO_MEMORY;
    td_free(heap, lists, slots * sizeof *lists);
    td_free(heap, numbers, slots * sizeof *numbers);
    return status;
}

tide_status tide_reload_scenes(tide_world *world, size_t *count) {
    if (count) *count = 0;
    if (!world) return TIDE_INVALID;
    TD_TRY(td_require_idle(world, "tide_reload_scenes"));
    td_heap *heap = &world->heap;
    reloader r = {world, td_cache_of(world), .library = {world, heap, .keeps_positions = true}};
    if (!r.cache || !poll_all(&r)) return TIDE_OK;
    r.cache->reloading = true;
    tide_deferred_hold(world);
    note(&r, reload(&r));
    r.cache->reloading = false;
    if (count) *count = r.count;
    if (r.problems.length) td_fail(heap, r.status, "%s", r.problems.data);
    tide_bytes_free(&r.problems);
    TD_RELEASE(heap, r.before);
    TD_RELEASE(heap, r.revisions);
    td_lookup_free(heap, &r.by_version);
    td_library_free(&r.library);
    td_prefabs_sweep(world);
    return tide_deferred_release(world, r.status);
}
