// Worlds, allocators and comparisons for the tests of snapshots, hashes and saves.
#ifndef SERIAL_FIXTURE_H
#define SERIAL_FIXTURE_H

#include "saved_game.h"

#include <criterion/criterion.h>
#include <string.h>

#define OK(world, call) cr_assert((call) == TIDE_OK, "%s: %s", #call, tide_error(world))
#define FAILS(world, call, status, text)                                                                               \
    do {                                                                                                               \
        tide_status got = (call);                                                                                      \
        cr_assert(got == (status) && strstr(tide_error(world), text), "status %d: %s", got, tide_error(world));        \
    } while (0)

// An allocator's books. It fills new memory with `fill`, and refuses the call that brings `countdown` to zero.
typedef struct books {
    size_t bytes, peak, calls, countdown;
    unsigned char fill;
} books;

tide_allocator counting(books *books);

// With the game's types and systems, and nothing in it. `books` may be NULL.
tide_world *new_game(books *books);

// The same game, with its types declared in another order among others.
tide_world *new_shuffled_game(void);

// Adds a hero with a value of every kind and two children, and `crowd` others, and stops with changes pending.
void start_game(tide_world *world, size_t crowd);
tide_world *started_game(size_t crowd);

// Steps, and returns a digest of the score, the number of entities and the hash in each frame.
uint64_t play(tide_world *world, int frames);

uint64_t hash_of(tide_world *world);
tide_bytes save_of(tide_world *world);
tide_snapshot *snapshot_of(tide_world *world);
tide_type_id declare_struct(tide_world *world, const char *name, const tide_field_desc *fields, size_t count);

#define DECLARE(world, name, ...)                                                                                      \
    declare_struct(world, name, (tide_field_desc[]){__VA_ARGS__},                                                      \
                   sizeof((tide_field_desc[]){__VA_ARGS__}) / sizeof(tide_field_desc))
#define FIELD(field_name, ...)                                                                                         \
    { .name = field_name, .type.id = __VA_ARGS__ }

// A number at a path such as "Hero.pair[1]", or with entity zero in a resource.
double number_at(tide_world *world, tide_entity entity, const char *path);
void set_number(tide_world *world, tide_entity entity, const char *path, double number);

// Saves `from` and loads that into `to`.
tide_status transfer(tide_world *to, tide_world *from, tide_bytes *dropped);

// Compares entities, values, names, the tree and resources without the help of a hash. Values that hold an `any` or
// a transient field are compared only with `whole`.
void expect_same_contents(tide_world *a, tide_world *b, bool whole);

#endif
