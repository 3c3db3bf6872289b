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
