// Where ways join. A state goes on with a version that it fits, or else begins a new one.
//
// A state that differs from a version only in knowing other constants replaces it with one that knows neither. One
// whose types differ gets a version of its own. When a label has many, the registers that differ lose their types.
#include "translator.h"

enum { MANY_VERSIONS = 8, SPARE_PUSHES = 8, MAX_MOVES = 2048 };

typedef struct version {
    struct version *next;
    const tlg_snapshot *state;
    tlg_step *steps;
} version;

typedef struct tlg_label {
    version *versions; // the newest first
    int count;
    bool *untyped; // for each value; NULL until there are many versions
} tlg_label;

typedef enum fit { EXACT, NEAR, FAR } fit;

// The present state beside a version's.
typedef struct tlg_comparison {
    tlg_translator *t;
    tlg_state theirs;
    bool loosens; // changes the present state so that it knows no more than both do
    uint16_t our_virtual[TLG_MAX_VIRTUALS], their_virtual[TLG_MAX_VIRTUALS]; // each one more than its index
    int move_count;
    struct move {
        uint16_t to;
        tlg_value from;
    } moves[MAX_MOVES];
} comparison;

static fit worse(fit a, fit b) { return a > b ? a : b; }

// A constant object has no word that could be copied until it has a place.
static void give_own_word(tlg_translator *t, tlg_value *value) {
    value->word = tlg_compute(t, TLG_MOVE, (tlg_kind)value->kind, *value, TLG_IS(TLG_NIL)).word;
}

// Two values that share a word in the version must do so here too.
static fit compare_words(comparison *c, tlg_value *ours, tlg_value theirs) {
    tlg_translator *t = c->t;
    bool fixed = tlg_is_constant(t, theirs) || theirs.word <= t->p->event_word;
    if (fixed && ours->word == theirs.word) return EXACT;
    bool shares = false, known = false;
    for (const struct move *move = c->moves; move < c->moves + c->move_count; move++) {
        known |= move->to == theirs.word;
        if (move->to == theirs.word && move->from.word != ours->word) fixed = true;
        shares |= move->to != theirs.word && move->from.word == ours->word;
    }
    if (!known && c->move_count == MAX_MOVES) return FAR;
    if (!known) c->moves[c->move_count++] = (struct move){theirs.word, *ours};
    if (c->loosens && (shares || tlg_is_constant(t, *ours) || ours->word <= t->p->event_word)) give_own_word(t, ours);
    return fixed ? NEAR : EXACT;
}

static fit compare_values(comparison *c, tlg_value *ours, tlg_value theirs);

static fit compare_virtuals(comparison *c, uint16_t our_index, uint16_t their_index) {
    if (c->our_virtual[their_index] || c->their_virtual[our_index])
        return c->our_virtual[their_index] == our_index + 1 ? EXACT : FAR;
    c->our_virtual[their_index] = our_index + 1;
    c->their_virtual[our_index] = their_index + 1;
    tlg_virtual *ours = &c->t->s.virtuals[our_index];
    const tlg_virtual *theirs = &c->theirs.virtuals[their_index];
    if (ours->form != theirs->form || ours->n != theirs->n || ours->offset != theirs->offset ||
        ours->count != theirs->count || ours->readonly != theirs->readonly || ours->about != theirs->about)
        return FAR;
    fit result = theirs->marked && !ours->marked ? NEAR : EXACT;
    if (c->loosens) ours->marked &= theirs->marked;
    for (int i = 0; i < ours->count && result != FAR; i++) {
        tlg_value *part = &ours->parts[i];
        bool is_key = ours->form == TLG_NEW ? i % 2 : ours->form == TLG_CHILD && ours->offset >= 0 && i == TLG_KEY;
        if (is_key) {
            result = tlg_same(*part, theirs->parts[i]) ? result : FAR;
        } else if (ours->form >= TLG_COMPONENT && i == TLG_ADDRESS && part->kind != theirs->parts[i].kind) {
            result = worse(result, part->kind == TLG_DEAD ? NEAR : EXACT);
            if (c->loosens) *part = TLG_IS(TLG_DEAD);
        } else {
            result = worse(result, compare_values(c, part, theirs->parts[i]));
        }
    }
    return result;
}

static fit compare_values(comparison *c, tlg_value *ours, tlg_value theirs) {
    if (ours->kind != theirs.kind || ours->closes != theirs.closes) return FAR;
    if (ours->kind == TLG_VIRTUAL) return compare_virtuals(c, ours->word, theirs.word);
    return tlg_has_word(*ours) ? compare_words(c, ours, theirs) : EXACT;
}

static void begin_comparison(comparison *c, bool loosens) {
    c->loosens = loosens;
    c->move_count = 0;
    memset(c->our_virtual, 0, sizeof c->our_virtual);
    memset(c->their_virtual, 0, sizeof c->their_virtual);
}

static bool has_guard(const tlg_guard *last, const tlg_guard *guard) {
    while (last && last != guard) last = last->earlier;
    return last == guard;
}

static bool has_same_layout(const tlg_state *ours, const tlg_state *theirs) {
    for (int i = 0; i < ours->depth; i++)
        if (ours->frames[i].varargs != theirs->frames[i].varargs) return false;
    return ours->result_count == theirs->result_count;
}

static fit compare(comparison *c, bool loosens) {
    tlg_state *ours = &c->t->s;
    const tlg_state *theirs = &c->theirs;
    if (!has_same_layout(ours, theirs)) return FAR;
    begin_comparison(c, loosens);
    fit result = has_guard(ours->guard, theirs->guard) ? EXACT : NEAR;
    while (loosens && !has_guard(theirs->guard, ours->guard)) ours->guard = ours->guard->earlier;
    for (int i = 0; i < ours->value_count && result != FAR; i++)
        result = worse(result, compare_values(c, &ours->values[i], theirs->values[i]));
    for (int i = 0; i < ours->result_count && result != FAR; i++)
        result = worse(result, compare_values(c, &ours->results[i], theirs->results[i]));
    return result;
}

static void emit_move(tlg_translator *t, uint16_t to, uint16_t from) {
    tlg_emit(t, (tlg_step){TLG_MOVE, .d = to, .a = from});
}

// The moves are made as if at once: none overwrites a word that another has yet to read.
static void emit_moves(comparison *c) {
    tlg_translator *t = c->t;
    struct move *moves = c->moves;
    for (int i = 0; i < c->move_count; i++) t->p->uses[moves[i].to].stamp = t->p->stamp;
    for (int i = 0; i < c->move_count; i++) moves[i].from.word = tlg_use(t, moves[i].from);
    for (int left = c->move_count, before = -1; left;) {
        if (left == before) {
            uint16_t spare = tlg_new_value(t, TLG_INT).word;
            emit_move(t, spare, moves[0].from.word);
            moves[0].from.word = spare;
        }
        before = left;
        for (int i = left - 1; i >= 0; i--) {
            bool is_read = false, stays = moves[i].to == moves[i].from.word;
            for (int j = 0; j < left; j++) is_read |= moves[j].from.word == moves[i].to;
            if (is_read && !stays) continue;
            if (!stays) emit_move(t, moves[i].to, moves[i].from.word);
            moves[i] = moves[--left];
        }
    }
}

// The state is the version's.
static tlg_step *emit_jump(tlg_translator *t, int back_from) {
    if (!back_from) return tlg_emit(t, (tlg_step){TLG_JUMP, .other = NULL});
    tlg_turn *turn = tlg_take(t, sizeof *turn);
    const tlg_frame *frame = tlg_script_frame(t);
    *turn = (tlg_turn){tlg_objects_of(t), frame->site->function, frame == tlg_here(t) ? back_from - 1 : frame->pc};
    return tlg_emit(t, (tlg_step){TLG_LOOP, .data = turn});
}

static void go_to(comparison *c, const version *target) {
    tlg_translator *t = c->t;
    int back_from = t->s.back_from;
    emit_moves(c);
    if (!back_from && t->s.pushes > c->theirs.pushes) tlg_make_room(t);
    tlg_load(&t->s, target->state);
    emit_jump(t, back_from)->other = target->steps;
    t->ended = true;
}

static void begin_version(tlg_translator *t, version *made) {
    tlg_state *s = &t->s;
    if (s->back_from) {
        tlg_step *jump = emit_jump(t, s->back_from);
        jump->other = tlg_next_step(t);
        s->pushes = 0;
    }
    if (s->pushes > TLG_MOST_PUSHES - 2 * SPARE_PUSHES) tlg_make_room(t);
    s->pushes += SPARE_PUSHES;
    s->back_from = s->forks = 0;
    tlg_sweep(t);
    made->state = tlg_save(t);
    made->steps = tlg_next_step(t);
    t->p->last = NULL;
}

static tlg_label *label_here(tlg_translator *t) {
    tlg_site *site = t->s.depth ? tlg_here(t)->site : t->p->sites;
    int count = site->function ? site->function->code_count : 1, pc = t->s.depth ? tlg_here(t)->pc : 0;
    if (site->generation != t->p->generation) site->labels = tlg_take(t, (size_t)count * sizeof(tlg_label *));
    site->generation = t->p->generation;
    if (!site->labels[pc]) site->labels[pc] = tlg_take(t, sizeof(tlg_label));
    return site->labels[pc];
}

static void drop_type(tlg_translator *t, tlg_value *value) {
    tlg_virtual *variable = tlg_as(t, *value, TLG_VARIABLE);
    if (variable && !variable->n) drop_type(t, &variable->parts[0]);
    if (variable || value->kind == TLG_DEAD || value->kind == TLG_UNKNOWN || tlg_as(t, *value, TLG_QUERY_LOOP) ||
        tlg_as(t, *value, TLG_LINK_LOOP))
        return;
    tlg_value object = tlg_box(t, *value);
    // Narrowing writes over the word, and changes the type only of the values that have none.
    if (tlg_is_object(*value) || value->kind == TLG_VIRTUAL) give_own_word(t, &object);
    *value = (tlg_value){TLG_UNKNOWN, value->closes, object.word};
}

static bool is_function_of_a_frame(const tlg_state *s, int index) {
    for (const tlg_frame *frame = s->frames; frame < s->frames + s->depth; frame++)
        if (index == frame->base - frame->varargs - 1) return true;
    return false;
}

// Notes the values that keep the state from the newest version, and takes the types from all that were ever noted.
static void drop_types(comparison *c, tlg_label *label, bool notes) {
    tlg_translator *t = c->t;
    if (!label->untyped) label->untyped = tlg_take(t, TLG_MAX_VALUES);
    tlg_load(&c->theirs, label->versions->state);
    for (int i = 0; notes && has_same_layout(&t->s, &c->theirs) && i < t->s.value_count; i++) {
        begin_comparison(c, false);
        label->untyped[i] |= compare_values(c, &t->s.values[i], c->theirs.values[i]) == FAR;
    }
    for (int i = 0; i < t->s.value_count; i++)
        if (label->untyped[i] && !is_function_of_a_frame(&t->s, i)) drop_type(t, &t->s.values[i]);
    if (t->s.allocated) tlg_drop_addresses(t);
    tlg_sweep(t);
}

// Goes to a version, or loosens one. False if all are far.
static bool find_version(comparison *c, tlg_label *label) {
    version *near = NULL;
    for (version *old = label->versions; old; old = old->next) {
        tlg_load(&c->theirs, old->state);
        fit found = compare(c, false);
        if (found == NEAR) near = old;
        if (found != EXACT) continue;
        go_to(c, old);
        return true;
    }
    if (!near) return false;
    tlg_load(&c->theirs, near->state);
    compare(c, true);
    begin_version(c->t, near);
    return true;
}

// What a loop assigns will not stay constant, and to learn that from a second turn would translate the loop twice.
static void expect_changes(tlg_translator *t) {
    const tlb_code *head = tlg_code(t);
    tlb_registers written = {{0}};
    for (int pc = tlg_here(t)->pc; pc <= head->loop_end; pc++) tlb_add_writes(&tlg_function(t)->code[pc], &written);
    for (int i = 0; i < tlg_function(t)->registers; i++) {
        tlg_value *value = &t->s.values[tlg_here(t)->base + i];
        if (tlb_has(&written, i) && tlg_is_number(*value) && tlg_is_constant(t, *value)) give_own_word(t, value);
    }
}

void tlg_join(tlg_translator *t) {
    tlg_label *label = label_here(t);
    if (!t->comparison) t->comparison = TL_TAKE(t->L, &t->p->scratch, comparison, 1);
    comparison *c = t->comparison;
    c->t = t;
    if (t->s.depth && !label->versions && tlg_code(t)->loop_end >= 0) expect_changes(t);
    if (find_version(c, label)) return;
    for (int notes = 0; notes <= 1 && label->count >= MANY_VERSIONS; notes++) {
        drop_types(c, label, notes);
        if (find_version(c, label)) return;
    }
    version *made = tlg_take(t, sizeof *made);
    made->next = label->versions;
    label->versions = made;
    label->count++;
    begin_version(t, made);
}
