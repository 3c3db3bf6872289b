#include "game.hpp"

#include <climits>
#include <cmath>

namespace tumble {
namespace {

tide_lua_desc reporting_to(std::string &error) {
    tide_lua_desc desc{};
    desc.context = &error;
    desc.report = [](void *context, tide_lua_news news, const char *message) noexcept {
        std::string &last = *static_cast<std::string *>(context);
        if (news == TIDE_LUA_ERROR && last == message) return;
        std::fprintf(stderr, "%s\n", message);
        if (news != TIDE_LUA_WARNING) last = news == TIDE_LUA_ERROR ? message : "";
    };
    return desc;
}

glm::vec2 wind(glm::vec2 at, double time) { return {std::sin(at.y * 0.7 + time) * 1.5, 0}; }

} // namespace

Game::Game(Physics &physics, const char *script) : lua(world, reporting_to(error)) {
    physics.install(world);
    world.set_resource<Input>();
    world.set_resource<Hud>();
    world.function("wind", TIDE_PURE, wind, {"at", "time"}, "In metres a second, each second");
    auto add_figure = [this](const Transform &transform, const Body &body, const Sprite &sprite) {
        picture.figures.push_back(
            {body.shape == Shape::circle, transform.position, body.size, transform.angle, sprite.colour, sprite.layer});
    };
    auto add_spark = [this](const Transform &over, float size, glm::vec3 colour) {
        picture.figures.push_back({true, over.position, glm::vec2(size), 0, colour, INT_MAX});
    };
    world.system("draw_bodies", add_figure, tide::options().phase(TIDE_RENDER).order<Sprite>("layer"));
    world.function("spark", TIDE_EFFECT, add_spark, {"over", "size", "colour"}, "Draws a disc in front of the bodies");

    world.check(tide_set_fixed_step(world, STEP, 1));
    world.check(tide_phase_enable(world, TIDE_RENDER, false));
    world.check(tide_lua_load(lua, script));
}

void Game::step(Input input) {
    world.set_resource(input);
    world.step(STEP);
}

const Picture &Game::draw(double seconds) {
    picture.figures.clear();
    world.run(TIDE_RENDER, seconds);
    picture.title = error.empty() ? world.get_resource<Hud>()->title : error.substr(0, error.find('\n'));
    return picture;
}

} // namespace tumble
