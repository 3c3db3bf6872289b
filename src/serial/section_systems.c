// The sections for how far the game has run: each system's progress, the clock, and the cursors of queries that filter
// by change.
#include "serial/format.h"
#include "serial/sections.h"
#include "storage/backlog.h"

#include <math.h>
#include <stdlib.h>

enum { LEAST_SYSTEM = 33, LEAST_CURSOR = 16 }; // bytes in a save

static unsigned unfinished_flag(const td_state *state, uint64_t since) {
    size_t first = 0;
    return td_unfinished_find(&state->unfinished, since, &first) ? TD_STORED_UNFINISHED : 0;
}

static void write_unfinished(td_writer *writer, const td_state *state, uint64_t since) {
    size_t first = 0, count = td_unfinished_find(&state->unfinished, since, &first);
    if (count) td_write_count(writer, count);
    for (size_t i = first; i < first + count; i++) td_write_u64(writer, state->unfinished.items[i].entity);
}

static tide_status read_unfinished(td_loader *loader, uint64_t since) {
    size_t count = td_read_count(&loader->reader, sizeof(tide_entity));
    if (!count || !since)
        return td_read_fail(&loader->reader, "a run that never was, or that finished, has changes left");
    tide_entity *entities = td_alloc(loader->heap, count * sizeof *entities);
    if (!entities) return TIDE_NO_MEMORY;
    for (size_t i = 0; i < count; i++) entities[i] = td_read_u64(&loader->reader);
    tide_status status = td_unfinished_add(loader->heap, &loader->state->unfinished, since, entities, count);
    td_free(loader->heap, entities, count * sizeof *entities);
    return status;
}

static double read_seconds(td_reader *reader) {
    double seconds = td_read_f64(reader);
    if (!isfinite(seconds) || seconds < 0) td_read_fail(reader, "a time is negative or not finite");
    return seconds;
}

static tide_status copy_systems(td_copy *copy) {
    td_state *to = copy->to.state;
    const td_state *from = copy->from;
    for (size_t i = 0; i < from->progress.count; i++) {
        const td_progress *source = from->progress.items[i];
        if (td_progress_blank(from, source)) continue;
        td_progress *progress = td_progress_copy(to->heap, &to->progress, source);
        if (!progress) return TIDE_NO_MEMORY;
        uint64_t backlog = td_progress_backlog(from, source);
        progress->on = backlog ? copy->type_ids.items[source->on] : 0;
        progress->event = backlog ? td_type_data_of(to, progress->on).queue->next - backlog : 0;
    }
    return TIDE_OK;
}

// Hashes the events that a paused system has yet to read, range by range. The queue itself cannot be used, because
// which other events are still in it depends on render systems.
static tide_status hash_awaited(td_saver *saver, const td_progress *progress) {
    const td_queue *queue = td_type_data_of(saver->state, progress->on).queue;
    td_event_range range = {0};
    for (size_t i = 0; i <= progress->pauses.count; i++) {
        td_backlog_range(queue, progress, i, &range);
        TD_TRY(td_save_queue(saver, queue, range.first, range.end));
    }
    return TIDE_OK;
}

static void write_backlog(td_saver *saver, const td_progress *progress) {
    uint64_t backlog = td_progress_backlog(saver->state, progress);
    td_write_count(&saver->writer, (size_t)backlog);
    if (backlog) td_save_type(saver, td_type_data_of(saver->state, progress->on).queue->type);
    if (progress->pauses.count) td_write_count(&saver->writer, progress->pauses.count);
    for (size_t i = 0; i < progress->pauses.count; i++) {
        td_write_count(&saver->writer, (size_t)progress->pauses.items[i].kept);
        td_write_count(&saver->writer, (size_t)progress->pauses.items[i].dropped);
    }
}

static tide_status write_progress(td_saver *saver, const td_progress *progress) {
    td_writer *writer = &saver->writer;
    unsigned flags = (progress->started ? TD_STORED_STARTED : 0) | (progress->renders ? TD_STORED_RENDERS : 0) |
                     (progress->held ? TD_STORED_HELD : 0) | (progress->pauses.count ? TD_STORED_PAUSES : 0) |
                     (progress->disabled && !saver->codecs.hashing ? TD_STORED_DISABLED : 0);
    td_write_text(writer, progress->name);
    td_write_u8(writer, flags | unfinished_flag(saver->state, progress->since));
    td_write_f64(writer, progress->timer);
    td_write_f64(writer, progress->elapsed);
    td_write_u64(writer, saver->codecs.hashing ? td_hashed_tick(saver, progress->since + 1) : progress->since);
    write_unfinished(writer, saver->state, progress->since);
    if (saver->codecs.hashing && progress->pauses.count) return hash_awaited(saver, progress);
    write_backlog(saver, progress);
    return TIDE_OK;
}

static int by_name(const void *a, const void *b) {
    return strcmp(((const td_progress *)a)->name, ((const td_progress *)b)->name);
}

static tide_status write_systems(td_saver *saver) {
    const td_state *state = saver->state;
    TD_ARRAY(td_progress) systems = {0};
    if (!TD_RESERVE(saver->heap, systems, state->progress.count)) return TIDE_NO_MEMORY;
    for (size_t i = 0; i < state->progress.count; i++) {
        td_progress progress = *state->progress.items[i];
        if (progress.renders && (saver->codecs.hashing || !progress.foreign)) continue;
        const td_queue *queue = td_type_data_of(state, progress.on).queue;
        if (queue && td_struct_transient(queue->type)) {
            progress.on = 0;
            progress.pauses.count = 0;
        }
        if (!td_progress_blank(state, &progress)) systems.items[systems.count++] = progress;
    }
    if (systems.count) qsort(systems.items, systems.count, sizeof(td_progress), by_name);
    td_write_count(&saver->writer, systems.count);
    tide_status status = TIDE_OK;
    for (size_t i = 0; i < systems.count && status == TIDE_OK; i++) status = write_progress(saver, &systems.items[i]);
    TD_RELEASE(saver->heap, systems);
    return status;
}

static tide_status read_pauses(td_loader *loader, td_progress *progress, uint64_t backlog) {
    td_reader *reader = &loader->reader;
    for (size_t left = td_read_count(reader, 2 * sizeof(uint32_t)); left; left--) {
        td_pause pause = {.kept = td_read_u32(reader)};
        pause.dropped = td_read_u32(reader);
        if (!pause.kept || pause.kept + pause.dropped > backlog)
            return td_read_fail(reader, "the pauses of system '%s' do not fit its events", progress->name);
        backlog -= pause.kept + pause.dropped;
        if (!TD_PUSH(loader->heap, progress->pauses, pause)) return TIDE_NO_MEMORY;
    }
    return reader->status;
}

static tide_status read_progress(td_loader *loader, td_progress *progress) {
    td_reader *reader = &loader->reader;
    unsigned flags = td_read_u8(reader);
    if (loader->version < 2) flags = flags ? TD_STORED_STARTED : 0;
    if (flags > TD_STORED_SYSTEM_FLAGS) return td_read_fail(reader, "system '%s' has unknown flags", progress->name);
    progress->started = flags & TD_STORED_STARTED;
    progress->renders = flags & TD_STORED_RENDERS;
    progress->foreign = true;
    progress->held = flags & TD_STORED_HELD;
    progress->disabled = flags & TD_STORED_DISABLED;
    progress->timer = read_seconds(reader);
    progress->elapsed = read_seconds(reader);
    progress->since = td_read_u64(reader);
    if (flags & TD_STORED_UNFINISHED) TD_TRY(read_unfinished(loader, progress->since));
    uint32_t backlog = td_read_u32(reader);
    if (!backlog) return reader->status;
    td_column events;
    TD_TRY(td_column_open(loader, &events));
    const td_queue *queue = td_type_data_of(loader->state, events.type->id).queue;
    if (!queue || backlog > queue->next - queue->first)
        return td_read_fail(reader, "system '%s' waits for more events than there are", progress->name);
    progress->on = events.type->id;
    progress->event = queue->next - backlog;
    return flags & TD_STORED_PAUSES ? read_pauses(loader, progress, backlog) : TIDE_OK;
}

static tide_status read_systems(td_loader *loader) {
    td_state *state = loader->state;
    size_t count = td_read_count(&loader->reader, LEAST_SYSTEM);
    for (size_t i = 0; i < count; i++) {
        char *name = td_read_text(&loader->reader);
        bool in_order = name && (!i || strcmp(state->progress.items[i - 1]->name, name) < 0);
        td_progress *progress = in_order ? td_state_progress(state, name) : NULL;
        td_text_free(loader->heap, name);
        if (!in_order) return td_read_fail(&loader->reader, "the systems are not in order of name");
        if (!progress) return TIDE_NO_MEMORY;
        TD_TRY(read_progress(loader, progress));
    }
    return loader->reader.status;
}

const td_state_section td_systems_section = {copy_systems, write_systems, read_systems, .hashed = true};

static tide_status copy_clock(td_copy *copy) {
    copy->to.state->clock = copy->from->clock;
    return TIDE_OK;
}

static tide_status write_clock(td_saver *saver) {
    td_writer *writer = &saver->writer;
    const td_clock *clock = &saver->state->clock;
    td_write_f64(writer, clock->time);
    td_write_f64(writer, clock->dt);
    td_write_f64(writer, clock->fixed_time);
    td_write_u64(writer, clock->frame);
    if (!saver->codecs.hashing) td_write_u64(writer, clock->tick);
    td_write_scalars(writer, TD_SCALAR_64, clock->random, 4);
    return TIDE_OK;
}

static tide_status read_clock(td_loader *loader) {
    td_reader *reader = &loader->reader;
    td_clock *clock = &loader->state->clock;
    clock->time = read_seconds(reader);
    clock->dt = read_seconds(reader);
    clock->fixed_time = read_seconds(reader);
    clock->frame = td_read_u64(reader);
    clock->tick = td_read_u64(reader);
    uint64_t bits = 0;
    for (size_t i = 0; i < 4; i++) bits |= clock->random[i] = td_read_u64(reader);
    if (!clock->tick || clock->tick > INT64_MAX || clock->frame > INT64_MAX)
        td_read_fail(reader, "the clock is out of range");
    if (!bits) td_read_fail(reader, "the random generator is all zeros");
    return reader->status;
}

const td_state_section td_clock_section = {copy_clock, write_clock, read_clock, .hashed = true};

static tide_status copy_cursors(td_copy *copy) {
    td_state *to = copy->to.state;
    const td_state *from = copy->from;
    for (size_t i = 0; i < from->cursors.count; i++) TD_TRY(td_state_add_cursor(to, from->cursors.items[i]));
    for (size_t i = 0; i < from->unfinished.count; i++)
        if (!TD_PUSH(to->heap, to->unfinished, from->unfinished.items[i])) return TIDE_NO_MEMORY;
    return TIDE_OK;
}

static tide_status write_cursors(td_saver *saver) {
    td_writer *writer = &saver->writer;
    const td_state *state = saver->state;
    td_write_count(writer, state->cursors.count);
    for (size_t i = 0; i < state->cursors.count; i++) {
        td_cursor cursor = state->cursors.items[i];
        td_write_u64(writer, cursor.key);
        td_write_u64(writer, cursor.since);
        td_write_u8(writer, (cursor.lasting ? TD_STORED_LASTING : 0) | unfinished_flag(state, cursor.since));
        write_unfinished(writer, state, cursor.since);
    }
    return TIDE_OK;
}

static tide_status read_cursors(td_loader *loader) {
    for (size_t left = td_read_count(&loader->reader, LEAST_CURSOR); left; left--) {
        td_cursor cursor = {.key = td_read_u64(&loader->reader)};
        cursor.since = td_read_u64(&loader->reader);
        unsigned flags = loader->version < 2 ? TD_STORED_LASTING : td_read_u8(&loader->reader);
        cursor.lasting = flags & TD_STORED_LASTING;
        if (flags & TD_STORED_UNFINISHED) TD_TRY(read_unfinished(loader, cursor.since));
        TD_TRY(td_state_add_cursor(loader->state, cursor));
    }
    return loader->reader.status;
}

// A hash leaves cursors out, because they come and go as a script's garbage is collected.
const td_state_section td_cursors_section = {copy_cursors, write_cursors, read_cursors, .hashed = false};
