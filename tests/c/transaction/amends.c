// A host that mirrors a component in bodies of its own stays in step through a rollback.
#include "small_game.h"

TestSuite(amends, .init = open_world, .fini = close_world);

// An entity's Hp is the number of its body.
static bool in_use[4096];
static int32_t made, alive;

static tide_status make_body(void *context, tide_world *observed, tide_entity entity, tide_type_id type) {
    (void)context, (void)type;
    tide_edit(observed, entity, Hp)->n = ++made;
    in_use[made] = true;
    alive++;
    return TIDE_OK;
}

static tide_status free_body(void *context, tide_world *observed, tide_entity entity, tide_type_id type) {
    (void)context, (void)type;
    int32_t body = tide_get(observed, entity, Hp)->n;
    cr_assert(in_use[body], "body %d is freed twice", body);
    in_use[body] = false;
    alive--;
    return TIDE_OK;
}

static tide_status say(void *context, tide_world *observed, tide_entity entity, tide_type_id type) {
    (void)type;
    note("%s%d", (const char *)context, tide_get(observed, entity, Hp)->n);
    return TIDE_OK;
}

enum { SLOTS = 12 };

static void meddle(tide_entity *ids, uint64_t *seed) {
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    tide_entity *id = &ids[(*seed >> 33) % SLOTS], other = ids[(*seed >> 40) % SLOTS];
    if (!tide_alive(world, *id)) {
        *id = spawn_hp(0);
        if (tide_alive(world, other) && other != *id) OK(tide_set_parent(world, *id, other));
    } else if (*seed >> 62 == 0) {
        OK(tide_destroy(world, *id));
    } else {
        OK(tide_has(world, *id, Hp) ? tide_remove(world, *id, Hp) : tide_set(world, *id, Hp));
    }
}

Test(amends, every_component_has_one_live_body_after_any_rollback) {
    OK(OBSERVE(Hp, ADD, make_body));
    OK(OBSERVE(Hp, REMOVE, free_body));
    tide_entity ids[SLOTS] = {0}, inside[SLOTS];
    uint64_t seed = 3;
    for (int round = 0; round < 200; round++) {
        meddle(ids, &seed);
        memcpy(inside, ids, sizeof ids);
        OK(tide_transaction_begin(world));
        for (int i = 0; i < round % 20; i++) meddle(inside, &seed);
        OK(tide_transaction_rollback(world));
        int32_t count = 0;
        for (size_t i = 0; i < SLOTS; i++) {
            const Hp *hp = tide_get(world, ids[i], Hp);
            cr_assert(!hp || in_use[hp->n]);
            count += hp != NULL;
        }
        cr_assert_eq(count, alive);
    }
}

Test(amends, a_replaced_value_is_heard_of_again_but_not_by_scripts) {
    tide_entity entity = spawn_hp(1);
    OK(OBSERVE(Hp, REPLACE, say, .context = "host"));
    OK(tide_observe_scripted(world, &(tide_observer_desc){TIDE_ID(Hp), TIDE_ON_REPLACE, say, "script", NULL}, NULL));
    OK(tide_transaction_begin(world));
    OK(tide_set(world, entity, Hp, {2}));
    OK(tide_set(world, entity, Hp, {3}));
    OK(tide_transaction_rollback(world));
    cr_assert_str_eq(notes(), "host2 script2 host3 script3 host1");
}

static tide_status destroy_and_fail(const tide_run *run) {
    OK(tide_destroy(world, *(const tide_entity *)run->context));
    spawn_hp(0);
    return tide_fail(world, "broken");
}

Test(amends, a_failed_startup_system_is_made_good_too) {
    OK(OBSERVE(Hp, ADD, make_body));
    OK(OBSERVE(Hp, REMOVE, free_body));
    tide_entity entity = spawn_hp(0);
    OK(SYSTEM(.name = "level", .phase = TIDE_STARTUP, .run = destroy_and_fail, .context = &entity));
    FAILS(TIDE_FAILED, "broken", tide_step(world, 1));
    cr_assert_eq(alive, 1);
    cr_assert(in_use[tide_get(world, entity, Hp)->n]);
}
