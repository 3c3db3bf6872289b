// A long mixed simulation, whose hash is the same on every platform and for any number of threads.
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <tide/tide.h>

// It changes whenever the iteration order or the hash does, which a release may.
static const uint64_t GOLDEN = 0xAB9E039C037816BFU;

enum { FRAMES = 400, POPULATION = 12000 };

TIDE_STRUCT(Position, (float, x), (float, y));
TIDE_STRUCT(Velocity, (float, x), (float, y));
TIDE_STRUCT(Health, (int32_t, hp, (default, 40)), (tide_string, cause));
TIDE_STRUCT(Hit, (int8_t, amount));
TIDE_STRUCT(Tally, (uint64_t, order), (int32_t, deaths));
TIDE_TAG(Stunned);
TIDE_TYPELIST(game, Position, Velocity, Health, Hit, Tally, Stunned);

static void tally(tide_world *world, tide_entity entity) {
    Tally *total = tide_edit_resource(world, Tally);
    total->order = total->order * 31 + entity;
}

static tide_status populate(const tide_run *run) {
    tide_world *world = run->world;
    for (tide_entity last = 0; tide_count(world) < POPULATION;) {
        tide_entity entity = tide_spawn(world);
        float x = (float)tide_random(world), y = (float)tide_random(world);
        tide_set(world, entity, Position, {x * 200 - 100, y * 200 - 100});
        if (tide_random_range(world, 0, 9) > 0) tide_set(world, entity, Velocity, {y, x});
        if (tide_random_range(world, 0, 3) > 0) tide_set(world, entity, Health);
        if (tide_random_range(world, 0, 19) == 0) tide_set_parent(world, entity, last);
        last = entity;
    }
    return TIDE_OK;
}

TIDE_SYSTEM(steer, (read, Position, p), (write, Velocity, v), (without, Stunned)) {
    float distance = sqrtf(p->x * p->x + p->y * p->y) + 1;
    v->x -= p->x / distance * 60 * (float)dt;
    v->y -= p->y / distance * 60 * (float)dt;
}

TIDE_SYSTEM(move, (write, Position, p), (read, Velocity, v)) {
    p->x += v->x * (float)dt;
    p->y += v->y * (float)dt;
    if (p->x * p->x + p->y * p->y > 25) return;
    tide_commands *commands = tide_batch_commands(batch);
    tide_entity spark = tide_commands_spawn(commands);
    tide_commands_set(commands, spark, TIDE_ID(Health), &(Health){1, TIDE_TEXT("spark")});
    tide_commands_set(commands, entity, TIDE_ID(Stunned), NULL);
}

TIDE_SYSTEM(strike, (with, Health)) {
    if (tide_random_range(world, 0, 99) < 4) tide_send(world, entity, Hit, {(int8_t)tide_random_range(world, -3, 20)});
}

TIDE_SYSTEM(suffer, (write, Health, health)) { health->hp -= ((const Hit *)batch->event)->amount; }

TIDE_SYSTEM(reap, (read, Health, health), (changed, Health)) {
    tally(world, entity);
    if (health->hp <= 0) tide_destroy(world, entity);
}

TIDE_SYSTEM(recover, (with, Stunned)) {
    tally(world, entity);
    tide_remove(world, entity, Stunned);
}

static tide_status mourn(void *context, tide_world *world, tide_entity entity, tide_type_id type) {
    (void)context, (void)type;
    tide_edit_resource(world, Tally)->deaths++;
    tally(world, entity);
    return TIDE_OK;
}

static bool simulate(tide_world *world, uint64_t *hash) {
    if (tide_set_resource(world, Tally) ||
        tide_system_declare(world, &(tide_system_desc){.name = "populate", .run = populate}, NULL) ||
        tide_add_system(world, steer, .parallel = true, .phase = TIDE_FIXED_UPDATE) ||
        tide_add_system(world, move, .parallel = true) || tide_add_system(world, strike) ||
        tide_add_system(world, suffer, .on = TIDE_ID(Hit)) || tide_add_system(world, reap) ||
        tide_add_system(world, recover, .every = 0.25, .query.parents_first = true) ||
        tide_observe(world, &(tide_observer_desc){.type = TIDE_ID(Health), .on = TIDE_ON_REMOVE, .call = mourn}, NULL))
        return false;
    for (int frame = 0; frame < FRAMES; frame++)
        if (tide_step(world, 0.02) != TIDE_OK) return false;
    return tide_hash(world, hash) == TIDE_OK;
}

int main(void) {
    static const unsigned threads[] = {1, 2, 8};
    int failures = 0;
    for (size_t i = 0; i < sizeof threads / sizeof *threads; i++) {
        uint64_t hash = 0;
        tide_world *world = tide_world_new(&(tide_world_desc){.types = &game, .threads = threads[i]});
        if (!world) return 1;
        if (simulate(world, &hash)) {
            printf("%u threads: %" PRId32 " deaths, hash 0x%016" PRIX64 "\n", threads[i],
                   tide_get_resource(world, Tally)->deaths, hash);
        } else {
            puts(tide_error(world));
        }
        failures += hash != GOLDEN;
        tide_world_free(world);
    }
    if (failures) printf("expected the hash 0x%016" PRIX64 "\n", GOLDEN);
    return failures > 0;
}
