// The steps of searches by place. Their memory is the world's, which workers may allocate too, and an executor keeps
// none of it between runs.
#include "kernel/search.h"

// A run starts with room for as many entities as the last one needed, up to this many.
enum { MOST_EXPECTED_FOUND = 1 << 14 };

static void loop_point(tide_executor *executor, const td_step *step, uint64_t rows) {
    tide_operand x = td_operand_of(executor, step->a, step->advance[0]);
    tide_operand y = td_operand_of(executor, step->b, step->advance[1]);
    tide_operand z = td_operand_of(executor, step->c, step->advance[2]);
    tide_point *points = executor->points + (step->immediate.u ? TD_LANES : 0);
    TD_EACH_ROW(row, rows) points[row] = (tide_point){td_at(x, row).f, td_at(y, row).f, td_at(z, row).f};
}

// NULL when out of memory.
static td_search_state *search_state_of(tide_executor *executor, const td_step *step) {
    td_heap *heap = &executor->kernel->world->heap;
    td_search_state *state = executor->searches;
    while (state && state->step != step) state = state->next;
    if (!state && (state = td_alloc(heap, sizeof *state))) {
        *state = (td_search_state){.next = executor->searches, .step = step};
        executor->searches = state;
    }
    if (!state || ((const tide_kernel_search *)step->immediate.p)->kind != TIDE_SEARCH_OUTWARD) return state;
    if (!state->outwards) state->outwards = td_alloc_zero(heap, TD_LANES * sizeof *state->outwards);
    return state->outwards ? state : NULL;
}

void td_searches_finish(tide_executor *executor, uint64_t rows) {
    for (td_search_state *state = executor->searches; state; state = state->next) {
        if (state->unfixed & rows) td_search_fix(*((const tide_kernel_search *)state->step->immediate.p)->query);
        state->unfixed = 0;
    }
}

void td_searches_free(tide_executor *executor) {
    td_heap *heap = &executor->kernel->world->heap;
    executor->expected_found = 0;
    for (td_search_state *state; (state = executor->searches);) {
        executor->searches = state->next;
        if (state->found.count > executor->expected_found)
            executor->expected_found =
                state->found.count < MOST_EXPECTED_FOUND ? state->found.count : MOST_EXPECTED_FOUND;
        for (size_t lane = 0; state->outwards && lane < TD_LANES; lane++) tide_outward_free(&state->outwards[lane]);
        td_free(heap, state->outwards, TD_LANES * sizeof *state->outwards);
        tide_found_free(&state->found);
        td_free(heap, state, sizeof *state);
    }
}

// Appends a list for each row, and gives where it starts and its length with the zero. False if the rows have exited.
static bool list_rows(tide_executor *executor, td_search_state *state, uint64_t rows, uint32_t *starts,
                      uint32_t *counts) {
    const tide_kernel_search *search = state->step->immediate.p;
    const tide_point *points = executor->points, *others = points + TD_LANES;
    td_heap *heap = &executor->kernel->world->heap;
    tide_found *found = &state->found;
    size_t first = found->count, count = 0, index = 0;
    _Static_assert((int)TD_LANES <= (int)TD_MOST_REGIONS, "a block's regions are searched together");
    td_region regions[TD_LANES];
    TD_EACH_ROW(row, rows) {
        if (search->kind == TIDE_SEARCH_NEAR)
            td_search_ball(*search->query, points[row], others[row].x, &regions[count++]);
        else
            td_search_box(*search->query, points[row], others[row], &regions[count++]);
    }
    bool listed = found->capacity || td_found_grow(heap, found, executor->expected_found);
    TD_EACH_ROW(row, rows) {
        if (found->count - first > TD_MOST_FOUND) {
            executor->overflowed = true;
            listed = false;
        }
        starts[row] = (uint32_t)found->count;
        listed = listed && td_search_region(*search->query, regions, count, index++, found) &&
                 (found->count < found->capacity || td_found_grow(heap, found, found->count + 1));
        if (!listed) break;
        found->entities[found->count++] = 0;
        counts[row] = (uint32_t)found->count - starts[row];
    }
    if (!listed) td_exit_rows(executor, executor->overflowed ? executor->live : rows, state->step->site);
    return listed;
}

static void search_regions(tide_executor *executor, td_search_state *state, uint64_t rows) {
    td_window *window = executor->window && executor->window->step == state->step ? executor->window : NULL;
    uint32_t starts[TD_LANES], counts[TD_LANES];
    if (window && window->surveying) {
        size_t position = executor->row - window->first;
        list_rows(executor, state, rows, window->starts + position, window->counts + position);
        executor->live = 0;
        return;
    }
    if (window) {
        TD_EACH_ROW(row, rows) starts[row] = window->starts[window->order[executor->row + row]];
    } else {
        state->found.count = 0;
        if (!list_rows(executor, state, rows, starts, counts)) return;
    }
    TD_EACH_ROW(row, rows) {
        state->cursors[row] = state->found.entities + starts[row];
        executor->words[state->step->to + row].u = (uintptr_t)&state->cursors[row];
    }
}

static void search_outwards(tide_executor *executor, td_search_state *state, uint64_t rows) {
    const tide_kernel_search *search = state->step->immediate.p;
    tide_word *to = executor->words + state->step->to;
    tide_outward only = {0};
    TD_EACH_ROW(row, rows) {
        tide_outward *outward = state->outwards ? &state->outwards[row] : &only;
        td_outward_start(outward, *search->query, executor->points[row], executor->points[TD_LANES + row].x,
                         state->outwards ? TD_FIRST_ASKED : 1);
        to[row].u = state->outwards ? (uintptr_t)outward : tide_outward_next(outward);
    }
}

// The first search of a turn must see what the rows before it, and its own row, have stored. A kernel that moves what
// it searches has yet to make those stores, so it leaves that one search to its caller.
static void loop_search(tide_executor *executor, const td_step *step, uint64_t rows) {
    const tide_kernel_search *search = step->immediate.p;
    tide_query *query = *search->query;
    bool fixed = query && query->places && td_places_fixed(query->world, query->places);
    bool ready = query && (fixed || !search->moves) && td_search_prepare(query, false) == TIDE_OK;
    td_search_state *state = ready ? search_state_of(executor, step) : NULL;
    if (!state) {
        td_exit_rows(executor, rows, step->site);
        return;
    }
    if (!fixed) state->unfixed |= rows;
    if (search->kind <= TIDE_SEARCH_INSIDE)
        search_regions(executor, state, rows);
    else
        search_outwards(executor, state, rows);
}

// NOLINTBEGIN(performance-no-int-to-ptr)
static void loop_next_listed(tide_executor *executor, const td_step *step, uint64_t rows) {
    tide_operand cursors = td_operand_of(executor, step->a, step->advance[0]);
    tide_word *to = executor->words + step->to;
    TD_EACH_ROW(row, rows) {
        const tide_entity **cursor = (const tide_entity **)(uintptr_t)td_at(cursors, row).u;
        tide_entity entity = **cursor;
        *cursor += entity != 0;
        to[row].u = entity;
    }
}

static void loop_next_nearest(tide_executor *executor, const td_step *step, uint64_t rows) {
    tide_operand cursors = td_operand_of(executor, step->a, step->advance[0]);
    TD_EACH_ROW(row, rows) {
        tide_outward *outward = (tide_outward *)(uintptr_t)td_at(cursors, row).u;
        executor->words[step->to + row].u = tide_outward_next(outward);
        if (outward->status != TIDE_OK) td_exit_rows(executor, (uint64_t)1 << row, step->site);
        if (outward->count * (executor->lanes - 1) <= TD_MOST_FOUND) continue;
        executor->overflowed = true;
        td_exit_rows(executor, executor->live, step->site);
        return;
    }
}
// NOLINTEND(performance-no-int-to-ptr)

td_loop_fn *td_search_loop(const td_step *step) {
    if (step->op == TIDE_OP_POINT) return loop_point;
    if (step->op == TIDE_OP_SEARCH) return loop_search;
    if (step->op != TIDE_OP_FOUND) return NULL;
    const tide_kernel_search *search = step->immediate.p;
    return search->kind == TIDE_SEARCH_OUTWARD ? loop_next_nearest : loop_next_listed;
}
