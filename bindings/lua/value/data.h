// Lua values to and from the plain data of tide/any.h.
#ifndef TL_DATA_H
#define TL_DATA_H

#include "state/vector.h"

// Tags that only tapes (see read.c) add to those of plain data.
enum {
    TL_DATA_SEQUENCE = 64, // a 4-byte count, then that many values
    TL_DATA_VECTOR,        // a tl_vector
    TL_DATA_BOX,           // a tide_any_box pointer
};

// Appends the value on top of the stack. May run finalizers.
tide_status tl_data_encode(lua_State *L, tide_bytes *out, const char **why);

// Writes over `any` with a copy of the vector, which becomes Lua's when it is first read. Makes no Lua object.
tide_status tl_any_set_vector(const tide_type *type, tide_any *any, const tl_vector *vector);

typedef struct tl_decoder {
    lua_State *L;
    tl_world *world;
    const unsigned char *at;
    bool defaults; // the boxes are those of a default, which no script may get hold of
    bool tape;     // its tables are structs and maps, in which no key marks a vector
} tl_decoder;

// Pushes the next value of well-formed data, which must stay where it is though finalizers run.
void tl_data_decode(tl_decoder *decoder);

// Writes the low `size` bytes, little-endian.
static inline void tl_data_put(unsigned char *to, uint64_t bits, size_t size) {
    for (size_t i = 0; i < size; i++) to[i] = (unsigned char)(bits >> 8 * i);
}

#endif
