// What must not compile as C++, each with the one error that it must give. misuse.lua runs it.
#include <tide/tide.hpp>

#include <map>

struct Named {
    int hp;
    std::string name;
};
TIDE_REFLECT(Named, hp); // error: Named cannot be copied as bytes; reflect it with TIDE_CLASS

using Text = std::string;
TIDE_REFLECT_CUSTOM(Text, TIDE_KIND_OPAQUE); // error: Text cannot be copied as bytes; give it hooks

// A struct is looked after by the hooks of its members, if it lists them all.
using Label = std::string;
static tide_status copy_label(const tide_type *, void *, const void *) { return TIDE_OK; }
TIDE_REFLECT_CUSTOM(Label, TIDE_KIND_OPAQUE, (hook, copy, copy_label));
struct Sign {
    bool lit;
    Label front;
};
TIDE_REFLECT(Sign, lit, (Label, front));
struct Board {
    Label front, back;
};
TIDE_REFLECT(Board, (Label, front)); // error: Board cannot be copied as bytes

struct Position {
    float x;
};
TIDE_CLASS(Position, x);

struct Unreflected {
    int x;
};

struct Members {
    const char *text;
    std::vector<bool> bits;
    std::map<int, int> pairs;
};
// error: a pointer cannot be reflected
// error: use std::vector<uint8_t>
// error: this type is not reflected
TIDE_CLASS(Members, text, bits, pairs);

struct Sized {
    explicit Sized(int given) : size(given) {}
    int size;
};
TIDE_CLASS(Sized, size); // error: needs a default constructor

struct Unique {
    int size;
    std::unique_ptr<int> owned;
};
TIDE_CLASS(Unique, size); // error: needs a copy constructor

struct Mana {
    int points;
};
TIDE_CLASS(Mana, (points, (default, 3))); // error: a member's default is the one that its class gives it

void use(tide::world &world, tide::entity e) {
    world.set(e, Unreflected{});                       // error: must be declared with TIDE_CLASS
    world.declare<float>();                            // error: only a type that has a TIDE_CLASS
    world.get<Position>(e)->x = 1;                     // error: assign
    world.system("generic", [](auto &) {});            // error: must name its type and not be auto
    world.system("by value", [](Position) {});         // error: take a component as T &
    world.system("number", [](float) {});              // error: take a component as T &
    world.each([](tide::event<Position>) {});          // error: only a system can take a tide::event
    world.each([](tide::changed<Position>) {});        // error: use world.query
    world.observe(TIDE_ON_ADD, [](tide::entity) {});   // error: an observer takes one component
    world.function("a", TIDE_PURE, [](Position *) {}); // error: no pointers
    world.function("b", TIDE_PURE, [](float &) {});    // error: can write only to a struct
    tide::world copy = world;                          // error: deleted
}
