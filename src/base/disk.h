// What the file system says of a path. Paths are UTF-8 on every platform, so nothing else in Tide passes one to the C
// library, which on Windows would read it in the local code page. None of this needs a world.
#ifndef TIDE_BASE_DISK_H
#define TIDE_BASE_DISK_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum { TD_PATH_SIZE = 4096 };

// A special file is a device or a pipe, whose reading might never end.
typedef enum td_file_kind { TD_FILE_MISSING, TD_FILE_REGULAR, TD_FILE_FOLDER, TD_FILE_SPECIAL } td_file_kind;

// It has no padding, so two can be compared as bytes.
typedef struct td_file_facts {
    int64_t device, inode, size;
    int64_t modified, changed;                   // in seconds since 1970
    int64_t modified_fraction, changed_fraction; // in nanoseconds
} td_file_facts;

// Follows links. `facts` may be NULL, and is filled in for a regular file only.
td_file_kind td_file_look(const char *path, td_file_facts *facts);

// Opens the file to read its bytes. NULL, with errno set, if it cannot.
FILE *td_file_open(const char *path);

// Writes the absolute path to `full`, which has TD_PATH_SIZE bytes. It may fail for a file that is missing.
bool td_full_path(const char *path, char *full);

#ifdef _WIN32
#include <wchar.h>

// `wide` has TD_PATH_SIZE characters. What is not UTF-8 is taken in the local code page, which is what Lua's own
// functions and a program's arguments come in.
bool td_widen_path(const char *path, wchar_t *wide);
#endif

#endif
