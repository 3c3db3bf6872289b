#include "small_game.h"

TestSuite(observers, .init = open_world, .fini = close_world);

static tide_status say(void *word, tide_world *w, tide_entity entity, tide_type_id type) {
    cr_assert(tide_has_id(w, entity, type) && tide_busy(w));
    note("%s%d", (const char *)word, tide_has(w, entity, Hp) ? tide_get(w, entity, Hp)->n : -1);
    return TIDE_OK;
}

Test(observers, fire_in_declaration_order_once_all_is_in_place) {
    OK(OBSERVE(Pos, ADD, say, .context = "pos"));
    OK(OBSERVE(Hp, ADD, say, .context = "add"));
    OK(OBSERVE(Hp, REPLACE, say, .context = "replace"));
    OK(OBSERVE(Hp, REMOVE, say, .context = "remove"));
    tide_component both[] = {{TIDE_ID(Hp), &(Hp){1}}, {TIDE_ID(Pos), NULL}};
    tide_entity e = 0;
    OK(tide_spawn_many(world, 1, both, 2, &e));
    OK(tide_set(world, e, Hp, {2}));
    OK(tide_clone(world, e, NULL));
    OK(tide_remove(world, e, Hp));
    OK(tide_set_many(world, e, both, 2));
    OK(tide_destroy(world, e));
    cr_assert_str_eq(notes(), "pos1 add1 replace2 pos2 add2 remove2 add1 remove1");
}

static tide_status refuse_stores(void *context, tide_world *w, tide_entity entity, tide_type_id type) {
    tide_entity other = tide_spawn(w);
    FAILS(TIDE_INVALID, "being destroyed", tide_set(w, entity, Pos));
    FAILS(TIDE_INVALID, "being destroyed", tide_set_parent(w, other, entity));
    FAILS(TIDE_BUSY, "observer", tide_step(w, 1));
    FAILS(TIDE_BUSY, "observer", tide_world_free(w));
    OK(tide_destroy(w, other));
    return say(context, w, entity, type);
}

Test(observers, a_subtree_dies_children_first_and_takes_no_stores) {
    const tide_entity *e = spawn_crowd(4);
    OK(tide_set_parent(world, e[1], e[0]));
    OK(tide_set_parent(world, e[2], e[0]));
    OK(tide_set_parent(world, e[3], e[1]));
    OK(OBSERVE(Hp, REMOVE, refuse_stores, .context = ""));
    OK(tide_destroy(world, e[0]));
    cr_assert_str_eq(notes(), "3 1 2 0");
}

static tide_status remove_everything(void *word, tide_world *w, tide_entity entity, tide_type_id type) {
    (void)type;
    note("%s", (const char *)word);
    tide_remove(w, entity, Hp);
    tide_remove(w, entity, Pos);
    tide_destroy(w, tide_parent(w, entity));
    tide_destroy(w, entity);
    return TIDE_OK;
}

Test(observers, remove_fires_once_however_they_re_enter) {
    OK(OBSERVE(Hp, REMOVE, remove_everything, .context = "a"));
    OK(OBSERVE(Pos, REMOVE, remove_everything, .context = "b"));
    OK(OBSERVE(Hp, REMOVE, remove_everything, .context = "c"));
    for (int round = 0; round < 4; round++) {
        tide_entity e = spawn_hp(0);
        OK(tide_set(world, e, Pos));
        if (round > 1) OK(tide_set_parent(world, e, tide_spawn(world)));
        OK(round % 2 ? tide_destroy(world, e) : tide_remove(world, e, Hp));
        const char *heard = notes();
        cr_assert(strlen(heard) == 5 && strchr(heard, 'a') && strchr(heard, 'b') && strchr(heard, 'c'), "%s", heard);
        cr_assert_eq(tide_count(world), 0);
    }
}

static tide_status fail(void *context, tide_world *w, tide_entity entity, tide_type_id type) {
    (void)context, (void)type;
    return tide_fail(w, "bad %d", tide_get(w, entity, Hp)->n);
}

static tide_status relay(void *context, tide_world *w, tide_entity entity, tide_type_id type) {
    (void)context, (void)type;
    note("inner%d", tide_set(w, entity, Hp, {5}));
    return TIDE_OK;
}

static tide_status handle(void *context, tide_world *w, const char *message) {
    note("handled:%s", message);
    return context ? tide_fail(w, "worse") : TIDE_OK;
}

Test(observers, an_error_waits_for_the_outermost_call) {
    OK(OBSERVE(Hp, ADD, fail));
    OK(OBSERVE(Hp, ADD, say, .context = "next"));
    OK(OBSERVE(Frozen, ADD, relay));
    tide_entity e = tide_spawn(world);
    FAILS(TIDE_FAILED, "bad 5", tide_set(world, e, Frozen));
    cr_assert_str_eq(notes(), "next5 inner0");
    tide_on_error(world, handle, NULL);
    spawn_hp(6);
    cr_assert_str_eq(notes(), "handled:bad 6 next6");
    tide_on_error(world, handle, world);
    FAILS(TIDE_FAILED, "worse", tide_set(world, tide_spawn(world), Hp));
}

static tide_status breed(void *context, tide_world *w, tide_entity entity, tide_type_id type) {
    (void)context, (void)entity;
    return tide_spawn_many(w, 2, &(tide_component){type, NULL}, 1, NULL);
}

Test(observers, a_runaway_cascade_is_an_error) {
    OK(OBSERVE(Hp, ADD, breed));
    FAILS(TIDE_FAILED, "more than 64 deep", tide_set(world, tide_spawn(world), Hp));
    cr_assert_eq(tide_count(world), 1 + 2 * TIDE_MAX_OBSERVER_DEPTH);
}

static void note_release(void *context) {
    (void)context;
    note("released");
}

static tide_status replace_self(void *self, tide_world *w, tide_entity entity, tide_type_id type) {
    (void)entity, (void)type;
    OK(tide_observer_remove(w, *(tide_observer *)self));
    OK(tide_type_declare(w, &(tide_type_desc){.name = "Fresh"}, NULL));
    for (int i = 0; i < 2; i++) OK(OBSERVE(Hp, ADD, say, .context = "new"));
    note("once");
    return TIDE_OK;
}

Test(observers, one_may_remove_itself_and_declare_others) {
    tide_observer self = 0;
    OK(tide_observe(world, &(tide_observer_desc){TIDE_ID(Hp), TIDE_ON_ADD, replace_self, &self, note_release}, &self));
    spawn_hp(1);
    spawn_hp(2);
    cr_assert_str_eq(notes(), "once released new2 new2");
    cr_assert_eq(tide_observer_remove(world, self), TIDE_ABSENT);
    FAILS(TIDE_INVALID, "function", OBSERVE(Hp, ADD, NULL));
    FAILS(TIDE_INVALID, "tide_change", OBSERVE(Hp, EXIT + 1, say));
}

static void release_sibling(void *sibling) {
    note("released");
    FAILS(TIDE_BUSY, "not allowed", tide_world_free(world));
    OK(tide_observer_remove(world, *(tide_observer *)sibling));
    spawn_hp(3);
}

static tide_status remove_nothing(void *context, tide_world *w, tide_entity entity, tide_type_id type) {
    (void)context, (void)type;
    return tide_remove(w, entity, Pos);
}

Test(observers, a_release_may_use_the_world) {
    tide_observer first = 0, second = 0;
    OK(tide_observe(world, &(tide_observer_desc){TIDE_ID(Hp), TIDE_ON_ADD, say, &second, release_sibling}, &first));
    OK(tide_observe(world, &(tide_observer_desc){TIDE_ID(Hp), TIDE_ON_REMOVE, say, "", note_release}, &second));
    OK(OBSERVE(Hp, ADD, say, .context = "kept"));
    OK(tide_observer_remove(world, first));
    cr_assert_str_eq(notes(), "released released kept3");
}

Test(observers, finding_nothing_to_remove_is_no_error) {
    OK(OBSERVE(Hp, ADD, remove_nothing));
    spawn_hp(1);
}

Test(observers, those_of_several_types_keep_their_order_as_others_come_and_go) {
    tide_observer first = 0;
    OK(tide_observe(world, &(tide_observer_desc){.type = TIDE_ID(Pos), .call = say, .context = "gone"}, &first));
    OK(OBSERVE(Frozen, REMOVE, say, .context = "a"));
    OK(OBSERVE(Hp, REMOVE, say, .context = "b"));
    OK(OBSERVE(Label, REMOVE, say, .context = "absent"));
    OK(OBSERVE(Pos, REMOVE, say, .context = "c"));
    OK(tide_observer_remove(world, first));
    OK(OBSERVE(Hp, REMOVE, say, .context = "d"));
    for (int32_t round = 0; round < 2; round++) {
        tide_entity e = spawn_hp(round);
        OK(tide_set(world, e, Pos));
        OK(tide_set(world, e, Frozen));
        OK(tide_destroy(world, e));
        OK(OBSERVE(Frozen, REMOVE, say, .context = "e"));
    }
    cr_assert_str_eq(notes(), "a0 b0 c0 d0 a1 b1 c1 d1 e1");
}

static void count_release(void *count) { ++*(int *)count; }

static tide_status say_nothing(void *context, tide_world *w, tide_entity entity, tide_type_id type) {
    (void)context, (void)w, (void)entity, (void)type;
    return TIDE_OK;
}

Test(observers, many_are_removed_in_any_order_and_the_rest_keep_theirs) {
    enum { MANY = 50000, STRIDE = 7919 };
    static tide_observer handles[MANY];
    int released = 0;
    tide_observer_desc desc = {TIDE_ID(Hp), TIDE_ON_ADD, say_nothing, &released, count_release};
    for (int i = 0; i < MANY; i++) {
        if (i % 20000 == 1) OK(OBSERVE(Hp, ADD, say, .context = &"abc"[i / 20000]));
        OK(tide_observe(world, &desc, &handles[i]));
    }
    int wrong = 0;
    for (int i = 0; i < MANY; i++)
        wrong += tide_observer_remove(world, handles[i * STRIDE % MANY]) != TIDE_OK || released != i + 1;
    cr_assert(!wrong && tide_observer_remove(world, handles[0]) == TIDE_ABSENT);
    spawn_hp(1);
    cr_assert_str_eq(notes(), "abc1 bc1 c1");
}
