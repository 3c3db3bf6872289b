// What compiles of the `string` library: the functions that only look at a string.
#include "library.h"

#include <limits.h>

TLC_BUILTIN(text_length) {
    TLC_CASES(c, each, count ? arguments[0] : c->pass.nil) {
        if (tlc_lua_type(each.atom) != LUA_TSTRING) tlc_decline(c, self);
        tlc_give(c, tlc_length(c, tlc_single(c, each.atom), true));
    }
}

static tlc_ssa characters(tlc_compiler *c) {
    if (!c->characters) {
        tide_string *strings = TL_TAKE(c->L, &c->mirrors->lasting, tide_string, UCHAR_MAX + 2);
        unsigned char *bytes = TL_TAKE(c->L, &c->mirrors->lasting, unsigned char, 2 * (UCHAR_MAX + 1));
        // Each ends in a zero byte, as a host function expects.
        for (size_t i = 0; i <= UCHAR_MAX; i++) {
            bytes[2 * i] = (unsigned char)i;
            bytes[2 * i + 1] = 0;
            strings[i] = (tide_string){(const char *)bytes + 2 * i, 1};
        }
        strings[UCHAR_MAX + 1] = (tide_string){"", 0};
        c->characters = strings;
    }
    return tlc_pointer(&c->b, c->characters);
}

static void give_character(tlc_compiler *c, bool as_text, tlc_ssa text, tlc_ssa position) {
    tlc_builder *b = &c->b;
    tlc_require(c, tlc_op(b, TIDE_OP_ILT, tlc_int(b, -1), position), TLC_EXIT_OTHER,
                "a position from the end of a string");
    tlc_ssa index = tlc_op_int(b, TIDE_OP_ISUB, position, 1), when = b->when;
    tlc_ssa inside = tlc_op(b, TIDE_OP_ULT, index, tlc_peek(b, TLC_ADDRESS_KIND, text, offsetof(tide_string, length)));
    b->when = tlc_both(b, when, inside);
    tlc_ssa data = tlc_peek(b, TLC_ADDRESS_KIND, text, offsetof(tide_string, data));
    tlc_ssa byte = tlc_peek(b, TIDE_U8, tlc_op(b, TIDE_OP_IADD, data, index), 0);
    b->when = when;
    if (!as_text) {
        tlc_give(c, tlc_merge(c, inside, tlc_scalar_value(c, byte), c->pass.nil));
        c->pass.ragged = true;
        return;
    }
    tlc_ssa offset =
        tlc_op_int(b, TIDE_OP_IMUL, tlc_select(b, inside, byte, tlc_int(b, UCHAR_MAX + 1)), sizeof(tide_string));
    tlc_give(c, tlc_single(c, (tlc_atom){.kind = TLC_STRING, .x = tlc_op(b, TIDE_OP_IADD, characters(c), offset)}));
}

TLC_BUILTIN(character) {
    bool as_text = self->variant;
    if (as_text ? count != 3 : count < 1 || count > 2) {
        tlc_decline(c, self);
        return;
    }
    tlc_ssa position = count > 1 ? tlc_as_integer(c, arguments[1], TLC_EXIT_OTHER) : tlc_int(&c->b, 1);
    if (as_text)
        tlc_require(c, tlc_op(&c->b, TIDE_OP_IEQ, position, tlc_as_integer(c, arguments[2], TLC_EXIT_OTHER)),
                    TLC_EXIT_TEXT, "string.sub");
    // Several strings, such as the rows of a map, become one that varies.
    TLC_CASES(c, each, arguments[0]) {
        if (tlc_lua_type(each.atom) != LUA_TSTRING) tlc_decline(c, self);
        if (tlc_is_live(c))
            tlc_give(c, tlc_single(c, (tlc_atom){.kind = TLC_STRING, .x = tlc_text_address(c, each.atom)}));
    }
    tlc_ssa text = tlc_take(c)->atoms[0].x;
    if (tlc_is_live(c)) give_character(c, as_text, text, position);
}

const tlc_builtin tlc_text_builtins[] = {
    {"string", "len", text_length, 0},
    {"string", "byte", character, false},
    {"string", "sub", character, true},
    {NULL, NULL, NULL, 0},
};
