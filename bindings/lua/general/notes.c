// What a program notes about its lines: where it leaves work to Lua, and when it profiles, how long each takes.
#include "translator.h"

tlg_note *tlg_note_at(tlg_translator *t, const tlb_code *code, tlg_topic topic, const char *detail) {
    tlg_program *p = t->p;
    const char *source = tlg_function(t)->where;
    int line = code->line;
    if (!detail) detail = "";
    for (tlg_note *note = p->notes; note; note = note->next)
        if (note->line == line && note->topic == topic && strcmp(note->source, source) == 0 &&
            strcmp(note->detail, detail) == 0)
            return note;
    size_t size = strlen(detail) + 1;
    tlg_note *note = tl_arena_take(t->L, &p->lasting, sizeof *note + size);
    *note = (tlg_note){p->notes, topic, source, memcpy(note + 1, detail, size), line, 0, 0};
    return p->notes = note;
}

static const char *push_name(lua_State *L, tide_string name) { return lua_pushlstring(L, name.data, name.length); }

// The name is left on the stack.
const char *tlg_callee_name(tlg_translator *t) {
    const tlb_function *function = tlg_function(t);
    const tlb_code *call = tlg_code(t), *code = call - 1;
    if (call->op != TLB_CALL) return NULL;
    while (code > function->code && (code->a != call->a || !tlb_traits_of[code->op].writes)) code--;
    if (code->op == TLB_MOVE && code->x.source == TLB_UPVALUE)
        return push_name(t->L, function->captures[code->x.index].name);
    if ((code->op != TLB_GET && code->op != TLB_SELF) || code->y.source != TLB_CONSTANT) return NULL;
    const tlb_constant *key = &function->constants[code->y.index];
    return key->type == LUA_TSTRING ? push_name(t->L, key->string) : NULL;
}

void tlg_stop_timing(tlg_program *p) {
    p->line->seconds += td_seconds() - p->line_began;
    p->line = NULL;
}

static bool begin_line(tlg_program *p, const tlg_step *step) {
    if (p->line == step->data) return true;
    double now = td_seconds();
    if (p->line) p->line->seconds += now - p->line_began;
    p->line_began = now;
    p->line = step->data;
    p->line->count++;
    return true;
}

void tlg_time_line(tlg_translator *t) {
    if (tlg_function(t)->where[0] == '\0') return; // code of Tide's own counts towards the line that called it
    tlg_note *line = tlg_note_here(t, TLG_LINE, NULL);
    if (t->s.line != line) tlg_emit(t, (tlg_step){TLG_HELP, .data = line, .as.helper = begin_line});
    t->s.line = line;
}
