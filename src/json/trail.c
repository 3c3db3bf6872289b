// Paths in messages, and sorting keys.
#include "json/trail.h"

#include "json/parser.h"

#include <stdio.h>
#include <stdlib.h>

static void append(td_trail_text *shown, const td_trail *trail) {
    if (trail->parent) append(shown, trail->parent);
    size_t used = strlen(shown->text), room = sizeof shown->text - used;
    if (trail->name)
        snprintf(shown->text + used, room, "%s%s", trail->parent ? "." : "", trail->name);
    else if (trail->key)
        snprintf(shown->text + used, room, "[%s]", td_excerpt_of(trail->key, trail->index).text);
    else
        snprintf(shown->text + used, room, "[%zu]", trail->index);
}

td_trail_text td_trail_show(const td_trail *trail) {
    td_trail_text shown = {""};
    append(&shown, trail);
    return shown;
}

td_key td_key_of(const tide_type *type, const void *key) {
    td_key order = {0};
    if (type->kind == TIDE_STRING)
        order.text = *(const tide_string *)key;
    else if (td_storage_kind(type) <= TIDE_I64)
        order.integer = tide_integer_get(type, key);
    else
        order.rank = (uint64_t)tide_integer_get(type, key);
    return order;
}

int td_key_compare(const void *a, const void *b) {
    const td_key *x = a, *y = b;
    if (x->rank != y->rank) return x->rank < y->rank ? -1 : 1;
    if (x->number != y->number) return x->number < y->number ? -1 : 1;
    if (x->integer != y->integer) return x->integer < y->integer ? -1 : 1;
    size_t common = x->text.length < y->text.length ? x->text.length : y->text.length;
    int order = common ? memcmp(x->text.data, y->text.data, common) : 0;
    return order ? order : (x->text.length > common) - (y->text.length > common);
}

void td_keys_sort(td_keys *keys) {
    if (keys->count > 1) qsort(keys->items, keys->count, sizeof *keys->items, td_key_compare);
}
