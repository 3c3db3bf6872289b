// The vector and quaternion types, which scripts know as ecs.vec2, ecs.vec3 and ecs.quat.
#ifndef TIDE_VECTOR_H
#define TIDE_VECTOR_H

#include <tide/typed.h>

// Use them as the types of fields: TIDE_STRUCT(Body, (tide_vec3, pos), (tide_quat, rot)), or TIDE_DESC(tide_vec3) in a
// descriptor. A world declares each, under the name that scripts use, along with the first type that has it.
TIDE_STRUCT((tide_vec2, (name, "ecs.vec2")), (float, x), (float, y));
TIDE_STRUCT((tide_vec3, (name, "ecs.vec3")), (float, x), (float, y), (float, z));
TIDE_STRUCT((tide_quat, (name, "ecs.quat")), (float, x), (float, y), (float, z), (float, w, (default, 1)));

TIDE_BEGIN_DECLS

// 2 for tide_vec2, 3 for tide_vec3 and 4 for tide_quat: a value of the type is that many floats. Zero for NULL and for
// any other type, including a program's own struct with the same fields.
TIDE_API int tide_vector_size(const tide_type *type);

TIDE_END_DECLS

#endif
