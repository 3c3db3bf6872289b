// Searching by place: worked cases, turns, threads and mistakes. search_model.c compares with brute force.
#include "small_game.h"

#include <math.h>

static tide_found found;
static tide_query *placed;

static void close_search(void) {
    tide_found_free(&found);
    close_world();
}

static tide_query *query_at_pos(void) { return tide_query_new(world, &(tide_query_desc){.at.type = TIDE_ID(Pos)}); }

static void open_search(void) {
    open_world();
    placed = query_at_pos();
}

TestSuite(search, .init = open_search, .fini = close_search);

static const tide_point ORIGIN = {0, 0, 0};

static tide_entity put(float x, float y) {
    tide_entity entity = spawn_hp(0);
    OK(tide_set(world, entity, Pos, {x, y}));
    return entity;
}

static size_t count_near(tide_point point, double radius) {
    OK(tide_query_near(placed, point, radius, &found));
    return found.count;
}

static tide_entity nearest_to(tide_point point) {
    tide_entity entity = 0;
    cr_assert_leq(tide_query_nearest(placed, point, HUGE_VAL, NULL, NULL, &entity), TIDE_ABSENT);
    return entity;
}

Test(search, edges_are_included_and_what_is_not_finite_is_not) {
    tide_entity center = put(0, 0), edge = put(3, 4), none = 1;
    put(NAN, 0);
    put(0, INFINITY);
    spawn_hp(0);
    cr_assert_eq(count_of(placed), 4);
    cr_assert_eq(tide_query_dimensions(placed), 2);
    cr_assert_eq(count_near((tide_point){0, 0, NAN}, 5), 2);
    cr_assert_eq(count_near(ORIGIN, nextafter(5, 0)), 1);
    cr_assert_eq(found.entities[0], center);
    cr_assert_eq(count_near(ORIGIN, HUGE_VAL), 2);
    cr_assert_eq(count_near((tide_point){NAN, 0, 0}, HUGE_VAL), 0);
    OK(tide_query_inside(placed, (tide_point){3, 4, 0}, (tide_point){3, HUGE_VAL, 0}, &found));
    cr_assert(found.count == 1 && found.entities[0] == edge);
    OK(tide_query_inside(placed, (tide_point){3, 4, 0}, ORIGIN, &found));
    cr_assert_eq(found.count, 0);
    cr_assert_eq(nearest_to((tide_point){1.5, 2, 0}), center);
    cr_assert_eq(tide_query_nearest(placed, (tide_point){9, 9, 0}, 1, NULL, NULL, &none), TIDE_ABSENT);
    cr_assert_eq(none, 0);
}

static tide_status search_and_then_move(const tide_run *run) {
    tide_entity walker = *(tide_entity *)run->context;
    Pos *at = tide_edit(world, walker, Pos);
    cr_assert_eq(nearest_to((tide_point){at->x, at->y, 0}), walker);
    at->x += 10;
    return TIDE_OK;
}

Test(search, a_write_after_a_search_is_seen_in_the_next_turn) {
    tide_entity walker = put(0, 1);
    for (int i = 0; i < 200; i++) put((float)i, 0);
    tide_system_desc walk = {.name = "walk", .run = search_and_then_move, .context = &walker};
    OK(tide_system_declare(world, &walk, NULL));
    for (int i = 0; i < 4; i++) OK(tide_step(world, 1));
    cr_assert_eq(nearest_to((tide_point){40, 1, 0}), walker);
}

Test(search, mistakes_are_named) {
    tide_entity entity = 0;
    FAILS(TIDE_INVALID, "-1", tide_query_near(placed, ORIGIN, -1, &found));
    FAILS(TIDE_INVALID, "radius", tide_query_nearest(placed, ORIGIN, NAN, NULL, NULL, &entity));
    FAILS(TIDE_INVALID, "NULL", tide_query_inside(placed, ORIGIN, ORIGIN, NULL));
    FAILS(TIDE_INVALID, "no `at`", tide_query_near(QUERY(TERM(READ, Pos)), ORIGIN, 1, &found));
    cr_assert_eq(tide_query_near(NULL, ORIGIN, 1, &found), TIDE_INVALID);
    FAILS(NULL, "Hp.x", tide_query_new(world, &(tide_query_desc){.at.name = "Hp"}));
    FAILS(NULL, "Nothing", tide_query_new(world, &(tide_query_desc){.at.name = "Nothing"}));
    FAILS(NULL, "'place'", tide_query_new(world, &(tide_query_desc){.at = {TIDE_ID(Pos), "place", NULL}}));
    FAILS(NULL, "change filter", tide_query_new(world, &(tide_query_desc){TERMS(TERM(ADDED, Hp)), .at.name = "Pos"}));
}

static void move_and_look(tide_batch *batch) {
    for (size_t row = 0; row < batch->count; row++) {
        Pos *pos = (Pos *)batch->columns[0] + row;
        pos->y += 100;
        cr_assert_eq(nearest_to((tide_point){pos->x, pos->y, 0}), batch->entities[row]);
    }
}

Test(search, outside_a_system_a_loop_sees_its_own_writes) {
    for (int i = 0; i < 200; i++) put((float)i, 0);
    OK(tide_pack(world));
    cr_assert_eq(count_near(ORIGIN, 10), 11);
    OK(tide_query_each(QUERY(TERM(WRITE, Pos)), move_and_look, NULL));
    cr_assert_eq(count_near(ORIGIN, 10), 0);
}

static tide_status disturb(const tide_run *run) {
    const tide_entity *entities = run->context;
    note("%zu", count_near(ORIGIN, 5));
    OK(tide_set(world, entities[0], Pos, {50, 0}));
    tide_destroy(world, entities[1]);
    put(1, 1);
    put(1, 1);
    note("%zu", count_near(ORIGIN, 5));
    return TIDE_OK;
}

Test(search, a_turn_keeps_the_positions_of_its_first_search) {
    tide_entity entities[] = {put(1, 0), put(2, 0), put(3, 0)};
    OK(SYSTEM(.name = "first", .run = disturb, .context = entities));
    OK(SYSTEM(.name = "second", .run = disturb, .context = entities));
    OK(tide_step(world, 1));
    cr_assert_str_eq(notes(), "3 2 3 3");
    cr_assert_eq(count_near(ORIGIN, 5), 5);
}

// Each entity that is asked goes to the back, where a search that followed it would meet it again.
static bool push_back(tide_entity entity, void *context) {
    tide_edit(world, entity, Pos)->x += 1000;
    cr_assert_neq(nearest_to(ORIGIN), entity);
    cr_assert_eq(tide_get(world, entity, Pos)->x, (float)(1000 + (*(int *)context)++));
    cr_assert_eq(tide_step(world, 1), TIDE_BUSY);
    return false;
}

Test(search, accept_is_asked_about_the_positions_that_the_search_began_with) {
    tide_entity entity = 0;
    int asked = 0;
    for (int i = 100; i-- > 0;) put((float)i, 0);
    cr_assert_eq(tide_query_nearest(placed, ORIGIN, HUGE_VAL, push_back, &asked, &entity), TIDE_ABSENT);
    cr_assert_eq(asked, 100);
}

static void count_neighbors(tide_batch *batch) {
    tide_found own = {0};
    for (size_t row = 0; row < batch->count; row++) {
        const Pos *pos = (const Pos *)batch->columns[0] + row;
        if (tide_query_near(placed, (tide_point){pos->x, pos->y, 0}, 1, &own) != TIDE_OK)
            tide_batch_fail(batch, "%s", "the search failed");
        ((Hp *)batch->columns[1])[row].n = (int32_t)own.count;
    }
    tide_found_free(&own);
}

static void spread_out(tide_batch *batch) {
    for (size_t row = 0; row < batch->count; row++) ((Pos *)batch->columns[0])[row].y *= 2;
}

static tide_status search_once(const tide_run *run) {
    (void)run;
    return tide_query_near(placed, ORIGIN, 0, &found);
}

Test(search, workers_search_what_they_do_not_write) {
    close_world();
    world = tide_world_new(&(tide_world_desc){.types = &small_game, .threads = 3});
    placed = query_at_pos();
    tide_entity middle = put(50, 20);
    for (int y = 0; y < 50; y++)
        for (int x = 0; x < 100; x++) put((float)x, (float)y);
    OK(SYSTEM(.name = "count", .parallel = true, .each = count_neighbors,
              .query = {TERMS(TERM(READ, Pos), TERM(WRITE, Hp))}));
    OK(SYSTEM(.name = "spread", .parallel = true, .each = spread_out, .query = {TERMS(TERM(WRITE, Pos))}));
    OK(tide_step(world, 1));
    cr_assert_eq(tide_get(world, middle, Hp)->n, 6);
    OK(tide_step(world, 1));
    cr_assert_eq(tide_get(world, middle, Hp)->n, 4);

    tide_query_desc writing = {TERMS(TERM(WRITE, Pos), TERM(WRITE, Hp))};
    OK(SYSTEM(.name = "count", .parallel = true, .each = count_neighbors, .query = writing));
    FAILS(TIDE_FAILED, "the search failed", tide_step(world, 1));
    OK(SYSTEM(.name = "count", .parallel = true, .each = count_neighbors, .query = writing, .run = search_once));
    OK(tide_step(world, 1));
}

Test(search, many_points_find_what_each_would) {
    enum { POINTS = 150 };
    tide_point points[POINTS];
    size_t ends[POINTS];
    tide_found all = {0};
    for (int i = 0; i < 40000; i++) put((float)(i % 199) + (float)(i % 7) * 1e5f, (float)(i % 211));
    for (int i = 0; i < POINTS; i++) points[i] = (tide_point){i + i % 8 * 1e5, i % 50 ? (double)i : (double)NAN, 0};
    OK(tide_query_near_many(placed, points, POINTS, 9, &all, ends));
    cr_assert_gt(all.count, 10 * POINTS);
    for (size_t i = 0, start = 0; i < POINTS; start = ends[i++]) {
        cr_assert_eq(ends[i] - start, count_near(points[i], 9));
        cr_assert(!found.count || !memcmp(all.entities + start, found.entities, found.count * sizeof(tide_entity)));
    }
    FAILS(TIDE_INVALID, "NULL", tide_query_near_many(placed, points, 1, 9, &all, NULL));
    tide_found_free(&all);
}

Test(search, memory_follows_the_entities) {
    const tide_entity *crowd = spawn_crowd(20000);
    for (int i = 0; i < 20000; i++) OK(tide_set(world, crowd[i], Pos, {ldexpf((float)i, i % 100), (float)(i % 7)}));
    size_t before = tide_memory(world, 0);
    cr_assert_neq(nearest_to(ORIGIN), 0);
    cr_assert_lt(tide_memory(world, 0) - before, 200 * 20000);
    for (int i = 100; i < 20000; i++) OK(tide_destroy(world, crowd[i]));
    cr_assert_neq(nearest_to(ORIGIN), 0);
    cr_assert_lt(tide_memory(world, 0), before + 100000);
}
