// The section for waiting timers. They are written in the order in which they will fire, which is all that their
// numbers mean. Those that send or remove a transient type are left out, as its values are.
#include "reflect/value.h"
#include "serial/sections.h"

#include <math.h>
#include <stdlib.h>

enum { LEAST_TIMER = 13 }; // bytes in a save

static tide_status copy_parcels(td_state *to, const td_parcels *from, const tide_type *type) {
    td_parcels *parcels = td_state_parcels(to, type);
    if (!parcels) return TIDE_NO_MEMORY;
    td_plan *plan = NULL;
    TD_TRY(td_plan_new(type, from->type, NULL, &plan));
    tide_status status = td_parcels_convert(to->heap, parcels, from, plan);
    td_plan_free(plan);
    return status;
}

static tide_status copy_timers(td_copy *copy) {
    td_state *state = copy->to.state;
    td_timers *to = &state->timers;
    const td_timers *from = &copy->from->timers;
    to->calls = from->calls;
    if (!from->agenda.count) return TIDE_OK;
    for (size_t id = 0; id < copy->from->by_type.count; id++) {
        const td_parcels *parcels = copy->from->by_type.items[id].parcels;
        if (parcels && parcels->count) TD_TRY(copy_parcels(state, parcels, td_copy_type(copy, parcels->type)));
    }
    if (!TD_RESERVE(state->heap, to->agenda, from->agenda.count) || !TD_RESERVE(state->heap, to->all, from->all.count))
        return TIDE_NO_MEMORY;
    memcpy(to->agenda.items, from->agenda.items, from->agenda.count * sizeof(td_agenda_entry));
    for (size_t i = 0; i < from->all.count; i++) {
        td_timer *timer = &to->all.items[i];
        *timer = from->all.items[i];
        if (timer->type) timer->type = copy->type_ids.items[timer->type];
    }
    to->agenda.count = from->agenda.count;
    to->all.count = from->all.count;
    to->heap_count = from->heap_count;
    to->first_free = from->first_free;
    td_sparse *donor = copy->donor.state ? &copy->donor.state->timers.by_slot : NULL;
    return td_copy_sparse(copy, &to->by_slot, &from->by_slot, donor, sizeof(uint32_t));
}

// NULL for a destruction.
static const tide_type *type_of_timer(const td_state *state, const td_timer *timer) {
    td_type_data data = td_type_data_of(state, timer->type);
    return timer->kind == TIDE_TIMER_SEND ? data.parcels->type : timer->type ? data.pool->type : NULL;
}

static bool is_stored_timer(const td_state *state, td_agenda_entry entry) {
    const tide_type *type = type_of_timer(state, td_timer_at(&state->timers, entry.timer));
    return !type || !td_struct_transient(type);
}

static bool has_timers(const td_state *state) {
    for (size_t i = 0; i < state->timers.agenda.count; i++)
        if (is_stored_timer(state, state->timers.agenda.items[i])) return true;
    return false;
}

static tide_status write_timer(td_saver *saver, td_agenda_entry entry) {
    td_writer *writer = &saver->writer;
    const td_timer *timer = td_timer_at(&saver->state->timers, entry.timer);
    const tide_type *type = type_of_timer(saver->state, timer);
    td_write_f64(writer, entry.due);
    td_write_u8(writer, (uint8_t)timer->kind);
    if (type) td_save_type(saver, type);
    if (timer->kind != TIDE_TIMER_SEND) {
        td_write_u32(writer, td_slot(timer->entity));
        return TIDE_OK;
    }
    const td_codec *codec = NULL;
    TD_TRY(td_save_codec(saver, type, &codec));
    td_write_u64(writer, timer->entity);
    return td_encode(writer, codec, td_timer_value(saver->state, timer), 1, NULL);
}

static int by_due_time(const void *a, const void *b) { return td_agenda_before(b, a) - td_agenda_before(a, b); }

static tide_status write_timers(td_saver *saver) {
    const td_timers *timers = &saver->state->timers;
    TD_ARRAY(td_agenda_entry) sorted = {0};
    if (!TD_RESERVE(saver->heap, sorted, timers->agenda.count)) return TIDE_NO_MEMORY;
    for (size_t i = 0; i < timers->agenda.count; i++)
        if (is_stored_timer(saver->state, timers->agenda.items[i]))
            sorted.items[sorted.count++] = timers->agenda.items[i];
    if (sorted.count) qsort(sorted.items, sorted.count, sizeof *sorted.items, by_due_time);
    td_write_count(&saver->writer, sorted.count);
    tide_status status = TIDE_OK;
    for (size_t i = 0; i < sorted.count && status == TIDE_OK; i++) status = write_timer(saver, sorted.items[i]);
    TD_RELEASE(saver->heap, sorted);
    return status;
}

// Timers of many types are mixed, so each type's column stays open until the section ends.
typedef struct timer_reader {
    td_loader *loader;
    TD_ARRAY(td_column) columns; // by the type's number in the save; one that is not open is zero
} timer_reader;

static tide_status open_timer_column(timer_reader *self, td_column **column) {
    td_reader *reader = &self->loader->reader;
    const unsigned char *start = reader->at;
    uint32_t number = td_read_u32(reader);
    TD_TRY(reader->status);
    if (number < self->columns.count && (*column = &self->columns.items[number])->type) return TIDE_OK;
    td_column opened;
    reader->at = start;
    TD_TRY(td_column_open(self->loader, &opened));
    while (self->columns.count <= number)
        if (!TD_PUSH(reader->heap, self->columns, (td_column){0})) return TIDE_NO_MEMORY;
    *(*column = &self->columns.items[number]) = opened;
    return TIDE_OK;
}

static tide_status read_send(td_loader *loader, td_column *column, double due) {
    const tide_type *type = column->type;
    tide_entity target = td_read_u64(&loader->reader);
    void *value = td_alloc_aligned(loader->heap, type->size, type->align);
    if (!value) return TIDE_NO_MEMORY;
    tide_status status = td_column_read(column, value, 1);
    if (status != TIDE_OK)
        td_free_aligned(loader->heap, value, type->size, type->align);
    else if ((status = td_timer_add_send(loader->state, due, target, type, value)) != TIDE_OK)
        tide_value_free(type, value);
    return status;
}

static tide_status read_timer(timer_reader *self) {
    td_loader *loader = self->loader;
    td_reader *reader = &loader->reader;
    td_state *state = loader->state;
    double due = td_read_f64(reader);
    unsigned kind = td_read_u8(reader);
    if (!isfinite(due) || due < 0) return td_read_fail(reader, "a timer's time is negative or not finite");
    if (kind > TIDE_TIMER_DESTROY) return td_read_fail(reader, "there is no timer of kind %u", kind);
    td_column *column = NULL;
    if (kind != TIDE_TIMER_DESTROY) TD_TRY(open_timer_column(self, &column));
    if (kind == TIDE_TIMER_SEND) return read_send(loader, column, due);

    uint32_t slot = td_read_u32(reader);
    const td_record *record = td_loaded_record(loader, slot);
    if (!record) return reader->status;
    tide_type_id type = column ? column->type->id : 0;
    if (type && !td_archetype_has(td_archetype_of(state, record), type)) {
        if (td_struct_transient(column->type)) return TIDE_OK;
        return td_read_fail(reader, "a timer removes %s from an entity that lacks it", column->type->name);
    }
    if (td_timer_find(&state->timers, slot, type)) return td_read_fail(reader, "an entity has one timer twice");
    return td_timer_put(state, due, td_entity_at(&state->entities, slot), type);
}

static tide_status read_timers(td_loader *loader) {
    timer_reader self = {loader, {0}};
    tide_status status = TIDE_OK;
    for (size_t left = td_read_count(&loader->reader, LEAST_TIMER); left && status == TIDE_OK; left--)
        status = read_timer(&self);
    for (size_t i = 0; i < self.columns.count; i++) td_column_close(&self.columns.items[i]);
    TD_RELEASE(loader->heap, self.columns);
    return status == TIDE_OK ? loader->reader.status : status;
}

const td_state_section td_timers_section = {copy_timers,      write_timers,          read_timers,   .hashed = true,
                                            .name = "timers", .present = has_timers, .needed = true};
