// Entities are changed through the public calls, so observers hear of it, and may destroy any of them meanwhile.
#include "scene/update.h"

#include "reflect/value.h"
#include "scene/match.h"
#include "scene/spawn.h"
#include "world/links.h"

static tide_status match_members(td_revision *r, const td_scene *old, const td_scene *now, uint32_t old_first,
                                 uint32_t new_first, bool as_prefab) {
    if (old == now) {
        for (uint32_t i = 0; i < old->size; i++) r->old_to_new[old_first + i] = new_first + i + 1;
        return TIDE_OK;
    }
    size_t size = old->nodes.count * sizeof(uint32_t);
    uint32_t *old_to_new = td_alloc(r->library->heap, size);
    tide_status status =
        old_to_new ? td_match_nodes(r->library->heap, old, now, as_prefab, old_to_new) : TIDE_NO_MEMORY;
    for (size_t i = 0; status == TIDE_OK && i < old->nodes.count; i++) {
        const td_scene_node *a = &old->nodes.items[i], *b = old_to_new[i] ? &now->nodes.items[old_to_new[i] - 1] : NULL;
        if (b && a->prefab && b->prefab)
            status = match_members(r, a->prefab, b->prefab, old_first + a->first, new_first + b->first, true);
        else if (b)
            r->old_to_new[old_first + a->first] = new_first + b->first + 1;
    }
    td_free(r->library->heap, old_to_new, size);
    return status;
}

static tide_status order_members(td_revision *r) {
    uint32_t *old_order = td_library_alloc(r->library, r->old->size, sizeof *old_order);
    r->turns = td_library_alloc(r->library, r->old->size, sizeof *r->turns);
    r->order = td_library_alloc(r->library, r->now->size, sizeof *r->order);
    if (!old_order || !r->turns || !r->order) return TIDE_NO_MEMORY;
    TD_TRY(td_scene_sibling_order(r->library->heap, r->old, r->had, old_order));
    for (uint32_t i = 0; i < r->old->size; i++) r->turns[old_order[i]] = i;
    return td_scene_sibling_order(r->library->heap, r->now, r->has, r->order);
}

tide_status td_revision_match(td_revision *revision) {
    td_revision *r = revision;
    r->old_to_new = td_library_alloc(r->library, r->old->size, sizeof *r->old_to_new);
    r->new_to_old = td_library_alloc(r->library, r->now->size, sizeof *r->new_to_old);
    r->had = td_library_alloc(r->library, r->old->size, sizeof *r->had);
    r->has = td_library_alloc(r->library, r->now->size, sizeof *r->has);
    if (!r->old_to_new || !r->new_to_old || !r->had || !r->has) return TIDE_NO_MEMORY;
    TD_TRY(td_scene_presence(r->library->heap, r->old, r->had));
    TD_TRY(td_scene_presence(r->library->heap, r->now, r->has));
    TD_TRY(order_members(r));
    TD_TRY(match_members(r, r->old, r->now, 0, 0, r->as_prefab));
    // The game holds an instance by its first entity, even if that has become an instance of another prefab.
    if (r->as_prefab) r->old_to_new[0] = 1;
    for (uint32_t i = 0; i < r->old->size; i++) {
        uint32_t in_new = r->old_to_new[i];
        if (in_new && r->had[i] && r->has[in_new - 1] && !r->new_to_old[in_new - 1])
            r->new_to_old[in_new - 1] = i + 1;
        else
            r->old_to_new[i] = 0;
    }
    return TIDE_OK;
}

tide_status td_origin_give(tide_world *world, tide_entity entity, td_origin origin) {
    TD_TRY(td_before_change(world));
    td_record *record = td_record_of(&world->state.entities, entity);
    if (!record) return TIDE_OK;
    record->stamp |= TD_EXTRA;
    return td_origin_set(&world->heap, &world->state.origins, td_slot(entity), origin);
}

// One of the two texts, and the entities that its members are.
typedef struct side {
    const td_scene *scene;
    const tide_entity *entities;
    td_member member;
    uint32_t shift; // of the links being remapped
} side;

typedef struct updater {
    const td_revision *revision;
    tide_world *world;
    side old, now;
    TD_ARRAY(tide_component) values;   // that one entity is to be given; owned
    TD_ARRAY(const tide_type *) types; // of those; retained, as an observer may declare them again
    bool failed;                       // an observer has
} updater;

static tide_status heard(updater *u, tide_status status) {
    u->failed |= status == TIDE_FAILED;
    return status == TIDE_FAILED || status == TIDE_ABSENT ? TIDE_OK : status;
}

static tide_entity member_entity(const side *of, uint32_t number) { return number ? of->entities[number - 1] : 0; }

static tide_entity to_entity(void *context, tide_entity link) {
    const side *of = context;
    return link < TD_LINK ? link : of->entities[link - TD_LINK + of->shift];
}

static tide_status make_value(const updater *u, side *of, const td_piece *piece, td_spare *out) {
    const tide_type *type = tide_type_get(u->world, piece->authored->type);
    TD_TRY(td_spare_open(out, type));
    tide_status status = td_authored_copy(u->revision->library, piece->authored, out->value);
    if (status != TIDE_OK) {
        td_spare_close(out);
        return status;
    }
    of->shift = piece->shift;
    if (type->has_entities) status = tide_value_remap(type, out->value, to_entity, of);
    if (status != TIDE_OK) td_spare_destroy(out);
    return status;
}

// A link to a dead entity is as good as none.
static bool same_value(const updater *u, const tide_type *type, const void *a, const void *b) {
    if (type->kind != TIDE_ENTITY) return td_value_same_default(type, a, b);
    tide_entity x = *(const tide_entity *)a, y = *(const tide_entity *)b;
    return x == y || (!tide_alive(u->world, x) && !tide_alive(u->world, y));
}

// Gives `live` the new value of each field that still has the old one, by swapping it with `now`. Sets `*any` if so.
static tide_status take_fields(const updater *u, const tide_type *type, char *live, const char *old, char *now,
                               bool *any) {
    if (type->kind == TIDE_KIND_STRUCT && !type->proxy && !type->hooks.equal) {
        for (size_t i = 0; i < type->field_count; i++) {
            size_t at = type->fields[i].offset;
            TD_TRY(take_fields(u, type->fields[i].type, live + at, old + at, now + at, any));
        }
        return TIDE_OK;
    }
    if (same_value(u, type, old, now) || !same_value(u, type, live, old)) return TIDE_OK;
    td_spare between;
    TD_TRY(td_spare_open(&between, type));
    tide_value_move(type, between.value, live);
    tide_value_move(type, live, now);
    tide_value_move(type, now, between.value);
    td_spare_close(&between);
    *any = true;
    return TIDE_OK;
}

static tide_status queue_value(updater *u, const tide_type *type, const void *from, void **out) {
    td_heap *heap = &u->world->heap;
    if (!TD_RESERVE(heap, u->values, u->values.count + 1) || !TD_RESERVE(heap, u->types, u->types.count + 1))
        return TIDE_NO_MEMORY;
    TD_TRY(td_value_new(type, from, out));
    u->values.items[u->values.count++] = (tide_component){type->id, *out};
    u->types.items[u->types.count++] = td_type_retain(type);
    return TIDE_OK;
}

static void drop_value(updater *u) {
    const tide_type *type = u->types.items[--u->types.count];
    tide_value_free(type, (void *)u->values.items[--u->values.count].value);
    td_type_release(type);
}

// A component that came because another requires it, and that still has its default, is not the game's own.
static tide_status is_as_required(updater *u, tide_entity entity, const tide_type *type, const void *live,
                                  bool *untouched) {
    *untouched = false;
    if (entity && live) TD_TRY(td_member_implies(u->world, &u->old.member, 0, type->id, untouched));
    *untouched = *untouched && same_value(u, type, live, td_type_default(type));
    return TIDE_OK;
}

// A component that the game has removed stays away, and one that it has added keeps its values.
static tide_status revise_value(updater *u, const td_piece *piece, const void *live) {
    const td_piece *was = td_member_piece(&u->old.member, piece->authored->type);
    if (!was != !live || !tide_type_get(u->world, piece->authored->type)) return TIDE_OK;
    td_spare old, now;
    void *value = NULL;
    TD_TRY(make_value(u, &u->now, piece, &now));
    tide_status status = queue_value(u, now.type, live ? live : now.value, &value);
    if (status == TIDE_OK && was && (status = make_value(u, &u->old, was, &old)) == TIDE_OK) {
        bool any = false;
        status = take_fields(u, now.type, value, old.value, now.value, &any);
        if (!any) drop_value(u);
        td_spare_destroy(&old);
    }
    td_spare_destroy(&now);
    return status;
}

// A component that the text has lost goes, unless the game has changed it.
static tide_status is_lost(updater *u, const td_piece *was, const void *live, bool *lost) {
    td_spare old;
    *lost = false;
    if (!live || td_member_piece(&u->now.member, was->authored->type)) return TIDE_OK;
    TD_TRY(make_value(u, &u->old, was, &old));
    *lost = same_value(u, old.type, live, old.value);
    td_spare_destroy(&old);
    return TIDE_OK;
}

static const void *value_of(const updater *u, tide_entity entity, const td_piece *piece) {
    return entity ? tide_get_id(u->world, entity, piece->authored->type)
                  : tide_get_resource_id(u->world, piece->authored->type);
}

// Updates an entity's components, or the resources if `entity` is zero. A resource that still has its default value
// counts as missing, so that the new text can set it.
static tide_status revise_components(updater *u, tide_entity entity) {
    for (size_t i = 0; i < u->now.member.pieces.count; i++) {
        const td_piece *piece = &u->now.member.pieces.items[i];
        if (td_authored_is_links(u->revision->library, piece->authored)) continue;
        const void *live = value_of(u, entity, piece);
        const tide_type *type = tide_type_get(u->world, piece->authored->type);
        if (!entity && live && !td_member_piece(&u->old.member, type->id) &&
            same_value(u, type, live, td_type_default(type)))
            live = NULL;
        bool untouched = false;
        TD_TRY(is_as_required(u, entity, type, live, &untouched));
        TD_TRY(revise_value(u, piece, untouched ? NULL : live));
    }
    if (entity && u->values.count) TD_TRY(heard(u, tide_set_many(u->world, entity, u->values.items, u->values.count)));
    for (size_t i = 0; !entity && i < u->values.count; i++)
        TD_TRY(tide_set_resource_id(u->world, u->values.items[i].type, u->values.items[i].value));
    while (u->values.count) drop_value(u);
    for (size_t i = 0; entity && i < u->old.member.pieces.count; i++) {
        const td_piece *was = &u->old.member.pieces.items[i];
        bool lost = false;
        TD_TRY(is_lost(u, was, value_of(u, entity, was), &lost));
        bool required = false;
        if (lost) TD_TRY(td_member_implies(u->world, &u->now.member, entity, was->authored->type, &required));
        if (required) TD_TRY(heard(u, tide_set_id(u->world, entity, was->authored->type, NULL)));
        if (lost && !required) TD_TRY(heard(u, tide_remove_id(u->world, entity, was->authored->type)));
    }
    return TIDE_OK;
}

// Describes a member in both texts. If it is new, its old description is empty.
static tide_status describe(updater *u, uint32_t index) {
    uint32_t in_old = u->revision->new_to_old[index];
    u->old.member.pieces.count = u->old.member.parent = 0;
    u->old.member.name = NULL;
    u->old.member.disabled = false;
    if (in_old) TD_TRY(td_scene_member(&u->world->heap, u->old.scene, in_old - 1, &u->old.member));
    return td_scene_member(&u->world->heap, u->now.scene, index, &u->now.member);
}

// Spawns the new members, except those whose parent or instance the game has destroyed.
static tide_status spawn_new(updater *u, tide_entity *after) {
    const td_revision *r = u->revision;
    for (uint32_t i = 0; i < r->now->size; i++) after[i] = r->new_to_old[i] ? u->old.entities[r->new_to_old[i] - 1] : 0;
    for (uint32_t i = 0; i < r->now->size; i++) {
        if (r->new_to_old[i] || !r->has[i]) continue;
        TD_TRY(describe(u, i));
        const td_scene_node *node = u->now.member.instance;
        uint32_t parent = u->now.member.parent;
        bool parent_known = parent && r->has[parent - 1] && (parent <= i || r->new_to_old[parent - 1]);
        if (parent_known && !tide_alive(u->world, after[parent - 1])) continue;
        if (!r->as_prefab && node && node->first != i && !tide_alive(u->world, after[node->first])) continue;
        if (!(after[i] = tide_spawn(u->world))) return TIDE_NO_MEMORY;
    }
    return TIDE_OK;
}

static bool is_within(const tide_world *world, tide_entity entity, tide_entity top) {
    if (!tide_first_child(world, top)) return entity == top;
    while (entity && entity != top) entity = tide_parent(world, entity);
    return entity != 0;
}

// Tracks the children of one parent while they are put in their new order.
typedef struct family {
    uint32_t last;  // the old sibling index of the latest child
    bool disturbed; // a child has moved to the end, so all that follow it must too
} family;

static tide_status revise_parent(updater *u, uint32_t index, family *families) {
    tide_entity entity = u->now.entities[index], parent = member_entity(&u->now, u->now.member.parent);
    tide_entity present = tide_parent(u->world, entity);
    uint32_t in_old = u->revision->new_to_old[index], turn = in_old ? u->revision->turns[in_old - 1] : 0;
    if (present != member_entity(&u->old, u->old.member.parent)) return TIDE_OK;
    bool is_root = !u->now.member.parent || !u->revision->has[u->now.member.parent - 1];
    if (!parent) return present && is_root ? heard(u, tide_set_parent(u->world, entity, 0)) : TIDE_OK;
    if (!tide_alive(u->world, parent) || (present != parent && is_within(u->world, parent, entity))) return TIDE_OK;
    family *siblings = &families[u->now.member.parent - 1];
    siblings->disturbed |= present != parent || turn < siblings->last;
    siblings->last = turn;
    return siblings->disturbed ? heard(u, tide_set_parent(u->world, entity, parent)) : TIDE_OK;
}

static tide_status revise_origin(updater *u, uint32_t index) {
    const td_scene_node *node = u->now.member.instance;
    const td_scene *prefab = u->revision->as_prefab ? u->now.scene : node ? node->prefab : NULL;
    uint32_t first = u->revision->as_prefab || !node ? 0 : node->first;
    if (!prefab) return TIDE_OK;
    td_origin origin = {prefab->path, u->now.entities[first], index - first, prefab->digest};
    return td_origin_give(u->world, u->now.entities[index], origin);
}

// Two rounds let a member take as its parent one that was beneath it, once that has moved away.
static tide_status revise_tree(updater *u, family *families) {
    for (uint32_t turn = 0; turn < u->now.scene->size; turn++) {
        uint32_t i = u->revision->order[turn];
        tide_entity entity = u->now.entities[i];
        if (!tide_alive(u->world, entity)) continue;
        TD_TRY(describe(u, i));
        TD_TRY(revise_origin(u, i));
        const char *name = u->now.member.name, *old_name = u->old.member.name;
        if (!td_same_name(name, old_name) && td_same_name(tide_name(u->world, entity), old_name))
            TD_TRY(tide_set_name(u->world, entity, name));
        if (u->now.member.disabled != u->old.member.disabled)
            TD_TRY(heard(u, (u->now.member.disabled ? tide_disable : tide_enable)(u->world, entity)));
        if (tide_alive(u->world, entity)) TD_TRY(revise_parent(u, i, families));
    }
    for (uint32_t i = 0; i < u->now.scene->size; i++) {
        if (!tide_alive(u->world, u->now.entities[i])) continue;
        TD_TRY(describe(u, i));
        if (tide_parent(u->world, u->now.entities[i]) != member_entity(&u->now, u->now.member.parent))
            TD_TRY(revise_parent(u, i, families));
    }
    return TIDE_OK;
}

// The links that one text lists for an entity, without the placeholders, and found by their targets.
typedef struct link_side {
    side *of;
    const td_piece *piece; // NULL if it lists none
    const td_authored_link *links;
    size_t count;
    td_lookup by_target; // a link plus one
} link_side;

typedef struct link_revision {
    tide_entity entity;
    const tide_type *relation;
    link_side old, now;
} link_revision;

// Zero for a placeholder.
static tide_entity listed_target(const link_side *s, size_t index) {
    return s->links[index].placeholder ? 0 : s->of->entities[s->links[index].other + s->piece->shift];
}

static tide_status open_link_side(const updater *u, link_side *s, tide_type_id relation) {
    s->piece = td_member_piece(&s->of->member, relation);
    if (!s->piece || !td_authored_is_links(u->revision->library, s->piece->authored)) return TIDE_OK;
    const td_authored_links *list = s->piece->authored->value;
    s->links = list->items;
    s->count = list->count;
    for (uint32_t i = 0; i < s->count; i++)
        if (listed_target(s, i)) TD_TRY(td_lookup_insert(&u->world->heap, &s->by_target, listed_target(s, i), i + 1));
    return TIDE_OK;
}

// The index of the link to this target plus one, or zero.
static uint32_t listed_number(const link_side *s, tide_entity target) {
    size_t cursor = 0;
    uint32_t number = 0;
    while ((number = td_lookup_next(&s->by_target, target, &cursor)) != 0 && listed_target(s, number - 1) != target) {}
    return number;
}

static tide_status make_link_value(const updater *u, const link_side *s, size_t index, td_spare *out) {
    return make_value(u, s->of, &(td_piece){&s->links[index].value, s->piece->shift}, out);
}

// Whether the new text only leads an exclusive link elsewhere, which is then done in one step.
static bool is_redirected(const link_revision *r) {
    return r->relation->attributes.exclusive && !r->relation->attributes.symmetric && r->now.by_target.count;
}

// A link that the text has lost goes, unless the game has changed its value.
static tide_status drop_lost_links(updater *u, const link_revision *r) {
    for (size_t i = 0; i < r->old.count && !is_redirected(r); i++) {
        tide_entity target = listed_target(&r->old, i);
        const void *live = tide_linked_id(u->world, r->entity, r->relation->id, target);
        if (!live || listed_number(&r->now, target)) continue;
        td_spare old;
        TD_TRY(make_link_value(u, &r->old, i, &old));
        bool lost = same_value(u, old.type, live, old.value);
        td_spare_destroy(&old);
        if (lost) TD_TRY(heard(u, tide_unlink_id(u->world, r->entity, r->relation->id, target)));
    }
    return TIDE_OK;
}

// An exclusive link is made only where it displaces nothing that the game has linked, or unlinked.
static bool may_add_link(const updater *u, const link_revision *r, tide_entity target) {
    const tide_attributes *options = &r->relation->attributes;
    tide_entity present = tide_target_id(u->world, r->entity, r->relation->id);
    if (!tide_alive(u->world, r->entity) || !tide_alive(u->world, target)) return false;
    if (!options->exclusive) return true;
    if (options->symmetric) return !present && !tide_target_id(u->world, target, r->relation->id);
    tide_entity old = r->old.count ? listed_target(&r->old, 0) : 0;
    return present == (tide_alive(u->world, old) ? old : 0);
}

// Gives a link that both texts list the new value of each field that still has the old one.
static tide_status revise_link_value(updater *u, const link_revision *r, size_t in_old, td_spare *now,
                                     tide_entity target) {
    td_spare old, value;
    bool any = false;
    TD_TRY(make_link_value(u, &r->old, in_old, &old));
    tide_status status = td_spare_make(&value, old.type, tide_linked_id(u->world, r->entity, old.type->id, target));
    if (status == TIDE_OK) {
        status = take_fields(u, old.type, value.value, old.value, now->value, &any);
        if (status == TIDE_OK && any)
            status = heard(u, tide_link_id(u->world, r->entity, old.type->id, target, value.value));
        td_spare_destroy(&value);
    }
    td_spare_destroy(&old);
    return status;
}

// Whether the game has left the targets from the old text in that text's order.
static bool has_listed_order(const updater *u, const link_revision *r) {
    uint32_t last = 0;
    tide_links links = tide_targets_id(u->world, r->entity, r->relation->id);
    for (tide_entity target; (target = tide_links_next(&links)) != 0;) {
        uint32_t number = listed_number(&r->old, target);
        if (number && number < last) return false;
        if (number) last = number;
    }
    return true;
}

// A link that the game has removed stays away, and one that it has made keeps its value. Once a link has joined the
// end of the entity's targets, those that the text lists after it must too.
static tide_status take_listed_links(updater *u, const link_revision *r) {
    bool follows_order = has_listed_order(u, r), disturbed = false;
    uint32_t last = 0;
    for (size_t i = 0; i < r->now.count; i++) {
        tide_entity target = listed_target(&r->now, i);
        uint32_t in_old = target ? listed_number(&r->old, target) : 0;
        bool live = tide_linked_id(u->world, r->entity, r->relation->id, target);
        if (live != (in_old != 0) || (!live && !may_add_link(u, r, target))) continue;
        disturbed |= in_old <= last;
        last = in_old;
        if (live && disturbed && follows_order) TD_TRY(td_link_move_last(u->world, r->entity, r->relation->id, target));
        td_spare now;
        TD_TRY(make_link_value(u, &r->now, i, &now));
        tide_status status = live ? revise_link_value(u, r, in_old - 1, &now, target)
                                  : heard(u, tide_link_id(u->world, r->entity, r->relation->id, target, now.value));
        td_spare_destroy(&now);
        TD_TRY(status);
    }
    return TIDE_OK;
}

typedef tide_status link_reviser(updater *u, const link_revision *r);

static tide_status revise_relation(updater *u, tide_entity entity, const td_piece *piece, link_reviser *revise) {
    if (!td_authored_is_links(u->revision->library, piece->authored)) return TIDE_OK;
    link_revision r = {
        entity, u->revision->library->types.items[piece->authored->type], {.of = &u->old}, {.of = &u->now}};
    tide_status status = open_link_side(u, &r.old, r.relation->id);
    if (status == TIDE_OK) status = open_link_side(u, &r.now, r.relation->id);
    if (status == TIDE_OK) status = revise(u, &r);
    td_lookup_free(&u->world->heap, &r.old.by_target);
    td_lookup_free(&u->world->heap, &r.now.by_target);
    return status;
}

static bool lists_links(const td_library *library) {
    for (size_t id = 0; id < library->types.count; id++)
        if (library->types.items[id] && library->types.items[id]->attributes.relation) return true;
    return false;
}

// Calls `revise` for each member, and each relation that either text lists for it.
static tide_status revise_relations(updater *u, link_reviser *revise) {
    for (uint32_t i = lists_links(u->revision->library) ? 0 : u->now.scene->size; i < u->now.scene->size; i++) {
        tide_entity entity = u->now.entities[i];
        if (!tide_alive(u->world, entity)) continue;
        TD_TRY(describe(u, i));
        const td_member *old = &u->old.member, *now = &u->now.member;
        for (size_t k = 0; k < now->pieces.count; k++)
            TD_TRY(revise_relation(u, entity, &now->pieces.items[k], revise));
        for (size_t k = 0; k < old->pieces.count; k++)
            if (!td_member_piece(now, old->pieces.items[k].authored->type))
                TD_TRY(revise_relation(u, entity, &old->pieces.items[k], revise));
    }
    return TIDE_OK;
}

// Destroys the members that the new text lacks. Their remaining children first move up to the grandparent.
static tide_status destroy_lost(updater *u) {
    for (uint32_t i = u->old.scene->size; i--;) {
        tide_entity entity = u->old.entities[i];
        if (u->revision->old_to_new[i] || !tide_alive(u->world, entity)) continue;
        for (tide_entity child = 0; (child = tide_first_child(u->world, entity)) != 0;)
            TD_TRY(heard(u, tide_set_parent(u->world, child, tide_parent(u->world, entity))));
        TD_TRY(heard(u, tide_destroy(u->world, entity)));
    }
    return TIDE_OK;
}

static tide_status list_resources(td_heap *heap, side *of) {
    of->member.pieces.count = 0;
    for (size_t i = 0; i < of->scene->resources.count; i++)
        if (!TD_PUSH(heap, of->member.pieces, (td_piece){&of->scene->resources.items[i], 0})) return TIDE_NO_MEMORY;
    return TIDE_OK;
}

static tide_status apply(updater *u, tide_entity *after, family *families) {
    TD_TRY(spawn_new(u, after));
    TD_TRY(revise_tree(u, families));
    TD_TRY(revise_relations(u, drop_lost_links));
    TD_TRY(revise_relations(u, take_listed_links));
    for (uint32_t i = 0; i < u->now.scene->size; i++) {
        if (!tide_alive(u->world, after[i])) continue;
        TD_TRY(describe(u, i));
        TD_TRY(revise_components(u, after[i]));
    }
    if (!u->revision->as_prefab) {
        TD_TRY(list_resources(&u->world->heap, &u->old));
        TD_TRY(list_resources(&u->world->heap, &u->now));
        TD_TRY(revise_components(u, 0));
    }
    return destroy_lost(u);
}

tide_status td_revision_apply(const td_revision *revision, const tide_entity *before, tide_entity *after) {
    td_heap *heap = revision->library->heap;
    updater u = {revision, revision->library->world, .old = {.scene = revision->old, .entities = before},
                 .now = {.scene = revision->now, .entities = after}};
    size_t size = revision->now->size * sizeof(family);
    family *families = td_alloc_zero(heap, size);
    tide_status status = families ? apply(&u, after, families) : TIDE_NO_MEMORY;
    while (u.values.count) drop_value(&u);
    TD_RELEASE(heap, u.values);
    TD_RELEASE(heap, u.types);
    TD_RELEASE(heap, u.old.member.pieces);
    TD_RELEASE(heap, u.now.member.pieces);
    td_free(heap, families, size);
    return status == TIDE_OK && u.failed ? TIDE_FAILED : status;
}
