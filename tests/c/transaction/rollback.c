// A transaction that is rolled back leaves no trace, whatever it did and in whichever order.
#include "random_values.h"
#include "type_fixture.h"

TYPE_SUITE(transaction);

static uint64_t world_hash(void) {
    uint64_t hash = 0;
    OK(tide_hash(world, &hash));
    return hash;
}

static tide_type_id precise_unit(void) { return STRUCT("Unit", FIELD("hp", TIDE_F64), FIELD("note", TIDE_STRING)); }
static tide_status rough_unit(void) { return DECLARE_SCRIPTED("Unit", FIELDS(FIELD("hp", TIDE_F32))); }

static tide_entity spawn_unit(tide_type_id unit) {
    tide_entity entity = spawn_with(unit);
    set_number(editing(entity, unit), "hp", 0.1);
    set_text(editing(entity, unit), "note", "mine");
    return entity;
}

static bool is_intact(tide_place unit) { return number_at(unit, "hp") == 0.1 && has_text(unit, "note", "mine"); }

static tide_status count_run(const tide_run *run) {
    ++*(int *)run->context;
    FAILS(TIDE_BUSY, "tide_transaction_rollback", tide_transaction_rollback(world));
    return TIDE_OK;
}

Test(transaction, calls_out_of_turn_are_refused) {
    FAILS(TIDE_INVALID, "no transaction", tide_transaction_commit(world));
    FAILS(TIDE_INVALID, "no transaction", tide_transaction_rollback(world));
    OK(tide_transaction_begin(world));
    FAILS(TIDE_BUSY, "do not nest", tide_transaction_begin(world));
    spawn_unit(precise_unit()); // and the world is freed with it open
}

Test(transaction, a_commit_keeps_everything) {
    tide_type_id unit = precise_unit();
    tide_entity entity = spawn_unit(unit);
    OK(tide_transaction_begin(world));
    OK(rough_unit());
    tide_entity late = spawn_with(TAG("Fresh"));
    OK(tide_transaction_commit(world));
    precise_unit();
    CHECK(number_at(component(entity, unit), "hp") == 0.1F && has_text(component(entity, unit), "note", "mine"));
    CHECK(tide_has_id(world, late, tide_type_find(world, "Fresh")));
}

Test(transaction, a_lossy_migration_is_undone_without_copying_the_world) {
    tide_type_id unit = precise_unit(), ballast = STRUCT("Ballast", FIELD("v", ARRAY(TIDE_F64, 100)));
    tide_entity entity = spawn_unit(unit);
    OK(tide_set_resource_id(world, unit, tide_get_id(world, entity, unit)));
    OK(tide_spawn_many(world, 10000, &(tide_component){ballast, NULL}, 1, NULL));
    uint64_t hash = world_hash();
    size_t live = metered.live;
    OK(tide_transaction_begin(world));
    OK(rough_unit());
    STRUCT("Unit", FIELD("hp", TIDE_F32, .default_value = &(float){1}));
    STRUCT("Unit", FIELD("note", TIDE_STRING), FIELD("more", TIDE_BOOL));
    CHECK(metered.live < live + live / 50);
    size_t calls = metered.calls;
    OK(tide_transaction_rollback(world));
    CHECK(metered.calls == calls && world_hash() == hash);
    CHECK(is_intact(component(entity, unit)) && is_intact(resource(unit)));
}

Test(transaction, types_return_in_their_order_and_new_names_keep_their_ids) {
    tide_type_id first = TAG("First"), second = TAG("Second"), third = TAG("Third"), fresh_id = 0;
    size_t live = 0;
    for (int round = 0; round < 200; round++) {
        OK(tide_transaction_begin(world));
        OK(tide_type_remove(world, second));
        tide_type_id id = STRUCT("Fresh", FIELD("v", LIST(round % 2 ? TIDE_U8 : TIDE_STRING)));
        CHECK(id == (fresh_id ? fresh_id : id));
        spawn_with(fresh_id = id);
        STRUCT("Second", FIELD("v", TIDE_U8));
        OK(tide_transaction_rollback(world));
        CHECK(!type_of(id) && !tide_type_find(world, "Fresh") && type_of(second)->size == 0 && tide_count(world) == 0);
        CHECK(tide_type_next(world, first) == second && tide_type_next(world, second) == third &&
              !tide_type_next(world, third));
        if (round == 5) live = metered.live;
    }
    CHECK(metered.live == live && TAG("Other") != fresh_id);
}

Test(transaction, dormant_values_are_put_back) {
    tide_type_id unit = precise_unit();
    tide_entity entity = spawn_unit(unit), stripped = spawn_unit(unit);
    STRUCT("Unit", FIELD("hp", TIDE_F64));
    OK(tide_remove_id(world, stripped, unit));
    OK(tide_set_id(world, stripped, unit, NULL));
    OK(tide_transaction_begin(world));
    OK(tide_destroy(world, entity));
    precise_unit();
    OK(tide_transaction_rollback(world));
    precise_unit();
    CHECK(is_intact(component(entity, unit)) && has_text(component(stripped, unit), "note", ""));
}

Test(transaction, systems_and_steps_are_undone) {
    int old_runs = 0, new_runs = 0;
    OK(tide_system_declare(world, &(tide_system_desc){.name = "a", .run = count_run, .context = &old_runs}, NULL));
    uint64_t hash = world_hash();
    OK(tide_transaction_begin(world));
    OK(tide_system_declare(world, &(tide_system_desc){.name = "a", .run = count_run, .context = &new_runs}, NULL));
    OK(tide_system_declare(world, &(tide_system_desc){.name = "b", .run = count_run, .context = &new_runs}, NULL));
    OK(tide_step(world, 1));
    OK(tide_transaction_rollback(world));
    CHECK(world_hash() == hash && tide_frame(world) == 0 && !tide_system_find(world, "b"));
    OK(tide_step(world, 1));
    CHECK(old_runs == 1 && new_runs == 2);
}

static tide_status ignore_event(const tide_run *run) {
    (void)run;
    return TIDE_OK;
}

static void ignore_batch(tide_batch *batch) { (void)batch; }

Test(transaction, queries_and_commands_may_outlive_a_type_that_was_undone) {
    tide_entity entity = tide_spawn(world);
    tide_commands *commands = tide_commands_new(world);
    for (int runs = 0; runs < 2; runs++) {
        OK(tide_transaction_begin(world));
        tide_type_id unit = precise_unit();
        tide_query *query =
            tide_query_new(world, &(tide_query_desc){.terms = &(tide_term){.type = unit}, .term_count = 1});
        size_t count = 0;
        if (runs) OK(tide_query_each(query, ignore_batch, NULL));
        OK(tide_commands_set(commands, entity, unit, NULL));
        OK(tide_transaction_rollback(world));
        CHECK(tide_commands_apply(commands) == TIDE_INVALID && !tide_query_matches(query, entity));
        CHECK(tide_query_count(query, &count) != TIDE_OK || count == 0);
        tide_query_free(query);
    }
}

Test(transaction, a_restore_is_undone_and_otherwise_discards_dormant_values) {
    tide_type_id unit = precise_unit();
    tide_entity entity = spawn_unit(unit);
    STRUCT("Unit", FIELD("hp", TIDE_F64));
    tide_snapshot *snapshot = NULL;
    OK(tide_snapshot_take(world, &snapshot));
    OK(tide_transaction_begin(world));
    OK(rough_unit());
    OK(tide_restore(world, snapshot));
    precise_unit();
    CHECK(has_text(component(entity, unit), "note", ""));
    OK(tide_transaction_rollback(world));
    precise_unit();
    CHECK(is_intact(component(entity, unit)));
    tide_snapshot_free(snapshot);
}

// One thing that a script might do as it loads. It may fail.
static tide_status random_edit(generator *random, tide_type_id unit, tide_entity entity) {
    tide_type_id number = generate_below(random, 2) ? TIDE_F32 : TIDE_F64, other = tide_type_find(world, "Other");
    tide_term terms[] = {{.type = unit}, {.type = other, .access = TIDE_CHANGED}};
    tide_system_desc system = {
        .name = "each", .query = {.terms = terms, .term_count = other ? 2 : 1}, .each = ignore_batch};
    switch (generate_below(random, 14)) {
    case 0: return rough_unit();
    case 1: return DECLARE_SCRIPTED("Unit", FIELDS(FIELD("note", TIDE_STRING), FIELD("hp", number)));
    case 2: return DECLARE_SCRIPTED("Unit", FIELDS(FIELD("hp", TIDE_I8)));
    case 3: return DECLARE_SCRIPTED("Other", FIELDS(FIELD("unit", unit), FIELD("v", number)));
    case 4: return tide_system_declare(world, &system, NULL);
    case 5:
        return tide_system_declare(world, &(tide_system_desc){.name = "on", .on = other, .run = ignore_event}, NULL);
    case 6: return tide_set_id(world, entity, other, NULL);
    case 7: return tide_destroy(world, entity);
    case 8: return tide_send_id(world, 0, unit, NULL);
    case 9: return tide_remove_resource_id(world, unit);
    case 10: return tide_step(world, 1);
    case 11:
        return DECLARE_SCRIPTED("Unit",
                                FIELDS(FIELD("more", TIDE_STRING), FIELD("note", TIDE_STRING), FIELD("hp", TIDE_F64)));
    case 12:
        return DECLARE_SCRIPTED("Unit", FIELDS(FIELD("note", TIDE_STRING), FIELD("hp", TIDE_F64),
                                               FIELD("twin", TIDE_STRING, .attributes.was = "note")));
    default: return tide_shrink(world);
    }
}

Test(transaction, random_edits_are_undone_even_when_memory_runs_out) {
    generator random = {.world = world, .seed = 4};
    tide_type_id unit = precise_unit();
    tide_entity entities[40];
    for (size_t i = 0; i < 40; i++) entities[i] = spawn_unit(unit);
    OK(tide_system_declare(world, &(tide_system_desc){.name = "read", .on = unit, .run = ignore_event}, NULL));
    OK(tide_set_resource_id(world, unit, tide_get_id(world, entities[0], unit)));
    OK(tide_send_id(world, entities[1], unit, tide_get_id(world, entities[0], unit)));
    uint64_t hash = world_hash();
    for (int round = 0; round < rounds(3000); round++) {
        AFTER_EACH_FAILURE(tide_transaction_begin(world)) {}
        metered.countdown = round % 2 ? generate_below(&random, 150) : 0;
        for (uint64_t left = generate_below(&random, 8); left > 0; left--)
            (void)random_edit(&random, unit, entities[generate_below(&random, 40)]);
        metered.countdown = 1;
        OK(tide_transaction_rollback(world));
        metered.countdown = 0;
        CHECK(world_hash() == hash && !tide_type_find(world, "Other"));
        CHECK(is_intact(component(entities[round % 40], unit)) && is_intact(resource(unit)));
    }
}
