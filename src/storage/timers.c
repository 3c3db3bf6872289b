// The agenda of waiting timers, and their parcels. See timers.h.
#include "reflect/convert.h"
#include "storage/state.h"

td_parcels *td_parcels_new(td_heap *heap, const tide_type *type) {
    td_parcels *parcels = td_alloc(heap, sizeof *parcels);
    if (parcels) *parcels = (td_parcels){.type = type};
    return parcels;
}

void td_parcels_free(td_heap *heap, td_parcels *parcels) {
    if (!parcels) return;
    for (size_t i = 0; i < parcels->all.count; i++) tide_value_free(parcels->type, parcels->all.items[i].value);
    TD_RELEASE(heap, parcels->all);
    td_free(heap, parcels, sizeof *parcels);
}

size_t td_parcels_memory(const td_parcels *parcels) {
    return sizeof *parcels + parcels->all.capacity * sizeof(td_parcel) + parcels->count * parcels->type->size;
}

tide_status td_parcels_convert(td_heap *heap, td_parcels *to, const td_parcels *from, td_plan *plan) {
    const tide_type *type = to->type;
    if (!TD_RESERVE(heap, to->all, from->all.count)) return TIDE_NO_MEMORY;
    for (size_t i = 0; i < from->all.count; i++) {
        td_parcel parcel = from->all.items[i];
        if (parcel.value) {
            void *value = td_alloc_aligned(heap, type->size, type->align);
            if (!value) return TIDE_NO_MEMORY;
            tide_status status = td_plan_apply_owned(plan, value, parcel.value, 1, &parcel.owner);
            if (status != TIDE_OK) td_free_aligned(heap, value, type->size, type->align);
            TD_TRY(status);
            parcel.value = value;
        }
        to->all.items[to->all.count++] = parcel;
    }
    to->first_free = from->first_free;
    to->count = from->count;
    return TIDE_OK;
}

// Each level that an entry passes costs a cache miss in `all`, so the heap is wide.
enum { AGENDA_CHILDREN = 4 };

static size_t agenda_parent(size_t position) { return (position - 1) / AGENDA_CHILDREN; }

static void agenda_put(td_timers *timers, size_t position, td_agenda_entry entry) {
    timers->agenda.items[position] = entry;
    td_timer_at(timers, entry.timer)->position = (uint32_t)position;
}

// Fills a hole in the heap with `entry`, which then rises or sinks to where it belongs.
static void agenda_sift(td_timers *timers, size_t hole, td_agenda_entry entry) {
    const td_agenda_entry *entries = timers->agenda.items;
    for (; hole && td_agenda_before(&entry, &entries[agenda_parent(hole)]); hole = agenda_parent(hole))
        agenda_put(timers, hole, entries[agenda_parent(hole)]);
    for (size_t child; (child = AGENDA_CHILDREN * hole + 1) < timers->heap_count; hole = child) {
        size_t end = child + AGENDA_CHILDREN < timers->heap_count ? child + AGENDA_CHILDREN : timers->heap_count;
        for (size_t other = child + 1; other < end; other++)
            if (td_agenda_before(&entries[other], &entries[child])) child = other;
        if (!td_agenda_before(&entries[child], &entry)) break;
        agenda_put(timers, hole, entries[child]);
    }
    agenda_put(timers, hole, entry);
}

static void agenda_remove(td_timers *timers, size_t hole) {
    if (hole < timers->heap_count) {
        size_t last = --timers->heap_count;
        if (hole != last) agenda_sift(timers, hole, timers->agenda.items[last]);
        hole = last;
    }
    if (hole != --timers->agenda.count) agenda_put(timers, hole, timers->agenda.items[timers->agenda.count]);
}

// It cannot fail just after agenda_remove or reserve_timer.
static void agenda_append(td_timers *timers, td_agenda_entry entry) {
    agenda_put(timers, timers->agenda.count++, entry);
}

void td_timers_heapify(td_timers *timers) {
    while (timers->heap_count < timers->agenda.count) {
        size_t last = timers->heap_count++;
        agenda_sift(timers, last, timers->agenda.items[last]);
    }
}

static tide_status reserve_timer(td_heap *heap, td_timers *timers) {
    if (timers->agenda.count >= TIDE_MAX_TIMERS)
        return td_fail(heap, TIDE_LIMIT, "a world holds at most %d timers", TIDE_MAX_TIMERS);
    bool reserved = TD_RESERVE(heap, timers->agenda, timers->agenda.count + 1) &&
                    (timers->first_free || TD_RESERVE(heap, timers->all, timers->all.count + 1));
    return reserved ? TIDE_OK : TIDE_NO_MEMORY;
}

static uint32_t start_timer(td_timers *timers, double due, td_timer timer) {
    uint32_t number = timers->first_free ? timers->first_free : (uint32_t)++timers->all.count;
    if (timers->first_free) timers->first_free = td_timer_at(timers, number)->link;
    *td_timer_at(timers, number) = timer;
    agenda_append(timers, (td_agenda_entry){due, ++timers->calls, number});
    return number;
}

tide_status td_timer_add_send(td_state *state, double due, tide_entity target, const tide_type *type, void *value) {
    td_timers *timers = &state->timers;
    TD_TRY(reserve_timer(state->heap, timers));
    td_parcels *parcels = td_state_parcels(state, type);
    if (!parcels || (!parcels->first_free && !TD_PUSH(state->heap, parcels->all, (td_parcel){0})))
        return TIDE_NO_MEMORY;
    uint32_t index = (parcels->first_free ? parcels->first_free : (uint32_t)parcels->all.count) - 1;
    parcels->first_free = (uint32_t)parcels->all.items[index].owner;
    start_timer(timers, due, (td_timer){target, type->id, TIDE_TIMER_SEND, .link = index});
    parcels->all.items[index] = (td_parcel){value, timers->calls};
    parcels->count++;
    return TIDE_OK;
}

uint32_t td_timer_find(const td_timers *timers, uint32_t slot, tide_type_id type) {
    const uint32_t *first = td_sparse_find(&timers->by_slot, slot, sizeof *first);
    uint32_t number = first ? *first : 0;
    while (number && td_timer_at(timers, number)->type != type) number = td_timer_at(timers, number)->link;
    return number;
}

tide_status td_timer_put(td_state *state, double due, tide_entity entity, tide_type_id type) {
    td_timers *timers = &state->timers;
    uint32_t number = td_timer_find(timers, td_slot(entity), type);
    if (number) {
        agenda_remove(timers, td_timer_at(timers, number)->position);
        agenda_append(timers, (td_agenda_entry){due, ++timers->calls, number});
        return TIDE_OK;
    }
    TD_TRY(reserve_timer(state->heap, timers));
    uint32_t *first = td_sparse_ensure(state->heap, &timers->by_slot, td_slot(entity), sizeof *first);
    if (!first) return TIDE_NO_MEMORY;
    tide_timer_kind kind = type ? TIDE_TIMER_REMOVE : TIDE_TIMER_DESTROY;
    *first = start_timer(timers, due, (td_timer){entity, type, kind, .link = *first});
    state->entities.records.items[td_slot(entity)].stamp |= TD_EXTRA;
    return TIDE_OK;
}

void *td_timer_value(const td_state *state, const td_timer *timer) {
    return td_type_data_of(state, timer->type).parcels->all.items[timer->link].value;
}

void td_timer_move(td_timers *timers, uint32_t number, double due) {
    uint32_t position = td_timer_at(timers, number)->position;
    uint64_t order = timers->agenda.items[position].order;
    agenda_remove(timers, position);
    agenda_append(timers, (td_agenda_entry){due, order, number});
}

void td_timer_cancel(td_state *state, uint32_t number) {
    td_timers *timers = &state->timers;
    td_timer *timer = td_timer_at(timers, number);
    if (timer->kind == TIDE_TIMER_SEND) {
        td_parcels *parcels = td_type_data_of(state, timer->type).parcels;
        tide_value_free(parcels->type, parcels->all.items[timer->link].value);
        parcels->all.items[timer->link] = (td_parcel){NULL, parcels->first_free};
        parcels->first_free = timer->link + 1;
        parcels->count--;
    } else {
        uint32_t *link = td_sparse_at(&timers->by_slot, td_slot(timer->entity), sizeof *link);
        while (*link != number) link = &td_timer_at(timers, *link)->link;
        *link = timer->link;
    }
    agenda_remove(timers, timer->position);
    *timer = (td_timer){.link = timers->first_free};
    timers->first_free = number;
}

void td_timers_cancel_removal(td_state *state, uint32_t slot, tide_type_id type) {
    uint32_t number = td_timer_find(&state->timers, slot, type);
    if (number) td_timer_cancel(state, number);
}

void td_timers_cancel_entity(td_state *state, uint32_t slot) {
    const uint32_t *first = td_sparse_find(&state->timers.by_slot, slot, sizeof *first);
    while (first && *first) td_timer_cancel(state, *first);
}

void td_timers_free(td_heap *heap, td_timers *timers) {
    TD_RELEASE(heap, timers->agenda);
    TD_RELEASE(heap, timers->all);
    td_sparse_free(heap, &timers->by_slot, sizeof(uint32_t));
    *timers = (td_timers){.calls = timers->calls};
}

void td_timers_shrink(td_heap *heap, td_timers *timers) {
    if (!timers->agenda.count) td_timers_free(heap, timers);
    TD_FIT(heap, timers->agenda, timers->agenda.count);
    td_sparse_shrink(heap, &timers->by_slot, sizeof(uint32_t));
}

// NOLINTBEGIN(clang-analyzer-deadcode.DeadStores): with assertions off, nothing reads the values that they would check
void td_timers_validate(const td_state *state) {
    const td_timers *timers = &state->timers;
    size_t sends = 0, unused = 0;
    TD_ASSERT(timers->heap_count <= timers->agenda.count);
    for (size_t i = 0; i < timers->agenda.count; i++) {
        const td_agenda_entry *entry = &timers->agenda.items[i];
        const td_timer *timer = td_timer_at(timers, entry->timer);
        TD_ASSERT(timer->position == i && entry->order <= timers->calls && entry->due >= 0);
        TD_ASSERT(!i || i >= timers->heap_count || td_agenda_before(&timers->agenda.items[agenda_parent(i)], entry));
        if (timer->kind == TIDE_TIMER_SEND) {
            const td_parcels *parcels = td_type_data_of(state, timer->type).parcels;
            TD_ASSERT(parcels && timer->link < parcels->all.count);
            TD_ASSERT(parcels->all.items[timer->link].value && parcels->all.items[timer->link].owner == entry->order);
            sends++;
            continue;
        }
        const td_record *record = td_record_of(&state->entities, timer->entity);
        TD_ASSERT(record && record->stamp & TD_EXTRA && !timer->type == (timer->kind == TIDE_TIMER_DESTROY));
        TD_ASSERT(!timer->type || td_archetype_has(td_archetype_of(state, record), timer->type));
        TD_ASSERT(td_timer_find(timers, td_slot(timer->entity), timer->type) == entry->timer);
    }
    for (uint32_t number = timers->first_free; number; number = td_timer_at(timers, number)->link) unused++;
    for (size_t id = 0; id < state->by_type.count; id++)
        if (state->by_type.items[id].parcels) sends -= state->by_type.items[id].parcels->count;
    TD_ASSERT(!sends && unused + timers->agenda.count == timers->all.count);
}
// NOLINTEND(clang-analyzer-deadcode.DeadStores)
