#include "small_game.h"

#include <stdarg.h>

tide_world *world;
static tide_entity *crowd;
static char written[4096], taken[sizeof written];

void open_world(void) {
    world = tide_world_new(&(tide_world_desc){.types = &small_game});
    cr_assert_not_null(world);
}

void close_world(void) {
    tide_world_free(world);
    free(crowd);
    world = NULL;
    crowd = NULL;
}

tide_entity spawn_hp(int32_t n) {
    tide_entity entity = tide_spawn(world);
    OK(tide_set(world, entity, Hp, {n}));
    return entity;
}

const tide_entity *spawn_crowd(size_t count) {
    free(crowd);
    crowd = calloc(count, sizeof *crowd);
    OK(tide_spawn_many(world, count, &(tide_component){TIDE_ID(Hp), NULL}, 1, crowd));
    for (size_t i = 0; i < count; i++) tide_edit(world, crowd[i], Hp)->n = (int32_t)i;
    return crowd;
}

size_t count_of(tide_query *query) {
    size_t count = 0;
    OK(tide_query_count(query, &count));
    return count;
}

static void add_count(tide_batch *batch) { *(size_t *)batch->context += batch->count; }

size_t visit_all(tide_query *query) {
    size_t count = 0;
    OK(tide_query_each(query, add_count, &count));
    return count;
}

void note(const char *format, ...) {
    size_t length = strlen(written);
    if (length && length < sizeof written - 1) written[length++] = ' ';
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(written + length, sizeof written - length, format, arguments);
    va_end(arguments);
}

const char *notes(void) {
    memcpy(taken, written, sizeof taken);
    written[0] = '\0';
    return taken;
}

void note_warning(void *context, const char *message) {
    (void)context;
    note("[%s]", message);
}
