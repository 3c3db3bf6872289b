// One type of every kind, declared as a game's header would. It compiles as C11 and as C++17.
#ifndef GAME_H
#define GAME_H

#include <tide/tide.h>
#include <tide/typed.h>

// What another library might declare.
typedef float real;
typedef struct lib_vec {
    real x, y;
} lib_vec;
typedef enum lib_mode { LIB_STATIC = -1, LIB_DYNAMIC = 7 } lib_mode;
typedef struct lib_body {
    void *private_data;
    double mass;
    unsigned short group;
    lib_vec centre;
    lib_mode mode;
} lib_body;
typedef struct lib_texture {
    int handle;
} lib_texture;

static inline tide_status texture_to_number(const tide_type *type, void *proxy, const void *value) {
    (void)type;
    *(int32_t *)proxy = ((const lib_texture *)value)->handle;
    return TIDE_OK;
}

static inline tide_status texture_from_number(const tide_type *type, void *value, const void *proxy) {
    (void)type;
    ((lib_texture *)value)->handle = *(const int32_t *)proxy;
    return TIDE_OK;
}

TIDE_REFLECT_NUMBER(real);
TIDE_REFLECT((lib_vec, (name, "Vec2")), x, y);
TIDE_REFLECT_ENUM(lib_mode, (LIB_STATIC, (name, "static")), LIB_DYNAMIC);
TIDE_REFLECT((lib_body, (name, "Body")), (double, mass, (default, 1.5)), group, (lib_vec, centre), (lib_mode, mode));
TIDE_REFLECT_CUSTOM(lib_texture, TIDE_KIND_OPAQUE, (proxy, int32_t), (hook, to_proxy, texture_to_number),
                    (hook, from_proxy, texture_from_number));

static const int network_priority = 3;
static const tide_trait health_traits[] = {{"priority", &network_priority, sizeof network_priority}};

TIDE_STRUCT(Position, (float, x), (float, y));
TIDE_STRUCT(Velocity, (float, x), (float, y));
TIDE_TAG(Frozen);
TIDE_TAG((Burning, (was, "OnFire")));
TIDE_STRUCT((Health, (category, "Combat"), (traits, health_traits)),
            (int, hp, (default, 100), (min, 0), (max, 999), (step, 5), (label, "HP"), (tooltip, "Hit points")),
            (tide_entity, attacker, (was, "enemy"), (readonly), (transient), (hidden)));
TIDE_STRUCT(Numbers, (bool, flag), (char, letter), (signed char, i8), (short, i16), (int32_t, i32), (long long, i64),
            (uint8_t, u8), (unsigned short, u16), (unsigned, u32), (uint64_t, u64), (real, f32), (double, f64));
TIDE_STRUCT(Wide, (float, lane, (align, 64)), (int, serial));
TIDE_STRUCT(Hit, (int, damage, (default, 1)));

TIDE_ENUM(Element, fire, (ice, (value, 5), (label, "Ice")), poison);
TIDE_FLAGS(Moves, swim, (fly, (tooltip, "Needs wings")), dig);
TIDE_VARIANT(Shape, (float, circle, (default, 1)), (lib_vec, box), (Frozen, none));
TIDE_ARRAY(Corners, lib_vec, 2);
TIDE_LIST(Path, Position);
TIDE_LIST(Paths, Path);
TIDE_MAP(Prices, tide_string, int);
TIDE_SET(Friends, tide_entity);
TIDE_STRUCT(Monster, (tide_string, title, (default, "imp")), (Element, element, (default, Element_ice)),
            (Moves, moves, (default, Moves_swim | Moves_dig)), (Shape, shape),
            (Corners, corners, (default, {{1, 2}, {3, 4}})), (Path, path), (Paths, patrols), (Prices, prices),
            (Friends, friends), (lib_body, body), (lib_texture, skin), (tide_any, script),
            (tide_string, cry, (default, TIDE_TEXT("a\0b"))));

#endif
