// One table says how each attribute is kept, for reading and for showing it.
#include "type/type.h"

#include <string.h>

#include "state/table.h"

const char *const tl_attribute_keys[] = {"default", "was",      "label",     "tooltip", "category", "min", "max",
                                         "step",    "readonly", "transient", "hidden",  "meta",     NULL};

const char *const tl_type_attribute_keys[] = {"was",      "label",     "tooltip", "category", "min",      "max", "step",
                                              "readonly", "transient", "hidden",  "meta",     "requires", NULL};

typedef enum form { TEXT, BOUND, SWITCH } form;

// In the order of the keys, after "default".
static const struct attribute {
    form form;
    size_t offset;
} known[] = {
    {TEXT, offsetof(tide_attributes, was)},         {TEXT, offsetof(tide_attributes, label)},
    {TEXT, offsetof(tide_attributes, tooltip)},     {TEXT, offsetof(tide_attributes, category)},
    {BOUND, offsetof(tide_attributes, min)},        {BOUND, offsetof(tide_attributes, max)},
    {BOUND, offsetof(tide_attributes, step)},       {SWITCH, offsetof(tide_attributes, readonly)},
    {SWITCH, offsetof(tide_attributes, transient)}, {SWITCH, offsetof(tide_attributes, hidden)},
};

enum { KNOWN = sizeof known / sizeof *known };

static const char *describe(lua_State *L, tl_text *text, const tl_trail *trail, const char *key) {
    tl_text_clear(text);
    tl_text_add_trail(text, L, trail);
    tl_text_add(text, "'s %s", key);
    return text->data;
}

void tl_attributes_read(lua_State *L, int index, const tl_trail *trail, tide_attributes *attributes, int metas,
                        const char *name) {
    tl_text what;
    for (size_t i = 0; i < KNOWN; i++) {
        if (!tl_option(L, index, tl_attribute_keys[i + 1])) continue;
        void *to = (char *)attributes + known[i].offset;
        describe(L, &what, trail, tl_attribute_keys[i + 1]);
        switch (known[i].form) {
        case TEXT: *(const char **)to = tl_check_name(L, -1, what.data); break;
        case BOUND: *(tide_bound *)to = (tide_bound){true, tl_check_number(L, -1, what.data)}; break;
        case SWITCH: *(bool *)to = tl_check_boolean(L, -1, what.data); break;
        }
        lua_pop(L, 1);
    }
    if (!tl_option(L, index, "meta")) return;
    if (!lua_istable(L, -1)) tl_raise_value(L, -1, describe(L, &what, trail, "meta"), "a table");
    lua_setfield(L, metas, name);
}

static void push_bound(lua_State *L, tide_bound bound) {
    if (!bound.given)
        lua_pushnil(L);
    else if (bound.value > -0x1p53 && bound.value < 0x1p53 && bound.value == (double)(lua_Integer)bound.value)
        lua_pushinteger(L, (lua_Integer)bound.value);
    else
        lua_pushnumber(L, bound.value);
}

bool tl_attribute_push(lua_State *L, const tide_attributes *attributes, const char *key) {
    for (size_t i = 0; i < KNOWN; i++) {
        if (strcmp(key, tl_attribute_keys[i + 1]) != 0) continue;
        const void *from = (const char *)attributes + known[i].offset;
        if (known[i].form == BOUND)
            push_bound(L, *(const tide_bound *)from);
        else if (known[i].form == SWITCH && *(const bool *)from)
            lua_pushboolean(L, true);
        else
            lua_pushstring(L, known[i].form == TEXT ? *(const char *const *)from : NULL);
        return true;
    }
    return false;
}
