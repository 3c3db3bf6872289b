// Each bad declaration gets an error that names the place, and registers nothing.
#include "type_fixture.h"

#include <stdio.h>

TYPE_SUITE(bad_declaration);

#define REFUSED(status, text, ...)                                                                                     \
    do {                                                                                                               \
        FAILS(status, text, DECLARE(.name = "Bad", __VA_ARGS__));                                                      \
        CHECK(!tide_type_find(world, "Bad") && *tide_types_version(world) == 0);                                       \
    } while (0)

Test(bad_declaration, empty_and_duplicate_names) {
    FAILS(TIDE_INVALID, "empty", DECLARE(.name = ""));
    FAILS(TIDE_INVALID, "empty", DECLARE(.kind = TIDE_KIND_STRUCT));
    FAILS(TIDE_INVALID, "built-in", DECLARE(.name = "f32"));
    FAILS(TIDE_INVALID, "no descriptor", tide_type_declare(world, NULL, NULL));
    REFUSED(TIDE_INVALID, "Bad: field number 2 has no name", FIELDS(FIELD("a", TIDE_U8), FIELD("", TIDE_U8)));
    REFUSED(TIDE_INVALID, "Bad: member number 1 has no name", .kind = TIDE_KIND_ENUM, MEMBERS(MEMBER(NULL, 0)));
    REFUSED(TIDE_INVALID, "Bad.a is declared twice", FIELDS(FIELD("a", TIDE_U8), FIELD("a", TIDE_F32)));
    REFUSED(TIDE_INVALID, "Bad.a is declared twice", .kind = TIDE_KIND_ENUM, MEMBERS(MEMBER("a", 0), MEMBER("a", 1)));
    const tide_trait twins[] = {{"t", NULL, 0}, {"t", NULL, 0}};
    REFUSED(TIDE_INVALID, "Bad.a has two traits named 't'",
            FIELDS(FIELD("a", TIDE_U8, .attributes = {.traits = twins, .trait_count = 2})));
}

Test(bad_declaration, the_types_inside_go_with_it) {
    const tide_type_desc one = {.name = "Inner", .scripted = true, FIELDS(FIELD("v", TIDE_U8))};
    const tide_type_desc other = {.name = "Inner", .scripted = true, FIELDS(FIELD("v", TIDE_F32))};
    REFUSED(TIDE_INVALID, "Bad.b: there is no type named 'i33'",
            FIELDS({.name = "a", .type.desc = &one}, {.name = "b", .type.name = "i33"}));
    REFUSED(TIDE_INVALID, "Bad.b: there are two different types named Inner",
            FIELDS({.name = "a", .type.desc = &one}, {.name = "b", .type.desc = &other}));
    REFUSED(TIDE_INVALID, "Bad.a: there is no type with id 999", FIELDS(FIELD("a", 999)));
    REFUSED(TIDE_INVALID, "Bad.a: no type is given", FIELDS(FIELD("a", 0)));
    CHECK(!tide_type_find(world, "Inner") && TAG("First") == FIRST_ID);
}

Test(bad_declaration, offsets) {
    REFUSED(TIDE_INVALID, "Bad.b, at offset 4, overlaps Bad.a", .size = 8,
            FIELDS(FIELD("b", TIDE_U8, .offset = 4), FIELD("a", TIDE_F64)));
    REFUSED(TIDE_INVALID, "Bad.a is out of bounds", .size = 8, FIELDS(FIELD("a", TIDE_F32, .offset = 8)));
    REFUSED(TIDE_INVALID, "Bad.a is out of bounds", .size = 8, FIELDS(FIELD("a", TIDE_F32, .offset = SIZE_MAX - 3)));
    REFUSED(TIDE_INVALID, "Bad.a is not aligned", .size = 8, FIELDS(FIELD("a", TIDE_F32, .offset = 2)));
    REFUSED(TIDE_INVALID, "Bad.a overlaps the index", .kind = TIDE_KIND_VARIANT, .size = 8,
            FIELDS(FIELD("a", TIDE_U8)));
    REFUSED(TIDE_INVALID, "not a multiple", .size = 6, FIELDS(FIELD("a", TIDE_F32)));
    REFUSED(TIDE_INVALID, "its fields need 8", .align = 4, FIELDS(FIELD("a", TIDE_F64)));
    REFUSED(TIDE_INVALID, "power of two", .align = 24);
    REFUSED(TIDE_INVALID, "4096", .align = 2 * TIDE_MAX_ALIGN);
    REFUSED(TIDE_INVALID, "given size 2", .kind = TIDE_KIND_ENUM, .size = 2, MEMBERS(MEMBER("a", 0)));
}

Test(bad_declaration, sizes_and_counts_past_the_limits) {
    const tide_type_desc huge = {.kind = TIDE_KIND_ARRAY, .element.id = TIDE_F64, .length = SIZE_MAX / 8 + 2};
    const tide_type_desc full = {.kind = TIDE_KIND_ARRAY, .element.id = TIDE_F64, .length = TIDE_MAX_TYPE_SIZE / 8};
    REFUSED(TIDE_LIMIT, "Bad.a: array<f64,", FIELDS({.name = "a", .type.desc = &huge}));
    REFUSED(TIDE_LIMIT, "Bad.b makes the size pass", FIELDS({.name = "a", .type.desc = &full}, FIELD("b", TIDE_U8)));
    REFUSED(TIDE_LIMIT, "Bad has size", .size = SIZE_MAX);
    REFUSED(TIDE_LIMIT, "fields; the limit", .field_count = SIZE_MAX);
    REFUSED(TIDE_LIMIT, "traits; the limit", .attributes.trait_count = SIZE_MAX);
    REFUSED(TIDE_INVALID, "their array is NULL", .field_count = 1);
}

Test(bad_declaration, one_type_too_many) {
    char name[16];
    for (int id = FIRST_ID; id < TIDE_MAX_TYPES; id++) {
        (void)snprintf(name, sizeof name, "T%d", id);
        TAG(name);
    }
    REFUSED(TIDE_LIMIT, "Bad is one type too many", .field_count = 0);
}

Test(bad_declaration, recursion) {
    tide_type_desc node = {.name = "Node"};
    const tide_type_desc children = {.kind = TIDE_KIND_LIST, .element.desc = &node};
    node.fields = &(tide_field_desc){.name = "children", .type.desc = &children};
    node.field_count = 1;
    FAILS(TIDE_INVALID, "Node.children: Node is recursive", tide_type_declare(world, &node, NULL));
    REFUSED(TIDE_INVALID, "Bad.self: Bad is recursive", FIELDS({.name = "self", .type.name = "Bad"}));

    tide_type_id inner = STRUCT("Inner", FIELD("v", TIDE_U8)), outer = STRUCT("Outer", FIELD("all", LIST(inner)));
    const tide_type *before = type_of(inner);
    FAILS(TIDE_INVALID, "Inner.me", DECLARE_SCRIPTED("Inner", FIELDS(FIELD("me", inner))));
    FAILS(TIDE_INVALID, "Inner.back", DECLARE_SCRIPTED("Inner", FIELDS(FIELD("back", outer))));
    FAILS(TIDE_INVALID, "Inner.more", DECLARE_SCRIPTED("Inner", FIELDS(FIELD("more", LIST(inner)))));
    CHECK(strstr(tide_error(world), "recursive") && type_of(inner) == before && *tide_types_version(world) == 0);
}

Test(bad_declaration, nesting_past_64) {
    enum { CHAIN = 500 };
    tide_type_id leaf = STRUCT("Leaf", FIELD("v", TIDE_U8)), deepest = leaf;
    for (int depth = 2; depth <= TIDE_MAX_TYPE_DEPTH; depth++) deepest = LIST(deepest);
    REFUSED(TIDE_LIMIT, "Bad.deep nests types more than 64 deep", FIELDS(FIELD("deep", deepest)));
    static tide_type_desc chain[CHAIN];
    for (int i = 0; i < CHAIN; i++)
        chain[i] = (tide_type_desc){.kind = TIDE_KIND_LIST, .element = {i ? &chain[i - 1] : NULL, TIDE_U8, NULL}};
    REFUSED(TIDE_LIMIT, "Bad.deep", FIELDS({.name = "deep", .type.desc = &chain[CHAIN - 1]}));
    OK(DECLARE(.name = "Fits", FIELDS({.name = "deep", .type.desc = &chain[TIDE_MAX_TYPE_DEPTH - 2]})));
    FAILS(TIDE_LIMIT, "more than 64 deep", DECLARE_SCRIPTED("Leaf", FIELDS(FIELD("v", LIST(TIDE_U8)))));
    CHECK(type_of(leaf)->fields[0].type->id == TIDE_U8);
}

Test(bad_declaration, members) {
    REFUSED(TIDE_INVALID, "at least one member", .kind = TIDE_KIND_ENUM);
    REFUSED(TIDE_INVALID, "Bad.a has the same value as Bad.b", .kind = TIDE_KIND_ENUM,
            MEMBERS(MEMBER("a", 1), MEMBER("b", 1)));
    REFUSED(TIDE_INVALID, "Bad.a is 256", .kind = TIDE_KIND_ENUM, .element.id = TIDE_U8, MEMBERS(MEMBER("a", 256)));
    REFUSED(TIDE_INVALID, "an integer type", .kind = TIDE_KIND_ENUM, .element.id = TIDE_F32, MEMBERS(MEMBER("a", 0)));
    REFUSED(TIDE_INVALID, "unsigned", .kind = TIDE_KIND_FLAGS, .element.id = TIDE_I32);
    REFUSED(TIDE_INVALID, "Bad.a is 3, but a flag is one bit", .kind = TIDE_KIND_FLAGS, MEMBERS(MEMBER("a", 3)));
    REFUSED(TIDE_INVALID, "separates flags", .kind = TIDE_KIND_FLAGS, MEMBERS(MEMBER("a|b", 1)));
    tide_type_id mood = ENUM("Mood", MEMBER("calm", 0));
    REFUSED(TIDE_INVALID, "the default of Bad.mood", FIELDS(FIELD("mood", mood, .default_value = &(int32_t){5})));
}

Test(bad_declaration, parts_that_do_not_suit_the_kind) {
    REFUSED(TIDE_INVALID, "cannot be declared", .kind = TIDE_F32);
    REFUSED(TIDE_INVALID, "cannot be declared", .kind = (tide_kind)31);
    REFUSED(TIDE_INVALID, "cannot have members", MEMBERS(MEMBER("a", 0)));
    REFUSED(TIDE_INVALID, "cannot have an element", .kind = TIDE_KIND_SET, .key.id = TIDE_U8, .element.id = TIDE_U8);
    REFUSED(TIDE_INVALID, "at least one case", .kind = TIDE_KIND_VARIANT);
    REFUSED(TIDE_INVALID, "a length", .kind = TIDE_KIND_ARRAY, .element.id = TIDE_U8);
    REFUSED(TIDE_INVALID, "an element type", .kind = TIDE_KIND_LIST);
    REFUSED(TIDE_INVALID, "f32 as its key", .kind = TIDE_KIND_SET, .key.id = TIDE_F32);
    REFUSED(TIDE_INVALID, "a size", .kind = TIDE_KIND_OPAQUE);
    REFUSED(TIDE_INVALID, "to_proxy and from_proxy", .kind = TIDE_KIND_OPAQUE, .size = 4, .proxy.id = TIDE_U32);
    REFUSED(TIDE_INVALID, "all of its list_ops", .kind = TIDE_KIND_LIST, .size = 8, .element.id = TIDE_U8,
            .list_ops = &(tide_list_ops){0});
}
