// Undertow: swing an anchor through a glowing sea. This host reads the keys, finds collisions and draws; all the
// gameplay is in scripts/, and is reloaded as you edit it.
#include "collide.h"
#include "options.h"
#include "view.h"
#include "window.h"

#include <tide/lua.h>
#include <tide/tide.h>

#ifdef TIDE_INSPECTOR
#include <tide/inspector.h>
#else
typedef struct tide_inspector tide_inspector;
#define tide_inspector_new(world, desc) (tide_fail(world, "this build has no inspector"), NULL)
#define tide_inspector_poll(inspector) true
#define tide_inspector_show_error(inspector, message) (void)0
#endif

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define QUICK_SAVE "undertow.save"

typedef struct game {
    options options;
    tide_world *world;
    tide_lua *lua;
    tide_inspector *inspector;
    tide_phase menu;
    window window;
    view view;
    char error[1024]; // on screen until a reload succeeds
    char notice[256];
    int notice_frames;
} game;

static void notify(game *self, const char *message) {
    snprintf(self->notice, sizeof self->notice, "%s", message);
    self->notice_frames = 2 * FRAMES_PER_SECOND;
}

static void on_news(void *context, tide_lua_news news, const char *message) {
    game *self = context;
    bool failed = news == TIDE_LUA_ERROR;
    // Systems fail again in every frame, which must not bury the first error, or that of a later edit.
    if (failed && *self->error && tide_busy(self->world)) return;
    fprintf(stderr, "%s\n", message);
    if (news == TIDE_LUA_WARNING) return;
    snprintf(self->error, sizeof self->error, "%s", failed ? message : "");
    char *traceback = strstr(self->error, "\nstack traceback:"); // would cover the game
    if (traceback) *traceback = '\0';
    tide_inspector_show_error(self->inspector, failed ? message : NULL);
    if (!failed) notify(self, "Reloaded");
}

static bool check(const game *self, bool succeeded) {
    if (!succeeded) fprintf(stderr, "undertow: %s\n", tide_error(self->world));
    return succeeded;
}

static bool start(game *self) {
    tide_world *world = self->world;
    if (self->options.inspect) self->inspector = tide_inspector_new(world, NULL);
    if (!check(self, self->inspector || !self->options.inspect)) return false;
    // With a budget, an endless loop in an edit is one more error on screen.
    double budget = self->options.headless ? 0 : 5;
    self->lua = tide_lua_new(world, &(tide_lua_desc){.report = on_news, .context = self, .budget = budget});
    if (!check(self, self->lua && view_init(&self->view, world) && collide_install(world) == TIDE_OK &&
                         tide_set_resource(world, Input) == TIDE_OK && tide_set_resource(world, Camera) == TIDE_OK))
        return false;
    // A step passes over the menu, as `advance` runs it whether there is a step or not.
    if (!check(self, tide_phase_declare(world, &(tide_phase_desc){.name = "menu", .presentation = true}, &self->menu) ==
                             TIDE_OK &&
                         tide_phase_enable(world, self->menu, false) == TIDE_OK))
        return false;
    if (tide_lua_load(self->lua, self->options.script) != TIDE_OK) return false; // on_news has said why
    if (self->options.load && !check(self, tide_load(world, self->options.load, NULL) == TIDE_OK)) return false;
    return self->options.headless || window_open(&self->window);
}

// Swims in circles and presses Space now and then. It depends only on the frame, so a save resumes the same game.
static keys autopilot(uint64_t frame) {
    static const Position compass[] = {{1, 0}, {1, 1}, {0, 1}, {-1, 1}, {-1, 0}, {-1, -1}, {0, -1}, {1, -1}};
    Position heading = compass[frame / 11 % 8];
    return (keys){.input = {heading.x, heading.y, frame % 120 == 30, false}};
}

static void use_save_keys(game *self, keys pressed) {
    tide_world *world = self->world;
    if (pressed.save) notify(self, tide_save(world, QUICK_SAVE) == TIDE_OK ? "Saved " QUICK_SAVE : tide_error(world));
    if (pressed.load)
        notify(self, tide_load(world, QUICK_SAVE, NULL) == TIDE_OK ? "Loaded " QUICK_SAVE : tide_error(world));
}

static void draw(game *self) {
    view_draw(&self->view, self->world);
    if (self->notice_frames) self->notice_frames--;
    if (*self->error)
        view_banner(&self->view, self->error, (Color){255, 130, 130});
    else if (self->notice_frames)
        view_banner(&self->view, self->notice, (Color){150, 240, 190});
}

// While the game is paused its time stands still, and only the HUD follows the menu. The key that resumes is not
// played.
static tide_status advance(game *self, Input input) {
    tide_world *world = self->world;
    const double dt = 1.0 / FRAMES_PER_SECOND;
    bool was_paused = tide_get_resource(world, Paused);
    tide_status status = tide_set_resource(world, Input, input);
    if (status == TIDE_OK) status = tide_phase_run(world, self->menu, dt);
    if (status != TIDE_OK) return status;
    return was_paused || tide_get_resource(world, Paused) ? tide_phase_run(world, TIDE_RENDER, dt)
                                                          : tide_step(world, dt);
}

static void play(game *self) {
    for (unsigned long frames = 0; !self->options.frames || frames < self->options.frames;) {
        keys pressed = self->options.headless ? autopilot(tide_frame(self->world)) : window_read_keys();
        if (pressed.quit) return;
        use_save_keys(self, pressed);
        tide_lua_reload(self->lua);
        if (tide_inspector_poll(self->inspector)) {
            if (advance(self, pressed.input) != TIDE_OK) on_news(self, TIDE_LUA_ERROR, tide_error(self->world));
            frames++;
        }
        draw(self);
        if (!self->options.headless) window_show(&self->window, &self->view.screen);
    }
}

static void print_summary(const game *self, uint64_t hash) {
    printf("frame %" PRIu64 ", %zu entities, hash %016" PRIx64 "\n", tide_frame(self->world), tide_count(self->world),
           hash);
    tide_system_info info;
    for (tide_system system = 0; (system = tide_system_next(self->world, system));)
        if (tide_system_get(self->world, system, &info) && info.script.compiled)
            printf("%s: compiled, %zu entities, %zu interpreted\n", info.name, info.entities, info.script.interpreted);
}

static bool finish(game *self) {
    uint64_t hash = 0;
    if (self->options.save && !check(self, tide_save(self->world, self->options.save) == TIDE_OK)) return false;
    if (self->options.picture && !write_picture(&self->view.screen, self->options.picture)) return false;
    if (!check(self, tide_hash(self->world, &hash) == TIDE_OK)) return false;
    if (self->options.headless) print_summary(self, hash);
    return !*self->error;
}

int main(int count, char **arguments) {
    options given;
    if (!options_read(&given, count, arguments)) return 2;
    game *self = calloc(1, sizeof *self);
    tide_world *world = self ? tide_world_new(&(tide_world_desc){.types = &game_types}) : NULL;
    if (!world) {
        fputs("undertow: out of memory\n", stderr);
        free(self);
        return 1;
    }
    self->options = given;
    self->world = world;
    bool succeeded = start(self);
    if (succeeded) {
        play(self);
        succeeded = finish(self);
    }
    window_close(&self->window);
    if (self->lua) tide_lua_free(self->lua);
    tide_world_free(world);
    free(self);
    return succeeded ? 0 : 1;
}
