// Loading: the header, the types, and the swap. The header is judged in the order that gives the most useful message.
#include "base/file.h"
#include "reflect/any.h"
#include "save/arrival.h"
#include "serial/counterpart.h"
#include "serial/format.h"
#include "serial/sections.h"

#include <stdlib.h>
#include <tide/save.h>

// A scene may begin with a byte order mark, white space or a comment, and may be UTF-16.
static bool looks_like_scene(const unsigned char *data, size_t length) {
    static const char PASSED[] = "\xEF\xBB\xBF\xFE\xFF \t\r\n"; // and the zero that ends it
    size_t at = 0;
    while (at < length && memchr(PASSED, data[at], sizeof PASSED)) at++;
    return at < length && (data[at] == '{' || data[at] == '/');
}

static tide_status check_header(td_heap *heap, const unsigned char *data, size_t length) {
    if (!length) return td_fail(heap, TIDE_CORRUPT, "the save is empty, as if truncated");
    if (memcmp(data, TD_SAVE_MAGIC, length < TD_SAVE_VERSION_AT ? length : TD_SAVE_VERSION_AT) != 0)
        return td_fail(heap, TIDE_CORRUPT, "it is not a Tide save%s",
                       looks_like_scene(data, length) ? "; a JSON scene is read with load_scene"
                                                      : ", or its start is corrupt");
    unsigned long version = length < TD_SAVE_LENGTH_AT ? TD_SAVE_VERSION : td_load_u32(data + TD_SAVE_VERSION_AT);
    if (version > TD_SAVE_VERSION)
        return td_fail(heap, TIDE_CORRUPT,
                       "the save has format version %lu, which is newer than the %d that Tide %s reads", version,
                       TD_SAVE_VERSION, TIDE_VERSION);
    if (!version) return td_fail(heap, TIDE_CORRUPT, "the save is corrupt: there is no format version 0");
    if (length < TD_SAVE_BODY_AT)
        return td_fail(heap, TIDE_CORRUPT, "the save is truncated: it ends after %zu bytes, in its header", length);
    unsigned long long whole = td_load_u64(data + TD_SAVE_LENGTH_AT);
    if (whole != length)
        return td_fail(heap, TIDE_CORRUPT, "the save is %s: it has %zu bytes, and should have %llu",
                       whole > length ? "truncated" : "corrupt", length, whole);
    uint64_t checksum = td_checksum_finish((td_checksum){0}, data + TD_SAVE_BODY_AT, length - TD_SAVE_BODY_AT);
    if (checksum != td_load_u64(data + TD_SAVE_CHECKSUM_AT))
        return td_fail(heap, TIDE_CORRUPT, "the save is corrupt: its checksum does not match");
    return TIDE_OK;
}

// A type that no longer fits among the world's is passed over. If it has values, their column tries again and fails.
static tide_status declare_missing(td_loader *loader) {
    for (size_t i = 0; i < loader->types.table.count; i++) {
        struct td_stored_type stored = loader->types.table.items[i];
        if (stored.alias || td_type_of(stored.type)->unnamed) continue;
        if (td_counterpart(loader->registry, &loader->types.registry, stored.type->name)) continue;
        if (td_registry_import(loader->registry, stored.type, NULL) == TIDE_NO_MEMORY) return TIDE_NO_MEMORY;
    }
    return TIDE_OK;
}

static int by_text(const void *a, const void *b) { return strcmp(*(char *const *)a, *(char *const *)b); }

static tide_status list_dropped(td_loader *loader, tide_bytes *out) {
    char **names = loader->dropped.items;
    if (names) qsort((void *)names, loader->dropped.count, sizeof *names, by_text);
    TD_TRY(td_bytes_append(loader->heap, out, "", 0));
    for (size_t i = 0; names && i < loader->dropped.count; i++) {
        if (i && strcmp(names[i], names[i - 1]) == 0) continue;
        TD_TRY(td_bytes_append(loader->heap, out, names[i], strlen(names[i])));
        TD_TRY(td_bytes_append(loader->heap, out, "\n", 1));
    }
    return TIDE_OK;
}

static tide_status read_body(td_loader *loader, tide_bytes *dropped) {
    td_reader *reader = &loader->reader;
    TD_TRY(td_type_table_read(reader, &loader->types));
    TD_TRY(declare_missing(loader));
    td_any_stream data = {.heap = loader->heap};
    reader->data = &data;
    tide_status status = td_sections_read(loader);
    reader->data = NULL;
    td_any_stream_end(&data);
    TD_TRY(status);
    if (td_read_left(reader)) return td_read_fail(reader, "%zu bytes follow the last section", td_read_left(reader));
    return dropped ? list_dropped(loader, dropped) : TIDE_OK;
}

static bool knows(const void *types, const char *name) {
    return td_registry_find(&((const td_stored_types *)types)->registry, name) != 0;
}

static void clear_lists(const tide_load_desc *desc) {
    if (desc->dropped) td_bytes_clear(desc->dropped);
    if (desc->added) td_bytes_clear(desc->added);
}

static tide_status load(tide_world *world, const unsigned char *data, size_t length, const tide_load_desc *desc) {
    td_heap *heap = &world->heap;
    TD_TRY(check_header(heap, data, length));
    td_arrival arrival;
    TD_TRY(td_arrival_begin(&arrival, world, "load"));
    td_loader loader = {.reader = {.heap = heap, .start = data, .at = data + TD_SAVE_BODY_AT, .end = data + length},
                        .version = td_load_u32(data + TD_SAVE_VERSION_AT),
                        .heap = heap,
                        .state = &arrival.state,
                        .registry = &world->registry,
                        .codecs.heap = heap,
                        .skip_unknown = desc->skip_unknown};
    tide_status status = read_body(&loader, desc->dropped);
    if (status == TIDE_OK) status = td_arrival_add_resources(&arrival, knows, &loader.types, desc->added);
    for (size_t i = 0; i < loader.dropped.count; i++) td_text_free(heap, loader.dropped.items[i]);
    TD_RELEASE(heap, loader.dropped);
    td_codecs_free(&loader.codecs);
    td_stored_types_free(&loader.types);
    if (status == TIDE_OK) status = td_arrival_adopt(&arrival);
    td_arrival_end(&arrival);
    if (status != TIDE_OK) clear_lists(desc);
    return status;
}

static tide_status load_file(tide_world *world, const tide_load_desc *desc) {
    tide_bytes bytes = {0};
    tide_status status = td_file_read(&world->heap, desc->path, &bytes);
    if (status == TIDE_OK) {
        status = load(world, (const unsigned char *)bytes.data, bytes.length, desc);
        if (status != TIDE_OK) td_fail(&world->heap, status, "cannot load '%s': %s", desc->path, world->heap.message);
    }
    tide_bytes_free(&bytes);
    return status;
}

tide_status tide_load_with(tide_world *world, const tide_load_desc *desc) {
    if (!world) return TIDE_INVALID;
    if (!desc) return td_fail(&world->heap, TIDE_INVALID, "tide_load_with is given no descriptor");
    clear_lists(desc);
    if (!desc->path && !desc->data && desc->length)
        return td_fail(&world->heap, TIDE_INVALID, "the load is given a length, but no bytes");
    TD_TRY(td_require_idle(world, "load"));
    if (desc->path) {
        TD_TRY(load_file(world, desc));
        return td_take_error(world);
    }
    tide_status status = load(world, desc->data, desc->length, desc);
    return status == TIDE_OK ? td_take_error(world)
                             : td_fail(&world->heap, status, "cannot load: %s", world->heap.message);
}

tide_status tide_load_bytes(tide_world *world, const void *data, size_t length, tide_bytes *dropped) {
    return tide_load_with(world, &(tide_load_desc){.data = data, .length = length, .dropped = dropped});
}

tide_status tide_load(tide_world *world, const char *path, tide_bytes *dropped) {
    if (!world || path) return tide_load_with(world, &(tide_load_desc){.path = path, .dropped = dropped});
    if (dropped) td_bytes_clear(dropped);
    return td_fail(&world->heap, TIDE_INVALID, "tide_load is given no path");
}
