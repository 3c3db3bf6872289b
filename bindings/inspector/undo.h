// The stack of edits that can be undone. Each entry reverses only what its edit changed, so undoing keeps all that the
// game has done since.
#ifndef TIDE_INSPECTOR_UNDO_H
#define TIDE_INSPECTOR_UNDO_H

#include "request.h"

// A value on the world's heap that outlasts migrations of its type. Zero is none.
typedef struct ti_kept {
    const tide_type *type;
    void *value;
} ti_kept;

// Keeps a copy. The second gives a new value of `type`, converted from the copy, for the caller to free.
bool ti_keep(ti_request *request, ti_kept *kept, tide_place place);
void *ti_kept_as(ti_request *request, const ti_kept *kept, const tide_type *type);
void ti_kept_free(ti_kept *kept);

// If there is no memory to remap the value, it keeps the old ids, which are dead.
void ti_kept_remap(const ti_kept *kept, tide_entity_fn visit, void *context);

typedef struct ti_kept_link {
    tide_entity source, target;
    ti_kept value;
} ti_kept_link;

typedef struct ti_kept_timer {
    tide_timer_kind kind;
    double seconds;
    tide_entity entity;
    tide_type_id type;
    ti_kept event;
    tide_timer id; // that it had
} ti_kept_timer;

// Each kind of edit fills in the members that its `revert` reads.
typedef struct ti_undo ti_undo;
struct ti_undo {
    bool (*revert)(ti_request *request, const ti_undo *undo); // `entity`, if it has one, is alive
    tide_entity entity, other;
    tide_entity sibling; // the child that came next
    tide_type_id type;
    uint64_t id;
    bool was_on;
    double seconds;
    tide_bytes text;
    tide_bytes stamps; // along the path in `text`
    ti_kept kept;
    tide_bytes links, timers; // arrays of the two above
    tide_bytes brought;       // see required.h
    void *data;
    void (*free_data)(void *data);
    void (*remap_data)(void *data, tide_entity_fn visit, void *context);

    uint64_t gesture; // of an edit that overwrites the part at `text`; zero for any other
    char label[120];
};

// Moves the entry onto the stack, and leaves it empty. Its label is the verb, the object if there is one, and the
// entity.
void ti_undo_push(ti_request *request, ti_undo *undo, const char *verb, const char *object);

// An entity's name, or "Entity 4", cut to fit a label.
enum { TI_TITLE_SIZE = 40 };
void ti_entity_title(const tide_world *world, tide_entity entity, char title[TI_TITLE_SIZE]);

// Frees what the entry holds.
void ti_undo_release(ti_undo *undo);

// What would be undone next, or NULL.
const char *ti_undo_label(tide_inspector *inspector);

// Makes an entry, and all those on the stack, follow entities that have come back under new ids.
void ti_undo_remap(ti_undo *undo, tide_entity_fn visit, void *context);
void ti_undo_remap_all(tide_inspector *inspector, tide_entity_fn visit, void *context);

#endif
