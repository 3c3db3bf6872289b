// What reloading needs of a world's prefabs.
#ifndef TIDE_SCENE_LOAD_H
#define TIDE_SCENE_LOAD_H

#include "scene/library.h"

// Fails unless the scene can be a prefab.
tide_status td_prefab_check(td_heap *heap, const td_scene *scene);

// Rereads each prefab whose files have newer versions, and gives `note` each status. One that fails stays as it was.
void td_prefabs_renew(tide_world *world, void (*note)(void *context, tide_status status), void *context);

// Now and then, drops the texts of prefabs that nothing uses any more. The caller has no library open.
void td_prefabs_sweep(tide_world *world);

#endif
