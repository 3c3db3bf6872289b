// Plots: numbers that are read after every frame, so that the page misses no spike between two of its requests.
#include "value.h"

#include <inttypes.h>
#include <math.h>

enum { MAX_PLOTS = 8, PLOTTED_FRAMES = 600, PLOT_PATH_SIZE = 256 };

typedef struct sample {
    uint64_t frame;
    double value; // NaN while there is no such number
} sample;

typedef struct plot {
    uint64_t id;
    tide_entity entity; // zero for a resource
    tide_entity target; // of a link
    tide_type_id type;
    char path[PLOT_PATH_SIZE];
    size_t count;
    sample samples[PLOTTED_FRAMES]; // by rising frame
} plot;

static bool take_number(const ti_walk *walk, tide_place place, tide_string step) {
    (void)step;
    if (!ti_is_number(place.type))
        return ti_refuse(walk->request, TI_REJECTED, "only a number can be plotted, and this is a %s",
                         place.type->name);
    *(double *)walk->context = ti_number(place);
    return true;
}

static bool take_sample(ti_request *request, plot *of) {
    const tide_type *type = tide_type_get(request->world, of->type);
    tide_place whole = type ? ti_stored(request->world, of->entity, type) : (tide_place){0};
    if (of->target) whole.value = (void *)tide_linked_id(request->world, of->entity, of->type, of->target);
    sample now = {tide_frame(request->world), NAN};
    ti_walk walk = {.request = request, .arrive = take_number, .context = &now.value};
    bool found = whole.value ? ti_follow(&walk, whole, ti_text(of->path))
                             : ti_refuse(request, TI_NOT_FOUND, "there is no such component, link or resource");
    // After a rewind, the frames that follow are run anew.
    while (of->count && of->samples[of->count - 1].frame >= now.frame) of->count--;
    if (of->count == PLOTTED_FRAMES) memmove(of->samples, of->samples + 1, --of->count * sizeof(sample));
    of->samples[of->count++] = now;
    return found;
}

void ti_sample_plots(tide_inspector *inspector) {
    for (size_t i = 0; i < TI_COUNT(plot, inspector->plots); i++) {
        ti_request unheard = {.inspector = inspector, .world = inspector->world, .code = TI_OK};
        take_sample(&unheard, &TI_ITEMS(plot, inspector->plots)[i]);
    }
}

static void write_plot(ti_request *request, const plot *of) {
    tide_json *json = &request->reply;
    const tide_type *type = tide_type_get(request->world, of->type);
    tide_json_open(json, NULL, '{');
    ti_json_unsigned(json, "id", of->id);
    ti_json_entity(json, "entity", of->entity);
    ti_json_string(json, "name", tide_name(request->world, of->entity));
    ti_json_entity(json, "target", of->target);
    ti_json_string(json, "type", type ? type->name : NULL);
    ti_json_string(json, "path", of->path);
    tide_json_open(json, "samples", '[');
    for (const sample *at = of->samples; at < of->samples + of->count; at++) {
        tide_json_open(json, NULL, '[');
        ti_json_unsigned(json, NULL, at->frame);
        tide_json_float(json, NULL, at->value);
        tide_json_close(json, ']');
    }
    tide_json_close(json, ']');
    tide_json_close(json, '}');
}

void ti_get_plots(ti_request *request) {
    const tide_bytes plots = request->inspector->plots;
    ti_json_unsigned(&request->reply, "frame", tide_frame(request->world));
    tide_json_open(&request->reply, "plots", '[');
    for (size_t i = 0; i < TI_COUNT(plot, plots); i++) write_plot(request, &TI_ITEMS(plot, plots)[i]);
    tide_json_close(&request->reply, ']');
}

static bool read_plot(ti_request *request, plot *out) {
    if (!ti_expect_arguments(request, "entity, target, type, path") ||
        !ti_argument_number(request, "entity", &out->entity) || !ti_argument_number(request, "target", &out->target))
        return false;
    tide_string name = ti_argument_text(request, "type"), path = ti_argument_text(request, "path");
    if (!name.data || !path.data) return ti_refuse(request, TI_BAD_REQUEST, "a plot needs a type and a path");
    if (path.length >= PLOT_PATH_SIZE)
        return ti_refuse(request, TI_BAD_REQUEST, "a plot's path must be under %d bytes", PLOT_PATH_SIZE);
    const tide_type *type = ti_expect_struct(request, name.data);
    if (type) out->type = type->id;
    memcpy(out->path, path.data, path.length);
    return type;
}

void ti_add_plot(ti_request *request) {
    tide_inspector *inspector = request->inspector;
    plot fresh = {.id = inspector->last_plot + 1};
    if (!read_plot(request, &fresh)) return;
    size_t count = TI_COUNT(plot, inspector->plots);
    for (size_t i = 0; i < count; i++) {
        const plot *old = &TI_ITEMS(plot, inspector->plots)[i];
        if (old->entity != fresh.entity || old->target != fresh.target || old->type != fresh.type ||
            strcmp(old->path, fresh.path) != 0)
            continue;
        ti_json_unsigned(&request->reply, "id", old->id);
        return;
    }
    if (count == MAX_PLOTS)
        ti_refuse(request, TI_CONFLICT, "there are %d plots already; close one first", MAX_PLOTS);
    else if (take_sample(request, &fresh) &&
             ti_append(request, &inspector->plots, (tide_string){(const char *)&fresh, sizeof fresh}))
        ti_json_unsigned(&request->reply, "id", ++inspector->last_plot);
}

void ti_remove_plot(ti_request *request) {
    tide_bytes *list = &request->inspector->plots;
    plot *plots = TI_ITEMS(plot, *list);
    size_t count = TI_COUNT(plot, *list), at = 0;
    while (at < count && plots[at].id != request->id) at++;
    if (at == count) {
        ti_refuse(request, TI_NOT_FOUND, "there is no plot %" PRIu64, request->id);
        return;
    }
    memmove(plots + at, plots + at + 1, (count - at - 1) * sizeof(plot));
    list->length -= sizeof(plot);
}
