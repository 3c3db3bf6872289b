// Loops. One that is not unrolled becomes a loop of the kernel, in which each slot that the body changes is a variable.
// Which slots those are, and what kinds of atom they hold, is found by compiling the body until nothing new turns up.
#include "flow.h"

enum { MAX_ATTEMPTS = 14, MAX_NESTING = 12 };

// A loop-carried slot. The masks and payloads of its atoms are variables of the kernel.
typedef struct carried {
    struct carried *next;
    int slot;
    int count; // zero if it is unusable
    tlc_atom atoms[TLC_MAX_ATOMS];
    tide_word_type types[TLC_MAX_ATOMS]; // of each `x`
} carried;

typedef struct loop {
    tlc_compiler *c;
    int births;      // before it
    tlc_ssa first;   // of its instructions
    tlc_path *entry; // as the rows come in
    tlc_path *head;  // as they begin an iteration
    carried *carried;
    struct tlc_heir *heirs;
    struct tlc_vector_heir *vectors;
    bool bounded;   // it is a search's
    tlc_ssa active; // the rows that take another iteration
} loop;

static const tlc_atom *find_class(tlc_value value, tlc_atom like) {
    for (int i = 0; i < value->count; i++)
        if (tlc_same_class(value->atoms[i], like)) return &value->atoms[i];
    return NULL;
}

static tlc_ssa variable(tlc_builder *b, tide_word_type type, const tlc_ssa *start) {
    tlc_ssa zero = type == TIDE_WORD_MASK ? TLC_FALSE : type == TIDE_WORD_INT ? tlc_int(b, 0) : tlc_float(b, 0);
    return tlc_append(b, (tide_instruction){.op = TIDE_OP_VARIABLE, .type = (uint8_t)type, .a = start ? *start : zero});
}

static void begin_turn(loop *l) {
    tlc_compiler *c = l->c;
    tlc_builder *b = &c->b;
    tlc_builder_rewind(b, l->first);
    tlc_enter_path(c, l->entry);
    tlc_start_vectors(c, l->vectors);
    l->active = variable(b, TIDE_WORD_MASK, &(tlc_ssa){TLC_TRUE});
    for (carried *each = l->carried; each; each = each->next)
        for (int i = 0; i < each->count; i++) {
            tlc_atom *atom = &each->atoms[i];
            const tlc_atom *start = find_class(c->slots[each->slot], *atom);
            atom->mask = variable(b, TIDE_WORD_MASK, start ? &start->mask : NULL);
            if (tlc_has_payload(*atom)) atom->x = variable(b, each->types[i], start ? &start->x : NULL);
            if (atom->kind == TLC_REF) atom->y = variable(b, TIDE_WORD_INT, start ? &start->y : NULL);
        }
    tlc_append(b, (tide_instruction){.op = TIDE_OP_LOOP});
    b->when = tlc_both(b, b->when, l->active);
    for (const carried *each = l->carried; each; each = each->next) {
        tlc_atom atoms[TLC_MAX_ATOMS];
        memcpy(atoms, each->atoms, sizeof atoms);
        c->slots[each->slot] = each->count ? tlc_chain(c, atoms, each->count) : c->pass.unusable;
    }
    l->head = tlc_copy_path(c);
    c->pass.loops++;
}

// A temporary or a closure has one identity in the compiler, so it cannot stand for the objects of two iterations.
static bool can_carry(const loop *l, tlc_atom atom) {
    if (atom.kind == TLC_TEMP) return ((const tlc_temp *)atom.about)->born <= l->births;
    if (atom.kind == TLC_CLOSURE) return ((const tlc_function *)atom.about)->born <= l->births;
    return atom.kind < TLC_PENDING;
}

// Returns whether the slot had to be widened to hold the value.
static bool admit(const loop *l, carried *slot, tlc_value value) {
    bool wider = false;
    for (const tlc_atom *atom = value->atoms; atom < value->atoms + value->count; atom++) {
        int at = 0;
        while (at < slot->count && !tlc_same_class(slot->atoms[at], *atom)) at++;
        if (at < slot->count) continue;
        if (at == TLC_MAX_ATOMS || !can_carry(l, *atom)) {
            slot->count = 0;
            return true;
        }
        slot->types[at] = tlc_type_of(&l->c->b, atom->x);
        slot->atoms[slot->count++] = *atom;
        wider = true;
    }
    return wider;
}

// On the path that goes round again.
static bool widen(loop *l) {
    tlc_compiler *c = l->c;
    bool wider = false;
    for (int slot = 0; slot < c->pass.slot_count; slot++) {
        tlc_value before = slot < l->head->count ? l->head->slots[slot] : c->pass.nil;
        if (c->slot_births[slot] > l->births || before == c->pass.unusable || tlc_same_value(before, c->slots[slot]))
            continue;
        carried *found = l->carried;
        while (found && found->slot != slot) found = found->next;
        if (!found) {
            found = l->carried = TLC_NEW(c, carried, .next = l->carried, .slot = slot);
            admit(l, found, before);
            wider = true;
        }
        if (found->count) wider |= admit(l, found, tlc_prune(c, c->slots[slot]));
    }
    return wider;
}

static tlc_ssa keep(const loop *l, tlc_ssa x, bool always) {
    tlc_builder *b = &l->c->b;
    if (!always && (x < l->first || (tide_op_describe(b->code[x].op)->flags & TIDE_OPS_GIVEN))) return x;
    tlc_ssa kept = tlc_append(b, (tide_instruction){.op = TIDE_OP_KEEP, .type = b->code[x].type, .a = x});
    b->facts[kept].range = b->facts[x].range;
    return kept;
}

// Rows leave the loop in different iterations, so each row keeps the values that it had when it left.
static void keep_path(const loop *l, tlc_path *path) {
    tlc_compiler *c = l->c;
    c->b.when = path->when;
    for (int slot = 0; slot < path->count; slot++) {
        tlc_value value = path->slots[slot];
        if (value == c->pass.unusable || value == (slot < l->entry->count ? l->entry->slots[slot] : c->pass.nil))
            continue;
        value = tlc_prune(c, value);
        tlc_atom atoms[TLC_MAX_ATOMS];
        for (int i = 0; i < value->count; i++) {
            tlc_atom atom = value->atoms[i];
            atoms[i] = (tlc_atom){atom.kind, keep(l, atom.mask, false), keep(l, atom.x, false), keep(l, atom.y, false),
                                  atom.about};
        }
        path->slots[slot] = tlc_union_of(c, atoms, value->count);
    }
    path->when = keep(l, TLC_TRUE, true);
}

typedef struct assignment {
    tlc_ssa variable, value;
} assignment;

static int plan_assignment(tlc_builder *b, assignment *plan, int count, tlc_ssa variable, tlc_ssa value) {
    if (variable == value) return count;
    // The other variable may be assigned first.
    if (b->code[value].op == TIDE_OP_VARIABLE)
        value = tlc_append(b, (tide_instruction){.op = TIDE_OP_COPY, .type = b->code[value].type, .a = value});
    plan[count] = (assignment){variable, value};
    return count + 1;
}

static void assign_variables(const loop *l) {
    tlc_compiler *c = l->c;
    tlc_builder *b = &c->b;
    int count = 1;
    for (const carried *each = l->carried; each; each = each->next) count += 3 * each->count;
    assignment *plan = TL_TAKE(c->L, &c->pass_arena, assignment, count);
    count = plan_assignment(b, plan, 0, l->active, b->when);
    for (const carried *each = l->carried; each && tlc_is_live(c); each = each->next) {
        tlc_value value = tlc_prune(c, c->slots[each->slot]);
        for (const tlc_atom *atom = each->atoms; atom < each->atoms + each->count; atom++) {
            const tlc_atom *next = find_class(value, *atom);
            count = plan_assignment(b, plan, count, atom->mask, next ? next->mask : TLC_FALSE);
            if (next && tlc_has_payload(*atom)) count = plan_assignment(b, plan, count, atom->x, next->x);
            if (next && atom->kind == TLC_REF) count = plan_assignment(b, plan, count, atom->y, next->y);
        }
    }
    uint16_t site = tlc_is_live(c) && !l->bounded ? (uint16_t)tlc_site_here(c, TLC_EXIT_LOOP, NULL) : 0;
    b->when = TLC_TRUE;
    for (int i = 0; i < count; i++) {
        tlc_ssa to = plan[i].variable;
        tlc_append(b, (tide_instruction){.op = TIDE_OP_ASSIGN, .type = b->code[to].type, .a = to, .b = plan[i].value});
    }
    tlc_append(b, (tide_instruction){.op = TIDE_OP_REPEAT, .a = l->active, .site = site, .immediate.u = l->bounded});
}

// The builder does not know that the masks kept from a loop exclude one another, so they are rebuilt in a form that
// shows it.
static void leave(const loop *l, tlc_frame *frame, tlc_path *leaving) {
    tlc_compiler *c = l->c;
    tlc_ssa rest = l->entry->when;
    for (tlc_path *path = leaving, *next; path; path = next) {
        next = path->next;
        for (int slot = 0; slot < path->count; slot++) {
            tlc_value value = path->slots[slot];
            if (value->count == 1 || (slot < l->entry->count && value == l->entry->slots[slot])) continue;
            tlc_atom atoms[TLC_MAX_ATOMS];
            memcpy(atoms, value->atoms, (size_t)value->count * sizeof *atoms);
            path->slots[slot] = tlc_chain(c, atoms, value->count);
        }
        path->when = tlc_both(&c->b, rest, path->when);
        rest = tlc_unless(&c->b, rest, path->when);
        c->b.when = TLC_FALSE;
        tlc_send(c, frame, path, path->target);
    }
}

// A `while` at the very start of the body shares the loop's head, and may never end.
static bool is_search_loop(const tlc_compiler *c, const tlc_frame *frame, int head) {
    const tlb_code *code = frame->function->proto->code, *last = &code[code[head].loop_end];
    for (const tlb_code *inner = code + head; inner < last; inner++)
        if (inner->target == head) return false;
    return last->op == TLB_ITER_NEXT && tlc_is_search_iterator(c->slots[frame->base + last->a]);
}

// What is kept of a choice among temporaries no longer shows which rows have which one's fields.
static tlc_path *with_vectors_united(tlc_compiler *c, tlc_path *leaving) {
    const tlc_path *current = tlc_copy_path(c);
    for (tlc_path **link = &leaving; *link; link = &(*link)->next) {
        const tlc_path *old = *link;
        tlc_enter_path(c, old);
        tlc_unite_vectors(c);
        *link = tlc_copy_path(c);
        (*link)->next = old->next;
        (*link)->target = old->target;
    }
    tlc_enter_path(c, current);
    return leaving;
}

static void compile_loop(tlc_compiler *c, tlc_frame *frame, int head) {
    const tlb_code *code = &frame->function->proto->code[head];
    // An atom that no row has on entry need not be carried.
    for (int slot = 0; slot < c->pass.slot_count; slot++) c->slots[slot] = tlc_prune(c, c->slots[slot]);
    loop l = {.c = c, .births = ++c->pass.births, .first = c->b.count, .entry = tlc_copy_path(c)};
    l.bounded = is_search_loop(c, frame, head);
    tlc_path *outside = frame->waiting, *back;
    for (int attempt = 0;; attempt++) {
        if (attempt == MAX_ATTEMPTS) tl_raise(c->L, "the types in the loop at line %d keep changing", code->line);
        begin_turn(&l);
        frame->waiting = NULL;
        tlc_run(c, frame, head, code->loop_end, true);
        back = tlc_receive(frame, ~head);
        if (!back) break;
        tlc_enter_path(c, back);
        tlc_carry_tables(c, l.births, &l.heirs);
        if (!tlc_carry_vectors(c, l.births, l.head, &l.vectors))
            l.carried = NULL;
        else if (!widen(&l))
            break;
    }

    tlc_path *leaving = l.vectors ? with_vectors_united(c, frame->waiting) : frame->waiting;
    frame->waiting = outside;
    tlc_ssa first_keep = c->b.count;
    c->b.line = code->line;
    for (tlc_path *path = leaving; path; path = path->next) keep_path(&l, path);
    c->b.when = back ? back->when : TLC_FALSE;
    assign_variables(&l);
    tlc_builder_hide(&c->b, l.first);
    for (tlc_ssa at = first_keep; at < c->b.count; at++) c->b.facts[at].hidden &= c->b.code[at].op != TIDE_OP_KEEP;
    c->pass.loops++;
    c->b.when = TLC_FALSE;
    leave(&l, frame, leaving);
}

void tlc_run_loop(tlc_compiler *c, tlc_frame *frame, int head) {
    int end = frame->function->proto->code[head].loop_end, unrolled = c->pass.unrolled;
    int turns = frame->unroll_at == head ? frame->unroll_count : 0;
    frame->unroll_at = -1;
    // Only a goto can jump into the middle of a loop. No instruction will receive that path, so its rows exit.
    for (tlc_path *path = frame->waiting; path; path = path->next)
        if (path->target > head && path->target <= end) path->target = INT32_MAX;

    if (turns) c->pass.unrolled *= turns;
    for (int turn = 0; turn < turns && tlc_is_live(c); turn++) {
        tlc_run(c, frame, head, end, true);
        tlc_join(c, tlc_receive(frame, ~head));
    }
    c->pass.unrolled = unrolled;
    if (++c->pass.nesting > MAX_NESTING) tlc_exit(c, TLC_EXIT_SIZE, NULL);
    if (tlc_is_live(c)) compile_loop(c, frame, head);
    c->pass.nesting--;
}
