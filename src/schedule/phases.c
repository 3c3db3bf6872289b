// Declaring, ordering, switching and describing phases. See phases.h.
#include "schedule/phases.h"

#include "schedule/checkpoint.h"
#include "schedule/passing.h"
#include "schedule/systems.h"

static const td_phase BUILT_IN_PHASES[TD_BUILT_IN_PHASES] = {
    [TIDE_STARTUP] = {"startup", 0, TIDE_PRE_UPDATE, .fixed = false},
    [TIDE_PRE_UPDATE] = {"pre_update", 1, TIDE_FIXED_UPDATE, .fixed = false},
    [TIDE_FIXED_UPDATE] = {"fixed_update", 2, TIDE_UPDATE, .fixed = true},
    [TIDE_UPDATE] = {"update", 3, TIDE_POST_UPDATE, .fixed = false},
    [TIDE_POST_UPDATE] = {"post_update", 4, TIDE_RENDER, .fixed = false},
    [TIDE_RENDER] = {"render", 5, TIDE_NO_PHASE, .presentation = true},
};

static bool is_built_in_phase(tide_phase id) { return (unsigned)id < TD_BUILT_IN_PHASES; }

static unsigned phase_count(const tide_world *world) {
    return TD_BUILT_IN_PHASES + (world->schedule ? (unsigned)world->schedule->phases.declared.count : 0);
}

const char *tide_phase_name(tide_phase phase) { return is_built_in_phase(phase) ? BUILT_IN_PHASES[phase].name : NULL; }

const td_phase *td_phase_of(const tide_world *world, tide_phase id) {
    if ((unsigned)id >= phase_count(world)) return NULL;
    return world->schedule ? td_phase_at(&world->schedule->phases, id) : &BUILT_IN_PHASES[id];
}

const td_phase *td_require_phase(tide_world *world, tide_phase id, const char *call) {
    const td_phase *phase = td_phase_of(world, id);
    if (!phase) td_fail(&world->heap, TIDE_INVALID, "%s: %d is not a tide_phase of this world", call, (int)id);
    return phase;
}

void td_phases_init(td_phases *phases) { memcpy(phases->built_in, BUILT_IN_PHASES, sizeof BUILT_IN_PHASES); }

void td_gate_release(tide_world *world, td_gate *gate) {
    if (!gate || --gate->references) return;
    td_gate gone = *gate;
    td_free(&world->heap, gate, sizeof *gate);
    td_call_release(world, gone.release, gone.context);
}

// The lists of the phases that hang from one, in the order of a frame. Only fixed_update uses the outer two.
enum { HANGS_OUTSIDE_BEFORE, HANGS_BEFORE, HANGS_AFTER, HANGS_OUTSIDE_AFTER, HANGING_LISTS };

static void hang_phase(td_phases *phases, tide_phase id) {
    td_phase *phase = td_phase_at(phases, id), *anchor = td_phase_at(phases, phase->anchor);
    int list = phase->before ? HANGS_BEFORE : HANGS_AFTER;
    if (anchor->fixed != phase->fixed) {
        anchor = &phases->built_in[TIDE_FIXED_UPDATE];
        if (!phase->fixed) list = phase->before ? HANGS_OUTSIDE_BEFORE : HANGS_OUTSIDE_AFTER;
    }
    tide_phase *link = &anchor->first[list];
    while (*link != TIDE_NO_PHASE && td_rank_compare(td_phase_at(phases, *link)->rank, phase->rank) < 0)
        link = &td_phase_at(phases, *link)->sibling;
    phase->sibling = *link;
    *link = id;
}

// `*last` is the phase that was placed last, or NULL.
static void place_phases(td_phases *phases, tide_phase id, td_phase **last) {
    td_phase *phase = td_phase_at(phases, id);
    for (int list = 0; list < HANGING_LISTS; list++) {
        if (list == HANGS_AFTER) {
            if (*last) (*last)->next = id;
            phase->position = *last ? (*last)->position + 1 : 0;
            phase->next = TIDE_NO_PHASE;
            *last = phase;
        }
        for (tide_phase at = phase->first[list]; at != TIDE_NO_PHASE; at = td_phase_at(phases, at)->sibling)
            place_phases(phases, at, last);
    }
}

static void order_phases(tide_world *world) {
    td_phases *phases = &world->schedule->phases;
    for (unsigned id = 0; id < phase_count(world); id++)
        for (int list = 0; list < HANGING_LISTS; list++)
            td_phase_at(phases, (tide_phase)id)->first[list] = TIDE_NO_PHASE;
    // Ranks mostly rise with ids, so going backwards puts each phase at the head of its list.
    for (unsigned id = phase_count(world); id-- > TD_BUILT_IN_PHASES;) hang_phase(phases, (tide_phase)id);
    td_phase *last = NULL;
    for (tide_phase id = TIDE_STARTUP; id != TIDE_NO_PHASE; id = BUILT_IN_PHASES[id].next)
        place_phases(phases, id, &last);
    world->schedule->stale = true;
}

// Call this before a phase changes or is added. The journal must have room.
static void journal_phase(td_schedule *schedule, tide_phase id, td_phase was) {
    if (!schedule->checkpoint) return;
    if (was.gate) was.gate->references++;
    schedule->phases.journal.items[schedule->phases.journal.count++] = (td_phase_change){id, was};
}

static bool reserve_phase_journal(tide_world *world) {
    td_phases *phases = &world->schedule->phases;
    return !world->schedule->checkpoint || TD_RESERVE(&world->heap, phases->journal, phases->journal.count + 1);
}

void td_phases_undo(tide_world *world, size_t mark) {
    td_phases *phases = &world->schedule->phases;
    while (phases->journal.count > mark) {
        td_phase_change change = phases->journal.items[--phases->journal.count];
        td_phase *phase = td_phase_at(phases, change.id), undone = *phase;
        *phase = change.was;
        if (!change.was.name) {
            phases->declared.count--;
            td_text_free(&world->heap, undone.name);
        }
        order_phases(world);
        td_gate_release(world, undone.gate);
    }
}

void td_phases_commit(tide_world *world) {
    td_phases *phases = &world->schedule->phases;
    while (phases->journal.count) td_gate_release(world, phases->journal.items[--phases->journal.count].was.gate);
    TD_RELEASE(&world->heap, phases->journal);
}

void td_phases_free(tide_world *world) {
    td_phases *phases = &world->schedule->phases;
    td_phases_commit(world);
    for (unsigned id = 0; id < phase_count(world); id++) {
        td_gate *gate = td_phase_at(phases, (tide_phase)id)->gate;
        td_phase_at(phases, (tide_phase)id)->gate = NULL;
        td_gate_release(world, gate);
    }
    for (size_t i = 0; i < phases->declared.count; i++) td_text_free(&world->heap, phases->declared.items[i].name);
    TD_RELEASE(&world->heap, phases->declared);
}

tide_phase tide_phase_find(const tide_world *world, const char *name) {
    for (unsigned id = 0; name && id < phase_count(world); id++)
        if (strcmp(td_phase_of(world, (tide_phase)id)->name, name) == 0) return (tide_phase)id;
    return TIDE_NO_PHASE;
}

bool tide_phase_get(const tide_world *world, tide_phase phase, tide_phase_info *info) {
    const td_phase *found = td_phase_of(world, phase);
    if (!found || !info) return found;
    *info = (tide_phase_info){.name = found->name,
                              .enabled = !found->disabled,
                              .fixed = found->fixed,
                              .presentation = found->presentation,
                              .conditional = found->gate && found->gate->when,
                              .serial = found->serial};
    return true;
}

tide_phase tide_phase_next(const tide_world *world, tide_phase phase) {
    const td_phase *found = td_phase_of(world, phase);
    return found ? found->next : phase == TIDE_NO_PHASE ? TIDE_STARTUP : TIDE_NO_PHASE;
}

static tide_status check_anchor(tide_world *world, const tide_phase_desc *desc, tide_phase id, tide_phase anchor) {
    td_heap *heap = &world->heap;
    const char *name = desc->name, *side = desc->before ? "before" : "after";
    const char *neighbour = desc->before ? desc->before : desc->after;
    if (anchor == TIDE_NO_PHASE)
        return td_fail(heap, TIDE_INVALID, "phase '%s' cannot go %s '%s': no phase has that name; declare it first",
                       name, side, neighbour);
    if (desc->before && anchor == TIDE_STARTUP)
        return td_fail(heap, TIDE_INVALID, "phase '%s' cannot go before startup, which comes first", name);
    if (desc->fixed && !td_phase_of(world, anchor)->fixed)
        return td_fail(heap, TIDE_INVALID,
                       "phase '%s' is fixed, so it goes next to fixed_update or another fixed phase, not '%s'", name,
                       neighbour);
    for (tide_phase at = anchor; !is_built_in_phase(at); at = td_phase_of(world, at)->anchor)
        if (at == id)
            return td_fail(heap, TIDE_INVALID, "phase '%s' cannot go %s '%s': the phases' order would have a cycle",
                           name, side, neighbour);
    return TIDE_OK;
}

// Works out what the phase is to be, but for its name and its gate. `id` is TIDE_NO_PHASE if it is new.
static tide_status draft_phase(tide_world *world, const tide_phase_desc *desc, tide_phase id, td_phase *draft) {
    const char *neighbour = desc->before ? desc->before : desc->after;
    *draft = id == TIDE_NO_PHASE ? (td_phase){.anchor = TIDE_UPDATE} : *td_phase_of(world, id);
    if (is_built_in_phase(id)) {
        if (!neighbour && !desc->fixed && !desc->presentation) return TIDE_OK;
        return td_fail(&world->heap, TIDE_INVALID, "phase '%s' is built in, so it takes no option but `when`",
                       desc->name);
    }
    if (desc->before && desc->after)
        return td_fail(&world->heap, TIDE_INVALID, "phase '%s' has both `after` and `before`; give one", desc->name);
    if (id == TIDE_NO_PHASE && phase_count(world) == TIDE_MAX_PHASES)
        return td_fail(&world->heap, TIDE_LIMIT, "cannot declare phase '%s': a world has at most %d phases", desc->name,
                       TIDE_MAX_PHASES);
    if (neighbour) {
        draft->anchor = tide_phase_find(world, neighbour);
        draft->before = desc->before != NULL;
        TD_TRY(check_anchor(world, desc, id, draft->anchor));
    } else if (desc->fixed && !draft->fixed && !td_phase_of(world, draft->anchor)->fixed) {
        draft->anchor = TIDE_FIXED_UPDATE;
        draft->before = false;
    }
    draft->fixed = desc->fixed;
    draft->presentation = desc->presentation;
    return TIDE_OK;
}

static tide_status add_phase(tide_world *world, const char *name, td_phase draft, tide_phase *id) {
    td_phases *phases = &world->schedule->phases;
    if (!TD_RESERVE(&world->heap, phases->declared, phases->declared.count + 1) ||
        !(draft.name = td_text_copy(&world->heap, name)))
        return TIDE_NO_MEMORY;
    draft.rank.serial = draft.serial = ++world->serial;
    *id = (tide_phase)phase_count(world);
    journal_phase(world->schedule, *id, (td_phase){0});
    phases->declared.items[phases->declared.count++] = draft;
    order_phases(world);
    return TIDE_OK;
}

// Fails if the systems' `after` and `before` contradict the phase's new place. In a reload they may be about to change,
// so that is judged at its end.
static tide_status replace_phase(tide_world *world, tide_phase id, td_phase draft) {
    td_schedule *schedule = world->schedule;
    td_phase *phase = td_phase_at(&schedule->phases, id), old = *phase;
    if (old.presentation != draft.presentation) TD_TRY(td_schedule_preserve(world));
    *phase = draft;
    if (old.anchor != draft.anchor || old.before != draft.before || old.fixed != draft.fixed) {
        order_phases(world);
        if (td_schedule_order(world, schedule->lenient_since) != TIDE_OK) {
            *phase = old;
            order_phases(world);
            return td_fail(&world->heap, TIDE_INVALID, "phase '%s' cannot move there: %s", old.name, tide_error(world));
        }
        schedule->doubtful |= schedule->lenient_since != 0;
        schedule->stale = true;
    }
    for (size_t i = 0; old.presentation != draft.presentation && i < schedule->systems.count; i++) {
        const td_system *system = &schedule->systems.items[i];
        if (system->definition && system->definition->desc.phase == id) system->progress->renders = draft.presentation;
    }
    journal_phase(schedule, id, old);
    td_gate_release(world, old.gate);
    return TIDE_OK;
}

tide_status tide_phase_declare(tide_world *world, const tide_phase_desc *desc, tide_phase *out) {
    TD_TRY(td_require_writable(world));
    if (!desc || !desc->name || !desc->name[0]) return td_fail(&world->heap, TIDE_INVALID, "a phase needs a name");
    if (!td_schedule_of(world)) return world->closing ? TIDE_BUSY : TIDE_NO_MEMORY;
    tide_phase id = tide_phase_find(world, desc->name);
    td_phase draft;
    TD_TRY(draft_phase(world, desc, id, &draft));
    if (!reserve_phase_journal(world)) return TIDE_NO_MEMORY;
    draft.gate = NULL;
    if (desc->when || desc->release) {
        if (!(draft.gate = td_alloc(&world->heap, sizeof *draft.gate))) return TIDE_NO_MEMORY;
        *draft.gate = (td_gate){desc->when, desc->context, desc->release, 1};
    }
    tide_status status =
        id == TIDE_NO_PHASE ? add_phase(world, desc->name, draft, &id) : replace_phase(world, id, draft);
    if (status != TIDE_OK) td_free(&world->heap, draft.gate, sizeof *draft.gate);
    if (status == TIDE_OK && out) *out = id;
    return status;
}

tide_status tide_phase_enable(tide_world *world, tide_phase phase, bool enabled) {
    TD_TRY(td_require_writable(world));
    const td_phase *found = td_require_phase(world, phase, "tide_phase_enable");
    if (!found) return TIDE_INVALID;
    if (found->disabled != enabled) return TIDE_OK;
    td_schedule *schedule = td_schedule_of(world);
    if (!schedule) return world->closing ? TIDE_BUSY : TIDE_NO_MEMORY;
    if (!reserve_phase_journal(world)) return TIDE_NO_MEMORY;
    TD_TRY(td_schedule_preserve(world));
    TD_TRY(td_passing_switch(world, phase, enabled));
    td_phase *switched = td_phase_at(&schedule->phases, phase);
    journal_phase(schedule, phase, *switched);
    switched->disabled = !enabled;
    return TIDE_OK;
}

tide_status tide_rearrange_phases(tide_world *world, const tide_placement *list, size_t count) {
    TD_TRY(td_require_idle(world, "tide_rearrange_phases"));
    if (!world->transaction) return td_fail(&world->heap, TIDE_INVALID, "tide_rearrange_phases needs a transaction");
    if (count && !list)
        return td_fail(&world->heap, TIDE_INVALID, "tide_rearrange_phases has a count but its list is NULL");
    td_phases *phases = &world->schedule->phases;
    if (!phases->declared.count) return TIDE_OK;
    if (!TD_RESERVE(&world->heap, phases->journal, phases->journal.count + phases->declared.count))
        return TIDE_NO_MEMORY;
    for (unsigned id = TD_BUILT_IN_PHASES; id < phase_count(world); id++) {
        td_phase *phase = td_phase_at(phases, (tide_phase)id);
        size_t end = count;
        while (end && list[end - 1].handle != phase->serial) end--;
        if (!end) continue;
        journal_phase(world->schedule, (tide_phase)id, *phase);
        phase->rank = (td_rank){list[end - 1].place, end};
    }
    order_phases(world);
    world->schedule->doubtful = true;
    return TIDE_OK;
}

bool td_phases_may_swap(const td_phases *phases, tide_phase a, tide_phase b, uint64_t since) {
    return phases->journal.count && !is_built_in_phase(a) && !is_built_in_phase(b) &&
           phases->declared.items[0].serial <= since;
}
