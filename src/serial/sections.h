// A section is one part of the state, with the functions that copy, hash, save and load it. Snapshots, transactions,
// hashes and saves all go through the one table of sections in sections.c.
//
//   a save:  header | type table | fixed sections, in order | count | named sections
//   a named section:  name | needed | length | bytes
//
// The fixed sections are those of format 1, and never change. To add state, write a section_*.c that defines a named
// section, declare it here, add it to the table, and describe it in docs/save-format.md.
#ifndef TIDE_SERIAL_SECTIONS_H
#define TIDE_SERIAL_SECTIONS_H

#include "serial/copy.h"
#include "serial/loader.h"
#include "serial/saver.h"

typedef struct td_state_section {
    tide_status (*copy)(td_copy *copy);     // for a snapshot, a restore and a transaction's backup
    tide_status (*write)(td_saver *saver);  // for a save, and for a hash when `saver->codecs.hashing`
    tide_status (*read)(td_loader *loader); // the reader of a named section ends where that section does
    bool hashed;                            // the section affects how the game plays, so a hash covers it

    const char *name;                       // NULL for a fixed section
    bool (*present)(const td_state *state); // false leaves a named section out of the save and the hash
    bool needed;                            // a release that does not know the name must refuse the save
} td_state_section;

extern const td_state_section td_tree_section, td_names_section, td_resources_section, td_events_section,
    td_systems_section, td_clock_section, td_cursors_section, td_origins_section, td_links_section, td_births_section,
    td_timers_section, td_disabled_section, td_traces_section, td_edits_section;

tide_status td_sections_copy(td_copy *copy);
tide_status td_sections_write(td_saver *saver);
tide_status td_sections_read(td_loader *loader);

// Once all the sections are read, checks that the right entities are hidden.
tide_status td_check_hidden(td_loader *loader);

// The first section: entities and their components.
tide_status td_copy_entities(td_copy *copy);
tide_status td_save_entities(td_saver *saver);
tide_status td_load_entities(td_loader *loader);

#endif
