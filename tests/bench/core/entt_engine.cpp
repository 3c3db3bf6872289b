// The C workloads in EnTT, with views, and with an owning group for Position and Velocity.
#include "engine.h"

#include <entt/entity/registry.hpp>
#include <utility>
#include <vector>

namespace {

struct Position {
    float x = 0, y = 0;
};
struct Velocity {
    float x = 1, y = 2;
};
struct Health {
    int32_t hp = 3, most = 0;
};
struct Bulky {
    float values[BULKY_FLOATS] = {};
};
template <int> struct Tag {};
template <int> struct Part { uint32_t n = 0; };

template <int What> auto component() {
    if constexpr (What == VELOCITY) {
        return Velocity{};
    } else if constexpr (What == HEALTH) {
        return Health{};
    } else if constexpr (What < BULKY) {
        return Tag<What - TAG>{};
    } else if constexpr (What == BULKY) {
        return Bulky{};
    } else {
        return Part<What - PART>{};
    }
}

struct Side {
    entt::registry registry;
    std::vector<entt::entity> entities;
    unsigned systems;
};

Side &side(void *self) { return *static_cast<Side *>(self); }

template <bool Grouped> void *open(size_t capacity, unsigned systems) {
    auto *s = new Side{{}, std::vector<entt::entity>(capacity), systems};
    if (Grouped) s->registry.group<Position, Velocity>();
    return s;
}

void close(void *self) { delete &side(self); }

void create(void *self, size_t count) {
    Side &s = side(self);
    for (size_t i = 0; i < count; i++) {
        auto entity = s.entities[i] = s.registry.create();
        s.registry.emplace<Position>(entity, static_cast<float>(i % 8), 0.0F);
        s.registry.emplace<Velocity>(entity);
    }
}

void create_bulk(void *self, size_t count) {
    Side &s = side(self);
    auto first = s.entities.begin(), last = first + static_cast<std::ptrdiff_t>(count);
    s.registry.create(first, last);
    s.registry.insert<Position>(first, last);
    s.registry.insert<Velocity>(first, last);
}

// Named pools are as separate as pools of different types, and far quicker to compile.
void use_other_types(void *self) {
    entt::registry &registry = side(self).registry;
    for (entt::id_type i = 0; i < OTHER_TYPES; i++) registry.storage<Part<0>>(i + 1).emplace(registry.create());
}

template <int... What> void add(entt::registry &r, entt::entity e, uint32_t mask, std::integer_sequence<int, What...>) {
    ((mask >> What & 1 ? void(r.emplace<decltype(component<What>())>(e)) : void()), ...);
}

void spawn(void *self, const uint32_t *numbers, const uint32_t *masks, size_t count) {
    Side &s = side(self);
    for (size_t i = 0; i < count; i++) {
        auto entity = s.entities[numbers[i]] = s.registry.create();
        s.registry.emplace<Position>(entity, static_cast<float>(numbers[i] % 8), 0.0F);
        add(s.registry, entity, masks[i], std::make_integer_sequence<int, PART + PART_COUNT>{});
    }
}

void destroy(void *self, const uint32_t *numbers, size_t count) {
    Side &s = side(self);
    for (size_t i = 0; i < count; i++) s.registry.destroy(s.entities[numbers[i]]);
}

template <int What> void toggle_one(Side &s, const uint32_t *numbers, size_t count) {
    using T = decltype(component<What>());
    for (size_t i = 0; i < count; i++)
        if (!s.registry.remove<T>(s.entities[numbers[i]])) s.registry.emplace<T>(s.entities[numbers[i]]);
}

template <int... What>
void toggle_among(Side &s, const uint32_t *numbers, size_t count, int what, std::integer_sequence<int, What...>) {
    ((what == What ? toggle_one<What>(s, numbers, count) : void()), ...);
}

void toggle(void *self, const uint32_t *numbers, size_t count, int what) {
    toggle_among(side(self), numbers, count, what, std::make_integer_sequence<int, BULKY>{});
}

void add_remove(void *self, size_t count) {
    Side &s = side(self);
    for (size_t i = 0; i < count; i++) s.registry.emplace<Health>(s.entities[i]);
    for (size_t i = 0; i < count; i++) s.registry.erase<Health>(s.entities[i]);
}

void shuffle(void *self, const uint32_t *numbers, size_t count) {
    std::vector<entt::entity> shuffled(count);
    for (size_t i = 0; i < count; i++) shuffled[i] = side(self).entities[numbers[i]];
    side(self).entities = std::move(shuffled);
}

uint64_t get(void *self, size_t count) {
    Side &s = side(self);
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++) sum += static_cast<int64_t>(s.registry.get<Position>(s.entities[i]).x);
    return sum;
}

template <int Query> void add_pair(entt::registry &registry) {
    constexpr int first = Query % PART_COUNT, second = (first + 1 + Query / PART_COUNT) % PART_COUNT;
    registry.view<Part<first>, const Part<second>>().each([](auto &to, const auto &from) { to.n += from.n + 1; });
}

template <int... Query> void add_pairs(entt::registry &registry, std::integer_sequence<int, Query...>) {
    (add_pair<Query>(registry), ...);
}

template <bool Grouped> void frame(void *self) {
    entt::registry &registry = side(self).registry;
    unsigned systems = side(self).systems;
    auto move = [](Position &p, const Velocity &v) {
        p.x += v.x * BENCH_DT;
        p.y += v.y * BENCH_DT;
    };
    for (unsigned i = 0; i < (systems & MANY ? unsigned{SMALL_SYSTEMS} : systems & MOVE); i++) {
        if constexpr (Grouped) {
            registry.group<Position, Velocity>().each(move);
        } else {
            registry.view<Position, const Velocity>().each(move);
        }
    }
    if (systems & GAMEPLAY) {
        registry.view<Position, const Health>().each([](auto &p, auto &h) { p.x += static_cast<float>(h.hp); });
        registry.view<Velocity, const Health>(entt::exclude<Tag<0>>).each([](auto &v, auto &h) {
            v.y += static_cast<float>(h.hp);
        });
    }
    if (systems & WEIGH) registry.view<Position, const Bulky>().each([](auto &p, auto &b) { p.y += b.values[0]; });
    if (systems & PAIRS) add_pairs(registry, std::make_integer_sequence<int, PAIR_QUERIES>{});
}

uint64_t digest(void *self) {
    entt::registry &registry = side(self).registry;
    uint64_t sum = registry.storage<Health>().size();
    registry.view<const Position>().each([&](const Position &p) { sum += 1 + digest_floats(p.x, p.y); });
    registry.view<const Part<0>>().each([&](const auto &part) { sum += part.n; });
    return sum;
}

template <bool Grouped> constexpr engine make(const char *name) {
    return {name,    open<Grouped>, close,      create,  create_bulk, use_other_types, spawn,
            destroy, toggle,        add_remove, shuffle, get,         frame<Grouped>,  digest};
}

} // namespace

const engine entt_view_engine = make<false>("EnTT view");
const engine entt_group_engine = make<true>("EnTT group");
