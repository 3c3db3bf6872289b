// States, and names, from before the program changed.
#include "small_game.h"

TestSuite(older, .init = open_world, .fini = close_world);

static tide_type_id declare_struct_of(const char *name, const char *was, tide_type_id field) {
    tide_field_desc fields[] = {{.name = "n", .type.id = field}};
    tide_type_desc desc = {.name = name, .scripted = true, .fields = fields, .field_count = 1, .attributes.was = was};
    tide_type_id id = 0;
    OK(tide_type_declare(world, &desc, &id));
    return id;
}

Test(older, was_renames_a_scripted_type_until_a_rollback) {
    tide_type_id mob = declare_struct_of("Mob", NULL, TIDE_I32);
    tide_entity entity = tide_spawn(world);
    OK(tide_set_id(world, entity, mob, &(int32_t){7}));
    OK(tide_transaction_begin(world));
    cr_assert_eq(declare_struct_of("Monster", "Mob", TIDE_I64), mob);
    cr_assert(tide_type_find(world, "Monster") == mob && !tide_type_find(world, "Mob"));
    cr_assert_eq(*(const int64_t *)tide_get_id(world, entity, mob), 7);
    OK(tide_transaction_rollback(world));
    cr_assert(tide_type_find(world, "Mob") == mob && !tide_type_find(world, "Monster"));
    cr_assert_neq(declare_struct_of("Health", "Hp", TIDE_I32), TIDE_ID(Hp));
}

Test(older, a_newer_resource_has_its_default_and_a_removed_one_stays_removed) {
    tide_bytes save = {0}, added = {0};
    tide_snapshot *snapshot = NULL;
    OK(tide_save_bytes(world, &save));
    OK(tide_snapshot_take(world, &snapshot));
    tide_type_id wind = declare_struct_of("Wind", NULL, TIDE_I32);
    for (int loading = 0; loading < 2; loading++) {
        OK(tide_set_resource_id(world, wind, &(int32_t){9}));
        OK(tide_set_resource(world, Hp, {1}));
        tide_load_desc desc = {.data = save.data, .length = save.length, .added = &added};
        OK(loading ? tide_load_with(world, &desc) : tide_restore(world, snapshot));
        cr_assert_eq(*(const int32_t *)tide_get_resource_id(world, wind), 0);
        cr_assert_null(tide_get_resource(world, Hp));
    }
    cr_assert_str_eq(added.data, "Wind\n");
    tide_snapshot_free(snapshot);
    tide_bytes_free(&save);
    tide_bytes_free(&added);
}

static tide_type_id declare_kind(size_t count) {
    static const tide_member members[] = {{.name = "coin", .value = 0}, {.name = "bomb", .value = 1}};
    tide_type_desc desc = {
        .kind = TIDE_KIND_ENUM, .name = "Kind", .scripted = true, .members = members, .member_count = count};
    tide_type_id id = 0;
    OK(tide_type_declare(world, &desc, &id));
    return id;
}

Test(older, a_load_can_skip_a_deleted_member) {
    tide_bytes save = {0}, dropped = {0};
    tide_type_id loot = declare_struct_of("Loot", NULL, declare_kind(2));
    tide_entity entity = tide_spawn(world);
    OK(tide_set_id(world, entity, loot, &(int32_t){1}));
    OK(tide_save_bytes(world, &save));
    OK(tide_destroy(world, entity));
    declare_kind(1);
    FAILS(TIDE_INVALID, "bomb", tide_load_bytes(world, save.data, save.length, NULL));
    OK(tide_load_with(
        world, &(tide_load_desc){.data = save.data, .length = save.length, .skip_unknown = true, .dropped = &dropped}));
    cr_assert_eq(*(const int32_t *)tide_get_id(world, entity, loot), 0);
    cr_assert_str_eq(dropped.data, "Kind.bomb\n");
    tide_bytes_free(&save);
    tide_bytes_free(&dropped);
}
