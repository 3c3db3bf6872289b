// Finds a type by a name that it has, or that it had before it was renamed.
#ifndef TIDE_REFLECT_RENAMED_H
#define TIDE_REFLECT_RENAMED_H

#include "reflect/registry.h"

// The type of `registry` that goes by this name, or did once, while `source` does not know its present name.
// NULL if there is none. `source` may be NULL.
const tide_type *td_counterpart(const td_registry *registry, const td_registry *source, const char *name);

#endif
