// Turning a scene into entities, all or none.
#ifndef TIDE_SCENE_SPAWN_H
#define TIDE_SCENE_SPAWN_H

#include "scene/cache.h"

#include <tide/scene.h>

// A load moves the scene's resources into the world, so the scene can then only be freed. An instance leaves the scene
// as it is. `first` and `scene_file` may be NULL. The latter is cached on success, and freed on failure.
tide_status td_scene_spawn(const td_library *library, const td_scene *scene, bool as_instance,
                           const tide_instance_desc *desc, td_scene_file *scene_file, tide_entity *first);

// Copies an authored value into raw memory, converting it if its type has changed. Tables in an `any` are copied too.
tide_status td_authored_copy(const td_library *library, const td_authored *authored, void *to);

#endif
