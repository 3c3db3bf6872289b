// Makes one step of several instructions, so that their values pass through memory less often.
#include "kernel/lower.h"

static bool fuse_product(td_lowering *l, td_entry *sum, uint16_t product_at, uint16_t other, int op) {
    td_entry *product = &l->nodes[product_at];
    if (product->in.op != TIDE_OP_FMUL || product->section != TD_BODY || product->uses != 1 ||
        product->loop != sum->loop)
        return false;
    // The product cannot move past an assignment, which may change one of its factors.
    for (td_entry *between = product; between < sum; between++)
        if (between->in.op == TIDE_OP_ASSIGN) return false;
    sum->in.op = (uint8_t)op;
    sum->in.a = product->in.a;
    sum->in.b = product->in.b;
    sum->in.c = other;
    product->section = TD_DROPPED;
    return true;
}

// Two f32 fields side by side, as in a vector, are loaded or stored together, where the earlier of them was.
static void fuse_pair(td_lowering *l, uint32_t at) {
    td_entry *first = &l->nodes[at];
    for (td_entry *second = first + 1; second < l->nodes + l->count; second++) {
        if (second->in.op != first->in.op || second->section == TD_DROPPED || second->in.kind != TIDE_F32 ||
            second->in.column != first->in.column || second->in.guard != first->in.guard || second->loop != first->loop)
            continue;
        bool below = second->in.immediate.u + sizeof(float) == first->in.immediate.u;
        if (!below && second->in.immediate.u != first->in.immediate.u + sizeof(float)) continue;
        if (first->in.op == TIDE_OP_FIELD) {
            first->in.op = second->in.op = TD_OP_FIELD_PAIR;
            first->partner = (uint16_t)(second - l->nodes);
            return;
        }
        first->in.op = TD_OP_PUT_PAIR;
        first->in.b = below ? first->in.a : second->in.a;
        if (below) {
            first->in.a = second->in.a;
            first->in.immediate = second->in.immediate;
        }
        second->section = TD_DROPPED;
        return;
    }
}

static bool is_f32_field(const td_entry *n) {
    return n->in.op == TIDE_OP_FIELD && n->in.kind == TIDE_F32 && n->uses == 1 && !n->loop;
}

// Whether a store other than `put` may change the field.
static bool is_stored_to(const td_lowering *l, const tide_instruction *field, const td_entry *put) {
    for (const td_entry *n = l->nodes; n < l->nodes + l->count; n++) {
        const tide_instruction *in = &n->in;
        if (td_op_has(in->op, TIDE_OPS_WRITES)) return true;
        if (in->op == TIDE_OP_PUT && n != put && in->column == field->column &&
            in->immediate.u < field->immediate.u + sizeof(float) &&
            field->immediate.u < in->immediate.u + td_kind_size(in->kind))
            return true;
    }
    return false;
}

// Finds `field = field + rate * uniform`, or the same with a minus, which can go from the columns straight back to
// them.
static void fuse_scaled(td_lowering *l, td_entry *put) {
    td_entry *sum = &l->nodes[put->in.a];
    if (put->in.op != TIDE_OP_PUT || put->in.kind != TIDE_F32 || sum->uses != 1) return;
    if (sum->in.op != TD_OP_MUL_ADD && sum->in.op != TD_OP_MUL_SUB) return;
    bool swapped = l->nodes[sum->in.a].section < TD_BODY;
    uint16_t rate_at = swapped ? sum->in.b : sum->in.a, factor = swapped ? sum->in.a : sum->in.b;
    td_entry *old = &l->nodes[sum->in.c], *rate = &l->nodes[rate_at];
    if (!is_f32_field(old) || !is_f32_field(rate) || l->nodes[factor].section >= TD_BODY) return;
    if (old->in.column != put->in.column || old->in.immediate.u != put->in.immediate.u) return;
    if (is_stored_to(l, &old->in, put) || is_stored_to(l, &rate->in, NULL)) return;
    sum->section = old->section = rate->section = TD_DROPPED;
    put->in.a = factor;
    put->partner = rate_at;
    put->width = 1;
    put->subtracts = sum->in.op == TD_OP_MUL_SUB;
}

static bool follows(const td_entry *field, const td_entry *first, size_t width) {
    return field->in.column == first->in.column &&
           field->in.immediate.u == first->in.immediate.u + width * sizeof(float);
}

// Takes in the scaled addition on the next field, as for the y after an x. False if there is none.
static bool widen_scaled(td_lowering *l, td_entry *first) {
    for (td_entry *next = l->nodes; next < l->nodes + l->count; next++) {
        if (!next->width || next->section == TD_DROPPED || first->width + next->width > TD_MAX_WIDTH) continue;
        if (next->in.guard != first->in.guard || next->in.a != first->in.a || next->subtracts != first->subtracts)
            continue;
        if (!follows(next, first, first->width) ||
            !follows(&l->nodes[next->partner], &l->nodes[first->partner], first->width))
            continue;
        first->width += next->width;
        next->section = TD_DROPPED;
        return true;
    }
    return false;
}

void td_fuse(td_lowering *l) {
    td_entry *const end = l->nodes + l->count;
    for (td_entry *n = l->nodes; n < end; n++) {
        uint16_t a = n->in.a, b = n->in.b;
        if (n->section != TD_BODY) continue;
        if (n->in.op == TIDE_OP_FADD && !fuse_product(l, n, b, a, TD_OP_MUL_ADD))
            fuse_product(l, n, a, b, TD_OP_MUL_ADD);
        if (n->in.op == TIDE_OP_FSUB) fuse_product(l, n, b, a, TD_OP_MUL_SUB);
    }
    // Scaled additions stay PUTs until all are found, because is_stored_to looks for PUTs.
    for (td_entry *n = l->nodes; n < end; n++)
        if (n->section == TD_FINALS) fuse_scaled(l, n);
    for (td_entry *n = l->nodes; n < end; n++) {
        if (!n->width || n->section == TD_DROPPED) continue;
        n->in.op = TD_OP_ADD_SCALED;
        while (widen_scaled(l, n)) continue;
    }
    for (td_entry *n = l->nodes; n < end; n++)
        if (n->section >= TD_BODY && (n->in.op == TIDE_OP_FIELD || n->in.op == TIDE_OP_PUT) && n->in.kind == TIDE_F32)
            fuse_pair(l, (uint32_t)(n - l->nodes));
}
