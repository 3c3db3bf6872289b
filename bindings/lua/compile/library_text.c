// What compiles of the `string` library, `tostring` and `..`. A string that a kernel makes is no Lua string: it lies in
// the cells' scratch memory, and can be compared, used as a key or copied to a field.
#include "place.h"

#include <limits.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>

enum { MAX_MADE = 400, MAX_SCRATCH = 1 << 24, MAX_SPECIFIER = 16 };

TLC_BUILTIN(text_length) {
    TLC_CASES(c, each, count ? arguments[0] : c->pass.nil) {
        if (tlc_lua_type(each.atom) != LUA_TSTRING) tlc_decline(c, self);
        tlc_give(c, tlc_length(c, tlc_single(c, each.atom), true));
    }
}

static tlc_ssa characters(tlc_compiler *c) {
    if (!c->characters) {
        tide_string *strings = TL_TAKE(c->L, &c->cells->lasting, tide_string, UCHAR_MAX + 2);
        unsigned char *bytes = TL_TAKE(c->L, &c->cells->lasting, unsigned char, UCHAR_MAX + 1);
        for (int i = 0; i <= UCHAR_MAX; i++) {
            bytes[i] = (unsigned char)i;
            strings[i] = (tide_string){(const char *)bytes + i, 1};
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

// Making strings, as the kernel runs. An address of zero makes the row exit.

typedef struct maker {
    tide_kernel_callback callback;
    tlc_cells *cells;
    char specifier[MAX_SPECIFIER]; // for snprintf; empty for what `tostring` does
} maker;

static int64_t keep(const tide_kernel_callback *self, tide_string first, tide_string second) {
    tlc_cells *cells = ((const maker *)self)->cells;
    size_t length = first.length + second.length;
    if (first.length > MAX_MADE || second.length > MAX_MADE || cells->passing_size > MAX_SCRATCH) return 0;
    tide_string *made = tlc_cells_scratch(cells, sizeof *made + length);
    if (!made) return 0;
    char *bytes = (char *)(made + 1);
    if (first.length) memcpy(bytes, first.data, first.length);
    if (second.length) memcpy(bytes + first.length, second.data, second.length);
    *made = (tide_string){bytes, length};
    return (int64_t)(uintptr_t)made;
}

static int64_t join(const tide_kernel_callback *self, tide_executor *executor, int64_t first, int64_t second) {
    (void)executor;
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return keep(self, *(const tide_string *)(uintptr_t)first, *(const tide_string *)(uintptr_t)second);
}

static int64_t keep_printed(const tide_kernel_callback *self, const char *text, int length) {
    return length < 0 || length >= MAX_MADE ? 0 : keep(self, (tide_string){text, (size_t)length}, (tide_string){"", 0});
}

static int64_t print_integer(const tide_kernel_callback *self, tide_executor *executor, int64_t unused, int64_t value) {
    (void)executor, (void)unused;
    const char *specifier = ((const maker *)self)->specifier;
    char text[MAX_MADE], *const end = text + sizeof text, *first = end;
    if (specifier[0]) return keep_printed(self, text, snprintf(text, sizeof text, specifier, (long long)value));
    uint64_t rest = value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
    do {
        *--first = (char)('0' + rest % 10);
    } while (rest /= 10);
    if (value < 0) *--first = '-';
    return keep_printed(self, first, (int)(end - first));
}

static int64_t print_float(const tide_kernel_callback *self, tide_executor *executor, int64_t unused, int64_t bits) {
    (void)executor, (void)unused;
    const char *specifier = ((const maker *)self)->specifier;
    char text[MAX_MADE];
    double value = (tide_word){.i = bits}.f;
    if (isnan(value)) return 0; // its sign would show
    int length = snprintf(text, sizeof text, specifier[0] ? specifier : LUA_NUMBER_FMT, value);
    if (!specifier[0] && !text[strspn(text, "-0123456789")]) {
        text[length++] = lua_getlocaledecpoint();
        text[length++] = '0';
    }
    return keep_printed(self, text, length);
}

// As they are compiled.

typedef int64_t make_fn(const tide_kernel_callback *self, tide_executor *executor, int64_t a, int64_t b);

static tlc_ssa make(tlc_compiler *c, make_fn *how, const char *specifier, tlc_ssa first, tlc_ssa second) {
    if (!tlc_is_live(c)) return tlc_int(&c->b, 0);
    maker *m = TL_TAKE(c->L, &c->cells->lasting, maker, 1);
    *m = (maker){.callback = {.call = how}, .cells = c->cells};
    snprintf(m->specifier, sizeof m->specifier, "%s", specifier);
    tide_instruction in = {
        .op = TIDE_OP_CALL, .type = TIDE_WORD_INT, .a = first, .b = second, .note = how == join ? "join" : "print"};
    in.immediate.p = m;
    tlc_ssa made = tlc_append(&c->b, in);
    tlc_require(c, tlc_nonzero(&c->b, made), TLC_EXIT_TEXT, "a NaN, or too many bytes");
    return made;
}

static tlc_ssa print_number(tlc_compiler *c, const char *specifier, tlc_ssa x) {
    return make(c, tlc_type_of(&c->b, x) == TIDE_WORD_INT ? print_integer : print_float, specifier, tlc_int(&c->b, 0),
                x);
}

// `text` is zero at first.
static tlc_ssa append(tlc_compiler *c, tlc_ssa text, tlc_ssa more) {
    return text ? make(c, join, "", text, more) : more;
}

static tlc_ssa constant_text(tlc_compiler *c, const char *text, size_t length) {
    return tlc_pointer(&c->b, tlc_text_object(c, (tide_string){text, length}));
}

static tlc_value string_at(tlc_compiler *c, tlc_ssa address) {
    return tlc_single(c, (tlc_atom){.kind = TLC_STRING, .x = address});
}

// The address of a string or of a number's text; `as_tostring`, also that of nil or a boolean.
static tlc_ssa text_of(tlc_compiler *c, tlc_value value, bool as_tostring) {
    TLC_CASES(c, each, value) {
        tlc_atom atom = each.atom;
        int type = tlc_lua_type(atom);
        bool fits = type == LUA_TSTRING || type == LUA_TNUMBER || (as_tostring && atom.kind <= TLC_BOOL);
        if (fits && as_tostring) fits = tlc_mask_of(c, tlc_metafield(c, atom, "__tostring"), TLC_NIL) == TLC_TRUE;
        if (!fits) {
            tlc_exit(c, TLC_EXIT_TEXT, "what is no number or string");
            continue;
        }
        tlc_ssa text = type == LUA_TSTRING   ? tlc_text_address(c, atom)
                       : type == LUA_TNUMBER ? print_number(c, "", atom.x)
                       : type == LUA_TNIL
                           ? constant_text(c, "nil", 3)
                           : tlc_select(&c->b, atom.x, constant_text(c, "true", 4), constant_text(c, "false", 5));
        tlc_give(c, tlc_scalar_value(c, text));
    }
    return tlc_as_integer(c, tlc_take(c), TLC_EXIT_TEXT);
}

tlc_value tlc_concatenate(tlc_compiler *c, const tlc_value *parts, int count) {
    tlc_ssa text = 0;
    for (int i = 0; i < count; i++) text = append(c, text, text_of(c, parts[i], false));
    return string_at(c, text);
}

TLC_BUILTIN(to_string) {
    if (count != 1) tlc_decline(c, self);
    if (tlc_is_live(c)) tlc_give(c, string_at(c, text_of(c, arguments[0], true)));
}

static const char *skip_digits(const char *at) {
    for (int i = 0; i < 2 && *at >= '0' && *at <= '9'; i++) at++;
    return at;
}

// One of the conversions that every release of Lua takes. `*at` is its percent sign, and is moved past it.
static tlc_ssa convert(tlc_compiler *c, const tlc_builtin *self, const char **at, tlc_value value) {
    const char *first = *at, *end = first + 1;
    char specifier[MAX_SPECIFIER];
    end += *end == '-' || *end == '+';
    end += *end == '0';
    if (*end != '0') end = skip_digits(end);
    if (*end == '.') end = skip_digits(end + 1);
    *at = end + (*end != '\0');
    bool bare = end == first + 1, is_integer = *end == 'd' || ((*end == 'x' || *end == 'X') && first[1] != '+');
    if (bare && *end == 's') return text_of(c, value, true);
    value = tlc_use_value(c, value);
    if (!tlc_is_number(value) || (!is_integer && *end != 'f' && *end != 'g' && *end != 'e')) tlc_decline(c, self);
    snprintf(specifier, sizeof specifier, "%.*s%s%c", (int)(end - first), first, is_integer ? "ll" : "", *end);
    return print_number(c, bare && *end == 'd' ? "" : specifier,
                        is_integer ? tlc_as_integer(c, value, TLC_EXIT_ERROR) : tlc_as_float(c, value));
}

static void format_with(tlc_compiler *c, const tlc_builtin *self, const char *at, const tlc_value *values, int count) {
    tlc_ssa text = *at ? 0 : constant_text(c, "", 0);
    while (*at && tlc_is_live(c)) {
        size_t length = strcspn(at, "%");
        if (length || at[1] == '%') {
            text = append(c, text, constant_text(c, at, length ? length : 1));
            at += length ? length : 2;
        } else if (count-- > 0) {
            text = append(c, text, convert(c, self, &at, *values++));
        } else {
            tlc_decline(c, self);
        }
    }
    tlc_give(c, string_at(c, text));
}

TLC_BUILTIN(format) {
    TLC_CASES(c, each, count ? arguments[0] : c->pass.nil) {
        if (tlc_name_of(each.atom))
            format_with(c, self, tlc_name_of(each.atom), arguments + 1, count - 1);
        else
            tlc_decline(c, self);
    }
}

const tlc_builtin tlc_text_builtins[] = {
    {"string", "len", text_length, 0}, {"string", "byte", character, false}, {"string", "sub", character, true},
    {"string", "format", format, 0},   {"_G", "tostring", to_string, 0},     {NULL, NULL, NULL, 0},
};
