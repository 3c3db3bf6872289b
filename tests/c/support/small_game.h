// A few types, a world that has them, and short ways to ask about it: what the core's tests share.
#ifndef SMALL_GAME_H
#define SMALL_GAME_H

#include <criterion/criterion.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tide/tide.h>

TIDE_STRUCT(Hp, (int32_t, n, (default, 100)));
TIDE_STRUCT(Pos, (float, x), (float, y));
TIDE_STRUCT(Label, (tide_string, text));
TIDE_LIST(Entities, tide_entity);
TIDE_STRUCT(Link, (tide_entity, to), (Entities, all));
TIDE_STRUCT(Hit, (int32_t, n));
TIDE_TAG(Frozen);
TIDE_TYPELIST(small_game, Hp, Pos, Label, Link, Hit, Frozen);

#define OK(call) cr_assert_eq((call), TIDE_OK, "%s", tide_error(world))
#define FAILS(status, text, call)                                                                                      \
    do {                                                                                                               \
        cr_assert_eq((call), status, "%s", tide_error(world));                                                         \
        cr_assert_not_null(strstr(tide_error(world), text), "the message is: %s", tide_error(world));                  \
    } while (0)

#define TERMS(...)                                                                                                     \
    .terms = (tide_term[]){__VA_ARGS__}, .term_count = sizeof((tide_term[]){__VA_ARGS__}) / sizeof(tide_term)
#define TERM(how, T)                                                                                                   \
    { .type = TIDE_ID(T), .access = TIDE_##how }
#define QUERY(...) tide_query_new(world, &(tide_query_desc){TERMS(__VA_ARGS__)})
#define SYSTEM(...) tide_system_declare(world, &(tide_system_desc){__VA_ARGS__}, NULL)
#define OBSERVE(T, change, ...)                                                                                        \
    tide_observe(world, &(tide_observer_desc){.type = TIDE_ID(T), .on = TIDE_ON_##change, .call = __VA_ARGS__}, NULL)

// Criterion runs each test in a process of its own.
extern tide_world *world;
void open_world(void);
void close_world(void);

tide_entity spawn_hp(int32_t n);

// Entities whose Hp counts from zero. The array lasts until the next call.
const tide_entity *spawn_crowd(size_t count);

size_t count_of(tide_query *query);

// Runs the query and returns how many entities it visited.
size_t visit_all(tide_query *query);

// Notes are joined with spaces, and reading them empties them.
void note(const char *format, ...) TIDE_PRINTF(1);
const char *notes(void);
void note_warning(void *context, const char *message);

#endif
