// Makes one step of several instructions, so that their values pass through memory less often.
#include "kernel/lower.h"

static bool fuse_product(td_lowering *l, td_entry *sum, uint16_t product_at, uint16_t other, int op) {
    td_entry *product = &l->nodes[product_at];
    if (product->in.op != TIDE_OP_FMUL || product->section != TD_BODY || product->uses != 1 ||
        product->loop != sum->loop)
        return false;
    // A variable may be assigned between the two.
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

// A store of its own field plus another times a uniform, as in p.x = p.x + v.x * dt. `rate` is NULL for any other.
typedef struct advance {
    td_entry *sum, *old, *rate;
    uint16_t factor;
} advance;

static advance match_advance(td_lowering *l, const td_entry *put) {
    td_entry *sum = &l->nodes[put->in.a];
    if (put->in.op != TIDE_OP_PUT || put->in.kind != TIDE_F32 || sum->in.op != TD_OP_MUL_ADD || sum->uses != 1)
        return (advance){0};
    bool swapped = l->nodes[sum->in.a].section < TD_BODY;
    advance found = {sum, &l->nodes[sum->in.c], &l->nodes[swapped ? sum->in.b : sum->in.a],
                     swapped ? sum->in.a : sum->in.b};
    bool fits = is_f32_field(found.old) && is_f32_field(found.rate) && l->nodes[found.factor].section < TD_BODY &&
                found.old->in.column == put->in.column && found.old->in.immediate.u == put->in.immediate.u &&
                !is_stored_to(l, &found.old->in, put) && !is_stored_to(l, &found.rate->in, NULL);
    return fits ? found : (advance){0};
}

// Two of those side by side go from the columns straight back to them.
static void fuse_advances(td_lowering *l, td_entry *first) {
    advance x = match_advance(l, first);
    for (td_entry *second = l->nodes; x.rate && second < l->nodes + l->count; second++) {
        if (second->section != TD_FINALS || second->partner || first->partner || second->in.guard != first->in.guard ||
            second->in.column != first->in.column || second->in.immediate.u != first->in.immediate.u + sizeof(float))
            continue;
        advance y = match_advance(l, second);
        if (!y.rate || y.factor != x.factor || y.rate->in.column != x.rate->in.column ||
            y.rate->in.immediate.u != x.rate->in.immediate.u + sizeof(float))
            continue;
        td_entry *const parts[] = {second, x.sum, x.old, x.rate, y.sum, y.old, y.rate};
        for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) parts[i]->section = TD_DROPPED;
        first->in.a = x.factor;
        first->partner = (uint16_t)(x.rate - l->nodes);
        return;
    }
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
    // They stay PUTs until all are found, since each must see what the others store to.
    for (td_entry *n = l->nodes; n < end; n++)
        if (n->section == TD_FINALS) fuse_advances(l, n);
    for (td_entry *n = l->nodes; n < end; n++)
        if (n->partner) n->in.op = TD_OP_ADVANCE_PAIR;
    for (td_entry *n = l->nodes; n < end; n++)
        if (n->section >= TD_BODY && (n->in.op == TIDE_OP_FIELD || n->in.op == TIDE_OP_PUT) && n->in.kind == TIDE_F32)
            fuse_pair(l, (uint32_t)(n - l->nodes));
}
