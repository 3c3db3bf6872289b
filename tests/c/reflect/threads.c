// Values may be copied and destroyed on worker threads, as command buffers do.
#include "type_fixture.h"

#include <tide/any.h>

TestSuite(threads, .fini = close_world);

static void copy_and_destroy(tide_batch *batch) {
    const tide_type *any = tide_type_get(batch->world, TIDE_ANY);
    for (size_t row = 0; row < batch->count; row++) {
        tide_any copy;
        tide_value_copy(any, &copy, (const tide_any *)batch->columns[0] + row);
        tide_value_destroy(any, &copy);
    }
}

Test(threads, workers_keep_count_of_an_any_that_their_entities_share) {
    enum { ENTITIES = 100000 };
    world = tide_world_new(&(tide_world_desc){.threads = 4});
    tide_type_id bag = STRUCT("Bag", FIELD("items", TIDE_ANY));
    tide_any shared = {0};
    OK(tide_any_set_data(type_of(TIDE_ANY), &shared, &(char){TIDE_DATA_TRUE}, 1));
    OK(tide_spawn_many(world, ENTITIES, &(tide_component){bag, &shared}, 1, NULL));
    tide_system_desc system = {.name = "copy", .each = copy_and_destroy, .parallel = true};
    system.query = (tide_query_desc){.terms = &(tide_term){.type = bag}, .term_count = 1};
    OK(tide_system_declare(world, &system, NULL));
    for (int frame = 0; frame < 10; frame++) OK(tide_step(world, 1));
    CHECK(shared.box->references == ENTITIES + 1);
    tide_value_destroy(type_of(TIDE_ANY), &shared);
}
