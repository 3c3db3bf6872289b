// Turning a scene into entities, all or none.
#ifndef TIDE_SCENE_SPAWN_H
#define TIDE_SCENE_SPAWN_H

#include "scene/shelf.h"

#include <tide/scene.h>

// A load overwrites the scene's resources, and leaves their values fit only to be freed. An instance leaves the scene
// as it is. `first` may be NULL. So may `binding`, which is otherwise shelved or freed.
tide_status td_scene_spawn(const td_library *library, const td_scene *scene, bool as_instance,
                           const tide_instance_desc *desc, td_binding *binding, tide_entity *first);

// A value of the library's as its type is declared now, in raw memory, with an `any` of its own wherever it has one.
tide_status td_part_copy(const td_library *library, const td_part *part, void *to);

#endif
