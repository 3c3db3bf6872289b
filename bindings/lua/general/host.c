// Calls of the host's pure functions and effects, which run no Lua code and change nothing that the steps rely on. Any
// other host function is called as Lua calls it.
#include "function/function.h"
#include "translator.h"

enum { LARGEST_HOST_RESULT = 4096, HOST_RESULT_ALIGN = 16 };

typedef struct host_site {
    const tide_function *function;
    void *result;
    const void *initial;
    size_t result_size;
    void *arguments[TIDE_MAX_PARAMETERS];
    int reference_count;
    struct {
        tlg_address at;
        size_t argument;
    } references[TIDE_MAX_PARAMETERS]; // the other arguments are built in scratch memory
} host_site;

static bool call_host_site(tlg_program *p, const tlg_step *step) {
    host_site *site = step->data;
    for (int i = 0; i < site->reference_count; i++)
        site->arguments[site->references[i].argument] =
            p->words[site->references[i].at.word].p + site->references[i].at.offset;
    if (site->result) memcpy(site->result, site->initial, site->result_size);
    if (tide_function_call(site->function, site->arguments, site->result) == TIDE_OK) return true;
    tide_function_retry(site->function);
    return false;
}

static const tide_function *host_function_in(tlg_translator *t, tlg_value callee) {
    if (callee.kind != TLG_FUNCTION || !tlg_is_constant(t, callee)) return NULL;
    tlg_peek(t, callee);
    const tide_function *function = tl_to_host_function(t->L, -1, t->p->world);
    lua_pop(t->L, 1);
    return function && function->kind != TIDE_ORDINARY ? function : NULL;
}

static bool can_take_result(tlg_translator *t, const tide_type *type) {
    if (!type->plain || type->size > LARGEST_HOST_RESULT || type->align > HOST_RESULT_ALIGN) return false;
    return type->kind <= TIDE_ENTITY || type->kind == TIDE_KIND_ENUM ||
           (type->kind == TIDE_KIND_STRUCT && tlg_can_copy(t, type));
}

static void *take_result_room(tlg_translator *t, const tide_type *type) {
    char *room = tlg_take(t, type->size + HOST_RESULT_ALIGN);
    return room + (0 - (uintptr_t)room) % HOST_RESULT_ALIGN;
}

static tlg_virtual *reference_to_pass(tlg_translator *t, const tide_type *type, tlg_value *value) {
    tlg_virtual *reference = type->kind > TIDE_ANY && !type->proxy ? tlg_reference(t, value) : NULL;
    return reference && reference->n == (int32_t)type->id ? reference : NULL;
}

static bool emit_host_site(tlg_translator *t, const tide_function *function, tlg_value *arguments) {
    const tide_type *types[TIDE_MAX_PARAMETERS], *result = function->result;
    tlg_virtual *references[TIDE_MAX_PARAMETERS];
    for (size_t i = 0; i < function->parameter_count; i++) {
        types[i] = tl_passed_type(t->p->core, function->parameters[i].type);
        references[i] = reference_to_pass(t, types[i], &arguments[i]);
        if (!references[i] && !tlg_can_write(t, types[i], &arguments[i])) return false;
    }
    host_site *site = tlg_take(t, sizeof *site);
    site->function = function;
    if (result) {
        void *initial = take_result_room(t, result);
        if (tide_value_construct(result, initial) != TIDE_OK) return false;
        site->initial = initial;
        site->result = take_result_room(t, result);
        site->result_size = result->size;
    }
    for (size_t i = 0; i < function->parameter_count; i++) {
        if (!references[i]) {
            site->arguments[i] = tlg_build(t, types[i], NULL, arguments[i]);
            continue;
        }
        site->references[site->reference_count].at = tlg_address_of(t, references[i]);
        site->references[site->reference_count++].argument = i;
    }
    tlg_or_generic(t, tlg_emit(t, (tlg_step){TLG_HELP, .data = site, .as.helper = call_host_site}));
    if (!result) return tlg_give_all(t, NULL, 0);
    tlg_address at = {tlg_pointer(t, site->result), 0};
    return result->kind == TIDE_KIND_STRUCT ? tlg_give(t, tlg_copy(t, result, at)) : tlg_give_place(t, result, at);
}

bool tlg_call_host_function(tlg_translator *t) {
    const tide_function *function = host_function_in(t, t->s.inputs[0]);
    if (!function || !tlg_expand_inputs(t) || (size_t)t->s.input_count != 1 + function->parameter_count) return false;
    if (function->result && !can_take_result(t, function->result)) return false;
    return emit_host_site(t, function, t->s.inputs + 1);
}
