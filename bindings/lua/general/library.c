// Recognising the C functions that have steps of their own, and those of Lua's base and table libraries.
#include "access/access.h"
#include "bytecode/known.h"
#include "query/query.h"
#include "translator.h"
#include "value/math.h"

static const tlg_builtin *const lists[] = {tlg_base_builtins, tlg_math_builtins,   tlg_world_builtins,
                                           tlg_link_builtins, tlg_query_builtins,  tlg_search_builtins,
                                           tlg_list_builtins, tlg_vector_builtins, NULL};

static const tlg_builtin *builtin_named(const char *name) {
    for (const tlg_builtin *const *list = lists; *list; list++)
        for (const tlg_builtin *builtin = *list; builtin->name; builtin++)
            if (strcmp(builtin->name, name) == 0) return builtin;
    return NULL;
}

static bool starts_with(const char *text, const char *start) { return strncmp(text, start, strlen(start)) == 0; }

static lua_CFunction binding_function(const tl_module *module, const char *name) {
    const char *own = name + strcspn(name, ".:") + 1;
    if (starts_with(name, "world:")) return tl_world_method(module, own);
    if (starts_with(name, "query:")) return tl_function_named(module->query_methods, own);
    if (starts_with(name, "vector:")) return tl_function_named(tl_vector_functions, own);
    if (starts_with(name, "ecs.math.")) return tl_function_named(tl_math_functions, own + strlen("math."));
    if (starts_with(name, "ecs.")) return tl_function_named(module->functions, own);
    return starts_with(name, "list:") ? tl_function_named(tl_list_methods, own) : NULL;
}

static const char *find_name(lua_State *L, lua_CFunction function) {
    const tl_module *module = tl_module_get(L);
    const char *name = tlb_known_name(tlb_known_of(L), function);
    for (const tlg_builtin *const *list = lists; !name && *list; list++)
        for (const tlg_builtin *builtin = *list; builtin->name; builtin++)
            if (binding_function(module, builtin->name) == function) return builtin->name;
    return name;
}

const char *tlg_name_of(tlg_translator *t, tlg_value function) {
    if (function.kind != TLG_FUNCTION || !tlg_is_constant(t, function)) return NULL;
    if (!tlg_find_made(t, NULL, -function.word)) {
        tlg_peek(t, function);
        lua_CFunction address = lua_tocfunction(t->L, -1);
        lua_pushlightuserdata(t->L, address ? (void *)find_name(t->L, address) : NULL);
        tlg_keep_made(t, NULL, -function.word);
    }
    return lua_touserdata(t->L, -1);
}

// The step of `collectgarbage` only prepares for the call.
bool tlg_has_steps(const char *name) { return builtin_named(name) && strcmp(name, "collectgarbage") != 0; }

// Given only numbers, strings and the like, these functions run no other code.
static bool call_on_primitives(tlg_translator *t, const char *name) {
    if (!starts_with(name, "string.") && !starts_with(name, "math.") && !starts_with(name, "utf8.") &&
        !starts_with(name, "to"))
        return false;
    for (int i = 1; i < t->s.input_count; i++)
        if (tlg_narrow(t, &t->s.inputs[i]) > TLG_STRING) return false;
    return tlg_call_quietly(t);
}

bool tlg_call_builtin(tlg_translator *t, const char *name) {
    const tlg_builtin *builtin = builtin_named(name);
    if (!builtin) return call_on_primitives(t, name);
    return builtin->translate(t, t->s.inputs + 1, t->s.input_count - 1, builtin->variant);
}

static tlg_value standard_function(tlg_translator *t, const char *name) {
    lua_pushcfunction(t->L, tlb_known_function(tlb_known_of(t->L), name));
    return tlg_pop_constant(t);
}

TLG_BUILTIN(base_ipairs) {
    return count && tlg_give_all(t, (tlg_value[]){standard_function(t, "ipairs.next"), arguments[0], tlg_int(t, 0)}, 3);
}

TLG_BUILTIN(base_pairs) {
    if (!count) return false;
    if (tlg_reference(t, arguments)) return tlg_begin_pairs(t, arguments[0]);
    if (tlg_lua_type(t, arguments[0]) != LUA_TTABLE || tlg_metafield(t, arguments, "__pairs").kind != TLG_NIL)
        return false;
    const tlg_value results[] = {standard_function(t, "next"), arguments[0], TLG_IS(TLG_NIL), TLG_IS(TLG_NIL)};
    return tlg_give_all(t, results, TLB_PAIRS_RESULTS);
}

TLG_BUILTIN(base_next) { return count && tlg_give_next(t, arguments, count > 1 ? &arguments[1] : &TLG_IS(TLG_NIL)); }

TLG_BUILTIN(base_assert) { return count && tlg_narrow(t, arguments) > TLG_FALSE && tlg_give_all(t, arguments, count); }

// A level that is an inlined call has no frame in Lua, so its place is put in the message here.
TLG_BUILTIN(base_error) {
    tlg_state *s = &t->s;
    if (count < 2 || tlg_narrow(t, &arguments[0]) != TLG_STRING || tlg_narrow(t, &arguments[1]) != TLG_INT)
        return false;
    tlg_observe(t);
    lua_Integer level = tlg_word_now(t, arguments[1]).i;
    if (!tlg_is_constant(t, arguments[1])) {
        if (s->misses >= TLG_MAX_MISSES) return false;
        tlg_or_retry(t, tlg_emit_comparison(t, TLB_EQUAL, arguments[1], tlg_int(t, level)));
    }
    if (level < 2) return false;
    const tlg_frame *frame = tlg_here(t);
    const tlb_code *call = NULL;
    while (level > 1 && frame > s->frames) {
        frame--;
        call = &frame->site->function->code[frame->pc];
        level -= !call->tail;
    }
    const char *source = frame->site->function->where;
    if (level == 1 && call->line && source[0]) {
        lua_pushfstring(t->L, "%s:%d: ", source, call->line);
        arguments[0] = tlg_join_strings(t, (tlg_value[]){tlg_pop_constant(t), arguments[0]}, 2);
    }
    arguments[1] = tlg_int(t, 0);
    return false;
}

TLG_BUILTIN(base_type) {
    if (!count || tlg_narrow(t, arguments) == TLG_OTHER) return count && tlg_call_quietly(t);
    return tlg_give(t, tlg_text(t, lua_typename(t->L, tlg_lua_type(t, arguments[0]))));
}

TLG_BUILTIN(base_select) {
    if (!count) return false;
    const char *text = tlg_constant_text(t, arguments[0]);
    if (text && text[0] == '#') return tlg_give(t, tlg_int(t, count - 1));
    if (tlg_narrow(t, arguments) != TLG_INT || t->s.misses >= TLG_MAX_MISSES) return false;
    tlg_observe(t);
    lua_Integer given = tlg_word_now(t, arguments[0]).i, first = given < 0       ? count + given
                                                                 : given > count ? count
                                                                                 : given;
    if (first < 1) return false;
    if (!tlg_is_constant(t, arguments[0]))
        tlg_or_retry(t, tlg_emit_comparison(t, TLB_EQUAL, arguments[0], tlg_int(t, given)));
    return tlg_give_all(t, arguments + first, count - (int)first);
}

TLG_BUILTIN(base_rawequal) { return count > 1 && tlg_raw_equal(t, &arguments[0], &arguments[1]); }

// These look, and call no metamethod.
TLG_BUILTIN(only_looks) { return tlg_call_quietly(t); }

TLG_BUILTIN(base_getmetatable) {
    if (count && tlg_reference(t, arguments)) return tlg_give(t, tlg_text(t, tl_ref_class.name));
    tlg_value metatable = count ? tlg_metatable(t, arguments) : TLG_IS(TLG_DEAD), shown = metatable;
    if (metatable.kind == TLG_TABLE) shown = tlg_assume_field(t, metatable, tlg_text(t, "__metatable"));
    return shown.kind == TLG_DEAD ? tlg_call_quietly(t) : tlg_give(t, shown.kind == TLG_NIL ? metatable : shown);
}

// The collector must know of a table that has a finalizer, or is weak, from the start.
TLG_BUILTIN(base_setmetatable) {
    tlg_virtual *table = count == 2 ? tlg_as(t, arguments[0], TLG_NEW) : NULL;
    if (!table || table->parts[0].kind != TLG_NIL || tlg_narrow(t, &arguments[1]) != TLG_TABLE ||
        !tlg_pin(t, &arguments[1]) || tlg_assume_field(t, arguments[1], tlg_text(t, "__gc")).kind != TLG_NIL)
        return false;
    table->parts[0] = arguments[1];
    return tlg_give(t, arguments[0]);
}

static bool drop_garbage(tlg_program *p, const tlg_step *step) {
    tlg_keep_only(p, step->data);
    return true;
}

// What steps have left on the stack would outlive the collection, which a weak table or a finalizer could tell.
TLG_BUILTIN(base_collectgarbage) {
    tlg_sweep(t);
    tlg_emit(t, (tlg_step){TLG_CALL, .data = (void *)tlg_objects_of(t), .as.helper = drop_garbage});
    return false;
}

static bool insert_at(tlg_program *p, const tlg_step *step) {
    lua_State *L = p->L;
    int table = tlg_index(p, step->a);
    lua_Integer position = p->words[step->b].i, end = (lua_Integer)lua_rawlen(L, table) + 1;
    if (position < 1 || position > end) return false;
    for (; end > position; end--) {
        lua_rawgeti(L, table, end - 1);
        lua_rawseti(L, table, end);
    }
    tlg_push_value(p, (tlg_value){(uint8_t)step->n, false, step->c});
    lua_rawseti(L, table, position);
    return true;
}

TLG_BUILTIN(table_insert) {
    if (!arguments || (count != 2 && count != 3)) return false;
    tlg_value *position = count == 3 ? &arguments[1] : NULL, *value = &arguments[count - 1];
    const tlg_virtual *reference = tlg_reference(t, arguments);
    if (reference) {
        // With a position, `table.insert` moves elements one store at a time, which entities and references can tell.
        const tide_type *element = tlg_type_of(t, reference)->element;
        bool is_alike = !position || (element && element->kind <= TIDE_STRING);
        return is_alike && tlg_list_insert(t, arguments, position, value);
    }
    if ((position && tlg_narrow(t, position) != TLG_INT) || !tlg_is_plain(t, arguments)) return false;
    tlg_value real = tlg_realize(t, *value);
    if (position) {
        tlg_or_generic(t, tlg_emit(t, (tlg_step){TLG_HELP, .a = tlg_use(t, arguments[0]), .b = position->word,
                                                 .c = tlg_use(t, real), .n = real.kind, .as.helper = insert_at}));
    } else {
        tlg_value length = tlg_compute(t, TLG_LENGTH, TLG_INT, arguments[0], TLG_IS(TLG_NIL));
        tlg_emit_set(t, arguments[0], tlg_compute(t, TLG_IADD, TLG_INT, length, tlg_int(t, 1)), real);
    }
    return tlg_give_all(t, NULL, 0);
}

// With no position, the last.
static bool remove_at(tlg_program *p, const tlg_step *step) {
    lua_State *L = p->L;
    int table = tlg_index(p, step->a);
    lua_Integer length = (lua_Integer)lua_rawlen(L, table), position = step->b ? p->words[step->b].i : length;
    if (position != length && (position < 1 || position > length + 1)) return false;
    lua_rawgeti(L, table, position);
    for (; position < length; position++) {
        lua_rawgeti(L, table, position + 1);
        lua_rawseti(L, table, position);
    }
    lua_pushnil(L);
    lua_rawseti(L, table, position);
    return tlg_take_top(p, step);
}

TLG_BUILTIN(table_remove) {
    if (!arguments || !count) return false;
    tlg_value *position = count > 1 ? &arguments[1] : NULL, removed;
    const tlg_virtual *reference = tlg_reference(t, arguments);
    if (reference) {
        const tide_type *element = tlg_type_of(t, reference)->element;
        return element && element->kind <= TIDE_STRING && tlg_list_remove(t, arguments, position);
    }
    if ((position && tlg_narrow(t, position) != TLG_INT) || !tlg_is_plain(t, arguments)) return false;
    tlg_step step = {TLG_HELP_PUSH, .a = tlg_use(t, arguments[0]), .b = position ? position->word : 0,
                     .as.helper = remove_at};
    tlg_or_generic(t, tlg_emit_value(t, step, TLG_UNKNOWN, &removed));
    return tlg_give(t, removed);
}

TLG_BUILTIN(table_unpack) {
    tlg_value values[TLG_MAX_FIELDS];
    tlg_virtual *table = count == 1 ? tlg_as(t, arguments[0], TLG_NEW) : NULL;
    int length = table && table->parts[0].kind == TLG_NIL ? tlg_virtual_length(t, table) : -1;
    if (length < 0) return count && tlg_is_plain(t, arguments) && tlg_call_quietly(t);
    for (int i = 0; i < length; i++) values[i] = *tlg_virtual_field(table, tlg_int(t, i + 1));
    return tlg_give_all(t, values, length);
}

// The order function can be inlined only in Lua code, so that is what sorts.
TLG_BUILTIN(table_sort) {
    if (count != 2 || t->s.depth + 2 > TLG_MAX_DEPTH) return false;
    if (!tlg_as(t, arguments[1], TLG_CLOSURE) &&
        (tlg_narrow(t, &arguments[1]) != TLG_FUNCTION || !tlg_pin(t, &arguments[1])))
        return false;
    if (!tlg_read_function(t, arguments[1]) || !tlg_is_plain(t, arguments)) return false;
    tlg_value sort = tlg_own_function(t, tl_own_source("sort.lua"));
    return tlg_inline(t, (tlg_value[]){sort, arguments[0], arguments[1], standard_function(t, "error")}, 4);
}

TLG_BUILTIN(table_concat) { return count && tlg_is_plain(t, arguments) && tlg_call_quietly(t); }

const tlg_builtin tlg_base_builtins[] = {
    {"ipairs", base_ipairs, 0},
    {"pairs", base_pairs, 0},
    {"next", base_next, 0},
    {"assert", base_assert, 0},
    {"error", base_error, 0},
    {"type", base_type, 0},
    {"select", base_select, 0},
    {"rawequal", base_rawequal, 0},
    {"rawget", only_looks, 0},
    {"rawlen", only_looks, 0},
    {"getmetatable", base_getmetatable, 0},
    {"setmetatable", base_setmetatable, 0},
    {"collectgarbage", base_collectgarbage, 0},
    {"table.insert", table_insert, 0},
    {"table.remove", table_remove, 0},
    {"table.unpack", table_unpack, 0},
    {"table.sort", table_sort, 0},
    {"table.concat", table_concat, 0},
    {"table.pack", only_looks, 0},
    {NULL, NULL, 0},
};
