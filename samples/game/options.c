// Reads the command line. GAME_SCRIPT is set by the build, so the game runs from any folder.
#include "options.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] = "usage: undertow [options]\n"
                            "  --inspect       serve the inspector, and print its URL\n"
                            "  --script FILE   run this script in place of scripts/game.lua\n"
                            "  --load FILE     start from a save\n"
                            "  --save FILE     save on leaving\n"
                            "  --frames N      leave after N frames\n"
                            "  --headless      play by itself with no window, as fast as it can; needs --frames\n"
                            "  --picture FILE  write the last frame as a BMP file\n";

static bool read_valued(options *out, const char *name, const char *value) {
    if (strcmp(name, "--frames") == 0) {
        out->frames = strtoul(value, NULL, 10);
        return out->frames && !value[strspn(value, "0123456789")];
    }
    const char *const names[] = {"--script", "--load", "--save", "--picture"};
    const char **const paths[] = {&out->script, &out->load, &out->save, &out->picture};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        if (strcmp(name, names[i]) != 0) continue;
        *paths[i] = value;
        return true;
    }
    return false;
}

bool options_read(options *out, int count, char **arguments) {
    *out = (options){.script = GAME_SCRIPT};
    for (int i = 1; i < count; i++) {
        if (strcmp(arguments[i], "--headless") == 0) {
            out->headless = true;
        } else if (strcmp(arguments[i], "--inspect") == 0) {
            out->inspect = true;
        } else if (i + 1 < count && read_valued(out, arguments[i], arguments[i + 1])) {
            i++;
        } else {
            fprintf(stderr, "undertow: cannot use %s\n%s", arguments[i], usage);
            return false;
        }
    }
    if (!out->headless || out->frames) return true;
    fprintf(stderr, "undertow: --headless needs --frames\n%s", usage);
    return false;
}
