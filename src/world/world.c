// A world's life, and what is attached to it.
#include "base/threads.h"
#include "world/backup.h"
#include "world/functions.h"
#include "world/monitors.h"
#include "world/query.h"
#include "world/requirements.h"
#include "world/types.h"

#include <stdio.h>
#include <tide/commands.h>

static tide_world *refuse(const tide_world_desc *desc, const char *message) {
    if (desc->error && desc->error_size) (void)snprintf(desc->error, desc->error_size, "%s", message);
    return NULL;
}

static tide_status set_up(tide_world *world, const tide_world_desc *desc) {
    if (desc->threads > TIDE_MAX_THREADS)
        return td_fail(&world->heap, TIDE_LIMIT, "a world cannot have %u threads; the most is %d", desc->threads,
                       TIDE_MAX_THREADS);
    world->threads = desc->threads ? desc->threads : 1;
    world->jobs = desc->jobs;
    TD_TRY(td_registry_init(&world->registry, &world->heap));
    TD_TRY(td_state_init(&world->state, &world->heap));
    if (desc->types) return td_world_declare_list(world, desc->types);
    td_registry_skip_listed(&world->registry);
    return TIDE_OK;
}

tide_world *tide_world_new(const tide_world_desc *desc) {
    static const tide_world_desc defaults = {0};
    if (!desc) desc = &defaults;
    if (!desc->allocator.allocate != !desc->allocator.release)
        return refuse(desc, "an allocator needs both `allocate` and `release`");
    tide_allocator allocator = td_allocator_or_default(&desc->allocator);
    tide_world *world = allocator.allocate(allocator.context, sizeof *world, TD_ALIGN);
    if (!world) return refuse(desc, "out of memory making a world");
    memset(world, 0, sizeof *world);
    td_heap_init(&world->heap, &allocator);
    if (set_up(world, desc) == TIDE_OK) return world;
    refuse(desc, tide_error(world));
    tide_world_free(world);
    return NULL;
}

tide_status tide_world_free(tide_world *world) {
    if (!world || world->closing) return TIDE_OK;
    TD_TRY(td_require_idle(world, "freeing the world"));
    if (world->deferred.depth || world->deferred.holds)
        return td_fail(&world->heap, TIDE_BUSY, "freeing the world is not allowed inside a deferred call");
    tide_world_end(world);
    world->closing = true;
    td_deferred_drop(world, 0);
    TD_RELEASE(&world->heap, world->deferred.queue);
    td_observers_free(world);
    if (world->free_schedule) world->free_schedule(world);
    while (world->attachments.count) {
        td_attachment attachment = world->attachments.items[--world->attachments.count];
        if (attachment.release) attachment.release(attachment.data);
    }
    td_functions_free(world);
    if (world->transaction) td_backup_drop(world);
    while (world->buffers) tide_commands_free(world->buffers);
    while (world->queries) tide_query_free(world->queries);
    td_workers_free(&world->heap, world->workers);
    td_journals_free(world);
    TD_RELEASE(&world->heap, world->families.all);
    td_lookup_free(&world->heap, &world->families.by_key);
    td_lookup_free(&world->heap, &world->families.live_keys);
    td_state_finish(&world->state);
    td_world_finish_types(world);
    td_registry_finish(&world->registry);
    TD_RELEASE(&world->heap, world->attachments);
    TD_RELEASE(&world->heap, world->spans);
    TD_RELEASE(&world->heap, world->hiding);
    TD_RELEASE(&world->heap, world->readers);
    td_heap_finish(&world->heap);
    tide_allocator allocator = world->heap.allocator;
    allocator.release(allocator.context, world, sizeof *world, TD_ALIGN);
    return TIDE_OK;
}

static size_t find_attachment(const tide_world *world, const void *key) {
    size_t at = 0;
    while (at < world->attachments.count && world->attachments.items[at].key != key) at++;
    return at;
}

tide_status tide_attach(tide_world *world, const void *key, void *data, void (*release)(void *data)) {
    td_attachment attachment = {key, data, release};
    size_t at = find_attachment(world, key);
    TD_TRY(td_require_writable(world));
    if (at == world->attachments.count)
        return !data || TD_PUSH(&world->heap, world->attachments, attachment) ? TIDE_OK : TIDE_NO_MEMORY;
    td_attachment *slot = &world->attachments.items[at];
    *slot = attachment;
    if (!data) memmove(slot, slot + 1, (--world->attachments.count - at) * sizeof *slot);
    return TIDE_OK;
}

void *tide_attached(const tide_world *world, const void *key) {
    size_t at = find_attachment(world, key);
    return at < world->attachments.count ? world->attachments.items[at].data : NULL;
}

const char *td_type_user(const tide_world *world, tide_type_id type) {
    for (const tide_query *query = world->queries; query; query = query->next)
        for (uint32_t i = 0; i < query->filter.term_count; i++)
            if (query->filter.terms[i].type == type || query->filter.terms[i].via == type) return "a query";
    for (size_t i = 0; i < world->observers.all.count; i++)
        if (world->observers.all.items[i].desc.type == type) return "an observer";
    if (td_observed(world, type, TIDE_ON_ENTER)) return "an observer";
    if (td_is_required(world, type)) return "a type's list of requirements";
    if (type < world->readers.count && world->readers.items[type]) return "a system";
    return td_commands_hold(world, type) ? "a command buffer" : NULL;
}
