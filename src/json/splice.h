// Copying an object or an array from a text while entries are kept, dropped and added. Everything between the entries
// is copied as it is, comments included, but for the commas and the blanks that a dropped entry leaves behind.
//
// An entry is an element, or a key and its value, and is given by its offsets. Each entry of the container is either
// kept or dropped, in order. After td_splice_keep and td_splice_add the caller writes the entry to the output.
#ifndef TIDE_JSON_SPLICE_H
#define TIDE_JSON_SPLICE_H

#include "json/style.h"

typedef struct td_splice {
    td_output *out;
    const td_source *source;
    const td_style *style;
    size_t open, close; // the offsets of the brackets
    size_t cursor;      // how far the text has been copied
    size_t start;       // in the output, after the bracket
    size_t last_end;    // in the output, of the last entry
    size_t comma;       // in the output, just after the last entry's comma; zero if it has none
    size_t written;     // entries
    enum { TD_SPLICE_IDLE, TD_SPLICE_KEEPING, TD_SPLICE_ADDING } state;
    bool own_line;       // the latest entry of the text began a line, so an added one does
    bool trailing_comma; // the latest entry of the text had a comma
    bool was_empty, added_last;
    td_margin margin; // of entries that begin a line
} td_splice;

// If the container is empty, `breaks` says whether entries added to it get lines of their own.
void td_splice_open(td_splice *splice, td_output *out, const td_source *source, const td_style *style, size_t at,
                    size_t end, bool breaks);
void td_splice_keep(td_splice *splice, size_t at, size_t end);
void td_splice_drop(td_splice *splice, size_t at, size_t end);
void td_splice_add(td_splice *splice);
void td_splice_close(td_splice *splice);

// The comments above an entry, and those after it on its line.
typedef struct td_comments {
    uint32_t above, above_end, after, after_end;
} td_comments;

// These move an entry. The first drops it and returns its comments, and the second adds it with them.
td_comments td_splice_take(td_splice *splice, size_t at, size_t end);
void td_splice_add_taken(td_splice *splice, td_comments comments);

// Keeps a key, and copies up to its value, which the caller writes.
static inline void td_splice_keep_key(td_splice *splice, const td_token *key) {
    td_splice_keep(splice, key->at, key[1].end);
    td_put_range(splice->out, splice->source, key->at, key[1].at);
}

// Keeps an entry whole. `first` is its key, or else the same as `value`.
static inline void td_splice_copy(td_splice *splice, const td_token *first, const td_token *value) {
    td_splice_keep(splice, first->at, value->end);
    td_put_range(splice->out, splice->source, first->at, value->end);
}

// Adds a key and its colon. Returns whether the key is UTF-8.
bool td_splice_add_key(td_splice *splice, const char *key);

// Lines up the elements that an array had with those that it has now, so that the fewest are written again.
// Start with the first four set and the rest zero.
typedef struct td_aligner {
    size_t old_count, new_count;
    bool (*same)(void *context, size_t old_index, size_t new_index);
    void *context;
    size_t old_at, new_at; // the next elements
    size_t tail;           // how many are the same at the end
    bool started;
} td_aligner;

// What to do with the next elements. The caller moves `old_at` and `new_at` past those that the step uses.
typedef enum td_step { TD_STEP_DONE, TD_STEP_PAIR, TD_STEP_DROP, TD_STEP_ADD } td_step;
td_step td_align(td_aligner *aligner);

#endif
