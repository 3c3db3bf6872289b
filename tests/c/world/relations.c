#include "failing_allocator.h"

#include <criterion/criterion.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tide/tide.h>

TIDE_STRUCT(Mass, (int32_t, kg));
TIDE_STRUCT((Likes, (relation)), (int32_t, amount, (default, 7)), (tide_string, why));
TIDE_TAG((Needs, (relation), (cascade)));
TIDE_STRUCT((StoredIn, (relation), (exclusive), (cascade)), (int32_t, slot));
TIDE_STRUCT((Near, (relation), (symmetric)), (float, distance));
TIDE_TYPELIST(linked_types, Mass, Likes, Needs, StoredIn, Near);

enum { CROWD = 80 };
static tide_world *world;
static tide_entity e[CROWD];

#define OK(call) cr_assert_eq((call), TIDE_OK, "%s", tide_error(world))

static void open_crowd(void) {
    world = tide_world_new(&(tide_world_desc){.types = &linked_types, .allocator = {allocate, release, NULL}});
    for (int i = 0; i < CROWD; i++) OK(tide_set(world, e[i] = tide_spawn(world), Mass, {i}));
}

static void close_crowd(void) {
    tide_world_free(world);
    cr_assert_eq(held, 0);
}

TestSuite(relations, .init = open_crowd, .fini = close_crowd);

static const char *masses(tide_links links) {
    static char text[400];
    size_t length = 0;
    text[0] = 0;
    for (tide_entity other; (other = tide_links_next(&links));)
        length += (size_t)snprintf(text + length, sizeof text - length, " %d", tide_get(world, other, Mass)->kg);
    return text + (length > 0);
}

Test(relations, links_keep_their_order_and_move_no_component) {
    const Mass *mass = tide_get(world, e[0], Mass);
    OK(tide_link(world, e[0], Likes, e[3]));
    OK(tide_link(world, e[0], Likes, e[1], {2, TIDE_TEXT("kind")}));
    OK(tide_link(world, e[2], Likes, e[1]));
    OK(tide_link(world, e[0], Likes, e[3], *tide_linked(world, e[0], Likes, e[1])));
    tide_edit_link(world, e[2], Likes, e[1])->amount++;
    cr_assert_str_eq(masses(tide_targets(world, e[0], Likes)), "3 1");
    cr_assert_str_eq(masses(tide_sources(world, e[1], Likes)), "0 2");
    cr_assert_str_eq(tide_linked(world, e[0], Likes, e[3])->why.data, "kind");
    cr_assert(tide_linked(world, e[2], Likes, e[1])->amount == 8 && !tide_linked(world, e[1], Likes, e[2]));
    cr_assert(tide_target(world, e[0], Likes) == e[3] && tide_source(world, e[1], Likes) == e[0]);
    OK(tide_unlink(world, e[0], Likes, 0));
    cr_assert_eq(tide_unlink(world, e[0], Likes, e[1]), TIDE_ABSENT);
    cr_assert_eq(tide_get(world, e[0], Mass), mass);
}

Test(relations, mistakes_are_refused) {
    OK(tide_destroy(world, e[1]));
    cr_assert_eq(tide_link(world, e[0], Likes, e[1]), TIDE_INVALID);
    cr_assert_eq(tide_link(world, e[0], Mass, e[2]), TIDE_INVALID);
    cr_assert_eq(tide_set(world, e[0], Likes), TIDE_INVALID);
    cr_assert_eq(tide_link(world, e[0], tide_child_of, e[0]), TIDE_INVALID);
    cr_assert(!tide_linked(world, e[0], Mass, e[2]) && tide_targets(world, e[1], Likes).count == 0);
}

Test(relations, a_walk_outlasts_removals) {
    for (int i = 1; i < CROWD; i++) OK(tide_link(world, e[i], StoredIn, e[0]));
    tide_links items = tide_sources(world, e[0], StoredIn);
    int turn = 1;
    for (tide_entity item; (item = tide_links_next(&items)); turn += 2) {
        cr_assert_eq(item, e[turn]);
        OK(tide_link(world, item, StoredIn, e[1]));
        if (turn + 1 < CROWD) OK(tide_destroy(world, e[turn + 1]));
    }
    cr_assert(turn > CROWD - 1 && !tide_source(world, e[0], StoredIn));
}

Test(relations, a_long_ring_falls_without_recursion) {
    enum { LENGTH = 300000 };
    tide_entity last = e[0];
    for (int i = 0; i < LENGTH; i++) {
        tide_link_desc link = {i % 3 == 0   ? TIDE_ID(Needs)
                               : i % 3 == 1 ? TIDE_ID(StoredIn)
                                            : TIDE_CHILD_OF,
                               last, NULL};
        if (tide_spawn_linked(world, 1, NULL, 0, &link, 1, &last) != TIDE_OK) cr_assert_fail("%s", tide_error(world));
    }
    OK(tide_link(world, e[0], Needs, last));
    OK(tide_destroy(world, e[0]));
    cr_assert_eq(tide_count(world), CROWD - 1);
}

TIDE_SYSTEM(weigh, (read, Mass, mass), (write_via, Mass, total, StoredIn), (without, Needs)) { total->kg += mass->kg; }

TIDE_SYSTEM(inherit, (write, Mass, mass), (optional_read_via, Mass, above, tide_child_of), (with, Likes)) {
    mass->kg = above ? above->kg : -1;
}

Test(relations, typed_systems_reach_through_links) {
    for (int i = 1; i <= 4; i++) OK(tide_link(world, e[i], StoredIn, e[0]));
    OK(tide_link(world, e[4], Needs, e[0]));
    for (int i = 5; i <= 6; i++) OK(tide_link(world, e[i], Likes, e[0]));
    OK(tide_link(world, e[5], tide_child_of, e[0]));
    OK(tide_add_system(world, weigh));
    OK(tide_add_system(world, inherit));
    OK(tide_step(world, 1));
    cr_assert_str_eq(masses(tide_sources(world, e[0], Likes)), "6 -1");
}

Test(relations, commands_link_stand_ins_and_skip_the_dead) {
    tide_commands *commands = tide_commands_new(world);
    tide_entity made = tide_commands_spawn(commands);
    OK(tide_commands_set(commands, made, TIDE_ID(Mass), &(Mass){99}));
    OK(tide_commands_link(commands, e[0], TIDE_ID(Likes), e[1], NULL));
    OK(tide_commands_link(commands, e[0], TIDE_ID(Likes), made, &(Likes){1, TIDE_TEXT("new")}));
    OK(tide_commands_link(commands, e[0], TIDE_ID(Likes), e[2], NULL));
    OK(tide_commands_unlink(commands, e[0], TIDE_ID(Likes), e[1]));
    OK(tide_destroy(world, e[2]));
    OK(tide_commands_apply(commands));
    tide_commands_free(commands);
    cr_assert_str_eq(masses(tide_targets(world, e[0], Likes)), "99");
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

// A call that fails has changed nothing, and works when it is tried again.
#define TWICE(call)                                                                                                    \
    do {                                                                                                               \
        uint64_t before = calls < failing_call ? hash_now() : 0;                                                       \
        tide_status status = (call);                                                                                   \
        if (status == TIDE_OK) break;                                                                                  \
        cr_assert_eq(status, TIDE_NO_MEMORY, "%s", tide_error(world));                                                 \
        cr_assert_eq(hash_now(), before, #call);                                                                       \
        OK(call);                                                                                                      \
    } while (0)

static tide_status still_linked(void *context, tide_world *w, tide_entity source, tide_type_id relation,
                                tide_entity target) {
    (void)context;
    return tide_linked_id(w, source, relation, target) ? TIDE_OK : TIDE_FAILED;
}

static uint64_t scenario(void) {
    Likes why = {1, TIDE_TEXT("a reason")};
    tide_link_desc links[] = {{TIDE_ID(Likes), e[1], &why}, {TIDE_CHILD_OF, e[0], NULL}, {TIDE_ID(Near), e[2], NULL}};
    tide_link_observer_desc observer = {.relation = TIDE_ID(Likes), .on = TIDE_ON_REMOVE, .call = still_linked};
    tide_snapshot *snapshot = NULL;
    tide_bytes save = {0};
    TWICE(tide_observe_links(world, &observer, NULL));
    TWICE(tide_add_system(world, weigh));
    for (int i = 0; i < 36; i++) {
        TWICE(tide_link(world, e[0], Near, e[i]));
        TWICE(tide_link(world, e[1], Near, e[i]));
    }
    for (int i = 0; i < 2; i++) TWICE(tide_link(world, e[0], Likes, e[1], why));
    for (int i = 0; i < 2; i++) TWICE(tide_link(world, e[3], StoredIn, e[i]));
    TWICE(tide_spawn_linked(world, 3, NULL, 0, links, 3, NULL));
    TWICE(tide_clone(world, e[0], NULL));
    TWICE(tide_snapshot_take(world, &snapshot));
    TWICE(tide_unlink(world, e[1], Near, 0));
    TWICE(tide_restore(world, snapshot));
    TWICE(tide_save_bytes(world, &save));
    TWICE(tide_load_bytes(world, save.data, save.length, NULL));
    TWICE(tide_destroy(world, e[1]));
    TWICE(tide_shrink(world));
    tide_snapshot_free(snapshot);
    tide_bytes_free(&save);
    return hash_now();
}

Test(relations, each_allocation_may_fail) {
    calls = 0;
    uint64_t expected = scenario();
    for (size_t total = calls, failing = 1; failing <= total; failing++) {
        close_crowd();
        open_crowd();
        calls = 0;
        failing_call = failing;
        cr_assert_eq(scenario(), expected, "call %zu", failing);
        failing_call = 0;
    }
}

static tide_status append_old_reason(void *context, tide_world *w, tide_entity source, tide_type_id relation,
                                     tide_entity target) {
    (void)relation;
    char *reasons = context;
    size_t used = strlen(reasons);
    snprintf(reasons + used, 32 - used, "%s.", tide_get_old_link(w, source, Likes, target)->why.data);
    return TIDE_OK;
}

Test(relations, replace_observers_get_the_old_value) {
    static char reasons[32];
    tide_link_observer_desc desc = {TIDE_ID(Likes), TIDE_ON_REPLACE, append_old_reason, .context = reasons};
    OK(tide_observe_links(world, &desc, NULL));
    OK(tide_link(world, e[0], Likes, e[1], {1, TIDE_TEXT("wit")}));
    OK(tide_transaction_begin(world));
    OK(tide_link(world, e[0], Likes, e[1], {2, TIDE_TEXT("gold")}));
    OK(tide_transaction_rollback(world));
    cr_assert_str_eq(reasons, "wit.gold.");
    cr_assert_null(tide_get_old_link(world, e[0], Likes, e[1]));
}
