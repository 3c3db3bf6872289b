#include "world/redeclare_links.h"

#include "storage/link_order.h"
#include "world/dormant.h"

typedef struct td_former_links {
    td_links *links;
    td_link_options options;
    td_links *index; // the whole of the old index, if `symmetric` changed and it had to be built anew
} former_links;

// The state points at `a`, which therefore stays where it is.
static void exchange_links(td_links *a, td_links *b) {
    td_links kept = *a;
    *a = *b;
    *b = kept;
}

// The values keep their old type here, and migrate afterwards.
static tide_status follow_options(tide_world *world, td_links *links, const tide_type *type, td_link_undo *undo) {
    td_heap *heap = &world->heap;
    td_link_options options = td_link_options_of(type);
    TD_TRY(td_before_change(world));
    if (options.exclusive) TD_TRY(td_links_require_exclusive(heap, links, type->name));
    if (options.cascade) TD_TRY(td_state_reserve_doomed(&world->state, links->count * 2));
    if (!TD_PUSH(heap, *undo, (former_links){links, links->options, NULL})) return TIDE_NO_MEMORY;
    if (options.symmetric == links->options.symmetric) {
        links->options = options;
        return TIDE_OK;
    }
    td_links *fresh = td_links_new(heap, links->values->type, options);
    tide_status status = fresh ? td_links_convert(heap, fresh, links) : TIDE_NO_MEMORY;
    if (status != TIDE_OK) {
        td_links_free(heap, fresh);
        return status;
    }
    exchange_links(links, fresh);
    undo->items[undo->count - 1].index = fresh;
    return TIDE_OK;
}

tide_status td_links_redeclare(tide_world *world, size_t mark, td_link_undo *undo) {
    for (size_t i = mark; i < world->registry.journal.count; i++) {
        const tide_type *type = td_registry_get(&world->registry, world->registry.journal.items[i].id);
        td_links *links = td_links_of(&world->state, type->id);
        if (links && !td_link_options_equal(links->options, td_link_options_of(type)))
            TD_TRY(follow_options(world, links, type, undo));
    }
    return TIDE_OK;
}

// Dormant values are kept by row, and a new index has other rows.
void td_links_end_redeclare(tide_world *world, td_link_undo *undo, bool keep) {
    for (size_t i = undo->count; i-- > 0;) {
        former_links former = undo->items[i];
        if (!keep && former.index) exchange_links(former.links, former.index);
        if (!keep) former.links->options = former.options;
        if (keep && former.index) td_dormant_forget_type(world, former.links->id);
        td_links_free(&world->heap, former.index);
        world->state.clusters.version++;
    }
    TD_RELEASE(&world->heap, *undo);
}
