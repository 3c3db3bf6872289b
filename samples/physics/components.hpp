// The types that C++ and Lua share. Lengths are in metres, and y points up.
#pragma once

#include <glm/vec2.hpp>
#include <glm/vec3.hpp>
#include <tide/tide.hpp>

struct cpBody;

namespace tumble {

struct Transform {
    glm::vec2 position{0};
    float angle = 0;
};
TIDE_CLASS(Transform, position, angle);

struct Velocity {
    glm::vec2 linear{0};
    float spin = 0;
};
TIDE_CLASS(Velocity, linear, spin);

enum class Shape { circle, box };
TIDE_CLASS_ENUM(Shape, circle, box);

// The fields are readonly, so a script must `set` the whole component, which makes a new body. The handle is not
// listed, so scripts, saves and hashes never see it.
struct Body {
    Shape shape = Shape::circle;
    glm::vec2 size{0.5F}; // a circle's diameter is `x`
    float mass = 1;       // with zero, nothing pushes it
    float bounce = 0.6F;
    cpBody *handle = nullptr;
};
TIDE_CLASS((Body, (readonly)), shape, size, mass, bounce);

struct Sprite {
    glm::vec3 colour{1};
    int layer = 0;
};
TIDE_CLASS(Sprite, colour, layer);

// An event, which is sent to each of two bodies as they first touch.
struct Collision {
    tide::entity other;
    float impulse = 0;
};
TIDE_CLASS(Collision, other, impulse);

// Resources.

struct Input {
    float steer = 0;
    bool drop = false;
};
TIDE_CLASS(Input, steer, drop);

struct Hud {
    std::string title = "Tumble";
    std::vector<int> bins; // how many balls have landed in each
};
TIDE_CLASS(Hud, title, bins);

} // namespace tumble
