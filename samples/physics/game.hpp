// The world, with its physics, its host functions and its script.
#pragma once

#include "physics.hpp"
#include "picture.hpp"

#include <tide/lua.hpp>

namespace tumble {

inline constexpr double STEP = 1.0 / 120;

class Game {
    Picture picture;

  public:
    Game(Physics &physics, const char *script);
    Game(const Game &) = delete;

    void step(Input input);
    const Picture &draw(double seconds); // at any rate, since it moves neither time nor the hash

    std::string error; // of a script, until a reload succeeds
    tide::world world;
    tide::lua lua;
};

// Plays with no window, and does to the bodies all that can befall them. Throws if one is lost or left over.
void run_drill(const char *script);

} // namespace tumble
