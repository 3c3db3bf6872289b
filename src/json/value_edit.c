// The value, its base and its tokens are walked together. Where the tokens no longer have the shape of the base, the
// value is written afresh.
#include "json/value_edit.h"

#include "json/merge.h"

#include <stdlib.h>

// One value, what it was, and the tokens for that.
typedef struct job {
    td_value_editor *editor;
    const tide_type *type;
    const char *value, *base;
    const td_token *token;
    const td_trail *trail;
} job;

enum { INNER_DEPTH = TD_STYLE_DEPTHS - 1 };

static unsigned depth_of(const job *j) { return j->trail->parent ? INNER_DEPTH : TD_COMPONENT_DEPTH; }

// With `old`, the text is merged into that value's.
static void put_text(td_value_editor *e, td_output *text, const td_token *old, unsigned depth, bool may_break) {
    td_source source = {e->out.heap, "a value", text->bytes.data, .length = text->bytes.length};
    td_parser parser = {.source = &source};
    td_output_check(&e->out, text->status);
    text->bytes.length = 0;
    if (e->dry_run || e->out.status != TIDE_OK) return;
    e->out.status = td_parse_all(&parser);
    if (e->out.status == TIDE_OK && old)
        td_merge(&(td_merger){&e->out, &e->style, &source, e->reader.source}, old, parser.tokens.items, old, depth);
    else if (e->out.status == TIDE_OK)
        td_put_styled(&e->out, &e->style, &source, parser.tokens.items, depth, may_break);
    td_parser_free(&parser);
}

void td_editor_put(td_value_editor *editor, td_output *text, unsigned depth, bool may_break) {
    put_text(editor, text, NULL, depth, may_break);
}

void td_editor_swap(td_value_editor *editor, td_output *text, const td_token *old, unsigned depth) {
    put_text(editor, text, old, depth, false);
}

static void put_written(const job *j, unsigned depth, bool may_break) {
    put_text(j->editor, &j->editor->writer->out, NULL, depth, may_break);
}

static void replace(const job *j) {
    td_value_editor *e = j->editor;
    td_value_write(e->writer, j->type, j->value, j->base, j->trail);
    bool was_broken = td_has_line_end(e->reader.source, j->token->at, j->token->end);
    put_text(e, &e->writer->out, j->type->kind == TIDE_ANY ? j->token : NULL, depth_of(j), was_broken);
}

static void open_splice(const job *j, td_splice *splice) {
    td_value_editor *e = j->editor;
    td_splice_open(splice, &e->out, e->reader.source, &e->style, j->token->at, j->token->end, false);
}

static void edit_field(const job *j, const tide_field *field, const td_token *token) {
    td_trail step = {j->trail, .name = field->name};
    td_value_edit(j->editor, field->type, j->value + field->offset, j->base + field->offset, token, &step);
}

static bool is_given(const td_token *object, const tide_field *field) {
    return td_token_member(object, field->name) || td_token_member(object, field->attributes.was);
}

static void edit_struct(const job *j) {
    td_value_editor *e = j->editor;
    const tide_type *type = j->type;
    td_splice splice;
    size_t next = 0;
    open_splice(j, &splice);
    TD_EACH_KEY(key, j->token) {
        const tide_field *field = td_field_named(type, key, &next);
        if (!field || td_field_transient(field) || td_key_outdated(j->token, key, field->name, field->attributes.was)) {
            td_splice_copy(&splice, key, key + 1);
            continue;
        }
        td_splice_keep_key(&splice, key);
        edit_field(j, field, key + 1);
    }
    for (const tide_field *field = type->fields; field < type->fields + type->field_count; field++) {
        const char *value = j->value + field->offset, *base = j->base + field->offset;
        td_trail step = {j->trail, .name = field->name};
        if (td_field_transient(field) || !td_value_differs(e->writer, field->type, value, base)) continue;
        if (is_given(j->token, field)) continue;
        if (!td_splice_add_key(&splice, field->name)) td_value_refuse(e->writer, &step, "its name is not UTF-8");
        td_value_write(e->writer, field->type, value, base, &step);
        put_written(j, INNER_DEPTH, splice.own_line);
    }
    td_splice_close(&splice);
}

static void edit_variant(const job *j) {
    size_t next = 0;
    const tide_field *held = tide_variant_case(j->type, j->value);
    if (!held || j->token->length != 1 || held != tide_variant_case(j->type, j->base) ||
        held != td_field_named(j->type, j->token + 1, &next)) {
        replace(j);
        return;
    }
    td_put_range(&j->editor->out, j->editor->reader.source, j->token->at, j->token[2].at);
    edit_field(j, held, j->token + 2);
    td_put_range(&j->editor->out, j->editor->reader.source, j->token[2].end, j->token->end);
}

static bool same_element(void *context, size_t old_index, size_t new_index) {
    const job *j = context;
    return !td_value_differs(j->editor->writer, j->type->element, tide_list_at(j->type, j->value, new_index),
                             tide_list_at(j->type, j->base, old_index));
}

// The text of an array may stop short of its end, and grows only as far as it must.
static td_step array_step(const td_aligner *a) {
    if (a->old_at < a->old_count) return TD_STEP_PAIR;
    return a->new_at < a->new_count ? TD_STEP_ADD : TD_STEP_DONE;
}

static void edit_sequence(job *j) {
    const tide_type *type = j->type;
    bool is_list = type->kind == TIDE_KIND_LIST;
    size_t had = tide_list_count(type, j->base);
    td_aligner aligner = {j->token->length, tide_list_count(type, j->value), same_element, .context = j};
    if (is_list ? had != j->token->length : had < j->token->length) {
        replace(j);
        return;
    }
    while (!is_list && aligner.new_count > aligner.old_count &&
           same_element(j, aligner.new_count - 1, aligner.new_count - 1))
        aligner.new_count--;
    td_splice splice;
    open_splice(j, &splice);
    const td_token *element = j->token + 1;
    for (td_step step; (step = is_list ? td_align(&aligner) : array_step(&aligner)) != TD_STEP_DONE;) {
        td_trail trail = {j->trail, .index = aligner.new_at};
        const void *value = step == TD_STEP_DROP ? NULL : tide_list_at(type, j->value, aligner.new_at++);
        if (step == TD_STEP_ADD) {
            td_splice_add(&splice);
            td_element_write(j->editor->writer, type->element, value, NULL, &trail);
            put_written(j, INNER_DEPTH, splice.own_line);
            continue;
        }
        if (step == TD_STEP_DROP) {
            td_splice_drop(&splice, element->at, element->end);
        } else {
            td_splice_keep(&splice, element->at, element->end);
            td_value_edit(j->editor, type->element, value, tide_list_at(type, j->base, aligner.old_at), element,
                          &trail);
        }
        aligner.old_at++;
        element += element->span;
    }
    td_splice_close(&splice);
}

static void edit_flags(const job *j) {
    const tide_type *type = j->type;
    int64_t bits = tide_integer_get(type, j->value), missing = bits, known = 0;
    for (size_t i = 0; i < type->member_count; i++) known |= type->members[i].value;
    if (bits & ~known) {
        replace(j);
        return;
    }
    td_splice splice;
    open_splice(j, &splice);
    TD_EACH_ELEMENT(name, j->token) {
        const tide_member *member = td_member_named(type, name);
        if (member && bits & member->value) {
            td_splice_copy(&splice, name, name);
            missing &= ~member->value;
        } else {
            td_splice_drop(&splice, name->at, name->end);
        }
    }
    for (size_t i = 0; i < type->member_count; i++) {
        if (!(missing & type->members[i].value)) continue;
        td_splice_add(&splice);
        if (td_put_text(&j->editor->out, type->members[i].name)) continue;
        td_value_refuse(j->editor->writer, j->trail, "its member's name is not UTF-8");
        td_output_check(&j->editor->out, j->editor->writer->out.status);
    }
    td_splice_close(&splice);
}

// Keeps or drops one entry of a map or a set, and notes its key if it stays.
static void edit_entry(const job *j, td_splice *splice, const td_token *name, const td_token *last, td_keys *kept) {
    td_value_editor *e = j->editor;
    td_key_value old, now;
    tide_status status = td_key_read(&e->reader, j->type, name, &old);
    now = old;
    if (status == TIDE_OK && j->type->key->kind == TIDE_ENTITY)
        now.integer = old.integer - TD_LINK < e->writer->member_count ? e->writer->members[old.integer - TD_LINK] : 0;
    const void *base = status == TIDE_OK ? tide_map_find(j->type, j->base, &old) : NULL;
    const void *value = base ? tide_map_find(j->type, j->value, &now) : NULL;
    if (!value) {
        td_splice_drop(splice, name->at, last->end);
        return;
    }
    if (!TD_PUSH(e->out.heap, *kept, td_key_of(j->type->key, &now))) td_output_check(&e->out, TIDE_NO_MEMORY);
    if (name == last) {
        td_splice_copy(splice, name, name);
        return;
    }
    td_splice_keep_key(splice, name);
    td_value_edit(e, j->type->element, value, base, last,
                  &(td_trail){j->trail, .key = name->text, .index = name->length});
}

static void edit_map(const job *j) {
    td_value_editor *e = j->editor;
    bool is_map = j->type->kind == TIDE_KIND_MAP;
    td_keys kept = {0}, entries = {0};
    td_splice splice;
    open_splice(j, &splice);
    for (const td_token *name = j->token + 1; name < j->token + j->token->span; name += is_map + name[is_map].span)
        edit_entry(j, &splice, name, name + is_map, &kept);
    td_keys_sort(&kept);
    td_output_check(&e->out, td_entries_sort(e->writer, j->type, j->value, &entries));
    for (size_t i = 0; i < entries.count && e->out.status == TIDE_OK; i++) {
        const td_key *entry = &entries.items[i];
        td_key key = td_key_of(j->type->key, entry->key);
        if (kept.count && bsearch(&key, kept.items, kept.count, sizeof key, td_key_compare)) continue;
        td_splice_add(&splice);
        td_key_write(e->writer, j->type, entry, j->trail);
        put_written(j, INNER_DEPTH, false);
        if (!is_map) continue;
        td_put_styled_colon(&e->out, &e->style);
        td_trail step = td_entry_trail(j->type, entry, j->trail);
        td_element_write(e->writer, j->type->element, entry->value, NULL, &step);
        put_written(j, INNER_DEPTH, splice.own_line);
    }
    td_splice_close(&splice);
    TD_RELEASE(e->out.heap, kept);
    TD_RELEASE(e->out.heap, entries);
}

static TD_NOINLINE void edit_proxy(const job *j) {
    td_spare value, base;
    if (td_proxy_read(&value, j->type, j->value) != TIDE_OK) {
        replace(j);
        return;
    }
    if (td_proxy_read(&base, j->type, j->base) == TIDE_OK) {
        td_value_edit(j->editor, value.type, value.value, base.value, j->token, j->trail);
        td_spare_destroy(&base);
    } else {
        replace(j);
    }
    td_spare_destroy(&value);
}

void td_value_edit(td_value_editor *editor, const tide_type *type, const void *value, const void *base,
                   const td_token *token, const td_trail *trail) {
    job j = {editor, type, value, base, token, trail};
    tide_kind kind = type->kind;
    bool object = token->kind == TD_JSON_OBJECT, array = token->kind == TD_JSON_ARRAY;
    if (editor->out.status != TIDE_OK) return;
    if (!td_value_differs(editor->writer, type, value, base))
        td_put_range(&editor->out, editor->reader.source, token->at, token->end);
    else if (type->proxy)
        edit_proxy(&j);
    else if (object && kind == TIDE_KIND_STRUCT)
        edit_struct(&j);
    else if (object && kind == TIDE_KIND_VARIANT)
        edit_variant(&j);
    else if (array && (kind == TIDE_KIND_LIST || kind == TIDE_KIND_ARRAY))
        edit_sequence(&j);
    else if (array && kind == TIDE_KIND_FLAGS)
        edit_flags(&j);
    else if ((object && kind == TIDE_KIND_MAP) || (array && kind == TIDE_KIND_SET))
        edit_map(&j);
    else
        replace(&j);
}
