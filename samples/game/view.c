// What each drawable component looks like.
#include "view.h"

#include <tide/tide.h>

#include <math.h>
#include <string.h>

#define TURN 6.2831853F
#define LARGEST_SHADED 40 // a wave is a body too

static Position on_screen(const view *self, Position at) {
    return (Position){at.x - self->camera.x, at.y - self->camera.y};
}

static void draw_specks(tide_batch *batch) {
    view *self = batch->context;
    const Position *positions = batch->columns[0];
    const Speck *specks = batch->columns[1];
    for (size_t i = 0; i < batch->count; i++) {
        Position at = on_screen(self, positions[i]);
        if (!(at.x >= 0 && at.x < SCREEN_WIDTH && at.y >= 0 && at.y < SCREEN_HEIGHT && specks[i].glow > 0)) continue;
        // From deep blue through cyan towards white.
        uint32_t glow = specks[i].glow < 1 ? (uint32_t)(specks[i].glow * 255) : 255;
        uint32_t light = (glow * glow * glow >> 17) << 16 | (glow * (glow + 256) >> 9) << 8 | glow;
        uint32_t *pixel = &self->water.pixels[(int)at.y][(int)at.x];
        *pixel = add_light(*pixel, light);
    }
}

// A sprite's own frame, in which it faces along x and has a radius of one.
typedef struct figure {
    pen with;
    Position at;
    float radius, cosine, sine;
} figure;

static Position point(const figure *f, float x, float y) {
    return (Position){f->at.x + (x * f->cosine - y * f->sine) * f->radius,
                      f->at.y + (x * f->sine + y * f->cosine) * f->radius};
}

static void stroke(const figure *f, float x0, float y0, float x1, float y1) {
    draw_line(f->with, point(f, x0, y0), point(f, x1, y1), 0.7F + f->radius / 24);
}

// Joins the points, and their mirror images.
static void outline(const figure *f, const Position *points, size_t count) {
    for (size_t i = 1; i < count; i++) {
        stroke(f, points[i - 1].x, points[i - 1].y, points[i].x, points[i].y);
        if (points[i - 1].y != 0 || points[i].y != 0)
            stroke(f, points[i - 1].x, -points[i - 1].y, points[i].x, -points[i].y);
    }
}

#define OUTLINE(f, ...) outline(f, (Position[]){__VA_ARGS__}, sizeof(Position[]){__VA_ARGS__} / sizeof(Position))

static void draw_jelly(const figure *f, float time) {
    OUTLINE(f, {1, 0}, {0.85F, 0.55F}, {0.4F, 0.92F}, {-0.2F, 1}, {-0.1F, 0});
    for (int arm = -1; arm <= 1; arm++) {
        float y = 0.55F * (float)arm, sway = 0.22F * sinf(7 * time + 2 * (float)arm);
        stroke(f, -0.2F, y, -0.9F, y + sway);
        stroke(f, -0.9F, y + sway, -1.6F, y - sway);
    }
}

static void draw_puffer(const figure *f) {
    draw_ring(f->with, f->at, 0.8F * f->radius, 2.5F);
    for (int spine = 0; spine < 12; spine++) {
        float x = cosf(TURN * (float)spine / 12), y = sinf(TURN * (float)spine / 12);
        stroke(f, 0.85F * x, 0.85F * y, 1.15F * x, 1.15F * y);
    }
    OUTLINE(f, {0.3F, 0.25F}, {0.42F, 0.22F});
}

static void draw_sprite(const figure *f, Shape shape, float time) {
    pen soft = f->with;
    soft.alpha *= 0.6F;
    if (shape != Shape_ring) draw_halo(soft, f->at, 2.6F * f->radius);
    switch (shape) {
    case Shape_disc: draw_line(f->with, f->at, f->at, f->radius); break;
    case Shape_ring: draw_ring(f->with, f->at, f->radius, 2.5F); break;
    case Shape_jelly: draw_jelly(f, time); break;
    case Shape_puffer: draw_puffer(f); break;
    case Shape_dart: OUTLINE(f, {1.7F, 0}, {-0.1F, 0.6F}, {-0.9F, 0}, {-1.5F, 0.6F}); break;
    case Shape_diver:
        draw_line(f->with, point(f, -0.3F, 0), point(f, 0.5F, 0), 0.62F * f->radius);
        OUTLINE(f, {-0.7F, 0}, {-1.6F, 0.7F}, {-1.3F, 0});
        break;
    case Shape_anchor:
        OUTLINE(f, {-1, 0}, {1, 0}, {0.8F, 0.55F}, {0.2F, 0.95F}, {0.3F, 0.55F});
        OUTLINE(f, {-0.55F, 0}, {-0.55F, 0.45F});
        break;
    }
}

static void draw_sprites(tide_batch *batch) {
    view *self = batch->context;
    const Position *positions = batch->columns[0];
    const Sprite *sprites = batch->columns[1];
    for (size_t i = 0; i < batch->count; i++) {
        const Sprite *sprite = &sprites[i];
        pen with = {&self->screen, sprite->color, sprite->alpha};
        figure f = {with, on_screen(self, positions[i]), sprite->radius, cosf(sprite->angle), sinf(sprite->angle)};
        draw_sprite(&f, sprite->shape, (float)tide_time(batch->world) + (float)(batch->entities[i] % 16));
    }
}

// Keeps a body from being lost in the light that it stirs up.
static void draw_shadows(tide_batch *batch) {
    view *self = batch->context;
    const Position *positions = batch->columns[0];
    const Body *bodies = batch->columns[1];
    for (size_t i = 0; i < batch->count; i++)
        if (bodies[i].radius < LARGEST_SHADED)
            draw_shadow(&self->screen, on_screen(self, positions[i]), 14 + bodies[i].radius);
}

static void draw_chains(tide_batch *batch) {
    enum { LINKS = 14 };
    view *self = batch->context;
    const Position *positions = batch->columns[0];
    const Chain *chains = batch->columns[1];
    for (size_t i = 0; i < batch->count; i++) {
        const Position *from = &positions[i], *to = tide_get(batch->world, chains[i].to, Position);
        for (int link = 2; to && link < LINKS; link++) {
            float t = (float)link / LINKS;
            Position at = {from->x + t * (to->x - from->x), from->y + t * (to->y - from->y)};
            draw_ring((pen){&self->screen, {220, 200, 150}, 0.8F}, on_screen(self, at), 2, 1);
        }
    }
}

// Labels ignore the camera, so they can be read while it shakes.
static void draw_labels(tide_batch *batch) {
    view *self = batch->context;
    const Position *positions = batch->columns[0];
    const Label *labels = batch->columns[1];
    for (size_t i = 0; i < batch->count; i++) {
        const Label *label = &labels[i];
        Position at = positions[i];
        float width = (float)label->size * ((float)label->text.length * GLYPH_WIDTH - 1);
        if (label->align != Align_left) at.x -= label->align == Align_right ? width : width / 2;
        draw_text((pen){&self->screen, label->color, 1}, at, label->size, label->text.data, label->text.length);
    }
}

// The first is drawn on the water, and the rest on the screen.
static const struct layer {
    tide_type_id type;
    tide_batch_fn draw;
} layers[VIEW_LAYERS] = {
    {TIDE_ID(Speck), draw_specks},   {TIDE_ID(Body), draw_shadows}, {TIDE_ID(Chain), draw_chains},
    {TIDE_ID(Sprite), draw_sprites}, {TIDE_ID(Label), draw_labels},
};

bool view_init(view *self, tide_world *world) {
    for (size_t i = 0; i < VIEW_LAYERS; i++) {
        const tide_term terms[] = {{.type = TIDE_ID(Position)}, {.type = layers[i].type}};
        self->layers[i] = tide_query_new(world, &(tide_query_desc){.terms = terms, .term_count = 2});
        if (!self->layers[i]) return false;
    }
    return true;
}

// Puts the water over a sea that darkens with depth, and fades it to three quarters for the next frame.
static void show_water(view *self) {
    for (uint32_t y = 0; y < SCREEN_HEIGHT; y++) {
        uint32_t light = SCREEN_HEIGHT - y;
        uint32_t sea = 0x020610U + (light / 40 << 8) + light / 24;
        for (size_t x = 0; x < SCREEN_WIDTH; x++) {
            uint32_t water = self->water.pixels[y][x];
            self->screen.pixels[y][x] = add_light(sea, water);
            self->water.pixels[y][x] = (water >> 1 & 0x7F7F7FU) + (water >> 2 & 0x3F3F3FU);
        }
    }
}

void view_draw(view *self, tide_world *world) {
    const Camera *camera = tide_get_resource(world, Camera);
    self->camera = camera ? *camera : (Camera){0};
    for (size_t i = 0; i < VIEW_LAYERS; i++) {
        tide_query_each(self->layers[i], layers[i].draw, self);
        if (i == 0) show_water(self);
    }
}

enum { BANNER_SIZE = 2, BANNER_MARGIN = 12, BANNER_LINES = 10 };
enum { BANNER_COLUMNS = (SCREEN_WIDTH - 2 * BANNER_MARGIN) / (GLYPH_WIDTH * BANNER_SIZE) };

static tide_string take_line(const char **text) {
    *text += strspn(*text, " \t\r\n");
    tide_string line = {*text, strcspn(*text, "\r\n")};
    if (line.length > BANNER_COLUMNS) {
        size_t space = BANNER_COLUMNS;
        while (space && line.data[space] != ' ') space--;
        line.length = space ? space : BANNER_COLUMNS;
    }
    *text += line.length;
    return line;
}

void view_banner(view *self, const char *text, Color color) {
    tide_string lines[BANNER_LINES];
    int count = 0;
    while (*text && count < BANNER_LINES) lines[count++] = take_line(&text);
    int top = SCREEN_HEIGHT - count * GLYPH_HEIGHT * BANNER_SIZE - BANNER_MARGIN;
    for (int y = top - BANNER_MARGIN; y < SCREEN_HEIGHT; y++)
        for (int x = 0; x < SCREEN_WIDTH; x++) self->screen.pixels[y][x] = self->screen.pixels[y][x] >> 3 & 0x1F1F1FU;
    for (int i = 0; i < count; i++) {
        Position at = {BANNER_MARGIN, (float)(top + i * GLYPH_HEIGHT * BANNER_SIZE)};
        draw_text((pen){&self->screen, color, 1}, at, BANNER_SIZE, lines[i].data, lines[i].length);
    }
}
