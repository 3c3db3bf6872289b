// Few bodies sense anything, so each that does is tried against all the others.
#include "collide.h"

#include "components.h"

#include <tide/tide.h>

typedef struct sensor {
    tide_entity entity;
    const Position *at;
    const Body *body;
} sensor;

static void send_contacts(tide_batch *batch) {
    const sensor *self = batch->context;
    const Position *positions = batch->columns[0];
    const Body *bodies = batch->columns[1];
    for (size_t i = 0; i < batch->count; i++) {
        if (!(self->body->senses & bodies[i].is) || batch->entities[i] == self->entity) continue;
        float dx = positions[i].x - self->at->x, dy = positions[i].y - self->at->y;
        float reach = bodies[i].radius + self->body->radius;
        if (dx * dx + dy * dy < reach * reach &&
            tide_send(batch->world, self->entity, Contact, {.other = batch->entities[i]}) != TIDE_OK)
            tide_batch_fail(batch, "%s", tide_error(batch->world));
    }
}

TIDE_SYSTEM(collide, (read, Position, at), (read, Body, body)) {
    tide_query *others = batch->context;
    if (body->senses && tide_query_each(others, send_contacts, &(sensor){entity, at, body}) != TIDE_OK)
        tide_batch_fail(batch, "%s", tide_error(world));
}

tide_status collide_install(tide_world *world) {
    const tide_term terms[] = {{.type = TIDE_ID(Position)}, {.type = TIDE_ID(Body)}};
    tide_query *others = tide_query_new(world, &(tide_query_desc){.terms = terms, .term_count = 2});
    return others ? tide_add_system(world, collide, .phase = TIDE_PRE_UPDATE, .context = others) : TIDE_NO_MEMORY;
}
