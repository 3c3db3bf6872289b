// The outermost loop of a program, over the rows of a batch, and the arguments that each row gives its functions.
#include "translator.h"

void tlg_begin_row(tlg_translator *t) {
    tlg_state *s = &t->s;
    if (!s->function) {
        // So that a loop which leaves the epoch alone needs no guard inside it.
        if (t->p->sites->generation != t->p->generation && !s->guard) tlg_emit_guard(t);
        // A new row starts from the label, which makes its own room on the stack.
        s->pushes = s->forks = 0;
        s->allocated = s->joins = false;
        s->line = NULL;
        s->function = -1;
        tlg_sweep(t);
        tlg_join(t);
        if (t->ended) return;
    }
    tlg_emit(t, (tlg_step){TLG_ROW, .d = t->p->row_word});
    s->function = s->pushes = 0;
    s->phase = TLG_ARGUMENTS;
}

static tlg_value entity_of_row(const tlg_translator *t) { return (tlg_value){TLG_INT, false, t->p->row_word}; }

// Goes on with `value` as the next argument if the step's test fails.
static void or_pass(tlg_translator *t, tlg_step *step, tlg_value value) {
    t->s.results[t->s.result_count++] = value;
    tlg_or_resume(t, step, TLG_ARGUMENTS);
    t->s.result_count--;
}

// Once a function has run for the entity the batch may be out of date, so only the first reads its columns.
static tlg_value column_argument(tlg_translator *t, int index) {
    const tl_column *column = &t->p->signature->columns[index];
    const tide_type *type = tide_type_get(t->p->core, column->type);
    tlg_value owner = tlg_owner(t, column->via, entity_of_row(t));
    tlg_value value = tlg_component(t, type, owner, column->readonly), address;
    tlg_virtual *reference = tlg_as(t, value, TLG_COMPONENT);
    if (t->s.function || !reference) {
        tlg_step has = {TLG_HAS, .a = owner.word, .n = (int32_t)type->id};
        if (column->optional) or_pass(t, tlg_emit(t, has), TLG_IS(TLG_NIL));
        return value;
    }
    tlg_step *step =
        tlg_emit_value(t, (tlg_step){TLG_COLUMN, .n = index, .as.size = type->size}, TLG_POINTER, &address);
    or_pass(t, step, column->optional ? TLG_IS(TLG_NIL) : value);
    reference->parts[TLG_ADDRESS] = address;
    return value;
}

static bool give_target(tlg_program *p, const tlg_step *step) {
    return (p->words[step->d].u = p->batch->entities[0]) != 0;
}

// The one at `position`, or TLG_DEAD after the last.
static tlg_value argument(tlg_translator *t, int position, bool is_read) {
    const tlg_program *p = t->p;
    const tl_signature *signature = p->signature;
    tlg_value target;
    if (signature->entity && !position--) return entity_of_row(t);
    if (signature->link && position < 2) {
        target = (tlg_value){TLG_INT, false, p->event_word};
        return position ? tlg_link(t, tide_type_get(p->core, signature->link), entity_of_row(t), target) : target;
    }
    if (position < signature->column_count) return is_read ? column_argument(t, position) : TLG_IS(TLG_NIL);
    position -= signature->column_count;
    if (signature->dt && !position--) return (tlg_value){TLG_FLOAT, false, p->dt_word};
    if (signature->event && !position--)
        return tlg_new_reference(t, TLG_EVENT, signature->event, (tlg_value){TLG_INT, false, p->event_word}, true);
    if (!signature->target || position) return TLG_IS(TLG_DEAD);
    if (!is_read) return TLG_IS(TLG_NIL);
    or_pass(t, tlg_emit_value(t, (tlg_step){TLG_HELP, .as.helper = give_target}, TLG_INT, &target), TLG_IS(TLG_NIL));
    return target;
}

// The results hold the function and those of its arguments that are known.
void tlg_pass_arguments(tlg_translator *t) {
    tlg_state *s = &t->s;
    tlg_value function = {TLG_FUNCTION, false, t->p->function_words[s->function]};
    const tlb_function *code = tlg_read_function(t, function);
    if (!s->result_count) s->results[s->result_count++] = function;
    for (;;) {
        int position = s->result_count - 1;
        bool is_read = position < code->parameters ? tlb_has(&code->code[0].live, position) : code->vararg;
        tlg_value next = argument(t, position, is_read);
        if (next.kind == TLG_DEAD) break;
        s->results[s->result_count++] = next;
    }
    tlg_enter(t, tlg_site_of(t, t->p->sites, code, s->function), s->results, s->result_count);
}

static bool still_matches(tlg_program *p, const tlg_step *step) {
    (void)step;
    return tl_still_matches(p->batch, p->words[p->row_word].u);
}

void tlg_end_function(tlg_translator *t) {
    tlg_state *s = &t->s;
    int next = s->function + 1;
    s->depth = s->value_count = s->input_count = s->result_count = s->function = s->misses = 0;
    s->phase = TLG_NEXT_ROW;
    if (next == t->p->function_count) return;
    tlg_or_resume(t, tlg_emit(t, (tlg_step){TLG_HELP, .as.helper = still_matches}), TLG_NEXT_ROW);
    s->function = next;
    s->phase = TLG_ARGUMENTS;
    s->joins = true;
}
