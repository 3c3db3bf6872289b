#include "storage/origins.h"

#include <string.h>

static const char *intern(td_heap *heap, td_origins *origins, const char *path) {
    size_t cursor = 0, count = origins->paths.count;
    uint64_t hash = td_hash_bytes(0, path, strlen(path));
    for (uint32_t number; (number = td_lookup_next(&origins->by_path, hash, &cursor));)
        if (strcmp(origins->paths.items[number - 1], path) == 0) return origins->paths.items[number - 1];
    if (!TD_RESERVE(heap, origins->paths, count + 1)) return NULL;
    char *copy = td_text_copy(heap, path);
    if (copy && td_lookup_insert(heap, &origins->by_path, hash, (uint32_t)count + 1) == TIDE_OK)
        return origins->paths.items[origins->paths.count++] = copy;
    td_text_free(heap, copy);
    return NULL;
}

tide_status td_origin_set(td_heap *heap, td_origins *origins, uint32_t slot, td_origin origin) {
    td_origin *stored = td_sparse_ensure(heap, &origins->by_slot, slot, sizeof *stored);
    const char *path = stored ? intern(heap, origins, origin.path) : NULL;
    if (!path) return TIDE_NO_MEMORY;
    stored->path = path;
    stored->root = origin.root;
    stored->index = origin.index;
    stored->version = origin.version;
    return TIDE_OK;
}

void td_origin_clear(td_origins *origins, uint32_t slot) {
    td_origin *stored = td_sparse_find(&origins->by_slot, slot, sizeof *stored);
    if (stored) memset(stored, 0, sizeof *stored);
}

void td_origins_free(td_heap *heap, td_origins *origins) {
    for (size_t i = 0; i < origins->paths.count; i++) td_text_free(heap, origins->paths.items[i]);
    TD_RELEASE(heap, origins->paths);
    TD_RELEASE(heap, origins->marks);
    td_lookup_free(heap, &origins->by_path);
    td_sparse_free(heap, &origins->by_slot, sizeof(td_origin));
}

// Whether the file has a mark. `at` is where it is, or would go.
static bool find_mark(const td_origins *origins, uint64_t file, size_t *at) {
    *at = 0;
    for (size_t high = origins->marks.count; *at < high;) {
        size_t middle = *at + (high - *at) / 2;
        if (origins->marks.items[middle].file < file)
            *at = middle + 1;
        else
            high = middle;
    }
    return *at < origins->marks.count && origins->marks.items[*at].file == file;
}

uint64_t td_edit_mark_get(const td_origins *origins, uint64_t file) {
    size_t at = 0;
    return find_mark(origins, file, &at) ? origins->marks.items[at].edit : 0;
}

tide_status td_edit_mark_set(td_heap *heap, td_origins *origins, td_edit_mark mark) {
    size_t at = 0, had = find_mark(origins, mark.file, &at), has = mark.edit != 0;
    if (!had && !has) return TIDE_OK;
    if (!TD_RESERVE(heap, origins->marks, origins->marks.count - had + has)) return TIDE_NO_MEMORY;
    td_edit_mark *place = origins->marks.items + at;
    memmove(place + has, place + had, (origins->marks.count - at - had) * sizeof *place);
    origins->marks.count = origins->marks.count - had + has;
    if (has) *place = mark;
    return TIDE_OK;
}
