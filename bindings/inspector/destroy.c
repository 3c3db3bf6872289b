// Destroys an entity with all that goes with it, and keeps what it takes to make them again. An id is never used twice,
// so they come back under new ones.
#include "base/hash.h"
#include "links.h"
#include "required.h"
#include "timers.h"
#include "value.h"

#include <stdlib.h>

enum { MAX_REMAINS = 10000, MAX_KEPT_LINKS = 100000, DOOMED_SLOTS = 1 << 15 };

typedef struct remnant {
    tide_entity id, parent;
    tide_entity revived;
    bool disabled;
    size_t name_at; // in `names`; zero for none
    size_t first_component, component_count;
} remnant;

typedef struct remains {
    bool too_many;
    tide_bytes entities;   // remnants
    tide_bytes components; // ti_kept
    tide_bytes names;      // each ends with a zero byte, and so does an empty one at the start
} remains;

static void free_remains(void *data) {
    remains *all = data;
    for (size_t i = 0; i < TI_COUNT(ti_kept, all->components); i++)
        ti_kept_free(&TI_ITEMS(ti_kept, all->components)[i]);
    tide_bytes_free(&all->entities);
    tide_bytes_free(&all->components);
    tide_bytes_free(&all->names);
    free(all);
}

static void remap_remains(void *data, tide_entity_fn visit, void *context) {
    remains *all = data;
    for (size_t i = 0; i < TI_COUNT(remnant, all->entities); i++) {
        remnant *one = &TI_ITEMS(remnant, all->entities)[i];
        one->parent = visit(context, one->parent);
    }
    for (size_t i = 0; i < TI_COUNT(ti_kept, all->components); i++)
        ti_kept_remap(&TI_ITEMS(ti_kept, all->components)[i], visit, context);
}

// The entry for a destruction, as it is put together.
typedef struct reckoning {
    ti_request *request;
    ti_undo *undo;
    remains *all;
    tide_entity *doomed; // a hash set with DOOMED_SLOTS, since cascades may meet and loop
} reckoning;

static tide_entity *doomed_slot(const reckoning *of, tide_entity entity) {
    size_t at = td_hash_mix(0, entity) % DOOMED_SLOTS;
    while (of->doomed[at] && of->doomed[at] != entity) at = (at + 1) % DOOMED_SLOTS;
    return &of->doomed[at];
}

// False if there is no memory, or if there are too many.
static bool list_entity(reckoning *of, tide_entity entity) {
    tide_entity *slot = doomed_slot(of, entity);
    if (*slot) return true;
    *slot = entity;
    remnant one = {.id = entity,
                   .parent = tide_parent(of->request->world, entity),
                   .disabled = tide_disabled_itself(of->request->world, entity)};
    of->all->too_many = TI_COUNT(remnant, of->all->entities) == MAX_REMAINS;
    return !of->all->too_many &&
           ti_append(of->request, &of->all->entities, (tide_string){(const char *)&one, sizeof one});
}

static bool keep_link(reckoning *of, tide_entity source, tide_type_id relation, tide_entity target) {
    of->all->too_many = TI_COUNT(ti_kept_link, of->undo->links) == MAX_KEPT_LINKS;
    return !of->all->too_many && ti_keep_link(of->request, of->undo, source, relation, target);
}

// Lists what goes with an entity, and keeps the links of which it is the source.
static bool list_dependants(reckoning *of, tide_entity entity) {
    const tide_world *world = of->request->world;
    for (tide_entity child = tide_first_child(world, entity); child; child = tide_next_sibling(world, child))
        if (!list_entity(of, child)) return false;
    for (tide_type_id relation = 0; (relation = ti_next_relation(world, relation));) {
        tide_links targets = tide_targets_id(world, entity, relation),
                   sources = tide_sources_id(world, entity, relation);
        for (tide_entity target; (target = tide_links_next(&targets));)
            if (!keep_link(of, entity, relation, target)) return false;
        if (!tide_type_get(world, relation)->attributes.cascade) continue;
        for (tide_entity source; (source = tide_links_next(&sources));)
            if (!list_entity(of, source)) return false;
    }
    return true;
}

static bool keep_links_from_survivors(reckoning *of, tide_entity entity) {
    const tide_world *world = of->request->world;
    for (tide_type_id relation = 0; (relation = ti_next_relation(world, relation));) {
        tide_links sources = tide_sources_id(world, entity, relation);
        for (tide_entity source; (source = tide_links_next(&sources));)
            if (!*doomed_slot(of, source) && !keep_link(of, source, relation, entity)) return false;
    }
    return true;
}

// An event that waits is still sent after its target has gone, so it is not kept, but given the new id.
static bool keep_timers(reckoning *of) {
    tide_bytes list = {0};
    bool done = ti_list_timers(of->request, 0, &list);
    for (size_t i = 0; done && i < TI_COUNT(tide_timer_info, list); i++) {
        const tide_timer_info *timer = &TI_ITEMS(tide_timer_info, list)[i];
        if (timer->kind != TIDE_TIMER_SEND && *doomed_slot(of, timer->entity))
            done = ti_keep_timer(of->request, of->undo, timer);
    }
    tide_bytes_free(&list);
    return done;
}

static bool keep_entity(ti_request *request, remains *all, remnant *one) {
    const char *name = tide_name(request->world, one->id);
    one->name_at = name ? all->names.length : 0;
    if (name && !ti_append(request, &all->names, (tide_string){name, strlen(name) + 1})) return false;
    const tide_type_id *types = tide_inspect(request->world, one->id, &one->component_count);
    one->first_component = TI_COUNT(ti_kept, all->components);
    for (size_t i = 0; i < one->component_count; i++) {
        ti_kept none = {0};
        if (!ti_append(request, &all->components, (tide_string){(const char *)&none, sizeof none}) ||
            !ti_keep(request, &TI_ITEMS(ti_kept, all->components)[one->first_component + i],
                     ti_stored(request->world, one->id, tide_type_get(request->world, types[i]))))
            return false;
    }
    return true;
}

// Pairs of an old id and its new one, sorted by the old.
typedef struct renaming {
    tide_entity (*pairs)[2];
    size_t count;
} renaming;

static int by_old_id(const void *a, const void *b) {
    tide_entity left = *(const tide_entity *)a, right = *(const tide_entity *)b;
    return (left > right) - (left < right);
}

static tide_entity new_id(void *context, tide_entity entity) {
    const renaming *ids = context;
    const tide_entity *pair = bsearch(&entity, ids->pairs, ids->count, sizeof *ids->pairs, by_old_id);
    return pair ? pair[1] : entity;
}

static bool give_components(ti_request *request, const remains *all, const remnant *one, renaming *ids) {
    tide_component *list = calloc(one->component_count + 1, sizeof *list);
    if (!list) return ti_refuse(request, TI_NO_MEMORY, "out of memory");
    size_t count = 0;
    bool done = true;
    for (size_t i = 0; done && i < one->component_count; i++) {
        const ti_kept *kept = &TI_ITEMS(ti_kept, all->components)[one->first_component + i];
        const tide_type *type = tide_type_get(request->world, kept->type->id);
        if (!type) continue;
        void *value = ti_kept_as(request, kept, type);
        if (value) list[count++] = (tide_component){type->id, value};
        done = value && ti_check(request, tide_value_remap(type, value, new_id, ids));
    }
    done = done && ti_set_exactly(request, one->revived, list, count);
    while (count--) tide_value_free(tide_type_get(request->world, list[count].type), (void *)list[count].value);
    free(list);
    return done;
}

static bool rebuild(ti_request *request, ti_undo *undo, renaming *ids) {
    remains *all = undo->data;
    tide_world *world = request->world;
    remnant *entities = TI_ITEMS(remnant, all->entities);
    for (size_t i = 0; i < ids->count; i++) {
        if (!ti_check(request, tide_spawn_many(world, 1, NULL, 0, &entities[i].revived))) return false;
        ids->pairs[i][0] = entities[i].id;
        ids->pairs[i][1] = entities[i].revived;
    }
    qsort(ids->pairs, ids->count, sizeof *ids->pairs, by_old_id);
    for (const remnant *one = entities; one < entities + ids->count; one++) {
        tide_entity parent = new_id(ids, one->parent), sibling = one == entities ? undo->sibling : 0;
        if (one->name_at && !ti_check(request, tide_set_name(world, one->revived, all->names.data + one->name_at)))
            return false;
        if (tide_alive(world, parent) && !ti_set_parent_before(request, one->revived, parent, sibling)) return false;
        if (one->disabled && !ti_check_change(request, tide_disable(world, one->revived))) return false;
    }
    for (size_t i = 0; i < ids->count; i++)
        if (!give_components(request, all, &entities[i], ids)) return false;
    ti_undo_remap(undo, new_id, ids);
    return ti_relink(request, undo) && ti_restart_timers(request, undo) && ti_retarget_events(request, new_id, ids);
}

static bool revive(ti_request *request, const ti_undo *undo) {
    remains *all = undo->data;
    remnant *entities = TI_ITEMS(remnant, all->entities);
    renaming ids = {.count = TI_COUNT(remnant, all->entities)};
    if (all->too_many)
        return ti_refuse(request, TI_CONFLICT, "more than %d entities or %d links went with it", MAX_REMAINS,
                         MAX_KEPT_LINKS);
    if (!(ids.pairs = calloc(ids.count, sizeof *ids.pairs))) return ti_refuse(request, TI_NO_MEMORY, "out of memory");
    ti_undo spent = *undo; // whose links and timers are remapped in place, as the entry is used only once
    bool done = rebuild(request, &spent, &ids);
    if (done) {
        ti_undo_remap_all(request->inspector, new_id, &ids);
        ti_json_entity(&request->reply, "id", entities[0].revived);
    }
    for (size_t i = 0; !done && i < ids.count; i++) (void)tide_destroy(request->world, entities[i].revived);
    free(ids.pairs);
    return done;
}

static bool keep_all(reckoning *of) {
    remains *all = of->all;
    if (!ti_append(of->request, &all->names, (tide_string){"", 1}) || !list_entity(of, of->request->entity))
        return false;
    for (size_t i = 0; i < TI_COUNT(remnant, all->entities); i++)
        if (!list_dependants(of, TI_ITEMS(remnant, all->entities)[i].id)) return false;
    for (size_t i = 0; i < TI_COUNT(remnant, all->entities); i++) {
        remnant *one = &TI_ITEMS(remnant, all->entities)[i];
        if (!keep_links_from_survivors(of, one->id) || !keep_entity(of->request, all, one)) return false;
    }
    return keep_timers(of);
}

void ti_destroy(ti_request *request) {
    ti_undo undo = {
        .revert = revive, .sibling = tide_next_sibling(request->world, request->entity), .remap_data = remap_remains};
    reckoning of = {request, &undo, calloc(1, sizeof(remains)), calloc(DOOMED_SLOTS, sizeof(tide_entity))};
    undo.data = of.all;
    undo.free_data = of.all ? free_remains : NULL;
    char title[TI_TITLE_SIZE];
    ti_entity_title(request->world, request->entity, title);
    if (!of.all || !of.doomed)
        ti_refuse(request, TI_NO_MEMORY, "out of memory");
    else if ((keep_all(&of) || of.all->too_many) &&
             ti_check_change(request, tide_destroy(request->world, request->entity)))
        ti_undo_push(request, &undo, "destroying", title);
    ti_undo_release(&undo);
    free(of.doomed);
}
