// Splitting, saving and joining paths. The current path lives in the compiler itself, and the others are copies.
#include "usage.h"

enum { SPARE_SLOTS = 32 };

int tlc_new_slots(tlc_compiler *c, int count, int born) {
    int first = c->pass.slot_count;
    if (count > TLC_MAX_SLOTS - first) tl_raise(c->L, "it makes too many tables");
    for (int slot = first; slot < first + count; slot++) {
        c->slots[slot] = c->pass.nil;
        c->slot_births[slot] = born;
    }
    c->pass.slot_count += count;
    return first;
}

tlc_path *tlc_copy_path(tlc_compiler *c) {
    int count = c->pass.slot_count;
    tlc_path *path = c->pass.spare_paths;
    while (path && path->capacity < count) path = path->next;
    c->pass.spare_paths = path ? path->next : NULL;
    if (!path) {
        path = tl_arena_take(c->L, &c->pass_arena, sizeof *path + (size_t)(count + SPARE_SLOTS) * sizeof(tlc_value));
        path->capacity = count + SPARE_SLOTS;
    }
    path->count = count;
    path->result_count = c->pass.result_count;
    path->ragged = c->pass.ragged;
    path->when = c->b.when;
    memcpy((void *)path->slots, (const void *)c->slots, (size_t)count * sizeof(tlc_value));
    return path;
}

static void recycle(tlc_compiler *c, tlc_path *path) {
    path->next = c->pass.spare_paths;
    c->pass.spare_paths = path;
}

tlc_path *tlc_branch(tlc_compiler *c, tlc_ssa mask) {
    if (!tlc_possible(&c->b, mask)) return NULL;
    tlc_path *path = tlc_copy_path(c);
    path->when = tlc_both(&c->b, c->b.when, mask);
    c->b.when = tlc_unless(&c->b, c->b.when, mask);
    return path;
}

void tlc_enter_path(tlc_compiler *c, const tlc_path *path) {
    c->b.when = path->when;
    c->pass.result_count = path->result_count;
    c->pass.ragged = path->ragged;
    memcpy((void *)c->slots, (const void *)path->slots, (size_t)path->count * sizeof(tlc_value));
    for (int slot = path->count; slot < c->pass.slot_count; slot++) c->slots[slot] = c->pass.nil;
}

tlc_path *tlc_switch(tlc_compiler *c, tlc_path *path) {
    tlc_path *left = tlc_branch(c, TLC_TRUE);
    tlc_join(c, path);
    return left;
}

void tlc_join(tlc_compiler *c, tlc_path *path) {
    if (!path) return;
    if (!tlc_is_live(c)) {
        tlc_enter_path(c, path);
        recycle(c, path);
        return;
    }
    tlc_ssa here = c->b.when;
    c->b.when = tlc_either(&c->b, here, path->when);
    for (int slot = 0; slot < c->pass.slot_count; slot++) {
        tlc_value other = slot < path->count ? path->slots[slot] : c->pass.nil;
        if (other != c->slots[slot]) c->slots[slot] = tlc_merge(c, here, c->slots[slot], other);
    }
    c->pass.ragged |= path->ragged || path->result_count != c->pass.result_count;
    if (path->result_count > c->pass.result_count) c->pass.result_count = path->result_count;
    recycle(c, path);
}

void tlc_give_all(tlc_compiler *c, const tlc_value *values, int count) {
    if (count > TLC_MAX_RESULTS) {
        tlc_exit(c, TLC_EXIT_SIZE, NULL);
        count = 0;
    }
    for (int i = 0; i < count || i < c->pass.result_count; i++) c->slots[i] = i < count ? values[i] : c->pass.nil;
    c->pass.result_count = count;
    c->pass.ragged = false;
}

void tlc_give(tlc_compiler *c, tlc_value value) { tlc_give_all(c, &value, 1); }

int tlc_take_all(tlc_compiler *c, tlc_value *values) {
    int count = c->pass.result_count;
    memcpy((void *)values, (const void *)c->slots, (size_t)count * sizeof(tlc_value));
    tlc_give_all(c, NULL, 0);
    return count;
}

tlc_value tlc_take(tlc_compiler *c) {
    tlc_value first = tlc_is_live(c) ? c->slots[0] : c->pass.nil;
    tlc_give_all(c, NULL, 0);
    return first;
}

bool tlc_next_case(tlc_compiler *c, tlc_cases *cases) {
    if (cases->next > 0) {
        tlc_join(c, cases->done);
        if (!cases->rest) return false;
        cases->done = tlc_switch(c, cases->rest);
    }
    while (tlc_is_live(c)) {
        cases->atom = cases->value->atoms[cases->next++];
        bool is_last = cases->next == cases->value->count;
        if (!is_last && !tlc_possible(&c->b, cases->atom.mask)) continue;
        cases->rest = is_last ? NULL : tlc_branch(c, tlc_not(&c->b, cases->atom.mask));
        return true;
    }
    return false;
}
