// Random changes, some of them made by observers, with monitors, disabling and changed_any held against a naive model.
#include "small_game.h"

TestSuite(query_model, .fini = close_world);

enum { SLOTS = 4096, CROWD = 20, MONITORS = 9, MOST_TERMS = 4 };

typedef struct mirror {
    tide_term terms[MOST_TERMS];
    size_t count;
    bool disabled;
    tide_query *query;
    tide_entity in[SLOTS]; // as its observers have heard
} mirror;

static mirror mirrors[MONITORS];
static tide_type_id likes, wed;
static uint64_t seed;
static int fuel;       // how many more changes observers may make
static size_t crossed; // how many calls they have had
static tide_entity changed[SLOTS];

static uint32_t roll(uint32_t below) {
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(seed >> 33) % below;
}

static uint32_t slot_of(tide_entity entity) {
    cr_assert_lt((uint32_t)entity, SLOTS);
    return (uint32_t)entity;
}

static tide_entity pick(void) {
    tide_entity entity = tide_entity_next(world, 0);
    for (uint32_t skipped = tide_count(world) ? roll((uint32_t)tide_count(world)) : 0; skipped; skipped--)
        entity = tide_entity_next(world, entity);
    return entity;
}

static bool has(tide_entity entity, tide_type_id type) {
    return tide_has_id(world, entity, type) || tide_target_id(world, entity, type);
}

static bool is_shown(tide_entity entity) {
    for (; entity; entity = tide_parent(world, entity))
        if (tide_disabled_itself(world, entity)) return false;
    return true;
}

static bool belongs(const mirror *m, tide_entity entity) {
    int any = -1;
    for (const tide_term *term = m->terms; term < m->terms + m->count; term++) {
        if (term->access == TIDE_ANY_OF)
            any = any == 1 || has(entity, term->type);
        else if (has(entity, term->type) == (term->access == TIDE_WITHOUT))
            return false;
    }
    return any && (m->disabled || is_shown(entity));
}

// A change may be refused, as a cycle or a change to a dying entity is.
static bool went(tide_status status) {
    cr_assert(status <= TIDE_INVALID, "%s", tide_error(world));
    return status == TIDE_OK;
}

static void touch(tide_entity entity) { changed[slot_of(entity)] = entity; }

static void spawn_some(tide_entity other) {
    tide_component parts[] = {{TIDE_ID(Frozen), NULL}, {TIDE_ID(Pos), NULL}, {TIDE_ID(Hp), NULL}};
    tide_link_desc link = {(tide_type_id[]){likes, wed, TIDE_CHILD_OF}[roll(3)], other, NULL};
    tide_entity made[2];
    size_t first = roll(3);
    if (!roll(8))
        tide_spawn(world);
    else if (other && !roll(4))
        went(tide_clone(world, other, NULL));
    else
        went(tide_spawn_linked(world, 1 + roll(2), parts + first, roll(4 - (uint32_t)first), &link, other && roll(2),
                               made));
}

static void change_something(tide_entity a) {
    static const tide_type_id components[] = {TIDE_ID(Hp), TIDE_ID(Pos), TIDE_ID(Frozen)};
    tide_entity b = pick();
    tide_type_id type = components[roll(3)], relation = roll(2) ? likes : wed;
    switch (tide_count(world) < CROWD / 2 ? 0 : roll(13)) {
    case 0:
    case 1:
        if (tide_count(world) < CROWD) spawn_some(b);
        break;
    case 2: went(tide_destroy(world, a)); break;
    case 3:
        if (went(tide_set_id(world, a, type, NULL)) && type == TIDE_ID(Hp) && tide_alive(world, a)) touch(a);
        break;
    case 4:
        if (went(tide_remove_id(world, a, type)) && type == TIDE_ID(Hp) && tide_alive(world, a)) touch(a);
        break;
    case 5: went(tide_set_many(world, a, (tide_component[]){{TIDE_ID(Pos), NULL}, {TIDE_ID(Frozen), NULL}}, 2)); break;
    case 6:
        if (went(tide_link_id(world, a, relation, b, NULL)) && relation == likes && tide_alive(world, a)) touch(a);
        break;
    case 7: went(tide_unlink_id(world, a, relation, roll(2) ? 0 : tide_target_id(world, a, relation))); break;
    case 8: went(tide_disable(world, a)); break;
    case 9:
    case 10: went(tide_enable(world, a)); break;
    default: went(tide_set_parent(world, a, roll(3) ? b : 0));
    }
}

static void meddle(tide_entity entity) {
    if (fuel <= 0 || roll(3)) return;
    fuel--;
    change_something(roll(3) ? entity : pick());
}

static tide_status on_enter(void *context, tide_world *w, tide_entity entity) {
    mirror *m = context;
    cr_assert(tide_alive(w, entity) && belongs(m, entity) && !m->in[slot_of(entity)], "monitor %td", m - mirrors);
    m->in[slot_of(entity)] = entity;
    crossed++;
    meddle(entity);
    return TIDE_OK;
}

static tide_status on_exit_query(void *context, tide_world *w, tide_entity entity) {
    mirror *m = context;
    cr_assert(tide_alive(w, entity) && m->in[slot_of(entity)] == entity, "monitor %td", m - mirrors);
    m->in[slot_of(entity)] = 0;
    meddle(entity);
    return TIDE_OK;
}

static tide_status on_component(void *context, tide_world *w, tide_entity entity, tide_type_id type) {
    (void)context, (void)w, (void)type;
    meddle(entity);
    return TIDE_OK;
}

static tide_status on_link(void *context, tide_world *w, tide_entity source, tide_type_id relation,
                           tide_entity target) {
    (void)context, (void)w, (void)relation;
    meddle(roll(2) ? source : target);
    return TIDE_OK;
}

static void observe_others(void) {
    for (tide_change on = TIDE_ON_ADD; on <= TIDE_ON_REMOVE; on++) {
        OK(tide_observe(world, &(tide_observer_desc){.type = TIDE_ID(Hp) + roll(2), .on = on, .call = on_component},
                        NULL));
        tide_type_id relation = (tide_type_id[]){likes, wed, TIDE_CHILD_OF}[roll(3)];
        OK(tide_observe_links(world, &(tide_link_observer_desc){.relation = relation, .on = on, .call = on_link},
                              NULL));
    }
}

static void open_mirror(mirror *m) {
    static const tide_access accesses[] = {TIDE_WITH, TIDE_WITH, TIDE_WITHOUT, TIDE_ANY_OF};
    const tide_type_id types[] = {TIDE_ID(Hp), TIDE_ID(Pos), TIDE_ID(Frozen), likes, wed, TIDE_CHILD_OF};
    memset(m, 0, sizeof *m);
    m->count = roll(MOST_TERMS);
    m->disabled = !roll(4);
    for (size_t i = 0; i < m->count; i++) m->terms[i] = (tide_term){types[roll(6)], .access = accesses[roll(4)]};
    // Two mirrors of one query would be told in turn, and the second may never hear of what the first undoes.
    m->terms[m->count++] = (tide_term){.access = TIDE_WITHOUT};
    char name[] = {'U', (char)('a' + (m - mirrors)), '\0'};
    OK(tide_type_declare(world, &(tide_type_desc){.name = name}, &m->terms[m->count - 1].type));
    m->query = tide_query_new(world, &(tide_query_desc){m->terms, m->count, .disabled = m->disabled});
    for (uint32_t i = 0, first = roll(2); i < 2; i++) {
        bool enters = i == first;
        tide_query_observer_desc desc = {m->query, enters ? TIDE_ON_ENTER : TIDE_ON_EXIT,
                                         enters ? on_enter : on_exit_query, .context = m};
        OK(tide_observe_query(world, &desc, NULL));
    }
}

static void check_mirrors(void) {
    for (mirror *m = mirrors; m < mirrors + MONITORS; m++) {
        size_t members = 0, heard = 0, listed = 0;
        tide_entity entities[SLOTS];
        for (tide_entity entity = 0; (entity = tide_entity_next(world, entity));) {
            cr_assert_eq(tide_enabled(world, entity), is_shown(entity));
            cr_assert_eq(m->in[slot_of(entity)] == entity, belongs(m, entity), "monitor %td", m - mirrors);
            members += belongs(m, entity);
        }
        for (size_t slot = 0; slot < 256; slot++) heard += m->in[slot] != 0;
        OK(tide_query_entities(m->query, entities, SLOTS, &listed));
        for (size_t i = 0; i < listed; i++) cr_assert(belongs(m, entities[i]));
        cr_assert(heard == members && listed == members && count_of(m->query) == members);
    }
}

static uint64_t digest_of_likes(tide_entity entity) {
    uint64_t digest = entity;
    tide_links all = tide_targets_id(world, entity, likes);
    for (tide_entity target; (target = tide_links_next(&all));) digest = digest * 31 + target;
    return digest;
}

// With no observer meddling, an entity has changed if a call says so, if it is new, or if its targets differ.
static void check_changes(tide_query *query) {
    static tide_entity before[SLOTS];
    static uint64_t digests[SLOTS];
    OK(tide_query_consume(query));
    memset(before, 0, sizeof before);
    memset(changed, 0, sizeof changed);
    for (uint32_t rounds = 1 + roll(4); rounds; rounds--) {
        for (tide_entity e = 0; (e = tide_entity_next(world, e));) {
            before[slot_of(e)] = e;
            digests[slot_of(e)] = digest_of_likes(e);
        }
        change_something(pick());
        for (tide_entity e = 0; (e = tide_entity_next(world, e));)
            if (before[slot_of(e)] == e ? digests[slot_of(e)] != digest_of_likes(e)
                                        : has(e, TIDE_ID(Hp)) || has(e, likes))
                touch(e);
        if (roll(2)) OK(tide_pack(world));
    }
    tide_bytes save = {0};
    uint64_t hash = 0, loaded = 0;
    if (!roll(3)) {
        OK(tide_hash(world, &hash));
        OK(tide_save_bytes(world, &save));
        OK(tide_load_bytes(world, save.data, save.length, NULL));
        OK(tide_hash(world, &loaded));
        cr_assert_eq(hash, loaded);
        tide_bytes_free(&save);
    }
    size_t expected = 0, listed = 0;
    tide_entity entities[SLOTS];
    for (tide_entity e = 0; (e = tide_entity_next(world, e));) expected += changed[slot_of(e)] == e && is_shown(e);
    OK(tide_query_entities(query, entities, SLOTS, &listed));
    cr_assert_eq(listed, expected);
    for (size_t i = 0; i < listed; i++) cr_assert_eq(changed[slot_of(entities[i])], entities[i]);
}

Test(query_model, monitors_disabling_and_changes_agree_with_a_model) {
    const char *longer = getenv("TIDE_LONG");
    for (uint64_t round = 0; round < 40 * (longer ? strtoull(longer, NULL, 10) : 1); round++) {
        seed = round;
        open_world();
        OK(tide_type_declare(world, &(tide_type_desc){.name = "Likes", .attributes.relation = true}, &likes));
        tide_attributes pairs = {.relation = true, .symmetric = true, .exclusive = true};
        OK(tide_type_declare(world, &(tide_type_desc){.name = "Wed", .attributes = pairs}, &wed));
        for (size_t i = 0; i < MONITORS; i++) {
            if (round % 2 && i == MONITORS / 2) observe_others();
            open_mirror(&mirrors[i]);
        }
        tide_query *changes = QUERY(TERM(CHANGED_ANY, Hp), {.type = likes, .access = TIDE_CHANGED_ANY});
        for (int step = 0; step < 120; step++) {
            fuel = 0;
            if (step % 4 == 0) {
                check_changes(changes);
            } else if (step % 30 == 1) {
                OK(tide_transaction_begin(world));
                for (int i = 0; i < 6; i++) change_something(pick());
                OK(tide_transaction_rollback(world));
            } else {
                fuel = 6;
                change_something(pick());
            }
            check_mirrors();
        }
        close_world();
    }
    cr_assert_gt(crossed, 1000);
}
