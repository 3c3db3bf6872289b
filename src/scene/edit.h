// Saving as an edit. The text that the world loaded is read again, as the *base*; the world is compared with that; and
// only what differs is changed in the text. If the file has changed on disk too, the two edits are then merged.
#ifndef TIDE_SCENE_EDIT_H
#define TIDE_SCENE_EDIT_H

#include "scene/write.h"
#include "json/value_edit.h"

// Where an item of the new text came from.
typedef struct td_item_source {
    uint32_t node; // of the base plus one; zero if it is new
    bool moved;
} td_item_source;

typedef struct td_scene_editor {
    td_scene_writer *writer;
    const td_scene_file *scene_file; // NULL if the text is a prefab's, and one of its instances is saved over it
    bool whole;                      // the world is saved with its resources
    const td_scene *base;
    td_value_editor values; // has the output
    td_parser parser;       // of one item
    tide_entity *members;   // by member of the base; zero for one that is not in the scene
    tide_entity *targets;   // the same, but a link that has to be written again leads to no entity that exists
    bool *present;          // by member of the base, whether a load spawns it; NULL if it spawns all
    bool *changed;          // by node
    td_keys insertions; // the items that are new or moved: `rank` is how many nodes come before, `integer` the order
    TD_ARRAY(td_item_source) sources; // by item of the selection
    const td_scene_node *instance;    // whose patch is being edited, for its links
    td_output text;                   // of one small value
    tide_bytes scratch;
    td_member inherited; // what the prefab alone gives the member being edited
} td_scene_editor;

// Start with `writer`, `scene_file` and `whole` set and the rest zero. The selection has listed its entities. `root` is
// the instance, if there is no scene file. Leaves the new text in `values.out`.
tide_status td_edit_scene(td_scene_editor *e, const td_text *text, tide_entity root, const char *path);
void td_editor_free(td_scene_editor *e);

// Appends to `out` the text of `told_to_new` with the changes from `base` to `ours`. All three must have kept
// positions.
void td_merge_scenes(td_output *out, const td_scene *base, const td_scene *ours, const td_item_source *sources,
                     const td_scene *told_to_new);

// The rest is shared by the edit*.c files.

// Learns the style from the scene's first item and from that of `node`. The parser is left with the latter's tokens.
tide_status td_style_near(td_style *style, const td_scene *scene, td_parser *parser, size_t node);

// Opens an object of the base, or with NULL a new one, whose entries get their own lines if it `breaks`.
void td_edit_open(td_scene_editor *e, td_splice *splice, const td_token *object, bool breaks);

// An item's entities, in the form that the selection has for an instance.
td_instance td_edit_subject(const td_scene_editor *e, uint32_t node);

bool td_item_differs(td_scene_editor *e, uint32_t node);
void td_edit_item(td_scene_editor *e, uint32_t node, const td_token *item);

// `object` is NULL if the text has no "resources".
bool td_resources_differ(td_scene_editor *e);
void td_edit_resources(td_scene_editor *e, const td_token *object, bool breaks);

// The member that `selection.member` describes, or the world's resources.
typedef struct td_owner {
    const td_instance *subject;
    tide_entity entity; // zero for resources
    bool layered;       // an earlier patch names it too
} td_owner;

bool td_components_differ(td_scene_editor *e, td_owner owner);

// For an object of components, which may be NULL: the first keeps, changes or drops the entry of one of its keys, and
// the second adds what it lacks.
void td_edit_component(td_scene_editor *e, td_owner owner, td_splice *splice, const td_token *object,
                       const td_token *key);
void td_add_components(td_scene_editor *e, td_owner owner, td_splice *splice, const td_token *object);

#endif
