// Random worlds of random types go through a snapshot and a save, into worlds that know nothing of them.
#include "fixture.h"
#include "random_values.h"

#include <stdlib.h>

enum { TYPES = 5, ENTITIES = 60, CHANGES = 400 };

typedef struct playground {
    generator random;
    tide_type_id types[TYPES];
    tide_entity entities[ENTITIES];
} playground;

static uint64_t seeds(void) {
    const char *factor = getenv("TIDE_LONG");
    return 150 * (factor && *factor ? strtoull(factor, NULL, 10) : 1);
}

static void ignore(tide_batch *batch) { (void)batch; }

// Naming types in a query packs them, and filtering by change makes them keep marks.
static void run_query(playground *self, tide_type_id type) {
    tide_world *world = self->random.world;
    tide_term term = {.type = type, .access = generate_below(&self->random, 3) ? TIDE_READ : TIDE_CHANGED};
    tide_query *query = tide_query_new(world, &(tide_query_desc){.terms = &term, .term_count = 1});
    OK(world, tide_query_each(query, ignore, NULL));
    tide_query_free(query);
}

static void store(playground *self, tide_entity entity, tide_type_id id) {
    tide_world *world = self->random.world;
    const tide_type *type = tide_type_get(world, id);
    void *value = generate_new_value(&self->random, type);
    tide_status status = entity ? tide_set_id(world, entity, id, value) : tide_set_resource_id(world, id, value);
    if (status != TIDE_OK) cr_assert_fail("%s", tide_error(world));
    tide_value_free(type, value);
}

static void change_something(playground *self) {
    generator *random = &self->random;
    tide_world *world = random->world;
    tide_entity *entity = &self->entities[generate_below(random, ENTITIES)];
    tide_type_id type = self->types[generate_below(random, TYPES)];
    if (!tide_alive(world, *entity)) *entity = tide_spawn(world);
    uint64_t roll = generate_below(random, 100);
    if (roll < 55) store(self, *entity, type);
    if (roll >= 55 && roll < 70) (void)tide_remove_id(world, *entity, type);
    if (roll >= 70 && roll < 77) (void)tide_destroy(world, *entity);
    if (roll >= 77 && roll < 87)
        (void)tide_set_parent(world, *entity, self->entities[generate_below(random, ENTITIES)]);
    if (roll >= 87 && roll < 93) (void)tide_set_name(world, *entity, &"abc"[generate_below(random, 4)]);
    if (roll >= 93 && roll < 95) store(self, 0, type);
    if (roll == 95) run_query(self, type);
    if (roll > 95) OK(world, tide_step(world, 0.1));
}

static void build(playground *self, uint64_t seed) {
    *self = (playground){
        .random = {tide_world_new(NULL), seed, .with_any = seed % 3 == 0, .with_transient = seed % 4 == 0}};
    for (size_t i = 0; i < TYPES; i++) self->types[i] = generate_struct(&self->random, (unsigned)(seed % 4) + 1);
    self->random.entities = self->entities;
    self->random.entity_count = ENTITIES;
    for (size_t i = 0; i < CHANGES; i++) change_something(self);
}

// The copy must also go on as the original does.
static void expect_same_future(playground original, tide_world *copy) {
    playground twin = original;
    twin.random.world = copy;
    for (size_t i = 0; i < TYPES; i++)
        twin.types[i] = id_of(copy, tide_type_get(original.random.world, original.types[i])->name);
    original.random.entities = original.entities;
    twin.random.entities = twin.entities;
    for (size_t i = 0; i < CHANGES / 4; i++) {
        change_something(&original);
        change_something(&twin);
    }
    cr_assert_eq(hash_of(copy), hash_of(original.random.world));
}

Test(random_worlds, round_trip_through_a_save) {
    for (uint64_t seed = 1; seed <= seeds(); seed++) {
        playground original;
        build(&original, seed);
        tide_world *world = original.random.world, *copy = tide_world_new(NULL);
        tide_bytes first = save_of(world);
        OK(copy, tide_load_bytes(copy, first.data, first.length, NULL));
        tide_bytes second = save_of(copy);
        cr_assert(first.length == second.length && memcmp(first.data, second.data, first.length) == 0, "seed %d",
                  (int)seed);
        expect_same_contents(world, copy, false);
        expect_same_future(original, copy);
        tide_bytes_free(&first);
        tide_bytes_free(&second);
        tide_world_free(world);
        tide_world_free(copy);
    }
}

Test(random_worlds, round_trip_through_one_reused_snapshot) {
    tide_snapshot *snapshot = NULL;
    for (uint64_t seed = 1; seed <= seeds(); seed++) {
        playground original;
        build(&original, seed);
        tide_world *world = original.random.world, *copy = tide_world_new(NULL);
        OK(world, tide_snapshot_take(world, &snapshot));
        OK(copy, tide_restore(copy, snapshot));
        cr_assert_eq(hash_of(copy), hash_of(world), "seed %d", (int)seed);
        expect_same_contents(world, copy, true);
        tide_world_free(copy);

        playground detour = original;
        for (size_t i = 0; i < CHANGES / 4; i++) change_something(&detour);
        playground twin;
        build(&twin, seed);
        OK(world, tide_restore(world, snapshot));
        expect_same_future(twin, world);
        tide_world_free(twin.random.world);
        tide_world_free(world);
    }
    tide_snapshot_free(snapshot);
}
