// A small game that has every kind of state and type, and whose outcome depends on ids, order, events, change marks,
// timers and the random generator. tests/data/version1.save was made with it, so its types must not change.
#ifndef SAVED_GAME_H
#define SAVED_GAME_H

#include <tide/any.h>
#include <tide/tide.h>
#include <tide/typed.h>

typedef struct Texture {
    int handle;
} Texture;

static inline tide_status texture_to_proxy(const tide_type *type, void *proxy, const void *value) {
    (void)type;
    *(int64_t *)proxy = ((const Texture *)value)->handle + 1000;
    return TIDE_OK;
}

static inline tide_status texture_from_proxy(const tide_type *type, void *value, const void *proxy) {
    (void)type;
    ((Texture *)value)->handle = (int)((*(const int64_t *)proxy & 0xFFFF) - 1000);
    return TIDE_OK;
}

TIDE_REFLECT_CUSTOM(Texture, TIDE_KIND_OPAQUE, (proxy, int64_t), (hook, to_proxy, texture_to_proxy),
                    (hook, from_proxy, texture_from_proxy));

TIDE_STRUCT(Pos, (float, x), (double, y));
TIDE_TAG(Mark);
TIDE_STRUCT(Note, (tide_string, text));
TIDE_STRUCT(Score, (uint64_t, n));
TIDE_STRUCT(Ping, (uint32_t, n));
TIDE_ENUM(Mood, calm, (wild, (value, 5), (label, "Wild")));
TIDE_FLAGS(Can, swim, fly);
TIDE_VARIANT(Shape, (float, circle), (Note, label));
TIDE_ARRAY(Pair, int16_t, 2);
TIDE_LIST(Path, Pos);
TIDE_MAP(Prices, tide_string, int32_t);
TIDE_SET(Friends, tide_entity);
TIDE_STRUCT((Hero, (category, "People")), (bool, brave),
            (int32_t, hp, (default, 100), (min, 0), (tooltip, "Hit points")), (Mood, mood), (Can, can), (Shape, shape),
            (Pair, pair), (Path, path), (Prices, prices), (Friends, friends), (Texture, skin), (tide_any, script),
            (int32_t, cache, (default, 7), (transient)));
TIDE_TYPELIST(saved_types, Pos, Mark, Note, Score, Ping, Hero);

// These systems declare their types as they are added, so they run in a world whose ids are any others.
static inline tide_type_id id_of(const tide_world *world, const char *name) { return tide_type_find(world, name); }

static inline uint64_t score_mix(tide_world *world, uint64_t n) {
    Score *score = tide_edit_resource_id(world, id_of(world, "Score"));
    return score ? (score->n = score->n * 31 + n) : 0;
}

static inline tide_status game_hear(const tide_run *run) {
    score_mix(run->world, ((const Ping *)run->event)->n + run->target);
    return TIDE_OK;
}

static inline tide_status game_breed(const tide_run *run) {
    Pos pos = {.y = (double)tide_frame(run->world)};
    return tide_spawn_many(run->world, 6, &(tide_component){id_of(run->world, "Pos"), &pos}, 1, NULL);
}

static inline tide_status game_start(const tide_run *run) {
    return tide_set_resource_id(run->world, id_of(run->world, "Score"), &(Score){1});
}

TIDE_SYSTEM(game_watch, (changed, Pos)) { score_mix(world, entity); }
TIDE_SYSTEM(game_drift, (write, Pos, pos), (with, Mark)) { pos->x += (float)dt; }

TIDE_SYSTEM(game_churn, (with, Pos)) {
    if (tide_has_id(world, entity, id_of(world, "Hero"))) return;
    score_mix(world, entity);
    int64_t roll = tide_random_range(world, 0, 29);
    if (roll == 0) (void)tide_destroy(world, entity);
    if (roll >= 1 && roll <= 3) (void)tide_set_id(world, entity, id_of(world, "Mark"), NULL);
    if (roll >= 4 && roll <= 6) (void)tide_remove_id(world, entity, id_of(world, "Mark"));
    if (roll == 7) (void)tide_set_id(world, entity, id_of(world, "Note"), &(Note){TIDE_TEXT("seen")});
    if (roll == 8) (void)tide_send_id(world, entity, id_of(world, "Ping"), &(Ping){(uint32_t)tide_frame(world)});
}

static inline bool game_add_systems(tide_world *world) {
    tide_system_desc start = {.name = "start", .phase = TIDE_STARTUP, .run = game_start};
    tide_system_desc hear = {.name = "hear", .on = id_of(world, "Ping"), .run = game_hear};
    tide_system_desc breed = {.name = "breed", .every = 0.625, .run = game_breed};
    return tide_set_fixed_step(world, 0.3125, 8) == TIDE_OK && tide_system_declare(world, &start, NULL) == TIDE_OK &&
           tide_system_declare(world, &hear, NULL) == TIDE_OK && tide_add_system(world, game_watch) == TIDE_OK &&
           tide_add_system(world, game_drift, .phase = TIDE_FIXED_UPDATE) == TIDE_OK &&
           tide_system_declare(world, &breed, NULL) == TIDE_OK && tide_add_system(world, game_churn) == TIDE_OK;
}

#endif
