// Declaring, replacing, removing and describing systems.
#include "schedule/systems.h"

#include "schedule/schedule.h"

#include <inttypes.h>
#include <math.h>

static void free_schedule(tide_world *world) {
    td_schedule *schedule = world->schedule;
    if (schedule->checkpoint) td_schedule_rollback(world);
    while (schedule->systems.count)
        td_definition_release(world, schedule->systems.items[--schedule->systems.count].definition);
    TD_RELEASE(&world->heap, schedule->systems);
    TD_RELEASE(&world->heap, schedule->order);
    TD_RELEASE(&world->heap, schedule->turns);
    td_free(&world->heap, schedule, sizeof *schedule);
    world->schedule = NULL;
}

td_schedule *td_schedule_of(tide_world *world) {
    if (world->closing) {
        td_fail(&world->heap, TIDE_BUSY, "the world is being freed");
        return NULL;
    }
    if (world->schedule) return world->schedule;
    world->schedule = td_alloc_zero(&world->heap, sizeof(td_schedule));
    if (!world->schedule) return NULL;
    world->schedule->fixed = TD_DEFAULT_PACE;
    world->free_schedule = free_schedule;
    return world->schedule;
}

td_system *td_system_of(const tide_world *world, tide_system handle) {
    for (size_t low = 0, high = world->schedule ? world->schedule->systems.count : 0; low < high;) {
        size_t middle = low + (high - low) / 2;
        td_system *system = &world->schedule->systems.items[middle];
        if (system->handle == handle) return system;
        if (system->handle < handle) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return NULL;
}

tide_system tide_system_find(const tide_world *world, const char *name) {
    if (!world->schedule || !name) return 0;
    uint64_t hash = tide_name_hash(name);
    for (size_t i = 0; i < world->schedule->systems.count; i++) {
        const td_system *system = &world->schedule->systems.items[i];
        if (system->definition->name_hash == hash && strcmp(system->definition->desc.name, name) == 0)
            return system->handle;
    }
    return 0;
}

static tide_status check(tide_world *world, const tide_system_desc *desc) {
    td_heap *heap = &world->heap;
    if (!desc || !desc->name || !desc->name[0]) return td_fail(heap, TIDE_INVALID, "a system needs a name");
    if (!desc->run && !desc->each) return td_fail(heap, TIDE_INVALID, "system '%s' needs `run` or `each`", desc->name);
    if (!tide_phase_name(desc->phase))
        return td_fail(heap, TIDE_INVALID, "system '%s' has the phase %d, which is no tide_phase", desc->name,
                       desc->phase);
    if (!isfinite(desc->every) || desc->every < 0)
        return td_fail(heap, TIDE_INVALID, "system '%s' cannot run every %g seconds", desc->name, desc->every);
    if (desc->on && !td_require_struct(world, desc->on, "event"))
        return td_fail(heap, TIDE_INVALID, "system '%s': %s", desc->name, tide_error(world));
    // A script's system goes when its line does, and would take the host's with it.
    const td_system *old = td_system_of(world, tide_system_find(world, desc->name));
    if (old && desc->describe && !old->definition->desc.describe)
        return td_fail(heap, TIDE_INVALID,
                       "system '%s' is native, so a script cannot replace it; disable it and use another name",
                       desc->name);
    return TIDE_OK;
}

// Returns how many there are, with the NULL that ends them.
static size_t measure_names(const char *const *names, size_t *bytes) {
    size_t count = 0;
    for (; names && names[count]; count++) *bytes += strlen(names[count]) + 1;
    return count + 1;
}

static const char *copy_name(const char *name, char **text) {
    size_t size = strlen(name) + 1;
    *text += size;
    return memcpy(*text - size, name, size);
}

static const char *const *copy_names(const char *const *names, const char **list, char **text) {
    size_t count = 0;
    for (; names && names[count]; count++) list[count] = copy_name(names[count], text);
    list[count] = NULL;
    return list;
}

// It does not release the context until the declaration has succeeded.
static tide_status new_definition(tide_world *world, const tide_system_desc *desc, td_definition **out) {
    tide_status status = TIDE_OK;
    tide_query *query = desc->each || desc->query.term_count ? td_query_new(world, &desc->query, &status) : NULL;
    if (status != TIDE_OK) return td_fail(&world->heap, status, "system '%s': %s", desc->name, tide_error(world));
    size_t bytes = sizeof **out + strlen(desc->name) + 1;
    size_t after = measure_names(desc->after, &bytes), before = measure_names(desc->before, &bytes);
    bytes += (after + before) * sizeof(char *);
    td_definition *definition = *out = td_alloc(&world->heap, bytes);
    if (!definition) {
        tide_query_free(query);
        return TIDE_NO_MEMORY;
    }
    const char **lists = (const char **)(definition + 1);
    char *text = (char *)(lists + after + before);
    *definition = (td_definition){*desc, query, tide_name_hash(desc->name), 1, bytes, false, false};
    definition->desc.name = copy_name(desc->name, &text);
    definition->desc.after = copy_names(desc->after, lists, &text);
    definition->desc.before = copy_names(desc->before, lists + after, &text);
    definition->desc.query.terms = NULL;
    definition->desc.release = NULL;
    return TIDE_OK;
}

void td_definition_release(tide_world *world, td_definition *definition) {
    if (--definition->references) return;
    td_call_release(world, definition->desc.release, definition->desc.context);
    tide_query_free(definition->query);
    td_free(&world->heap, definition, definition->bytes);
}

static uint64_t watched_terms(const td_definition *definition) {
    uint64_t sum = 0;
    for (uint32_t i = 0; definition->query && i < definition->query->filter.term_count; i++) {
        td_term term = definition->query->filter.terms[i];
        if (td_term_watches(term)) sum += td_hash_mix(term.access, (uint64_t)term.type << 8);
    }
    return sum;
}

bool td_watch_alike(const td_definition *a, const td_definition *b) {
    return a == b || watched_terms(a) == watched_terms(b);
}

uint64_t td_next_event(const td_state *state, tide_type_id type) {
    const td_queue *queue = td_store_of(state, type).queue;
    return queue ? queue->next : 0;
}

void td_count_readers(tide_world *world) {
    if (!world->readers.count) return;
    memset(world->readers.items, 0, world->readers.count * sizeof *world->readers.items);
    for (size_t i = 0; i < world->schedule->systems.count; i++)
        world->readers.items[world->schedule->systems.items[i].definition->desc.on]++;
}

// Forgets what a system that is gone had done, but for having started.
static void drop_progress(td_state *state, td_progress *progress) {
    *progress = (td_progress){.name = progress->name, .started = progress->started};
    if (progress->started) return;
    size_t at = 0;
    while (state->progress.items[at] != progress) at++;
    state->progress.items[at] = state->progress.items[--state->progress.count];
    td_progress_free(state->heap, progress);
}

// Puts the definition in its place if the systems then have an order. `*old` is the one it replaces.
static tide_status install(tide_world *world, td_definition *definition, td_definition **old, tide_system *out) {
    td_schedule *schedule = world->schedule;
    td_system *system = td_system_of(world, tide_system_find(world, definition->desc.name));
    size_t count = schedule->systems.count;
    if (!system) {
        if (!TD_PUSH(&world->heap, schedule->systems, (td_system){schedule->last_handle + 1, .enabled = true}))
            return TIDE_NO_MEMORY;
        system = &schedule->systems.items[count];
    }
    td_system before = *system;
    system->definition = definition;
    system->recent = true;
    if (!system->progress) system->progress = td_state_progress(&world->state, definition->desc.name);
    tide_status status = system->progress ? td_schedule_order(world, schedule->checkpoint != NULL) : TIDE_NO_MEMORY;
    if (status != TIDE_OK) {
        if (!before.progress && system->progress && td_progress_blank(&world->state, system->progress))
            drop_progress(&world->state, system->progress);
        *system = before;
        schedule->systems.count = count;
        return status;
    }
    if (system->progress->on != definition->desc.on) {
        system->progress->on = definition->desc.on;
        system->progress->event = td_next_event(&world->state, definition->desc.on);
    }
    if (before.definition && !td_watch_alike(before.definition, definition)) system->progress->since = 0;
    if (!before.definition) schedule->last_handle++;
    if (out) *out = system->handle;
    *old = before.definition;
    return TIDE_OK;
}

tide_status tide_system_declare(tide_world *world, const tide_system_desc *desc, tide_system *out) {
    td_definition *definition = NULL, *old = NULL;
    TD_TRY(td_require_writable(world));
    TD_TRY(check(world, desc));
    if (!td_schedule_of(world)) return TIDE_NO_MEMORY;
    if (desc->on && !TD_RESERVE(&world->heap, world->readers, (size_t)desc->on + 1)) return TIDE_NO_MEMORY;
    while (desc->on && world->readers.count <= desc->on) world->readers.items[world->readers.count++] = 0;
    TD_TRY(new_definition(world, desc, &definition));
    tide_status status = install(world, definition, &old, out);
    if (status != TIDE_OK) {
        td_definition_release(world, definition);
        return status;
    }
    definition->desc.release = desc->release;
    world->schedule->unchecked = true;
    td_count_readers(world);
    if (old) td_definition_release(world, old);
    return TIDE_OK;
}

tide_status tide_system_remove(tide_world *world, tide_system system) {
    td_schedule *schedule = world->schedule;
    td_system *found = td_system_of(world, system);
    if (!found) return TIDE_ABSENT;
    TD_TRY(td_require_writable(world));
    td_system gone = *found;
    size_t index = (size_t)(found - schedule->systems.items), kept = 0;
    memmove(found, found + 1, (--schedule->systems.count - index) * sizeof *found);
    for (size_t i = 0; i < schedule->order.count; i++) {
        uint32_t other = schedule->order.items[i];
        if (other == index) continue;
        other -= other > index;
        schedule->systems.items[other].position = (uint32_t)kept;
        schedule->order.items[kept++] = other;
    }
    schedule->order.count = kept;
    schedule->stale = td_schedule_order(world, schedule->checkpoint != NULL) != TIDE_OK;
    drop_progress(&world->state, gone.progress);
    td_count_readers(world);
    td_definition_release(world, gone.definition);
    return TIDE_OK;
}

tide_status tide_system_enable(tide_world *world, tide_system system, bool enabled) {
    td_system *found = td_system_of(world, system);
    TD_TRY(td_require_writable(world));
    if (!found) return td_fail(&world->heap, TIDE_INVALID, "system %" PRIu64 " was removed, or never declared", system);
    if (found->enabled != enabled) found->progress->event = td_next_event(&world->state, found->progress->on);
    found->enabled = enabled;
    return TIDE_OK;
}

bool tide_system_get(const tide_world *world, tide_system system, tide_system_info *info) {
    const td_system *found = td_system_of(world, system);
    if (!found || !info) return found;
    const tide_system_desc *desc = &found->definition->desc;
    *info = (tide_system_info){.name = desc->name,
                               .phase = desc->phase,
                               .enabled = found->enabled,
                               .native = !desc->describe,
                               .entities = found->entities,
                               .seconds = found->seconds,
                               .context = desc->context};
    if (desc->describe) desc->describe(desc->context, &info->script);
    return true;
}

tide_system tide_system_next(const tide_world *world, tide_system system) {
    const td_schedule *schedule = world->schedule;
    const td_system *found = td_system_of(world, system);
    if (!schedule || (system && !found)) return 0;
    size_t position = found ? (size_t)found->position + 1 : 0;
    return position < schedule->order.count ? schedule->systems.items[schedule->order.items[position]].handle : 0;
}

const char *tide_phase_name(tide_phase phase) {
    static const char *const names[] = {"update", "startup", "pre_update", "fixed_update", "post_update", "render"};
    return (unsigned)phase <= TIDE_RENDER ? names[phase] : NULL;
}
