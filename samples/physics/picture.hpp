// What the game draws, and the window shows.
#pragma once

#include <glm/vec2.hpp>
#include <glm/vec3.hpp>
#include <string>
#include <vector>

namespace tumble {

inline constexpr float BOARD_WIDTH = 12, BOARD_HEIGHT = 16; // The origin is in the middle of the bottom edge.

struct Figure {
    bool round;
    glm::vec2 centre, size;
    float angle;
    glm::vec3 colour;
    int layer;
};

struct Picture {
    std::string title;
    std::vector<Figure> figures; // from the back to the front
};

} // namespace tumble
