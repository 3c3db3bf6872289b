// The table of a world's dormant values, by type and holder. See dormant.h.
#include "world/dormant.h"

#include "world/world.h"

static void free_type(td_heap *heap, td_dormant_type *type) {
    for (size_t holder = 0; holder < TD_HOLDERS; holder++) td_dormancy_free(heap, &type->held[holder]);
}

void td_dormant_free(td_heap *heap, td_dormant *dormant) {
    if (!dormant) return;
    for (size_t i = 0; i < dormant->types.count; i++) free_type(heap, &dormant->types.items[i]);
    TD_RELEASE(heap, dormant->types);
    td_free(heap, dormant, sizeof *dormant);
}

static td_dormant_type *find(const td_dormant *dormant, tide_type_id type) {
    for (size_t i = 0; dormant && i < dormant->types.count; i++)
        if (dormant->types.items[i].id == type) return &dormant->types.items[i];
    return NULL;
}

td_dormancy *td_dormant_of(td_heap *heap, td_dormant *dormant, tide_type_id type, td_holder holder) {
    if (!find(dormant, type) && !TD_PUSH(heap, dormant->types, (td_dormant_type){.id = type})) return NULL;
    return &find(dormant, type)->held[holder];
}

static tide_status fill_fork(td_heap *heap, td_dormant *fork, const td_dormant *original) {
    for (size_t i = 0; i < original->types.count; i++) {
        const td_dormant_type *type = &original->types.items[i];
        if (!TD_PUSH(heap, fork->types, (td_dormant_type){.id = type->id})) return TIDE_NO_MEMORY;
        for (size_t holder = 0; holder < TD_HOLDERS; holder++)
            TD_TRY(td_dormancy_fork(heap, &fork->types.items[i].held[holder], &type->held[holder]));
    }
    return TIDE_OK;
}

tide_status td_dormant_fork(td_heap *heap, const td_dormant *original, td_dormant **out) {
    td_dormant *fork = td_alloc(heap, sizeof *fork);
    if (!fork) return TIDE_NO_MEMORY;
    *fork = (td_dormant){.stamp = original ? original->stamp : 1};
    tide_status status = original ? fill_fork(heap, fork, original) : TIDE_OK;
    if (status == TIDE_OK)
        *out = fork;
    else
        td_dormant_free(heap, fork);
    return status;
}

// Whether anything is left.
static bool prune(td_heap *heap, td_dormant *dormant) {
    size_t kept = 0;
    for (size_t i = 0; i < dormant->types.count; i++) {
        td_dormant_type *type = &dormant->types.items[i];
        size_t columns = 0;
        for (td_dormancy *held = type->held; held < type->held + TD_HOLDERS; held++) {
            for (size_t j = held->columns.count; j-- > 0;)
                if (!held->columns.items[j]->records.count) td_dormancy_remove(heap, held, held->columns.items[j]);
            columns += held->columns.count;
        }
        if (columns)
            dormant->types.items[kept++] = *type;
        else
            free_type(heap, type);
    }
    dormant->types.count = kept;
    return kept > 0;
}

void td_dormant_install(tide_world *world, td_dormant *dormant) {
    td_dormant_free(&world->heap, world->dormant);
    world->dormant = dormant && prune(&world->heap, dormant) ? dormant : NULL;
    if (!world->dormant) td_dormant_free(&world->heap, dormant);
}

void td_dormant_forget(tide_world *world, tide_type_id type, tide_entity entity) {
    td_dormant_type *found = find(world->dormant, type);
    if (!found) return;
    td_dormancy_forget(&found->held[entity ? TD_HOLDER_POOL : TD_HOLDER_RESOURCE], entity ? entity : TD_RESOURCE_OWNER,
                       world->dormant->stamp);
}

void td_dormant_forget_link(tide_world *world, tide_type_id relation, uint32_t row) {
    td_dormant_type *found = find(world->dormant, relation);
    if (found) td_dormancy_forget(&found->held[TD_HOLDER_LINKS], row, world->dormant->stamp);
}

void td_dormant_forget_type(tide_world *world, tide_type_id type) {
    td_dormant_type *found = find(world->dormant, type);
    if (found) free_type(&world->heap, found);
}

void td_dormant_recall(td_dormant *dormant) {
    for (size_t i = 0; i < dormant->types.count; i++)
        for (size_t holder = 0; holder < TD_HOLDERS; holder++)
            td_dormancy_recall(&dormant->types.items[i].held[holder], dormant->stamp);
}
