// Turns a checked program into steps. The passes drop unused instructions, hoist the uniforms, fuse neighbours, find
// the values that are uniform within a block, and allocate registers.
#include "kernel/lower.h"
#include "kernel/calls.h"
#include "kernel/search.h"

#include <stdlib.h>

static uint16_t *operand(td_entry *n, int i) { return i == 0 ? &n->in.a : i == 1 ? &n->in.b : &n->in.c; }

static bool is_register(const td_entry *n) {
    return n->section >= TD_BODY && !n->block_uniform && (n->in.type == TIDE_WORD_INT || n->in.type == TIDE_WORD_FLOAT);
}

static void find_loops(td_lowering *l) {
    uint16_t loop = 0;
    for (uint32_t at = 1; at < l->count; at++) {
        td_entry *n = &l->nodes[at];
        n->loop = loop;
        if (n->in.op == TIDE_OP_LOOP) loop = (uint16_t)at;
        if (n->in.op != TIDE_OP_REPEAT) continue;
        l->nodes[loop].end = (uint16_t)at;
        loop = l->nodes[loop].loop;
    }
}

// An assignment is live only if its variable is, and it may take another pass over the loop to find that out.
static void find_used(td_lowering *l) {
    l->nodes[0].uses = 1;
    for (bool again = true; again;) {
        again = false;
        for (uint32_t at = l->count; at-- > 0;) {
            td_entry *n = &l->nodes[at];
            bool needed = n->in.op == TIDE_OP_ASSIGN ? l->nodes[n->in.a].uses : n->uses;
            if (n->section != TD_DROPPED || (!needed && !td_op_has(n->in.op, TIDE_OPS_KEPT))) continue;
            n->section = td_op_has(n->in.op, TIDE_OPS_FINAL) ? TD_FINALS : TD_BODY;
            again |= n->in.op == TIDE_OP_VARIABLE;
            l->nodes[n->in.guard].uses++;
            for (int i = 0; i < td_operand_count(n->in.op); i++) l->nodes[*operand(n, i)].uses++;
        }
    }
}

static void hoist(td_lowering *l) {
    for (uint32_t at = 0; at < l->count; at++) {
        td_entry *n = &l->nodes[at];
        if (n->section != TD_BODY || !td_op_has(n->in.op, TIDE_OPS_REPEATS)) continue;
        bool unguarded = td_op_has(n->in.op, TIDE_OPS_UNGUARDED);
        bool uniform = unguarded || l->nodes[n->in.guard].section < TD_BODY;
        for (int i = 0; i < td_operand_count(n->in.op); i++) uniform &= l->nodes[*operand(n, i)].section < TD_BODY;
        if (!uniform) continue;
        n->section = n->in.op == TIDE_OP_CONSTANT ? TD_CONSTANTS : TD_PROLOGUE;
        if (unguarded) n->in.guard = 0;
    }
}

static bool may_be_block_uniform(const td_entry *n) {
    bool varies = n->in.op == TIDE_OP_VARIABLE || n->in.op == TIDE_OP_ASSIGN || n->in.op == TIDE_OP_COPY;
    if (varies) return n->in.type != TIDE_WORD_MASK;
    return td_op_has(n->in.op, TIDE_OPS_REPEATS) || n->in.op == TIDE_OP_LOAD;
}

// Some values cannot be hoisted but are still the same for all rows of a block: a loop's counter, what it indexes, or
// an input that is read under a guard. They are computed once for the block. A variable counts as one of them until a
// varying value is assigned to it.
static void find_block_uniforms(td_lowering *l) {
    td_entry *const end = l->nodes + l->count;
    for (td_entry *n = l->nodes; n < end; n++) n->block_uniform = n->section == TD_BODY && may_be_block_uniform(n);
    for (bool again = true; again;) {
        again = false;
        for (td_entry *n = l->nodes; n < end; n++) {
            for (int i = 0; n->block_uniform && i < td_operand_count(n->in.op); i++) {
                const td_entry *used = &l->nodes[*operand(n, i)];
                n->block_uniform = used->section < TD_BODY || used->block_uniform;
            }
            if (n->in.op != TIDE_OP_ASSIGN || n->block_uniform || !l->nodes[n->in.a].block_uniform) continue;
            l->nodes[n->in.a].block_uniform = false;
            again = true;
        }
    }
}

// A value from outside a loop must stay in its register for all the loop's iterations, and so must the loop's KEEPs.
static void find_last_uses(td_lowering *l) {
    for (uint32_t at = 1; at < l->count; at++) {
        td_entry *n = &l->nodes[at];
        if (n->section < TD_BODY) continue;
        n->last_use = n->in.op == TIDE_OP_KEEP ? l->nodes[n->loop].end : at;
        for (int i = 0; i < td_operand_count(n->in.op); i++) {
            uint16_t used = *operand(n, i);
            uint32_t until = n->section == TD_FINALS ? l->count : at;
            for (uint16_t loop = n->loop; loop > used; loop = l->nodes[loop].loop) until = l->nodes[loop].end;
            if (until > l->nodes[used].last_use) l->nodes[used].last_use = until;
        }
    }
}

static void take_register(td_lowering *l, td_entry *n) {
    n->word = l->free_count ? l->free_registers[--l->free_count] : l->register_count++;
}

static void release_if_over(td_lowering *l, td_entry *n, uint32_t at) {
    if (!is_register(n) || n->last_use != at) return;
    l->free_registers[l->free_count++] = n->word;
    n->last_use = 0;
}

static bool is_kept_by(const td_entry *n, uint32_t loop) {
    return n->in.op == TIDE_OP_KEEP && n->section == TD_BODY && n->loop == loop;
}

static bool makes_step(const td_entry *n) {
    return n->section != TD_DROPPED && (n->in.op != TD_OP_FIELD_PAIR || n->partner);
}

static void assign_registers(td_lowering *l) {
    for (uint32_t at = 1; at < l->count; at++) {
        td_entry *n = &l->nodes[at];
        if (n->section != TD_BODY || !makes_step(n)) continue;
        for (int i = 0; i < td_operand_count(n->in.op); i++) release_if_over(l, &l->nodes[*operand(n, i)], at);
        if (is_register(n) && n->in.op != TIDE_OP_KEEP && n->in.op != TIDE_OP_ASSIGN) {
            take_register(l, n);
            release_if_over(l, n, at);
        }
        if (n->partner) take_register(l, &l->nodes[n->partner]);
        for (uint32_t inner = at; inner < n->end; inner++)
            if (is_kept_by(&l->nodes[inner], at) && is_register(&l->nodes[inner])) take_register(l, &l->nodes[inner]);
        for (uint32_t any = 1; n->in.op == TIDE_OP_REPEAT && any < at; any++)
            if (l->nodes[any].in.op != TIDE_OP_ASSIGN) release_if_over(l, &l->nodes[any], at);
    }
}

static void assign_words(td_lowering *l, tide_kernel *kernel) {
    uint32_t next = 0;
    for (td_entry *n = l->nodes; n < l->nodes + l->count; n++)
        if (n->section != TD_DROPPED && n->in.type == TIDE_WORD_MASK) n->word = next++;
    kernel->uniforms = next = (next + TD_GROUP - 1) / TD_GROUP * TD_GROUP;
    for (td_entry *n = l->nodes; n < l->nodes + l->count; n++) {
        if (n->section == TD_DROPPED || (n->section >= TD_BODY && !n->block_uniform) || n->in.type == TIDE_WORD_MASK)
            continue;
        n->word = next;
        next += TD_GROUP;
    }
    kernel->registers = next;
    for (td_entry *n = l->nodes; n < l->nodes + l->count; n++)
        if (is_register(n)) n->word = next + n->word * TD_REGISTER_WORDS;
    kernel->words = next + l->register_count * TD_REGISTER_WORDS;
}

static void set_flips(td_step *step) {
    if (step->op == TIDE_OP_NOT) step->b = 0;
    step->flips[0] = step->op == TIDE_OP_EITHER || step->op == TIDE_OP_NOT ? -1 : 0;
    step->flips[1] = step->op == TIDE_OP_EITHER || step->op == TIDE_OP_UNLESS ? -1 : 0;
    step->flips[2] = step->op == TIDE_OP_EITHER ? -1 : 0;
}

static td_step make_step(td_lowering *l, td_entry *n, const tide_kernel_desc *desc) {
    const tide_instruction *in = &n->in;
    td_step step = {.to = n->word,
                    .guard = l->nodes[in->guard].word,
                    .op = in->op,
                    .type = in->type,
                    .kind = in->kind,
                    .column = in->column,
                    .site = in->site,
                    .stride = (uint32_t)desc->column_sizes[in->column],
                    .immediate = in->immediate};
    uint32_t *words[] = {&step.a, &step.b, &step.c};
    for (int i = 0; i < 3 && i < td_operand_count(in->op); i++) {
        const td_entry *used = &l->nodes[*operand(n, i)];
        *words[i] = used->word;
        step.advance[i] = is_register(used) ? TD_GROUP : 0;
        if (i == 1) step.b_type = used->in.type;
    }
    if (in->op == TD_OP_ADD_SCALED) {
        const tide_instruction *rate = &l->nodes[n->partner].in;
        step.rate = (td_rates){(uint32_t)rate->immediate.u, (uint32_t)desc->column_sizes[rate->column], rate->column,
                               n->width, n->subtracts};
    } else if (n->partner) {
        const td_entry *second = &l->nodes[n->partner];
        bool below = second->in.immediate.u < in->immediate.u;
        step.to = below ? second->word : n->word;
        step.c = below ? n->word : second->word;
        if (below) step.immediate = second->in.immediate;
    }
    if (in->op == TIDE_OP_ASSIGN) {
        step.to = step.a;
        step.a = step.b;
        step.advance[0] = step.advance[1];
    }
    if (in->op == TIDE_OP_VARIABLE || in->op == TIDE_OP_ASSIGN) step.op = TIDE_OP_COPY;
    bool on_masks = td_op_has(in->op, TIDE_OPS_ON_MASKS) || in->op == TIDE_OP_PRESENT ||
                    (step.op == TIDE_OP_COPY && in->type == TIDE_WORD_MASK);
    int source = l->nodes[in->a].in.op;
    if (in->op == TIDE_OP_GET && (source == TIDE_OP_ENTITY || source == TIDE_OP_FOUND)) step.loop = td_loop_get_own;
    if (in->op == TIDE_OP_REPEAT) step.bounded = in->immediate.u;
    if ((n->block_uniform || n->section == TD_PROLOGUE) && !on_masks) step.loop = td_loop_once;
    if (td_op_has(in->op, TIDE_OPS_ON_MASKS)) set_flips(&step);
    if (on_masks || in->op == TIDE_OP_ASSIGN || in->op == TIDE_OP_REPEAT) step.guard = 0;
    if (in->op == TIDE_OP_CONSTANT && in->type == TIDE_WORD_MASK && step.immediate.u) step.immediate.u = UINT64_MAX;
    return step;
}

static td_step *append(tide_kernel *kernel, uint32_t *count, td_step step, const td_entry *from) {
    kernel->sources[*count] = from ? (td_source){from->in.line, from->in.note} : (td_source){0, NULL};
    kernel->steps[*count] = step;
    return &kernel->steps[(*count)++];
}

static td_step *emit_section(td_lowering *l, tide_kernel *kernel, const tide_kernel_desc *desc, td_section which,
                             uint32_t *count) {
    td_step *first = &kernel->steps[*count];
    for (uint32_t at = 0; at < l->count; at++) {
        td_entry *n = &l->nodes[at];
        if (n->section != which || !makes_step(n)) continue;
        for (const td_entry *inner = n; inner < l->nodes + n->end; inner++)
            if (is_kept_by(inner, at) && inner->in.type == TIDE_WORD_MASK)
                append(kernel, count, (td_step){.op = TIDE_OP_CONSTANT, .type = TIDE_WORD_MASK, .to = inner->word}, n);
        n->step = *count;
        td_step *step = append(kernel, count, make_step(l, n, desc), n);
        if (n->in.op != TIDE_OP_REPEAT) continue;
        step->immediate.u = n->step - l->nodes[n->loop].step;
        (step - step->immediate.u)->span = step->immediate.u < UINT16_MAX ? (uint16_t)step->immediate.u : 0;
    }
    append(kernel, count, (td_step){.op = TD_OP_END}, NULL);
    return first;
}

static void finish_steps(tide_kernel *kernel, uint32_t count) {
    size_t stores = 0;
    for (td_step *step = kernel->steps + count - 1; step-- > kernel->steps;) {
        int op = step->op;
        if (op != TIDE_OP_LOOP && step->guard && step[1].guard == step->guard && step[1].span < UINT16_MAX)
            step->span = (uint16_t)(step[1].span + 1);
        if (!step->loop) step->loop = td_math_loop(step, kernel->vector);
        if (!step->loop) step->loop = td_search_loop(step);
        kernel->searches |= op == TIDE_OP_POINT || op == TIDE_OP_SEARCH;
        kernel->calls |= op == TIDE_OP_FRAME;
        if (!step->loop) step->loop = td_call_loop(step);
        if (!step->loop && kernel->vector) step->loop = td_avx2_loop(step);
        if (!step->loop) step->loop = td_portable_loop(step);
        kernel->logs |= td_op_has(op, TIDE_OPS_LOGGED);
        if (td_op_has(op, TIDE_OPS_ONE_THREAD)) kernel->parallel = false;
        // With more logged stores than this, one row could fill the log and exit, although the program has no exit.
        if (op == TIDE_OP_STORE && ++stores > TD_LOG_SIZE) kernel->parallel = false;
        if (op == TIDE_OP_CALL && !((const tide_kernel_callback *)step->immediate.p)->parallel)
            kernel->parallel = false;
    }
}

static bool wants_avx2(const tide_kernel_desc *desc) {
    const char *setting = getenv("TIDE_AVX2");
    return !desc->portable && !(setting && strcmp(setting, "0") == 0) && td_has_avx2();
}

static tide_kernel *emit(td_lowering *l, tide_world *world, const tide_kernel_desc *desc) {
    size_t steps = TD_FINALS; // an end for each section
    for (const td_entry *n = l->nodes; n < l->nodes + l->count; n++)
        if (n->section != TD_DROPPED) steps += n->in.op == TIDE_OP_KEEP ? 2 : 1;
    tide_allocator allocator = td_allocator_or_default(&desc->allocator);
    size_t size = sizeof(tide_kernel) + steps * (sizeof(td_step) + sizeof(td_source));
    tide_kernel *kernel = allocator.allocate(allocator.context, size, TD_ALIGN);
    if (!kernel) return NULL;
    *kernel = (tide_kernel){.world = world,
                            .allocator = allocator,
                            .size = size,
                            .parallel = true,
                            .vector = wants_avx2(desc),
                            .sources = (td_source *)(kernel->steps + steps)};
    assign_words(l, kernel);
    uint32_t count = 0;
    kernel->constants = emit_section(l, kernel, desc, TD_CONSTANTS, &count);
    kernel->prologue = emit_section(l, kernel, desc, TD_PROLOGUE, &count);
    kernel->body = emit_section(l, kernel, desc, TD_BODY, &count);
    kernel->finals = emit_section(l, kernel, desc, TD_FINALS, &count);
    finish_steps(kernel, count);
    return kernel;
}

tide_status tide_kernel_new(tide_world *world, const tide_kernel_desc *desc, tide_kernel **out) {
    if (!world) return TIDE_INVALID;
    if (!desc || !out) return td_fail(&world->heap, TIDE_INVALID, "tide_kernel_new needs a description and a result");
    *out = NULL;
    TD_TRY(td_kernel_check(&world->heap, desc));
    size_t size = desc->count * (sizeof(td_entry) + sizeof(uint32_t));
    td_lowering l = {.nodes = td_alloc_zero(&world->heap, size), .count = (uint32_t)desc->count};
    if (!l.nodes) return TIDE_NO_MEMORY;
    l.free_registers = (uint32_t *)(l.nodes + l.count);
    for (uint32_t at = 0; at < l.count; at++) l.nodes[at].in = desc->instructions[at];

    find_loops(&l);
    find_used(&l);
    hoist(&l);
    td_fuse(&l);
    find_block_uniforms(&l);
    find_last_uses(&l);
    assign_registers(&l);
    *out = emit(&l, world, desc);
    td_free(&world->heap, l.nodes, size);
    return *out ? TIDE_OK : td_fail(&world->heap, TIDE_NO_MEMORY, "out of memory for a kernel");
}

void tide_kernel_free(tide_kernel *kernel) {
    if (kernel) kernel->allocator.release(kernel->allocator.context, kernel, kernel->size, TD_ALIGN);
}

unsigned tide_kernel_threads(const tide_kernel *kernel) { return kernel->parallel ? kernel->world->threads : 1; }
