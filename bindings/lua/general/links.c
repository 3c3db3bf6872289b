// The world's methods for links. A `for` over targets or sources needs no iterator: its place in the program keeps the
// list of other ends, and its turns give virtual references.
#include "ref/ref.h"
#include "translator.h"

// The relation that ecs.ChildOf, a handle or a name gives, or NULL.
static const tide_type *relation_in(tlg_translator *t, tlg_value *value) {
    const tide_type *type = tlg_type_in(t, value);
    return type && type->attributes.relation ? type : NULL;
}

// Takes the entity and the relation of a call that has from `least` to `most` arguments, and the other end if it has
// one.
static const tide_type *link_call(tlg_translator *t, tlg_value *arguments, int count, int least, int most,
                                  tlg_value ends[2]) {
    if (!tlg_is_method(t, arguments, count, least, most)) return NULL;
    ends[0] = tlg_entity_in(t, &arguments[1]);
    ends[1] = count > 3 ? tlg_entity_in(t, &arguments[3]) : tlg_int(t, 0);
    return ends[0].kind == TLG_INT && ends[1].kind == TLG_INT ? relation_in(t, &arguments[2]) : NULL;
}

tlg_value tlg_link(tlg_translator *t, const tide_type *relation, tlg_value source, tlg_value target) {
    if (!relation->field_count) return TLG_IS(TLG_TRUE);
    tlg_value made = tlg_new_reference(t, TLG_LINK, relation->id, source, false);
    t->s.virtuals[made.word].parts[TLG_KEY] = target;
    return made;
}

bool tlg_find_link(tlg_program *p, const tlg_step *step) {
    const void *value = tide_linked_id(p->core, p->words[step->a].u, (tide_type_id)step->n, p->words[step->b].u);
    if (value) p->words[step->d].p = (char *)value;
    return value;
}

TLG_BUILTIN(translate_linked) {
    tlg_value ends[2], address;
    const tide_type *type = link_call(t, arguments, count, 3, 3, ends);
    if (!type) return false;
    tlg_check_addresses(t);
    tlg_step find = {TLG_HELP, .a = ends[0].word, .b = ends[1].word, .n = (int32_t)type->id,
                     .as.helper = tlg_find_link};
    tlg_or_give(t, tlg_emit_value(t, find, TLG_POINTER, &address), TLG_IS(TLG_NIL));
    tlg_value link = tlg_link(t, type, ends[0], ends[1]);
    if (type->field_count) t->s.virtuals[link.word].parts[TLG_ADDRESS] = address;
    return tlg_give(t, link);
}

// Gives the other end of one of `entity`'s links, and the link's value.
static bool give_other_end(tlg_translator *t, const tide_type *type, bool of_sources, tlg_value entity,
                           tlg_value other) {
    tlg_value value = tlg_link(t, type, of_sources ? other : entity, of_sources ? entity : other);
    return tlg_give_all(t, (tlg_value[]){other, value}, 2);
}

// Each of these two fails if there is none.
static bool find_target(tlg_program *p, const tlg_step *step) {
    return (p->words[step->d].u = tide_target_id(p->core, p->words[step->a].u, (tide_type_id)step->n));
}

static bool find_source(tlg_program *p, const tlg_step *step) {
    return (p->words[step->d].u = tide_source_id(p->core, p->words[step->a].u, (tide_type_id)step->n));
}

// With the variant, `source`.
TLG_BUILTIN(translate_target) {
    tlg_value ends[2], other;
    const tide_type *type = link_call(t, arguments, count, 2, 2, ends);
    if (!type) return false;
    tlg_step find = {TLG_HELP, .a = ends[0].word, .n = (int32_t)type->id,
                     .as.helper = variant ? find_source : find_target};
    tlg_or_give(t, tlg_emit_value(t, find, TLG_INT, &other), TLG_IS(TLG_NIL));
    return give_other_end(t, type, variant, ends[0], other);
}

static bool find_owner(tlg_program *p, const tlg_step *step) {
    (void)find_target(p, step);
    return true;
}

tlg_value tlg_owner(tlg_translator *t, tide_type_id via, tlg_value entity) {
    if (via)
        tlg_emit_value(t, (tlg_step){TLG_HELP, .a = entity.word, .n = (int32_t)via, .as.helper = find_owner}, TLG_INT,
                       &entity);
    return entity;
}

// One place in a program runs one loop at a time, so the list can be its own.
typedef struct link_listing {
    tide_type_id relation;
    bool of_sources;
    tide_entity *others; // in the program's arena, which keeps the shorter ones that it has outgrown
    size_t count, capacity;
    uint64_t structure; // as of the list
} link_listing;

enum { LISTED_ENTITY, LISTED_POSITION };

static bool list_other_ends(tlg_program *p, const tlg_step *step) {
    link_listing *list = step->data;
    tide_links links =
        (list->of_sources ? tide_sources_id : tide_targets_id)(p->core, p->words[step->a].u, list->relation);
    if (links.count > list->capacity) {
        tide_entity *others = td_arena_alloc(&p->lasting, 2 * links.count * sizeof *others, _Alignof(tide_entity));
        if (!others) return false;
        list->others = others;
        list->capacity = 2 * links.count;
    }
    list->count = links.count;
    for (size_t i = 0; i < list->count; i++) list->others[i] = tide_links_next(&links);
    list->structure = p->counters->structure;
    p->words[step->d].u = 0;
    return true;
}

// With the variant, `sources`.
TLG_BUILTIN(translate_targets) {
    tlg_value ends[2], position;
    const tide_type *type = tlg_begins_loop(t) ? link_call(t, arguments, count, 2, 2, ends) : NULL;
    if (!type || t->s.virtual_count >= TLG_MANY_VIRTUALS) return false;
    const void *place = tlg_here(t)->site;
    int which = -1 - tlg_here(t)->pc; // a walk of a map at this instruction has the position itself
    if (!tlg_find_made(t, place, which)) {
        lua_newtable(t->L);
        tlg_keep_made(t, place, which);
    }
    lua_Integer key = (lua_Integer)type->id * 2 + variant;
    if (lua_rawgeti(t->L, -1, key) == LUA_TNIL) {
        link_listing *made = TL_TAKE(t->L, &t->p->lasting, link_listing, 1);
        *made = (link_listing){.relation = (tide_type_id)(key / 2), .of_sources = variant};
        lua_pushlightuserdata(t->L, made);
        lua_replace(t->L, -2);
        lua_pushvalue(t->L, -1);
        lua_rawseti(t->L, -3, key);
    }
    link_listing *list = lua_touserdata(t->L, -1);
    lua_pop(t->L, 2);
    tlg_step step = {TLG_HELP, .a = ends[0].word, .data = list, .as.helper = list_other_ends};
    tlg_or_generic(t, tlg_emit_value(t, step, TLG_INT, &position));
    tlg_value made = tlg_new_virtual(t, TLG_LINK_LOOP, 2);
    tlg_virtual *loop = &t->s.virtuals[made.word];
    loop->about = list;
    loop->parts[LISTED_ENTITY] = ends[0];
    loop->parts[LISTED_POSITION] = position;
    return tlg_give(t, made);
}

static bool next_other_end(tlg_program *p, const tlg_step *step) {
    const link_listing *list = step->data;
    tide_entity entity = p->words[step->a].u;
    for (lua_Unsigned *position = &p->words[step->b].u; *position < list->count;) {
        tide_entity other = list->others[(*position)++];
        if (list->structure != p->counters->structure &&
            !tide_linked_id(p->core, list->of_sources ? other : entity, list->relation,
                            list->of_sources ? entity : other))
            continue;
        p->words[step->d].u = other;
        return true;
    }
    return false;
}

bool tlg_next_link(tlg_translator *t, const tlg_virtual *loop) {
    link_listing *list = (link_listing *)loop->about;
    tlg_value entity = loop->parts[LISTED_ENTITY], other;
    tlg_step next = {TLG_HELP, .a = entity.word, .b = loop->parts[LISTED_POSITION].word, .data = list,
                     .as.helper = next_other_end};
    tlg_or_give(t, tlg_emit_value(t, next, TLG_INT, &other), TLG_IS(TLG_NIL));
    return give_other_end(t, tide_type_get(t->p->core, list->relation), list->of_sources, entity, other);
}

// These change links directly only while no other code would hear of it. Otherwise, and when the core refuses, nothing
// has changed yet, and the call is left to Lua.

static bool make_link(tlg_program *p, const tlg_step *step) {
    tide_type_id relation = (tide_type_id)step->n;
    return !tide_relinking_observed(p->core, relation) &&
           tide_link_id(p->core, p->words[step->a].u, relation, p->words[step->b].u, step->data) == TIDE_OK;
}

static bool remove_links(tlg_program *p, const tlg_step *step) {
    tide_type_id relation = (tide_type_id)step->n;
    if (tide_relinking_observed(p->core, relation)) return false;
    tide_status status = tide_unlink_id(p->core, p->words[step->a].u, relation, p->words[step->b].u);
    p->words[step->d].i = status == TIDE_OK;
    return status <= TIDE_ABSENT;
}

static bool change_parent(tlg_program *p, const tlg_step *step) {
    return !tide_relinking_observed(p->core, TIDE_CHILD_OF) &&
           tide_set_parent(p->core, p->words[step->a].u, p->words[step->b].u) == TIDE_OK;
}

// The core takes zero for "none" or "all", which a script says only with nil.
static void require_id_or_nil(tlg_translator *t, tlg_value given) {
    if (given.kind == TLG_INT) tlg_require_within(t, given, 1, LUA_MAXINTEGER);
}

// References into the elements of a value that is replaced must end, which is left to Lua.
TLG_BUILTIN(translate_link) {
    tlg_value ends[2], *value = count > 4 ? &arguments[4] : &TLG_IS(TLG_NIL);
    const tide_type *type = link_call(t, arguments, count, 3, 4, ends);
    if (!type || type->has_elements || !tlg_can_give(t, type, value)) return false;
    tlg_or_generic(t, tlg_emit(t, (tlg_step){TLG_HELP, .a = ends[0].word, .b = ends[1].word, .n = (int32_t)type->id,
                                             .data = (void *)tlg_given(t, type, *value), .as.helper = make_link}));
    tlg_drop_addresses_of(t, TLG_LINK, type->id);
    return tlg_give_all(t, NULL, 0);
}

TLG_BUILTIN(translate_unlink) {
    tlg_value ends[2], changed;
    const tide_type *type = link_call(t, arguments, count, 2, 3, ends);
    if (!type) return false;
    if (count > 3) require_id_or_nil(t, arguments[3]);
    tlg_realize_children(t, type->id, -1);
    tlg_step step = {TLG_HELP, .a = ends[0].word, .b = ends[1].word, .n = (int32_t)type->id, .as.helper = remove_links};
    tlg_or_generic(t, tlg_emit_value(t, step, TLG_INT, &changed));
    tlg_drop_addresses_of(t, TLG_LINK, type->id);
    return tlg_give_outcome(t, changed);
}

TLG_BUILTIN(translate_set_parent) {
    if (!tlg_is_method(t, arguments, count, 1, 2)) return false;
    tlg_value child = tlg_entity_in(t, &arguments[1]),
              parent = count > 2 ? tlg_entity_in(t, &arguments[2]) : tlg_int(t, 0);
    if (child.kind != TLG_INT || parent.kind != TLG_INT) return false;
    if (count > 2) require_id_or_nil(t, arguments[2]);
    tlg_or_generic(t, tlg_emit(t, (tlg_step){TLG_HELP, .a = child.word, .b = parent.word, .as.helper = change_parent}));
    return tlg_give_all(t, NULL, 0);
}

const tlg_builtin tlg_link_builtins[] = {
    {"world:linked", translate_linked, 0},
    {"world:target", translate_target, 0},
    {"world:source", translate_target, 1},
    {"world:targets", translate_targets, 0},
    {"world:sources", translate_targets, 1},
    {"world:link", translate_link, 0},
    {"world:unlink", translate_unlink, 0},
    {"world:set_parent", translate_set_parent, 0},
    {NULL, NULL, 0},
};
