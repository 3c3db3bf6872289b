// The table of labels. See labels.h.
#include "schedule/labels.h"

#include <string.h>
#include <tide/type.h>

td_label *td_label_find(const td_labels *labels, const char *name) {
    uint64_t hash = tide_name_hash(name);
    for (size_t cursor = 0, at; (at = td_lookup_next(&labels->by_name, hash, &cursor));)
        if (strcmp(labels->all.items[at - 1]->name, name) == 0) return labels->all.items[at - 1];
    return NULL;
}

td_label *td_label_take(td_heap *heap, td_labels *labels, const char *name) {
    td_label *label = td_label_find(labels, name);
    if (!label) {
        size_t size = strlen(name) + 1, count = labels->all.count;
        if (!TD_RESERVE(heap, labels->all, count + 1) ||
            td_lookup_reserve(heap, &labels->by_name, count + 1) != TIDE_OK)
            return NULL;
        label = td_alloc_zero(heap, sizeof *label + size);
        if (!label) return NULL;
        memcpy(label->name, name, size);
        label->index = (uint32_t)count;
        labels->all.items[labels->all.count++] = label;
        (void)td_lookup_insert(heap, &labels->by_name, tide_name_hash(name), label->index + 1);
    }
    label->references++;
    return label;
}

void td_label_release(td_heap *heap, td_labels *labels, td_label *label) {
    if (!label || --label->references) return;
    td_label *last = labels->all.items[--labels->all.count];
    td_lookup_remove(&labels->by_name, tide_name_hash(label->name), label->index + 1);
    if (last != label) {
        td_lookup_renumber(&labels->by_name, tide_name_hash(last->name), last->index + 1, label->index + 1);
        last->index = label->index;
        labels->all.items[last->index] = last;
    }
    td_free(heap, label, sizeof *label + strlen(label->name) + 1);
}

tide_status td_mention_add(td_heap *heap, td_labels *labels, td_mention *mention, struct td_definition *owner,
                           td_relation relation, const char *name) {
    td_label *label = td_label_take(heap, labels, name);
    if (!label) return TIDE_NO_MEMORY;
    *mention = (td_mention){owner, label, relation, label->mentions[relation], &label->mentions[relation]};
    if (mention->next) mention->next->link = &mention->next;
    *mention->link = mention;
    return TIDE_OK;
}

void td_mention_release(td_heap *heap, td_labels *labels, td_mention *mention) {
    *mention->link = mention->next;
    if (mention->next) mention->next->link = mention->link;
    td_label_release(heap, labels, mention->label);
}

void td_labels_free(td_heap *heap, td_labels *labels) {
    TD_RELEASE(heap, labels->all);
    td_lookup_free(heap, &labels->by_name);
}
