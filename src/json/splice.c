// The comma after an entry is decided late: it is put in when another entry follows, and taken out when none does.
#include "json/splice.h"

enum { LOOKAHEAD = 16 }; // how far an element is looked for, to tell an insertion or a removal from a change

static bool is_blank(char c) { return c == ' ' || c == '\t'; }
static bool is_line_end(char c) { return c == '\n' || c == '\r'; }

static size_t skip_blanks(const td_splice *s, size_t at) {
    while (is_blank(s->source->text[at])) at++;
    return at;
}

// The end of the comments that follow an offset on its line, or that offset.
static size_t comments_end(const td_splice *s, size_t at) {
    for (;;) {
        size_t next = skip_blanks(s, at), end = td_skip_comment(s->source, next);
        if (end == next) return at;
        at = end;
    }
}

// The length of the output without the blanks at its end.
static size_t trimmed(const td_splice *s) {
    size_t length = s->out->bytes.length;
    while (length && is_blank(s->out->bytes.data[length - 1])) length--;
    return length;
}

static bool at_line_start(const td_splice *s) {
    size_t length = trimmed(s);
    return length && is_line_end(s->out->bytes.data[length - 1]);
}

static void copy_to(td_splice *s, size_t at) {
    td_put_range(s->out, s->source, s->cursor, at);
    s->cursor = at;
}

static bool only_space(const char *text, size_t from, size_t to) {
    while (from < to && td_json_is_space(text[from])) from++;
    return from >= to;
}

void td_splice_open(td_splice *splice, td_output *out, const td_source *source, const td_style *style, size_t at,
                    size_t end, bool breaks) {
    size_t first = td_skip_layout(source, at + 1), line = first;
    *splice = (td_splice){out, source, style, at, end - 1, .cursor = at, .was_empty = first == end - 1};
    splice->own_line = td_has_line_end(source, at, first) || (splice->was_empty && breaks);
    if (splice->own_line && splice->was_empty) {
        splice->margin = td_margin_of(out);
        td_margin_indent(&splice->margin, style);
        splice->trailing_comma = style->trailing_commas;
    } else if (splice->own_line) {
        while (!is_line_end(source->text[line - 1])) line--;
        while (is_blank(source->text[line]) && splice->margin.length < sizeof splice->margin.text)
            splice->margin.text[splice->margin.length++] = source->text[line++];
    }
    copy_to(splice, at + 1);
    splice->start = out->bytes.length;
}

// Ends the entry that the caller has written.
static void end_entry(td_splice *s) {
    if (s->state == TD_SPLICE_IDLE) return;
    s->last_end = s->out->bytes.length;
    s->comma = 0;
    s->written++;
    s->added_last = s->state == TD_SPLICE_ADDING;
    s->state = TD_SPLICE_IDLE;
    if (s->added_last) return;
    size_t next = td_skip_layout(s->source, s->cursor);
    s->trailing_comma = s->source->text[next] == ',';
    if (!s->trailing_comma) return;
    copy_to(s, next + 1);
    s->comma = s->out->bytes.length;
}

static void need_comma(td_splice *s) {
    if (!s->written || s->comma) return;
    td_put(s->out, ",");
    if (s->out->status != TIDE_OK) return;
    char *place = s->out->bytes.data + s->last_end;
    memmove(place + 1, place, s->out->bytes.length - 1 - s->last_end);
    *place = ',';
    s->comma = s->last_end + 1;
}

static void reach(td_splice *s, size_t at) {
    copy_to(s, at);
    s->own_line = at_line_start(s);
    if (!s->own_line) return;
    size_t from = trimmed(s), length = s->out->bytes.length - from;
    s->margin.length = length < sizeof s->margin.text ? length : sizeof s->margin.text;
    memcpy(s->margin.text, s->out->bytes.data + from, s->margin.length);
}

void td_splice_keep(td_splice *splice, size_t at, size_t end) {
    end_entry(splice);
    need_comma(splice);
    if (splice->added_last && splice->cursor == at && splice->comma == splice->out->bytes.length &&
        splice->style->space_after_comma)
        td_put(splice->out, " ");
    reach(splice, at);
    splice->cursor = end;
    splice->state = TD_SPLICE_KEEPING;
}

// An entry that had a line to itself takes the line with it.
static void close_gap(td_splice *s) {
    const char *text = s->source->text;
    tide_bytes *bytes = &s->out->bytes;
    size_t next = skip_blanks(s, s->cursor);
    if (!is_line_end(text[next]) && (next != s->close || at_line_start(s))) {
        s->cursor = next;
        return;
    }
    bytes->length = trimmed(s);
    if (!at_line_start(s)) return;
    bytes->length -= bytes->length > 1 && memcmp(bytes->data + bytes->length - 2, "\r\n", 2) == 0 ? 2 : 1;
    s->cursor = next;
}

// Moves past an entry and its comma. A comment between the two is kept.
static void pass(td_splice *s, size_t end) {
    size_t next = td_skip_layout(s->source, end);
    s->cursor = end;
    s->trailing_comma = s->source->text[next] == ',';
    if (!s->trailing_comma) return;
    if (!only_space(s->source->text, end, next)) copy_to(s, next);
    s->cursor = next + 1;
}

void td_splice_drop(td_splice *splice, size_t at, size_t end) {
    end_entry(splice);
    reach(splice, at);
    pass(splice, end);
    close_gap(splice);
}

td_comments td_splice_take(td_splice *splice, size_t at, size_t end) {
    end_entry(splice);
    const char *text = splice->source->text;
    size_t above = comments_end(splice, splice->cursor), above_end = at;
    while (above < at && td_json_is_space(text[above])) above++;
    while (above_end > above && td_json_is_space(text[above_end - 1])) above_end--;
    reach(splice, above);
    pass(splice, end);
    size_t after = skip_blanks(splice, splice->cursor), after_end = comments_end(splice, splice->cursor);
    splice->cursor = after_end;
    close_gap(splice);
    return (td_comments){(uint32_t)above, (uint32_t)above_end, (uint32_t)after, (uint32_t)after_end};
}

void td_splice_add(td_splice *splice) {
    td_splice *s = splice;
    const char *text = s->source->text;
    end_entry(s);
    need_comma(s);
    size_t line = comments_end(s, s->cursor), next = skip_blanks(s, line);
    s->state = TD_SPLICE_ADDING;
    if (at_line_start(s)) return;
    s->out->bytes.length = trimmed(s);
    if (s->own_line && (is_line_end(text[next]) || next == s->close)) {
        // Comments in a container that was empty stay above its first entry.
        if (s->was_empty)
            for (line = s->close; line > s->cursor && td_json_is_space(text[line - 1]);) line--;
        copy_to(s, line);
        td_put_margin(s->out, s->style, &s->margin);
    } else if (s->written) {
        if (s->style->space_after_comma) td_put(s->out, " ");
    } else if (s->was_empty ? (text[s->open] == '{' ? s->style->padded_objects : s->style->padded_arrays)
                            : text[s->open + 1] == ' ') {
        td_put(s->out, " ");
    }
}

void td_splice_add_taken(td_splice *splice, td_comments comments) {
    const uint32_t ranges[][2] = {{comments.above, comments.above_end}, {comments.after, comments.after_end}};
    td_splice_add(splice);
    for (size_t i = 0; i < 2; i++) {
        if (ranges[i][0] >= ranges[i][1]) continue;
        td_put_range(splice->out, splice->source, ranges[i][0], ranges[i][1]);
        td_put_margin(splice->out, splice->style, &splice->margin);
    }
}

bool td_splice_add_key(td_splice *splice, const char *key) {
    td_splice_add(splice);
    bool valid = td_put_text(splice->out, key);
    td_put_styled_colon(splice->out, splice->style);
    return valid;
}

// The closing bracket of a container that has its first entries now.
static void place_bracket(td_splice *s) {
    const char *text = s->source->text;
    if (td_has_line_end(s->source, s->cursor, s->close) || !only_space(text, s->cursor, s->close)) return;
    s->cursor = s->close;
    if (s->own_line) {
        if (s->margin.length >= s->style->indent.length) s->margin.length -= s->style->indent.length;
        td_put_margin(s->out, s->style, &s->margin);
    } else if (text[s->open] == '{' ? s->style->padded_objects : s->style->padded_arrays) {
        td_put(s->out, " ");
    }
}

void td_splice_close(td_splice *splice) {
    td_splice *s = splice;
    tide_bytes *bytes = &s->out->bytes;
    end_entry(s);
    if (s->trailing_comma) need_comma(s);
    if (s->out->status != TIDE_OK) return;
    if (s->comma && !s->trailing_comma) {
        memmove(bytes->data + s->comma - 1, bytes->data + s->comma, bytes->length - s->comma);
        bytes->length--;
    }
    if (s->was_empty && s->written) place_bracket(s);
    if (!s->was_empty && !s->written && only_space(bytes->data, s->start, bytes->length) &&
        only_space(s->source->text, s->cursor, s->close)) {
        bytes->length = s->start;
        s->cursor = s->close;
    }
    copy_to(s, s->close + 1);
}

static void find_tail(td_aligner *a) {
    size_t fewer = a->old_count < a->new_count ? a->old_count : a->new_count, head = 0;
    a->started = true;
    if (a->old_count == a->new_count) return;
    while (head < fewer && a->same(a->context, head, head)) head++;
    while (head + a->tail < fewer && a->same(a->context, a->old_count - 1 - a->tail, a->new_count - 1 - a->tail))
        a->tail++;
}

td_step td_align(td_aligner *aligner) {
    td_aligner *a = aligner;
    if (!a->started) find_tail(a);
    size_t old_left = a->old_count - a->old_at, new_left = a->new_count - a->new_at;
    if (old_left == new_left) return old_left ? TD_STEP_PAIR : TD_STEP_DONE;
    if (old_left == a->tail) return TD_STEP_ADD;
    if (new_left == a->tail) return TD_STEP_DROP;
    bool shorter = new_left < old_left;
    size_t surplus = shorter ? old_left - new_left : new_left - old_left;
    for (size_t ahead = 0; ahead <= surplus && ahead <= LOOKAHEAD; ahead++) {
        if (!a->same(a->context, a->old_at + (shorter ? ahead : 0), a->new_at + (shorter ? 0 : ahead))) continue;
        if (!ahead) break;
        return shorter ? TD_STEP_DROP : TD_STEP_ADD;
    }
    return TD_STEP_PAIR;
}
