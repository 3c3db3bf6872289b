// What reading and writing values share: the way down to a value, for messages, and the order of keys.
#ifndef TIDE_JSON_TRAIL_H
#define TIDE_JSON_TRAIL_H

#include "reflect/value.h"

// In a scene's own values, a link is this plus a number, which no live entity's id can be.
#define TD_LINK (UINT64_C(1) << 62)

// A trail is the path from a value down to one of its parts, as a list on the stack. The root has a name and no parent.
typedef struct td_trail {
    const struct td_trail *parent;
    const char *name; // of a type, a field or a case
    const char *key;  // else of a map's entry, with `index` as its length
    size_t index;     // else of an element
} td_trail;

typedef struct td_trail_text {
    char text[512];
} td_trail_text;

// Such as "Bag.slots[2].count".
td_trail_text td_trail_show(const td_trail *trail);

// Keys sort by each field in turn, down to `text`, which compares by bytes.
typedef struct td_key {
    uint64_t rank;
    double number;
    int64_t integer;
    tide_string text;
    const void *key, *value; // the sorter's own
} td_key;

typedef TD_ARRAY(td_key) td_keys;

// The order of a map's key. Entities go by the caller's `rank` instead.
td_key td_key_of(const tide_type *type, const void *key);
int td_key_compare(const void *a, const void *b);
void td_keys_sort(td_keys *keys);

#endif
