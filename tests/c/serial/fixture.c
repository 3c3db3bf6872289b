// See fixture.h.
#include "fixture.h"

#include <stdio.h>
#include <stdlib.h>

static void *allocate(void *context, size_t size, size_t align) {
    books *books = context;
    void *memory = NULL;
    books->calls++;
    if ((books->countdown && --books->countdown == 0) || size > (size_t)1 << 27) return NULL;
    if (posix_memalign(&memory, align, size) != 0) return NULL;
    books->bytes += size;
    if (books->peak < books->bytes) books->peak = books->bytes;
    return memset(memory, books->fill, size);
}

static void release(void *context, void *memory, size_t size, size_t align) {
    (void)align;
    ((books *)context)->bytes -= size;
    free(memory);
}

tide_allocator counting(books *books) { return (tide_allocator){allocate, release, books}; }

tide_world *new_game(books *books) {
    tide_world_desc desc = {.types = &saved_types};
    if (books) desc.allocator = counting(books);
    tide_world *world = tide_world_new(&desc);
    cr_assert(world && game_add_systems(world));
    return world;
}

tide_world *new_shuffled_game(void) {
    tide_world *world = tide_world_new(NULL);
    for (size_t i = saved_types.count; i-- > 0;) {
        char name[32];
        (void)snprintf(name, sizeof name, "Unused%zu", i);
        DECLARE(world, name, FIELD("n", TIDE_I8));
        OK(world, tide_type_declare(world, saved_types.types[i], NULL));
    }
    cr_assert(game_add_systems(world));
    return world;
}

static const tide_type *hero_part(tide_world *world, const char *field) {
    return tide_field_find(tide_type_get(world, id_of(world, "Hero")), field)->type;
}

static void add_hero(tide_world *world) {
    tide_entity hero = tide_spawn(world), first = tide_spawn(world), second = tide_spawn(world);
    Hero value = {
        .brave = true, .hp = -5, .mood = Mood_wild, .can = Can_fly, .pair = {-1, 2}, .skin = {42}, .cache = 9};
    value.shape = (Shape){.which = Shape_label, .label = {TIDE_TEXT("a\0b")}};
    value.path = (Path){(Pos[]){{1.5F, 0.1}, {3, 4}}, 2, 2};
    OK(world, tide_set_id(world, hero, id_of(world, "Hero"), &value));
    OK(world, tide_set_id(world, hero, id_of(world, "Pos"), &(Pos){8, 9}));

    Hero *stored = tide_edit_id(world, hero, id_of(world, "Hero"));
    const char answer[] = {TIDE_DATA_INTEGER, 42, 0, 0, 0, 0, 0, 0, 0};
    OK(world,
       tide_map_set(hero_part(world, "prices"), &stored->prices, &(tide_string)TIDE_TEXT("pear"), &(int32_t){3}));
    OK(world, tide_map_set(hero_part(world, "prices"), &stored->prices, &(tide_string)TIDE_TEXT("fig"), &(int32_t){4}));
    OK(world, tide_map_set(hero_part(world, "friends"), &stored->friends, &second, NULL));
    OK(world, tide_any_set_data(hero_part(world, "script"), &stored->script, answer, sizeof answer));
    OK(world, tide_set_parent(world, second, hero));
    OK(world, tide_set_parent(world, first, hero));
    OK(world, tide_set_name(world, second, "twin"));
    OK(world, tide_set_name(world, first, "twin"));
    OK(world, tide_set_name(world, hero, "hero"));
}

void start_game(tide_world *world, size_t crowd) {
    OK(world, tide_destroy(world, tide_spawn(world)));
    add_hero(world);
    OK(world, tide_spawn_many(world, crowd, &(tide_component){id_of(world, "Pos"), NULL}, 1, NULL));
    play(world, 7);
    OK(world, tide_send_id(world, 0, id_of(world, "Ping"), &(Ping){99}));
}

tide_world *started_game(size_t crowd) {
    tide_world *world = new_game(NULL);
    start_game(world, crowd);
    return world;
}

uint64_t play(tide_world *world, int frames) {
    uint64_t trail = 0;
    while (frames--) {
        OK(world, tide_step(world, 0.125));
        const Score *score = tide_get_resource_id(world, id_of(world, "Score"));
        trail = ((trail * 31 + score->n) * 31 + tide_count(world)) * 31 + hash_of(world);
    }
    return trail;
}

uint64_t hash_of(tide_world *world) {
    uint64_t hash = 0;
    if (tide_hash(world, &hash) != TIDE_OK) cr_assert_fail("%s", tide_error(world));
    return hash;
}

tide_bytes save_of(tide_world *world) {
    tide_bytes save = {0};
    OK(world, tide_save_bytes(world, &save));
    return save;
}

tide_snapshot *snapshot_of(tide_world *world) {
    tide_snapshot *snapshot = NULL;
    OK(world, tide_snapshot_take(world, &snapshot));
    return snapshot;
}

tide_type_id declare_struct(tide_world *world, const char *name, const tide_field_desc *fields, size_t count) {
    tide_type_desc desc = {.name = name, .scripted = true, .fields = fields, .field_count = count};
    tide_type_id id = 0;
    OK(world, tide_type_declare(world, &desc, &id));
    return id;
}

// Returns the path's type, and moves `*path` past its name.
static const tide_type *path_root(tide_world *world, const char **path) {
    char name[64];
    size_t length = strcspn(*path, ".");
    (void)snprintf(name, sizeof name, "%.*s", (int)length, *path);
    *path += length + 1;
    const tide_type *type = tide_type_get(world, id_of(world, name));
    cr_assert(type, "there is no %s", name);
    return type;
}

double number_at(tide_world *world, tide_entity entity, const char *path) {
    const tide_type *type = path_root(world, &path);
    const void *value = entity ? tide_get_id(world, entity, type->id) : tide_get_resource_id(world, type->id);
    double number = 0;
    OK(world, tide_path_get(type, value, path, TIDE_F64, &number));
    return number;
}

void set_number(tide_world *world, tide_entity entity, const char *path, double number) {
    const tide_type *type = path_root(world, &path);
    if (!tide_has_id(world, entity, type->id)) OK(world, tide_set_id(world, entity, type->id, NULL));
    OK(world, tide_path_set(type, tide_edit_id(world, entity, type->id), path, TIDE_F64, &number));
}

tide_status transfer(tide_world *to, tide_world *from, tide_bytes *dropped) {
    tide_bytes save = save_of(from);
    tide_status status = tide_load_bytes(to, save.data, save.length, dropped);
    tide_bytes_free(&save);
    return status;
}

static bool is_saved_whole(const tide_type *type) {
    if (!type) return true;
    for (size_t i = 0; i < type->field_count; i++)
        if (type->fields[i].attributes.transient || !is_saved_whole(type->fields[i].type)) return false;
    return type->kind != TIDE_ANY && is_saved_whole(type->element);
}

static void expect_same_value(const tide_type *type, const void *a, const tide_type *other, const void *b, bool whole) {
    if (!a != !b) cr_assert_fail("only one world has this %s", type->name);
    if (!a || (!whole && !is_saved_whole(type))) return;
    void *converted = tide_value_new(type, NULL);
    if (tide_value_assign(type, converted, other, b) != TIDE_OK || !tide_value_equal(type, a, converted))
        cr_assert_fail("a %s differs", type->name);
    tide_value_free(type, converted);
}

static bool same_name(const char *a, const char *b) { return a && b ? strcmp(a, b) == 0 : a == b; }

void expect_same_contents(tide_world *a, tide_world *b, bool whole) {
    cr_assert(tide_count(a) == tide_count(b) && tide_frame(a) == tide_frame(b) && tide_time(a) == tide_time(b));
    for (tide_entity e = 0; (e = tide_entity_next(a, e));) {
        const char *name = tide_name(a, e);
        size_t types_a = 0, types_b = 0;
        tide_inspect(a, e, &types_a);
        tide_inspect(b, e, &types_b);
        if (!tide_alive(b, e) || types_a != types_b || tide_first_child(a, e) != tide_first_child(b, e) ||
            tide_next_sibling(a, e) != tide_next_sibling(b, e) || !same_name(name, tide_name(b, e)) ||
            (name && tide_find(a, name) != tide_find(b, name)))
            cr_assert_fail("entity %llu differs", (unsigned long long)e);
    }
    for (tide_type_id id = 0; (id = tide_type_next(a, id));) {
        const tide_type *type = tide_type_get(a, id), *other = tide_type_get(b, id_of(b, type->name));
        if (type->kind != TIDE_KIND_STRUCT) continue;
        tide_type_id twin = other ? other->id : 0;
        expect_same_value(type, tide_get_resource_id(a, id), other, tide_get_resource_id(b, twin), whole);
        for (tide_entity e = 0; (e = tide_entity_next(a, e));)
            expect_same_value(type, tide_get_id(a, e, id), other, tide_get_id(b, e, twin), whole);
    }
}
