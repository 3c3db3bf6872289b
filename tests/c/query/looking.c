// Looking at a world changes neither its hash nor the order in which its systems visit entities.
#include "small_game.h"

TestSuite(looking, .fini = close_world);

enum { CROWD = 300, FRAMES = 6 };

static tide_type_id glow;

TIDE_SYSTEM(roll, (write, Hp, hp)) {
    hp->n = (int32_t)tide_random_range(world, 0, 1000);
    if (hp->n % 7 == 0 && tide_remove(world, entity, Frozen) == TIDE_ABSENT) tide_set(world, entity, Frozen);
    if (hp->n % 50 == 0) tide_send(world, 0, Hit, {hp->n});
}

TIDE_SYSTEM(follow, (read, Hp, hp), (write, Pos, pos), (changed, Hp)) { pos->x += (float)hp->n; }

static void ignore_batch(tide_batch *batch) { (void)batch; }

static tide_status ignore_run(const tide_run *run) {
    (void)run;
    return TIDE_OK;
}

// The hash after a game in which `look` came before every frame.
static uint64_t play(void (*look)(int frame, const tide_entity *crowd)) {
    open_world();
    tide_field_desc field = {.name = "n", .type.id = TIDE_I32};
    tide_type_desc desc = {.name = "Glow", .fields = &field, .field_count = 1, .attributes.transient = true};
    OK(tide_type_declare(world, &desc, &glow));
    const tide_entity *crowd = spawn_crowd(CROWD);
    OK(tide_add_system(world, roll));
    OK(tide_add_system(world, follow));
    for (int frame = 0; frame < FRAMES; frame++) {
        for (int i = frame; i < CROWD; i += 11) OK(tide_set(world, crowd[i], Pos));
        if (look) look(frame, crowd);
        OK(tide_step(world, 1));
    }
    uint64_t hash = 0;
    OK(tide_hash(world, &hash));
    close_world();
    return hash;
}

static void run_queries(int frame, const tide_entity *crowd) {
    (void)frame, (void)crowd;
    cr_assert_eq(visit_all(QUERY(TERM(READ, Hp), TERM(OPTIONAL_READ, Label))), CROWD);
    cr_assert_eq(visit_all(QUERY(TERM(WITH, Frozen))) + visit_all(QUERY(TERM(WITHOUT, Frozen))), CROWD);
    cr_assert_gt(visit_all(QUERY(TERM(READ, Pos), TERM(CHANGED, Pos), TERM(ADDED, Hp))), 0);
}

Test(looking, queries_between_frames_change_nothing) { cr_assert_eq(play(run_queries), play(NULL)); }

static void add_render_systems(int frame, const tide_entity *crowd) {
    (void)crowd;
    if (frame != 1) return;
    OK(SYSTEM(.name = "draw", .phase = TIDE_RENDER, .every = 1.5, .each = ignore_batch,
              .query = {TERMS(TERM(READ, Pos), TERM(CHANGED, Pos), TERM(WITHOUT, Frozen))}));
    OK(SYSTEM(.name = "sound", .phase = TIDE_RENDER, .every = 100, .on = TIDE_ID(Hit), .run = ignore_run));
}

Test(looking, render_systems_change_nothing) { cr_assert_eq(play(add_render_systems), play(NULL)); }

static void toggle_glows(int frame, const tide_entity *crowd) {
    for (int i = 0; i < CROWD; i += frame + 2)
        if (tide_remove_id(world, crowd[i], glow) == TIDE_ABSENT) OK(tide_set_id(world, crowd[i], glow, NULL));
    size_t glowing = 0;
    for (int i = 0; i < CROWD; i++) glowing += tide_has_id(world, crowd[i], glow);
    cr_assert_eq(visit_all(QUERY(TERM(READ, Hp), {.type = glow, .access = TIDE_WRITE})), glowing);
}

Test(looking, transient_components_change_nothing) { cr_assert_eq(play(toggle_glows), play(NULL)); }

Test(looking, a_new_query_does_not_take_over_the_cursor_of_a_freed_one) {
    open_world();
    spawn_crowd(5);
    OK(tide_step(world, 1));
    tide_query *old = QUERY(TERM(CHANGED, Hp));
    tide_bytes save = {0};
    cr_assert_eq(visit_all(old), 5);
    OK(tide_save_bytes(world, &save));
    close_world();

    open_world();
    OK(tide_load_bytes(world, save.data, save.length, NULL));
    cr_assert_eq(visit_all(QUERY(TERM(CHANGED, Hp))), 5);
    tide_bytes_free(&save);
}

static tide_query *named(const char *name) {
    return tide_query_new(world, &(tide_query_desc){TERMS(TERM(CHANGED, Hp)), .name = name});
}

Test(looking, a_named_query_finds_its_cursor_in_a_save) {
    open_world();
    tide_entity first = spawn_crowd(5)[0];
    tide_bytes save = {0};
    cr_assert_eq(visit_all(named("behind")), 5);
    tide_edit(world, first, Hp)->n++;
    cr_assert_eq(visit_all(named("ahead")), 5);
    OK(tide_save_bytes(world, &save));
    close_world();

    open_world();
    OK(tide_load_bytes(world, save.data, save.length, NULL));
    cr_assert(visit_all(named("ahead")) == 0 && visit_all(named("other")) == 5 && visit_all(named("behind")) == 1);
    tide_bytes_free(&save);
}

Test(looking, freeing_many_queries_leaves_the_cursors_of_the_rest) {
    enum { MANY = 20000 };
    static tide_query *queries[MANY];
    open_world();
    spawn_hp(1);
    size_t visited = 0;
    for (int i = 0; i < MANY; i++) {
        queries[i] = QUERY(TERM(CHANGED, Hp));
        if (i % 4) visited += visit_all(queries[i]);
    }
    for (int i = 1; i < MANY; i += 2) tide_query_free(queries[i]);
    int wrong = 0;
    for (int i = 0; i < MANY; i += 2) wrong += visit_all(queries[i]) != (i % 4 == 0);
    cr_assert(visited == MANY / 4 * 3 && !wrong);
    close_world();
}
