// What the type macros tell a world agrees with what they tell the compiler.
#include "fixture.h"

TestSuite(describe, .init = open_world, .fini = close_world);

static const tide_type *type_named(const char *name) {
    const tide_type *type = tide_type_get(world, tide_type_find(world, name));
    cr_assert_not_null(type, "no type %s", name);
    return type;
}

static const tide_field *field_named(const char *type, const char *name) {
    const tide_field *field = tide_field_find(type_named(type), name);
    cr_assert_not_null(field, "no field %s.%s", type, name);
    return field;
}

Test(describe, listed_types_have_their_constant_ids) {
    cr_assert_eq(type_named("Monster")->id, TIDE_ID(Monster));
    cr_assert_eq(type_named("Position")->id, TIDE_ID(Position), "Monster uses it before its turn");
    cr_assert_eq(type_named("Hit")->id, TIDE_ID(Hit));
    cr_assert_eq(type_named("Frozen")->size, 0);
}

Test(describe, numbers_have_the_kinds_of_their_c_types) {
    static const tide_kind kinds[] = {TIDE_BOOL, TIDE_U8,  TIDE_I8,  TIDE_I16, TIDE_I32, TIDE_I64,
                                      TIDE_U8,   TIDE_U16, TIDE_U32, TIDE_U64, TIDE_F32, TIDE_F64};
    const tide_type *numbers = type_named("Numbers");
    cr_assert_eq(numbers->field_count, sizeof kinds / sizeof *kinds);
    for (size_t i = 0; i < numbers->field_count; i++)
        cr_assert_eq(numbers->fields[i].type->kind, kinds[i], "%s", numbers->fields[i].name);
    cr_assert_eq(numbers->size, sizeof(Numbers));
    cr_assert_eq(field_named("Numbers", "f64")->offset, offsetof(Numbers, f64));
    cr_assert_eq(field_named("Health", "attacker")->type->kind, TIDE_ENTITY);
}

Test(describe, attributes_reach_types_fields_and_members) {
    const tide_attributes *hp = &field_named("Health", "hp")->attributes;
    cr_assert(hp->min.given && hp->min.value == 0 && hp->max.value == 999 && hp->step.value == 5);
    cr_assert_str_eq(hp->label, "HP");
    cr_assert_str_eq(hp->tooltip, "Hit points");
    cr_assert(!hp->readonly && !hp->transient && !hp->hidden);

    const tide_attributes *attacker = &field_named("Health", "attacker")->attributes;
    cr_assert(attacker->readonly && attacker->transient && attacker->hidden && !attacker->min.given);
    cr_assert_str_eq(attacker->was, "enemy");

    cr_assert_str_eq(type_named("Health")->attributes.category, "Combat");
    cr_assert_eq(*(const int *)tide_trait_find(&type_named("Health")->attributes, "priority")->data, 3);
    cr_assert_str_eq(type_named("Burning")->attributes.was, "OnFire");
    cr_assert_str_eq(tide_member_of(type_named("Element"), 5)->attributes.label, "Ice");
    cr_assert_str_eq(tide_member_of(type_named("Moves"), Moves_fly)->attributes.tooltip, "Needs wings");
}

Test(describe, containers_are_named_as_a_scripts_are) {
    cr_assert_str_eq(field_named("Monster", "patrols")->type->name, "list<list<Position>>");
    tide_type_id declared = 0;
    OK(tide_type_declare(world, TIDE_DESC(Prices), &declared));
    cr_assert_eq(declared, field_named("Monster", "prices")->type->id);
    const tide_type *corners = field_named("Monster", "corners")->type;
    cr_assert(corners->length == 2 && corners->size == sizeof(Corners) && corners->element == type_named("Vec2"));
    const tide_type *prices = field_named("Monster", "prices")->type;
    cr_assert(prices->kind == TIDE_KIND_MAP && prices->key->kind == TIDE_STRING && prices->element->kind == TIDE_I32);
    const tide_type *friends = field_named("Monster", "friends")->type;
    cr_assert(friends->kind == TIDE_KIND_SET && friends->key->kind == TIDE_ENTITY);
}

Test(describe, types_of_other_libraries_keep_their_layout) {
    cr_assert_eq(type_named("Body")->size, sizeof(lib_body));
    cr_assert_eq(field_named("Body", "group")->offset, offsetof(lib_body, group));
    cr_assert_eq(field_named("Body", "group")->type->kind, TIDE_U16);
    cr_assert_eq(field_named("Vec2", "y")->type->kind, TIDE_F32);
    cr_assert_eq(tide_member_find(type_named("lib_mode"), "static")->value, LIB_STATIC);
    cr_assert_eq(tide_member_find(type_named("lib_mode"), "LIB_DYNAMIC")->value, LIB_DYNAMIC);

    const tide_type *texture = type_named("lib_texture");
    cr_assert(texture->kind == TIDE_KIND_OPAQUE && texture->proxy->kind == TIDE_I32);
    int32_t handle = 0;
    OK(texture->hooks.to_proxy(texture, &handle, &(lib_texture){9}));
    cr_assert_eq(handle, 9);
}

Test(describe, defaults_of_every_kind_are_applied) {
    tide_entity entity = tide_spawn(world);
    OK(tide_set(world, entity, Monster));
    const Monster *monster = tide_get(world, entity, Monster);
    cr_assert_str_eq(monster->title.data, "imp");
    cr_assert(monster->title.length == 3 && monster->cry.length == 3 && monster->cry.data[2] == 'b');
    cr_assert_eq(monster->element, Element_ice);
    cr_assert_eq(monster->moves, Moves_swim | Moves_dig);
    cr_assert(monster->shape.which == Shape_circle && monster->shape.circle == 1);
    cr_assert(monster->corners[0].y == 2 && monster->corners[1].x == 3);
    cr_assert(monster->body.mass == 1.5 && monster->body.mode == LIB_STATIC);
    cr_assert_eq(monster->path.count, 0);
}

Test(describe, reflection_and_c_see_the_same_values) {
    Position steps[] = {{1, 2}, {3, 4}};
    tide_entity entity = tide_spawn(world);
    OK(tide_set(world, entity, Monster,
                {.title = TIDE_TEXT("ogre"), .shape = {.which = Shape_box, .box = {5, 6}}, .path = {steps, 2, 0}}));
    Monster *monster = tide_edit(world, entity, Monster);
    cr_assert_neq(monster->path.items, steps, "the world owns a copy");

    float number = 0;
    OK(tide_path_get(type_named("Monster"), monster, "shape.box.y", TIDE_F32, &number));
    cr_assert_eq(number, 6);
    OK(tide_path_set(type_named("Monster"), monster, "path[1].x", TIDE_F32, &number));
    cr_assert_eq(monster->path.items[1].x, 6);
}
