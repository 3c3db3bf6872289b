// Writing steps, and the stubs that stand for what follows when a test fails.
#include "translator.h"

enum { FIRST_BLOCK = 32, LARGEST_BLOCK = 512 };

#define TLG_TRAITS(name, traits) traits,
static const uint8_t traits_of[] = {TLG_STEPS(TLG_TRAITS)};

static int pushes_of(tlg_step step) { return (traits_of[step.op] & TLG_PUSHES) ? 1 + (step.op == TLG_HELP_PUSH) : 0; }

void *tlg_take(tlg_translator *t, size_t size) {
    t->p->size += size;
    return memset(tl_arena_take(t->L, &t->p->code, size), 0, size);
}

tlg_list *tlg_list_of(tlg_translator *t, const tlg_value *values, int count) {
    tlg_list *list = tlg_take(t, sizeof *list + (size_t)count * sizeof *values);
    for (; list->count < count; list->count++)
        list->values[list->count] = (tlg_value){values[list->count].kind, false, tlg_use(t, values[list->count])};
    return list;
}

// The last place of a block is kept for the jump to the next.
tlg_step *tlg_next_step(tlg_translator *t) {
    tlg_program *p = t->p;
    if (p->next && p->next < p->block_end) return p->next;
    size_t count = FIRST_BLOCK + p->size / (4 * sizeof(tlg_step));
    if (count > LARGEST_BLOCK) count = LARGEST_BLOCK;
    tlg_step *block = tlg_take(t, count * sizeof *block);
    if (p->next) *p->next = (tlg_step){TLG_JUMP, TLG_JUMP, .other = block};
    p->block_end = block + count - 1;
    return p->next = block;
}

#define TLG_VARIANT(name, a, b, suffix)                                                                                \
    if (step->op == TLG_##name && (!a || has_a) && (!b || has_b)) return TLG_##name##suffix;
#define TLG_PAIR(first, second)                                                                                        \
    if (first_code == TLG_##first && second_code == TLG_##second) return TLG_##first##_##second;

// NOLINTNEXTLINE(readability-function-cognitive-complexity)
static uint8_t variant_after(const tlg_step *last, const tlg_step *step) {
    bool has_float = traits_of[last->op] & TLG_GIVES_FLOAT;
    bool has_a = has_float && step->a == last->d, has_b = has_float && step->b == last->d;
    TLG_VARIANTS(TLG_VARIANT)
    return step->op;
}

// NOLINTNEXTLINE(readability-function-cognitive-complexity, readability-function-size)
static uint8_t pair_of(uint8_t first_code, uint8_t second_code) {
    TLG_PAIRS(TLG_PAIR)
    return first_code;
}

static tlg_step *append(tlg_translator *t, tlg_step step) {
    tlg_step *place = tlg_next_step(t);
    t->p->next++;
    tlg_step *last = t->p->last && t->p->last + 1 == place ? t->p->last : NULL;
    *place = step;
    place->code = last ? variant_after(last, place) : step.op;
    if (last) last->code = pair_of(last->code, place->code);
    if (step.op != TLG_STUB) t->p->last = place;
    if (t->s.depth) place->line = (uint16_t)tlg_code(t)->line;
    if (!t->first) t->first = place;
    t->behind = true;
    return place;
}

static bool make_room(tlg_program *p, const tlg_step *step) {
    (void)step;
    tl_check_stack(p->L, TLG_ROOM);
    return true;
}

void tlg_make_room(tlg_translator *t) {
    append(t, (tlg_step){TLG_HELP, .as.helper = make_room});
    t->s.pushes = 0;
}

tlg_step *tlg_emit(tlg_translator *t, tlg_step step) {
    if (t->s.pushes + pushes_of(step) > TLG_MOST_PUSHES) tlg_make_room(t);
    t->s.pushes += pushes_of(step);
    t->s.allocated |= step.op == TLG_HELP_PUSH || step.op == TLG_NEW_TABLE;
    return append(t, step);
}

tlg_step *tlg_emit_check(tlg_translator *t, tlg_step step) {
    bool behind = t->behind;
    tlg_step *place = tlg_emit(t, step);
    t->behind = behind;
    return place;
}

tlg_step *tlg_emit_value(tlg_translator *t, tlg_step step, tlg_kind kind, tlg_value *result) {
    *result = tlg_new_value(t, kind);
    step.d = result->word;
    return tlg_emit(t, step);
}

tlg_value tlg_compute(tlg_translator *t, tlg_op op, tlg_kind kind, tlg_value a, tlg_value b) {
    tlg_value result;
    tlg_emit_value(t, (tlg_step){(uint8_t)op, .a = tlg_use(t, a), .b = tlg_use(t, b)}, kind, &result);
    return result;
}

// The stub's own `other` is the step that leads to it.
void tlg_or_resume(tlg_translator *t, tlg_step *step, tlg_phase phase) {
    tlg_state *s = &t->s;
    uint8_t present = s->phase;
    s->phase = (uint8_t)phase;
    s->forks++;
    step->other = tlg_take(t, sizeof *step);
    *step->other = (tlg_step){TLG_STUB, TLG_STUB, .other = step, .as.identity = tlg_save(t)};
    s->forks--;
    s->phase = present;
}

void tlg_or_retry(tlg_translator *t, tlg_step *step) {
    t->s.misses++;
    tlg_or_resume(t, step, (tlg_phase)t->s.phase);
    t->s.misses--;
}

void tlg_or_give(tlg_translator *t, tlg_step *step, tlg_value value) {
    tlg_state *s = &t->s;
    tlg_value first = s->results[0];
    int count = s->result_count;
    s->results[0] = value;
    s->result_count = 1;
    tlg_or_resume(t, step, TLG_DELIVER);
    s->results[0] = first;
    s->result_count = count;
}

void tlg_observe(tlg_translator *t) {
    if (t->behind) tlg_pause(t);
}

void tlg_pause(tlg_translator *t) {
    if (!t->first) return;
    append(t, (tlg_step){TLG_STUB, .as.identity = tlg_save(t)});
    longjmp(t->stop, 1);
}

// No step may be waiting to run.
void tlg_flush(tlg_translator *t) {
    tlg_program *p = t->p;
    td_arena_free(&p->code);
    p->entry = p->next = p->last = NULL;
    p->assumptions = NULL;
    // Translating this much again takes about as long as a call out, and is as good a reason to try the interpreter.
    enum { BYTES_LIKE_A_CALL_OUT = 32 };
    p->calls_out += p->size / BYTES_LIKE_A_CALL_OUT;
    p->size = 0;
    p->generation++;
    p->types_version = *p->world->types_version;
    p->must_flush = false;
    p->must_reset = true;
    p->calling = NULL;
    t->s.guard = NULL;
}

tlg_kind tlg_narrow(tlg_translator *t, tlg_value *value) {
    if (value->kind != TLG_UNKNOWN) return (tlg_kind)value->kind;
    tlg_observe(t);
    tlg_value old = *value;
    int index = tlg_index(t->p, old.word);
    tlg_value known = TLG_IS(tlg_kind_at(t->L, index));
    tlg_step step = {TLG_AS_TYPE, .d = old.word, .a = old.word, .n = lua_type(t->L, index)};
    if (tlg_has_word(known)) known.word = old.word;
    if (tlg_is_number(known)) step.op = known.kind == TLG_INT ? TLG_AS_INT : TLG_AS_FLOAT;
    if (step.n == LUA_TBOOLEAN) step = (tlg_step){TLG_AS_BOOLEAN, .a = old.word, .n = known.kind == TLG_TRUE};
    tlg_or_resume(t, tlg_is_number(known) ? tlg_emit(t, step) : tlg_emit_check(t, step), (tlg_phase)t->s.phase);
    tlg_replace(t, old, known);
    return (tlg_kind)known.kind;
}

bool tlg_pin(tlg_translator *t, tlg_value *value) {
    tlg_narrow(t, value);
    if (tlg_is_constant(t, *value)) return true;
    if (!tlg_is_object(*value) || value->kind == TLG_OTHER || t->s.misses >= TLG_MAX_MISSES) return false;
    tlg_value old = *value;
    tlg_peek(t, old);
    const void *identity = lua_topointer(t->L, -1);
    tlg_value constant = tlg_pop_constant(t);
    // Two long strings may be equal and not the same, and only the first is kept alive.
    tlg_step step = old.kind == TLG_STRING ? (tlg_step){TLG_SAME, .a = old.word, .b = tlg_use(t, constant), .n = true}
                                           : (tlg_step){TLG_IS, .a = old.word, .as.identity = identity};
    tlg_or_retry(t, tlg_emit_check(t, step));
    tlg_replace(t, old, constant);
    return true;
}

bool tlg_give_all(tlg_translator *t, const tlg_value *values, int count) {
    // The values may be later results of the same state, so they are copied in rising order.
    for (int i = 0; i < count; i++) t->s.results[i] = values[i];
    t->s.result_count = count;
    t->s.phase = TLG_DELIVER;
    return true;
}

bool tlg_give(tlg_translator *t, tlg_value value) { return tlg_give_all(t, &value, 1); }

bool tlg_give_test(tlg_translator *t, tlg_step *step) {
    tlg_or_give(t, step, TLG_IS(TLG_FALSE));
    tlg_give(t, TLG_IS(TLG_TRUE));
    tlg_observe(t);
    return true;
}
