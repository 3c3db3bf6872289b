// Rewrites the text of a value that has changed, keeping all of it that still holds.
#ifndef TIDE_JSON_VALUE_EDIT_H
#define TIDE_JSON_VALUE_EDIT_H

#include "json/splice.h"
#include "json/value_read.h"
#include "json/value_write.h"

typedef struct td_value_editor {
    td_output out;
    td_style style;
    td_value_reader reader;  // of the old text
    td_value_writer *writer; // for what is new; its `members` are what the old text's links stand for
    bool dry_run;            // only the writer's links matter, and the output is thrown away
} td_value_editor;

// Appends the text that reads as `value`, given that `token` read as `base`.
void td_value_edit(td_value_editor *editor, const tide_type *type, const void *value, const void *base,
                   const td_token *token, const td_trail *trail);

// Appends the JSON in `text` in the editor's style, takes on its status, and empties it.
void td_editor_put(td_value_editor *editor, td_output *text, unsigned depth, bool may_break);

// Does the same in place of a value of the old text, and keeps the parts of that text which still agree.
void td_editor_swap(td_value_editor *editor, td_output *text, const td_token *old, unsigned depth);

#endif
