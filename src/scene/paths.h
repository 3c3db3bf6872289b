// The paths by which scenes name prefabs. Each function writes over `out`, whose `data` is then a C string.
#ifndef TIDE_SCENE_PATHS_H
#define TIDE_SCENE_PATHS_H

#include "base/heap.h"

// The file that `name` means in the file `from`, or with NULL in the working directory. Either slash separates.
tide_status td_prefab_path(td_heap *heap, const char *from, const char *name, size_t length, tide_bytes *out);

// On Windows, turns backslashes into slashes, as td_prefab_path does. A prefab is known by its path, so the one that a
// caller gives must be spelt as a scene that names it would.
void td_use_slashes(char *path);

// The reverse: what the file `from` should call `path`.
tide_status td_prefab_name(td_heap *heap, const char *from, const char *path, tide_bytes *out);

// One spelling for all the paths of a file; `path` itself if there is no such file.
tide_status td_real_path(td_heap *heap, const char *path, tide_bytes *out);

// Whether the path leads to a device or a pipe, whose reading might never end.
bool td_is_special_file(const char *path);

// A number that changes whenever the file does, or zero if it is not a regular file. Two saves within one tick of the
// file system's clock can look the same, so `stable` is false for a file that has only just changed.
uint64_t td_file_stamp(const char *path, bool *stable);

// Zero for a file that is missing or special.
uint64_t td_file_size(const char *path);

#endif
