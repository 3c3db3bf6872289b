// Filling the frame of a host function's call from values and references.
#include "parcel.h"

#include "location.h"
#include "private/direct.h"

static const char TOO_LARGE_TO_PASS[] = "a host function whose arguments need a large copy";

tlc_parcel *tlc_parcel_open(tlc_compiler *c, const tide_function *function) {
    tlc_parcel *parcel = TL_TAKE(c->L, &c->pass_arena, tlc_parcel, 1);
    parcel->plan = TL_TAKE(c->L, &c->mirrors->lasting, tide_kernel_call, 1);
    *parcel->plan = (tide_kernel_call){.function = function};
    parcel->count = parcel->column_count = 0;
    return parcel;
}

static void add_piece(tlc_compiler *c, tlc_parcel *parcel, struct tlc_piece piece) {
    if (parcel->count == TLC_MAX_PIECES) tlc_exit(c, TLC_EXIT_OTHER, TOO_LARGE_TO_PASS);
    if (tlc_is_live(c)) parcel->pieces[parcel->count++] = piece;
}

static void add_word(tlc_compiler *c, tlc_parcel *parcel, size_t offset, tide_kind kind, tlc_ssa word) {
    add_piece(c, parcel, (struct tlc_piece){offset, tide_type_get(c->world, kind)->size, kind, word});
}

static void add_bytes(tlc_compiler *c, tlc_parcel *parcel, size_t offset, size_t size, tlc_ssa address) {
    if (size) add_piece(c, parcel, (struct tlc_piece){.offset = offset, .size = size, .word = address});
}

static size_t parcel_aligned(size_t size, size_t align) { return (size + align - 1) / align * align; }

// A tag takes one byte, as it does in C.
tide_kernel_column tlc_parcel_column(tlc_compiler *c, tlc_parcel *parcel, size_t size, size_t align) {
    size_t offset = parcel_aligned(parcel->plan->size, align ? align : 1), stride = size ? size : 1;
    if (align > TIDE_KERNEL_FRAME_ALIGN || offset + stride > TIDE_KERNEL_FRAME_SIZE)
        tlc_exit(c, TLC_EXIT_OTHER, TOO_LARGE_TO_PASS);
    if (!tlc_is_live(c)) return (tide_kernel_column){0};
    parcel->plan->size = (uint32_t)(offset + stride);
    return parcel->columns[parcel->column_count++] = (tide_kernel_column){(uint16_t)offset, (uint16_t)stride};
}

static size_t add_addresses(tlc_compiler *c, tlc_parcel *parcel, size_t argument) {
    return (parcel->plan->arguments[argument] = tlc_parcel_column(c, parcel, sizeof(void *), _Alignof(void *))).offset;
}

size_t tlc_parcel_argument(tlc_compiler *c, tlc_parcel *parcel, size_t argument, const tide_type *type) {
    tide_kernel_call *plan = parcel->plan;
    bool by_value = plan->function->parameters[argument].by_value;
    if (!by_value) add_addresses(c, parcel, argument);
    tide_kernel_column *column = by_value ? &plan->arguments[argument] : &plan->pointed_to[argument];
    return (*column = tlc_parcel_column(c, parcel, type->size, type->align)).offset;
}

static bool has_hooks_inside(const tide_type *type) {
    if (type->hooks.construct || type->hooks.copy || type->hooks.move || type->proxy) return true;
    for (size_t i = 0; i < type->field_count; i++)
        if (has_hooks_inside(type->fields[i].type)) return true;
    return type->kind == TIDE_KIND_ARRAY && has_hooks_inside(type->element);
}

static bool is_word_type(const tide_type *type) {
    return type->kind <= TIDE_F64 || type->kind == TIDE_ENTITY || type->kind == TIDE_KIND_ENUM ||
           type->kind == TIDE_KIND_FLAGS;
}

const void *tlc_default_to_pass(tlc_compiler *c, const tide_type *type) {
    if (has_hooks_inside(type)) tlc_exit(c, TLC_EXIT_OTHER, "a new value of a type with hooks, for a host function");
    return tlc_is_live(c) ? tide_type_default(type) : NULL;
}

void tlc_parcel_default(tlc_compiler *c, tlc_parcel *parcel, size_t offset, const tide_type *type) {
    add_bytes(c, parcel, offset, type->size, tlc_pointer(&c->b, tlc_default_to_pass(c, type)));
}

// The world's empty string may have no bytes at all, where Lua's has its zero.
static void add_string(tlc_compiler *c, tlc_parcel *parcel, size_t offset, tlc_ssa string) {
    tlc_builder *b = &c->b;
    tlc_ssa data = tlc_peek(b, TLC_ADDRESS_KIND, string, offsetof(tide_string, data));
    tlc_ssa length = tlc_peek(b, TLC_ADDRESS_KIND, string, offsetof(tide_string, length));
    data = tlc_select(b, tlc_nonzero(b, length), data, tlc_pointer(b, ""));
    add_word(c, parcel, offset + offsetof(tide_string, data), TLC_ADDRESS_KIND, data);
    add_word(c, parcel, offset + offsetof(tide_string, length), TLC_ADDRESS_KIND, length);
}

void tlc_parcel_simple(tlc_compiler *c, tlc_parcel *parcel, size_t offset, const tide_type *type, tlc_value value) {
    if (!tlc_is_live(c)) return;
    tlc_ssa word = tlc_encode_value(c, type, value);
    if (!tlc_is_live(c)) return;
    if (type->kind == TIDE_STRING)
        add_string(c, parcel, offset, word);
    else
        add_word(c, parcel, offset, tlc_storage_kind(type), word);
}

static bool is_written(tlc_compiler *c, const tlc_location *at) {
    if (at->spot.field) return tlc_ask(tlc_usage_at(c, &at->spot), TLC_OWN_WRITE | TLC_FAR_WRITE);
    bool written = false;
    for (size_t i = 0; i < at->spot.type->field_count; i++) {
        tlc_location child = tlc_field_location(at, &at->spot.type->fields[i]);
        written |= is_written(c, &child);
    }
    return written;
}

// Adds the numbers that the kernel may have written, which are not yet in memory or will not stay there.
static void add_written(tlc_compiler *c, tlc_parcel *parcel, size_t offset, const tlc_location *at) {
    const tide_type *type = at->spot.type;
    if (!tlc_is_live(c) || type->kind == TIDE_STRING || !is_written(c, at)) return;
    if (is_word_type(type)) {
        add_word(c, parcel, offset, tlc_storage_kind(type), tlc_load(c, at));
        return;
    }
    if (type->kind != TIDE_KIND_STRUCT && type->kind != TIDE_KIND_ARRAY)
        tlc_exit(c, TLC_EXIT_OTHER, "a host function that is given a container which the system writes");
    for (size_t i = 0; i < type->field_count; i++) {
        tlc_location child = tlc_field_location(at, &type->fields[i]);
        add_written(c, parcel, offset + type->fields[i].offset, &child);
    }
    for (size_t i = 0; type->kind == TIDE_KIND_ARRAY && i < type->length && tlc_is_live(c); i++) {
        tlc_location child = *at;
        child.spot.type = type->element;
        child.spot.offset += i * type->element->size;
        add_written(c, parcel, offset + i * type->element->size, &child);
    }
}

void tlc_parcel_copy(tlc_compiler *c, tlc_parcel *parcel, size_t offset, tlc_atom ref) {
    tlc_location at = tlc_location_of(ref);
    const tide_type *type = at.spot.type;
    if (!type->plain && has_hooks_inside(type))
        tlc_exit(c, TLC_EXIT_OTHER, "a host function that needs a copy of a value with hooks");
    if (!tlc_is_live(c)) return;
    add_bytes(c, parcel, offset, type->size, tlc_address_of(c, &at));
    add_written(c, parcel, offset, &at);
}

void tlc_parcel_reference(tlc_compiler *c, tlc_parcel *parcel, size_t argument, tlc_atom ref) {
    tlc_location at = tlc_location_of(ref);
    if (!tlc_is_live(c)) return;
    if (parcel->plan->function->parameters[argument].by_value || is_written(c, &at))
        tlc_parcel_copy(c, parcel, tlc_parcel_argument(c, parcel, argument, at.spot.type), ref);
    else
        add_word(c, parcel, add_addresses(c, parcel, argument), TLC_ADDRESS_KIND, tlc_address_of(c, &at));
}

static uint64_t place_of(const tlc_parcel *parcel, size_t offset) {
    const tide_kernel_column *column = parcel->columns + parcel->column_count - 1;
    while (column->offset > offset) column--;
    return tide_kernel_place(*column, offset - column->offset);
}

// Whether later pieces fill all the bytes of this one, as when a table gives every field of a struct.
static bool is_covered(const tlc_parcel *parcel, const struct tlc_piece *piece) {
    bool filled[TIDE_KERNEL_FRAME_SIZE] = {false};
    for (const struct tlc_piece *later = piece + 1; later < parcel->pieces + parcel->count; later++)
        memset(filled + later->offset, true, later->size);
    return !memchr(filled + piece->offset, false, piece->size);
}

void tlc_parcel_call(tlc_compiler *c, const tlc_parcel *parcel) {
    if (!tlc_is_live(c)) return;
    tide_instruction open = {.op = TIDE_OP_FRAME, .note = parcel->plan->function->name};
    parcel->plan->size = (uint32_t)parcel_aligned(parcel->plan->size, TIDE_KERNEL_FRAME_ALIGN);
    open.immediate.p = parcel->plan;
    tlc_append(&c->b, open);
    for (const struct tlc_piece *piece = parcel->pieces; piece < parcel->pieces + parcel->count; piece++) {
        tide_instruction pass = {.op = piece->kind ? TIDE_OP_PASS : TIDE_OP_PASS_BYTES,
                                 .kind = (uint8_t)piece->kind,
                                 .a = piece->word,
                                 .immediate.u = place_of(parcel, piece->offset)};
        if (!piece->kind) pass.b = tlc_int(&c->b, (int64_t)piece->size);
        if (!is_covered(parcel, piece)) tlc_append(&c->b, pass);
    }
    tide_instruction call = {.op = parcel->plan->function->result ? TIDE_OP_INVOKE : TIDE_OP_EFFECT,
                             .site = (uint16_t)tlc_site_here(c, TLC_EXIT_ERROR, NULL),
                             .note = parcel->plan->function->name};
    call.immediate.p = parcel->plan;
    tlc_append(&c->b, call);
}

tlc_value tlc_parcel_result(tlc_compiler *c, uint64_t place, const tide_type *type) {
    tide_kind kind = tlc_storage_kind(type);
    tlc_ssa word = tlc_append(&c->b, (tide_instruction){.op = TIDE_OP_RESULT,
                                                        .type = kind >= TIDE_F32 ? TIDE_WORD_FLOAT : TIDE_WORD_INT,
                                                        .kind = (uint8_t)kind,
                                                        .immediate.u = place});
    c->b.facts[word].range = tlc_kind_range(kind);
    return tlc_word_value(c, type, word);
}
