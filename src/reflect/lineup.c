// Recognises the elements of a sequence by what they hold. See lineup.h.
#include "reflect/lineup.h"

#include "reflect/declare.h"
#include "reflect/value.h"

#include <string.h>

// A lineup is kept as a string of 64-bit words: the next number, then a row for each element. Its column has the
// sequence's type as its parent, and a name that no field can have.
enum { NUMBER, WHOLE, FIELDS };

typedef TD_ARRAY(uint64_t) words;

static bool is_lineup(const td_dormant_column *column) { return !column->name[0]; }

static bool is_lineup_of(const td_dormant_column *column, const td_rule *rule) {
    return is_lineup(column) && column->parent == rule->from->id;
}

static bool may_hold_structs(const tide_type *type) {
    return type && (type->kind == TIDE_KIND_STRUCT || type->kind == TIDE_KIND_VARIANT || type->proxy ||
                    may_hold_structs(type->element));
}

static bool has_lineups(const td_rule *rule) {
    return rule->method == TD_CONVERT_SEQUENCE && may_hold_structs(rule->to->element);
}

tide_status td_lineups_plan(td_plan *plan) {
    td_dormancy *dormancy = plan->options.dormancy;
    bool needed = false;
    for (size_t i = 0; i < dormancy->columns.count; i++) needed |= !is_lineup(dormancy->columns.items[i]);
    if (!needed) {
        td_dormancy_free(plan->heap, dormancy);
        return TIDE_OK;
    }
    for (size_t i = 0; i < plan->rules.count; i++) {
        td_rule *rule = plan->rules.items[i];
        if (!has_lineups(rule)) continue;
        for (size_t j = 0; j < plan->before.columns.count; j++)
            if (is_lineup_of(plan->before.columns.items[j], rule))
                td_dormancy_retire(plan->heap, dormancy, plan->before.columns.items[j]);
        tide_field field = {.name = "", .type = td_registry_get(td_type_of(rule->to)->registry, TIDE_STRING)};
        TD_TRY(td_dormancy_add(plan->heap, dormancy, rule->to->id, &field, &rule->lineups));
    }
    return TIDE_OK;
}

static size_t row_width(const tide_type *element) {
    return FIELDS + (element->kind == TIDE_KIND_STRUCT ? element->field_count : 0);
}

// Fills in a row for each element, but for its number.
static void describe(const tide_type *type, const void *sequence, size_t count, uint64_t *row) {
    const tide_type *element = type->element;
    size_t width = row_width(element);
    for (size_t i = 0; i < count; i++, row += width) {
        const char *value = tide_list_at(type, sequence, i);
        row[WHOLE] = element->size && width == FIELDS ? tide_value_hash(element, value) : 0;
        for (size_t key = FIELDS; key < width; key++) {
            const tide_field *field = &element->fields[key - FIELDS];
            row[key] = field->type->size ? tide_value_hash(field->type, value + field->offset) : 0;
            row[WHOLE] = td_hash_mix(row[WHOLE], row[key]);
        }
    }
}

tide_status td_lineup_keep(const td_lineup *lineup, const td_rule *rule, const void *to, const void *from,
                           uint64_t owner, uint64_t locator) {
    if (!rule->lineups) return TIDE_OK;
    td_heap *heap = td_type_heap(rule->to);
    size_t count = tide_list_count(rule->to, to), known = tide_list_count(rule->from, from);
    size_t width = row_width(rule->to->element), size = (1 + count * width) * sizeof(uint64_t);
    uint64_t *kept = td_alloc(heap, size);
    if (!kept) return TIDE_NO_MEMORY;
    describe(rule->to, to, count, kept + 1);
    kept[0] = lineup->next;
    for (size_t i = 0; i < count; i++)
        kept[1 + i * width + NUMBER] = i < known ? td_lineup_number(lineup, i) : kept[0]++;
    tide_string text = {(const char *)kept, size};
    tide_status status = td_dormant_keep(rule->lineups, owner, locator, &text);
    td_free(heap, kept, size);
    return status;
}

// The rows of the old lineup, followed by those of the elements as they are now.
typedef struct comparison {
    td_heap *heap;
    const tide_type *element;
    size_t width, old, total;
    words rows;
    words partners; // for each row, the row on the other side that is the same element, plus one
    words twins;    // for each old row, the only row on the other side with its key, plus one, or SEVERAL
} comparison;

static const uint64_t SEVERAL = UINT64_MAX;

static uint64_t word(const comparison *self, size_t row, size_t key) {
    return self->rows.items[row * self->width + key];
}

static bool is_text(const comparison *self, size_t key) {
    return key >= FIELDS && self->element->fields[key - FIELDS].type->kind == TIDE_STRING;
}

// Finds each old row's twin: the one new row that has the same key. Only the first old row with each key gets one.
static tide_status find_twins(comparison *self, size_t key) {
    td_lookup firsts = {0};
    TD_TRY(td_lookup_reserve(self->heap, &firsts, self->old));
    uint64_t *twins = self->twins.items;
    memset(twins, 0, self->old * sizeof *twins);
    for (size_t row = 0; row < self->total; row++) {
        uint64_t hash = word(self, row, key);
        size_t cursor = 0, first;
        do first = td_lookup_next(&firsts, hash, &cursor);
        while (first && word(self, first - 1, key) != hash);
        if (first)
            twins[first - 1] = row < self->old || twins[first - 1] ? SEVERAL : row + 1;
        else if (row < self->old)
            (void)td_lookup_insert(self->heap, &firsts, hash, (uint32_t)row + 1);
    }
    td_lookup_free(self->heap, &firsts);
    return TIDE_OK;
}

static void pair(comparison *self, size_t old, size_t new) {
    uint64_t *partners = self->partners.items;
    if (partners[old] || partners[new]) return;
    partners[old] = new + 1;
    partners[new] = old + 1;
}

// Pairs the rows whose key is unique on both sides. Numbers may agree by chance, so a numeric field counts only if it
// acts as an id, by pairing every element of the shorter side.
static tide_status pair_by(comparison *self, size_t key) {
    TD_TRY(find_twins(self, key));
    const uint64_t *twins = self->twins.items;
    size_t found = 0;
    for (size_t row = 0; row < self->old; row++) found += twins[row] && twins[row] != SEVERAL;
    bool is_id = self->old > 1 && (found == self->old || found == self->total - self->old);
    if (key != WHOLE && !is_text(self, key) && !is_id) return TIDE_OK;
    for (size_t row = 0; row < self->old; row++)
        if (twins[row] && twins[row] != SEVERAL) pair(self, row, (size_t)twins[row] - 1);
    return TIDE_OK;
}

// If nothing shows that elements have moved, those left over are paired by index, unless their strings differ.
static void pair_by_index(comparison *self) {
    if (self->total - self->old < self->old) return;
    for (size_t row = 0; row < self->old; row++)
        if (self->partners.items[row] && self->partners.items[row] != self->old + row + 1) return;
    for (size_t row = 0; row < self->old; row++) {
        bool alike = true;
        for (size_t key = FIELDS; alike && key < self->width; key++)
            alike = !is_text(self, key) || word(self, row, key) == word(self, self->old + row, key);
        if (alike) pair(self, row, self->old + row);
    }
}

static tide_status compare(comparison *self, td_lineup *lineup, const char *kept, const tide_type *type,
                           const void *sequence) {
    size_t count = self->total - self->old;
    if (!TD_RESERVE(self->heap, self->rows, self->total * self->width) ||
        !TD_RESERVE(self->heap, self->partners, self->total) || !TD_RESERVE(self->heap, self->twins, self->total) ||
        !TD_RESERVE(self->heap, lineup->numbers, count))
        return TIDE_NO_MEMORY;
    memcpy(self->rows.items, kept, self->old * self->width * sizeof(uint64_t));
    describe(type, sequence, count, self->rows.items + self->old * self->width);
    memset(self->partners.items, 0, self->total * sizeof(uint64_t));

    TD_TRY(pair_by(self, WHOLE));
    for (size_t key = FIELDS; key < self->width; key++)
        if (is_text(self, key)) TD_TRY(pair_by(self, key));
    for (size_t key = FIELDS; key < self->width; key++)
        if (!is_text(self, key)) TD_TRY(pair_by(self, key));
    pair_by_index(self);

    for (size_t row = self->old; row < self->total; row++) {
        size_t partner = (size_t)self->partners.items[row];
        lineup->numbers.items[lineup->numbers.count++] = partner ? word(self, partner - 1, NUMBER) : lineup->next++;
    }
    return TIDE_OK;
}

tide_status td_lineup_recognise(td_lineup *lineup, const td_plan *plan, const td_rule *rule, const void *from,
                                uint64_t owner, uint64_t locator) {
    size_t count = tide_list_count(rule->from, from);
    *lineup = (td_lineup){.next = count};
    const tide_string *kept = NULL;
    for (size_t i = plan->before.columns.count; !kept && i-- > 0;)
        if (is_lineup_of(plan->before.columns.items[i], rule))
            kept = td_dormant_find(plan->before.columns.items[i], owner, locator);
    if (!kept) return TIDE_OK;
    memcpy(&lineup->next, kept->data, sizeof lineup->next);
    if (!count) return TIDE_OK;

    comparison self = {.heap = plan->heap, .element = rule->from->element, .width = row_width(rule->from->element)};
    self.old = (kept->length / sizeof(uint64_t) - 1) / self.width;
    self.total = self.old + count;
    tide_status status = compare(&self, lineup, kept->data + sizeof lineup->next, rule->from, from);
    TD_RELEASE(self.heap, self.rows);
    TD_RELEASE(self.heap, self.partners);
    TD_RELEASE(self.heap, self.twins);
    return status;
}
