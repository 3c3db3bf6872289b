// Declaring, finding and calling host functions.
#include "world/functions.h"

#include <stdio.h>

static const char *const function_kind_names[] = {"an ordinary function", "a pure function", "an effect"};

static bool type_is_given(tide_type_ref ref) { return ref.desc || ref.id || ref.name; }

static tide_status check_function(td_heap *heap, const tide_function_desc *desc) {
    if (!desc || !desc->name || !desc->name[0]) return td_fail(heap, TIDE_INVALID, "a host function needs a name");
    const char *name = desc->name;
    if (!desc->call) return td_fail(heap, TIDE_INVALID, "the host function %s has no `call`", name);
    if ((unsigned)desc->kind > TIDE_EFFECT)
        return td_fail(heap, TIDE_INVALID, "the host function %s has the unknown kind %d", name, (int)desc->kind);
    if (desc->parameter_count > TIDE_MAX_PARAMETERS)
        return td_fail(heap, TIDE_LIMIT, "the host function %s has %zu parameters; the most is %d", name,
                       desc->parameter_count, TIDE_MAX_PARAMETERS);
    if (desc->parameter_count && !desc->parameters)
        return td_fail(heap, TIDE_INVALID, "the host function %s has its parameters as NULL", name);
    if (desc->kind == TIDE_EFFECT && type_is_given(desc->result))
        return td_fail(heap, TIDE_INVALID, "%s is an effect, so it cannot have a result; make it TIDE_ORDINARY", name);
    if (desc->kind == TIDE_PURE && !type_is_given(desc->result))
        return td_fail(heap, TIDE_INVALID, "%s is pure, so it needs a result; make it TIDE_EFFECT", name);
    for (size_t i = 0; i < desc->parameter_count; i++)
        if (desc->parameters[i].writes && desc->kind != TIDE_ORDINARY)
            return td_fail(heap, TIDE_INVALID, "%s is %s, so it cannot write to parameter %zu; make it TIDE_ORDINARY",
                           name, function_kind_names[desc->kind], i + 1);
    return TIDE_OK;
}

// A container is as native as what it holds.
static const tide_type *scripted_part(const tide_type *type) {
    if (!type || type->kind <= TIDE_ANY) return NULL;
    if (type->kind < TIDE_KIND_ARRAY || type->kind > TIDE_KIND_SET) return type->scripted ? type : NULL;
    return scripted_part(type->key) ? scripted_part(type->key) : scripted_part(type->element);
}

static tide_status retain_passed_type(tide_world *world, const char *name, const char *place, tide_type_ref ref,
                                      const tide_type **out) {
    tide_type_id id = ref.id || !ref.name ? ref.id : tide_type_find(world, ref.name);
    tide_status status = ref.desc ? tide_type_declare(world, ref.desc, &id) : TIDE_OK;
    if (status != TIDE_OK) return td_fail(&world->heap, status, "%s of %s: %s", place, name, tide_error(world));
    const tide_type *type = tide_type_get(world, id);
    if (!type && ref.name)
        return td_fail(&world->heap, TIDE_INVALID, "%s of %s: there is no type named '%s'", place, name, ref.name);
    if (!type) return td_fail(&world->heap, TIDE_INVALID, "%s of %s has no type of this world", place, name);
    if (scripted_part(type))
        return td_fail(&world->heap, TIDE_INVALID,
                       "%s of %s: %s is scripted, so its layout may change; declare it in C", place, name,
                       scripted_part(type)->name);
    *out = td_type_retain(type);
    return TIDE_OK;
}

static tide_status describe_parameter(tide_world *world, const tide_function_desc *desc, size_t at,
                                      tide_parameter *parameter) {
    const tide_parameter_desc *given = &desc->parameters[at];
    char place[32];
    (void)snprintf(place, sizeof place, "parameter %zu", at + 1);
    TD_TRY(retain_passed_type(world, desc->name, place, given->type, &parameter->type));
    const tide_type *type = parameter->type;
    bool is_copied = type->kind <= TIDE_ANY || type->kind == TIDE_KIND_ENUM || !type->size ||
                     (type->kind == TIDE_KIND_OPAQUE && type->proxy);
    if (given->writes && is_copied)
        return td_fail(&world->heap, TIDE_INVALID,
                       "%s of %s: scripts have no references to %s, so it cannot be written; return it instead", place,
                       desc->name, type->name);
    parameter->writes = given->writes;
    parameter->by_value = given->by_value;
    return !given->name || (parameter->name = td_text_copy(&world->heap, given->name)) ? TIDE_OK : TIDE_NO_MEMORY;
}

static tide_status describe_function(tide_world *world, const tide_function_desc *desc, td_function *function) {
    tide_function *head = &function->head;
    *head = (tide_function){.kind = desc->kind, .parameter_count = desc->parameter_count};
    head->parameters = function->parameters;
    function->world = world;
    function->call = desc->call;
    function->call_many = desc->call_many;
    function->context = desc->context;
    function->release = desc->release;
    for (size_t i = 0; i < desc->parameter_count; i++)
        TD_TRY(describe_parameter(world, desc, i, &function->parameters[i]));
    if (type_is_given(desc->result))
        TD_TRY(retain_passed_type(world, desc->name, "the result", desc->result, &head->result));
    if (desc->tooltip && !(head->tooltip = td_text_copy(&world->heap, desc->tooltip))) return TIDE_NO_MEMORY;
    return (head->name = td_text_copy(&world->heap, desc->name)) ? TIDE_OK : TIDE_NO_MEMORY;
}

static void free_function(td_heap *heap, td_function *function) {
    for (size_t i = 0; i < function->head.parameter_count; i++) {
        td_type_release(function->parameters[i].type);
        td_text_free(heap, function->parameters[i].name);
    }
    td_type_release(function->head.result);
    td_text_free(heap, function->head.name);
    td_text_free(heap, function->head.tooltip);
    td_free(heap, function, sizeof *function);
}

static bool same_signature(const tide_function *a, const tide_function *b) {
    bool same = a->kind == b->kind && a->parameter_count == b->parameter_count &&
                (a->result ? a->result->id : 0) == (b->result ? b->result->id : 0);
    for (size_t i = 0; same && i < a->parameter_count; i++)
        same = a->parameters[i].type->id == b->parameters[i].type->id &&
               a->parameters[i].writes == b->parameters[i].writes;
    return same;
}

// Scripts and kernels point at the old function and its types, so it stays, and takes only the new callback.
static tide_status replace_function(td_function *old, const td_function *with) {
    if (!same_signature(&old->head, &with->head))
        return td_fail(&old->world->heap, TIDE_INVALID,
                       "the host function %s is declared already, with another kind or other types", old->head.name);
    void (*release)(void *context) = old->context == with->context ? NULL : old->release;
    void *context = old->context;
    old->call = with->call;
    old->call_many = with->call_many;
    for (size_t i = 0; i < old->head.parameter_count; i++)
        if (old->parameters[i].by_value != with->parameters[i].by_value) old->call_many = NULL;
    old->context = with->context;
    old->release = with->release;
    td_call_release(old->world, release, context);
    return TIDE_OK;
}

static tide_status add_function(tide_world *world, td_function *function) {
    td_heap *heap = &world->heap;
    if (!world->functions && !(world->functions = td_alloc_zero(heap, sizeof *world->functions))) return TIDE_NO_MEMORY;
    td_functions *functions = world->functions;
    function->index = functions->all.count;
    if (!TD_RESERVE(heap, functions->all, function->index + 1)) return TIDE_NO_MEMORY;
    TD_TRY(td_lookup_insert(heap, &functions->by_name, tide_name_hash(function->head.name),
                            (uint32_t)function->index + 1));
    functions->all.items[functions->all.count++] = function;
    return TIDE_OK;
}

tide_status tide_function_declare(tide_world *world, const tide_function_desc *desc) {
    TD_TRY(check_function(&world->heap, desc));
    TD_TRY(td_require_idle(world, "declaring a host function"));
    if (world->transaction)
        return td_fail(&world->heap, TIDE_BUSY, "%s cannot be declared in a transaction, or while a script loads",
                       desc->name);
    td_function *function = td_alloc_zero(&world->heap, sizeof *function);
    if (!function) return TIDE_NO_MEMORY;
    td_function *old = td_function_of(tide_function_find(world, desc->name));
    tide_status status = describe_function(world, desc, function);
    if (status == TIDE_OK) status = old ? replace_function(old, function) : add_function(world, function);
    if (status != TIDE_OK || old) free_function(&world->heap, function);
    return status;
}

void td_functions_free(tide_world *world) {
    td_functions *functions = world->functions;
    if (!functions) return;
    for (size_t i = functions->all.count; i-- > 0;)
        td_call_release(world, functions->all.items[i]->release, functions->all.items[i]->context);
    for (size_t i = 0; i < functions->all.count; i++) free_function(&world->heap, functions->all.items[i]);
    TD_RELEASE(&world->heap, functions->all);
    td_lookup_free(&world->heap, &functions->by_name);
    td_free(&world->heap, functions, sizeof *functions);
    world->functions = NULL;
}

const tide_function *tide_function_find(const tide_world *world, const char *name) {
    const td_functions *functions = world->functions;
    if (!functions || !name) return NULL;
    size_t cursor = 0;
    for (uint32_t number; (number = td_lookup_next(&functions->by_name, tide_name_hash(name), &cursor));)
        if (strcmp(functions->all.items[number - 1]->head.name, name) == 0)
            return &functions->all.items[number - 1]->head;
    return NULL;
}

const tide_function *tide_function_next(const tide_world *world, const tide_function *function) {
    size_t index = function ? td_function_of(function)->index + 1 : 0;
    return world->functions && index < world->functions->all.count ? &world->functions->all.items[index]->head : NULL;
}

// Calls.

void td_function_replay(const td_function *function, size_t effects) {
    td_replay *replay = &function->world->functions->replay;
    replay->failed = function;
    replay->effects = effects;
    memcpy(replay->message, tide_error(function->world), sizeof replay->message);
}

void tide_function_retry(const tide_function *function) { td_function_replay(td_function_of(function), 0); }

void tide_function_forget_retry(tide_world *world) {
    if (world->functions) world->functions->replay.failed = NULL;
}

// TIDE_ABSENT if the replay has no answer for this call.
static tide_status replay_call(tide_world *world, const td_function *function) {
    td_replay *replay = &world->functions->replay;
    if (replay->effects && function->head.kind == TIDE_EFFECT) {
        replay->effects--;
        return TIDE_OK;
    }
    if (function != replay->failed) return TIDE_ABSENT;
    replay->failed = NULL;
    return td_fail(&world->heap, TIDE_FAILED, "%s", replay->message);
}

tide_status tide_function_call(const tide_function *function, void *const *arguments, void *result) {
    td_function *self = td_function_of(function);
    tide_world *world = self->world;
    if (TD_UNLIKELY(world->functions->replay.failed) && !world->read_only) {
        tide_status status = replay_call(world, self);
        if (status != TIDE_ABSENT) return status;
    }
    tide_call call = td_call_of(self);
    call.arguments = arguments;
    call.result = result;
    bool entered = td_function_enter(self);
    self->call(&call);
    td_function_leave(world, entered);
    tide_status status = call.failed ? TIDE_FAILED : TIDE_OK;
    return entered ? td_finish_call(world, status) : status;
}

void tide_call_fail(tide_call *call, const char *format, ...) {
    char message[TD_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    if (vsnprintf(message, sizeof message, format, arguments) < 0) message[0] = '\0';
    va_end(arguments);
    call->failed = true;
    td_fail(&call->world->heap, TIDE_FAILED, "%s: %s", call->function->name, message);
}

void tide_call_return(tide_call *call, const void *value) {
    const tide_type *type = call->function->result;
    if (!type)
        tide_call_fail(call, "it returns a value, but was declared with no result");
    else if (tide_value_assign(type, call->result, type, value) != TIDE_OK)
        tide_call_fail(call, "%s", tide_error(call->world));
}

// Few callers look at the status of a destroy or a send, so the first refusal is also a warning.
tide_status td_function_refuse_write(tide_world *world) {
    td_function *function = world->functions->sealing;
    const char *name = function->head.name, *kind = function_kind_names[function->head.kind];
    bool warned = function->warned;
    function->warned = true;
    if (!warned) tide_warn(world, "%s is %s, so its calls that change the world or run a loop did nothing", name, kind);
    return td_fail(&world->heap, TIDE_BUSY, "%s is %s, and may only read the world; make it TIDE_ORDINARY", name, kind);
}
