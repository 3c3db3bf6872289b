// Declaring, replacing, removing and describing systems.
#include "schedule/systems.h"

#include "schedule/checkpoint.h"
#include "storage/backlog.h"
#include "world/handover.h"

#include <inttypes.h>
#include <math.h>

static void free_schedule(tide_world *world) {
    td_schedule *schedule = world->schedule;
    if (schedule->checkpoint) td_schedule_abandon(world);
    for (td_systems *systems = &schedule->systems; td_live_systems(schedule)->count;)
        td_system_drop(world, &systems->items[systems->count - 1]);
    td_phases_free(world);
    TD_RELEASE(&world->heap, schedule->stints);
    td_labels_free(&world->heap, &schedule->labels);
    TD_RELEASE(&world->heap, schedule->nodes);
    TD_RELEASE(&world->heap, schedule->constraints);
    TD_RELEASE(&world->heap, schedule->open);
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
    td_phases_init(&world->schedule->phases);
    world->free_schedule = free_schedule;
    return world->schedule;
}

td_system *td_system_of(const tide_world *world, tide_system handle) {
    for (size_t low = 0, high = world->schedule ? world->schedule->systems.count : 0; low < high;) {
        size_t middle = low + (high - low) / 2;
        td_system *system = &world->schedule->systems.items[middle];
        if (system->handle == handle) return system->definition ? system : NULL;
        if (system->handle < handle) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return NULL;
}

td_systems *td_live_systems(td_schedule *schedule) {
    td_systems *systems = &schedule->systems;
    if (!schedule->removed) return systems;
    size_t kept = 0;
    for (size_t i = 0; i < systems->count; i++)
        if (systems->items[i].definition) systems->items[kept++] = systems->items[i];
    systems->count = kept;
    schedule->removed = 0;
    return systems;
}

tide_system tide_system_find(const tide_world *world, const char *name) {
    const td_label *label = world->schedule && name ? td_label_find(&world->schedule->labels, name) : NULL;
    return label ? label->system : 0;
}

static tide_status check(tide_world *world, const tide_system_desc *desc) {
    td_heap *heap = &world->heap;
    if (!desc || !desc->name || !desc->name[0]) return td_fail(heap, TIDE_INVALID, "a system needs a name");
    if (!desc->run && !desc->each) return td_fail(heap, TIDE_INVALID, "system '%s' needs `run` or `each`", desc->name);
    if (!td_phase_of(world, desc->phase))
        return td_fail(heap, TIDE_INVALID, "system '%s' has the phase %d, which is not a tide_phase", desc->name,
                       desc->phase);
    if (!isfinite(desc->every) || desc->every < 0)
        return td_fail(heap, TIDE_INVALID, "system '%s' cannot run every %g seconds", desc->name, desc->every);
    if (desc->on && !td_require_struct(world, desc->on, "event"))
        return td_fail(heap, TIDE_INVALID, "system '%s': %s", desc->name, tide_error(world));
    // A reload removes a system whose line is deleted, so a script that replaced a native system could lose it.
    const td_system *old = td_system_of(world, tide_system_find(world, desc->name));
    if (old && desc->describe && !old->definition->desc.describe)
        return td_fail(heap, TIDE_INVALID,
                       "system '%s' is native, so a script cannot replace it; disable it and use another name",
                       desc->name);
    return TIDE_OK;
}

static size_t count_names(const char *const *names) {
    size_t count = 0;
    while (names && names[count]) count++;
    return count;
}

static tide_status add_mentions(tide_world *world, td_definition *definition, const char *const *names,
                                td_relation relation) {
    for (; names && *names; names++) {
        TD_TRY(td_mention_add(&world->heap, &world->schedule->labels, &definition->mentions[definition->mention_count],
                              definition, relation, *names));
        definition->mention_count++;
        world->schedule->mention_count++;
    }
    return TIDE_OK;
}

// The definition does not own the context until the declaration succeeds. `*out` may be set even on failure.
static tide_status new_definition(tide_world *world, const tide_system_desc *desc, td_definition **out) {
    size_t bytes = sizeof **out + (count_names(desc->after) + count_names(desc->before)) * sizeof(td_mention);
    td_definition *definition = *out = td_alloc(&world->heap, bytes);
    if (!definition) return TIDE_NO_MEMORY;
    *definition = (td_definition){.desc = *desc,
                                  .mentions = (td_mention *)(definition + 1),
                                  .serial = ++world->serial,
                                  .references = 1,
                                  .bytes = bytes};
    definition->desc.after = definition->desc.before = NULL;
    definition->desc.query.terms = NULL;
    definition->desc.query.order = NULL;
    definition->desc.release = NULL;
    tide_status status = TIDE_OK;
    if (desc->each || desc->query.term_count) definition->query = td_query_new(world, &desc->query, &status);
    if (status != TIDE_OK) return td_fail(&world->heap, status, "system '%s': %s", desc->name, tide_error(world));
    definition->label = td_label_take(&world->heap, &world->schedule->labels, desc->name);
    if (!definition->label) return TIDE_NO_MEMORY;
    definition->desc.name = definition->label->name;
    TD_TRY(add_mentions(world, definition, desc->after, TD_AFTER));
    return add_mentions(world, definition, desc->before, TD_BEFORE);
}

void td_definition_release(tide_world *world, td_definition *definition) {
    td_schedule *schedule = world->schedule;
    if (!definition || --definition->references) return;
    td_call_release(world, definition->desc.release, definition->desc.context);
    tide_query_free(definition->query);
    for (size_t i = 0; i < definition->mention_count; i++)
        td_mention_release(&world->heap, &schedule->labels, &definition->mentions[i]);
    schedule->mention_count -= definition->mention_count;
    td_label_release(&world->heap, &schedule->labels, definition->label);
    if (definition->error) td_free(&world->heap, definition->error, TD_MESSAGE_SIZE);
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
    const td_queue *queue = td_type_data_of(state, type).queue;
    return queue ? queue->next : 0;
}

void td_count_readers(tide_world *world) {
    if (!world->readers.count) return;
    const td_systems *systems = td_live_systems(world->schedule);
    memset(world->readers.items, 0, world->readers.count * sizeof *world->readers.items);
    for (size_t i = 0; i < systems->count; i++)
        if (systems->items[i].definition->desc.on) world->readers.items[systems->items[i].definition->desc.on]++;
}

// Forgets a removed system's progress, except that it has started.
static void drop_progress(td_state *state, td_progress *progress) {
    TD_RELEASE(state->heap, progress->pauses);
    *progress = (td_progress){.name = progress->name, .started = progress->started};
    if (!progress->started) td_progress_remove(state->heap, &state->progress, progress);
}

static bool same_constraints(const td_definition *a, const td_definition *b) {
    if (a->desc.phase != b->desc.phase || a->mention_count != b->mention_count) return false;
    for (size_t i = 0; i < a->mention_count; i++)
        if (a->mentions[i].label != b->mentions[i].label || a->mentions[i].relation != b->mentions[i].relation)
            return false;
    return true;
}

// Fails if the system's new definition makes the order impossible. Only then are all systems sorted, for the message.
static tide_status check_order(tide_world *world, td_system *system, const td_definition *old) {
    td_schedule *schedule = world->schedule;
    if (!schedule->doubtful) {
        if ((old && same_constraints(old, system->definition)) || !td_system_conflicts(world, system, 0))
            return TIDE_OK;
        schedule->doubtful = schedule->lenient_since != 0;
    }
    if (!td_system_conflicts(world, system, schedule->lenient_since)) return TIDE_OK;
    return td_schedule_order(world, schedule->lenient_since);
}

// Installs the definition, unless that makes the order impossible. `*old` takes the definition that it replaces.
static tide_status install(tide_world *world, td_definition *definition, td_definition **old) {
    td_schedule *schedule = world->schedule;
    td_state *state = &world->state;
    td_label *label = definition->label;
    td_progress *progress = td_progress_find(&state->progress, label->name);
    bool known = progress != NULL;
    if (known) TD_TRY(td_schedule_preserve(world));
    TD_TRY(td_order_reserve(world));
    if (!TD_RESERVE(&world->heap, schedule->systems, schedule->systems.count + 1)) return TIDE_NO_MEMORY;
    if (!known && !(progress = td_state_progress(state, label->name))) return TIDE_NO_MEMORY;
    if (!label->system) {
        label->system = definition->serial;
        schedule->systems.items[schedule->systems.count++] =
            (td_system){label->system, definition, progress, {label->system, 0}, .enabled = true};
    } else {
        td_system *system = td_system_of(world, label->system);
        *old = system->definition;
        system->definition = definition;
    }
    schedule->stale = true;
    tide_status status = check_order(world, td_system_of(world, label->system), *old);
    if (status != TIDE_OK && *old) {
        td_system_of(world, label->system)->definition = *old;
    } else if (status != TIDE_OK) {
        schedule->systems.count--;
        label->system = 0;
        if (!known) drop_progress(state, progress);
    }
    TD_TRY(status);
    progress->renders = td_phase_of(world, definition->desc.phase)->presentation;
    progress->foreign = false;
    bool afresh = !*old || progress->on != definition->desc.on || (*old)->desc.phase != definition->desc.phase;
    if (progress->on != definition->desc.on) td_backlog_restart(state, progress, definition->desc.on);
    if (!*old) (void)td_backlog_follow(state, progress, true);
    if (afresh) td_passing_restart(world, state, td_system_of(world, label->system));
    if (*old && !td_watch_alike(*old, definition)) progress->since = 0;
    return TIDE_OK;
}

tide_status tide_system_declare(tide_world *world, const tide_system_desc *desc, tide_system *out) {
    td_definition *definition = NULL, *old = NULL;
    TD_TRY(td_require_writable(world));
    TD_TRY(td_require_whole(world, "declaring a system"));
    TD_TRY(check(world, desc));
    if (!td_schedule_of(world)) return TIDE_NO_MEMORY;
    if (desc->on && !TD_RESERVE(&world->heap, world->readers, (size_t)desc->on + 1)) return TIDE_NO_MEMORY;
    while (desc->on && world->readers.count <= desc->on) world->readers.items[world->readers.count++] = 0;
    tide_status status = new_definition(world, desc, &definition);
    if (status == TIDE_OK) status = install(world, definition, &old);
    if (status != TIDE_OK) {
        td_definition_release(world, definition);
        return status;
    }
    definition->desc.release = desc->release;
    world->schedule->unchecked = true;
    if (desc->on) world->readers.items[desc->on]++;
    if (old && old->desc.on) world->readers.items[old->desc.on]--;
    if (out) *out = definition->label->system;
    td_definition_release(world, old);
    return TIDE_OK;
}

void td_system_drop(tide_world *world, td_system *system) {
    td_schedule *schedule = world->schedule;
    td_definition *definition = system->definition;
    drop_progress(&world->state, system->progress);
    if (definition->desc.on) world->readers.items[definition->desc.on]--;
    definition->label->system = 0;
    system->definition = NULL;
    schedule->stale = true;
    if (system == &schedule->systems.items[schedule->systems.count - 1]) {
        schedule->systems.count--;
    } else if (++schedule->removed > schedule->systems.count / 2) {
        td_live_systems(schedule);
    }
    td_definition_release(world, definition);
}

tide_status tide_system_remove(tide_world *world, tide_system system) {
    if (!td_system_of(world, system)) return TIDE_ABSENT;
    TD_TRY(td_require_writable(world));
    TD_TRY(td_schedule_preserve(world));
    td_system_drop(world, td_system_of(world, system));
    return TIDE_OK;
}

tide_status tide_system_enable(tide_world *world, tide_system system, bool enabled) {
    TD_TRY(td_require_writable(world));
    TD_TRY(td_schedule_preserve(world));
    td_system *found = td_system_of(world, system);
    if (!found) return td_fail(&world->heap, TIDE_INVALID, "system %" PRIu64 " was removed, or never declared", system);
    TD_TRY(td_backlog_follow(&world->state, found->progress, enabled));
    if (found->enabled != enabled) td_passing_restart(world, &world->state, found);
    found->enabled = enabled;
    return TIDE_OK;
}

tide_status tide_system_restart(tide_world *world, tide_system system) {
    TD_TRY(td_require_writable(world));
    TD_TRY(td_schedule_preserve(world));
    td_system *found = td_system_of(world, system);
    if (!found) return td_fail(&world->heap, TIDE_INVALID, "system %" PRIu64 " was removed, or never declared", system);
    found->progress->started = found->definition->failed = false;
    return TIDE_OK;
}

bool tide_system_get(const tide_world *world, tide_system system, tide_system_info *info) {
    const td_system *found = td_system_of(world, system);
    if (!found || !info) return found;
    const td_definition *definition = found->definition;
    const tide_system_desc *desc = &definition->desc;
    // During a step, a system may still have its turn to come, so the step before counts too.
    bool recent = world->schedule->steps - found->billed_step <= (world->stepping ? 1 : 0);
    const char *error = definition->error ? definition->error : "out of memory";
    *info = (tide_system_info){.name = desc->name,
                               .phase = desc->phase,
                               .phase_name = td_phase_of(world, desc->phase)->name,
                               .enabled = found->enabled,
                               .native = !desc->describe,
                               .entities = found->entities,
                               .seconds = recent ? found->frame.seconds : 0,
                               .runs = recent ? (size_t)found->frame.runs : 0,
                               .error = definition->erring ? error : NULL,
                               .total = found->total,
                               .context = desc->context};
    if (desc->describe) desc->describe(desc->context, &info->script);
    return true;
}

tide_system tide_system_next(const tide_world *world, tide_system system) {
    const td_schedule *schedule = world->schedule;
    // The order is a cache. It is always up to date while other threads run, so they never write to it here.
    if (schedule) td_schedule_refresh((tide_world *)world);
    const td_system *found = td_system_of(world, system);
    if (!schedule || (system && !found)) return 0;
    size_t position = found ? (size_t)found->position + 1 : 0;
    return position < schedule->order.count ? schedule->systems.items[schedule->order.items[position]].handle : 0;
}
