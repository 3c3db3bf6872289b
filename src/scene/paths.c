// ".." is never taken out of a path by hand, since it means something else after a symbolic link.
#include "scene/paths.h"

#include "base/disk.h"
#include "base/lookup.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#ifdef _WIN32
static bool is_separator(char c) { return c == '/' || c == '\\'; }
static bool is_absolute(const char *path) { return is_separator(path[0]) || (path[0] && path[1] == ':'); }
#else
static bool is_separator(char c) { return c == '/'; }
static bool is_absolute(const char *path) { return path[0] == '/'; }
#endif

bool td_is_special_file(const char *path) { return td_file_look(path, NULL) == TD_FILE_SPECIAL; }

uint64_t td_file_size(const char *path) {
    td_file_facts facts;
    td_file_kind kind = td_file_look(path, &facts);
    // A folder is not empty, so that a caller goes on to read it, and reports why that fails.
    return kind == TD_FILE_REGULAR ? (uint64_t)facts.size : kind == TD_FILE_FOLDER;
}

uint64_t td_file_stamp(const char *path, bool *stable) {
    enum { LONGEST_TICK = 2 }; // in seconds
    td_file_facts facts;
    if (td_file_look(path, &facts) != TD_FILE_REGULAR) return 0;
    int64_t now = time(NULL);
    *stable = llabs(now - facts.modified) > LONGEST_TICK && llabs(now - facts.changed) > LONGEST_TICK;
    return td_hash_bytes(0, &facts, sizeof facts) | 1;
}

// Up to and with the last separator.
static size_t folder_length(const char *path) {
    size_t length = path ? strlen(path) : 0;
    while (length && !is_separator(path[length - 1])) length--;
    return length;
}

void td_use_slashes(char *path) {
    for (; *path; path++)
        if (is_separator(*path)) *path = '/';
}

static tide_status append(td_heap *heap, tide_bytes *out, const char *text, size_t length) {
    size_t start = out->length;
    TD_TRY(td_bytes_append(heap, out, text, length));
    for (size_t i = start; i < out->length; i++)
        if (is_separator(out->data[i])) out->data[i] = '/';
    return TIDE_OK;
}

tide_status td_prefab_path(td_heap *heap, const char *from, const char *name, size_t length, tide_bytes *out) {
    char head[3] = "";
    memcpy(head, name, length < 2 ? length : 2);
    out->length = 0;
    if (!is_absolute(head)) TD_TRY(append(heap, out, from, folder_length(from)));
    size_t start = out->length;
    TD_TRY(append(heap, out, name, length));
    for (size_t i = start; i < out->length; i++)
        if (out->data[i] == '\\') out->data[i] = '/';
    return TIDE_OK;
}

tide_status td_real_path(td_heap *heap, const char *path, tide_bytes *out) {
    char real[TD_PATH_SIZE];
    out->length = 0;
    if (td_full_path(path, real)) return append(heap, out, real, strlen(real));
    // A file that is missing has the path that it will have once it is written.
    TD_TRY(td_prefab_path(heap, path, ".", 1, out));
    bool in_folder = td_full_path(out->data, real);
    out->length = 0;
    if (!in_folder) return append(heap, out, path, strlen(path));
    TD_TRY(append(heap, out, real, strlen(real)));
    if (out->data[out->length - 1] != '/') TD_TRY(append(heap, out, "/", 1));
    path += folder_length(path);
    return append(heap, out, path, strlen(path));
}

// With a slash at its end.
static tide_status real_folder(td_heap *heap, const char *path, tide_bytes *scratch, tide_bytes *out) {
    TD_TRY(td_prefab_path(heap, path, ".", 1, scratch));
    TD_TRY(td_real_path(heap, scratch->data, out));
    return out->data[out->length - 1] == '/' ? TIDE_OK : append(heap, out, "/", 1);
}

// Folders that share only the root have nothing to do with each other, and then the way is the absolute path.
static tide_status find_way(td_heap *heap, const tide_bytes *from, const tide_bytes *to, tide_bytes *out) {
    size_t shared = 0;
    for (size_t i = 0; from->data[i] && from->data[i] == to->data[i]; i++)
        if (from->data[i] == '/') shared = i + 1;
    if (shared == 1 && from->length > 1) shared = 0;
    out->length = 0;
    for (size_t i = shared; shared && i < from->length; i++)
        if (from->data[i] == '/') TD_TRY(append(heap, out, "../", strlen("../")));
    return append(heap, out, to->data + shared, to->length - shared);
}

tide_status td_prefab_name(td_heap *heap, const char *from, const char *path, tide_bytes *out) {
    size_t folder = folder_length(from);
    out->length = 0;
    if (!from) return append(heap, out, path, strlen(path));
    // Where the path was spelt from this folder, as it is when a scene is saved where it was loaded, it stays as it
    // was.
    if (strncmp(from, path, folder) == 0 && !is_absolute(path + folder))
        return append(heap, out, path + folder, strlen(path + folder));
    tide_bytes start = {0}, goal = {0};
    const char *file = path + folder_length(path);
    tide_status status = real_folder(heap, from, out, &start);
    if (status == TIDE_OK) status = real_folder(heap, path, out, &goal);
    if (status == TIDE_OK) status = find_way(heap, &start, &goal, out);
    if (status == TIDE_OK) status = append(heap, out, file, strlen(file));
    tide_bytes_free(&start);
    tide_bytes_free(&goal);
    return status;
}
