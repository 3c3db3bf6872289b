// What loops need of vector.c, to make the vectors that they carry.
#ifndef TL_COMPILE_VECTOR_H
#define TL_COMPILE_VECTOR_H

#include "references.h"

tlc_value tlc_vector_metatable(tlc_compiler *c, int size);
tlc_value tlc_vector_born(tlc_compiler *c, int size, const tlc_value *coordinates, int born);

#endif
