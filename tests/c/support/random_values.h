// Seeded random types and values, for property tests. The same seed and options give the same ones in any world.
#ifndef RANDOM_VALUES_H
#define RANDOM_VALUES_H

#include <tide/tide.h>
#include <tide/value.h>

// Set `world`, `seed` and any options, and leave the rest zero.
typedef struct generator {
    tide_world *world;
    uint64_t seed;
    bool with_any;               // fields of type any, holding plain data
    bool with_transient;         // some fields are transient
    bool text_only;              // strings are UTF-8
    const tide_entity *entities; // that entity values are drawn from, besides zero
    size_t entity_count;
    unsigned types; // how many it has named: T1, T2 and so on
} generator;

// In [0, bound).
uint64_t generate_below(generator *self, uint64_t bound);

// Declare a scripted type of any kind but opaque, and a struct, nested at most `depth` deep. Some fields have defaults.
tide_type_id generate_type(generator *self, unsigned depth);
tide_type_id generate_struct(generator *self, unsigned depth);

// Writes over a constructed value. Numbers favour their extremes, and floats include NaN, infinities and -0.0.
void generate_value(generator *self, const tide_type *type, void *value);

// The same, as a value for tide_value_free.
void *generate_new_value(generator *self, const tide_type *type);

#endif
