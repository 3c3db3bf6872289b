// Orders systems: by phase, and within one in declaration order, each after first placing those that must precede it.
#include "schedule/systems.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct constraint {
    uint32_t later, earlier;
} constraint;

typedef struct node {
    size_t next; // its first constraint that is still to be met
    enum { NEW, OPEN, PLACED } state;
} node;

typedef struct ordering {
    td_heap *heap;
    const td_systems *systems;
    bool recent_only;
    td_lookup by_name;
    TD_ARRAY(constraint) constraints;
    TD_ARRAY(node) nodes;
    TD_ARRAY(uint32_t) open, placed;
} ordering;

int td_phase_rank(tide_phase phase) {
    static const int ranks[] = {[TIDE_STARTUP] = 0, [TIDE_PRE_UPDATE] = 1,  [TIDE_FIXED_UPDATE] = 2,
                                [TIDE_UPDATE] = 3,  [TIDE_POST_UPDATE] = 4, [TIDE_RENDER] = 5};
    return ranks[phase];
}

static const tide_system_desc *desc_at(const ordering *o, uint32_t index) {
    return &o->systems->items[index].definition->desc;
}

static tide_status constrain(ordering *o, uint32_t index, const char *name, bool after) {
    size_t cursor = 0;
    uint32_t other = 0;
    do {
        other = td_lookup_next(&o->by_name, tide_name_hash(name), &cursor);
    } while (other && strcmp(desc_at(o, other - 1)->name, name) != 0);
    if (!other--) return TIDE_OK;
    if (o->recent_only && !(o->systems->items[index].recent && o->systems->items[other].recent)) return TIDE_OK;
    constraint c = {after ? index : other, after ? other : index};
    const tide_system_desc *later = desc_at(o, c.later), *earlier = desc_at(o, c.earlier);
    if (td_phase_rank(earlier->phase) > td_phase_rank(later->phase))
        return td_fail(o->heap, TIDE_INVALID, "system '%s' cannot run after '%s': its phase %s comes before %s",
                       later->name, earlier->name, tide_phase_name(later->phase), tide_phase_name(earlier->phase));
    return earlier->phase != later->phase || TD_PUSH(o->heap, o->constraints, c) ? TIDE_OK : TIDE_NO_MEMORY;
}

static int compare_constraints(const void *a, const void *b) {
    const constraint *x = a, *y = b;
    if (x->later != y->later) return x->later < y->later ? -1 : 1;
    return (x->earlier > y->earlier) - (x->earlier < y->earlier);
}

static tide_status list_constraints(ordering *o) {
    uint32_t count = (uint32_t)o->systems->count;
    TD_TRY(td_lookup_reserve(o->heap, &o->by_name, count));
    for (uint32_t i = 0; i < count; i++)
        TD_TRY(td_lookup_insert(o->heap, &o->by_name, o->systems->items[i].definition->name_hash, i + 1));
    for (uint32_t i = 0; i < count; i++) {
        for (const char *const *name = desc_at(o, i)->after; *name; name++) TD_TRY(constrain(o, i, *name, true));
        for (const char *const *name = desc_at(o, i)->before; *name; name++) TD_TRY(constrain(o, i, *name, false));
    }
    if (o->constraints.count)
        qsort(o->constraints.items, o->constraints.count, sizeof(constraint), compare_constraints);
    for (uint32_t i = 0; i < count; i++) o->nodes.items[i] = (node){o->constraints.count, NEW};
    for (size_t i = o->constraints.count; i-- > 0;) o->nodes.items[o->constraints.items[i].later].next = i;
    return TIDE_OK;
}

static tide_status report_cycle(const ordering *o, uint32_t member) {
    size_t at = 0;
    while (o->open.items[at] != member) at++;
    td_fail(o->heap, TIDE_INVALID, "the systems' order has a cycle:");
    for (; at < o->open.count; at++)
        td_fail(o->heap, TIDE_INVALID, "%s '%s' after", o->heap->message, desc_at(o, o->open.items[at])->name);
    return td_fail(o->heap, TIDE_INVALID, "%s '%s'", o->heap->message, desc_at(o, member)->name);
}

static void open_node(ordering *o, uint32_t index) {
    o->nodes.items[index].state = OPEN;
    o->open.items[o->open.count++] = index;
}

static tide_status place(ordering *o, uint32_t first) {
    for (open_node(o, first); o->open.count;) {
        uint32_t index = o->open.items[o->open.count - 1];
        node *top = &o->nodes.items[index];
        if (top->next < o->constraints.count && o->constraints.items[top->next].later == index) {
            uint32_t earlier = o->constraints.items[top->next++].earlier;
            if (o->nodes.items[earlier].state == OPEN) return report_cycle(o, earlier);
            if (o->nodes.items[earlier].state == NEW) open_node(o, earlier);
        } else {
            top->state = PLACED;
            o->placed.items[o->placed.count++] = index;
            o->open.count--;
        }
    }
    return TIDE_OK;
}

static tide_status place_all(ordering *o) {
    size_t count = o->systems->count;
    if (!TD_RESERVE(o->heap, o->nodes, count) || !TD_RESERVE(o->heap, o->open, count) ||
        !TD_RESERVE(o->heap, o->placed, count))
        return TIDE_NO_MEMORY;
    TD_TRY(list_constraints(o));
    for (int rank = 0; rank <= td_phase_rank(TIDE_RENDER); rank++)
        for (uint32_t i = 0; i < count; i++)
            if (o->nodes.items[i].state == NEW && td_phase_rank(desc_at(o, i)->phase) == rank) TD_TRY(place(o, i));
    return TIDE_OK;
}

static tide_status order(tide_world *world, bool recent_only) {
    td_schedule *schedule = world->schedule;
    ordering o = {.heap = &world->heap, .systems = &schedule->systems, .recent_only = recent_only};
    tide_status status = TD_RESERVE(o.heap, schedule->order, schedule->systems.count) ? place_all(&o) : TIDE_NO_MEMORY;
    if (status == TIDE_OK) {
        for (size_t i = 0; i < o.placed.count; i++) {
            schedule->order.items[i] = o.placed.items[i];
            schedule->systems.items[o.placed.items[i]].position = (uint32_t)i;
        }
        schedule->order.count = o.placed.count;
        schedule->stale = false;
    }
    td_lookup_free(o.heap, &o.by_name);
    TD_RELEASE(o.heap, o.constraints);
    TD_RELEASE(o.heap, o.nodes);
    TD_RELEASE(o.heap, o.open);
    TD_RELEASE(o.heap, o.placed);
    return status;
}

tide_status td_schedule_order(tide_world *world, bool recent_only) {
    tide_status status = order(world, false);
    return status == TIDE_INVALID && recent_only ? order(world, true) : status;
}

static void check_list(tide_world *world, const char *system, const char *const *names, const char *relation) {
    for (; *names; names++)
        if (!tide_system_find(world, *names))
            tide_warn(world, "system '%s' is to run %s '%s', but no system has that name", system, relation, *names);
}

// Goes by the step's turns, since a warning's handler may declare or remove systems.
void td_schedule_check_names(tide_world *world) {
    world->schedule->unchecked = false;
    for (size_t i = 0; i < world->schedule->turns.count; i++) {
        td_definition *definition = world->schedule->turns.items[i].definition;
        if (definition->checked) continue;
        definition->checked = true;
        check_list(world, definition->desc.name, definition->desc.after, "after");
        check_list(world, definition->desc.name, definition->desc.before, "before");
    }
}
