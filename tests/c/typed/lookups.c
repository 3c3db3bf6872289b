// Look-up handles, which must agree with tide_get whatever happens while they are held.
#include <criterion/criterion.h>
#include <tide/tide.h>

TIDE_STRUCT(Place, (float, x), (float, y), (float, z));
TIDE_STRUCT((Cache, (transient)), (uint8_t, age));
TIDE_TAG(Marked);
TIDE_TYPELIST(lookup_types, Place, Cache, Marked);

enum { IDS = 5000 };

static void assert_agrees(tide_world *world, const tide_lookup handles[3], tide_entity entity) {
    bool same = tide_lookup_get(&handles[0], entity, Place) == tide_get(world, entity, Place) &&
                tide_lookup_get(&handles[1], entity, Cache) == tide_get(world, entity, Cache) &&
                tide_lookup_get(&handles[2], entity, Marked) == tide_get(world, entity, Marked) &&
                tide_lookup_get_id(&handles[0], entity) == tide_get(world, entity, Place) &&
                tide_lookup_get(&handles[0], entity, Cache) == tide_get(world, entity, Cache);
    if (!same) cr_assert_fail("they differ for entity %llx", (unsigned long long)entity);
}

Test(lookups, a_handle_follows_changes_and_refuses_dead_and_forged_ids) {
    static tide_entity ids[IDS];
    tide_world *world = tide_world_new(&(tide_world_desc){.types = &lookup_types});
    size_t count = 0, found = 0;
    for (int round = 0; round < 5; round++) {
        const tide_lookup handles[] = {tide_lookup_of(world, Place), tide_lookup_of(world, Cache),
                                       tide_lookup_of(world, Marked)};
        for (int i = 0; i < IDS / 5; i++) {
            tide_entity made = ids[count++] = tide_spawn(world), other = ids[tide_random_range(world, 0, count - 1)];
            if (i % 4) tide_set(world, made, Place, {(float)i, 0, 0});
            if (round != 1 && i % 3) tide_set(world, made, Cache);
            if (round && i % 2) tide_set(world, made, Marked);
            if (i % 7 == 0) tide_remove(world, other, Place);
            if (i % 3 == 0) tide_destroy(world, other);
            assert_agrees(world, handles, other);
        }
        for (size_t i = 0; i < count; i++) {
            assert_agrees(world, handles, ids[i]);
            assert_agrees(world, handles, ids[i] + 3000);
            assert_agrees(world, handles, ids[i] | UINT64_C(1) << 60);
            found += tide_lookup_get(&handles[0], ids[i], Place) != NULL;
        }
        assert_agrees(world, handles, 0);
        assert_agrees(world, handles, UINT64_MAX);
        cr_assert_eq(round % 2 ? tide_shrink(world) : tide_pack(world), TIDE_OK);
    }
    cr_assert_gt(found, IDS);
    tide_lookup unknown = tide_lookup_id(world, 9999);
    cr_assert_null(tide_lookup_get_id(&unknown, ids[IDS - 1]));
    tide_world_free(world);
}
