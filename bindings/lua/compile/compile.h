// The compiler as the runner sees it: functions and a query's columns go in, and a kernel with its cells comes out.
#ifndef TL_COMPILE_COMPILE_H
#define TL_COMPILE_COMPILE_H

#include "cells.h"
#include "query/signature.h"

// Why a row leaves a kernel.
typedef enum tlc_cause {
    TLC_EXIT_ERROR,    // the interpreter is sure to raise
    TLC_EXIT_ORDER,    // it needs what an earlier row of its block may have written
    TLC_EXIT_SURPRISE, // a kernel that expects every type in tables could go on
    TLC_EXIT_UNLIKELY, // a thorough kernel could go on
    TLC_EXIT_STRUCTURE,
    TLC_EXIT_CALL,
    TLC_EXIT_TEXT,
    TLC_EXIT_RESIZE,
    TLC_EXIT_ESCAPE,
    TLC_EXIT_VARIED,
    TLC_EXIT_LOOP,
    TLC_EXIT_SIZE,
    TLC_EXIT_OTHER,
} tlc_cause;

typedef struct tlc_site {
    tlc_cause cause;
    const char *source, *detail;
    int line;
    bool reachable;
    size_t count; // of the rows that have left here
} tlc_site;

enum { TLC_MAX_SITES = 128, TLC_MAX_HINTS = 64 };

// What earlier kernels of these functions have shown. It only steers choices; any hints give a correct kernel.
typedef struct tlc_hints {
    bool thorough;  // floats that fit no integer, and enums that hold no member, are worth compiling for
    bool any_table; // and not only the few that it held at first, may be found in a table
    bool any_type;  // may be found in a table
    int count;
    struct {
        uint64_t cell;
        uint8_t tags; // that it has had; it is no constant
    } varying[TLC_MAX_HINTS];
} tlc_hints;

// What one thread has to itself. Aligned so that two do not write to one cache line.
typedef struct tlc_worker {
    _Alignas(64) tide_executor *executor;
    bool prepared;
    tide_entity failed; // the entity at which it stopped
    unsigned share;     // of the loop, where that was
    size_t rows;
} tlc_worker;

typedef struct tlc_program {
    tide_kernel *kernel;     // NULL if every row would exit, or compiling failed
    bool tells_tables_apart; // that it finds in other tables
    unsigned threads;        // more than one if rows do not affect each other, and errors are its only exits
    tlc_worker *workers;
    uint64_t types_version;
    size_t rows; // that the kernel has finished or left
    int site_count;
    int last_exit; // the site at which the last path ended; an error only if all did so
    tlc_site *sites;
    tlc_cells cells;
} tlc_program;

// The functions are the first `count` values on the stack of `functions`.
// Pushes a userdata that is a program, which the collector or tlc_program_free frees. Raises if the functions are too
// large, or memory runs out. Runs no code of the script's, but for finalizers.
tlc_program *tlc_compile(lua_State *L, const tl_signature *signature, lua_State *functions, int count,
                         tlc_hints *hints);
void tlc_program_free(tlc_program *program);

// For tlc_cells_refresh, with the hints as its context.
void tlc_hint_change(void *hints, const tlc_cell *cell, tlc_tag tag);

#endif
