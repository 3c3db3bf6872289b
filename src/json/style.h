// How a text is laid out, learnt from its own tokens, so that what is added to it looks as if its author had typed it.
#ifndef TIDE_JSON_STYLE_H
#define TIDE_JSON_STYLE_H

#include "json/output.h"
#include "json/parser.h"

// Layout is learnt for each depth: a scene's entity, its components, one component, and all that lies within one.
enum { TD_ENTITY_DEPTH, TD_COMPONENTS_DEPTH, TD_COMPONENT_DEPTH, TD_STYLE_DEPTHS = TD_COMPONENT_DEPTH + 2 };

// A container is *broken* if its first entry begins a new line.
typedef struct td_style {
    const char *line_end;
    tide_string indent; // of one level; it points into the text
    bool space_before_colon, space_after_colon, space_after_comma;
    bool padded_objects, padded_arrays; // have a space inside each bracket
    bool trailing_commas;               // in broken containers
    bool broken[TD_STYLE_DEPTHS];
} td_style;

// From the object that is the whole text, whose brace is at `top`. An empty one gives the style of a new file.
td_style td_style_of(const td_source *source, size_t top);

// Updates the style with the habits that the value shows.
void td_style_learn(td_style *style, const td_source *source, const td_token *value, unsigned depth);

// Whether a line ends between two offsets.
bool td_has_line_end(const td_source *source, size_t from, size_t to);

// The blanks that begin the last line of the output.
typedef struct td_margin {
    char text[256];
    size_t length;
} td_margin;

td_margin td_margin_of(const td_output *out);
void td_margin_indent(td_margin *margin, const td_style *style);
void td_put_margin(td_output *out, const td_style *style, const td_margin *margin); // on a new line

void td_put_styled_colon(td_output *out, const td_style *style);

// Appends a value of another text. It is only broken if `may_break`, which is for an entry that has its own line.
void td_put_styled(td_output *out, const td_style *style, const td_source *from, const td_token *value, unsigned depth,
                   bool may_break);

static inline void td_put_range(td_output *out, const td_source *source, size_t from, size_t to) {
    td_put_bytes(out, source->text + from, to - from);
}

#endif
