// The attributes of types, fields and members, from a declaration's table and back.
#ifndef TL_ATTRIBUTES_H
#define TL_ATTRIBUTES_H

#include "state/message.h"

// What a table of attributes may have, ended by NULL. All but the first, "default", are tl_attributes_read's.
extern const char *const tl_attribute_keys[];

// Reads a table from tl_take_options, which must be kept for the sake of its strings. Its `meta`, if any, is put in
// the table at `metas` under `name`.
void tl_attributes_read(lua_State *L, int index, const tl_trail *trail, tide_attributes *attributes, int metas,
                        const char *name);

// Pushes the attribute called `key`, or nil if it was not given. False, with nothing pushed, if there is none such.
bool tl_attribute_push(lua_State *L, const tide_attributes *attributes, const char *key);

#endif
