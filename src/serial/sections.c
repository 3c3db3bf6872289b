// The table of sections, and the loops that copy, write and read them all. See sections.h.
#include "serial/sections.h"

enum { LEAST_NAMED_SECTION = 9 }; // bytes in a save

static bool has_loose_tags(const td_state *state) { return state->clusters.loose_tags; }

// In a save the section is empty, because its presence says it all.
static tide_status write_loose_tags(td_saver *saver) {
    if (saver->codecs.hashing) td_write_u8(&saver->writer, true);
    return TIDE_OK;
}

static tide_status read_loose_tags(td_loader *loader) {
    td_state_loosen_tags(loader->state);
    return TIDE_OK;
}

// These two span files: td_copy_entities copies them both, and save_entities.c and load_entities.c have the rest.
static const td_state_section entities = {td_copy_entities, td_save_entities, td_load_entities, .hashed = true};
static const td_state_section loose_tags = {NULL,           write_loose_tags,     read_loose_tags,
                                            .hashed = true, .name = "loose tags", .present = has_loose_tags};

// The order is that of the save and of the hash, so new sections go at the end. Traces must follow links:
// copying a relation's trace makes its index of links if it has none yet.
static const td_state_section *const SECTIONS[] = {
    &entities,           &td_tree_section,    &td_names_section,  &td_resources_section,
    &td_events_section,  &td_systems_section, &td_clock_section,  &td_cursors_section,
    &td_origins_section, &loose_tags,         &td_births_section, &td_disabled_section,
    &td_links_section,   &td_timers_section,  &td_traces_section, &td_edits_section,
};
enum { COUNT = sizeof SECTIONS / sizeof(const td_state_section *) };

tide_status td_sections_copy(td_copy *copy) {
    for (size_t i = 0; i < COUNT; i++)
        if (SECTIONS[i]->copy) TD_TRY(SECTIONS[i]->copy(copy));
    return TIDE_OK;
}

// The section's length comes before it, so it is first written to a buffer of its own.
static tide_status write_named(td_saver *saver, const td_state_section *section) {
    td_writer outer = saver->writer;
    tide_bytes body = {0};
    td_writer_init(&saver->writer, saver->heap, &body);
    if (section->needed) saver->writer.data = outer.data; // so that its `any` values may share tables
    tide_status status = section->write(saver);
    td_writer_finish(&saver->writer);
    if (status == TIDE_OK) status = saver->writer.status;
    saver->writer = outer;
    td_write_text(&saver->writer, section->name);
    td_write_u8(&saver->writer, section->needed);
    td_write_blob(&saver->writer, body.data, body.length);
    tide_bytes_free(&body);
    return status;
}

tide_status td_sections_write(td_saver *saver) {
    const td_state_section *named[COUNT];
    size_t count = 0;
    for (size_t i = 0; i < COUNT; i++) {
        const td_state_section *section = SECTIONS[i];
        if ((saver->codecs.hashing && !section->hashed) || (section->name && !section->present(saver->state))) continue;
        if (section->name && !saver->codecs.hashing)
            named[count++] = section;
        else
            TD_TRY(section->write(saver));
    }
    if (!saver->codecs.hashing) td_write_count(&saver->writer, count);
    for (size_t i = 0; i < count; i++) TD_TRY(write_named(saver, named[i]));
    return TIDE_OK;
}

static tide_status read_named(td_loader *loader, const char *name) {
    td_reader *reader = &loader->reader;
    bool needed = td_read_u8(reader);
    size_t length = 0;
    const unsigned char *body = (const unsigned char *)td_read_blob(reader, &length);
    TD_TRY(reader->status);
    for (size_t i = 0; i < COUNT; i++) {
        if (!SECTIONS[i]->name || strcmp(SECTIONS[i]->name, name) != 0) continue;
        td_reader outer = *reader;
        *reader = (td_reader){outer.heap, outer.start, length ? body : outer.at, .end = outer.at};
        if (SECTIONS[i]->needed) reader->data = outer.data;
        TD_TRY(SECTIONS[i]->read(loader));
        *reader = outer;
        return TIDE_OK;
    }
    if (!needed) return TIDE_OK;
    return td_fail(loader->heap, TIDE_CORRUPT, "the save needs its section '%s', which is newer than Tide %s", name,
                   TIDE_VERSION);
}

tide_status td_sections_read(td_loader *loader) {
    for (size_t i = 0; i < COUNT; i++)
        if (!SECTIONS[i]->name) TD_TRY(SECTIONS[i]->read(loader));
    for (size_t left = loader->version < 2 ? 0 : td_read_count(&loader->reader, LEAST_NAMED_SECTION); left; left--) {
        char *name = td_read_text(&loader->reader);
        tide_status status = read_named(loader, name ? name : "");
        td_text_free(loader->heap, name);
        TD_TRY(status);
    }
    TD_TRY(loader->reader.status);
    return td_check_hidden(loader);
}
