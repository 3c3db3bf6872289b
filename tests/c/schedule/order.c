// The order of systems and observers as declarations come and go, and tide_rearrange.
#include "small_game.h"

TestSuite(order, .init = open_world, .fini = close_world);

static tide_status say(const tide_run *run) {
    note("%s", (const char *)run->context);
    return TIDE_OK;
}

static tide_status hear(void *context, tide_world *observed, tide_entity entity, tide_type_id type) {
    (void)observed, (void)entity, (void)type;
    note("%s", (const char *)context);
    return TIDE_OK;
}

static tide_system system_named(char *name) {
    OK(SYSTEM(.name = name, .context = name, .run = say));
    return tide_system_find(world, name);
}

static tide_observer observer_named(char *name) {
    tide_observer handle = 0;
    OK(tide_observe(world, &(tide_observer_desc){.type = TIDE_ID(Hp), .call = hear, .context = name}, &handle));
    return handle;
}

Test(order, rearranging_moves_declarations_back_to_a_place) {
    system_named("first");
    observer_named("first");
    tide_serial place = tide_serial_next(world);
    tide_system a = system_named("a"), gone = system_named("gone");
    system_named("last");
    observer_named("last");
    tide_system b = system_named("b");
    tide_observer x = observer_named("x"), y = observer_named("y");
    OK(tide_system_remove(world, gone));
    tide_placement list[] = {{b, place}, {y, place}, {gone, place}, {a, place}, {x, place}};
    OK(tide_rearrange(world, list, 5));
    system_named("later");
    OK(tide_step(world, 1));
    cr_assert_str_eq(notes(), "first b a last later");
    spawn_hp(1);
    cr_assert_str_eq(notes(), "first y x last");

    FAILS(TIDE_INVALID, "no place 999", tide_rearrange(world, &(tide_placement){a, 999}, 1));
    OK(tide_transaction_begin(world));
    FAILS(TIDE_BUSY, "transaction", tide_rearrange(world, list, 5));
}

enum { COUNT = 9 };

// What has been declared: each system's phase, or -1, and a bit for each name in its `after` and `before`.
typedef struct model {
    int phase[COUNT];
    unsigned after[COUNT], before[COUNT];
} model;

static char *const NAMES[COUNT] = {"0", "1", "2", "3", "4", "5", "6", "7", "8"};

static bool must_follow(const model *m, int later, int earlier) {
    return m->phase[later] >= 0 && m->phase[earlier] >= 0 &&
           (m->after[later] >> earlier & 1 || m->before[earlier] >> later & 1);
}

static bool has_order(const model *m) {
    bool follows[COUNT][COUNT];
    for (int i = 0; i < COUNT * COUNT; i++) follows[i / COUNT][i % COUNT] = must_follow(m, i / COUNT, i % COUNT);
    for (int k = 0; k < COUNT; k++)
        for (int i = 0; i < COUNT; i++)
            for (int j = 0; j < COUNT; j++) follows[i][j] |= follows[i][k] && follows[k][j];
    for (int i = 0; i < COUNT; i++)
        for (int j = 0; j < COUNT; j++)
            if (follows[i][j] && (i == j || m->phase[i] < m->phase[j])) return false;
    return true;
}

static unsigned roll(uint64_t *seed, unsigned sides) {
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (unsigned)(*seed >> 33) % sides;
}

static unsigned pick_names(uint64_t *seed, const char **names) {
    unsigned bits = 0;
    for (int i = 0; i < COUNT; i++) {
        if (roll(seed, 10)) continue;
        bits |= 1U << i;
        *names++ = NAMES[i];
    }
    *names = NULL;
    return bits;
}

static void change_one(model *m, uint64_t *seed, bool strict) {
    unsigned i = roll(seed, COUNT);
    if (!roll(seed, 4)) {
        cr_assert_eq(tide_system_remove(world, tide_system_find(world, NAMES[i])),
                     m->phase[i] < 0 ? TIDE_ABSENT : TIDE_OK);
        m->phase[i] = -1;
        return;
    }
    const char *after[COUNT + 1], *before[COUNT + 1];
    model next = *m;
    next.phase[i] = !roll(seed, 8);
    next.after[i] = pick_names(seed, after);
    next.before[i] = pick_names(seed, before);
    bool accepted = SYSTEM(.name = NAMES[i], .run = say, .after = after, .before = before,
                           .phase = next.phase[i] ? TIDE_POST_UPDATE : TIDE_UPDATE) == TIDE_OK;
    if (strict || has_order(&next)) cr_assert_eq(accepted, has_order(&next));
    if (accepted) *m = next;
}

static void check_order(const model *m) {
    unsigned seen = 0;
    tide_system_info info;
    for (tide_system s = 0; (s = tide_system_next(world, s)) && tide_system_get(world, s, &info);) {
        int i = info.name[0] - '0';
        for (int j = 0; j < COUNT; j++) cr_assert(!must_follow(m, i, j) || seen >> j & 1);
        seen |= 1U << i;
    }
    for (int i = 0; i < COUNT; i++) cr_assert_eq(seen >> i & 1, m->phase[i] >= 0);
}

Test(order, exactly_the_declarations_that_leave_no_order_are_refused) {
    model m = {.phase = {-1, -1, -1, -1, -1, -1, -1, -1, -1}};
    uint64_t seed = 1;
    for (int round = 0; round < 1500; round++) {
        change_one(&m, &seed, true);
        check_order(&m);
        model inside = m;
        OK(tide_transaction_begin(world));
        for (unsigned left = roll(&seed, 4); left; left--) change_one(&inside, &seed, false);
        bool commits = roll(&seed, 2);
        if (commits) cr_assert_eq(tide_transaction_commit(world) == TIDE_OK, has_order(&inside));
        if (commits && has_order(&inside)) {
            m = inside;
        } else {
            OK(tide_transaction_rollback(world));
        }
        check_order(&m);
    }
}
