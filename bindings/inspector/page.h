// The files of page/, which the build compiles into the library.
#ifndef TIDE_INSPECTOR_PAGE_H
#define TIDE_INSPECTOR_PAGE_H

#include <stddef.h>

typedef struct ti_file {
    const char *name;
    const unsigned char *data;
    size_t size;
} ti_file;

// Ended by a NULL name.
extern const ti_file ti_page_files[];

#endif
