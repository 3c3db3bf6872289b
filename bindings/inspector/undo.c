// The stack of edits that can be undone. See undo.h.
#include "undo.h"

#include "value.h"

#include <inttypes.h>
#include <stdio.h>

enum { MAX_UNDOS = 100 };

bool ti_keep(ti_request *request, ti_kept *kept, tide_place place) {
    void *value = ti_value_new(request, place.type, place.value);
    if (!value) return false;
    tide_type_retain(place.type);
    *kept = (ti_kept){place.type, value};
    return true;
}

void *ti_kept_as(ti_request *request, const ti_kept *kept, const tide_type *type) {
    void *value = ti_value_new(request, type, NULL);
    if (!value || ti_check(request, tide_value_assign(type, value, kept->type, kept->value))) return value;
    tide_value_free(type, value);
    return NULL;
}

void ti_kept_free(ti_kept *kept) {
    if (!kept->type) return;
    tide_value_free(kept->type, kept->value);
    tide_type_release(kept->type);
    *kept = (ti_kept){0};
}

void ti_undo_release(ti_undo *undo) {
    tide_bytes_free(&undo->text);
    tide_bytes_free(&undo->stamps);
    ti_kept_free(&undo->kept);
    for (size_t i = 0; i < TI_COUNT(ti_kept_link, undo->links); i++)
        ti_kept_free(&TI_ITEMS(ti_kept_link, undo->links)[i].value);
    for (size_t i = 0; i < TI_COUNT(ti_kept_timer, undo->timers); i++)
        ti_kept_free(&TI_ITEMS(ti_kept_timer, undo->timers)[i].event);
    tide_bytes_free(&undo->links);
    tide_bytes_free(&undo->timers);
    tide_bytes_free(&undo->brought);
    if (undo->free_data) undo->free_data(undo->data);
    *undo = (ti_undo){0};
}

void ti_free_undos(tide_inspector *inspector) {
    for (size_t i = 0; i < TI_COUNT(ti_undo, inspector->undos); i++)
        ti_undo_release(&TI_ITEMS(ti_undo, inspector->undos)[i]);
    tide_bytes_free(&inspector->undos);
}

// After a restore or a load the ids may mean other entities, so the stack is emptied.
static ti_undo *newest(tide_inspector *inspector) {
    uint64_t state = *tide_state_version(inspector->world);
    if (state != inspector->undo_state) ti_free_undos(inspector);
    inspector->undo_state = state;
    size_t count = TI_COUNT(ti_undo, inspector->undos);
    return count ? &TI_ITEMS(ti_undo, inspector->undos)[count - 1] : NULL;
}

const char *ti_undo_label(tide_inspector *inspector) {
    const ti_undo *top = newest(inspector);
    return top ? top->label : NULL;
}

void ti_entity_title(const tide_world *world, tide_entity entity, char title[TI_TITLE_SIZE]) {
    const char *name = tide_name(world, entity);
    if (name)
        snprintf(title, TI_TITLE_SIZE, "%s", name);
    else
        snprintf(title, TI_TITLE_SIZE, "Entity %" PRIu64, entity);
}

static void write_label(const tide_world *world, ti_undo *undo, const char *verb, const char *object) {
    char title[TI_TITLE_SIZE] = "";
    if (undo->entity) ti_entity_title(world, undo->entity, title);
    snprintf(undo->label, sizeof undo->label, "%.20s %.50s%s%s", verb, object ? object : "",
             object && undo->entity ? " of " : "", title);
}

static bool is_path(const ti_undo *undo, tide_string path) {
    return undo->text.length == path.length && (!path.length || memcmp(undo->text.data, path.data, path.length) == 0);
}

// An item that the game has moved is asked for where the last edit landed, and lands elsewhere.
static bool continues_drag(const ti_request *request, const ti_undo *undo, const ti_undo *last) {
    return last && undo->gesture && undo->gesture == last->gesture && undo->entity == last->entity &&
           undo->other == last->other && undo->type == last->type &&
           (is_path(last, (tide_string){undo->text.data, undo->text.length}) ||
            is_path(last, ti_argument_text(request, "path")));
}

void ti_undo_push(ti_request *request, ti_undo *undo, const char *verb, const char *object) {
    tide_inspector *inspector = request->inspector;
    ti_undo *top = newest(inspector);
    write_label(request->world, undo, verb, object);
    if (continues_drag(request, undo, top)) {
        // The edits of one drag are undone together, to the value from before the first.
        ti_kept later = undo->kept;
        undo->kept = top->kept;
        top->kept = later;
        ti_undo_release(top);
        inspector->undos.length -= sizeof(ti_undo);
    } else if (TI_COUNT(ti_undo, inspector->undos) == MAX_UNDOS) {
        ti_undo *oldest = TI_ITEMS(ti_undo, inspector->undos);
        ti_undo_release(oldest);
        inspector->undos.length -= sizeof(ti_undo);
        memmove(oldest, oldest + 1, inspector->undos.length);
    }
    if (tide_bytes_append(&inspector->undos, undo, sizeof *undo)) {
        *undo = (ti_undo){0};
    } else {
        // Undo must not pass over this edit to an older one.
        ti_undo_release(undo);
        ti_free_undos(inspector);
    }
}

void ti_kept_remap(const ti_kept *kept, tide_entity_fn visit, void *context) {
    if (kept->type) (void)tide_value_remap(kept->type, kept->value, visit, context);
}

void ti_undo_remap(ti_undo *undo, tide_entity_fn visit, void *context) {
    undo->entity = visit(context, undo->entity);
    undo->other = visit(context, undo->other);
    undo->sibling = visit(context, undo->sibling);
    ti_kept_remap(&undo->kept, visit, context);
    for (size_t i = 0; i < TI_COUNT(ti_kept_link, undo->links); i++) {
        ti_kept_link *link = &TI_ITEMS(ti_kept_link, undo->links)[i];
        link->source = visit(context, link->source);
        link->target = visit(context, link->target);
        ti_kept_remap(&link->value, visit, context);
    }
    for (size_t i = 0; i < TI_COUNT(ti_kept_timer, undo->timers); i++) {
        ti_kept_timer *timer = &TI_ITEMS(ti_kept_timer, undo->timers)[i];
        timer->entity = visit(context, timer->entity);
        ti_kept_remap(&timer->event, visit, context);
    }
    if (undo->remap_data) undo->remap_data(undo->data, visit, context);
}

void ti_undo_remap_all(tide_inspector *inspector, tide_entity_fn visit, void *context) {
    for (size_t i = 0; i < TI_COUNT(ti_undo, inspector->undos); i++)
        ti_undo_remap(&TI_ITEMS(ti_undo, inspector->undos)[i], visit, context);
}

// An entry that is refused goes too, or it would bar the way to the older ones.
void ti_undo_last(ti_request *request) {
    const ti_undo *top = newest(request->inspector);
    if (!top) {
        ti_refuse(request, TI_CONFLICT, "there is nothing to undo");
        return;
    }
    ti_undo undo = *top;
    request->inspector->undos.length -= sizeof undo;
    if ((!undo.entity || ti_expect_alive(request, undo.entity)) && undo.revert(request, &undo)) {
        ti_json_string(&request->reply, "undone", undo.label);
    } else {
        char reason[sizeof request->error];
        memcpy(reason, request->error, sizeof reason);
        snprintf(request->error, sizeof request->error, "cannot undo %s: %.800s", undo.label, reason);
    }
    ti_undo_release(&undo);
}
