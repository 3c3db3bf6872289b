// tide/tide.hpp: classes as components, lambdas as systems, and what exceptions become.
#include <tide/lua.hpp>

#include <criterion/criterion.h>

#if __has_include(<glm/gtc/quaternion.hpp>)
#include <glm/gtc/quaternion.hpp>
#endif

namespace game {

enum class Mood : uint8_t { calm, angry = 200 };
TIDE_CLASS_ENUM(Mood, calm, angry);

// Counts the live objects, and fails to copy on demand.
struct Tracked {
    static inline int alive = 0, copies_left = -1;
    Tracked() { alive++; }
    Tracked(const Tracked &) {
        if (copies_left >= 0 && copies_left-- == 0) throw std::bad_alloc();
        alive++;
    }
    Tracked(Tracked &&) noexcept { alive++; }
    Tracked &operator=(const Tracked &) = default;
    ~Tracked() { alive--; }
};

struct Item {
    std::string name = "stick";
    int count = 1;
};
TIDE_CLASS(Item, name, count);

class Unit {
  public:
    Unit() : hp(100) {}
    explicit Unit(std::string called) : name(std::move(called)), hp(100) {}
    std::string name = "nobody";
    int hp;
    Mood mood = Mood::angry;
    std::vector<Item> bag;
    std::vector<tide::entity> friends;
    std::array<float, 2> scale{1, 2};
    Tracked tracked;
};
TIDE_CLASS(Unit, name, (hp, (min, 0)), mood, bag, friends, scale);

struct Position {
    float x = 0, y = 0;
};
TIDE_CLASS(Position, x, y);

struct Frozen {};
TIDE_CLASS(Frozen);

} // namespace game

namespace library {
struct Speed {
    float x = 1;
    int unlisted = 42;
};
struct Position {
    float x = 0, y = 0;
};
} // namespace library
TIDE_CLASS(library::Speed, x);
TIDE_CLASS(library::Position, x, y);

TIDE_STRUCT(Hit, (int, damage));
TIDE_CLASS_FROM_C(Hit);

using game::Frozen, game::Position, game::Tracked, game::Unit, library::Speed;

static const std::string LONG_NAME(40, 'n');

#define assert_lua(lua, world, text)                                                                                   \
    do {                                                                                                               \
        const std::string script = std::string("local w = require('ecs').world() local host = w:host() ") + (text);    \
        tide_lua_provide(lua, "test.lua", script.data(), script.size());                                               \
        cr_assert(tide_lua_load(lua, "test.lua") == TIDE_OK, "%s", tide_error(world));                                 \
    } while (0)

template <class F> static std::string failure_of(F call) {
    try {
        call();
    } catch (const std::exception &caught) {
        return caught.what();
    }
    return "it did not throw";
}

#define assert_throws(statement, part)                                                                                 \
    do {                                                                                                               \
        const std::string message = failure_of([&] { statement; });                                                    \
        cr_assert(message.find(part) != std::string::npos, "%s", message.c_str());                                     \
    } while (0)

Test(classes, values_survive_packing_clones_snapshots_and_saves) {
    tide::world{}.declare<Unit>();
    const int samples = Tracked::alive;
    {
        tide::world world;
        std::vector<tide::entity> units;
        for (int i = 0; i < 50; i++) units.push_back(world.spawn(Unit(i % 2 ? LONG_NAME : "u" + std::to_string(i))));
        Unit *first = world.edit<Unit>(units[2]);
        first->bag = {{LONG_NAME, 3}, {}};
        first->friends = {units[2]};
        tide::entity copy = world.clone(units[2]);
        tide::snapshot before(world);
        tide_bytes saved{};
        uint64_t hash = 0, later = 0;
        cr_assert(world.check(tide_save_bytes(world, &saved)) && world.check(tide_hash(world, &hash)));

        for (size_t i = 0; i < units.size(); i += 3) world.set<Frozen>(units[i]);
        world.destroy(units[1]);
        world.set(units[2], *world.get<Unit>(units[3]));
        world.step(1);
        cr_assert(world.get<Unit>(units[2])->name == LONG_NAME && world.get<Unit>(units[6])->name == "u6");
        before.restore(world);
        cr_assert(world.check(tide_hash(world, &later)) && later == hash);

        tide::world other;
        other.declare<Unit>();
        other.check(tide_load_bytes(other, saved.data, saved.length, nullptr));
        tide_bytes_free(&saved);
        for (tide::world_ref each : {tide::world_ref(world), tide::world_ref(other)}) {
            const Unit *unit = each.get<Unit>(copy);
            cr_assert(unit->name == "u2" && unit->bag.size() == 2 && unit->bag[0].name == LONG_NAME);
            cr_assert(unit->friends[0] == copy && unit->mood == game::Mood::angry && !each.has<Frozen>(units[0]));
        }
    }
    cr_assert_eq(Tracked::alive, samples);
}

Test(classes, defaults_come_from_the_constructor_and_scripts_share_the_values) {
    tide::world world;
    world.declare<Unit, Speed, game::Mood>();
    world.set_resource(Unit("boss"));
    tide::lua lua(world);
    assert_lua(lua, world,
               "local e = w:spawn { Unit = { bag = { { count = 2 }, { name = 'b' } } }, Speed = {} } "
               "local u = w:get(e, 'Unit') assert(u.name == 'nobody' and u.hp == 100 and u.mood == 'angry') "
               "assert(u.scale[2] == 2 and u.bag[1].name == 'stick' and u.bag[2].count == 1) "
               "u.name = w:resource('Unit').name:rep(10) u.bag:insert(1, { name = u.name }) u.bag:remove(2) "
               "w:system { name = 'hurt', query = { 'Unit' }, each = function(e, u) u.hp = u.hp - #u.bag end }");
    world.step(1);
    const Unit *unit = world.get<Unit>(1);
    cr_assert(unit->hp == 98 && unit->bag[0].name == unit->name && unit->name.size() == 40 && unit->bag[1].name == "b");
    cr_assert(world.get<Speed>(1)->x == 1 && world.get<Speed>(1)->unlisted == 42);
    cr_assert(world.remove_resource<Unit>() && !world.get_resource<Unit>() && !world.remove<Position>(1));
}

Test(classes, a_failed_call_throws_and_changes_nothing) {
    tide::world world;
    tide::entity e = world.spawn(Unit("old"), Position{});
    Tracked::copies_left = 0;
    cr_assert(failure_of([&] { world.set(e, Unit("new")); }) != "it did not throw");
    cr_assert(world.get<Unit>(e)->name == "old");
    assert_throws(world.set<Position>(99), "entity 99 does not exist");
    assert_throws(world.set<library::Position>(e), "two C++ types are named Position");
    tide_world_desc desc{};
    desc.threads = 100000;
    assert_throws(tide::world{desc}, "100000 threads");
}

Test(lambdas, parameters_are_the_query) {
    tide::world world;
    tide::entity moving = world.spawn(Position{}, Speed{4, 0}), still = world.spawn(Position{1, 0});
    world.spawn(Position{}, Speed{}, Frozen{});
    world.set_resource(Hit{0});
    std::string log;
    world.system(
        "log",
        [&](tide::entity e, tide::changed<Position>, const Speed *speed) {
            log += std::to_string(e.id) + (speed ? "s" : "");
        },
        tide::options().after("move"));
    world.system("move",
                 [](Position &p, const Speed &s, tide::dt dt, tide::without<Frozen>) { p.x += s.x * float(dt); });
    world.system("count", [](tide::resource<Hit> total) { total->damage++; });
    world.system("hit", [](tide::event<Hit> hit, Position &p, tide::lookup<Speed> speeds, tide::world_ref w) {
        p.y = float(hit->damage) + speeds.get(1)->x + float(w.has<Speed>(2));
    });
    world.step(0.5);
    log.clear();
    world.send(Hit{3}, still);
    world.step(0.5);
    cr_assert(world.get<Position>(moving)->x == 4 && world.get<Position>(still)->y == 7);
    cr_assert(log == "1s" && world.get_resource<Hit>()->damage == 2, "%s", log.c_str());

    log.clear();
    world.query([&](tide::entity e, const Position &) { log += std::to_string(e.id); },
                tide::options().order<Position>("y", true).order<Position>("x"))();
    cr_assert(log == "231", "%s", log.c_str());

    int visits = 0;
    auto moved = world.query([&](tide::changed<Position>) { visits++; });
    moved();
    moved();
    world.each([&](tide::entity e, const Position &) {
        visits += 10;
        world.each([&](tide::entity other, const Position &) { other != e &&world.destroy(other); });
    });
    cr_assert(visits == 13 && tide_count(world) == 1);
}

Test(lambdas, parallel_systems_and_observers_work_and_captures_end_with_the_world) {
    auto token = std::make_shared<int>(0);
    {
        tide_world_desc desc{};
        desc.threads = 3;
        tide::world made(desc), world = std::move(made);
        world.observe(TIDE_ON_ADD, [token](Position &p, tide::entity e) { p.x = float(e.id); });
        world.observe(TIDE_ON_REMOVE, [token](const Position &p) { *token += int(p.x); });
        for (int i = 0; i < 4000; i++) world.spawn(Position{}, Speed{});
        world.system(
            "copy", [token](Position &p, tide::entity e, tide::world_ref w) { p.y = p.x + w.get<Speed>(e)->x; },
            tide::options().parallel());
        world.function("keep", TIDE_EFFECT, [token] {});
        world.step(1);
        cr_assert(world.get<Position>(4000)->y == 4001 && world.destroy(7) && *token == 7);
    }
    cr_assert_eq(token.use_count(), 1);
}

TIDE_SYSTEM(throwing, (read, Hit, hit)) {
    if (hit->damage) throw hit->damage;
}

TIDE_FUNCTION(int, refuse) { throw std::runtime_error("not today"); }

Test(lambdas, an_exception_is_an_error_of_its_system_and_the_world_goes_on) {
    tide::world world;
    int runs = 0;
    for (int i = 0; i < 3; i++) world.spawn(Position{float(i), 0});
    tide_system risky = world.system("risky", [](Position &p) {
        if (p.x == 1) throw std::runtime_error("no ground");
        p.y++;
    });
    world.system("later", [&] { runs++; });
    assert_throws(world.step(1), "risky");
    assert_throws(world.step(1), "no ground");
    cr_assert(runs == 2 && world.get<Position>(1)->y == 2 && world.get<Position>(3)->y == 0 && !tide_busy(world));
    tide_system_remove(world, risky);

    bool kept_its_type = false;
    try {
        world.each([](Position &) { throw std::out_of_range("far"); });
    } catch (const std::out_of_range &) {
        kept_its_type = true;
    }
    cr_assert(kept_its_type);
    world.observe(TIDE_ON_ADD, [](const Speed &) { throw std::runtime_error("too fast"); });
    assert_throws(world.set<Speed>(1), "too fast");
    tide_system needy = world.system("needy", [](tide::resource<const Unit>) {});
    assert_throws(world.step(1), "there is no resource Unit");
    tide_system_remove(world, needy);

    world.check(tide_add_system(world, throwing, .after = TIDE_NAMES("later")));
    world.check(tide_add_function(world, refuse));
    world.set(1, Hit{1});
    assert_throws(world.step(1), "an exception that is no std::exception");
    tide::lua lua(world);
    assert_lua(lua, world, "assert(select(2, pcall(host.refuse)):find 'refuse: not today')");
    cr_assert(!tide_busy(world) && world.has<Speed>(1));
}

Test(lambdas, a_text_result_may_lie_in_an_argument) {
    tide::world world;
    world.function("same", TIDE_PURE, [](const std::string &text) -> const std::string & { return text; });
    world.function("tail", TIDE_PURE, [](const std::string &text) { return std::string_view(text).substr(1); });
    world.function("bytes", TIDE_PURE, [](const std::string &text) { return text.c_str(); });
    tide::lua lua(world);
    assert_lua(lua, world,
               "local text = ('tide'):rep(20) "
               "assert(host.same(text) == text and host.tail(text) == text:sub(2) and host.bytes(text) == text)");
}

Test(lambdas, a_host_function_has_the_signature_of_its_lambda) {
    tide::world world;
    std::string log;
    world.function("greet", TIDE_PURE,
                   [](std::string_view a, const std::string &b, const char *c) { return std::string(a) + b + c; });
    world.function("sum", TIDE_PURE, [](const std::vector<int> &all) { return all.at(0) + all.at(1); }, {"all"});
    world.function("recruit", TIDE_PURE,
                   [](game::Mood mood) { return Unit(mood == game::Mood::calm ? LONG_NAME : ""); });
    world.function("rename", TIDE_ORDINARY, [](Unit &unit, std::string name) { unit.name = std::move(name); });
    world.function("say", TIDE_EFFECT, [&](const Unit &unit, tide::entity e) {
        log += unit.name + std::to_string(unit.hp) + (world.get<Unit>(e) == &unit ? "," : "?");
    });
    assert_throws(world.function("bad", TIDE_PURE, [](int) { return 0; }, {"a", "b"}), "is given 2 names");
    tide::lua lua(world);
    assert_lua(lua, world,
               "assert(host.greet('a', 'b', 'c') == 'abc' and host.sum { 1, 2 } == 3) "
               "assert(select(2, pcall(host.sum, { 1, 'x' })):find 'argument all%[2%]' and not pcall(host.sum, {})) "
               "local e = w:spawn { Unit = host.recruit 'calm' } assert(#w:get(e, 'Unit').name == 40) "
               "host.rename(w:get(e, 'Unit'), 'ann') "
               "w:system { name = 'a', query = { 'Unit' }, each = function(e, u) host.say(u, e) end } "
               "w:system { name = 'b', query = { 'Unit' }, each = function(e, u) u.hp = 1 host.say(u, e) end }");
    world.step(1);
    cr_assert(log == "ann100,ann1,", "%s", log.c_str());
}

Test(lambdas, a_null_result_is_an_empty_string) {
    tide::world world;
    world.function("title", TIDE_PURE, [](int id) -> const char * { return id ? "sir" : nullptr; });
    tide::lua lua(world);
    assert_lua(lua, world, "assert(host.title(1) == 'sir' and host.title(0) == '')");
}

Test(lambdas, what_a_host_function_captures_can_use_the_world_as_it_goes) {
    std::string failure;
    {
        tide::world world;
        auto loop = world.query([](const Position &) {});
        using loop_type = decltype(loop);
        std::shared_ptr<loop_type> guard(new loop_type(std::move(loop)), [&](loop_type *last) {
            failure = failure_of([&] { (void)static_cast<tide_query *>(*last); });
            delete last;
        });
        world.function("keep", TIDE_EFFECT, [guard] {});
        guard.reset();
    }
    cr_assert(failure == "it did not throw", "%s", failure.c_str());
}

Test(lambdas, a_kernel_calls_lambdas_for_whole_blocks) {
    tide::world world;
    std::string log;
    for (int i = 0; i < 100; i++) world.spawn(Position{float(i), 1}, Speed{});
    world.function("mix", TIDE_PURE, [](Position a, const Position &b, const double &t) {
        return Position{a.x + b.y, float(t)};
    });
    world.function("say", TIDE_EFFECT, [&](std::string_view text, tide::entity e, const Speed &speed) {
        if (e > 90) throw std::runtime_error("enough");
        if (e > 88) log += std::string(text) + std::to_string(e + speed.unlisted);
    });
    tide::lua lua(world);
    assert_lua(lua, world,
               "s = w:system { name = 'mix', query = { 'Position', 'Speed' }, each = function(e, p, speed) "
               "  local mixed = host.mix(p, p, e) p.x = mixed.x host.say('e', e, speed) p.y = mixed.y end }");
    assert_throws(world.step(1), "say: enough");
    cr_assert(log == "e131e132" && world.get<Position>(90)->y == 90 && world.get<Position>(92)->x == 91);
    cr_assert(world.get<Position>(91)->x == 91 && world.get<Position>(91)->y == 1);
}

Test(lambdas, a_class_owns_a_resource_through_all_that_befalls_it) {
    int held = 0;
    {
        tide::world world;
        tide::entity first = world.spawn(Speed{});
        world.own<Speed>([&](tide::entity e, Speed &speed) { held += speed.unlisted = int(e.id); },
                         [&](tide::entity, const Speed &speed) { held -= speed.unlisted; });
        tide::snapshot before(world);
        world.set(world.clone(first), Speed{2, 100});
        cr_assert_eq(held, 3);
        before.restore(world);
        cr_assert_eq(held, 1);
        assert_throws(world.observe(TIDE_ON_ADD, [](const Speed &, tide::old<Speed>) {}), "TIDE_ON_REPLACE");
    }
    cr_assert_eq(held, 0);
}

#ifdef GLM_VERSION
struct Pose {
    glm::vec3 at{1, 2, 3};
    glm::quat turn{1, 0, 0, 0};
    glm::ivec2 cell{4, 5};
    glm::vec4 tint{6};
    glm::mat3 basis{7};
    std::vector<glm::vec2> path;
};
TIDE_CLASS(Pose, at, turn, cell, tint, basis, path);

Test(classes, glm_types_are_vectors_and_structs) {
    tide::world world;
    tide::entity e = world.spawn(Pose{});
    cr_assert_eq(tide_vector_size(tide_type_get(world, world.id<Pose>())->fields[0].type), 3);
    world.function("flip", TIDE_PURE, [](glm::vec2 v) { return glm::vec2(v.y, v.x); });
    tide::lua lua(world);
    assert_lua(lua, world,
               "local p = w:get(1, 'Pose') assert(p.turn.w == 1 and p.cell.y == 5 and p.tint.w == 6) "
               "p.at.z = p.basis[2].y p.path:push(host.flip { x = 1, y = 2 })");
    cr_assert(world.get<Pose>(e)->at == glm::vec3(1, 2, 7) && world.get<Pose>(e)->path.at(0) == glm::vec2(2, 1));
}
#endif
