// Orders systems by phase, and then by declaration, except that a system's predecessors are pulled in front of it.
#include "schedule/systems.h"
#include "world/observers.h"

#include <inttypes.h>
#include <stdlib.h>

static td_system *system_at(const td_schedule *schedule, uint32_t node) {
    return &schedule->systems.items[schedule->nodes.items[node].index];
}

static const tide_system_desc *desc_at(const td_schedule *schedule, uint32_t node) {
    return &system_at(schedule, node)->definition->desc;
}

tide_status td_order_reserve(tide_world *world) {
    td_schedule *schedule = world->schedule;
    td_heap *heap = &world->heap;
    size_t count = schedule->systems.count + 1;
    bool reserved = TD_RESERVE(heap, schedule->order, count) && TD_RESERVE(heap, schedule->nodes, count) &&
                    TD_RESERVE(heap, schedule->open, count) &&
                    TD_RESERVE(heap, schedule->constraints, schedule->mention_count);
    return reserved ? TIDE_OK : TIDE_NO_MEMORY;
}

static int compare_nodes(const void *a, const void *b) {
    const td_order_node *x = a, *y = b;
    if (x->phase != y->phase) return x->phase < y->phase ? -1 : 1;
    return td_rank_compare(x->rank, y->rank);
}

static void list_nodes(td_schedule *schedule) {
    const td_systems *systems = td_live_systems(schedule);
    td_order_node *nodes = schedule->nodes.items;
    uint32_t count = (uint32_t)(schedule->nodes.count = systems->count);
    for (uint32_t i = 0; i < count; i++) {
        int phase = td_phase_rank(schedule, systems->items[i].definition->desc.phase);
        nodes[i] = (td_order_node){(uint32_t)phase, systems->items[i].rank, SIZE_MAX, i, TD_NODE_NEW};
    }
    if (count) qsort(nodes, count, sizeof *nodes, compare_nodes);
    for (uint32_t i = 0; i < count; i++) system_at(schedule, i)->node = i;
}

static tide_status constrain(tide_world *world, uint32_t node, const td_mention *mention, uint64_t since) {
    td_schedule *schedule = world->schedule;
    const td_system *other = td_system_of(world, mention->label->system);
    if (!other || other->definition->serial <= since || mention->owner->serial <= since) return TIDE_OK;
    bool after = mention->relation == TD_AFTER;
    td_constraint c = {after ? node : other->node, after ? other->node : node};
    const tide_system_desc *later = desc_at(schedule, c.later), *earlier = desc_at(schedule, c.earlier);
    if (td_phase_rank(schedule, earlier->phase) > td_phase_rank(schedule, later->phase) &&
        !td_phases_may_swap(&schedule->phases, earlier->phase, later->phase, since))
        return td_fail(&world->heap, TIDE_INVALID, "system '%s' cannot run after '%s': its phase %s comes before %s",
                       later->name, earlier->name, td_phase_of(world, later->phase)->name,
                       td_phase_of(world, earlier->phase)->name);
    if (earlier->phase == later->phase) schedule->constraints.items[schedule->constraints.count++] = c;
    return TIDE_OK;
}

static int compare_constraints(const void *a, const void *b) {
    const td_constraint *x = a, *y = b;
    if (x->later != y->later) return x->later < y->later ? -1 : 1;
    return (x->earlier > y->earlier) - (x->earlier < y->earlier);
}

static tide_status list_constraints(tide_world *world, uint64_t since) {
    td_schedule *schedule = world->schedule;
    schedule->constraints.count = 0;
    for (uint32_t node = 0; node < schedule->nodes.count; node++) {
        const td_definition *definition = system_at(schedule, node)->definition;
        for (size_t i = 0; i < definition->mention_count; i++)
            TD_TRY(constrain(world, node, &definition->mentions[i], since));
    }
    td_constraint *all = schedule->constraints.items;
    if (schedule->constraints.count) qsort(all, schedule->constraints.count, sizeof *all, compare_constraints);
    for (size_t i = schedule->constraints.count; i-- > 0;) schedule->nodes.items[all[i].later].next = i;
    return TIDE_OK;
}

static tide_status report_cycle(td_heap *heap, const td_schedule *schedule, uint32_t member) {
    size_t at = 0;
    while (schedule->open.items[at] != member) at++;
    td_fail(heap, TIDE_INVALID, "the systems' order has a cycle:");
    for (; at < schedule->open.count; at++)
        td_fail(heap, TIDE_INVALID, "%s '%s' after", heap->message, desc_at(schedule, schedule->open.items[at])->name);
    return td_fail(heap, TIDE_INVALID, "%s '%s'", heap->message, desc_at(schedule, member)->name);
}

static void open_node(td_schedule *schedule, uint32_t node) {
    schedule->nodes.items[node].state = TD_NODE_OPEN;
    schedule->open.items[schedule->open.count++] = node;
}

static tide_status sort_from(td_heap *heap, td_schedule *schedule, uint32_t first) {
    td_order_node *nodes = schedule->nodes.items;
    for (open_node(schedule, first); schedule->open.count;) {
        uint32_t node = schedule->open.items[schedule->open.count - 1];
        td_order_node *top = &nodes[node];
        if (top->next < schedule->constraints.count && schedule->constraints.items[top->next].later == node) {
            uint32_t earlier = schedule->constraints.items[top->next++].earlier;
            if (nodes[earlier].state == TD_NODE_OPEN) return report_cycle(heap, schedule, earlier);
            if (nodes[earlier].state == TD_NODE_NEW) open_node(schedule, earlier);
        } else {
            top->state = TD_NODE_SORTED;
            system_at(schedule, node)->position = (uint32_t)schedule->order.count;
            schedule->order.items[schedule->order.count++] = top->index;
            schedule->open.count--;
        }
    }
    return TIDE_OK;
}

tide_status td_schedule_order(tide_world *world, uint64_t since) {
    td_schedule *schedule = world->schedule;
    schedule->stale = true;
    schedule->order.count = schedule->open.count = 0;
    list_nodes(schedule);
    TD_TRY(list_constraints(world, since));
    for (uint32_t i = 0; i < schedule->nodes.count; i++)
        if (schedule->nodes.items[i].state == TD_NODE_NEW) TD_TRY(sort_from(&world->heap, schedule, i));
    schedule->stale = false;
    return TIDE_OK;
}

void td_schedule_refresh(tide_world *world) {
    if (world->schedule->stale && td_schedule_order(world, 0) != TIDE_OK)
        (void)td_schedule_order(world, world->schedule->lenient_since);
}

tide_serial tide_serial_next(tide_world *world) { return td_require_writable(world) == TIDE_OK ? ++world->serial : 0; }

tide_status tide_rearrange(tide_world *world, const tide_placement *list, size_t count) {
    TD_TRY(td_require_idle(world, "tide_rearrange"));
    if (world->transaction) return td_fail(&world->heap, TIDE_BUSY, "tide_rearrange is not allowed in a transaction");
    if (count && !list) return td_fail(&world->heap, TIDE_INVALID, "tide_rearrange has a count but its list is NULL");
    for (size_t i = 0; i < count; i++)
        if (!list[i].place || list[i].place > world->serial)
            return td_fail(&world->heap, TIDE_INVALID, "tide_rearrange: this world has no place %" PRIu64,
                           list[i].place);
    for (size_t i = 0; i < count; i++) {
        td_system *system = td_system_of(world, list[i].handle);
        if (!system) continue;
        system->rank = (td_rank){list[i].place, i + 1};
        world->schedule->stale = true;
    }
    td_observers_rearrange(world, list, count);
    return TIDE_OK;
}

// This iterates over the step's turns and not the systems, since a warning's handler may declare or remove systems.
void td_schedule_check_names(tide_world *world) {
    world->schedule->unchecked = false;
    for (size_t i = 0; i < world->schedule->turns.count; i++) {
        td_definition *definition = world->schedule->turns.items[i].definition;
        if (definition->checked) continue;
        definition->checked = true;
        for (const td_mention *m = definition->mentions; m < definition->mentions + definition->mention_count; m++)
            if (!m->label->system)
                tide_warn(world, "system '%s' is to run %s '%s', but no system has that name", definition->desc.name,
                          m->relation == TD_AFTER ? "after" : "before", m->label->name);
    }
}
