// The C functions that lua/vector.lua calls, and ecs.copy of a vector. Only that file can call the first three, so
// their arguments need no checks.
#include "library.h"

TLC_BUILTIN(vector_refuse) {
    (void)self, (void)arguments, (void)count;
    tlc_exit(c, TLC_EXIT_ERROR, NULL);
}

TLC_BUILTIN(vector_has_field) {
    (void)count;
    const char *name = ((const tlc_object *)arguments[1]->atoms[0].about)->text.data;
    TLC_CASES(c, each, arguments[0]) {
        if (each.atom.kind != TLC_REF) tlc_decline(c, self);
        const tide_type *type = tlc_is_live(c) ? ((const tlc_spot *)each.atom.about)->type : NULL;
        tlc_give(c, tlc_scalar_value(c, tlc_mask(tide_field_find(type, name))));
    }
}

TLC_BUILTIN(vector_write_back) {
    (void)count;
    tlc_ssa size = tlc_as_integer(c, arguments[2], TLC_EXIT_OTHER);
    if (!tlc_is_constant(&c->b, size)) tlc_decline(c, self);
    tlc_write_back(c, arguments[0], arguments[1], (int)tlc_constant_of(&c->b, size).i, arguments[3], arguments[4]);
}

TLC_BUILTIN(vector_copy) {
    (void)self;
    TLC_CASES(c, each, count ? arguments[0] : c->pass.nil) {
        if (tlc_lua_type(each.atom) == LUA_TUSERDATA) tlc_exit(c, TLC_EXIT_CALL, "ecs.copy");
        tlc_give(c, tlc_copy_vector(c, each.atom));
    }
}

const tlc_builtin tlc_vector_builtins[] = {
    {"vector", "refuse", vector_refuse, 0},
    {"vector", "has_field", vector_has_field, 0},
    {"vector", "write_back", vector_write_back, 0},
    {"ecs", "copy", vector_copy, 0},
    {NULL, NULL, NULL, 0},
};
