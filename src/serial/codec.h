// How the values of a type are stored: which parts, in which order. Worked out once for each type that a save or a
// hash meets, so that the loops over values decide nothing.
#ifndef TIDE_SERIAL_CODEC_H
#define TIDE_SERIAL_CODEC_H

#include "reflect/registry.h"
#include "serial/reader.h"
#include "serial/scalars.h"
#include "serial/writer.h"

enum { TD_MAX_RUNS = 32 };

typedef struct td_codec td_codec;

// Numbers of one kind that lie side by side, in memory and when stored.
typedef struct td_scalar_run {
    td_scalar scalar;
    uint32_t offset, count;
} td_scalar_run;

typedef struct td_codec_part {
    const tide_field *field;
    const td_codec *codec; // NULL for a transient case
} td_codec_part;

struct td_codec {
    const tide_type *type;
    const tide_type *unstorable; // an opaque type without a proxy, somewhere inside
    uint64_t signature;          // equal for types whose stored values mean the same
    size_t least;                // bytes that a stored value takes
    bool hashing;
    bool flat; // the runs are the whole stored value, which takes exactly `least`
    size_t run_count;
    td_scalar_run runs[TD_MAX_RUNS];
    const td_codec *proxy, *element, *key;
    size_t part_count;
    td_codec_part parts[]; // the fields that are not transient, or every case
};

// The codecs of one registry's types, none of which may be replaced while this lasts. Start from {heap, hashing}.
typedef struct td_codecs {
    td_heap *heap;
    bool hashing; // fields go by name, so that their declared order does not count
    TD_ARRAY(td_codec *) by_id;
} td_codecs;

// NULL when out of memory.
const td_codec *td_codec_of(td_codecs *codecs, const tide_type *type);
void td_codecs_free(td_codecs *codecs);

// A transient struct stores none of its fields, wherever it is.
static inline bool td_struct_transient(const tide_type *type) {
    return type->kind == TIDE_KIND_STRUCT && type->attributes.transient;
}

// Whether reading a value fills every byte of it.
static inline bool td_codec_fills(const td_codec *codec) {
    return codec->flat && codec->type->plain && codec->least == codec->type->size;
}

// Writes `count` values that lie side by side. A failure names the path from the type, and gives `*failed` the index
// of the value. `failed` may be NULL.
tide_status td_encode(td_writer *writer, const td_codec *codec, const void *values, size_t count, size_t *failed);

// Reads over `count` constructed values, which stay valid whatever happens. Transient parts keep what they hold.
tide_status td_decode(td_reader *reader, const td_codec *codec, void *values, size_t count);

#endif
