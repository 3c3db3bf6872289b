// References to arrays, lists, maps and sets.
#include "access/access.h"
#include "state/scalar.h"
#include "translator.h"

static bool is_keyed(const tide_type *type) { return type->kind == TIDE_KIND_MAP || type->kind == TIDE_KIND_SET; }

bool tlg_can_index(tlg_translator *t, const tide_type *type, tlg_value *key) {
    if (type->list_ops || type->map_ops) return false;
    if (!is_keyed(type)) return tlg_is_number(*key);
    return key->kind != TLG_NIL && tlg_can_write(t, type->key, key);
}

// A step on the container. Its `b` and `c` are left to the caller.
static tlg_step step_on(tlg_translator *t, tlg_virtual *container, tlg_helper helper) {
    tlg_address at = tlg_address_of(t, container);
    return (tlg_step){TLG_HELP, .a = at.word, .n = at.offset, .data = tlg_type_data(tlg_type_of(t, container)),
                      .as.helper = helper};
}

static uint16_t built(tlg_translator *t, const tide_type *type, tlg_value value) {
    return tlg_pointer(t, tlg_build(t, type, NULL, value));
}

static bool find_entry(tlg_program *p, const tlg_step *step) {
    return (p->words[step->d].p =
                tide_map_find(tlg_step_type(p, step), tlg_step_address(p, step), p->words[step->b].p));
}

tlg_step *tlg_find_element(tlg_translator *t, tlg_virtual *container, tlg_value key, tlg_value *address) {
    const tide_type *type = tlg_type_of(t, container);
    tlg_step find = step_on(t, container, find_entry);
    find.b = is_keyed(type) ? built(t, type->key, key) : tlg_to_int(t, key).word;
    if (!is_keyed(type)) {
        find.op = type->kind == TIDE_KIND_LIST ? TLG_ITEM : TLG_SLOT;
        find.c = tlg_int(t, (lua_Integer)type->length).word;
        find.as.size = type->element->size;
    }
    return tlg_emit_value(t, find, TLG_POINTER, address);
}

static bool get_method(tlg_translator *t, tlg_virtual *list, const char *name) {
    const luaL_Reg *method = tl_list_methods;
    while (method->name && strcmp(method->name, name) != 0) method++;
    if (!method->name) return false;
    tlg_address_of(t, list); // a reference that leads nowhere raises here
    lua_pushcfunction(t->L, method->func);
    return tlg_give(t, tlg_pop_constant(t));
}

bool tlg_container_get(tlg_translator *t, tlg_value value, tlg_value *key) {
    tlg_virtual *container = &t->s.virtuals[value.word];
    const tide_type *type = tlg_type_of(t, container);
    const char *name = type->kind == TIDE_KIND_LIST ? tlg_constant_text(t, *key) : NULL;
    tlg_value address;
    if (name) return get_method(t, container, name);
    if (!tlg_can_index(t, type, key)) return false;
    tlg_or_give(t, tlg_find_element(t, container, *key, &address), TLG_IS(TLG_NIL));
    if (type->kind == TIDE_KIND_SET) return tlg_give(t, TLG_IS(TLG_TRUE));
    if (!tl_element_has_part(type->element)) return tlg_give_place(t, type->element, (tlg_address){address.word, 0});
    tlg_value child = tlg_child(t, value, *key, type->element, NULL);
    t->s.virtuals[child.word].parts[TLG_ADDRESS] = address;
    if (!tide_vector_size(type->element)) return tlg_give(t, child);
    return tlg_give(t, tlg_vector_at(t, type->element, (tlg_address){address.word, 0}, child, TLG_IS(TLG_FALSE)));
}

static bool count_entries(tlg_program *p, const tlg_step *step) {
    p->words[step->d].u = tide_map_count(tlg_step_type(p, step), tlg_step_address(p, step));
    return true;
}

static tlg_value list_length(tlg_translator *t, tlg_virtual *list) {
    tlg_address at = tlg_address_of(t, list);
    return tlg_load_number(t, TIDE_U32, (tlg_address){at.word, at.offset + (int32_t)offsetof(tide_list, count)});
}

bool tlg_container_length(tlg_translator *t, tlg_virtual *reference) {
    const tide_type *type = tlg_type_of(t, reference);
    tlg_value length = tlg_int(t, (lua_Integer)type->length);
    if (type->kind < TIDE_KIND_ARRAY || type->kind == TIDE_KIND_OPAQUE || type->list_ops) return false;
    tlg_address_of(t, reference);
    if (type->kind == TIDE_KIND_LIST) length = list_length(t, reference);
    if (is_keyed(type)) tlg_emit_value(t, step_on(t, reference, count_entries), TLG_INT, &length);
    return tlg_give(t, length);
}

static bool may_move_elements(tlg_translator *t, tlg_virtual *container) {
    return !tl_element_has_part(tlg_type_of(t, container)->element) || tlg_may_displace(t, container, NULL);
}

// The step changes the container's length, and may move its elements.
static bool resize(tlg_translator *t, tlg_virtual *container, tlg_step step) {
    tlg_mark(t, container);
    tlg_or_generic(t, tlg_emit(t, step));
    tlg_drop_addresses_of(t, TLG_CHILD, 0);
    return tlg_give_all(t, NULL, 0);
}

static bool set_entry(tlg_program *p, const tlg_step *step) {
    return tide_map_set(tlg_step_type(p, step), tlg_step_address(p, step), p->words[step->b].p, p->words[step->c].p) ==
           TIDE_OK;
}

static bool remove_entry(tlg_program *p, const tlg_step *step) {
    return tide_map_remove(tlg_step_type(p, step), tlg_step_address(p, step), p->words[step->b].p) <= TIDE_ABSENT;
}

static bool set_in_map(tlg_translator *t, tlg_virtual *map, tlg_value key, tlg_value *value) {
    const tide_type *type = tlg_type_of(t, map);
    bool is_set = type->kind == TIDE_KIND_SET, removes = value->kind == TLG_NIL || (is_set && value->kind == TLG_FALSE);
    if (!removes && !(is_set ? value->kind == TLG_TRUE : tlg_can_write(t, type->element, value))) return false;
    if ((removes || !tide_vector_size(type->element)) && !may_move_elements(t, map)) return false;
    tlg_step step = step_on(t, map, removes ? remove_entry : set_entry);
    step.b = built(t, type->key, key);
    step.c = removes || is_set ? tlg_pointer(t, NULL) : built(t, type->element, *value);
    return resize(t, map, step);
}

static bool insert_item(tlg_program *p, const tlg_step *step) {
    size_t index = (size_t)p->words[step->b].u - 1;
    return tide_list_insert(tlg_step_type(p, step), tlg_step_address(p, step), index, p->words[step->c].p) == TIDE_OK;
}

static bool remove_item(tlg_program *p, const tlg_step *step) {
    return tide_list_remove(tlg_step_type(p, step), tlg_step_address(p, step), (size_t)p->words[step->b].u - 1) ==
           TIDE_OK;
}

static tlg_virtual *writable_list(tlg_translator *t, tlg_value *value, tlg_value *position) {
    tlg_virtual *list = tlg_reference(t, value);
    const tide_type *type = list ? tlg_type_of(t, list) : NULL;
    if (!type || type->kind != TIDE_KIND_LIST || type->list_ops || tlg_is_readonly(t, list) ||
        type->element->attributes.readonly)
        return NULL;
    return !position || tlg_narrow(t, position) == TLG_INT ? list : NULL;
}

// Leaves a position that is not from 1 to `last` to Lua.
static void require_position(tlg_translator *t, tlg_value position, tlg_value last) {
    tlg_or_generic(t, tlg_emit_comparison(t, TLB_LESS, tlg_int(t, 0), position));
    tlg_or_generic(t, tlg_emit_comparison(t, TLB_LESS_EQUAL, position, last));
}

static bool insert(tlg_translator *t, tlg_virtual *list, const tlg_value *position, bool only_at_end, tlg_value value) {
    tlg_step step = step_on(t, list, insert_item);
    tlg_value end = tlg_compute(t, TLG_IADD, TLG_INT, list_length(t, list), tlg_int(t, 1));
    if (position && only_at_end) tlg_or_generic(t, tlg_emit_comparison(t, TLB_EQUAL, *position, end));
    if (position && !only_at_end) require_position(t, *position, end);
    step.b = position ? position->word : end.word;
    step.c = built(t, tlg_type_of(t, list)->element, value);
    return resize(t, list, step);
}

bool tlg_list_insert(tlg_translator *t, tlg_value *value, tlg_value *position, tlg_value *element) {
    tlg_virtual *list = writable_list(t, value, position);
    if (!list || !tlg_can_write(t, tlg_type_of(t, list)->element, element) || element->kind == TLG_NIL) return false;
    return (!position || may_move_elements(t, list)) && insert(t, list, position, false, *element);
}

bool tlg_list_remove(tlg_translator *t, tlg_value *value, tlg_value *position) {
    tlg_virtual *list = writable_list(t, value, position);
    const tide_type *element = list ? tlg_type_of(t, list)->element : NULL;
    bool is_wanted = tlg_code(t)->results != 0;
    if (!list || (is_wanted && !tlg_can_copy(t, element)) || !may_move_elements(t, list)) return false;
    tlg_value index = position ? *position : list_length(t, list), address, copy = TLG_IS(TLG_NIL);
    tlg_or_generic(t, tlg_find_element(t, list, index, &address));
    if (is_wanted) copy = tlg_copy(t, element, (tlg_address){address.word, 0});
    tlg_step step = step_on(t, list, remove_item);
    step.b = index.word;
    return resize(t, list, step) && tlg_give(t, copy);
}

// In a list that cannot hold nil, storing it in the last place removes that.
static bool pop(tlg_translator *t, tlg_virtual *list, tlg_value position) {
    if (!may_move_elements(t, list)) return false;
    tlg_step step = step_on(t, list, remove_item);
    tlg_or_generic(t, tlg_emit_comparison(t, TLB_EQUAL, position, list_length(t, list)));
    tlg_require_within(t, position, 1, UINT32_MAX);
    step.b = position.word;
    return resize(t, list, step);
}

// In a list of entities, nil leaves a gap anywhere but at the end.
static bool leave_gap(tlg_translator *t, tlg_virtual *list, tlg_value position) {
    tlg_value address;
    tlg_or_generic(t, tlg_emit_comparison(t, TLB_LESS, position, list_length(t, list)));
    tlg_or_generic(t, tlg_find_element(t, list, position, &address));
    return tlg_store(t, list, tlg_type_of(t, list)->element, NULL, (tlg_address){address.word, 0}, TLG_IS(TLG_NIL));
}

// In the phase TLG_MISSED the position is beyond the end.
bool tlg_container_set(tlg_translator *t, tlg_value target, tlg_value *key, tlg_value *value) {
    tlg_virtual *container = &t->s.virtuals[target.word];
    const tide_type *type = tlg_type_of(t, container), *element = type->element;
    bool is_list = type->kind == TIDE_KIND_LIST;
    tlg_value address;
    tlg_narrow(t, value);
    if (!tlg_can_index(t, type, key) || (element && element->attributes.readonly)) return false;
    if (is_keyed(type)) return set_in_map(t, container, *key, value);
    if (!element) return false;
    if (is_list && value->kind == TLG_NIL)
        return key->kind == TLG_INT && element->kind != TIDE_ANY &&
               (element->kind == TIDE_ENTITY ? leave_gap : pop)(t, container, *key);
    if (!tlg_can_write(t, element, value)) return false;
    if (t->s.phase == TLG_MISSED) return is_list && key->kind == TLG_INT && insert(t, container, key, true, *value);
    tlg_or_resume(t, tlg_find_element(t, container, *key, &address), TLG_MISSED);
    if (tl_reads_as_reference(element)) {
        if (!may_move_elements(t, container)) return false;
        tlg_or_generic(t, tlg_find_element(t, container, *key, &address));
    }
    return tlg_store(t, container, element, NULL, (tlg_address){address.word, 0}, *value);
}

TLG_BUILTIN(list_insert) {
    if (count != 2 && (count != 3 || !variant)) return false;
    return tlg_list_insert(t, arguments, count == 3 ? &arguments[1] : NULL, &arguments[count - 1]);
}

TLG_BUILTIN(list_remove) { return count && tlg_list_remove(t, arguments, count > 1 ? &arguments[1] : NULL); }

static bool swap_items(tlg_program *p, const tlg_step *step) {
    size_t a = (size_t)p->words[step->b].u - 1, b = (size_t)p->words[step->c].u - 1;
    return tide_list_swap(tlg_step_type(p, step), tlg_step_address(p, step), a, b) == TIDE_OK;
}

TLG_BUILTIN(list_swap) {
    tlg_virtual *list = count == 3 ? writable_list(t, arguments, &arguments[1]) : NULL;
    if (!list || tlg_narrow(t, &arguments[2]) != TLG_INT || !may_move_elements(t, list)) return false;
    tlg_step step = step_on(t, list, swap_items);
    tlg_value length = list_length(t, list);
    require_position(t, arguments[1], length);
    require_position(t, arguments[2], length);
    step.b = arguments[1].word;
    step.c = arguments[2].word;
    return resize(t, list, step);
}

static bool clear_items(tlg_program *p, const tlg_step *step) {
    tide_list_clear(tlg_step_type(p, step), tlg_step_address(p, step));
    return true;
}

TLG_BUILTIN(list_clear) {
    tlg_virtual *list = count ? writable_list(t, arguments, NULL) : NULL;
    return list && may_move_elements(t, list) && resize(t, list, step_on(t, list, clear_items));
}

const tlg_builtin tlg_list_builtins[] = {
    {"list:push", list_insert, 0}, {"list:insert", list_insert, 1}, {"list:remove", list_remove, 0},
    {"list:swap", list_swap, 0},   {"list:clear", list_clear, 0},   {NULL, NULL, 0},
};
