// A program's steps as text, in the order in which they are reached.
#include "machine.h"

#include <ctype.h>
#include <stdio.h>

#define TLG_NAME(name, pushes) #name,
static const char *const names[] = {TLG_STEPS(TLG_NAME)};

typedef struct lister {
    lua_State *L;
    const tlg_program *p;
    int numbers; // a table from each step to its number, and from each number to its step
    int count;
} lister;

// Zero for a stub.
static int number_of(lister *l, const tlg_step *step) {
    while (step->op == TLG_JUMP) step = step->other;
    if (step->op == TLG_STUB) return 0;
    lua_rawgetp(l->L, l->numbers, step);
    int number = (int)lua_tointeger(l->L, -1);
    lua_pop(l->L, 1);
    if (number) return number;
    // The steps that follow it are numbered with it, up to one that has been already.
    for (number = l->count + 1; step->op != TLG_STUB && lua_rawgetp(l->L, l->numbers, step) == LUA_TNIL;) {
        lua_pushinteger(l->L, ++l->count);
        lua_rawsetp(l->L, l->numbers, step);
        lua_pushlightuserdata(l->L, (void *)step);
        lua_rawseti(l->L, l->numbers, l->count);
        lua_pop(l->L, 1);
        if (step->op == TLG_LOOP) return number;
        for (step++; step->op == TLG_JUMP;) step = step->other;
    }
    if (step->op != TLG_STUB) lua_pop(l->L, 1);
    return number;
}

static void add_step(lister *l, int number, const tlg_step *step, luaL_Buffer *out) {
    const uint16_t words[] = {step->d, step->a, step->b, step->c};
    char line[160];
    int length = snprintf(line, sizeof line, "%4d  %s", number, names[step->op]);
    for (char *letter = line; *letter; letter++) *letter = (char)tolower((unsigned char)*letter);
    for (int i = 0; i < 4; i++)
        if (words[i])
            length += sprintf(line + length, " %c%d",
                              words[i] < l->p->word_count && l->p->uses[words[i]].constant ? 'k' : 'w', words[i]);
    int other = step->other ? number_of(l, step->other) : 0, next = step->op == TLG_LOOP ? 0 : number_of(l, step + 1);
    if (other) length += sprintf(line + length, step->op == TLG_LOOP ? " to %d" : " or else %d", other);
    if (next && next != number + 1) length += sprintf(line + length, " then %d", next);
    sprintf(line + length, step->line ? "%*s; line %d\n" : "\n", length < 48 ? 48 - length : 1, "", step->line);
    luaL_addstring(out, line);
}

void tlg_push_listing(lua_State *L, const tlg_program *program) {
    luaL_Buffer out;
    lua_newtable(L);
    lister l = {L, program, lua_gettop(L), 0};
    luaL_buffinit(L, &out);
    luaL_addstring(&out, "general tier:\n");
    uint64_t runs = program->runs;
    if (program->entry && !program->running && !program->refusal) number_of(&l, program->entry);
    // A finalizer may run the program, or collect it, while the text grows.
    for (int number = 1; number <= l.count && runs == program->runs && !program->refusal; number++) {
        lua_rawgeti(L, l.numbers, number);
        const tlg_step *step = lua_touserdata(L, -1);
        lua_pop(L, 1);
        add_step(&l, number, step, &out);
    }
    luaL_pushresult(&out);
    lua_remove(L, -2);
}
