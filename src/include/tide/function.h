// Host functions: C functions with reflected parameters, which scripts call by name. docs/functions.md has examples.
#ifndef TIDE_FUNCTION_H
#define TIDE_FUNCTION_H

#include <tide/type.h>

TIDE_BEGIN_DECLS

enum { TIDE_MAX_PARAMETERS = 16 };

// What a function may do, which decides where compiled scripts can call it. The world refuses changes and loops while a
// pure function or an effect runs. Neither may run Lua code, or read what the calling system writes, except as an
// argument. No host function can step, restore or free the world.
typedef enum tide_function_kind {
    TIDE_ORDINARY, // It may change the world, and is called exactly when the script says.
    TIDE_PURE,     // It only computes its result. It may be called on any thread, out of order, and more than once.
    TIDE_EFFECT,   // It has no result, and changes nothing that the calling system reads. Calls keep their order.
} tide_function_kind;

typedef struct tide_function tide_function;

// One call. Its pointers last until the callback returns.
typedef struct tide_call {
    tide_world *world;
    void *context;
    const tide_function *function;
    void *const *arguments; // Each points at a value of its parameter's type. A script's string ends in a zero byte.
    void *result;           // It starts as its type's default. Assign to it if the type is plain.
    bool failed;
} tide_call;

typedef struct tide_parameter_desc {
    const char *name; // for messages and editors; may be NULL
    tide_type_ref type;
    bool writes;   // The function changes the value in place, so a script must pass a reference that it may write.
    bool by_value; // for `call_many`
} tide_parameter_desc;

// The world copies all that this points to, but `context`. Every type must be built in or native.
typedef struct tide_function_desc {
    const char *name;
    tide_function_kind kind;
    const tide_parameter_desc *parameters;
    size_t parameter_count;
    tide_type_ref result; // zero for none
    const char *tooltip;  // for editors
    void (*call)(tide_call *call);
    void *context;
    void (*release)(void *context); // when the world is done with `context`; not if the declaration fails

    // The macros and tide/tide.hpp make this, so that the function is inlined in a kernel's loop. It does as `call` for
    // each row from `row` to `end`, and returns `end` or the first row that failed. A column is an array of a
    // parameter's values if that is `by_value`, and else of their addresses. `results` is an array of plain values to
    // overwrite.
    size_t (*call_many)(tide_call *call, void *const *columns, void *results, size_t row, size_t end);
} tide_function_desc;

typedef struct tide_parameter {
    const char *name;
    const tide_type *type;
    bool writes, by_value;
} tide_parameter;

// Owned by the world and read-only. It lasts as long as the world.
struct tide_function {
    const char *name;
    tide_function_kind kind;
    const tide_parameter *parameters;
    size_t parameter_count;
    const tide_type *result; // NULL for none
    const char *tooltip;
};

// Declaring a name again with the same kind and types replaces the callback, as a reloaded plugin needs. It is
// TIDE_BUSY inside a callback or a transaction.
TIDE_API tide_status tide_function_declare(tide_world *world, const tide_function_desc *desc);

// NULL if there is none. The second walks them in declaration order, from NULL.
TIDE_API const tide_function *tide_function_find(const tide_world *world, const char *name);
TIDE_API const tide_function *tide_function_next(const tide_world *world, const tide_function *function);

// For bindings. `result` is a constructed value, or NULL if the function has none. TIDE_FAILED if the callback failed.
TIDE_API tide_status tide_function_call(const tide_function *function, void *const *arguments, void *result);

// For the callback: copies a value of the result's type, such as a string, into `result`.
TIDE_API void tide_call_return(tide_call *call, const void *value);

// For the callback: once it returns, the call fails with this message, which a script gets as an error.
TIDE_API void tide_call_fail(tide_call *call, const char *format, ...) TIDE_PRINTF(2);

TIDE_END_DECLS

#endif
