// Prints a kernel's steps. Masks are named m, values that are the same for all rows u, and registers r.
#include "kernel/kernel.h"

#include <inttypes.h>
#include <stdio.h>

enum { NOTE_COLUMN = 48 };

typedef struct printer {
    const tide_kernel *kernel;
    tide_bytes *out;
    bool ok;
} printer;

TIDE_PRINTF(2) static void print(printer *p, const char *format, ...) {
    char text[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    p->ok = p->ok && tide_bytes_append(p->out, text, strlen(text));
}

static void print_constant(printer *p, const td_step *step) {
    if (step->type == TIDE_WORD_MASK)
        print(p, step->immediate.u ? "true" : "false");
    else if (step->type == TIDE_WORD_FLOAT)
        print(p, floor(step->immediate.f) == step->immediate.f && fabs(step->immediate.f) < 1e9 ? "%.1f" : "%.9g",
              step->immediate.f);
    else
        print(p, step->immediate.i > UINT32_MAX + 1LL ? "0x%" PRIx64 : "%" PRId64, step->immediate.i);
}

static void print_word(printer *p, const char *before, uint32_t word) {
    const tide_kernel *kernel = p->kernel;
    print(p, "%s", before);
    for (const td_step *step = kernel->constants; step->op != TD_OP_END; step++) {
        if (step->to != word) continue;
        print_constant(p, step);
        return;
    }
    if (word < kernel->uniforms)
        print(p, "m%" PRIu32, word);
    else if (word < kernel->registers)
        print(p, "u%" PRIu32, (word - kernel->uniforms) / TD_GROUP);
    else
        print(p, "r%" PRIu32, (word - kernel->registers) / TD_REGISTER_WORDS);
}

static void print_step(printer *p, const td_step *step) {
    int op = step->op;
    if (step->type != TIDE_WORD_NONE) print_word(p, "", step->to);
    if (op == TD_OP_FIELD_PAIR) print_word(p, ", ", step->c);
    print(p, "%s%s", step->type != TIDE_WORD_NONE ? " = " : "", op == TIDE_OP_CONSTANT ? "false" : td_ops[op].name);
    if (step->kind) print(p, " %s", tide_kind_name((tide_kind)step->kind));
    if (td_op_has(op, TIDE_OPS_COLUMN)) print(p, " column%d", step->column);
    if (step->kind) print(p, " +%" PRId64, step->immediate.i);
    if (op == TD_OP_ADD_SCALED)
        print(p, " x%d %s column%d +%" PRIu32 " times", step->rate.width, step->rate.subtracts ? "minus" : "plus",
              step->rate.column, step->rate.offset);
    const uint32_t operands[] = {step->a, step->b, step->c};
    for (int i = 0; i < 3 && i < td_operand_count(op); i++) print_word(p, " ", operands[i]);
    if (step->guard) print_word(p, " if ", step->guard);
}

static void print_section(printer *p, const char *title, const td_step *step) {
    if (step->op != TD_OP_END) print(p, "%s:\n", title);
    for (int depth = 1; step->op != TD_OP_END; step++) {
        const td_source *source = &p->kernel->sources[step - p->kernel->steps];
        size_t start = p->out->length;
        depth -= step->op == TIDE_OP_REPEAT;
        print(p, "%*s", 2 * depth, "");
        depth += step->op == TIDE_OP_LOOP;
        print_step(p, step);
        size_t width = p->out->length - start;
        if (source->line || source->note) print(p, "%*s ;", width < NOTE_COLUMN ? (int)(NOTE_COLUMN - width) : 0, "");
        if (source->line) print(p, " line %" PRIu32, source->line);
        if (source->note) print(p, " %s", source->note);
        print(p, "\n");
    }
}

bool tide_kernel_list(const tide_kernel *kernel, tide_bytes *out) {
    printer p = {kernel, out, true};
    print(&p, "kernel: blocks, %s\n", kernel->vector ? "AVX2" : "portable");
    print_section(&p, "once", kernel->prologue);
    print_section(&p, "for each row", kernel->body);
    print_section(&p, "for each row that did not exit", kernel->finals);
    return p.ok;
}
