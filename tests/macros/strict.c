// Uses every macro. It is only compiled: as strict C11 and as C++17, by each compiler at hand.
#include "game.h"

#include <assert.h>

TIDE_TYPELIST(game, Position, Velocity, Frozen, Burning, Health, Hit);

static_assert(TIDE_COUNT(game) == 6, "count");
static_assert(TIDE_CONTAINS(game, Frozen) && !TIDE_CONTAINS(game, Monster), "contains");
static_assert(TIDE_INDEX(game, Position) == 0 && TIDE_INDEX(game, Frozen) == 2, "index");
static_assert(TIDE_ID(Velocity) == TIDE_FIRST_TYPE + 1, "id");
static_assert(TIDE_MASK(game, Position, Frozen) == 5 && sizeof TIDE_MASK(game, Hit) == 1, "mask");
static_assert(sizeof(TIDE_MASK_TYPE(game)) == 1, "mask type");
static_assert(Element_poison == 6 && Moves_dig == 4 && Shape_box == 1, "constants");
static_assert(sizeof(Wide) == 64, "alignment");

// Lists on both sides of each size of mask.
#define EIGHT(m, x) m(x##0) m(x##1) m(x##2) m(x##3) m(x##4) m(x##5) m(x##6) m(x##7)
#define SIXTY_FOUR(m, x)                                                                                               \
    EIGHT(m, x##0)                                                                                                     \
    EIGHT(m, x##1) EIGHT(m, x##2) EIGHT(m, x##3) EIGHT(m, x##4) EIGHT(m, x##5) EIGHT(m, x##6) EIGHT(m, x##7)
#define DECLARE(T) TIDE_TAG(T);
#define LISTED(T) , T
#define TYPELIST(...) TIDE_TYPELIST(__VA_ARGS__)
SIXTY_FOUR(DECLARE, A)
SIXTY_FOUR(DECLARE, B)
SIXTY_FOUR(DECLARE, C)
SIXTY_FOUR(DECLARE, D)

#define CHECK_MASK(bytes, last, ...)                                                                                   \
    {                                                                                                                  \
        TYPELIST(list __VA_ARGS__);                                                                                    \
        static_assert(sizeof TIDE_MASK(list, last) == (bytes), "size");                                                \
        static_assert(TIDE_MASK(list, last) == (uint64_t)1 << (TIDE_COUNT(list) - 1), "top bit");                      \
    }

void check_sizes(void) {
    CHECK_MASK(1, A07, EIGHT(LISTED, A0))
    CHECK_MASK(2, B00, EIGHT(LISTED, A0), B00)
    CHECK_MASK(2, A17, EIGHT(LISTED, A0) EIGHT(LISTED, A1))
    CHECK_MASK(4, B00, EIGHT(LISTED, A0) EIGHT(LISTED, A1), B00)
    CHECK_MASK(4, A37, EIGHT(LISTED, A0) EIGHT(LISTED, A1) EIGHT(LISTED, A2) EIGHT(LISTED, A3))
    CHECK_MASK(8, B00, EIGHT(LISTED, A0) EIGHT(LISTED, A1) EIGHT(LISTED, A2) EIGHT(LISTED, A3), B00)
    CHECK_MASK(8, A77, SIXTY_FOUR(LISTED, A))
    TYPELIST(longest SIXTY_FOUR(LISTED, A) SIXTY_FOUR(LISTED, B) SIXTY_FOUR(LISTED, C) SIXTY_FOUR(LISTED, D));
    static_assert(TIDE_COUNT(longest) == 256 && TIDE_ID(D77) == TIDE_FIRST_TYPE + 255, "longest");
}

TIDE_SYSTEM(move, (write, Position, p), (read, Velocity, v)) {
    p->x += v->x * (float)dt;
    p->y += v->y * (float)dt;
}

TIDE_SYSTEM(every_term, (without, Frozen), (optional_read, Velocity, v), (any_of, Burning), (optional_write, Health, h),
            (with, Position), (changed, Position), (added, Monster)) {
    if (v && h) tide_destroy(world, entity);
}

TIDE_SYSTEM(never_added, (with, Frozen)) {}

TIDE_STRUCT((Holds, (relation), (exclusive), (cascade)), (int, hand));
TIDE_TAG((Beside, (relation), (symmetric)));

TIDE_SYSTEM(every_via, (read_via, Position, p, Holds), (write_via, Velocity, v, tide_child_of), (with, tide_child_of),
            (optional_read_via, Hit, hit, Beside), (optional_write_via, Health, h, Beside)) {
    if (hit && h) v->x = p->x;
}

bool use_links(tide_world *world, tide_entity a, tide_entity b) {
    TIDE_TYPELIST(relations, Holds, Beside);
    tide_add_system(world, every_via);
    tide_link(world, a, tide_child_of, b);
    tide_link(world, a, Holds, b, {1});
    tide_edit_link(world, a, Holds, b)->hand = tide_linked(world, a, Holds, b)->hand + 1;
    tide_unlink(world, tide_source(world, b, Holds), Beside, tide_target(world, a, Holds));
    return tide_targets(world, a, Beside).count == tide_sources(world, a, tide_child_of).count;
}

TIDE_FUNCTION(void, quit) {}
TIDE_FUNCTION(unsigned int, shove, (write, Position, p), (read, Velocity, v), (unsigned int, times), (bool, twice)) {
    p->x += v->x;
    return twice ? 2 * times : times;
}

bool use(tide_world *world, tide_entity entity, Position here, Position there) {
    switch (tide_type_find(world, "Position")) {
    case TIDE_ID(Position): break;
    default: return false;
    }
    tide_add_system(world, move);
    tide_add_system(world, every_term, .phase = TIDE_RENDER, .query.parents_first = true);
    tide_add_system(world, move, .after = TIDE_NAMES("every_term", "other"), .before = TIDE_NAMES("last"));
    tide_add_function(world, quit, .kind = TIDE_EFFECT);
    tide_add_function(world, shove);
    tide_lookup positions = tide_lookup_of(world, Position);
    if (!tide_lookup_get(&positions, entity, Position)) return false;
    tide_set(world, entity, Velocity, {2, 0});
    tide_set(world, entity, Position, entity ? here : there);
    tide_set(world, entity, Frozen);
    tide_edit(world, entity, Position)->x = tide_get(world, entity, Velocity)->x;
    tide_set_resource(world, Health, {1, entity});
    tide_set_resource(world, Health);
    tide_edit_resource(world, Health)->hp = tide_get_resource(world, Health)->hp + 1;
    tide_send(world, entity, Hit, {3});
    for (const Health *health = tide_get(world, entity, Health); health; health = NULL) tide_send(world, 0, Hit);
    return tide_has(world, entity, Frozen) && tide_remove(world, entity, Frozen) == tide_remove_resource(world, Health);
}
