// The world's methods that have steps of their own. Those that change it do so directly only while no observer would
// hear of it. Otherwise, and when the core refuses, nothing has changed yet, and the call is left to Lua.
#include "ref/part.h"
#include "state/message.h"
#include "translator.h"

bool tlg_is_method(tlg_translator *t, tlg_value *arguments, int count, int least, int most) {
    if (count <= least || count > most + 1 || tlg_narrow(t, arguments) != TLG_USERDATA || !tlg_pin(t, arguments))
        return false;
    tlg_peek(t, arguments[0]);
    return lua_touserdata(t->L, -1) == t->p->world && t->s.virtual_count < 2 * TLG_MANY_VIRTUALS;
}

tlg_value tlg_entity_in(tlg_translator *t, tlg_value *value) {
    tlg_kind kind = tlg_narrow(t, value);
    return kind == TLG_INT ? *value : kind == TLG_NIL ? tlg_int(t, 0) : TLG_IS(TLG_DEAD);
}

const tide_type *tlg_type_in(tlg_translator *t, tlg_value *value) {
    tlg_kind kind = tlg_narrow(t, value);
    if ((kind != TLG_USERDATA && kind != TLG_STRING) || !tlg_pin(t, value)) return NULL;
    tlg_peek(t, *value);
    const tide_type *type = tl_to_type(t->L, t->p->world, -1);
    lua_pop(t->L, 1);
    return type;
}

// The component, resource or event that a handle or a name gives, or NULL.
static const tide_type *struct_in(tlg_translator *t, tlg_value *value) {
    const tide_type *type = tlg_type_in(t, value);
    return type && type->kind == TIDE_KIND_STRUCT && !type->attributes.relation ? type : NULL;
}

// Takes the entity and the type of a call that has up to `more` arguments after them.
static const tide_type *component_call(tlg_translator *t, tlg_value *arguments, int count, int more,
                                       tlg_value *entity) {
    if (!tlg_is_method(t, arguments, count, 2, 2 + more)) return NULL;
    *entity = tlg_entity_in(t, &arguments[1]);
    return entity->kind == TLG_INT ? struct_in(t, &arguments[2]) : NULL;
}

// A call with several types is inlined as one call for each. Its arguments are checked first, so none of those raises.
static bool get_several(tlg_translator *t, tlg_value *arguments, int count, bool has) {
    enum { MOST_TYPES = 12 };
    tlg_value call[MOST_TYPES + 3];
    tl_text source;
    if (!tlg_is_method(t, arguments, count, 3, MOST_TYPES + 1) || tlg_entity_in(t, &arguments[1]).kind != TLG_INT)
        return false;
    for (int i = 2; i < count; i++)
        if (!struct_in(t, &arguments[i])) return false;
    tl_text_clear(&source);
    tl_text_add(&source, "local w, e");
    for (int i = 2; i < count; i++) tl_text_add(&source, ", t%d", i);
    tl_text_add(&source, " = ... return ");
    for (int i = 2; i < count; i++)
        tl_text_add(&source, "%s(w:%s(e, t%d))", i == 2 ? "" : has ? " and " : ", ", has ? "has" : "get", i);
    call[0] = tlg_own_function(t, source.data);
    memcpy(call + 1, arguments, (size_t)count * sizeof *call);
    return tlg_inline(t, call, count + 1);
}

// With the variant, `has`.
TLG_BUILTIN(get) {
    if (count > 3) return get_several(t, arguments, count, variant);
    tlg_value entity, address;
    const tide_type *type = component_call(t, arguments, count, 0, &entity);
    if (!type) return false;
    tlg_step find = {TLG_HAS, .a = entity.word, .n = (int32_t)type->id};
    if (variant) return tlg_give_test(t, tlg_emit(t, find));
    if (type->field_count) find.op = TLG_FIND;
    tlg_check_addresses(t);
    tlg_or_give(t, tlg_emit_value(t, find, TLG_POINTER, &address), TLG_IS(TLG_NIL));
    tlg_value component = tlg_component(t, type, entity, false);
    if (type->field_count) t->s.virtuals[component.word].parts[TLG_ADDRESS] = address;
    return tlg_give(t, component);
}

enum { ALIVE, ENABLED, PARENT, COUNT, FRAME, TIME, DT, ALPHA, RANDOM, FIND };

static bool ask(tlg_program *p, const tlg_step *step) {
    tlg_word *result = &p->words[step->d];
    tide_entity entity = p->words[step->a].u;
    const char *name;
    switch (step->n) {
    case ALIVE: return tide_alive(p->core, entity);
    case ENABLED: return tide_enabled(p->core, entity);
    case PARENT: result->u = tide_parent(p->core, entity); break;
    case COUNT: result->u = tide_count(p->core); break;
    case FRAME: result->u = tide_frame(p->core); break;
    case TIME: result->f = tide_time(p->core); break;
    case DT: result->f = tide_dt(p->core); break;
    case ALPHA: result->f = tide_fixed_alpha(p->core); break;
    case RANDOM: result->f = tide_random(p->core); break;
    default:
        if (!(name = tl_to_name(p->L, tlg_index(p, step->a)))) return false;
        result->u = tide_find(p->core, name);
    }
    return true;
}

TLG_BUILTIN(about_entity) {
    tlg_value entity = tlg_is_method(t, arguments, count, 1, 1) ? tlg_entity_in(t, &arguments[1]) : TLG_IS(TLG_DEAD),
              answer;
    if (entity.kind != TLG_INT) return false;
    tlg_step *step =
        tlg_emit_value(t, (tlg_step){TLG_HELP, .a = entity.word, .n = variant, .as.helper = ask}, TLG_INT, &answer);
    return variant <= ENABLED ? tlg_give_test(t, step) : tlg_give_entity(t, answer);
}

TLG_BUILTIN(about_world) {
    tlg_value answer;
    if (!tlg_is_method(t, arguments, count, 0, 0)) return false;
    tlg_emit_value(t, (tlg_step){TLG_HELP, .n = variant, .as.helper = ask}, variant >= TIME ? TLG_FLOAT : TLG_INT,
                   &answer);
    return tlg_give(t, answer);
}

TLG_BUILTIN(find) {
    tlg_value found;
    if (!tlg_is_method(t, arguments, count, 1, 1) || tlg_narrow(t, &arguments[1]) != TLG_STRING) return false;
    tlg_step step = {TLG_HELP, .a = tlg_use(t, arguments[1]), .n = FIND, .as.helper = ask};
    tlg_or_generic(t, tlg_emit_value(t, step, TLG_INT, &found));
    return tlg_give_entity(t, found);
}

static bool draw_between(tlg_program *p, const tlg_step *step) {
    lua_Integer low = p->words[step->a].i, high = p->words[step->b].i;
    if (low <= high) p->words[step->d].i = tide_random_range(p->core, low, high);
    return low <= high;
}

TLG_BUILTIN(draw) {
    tlg_value drawn;
    if (count == 1) return about_world(t, arguments, count, RANDOM);
    if (!tlg_is_method(t, arguments, count, 1, 2)) return false;
    for (int i = 1; i < count; i++)
        if (tlg_narrow(t, &arguments[i]) != TLG_INT && arguments[i].kind != TLG_FLOAT) return false;
    uint16_t low = (count == 3 ? tlg_to_int(t, arguments[1]) : tlg_int(t, 1)).word;
    tlg_step step = {TLG_HELP, .a = low, .b = tlg_to_int(t, arguments[count - 1]).word, .as.helper = draw_between};
    tlg_or_generic(t, tlg_emit_value(t, step, TLG_INT, &drawn));
    return tlg_give(t, drawn);
}

static bool has_resource(tlg_program *p, const tlg_step *step) {
    return (p->words[step->d].p = (char *)tide_get_resource_id(p->core, (tide_type_id)step->n));
}

TLG_BUILTIN(resource) {
    tlg_value address;
    const tide_type *type = tlg_is_method(t, arguments, count, 1, 1) ? struct_in(t, &arguments[1]) : NULL;
    if (!type) return false;
    tlg_check_addresses(t);
    tlg_step step = {TLG_HELP, .n = (int32_t)type->id, .as.helper = has_resource};
    tlg_or_give(t, tlg_emit_value(t, step, TLG_POINTER, &address), TLG_IS(TLG_NIL));
    tlg_value made = tlg_new_reference(t, TLG_RESOURCE, type->id, tlg_int(t, 0), false);
    t->s.virtuals[made.word].parts[TLG_ADDRESS] = address;
    return tlg_give(t, made);
}

bool tlg_can_give(tlg_translator *t, const tide_type *type, tlg_value *value) {
    return tlg_narrow(t, value) == TLG_NIL || tlg_can_write(t, type, value);
}

const void *tlg_given(tlg_translator *t, const tide_type *type, tlg_value value) {
    return value.kind == TLG_NIL || !type->field_count ? NULL : tlg_build(t, type, NULL, value);
}

static bool spawn_entity(tlg_program *p, const tlg_step *step) {
    const tide_component *components = step->data;
    tide_entity entity = 0;
    for (int i = 0; i < step->n; i++)
        if (tide_observed(p->core, components[i].type)) return false;
    if (!step->n && tide_observed(p->core, 0)) return false;
    // What a script spawns as it loads must be noted.
    if (p->world->loading || tide_spawn_many(p->core, 1, components, (size_t)step->n, &entity) != TIDE_OK) return false;
    p->words[step->d].u = entity;
    return true;
}

// The components go in the order of their types' ids, as the interpreter gives them.
TLG_BUILTIN(spawn) {
    tlg_virtual *table = tlg_is_method(t, arguments, count, 1, 1) ? tlg_as(t, arguments[1], TLG_NEW) : NULL;
    const tide_type *types[TLG_MAX_FIELDS];
    int total = table ? table->count / 2 : 0, used = 0;
    if (!table || table->parts[0].kind != TLG_NIL) return false;
    for (int i = 0; i < total; i++) {
        tlg_value *value = &table->parts[2 * i + 2];
        if (!(types[i] = struct_in(t, &table->parts[2 * i + 1]))) return false;
        for (int earlier = 0; earlier < i; earlier++)
            if (types[earlier] == types[i]) return false;
        if (!(tlg_narrow(t, value) == TLG_FALSE && !types[i]->field_count) && !tlg_can_give(t, types[i], value))
            return false;
    }
    tide_component *components = tlg_take(t, (size_t)total * sizeof *components);
    for (int i = 0; i < total; i++) {
        if (table->parts[2 * i + 2].kind <= TLG_FALSE) continue;
        int at = used++;
        for (; at && components[at - 1].type > types[i]->id; at--) components[at] = components[at - 1];
        components[at] = (tide_component){types[i]->id, tlg_given(t, types[i], table->parts[2 * i + 2])};
    }
    tlg_value entity;
    tlg_step step = {TLG_HELP, .n = used, .data = components, .as.helper = spawn_entity};
    tlg_or_generic(t, tlg_emit_value(t, step, TLG_INT, &entity));
    return tlg_give(t, entity);
}

// These three leave in `d` whether they changed anything.

static bool set_component(tlg_program *p, const tlg_step *step) {
    tide_entity entity = p->words[step->a].u;
    tide_type_id type = (tide_type_id)step->n;
    bool only_adds = step->b;
    if (!(p->words[step->d].i = !(only_adds && tide_has_id(p->core, entity, type)))) return true;
    if (tide_observed(p->core, type) || !tide_alive(p->core, entity)) return false;
    if (step->c) tl_end_elements(p->world, TL_COMPONENT, type, entity);
    return tide_set_id(p->core, entity, type, step->data) == TIDE_OK;
}

static bool remove_component(tlg_program *p, const tlg_step *step) {
    tide_entity entity = p->words[step->a].u;
    tide_type_id type = (tide_type_id)step->n;
    if (tide_observed(p->core, type) && tide_has_id(p->core, entity, type)) return false;
    tide_status status = tide_remove_id(p->core, entity, type);
    if (step->c) tl_end_elements(p->world, TL_COMPONENT, type, entity);
    p->words[step->d].i = status == TIDE_OK;
    return status <= TIDE_ABSENT;
}

static bool is_heard_of(const tide_world *core, tide_entity entity) {
    size_t count = 0;
    if (!tide_observed(core, 0)) return false;
    const tide_type_id *types = tide_inspect(core, entity, &count);
    for (size_t i = 0; i < count; i++)
        if (tide_observed(core, types[i])) return true;
    return !count || tide_links_observed(core, entity);
}

static bool destroy_entity(tlg_program *p, const tlg_step *step) {
    if (is_heard_of(p->core, p->words[step->a].u)) return false;
    tide_status status = tide_destroy(p->core, p->words[step->a].u);
    p->words[step->d].i = status == TIDE_OK;
    return status <= TIDE_ABSENT;
}

bool tlg_give_outcome(tlg_translator *t, tlg_value changed) {
    if (!tlg_code(t)->results) return tlg_give_all(t, NULL, 0);
    return tlg_give_test(t, tlg_emit_comparison(t, TLB_LESS, tlg_int(t, 0), changed));
}

// With the variant, `add`.
TLG_BUILTIN(set) {
    tlg_value entity, changed, *value = count > 3 ? &arguments[3] : &TLG_IS(TLG_NIL);
    const tide_type *type = component_call(t, arguments, count, 1, &entity);
    if (!type || !tlg_can_give(t, type, value)) return false;
    if (type->has_elements) tlg_realize_children(t, type->id, -1);
    tlg_step step = {TLG_HELP,
                     .a = entity.word,
                     .b = (uint16_t)variant,
                     .c = type->has_elements,
                     .n = (int32_t)type->id,
                     .data = (void *)tlg_given(t, type, *value),
                     .as.helper = set_component};
    tlg_or_generic(t, tlg_emit_value(t, step, TLG_INT, &changed));
    if (type->has_elements) tlg_drop_addresses_of(t, TLG_CHILD, 0);
    return variant ? tlg_give_outcome(t, changed) : tlg_give_all(t, NULL, 0);
}

TLG_BUILTIN(remove_type) {
    tlg_value entity, changed;
    const tide_type *type = component_call(t, arguments, count, 0, &entity);
    if (!type) return false;
    tlg_realize_children(t, type->id, -1);
    tlg_step step = {TLG_HELP, .a = entity.word, .c = type->has_elements, .n = (int32_t)type->id,
                     .as.helper = remove_component};
    tlg_or_generic(t, tlg_emit_value(t, step, TLG_INT, &changed));
    tlg_drop_addresses_of(t, TLG_COMPONENT, type->id);
    return tlg_give_outcome(t, changed);
}

TLG_BUILTIN(destroy) {
    tlg_value entity = tlg_is_method(t, arguments, count, 1, 1) ? tlg_entity_in(t, &arguments[1]) : TLG_IS(TLG_DEAD),
              changed;
    if (entity.kind != TLG_INT) return false;
    tlg_realize_children(t, 0, -1);
    tlg_or_generic(
        t, tlg_emit_value(t, (tlg_step){TLG_HELP, .a = entity.word, .as.helper = destroy_entity}, TLG_INT, &changed));
    tlg_drop_addresses_of(t, TLG_COMPONENT, 0);
    tlg_drop_addresses_of(t, TLG_LINK, 0);
    return tlg_give_outcome(t, changed);
}

static bool switch_entity(tlg_program *p, const tlg_step *step) {
    return !tide_monitored(p->core) && (step->n ? tide_enable : tide_disable)(p->core, p->words[step->a].u) == TIDE_OK;
}

// With the variant, `enable`.
TLG_BUILTIN(disable) {
    tlg_value entity = tlg_is_method(t, arguments, count, 1, 1) ? tlg_entity_in(t, &arguments[1]) : TLG_IS(TLG_DEAD);
    if (entity.kind != TLG_INT) return false;
    tlg_or_generic(t, tlg_emit(t, (tlg_step){TLG_HELP, .a = entity.word, .n = variant, .as.helper = switch_entity}));
    return tlg_give_all(t, NULL, 0);
}

static bool send_event(tlg_program *p, const tlg_step *step) {
    return tide_send_id(p->core, p->words[step->a].u, (tide_type_id)step->n, step->data) == TIDE_OK;
}

TLG_BUILTIN(send) {
    tlg_value *value = count > 2 ? &arguments[2] : &TLG_IS(TLG_NIL);
    const tide_type *type = tlg_is_method(t, arguments, count, 1, 3) ? struct_in(t, &arguments[1]) : NULL;
    tlg_value target = type && count > 3 ? tlg_entity_in(t, &arguments[3]) : tlg_int(t, 0);
    if (!type || target.kind != TLG_INT || !tlg_can_give(t, type, value)) return false;
    if (count > 3 && arguments[3].kind == TLG_INT) tlg_require_within(t, target, 1, ((lua_Integer)1 << 53) - 1);
    tlg_or_generic(t, tlg_emit(t, (tlg_step){TLG_HELP, .a = target.word, .n = (int32_t)type->id,
                                             .data = (void *)tlg_given(t, type, *value), .as.helper = send_event}));
    tlg_drop_addresses_of(t, TLG_EVENT, type->id);
    return tlg_give_all(t, NULL, 0);
}

static bool set_timer(tlg_program *p, const tlg_step *step) {
    double seconds = p->words[step->b].f;
    tide_entity entity = p->words[step->a].u;
    tide_type_id type = (tide_type_id)step->n;
    if (step->c == TIDE_TIMER_SEND) return tide_send_after_id(p->core, seconds, entity, type, step->data) == TIDE_OK;
    if (step->c == TIDE_TIMER_REMOVE) return tide_remove_after_id(p->core, seconds, entity, type) == TIDE_OK;
    return tide_destroy_after(p->core, seconds, entity) == TIDE_OK;
}

// The variant is the tide_timer_kind.
TLG_BUILTIN(timer_call) {
    bool sends = variant == TIDE_TIMER_SEND, removes = variant == TIDE_TIMER_REMOVE;
    if (!tlg_is_method(t, arguments, count, 2 + removes, sends ? 4 : 2 + removes)) return false;
    if (tlg_narrow(t, &arguments[1]) != TLG_INT && arguments[1].kind != TLG_FLOAT) return false;
    const tide_type *type = sends || removes ? struct_in(t, &arguments[2 + removes]) : NULL;
    tlg_value entity = !sends      ? tlg_entity_in(t, &arguments[2])
                       : count > 4 ? tlg_entity_in(t, &arguments[4])
                                   : tlg_int(t, 0);
    tlg_value *value = sends && count > 3 ? &arguments[3] : &TLG_IS(TLG_NIL);
    if (entity.kind != TLG_INT || (!type && (sends || removes)) || (sends && !tlg_can_give(t, type, value)))
        return false;
    if (count > 4 && arguments[4].kind == TLG_INT) tlg_require_within(t, entity, 1, ((lua_Integer)1 << 53) - 1);
    tlg_step step = {TLG_HELP,
                     .a = entity.word,
                     .b = tlg_to_float(t, arguments[1]).word,
                     .c = (uint16_t)variant,
                     .n = type ? (int32_t)type->id : 0,
                     .as.helper = set_timer};
    if (sends) step.data = (void *)tlg_given(t, type, *value);
    tlg_or_generic(t, tlg_emit(t, step));
    return tlg_give_all(t, NULL, 0);
}

TLG_BUILTIN(copy) {
    if (count && tlg_as(t, arguments[0], TLG_NEW)) return tlg_copy_vector(t, arguments[0]);
    tlg_virtual *reference = count ? tlg_reference(t, arguments) : NULL;
    if (!reference || !tlg_can_copy(t, tlg_type_of(t, reference))) return false;
    return tlg_give(t, tlg_copy(t, tlg_type_of(t, reference), tlg_address_of(t, reference)));
}

// These run no other code, and change nothing that an address or an assumption depends on.
TLG_BUILTIN(quiet) { return tlg_call_quietly(t); }

const tlg_builtin tlg_world_builtins[] = {
    {"world:get", get, 0},
    {"world:has", get, 1},
    {"world:alive", about_entity, ALIVE},
    {"world:enabled", about_entity, ENABLED},
    {"world:disable", disable, 0},
    {"world:enable", disable, 1},
    {"world:parent", about_entity, PARENT},
    {"world:count", about_world, COUNT},
    {"world:frame", about_world, FRAME},
    {"world:time", about_world, TIME},
    {"world:dt", about_world, DT},
    {"world:fixed_alpha", about_world, ALPHA},
    {"world:find", find, 0},
    {"world:random", draw, 0},
    {"world:resource", resource, 0},
    {"world:spawn", spawn, 0},
    {"world:set", set, 0},
    {"world:add", set, 1},
    {"world:remove", remove_type, 0},
    {"world:destroy", destroy, 0},
    {"world:send", send, 0},
    {"world:send_after", timer_call, TIDE_TIMER_SEND},
    {"world:remove_after", timer_call, TIDE_TIMER_REMOVE},
    {"world:destroy_after", timer_call, TIDE_TIMER_DESTROY},
    {"world:children", quiet, 0},
    {"world:name", quiet, 0},
    {"world:set_name", quiet, 0},
    {"ecs.copy", copy, 0},
    {"ecs.case", quiet, 0},
    {"ecs.world", quiet, 0},
    {NULL, NULL, 0},
};
