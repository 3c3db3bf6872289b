// Over random types and values, copy, move, compare, hash, remap, convert and destroy agree with one another.
#include "random_values.h"
#include "type_fixture.h"

TYPE_SUITE(property);

static bool alike(const tide_type *type, const void *a, const void *b) {
    return tide_value_equal(type, a, b) && tide_value_equal(type, b, a) &&
           tide_value_hash(type, a) == tide_value_hash(type, b);
}

static void renew_if_crowded(generator *random) {
    if (random->types < 5000) return;
    close_world();
    open_world();
    random->world = world;
    random->types = 0;
}

static tide_entity mirror(void *context, tide_entity entity) {
    ++*(size_t *)context;
    return 100 - entity;
}

static void check_value(generator *random, const tide_type *type) {
    void *value = generate_new_value(random, type), *other = generate_new_value(random, type);
    void *copy = tide_value_new(type, value);
    CHECK(copy && alike(type, value, copy));
    bool same = tide_value_equal(type, value, other);
    CHECK(same == tide_value_equal(type, other, value));
    CHECK(type->has_any || same == (tide_value_hash(type, value) == tide_value_hash(type, other)));

    size_t there = 0, back = 0;
    OK(tide_value_remap(type, copy, mirror, &there));
    OK(tide_value_remap(type, copy, mirror, &back));
    CHECK(there == back && alike(type, value, copy));

    uint64_t hash = tide_value_hash(type, other);
    AFTER_EACH_FAILURE(tide_value_assign(type, other, type, copy)) { CHECK(tide_value_hash(type, other) == hash); }
    tide_value_destroy(type, copy);
    tide_value_move(type, copy, other);
    OK(tide_value_construct(type, other));
    CHECK(alike(type, value, copy));

    hash = tide_value_hash(type, value);
    generate_value(random, type, copy);
    CHECK(tide_value_hash(type, value) == hash);
    tide_value_free(type, value);
    tide_value_free(type, other);
    tide_value_free(type, copy);
}

Test(property, operations_on_values_are_consistent) {
    const tide_entity entities[] = {1, 2, 3};
    generator random = {.world = world, .seed = 1, .with_any = true, .entities = entities, .entity_count = 3};
    for (int round = 0; round < rounds(600); round++) {
        renew_if_crowded(&random);
        const tide_type *type = type_of(generate_struct(&random, 4));
        size_t live = metered.live;
        for (int i = 0; i < 3; i++) check_value(&random, type);
        CHECK(metered.live == live);
    }
}

// The generator names all fields and members alike, so random types have much in common.
Test(property, conversion_between_any_two_types_succeeds_or_changes_nothing) {
    generator random = {.world = world, .seed = 2};
    int converted = 0;
    for (int round = 0; round < rounds(6000); round++) {
        renew_if_crowded(&random);
        const tide_type *to = type_of(generate_type(&random, 3)), *from = type_of(generate_type(&random, 3));
        void *target = generate_new_value(&random, to), *source = generate_new_value(&random, from);
        void *before = tide_value_new(to, target);
        tide_status status = tide_value_assign(to, target, from, source);
        if (status == TIDE_OK) {
            converted++;
            AFTER_EACH_FAILURE(tide_value_assign(to, before, from, source)) {}
        } else {
            CHECK(status == TIDE_INVALID && strstr(tide_error(world), "cannot hold"));
        }
        CHECK(alike(to, target, before));
        tide_value_free(to, target);
        tide_value_free(to, before);
        tide_value_free(from, source);
    }
    CHECK(converted > 300);
}
