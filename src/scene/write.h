// Writing entities as new text: a whole scene, or the items and components that an edit adds to one.
#ifndef TIDE_SCENE_WRITE_H
#define TIDE_SCENE_WRITE_H

#include "scene/selection.h"
#include "json/value_write.h"

// It must stay at its address.
typedef struct td_scene_writer {
    tide_world *world;
    td_selection selection;
    td_output out;
    td_value_writer values;
    td_linker linker;
    td_output id;            // the one being put together
    td_keys types;           // of the entity being written, by name
    td_lookup names;         // slots of the entities whose id is their name
    const td_scene *edited;  // the text being edited, whose items keep their ids; or NULL
    const td_scene *on_disk; // its file, if that has changed since; or NULL
    bool dry_run;            // links are noted, not written, until the ids are chosen
} td_scene_writer;

void td_writer_open(td_scene_writer *w, tide_world *world);
void td_writer_close(td_scene_writer *w);

// Leaves the text of the entities that the selection has listed in `out`. `path` is where it will be saved, or NULL.
tide_status td_write_scene(td_scene_writer *w, const char *path, bool with_resources);

// An editor uses the functions below on single items.

// Ends the dry run. Each item that a link was written to, and that has no id, then has a `label`.
tide_status td_writer_choose_ids(td_scene_writer *w);

// Appends an entity's item to `out`.
void td_write_item(td_scene_writer *w, tide_entity entity);

// Tells the value writer which entities the links in `piece` stand for. `piece` is NULL if there is no base value.
void td_writer_aim(td_scene_writer *w, const td_instance *instance, const td_piece *piece);

// Appends to `values.out` what td_value_write does, or `true` for a tag.
void td_write_component(td_scene_writer *w, const tide_type *type, const void *value, const void *base);

// Whether the entity's component need not be written, because `selection.member` lacks it and a load would add it as
// it is.
bool td_writer_implies(td_scene_writer *w, tide_entity entity, const tide_type *type);

// Both write `null` if the entity has no id or no name to write.
void td_write_link(td_scene_writer *w, td_output *out, tide_entity entity);
void td_write_name(td_output *out, const tide_world *world, tide_entity entity);

#endif
