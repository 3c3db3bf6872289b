// Equality and hashes of values. Both go by fields, so padding never counts, and equal values hash alike.
#include "reflect/declare.h"
#include "reflect/value.h"

#include <math.h>
#include <string.h>

static bool equal(const tide_type *type, const char *a, const char *b, bool as_default);

static double load_float(const tide_type *type, const void *value) {
    return type->kind == TIDE_F32 ? *(const float *)value : *(const double *)value;
}

static bool equal_floats(double a, double b, bool as_default) {
    return a == b ? !as_default || !signbit(a) == !signbit(b) : isnan(a) && isnan(b);
}

static bool equal_strings(const tide_string *a, const tide_string *b) {
    return a->length == b->length && (!a->length || memcmp(a->data, b->data, a->length) == 0);
}

static bool equal_fields(const tide_field *fields, size_t count, const char *a, const char *b, bool as_default) {
    for (size_t i = 0; i < count; i++)
        if (!equal(fields[i].type, a + fields[i].offset, b + fields[i].offset, as_default)) return false;
    return true;
}

static bool equal_sequences(const tide_type *type, const void *a, const void *b, bool as_default) {
    size_t count = tide_list_count(type, a);
    if (count != tide_list_count(type, b)) return false;
    for (size_t i = 0; i < count; i++)
        if (!equal(type->element, tide_list_at(type, a, i), tide_list_at(type, b, i), as_default)) return false;
    return true;
}

static bool equal_maps(const tide_type *type, const void *a, const void *b, bool as_default) {
    if (tide_map_count(type, a) != tide_map_count(type, b)) return false;
    for (tide_map_entry entry = {0}, beside = {0}; tide_map_next(type, a, &entry);) {
        const void *other = tide_map_find(type, b, entry.key);
        if (!other || (type->element && !equal(type->element, entry.value, other, as_default))) return false;
        if (as_default && !(tide_map_next(type, b, &beside) && equal(type->key, entry.key, beside.key, false)))
            return false;
    }
    return true;
}

// Whether the type has no fields to compare by, and so is compared through its proxy.
static bool goes_by_proxy(const tide_type *type) {
    return type->proxy && (type->kind == TIDE_KIND_OPAQUE || (type->kind == TIDE_KIND_STRUCT && !type->field_count));
}

// Values whose proxies cannot be made are unequal.
static bool equal_proxies(const tide_type *type, const void *a, const void *b, bool as_default) {
    td_spare left, right;
    if (td_proxy_read(&left, type, a) != TIDE_OK) return false;
    bool same = false;
    if (td_proxy_read(&right, type, b) == TIDE_OK) {
        same = equal(type->proxy, left.value, right.value, as_default);
        td_spare_destroy(&right);
    }
    td_spare_destroy(&left);
    return same;
}

static bool equal(const tide_type *type, const char *a, const char *b, bool as_default) {
    if (!type->size) return true;
    if (type->hooks.equal) return type->hooks.equal(type, a, b);
    if (goes_by_proxy(type)) return equal_proxies(type, a, b, as_default);
    switch (type->kind) {
    case TIDE_BOOL: return !*a == !*b;
    case TIDE_F32:
    case TIDE_F64: return equal_floats(load_float(type, a), load_float(type, b), as_default);
    case TIDE_STRING: return equal_strings((const void *)a, (const void *)b);
    case TIDE_ANY: {
        const tide_any *left = (const void *)a, *right = (const void *)b;
        return left->box == right->box || td_any_same_data(td_type_heap(type), *left, *right, as_default);
    }
    case TIDE_KIND_STRUCT: return equal_fields(type->fields, type->field_count, a, b, as_default);
    case TIDE_KIND_VARIANT: {
        const tide_field *held = tide_variant_case(type, a);
        return held == tide_variant_case(type, b) && equal_fields(held, held ? 1 : 0, a, b, as_default);
    }
    case TIDE_KIND_ARRAY:
    case TIDE_KIND_LIST: return equal_sequences(type, a, b, as_default);
    case TIDE_KIND_MAP:
    case TIDE_KIND_SET: return equal_maps(type, a, b, as_default);
    default: return memcmp(a, b, type->size) == 0;
    }
}

bool tide_value_equal(const tide_type *type, const void *a, const void *b) {
    return type && (a == b || !type->size || (a && b && equal(type, a, b, false)));
}

bool td_value_same_default(const tide_type *type, const void *a, const void *b) { return equal(type, a, b, true); }

static uint64_t hash_value(uint64_t hash, const tide_type *type, const char *value);

static uint64_t float_bits(double number) {
    uint64_t bits = 0;
    if (isnan(number)) return UINT64_MAX;
    if (number != 0) memcpy(&bits, &number, sizeof bits);
    return bits;
}

// A sum, so that the order of the entries does not count.
static uint64_t hash_entries(const tide_type *type, const void *map) {
    uint64_t sum = 0;
    for (tide_map_entry entry = {0}; tide_map_next(type, map, &entry);) {
        uint64_t hash = hash_value(0, type->key, entry.key);
        sum += td_hash_mix(type->element ? hash_value(hash, type->element, entry.value) : hash, 0);
    }
    return sum;
}

static uint64_t hash_proxy(uint64_t hash, const tide_type *type, const void *value) {
    td_spare proxy;
    if (td_proxy_read(&proxy, type, value) != TIDE_OK) return hash;
    hash = hash_value(hash, type->proxy, proxy.value);
    td_spare_destroy(&proxy);
    return hash;
}

static uint64_t hash_value(uint64_t hash, const tide_type *type, const char *value) {
    if (!type->size) return hash;
    if (type->hooks.hash) return td_hash_mix(hash, type->hooks.hash(type, value));
    if (type->hooks.equal) return hash; // there is no telling what the hook takes as equal
    if (goes_by_proxy(type)) return hash_proxy(hash, type, value);
    switch (type->kind) {
    case TIDE_F32:
    case TIDE_F64: return td_hash_mix(hash, float_bits(load_float(type, value)));
    case TIDE_STRING: {
        const tide_string *string = (const void *)value;
        return td_hash_bytes(hash, string->data, string->length);
    }
    case TIDE_ANY: return hash; // an address would differ from run to run
    case TIDE_KIND_STRUCT:
        for (size_t i = 0; i < type->field_count; i++)
            hash = hash_value(hash, type->fields[i].type, value + type->fields[i].offset);
        return hash;
    case TIDE_KIND_VARIANT: {
        const tide_field *held = tide_variant_case(type, value);
        if (!held) return hash;
        return hash_value(td_hash_mix(hash, (uint64_t)(held - type->fields)), held->type, value + held->offset);
    }
    case TIDE_KIND_ARRAY:
    case TIDE_KIND_LIST: {
        size_t count = tide_list_count(type, value);
        for (size_t i = 0; i < count; i++) hash = hash_value(hash, type->element, tide_list_at(type, value, i));
        return td_hash_mix(hash, count);
    }
    case TIDE_KIND_MAP:
    case TIDE_KIND_SET: return td_hash_mix(hash, hash_entries(type, value));
    case TIDE_KIND_OPAQUE: return td_hash_bytes(hash, value, type->size);
    default: return td_hash_mix(hash, (uint64_t)td_integer_load(td_storage_kind(type), value));
    }
}

uint64_t tide_value_hash(const tide_type *type, const void *value) {
    return type && type->size && value ? td_hash_mix(hash_value(0, type, value), 0) : 0;
}
