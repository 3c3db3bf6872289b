// Whole files in and out. Paths are UTF-8. A failure is TIDE_IO or TIDE_NO_MEMORY, and names the path and the cause.
#ifndef TIDE_BASE_FILE_H
#define TIDE_BASE_FILE_H

#include "base/heap.h"

// Writes over `out`, whose `data` is then not NULL even for an empty file. The caller frees it, after a failure too.
tide_status td_file_read(td_heap *heap, const char *path, tide_bytes *out);

// Afterwards the file holds all of `data`, on the disk; after a failure or a crash, all of what it held before.
// It keeps its permissions, and a symbolic link keeps leading to it. A device or a pipe is simply written to.
tide_status td_file_replace(td_heap *heap, const char *path, const void *data, size_t length);

#endif
