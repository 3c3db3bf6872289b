// Values that only their host understands: opaque types, proxies, containers of its own and a script's `any`.
#include "fixture.h"

#include <stdlib.h>

typedef struct Socket {
    int descriptor;
} Socket;

TIDE_REFLECT_CUSTOM(Socket, TIDE_KIND_OPAQUE, (label, "No proxy"));
TIDE_STRUCT(Peer, (int32_t, port), (Socket, socket));
TIDE_STRUCT(Link, (int32_t, port), (Socket, socket, (transient)));

Test(hooks, an_opaque_value_is_saved_only_if_it_is_transient) {
    tide_world *world = tide_world_new(NULL), *empty = tide_world_new(NULL);
    tide_type_id peer = 0, link = 0;
    OK(world, tide_type_declare(world, TIDE_DESC(Peer), &peer));
    OK(world, tide_type_declare(world, TIDE_DESC(Link), &link));
    tide_entity entity = tide_spawn(world);
    OK(world, tide_set_id(world, entity, link, &(Link){80, {3}}));
    OK(empty, transfer(empty, world, NULL));
    OK(world, transfer(world, world, NULL));
    const Link *loaded = tide_get_id(world, entity, link);
    cr_assert(loaded->port == 80 && loaded->socket.descriptor == 0 && number_at(empty, entity, "Link.port") == 80);

    OK(world, tide_set_id(world, entity, peer, &(Peer){80, {3}}));
    tide_bytes save = {0};
    FAILS(world, tide_save_bytes(world, &save), TIDE_INVALID, "Peer.socket holds the opaque Socket");
    tide_snapshot *snapshot = snapshot_of(world);
    uint64_t hash = hash_of(world);
    OK(world, tide_restore(world, snapshot));
    cr_assert(!save.length && hash_of(world) == hash &&
              ((const Peer *)tide_get_id(world, entity, peer))->socket.descriptor == 3);
    tide_snapshot_free(snapshot);
    tide_bytes_free(&save);
    tide_world_free(world);
    tide_world_free(empty);
}

static tide_status to_cell(const tide_type *type, void *proxy, const void *value) {
    int32_t packed = *(const int32_t *)value;
    if (packed < 0) return tide_fail(type->context, "off the board");
    if (type->proxy->kind == TIDE_I64) *(int64_t *)proxy = packed;
    if (type->proxy->kind == TIDE_KIND_STRUCT) *(Pos *)proxy = (Pos){(float)(packed % 8), packed >> 3};
    return TIDE_OK;
}

static tide_status from_cell(const tide_type *type, void *value, const void *proxy) {
    const Pos *pos = proxy;
    *(int32_t *)value =
        type->proxy->kind == TIDE_I64 ? (int32_t) * (const int64_t *)proxy : (int32_t)(pos->x + 8 * pos->y);
    return TIDE_OK;
}

static tide_world *board(tide_type_ref proxy, tide_entity *piece) {
    tide_world *world = tide_world_new(NULL);
    tide_field_desc packed = FIELD("packed", TIDE_I32);
    tide_type_desc square = {.name = "Square", .fields = &packed, .field_count = 1, .proxy = proxy, .context = world};
    square.hooks = (tide_hooks){.to_proxy = to_cell, .from_proxy = from_cell};
    OK(world, tide_type_declare(world, &square, NULL));
    set_number(world, *piece = tide_spawn(world), "Square.packed", 21);
    return world;
}

Test(hooks, a_component_is_stored_as_its_proxy) {
    tide_entity piece = 0;
    tide_world *world = board((tide_type_ref){.desc = TIDE_DESC(Pos)}, &piece), *empty = tide_world_new(NULL);
    OK(empty, transfer(empty, world, NULL));
    cr_assert(number_at(empty, piece, "Square.x") == 5 && number_at(empty, piece, "Square.y") == 2);
    set_number(empty, piece, "Square.y", 3);
    OK(world, transfer(world, empty, NULL));
    cr_assert_eq(number_at(world, piece, "Square.packed"), 29);

    set_number(world, piece, "Square.packed", -1);
    tide_bytes save = {0};
    cr_assert(tide_save_bytes(world, &save) != TIDE_OK && strstr(tide_error(world), "Square"));
    tide_bytes_free(&save);
    tide_world_free(world);
    tide_world_free(empty);
}

Test(hooks, a_component_stored_as_a_number_must_be_declared_before_loading) {
    tide_entity piece = 0;
    tide_world *world = board((tide_type_ref){.id = TIDE_I64}, &piece), *empty = tide_world_new(NULL);
    FAILS(empty, transfer(empty, world, NULL), TIDE_INVALID, "Square was stored as");
    OK(world, transfer(world, world, NULL));
    cr_assert_eq(number_at(world, piece, "Square.packed"), 21);
    tide_world_free(world);
    tide_world_free(empty);
}

// One small container serves as a host's list and as its set. As a set it puts new keys first, so a copy is reversed.
typedef struct Bag {
    int32_t count, items[7];
} Bag;

static size_t bag_count(const tide_type *type, const void *bag) {
    (void)type;
    return (size_t)((const Bag *)bag)->count;
}

static void *bag_at(const tide_type *type, const void *bag, size_t index) {
    (void)type;
    return &((Bag *)bag)->items[index];
}

static void *bag_open(const tide_type *type, void *bag, size_t index) {
    if (bag_count(type, bag) == 7) return NULL;
    int32_t *slot = bag_at(type, bag, index);
    memmove(slot + 1, slot, ((size_t)((Bag *)bag)->count++ - index) * sizeof *slot);
    return slot;
}

static void bag_close(const tide_type *type, void *bag, size_t index) {
    int32_t *slot = bag_at(type, bag, index);
    memmove(slot, slot + 1, ((size_t)--((Bag *)bag)->count - index) * sizeof *slot);
}

static void *bag_find(const tide_type *type, const void *bag, const void *key) {
    for (size_t i = 0; i < bag_count(type, bag); i++)
        if (memcmp(bag_at(type, bag, i), key, sizeof(int32_t)) == 0) return bag_at(type, bag, i);
    return NULL;
}

static void *bag_insert(const tide_type *type, void *bag, const void *key) {
    void *slot = bag_open(type, bag, 0);
    return slot ? memcpy(slot, key, sizeof(int32_t)) : NULL;
}

static void bag_erase(const tide_type *type, void *bag, const void *key) {
    bag_close(type, bag, (size_t)((int32_t *)bag_find(type, bag, key) - ((Bag *)bag)->items));
}

static bool bag_next(const tide_type *type, const void *bag, tide_map_entry *entry) {
    if (entry->cursor >= bag_count(type, bag)) return false;
    entry->key = entry->value = bag_at(type, bag, entry->cursor++);
    return true;
}

static const tide_list_ops bag_as_list = {bag_count, bag_at, bag_open, bag_close};
static const tide_map_ops bag_as_set = {bag_count, bag_find, bag_insert, bag_erase, bag_next};
typedef Bag BagList, BagSet;
TIDE_REFLECT_CUSTOM(BagList, TIDE_KIND_LIST, (element, int32_t), (list_ops, &bag_as_list));
TIDE_REFLECT_CUSTOM(BagSet, TIDE_KIND_SET, (key, int32_t), (map_ops, &bag_as_set));
TIDE_STRUCT(Pockets, (BagList, list), (BagSet, set));

Test(hooks, containers_of_a_host_round_trip_and_the_order_of_its_set_is_not_hashed) {
    tide_world *world = tide_world_new(NULL), *empty = tide_world_new(NULL);
    tide_type_id pockets = 0;
    OK(world, tide_type_declare(world, TIDE_DESC(Pockets), &pockets));
    tide_entity entity = tide_spawn(world);
    OK(world, tide_set_id(world, entity, pockets, &(Pockets){{3, {4, 5, 6}}, {2, {7, 8}}}));
    uint64_t hash = hash_of(world);
    OK(empty, transfer(empty, world, NULL));
    cr_assert_eq(number_at(empty, entity, "Pockets.list[2]"), 6);
    OK(world, transfer(world, empty, NULL));
    Pockets *loaded = tide_edit_id(world, entity, pockets);
    cr_assert(hash_of(world) == hash && loaded->list.items[1] == 5 && loaded->set.count == 2);
    loaded->set.items[0] = 9;
    cr_assert_neq(hash_of(world), hash);
    tide_world_free(world);
    tide_world_free(empty);
}

static void free_function(tide_any_box *box) { (void)box; }

static tide_status refuse_function(const tide_any_box *box, tide_bytes *data, const char **why) {
    (void)box, (void)data;
    *why = "a function cannot be saved";
    return TIDE_INVALID;
}

Test(hooks, an_any_that_is_not_plain_data_is_named_by_its_path_unless_it_is_only_a_default) {
    static const tide_any_class function = {.free = free_function, .encode = refuse_function};
    tide_any_box box = {&function, 1};
    tide_world *world = tide_world_new(NULL);
    tide_type_id slot = DECLARE(world, "Slot", FIELD("on_use", TIDE_ANY, .default_value = &(tide_any){&box}));
    tide_type_desc slots = {.kind = TIDE_KIND_LIST, .element.id = slot};
    tide_type_id items = DECLARE(world, "Items", {.name = "slots", .type.desc = &slots});
    tide_bytes save = save_of(world);

    tide_any values[] = {{NULL}, {&box}};
    OK(world, tide_spawn_many(world, 2, &(tide_component){items, NULL}, 1, NULL));
    OK(world, tide_set_id(world, 2, items, &(tide_list){values, 2, 2}));
    FAILS(world, tide_save_bytes(world, &save), TIDE_INVALID,
          "Items.slots[1].on_use: a function cannot be saved (in entity 2)");
    tide_snapshot *snapshot = snapshot_of(world);
    tide_world_free(world);
    cr_assert_gt(box.references, 1);
    tide_snapshot_free(snapshot);
    cr_assert_eq(box.references, 1);
    tide_bytes_free(&save);
}
