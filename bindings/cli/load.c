// --load: puts a save in place of the state that the script's top level made.
#include "cli.h"

#include <string.h>

static void warn_of_dropped(tide_world *world, const char *path, const tide_bytes *dropped) {
    for (size_t at = 0; at < dropped->length;) {
        int length = (int)strcspn(dropped->data + at, "\n");
        tide_warn(world, "%s: %.*s is no longer declared, and was dropped", path, length, dropped->data + at);
        at += (size_t)length + 1;
    }
}

// The top level cannot run again to make a resource that the game has gained since it saved. One that it had removed
// by then is told apart by its type, which the save has: a world of its own shows that.
static tide_status add_new_resources(tide_world *world, const char *path, const tide_type_id *had, size_t count) {
    tide_world *saved = NULL;
    tide_status status = TIDE_OK;
    for (size_t i = 0; i < count && status == TIDE_OK; i++) {
        if (tide_get_resource_id(world, had[i])) continue;
        if (!saved) {
            saved = tide_world_new(NULL);
            if (!saved || tide_load(saved, path, NULL) != TIDE_OK) {
                status = tide_fail(world, "%s", saved ? tide_error(saved) : "not enough memory");
                break;
            }
        }
        const char *name = tide_type_get(world, had[i])->name;
        if (tide_type_find(saved, name)) continue;
        tide_warn(world, "%s: the resource %s is not in it, and takes its defaults", path, name);
        status = tide_set_resource_id(world, had[i], NULL);
    }
    if (saved) tide_world_free(saved);
    return status;
}

bool tc_game_load(tc_game *game, const char *path) {
    tide_world *world = game->world;
    tide_bytes resources = {0}, dropped = {0};
    tide_status status = TIDE_OK;
    for (tide_type_id id = tide_type_next(world, 0); id && status == TIDE_OK; id = tide_type_next(world, id)) {
        bool held = tide_type_get(world, id)->kind == TIDE_KIND_STRUCT && tide_get_resource_id(world, id);
        if (held && !tide_bytes_append(&resources, &id, sizeof id)) status = tide_fail(world, "not enough memory");
    }
    if (status == TIDE_OK) status = tide_load(world, path, &dropped);
    if (status == TIDE_OK) {
        warn_of_dropped(world, path, &dropped);
        status = add_new_resources(world, path, (tide_type_id *)(void *)resources.data,
                                   resources.length / sizeof(tide_type_id));
    }
    tide_bytes_free(&resources);
    tide_bytes_free(&dropped);
    return tc_game_check(game, status);
}
