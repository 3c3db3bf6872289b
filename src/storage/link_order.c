#include "storage/link_order.h"

#include "reflect/convert.h"
#include "reflect/value.h"

#include <inttypes.h>

// A link is *due* when it is the first that remains in the lists of both its ends.
typedef struct link_merge {
    td_heap *heap;
    const td_links *links;
    bool whole;              // every list counts; otherwise only the targets of the slots that have a cursor
    td_sparse cursors[2];    // by side and slot: the next position in the list, plus one; zero before it is set
    TD_ARRAY(uint64_t) open; // the lists whose first remaining link may have become due, as a slot and a side
    td_link_fn visit;
    void *context;
} link_merge;

// The entity that a list which is not empty belongs to.
static tide_entity owner_of_list(const td_links *links, td_side side, td_link_list list) {
    uint32_t at = list.used - 1;
    return td_link_list_of(links, td_far_side(links, side), td_slot(list.others[at]))
        .others[list.cells[at].twin & ~TD_REVERSED];
}

// `*cursor` is NULL for a list whose order does not count.
static tide_status find_cursor(link_merge *m, td_side side, uint32_t slot, uint32_t **cursor) {
    *cursor = m->whole ? td_sparse_ensure(m->heap, &m->cursors[side], slot, sizeof **cursor)
                       : td_sparse_find(&m->cursors[side], slot, sizeof **cursor);
    if (m->whole && !*cursor) return TIDE_NO_MEMORY;
    if (*cursor && !**cursor) {
        if (m->whole)
            **cursor = 1;
        else
            *cursor = NULL;
    }
    return TIDE_OK;
}

// Visits the links at the front of one list for as long as they are due.
static tide_status advance_list(link_merge *m, td_side side, uint32_t slot) {
    const td_links *links = m->links;
    td_side far_side = td_far_side(links, side);
    uint32_t *cursor = NULL, *twin_cursor = NULL;
    TD_TRY(find_cursor(m, side, slot, &cursor));
    while (cursor) {
        td_link_list list = td_link_list_of(links, side, slot);
        uint32_t at = td_link_skip(list, *cursor - 1);
        if (at >= list.used) break;
        uint32_t other = td_slot(list.others[at]), twin = list.cells[at].twin & ~TD_REVERSED;
        td_link_list twins = td_link_list_of(links, far_side, other);
        TD_TRY(find_cursor(m, far_side, other, &twin_cursor));
        if (twin_cursor && twin_cursor != cursor) {
            if (td_link_skip(twins, *twin_cursor - 1) != twin) break;
            *twin_cursor = twin + 2;
            if (twin + 1 < twins.used && !TD_PUSH(m->heap, m->open, (uint64_t)far_side << 32 | other))
                return TIDE_NO_MEMORY;
        }
        *cursor = at + 2;
        TD_TRY(m->visit(m->context, td_link_at(list, side, twins.others[twin], at)));
    }
    return TIDE_OK;
}

static tide_status advance_from(link_merge *m, uint32_t slot) {
    if (!td_links_any(m->links, TD_TARGETS, slot)) return TIDE_OK;
    TD_TRY(advance_list(m, TD_TARGETS, slot));
    while (m->open.count) {
        uint64_t list = m->open.items[--m->open.count];
        TD_TRY(advance_list(m, (td_side)(list >> 32), (uint32_t)list));
    }
    return TIDE_OK;
}

static tide_status end_merge(link_merge *m, tide_status status) {
    td_sparse_free(m->heap, &m->cursors[TD_TARGETS], sizeof(uint32_t));
    td_sparse_free(m->heap, &m->cursors[TD_SOURCES], sizeof(uint32_t));
    TD_RELEASE(m->heap, m->open);
    return status;
}

tide_status td_links_in_order(td_heap *heap, const td_links *links, td_link_fn visit, void *context) {
    link_merge m = {.heap = heap, .links = links, .whole = true, .visit = visit, .context = context};
    tide_status status = TIDE_OK;
    for (uint32_t slot = 0; status == TIDE_OK && (slot = td_paged_next(&links->headers[TD_TARGETS], slot));)
        status = advance_from(&m, slot);
    return end_merge(&m, status);
}

// A link that is not symmetric is in one list of targets only, so nothing needs merging.
static tide_status visit_targets(const td_links *links, tide_entity source, td_link_fn visit, void *context) {
    for (uint32_t at = 0;; at++) {
        td_link_list list = td_link_list_of(links, TD_TARGETS, td_slot(source));
        if ((at = td_link_skip(list, at)) >= list.used) return TIDE_OK;
        TD_TRY(visit(context, td_link_at(list, TD_TARGETS, source, at)));
    }
}

tide_status td_links_of_group(td_heap *heap, const td_links *links, const tide_entity *group, size_t count,
                              td_link_fn visit, void *context) {
    if (!links->options.symmetric) {
        for (size_t i = 0; i < count; i++) TD_TRY(visit_targets(links, group[i], visit, context));
        return TIDE_OK;
    }
    link_merge m = {.heap = heap, .links = links, .visit = visit, .context = context};
    for (size_t i = 0; i < count; i++) {
        if (!td_links_any(links, TD_TARGETS, td_slot(group[i]))) continue;
        uint32_t *cursor = td_sparse_ensure(heap, &m.cursors[TD_TARGETS], td_slot(group[i]), sizeof *cursor);
        if (!cursor) return end_merge(&m, TIDE_NO_MEMORY);
        *cursor = 1;
    }
    tide_status status = TIDE_OK;
    for (size_t i = 0; i < count && status == TIDE_OK; i++) status = advance_from(&m, td_slot(group[i]));
    return end_merge(&m, status);
}

tide_status td_links_require_exclusive(td_heap *heap, const td_links *links, const char *name) {
    for (uint32_t slot = 0; (slot = td_paged_next(&links->headers[TD_TARGETS], slot));) {
        td_link_list list = td_link_list_of(links, TD_TARGETS, slot);
        if (list.count > 1)
            return td_fail(heap, TIDE_INVALID, "%s cannot be exclusive: entity %" PRIu64 " has %lu targets", name,
                           owner_of_list(links, TD_TARGETS, list), (unsigned long)list.count);
    }
    return TIDE_OK;
}

typedef struct link_conversion {
    td_heap *heap;
    td_links *to;
    const td_links *from;
    td_plan *plan;
} link_conversion;

static tide_status add_converted(link_conversion *c, tide_entity source, tide_entity target, uint32_t row) {
    td_spare value;
    TD_TRY(td_spare_open(&value, c->to->values->type));
    tide_status status = td_plan_apply(c->plan, value.value, td_link_value(c->from, row), 1);
    if (status == TIDE_OK) {
        status = td_links_prepare(c->heap, c->to, source, target, value.value);
        tide_value_destroy(value.type, value.value);
    }
    td_spare_close(&value);
    if (status == TIDE_OK) td_links_commit(c->heap, c->to, source, target);
    return status;
}

static tide_status require_way_back(const link_conversion *c, td_link link) {
    uint32_t back = td_links_find(c->from, link.target, link.source);
    if (back != TD_NO_CELL) {
        uint32_t row = td_link_list_of(c->from, TD_TARGETS, td_slot(link.target)).cells[back].row;
        if (tide_value_equal(c->from->values->type, td_link_value(c->from, link.row), td_link_value(c->from, row)))
            return TIDE_OK;
    }
    return td_fail(c->heap, TIDE_INVALID,
                   "%s cannot be symmetric: the link from entity %" PRIu64 " to entity %" PRIu64 " has %s",
                   td_links_name(c->to), link.source, link.target,
                   back == TD_NO_CELL ? "no link back" : "another value than the link back");
}

static tide_status convert_link(void *context, td_link link) {
    link_conversion *c = context;
    bool was = c->from->options.symmetric, is = c->to->options.symmetric;
    if (is && !was) {
        TD_TRY(require_way_back(c, link));
        if (td_links_find(c->to, link.source, link.target) != TD_NO_CELL) return TIDE_OK;
    }
    TD_TRY(add_converted(c, link.source, link.target, link.row));
    return was && !is && link.source != link.target ? add_converted(c, link.target, link.source, link.row) : TIDE_OK;
}

tide_status td_links_convert(td_heap *heap, td_links *to, const td_links *from) {
    if (to->options.exclusive) TD_TRY(td_links_require_exclusive(heap, from, td_links_name(to)));
    link_conversion c = {heap, to, from, NULL};
    TD_TRY(td_plan_new(to->values->type, from->values->type, NULL, &c.plan));
    tide_status status = td_links_in_order(heap, from, convert_link, &c);
    td_plan_free(c.plan);
    return status;
}
