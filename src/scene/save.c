// Saving a scene: as a new text, or as an edit of the file that the world loaded.
#include "base/file.h"
#include "scene/edit.h"
#include "scene/load.h"
#include "scene/paths.h"
#include "scene/read.h"
#include "scene/update.h"

#include <tide/scene.h>

typedef struct saver {
    td_scene_writer *writer;
    td_scene_editor editor;
    const char *path;
    td_scene_file *scene_file;
    tide_entity instance; // that is saved over its own prefab, if there is no scene file
    td_text base;         // borrowed
    td_text ours;         // the base with the world's changes
    td_source disk;
    td_library files; // as they are now
    td_output merged;
    TD_ARRAY(tide_entity) roots;
} saver;

// A file that is missing or empty has nothing to keep.
static tide_status read_disk(saver *s) {
    td_source *disk = &s->disk;
    if (!td_file_size(s->path)) return TIDE_OK;
    TD_TRY(td_source_read(disk));
    TD_TRY(td_source_decode(disk));
    if (td_same_bytes(&s->base.bytes, disk->text, disk->length)) return TIDE_OK;
    // It is read under the base's path, so that both name their prefabs alike.
    td_source borrowed = {disk->heap, s->path, disk->text, .length = disk->length};
    TD_TRY(td_scene_read(&s->files, &borrowed, s->base.path, &s->writer->on_disk));
    ((td_scene *)s->writer->on_disk)->source = borrowed;
    return TIDE_OK;
}

// Prepares all that the cache will keep before the file is written, so that no allocation can fail afterwards.
static tide_status take_ours(saver *s, tide_bytes *text, const char *path) {
    td_heap *heap = s->disk.heap;
    const td_selection *selection = &s->writer->selection;
    s->ours.bytes = *text;
    *text = (tide_bytes){0};
    s->ours.path = td_text_copy(heap, path);
    if (!s->ours.path || !TD_RESERVE(heap, s->roots, selection->items.count)) return TIDE_NO_MEMORY;
    if (s->base.skipped.count) {
        size_t size = s->base.skipped.capacity * sizeof *s->base.skipped.slots;
        void *slots = td_alloc(heap, size);
        if (!slots) return TIDE_NO_MEMORY;
        s->ours.skipped = s->base.skipped;
        s->ours.skipped.slots = memcpy(slots, s->base.skipped.slots, size);
    }
    for (size_t i = 0; i < selection->items.count; i++) {
        tide_entity entity = s->roots.items[s->roots.count++] = selection->items.items[i];
        const td_instance *instance = td_instance_of(selection, &selection->by_slot[td_slot(entity)]);
        if (instance) TD_TRY(td_text_set_prefab(heap, &s->ours, i, instance->prefab->version));
    }
    return TIDE_OK;
}

// Whether the file of a prefab has an edit that its instances have not taken in. One that is broken has none yet.
static tide_status find_edited_prefab(saver *s, bool *found) {
    const td_library *library = &s->writer->selection.library;
    for (size_t i = 0; i < library->scenes.count && !*found; i++) {
        const td_scene *then = library->scenes.items[i], *now = NULL;
        if (!then->version || td_is_special_file(then->path)) continue;
        tide_status status = td_prefab_open(&s->files, then->path, &now);
        if (status == TIDE_NO_MEMORY) return status;
        *found = status == TIDE_OK && now->complete && now->version != then->version;
    }
    return TIDE_OK;
}

// Changes that do not overlap may still disagree, as a link added on disk does with an entity destroyed in the world.
static tide_status check_loads(saver *s, const tide_bytes *text) {
    td_heap *heap = s->disk.heap;
    td_source source = {heap, s->path, text->data, .length = text->length};
    td_library library = {s->writer->world, heap, .skip_unknown = true};
    const td_scene *scene = NULL;
    tide_status status = td_scene_read(&library, &source, s->base.path, &scene);
    td_library_free(&library);
    if (status == TIDE_OK || status == TIDE_NO_MEMORY) return status;
    return td_fail(heap, TIDE_INVALID, "with the changes on disk it would not load: %s", heap->message);
}

static tide_status reconcile(saver *s) {
    const td_scene *told_to_new = s->writer->on_disk, *ours = NULL;
    bool edited = false;
    if (td_same_bytes(&s->ours.bytes, s->base.bytes.data, s->base.bytes.length) && s->disk.length)
        return td_bytes_append(s->disk.heap, &s->merged.bytes, s->disk.text, told_to_new ? s->disk.length : 0);
    if (!told_to_new) {
        TD_TRY(find_edited_prefab(s, &edited));
        return edited ? check_loads(s, &s->ours.bytes) : TIDE_OK;
    }
    TD_TRY(td_scene_reread(&s->writer->selection.library, &s->ours, &ours));
    td_merge_scenes(&s->merged, s->editor.base, ours, s->editor.sources.items, told_to_new);
    TD_TRY(s->merged.status);
    return check_loads(s, &s->merged.bytes);
}

static tide_status refuse(const saver *s, tide_status status, const char *why) {
    if (status == TIDE_OK || status == TIDE_NO_MEMORY || status == TIDE_IO) return status;
    return td_fail(s->disk.heap, TIDE_INVALID, "cannot save '%s'%s: %s", s->path, why, s->disk.heap->message);
}

static tide_status write_file(saver *s) {
    td_heap *heap = s->disk.heap;
    tide_bytes *text = s->writer->on_disk ? &s->merged.bytes : &s->ours.bytes;
    if (td_same_bytes(text, s->disk.text, s->disk.length)) return TIDE_OK;
    if (s->disk.encoding != TD_UTF8) {
        if (text == &s->ours.bytes) TD_TRY(td_bytes_append(heap, &s->merged.bytes, text->data, text->length));
        text = &s->merged.bytes;
        TD_TRY(td_text_encode(heap, text, s->disk.encoding));
    }
    return td_file_replace(heap, s->path, text->data, text->length);
}

static void update_scene_file(saver *s) {
    td_scene_file *scene_file = s->scene_file;
    td_heap *heap = s->disk.heap;
    td_text old = scene_file->text;
    scene_file->text = s->ours;
    s->ours = old;
    TD_RELEASE(heap, scene_file->roots);
    scene_file->roots.items = s->roots.items;
    scene_file->roots.count = s->roots.count;
    scene_file->roots.capacity = s->roots.capacity;
    memset(&s->roots, 0, sizeof s->roots);
    // If the file is as the world now knows it, a reload need not read it as a scene.
    scene_file->watch.seen =
        s->writer->on_disk ? 0 : td_hash_bytes(0, scene_file->text.bytes.data, scene_file->text.bytes.length);
    scene_file->watch.stamp = 0;
    scene_file->pristine = false;
}

// The entities that were saved are now an instance of the new version, with the ones that it gained as its parts.
static tide_status renew_instance(saver *s) {
    tide_world *world = s->writer->world;
    const td_selection *selection = &s->writer->selection;
    uint32_t version = 0;
    if (selection->items.items[0] != s->instance) return TIDE_OK;
    TD_TRY(td_cache_add_text(world, &s->ours, true, &version));
    const td_text *text = td_cache_text(world, version);
    for (uint32_t slot = 1; slot < selection->slot_count; slot++) {
        td_origin origin = {text->path, s->instance, selection->by_slot[slot].rank - 1, text->digest};
        if (selection->by_slot[slot].rank)
            TD_TRY(td_origin_give(world, td_entity_at(&world->state.entities, slot), origin));
    }
    return TIDE_OK;
}

static tide_status edit_file(saver *s) {
    bool ahead = s->scene_file && td_scene_file_is_ahead(s->writer->world, s->scene_file);
    if (ahead && td_file_size(s->path))
        return td_fail(
            s->disk.heap, TIDE_INVALID,
            "cannot save '%s': the world has gone back to before an edit or a later load of that file, which "
            "the save would undo; destroy the scene's entities and load it again, or save under another name",
            s->path);
    TD_TRY(refuse(s, read_disk(s), ", which has changed on disk and does not load"));
    TD_TRY(td_edit_scene(&s->editor, &s->base, s->instance, s->path));
    TD_TRY(take_ours(s, &s->editor.values.out.bytes, s->base.path));
    TD_TRY(refuse(s, reconcile(s), ""));
    TD_TRY(write_file(s));
    if (!s->scene_file) return renew_instance(s);
    update_scene_file(s);
    if (ahead) s->scene_file->edit = 0;
    return TIDE_OK;
}

// Writes a new file, and caches its text so that the next save can tell whether someone has edited it since.
static tide_status write_afresh(saver *s, bool whole) {
    tide_world *world = s->writer->world;
    TD_TRY(td_write_scene(s->writer, s->path, whole));
    TD_TRY(take_ours(s, &s->writer->out.bytes, s->path));
    TD_TRY(td_scene_file_open(world, s->path, &s->scene_file));
    tide_status status = td_file_replace(&world->heap, s->path, s->ours.bytes.data, s->ours.bytes.length);
    if (status != TIDE_OK) {
        td_scene_file_free(&world->heap, s->scene_file);
        return status;
    }
    update_scene_file(s);
    s->scene_file->written = s->scene_file->pristine = true;
    td_cache_add_file(world, s->scene_file);
    return TIDE_OK;
}

// Whether a file that the world wrote, and did not load, holds anything of someone else's.
static tide_status is_touched(const saver *s, bool *touched) {
    td_heap *heap = s->disk.heap;
    *touched = td_file_size(s->path) != 0;
    if (!*touched || !s->scene_file->pristine) return TIDE_OK;
    td_source file = {.heap = heap, .name = s->path};
    tide_status status = td_source_read(&file);
    *touched = status == TIDE_OK && td_hash_bytes(0, file.text, file.length) != s->scene_file->watch.seen;
    tide_bytes_free(&file.storage);
    if (!*touched || s->scene_file->text.path) return status;
    return td_fail(heap, TIDE_INVALID,
                   "cannot save '%s', which has changed on disk since the world wrote it; load it or remove it first",
                   s->path);
}

// Finds the text that the file had when the world read it: as a scene, or as the prefab of the first entity.
static tide_status find_base(saver *s, tide_bytes *real_path, tide_bytes *other) {
    tide_world *world = s->writer->world;
    const td_selection *selection = &s->writer->selection;
    TD_TRY(td_real_path(&world->heap, s->path, real_path));
    s->scene_file = td_scene_file_of(world, real_path->data);
    tide_entity first = selection->items.count ? selection->items.items[0] : 0;
    const td_origin *origin = first ? td_origin_of(&world->state.origins, td_slot(first)) : NULL;
    uint32_t version = origin && origin->root == first ? td_origin_version(world, origin) : 0;
    if (origin && version) TD_TRY(td_real_path(&world->heap, origin->path, other));
    if (other->length && strcmp(other->data, real_path->data) == 0) {
        s->scene_file = NULL;
        s->instance = first;
        s->base = *td_cache_text(world, version);
    } else if (s->scene_file) {
        bool edits = true;
        if (s->scene_file->written) TD_TRY(is_touched(s, &edits));
        if (edits) s->base = s->scene_file->text;
    }
    return TIDE_OK;
}

static tide_status save(td_scene_writer *w, const char *path, bool whole) {
    td_heap *heap = &w->world->heap;
    saver s = {w, .path = path, .disk = {.heap = heap, .name = path}, .merged.heap = heap,
               .files = {w->world, heap, .skip_unknown = true, .keeps_positions = true}};
    tide_bytes paths[2] = {{0}};
    tide_status status = td_cache_of(w->world) ? find_base(&s, &paths[0], &paths[1]) : TIDE_OK;
    s.editor = (td_scene_editor){w, s.scene_file, .whole = whole};
    if (status == TIDE_OK) status = s.base.path ? edit_file(&s) : write_afresh(&s, whole);
    for (size_t i = 0; i < 2; i++) tide_bytes_free(&paths[i]);
    td_editor_free(&s.editor);
    td_text_drop(heap, &s.ours);
    tide_bytes_free(&s.disk.storage);
    tide_bytes_free(&s.merged.bytes);
    td_library_free(&s.files);
    TD_RELEASE(heap, s.roots);
    return status;
}

// Writes to the file if there is a `path`, and else over `out`.
static tide_status write_scene(tide_world *world, const tide_entity *entities, size_t count, const char *path,
                               tide_bytes *out) {
    TD_TRY(td_scene_allowed(world));
    td_scene_writer w;
    td_writer_open(&w, world);
    tide_status status = td_selection_list(&w.selection, entities, count);
    if (status == TIDE_OK) status = path ? save(&w, path, !entities) : td_write_scene(&w, NULL, !entities);
    if (status == TIDE_OK) status = td_output_finish(&w.out, out);
    td_writer_close(&w);
    td_prefabs_sweep(world);
    return status;
}

tide_status tide_to_json(tide_world *world, const tide_entity *entities, size_t count, tide_bytes *out) {
    if (!world) return TIDE_INVALID;
    if (!out) return td_fail(&world->heap, TIDE_INVALID, "there is no place to put the scene");
    return write_scene(world, entities, count, NULL, out);
}

tide_status tide_save_scene(tide_world *world, const char *path, const tide_entity *entities, size_t count) {
    if (!world) return TIDE_INVALID;
    if (!path) return td_fail(&world->heap, TIDE_INVALID, "the path is NULL");
    return write_scene(world, entities, count, path, NULL);
}
