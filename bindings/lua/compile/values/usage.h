// How the functions use each piece of memory. That decides how an access is compiled, but is known only at the end. So
// a pass records the questions that it asked (tlc_ask), and is run again if a later access changes an answer
// (tlc_note).
//
// An access is "own" if it is to the row's own entity, and "far" if another row may reach the same memory. A shared
// number that is only added to is "pending": the kernel never reads it, and defers the additions.
#ifndef TL_COMPILE_USAGE_H
#define TL_COMPILE_USAGE_H

#include "compiler.h"

// A piece of memory is a field of a component or a resource, an upvalue, or a table's entry.
typedef enum tlc_use {
    TLC_OWN_READ = 1, // of the row's own entity
    TLC_OWN_WRITE = 2,
    TLC_FAR_READ = 4, // where another row may reach it too
    TLC_FAR_WRITE = 8,
    TLC_INDEXED = 16, // by a number that varies, so it cannot be kept in slots
    TLC_ORDERED = 32, // it is written, and its value is needed for more than adding to
    TLC_AT_ONCE = 64, // it is stored to before the row is done
} tlc_use;

typedef struct tlc_usage {
    struct tlc_usage *next;
    uint64_t key;
    unsigned uses;                        // found so far, in all passes
    unsigned asked;                       // the uses that this pass has asked about
    int stores;                           // compiled so far
    const tide_kernel_callback *callback; // of a map's type: what finds its entries
    struct tlc_search *search;            // of a query
    int last_stored; // a slot with the number that the row stored, or nil; zero until this pass has one
} tlc_usage;

typedef struct tlc_pending {
    tlc_usage *usage;
    int stores, loops; // as they were when it was read
    tlc_ssa address;
    size_t offset;
    tide_op op; // of a sum
} tlc_pending;

tlc_usage *tlc_usage_of(tlc_compiler *c, const void *owner, uint64_t part);
unsigned tlc_ask(tlc_usage *usage, unsigned uses);
void tlc_note(tlc_compiler *c, tlc_usage *usage, unsigned uses);
unsigned tlc_varying_tags(const tlc_compiler *c, const tlc_mirror *mirror); // zero if it has never changed
tlc_value tlc_pending_value(tlc_compiler *c, tlc_usage *usage, tlc_ssa address, size_t offset);
// Defers storing a pending atom back where it came from. False, with nothing done, if it is no such atom.
bool tlc_defer_sum(tlc_compiler *c, tlc_atom atom, tide_instruction store);

// Finds or makes a mirror that lasts as long as the kernel.
tlc_mirror *tlc_lasting_mirror(tlc_compiler *c, tlc_mirror_kind kind, tlc_object *owner, tide_tagged key);

#endif
