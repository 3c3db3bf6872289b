// Binary decision diagrams, with a bound on the work that one operation may take.
#include "logic.h"

#include "base/hash.h"

#include <string.h>

enum { MAX_EFFORT = 400, KEPT_FOR_VARIABLES = 8192 };

void tlc_logic_reset(tlc_logic *logic) {
    memset(logic->buckets, 0, sizeof logic->buckets);
    memset(logic->cache, 0, sizeof logic->cache);
    memset(logic->nodes, 0, 2 * sizeof *logic->nodes);
    logic->count = 2;
    logic->variables = 0;
}

static uint32_t bucket_of(uint32_t a, uint32_t b, uint32_t c) {
    return td_hash_mix(td_hash_mix(0, (uint64_t)a << 32 | b), c) & (TLC_LOGIC_BUCKETS - 1);
}

static tlc_formula node(tlc_logic *logic, uint16_t variable, tlc_formula yes, tlc_formula no, uint32_t limit) {
    if (yes == no) return yes;
    tlc_formula *bucket = &logic->buckets[bucket_of(variable, yes, no)];
    for (tlc_formula at = *bucket; at; at = logic->nodes[at].next) {
        const struct tlc_node *old = &logic->nodes[at];
        if (old->variable == variable && old->yes == yes && old->no == no) return at;
    }
    if (logic->count >= limit) return TLC_UNKNOWN;
    logic->nodes[logic->count] = (struct tlc_node){variable, yes, no, *bucket, 0};
    return *bucket = (tlc_formula)logic->count++;
}

tlc_formula tlc_logic_variable(tlc_logic *logic) {
    return node(logic, ++logic->variables, TLC_ALWAYS, TLC_NEVER, TLC_MAX_FORMULAS);
}

static tlc_formula given(const tlc_logic *logic, tlc_formula formula, uint16_t variable, bool holds) {
    const struct tlc_node *top = &logic->nodes[formula];
    return top->variable != variable ? formula : holds ? top->yes : top->no;
}

static tlc_formula choose(tlc_logic *logic, tlc_formula test, tlc_formula yes, tlc_formula no) {
    if (yes == test) yes = TLC_ALWAYS;
    if (no == test) no = TLC_NEVER;
    if (test == TLC_ALWAYS || yes == no) return yes;
    if (test == TLC_NEVER) return no;
    if (yes == TLC_ALWAYS && no == TLC_NEVER) return test;
    struct tlc_choice *cached = &logic->cache[bucket_of(test, yes, no)];
    if (cached->test == test && cached->yes == yes && cached->no == no) return cached->result;
    if (++logic->effort > MAX_EFFORT) return TLC_UNKNOWN;

    uint16_t top = logic->nodes[test].variable;
    if (logic->nodes[yes].variable > top) top = logic->nodes[yes].variable;
    if (logic->nodes[no].variable > top) top = logic->nodes[no].variable;
    tlc_formula halves[2];
    for (int holds = 0; holds < 2; holds++) {
        halves[holds] =
            choose(logic, given(logic, test, top, holds), given(logic, yes, top, holds), given(logic, no, top, holds));
        if (halves[holds] == TLC_UNKNOWN) return TLC_UNKNOWN;
    }
    tlc_formula result = node(logic, top, halves[1], halves[0], TLC_MAX_FORMULAS - KEPT_FOR_VARIABLES);
    if (result != TLC_UNKNOWN) *cached = (struct tlc_choice){test, yes, no, result};
    return result;
}

tlc_formula tlc_logic_choose(tlc_logic *logic, tlc_formula test, tlc_formula yes, tlc_formula no) {
    logic->effort = 0;
    return choose(logic, test, yes, no);
}
