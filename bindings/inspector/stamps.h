// An item of a list has no identity but its index, which changes when the game adds or removes another. So each item
// that is shown gets a *stamp*, a digest of it and its surroundings. An edit brings back the stamps of the items on its
// path, and lands where those items are now, or is refused.
#ifndef TIDE_INSPECTOR_STAMPS_H
#define TIDE_INSPECTOR_STAMPS_H

#include "value.h"

// Writes an array of the stamps of `count` items.
void ti_write_stamps(tide_json *json, const char *key, tide_place list, size_t first, size_t count);

// Appends to `resolved` the pointer to what the stamps in `seen`, joined by commas, were given for. Once they run out,
// indices are taken as they are. A "-" that ends the pointer becomes the index that it stands for.
bool ti_resolve_stamps(ti_request *request, tide_place whole, tide_string pointer, tide_string seen,
                       tide_bytes *resolved);

// Appends to `seen` the stamps of the items on the way to a part.
bool ti_stamps_along(ti_request *request, tide_place whole, tide_string pointer, tide_bytes *seen);

#endif
