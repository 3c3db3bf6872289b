// Searches agree with a scan of every entity, in what they find and in its order, as a world changes at random and as
// allocations fail.
#include "small_game.h"

#include <math.h>

TIDE_STRUCT(Flat, (double, x), (double, y));
TIDE_STRUCT(Deep, (double, x), (double, y), (double, z));
TIDE_TAG(Hidden);
TIDE_TYPELIST(model_types, Flat, Deep, Hidden);

enum { POPULATION = 1500, SHAPES = 6 };

static struct {
    uint64_t random;
    unsigned shape;
    bool deep;
    tide_type_id type;
    tide_query *query;
    tide_entity entities[POPULATION];
    tide_found found;
    size_t calls, failing_call, failures;
    bool may_fail;
} model;

static void close_model(void) {
    tide_found_free(&model.found);
    close_world();
}

TestSuite(search_model, .fini = close_model);

static unsigned roll_below(unsigned bound) {
    model.random = model.random * 6364136223846793005u + 1442695040888963407u;
    return (unsigned)(model.random >> 33) % bound;
}

// Even, in tight clumps, mostly on one spot, on a lattice, over all magnitudes, or any of those.
static double roll_coordinate(unsigned shape, unsigned clump) {
    double unit = roll_below(1 << 20) / (double)(1 << 19) - 1;
    if (shape == 0) return unit * 100;
    if (shape == 1) return clump * 1e6 + ldexp(unit, -(int)clump);
    if (shape == 2) return clump ? 7 : unit;
    if (shape == 3) return floor(unit * 6);
    return roll_below(200) ? ldexp(unit, (int)roll_below(2098) - 1074) : unit / 0.0;
}

static tide_point roll_point(void) {
    unsigned shape = model.shape == SHAPES - 1 ? roll_below(SHAPES - 1) : model.shape, clump = roll_below(12);
    double x = roll_coordinate(shape, clump), y = roll_coordinate(shape, clump);
    return (tide_point){x, y, model.deep ? roll_coordinate(shape, clump) : 0};
}

static void change(tide_entity *entity) {
    tide_point to = roll_point();
    unsigned how = roll_below(8);
    if (how == 0 || !tide_alive(world, *entity)) {
        tide_destroy(world, *entity);
        OK(tide_spawn_many(world, 1, &(tide_component){model.type, &to}, 1, entity));
    } else if (how == 1) {
        if (tide_remove(world, *entity, Hidden) == TIDE_ABSENT) OK(tide_set(world, *entity, Hidden));
    } else if (how == 2) {
        tide_remove_id(world, *entity, model.type);
    } else if (how < 6 && tide_has_id(world, *entity, model.type)) {
        memcpy(tide_edit_id(world, *entity, model.type), &to, model.deep ? sizeof(Deep) : sizeof(Flat));
    } else {
        OK(tide_set_id(world, *entity, model.type, &to));
    }
}

// False if no search should find the entity.
static bool position_of(tide_entity entity, tide_point *at) {
    const void *value = tide_get_id(world, entity, model.type);
    *at = (tide_point){0, 0, 0};
    if (value) memcpy(at, value, model.deep ? sizeof(Deep) : sizeof(Flat));
    return value && !tide_has(world, entity, Hidden) && isfinite(at->x) && isfinite(at->y) && isfinite(at->z);
}

static double squared(tide_point a, tide_point b) {
    return (a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y) + (a.z - b.z) * (a.z - b.z);
}

// A search that runs out of memory works when it is tried again.
#define SEARCH(call)                                                                                                   \
    for (tide_status status = TIDE_NO_MEMORY; status == TIDE_NO_MEMORY;) {                                             \
        model.may_fail = true;                                                                                         \
        status = (call);                                                                                               \
        model.may_fail = false;                                                                                        \
        model.failures += status == TIDE_NO_MEMORY;                                                                    \
        if (status > TIDE_ABSENT && status != TIDE_NO_MEMORY) cr_assert_fail("%s", tide_error(world));                 \
    }

static void check_region(tide_point a, const tide_point *b, double radius) {
    SEARCH(b ? tide_query_inside(model.query, a, *b, &model.found)
             : tide_query_near(model.query, a, radius, &model.found))
    size_t count = 0, wrong = 0;
    tide_point at;
    for (tide_entity entity = 0; (entity = tide_entity_next(world, entity));) {
        if (!position_of(entity, &at)) continue;
        if (b ? at.x >= a.x && at.x <= b->x && at.y >= a.y && at.y <= b->y && at.z >= a.z && at.z <= b->z
              : squared(at, a) <= radius * radius)
            wrong += count >= model.found.count || model.found.entities[count++] != entity;
    }
    cr_assert(!wrong && count == model.found.count, "shape %u, at %g, %g within %g", model.shape, a.x, a.y, radius);
}

static bool is_chosen(tide_entity entity, void *context) { return entity % *(unsigned *)context == 0; }

static void check_nearest(tide_point point, double radius) {
    unsigned one_in = 1u << 3 * roll_below(4);
    tide_entity got = 0, best = 0;
    double least = radius * radius;
    tide_point at;
    SEARCH(tide_query_nearest(model.query, point, radius, one_in > 1 ? is_chosen : NULL, &one_in, &got))
    for (tide_entity entity = 0; (entity = tide_entity_next(world, entity));) {
        if (!position_of(entity, &at) || !is_chosen(entity, &one_in)) continue;
        if (!(squared(at, point) < least || (squared(at, point) == least && (!best || entity < best)))) continue;
        least = squared(at, point);
        best = entity;
    }
    cr_assert_eq(got, best, "shape %u, at %g, %g within %g", model.shape, point.x, point.y, radius);
}

static void *allocate_or_fail(void *context, size_t size, size_t align) {
    (void)context;
    if (model.may_fail && ++model.calls == model.failing_call) return NULL;
    return aligned_alloc(align, (size + align - 1) / align * align);
}

static void release_memory(void *context, void *memory, size_t size, size_t align) {
    (void)context, (void)size, (void)align;
    free(memory);
}

static void play_model(unsigned seed, int rounds) {
    world = tide_world_new(
        &(tide_world_desc){.types = &model_types, .allocator = {allocate_or_fail, release_memory, NULL}});
    model.random = seed;
    model.shape = seed % SHAPES;
    model.deep = seed / SHAPES % 2;
    model.type = model.deep ? TIDE_ID(Deep) : TIDE_ID(Flat);
    model.query = tide_query_new(world, &(tide_query_desc){TERMS(TERM(WITHOUT, Hidden)), .at.type = model.type});
    model.found = (tide_found){0};
    memset(model.entities, 0, sizeof model.entities);
    for (int i = 0; i < POPULATION; i++) change(&model.entities[i]);
    for (int round = 0; round < rounds; round++) {
        static const unsigned changes[] = {0, 1, 3, 20, 40, 200, 40, 2000};
        unsigned among = roll_below(3) ? POPULATION : 30;
        for (unsigned left = changes[roll_below(8)]; left--;) change(&model.entities[roll_below(among)]);
        if (!roll_below(6)) OK(tide_pack(world));
        tide_point point = roll_point(), other = roll_point();
        double radius = !roll_below(8) ? HUGE_VAL : ldexp(sqrt(squared(point, other)), -(int)roll_below(6));
        if (isnan(radius) || !roll_below(8)) radius = 0;
        check_region(point, NULL, radius);
        check_nearest(point, radius);
        check_region((tide_point){fmin(point.x, other.x), fmin(point.y, other.y), fmin(point.z, other.z)},
                     &(tide_point){fmax(point.x, other.x), fmax(point.y, other.y), fmax(point.z, other.z)}, 0);
    }
    close_model();
}

Test(search_model, searches_agree_with_a_scan) {
    const char *longer = getenv("TIDE_LONG");
    unsigned seeds = 2 * SHAPES * (longer ? (unsigned)strtoul(longer, NULL, 10) : 1);
    for (unsigned seed = 0; seed < seeds; seed++) play_model(seed, 80);
}

Test(search_model, any_allocation_may_fail) {
    for (model.failing_call = 1; model.failing_call == 1 || model.calls >= model.failing_call; model.failing_call++) {
        model.calls = 0;
        play_model(SHAPES - 1, 12);
    }
    cr_assert_gt(model.failures, 10);
}
