// The one conversion between types, behind migration, tide_value_assign and loading saves.
//
// Fields and cases match by name, else by `was`, and new fields take their default. Members match likewise. Numbers
// convert if they are exact, though floats may round. Arrays and lists convert to each other, and a type with a proxy
// converts through it. Types that cannot convert are an error only when a value of them turns up.
#ifndef TIDE_REFLECT_CONVERT_H
#define TIDE_REFLECT_CONVERT_H

#include "reflect/registry.h"

typedef struct td_plan td_plan;
typedef struct td_dormancy td_dormancy;

typedef tide_status (*td_dropped_fn)(void *context, const char *type, const char *field);

typedef struct td_plan_options {
    bool reset_transient;  // fields that are transient in either type take their default
    td_dormancy *dormancy; // for migration: keeps the values of dropped fields, and gives them back

    // If this is given, a member or case that is gone is no error, and is reported when a value first holds it. That
    // value takes its default. Flags only lose the bit, and a map or set loses the entry that has it as its key.
    td_dropped_fn skip;
    void *context;
} td_plan_options;

// A *plan* is the conversion between two types, worked out once. The types may belong to different registries, and must
// outlive the plan. It uses the heap of `to` for memory and messages. `options` may be NULL.
tide_status td_plan_new(const tide_type *to, const tide_type *from, const td_plan_options *options, td_plan **out);
void td_plan_free(td_plan *plan);

// Converts `count` values that lie side by side into raw memory, and only reads `from`. If it fails there is nothing
// to destroy; an inexact value is TIDE_INVALID, with a message that gives its "Type.field" and the value.
tide_status td_plan_apply(td_plan *plan, void *to, const void *from, size_t count);

// The same for values that have owners (see dormancy.h). A value whose owner is zero is a hole: it is not read, and its
// memory in `to` stays raw.
tide_status td_plan_apply_owned(td_plan *plan, void *to, const void *from, size_t count, const uint64_t *owners);

// Whether the plan only rearranges bytes. td_plan_shuffle then converts values, or holes, without copying the memory
// that they own. Both sides share that memory afterwards, so only one of them may be destroyed.
bool td_plan_shuffles(const td_plan *plan);
void td_plan_shuffle(const td_plan *plan, void *to, const void *from, size_t count);

// Calls `report` for each field of `from`, nested ones too, that `to` lacks, and stops if it fails.
tide_status td_plan_dropped(const td_plan *plan, td_dropped_fn report, void *context);

#endif
