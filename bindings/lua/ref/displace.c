// The copies that parts keep. A plain value lies in Lua's memory alone; any other has a finalizer to destroy it.
#include "ref/displace.h"

#include "state/object.h"

static const tl_class plain_class = {"kept value", NULL};

static void empty(tl_kept *kept) {
    if (kept->type && kept->owner.of != &plain_class) {
        tide_value_destroy(kept->type, kept->value);
        tide_type_release(kept->type);
    }
    kept->type = NULL;
}

static void release_kept(void *owner) {
    empty(owner);
    ((tl_kept *)owner)->type_serial = 0;
}

static const tl_class owning_class = {"kept value", release_kept};

static tl_kept *push_owning(lua_State *L, tl_world *world, size_t size) {
    if (lua_rawgetp(L, LUA_REGISTRYINDEX, &owning_class) == LUA_TNIL) tl_class_register(L, &owning_class, NULL, NULL);
    lua_pop(L, 1);
    tl_kept *kept = tl_object_push(L, &owning_class, size, 0);
    tl_core(L, world);
    tl_own(&world->owners, &kept->owner);
    return kept;
}

// Gives the part on top of the stack room for a value of the type.
static void make_room(lua_State *L, tl_ref *ref, const tide_type *type) {
    size_t align = type->align, size = sizeof(tl_kept) + type->size + align - 1;
    tl_kept blank = {.owner.of = &plain_class, .type_id = type->id, .type_serial = type->serial};
    tl_kept *kept = type->plain ? lua_newuserdatauv(L, size, 0) : NULL;
    blank.owner = kept ? blank.owner : (kept = push_owning(L, ref->world, size))->owner;
    *kept = blank;
    kept->value = (char *)(kept + 1) + (-(uintptr_t)(kept + 1) & (align - 1));
    if (tl_part_of(ref)->fate == TL_DETACHED) { // by a finalizer
        lua_pop(L, 1);
        return;
    }
    lua_setiuservalue(L, -2, TL_KEPT_VALUE);
    tl_part_of(ref)->kept = kept;
}

bool tl_displacement_begin(tl_displacement *d) {
    tl_world *world = d->container->world;
    d->first = NULL;
    d->again = !d->reported;
    if (d->reported) return true;
    d->reported = true;
    size_t unreported = world->parts.unreported;
    if (unreported >= 64 << 10) {
        world->parts.unreported = 0;
        tl_report_memory(d->L, unreported);
    }
    return false;
}

void tl_displacement_add(tl_displacement *d, const tl_segment *segment, const char *key) {
    for (int locked = 0; locked <= 1; locked++) {
        tl_ref *ref = tl_part_push(d->L, d->container, locked, segment, key);
        if (!ref) continue;
        tl_part *part = tl_part_of(ref);
        const tide_type *type = tl_ref_type(ref);
        if (part->kept && part->kept->type_serial == type->serial) {
            part->next_displaced = d->first;
            d->first = ref;
        } else {
            d->again = true;
            make_room(d->L, ref, type);
            if (key) locked = 1; // an enum's name lies in its type, which a finalizer may have replaced
        }
        lua_pop(d->L, 1);
    }
}

void tl_displacement_add_items(tl_displacement *d, size_t from, size_t end) {
    size_t reach = tl_part_reach(d->container);
    for (size_t index = from; index < end && index < reach; index++)
        tl_displacement_add(d, &(tl_segment){.kind = TL_SEGMENT_ITEM, .path_key = index}, NULL);
}

tide_status tl_displacement_copy(const tl_displacement *d) {
    for (const tl_ref *ref = d->first; ref; ref = tl_part_of(ref)->next_displaced) {
        tl_kept *kept = tl_part_of(ref)->kept;
        tl_world *world = ref->world;
        tl_location location;
        empty(kept);
        if (!tl_ref_find(ref, &location)) continue;
        size_t before = location.type->plain ? 0 : tide_memory(world->core, 0);
        tide_status status = tide_value_copy(location.type, kept->value, location.value);
        if (status != TIDE_OK) return status;
        kept->type = location.type;
        if (location.type->plain) continue;
        tide_type_retain(location.type);
        size_t after = tide_memory(world->core, 0);
        if (after > before) world->parts.unreported += after - before;
    }
    return TIDE_OK;
}

void tl_displacement_finish(const tl_displacement *d) {
    d->container->world->parts.clock++;
    for (tl_ref *ref = d->first; ref; ref = tl_part_of(ref)->next_displaced)
        tl_part_detach(ref, tl_part_of(ref)->kept->type ? TL_DETACHED : TL_LOST);
}
