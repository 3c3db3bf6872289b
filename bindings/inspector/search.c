// Finds entities by walking them all, which unlike a query can stop and go on in a later frame. See search.h.
#include "search.h"

#include <inttypes.h>

// A search looks at the clock after so many entities, so it gets that far however late in the poll it starts.
enum { SCAN_STRIDE = 1024 };

// ASCII only, where tolower would follow the host's locale.
static int fold(char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; }

static bool starts_with(const char *text, tide_string part) {
    size_t i = 0;
    while (i < part.length && text[i] && fold(text[i]) == fold(part.data[i])) i++;
    return i == part.length;
}

static bool contains(const char *name, tide_string part) {
    for (; name && *name; name++)
        if (starts_with(name, part)) return true;
    return false;
}

// "4", "#4" and "Entity 4" all spell 4. Zero for other text.
static tide_entity spelt_id(tide_string text) {
    if (!text.length) return 0;
    tide_string word = ti_text("entity");
    size_t at = starts_with(text.data, word) ? word.length : 0;
    at += strspn(text.data + at, " #");
    tide_entity id = 0;
    ti_parse_number((tide_string){text.data + at, text.length - at}, &id);
    return id;
}

static tide_entity following(const ti_search *search, tide_entity entity) {
    const tide_world *world = search->request->world;
    if (!search->parent) return tide_entity_next(world, entity);
    return entity ? tide_next_sibling(world, entity) : tide_first_child(world, search->parent);
}

static bool read_filters(ti_request *request, ti_search *search) {
    for (size_t i = 0; i < request->argument_count; i++) {
        const ti_argument *argument = &request->arguments[i];
        bool with = strcmp(argument->name, "with") == 0;
        if (!with && strcmp(argument->name, "without") != 0) continue;
        const tide_type *type = ti_expect_struct(request, argument->value.data);
        if (!type) return false;
        search->filters[search->filter_count++] = (ti_filter){type, with};
    }
    return true;
}

bool ti_search_begin(ti_request *request, ti_search *search) {
    *search = (ti_search){.request = request,
                          .in_tree = ti_argument_text(request, "parent").data != NULL,
                          .text = ti_argument_text(request, "search")};
    search->id = spelt_id(search->text);
    if (!ti_argument_number(request, "parent", &search->parent)) return false;
    if (search->parent && !ti_expect_alive(request, search->parent)) return false;
    if (!read_filters(request, search) || !ti_argument_number(request, "after", &search->last)) return false;
    if (search->parent && search->last && tide_parent(request->world, search->last) != search->parent)
        return ti_refuse(request, TI_NOT_FOUND, "entity %" PRIu64 " is not a child of %" PRIu64, search->last,
                         search->parent);
    search->next = following(search, search->last);
    return true;
}

static bool passes(const ti_search *by, tide_entity entity) {
    const tide_world *world = by->request->world;
    // The id is scrambled, so that a grid of entities is not thinned to stripes.
    if (by->thin > 1 && (entity * UINT64_C(0x9E3779B97F4A7C15) >> 32) % by->thin) return false;
    if (by->in_tree && tide_parent(world, entity) != by->parent) return false;
    for (const ti_filter *filter = by->filters; filter < by->filters + by->filter_count; filter++) {
        tide_type_id type = filter->type->id;
        bool has = filter->type->attributes.relation ? tide_target_id(world, entity, type) != 0
                                                     : tide_has_id(world, entity, type);
        if (has != filter->with) return false;
    }
    return !by->text.length || entity == by->id || contains(tide_name(world, entity), by->text);
}

tide_entity ti_search_next(ti_search *search) {
    while (search->next) {
        if (++search->seen % SCAN_STRIDE == 0 && td_seconds() > search->request->inspector->deadline) break;
        search->last = search->next;
        search->next = following(search, search->last);
        if (passes(search, search->last)) return search->last;
    }
    return 0;
}

void ti_search_end(const ti_search *search) {
    ti_json_entity(&search->request->reply, "next", search->next ? search->last : 0);
}
