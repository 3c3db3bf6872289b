// Disabled entities, required components, and monitors, one rule at a time. model.c has them together.
#include "failing_allocator.h"
#include "small_game.h"

TestSuite(states, .init = open_world, .fini = close_world);

static const char *const body_needs[] = {"Mass", "Hp"}, *const mass_needs[] = {"Pos", "Body"};
TIDE_STRUCT((Body, (required, body_needs)), (int32_t, radius));
TIDE_STRUCT((Mass, (required, mass_needs)), (int32_t, kg, (default, 3)));

static tide_status note_crossing(void *context, tide_world *w, tide_entity entity) {
    const Hp *hp = tide_get(w, entity, Hp);
    note("%s%d", (const char *)context, hp ? hp->n : -1);
    return TIDE_OK;
}

static tide_status monitor(tide_query *query) {
    tide_status status = tide_observe_query(
        world, &(tide_query_observer_desc){query, TIDE_ON_ENTER, note_crossing, .context = "+"}, NULL);
    if (status != TIDE_OK) return status;
    return tide_observe_query(world, &(tide_query_observer_desc){query, TIDE_ON_EXIT, note_crossing, .context = "-"},
                              NULL);
}

Test(states, an_exit_sees_the_value_and_outlives_its_query) {
    tide_entity old = spawn_hp(1);
    tide_query *query = QUERY(TERM(READ, Hp), TERM(WITHOUT, Frozen));
    OK(monitor(query));
    tide_query_free(query);
    tide_entity e = spawn_hp(2);
    OK(tide_set(world, e, Hp, {3}));
    OK(tide_set(world, e, Frozen));
    OK(tide_remove(world, e, Frozen));
    OK(tide_remove(world, e, Hp));
    OK(tide_destroy(world, old));
    cr_assert_str_eq(notes(), "+2 -3 +3 -3 -1");
    FAILS(TIDE_INVALID, "change filter", monitor(QUERY(TERM(CHANGED_ANY, Hp))));
    FAILS(TIDE_INVALID, "via", monitor(QUERY({.type = TIDE_ID(Hp), .via = TIDE_CHILD_OF})));
    FAILS(TIDE_INVALID, "needs a query", monitor(NULL));
}

Test(states, commands_disable_a_subtree_and_calls_by_id_still_work) {
    tide_entity top = spawn_hp(1), below = spawn_hp(2);
    tide_query *shown = QUERY(TERM(READ, Hp));
    tide_query *all = tide_query_new(world, &(tide_query_desc){TERMS(TERM(READ, Hp)), .disabled = true});
    tide_commands *commands = tide_commands_new(world);
    OK(tide_set_parent(world, below, top));
    OK(tide_commands_disable(commands, top));
    OK(tide_commands_apply(commands));
    OK(tide_pack(world));
    size_t types = 0;
    cr_assert(*tide_inspect(world, below, &types) == TIDE_ID(Hp) && types == 1 && tide_get(world, below, Hp)->n == 2);
    cr_assert(visit_all(shown) == 0 && visit_all(all) == 2 && !tide_enabled(world, below));
    cr_assert(tide_disabled_itself(world, top) && !tide_disabled_itself(world, below));
    for (tide_type_id id = 0; id < TIDE_FIRST_TYPE; id++) {
        cr_assert_eq(tide_remove_id(world, below, id), TIDE_INVALID);
        cr_assert_eq(tide_set_id(world, below, id, NULL), TIDE_INVALID);
    }
    OK(tide_commands_enable(commands, top));
    OK(tide_commands_apply(commands));
    cr_assert_eq(visit_all(shown), 2);
    OK(tide_destroy(world, top));
    FAILS(TIDE_INVALID, "cannot disable: entity 1 was destroyed", tide_disable(world, top));
}

Test(states, requirements_come_with_every_way_of_adding) {
    tide_type_id body = 0, mass = 0;
    OK(tide_type_declare(world, TIDE_DESC(Body), &body));
    tide_entity e[4] = {spawn_hp(7)};
    FAILS(TIDE_INVALID, "Body requires 'Mass'", tide_set_id(world, e[0], body, NULL));
    OK(tide_type_declare(world, TIDE_DESC(Mass), &mass));
    OK(tide_set_id(world, e[0], body, NULL));
    OK(tide_spawn_many(world, 1, &(tide_component){mass, NULL}, 1, &e[1]));
    OK(tide_spawn_linked(world, 1, &(tide_component){body, NULL}, 1, &(tide_link_desc){TIDE_CHILD_OF, e[0], NULL}, 1,
                         &e[2]));
    tide_commands *commands = tide_commands_new(world);
    e[3] = tide_commands_spawn_with(commands, &(tide_component){body, NULL}, 1);
    OK(tide_commands_apply(commands));
    e[3] = tide_commands_resolve(commands, e[3]);
    for (size_t i = 0; i < 4; i++) {
        cr_assert(tide_has_id(world, e[i], body) && tide_has(world, e[i], Pos));
        cr_assert(((const Mass *)tide_get_id(world, e[i], mass))->kg == 3 &&
                  tide_get(world, e[i], Hp)->n == (i ? 100 : 7));
    }
    OK(tide_remove_id(world, e[1], mass));
    OK(tide_set_id(world, e[1], body, NULL));
    OK(tide_clone(world, e[1], &e[2]));
    cr_assert(!tide_has_id(world, e[1], mass) && !tide_has_id(world, e[2], mass));
}

static uint64_t hash_now(void) {
    size_t saved_calls = calls, saved_failing = failing_call;
    uint64_t hash = 0;
    failing_call = 0;
    OK(tide_hash(world, &hash));
    calls = saved_calls;
    failing_call = saved_failing;
    return hash;
}

// A call that fails has changed nothing, unless it says that it was carried out and an observer missed it.
#define TWICE(call)                                                                                                    \
    do {                                                                                                               \
        uint64_t before = hash_now();                                                                                  \
        tide_status status = (call);                                                                                   \
        if (status == TIDE_OK) break;                                                                                  \
        cr_assert_not_null(strstr(tide_error(world), "memory"), "%s: %s", #call, tide_error(world));                   \
        if (status == TIDE_FAILED) break;                                                                              \
        cr_assert_eq(hash_now(), before, #call);                                                                       \
        OK(call);                                                                                                      \
    } while (0)

static tide_status make(tide_query **query, const tide_query_desc *desc) {
    return (*query = tide_query_new(world, desc)) ? TIDE_OK : TIDE_NO_MEMORY;
}

static uint64_t scenario(void) {
    enum { COUNT = 1100 };
    static tide_entity e[COUNT], listed[COUNT];
    const tide_order order[] = {TIDE_ASCENDING(Label, text), TIDE_DESCENDING(Hp, n)};
    tide_query *sorted = NULL, *changes = NULL, *watched = NULL;
    tide_snapshot *snapshot = NULL;
    tide_type_id body = 0;
    size_t count = 0, changed = 0;
    TWICE(tide_type_declare(world, TIDE_DESC(Body), &body));
    TWICE(tide_type_declare(world, TIDE_DESC(Mass), NULL));
    TWICE(make(&sorted, &(tide_query_desc){.order = order, .order_count = 2}));
    TWICE(make(&changes,
               &(tide_query_desc){TERMS(TERM(CHANGED_ANY, Pos), {.type = TIDE_CHILD_OF, .access = TIDE_CHANGED_ANY})}));
    TWICE(make(&watched, &(tide_query_desc){TERMS(TERM(READ, Hp), {.type = TIDE_CHILD_OF, .access = TIDE_WITH})}));
    TWICE(monitor(watched));
    TWICE(tide_spawn_many(world, COUNT, (tide_component[]){{body, NULL}, {TIDE_ID(Label), NULL}}, 2, e));
    TWICE(tide_set_parent(world, e[1], e[0]));
    TWICE(tide_query_consume(changes));
    TWICE(tide_query_entities(sorted, listed, COUNT, &count));
    TWICE(tide_set_parent(world, e[COUNT - 1], e[1]));
    TWICE(tide_disable(world, e[0]));
    TWICE(tide_set_parent(world, e[2], e[1]));
    TWICE(tide_clone(world, e[0], NULL));
    TWICE(tide_set_parent(world, e[1], 0));
    TWICE(tide_remove(world, e[5], Pos));
    TWICE(tide_set(world, e[6], Label, {TIDE_TEXT("last")}));
    TWICE(tide_query_entities(sorted, listed, COUNT, &count));
    cr_assert(count == COUNT - 1 && listed[count - 1] == e[6]);
    TWICE(tide_snapshot_take(world, &snapshot));
    TWICE(tide_restore(world, snapshot));
    tide_snapshot_free(snapshot);
    TWICE(tide_query_count(changes, &changed));
    cr_assert_eq(changed, 4);
    TWICE(tide_destroy(world, e[1]));
    return hash_now();
}

Test(states, each_allocation_may_fail) {
    const tide_world_desc desc = {.types = &small_game, .allocator = {allocate, release, NULL}};
    close_world();
    world = tide_world_new(&desc);
    size_t first = calls;
    uint64_t expected = scenario();
    close_world();
    for (size_t total = calls, at = first + 1; at <= total; at++) {
        calls = 0;
        failing_call = at;
        world = tide_world_new(&desc);
        cr_assert_eq(scenario(), expected, "call %zu", at);
        close_world();
        cr_assert_eq(held, 0, "call %zu", at);
    }
}
