// Applies a plan to values. Every function here writes to raw memory, and leaves nothing to destroy if it fails.
#include "reflect/declare.h"
#include "reflect/lineup.h"
#include "reflect/plan.h"
#include "reflect/value.h"

#include <stdio.h>
#include <string.h>

// One application of a plan. If a value does not fit, its path is built for the message as the calls return.
typedef struct run {
    const td_plan *plan;
    uint64_t owner;
    const void *skipped; // the last enum or variant that took its default because its member is gone
    bool inexact;
    unsigned segments;
    const char *parent, *field; // the innermost field on the path
    char path[512];
    char value[96];
    const td_rule *refused;
} run;

static tide_status convert(run *self, const td_rule *rule, char *to, const char *from, uint64_t locator);

static tide_status refuse(run *self, const td_rule *rule, const void *from) {
    self->inexact = true;
    self->segments = 0;
    self->field = NULL;
    self->path[0] = '\0';
    self->refused = rule;
    td_value_describe(rule->from, from, self->value, sizeof self->value);
    return TIDE_INVALID;
}

static void prepend(run *self, const char *before, const char *text, const char *after) {
    char path[sizeof self->path];
    if (snprintf(path, sizeof path, "%s%s%s%s", before, text, after, self->path) < 0) return;
    memcpy(self->path, path, sizeof path);
    self->segments++;
}

static tide_status in_field(run *self, tide_status status, const tide_type *type, const tide_field *field) {
    if (!self->inexact) return status;
    prepend(self, ".", field->name, "");
    if (!self->field) {
        self->parent = type->name;
        self->field = field->name;
    }
    return status;
}

// Lua counts elements from one and C from zero, so a message leaves the index out.
static tide_status in_element(run *self, tide_status status) {
    if (self->inexact) prepend(self, "[", "", "]");
    return status;
}

static tide_status report(const run *self, const tide_type *root, tide_status status) {
    if (!self->inexact) return status;
    td_heap *heap = td_type_heap(root);
    const tide_type *to = self->refused->to, *from = self->refused->from;
    const char *source = strcmp(to->name, from->name) ? from->name : "a value from before the type was changed";
    if (!self->segments) return td_fail(heap, status, "%s cannot hold %s (%s)", to->name, self->value, source);
    bool nested = self->field && self->parent != root->name;
    return td_fail(heap, status, "%s%s%s%s%s%s%s is %s and cannot hold %s (%s)", root->name, self->path,
                   nested ? " (" : "", nested ? self->parent : "", nested ? "." : "", nested ? self->field : "",
                   nested ? ")" : "", to->name, self->value, source);
}

static bool convert_from_float(tide_kind kind, void *to, double number) {
    if (kind == TIDE_F32) {
        *(float *)to = (float)number;
    } else if (kind == TIDE_F64) {
        *(double *)to = number;
    } else if (kind == TIDE_U64) {
        if (!(number >= 0 && number < 0x1p64) || (double)(uint64_t)number != number) return false;
        *(uint64_t *)to = (uint64_t)number;
    } else {
        if (!(number >= -0x1p63 && number < 0x1p63) || (double)(int64_t)number != number ||
            !td_integer_fits(kind, (int64_t)number))
            return false;
        td_integer_store(kind, to, (int64_t)number);
    }
    return true;
}

static bool convert_number(tide_kind kind, void *to, tide_kind from_kind, const void *from) {
    if (from_kind == TIDE_F32) return convert_from_float(kind, to, *(const float *)from);
    if (from_kind == TIDE_F64) return convert_from_float(kind, to, *(const double *)from);
    int64_t integer = td_integer_load(from_kind, from);
    bool huge = from_kind == TIDE_U64 && integer < 0;
    if (kind == TIDE_F32) {
        *(float *)to = huge ? (float)(uint64_t)integer : (float)integer;
    } else if (kind == TIDE_F64) {
        *(double *)to = huge ? (double)(uint64_t)integer : (double)integer;
    } else {
        if (kind == TIDE_U64 ? integer < 0 && !huge : huge || !td_integer_fits(kind, integer)) return false;
        td_integer_store(kind, to, integer);
    }
    return true;
}

// Reports a member or case that is gone, once for the plan.
static tide_status note_skipped(const run *self, const td_rule *rule, size_t index, const char *name) {
    if (rule->sources[index].dropped) return TIDE_OK;
    rule->sources[index].dropped = true;
    return self->plan->options.skip(self->plan->options.context, rule->from->name, name);
}

static tide_status skip_value(run *self, const td_rule *rule, void *to) {
    self->skipped = to;
    return tide_value_construct(rule->to, to);
}

// Whether the value that `rule` has just made at `to` was skipped as a whole.
static bool take_skipped(run *self, const td_rule *rule, const void *to) {
    bool skipped = self->skipped == to && (rule->method == TD_CONVERT_MEMBERS || rule->method == TD_CONVERT_VARIANT);
    self->skipped = NULL;
    return skipped;
}

static tide_status convert_members(run *self, const td_rule *rule, void *to, const void *from) {
    const tide_type *type = rule->from;
    int64_t integer = td_integer_load(type->element->kind, from), result = 0;
    // An enum is one member; flags are taken a bit at a time.
    for (bool more = type->kind == TIDE_KIND_ENUM || integer; more; more = integer != 0) {
        int64_t part = type->kind == TIDE_KIND_ENUM ? integer : (int64_t)((uint64_t)integer & (0 - (uint64_t)integer));
        const tide_member *member = tide_member_of(type, part);
        size_t partner = member ? rule->sources[member - type->members].partner : 0;
        if (!partner && member && self->plan->options.skip) {
            TD_TRY(note_skipped(self, rule, (size_t)(member - type->members), member->name));
            if (type->kind == TIDE_KIND_ENUM) return skip_value(self, rule, to);
        } else if (!partner) {
            int64_t lost = 0;
            td_integer_store(type->element->kind, &lost, part);
            return refuse(self, rule, &lost);
        }
        if (partner) result |= rule->to->members[partner - 1].value;
        integer &= ~part;
    }
    td_integer_store(rule->to->element->kind, to, result);
    self->skipped = NULL;
    return TIDE_OK;
}

static uint64_t locator_of_field(uint64_t locator, const tide_type *type, size_t index) {
    return td_hash_mix(locator, td_type_of(type)->field_keys[index]);
}

// Makes one field of the target: from its partner, else from a dormant value, else as its default.
static tide_status make_field(run *self, const td_rule *rule, size_t index, char *to, const char *from,
                              uint64_t locator) {
    const tide_field *field = &rule->to->fields[index];
    const td_pairing *match = &rule->targets[index];
    const td_rule *inner = match->rule;
    const char *source = inner ? from + rule->from->fields[match->partner - 1].offset : NULL;
    for (size_t i = 0; !source && i < match->revivals.count; i++) {
        inner = match->revivals.items[i].rule;
        source = td_dormant_find(match->revivals.items[i].column, self->owner, locator);
    }
    if (!source) return td_field_construct(field, to);
    tide_status status = convert(self, inner, to, source, locator_of_field(locator, rule->to, index));
    if (status != TIDE_OK) return in_field(self, status, rule->to, field);
    if (!take_skipped(self, inner, to)) return TIDE_OK;
    tide_value_destroy(field->type, to);
    return td_field_construct(field, to);
}

// A struct with lifecycle hooks must be constructed whole, and its fields are then replaced.
static tide_status overwrite_fields(run *self, const td_rule *rule, char *to, const char *from, uint64_t locator) {
    const tide_type *type = rule->to;
    TD_TRY(tide_value_construct(type, to));
    tide_status status = TIDE_OK;
    for (size_t i = 0; i < type->field_count && status == TIDE_OK; i++) {
        if (!rule->targets[i].rule && !rule->targets[i].revivals.count) continue;
        td_spare spare;
        status = td_spare_open(&spare, type->fields[i].type);
        if (status != TIDE_OK) break;
        status = make_field(self, rule, i, spare.value, from, locator);
        if (status == TIDE_OK)
            td_spare_replace(&spare, to + type->fields[i].offset);
        else
            td_spare_close(&spare);
    }
    if (status != TIDE_OK) tide_value_destroy(type, to);
    return status;
}

static tide_status convert_struct(run *self, const td_rule *rule, char *to, const char *from, uint64_t locator) {
    const tide_type *type = rule->to;
    for (size_t i = 0; i < rule->from->field_count; i++)
        if (rule->sources[i].dormant)
            TD_TRY(
                td_dormant_keep(rule->sources[i].dormant, self->owner, locator, from + rule->from->fields[i].offset));
    if (td_has_lifecycle_hooks(type)) return overwrite_fields(self, rule, to, from, locator);
    memset(to, 0, type->size);
    for (size_t i = 0; i < type->field_count; i++) {
        tide_status status = make_field(self, rule, i, to + type->fields[i].offset, from, locator);
        if (status == TIDE_OK) continue;
        while (i-- > 0) tide_value_destroy(type->fields[i].type, to + type->fields[i].offset);
        return status;
    }
    return TIDE_OK;
}

static tide_status convert_variant(run *self, const td_rule *rule, char *to, const char *from, uint64_t locator) {
    const tide_field *held = tide_variant_case(rule->from, from);
    const td_pairing *match = held ? &rule->sources[held - rule->from->fields] : NULL;
    if (match && !match->partner && self->plan->options.skip) {
        TD_TRY(note_skipped(self, rule, (size_t)(held - rule->from->fields), held->name));
        return skip_value(self, rule, to);
    }
    if (!match || !match->partner) return refuse(self, rule, from);
    uint32_t index = (uint32_t)match->partner - 1;
    const tide_field *chosen = &rule->to->fields[index];
    memset(to, 0, rule->to->size);
    memcpy(to, &index, sizeof index);
    tide_status status = convert(self, match->rule, to + chosen->offset, from + held->offset,
                                 locator_of_field(locator, rule->to, index));
    self->skipped = NULL;
    return status == TIDE_OK ? status : in_field(self, status, rule->to, chosen);
}

static tide_status convert_to_array(run *self, const td_rule *rule, char *to, const char *from, uint64_t locator,
                                    const td_lineup *lineup) {
    const tide_type *element = rule->to->element, *source = rule->from->element;
    size_t count = tide_list_count(rule->from, from);
    // A shorter array loses nothing if the elements that are cut off still hold the default.
    for (size_t i = rule->to->length; i < count; i++)
        if (rule->from->kind == TIDE_KIND_LIST ||
            !tide_value_equal(source, tide_list_at(rule->from, from, i), td_type_default(source)))
            return refuse(self, rule, from);
    for (size_t i = 0; i < rule->to->length; i++) {
        char *slot = to + i * element->size;
        tide_status status = i < count ? convert(self, rule->inner, slot, tide_list_at(rule->from, from, i),
                                                 td_hash_mix(locator, td_lineup_number(lineup, i)))
                                       : tide_value_construct(element, slot);
        if (status == TIDE_OK) continue;
        td_values_destroy(element, to, i);
        return in_element(self, status);
    }
    return TIDE_OK;
}

// Adds one converted element to the end of a list, or under `key` to a map.
static tide_status convert_into(run *self, const td_rule *rule, void *to, const void *key, const void *from,
                                uint64_t locator) {
    td_spare spare;
    TD_TRY(td_spare_open(&spare, rule->to->element));
    tide_status status = convert(self, rule->inner, spare.value, from, locator);
    if (status == TIDE_OK) return td_container_add(rule->to, to, key, &spare);
    td_spare_close(&spare);
    return in_element(self, status);
}

static tide_status fill_list(run *self, const td_rule *rule, void *to, const void *from, uint64_t locator,
                             const td_lineup *lineup) {
    size_t count = tide_list_count(rule->from, from);
    TD_TRY(td_list_reserve(rule->to, to, count));
    for (size_t i = 0; i < count; i++)
        TD_TRY(convert_into(self, rule, to, NULL, tide_list_at(rule->from, from, i),
                            td_hash_mix(locator, td_lineup_number(lineup, i))));
    return TIDE_OK;
}

static tide_status convert_sequence(run *self, const td_rule *rule, void *to, const void *from, uint64_t locator) {
    bool is_array = rule->to->kind == TIDE_KIND_ARRAY;
    td_lineup lineup;
    tide_status status = td_lineup_recognise(&lineup, self->plan, rule, from, self->owner, locator);
    if (status == TIDE_OK)
        status =
            is_array ? convert_to_array(self, rule, to, from, locator, &lineup) : tide_value_construct(rule->to, to);
    if (status == TIDE_OK) {
        if (!is_array) status = fill_list(self, rule, to, from, locator, &lineup);
        if (status == TIDE_OK) status = td_lineup_keep(&lineup, rule, to, from, self->owner, locator);
        if (status != TIDE_OK) tide_value_destroy(rule->to, to);
    }
    TD_RELEASE(self->plan->heap, lineup.numbers);
    return status;
}

// The locator of a map's entry. An enum key counts by its name, since its number may change.
static uint64_t locator_of_entry(uint64_t locator, const tide_type *type, const void *key) {
    const tide_member *member = tide_member_of(type, tide_integer_get(type, key));
    return td_hash_mix(locator, member ? tide_name_hash(member->name) : tide_value_hash(type, key));
}

static tide_status fill_map(run *self, const td_rule *rule, void *to, const void *from, uint64_t locator) {
    TD_TRY(td_map_reserve(rule->to, to, tide_map_count(rule->from, from)));
    for (tide_map_entry entry = {0}; tide_map_next(rule->from, from, &entry);) {
        union {
            tide_string string;
            uint64_t integer;
        } key;
        tide_status status = convert(self, rule->key, (char *)&key, entry.key, 0);
        if (status != TIDE_OK) return in_element(self, status);
        if (take_skipped(self, rule->key, &key)) continue;
        if (tide_map_find(rule->to, to, &key)) // two members became one
            status = in_element(self, refuse(self, rule->key, entry.key));
        else if (rule->inner)
            status = convert_into(self, rule, to, &key, entry.value, locator_of_entry(locator, rule->to->key, &key));
        else
            status = td_map_adopt(rule->to, to, &key, NULL);
        tide_value_destroy(rule->to->key, &key);
        TD_TRY(status);
    }
    return TIDE_OK;
}

static tide_status fill_by_proxy(run *self, const td_rule *rule, void *to, const void *from, uint64_t locator) {
    td_spare proxy;
    TD_TRY(td_spare_open(&proxy, rule->to->proxy));
    tide_status status = convert(self, rule->inner, proxy.value, from, locator);
    if (status == TIDE_OK) {
        status = td_proxy_write(rule->to, to, proxy.value);
        tide_value_destroy(proxy.type, proxy.value);
    }
    td_spare_close(&proxy);
    return status;
}

static tide_status convert_proxy(run *self, const td_rule *rule, void *to, const void *from, uint64_t locator) {
    td_spare proxy;
    TD_TRY(td_proxy_read(&proxy, rule->from, from));
    tide_status status = convert(self, rule->inner, to, proxy.value, locator);
    td_spare_destroy(&proxy);
    return status;
}

// A type of size zero can have any number of values in no memory, so converting them must take no time either.
static bool is_empty(const td_rule *rule) { return !rule->to->size && !rule->from->size; }

static tide_status convert(run *self, const td_rule *rule, char *to, const char *from, uint64_t locator) {
    if (is_empty(rule)) return TIDE_OK;
    switch (rule->method) {
    case TD_CONVERT_NEVER: return refuse(self, rule, from);
    case TD_CONVERT_COPY: return tide_value_copy(rule->to, to, from);
    case TD_CONVERT_NUMBER:
        return convert_number(rule->to->kind, to, rule->from->kind, from) ? TIDE_OK : refuse(self, rule, from);
    case TD_CONVERT_MEMBERS: return convert_members(self, rule, to, from);
    case TD_CONVERT_STRUCT: return convert_struct(self, rule, to, from, locator);
    case TD_CONVERT_VARIANT: return convert_variant(self, rule, to, from, locator);
    case TD_CONVERT_READ_PROXY: return convert_proxy(self, rule, to, from, locator);
    case TD_CONVERT_SEQUENCE: return convert_sequence(self, rule, to, from, locator);
    default: break;
    }
    TD_TRY(tide_value_construct(rule->to, to));
    tide_status status = rule->method == TD_CONVERT_MAP ? fill_map(self, rule, to, from, locator)
                                                        : fill_by_proxy(self, rule, to, from, locator);
    if (status != TIDE_OK) tide_value_destroy(rule->to, to);
    return status;
}

// Values that lie `stride` bytes apart.
typedef struct columns {
    char *to;
    const char *from;
    size_t to_stride, from_stride, count;
} columns;

// Called with constant sizes, so that each copy is one instruction.
static inline void copy_each(columns at, size_t size) {
    for (size_t i = 0; i < at.count; i++) memcpy(at.to + i * at.to_stride, at.from + i * at.from_stride, size);
}

static void copy_column(columns at, size_t size) {
    if (at.to_stride == size && at.from_stride == size) {
        memcpy(at.to, at.from, at.count * size);
        return;
    }
    switch (size) {
    case 1: copy_each(at, 1); break;
    case 2: copy_each(at, 2); break;
    case 4: copy_each(at, 4); break;
    case 8: copy_each(at, 8); break;
    case 12: copy_each(at, 12); break;
    case 16: copy_each(at, 16); break;
    default: copy_each(at, size); break;
    }
}

static columns shifted(columns at, size_t to_offset, size_t from_offset) {
    at.to += to_offset;
    at.from += from_offset;
    return at;
}

// How many fields from `first` on are copied as they are, and lie side by side in both types.
static size_t copied_run(const td_rule *rule, size_t first, size_t *bytes) {
    const tide_field *to = rule->to->fields, *from = rule->from->fields;
    size_t from_offset = from[rule->targets[first].partner - 1].offset, end = first;
    for (*bytes = 0; end < rule->to->field_count; end++) {
        const td_pairing *match = &rule->targets[end];
        if (!match->rule || match->rule->method != TD_CONVERT_COPY || to[end].offset != to[first].offset + *bytes ||
            from[match->partner - 1].offset != from_offset + *bytes)
            break;
        *bytes += to[end].type->size;
    }
    return end - first;
}

static tide_status convert_columns(run *self, const td_rule *rule, columns at) {
    const tide_type *type = rule->to;
    if (is_empty(rule)) return TIDE_OK;
    if (rule->method == TD_CONVERT_COPY) {
        copy_column(at, type->size);
        return TIDE_OK;
    }
    if (rule->method != TD_CONVERT_STRUCT) {
        for (size_t i = 0; i < at.count; i++)
            TD_TRY(convert(self, rule, at.to + i * at.to_stride, at.from + i * at.from_stride, 0));
        return TIDE_OK;
    }
    copy_column((columns){at.to, td_type_default(type), at.to_stride, 0, at.count}, type->size);
    for (size_t i = 0; i < type->field_count; i++) {
        const td_pairing *match = &rule->targets[i];
        if (!match->rule) continue;
        columns field = shifted(at, type->fields[i].offset, rule->from->fields[match->partner - 1].offset);
        size_t bytes = 0, copied = copied_run(rule, i, &bytes);
        if (copied) {
            copy_column(field, bytes);
            i += copied - 1;
            continue;
        }
        tide_status status = convert_columns(self, match->rule, field);
        if (status != TIDE_OK) return in_field(self, status, type, &type->fields[i]);
    }
    return TIDE_OK;
}

// How many values to convert a field at a time: few enough to stay in the cache.
static size_t batch_limit(const tide_type *type) { return 8192 / (type->size + 1) + 1; }

void td_plan_shuffle(const td_plan *plan, void *to, const void *from, size_t count) {
    const td_rule *rule = plan->root;
    columns all = {to, from, rule->to->size, rule->from->size, count};
    run self = {.plan = plan};
    for (size_t i = 0, limit = batch_limit(rule->to); i < count; i += limit) {
        columns batch = shifted(all, i * all.to_stride, i * all.from_stride);
        batch.count = count - i < limit ? count - i : limit;
        (void)convert_columns(&self, rule, batch);
    }
}

// The number of values from `first` on, none of them a hole, to convert in one go.
static size_t batch_length(const td_rule *rule, const uint64_t *owners, size_t first, size_t count) {
    size_t most = rule->by_columns ? batch_limit(rule->to) : 1;
    if (most > count - first) most = count - first;
    if (!owners) return most;
    size_t length = 0;
    while (length < most && owners[first + length]) length++;
    return length;
}

tide_status td_plan_apply_owned(td_plan *plan, void *to, const void *from, size_t count, const uint64_t *owners) {
    const td_rule *rule = plan->root;
    size_t to_size = rule->to->size, from_size = rule->from->size;
    char nothing = 0; // stands in for the values of a tag, which may have no address
    char *targets = to_size ? to : &nothing;
    const char *sources = from_size ? from : &nothing;
    run self;
    self.plan = plan;
    self.skipped = NULL;
    self.inexact = false;
    for (size_t i = 0; i < count;) {
        size_t length = batch_length(rule, owners, i, count);
        columns at = {targets + i * to_size, sources + i * from_size, to_size, from_size, length};
        self.owner = owners ? owners[i] : 0;
        tide_status status = TIDE_OK;
        if (length)
            status = rule->by_columns ? convert_columns(&self, rule, at)
                                      : convert(&self, rule, at.to, at.from, td_hash_mix(0, self.owner));
        if (status != TIDE_OK) {
            while (i-- > 0)
                if (!owners || owners[i]) tide_value_destroy(rule->to, targets + i * to_size);
            return report(&self, rule->to, status);
        }
        i += length ? length : 1;
    }
    return TIDE_OK;
}

tide_status td_plan_apply(td_plan *plan, void *to, const void *from, size_t count) {
    return td_plan_apply_owned(plan, to, from, count, NULL);
}

static tide_status convert_one(const tide_type *type, void *to, const tide_type *from_type, const void *from) {
    if (td_type_same_shape(type, from_type)) return tide_value_copy(type, to, from);
    if (td_kind_is_number(type->kind) && td_kind_is_number(from_type->kind)) { // needs no plan, and so no memory
        td_rule rule = {.to = type, .from = from_type, .method = TD_CONVERT_NUMBER};
        return td_plan_apply(&(td_plan){.root = &rule}, to, from, 1);
    }
    td_plan *plan = NULL;
    TD_TRY(td_plan_new(type, from_type, NULL, &plan));
    tide_status status = td_plan_apply(plan, to, from, 1);
    td_plan_free(plan);
    return status;
}

tide_status tide_value_assign(const tide_type *type, void *to, const tide_type *from_type, const void *from) {
    if (!type) return TIDE_INVALID;
    if (!from_type || (type->size && !to) || (from_type->size && !from))
        return td_fail(td_type_heap(type), TIDE_INVALID, "an assignment to %s is given NULL", type->name);
    if (type == from_type && type->plain) {
        if (type->size) memmove(to, from, type->size);
        return TIDE_OK;
    }
    td_spare spare;
    TD_TRY(td_spare_open(&spare, type));
    tide_status status = convert_one(type, spare.value, from_type, from);
    if (status == TIDE_OK)
        td_spare_replace(&spare, to);
    else
        td_spare_close(&spare);
    return status;
}
