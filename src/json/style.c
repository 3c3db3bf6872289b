// Learns a text's style. Each container shows some habits of layout, and the others stay as they were last seen.
#include "json/style.h"

static bool is_blank(char c) { return c == ' ' || c == '\t'; }
static bool is_line_end(char c) { return c == '\n' || c == '\r'; }

bool td_has_line_end(const td_source *source, size_t from, size_t to) {
    while (from < to && !is_line_end(source->text[from])) from++;
    return from < to;
}

// The blanks that begin the line of an offset.
static tide_string margin_at(const char *text, size_t at) {
    size_t start = at, end = 0;
    while (start && !is_line_end(text[start - 1])) start--;
    for (end = start; end < at && is_blank(text[end]);) end++;
    return (tide_string){text + start, end - start};
}

static void learn_colon(td_style *style, const td_source *source, size_t key_end) {
    size_t colon = td_skip_layout(source, key_end);
    style->space_before_colon = is_blank(source->text[colon - 1]);
    style->space_after_colon = td_json_is_space(source->text[colon + 1]);
}

td_style td_style_of(const td_source *source, size_t top) {
    const char *text = source->text;
    td_style style = {"\n", {"  ", 2}, .space_after_colon = true};
    size_t first = td_skip_layout(source, top + 1), line = 0;
    while (line < source->length && !is_line_end(text[line])) line++;
    if (line < source->length && text[line] == '\r')
        style.line_end = line + 1 < source->length && text[line + 1] == '\n' ? "\r\n" : "\r";
    if (td_has_line_end(source, top, first) && text[first] == '"') style.indent = margin_at(text, first);
    if (text[first] == '"') {
        size_t end = first + 1;
        while (text[end] != '"') end += 1 + (size_t)(text[end] == '\\');
        learn_colon(&style, source, end + 1);
    }
    style.space_after_comma = style.padded_objects = style.space_after_colon;
    style.broken[TD_ENTITY_DEPTH] = style.broken[TD_COMPONENTS_DEPTH] = true;
    return style;
}

static bool is_broken(const td_source *source, const td_token *token) {
    return token->span > 1 && td_has_line_end(source, token->at, token[1].at);
}

// The patches in an entity's "overrides" are laid out as its "components" are.
static unsigned depth_under(const td_token *key, unsigned depth) {
    if (key && depth == TD_ENTITY_DEPTH && td_token_is(key, "overrides")) return TD_STYLE_DEPTHS;
    if (depth == TD_STYLE_DEPTHS) return TD_COMPONENTS_DEPTH;
    return depth + 1 < TD_STYLE_DEPTHS ? depth + 1 : depth;
}

static unsigned place_of(unsigned depth) { return depth == TD_STYLE_DEPTHS ? TD_COMPONENTS_DEPTH : depth; }

typedef enum evidence { UNSEEN, BROKEN, ONE_LINE } evidence;

// A container may span lines just because it is long, so one that stays on a line is the stronger evidence.
static void learn(td_style *style, const td_source *source, const td_token *token, unsigned depth, evidence *seen) {
    if (token->span == 1) return;
    const char *text = source->text;
    bool object = token->kind == TD_JSON_OBJECT, broken = is_broken(source, token);
    if (seen[place_of(depth)] != ONE_LINE) seen[place_of(depth)] = broken ? BROKEN : ONE_LINE;
    if (object) learn_colon(style, source, token[1].end);
    if (!broken) *(object ? &style->padded_objects : &style->padded_arrays) = text[token->at + 1] == ' ';
    const td_token *last = token;
    for (const td_token *entry = token + 1; entry < token + token->span; entry = last + last->span) {
        if (last != token && !td_has_line_end(source, last->end, entry->at))
            style->space_after_comma = text[entry->at - 1] != ',';
        last = entry + object;
        learn(style, source, last, depth_under(object ? entry : NULL, depth), seen);
    }
    if (!broken) return;
    style->trailing_commas = text[td_skip_layout(source, last->end)] == ',';
    tide_string outer = margin_at(text, token->end - 1), inner = margin_at(text, token[1].at);
    if (inner.length > outer.length)
        style->indent = (tide_string){inner.data + outer.length, inner.length - outer.length};
}

void td_style_learn(td_style *style, const td_source *source, const td_token *value, unsigned depth) {
    evidence seen[TD_STYLE_DEPTHS] = {UNSEEN};
    learn(style, source, value, depth, seen);
    if (!seen[TD_STYLE_DEPTHS - 1]) seen[TD_STYLE_DEPTHS - 1] = seen[TD_COMPONENT_DEPTH];
    for (unsigned i = 0; i < TD_STYLE_DEPTHS; i++)
        if (seen[i]) style->broken[i] = seen[i] == BROKEN;
}

td_margin td_margin_of(const td_output *out) {
    td_margin margin = {.length = 0};
    if (!out->bytes.length) return margin;
    tide_string found = margin_at(out->bytes.data, out->bytes.length);
    margin.length = found.length < sizeof margin.text ? found.length : sizeof margin.text;
    memcpy(margin.text, found.data, margin.length);
    return margin;
}

void td_margin_indent(td_margin *margin, const td_style *style) {
    if (style->indent.length > sizeof margin->text - margin->length) return;
    memcpy(margin->text + margin->length, style->indent.data, style->indent.length);
    margin->length += style->indent.length;
}

void td_put_margin(td_output *out, const td_style *style, const td_margin *margin) {
    td_put(out, style->line_end);
    td_put_bytes(out, margin->text, margin->length);
}

void td_put_styled_colon(td_output *out, const td_style *style) {
    td_put(out, style->space_before_colon ? " :" : ":");
    if (style->space_after_colon) td_put(out, " ");
}

// A component that was too long for a line in the other text keeps its lines, which for numbers are filled.
void td_put_styled(td_output *out, const td_style *style, const td_source *from, const td_token *value, unsigned depth,
                   bool may_break) {
    bool object = value->kind == TD_JSON_OBJECT, habit = style->broken[place_of(depth)];
    if (value->span == 1) {
        td_put_range(out, from, value->at, value->end);
        return;
    }
    bool broken = may_break && (habit || (place_of(depth) >= TD_COMPONENT_DEPTH && is_broken(from, value)));
    const char *pad = (object ? style->padded_objects : style->padded_arrays) ? " " : "";
    td_margin outer = broken ? td_margin_of(out) : (td_margin){.length = 0}, inner = outer;
    td_margin_indent(&inner, style);
    td_put(out, object ? "{" : "[");
    const td_token *last = value;
    for (const td_token *entry = value + 1; entry < value + value->span; entry = last + last->span) {
        if (last != value) td_put(out, ",");
        if (broken && (habit || last == value || td_has_line_end(from, last->end, entry->at)))
            td_put_margin(out, style, &inner);
        else
            td_put(out, last == value ? pad : (style->space_after_comma ? " " : ""));
        if (object) {
            td_put_range(out, from, entry->at, entry->end);
            td_put_styled_colon(out, style);
        }
        last = entry + object;
        td_put_styled(out, style, from, last, depth_under(object ? entry : NULL, depth), broken);
    }
    if (broken && style->trailing_commas) td_put(out, ",");
    if (broken)
        td_put_margin(out, style, &outer);
    else
        td_put(out, pad);
    td_put(out, object ? "}" : "]");
}
