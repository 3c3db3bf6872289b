// Compiles the conversion between two types: all matching by name is done here, once.
#include "reflect/plan.h"

#include "reflect/declare.h"
#include "reflect/lineup.h"

#include <string.h>

static tide_status rule_for(td_plan *plan, const tide_type *to, const tide_type *from, const td_rule **out);

// A type converts by its own fields, and not its proxy, if the other type has such fields and no proxy.
static bool uses_proxy(const tide_type *type, const tide_type *other) {
    return type->proxy && (other->proxy || type->kind != other->kind || type->proxy->kind == other->kind ||
                           type->kind == TIDE_KIND_OPAQUE);
}

// The two types differ in shape.
static td_method method_between(const tide_type *to, const tide_type *from) {
    if (uses_proxy(from, to)) return TD_CONVERT_READ_PROXY;
    if (uses_proxy(to, from)) return TD_CONVERT_WRITE_PROXY;
    if (td_kind_is_number(to->kind) && td_kind_is_number(from->kind)) return TD_CONVERT_NUMBER;
    if (td_kind_is_sequence(to->kind) && td_kind_is_sequence(from->kind)) return TD_CONVERT_SEQUENCE;
    if (to->kind != from->kind) return TD_CONVERT_NEVER;
    switch (to->kind) {
    case TIDE_KIND_ENUM:
    case TIDE_KIND_FLAGS: return TD_CONVERT_MEMBERS;
    case TIDE_KIND_STRUCT: return TD_CONVERT_STRUCT;
    case TIDE_KIND_VARIANT: return TD_CONVERT_VARIANT;
    case TIDE_KIND_MAP:
    case TIDE_KIND_SET: return TD_CONVERT_MAP;
    default: return TD_CONVERT_NEVER;
    }
}

static size_t source_count(const td_rule *rule) { return rule->from->field_count + rule->from->member_count; }

// The index, plus one, of the field, case or member with the name.
static size_t number_of(const tide_type *type, const char *name) {
    const tide_field *field = tide_field_find(type, name);
    const tide_member *member = tide_member_find(type, name);
    return field ? (size_t)(field - type->fields) + 1 : member ? (size_t)(member - type->members) + 1 : 0;
}

// Finds the member or case of `to` that each of `from` becomes.
static tide_status match_choices(td_plan *plan, td_rule *rule) {
    const tide_type *to = rule->to, *from = rule->from;
    for (size_t i = 0; i < to->field_count + to->member_count; i++) {
        size_t named = number_of(from, to->field_count ? to->fields[i].name : to->members[i].name);
        size_t former = number_of(from, to->field_count ? to->fields[i].attributes.was : to->members[i].attributes.was);
        if (named) rule->sources[named - 1].partner = i + 1;
        if (former && !rule->sources[former - 1].partner) rule->sources[former - 1].partner = i + 1;
    }
    for (size_t i = 0; i < from->field_count; i++) {
        td_pairing *match = &rule->sources[i];
        if (match->partner)
            TD_TRY(rule_for(plan, to->fields[match->partner - 1].type, from->fields[i].type, &match->rule));
    }
    return TIDE_OK;
}

static bool is_column_of(const td_rule *rule, const td_dormant_column *column, const char *name) {
    return name && (column->parent == rule->to->id || column->parent == rule->from->id) &&
           strcmp(column->name, name) == 0;
}

// Whether the types are related at all. If not, a field that keeps its name counts as new, and takes its default.
static bool can_convert(const tide_type *to, const tide_type *from) {
    if (!to || !from || td_type_same_shape(to, from)) return true;
    td_method method = method_between(to, from);
    if (method != TD_CONVERT_SEQUENCE && method != TD_CONVERT_MAP) return method != TD_CONVERT_NEVER;
    return can_convert(to->element, from->element) && can_convert(to->key, from->key);
}

static tide_status match_dormant(td_plan *plan, td_rule *rule, size_t index, const char *name) {
    const tide_type *type = rule->to->fields[index].type;
    for (size_t i = plan->before.columns.count; i-- > 0;) {
        td_revival revival = {plan->before.columns.items[i], NULL};
        if (!is_column_of(rule, revival.column, name) || !can_convert(type, revival.column->type)) continue;
        // The column is retired first, so that the columns of the fields inside it do not wait for it.
        td_dormancy_retire(plan->heap, plan->options.dormancy, revival.column);
        plan->reviving++;
        TD_TRY(rule_for(plan, type, revival.column->type, &revival.rule));
        plan->reviving--;
        if (!TD_PUSH(plan->heap, rule->targets[index].revivals, revival)) return TIDE_NO_MEMORY;
        rule->by_columns = false;
    }
    return TIDE_OK;
}

// Matches a field by key, for a dormant value that has missed declarations in which the field was renamed.
static size_t number_by_key(const td_rule *rule, size_t index) {
    const td_type *to = td_type_of(rule->to), *from = td_type_of(rule->from);
    if (to->registry != from->registry || to->type.id != from->type.id) return 0;
    for (size_t i = 0; i < from->type.field_count; i++)
        if (from->field_keys[i] == to->field_keys[index]) return i + 1;
    return 0;
}

static tide_status match_target(td_plan *plan, td_rule *rule, size_t index) {
    const tide_field *field = &rule->to->fields[index];
    td_pairing *match = &rule->targets[index];
    size_t partner = number_of(rule->from, field->name);
    if (!partner) partner = number_of(rule->from, field->attributes.was);
    if (!partner) partner = number_by_key(rule, index);
    if (!partner) {
        TD_TRY(match_dormant(plan, rule, index, field->name));
        return match->revivals.count ? TIDE_OK : match_dormant(plan, rule, index, field->attributes.was);
    }
    const tide_field *source = &rule->from->fields[partner - 1];
    rule->sources[partner - 1].partner = index + 1;
    if (plan->options.reset_transient && (td_field_transient(field) || td_field_transient(source))) return TIDE_OK;
    match->partner = partner;
    TD_TRY(rule_for(plan, field->type, source->type, &match->rule));
    rule->by_columns &= match->rule->by_columns;
    return TIDE_OK;
}

static tide_status drop_source(td_plan *plan, td_rule *rule, size_t index) {
    const tide_field *field = &rule->from->fields[index];
    td_pairing *match = &rule->sources[index];
    match->dropped = !(plan->options.reset_transient && td_field_transient(field));
    if (!plan->options.dormancy || !field->type->size) return TIDE_OK;
    // Live values replace older dormant ones. Values inside a struct that is itself being restored are kept as well.
    for (size_t i = 0; !plan->reviving && i < plan->before.columns.count; i++)
        if (is_column_of(rule, plan->before.columns.items[i], field->name))
            td_dormancy_retire(plan->heap, plan->options.dormancy, plan->before.columns.items[i]);
    rule->by_columns = false;
    return td_dormancy_add(plan->heap, plan->options.dormancy, rule->to->id, field, &match->dormant);
}

static tide_status match_fields(td_plan *plan, td_rule *rule) {
    rule->targets = td_alloc_zero(plan->heap, rule->to->field_count * sizeof *rule->targets);
    if (!rule->targets) return TIDE_NO_MEMORY;
    rule->by_columns = rule->to->plain;
    for (size_t i = 0; i < rule->to->field_count; i++) TD_TRY(match_target(plan, rule, i));
    for (size_t i = 0; i < rule->from->field_count; i++)
        if (!rule->sources[i].partner) TD_TRY(drop_source(plan, rule, i));
    return TIDE_OK;
}

static tide_status compile(td_plan *plan, td_rule *rule) {
    const tide_type *to = rule->to, *from = rule->from;
    bool resets = plan->options.reset_transient && (td_type_of(to)->has_transient || td_type_of(from)->has_transient);
    rule->method = !resets && td_type_same_shape(to, from) ? TD_CONVERT_COPY : method_between(to, from);
    switch (rule->method) {
    case TD_CONVERT_READ_PROXY: return rule_for(plan, to, from->proxy, &rule->inner);
    case TD_CONVERT_WRITE_PROXY: return rule_for(plan, to->proxy, from, &rule->inner);
    case TD_CONVERT_MAP:
    case TD_CONVERT_SEQUENCE:
        if (to->key) TD_TRY(rule_for(plan, to->key, from->key, &rule->key));
        return to->element ? rule_for(plan, to->element, from->element, &rule->inner) : TIDE_OK;
    case TD_CONVERT_MEMBERS:
    case TD_CONVERT_VARIANT:
    case TD_CONVERT_STRUCT:
        rule->sources = td_alloc_zero(plan->heap, source_count(rule) * sizeof *rule->sources);
        if (!rule->sources) return TIDE_NO_MEMORY;
        rule->by_columns = rule->method == TD_CONVERT_MEMBERS && !plan->options.skip;
        return rule->method == TD_CONVERT_STRUCT ? match_fields(plan, rule) : match_choices(plan, rule);
    default: rule->by_columns = to->plain; return TIDE_OK;
    }
}

static tide_status rule_for(td_plan *plan, const tide_type *to, const tide_type *from, const td_rule **out) {
    uint64_t hash = td_hash_mix(td_hash_mix(0, (uintptr_t)to), (uintptr_t)from);
    for (size_t cursor = 0, at; (at = td_lookup_next(&plan->rule_index, hash, &cursor));) {
        *out = plan->rules.items[at - 1];
        if ((*out)->to == to && (*out)->from == from) return TIDE_OK;
    }
    if (!TD_RESERVE(plan->heap, plan->rules, plan->rules.count + 1)) return TIDE_NO_MEMORY;
    td_rule *rule = td_alloc(plan->heap, sizeof *rule);
    if (!rule) return TIDE_NO_MEMORY;
    *rule = (td_rule){.to = to, .from = from};
    *out = plan->rules.items[plan->rules.count++] = rule;
    TD_TRY(td_lookup_insert(plan->heap, &plan->rule_index, hash, (uint32_t)plan->rules.count));
    return compile(plan, rule);
}

tide_status td_plan_new(const tide_type *to, const tide_type *from, const td_plan_options *options, td_plan **out) {
    td_heap *heap = td_type_heap(to);
    td_plan *plan = td_alloc_zero(heap, sizeof *plan);
    *out = NULL;
    if (!plan) return TIDE_NO_MEMORY;
    plan->heap = heap;
    if (options) plan->options = *options;
    tide_status status =
        plan->options.dormancy ? td_dormancy_fork(heap, &plan->before, plan->options.dormancy) : TIDE_OK;
    if (status == TIDE_OK) status = rule_for(plan, to, from, &plan->root);
    if (status == TIDE_OK && plan->options.dormancy) status = td_lineups_plan(plan);
    if (status == TIDE_OK)
        *out = plan;
    else
        td_plan_free(plan);
    return status;
}

void td_plan_free(td_plan *plan) {
    if (!plan) return;
    td_heap *heap = plan->heap;
    for (size_t i = 0; i < plan->rules.count; i++) {
        td_rule *rule = plan->rules.items[i];
        for (size_t j = 0; rule->targets && j < rule->to->field_count; j++) TD_RELEASE(heap, rule->targets[j].revivals);
        td_free(heap, rule->targets, rule->to->field_count * sizeof *rule->targets);
        td_free(heap, rule->sources, source_count(rule) * sizeof *rule->sources);
        td_free(heap, rule, sizeof *rule);
    }
    TD_RELEASE(heap, plan->rules);
    td_lookup_free(heap, &plan->rule_index);
    td_dormancy_free(heap, &plan->before);
    td_free(heap, plan, sizeof *plan);
}

// Whether each field that owns memory moves to exactly one field, and no new field owns any.
static bool shuffles_fields(const td_rule *rule) {
    if (td_has_lifecycle_hooks(rule->to) || td_has_lifecycle_hooks(rule->from)) return false;
    for (size_t i = 0; i < rule->from->field_count; i++)
        if (!rule->sources[i].partner && rule->from->fields[i].type->size) return false;
    for (size_t i = 0; i < rule->to->field_count; i++) {
        const tide_field *field = &rule->to->fields[i];
        const td_pairing *match = &rule->targets[i];
        bool moves_once = match->partner && rule->sources[match->partner - 1].partner == i + 1;
        bool owns_nothing = !match->partner && !field->default_value && td_type_of(field->type)->bitwise_default;
        if (match->revivals.count || !(field->type->plain || moves_once || owns_nothing)) return false;
    }
    return true;
}

bool td_plan_shuffles(const td_plan *plan) {
    for (size_t i = 0; i < plan->rules.count; i++) {
        const td_rule *rule = plan->rules.items[i];
        bool moves = rule->method == TD_CONVERT_COPY && td_type_of(rule->to)->bitwise_move;
        if (!moves && !(rule->method == TD_CONVERT_STRUCT && shuffles_fields(rule))) return false;
    }
    return !plan->options.reset_transient;
}

tide_status td_plan_dropped(const td_plan *plan, td_dropped_fn report, void *context) {
    for (size_t i = 0; i < plan->rules.count; i++) {
        const td_rule *rule = plan->rules.items[i];
        for (size_t j = 0; rule->method == TD_CONVERT_STRUCT && j < rule->from->field_count; j++)
            if (rule->sources[j].dropped) TD_TRY(report(context, rule->from->name, rule->from->fields[j].name));
    }
    return TIDE_OK;
}
