// Types that bring their own behaviour: lifecycle hooks, proxies, and a host's containers.
#include "type_fixture.h"

TYPE_SUITE(hooks);

// Points at itself, so that any move without the hook shows.
typedef struct anchor {
    struct anchor *self;
    int32_t id;
} anchor;

static int anchors;

static tide_status anchor_construct(const tide_type *type, void *value) {
    *(anchor *)value = (anchor){value, *(const int32_t *)type->context};
    anchors++;
    return TIDE_OK;
}

static tide_status anchor_copy(const tide_type *type, void *to, const void *from) {
    (void)type;
    if (((const anchor *)from)->id < 0) return TIDE_INVALID;
    *(anchor *)to = (anchor){to, ((const anchor *)from)->id};
    anchors++;
    return TIDE_OK;
}

static void anchor_move(const tide_type *type, void *to, void *from) {
    (void)type;
    CHECK(((anchor *)from)->self == from);
    *(anchor *)to = (anchor){to, ((anchor *)from)->id};
}

static void anchor_destroy(const tide_type *type, void *value) {
    (void)type;
    CHECK(((anchor *)value)->self == value);
    anchors--;
}

static bool anchor_equal(const tide_type *type, const void *a, const void *b) {
    (void)type;
    return ((const anchor *)a)->id % 100 == ((const anchor *)b)->id % 100;
}

static uint64_t anchor_hash(const tide_type *type, const void *value) {
    (void)type;
    return (uint64_t)(((const anchor *)value)->id % 100);
}

static tide_type_id declare_anchor(void) {
    static int32_t first_id = 42;
    return TYPE(.name = "Anchor", .size = sizeof(anchor), .align = _Alignof(anchor), .context = &first_id,
                FIELDS(FIELD("id", TIDE_I32, .offset = offsetof(anchor, id))),
                .hooks = {anchor_construct, anchor_copy, anchor_move, anchor_destroy, anchor_equal, anchor_hash, NULL,
                          NULL});
}

Test(hooks, lifecycle_hooks_are_called_wherever_a_value_lies) {
    tide_type_id id = declare_anchor(), row = ARRAY(VARIANT("Held", FIELD("anchor", id)), 2);
    tide_type_id ship = STRUCT("Ship", FIELD("list", LIST(row)), FIELD("map", MAP(TIDE_I32, id)));
    int defaults = anchors;
    tide_place a = fresh(ship);
    for (int32_t i = 0; i < 20; i++) {
        OK(tide_list_insert(at(a, "list").type, at(a, "list").value, 0, NULL));
        put(a, "map", &i);
        if (i % 3) OK(tide_map_remove(at(a, "map").type, at(a, "map").value, &(int32_t){i - 1}));
    }
    OK(tide_list_swap(at(a, "list").type, at(a, "list").value, 0, 5));
    OK(tide_list_remove(at(a, "list").type, at(a, "list").value, 2));
    tide_place b = {a.type, tide_value_new(a.type, a.value)};
    set_number(b, "list[3][1].anchor.id", 142);
    CHECK(tide_value_equal(a.type, a.value, b.value) &&
          tide_value_hash(a.type, a.value) == tide_value_hash(a.type, b.value));
    set_number(b, "map[19].id", -1);
    CHECK(!tide_value_equal(a.type, a.value, b.value));
    FAILS(TIDE_INVALID, "the copy hook of Anchor failed", tide_value_assign(a.type, a.value, b.type, b.value));
    CHECK(number_at(a, "map[19].id") == 42);
    discard(a);
    discard(b);
    CHECK(anchors == defaults);
}

Test(hooks, a_hooked_struct_converts_and_migrates_with_its_holder) {
    tide_type_id id = declare_anchor(), ship = STRUCT("Ship", FIELD("anchor", id));
    tide_entity entity = spawn_with(ship);
    tide_place plain = fresh(STRUCT("Plain", FIELD("id", TIDE_U8, .default_value = &(uint8_t){7})));
    OK(tide_value_assign(type_of(id), at(editing(entity, ship), "anchor").value, plain.type, plain.value));
    discard(plain);
    STRUCT("Ship", FIELD("crew", TIDE_F64));
    STRUCT("Ship", FIELD("crew", TIDE_F64), FIELD("anchor", id));
    const anchor *moved = at(component(entity, ship), "anchor").value;
    CHECK(moved->self == moved && moved->id == 7);
}

// An opaque handle that owns memory, and shows an entity as its proxy.
static tide_status handle_to_proxy(const tide_type *type, void *proxy, const void *value) {
    (void)type;
    const tide_entity *held = *(tide_entity *const *)value;
    *(tide_entity *)proxy = held ? *held : 0;
    return TIDE_OK;
}

static tide_status handle_from_proxy(const tide_type *type, void *value, const void *proxy) {
    (void)type;
    tide_entity **held = value;
    if (*(const tide_entity *)proxy == 13) return tide_fail(world, "13 is unlucky");
    if (!*held) *held = malloc(sizeof **held);
    **held = *(const tide_entity *)proxy;
    return TIDE_OK;
}

static void handle_destroy(const tide_type *type, void *value) {
    (void)type;
    free(*(void **)value);
}

static tide_entity next_entity(void *context, tide_entity entity) {
    (void)context;
    return entity + 1;
}

Test(hooks, an_opaque_type_works_through_its_proxy) {
    tide_type_id handle =
        TYPE(.name = "Handle", .kind = TIDE_KIND_OPAQUE, .size = sizeof(void *), .proxy.id = TIDE_ENTITY,
             .hooks = {.destroy = handle_destroy, .to_proxy = handle_to_proxy, .from_proxy = handle_from_proxy});
    tide_place a =
        fresh(STRUCT("Grip", FIELD("owner", TIDE_ENTITY, .default_value = &(tide_entity){1}), FIELD("handle", handle)));
    OK(tide_path_set(a.type, a.value, "handle", TIDE_ENTITY, &(tide_entity){11}));
    tide_place b = {a.type, tide_value_new(a.type, a.value)};
    CHECK(tide_value_equal(a.type, a.value, b.value) &&
          tide_value_hash(a.type, a.value) == tide_value_hash(a.type, b.value));
    OK(tide_value_remap(b.type, b.value, next_entity, NULL));
    FAILS(TIDE_INVALID, "13 is unlucky", tide_value_remap(b.type, b.value, next_entity, NULL));
    tide_entity read = 0;
    OK(tide_path_get(b.type, b.value, "handle", TIDE_ENTITY, &read));
    CHECK(read == 12 && *(tide_entity *)b.value == 2 &&
          !tide_value_equal(type_of(handle), at(a, "handle").value, at(b, "handle").value));
    discard(a);
    discard(b);
}

Test(hooks, an_opaque_type_without_hooks_is_its_bytes) {
    const tide_type *blob = type_of(TYPE(.name = "Blob", .kind = TIDE_KIND_OPAQUE, .size = 6));
    CHECK(blob->plain && blob->align == 2 && tide_value_equal(blob, "abcdef", "abcdefg"));
    CHECK(!tide_value_equal(blob, "abcdef", "abcdeg") &&
          tide_value_hash(blob, "abcdef") != tide_value_hash(blob, "abcdeg"));
}

// A host's container of up to four strings, which as a map has entities for keys.
typedef struct shelf {
    size_t count;
    tide_entity keys[4];
    tide_string values[4];
} shelf;

static size_t shelf_count(const tide_type *type, const void *list) {
    (void)type;
    return ((const shelf *)list)->count;
}

static void *shelf_at(const tide_type *type, const void *list, size_t index) {
    (void)type;
    return &((shelf *)list)->values[index];
}

static void *shelf_open(const tide_type *type, void *list, size_t index) {
    shelf *self = list;
    if (self->count == 4) return NULL;
    for (size_t i = self->count++; i > index; i--) self->values[i] = self->values[i - 1];
    return shelf_at(type, list, index);
}

static void shelf_close(const tide_type *type, void *list, size_t index) {
    (void)type;
    shelf *self = list;
    for (self->count--; index < self->count; index++) {
        self->values[index] = self->values[index + 1];
        self->keys[index] = self->keys[index + 1];
    }
}

static void *shelf_find(const tide_type *type, const void *map, const void *key) {
    for (size_t i = 0; i < shelf_count(type, map); i++)
        if (((const shelf *)map)->keys[i] == *(const tide_entity *)key) return shelf_at(type, map, i);
    return NULL;
}

static void *shelf_insert(const tide_type *type, void *map, const void *key) {
    shelf *self = map;
    if (self->count < 4) self->keys[self->count] = *(const tide_entity *)key;
    return shelf_open(type, map, self->count);
}

static void shelf_erase(const tide_type *type, void *map, const void *key) {
    shelf_close(type, map, (size_t)((tide_string *)shelf_find(type, map, key) - ((shelf *)map)->values));
}

static bool shelf_next(const tide_type *type, const void *map, tide_map_entry *entry) {
    if (entry->cursor == shelf_count(type, map)) return false;
    entry->key = &((const shelf *)map)->keys[entry->cursor];
    entry->value = shelf_at(type, map, entry->cursor++);
    return true;
}

// Copies a host's container, and sends it through Tide's own kind and back.
static void check_round_trips(tide_place host, tide_type_id own_type) {
    tide_place copy = {host.type, tide_value_new(host.type, host.value)}, own = fresh(own_type),
               back = fresh(host.type->id);
    OK(tide_value_assign(own.type, own.value, copy.type, copy.value));
    OK(tide_value_assign(back.type, back.value, own.type, own.value));
    CHECK(own_type != host.type->id && tide_value_equal(host.type, host.value, back.value));
    CHECK(tide_value_hash(host.type, host.value) == tide_value_hash(own.type, own.value));
    discard(copy);
    discard(own);
    discard(back);
}

Test(hooks, a_hosts_list_plugs_in) {
    tide_type_id id = TYPE(.kind = TIDE_KIND_LIST, .element.id = TIDE_STRING, .size = sizeof(shelf),
                           .list_ops = &(tide_list_ops){shelf_count, shelf_at, shelf_open, shelf_close});
    tide_place list = fresh(id);
    const char *letters[] = {"a", "b", "c", "d"};
    for (size_t i = 0; i < 4; i++) set_text(push(list, ""), "", letters[i]);
    FAILS(TIDE_NO_MEMORY, "list<string>", tide_list_insert(list.type, list.value, 0, TEXT("e")));
    OK(tide_list_remove(list.type, list.value, 1));
    OK(tide_list_swap(list.type, list.value, 0, 2));
    CHECK(has_text(list, "[0]", "d") && has_text(list, "[1]", "c") && ((shelf *)list.value)->count == 3);
    check_round_trips(list, LIST(TIDE_STRING));
    discard(list);
    CHECK(TYPE(.name = "Books", FIELDS(FIELD("titles", id))) == STRUCT("Books", FIELD("titles", LIST(TIDE_STRING))));
}

Test(hooks, a_hosts_map_plugs_in) {
    tide_place map =
        fresh(TYPE(.kind = TIDE_KIND_MAP, .key.id = TIDE_ENTITY, .element.id = TIDE_STRING, .size = sizeof(shelf),
                   .map_ops = &(tide_map_ops){shelf_count, shelf_find, shelf_insert, shelf_erase, shelf_next}));
    for (tide_entity key = 1; key <= 4; key++) OK(tide_map_set(map.type, map.value, &key, TEXT("old")));
    FAILS(TIDE_NO_MEMORY, "map<entity,string>", tide_map_set(map.type, map.value, &(tide_entity){5}, TEXT("full")));
    OK(tide_map_set(map.type, map.value, &(tide_entity){3}, TEXT("new")));
    OK(tide_map_remove(map.type, map.value, &(tide_entity){2}));
    AFTER_EACH_FAILURE(tide_value_remap(map.type, map.value, next_entity, NULL)) { CHECK(has_text(map, "[3]", "new")); }
    CHECK(has_text(map, "[4]", "new") && tide_map_remove(map.type, map.value, &(tide_entity){1}) == TIDE_ABSENT);
    check_round_trips(map, MAP(TIDE_ENTITY, TIDE_STRING));
    discard(map);
}

Test(hooks, a_type_that_owns_something_must_say_how_to_copy_it) {
    const tide_kind kinds[] = {TIDE_KIND_STRUCT, TIDE_KIND_OPAQUE};
    for (size_t i = 0; i < 2; i++)
        FAILS(TIDE_INVALID, "Handle needs a copy hook or a proxy",
              DECLARE(.name = "Handle", .kind = kinds[i], .size = sizeof(void *), .hooks.destroy = handle_destroy));
}

Test(hooks, a_component_that_owns_something_is_copied_through_its_proxy) {
    tide_type_id handle =
        TYPE(.name = "Handle", .size = sizeof(void *), .align = _Alignof(void *), .proxy.id = TIDE_ENTITY,
             .hooks = {.destroy = handle_destroy, .to_proxy = handle_to_proxy, .from_proxy = handle_from_proxy});
    tide_entity original = spawn_with(handle), copy = 0;
    OK(tide_path_set(type_of(handle), tide_edit_id(world, original, handle), "", TIDE_ENTITY, &(tide_entity){77}));
    OK(tide_clone(world, original, &copy));
    const tide_entity *mine = *(tide_entity **)component(original, handle).value;
    const tide_entity *theirs = *(tide_entity **)component(copy, handle).value;
    CHECK(mine != theirs && *theirs == 77);
}
