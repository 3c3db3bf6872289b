// --load: puts a save in place of the state that the script's top level made.
#include "cli.h"

#include <string.h>

// Warns of each line of `names`, between the two texts.
static void warn_of_each(tide_world *world, const char *path, const char *before, const tide_bytes *names,
                         const char *after) {
    for (size_t at = 0; at < names->length;) {
        int length = (int)strcspn(names->data + at, "\n");
        tide_warn(world, "%s: %s%.*s%s", path, before, length, names->data + at, after);
        at += (size_t)length + 1;
    }
}

bool tc_game_load(tc_game *game, const char *path) {
    tide_bytes dropped = {0}, added = {0};
    tide_status status =
        tide_load_with(game->world, &(tide_load_desc){.path = path, .dropped = &dropped, .added = &added});
    warn_of_each(game->world, path, "", &dropped, " is no longer declared, and was dropped");
    warn_of_each(game->world, path, "the resource ", &added, " is not in it, and takes its defaults");
    tide_bytes_free(&dropped);
    tide_bytes_free(&added);
    return tc_game_check(game, status);
}
