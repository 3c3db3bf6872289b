// What a plan is made of: plan.c compiles one, and convert.c applies it.
#ifndef TIDE_REFLECT_PLAN_H
#define TIDE_REFLECT_PLAN_H

#include "reflect/convert.h"
#include "reflect/dormancy.h"

typedef enum td_method {
    TD_CONVERT_NEVER, // every value is an error
    TD_CONVERT_COPY,
    TD_CONVERT_NUMBER,
    TD_CONVERT_MEMBERS,
    TD_CONVERT_STRUCT,
    TD_CONVERT_VARIANT,
    TD_CONVERT_SEQUENCE,
    TD_CONVERT_MAP,
    TD_CONVERT_READ_PROXY,  // `inner` converts the proxy of the source
    TD_CONVERT_WRITE_PROXY, // `inner` makes the proxy of the target
} td_method;

typedef struct td_rule td_rule;

// A column whose values return to a field.
typedef struct td_revival {
    const td_dormant_column *column;
    const td_rule *rule;
} td_revival;

// What becomes of one field, case or member.
typedef struct td_pairing {
    size_t partner;                // its index in the other type, plus one; zero if it has none
    const td_rule *rule;           // for a field or case with a partner
    TD_ARRAY(td_revival) revivals; // for a field without one, newest first
    td_dormant_column *dormant;    // for a dropped field
    bool dropped;                  // a field with no partner, or a member or case that was skipped
} td_pairing;

// How one type converts to another. A plan has one rule for each pair, however often the pair occurs.
struct td_rule {
    const tide_type *to, *from;
    td_method method;
    bool by_columns;            // it needs no clean-up and no locators, so it can go a field at a time
    const td_rule *inner, *key; // for elements or a proxy, and for keys
    td_pairing *targets;        // for each field of a struct `to`
    td_pairing *sources;        // for each field, case or member of `from`
    td_dormant_column *lineups; // of the sequences that it makes, while there are dormant values
};

struct td_plan {
    td_heap *heap;
    td_plan_options options;
    const td_rule *root;
    TD_ARRAY(td_rule *) rules;
    td_lookup rule_index; // by their types
    td_dormancy before;   // the columns that there were when the plan was made
    unsigned reviving;    // while compiling: how many dormant columns lead here
};

#endif
