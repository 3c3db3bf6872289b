// The turns of `for` loops: numeric ones, and those over `ipairs`, `pairs` and iterators that are written in Lua.
#include "access/access.h"
#include "translator.h"
#include "value/read.h"

// As in Lua, a loop over integers keeps the number of turns that are left where its limit was.
static bool count_turns(tlg_program *p, const tlg_step *step) {
    lua_Integer start = p->words[step->a].i, limit = p->words[step->b].i, stride = p->words[step->c].i;
    if (stride > 0 ? start > limit : start < limit) return false;
    lua_Unsigned distance = (lua_Unsigned)limit - (lua_Unsigned)start;
    p->words[step->d].u = stride > 0 ? distance / (lua_Unsigned)stride : (0 - distance) / (0 - (lua_Unsigned)stride);
    return true;
}

static bool give_turn(tlg_translator *t, bool jumps, tlg_value index, tlg_value limit, tlg_value stride) {
    return tlg_give_all(t, (tlg_value[]){tlg_boolean(jumps), index, limit, stride, index}, 5);
}

static tlg_value own_copy(tlg_translator *t, tlg_value number) {
    return tlg_compute(t, TLG_MOVE, (tlg_kind)number.kind, number, number);
}

static bool begin_integers(tlg_translator *t, tlg_value start, tlg_value limit, tlg_value stride) {
    tlg_value turns;
    lua_Integer known = tlg_word_now(t, stride).i;
    if (limit.kind == TLG_FLOAT)
        tlg_or_generic(
            t, tlg_emit_value(t, (tlg_step){known > 0 ? TLG_FLOOR : TLG_CEIL, .a = limit.word}, TLG_INT, &limit));
    if (tlg_is_constant(t, stride) && known == 1) {
        tlg_or_give(t, tlg_emit_comparison(t, TLB_LESS_EQUAL, start, limit), TLG_IS(TLG_TRUE));
        turns = tlg_compute(t, TLG_ISUB, TLG_INT, limit, start);
    } else {
        tlg_step count = {TLG_HELP, .a = start.word, .b = limit.word, .c = stride.word, .as.helper = count_turns};
        tlg_or_give(t, tlg_emit_value(t, count, TLG_INT, &turns), TLG_IS(TLG_TRUE));
    }
    bool is_spare = !tlg_is_needed(t, start.word) && start.word != stride.word;
    return give_turn(t, false, is_spare ? start : own_copy(t, start), turns, stride);
}

// The steps are for the sign that the stride has now.
bool tlg_begin_for(tlg_translator *t) {
    tlg_value *inputs = t->s.inputs;
    for (int i = 0; i < 3; i++) {
        tlg_narrow(t, &inputs[i]);
        if (!tlg_is_number(inputs[i])) return false;
    }
    tlg_value stride = inputs[2], zero = tlg_int(t, 0);
    if (!tlg_is_constant(t, stride)) tlg_observe(t);
    tlg_word now = tlg_word_now(t, stride);
    bool rises = stride.kind == TLG_INT ? now.i > 0 : now.f > 0;
    if (!rises && !(stride.kind == TLG_INT ? now.i < 0 : now.f < 0)) return false;
    if (!tlg_is_constant(t, stride))
        tlg_or_retry(t, tlg_emit_comparison(t, TLB_LESS, rises ? zero : stride, rises ? stride : zero));
    if (inputs[0].kind == TLG_INT && stride.kind == TLG_INT) return begin_integers(t, inputs[0], inputs[1], stride);
    tlg_value start = tlg_to_float(t, inputs[0]), limit = tlg_to_float(t, inputs[1]);
    stride = tlg_to_float(t, stride);
    tlg_step skips = {TLG_NOT_FLT, .a = rises ? limit.word : start.word, .b = rises ? start.word : limit.word};
    tlg_or_give(t, tlg_emit(t, skips), TLG_IS(TLG_TRUE));
    return give_turn(t, false, own_copy(t, start), limit, stride);
}

void tlg_next_for(tlg_translator *t) {
    tlg_value *inputs = t->s.inputs;
    for (int i = 0; i < 3; i++) tlg_narrow(t, &inputs[i]);
    tlg_value index = inputs[0], limit = inputs[1], stride = inputs[2], next = index;
    bool counts = index.kind == TLG_INT;
    if (counts && (tlg_is_needed(t, limit.word) || limit.word == index.word || limit.word == stride.word))
        limit = own_copy(t, limit);
    if (tlg_is_needed(t, index.word) || index.word == stride.word || index.word == limit.word)
        next = tlg_new_value(t, (tlg_kind)index.kind);
    tlg_step turn = {counts ? TLG_FOR_INT : TLG_FOR_FLOAT, .d = next.word, .a = index.word, .b = limit.word,
                     .c = stride.word};
    tlg_or_give(t, tlg_emit(t, turn), TLG_IS(TLG_FALSE));
    give_turn(t, true, next, limit, stride);
}

static bool next_pair(tlg_program *p, const tlg_step *step) {
    tlg_push_value(p, (tlg_value){(uint8_t)step->n, false, step->b});
    if (!lua_next(p->L, tlg_index(p, step->a))) return false;
    p->words[step->c].i = lua_gettop(p->L);
    p->words[step->d].i = p->words[step->c].i - 1;
    return true;
}

bool tlg_give_next(tlg_translator *t, tlg_value *table, tlg_value *key) {
    tlg_narrow(t, table);
    if (tlg_lua_type(t, *table) != LUA_TTABLE) return false;
    tlg_value pair[2], last = tlg_realize(t, *key);
    tlg_realize(t, *table);
    pair[1] = tlg_new_value(t, TLG_UNKNOWN);
    tlg_step next = {TLG_HELP_PUSH,     .a = tlg_use(t, *table), .b = tlg_use(t, last),
                     .c = pair[1].word, .n = last.kind,          .as.helper = next_pair};
    bool allocated = t->s.allocated;
    tlg_step *step = tlg_emit_value(t, next, TLG_UNKNOWN, &pair[0]);
    t->s.allocated = allocated;
    tlg_or_give(t, step, TLG_IS(TLG_NIL));
    return tlg_give_all(t, pair, 2);
}

bool tlg_begins_loop(tlg_translator *t) {
    const tlb_code *code = tlg_code(t);
    return code->results == 4 && code[1].op == TLB_ITER_BEGIN && code[1].a == code->a;
}

typedef struct map_walk {
    tide_map_walk walk;
    lua_Integer count;
} map_walk;

enum { MAP, GIVEN };

static bool begin_walk(tlg_program *p, const tlg_step *step) {
    (void)p;
    *(map_walk *)step->data = (map_walk){0};
    return true;
}

// One place in a program runs one loop at a time, so the walk can be its own.
bool tlg_begin_pairs(tlg_translator *t, tlg_value value) {
    tlg_virtual *map = &t->s.virtuals[value.word];
    const tide_type *type = tlg_type_of(t, map);
    bool has_plain_values =
        !type->element || (type->element->kind != TIDE_ANY && type->element->kind != TIDE_KIND_OPAQUE);
    if (!tlg_begins_loop(t) || map->form != TLG_CHILD || !type->key || type->map_ops || !has_plain_values ||
        t->s.virtual_count >= TLG_MANY_VIRTUALS)
        return false;
    tlg_address_of(t, map);
    if (!tlg_find_made(t, tlg_here(t)->site, tlg_here(t)->pc)) {
        lua_createtable(t->L, 8, 1);
        lua_pushlightuserdata(t->L, TL_TAKE(t->L, &t->p->lasting, map_walk, 1));
        lua_rawseti(t->L, -2, 0);
        tlg_keep_made(t, tlg_here(t)->site, tlg_here(t)->pc);
    }
    lua_rawgeti(t->L, -1, 0);
    map_walk *walk = lua_touserdata(t->L, -1);
    lua_pop(t->L, 1);
    tlg_value given = tlg_pop_constant(t), made = tlg_new_virtual(t, TLG_MAP_LOOP, 2);
    tlg_virtual *loop = &t->s.virtuals[made.word];
    loop->about = walk;
    loop->parts[MAP] = value;
    loop->parts[GIVEN] = given;
    tlg_emit(t, (tlg_step){TLG_HELP, .data = walk, .as.helper = begin_walk});
    return tlg_give(t, made);
}

static bool resume_pairs(tlg_program *p, const tlg_step *step) {
    const map_walk *open = step->data;
    tl_pairs_resume(p->L, tlg_index(p, step->a), tlg_index(p, step->b), open->count, &open->walk);
    return tlg_take_top(p, step);
}

tlg_value tlg_realize_map_loop(tlg_translator *t, tlg_value value) {
    tlg_virtual *loop = &t->s.virtuals[value.word];
    uint16_t map = tlg_use(t, tlg_realize(t, loop->parts[MAP]));
    if (loop->real.kind != TLG_DEAD) return loop->real;
    tlg_step resume = {TLG_HELP_PUSH, .a = map, .b = tlg_use(t, loop->parts[GIVEN]), .data = (void *)loop->about,
                       .as.helper = resume_pairs};
    tlg_emit_value(t, resume, TLG_FUNCTION, &loop->real);
    tlg_replace(t, value, loop->real);
    return loop->real;
}

static bool push_next_key(tlg_program *p, const tlg_step *step) {
    map_walk *open = step->data;
    const tide_type *type = tide_type_get(p->core, (tide_type_id)p->words[step->c].u);
    if (!tide_map_resume(type, tlg_step_address(p, step), &open->walk)) return false;
    tl_push_simple(p->L, p->world, type->key, open->walk.entry.key);
    lua_pushvalue(p->L, -1);
    lua_rawseti(p->L, tlg_index(p, step->b), ++open->count);
    return tlg_take_top(p, step);
}

// The next key becomes a fourth input, and the turn goes on as a look-up of that.
static bool next_entry(tlg_translator *t, const tlg_virtual *loop) {
    tlg_state *s = &t->s;
    if (s->meaning != TLG_AS_ELEMENT) {
        tlg_virtual *map = &s->virtuals[loop->parts[MAP].word];
        tlg_value key;
        if (s->virtual_count >= TLG_MANY_VIRTUALS) return false;
        tlg_address at = tlg_address_of(t, map);
        tlg_step next = {TLG_HELP_PUSH,
                         .a = at.word,
                         .b = tlg_use(t, loop->parts[GIVEN]),
                         .c = tlg_int(t, map->n).word,
                         .n = at.offset,
                         .data = (void *)loop->about,
                         .as.helper = push_next_key};
        tlg_or_give(t, tlg_emit_value(t, next, TLG_UNKNOWN, &key), TLG_IS(TLG_NIL));
        s->inputs[s->input_count++] = key;
        s->subject = loop->parts[MAP];
        s->meaning = TLG_AS_ELEMENT;
    }
    return tlg_get(t, &s->inputs[3]);
}

// The next position becomes a fourth input, and the turn goes on as a look-up of that.
static bool next_element(tlg_translator *t) {
    tlg_state *s = &t->s;
    if (s->meaning != TLG_AS_ELEMENT) {
        if (tlg_narrow(t, &s->inputs[2]) != TLG_INT) return false;
        tlg_virtual *reference = tlg_reference(t, &s->inputs[1]);
        tide_kind kind = reference ? tlg_type_of(t, reference)->kind : TIDE_KIND_LIST;
        if (kind != TIDE_KIND_LIST && kind != TIDE_KIND_ARRAY) return false;
        s->inputs[s->input_count++] = tlg_compute(t, TLG_IADD, TLG_INT, s->inputs[2], tlg_int(t, 1));
        s->subject = s->inputs[1];
        s->meaning = TLG_AS_ELEMENT;
    }
    return tlg_get(t, &s->inputs[3]);
}

void tlg_name_element(tlg_translator *t) {
    tlg_state *s = &t->s;
    if (tlg_narrow(t, s->results) != TLG_NIL) tlg_give_all(t, (tlg_value[]){s->inputs[3], s->results[0]}, 2);
    s->meaning = TLG_AS_GIVEN;
}

bool tlg_call_iterator(tlg_translator *t) {
    tlg_value *inputs = t->s.inputs;
    const tlg_virtual *loop = tlg_as(t, inputs[0], TLG_QUERY_LOOP);
    if (loop) return tlg_next_entity(t, loop);
    if ((loop = tlg_as(t, inputs[0], TLG_LINK_LOOP))) return tlg_next_link(t, loop);
    if ((loop = tlg_as(t, inputs[0], TLG_MAP_LOOP))) return next_entry(t, loop);
    if (!tlg_as(t, inputs[0], TLG_CLOSURE)) {
        if (tlg_narrow(t, inputs) != TLG_FUNCTION) return false;
        if (t->s.meaning == TLG_AS_GIVEN && tlg_call_real_iterator(t)) return true;
        // An iterator with upvalues is made anew for each loop.
        if (!tlg_is_constant(t, inputs[0])) {
            tlg_peek(t, inputs[0]);
            if (lua_getupvalue(t->L, -1, 1) || !tlg_pin(t, inputs)) return false;
        }
    }
    const char *name = tlg_name_of(t, inputs[0]);
    if (!name) return tlg_inline(t, inputs, 3);
    if (strcmp(name, "next") == 0) return tlg_give_next(t, &inputs[1], &inputs[2]);
    return strcmp(name, "ipairs.next") == 0 && next_element(t);
}
