// Cutting parts loose (see part.h) from the values that a store or a list's method is about to overwrite, move or
// remove. Their copies need room in Lua's memory, and making that may run finalizers, so it goes like this:
//
//     tl_displacement_start(&d, L, container);
//     do {
//         find the container;
//         if (tl_displacement_begin(&d)) tl_displacement_add(&d, ...) for each place;
//     } while (d.again || converting the new value says to start again);
//     if (tl_displacement_copy(&d) == TIDE_OK && the change succeeds) tl_displacement_finish(&d);
#ifndef TL_DISPLACE_H
#define TL_DISPLACE_H

#include "ref/part.h"

typedef struct tl_displacement {
    lua_State *L;
    const tl_ref *container;
    tl_ref *first;
    bool reported; // the collector has been told of the memory of earlier copies
    bool again;    // Lua code may have run, so all that was found in the world must be found again
} tl_displacement;

static inline void tl_displacement_start(tl_displacement *d, lua_State *L, const tl_ref *container) {
    *d = (tl_displacement){.L = L, .container = container};
}

// These three may raise. The first returns false if it has set `again`.
bool tl_displacement_begin(tl_displacement *d);
void tl_displacement_add(tl_displacement *d, const tl_segment *segment, const char *key);
void tl_displacement_add_items(tl_displacement *d, size_t from, size_t end);

// These run no Lua code and never raise. If the first fails, the message is in tide_error.
tide_status tl_displacement_copy(const tl_displacement *d);
void tl_displacement_finish(const tl_displacement *d);

#endif
