// Shapes are drawn from each pixel's distance to them, which smooths their edges.
#include "canvas.h"

#include "font.h"

#include <math.h>

typedef struct box {
    int left, top, right, bottom;
} box;

// NaN becomes zero.
static float clamp(float value, float high) { return value > 0 ? (value < high ? value : high) : 0; }

static box clip(float left, float top, float right, float bottom) {
    return (box){(int)clamp(left, SCREEN_WIDTH), (int)clamp(top, SCREEN_HEIGHT), (int)clamp(right, SCREEN_WIDTH),
                 (int)clamp(bottom, SCREEN_HEIGHT)};
}

static box around(Position a, Position b, float margin) {
    margin += 2;
    return clip(fminf(a.x, b.x) - margin, fminf(a.y, b.y) - margin, fmaxf(a.x, b.x) + margin, fmaxf(a.y, b.y) + margin);
}

static float length_of(float x, float y) { return sqrtf(x * x + y * y); }

static void plot(const pen *with, int x, int y, float coverage) {
    if (!(coverage > 0)) return;
    uint32_t share = (uint32_t)(256 * clamp(coverage, 1) * clamp(with->alpha, 1));
    uint32_t light =
        (with->color.r * share >> 8) << 16 | (with->color.g * share >> 8) << 8 | with->color.b * share >> 8;
    with->on->pixels[y][x] = add_light(with->on->pixels[y][x], light);
}

void draw_line(pen with, Position from, Position to, float radius) {
    box area = around(from, to, radius);
    float along_x = to.x - from.x, along_y = to.y - from.y;
    float scale = 1 / (along_x * along_x + along_y * along_y + 1e-6F);
    for (int y = area.top; y < area.bottom; y++) {
        for (int x = area.left; x < area.right; x++) {
            float dx = (float)x - from.x, dy = (float)y - from.y;
            float t = clamp((dx * along_x + dy * along_y) * scale, 1);
            plot(&with, x, y, radius + 0.5F - length_of(dx - t * along_x, dy - t * along_y));
        }
    }
}

void draw_ring(pen with, Position centre, float radius, float thickness) {
    box area = around(centre, centre, radius + thickness);
    for (int y = area.top; y < area.bottom; y++) {
        for (int x = area.left; x < area.right; x++) {
            float distance = length_of((float)x - centre.x, (float)y - centre.y);
            plot(&with, x, y, thickness / 2 + 0.5F - fabsf(distance - radius));
        }
    }
}

void draw_halo(pen with, Position centre, float radius) {
    box area = around(centre, centre, radius);
    for (int y = area.top; y < area.bottom; y++) {
        for (int x = area.left; x < area.right; x++) {
            float near = clamp(1 - length_of((float)x - centre.x, (float)y - centre.y) / radius, 1);
            plot(&with, x, y, near * near);
        }
    }
}

void draw_shadow(canvas *on, Position centre, float radius) {
    box area = around(centre, centre, radius);
    for (int y = area.top; y < area.bottom; y++) {
        for (int x = area.left; x < area.right; x++) {
            float far = clamp(length_of((float)x - centre.x, (float)y - centre.y) / radius, 1);
            uint32_t kept = (uint32_t)(256 * far * far * far), pixel = on->pixels[y][x];
            on->pixels[y][x] =
                ((pixel & 0xFF00FFU) * kept >> 8 & 0xFF00FFU) | ((pixel & 0xFF00U) * kept >> 8 & 0xFF00U);
        }
    }
}

static void draw_square(const pen *with, float left, float top, float size) {
    box area = clip(left, top, left + size, top + size);
    for (int y = area.top; y < area.bottom; y++)
        for (int x = area.left; x < area.right; x++) plot(with, x, y, 1);
}

void draw_text(pen with, Position at, int size, const char *text, size_t length) {
    for (size_t i = 0; i < length && at.x < SCREEN_WIDTH; i++) {
        for (int row = 0; row < FONT_ROWS; row++)
            for (int column = 0; column < FONT_COLUMNS; column++)
                if (font_dot(text[i], column, row))
                    draw_square(&with, at.x + (float)(column * size), at.y + (float)(row * size), (float)size);
        at.x += (float)(GLYPH_WIDTH * size);
    }
}
