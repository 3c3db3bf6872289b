// The world's methods that read links. No kernel changes a link, so a loop over them needs no list: each turn finds the
// link that follows the one before.
#include "library.h"

#include "state/handle.h"

#include "private/direct.h"

// The variants of the methods, and after them what else a kernel asks of links.
enum { OF_TARGETS, OF_SOURCES, LINK_ADDRESS };

// One question about one relation. A compilation makes one of each, so that a loop sees the same iterator every time.
typedef struct link_reader {
    tide_kernel_callback callback; // first, so that it leads to the rest
    tlc_builtin iterator;
    const tide_world *world;
    tide_type_id relation;
    int question;
} link_reader;

// The address of the link from `a` to `b`, or else the other end of the link of `a` that follows the one with `b`.
static int64_t read_links(const tide_kernel_callback *self, int64_t a, int64_t b) {
    const link_reader *reader = (const link_reader *)self;
    if (reader->question == LINK_ADDRESS)
        return (int64_t)(uintptr_t)tide_linked_id(reader->world, (tide_entity)a, reader->relation, (tide_entity)b);
    return (int64_t)tide_link_after(reader->world, (tide_entity)a, reader->relation, reader->question == OF_SOURCES,
                                    (tide_entity)b);
}

static void next_link_in_blocks(tlc_compiler *c, const tlc_builtin *self, const tlc_value *arguments, int count);

static const link_reader *reader_of_links(tlc_compiler *c, const tide_type *relation, int question) {
    tlc_usage *usage = tlc_usage_of(c, relation, UINT64_MAX - 2 - (uint64_t)question);
    if (!usage->callback) {
        link_reader *made = TL_TAKE(c->L, &c->mirrors->lasting, link_reader, 1);
        *made = (link_reader){{.call = read_links, .parallel = true},
                              {"world", question == OF_SOURCES ? "sources" : "targets", next_link_in_blocks, 0},
                              c->world,
                              relation->id,
                              question};
        usage->callback = &made->callback;
    }
    return (const link_reader *)usage->callback;
}

static tlc_ssa ask_links(tlc_compiler *c, const tide_type *relation, int question, tlc_ssa a, tlc_ssa b) {
    tide_instruction in = {.op = TIDE_OP_CALL, .type = TIDE_WORD_INT, .a = a, .b = b, .note = relation->name};
    in.immediate.p = reader_of_links(c, relation, question);
    return tlc_share(&c->b, in);
}

tlc_ssa tlc_owner(tlc_compiler *c, tide_type_id via, tlc_ssa entity) {
    return via ? ask_links(c, tide_type_get(c->world, via), OF_TARGETS, entity, tlc_int(&c->b, 0)) : entity;
}

// Gives nil where there is no link after the one with `previous`, and elsewhere its other end and its value.
static void give_link_after(tlc_compiler *c, const tide_type *relation, int side, tlc_ssa entity, tlc_ssa previous) {
    tlc_ssa other = ask_links(c, relation, side, entity, previous);
    tlc_give(c, c->pass.nil);
    tlc_path *ended = tlc_branch(c, tlc_not(&c->b, tlc_nonzero(&c->b, other)));
    tlc_take(c);
    tlc_ssa address =
        ask_links(c, relation, LINK_ADDRESS, side == OF_SOURCES ? other : entity, side == OF_SOURCES ? entity : other);
    tlc_give_all(c, (tlc_value[]){tlc_scalar_value(c, other), tlc_link_value(c, relation, address, TLC_TRUE)}, 2);
    tlc_join(c, ended);
}

static void next_link_in_blocks(tlc_compiler *c, const tlc_builtin *self, const tlc_value *arguments, int count) {
    (void)count;
    const link_reader *reader =
        (const link_reader *)(const void *)((const char *)self - offsetof(link_reader, iterator));
    tlc_ssa entity = tlc_entity_of(c, arguments[0]), previous = tlc_entity_of(c, arguments[1]);
    give_link_after(c, tide_type_get(c->world, reader->relation), reader->question, entity, previous);
}

static const tide_type *relation_of(tlc_compiler *c, const tlc_builtin *self, tlc_atom atom) {
    const tide_type *type = tlc_type_named(c, self, atom);
    if (type && !type->attributes.relation) tlc_decline(c, self);
    return type && type->attributes.relation ? type : NULL;
}

TLC_BUILTIN(compile_linked) {
    if (!tlc_is_method(c, self, arguments, count, 3, 3)) return;
    tlc_ssa source = tlc_entity_of(c, arguments[1]), target = tlc_entity_of(c, arguments[3]);
    TLC_CASES(c, each, arguments[2]) {
        const tide_type *relation = relation_of(c, self, each.atom);
        if (!relation) continue;
        tlc_ssa address = ask_links(c, relation, LINK_ADDRESS, source, target);
        tlc_give(c, tlc_link_value(c, relation, address, tlc_nonzero(&c->b, address)));
    }
}

TLC_BUILTIN(compile_first_link) {
    if (!tlc_is_method(c, self, arguments, count, 2, 2)) return;
    tlc_ssa entity = tlc_entity_of(c, arguments[1]);
    TLC_CASES(c, each, arguments[2]) {
        const tide_type *relation = relation_of(c, self, each.atom);
        if (relation) give_link_after(c, relation, self->variant, entity, tlc_int(&c->b, 0));
    }
}

// Only a `for` gives the iterator its arguments.
TLC_BUILTIN(compile_link_loop) {
    if (!c->pass.opens_loop) tlc_exit(c, TLC_EXIT_CALL, tlc_lasting_text(c, "world:%s outside a `for`", self->name));
    if (!tlc_is_live(c) || !tlc_is_method(c, self, arguments, count, 2, 2)) return;
    tlc_value entity = tlc_scalar_value(c, tlc_entity_of(c, arguments[1]));
    TLC_CASES(c, each, arguments[2]) {
        const tide_type *relation = relation_of(c, self, each.atom);
        if (!relation) continue;
        tlc_atom iterator = {.kind = TLC_NATIVE, .about = &reader_of_links(c, relation, self->variant)->iterator};
        tlc_give_all(c, (tlc_value[]){tlc_single(c, iterator), entity, tlc_int_value(c, 0)}, 3);
    }
}

const tlc_builtin tlc_link_builtins[] = {
    {"world", "linked", compile_linked, 0},
    {"world", "target", compile_first_link, OF_TARGETS},
    {"world", "source", compile_first_link, OF_SOURCES},
    {"world", "targets", compile_link_loop, OF_TARGETS},
    {"world", "sources", compile_link_loop, OF_SOURCES},
    {NULL, NULL, NULL, 0},
};
