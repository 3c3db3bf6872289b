// Taking a query's first or nearest entity again and again, while each allocation fails in turn.
#include "small_game.h"

#include <math.h>

enum { QUEUED = 400, TAKEN = 200 };

static struct {
    size_t calls, failing_call, bytes;
    bool may_fail;
} memory;

static void *allocate_or_fail(void *context, size_t size, size_t align) {
    (void)context;
    if (memory.may_fail && ++memory.calls == memory.failing_call) return NULL;
    memory.bytes += size;
    return aligned_alloc(align, (size + align - 1) / align * align);
}

static void release_counted(void *context, void *block, size_t size, size_t align) {
    (void)context, (void)align;
    memory.bytes -= size;
    free(block);
}

static tide_entity queued[QUEUED];

// Long labels are too large for the world's slabs, so that the order's copies come from the allocator.
static void set_rank(tide_entity entity, int rank) {
    char text[2000] = {(char)(rank / 100), (char)(rank % 100)};
    OK(tide_set(world, entity, Label, {{text, rank % 50 ? 2 : sizeof text}}));
}

static void starve(void (*play)(void)) {
    for (memory.failing_call = 1; memory.failing_call == 1 || memory.calls + 1 >= memory.failing_call;
         memory.failing_call++) {
        world = tide_world_new(
            &(tide_world_desc){.types = &small_game, .allocator = {allocate_or_fail, release_counted, NULL}});
        for (int i = 0; i < QUEUED; i++) {
            OK(tide_set(world, queued[i] = tide_spawn(world), Pos, {(float)i, 0}));
            set_rank(queued[i], i);
        }
        memory.calls = 0;
        play();
        tide_world_free(world);
        cr_assert_eq(memory.bytes, 0);
    }
    cr_assert_gt(memory.failing_call, 5);
}

// A call that fails must work the second time.
#define STARVED(call)                                                                                                  \
    do {                                                                                                               \
        memory.may_fail = true;                                                                                        \
        tide_status status = (call);                                                                                   \
        memory.may_fail = false;                                                                                       \
        if (status == TIDE_NO_MEMORY) status = (call);                                                                 \
        if (status != TIDE_OK) cr_assert_fail("%s", tide_error(world));                                                \
    } while (0)

static void requeue_firsts(void) {
    tide_query *query =
        tide_query_new(world, &(tide_query_desc){.order = &(tide_order)TIDE_ASCENDING(Label, text), .order_count = 1});
    for (int i = 0; i < TAKEN; i++) {
        tide_entity first = 0;
        size_t count = 0;
        STARVED(tide_query_entities(query, &first, 1, &count));
        cr_assert_eq(first, queued[i]);
        set_rank(first, QUEUED + i);
    }
}

Test(queues, the_first_survives_any_failed_allocation) { starve(requeue_firsts); }

static tide_status freeze_nearest(const tide_run *run) {
    for (int i = 0; i < TAKEN; i++) {
        tide_entity nearest = 0;
        STARVED(tide_query_nearest(run->context, (tide_point){0, 0, 0}, HUGE_VAL, NULL, NULL, &nearest));
        cr_assert_eq(nearest, queued[i]);
        OK(tide_set(world, nearest, Frozen));
    }
    return TIDE_OK;
}

static void freeze_in_a_turn(void) {
    tide_query *query =
        tide_query_new(world, &(tide_query_desc){TERMS(TERM(WITHOUT, Frozen)), .at.type = TIDE_ID(Pos)});
    OK(SYSTEM(.name = "freeze", .run = freeze_nearest, .context = query));
    OK(tide_step(world, 1));
}

Test(queues, the_nearest_survives_any_failed_allocation) { starve(freeze_in_a_turn); }
