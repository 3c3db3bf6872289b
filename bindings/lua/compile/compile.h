// The block compiler: Lua functions and a query's columns go in, and a kernel (see private/kernel.h) comes out. It runs
// the bytecode on abstract values, down both sides of each branch that depends on the row. Whatever it cannot work out
// then becomes an instruction of the kernel. Each folder uses only those above it in this list:
//
//   mirrors.h    the kernel's copies of upvalues and table entries
//   ssa/         builds the kernel's instructions, and folds constants and masks
//   values/      abstract values, paths, exits, and how memory is used
//   operators/   arithmetic and comparisons
//   references/  components and resources
//   tables/      indexing, temporaries, real tables and upvalues
//   library/     the C functions that compile; add new ones here
//   flow/        bytecode instructions, loops and calls; compile.c starts here
#ifndef TL_COMPILE_COMPILE_H
#define TL_COMPILE_COMPILE_H

#include "mirrors.h"
#include "query/signature.h"

// Why a row leaves a kernel.
typedef enum tlc_cause {
    TLC_EXIT_ERROR,    // the function is sure to raise an error
    TLC_EXIT_ORDER,    // the row needs a value that an earlier row of its block may have written
    TLC_EXIT_SURPRISE, // a table held an unexpected type; the hint `any_type` would avoid this exit
    TLC_EXIT_UNLIKELY, // a rare case, which the hint `thorough` would compile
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

// What was learnt from running earlier kernels of these functions. Hints affect only speed: any give a correct kernel.
typedef struct tlc_hints {
    bool thorough;  // compile for floats that fit no integer, and for enums that hold no member
    bool any_table; // a table may hold any table, and not only the few that it held at first
    bool any_type;  // a table may hold values of any type
    int count;
    struct {
        uint64_t mirror;
        uint8_t tags; // the types that this mirror has held; it is not a constant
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
    bool tells_tables_apart; // the kernel compares the tables that it finds in other tables with known ones
    unsigned threads;        // more than one if rows do not affect each other, and errors are its only exits
    tlc_worker *workers;
    uint64_t types_version;
    uint64_t unreferenced[TL_ROOT_WORDS]; // the bits of tl_parts.roots that the kernel takes to be clear
    size_t rows;                          // that the kernel has finished or left
    int site_count;
    int last_exit; // the site at which the last path ended; an error only if all did so
    tlc_site *sites;
    tlc_mirrors mirrors;
} tlc_program;

// The functions are the first `count` values on the stack of `functions`.
// Pushes a userdata that is a program, which the collector or tlc_program_free frees. Raises if the functions are too
// large, or memory runs out. Runs no code of the script's, but for finalizers.
tlc_program *tlc_compile(lua_State *L, const tl_signature *signature, lua_State *functions, int count,
                         tlc_hints *hints);
void tlc_program_free(tlc_program *program);

// For tlc_mirrors_refresh, with the hints as its context.
void tlc_hint_change(void *hints, const tlc_mirror *mirror, tlc_tag tag);

#endif
