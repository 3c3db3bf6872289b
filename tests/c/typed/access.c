// The typed calls and TIDE_SYSTEM, at run time.
#include "fixture.h"

TestSuite(typed, .init = open_world, .fini = close_world);

static tide_entity spawn_at(float x) {
    tide_entity entity = tide_spawn(world);
    OK(tide_set(world, entity, Position, {.x = x}));
    return entity;
}

Test(typed, a_world_without_the_list_refuses_its_ids) {
    tide_world *other = tide_world_new(NULL);
    tide_type_id id = 0;
    OK(tide_type_declare(other, &(tide_type_desc){.name = "First"}, &id));
    cr_assert_eq(tide_set(other, tide_spawn(other), Position), TIDE_INVALID);
    cr_assert_not_null(strstr(tide_error(other), "typelist"));
    tide_world_free(other);
}

Test(typed, components_are_set_read_and_removed) {
    tide_entity entity = spawn_at(1);
    Velocity velocity = {3, 4};
    OK(tide_set(world, entity, Velocity, velocity));
    OK(tide_set(world, entity, Health));
    tide_edit(world, entity, Position)->y = 2;

    cr_assert(tide_get(world, entity, Position)->x == 1 && tide_get(world, entity, Position)->y == 2);
    cr_assert_eq(tide_get(world, entity, Velocity)->y, 4);
    cr_assert_eq(tide_get(world, entity, Health)->hp, 100);
    cr_assert(tide_has(world, entity, Health) && !tide_has(world, entity, Frozen));
    OK(tide_remove(world, entity, Health));
    cr_assert_null(tide_get(world, entity, Health));
    cr_assert_eq(tide_remove(world, entity, Health), TIDE_ABSENT);
}

Test(typed, arguments_are_evaluated_once) {
    tide_entity entities[] = {tide_spawn(world)};
    int picks = 0, values = 0;
    tide_status status = tide_set(world, entities[picks++], Hit, {values++});
    cr_assert(status == TIDE_OK && picks == 1 && values == 1);
}

Test(typed, resources_are_set_read_and_removed) {
    cr_assert_null(tide_get_resource(world, Health));
    OK(tide_set_resource(world, Health));
    tide_edit_resource(world, Health)->hp++;
    cr_assert_eq(tide_get_resource(world, Health)->hp, 101);
    OK(tide_set_resource(world, Health, {.hp = 7}));
    cr_assert_eq(tide_get_resource(world, Health)->hp, 7);
    OK(tide_remove_resource(world, Health));
    cr_assert_null(tide_get_resource(world, Health));
}

TIDE_SYSTEM(move, (without, Frozen), (write, Position, p), (optional_read, Velocity, v), (optional_write, Health, h)) {
    p->x += (v ? v->x : 100) * (float)dt;
    if (h) h->attacker = entity;
}

Test(typed, a_system_gets_its_columns_in_packed_and_loose_rows) {
    enum { COUNT = 3000 };
    static tide_entity entities[COUNT];
    OK(tide_add_system(world, move));
    for (int i = 0; i < COUNT; i++) {
        entities[i] = spawn_at((float)i);
        if (i % 2) OK(tide_set(world, entities[i], Velocity, {.x = 2}));
        if (i % 3 == 0) OK(tide_set(world, entities[i], Frozen));
        if (i == 5) OK(tide_set(world, entities[i], Health));
    }
    OK(tide_step(world, 0.5));
    for (int i = 0; i < COUNT; i++)
        cr_assert_eq(tide_get(world, entities[i], Position)->x, i + (i % 3 == 0 ? 0 : i % 2 ? 1 : 50));
    cr_assert_eq(tide_get(world, entities[5], Health)->attacker, entities[5]);
}

TIDE_SYSTEM(count_any, (any_of, Frozen), (any_of, Burning), (with, Position)) { ++*(int *)batch->context; }
TIDE_SYSTEM(count_changed, (changed, Position)) { ++*(int *)batch->context; }
TIDE_SYSTEM(count_added, (added, Position)) { ++*(int *)batch->context; }

Test(typed, filters_and_options_reach_the_system) {
    int any = 0, changed = 0, added = 0;
    OK(tide_add_system(world, count_any, .context = &any, .name = "renamed", .phase = TIDE_RENDER));
    OK(tide_add_system(world, count_changed, .context = &changed));
    OK(tide_add_system(world, count_added, .context = &added));
    tide_entity frozen = spawn_at(0), burning = spawn_at(0), neither = spawn_at(0);
    OK(tide_set(world, frozen, Frozen));
    OK(tide_set(world, burning, Burning));
    OK(tide_step(world, 1));
    tide_edit(world, neither, Position)->x = 1;
    OK(tide_step(world, 1));
    cr_assert(any == 4 && changed == 4 && added == 3, "%d %d %d", any, changed, added);

    tide_system_info info;
    cr_assert(tide_system_get(world, tide_system_find(world, "renamed"), &info));
    cr_assert_eq(info.phase, TIDE_RENDER);
    cr_assert_neq(tide_system_find(world, "count_added"), 0);
}

TIDE_SYSTEM(duel, (read, Health, health)) {
    cr_assert(tide_alive(world, entity));
    ++*(int *)batch->context;
    tide_destroy(world, health->attacker);
}

Test(typed, a_system_skips_what_it_destroyed) {
    for (int i = 0; i < 500; i++) {
        tide_entity a = tide_spawn(world), b = tide_spawn(world);
        OK(tide_set(world, a, Health, {.attacker = b}));
        OK(tide_set(world, b, Health, {.attacker = a}));
    }
    int turns = 0;
    OK(tide_add_system(world, duel, .context = &turns));
    OK(tide_step(world, 1));
    cr_assert_eq(turns, 500);
    cr_assert_eq(tide_count(world), 500);
}

TIDE_SYSTEM(hurt, (write, Health, health)) { health->hp -= ((const Hit *)batch->event)->damage; }

Test(typed, events_reach_their_target) {
    tide_entity target = tide_spawn(world), bystander = tide_spawn(world);
    OK(tide_set(world, target, Health));
    OK(tide_set(world, bystander, Health));
    OK(tide_add_system(world, hurt, .on = TIDE_ID(Hit)));
    OK(tide_send(world, target, Hit, {.damage = 30}));
    OK(tide_send(world, target, Hit));
    OK(tide_step(world, 1));
    cr_assert_eq(tide_get(world, target, Health)->hp, 69);
    cr_assert_eq(tide_get(world, bystander, Health)->hp, 100);
}

TIDE_SYSTEM(check_alignment, (read, Wide, wide)) {
    cr_assert_eq((uintptr_t)wide % 64, 0);
    *(long *)batch->context += wide->serial;
}

Test(typed, components_and_resources_keep_64_byte_alignment) {
    enum { COUNT = 2000 };
    long sum = 0;
    OK(tide_add_system(world, check_alignment, .context = &sum));
    for (int i = 1; i <= COUNT; i++) {
        tide_entity entity = spawn_at(0);
        OK(tide_set(world, entity, Wide, {.serial = i}));
        cr_assert_eq((uintptr_t)tide_get(world, entity, Wide) % 64, 0);
    }
    OK(tide_step(world, 1));
    cr_assert_eq(sum, (long)COUNT * (COUNT + 1) / 2);

    OK(tide_set_resource(world, Wide, {.serial = 5}));
    cr_assert_eq((uintptr_t)tide_get_resource(world, Wide) % 64, 0);
    cr_assert_eq(tide_get_resource(world, Wide)->serial, 5);
}
