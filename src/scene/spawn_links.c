// Makes the links that a scene's entities list. A symmetric link has a place in the order of each of its ends, so those
// are made in an order that suits both.
#include "scene/links.h"

#include "scene/spawn.h"

#include <math.h>

typedef struct planned_link {
    uint32_t ends[2]; // members
    double places[2]; // in the order of each
    const td_authored *value;
    uint32_t shift;
    uint32_t next[2];  // the links that follow it at its ends, plus one
    uint32_t awaited;  // how many links must be made before it, at most one at each end
    uint32_t next_due; // on the stack of those that await none, plus one
    bool made;
} planned_link;

typedef struct link_plan {
    const td_link_spawner *spawner;
    td_heap *heap;
    const tide_type *relation;
    TD_ARRAY(planned_link) links;
    td_lookup by_ends; // a link plus one
    td_keys places;
    uint32_t shift; // of the value being remapped
} link_plan;

static tide_entity planned_entity(const link_plan *plan, uint64_t member) {
    return plan->spawner->entity_of(plan->spawner->context, member);
}

static tide_entity remap_planned(void *context, tide_entity entity) {
    const link_plan *plan = context;
    return entity < TD_LINK ? entity : planned_entity(plan, entity - TD_LINK + plan->shift);
}

static tide_status make_planned(link_plan *plan, const planned_link *link) {
    td_spare value;
    TD_TRY(td_spare_open(&value, plan->relation));
    tide_status status = td_authored_copy(plan->spawner->library, link->value, value.value);
    if (status != TIDE_OK) {
        td_spare_close(&value);
        return status;
    }
    plan->shift = link->shift;
    if (plan->relation->has_entities) status = tide_value_remap(plan->relation, value.value, remap_planned, plan);
    if (status == TIDE_OK)
        status = td_stage_link(plan->spawner->stage, planned_entity(plan, link->ends[0]), plan->relation->id,
                               planned_entity(plan, link->ends[1]), value.value, NULL);
    td_spare_destroy(&value);
    return status;
}

static uint64_t hash_of_ends(uint32_t a, uint32_t b) {
    return td_hash_mix(0, a < b ? (uint64_t)a << 32 | b : (uint64_t)b << 32 | a);
}

// NULL if neither end has listed it.
static planned_link *planned_between(const link_plan *plan, uint32_t a, uint32_t b) {
    size_t cursor = 0;
    for (uint32_t number; (number = td_lookup_next(&plan->by_ends, hash_of_ends(a, b), &cursor));) {
        planned_link *link = &plan->links.items[number - 1];
        if ((link->ends[0] == a && link->ends[1] == b) || (link->ends[0] == b && link->ends[1] == a)) return link;
    }
    return NULL;
}

typedef tide_status listed_link_fn(link_plan *plan, const td_member_links *list, size_t index, uint32_t other);

// Visits the relation's listed links whose other end is spawned.
static tide_status each_listed_link(link_plan *plan, listed_link_fn *visit) {
    for (size_t i = 0; i < plan->spawner->lists.count; i++) {
        const td_member_links *list = &plan->spawner->lists.items[i];
        const td_authored_links *links = list->piece.authored->value;
        for (size_t at = 0; list->piece.authored->type == plan->relation->id && at < links->count; at++) {
            uint32_t other = links->items[at].other + list->piece.shift;
            if (planned_entity(plan, other)) TD_TRY(visit(plan, list, at, other));
        }
    }
    return TIDE_OK;
}

// A symmetric link that both ends list is one link, with the value that comes first.
static tide_status plan_link(link_plan *plan, const td_member_links *list, size_t index, uint32_t other) {
    const td_authored_link *listed = &((const td_authored_links *)list->piece.authored->value)->items[index];
    planned_link link = {
        {list->member, other}, {0, other < list->member ? INFINITY : -1}, &listed->value, .shift = list->piece.shift};
    if (listed->placeholder) return TIDE_OK;
    if (!plan->relation->attributes.symmetric) return make_planned(plan, &link);
    if (planned_between(plan, list->member, other)) return TIDE_OK;
    if (!TD_PUSH(plan->heap, plan->links, link)) return TIDE_NO_MEMORY;
    return td_lookup_insert(plan->heap, &plan->by_ends, hash_of_ends(list->member, other), (uint32_t)plan->links.count);
}

static tide_status place_link(link_plan *plan, const td_member_links *list, size_t index, uint32_t other) {
    planned_link *link = planned_between(plan, list->member, other);
    if (link) link->places[link->ends[0] != list->member] = (double)index;
    return TIDE_OK;
}

static tide_status chain_links(link_plan *plan) {
    planned_link *links = plan->links.items;
    for (size_t i = 0; i < plan->links.count; i++) {
        for (int end = 0; end <= (links[i].ends[0] != links[i].ends[1]); end++) {
            td_key place = {links[i].ends[end], links[i].places[end], .integer = (int64_t)i};
            if (!TD_PUSH(plan->heap, plan->places, place)) return TIDE_NO_MEMORY;
        }
    }
    td_keys_sort(&plan->places);
    for (size_t i = 1; i < plan->places.count; i++) {
        const td_key *earlier = &plan->places.items[i - 1], *later = earlier + 1;
        if (earlier->rank != later->rank) continue;
        planned_link *link = &links[earlier->integer];
        link->next[link->ends[0] != earlier->rank] = (uint32_t)later->integer + 1;
        links[later->integer].awaited++;
    }
    return TIDE_OK;
}

// Makes a link, and then those that awaited only it.
static tide_status make_from(link_plan *plan, uint32_t first) {
    planned_link *links = plan->links.items;
    for (uint32_t due = first + 1; due;) {
        planned_link *link = &links[due - 1];
        due = link->next_due;
        link->made = true;
        TD_TRY(make_planned(plan, link));
        for (int end = 0; end < 2; end++) {
            planned_link *next = link->next[end] ? &links[link->next[end] - 1] : NULL;
            if (!next || next->made || --next->awaited) continue;
            next->next_due = due;
            due = link->next[end];
        }
    }
    return TIDE_OK;
}

// Orders that were written by hand may contradict each other. The second round makes what is left of those.
static tide_status spawn_relation(link_plan *plan) {
    TD_TRY(each_listed_link(plan, plan_link));
    if (!plan->links.count) return TIDE_OK;
    TD_TRY(each_listed_link(plan, place_link));
    TD_TRY(chain_links(plan));
    for (int round = 0; round < 2; round++)
        for (uint32_t i = 0; i < plan->links.count; i++)
            if (!plan->links.items[i].made && (round || !plan->links.items[i].awaited)) TD_TRY(make_from(plan, i));
    return TIDE_OK;
}

// The relations go in order of name, which is the order in which their observers hear of them.
tide_status td_spawn_links(const td_link_spawner *spawner) {
    const td_library *library = spawner->library;
    tide_status status = TIDE_OK;
    td_keys relations = {0};
    for (size_t id = 0; spawner->lists.count && id < library->types.count && status == TIDE_OK; id++) {
        const tide_type *then = library->types.items[id], *now = tide_type_get(library->world, (tide_type_id)id);
        if (!then || !then->attributes.relation || !now) continue;
        if (!TD_PUSH(library->heap, relations, (td_key){.text = {now->name, strlen(now->name)}, .key = now}))
            status = TIDE_NO_MEMORY;
    }
    td_keys_sort(&relations);
    for (size_t i = 0; i < relations.count && status == TIDE_OK; i++) {
        link_plan plan = {spawner, library->heap, .relation = relations.items[i].key};
        status = spawn_relation(&plan);
        TD_RELEASE(plan.heap, plan.links);
        TD_RELEASE(plan.heap, plan.places);
        td_lookup_free(plan.heap, &plan.by_ends);
    }
    TD_RELEASE(library->heap, relations);
    return status;
}
