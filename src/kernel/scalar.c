// Runs steps for one row. It serves the prologue, batches of one, and kernels whose rows depend on one another.
#include "kernel/access.h"

void td_run_row(tide_executor *executor, const td_step *step) {
    tide_word *words = executor->words;
    unsigned turns = TD_TURN_LIMIT;
    for (;; step++) {
        step = td_run_masks(words, step);
        if (!(words[step->guard].u & 1)) {
            step += step->span;
            continue;
        }
        tide_word a = words[step->a], b = words[step->b], c = words[step->c], *to = &words[step->to];
        switch (step->op) {
#define VALUE(op, member, value)                                                                                       \
    case op:                                                                                                           \
        to->member = value;                                                                                            \
        break;
#define COMPARE(op, condition) VALUE(op, i, -(int64_t)(condition))
            TD_DENSE_OPS(VALUE)
            TD_SPARSE_OPS(VALUE)
            TD_COMPARE_OPS(COMPARE)
        case TIDE_OP_SELECT: *to = c.u & 1 ? a : b; break;
        case TIDE_OP_CONSTANT: *to = step->immediate; break;
        case TIDE_OP_INPUT: memcpy(to, step->immediate.p, sizeof *to); break;
        case TIDE_OP_KEEP: *to = a; break;
        case TIDE_OP_ENTITY: to->u = executor->batch->entities[executor->row]; break;
        case TIDE_OP_PRESENT: to->i = -(int64_t)(executor->batch->columns[step->column] != NULL); break;
        case TIDE_OP_ADDRESS: to->u = (uintptr_t)td_field(executor, step); break;
        case TIDE_OP_FIELD: *to = td_word_load(step->kind, td_field(executor, step)); break;
        case TD_OP_FIELD_PAIR:
            *to = td_word_load(TIDE_F32, td_field(executor, step));
            words[step->c] = td_word_load(TIDE_F32, td_field(executor, step) + sizeof(float));
            break;
        case TIDE_OP_PUT: td_word_store(step->kind, td_field(executor, step), a); break;
        case TD_OP_PUT_PAIR:
            td_word_store(TIDE_F32, td_field(executor, step), a);
            td_word_store(TIDE_F32, td_field(executor, step) + sizeof(float), b);
            break;
        case TD_OP_ADVANCE_PAIR: td_advance_row(executor, step, 0); break;
        case TIDE_OP_MARK: tide_batch_mark(executor->batch, step->column, executor->row, 1); break;
        case TIDE_OP_PEEK:
        case TIDE_OP_LOAD: *to = td_word_load(step->kind, td_address(a, step)); break;
        case TIDE_OP_LOOP: break;
        case TIDE_OP_REPEAT:
            if (!(a.u & 1)) break;
            if (turns--) {
                step -= step->immediate.u;
                break;
            }
            // fall through
        case TIDE_OP_EXIT: td_exit_rows(executor, 1, step->site); return;
        case TD_OP_END: return;
        case TIDE_OP_LOAD_TEXT:
        case TIDE_OP_STORE:
        case TIDE_OP_STORE_TEXT:
        case TIDE_OP_MOVE:
        case TIDE_OP_DEFER_SET:
        case TIDE_OP_DEFER_ADD:
        case TIDE_OP_DEFER_SUB:
        case TIDE_OP_DEFER_MARK:
        case TIDE_OP_DEFER_CALL:
            step->loop(executor, step, 1);
            if (!executor->live) return;
            break;
        default: {
            tide_word result = td_access(executor, step->op, step, a, b);
            if (!executor->live) return;
            *to = result;
        }
        }
    }
}
