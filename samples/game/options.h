// The command line.
#ifndef GAME_OPTIONS_H
#define GAME_OPTIONS_H

#include <stdbool.h>

typedef struct options {
    const char *script, *load, *save, *picture;
    unsigned long frames; // zero is no limit
    bool headless, inspect;
} options;

// Prints the usage if it fails.
bool options_read(options *out, int count, char **arguments);

#endif
