// Recognises the C functions that the compiler knows, by their addresses, so that it does not matter what a script
// calls them or has put in their place.
#include "library.h"

#include "access/access.h"
#include "bytecode/known.h"
#include "function/function.h"
#include "value/math.h"

#include <stdio.h>

static bool is_builtin(const tlc_compiler *c, const tlc_builtin *builtin, lua_CFunction function) {
    char name[TLB_LONGEST_NAME + 1];
    if (strcmp(builtin->library, "world") == 0)
        return tl_world_method(c->mirrors->world->module, builtin->name) == function;
    if (strcmp(builtin->library, "query") == 0)
        return tl_function_named(c->mirrors->world->module->query_methods, builtin->name) == function;
    if (strcmp(builtin->library, "ecs") == 0)
        return tl_function_named(c->mirrors->world->module->functions, builtin->name) == function;
    if (strcmp(builtin->library, "ecs.math") == 0)
        return tl_function_named(tl_math_functions, builtin->name) == function;
    if (strcmp(builtin->library, "vector") == 0)
        return tl_function_named(tl_vector_functions, builtin->name) == function;
    bool is_global = strcmp(builtin->library, "_G") == 0;
    snprintf(name, sizeof name, "%s%s%s", is_global ? "" : builtin->library, is_global ? "" : ".", builtin->name);
    return tlb_known_function(c->known, name) == function;
}

static const tlc_builtin *builtin_of(const tlc_compiler *c, lua_CFunction function) {
    const tlc_builtin *const lists[] = {tlc_math_builtins,   tlc_base_builtins,   tlc_text_builtins,
                                        tlc_world_builtins,  tlc_vector_builtins, tlc_portable_builtins,
                                        tlc_search_builtins, tlc_timer_builtins,  tlc_link_builtins};
    const char *known = tlb_known_name(c->known, function);
    enum { STANDARD_LISTS = 3 }; // these come first, and hold only functions of Lua's own, which are all known
    for (size_t i = known ? 0 : STANDARD_LISTS; i < sizeof lists / sizeof *lists; i++)
        for (const tlc_builtin *builtin = lists[i]; builtin->name; builtin++)
            if ((!known || strstr(known, builtin->name)) && is_builtin(c, builtin, function)) return builtin;
    return NULL;
}

// The mirror from which the object was fetched by name.
static const tlc_mirror *source_of(const tlc_compiler *c, const tlc_object *object) {
    for (const tlc_mirror *mirror = c->mirrors->first_lasting; mirror; mirror = mirror->next_lasting)
        if (mirror->name && tlc_tagged_same(mirror->seen, tlc_tagged_object(object))) return mirror;
    return NULL;
}

static void exit_for_call(tlc_compiler *c, const tlc_object *callee, lua_CFunction function) {
    const tlc_mirror *mirror = source_of(c, callee);
    const tlc_mirror *library = mirror && mirror->kind == TLC_MIRROR_FIELD ? source_of(c, mirror->owner) : NULL;
    if (mirror && tl_world_method(c->mirrors->world->module, mirror->name) == function)
        tlc_exit(c, TLC_EXIT_STRUCTURE, mirror->name);
    else if (library && library->name[0] != '_')
        tlc_exit(c, TLC_EXIT_CALL, tlc_lasting_text(c, "%s.%s", library->name, mirror->name));
    else
        tlc_exit(c, TLC_EXIT_CALL, mirror ? mirror->name : "a C function");
}

void tlc_call_c_function(tlc_compiler *c, tlc_object *callee, const tlc_value *arguments, int count) {
    const tide_function *hosts = tl_to_host_function(c->mirrors->thread, callee->slot, c->signature->world);
    if (hosts) {
        tlc_call_host_function(c, hosts, arguments, count);
        return;
    }
    lua_CFunction function = lua_tocfunction(c->mirrors->thread, callee->slot);
    const tlc_builtin *builtin = builtin_of(c, function);
    if (!builtin) {
        exit_for_call(c, callee, function);
        return;
    }
    builtin->compile(c, builtin, arguments, count);
}

void tlc_decline(tlc_compiler *c, const tlc_builtin *builtin) {
    bool is_global = strcmp(builtin->library, "_G") == 0,
         is_method = strcmp(builtin->library, "world") == 0 || strcmp(builtin->library, "query") == 0;
    const char *mark = is_method ? ":" : ".";
    tlc_exit(c, TLC_EXIT_CALL,
             tlc_lasting_text(c, "%s%s%s with these arguments", is_global ? "" : builtin->library,
                              is_global ? "" : mark, builtin->name));
}
