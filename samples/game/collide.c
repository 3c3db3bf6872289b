// Each body that senses anything searches around itself, as far as the largest body that can be sensed could touch it.
#include "collide.h"

#include "components.h"

#include <tide/tide.h>

#include <stdlib.h>

typedef struct collisions {
    tide_query *bodies;
    tide_found found;
    float largest;
} collisions;

static void find_largest(tide_batch *batch) {
    collisions *self = batch->context;
    const Body *bodies = batch->columns[0];
    for (size_t i = 0; i < batch->count; i++)
        if (bodies[i].is && bodies[i].radius > self->largest) self->largest = bodies[i].radius;
}

static tide_status measure(const tide_run *run) {
    collisions *self = run->context;
    self->largest = 0;
    return tide_query_each(self->bodies, find_largest, self);
}

TIDE_SYSTEM(collide, (read, Position, at), (read, Body, body)) {
    collisions *self = batch->context;
    double farthest = (double)body->radius + self->largest;
    if (!body->senses || !(farthest > 0)) return;
    tide_status status = tide_query_near(self->bodies, (tide_point){at->x, at->y, 0}, farthest, &self->found);
    for (size_t i = 0; status == TIDE_OK && i < self->found.count; i++) {
        tide_entity other = self->found.entities[i];
        const Position *there = tide_get(world, other, Position);
        const Body *its = tide_get(world, other, Body);
        float dx = there->x - at->x, dy = there->y - at->y, reach = its->radius + body->radius;
        if (other != entity && (body->senses & its->is) && dx * dx + dy * dy < reach * reach)
            status = tide_send(world, entity, Contact, {.other = other});
    }
    if (status != TIDE_OK) tide_batch_fail(batch, "%s", tide_error(world));
}

static void release(void *context) {
    collisions *self = context;
    tide_found_free(&self->found);
    free(self);
}

tide_status collide_install(tide_world *world) {
    const tide_term terms[] = {{.type = TIDE_ID(Body)}};
    tide_query *bodies =
        tide_query_new(world, &(tide_query_desc){.terms = terms, .term_count = 1, .at.type = TIDE_ID(Position)});
    collisions *self = bodies ? malloc(sizeof *self) : NULL;
    if (!self) return TIDE_NO_MEMORY;
    *self = (collisions){.bodies = bodies};
    tide_status status =
        tide_add_system(world, collide, .phase = TIDE_PRE_UPDATE, .run = measure, .context = self, .release = release);
    if (status != TIDE_OK) free(self);
    return status;
}
