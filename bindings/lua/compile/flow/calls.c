// Calls, which are all inlined, and the order in which a function's code is compiled: forwards, joining at each
// instruction the paths that jumped there.
#include "flow.h"

enum { MAX_COMPILED = 30000, MAX_RECURSION = 5, MAX_CALLS = 2 * TLC_MAX_DEPTH, ROOM_TO_FINISH = 1500 };

void tlc_send(tlc_compiler *c, tlc_frame *frame, tlc_path *path, int target) {
    if (!path) return;
    tlc_path *earlier = tlc_receive(frame, target);
    if (earlier) {
        tlc_path *current = tlc_switch(c, path);
        tlc_join(c, earlier);
        path = tlc_switch(c, current);
    }
    path->target = target;
    path->next = frame->waiting;
    frame->waiting = path;
}

tlc_path *tlc_receive(tlc_frame *frame, int target) {
    for (tlc_path **link = &frame->waiting; *link; link = &(*link)->next) {
        tlc_path *path = *link;
        if (path->target != target) continue;
        *link = path->next;
        return path;
    }
    return NULL;
}

// A path that runs past the end of the range is treated as a jump out of it.
void tlc_run(tlc_compiler *c, tlc_frame *frame, int first, int last, bool in_loop) {
    const tlb_code *code = frame->function->proto->code;
    for (int pc = first; pc <= last; pc++) {
        tlc_join(c, tlc_receive(frame, pc));
        // Tide's own Lua, whose source has no name, counts as the line that called it.
        if (tlc_is_live(c) && frame->function->source[0]) c->b.line = code[pc].line;
        if (code[pc].loop_end >= 0 && !(in_loop && pc == first)) {
            tlc_run_loop(c, frame, pc);
            pc = code[pc].loop_end;
            continue;
        }
        if (!tlc_is_live(c)) continue;
        if (++c->pass.instructions > MAX_COMPILED || c->b.count > TLC_MAX_INSTRUCTIONS - ROOM_TO_FINISH) {
            tlc_exit(c, TLC_EXIT_SIZE, NULL);
            continue;
        }
        int next = tlc_compile_instruction(c, frame, pc);
        if (next != pc + 1) tlc_send(c, frame, tlc_branch(c, TLC_TRUE), tlc_target(pc, next));
    }
    tlc_send(c, frame, tlc_branch(c, TLC_TRUE), last + 1);
}

static bool is_too_deep(const tlc_compiler *c, const tlc_function *function) {
    int active = 0;
    for (const tlc_frame *frame = c->pass.frame; frame; frame = frame->caller)
        active += frame->function->proto == function->proto;
    return active >= MAX_RECURSION || c->pass.depth == TLC_MAX_DEPTH;
}

static void inline_call(tlc_compiler *c, const tlc_function *function, const tlc_value *arguments, int count,
                        bool ragged) {
    const tlb_function *proto = function->proto;
    if (is_too_deep(c, function)) tlc_exit(c, TLC_EXIT_SIZE, NULL);
    if (function->stale) tlc_exit(c, TLC_EXIT_OTHER, "a closure outside the block that made it");
    if (proto->unreadable) tlc_exit(c, TLC_EXIT_OTHER, proto->unreadable);
    if (ragged && proto->vararg) tlc_exit(c, TLC_EXIT_OTHER, "a varying number of arguments");
    if (!tlc_is_live(c)) return;

    struct tlc_block *block = &c->pass.blocks[c->pass.depth++];
    if (block->size < proto->registers)
        *block = (struct tlc_block){tlc_new_slots(c, proto->registers, ++c->pass.births), proto->registers};
    tlc_frame frame = {.caller = c->pass.frame, .function = function, .base = block->base, .unroll_at = -1};
    for (int i = 0; i < proto->registers; i++)
        c->slots[frame.base + i] = i >= proto->parameters ? c->pass.unusable : i < count ? arguments[i] : c->pass.nil;
    if (count > proto->parameters) {
        frame.varargs = arguments + proto->parameters;
        frame.vararg_count = count - proto->parameters;
    }

    int line = c->b.line;
    c->pass.opens_loop = false;
    c->pass.frame = &frame;
    tlc_run(c, &frame, 0, proto->code_count - 1, false);
    tlc_path *returned = tlc_receive(&frame, proto->code_count);
    while (frame.waiting) {
        tlc_join(c, tlc_receive(&frame, frame.waiting->target));
        tlc_exit(c, TLC_EXIT_OTHER, "a goto into a loop");
    }
    tlc_join(c, returned);
    c->pass.frame = frame.caller;
    c->pass.depth--;
    c->b.line = line;
    if (frame.captured) block->size = 0;
}

static const tlc_function *function_of(tlc_compiler *c, tlc_object *object) {
    if (object->as_function) return object->as_function;
    lua_State *L = c->L;
    lua_pushvalue(c->mirrors->thread, object->slot);
    lua_xmove(c->mirrors->thread, L, 1);
    const tlb_function *proto = tlb_read(L, -1, &c->arena);
    lua_pop(L, 1);
    if (!proto) tl_raise(L, "this Lua's bytecode is not that of stock " LUA_VERSION);

    tlc_function *function = TL_TAKE(L, &c->arena, tlc_function, 1);
    *function = (tlc_function){.proto = proto, .source = tlc_lasting_text(c, "%s", proto->where)};
    function->upvalues = TL_TAKE(L, &c->arena, tlc_upvalue, proto->capture_count);
    for (int i = 0; i < proto->capture_count; i++)
        function->upvalues[i] = (tlc_upvalue){object, i + 1, proto->captures[i].name};
    return object->as_function = function;
}

void tlc_call_object(tlc_compiler *c, tlc_object *callee, const tlc_value *arguments, int count, bool ragged) {
    if (!lua_iscfunction(c->mirrors->thread, callee->slot))
        inline_call(c, function_of(c, callee), arguments, count, ragged);
    else if (ragged)
        tlc_exit(c, TLC_EXIT_OTHER, "a varying number of arguments");
    else
        tlc_call_c_function(c, callee, arguments, count);
}

static void call_through_metatable(tlc_compiler *c, tlc_atom callee, const tlc_value *arguments, int count,
                                   bool ragged) {
    tlc_value *shifted = TL_TAKE(c->L, &c->pass_arena, tlc_value, count + 1);
    shifted[0] = tlc_single(c, callee);
    for (int i = 0; i < count; i++) shifted[i + 1] = arguments[i];
    TLC_CASES(c, method, tlc_metafield(c, callee, "__call")) {
        if (tlc_lua_type(method.atom) == LUA_TFUNCTION)
            tlc_call_value(c, tlc_single(c, method.atom), shifted, count + 1, ragged);
        else
            tlc_refuse(c, method.atom, "a __call that is no function");
    }
}

void tlc_call_value(tlc_compiler *c, tlc_value callee, const tlc_value *arguments, int count, bool ragged) {
    // Built-in functions can call one another for ever, through metamethods.
    if (++c->pass.calls > MAX_CALLS || ++c->pass.instructions > MAX_COMPILED) tlc_exit(c, TLC_EXIT_SIZE, NULL);
    TLC_CASES(c, each, callee) {
        const tlc_builtin *builtin = each.atom.about;
        if (each.atom.kind == TLC_CLOSURE)
            inline_call(c, each.atom.about, arguments, count, ragged);
        else if (each.atom.kind == TLC_NATIVE && ragged)
            tlc_exit(c, TLC_EXIT_OTHER, "a varying number of arguments");
        else if (each.atom.kind == TLC_NATIVE)
            builtin->compile(c, builtin, arguments, count);
        else if (tlc_lua_type(each.atom) == LUA_TFUNCTION)
            tlc_call_object(c, (tlc_object *)each.atom.about, arguments, count, ragged);
        else
            call_through_metatable(c, each.atom, arguments, count, ragged);
    }
    c->pass.calls--;
}
