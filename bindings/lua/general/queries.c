// Queries. A `for` over q:iter() needs no iterator: its place in the program keeps the list of entities, and its turns
// give virtual references. If the loop is long, and its body could be a function, it is lifted: run as a q:each, which
// can use blocks.
#include "queries.h"
#include "state/message.h"

enum { LONG_LOOP = 64, LONG_EACH = 256 };

enum { QUERY, POSITION };

void tlg_free_loops(tlg_program *p) {
    tide_allocator heap = p->lasting.allocator;
    for (tlg_query_loop *loop = p->loops; loop; loop = loop->next) {
        tide_outward_free(&loop->outward);
        if (loop->capacity)
            heap.release(heap.context, loop->entities, loop->capacity * sizeof(tide_entity), _Alignof(tide_entity));
    }
    p->loops = NULL;
}

static const tl_query *query_at(const tlg_program *p, uint16_t word) {
    return lua_touserdata(p->L, tlg_index(p, word));
}

static bool has_same_columns(const tlg_query_loop *loop, const tl_terms *terms) {
    if (!loop->terms.order_count != !terms->order_count) return false;
    if (loop->terms.columns != terms->columns || loop->terms.at != terms->at) return false;
    if (terms->at && strcmp(loop->terms.at_path, terms->at_path) != 0) return false;
    for (size_t i = 0; i < terms->columns; i++)
        if (loop->terms.terms[i].type != terms->terms[i].type ||
            loop->terms.terms[i].access != terms->terms[i].access || loop->terms.terms[i].via != terms->terms[i].via)
            return false;
    return true;
}

static bool is_like(tlg_program *p, const tlg_step *step) {
    const tl_query *q = tl_test(p->L, tlg_index(p, step->a), &tl_query_class);
    return q && q->world == p->world && !tl_watches_changes(&q->terms) && has_same_columns(step->data, &q->terms);
}

// The record for such a query at this instruction, or NULL.
static tlg_query_loop *record_of(tlg_translator *t, const tl_query *q, const tl_query *constant) {
    tlg_program *p = t->p;
    const tlg_frame *frame = tlg_here(t);
    tlg_query_loop *loop = p->loops;
    bool is_known = t->s.phase == TLG_FETCHED;
    if (q->world != p->world ||
        (!is_known && (t->s.misses >= TLG_MAX_MISSES || t->s.virtual_count >= TLG_MANY_VIRTUALS)))
        return NULL;
    while (loop && (loop->site != frame->site || loop->pc != frame->pc || loop->constant != constant ||
                    !has_same_columns(loop, &q->terms)))
        loop = loop->next;
    if (loop) return loop;
    loop = TL_TAKE(t->L, &p->lasting, tlg_query_loop, 1);
    *loop = (tlg_query_loop){p->loops, frame->site, frame->pc, constant, q->terms, .lifts = true};
    return p->loops = loop;
}

tlg_query_loop *tlg_loop_here(tlg_translator *t, tlg_value *value) {
    if (tlg_narrow(t, value) != TLG_USERDATA) return NULL;
    tlg_peek(t, *value);
    const tl_query *q = tl_test(t->L, -1, &tl_query_class), *constant = tlg_is_constant(t, *value) ? q : NULL;
    tlg_query_loop *loop = q && q->core && !tl_watches_changes(&q->terms) ? record_of(t, q, constant) : NULL;
    if (loop && !constant && t->s.phase != TLG_FETCHED)
        tlg_or_retry(t, tlg_emit_check(t, (tlg_step){TLG_HELP, .a = value->word, .data = loop, .as.helper = is_like}));
    return loop;
}

static bool grow(tlg_program *p, tlg_query_loop *loop, size_t count) {
    tide_allocator heap = p->lasting.allocator;
    size_t capacity = count + count / 2 + 8;
    tide_entity *entities = heap.allocate(heap.context, capacity * sizeof *entities, _Alignof(tide_entity));
    if (!entities) return false;
    if (loop->capacity)
        heap.release(heap.context, loop->entities, loop->capacity * sizeof *entities, _Alignof(tide_entity));
    loop->entities = entities;
    loop->capacity = capacity;
    return true;
}

// Within one run, a query with no order gives the same list until an entity comes, goes or changes its types.
static bool is_listed(const tlg_program *p, const tlg_query_loop *loop) {
    return loop->run == p->runs && loop->structure == p->counters->structure && loop->population == tide_count(p->core);
}

static void note_listed(const tlg_program *p, tlg_query_loop *loop) {
    loop->run = loop->constant && !loop->terms.parents_first && !loop->terms.order_count ? p->runs : 0;
    loop->structure = p->counters->structure;
    loop->population = tide_count(p->core);
}

static bool list_entities(tlg_program *p, const tlg_step *step) {
    tlg_query_loop *loop = step->data;
    p->words[step->d].u = 0;
    if (is_listed(p, loop)) return true;
    const tl_query *q = query_at(p, step->a);
    size_t count = 0;
    if (!q->core || tide_query_count(q->core, &count) != TIDE_OK ||
        (count >= loop->capacity && !grow(p, loop, count)) ||
        tide_query_entities(q->core, loop->entities, loop->capacity, &loop->count) != TIDE_OK)
        return false;
    note_listed(p, loop);
    return true;
}

static bool is_short(tlg_program *p, const tlg_step *step) {
    const tlg_query_loop *loop = step->data;
    size_t count = loop->count;
    if (!loop->lifts) return true;
    if (!is_listed(p, loop) && tide_query_count(query_at(p, step->a)->core, &count) != TIDE_OK) return true;
    return count < (size_t)step->n;
}

static bool names_error(const tlb_function *function, tlb_operand operand) {
    tide_string name = {0};
    if (operand.source == TLB_UPVALUE) name = function->captures[operand.index].name;
    if (operand.source == TLB_CONSTANT && function->constants[operand.index].type == LUA_TSTRING)
        name = function->constants[operand.index].string;
    return name.length == strlen("error") && memcmp(name.data, "error", name.length) == 0;
}

// A lifted body is called from C, so `error` could not give the place of the call that led to the loop.
static bool may_blame_caller(tlg_translator *t) {
    const tlb_function *function = tlg_function(t);
    const tlb_code *begin = tlg_code(t) + 1;
    for (const tlb_code *code = begin; t->s.depth > 1 && code < function->code + begin->target; code++)
        if (names_error(function, code->x) || names_error(function, code->y)) return true;
    return false;
}

static bool can_lift(tlg_translator *t, const tlg_query_loop *loop) {
    tlb_registers needed, written;
    if (!loop->constant || t->p->profiles || !tlg_function(t)->where[0] || may_blame_caller(t) ||
        !tlb_loop_body_uses(tlg_function(t), tlg_here(t)->pc + 1, &needed, &written))
        return false;
    // The body works on copies of the registers, which a closure would not see.
    for (int i = 0; i < tlg_code(t)->a; i++)
        if (tlb_has(&needed, i) && tlg_as(t, t->s.values[tlg_here(t)->base + i], TLG_VARIABLE)) return false;
    // A vector that the body replaces, as a sum is, would have to be made for each entity.
    for (int i = 0; i < tlg_code(t)->a; i++)
        if (tlb_has(&written, i) && tlg_vector_size(t, tlg_as(t, t->s.values[tlg_here(t)->base + i], TLG_NEW)))
            return false;
    return true;
}

tlg_value tlg_new_query_loop(tlg_translator *t, tlg_query_loop *loop, tlg_value query, tlg_value position) {
    tlg_value made = tlg_new_virtual(t, TLG_QUERY_LOOP, 2);
    tlg_virtual *iterator = &t->s.virtuals[made.word];
    iterator->about = loop;
    iterator->parts[QUERY] = query;
    iterator->parts[POSITION] = position;
    return made;
}

TLG_BUILTIN(iter) {
    tlg_query_loop *loop = count && tlg_begins_loop(t) ? tlg_loop_here(t, arguments) : NULL;
    if (!loop) return false;
    tlg_step step = {TLG_HELP, .a = tlg_use(t, arguments[0]), .n = LONG_LOOP, .data = loop, .as.helper = is_short};
    if (can_lift(t, loop)) tlg_or_resume(t, tlg_emit(t, step), TLG_LIFT);
    tlg_value position;
    step.as.helper = list_entities;
    tlg_or_generic(t, tlg_emit_value(t, step, TLG_INT, &position));
    return tlg_give(t, tlg_new_query_loop(t, loop, arguments[0], position));
}

static bool next_entity(tlg_program *p, const tlg_step *step) {
    const tlg_query_loop *loop = step->data;
    for (lua_Unsigned *position = &p->words[step->b].u; *position < loop->count;) {
        tide_entity entity = p->words[step->d].u = loop->entities[(*position)++];
        if (TL_LIKELY(loop->structure == p->counters->structure) ||
            tide_query_matches(query_at(p, step->a)->core, entity))
            return true;
    }
    return false;
}

// The results hold the entity and the columns that are known, since an optional one takes a test.
bool tlg_give_row(tlg_translator *t, const tlg_query_loop *loop) {
    tlg_state *s = &t->s;
    s->phase = TLG_FETCHED;
    while ((size_t)s->result_count <= loop->terms.columns) {
        tide_term column = loop->terms.terms[s->result_count - 1];
        s->results[s->result_count++] = TLG_IS(TLG_NIL);
        tlg_value owner = tlg_owner(t, column.via, s->results[0]);
        tlg_step has = {TLG_HAS, .a = owner.word, .n = (int32_t)column.type};
        if (column.access >= TIDE_OPTIONAL_READ) tlg_or_resume(t, tlg_emit(t, has), TLG_FETCHED);
        bool readonly = column.access == TIDE_READ || column.access == TIDE_OPTIONAL_READ;
        s->results[s->result_count - 1] = tlg_component(t, tide_type_get(t->p->core, column.type), owner, readonly);
    }
    s->phase = TLG_DELIVER;
    return true;
}

bool tlg_next_entity(tlg_translator *t, const tlg_virtual *iterator) {
    tlg_query_loop *loop = (tlg_query_loop *)iterator->about;
    tlg_value entity;
    if (t->s.phase == TLG_FETCHED) return tlg_give_row(t, loop);
    tlg_step next = {TLG_HELP, .a = tlg_use(t, iterator->parts[QUERY]), .b = iterator->parts[POSITION].word,
                     .data = loop, .as.helper = iterator->n == TLG_NEAREST_FIRST ? tlg_next_nearest : next_entity};
    tlg_step *step = tlg_emit_value(t, next, TLG_INT, &entity);
    tlg_or_give(t, step, TLG_IS(TLG_NIL));
    tlg_give(t, entity);
    return tlg_give_row(t, loop);
}

static bool is_iterator_like(tlg_program *p, const tlg_step *step) {
    const tl_query *q = tl_iterator_query(p->L, tlg_index(p, step->a));
    return q && q->world == p->world && has_same_columns(step->data, &q->terms);
}

// The end of a loop consumes changes, after which stores may need marks that they have had already.
static bool call_iterator(tlg_program *p, const tlg_step *step) {
    if ((p->words[step->d].u = tl_iterator_next(p->L, tlg_index(p, step->a)))) return true;
    p->epoch++;
    return false;
}

// A loop with a change filter, or one whose iterator has been passed around, has a real iterator.
bool tlg_call_real_iterator(tlg_translator *t) {
    tlg_state *s = &t->s;
    tlg_value entity;
    if (s->phase == TLG_MISSED) {
        tlg_drop_addresses(t);
        s->guard = NULL;
        return tlg_give(t, TLG_IS(TLG_NIL));
    }
    tlg_peek(t, s->inputs[0]);
    const tl_query *q = tl_iterator_query(t->L, lua_gettop(t->L));
    tlg_query_loop *loop = q ? record_of(t, q, NULL) : NULL;
    if (!loop) return false;
    if (s->phase == TLG_FETCHED) return tlg_give_row(t, loop);
    tlg_step step = {TLG_HELP, .a = tlg_use(t, s->inputs[0]), .data = loop, .as.helper = is_iterator_like};
    tlg_or_retry(t, tlg_emit(t, step));
    step.as.helper = call_iterator;
    tlg_or_resume(t, tlg_emit_value(t, step, TLG_INT, &entity), TLG_MISSED);
    tlg_give(t, entity);
    return tlg_give_row(t, loop);
}

static bool judge_lifting(tlg_program *p, const tlg_step *step) {
    tlg_query_loop *loop = step->data;
    (void)p;
    loop->lifts = loop->constant->suits_blocks;
    return true;
}

// The body takes the registers that it needs as upvalues. The phase TLG_LIFTED_LOOP then takes them back.
void tlg_lift_loop(tlg_translator *t) {
    tlg_state *s = &t->s;
    const tlb_function *function = tlg_function(t);
    const tlb_code *code = tlg_code(t);
    tlg_query_loop *loop = tlg_loop_here(t, &s->inputs[1]);
    tlb_registers needed, written;
    tlb_loop_body_uses(function, tlg_here(t)->pc + 1, &needed, &written);
    if (!tlg_find_made(t, loop, 0)) {
        tlb_push_loop_body(t->L, function, tlg_here(t)->pc + 1);
        tlg_keep_made(t, loop, 0);
    }
    tlg_value body = tlg_pop_constant(t);
    int upvalue = function->capture_count;
    if (s->phase == TLG_LIFTED_LOOP) {
        for (int i = 0; i < code->a; upvalue += tlb_has(&needed, i++)) {
            if (tlb_has(&written, i)) tlg_set_register(t, i, tlg_emit_get_upvalue(t, body, upvalue));
            if (tlb_has(&needed, i)) tlg_emit_set_upvalue(t, body, upvalue, TLG_IS(TLG_NIL));
        }
        tlg_emit(t, (tlg_step){TLG_HELP, .data = loop, .as.helper = judge_lifting});
        tlg_jump(t, code[1].target + 2);
        return;
    }
    tlg_realize_children(t, 0, -1);
    // No variable may have its home in the body, which is used again.
    tlg_value running = tlg_realize(t, s->values[tlg_here(t)->base - tlg_here(t)->varargs - 1]);
    for (int i = 0; i < function->capture_count; i++) tlg_share_upvalue(t, body, i, &function->captures[i], running, i);
    for (int i = 0; i < code->a; i++)
        if (tlb_has(&needed, i)) tlg_emit_set_upvalue(t, body, upvalue++, tlg_register(t, i));
    lua_pushcfunction(t->L, tl_function_named(tl_module_get(t->L)->query_methods, "each"));
    tlg_value call[] = {tlg_pop_constant(t), s->inputs[1], body};
    tlg_emit_call(t, call, 3, 0, tlg_note_here(t, TLG_LIFTED, NULL), TLG_LIFTED_LOOP);
}

// A Lua function of a query and a function, which does as q:each does for so many columns.
static tlg_value each_as_loop(tlg_translator *t, size_t columns) {
    tl_text names;
    tl_text_clear(&names);
    for (size_t i = 0; i < columns; i++) tl_text_add(&names, ", c%zu", i);
    return tlg_own_function(
        t, lua_pushfstring(t->L, "local q, f = ... for e%s in q:iter() do f(e%s) end", names.data, names.data));
}

// A short loop is inlined. The call has too much to set up for a few entities.
TLG_BUILTIN(each) {
    bool is_inlined = count == 2 && tlg_read_function(t, arguments[1]);
    tlg_query_loop *loop = is_inlined ? tlg_loop_here(t, arguments) : NULL;
    if (!loop || t->s.depth + 2 > TLG_MAX_DEPTH) return false;
    tlg_step test = {TLG_HELP, .a = tlg_use(t, arguments[0]), .n = LONG_EACH, .data = loop, .as.helper = is_short};
    if (loop->constant && !t->p->profiles) tlg_or_generic(t, tlg_emit(t, test));
    return tlg_inline(t, (tlg_value[]){each_as_loop(t, loop->terms.columns), arguments[0], arguments[1]}, 3);
}

static bool find_first(tlg_program *p, const tlg_step *step) {
    tlg_query_loop *loop = step->data;
    if (!is_listed(p, loop)) {
        const tl_query *q = query_at(p, step->a);
        if (!q->core || (!loop->capacity && !grow(p, loop, 1))) return false;
        tide_status status = step->n ? tide_query_count(q->core, &loop->count)
                                     : tide_query_entities(q->core, loop->entities, 1, &loop->count);
        p->epoch += loop->terms.order_count > 0;
        if (status != TIDE_OK) return false;
        note_listed(p, loop);
    }
    p->words[step->d].u = step->n || !loop->count ? loop->count : loop->entities[0];
    return true;
}

// With the variant, it counts.
TLG_BUILTIN(first) {
    tlg_value found;
    tlg_query_loop *loop = count ? tlg_loop_here(t, arguments) : NULL;
    if (!loop) return false;
    if (t->s.phase == TLG_FETCHED) return tlg_give_row(t, loop);
    tlg_step find = {TLG_HELP, .a = tlg_use(t, arguments[0]), .n = variant, .data = loop, .as.helper = find_first};
    tlg_or_generic(t, tlg_emit_value(t, find, TLG_INT, &found));
    // A sorted query may come to follow the stores to its keys, which then need marks that they have had already.
    if (loop->terms.order_count) {
        tlg_drop_addresses(t);
        t->s.guard = NULL;
    }
    if (variant) return tlg_give(t, found);
    tlg_give_entity(t, found);
    return tlg_give_row(t, loop);
}

const tlg_builtin tlg_query_builtins[] = {
    {"query:iter", iter, 0},   {"query:each", each, 0}, {"query:first", first, 0},
    {"query:count", first, 1}, {NULL, NULL, 0},
};
