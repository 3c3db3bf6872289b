// Tumble: drop balls through pegs. The world steps 120 times a second, and is drawn as often as the screen allows.
#include "game.hpp"
#include "window.hpp"

#include <algorithm>

namespace tumble {
namespace {

constexpr const char *QUICK_SAVE = "tumble.save";

void play() {
    Physics physics;
    Game game(physics, GAME_SCRIPT);
    Window window;
    double last = Window::seconds(), owed = 0;
    for (Keys keys = Window::read_keys(); !keys.quit; keys = Window::read_keys()) {
        if ((keys.save && tide_save(game.world, QUICK_SAVE) != TIDE_OK) ||
            (keys.load && tide_load(game.world, QUICK_SAVE, nullptr) != TIDE_OK))
            std::fprintf(stderr, "%s\n", tide_error(game.world));
        tide_lua_reload(game.lua);
        double now = Window::seconds(), passed = std::min(now - std::exchange(last, now), 0.1);
        for (owed += passed; owed >= STEP; owed -= STEP) game.step({keys.steer, keys.drop});
        window.show(game.draw(passed));
    }
}

} // namespace
} // namespace tumble

int main(int count, char **arguments) try {
    bool headless = count == 2 && std::string(arguments[1]) == "--headless";
    if (count > 1 && !headless) throw std::invalid_argument("the only option is --headless");
    if (headless)
        tumble::run_drill(GAME_SCRIPT);
    else
        tumble::play();
    return 0;
} catch (const std::exception &failure) {
    std::fprintf(stderr, "tumble: %s\n", failure.what());
    return 1;
}
