// Random operations, inside nested loops and systems and across packing, against a naive model.
#include "random_values.h"
#include "small_game.h"

enum { TYPES = 5, OBSERVED = 3, TAG = 4, MOST = 4000, QUERIES = 8, MOST_EVENTS = 1 << 15, DEEPEST = 3 };

// Criterion's own assertions are slow even when they hold.
#define CHECK(condition)                                                                                               \
    do {                                                                                                               \
        if (!(condition)) cr_assert_fail("seed %d: %s; %s", seed, #condition, tide_error(world));                      \
    } while (0)

typedef struct body {
    tide_entity id;
    long changed[TYPES], added[TYPES];
    int32_t value[TYPES];
    int parent; // -1 for none
    bool alive, has[TYPES];
} body;

typedef struct search {
    tide_query *query;
    tide_term terms[4]; // the first is the column
    size_t term_count;
    bool parents_first, running;
    long since;
} search;

// Fixed at its start: which bodies it may visit, and which of them it has, or need not since they were out for a while.
typedef struct loop {
    search *search;
    bool due[MOST], visited[MOST], excused[MOST];
} loop;

static int seed, body_count, depth, sent_count, heard_count[2];
static generator dice;
static tide_type_id types[TYPES];
static body bodies[MOST];
static search searches[QUERIES];
static loop loops[DEEPEST];
static long now, expected_calls[3], calls[3];
static tide_entity sent[MOST_EVENTS];

static int roll(int bound) { return (int)generate_below(&dice, (uint64_t)bound); }

static bool matches(const search *s, const body *b, bool with_changes) {
    bool wants_any = false, has_any = false, all = b->alive;
    for (const tide_term *term = s->terms; term < s->terms + s->term_count; term++) {
        int t = (int)(term->type - types[0]);
        if (term->access == TIDE_ANY_OF) {
            wants_any = true;
            has_any |= b->has[t];
        } else if (term->access != TIDE_OPTIONAL_READ) {
            all &= b->has[t] == (term->access != TIDE_WITHOUT);
        }
        if (with_changes && term->access == TIDE_CHANGED) all &= b->changed[t] > s->since;
        if (with_changes && term->access == TIDE_ADDED) all &= b->added[t] > s->since;
    }
    return all && (has_any || !wants_any);
}

static void note_change(int index) {
    for (int i = 0; i < depth; i++) loops[i].excused[index] |= !matches(loops[i].search, &bodies[index], false);
}

static void model_set(body *b, int t, int32_t value) {
    if (t == OBSERVED) expected_calls[b->has[t] ? TIDE_ON_REPLACE : TIDE_ON_ADD]++;
    if (!b->has[t]) b->added[t] = now;
    b->has[t] = true;
    b->value[t] = value;
    b->changed[t] = now;
}

static void model_destroy(int index) {
    for (int i = 0; i < body_count; i++)
        if (bodies[i].alive && bodies[i].parent == index) model_destroy(i);
    expected_calls[TIDE_ON_REMOVE] += bodies[index].has[OBSERVED];
    bodies[index].alive = false;
    note_change(index);
}

static void spawn(void) {
    tide_entity ids[200];
    tide_component parts[TYPES];
    int32_t value = roll(1000);
    size_t count = roll(20) ? 1 : (size_t)roll(200), part_count = 0;
    if (body_count + (int)count > MOST) return;
    for (int t = 0; t < TYPES; t++)
        if (roll(2)) parts[part_count++] = (tide_component){types[t], &value};
    CHECK(tide_spawn_many(world, count, parts, part_count, ids) == TIDE_OK);
    for (size_t i = 0; i < count; i++) {
        body *b = &bodies[body_count++];
        *b = (body){.id = ids[i], .alive = true, .parent = -1};
        for (size_t p = 0; p < part_count; p++) model_set(b, (int)(parts[p].type - types[0]), value);
    }
}

static void reparent(int child, int parent) {
    bool cycle = false;
    for (int at = parent; at >= 0; at = bodies[at].parent) cycle |= at == child;
    bool allowed = bodies[child].alive && bodies[parent].alive && !cycle;
    CHECK(tide_set_parent(world, bodies[child].id, bodies[parent].id) == (allowed ? TIDE_OK : TIDE_INVALID));
    if (allowed) bodies[child].parent = parent;
}

static void run_loop(search *s);

static void operate(int index) {
    body *b = &bodies[index];
    int t = roll(TYPES), choice = roll(100);
    int32_t value = roll(1000);
    if (choice < 12) {
        spawn();
    } else if (choice < 45) {
        CHECK(tide_set_id(world, b->id, types[t], &value) == (b->alive ? TIDE_OK : TIDE_INVALID));
        if (b->alive) model_set(b, t, value);
    } else if (choice < 68) {
        bool had = b->alive && b->has[t];
        CHECK(tide_remove_id(world, b->id, types[t]) == (had ? TIDE_OK : TIDE_ABSENT));
        expected_calls[TIDE_ON_REMOVE] += had && t == OBSERVED;
        b->has[t] = false;
    } else if (choice < 78) {
        CHECK(tide_destroy(world, b->id) == (b->alive ? TIDE_OK : TIDE_ABSENT));
        if (b->alive) model_destroy(index);
    } else if (choice < 86) {
        CHECK(!tide_edit_id(world, b->id, types[t]) == !(b->alive && b->has[t]));
        b->changed[t] = now;
    } else if (choice < 92) {
        reparent(index, roll(body_count));
    } else if (choice < 96 && sent_count < MOST_EVENTS) {
        CHECK(tide_send(world, b->id, Hit, {sent_count}) == TIDE_OK);
        sent[sent_count++] = b->id;
    } else if (depth < DEEPEST && roll(depth ? 8 : 1) == 0) {
        run_loop(&searches[roll(QUERIES)]);
    }
    note_change(index);
}

static int index_of(tide_entity entity) {
    int index = body_count - 1;
    while (index >= 0 && bodies[index].id != entity) index--;
    CHECK(index >= 0);
    return index;
}

static void visit(tide_batch *batch) {
    loop *l = batch->context;
    int t = (int)(l->search->terms[0].type - types[0]);
    size_t row = 0;
    for (; row < batch->limit; row++) {
        int index = index_of(batch->entities[row]);
        const body *b = &bodies[index];
        CHECK(l->due[index] && !l->visited[index] && matches(l->search, b, false));
        CHECK(!batch->columns[0] == !b->has[t]);
        CHECK(!batch->columns[0] || ((const int32_t *)batch->columns[0])[row] == b->value[t]);
        l->visited[index] = true;
        if (roll(12) == 0) operate(roll(3) ? roll(body_count) : index);
        if (roll(2)) tide_batch_resume(batch, row + 1);
    }
    batch->done = row;
}

static void check_list(search *s, const loop *l, size_t expected) {
    static tide_entity listed[MOST];
    bool seen[MOST] = {0};
    size_t count = 0;
    CHECK(count_of(s->query) == expected);
    CHECK(tide_query_entities(s->query, listed, MOST, &count) == TIDE_OK && count == expected);
    for (size_t i = 0; i < count && s->parents_first; i++) {
        int index = index_of(listed[i]);
        for (int at = bodies[index].parent; at >= 0; at = bodies[at].parent) CHECK(!l->due[at] || seen[at]);
        seen[index] = true;
    }
}

static void run_loop(search *s) {
    if (s->running) return;
    loop *l = &loops[depth++];
    size_t expected = 0;
    memset(l, 0, sizeof *l);
    l->search = s;
    for (int i = 0; i < body_count; i++) expected += l->due[i] = matches(s, &bodies[i], true);
    check_list(s, l, expected);
    s->running = true;
    CHECK(tide_query_each(s->query, visit, l) == TIDE_OK);
    s->running = false;
    s->since = now++;
    for (int i = 0; i < MOST; i++) CHECK(!l->due[i] || l->visited[i] || l->excused[i]);
    depth--;
}

static void check_everything(void) {
    size_t alive = 0;
    for (const body *b = bodies; b < bodies + body_count; b++) {
        alive += b->alive;
        CHECK(tide_alive(world, b->id) == b->alive);
        CHECK(tide_parent(world, b->id) == (b->alive && b->parent >= 0 ? bodies[b->parent].id : 0));
        for (int t = 0; t < TYPES; t++) {
            const int32_t *value = tide_get_id(world, b->id, types[t]);
            CHECK(!!value == (b->alive && b->has[t]) && !!value == tide_has_id(world, b->id, types[t]));
            CHECK(!value || t == TAG || *value == b->value[t]);
        }
    }
    CHECK(tide_count(world) == alive && memcmp(calls, expected_calls, sizeof calls) == 0);
}

static tide_status observe(void *count, tide_world *w, tide_entity entity, tide_type_id type) {
    CHECK(tide_get_id(w, entity, type));
    ++*(long *)count;
    return TIDE_OK;
}

static tide_status hear(const tide_run *run) {
    int *heard = run->context;
    CHECK(((const Hit *)run->event)->n == *heard && run->target == sent[*heard]);
    ++*heard;
    return TIDE_OK;
}

static tide_status play(const tide_run *run) {
    (void)run;
    for (int i = roll(10); i > 0; i--) operate(roll(body_count));
    return TIDE_OK;
}

static void declare(void) {
    static const tide_access filters[] = {TIDE_WITH, TIDE_WITHOUT, TIDE_ANY_OF, TIDE_CHANGED, TIDE_ADDED};
    tide_field_desc field = {.name = "n", .type.id = TIDE_I32};
    for (int t = 0; t < TYPES; t++) {
        char name[] = {(char)('A' + t), 0};
        OK(tide_type_declare(world, &(tide_type_desc){.name = name, .fields = &field, .field_count = t != TAG},
                             &types[t]));
    }
    for (search *s = searches; s < searches + QUERIES; s++) {
        *s = (search){.term_count = 1 + (size_t)roll(3), .parents_first = roll(5) == 0};
        s->terms[0] = (tide_term){.type = types[roll(TAG)], .access = roll(4) ? TIDE_READ : TIDE_OPTIONAL_READ};
        for (size_t i = 1; i < s->term_count; i++)
            s->terms[i] = (tide_term){.type = types[roll(TYPES)], .access = filters[roll(5)]};
        s->query = tide_query_new(
            world,
            &(tide_query_desc){.terms = s->terms, .term_count = s->term_count, .parents_first = s->parents_first});
    }
    for (int on = 0; on < 3 && seed % 2; on++)
        OK(tide_observe(world, &(tide_observer_desc){types[OBSERVED], on, observe, &calls[on], NULL}, NULL));
    OK(SYSTEM(.name = "early", .on = TIDE_ID(Hit), .run = hear, .context = &heard_count[0]));
    OK(SYSTEM(.name = "play", .run = play));
    OK(SYSTEM(.name = "late", .on = TIDE_ID(Hit), .run = hear, .context = &heard_count[1]));
}

static void between_operations(void) {
    int choice = roll(40), sent_before = sent_count;
    if (choice == 0) OK(tide_pack(world));
    if (choice == 1) OK(tide_shrink(world));
    if (choice == 2) {
        OK(tide_step(world, 1));
        CHECK(heard_count[0] == sent_before && heard_count[1] == sent_count);
    }
    if (choice == 3) {
        tide_snapshot *snapshot = NULL;
        OK(tide_snapshot_take(world, &snapshot));
        OK(tide_restore(world, snapshot));
        tide_snapshot_free(snapshot);
    }
    if (seed % 2 == 0) memcpy(calls, expected_calls, sizeof calls);
    if (choice < 5) check_everything();
}

Test(model, the_world_agrees_with_a_naive_one) {
    const char *factor = getenv("TIDE_LONG");
    for (seed = 1; seed <= 12 * (factor ? strtol(factor, NULL, 10) : 1); seed++) {
        open_world();
        dice = (generator){.seed = (uint64_t)seed};
        body_count = sent_count = heard_count[0] = heard_count[1] = 0;
        now = 1;
        declare();
        while (!body_count) spawn();
        for (int i = 0; i < 500; i++) {
            operate(roll(body_count));
            between_operations();
        }
        close_world();
    }
}
