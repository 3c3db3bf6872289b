// What adding a field to a million entities costs.
#include "bench.h"

#include <tide/tide.h>

enum { ENTITIES = 1000000 };

typedef struct point {
    float x, y;
} point;

typedef struct scene {
    tide_world *world;
    tide_type_id type;
    tide_query *query;
    bool in_transaction;
    point *raw;
} scene;

static void require(const scene *self, tide_status status) {
    if (status == TIDE_OK) return;
    (void)fprintf(stderr, "%s\n", tide_error(self->world));
    exit(1);
}

static void declare_position(scene *self, size_t field_count) {
    static const float one = 1;
    static const tide_field_desc fields[] = {{.name = "x", .type.id = TIDE_F32},
                                             {.name = "y", .type.id = TIDE_F32},
                                             {.name = "z", .type.id = TIDE_F32, .default_value = &one}};
    tide_type_desc desc = {.name = "Position", .scripted = true, .fields = fields, .field_count = field_count};
    require(self, tide_type_declare(self->world, &desc, &self->type));
}

static void add_last_fields(tide_batch *batch) {
    const scene *self = tide_attached(batch->world, batch->world);
    size_t width = tide_type_get(batch->world, self->type)->field_count;
    for (size_t i = 0; i < batch->count; i++)
        *(uint64_t *)batch->context += (uint64_t)((const float *)batch->columns[0])[i * width + width - 1];
}

static uint64_t world_sum(void *context) {
    scene *self = context;
    uint64_t sum = 0;
    require(self, tide_query_each(self->query, add_last_fields, &sum));
    return sum;
}

static void open_world(void *context) {
    scene *self = context;
    self->world = tide_world_new(NULL);
    require(self, tide_attach(self->world, self->world, self, NULL));
    declare_position(self, 2);
    self->query =
        tide_query_new(self->world, &(tide_query_desc){.terms = &(tide_term){.type = self->type}, .term_count = 1});
    world_sum(self);
    require(self, tide_spawn_many(self->world, ENTITIES, &(tide_component){self->type, NULL}, 1, NULL));
    require(self, tide_pack(self->world));
}

static void add_field(void *context) {
    scene *self = context;
    if (self->in_transaction) require(self, tide_transaction_begin(self->world));
    declare_position(self, 3);
    if (self->in_transaction) require(self, tide_transaction_commit(self->world));
}

static void close_world(void *context) { tide_world_free(((scene *)context)->world); }

static void clear_raw(void *context) { memset(((scene *)context)->raw, 0, ENTITIES * sizeof(point)); }

static void raw_pass(void *context) {
    point *raw = ((scene *)context)->raw;
    for (size_t i = 0; i < ENTITIES; i++) {
        raw[i].x += 1;
        raw[i].y += 1;
    }
}

static uint64_t raw_sum(void *context) {
    uint64_t sum = 0;
    for (size_t i = 0; i < ENTITIES; i++) sum += (uint64_t)((scene *)context)->raw[i].y;
    return sum;
}

int main(void) {
    scene self = {.raw = malloc(ENTITIES * sizeof(point))};
    if (!self.raw) return 1;
    for (int i = 0; i < 2; i++) {
        self.in_transaction = i;
        bench_run(&(bench_row){.name = i ? "add a field in a transaction, 1M" : "add a field, 1M",
                               .items = ENTITIES,
                               .sides = {{"Tide", open_world, add_field, world_sum, close_world, &self, 0},
                                         {"raw pass", clear_raw, raw_pass, raw_sum, NULL, &self, 30}}});
    }
    free(self.raw);
    return 0;
}
