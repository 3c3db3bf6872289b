// The sections that only saving a scene needs: the prefab that each entity came from, the order in which entities were
// spawned, and the edits of scene files that they took in. A hash leaves them out. Paths differ between machines.
#include "serial/sections.h"
#include "serial/walks.h"

enum { LEAST_ORIGIN = 20, BIRTH_SIZE = 12, MARK_SIZE = 16 }; // bytes in a save

static tide_status copy_origins(td_copy *copy) {
    td_state *to = copy->to.state;
    const td_state *from = copy->from;
    to->origins.last_scene = from->origins.last_scene;
    for (uint32_t slot = 0; (slot = td_origin_next(&from->origins, slot));)
        TD_TRY(td_origin_set(to->heap, &to->origins, slot, *td_origin_of(&from->origins, slot)));
    return TIDE_OK;
}

static tide_status write_origins(td_saver *saver) {
    td_writer *writer = &saver->writer;
    const td_origins *origins = &saver->state->origins;
    size_t count = 0;
    for (uint32_t slot = 0; (slot = td_origin_next(origins, slot));) count++;
    td_write_count(writer, count);
    const char *last_path = NULL;
    for (uint32_t slot = 0; (slot = td_origin_next(origins, slot));) {
        const td_origin *origin = td_origin_of(origins, slot);
        td_write_u32(writer, slot);
        td_write_u64(writer, origin->root);
        td_write_u32(writer, origin->index);
        td_write_text(writer, origin->path == last_path ? NULL : origin->path);
        last_path = origin->path;
    }
    return TIDE_OK;
}

static tide_status read_origins(td_loader *loader) {
    td_reader *reader = &loader->reader;
    td_origins *origins = &loader->state->origins;
    uint32_t last = 0;
    for (size_t left = td_read_count(reader, LEAST_ORIGIN); left && reader->status == TIDE_OK; left--) {
        uint32_t slot = td_read_owner(loader);
        td_origin origin = {.root = td_read_u64(reader)};
        origin.index = td_read_u32(reader);
        char *path = td_read_text(reader);
        origin.path = path || !last ? path : td_origin_of(origins, last)->path;
        if (slot <= last || !origin.path) td_read_fail(reader, "slot %lu cannot have this origin", (unsigned long)slot);
        if (reader->status == TIDE_OK) td_read_check(reader, td_origin_set(loader->heap, origins, slot, origin));
        td_text_free(loader->heap, path);
        last = slot;
    }
    return reader->status;
}

const td_state_section td_origins_section = {copy_origins, write_origins, read_origins, .hashed = false};

static tide_status copy_births(td_copy *copy) {
    td_state *to = copy->to.state;
    const td_state *from = copy->from;
    size_t births = from->entities.births.count;
    if (!TD_RESERVE(to->heap, to->entities.births, births)) return TIDE_NO_MEMORY;
    if (births) memcpy(to->entities.births.items, from->entities.births.items, births * sizeof(td_birth));
    to->entities.births.count = births;
    to->entities.reuses = from->entities.reuses;
    return TIDE_OK;
}

static bool has_births(const td_state *state) {
    for (uint32_t slot = 1; slot < state->entities.births.count && slot < state->entities.records.count; slot++)
        if (td_birth_of(&state->entities, slot).slots) return true;
    return false;
}

static tide_status write_births(td_saver *saver) {
    td_writer *writer = &saver->writer;
    const td_entities *entities = &saver->state->entities;
    for (uint32_t slot = 1; slot < entities->records.count; slot++) {
        td_birth birth = td_birth_of(entities, slot);
        if (!birth.slots) continue;
        td_write_u32(writer, slot);
        td_write_u32(writer, birth.slots);
        td_write_u32(writer, entities->reuses - birth.reuse);
    }
    return TIDE_OK;
}

static tide_status read_births(td_loader *loader) {
    td_reader *reader = &loader->reader;
    td_entities *entities = &loader->state->entities;
    if (td_read_left(reader) % BIRTH_SIZE) return td_read_fail(reader, "a birth is cut short");
    TD_TRY(td_births_cover(loader->heap, entities));
    while (td_read_left(reader)) {
        uint32_t slot = td_read_u32(reader), slots = td_read_u32(reader), age = td_read_u32(reader);
        if (td_loaded_record(loader, slot)) entities->births.items[slot] = (td_birth){slots, entities->reuses - age};
    }
    return reader->status;
}

const td_state_section td_births_section = {copy_births, write_births, read_births, .name = "births",
                                            .present = has_births};

static tide_status copy_marks(td_copy *copy) {
    td_state *to = copy->to.state;
    const td_origins *from = &copy->from->origins;
    if (!TD_RESERVE(to->heap, to->origins.marks, from->marks.count)) return TIDE_NO_MEMORY;
    if (from->marks.count) memcpy(to->origins.marks.items, from->marks.items, from->marks.count * sizeof(td_edit_mark));
    to->origins.marks.count = from->marks.count;
    return TIDE_OK;
}

static bool has_marks(const td_state *state) { return state->origins.marks.count != 0; }

static tide_status write_marks(td_saver *saver) {
    const td_origins *origins = &saver->state->origins;
    for (size_t i = 0; i < origins->marks.count; i++) {
        td_write_u64(&saver->writer, origins->marks.items[i].file);
        td_write_u64(&saver->writer, origins->marks.items[i].edit);
    }
    return TIDE_OK;
}

static tide_status read_marks(td_loader *loader) {
    td_reader *reader = &loader->reader;
    td_origins *origins = &loader->state->origins;
    if (td_read_left(reader) % MARK_SIZE) return td_read_fail(reader, "an edit is cut short");
    while (td_read_left(reader)) {
        td_edit_mark mark = {.file = td_read_u64(reader)};
        mark.edit = td_read_u64(reader);
        if (origins->marks.count && mark.file <= origins->marks.items[origins->marks.count - 1].file)
            return td_read_fail(reader, "the edits are out of order");
        TD_TRY(td_edit_mark_set(loader->heap, origins, mark));
    }
    return reader->status;
}

const td_state_section td_edits_section = {copy_marks, write_marks, read_marks, .name = "edits", .present = has_marks};
