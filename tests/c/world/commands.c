#include "small_game.h"

TestSuite(commands, .init = open_world, .fini = close_world);

Test(commands, are_applied_in_order_with_stand_ins_resolved) {
    tide_commands *commands = tide_commands_new(world);
    tide_entity old = spawn_hp(1), a = tide_commands_spawn(commands), b = tide_commands_spawn(commands);
    OK(tide_commands_set(commands, a, TIDE_ID(Link), &(Link){b, {&old, 1, 1}}));
    OK(tide_commands_set(commands, b, TIDE_ID(Hp), &(Hp){2}));
    OK(tide_commands_set(commands, b, TIDE_ID(Frozen), NULL));
    OK(tide_commands_remove(commands, b, TIDE_ID(Frozen)));
    OK(tide_commands_destroy(commands, old));
    OK(tide_commands_set(commands, old, TIDE_ID(Hp), NULL));
    OK(tide_commands_set_resource(commands, TIDE_ID(Label), &(Label){TIDE_TEXT("kept")}));
    OK(tide_commands_set_resource(commands, TIDE_ID(Hp), NULL));
    OK(tide_commands_remove_resource(commands, TIDE_ID(Hp)));
    FAILS(TIDE_INVALID, "id 9999", tide_commands_set(commands, a, 9999, NULL));
    cr_assert(tide_count(world) == 1 && !tide_alive(world, a));

    OK(tide_commands_apply(commands));
    a = tide_commands_resolve(commands, a);
    b = tide_commands_resolve(commands, b);
    cr_assert(tide_get(world, a, Link)->to == b && tide_get(world, a, Link)->all.items[0] == old);
    cr_assert(tide_get(world, b, Hp)->n == 2 && !tide_has(world, b, Frozen) && !tide_alive(world, old));
    cr_assert_str_eq(tide_get_resource(world, Label)->text.data, "kept");
    cr_assert_null(tide_get_resource(world, Hp));
    OK(tide_commands_apply(commands));
    cr_assert_eq(tide_count(world), 2);
    OK(tide_commands_set_resource(commands, TIDE_ID(Label), &(Label){TIDE_TEXT("never applied")}));
}

static tide_status meddle(void *commands, tide_world *w, tide_entity entity, tide_type_id type) {
    (void)type;
    FAILS(TIDE_BUSY, "already", tide_commands_apply(commands));
    OK(tide_commands_set(commands, entity, TIDE_ID(Frozen), NULL));
    tide_commands_free(commands);
    return tide_fail(w, "meddled");
}

Test(commands, an_observer_may_record_more_and_its_error_stops_nothing) {
    tide_commands *commands = tide_commands_new(world);
    tide_entity e = tide_spawn(world);
    OK(OBSERVE(Hp, ADD, meddle, .context = commands));
    OK(tide_commands_set(commands, e, TIDE_ID(Hp), NULL));
    OK(tide_commands_set(commands, e, TIDE_ID(Pos), NULL));
    FAILS(TIDE_FAILED, "meddled", tide_commands_apply(commands));
    cr_assert(tide_has(world, e, Pos) && tide_has(world, e, Frozen));
}

Test(commands, a_recorded_value_follows_its_type_through_a_migration) {
    tide_field_desc fields[] = {{.name = "extra", .type.id = TIDE_STRING}, {.name = "n", .type.id = TIDE_I32}};
    tide_type_desc desc = {.name = "Unit", .scripted = true, .fields = fields + 1, .field_count = 1};
    tide_type_id unit = 0;
    tide_entity e = tide_spawn(world);
    tide_commands *commands = tide_commands_new(world);
    OK(tide_type_declare(world, &desc, &unit));
    OK(tide_commands_set(commands, e, unit, &(int32_t){7}));
    FAILS(TIDE_INVALID, "command buffer", tide_type_remove(world, unit));
    desc.fields = fields;
    desc.field_count = 2;
    OK(tide_type_declare(world, &desc, NULL));
    OK(tide_commands_apply(commands));
    int32_t n = 0;
    OK(tide_path_get(tide_type_get(world, unit), tide_get_id(world, e, unit), "n", TIDE_I32, &n));
    cr_assert_eq(n, 7);
}

Test(commands, an_old_stand_in_names_nothing) {
    tide_commands *commands = tide_commands_new(world);
    tide_entity old = tide_commands_spawn(commands);
    OK(tide_commands_apply(commands));
    tide_commands_spawn(commands);
    OK(tide_commands_destroy(commands, old));
    OK(tide_commands_apply(commands));
    cr_assert(tide_count(world) == 2 && !tide_commands_resolve(commands, old));
    cr_assert(tide_commands_destroy(NULL, 1) == TIDE_NO_MEMORY && !tide_commands_spawn(NULL));
}

static void misuse_the_buffer(tide_batch *batch) {
    OK(tide_commands_destroy(tide_batch_commands(batch), batch->entities[0]));
    FAILS(TIDE_BUSY, "when it ends", tide_commands_apply(tide_batch_commands(batch)));
    tide_commands_free(tide_batch_commands(batch));
}

Test(commands, a_loop_keeps_its_own_buffer) {
    spawn_hp(1);
    OK(tide_query_each(QUERY(TERM(READ, Hp)), misuse_the_buffer, NULL));
    cr_assert_eq(tide_count(world), 0);
}

static tide_status see_whole(void *context, tide_world *w, tide_entity entity, tide_type_id type) {
    (void)context, (void)type;
    note("%d", tide_has(w, entity, Label) ? tide_get(w, entity, Hp)->n : -1);
    return TIDE_OK;
}

Test(commands, a_spawn_with_components_is_whole_or_absent) {
    tide_commands *commands = tide_commands_new(world);
    OK(OBSERVE(Hp, ADD, see_whole));
    tide_entity first = tide_commands_spawn(commands);
    tide_component parts[] = {{TIDE_ID(Hp), &(Hp){7}},
                              {TIDE_ID(Label), &(Label){TIDE_TEXT("owned")}},
                              {TIDE_ID(Link), &(Link){.to = first}},
                              {9999, NULL}};
    cr_assert(!tide_commands_spawn_with(commands, parts, 4) && strstr(tide_error(world), "id 9999"));
    cr_assert(!tide_commands_spawn_with(commands, NULL, 1) && strstr(tide_error(world), "NULL"));
    parts[3].type = TIDE_ID(Hp);
    tide_entity twice = tide_commands_spawn_with(commands, parts, 4);
    tide_entity whole = tide_commands_spawn_with(commands, parts, 3);
    OK(tide_commands_set_parent(commands, whole, first));
    OK(tide_commands_set_parent(commands, whole, twice));
    FAILS(TIDE_INVALID, "Hp is given twice", tide_commands_apply(commands));
    first = tide_commands_resolve(commands, first);
    whole = tide_commands_resolve(commands, whole);
    cr_assert(tide_count(world) == 2 && !tide_commands_resolve(commands, twice));
    cr_assert(tide_get(world, whole, Link)->to == first && tide_parent(world, whole) == first);
    cr_assert_str_eq(notes(), "7");
    OK(tide_commands_set_parent(commands, whole, 0));
    OK(tide_commands_apply(commands));
    cr_assert_eq(tide_parent(world, whole), 0);
}

TIDE_SYSTEM(sprout, (read, Hp, hp)) {
    if (hp->n % 2000) return;
    tide_commands *commands = tide_batch_commands(batch);
    tide_entity child = tide_commands_spawn_with(commands, &(tide_component){TIDE_ID(Pos), NULL}, 1);
    if (tide_batch_matches(batch, entity) && !tide_batch_matches(batch, child))
        tide_commands_set_parent(commands, child, entity);
    tide_commands_send(commands, child, TIDE_ID(Hit), &(Hit){hp->n});
}

static tide_status hear_sprout(const tide_run *run) {
    note("%d=%d", ((const Hit *)run->event)->n, tide_get(world, tide_parent(world, run->target), Hp)->n);
    return TIDE_OK;
}

Test(commands, let_a_parallel_system_spawn_children_and_send_events) {
    close_world();
    world = tide_world_new(&(tide_world_desc){.types = &small_game, .threads = 3});
    spawn_crowd(8000);
    OK(tide_add_system(world, sprout, .parallel = true));
    OK(SYSTEM(.name = "hear", .on = TIDE_ID(Hit), .run = hear_sprout));
    OK(tide_step(world, 1));
    cr_assert_str_eq(notes(), "0=0 2000=2000 4000=4000 6000=6000");
}

Test(commands, set_timers_and_skip_what_is_gone) {
    tide_commands *commands = tide_commands_new(world);
    tide_entity old = spawn_hp(1), dead = spawn_hp(2), made = tide_commands_spawn(commands);
    OK(tide_commands_destroy(commands, dead));
    OK(tide_commands_destroy_after(commands, 1, dead));
    OK(tide_commands_remove_after(commands, 1, old, TIDE_ID(Pos)));
    OK(tide_commands_remove_after(commands, 2, old, TIDE_ID(Hp)));
    OK(tide_commands_set_parent(commands, made, old));
    OK(tide_commands_send_after(commands, 1, made, TIDE_ID(Hit), &(Hit){7}));
    OK(tide_commands_destroy_after(commands, 3, made));
    FAILS(TIDE_INVALID, "destroy_after cannot wait -1", tide_commands_destroy_after(commands, -1, old));
    cr_assert_eq(tide_timer_count(world), 0);

    OK(tide_commands_apply(commands));
    made = tide_commands_resolve(commands, made);
    cr_assert_eq(tide_timer_count(world), 3);
    OK(SYSTEM(.name = "hear", .on = TIDE_ID(Hit), .run = hear_sprout));
    OK(tide_step(world, 1));
    cr_assert_str_eq(notes(), "7=1");
    OK(tide_step(world, 1));
    cr_assert(!tide_has(world, old, Hp) && tide_alive(world, made));
    OK(tide_step(world, 1));
    cr_assert_not(tide_alive(world, made));
}
