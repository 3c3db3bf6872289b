// The headless mode. After each thing that it does, Chipmunk must have one body for each Body, and no other.
#include "game.hpp"

#include <algorithm>
#include <fstream>
#include <iterator>

namespace tumble {
namespace {

void require(bool holds, const std::string &what) {
    if (!holds) throw std::runtime_error(what);
}

class Drill {
  public:
    Drill(Physics &of, const char *path) : physics(of), script(path), game(of, path), world(game.world) {}

    void run() {
        play("playing", 600);
        tide::entity crate = world.spawn(Transform{{1, 14}, 0}, Velocity{}, Body{Shape::box}, Sprite{});
        check("a spawn");
        world.set(crate, Body{Shape::circle, glm::vec2(0.7F)});
        check("a set");
        world.set(crate, *world.get<Body>(crate));
        check("a set to itself");
        tide::entity twin = world.clone(crate);
        check("a clone");

        tide::snapshot snapshot(world);
        disturb(crate, twin);
        play("playing on", 120);
        snapshot.restore(world);
        check("a restore");
        world.check(tide_transaction_begin(world));
        disturb(crate, twin);
        world.check(tide_transaction_rollback(world));
        check("a rollback");

        save_and_load(crate, twin);
        fail_a_reload();
        play("playing to the end", 240);
        const std::vector<int> &bins = world.get_resource<Hud>()->bins;
        require(std::any_of(bins.begin(), bins.end(), [](int balls) { return balls > 0; }), "no ball has landed");
        std::printf("%s\n", game.draw(0).title.c_str());
    }

  private:
    static void check(tide::world_ref world, const Physics &physics, const char *after) {
        size_t components = 0, bodies = physics.owners().size();
        world.each([&](tide::entity entity, const Body &body) {
            require(Physics::owner(body) == entity, std::string("an entity has not its own body after ") + after);
            components++;
        });
        std::printf("after %s: %zu bodies, %zu components\n", after, bodies, components);
        require(bodies == components, std::string("bodies and components differ after ") + after);
    }

    void check(const char *after) const { check(world, physics, after); }

    // It draws after every fifth step, which must change nothing.
    void play(const char *what, int steps) {
        for (int i = 0; i < steps; i++) {
            game.step({i / 90 % 2 ? -1.0F : 1.0F, true});
            if (i % 5) continue;
            const uint64_t before = hash();
            const std::vector<Figure> &figures = game.draw(5 * STEP).figures;
            auto is_behind = [](const Figure &a, const Figure &b) { return a.layer < b.layer; };
            require(!figures.empty() && std::is_sorted(figures.begin(), figures.end(), is_behind), "a bad draw list");
            require(hash() == before, "drawing changed the world");
        }
        require(game.error.empty(), game.error);
        check(what);
    }

    uint64_t hash() const {
        uint64_t digest = 0;
        world.check(tide_hash(world, &digest));
        return digest;
    }

    void disturb(tide::entity one, tide::entity other) {
        world.clone(one);
        world.set(one, Body{Shape::box, {0.3F, 0.6F}});
        world.destroy(other);
    }

    void save_and_load(tide::entity one, tide::entity other) {
        tide_bytes bytes{};
        world.check(tide_save_bytes(world, &bytes));
        const std::string saved(bytes.data, bytes.length);
        tide_bytes_free(&bytes);
        const uint64_t before = hash();
        disturb(one, other);
        require(tide_load_bytes(world, saved.data(), saved.size() / 2, nullptr) != TIDE_OK, "half a save was loaded");
        check("a failed load");
        world.check(tide_load_bytes(world, saved.data(), saved.size(), nullptr));
        require(hash() == before, "the load gave another world");
        check("a load");

        Physics fresh_physics;
        Game fresh(fresh_physics, script);
        fresh.world.check(tide_load_bytes(fresh.world, saved.data(), saved.size(), nullptr));
        check(fresh.world, fresh_physics, "a load into a new game");
    }

    void fail_a_reload() {
        std::ifstream file(script);
        std::string text(std::istreambuf_iterator<char>(file), {});
        text += R"(
            for i, e in ipairs(world:query { "Body" }:entities()) do
                if i % 3 == 0 then world:set(e, "Body", { mass = 2 }) end
                if i % 4 == 0 then world:clone(e) end
                if i % 5 == 0 then world:destroy(e) end
            end
            error("this edit fails on purpose", 0))";
        world.check(tide_lua_provide(game.lua, script, text.data(), text.size()));
        tide_lua_reload(game.lua);
        require(game.error.find("on purpose") != std::string::npos, "the edit did not fail as it should");
        check("a failed reload");
        world.check(tide_lua_provide(game.lua, script, nullptr, 0));
        world.check(tide_lua_reload(game.lua));
        check("a reload");
    }

    Physics &physics;
    const char *script;
    Game game;
    tide::world_ref world;
};

} // namespace

void run_drill(const char *script) {
    Physics physics;
    Drill(physics, script).run();
    std::printf("after the world's end: %zu bodies\n", physics.owners().size());
    require(physics.owners().empty(), "bodies outlived the world");
}

} // namespace tumble
