// A parcel lists what goes into the frame of a host function's call (see private/kernel.h). All its pieces are worked
// out before the first is passed, since working them out may branch. An offset here is that of a column, plus a place
// inside its values.
#ifndef TL_COMPILE_PARCEL_H
#define TL_COMPILE_PARCEL_H

#include "references.h"

enum { TLC_MAX_PIECES = 128 };

typedef struct tlc_parcel {
    tide_kernel_call *plan;
    int column_count;
    tide_kernel_column columns[2 * TIDE_MAX_PARAMETERS + 1];
    int count;
    struct tlc_piece {
        size_t offset, size;
        tide_kind kind; // zero for `size` bytes at the address `word`
        tlc_ssa word;
    } pieces[TLC_MAX_PIECES];
} tlc_parcel;

tlc_parcel *tlc_parcel_open(tlc_compiler *c, const tide_function *function);

// Each of these does nothing once the path has exited.

// Both add a column, and the second returns its offset. That is for the values of an argument that is not passed in
// place.
tide_kernel_column tlc_parcel_column(tlc_compiler *c, tlc_parcel *parcel, size_t size, size_t align);
size_t tlc_parcel_argument(tlc_compiler *c, tlc_parcel *parcel, size_t argument, const tide_type *type);

const void *tlc_default_to_pass(tlc_compiler *c, const tide_type *type);
void tlc_parcel_default(tlc_compiler *c, tlc_parcel *parcel, size_t offset, const tide_type *type);

// A number, a boolean, an entity, an enum or a string, converted as a store to a field converts it.
void tlc_parcel_simple(tlc_compiler *c, tlc_parcel *parcel, size_t offset, const tide_type *type, tlc_value value);

// A copy of what the reference leads to, as the row sees it now.
void tlc_parcel_copy(tlc_compiler *c, tlc_parcel *parcel, size_t offset, tlc_atom ref);

// Makes the reference an argument. That is its own address, unless it goes by value or the kernel may write there.
void tlc_parcel_reference(tlc_compiler *c, tlc_parcel *parcel, size_t argument, tlc_atom ref);

// Opens the frame, passes the pieces, and makes the call.
void tlc_parcel_call(tlc_compiler *c, const tlc_parcel *parcel);

// Reads a number, a boolean, an entity or an enum from the frame of the call that was just made.
tlc_value tlc_parcel_result(tlc_compiler *c, uint64_t place, const tide_type *type);

#endif
