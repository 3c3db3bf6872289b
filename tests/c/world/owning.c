// A component that owns something outside the world, kept in step by observers through everything that can befall it.
#include "small_game.h"

TestSuite(owning, .init = open_world, .fini = close_world);

#define FOLLOW(T, change, ...)                                                                                         \
    tide_observe_restores(world, &(tide_observer_desc){TIDE_ID(T), TIDE_ON_##change, .call = __VA_ARGS__}, NULL)

// `handle` is an index into `slots`, plus one.
TIDE_STRUCT(Body, (int32_t, mass), (uint32_t, handle, (transient)), (tide_string, name));

enum { SLOTS = 4096 };
static tide_entity slots[SLOTS]; // the owner of each, or zero
static size_t made, held;
static tide_type_id body;

static void give_back(const Body *value, tide_entity entity) {
    cr_assert(value && value->handle && slots[value->handle - 1] == entity, "freed twice, or by another");
    slots[value->handle - 1] = 0;
    held--;
}

static tide_status create(void *context, tide_world *w, tide_entity entity, tide_type_id type) {
    (void)context;
    Body *value = tide_edit_id(w, entity, type);
    slots[made % SLOTS] = entity;
    value->handle = (uint32_t)(made++ % SLOTS) + 1;
    held++;
    return TIDE_OK;
}

static tide_status recreate(void *context, tide_world *w, tide_entity entity, tide_type_id type) {
    give_back(tide_get_old_id(w, entity, type), entity);
    return create(context, w, entity, type);
}

static tide_status release(void *context, tide_world *w, tide_entity entity, tide_type_id type) {
    (void)context;
    give_back(tide_get_id(w, entity, type), entity);
    return TIDE_OK;
}

static void own_bodies(void) {
    OK(tide_type_declare(world, TIDE_DESC(Body), &body));
    OK(tide_observe_restores(world, &(tide_observer_desc){body, TIDE_ON_ADD, .call = create}, NULL));
    OK(tide_observe_restores(world, &(tide_observer_desc){body, TIDE_ON_REPLACE, .call = recreate}, NULL));
    OK(tide_observe_restores(world, &(tide_observer_desc){body, TIDE_ON_REMOVE, .call = release}, NULL));
}

static tide_entity spawn_body(int32_t mass) {
    tide_entity entity = tide_spawn(world);
    OK(tide_set_id(world, entity, body, &(Body){.mass = mass, .name = TIDE_TEXT("crate")}));
    return entity;
}

static void check_bodies(void) {
    size_t count = 0;
    for (tide_entity entity = 0; (entity = tide_entity_next(world, entity));) {
        const Body *value = tide_get_id(world, entity, body);
        if (value) cr_assert(value->handle && slots[value->handle - 1] == entity);
        count += value != NULL;
    }
    cr_assert_eq(count, held);
}

static tide_status note_old(void *context, tide_world *w, tide_entity entity, tide_type_id type) {
    (void)context, (void)type;
    int32_t now = tide_get(w, entity, Hp)->n;
    if (now == 2) OK(tide_set(w, entity, Hp, {3}));
    note("%d>%d", tide_get_old(w, entity, Hp)->n, now);
    const Label *label = tide_get_old(w, entity, Label);
    if (label) note("%s", label->text.data);
    return TIDE_OK;
}

static tide_status ignore(void *context, tide_world *w, tide_entity entity, tide_type_id type) {
    (void)context, (void)w, (void)entity, (void)type;
    return TIDE_OK;
}

Test(owning, replace_observers_get_the_old_value) {
    tide_entity entity = spawn_hp(1);
    OK(tide_set(world, entity, Label, {TIDE_TEXT("first")}));
    OK(OBSERVE(Hp, REPLACE, note_old));
    OK(OBSERVE(Label, REPLACE, ignore));
    OK(tide_set(world, entity, Hp, {2}));
    cr_assert_str_eq(notes(), "2>3 1>2");
    tide_component both[] = {{TIDE_ID(Hp), &(Hp){4}}, {TIDE_ID(Pos), NULL}, {TIDE_ID(Label), NULL}};
    OK(tide_set_many(world, entity, both, 3));
    cr_assert_str_eq(notes(), "3>4 first");
    cr_assert_null(tide_get_old(world, entity, Hp));

    OK(tide_transaction_begin(world));
    OK(tide_set(world, entity, Hp, {5}));
    OK(tide_set(world, entity, Hp, {6}));
    OK(tide_transaction_rollback(world));
    cr_assert_str_eq(notes(), "4>5 5>6 6>4");
}

static tide_status note_change(void *context, tide_world *w, tide_entity entity, tide_type_id type) {
    (void)type;
    note("%s%d", (const char *)context, tide_get(w, entity, Hp)->n);
    return TIDE_OK;
}

Test(owning, a_restore_tells_only_those_who_ask_and_only_of_what_differs) {
    tide_snapshot *snapshot = NULL;
    tide_entity changed = spawn_hp(1), destroyed = spawn_hp(2);
    spawn_hp(3);
    OK(tide_snapshot_take(world, &snapshot));
    tide_edit(world, changed, Hp)->n = 4;
    OK(tide_destroy(world, destroyed));
    spawn_hp(2); // in the same slot, and with the same value
    OK(FOLLOW(Hp, ADD, note_change, .context = "+"));
    OK(FOLLOW(Hp, REMOVE, note_change, .context = "-"));
    OK(OBSERVE(Hp, ADD, note_change, .context = "plain+"));
    OK(OBSERVE(Hp, REMOVE, note_change, .context = "plain-"));
    OK(tide_restore(world, snapshot));
    cr_assert_str_eq(notes(), "-4 -2 +1 +2");
    OK(tide_restore(world, snapshot));
    FAILS(TIDE_CORRUPT, "not a Tide save", tide_load_bytes(world, "nonsense", 8, NULL));
    cr_assert_str_eq(notes(), "");
    tide_snapshot_free(snapshot);
    OK(tide_world_free(world));
    world = NULL;
    cr_assert_str_eq(notes(), "-1 -2 -3");
}

static uint32_t draw(uint32_t *seed, uint32_t below) { return ((*seed = *seed * 1664525 + 1013904223) >> 16) % below; }

static void change_something(uint32_t *seed) {
    tide_entity entity = tide_entity_next(world, draw(seed, 12));
    switch (entity ? draw(seed, 7) : 0) {
    case 0: spawn_body((int32_t)draw(seed, 9)); break;
    case 1: OK(tide_set_id(world, entity, body, NULL)); break;
    case 2: OK(tide_count(world) < 20 ? tide_clone(world, entity, NULL) : TIDE_OK); break;
    case 3: (void)tide_remove_id(world, entity, body); break;
    case 4: (void)tide_set_parent(world, entity, tide_entity_next(world, draw(seed, 12))); break;
    case 5: OK(tide_destroy_after(world, 0, entity)); break;
    default: OK(tide_destroy(world, entity));
    }
}

Test(owning, there_are_as_many_resources_as_components_whatever_happens) {
    tide_snapshot *snapshot = NULL;
    tide_bytes save = {0};
    uint32_t seed = 1;
    own_bodies();
    OK(tide_snapshot_take(world, &snapshot));
    OK(tide_save_bytes(world, &save));
    for (int round = 0; round < 3000; round++) {
        switch (draw(&seed, 16)) {
        case 0: OK(tide_snapshot_take(world, &snapshot)); break;
        case 1: OK(tide_restore(world, snapshot)); break;
        case 2: OK(tide_save_bytes(world, &save)); break;
        case 3: OK(tide_load_bytes(world, save.data, save.length, NULL)); break;
        case 4: OK(tide_step(world, 1)); break;
        case 5:
            OK(tide_transaction_begin(world));
            for (int i = 0; i < 5; i++) {
                if (!draw(&seed, 12)) OK(tide_restore(world, snapshot));
                change_something(&seed);
            }
            OK(draw(&seed, 4) ? tide_transaction_rollback(world) : tide_transaction_commit(world));
            break;
        default: change_something(&seed);
        }
        check_bodies();
    }
    spawn_body(1);
    tide_snapshot_free(snapshot);
    tide_bytes_free(&save);
    OK(tide_world_free(world));
    world = NULL;
    cr_assert(made > 1000 && held == 0);
}

static tide_status destroy_linked(void *context, tide_world *w, tide_entity entity, tide_type_id type) {
    (void)context, (void)type;
    const Link *link = tide_get(w, entity, Link);
    return link ? tide_destroy(w, link->to) : TIDE_OK;
}

Test(owning, observers_may_destroy_others_during_a_restore) {
    tide_snapshot *snapshot = NULL;
    own_bodies();
    tide_entity stays = spawn_body(1), told = spawn_body(2), killers[3], untold = 0;
    for (int i = 0; i < 3; i++) killers[i] = spawn_body(3);
    untold = spawn_body(4);
    tide_entity victims[] = {stays, told, untold};
    for (int i = 0; i < 3; i++) OK(tide_set(world, killers[i], Link, {.to = victims[i]}));
    OK(tide_snapshot_take(world, &snapshot));

    const tide_change changes[] = {TIDE_ON_REMOVE, TIDE_ON_ADD};
    for (int round = 0; round < 2; round++) {
        tide_observer killer = 0;
        for (tide_entity entity = stays; (entity = tide_entity_next(world, entity));)
            OK(tide_set_id(world, entity, body, NULL));
        OK(tide_observe_restores(world, &(tide_observer_desc){body, changes[round], .call = destroy_linked}, &killer));
        OK(tide_restore(world, snapshot));
        OK(tide_observer_remove(world, killer));
        check_bodies();
        cr_assert_eq(held, round ? 3 : 6);
    }
    tide_snapshot_free(snapshot);
}

static tide_status try_to_hash(void *context, tide_world *w, tide_entity entity, tide_type_id type) {
    (void)context, (void)entity, (void)type;
    return tide_hash(w, &(uint64_t){0});
}

Test(owning, an_error_does_not_stop_the_load) {
    tide_bytes save = {0};
    OK(tide_save_bytes(world, &save));
    spawn_hp(1);
    OK(FOLLOW(Hp, REMOVE, try_to_hash));
    FAILS(TIDE_FAILED, "hash is not allowed while a restore", tide_load_bytes(world, save.data, save.length, NULL));
    cr_assert_eq(tide_count(world), 0);
    tide_bytes_free(&save);
}
