// The plain data of an `any` (tide/any.h) as JSON. A float always has a point or an exponent, and an integer never.
// What JSON lacks is an object with one of these keys alone:
//   {"$float": "NaN"}, and the two infinities
//   {"$table": [[key, value], ...]}, for keys that are neither all strings nor 1 to n, or a lone key that starts with $
#ifndef TIDE_JSON_DATA_H
#define TIDE_JSON_DATA_H

#include "json/output.h"
#include "json/parser.h"
#include "json/trail.h"

// Writes the data on one line, within `levels` of nesting. Returns NULL, or why it is not written faithfully: the
// output is whole JSON even then, unless the data itself is malformed.
const char *td_data_write(td_output *out, const void *data, size_t length, unsigned levels);

// Appends plain data to `out`.
tide_status td_data_read(const td_source *source, const td_token *token, const td_trail *trail, td_output *out);

// Whether the token is "NaN", "Infinity" or "-Infinity", or "inf" for short, in any case.
bool td_data_special_float(const td_token *token, double *out);

#endif
