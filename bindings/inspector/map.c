// The route that gives the positions of the entities that a search finds.
#include "search.h"
#include "value.h"

#include <math.h>

enum { MAX_POINTS = 2000 }; // in one reply

// A number at a fixed place in a component.
typedef struct axis {
    const tide_type *type;
    size_t offset;
} axis;

static bool read_axis(ti_request *request, const tide_type *type, const char *name, axis *out) {
    const char *path = ti_argument_text(request, name).data;
    *out = (axis){type, 0};
    while (path && *path == '/' && out->type->kind == TIDE_KIND_STRUCT) {
        tide_string step = {path + 1, strcspn(path + 1, "/")};
        const tide_field *field = ti_step_field(request, out->type, step);
        if (!field) return false;
        *out = (axis){field->type, out->offset + field->offset};
        path = step.data + step.length;
    }
    return (path && !*path && ti_is_number(out->type)) ||
           ti_refuse(request, TI_BAD_REQUEST, "%s must lead through the fields of %s to a number, as /pos/%s would",
                     name, type->name, name);
}

static bool read_bound(ti_request *request, const char *name, double *bound) {
    tide_string text = ti_argument_text(request, name);
    const tide_type *type = tide_type_get(request->world, TIDE_F64);
    return !text.data || tide_value_from_json(type, bound, text.data, text.length) == TIDE_OK ||
           ti_refuse(request, TI_BAD_REQUEST, "%s must be a number, not '%s'", name, text.data);
}

static double coordinate(const char *component, axis along) {
    return ti_number((tide_place){along.type, (char *)component + along.offset});
}

void ti_get_map(ti_request *request) {
    if (!ti_expect_arguments(request, "at, x, y, min_x, min_y, max_x, max_y, thin, search, with, without, after"))
        return;
    const char *name = ti_argument_text(request, "at").data;
    if (!name) {
        ti_refuse(request, TI_BAD_REQUEST, "a map needs `at`, the component that holds the positions");
        return;
    }
    const tide_type *type = ti_expect_struct(request, name);
    axis across, down;
    double min_x = -INFINITY, min_y = -INFINITY, max_x = INFINITY, max_y = INFINITY;
    ti_search search;
    if (!type || !read_axis(request, type, "x", &across) || !read_axis(request, type, "y", &down) ||
        !read_bound(request, "min_x", &min_x) || !read_bound(request, "min_y", &min_y) ||
        !read_bound(request, "max_x", &max_x) || !read_bound(request, "max_y", &max_y) ||
        !ti_search_begin(request, &search) || !ti_argument_number(request, "thin", &search.thin))
        return;

    tide_json *json = &request->reply;
    tide_json_open(json, "points", '[');
    size_t room = MAX_POINTS;
    for (tide_entity entity; room && (entity = ti_search_next(&search));) {
        const char *component = tide_get_id(request->world, entity, type->id);
        if (!component) continue;
        double x = coordinate(component, across), y = coordinate(component, down);
        if (!isfinite(x) || !isfinite(y) || x < min_x || x > max_x || y < min_y || y > max_y) continue;
        tide_json_open(json, NULL, '[');
        ti_json_entity(json, NULL, entity);
        tide_json_float(json, NULL, x);
        tide_json_float(json, NULL, y);
        tide_json_close(json, ']');
        room--;
    }
    tide_json_close(json, ']');
    ti_search_end(&search);
}
