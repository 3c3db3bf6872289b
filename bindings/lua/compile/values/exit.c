// Side exits, and the sites that say where and why.
#include "usage.h"

#include <stdio.h>

const char *tlc_lasting_text(tlc_compiler *c, const char *format, ...) {
    char text[128];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    size_t size = strlen(text) + 1;
    return memcpy(tl_arena_take(c->L, &c->mirrors->lasting, size), text, size);
}

static bool same_text(const char *a, const char *b) { return a == b || (a && b && strcmp(a, b) == 0); }

// Site zero stands for a full log, and for every site that there is no room for.
unsigned tlc_site_here(tlc_compiler *c, tlc_cause cause, const char *detail) {
    tlc_program *program = c->program;
    const tlc_frame *frame = c->pass.frame;
    while (frame && frame->caller && !frame->function->source[0]) frame = frame->caller;
    const char *source = frame ? frame->function->source : NULL;
    if (cause == TLC_EXIT_ERROR) detail = NULL;
    for (int i = 1; i < program->site_count; i++) {
        const tlc_site *site = &program->sites[i];
        if (site->cause == cause && site->line == c->b.line && site->source == source &&
            same_text(site->detail, detail))
            return (unsigned)i;
    }
    if (program->site_count == TLC_MAX_SITES) return 0;
    program->sites[program->site_count] =
        (tlc_site){.cause = cause, .source = source, .detail = detail, .line = c->b.line};
    return (unsigned)program->site_count++;
}

void tlc_exit_if(tlc_compiler *c, tlc_ssa mask, tlc_cause cause, const char *detail) {
    if (!tlc_possible(&c->b, mask)) return;
    tlc_ssa when = c->b.when;
    c->b.when = tlc_both(&c->b, when, mask);
    uint16_t site = (uint16_t)tlc_site_here(c, cause, detail);
    tlc_append(&c->b, (tide_instruction){
                          .op = TIDE_OP_EXIT, .site = site, .note = cause == TLC_EXIT_ERROR ? "error" : detail});
    c->b.when = c->b.when == when ? TLC_FALSE : when;
    tlc_program *program = c->program;
    bool only_errors = !program->last_exit || program->sites[program->last_exit].cause == TLC_EXIT_ERROR;
    if (!tlc_is_live(c) && (cause != TLC_EXIT_ERROR || only_errors)) program->last_exit = site;
}

void tlc_exit(tlc_compiler *c, tlc_cause cause, const char *detail) {
    tlc_exit_if(c, TLC_TRUE, cause, detail);
    c->b.when = TLC_FALSE;
}

void tlc_require(tlc_compiler *c, tlc_ssa mask, tlc_cause cause, const char *detail) {
    tlc_exit_if(c, tlc_not(&c->b, mask), cause, detail);
    c->b.when = tlc_both(&c->b, c->b.when, mask);
}

tlc_value tlc_usually(tlc_compiler *c, tlc_ssa mask, tlc_atom usual, tlc_atom other, const char *detail) {
    usual.mask = mask;
    if (c->thorough) return tlc_prune(c, tlc_chain(c, (tlc_atom[]){usual, other}, 2));
    tlc_exit_if(c, tlc_not(&c->b, mask), TLC_EXIT_UNLIKELY, detail);
    return tlc_single(c, usual);
}

void tlc_refuse(tlc_compiler *c, tlc_atom atom, const char *detail) {
    tlc_exit(c, atom.kind <= TLC_FLOAT ? TLC_EXIT_ERROR : TLC_EXIT_OTHER, detail);
}
