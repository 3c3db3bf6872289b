// Random access in EnTT.
#include "sides.h"

#include <entt/entt.hpp>
#include <vector>

namespace {

struct Side {
    entt::registry registry;
    std::vector<entt::entity> shuffled;
};

} // namespace

void *entt_open(const uint32_t *numbers, size_t count) {
    auto *side = new Side;
    std::vector<entt::entity> entities(count);
    side->registry.create(entities.begin(), entities.end());
    for (size_t i = 0; i < count; i++) {
        side->registry.emplace<Position>(entities[i], static_cast<float>(i), 0.0F);
        side->registry.emplace<Velocity>(entities[i]);
        side->shuffled.push_back(entities[numbers[i]]);
    }
    return side;
}

void entt_close(void *self) { delete static_cast<Side *>(self); }

uint64_t entt_sum_by_registry(void *self) {
    Side &side = *static_cast<Side *>(self);
    uint64_t sum = 0;
    for (entt::entity entity : side.shuffled) sum += static_cast<int64_t>(side.registry.get<Position>(entity).x);
    return sum;
}

uint64_t entt_sum_by_view(void *self) {
    Side &side = *static_cast<Side *>(self);
    auto view = side.registry.view<Position>();
    uint64_t sum = 0;
    for (entt::entity entity : side.shuffled) sum += static_cast<int64_t>(view.get<Position>(entity).x);
    return sum;
}
