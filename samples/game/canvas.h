// Draws into pixels in memory, so the game looks the same with and without a window. Light adds up, so shapes need no
// order. Everything is clipped, whatever numbers a script supplies.
#ifndef GAME_CANVAS_H
#define GAME_CANVAS_H

#include "components.h"

// Each pixel is 0x00RRGGBB.
typedef struct canvas {
    uint32_t pixels[SCREEN_HEIGHT][SCREEN_WIDTH];
} canvas;

typedef struct pen {
    canvas *on;
    Color color;
    float alpha;
} pen;

enum { GLYPH_WIDTH = 6, GLYPH_HEIGHT = 10 }; // spacing included

// Adds each channel, stopping at 255.
static inline uint32_t add_light(uint32_t a, uint32_t b) {
    uint32_t low = (a & 0x7F7F7FU) + (b & 0x7F7F7FU);
    uint32_t carry = ((a & b) | ((a | b) & low)) & 0x808080U;
    return (low ^ ((a ^ b) & 0x808080U)) | ((carry << 1) - (carry >> 7));
}

// A line with round ends, and so also a disc.
void draw_line(pen with, Position from, Position to, float radius);
void draw_ring(pen with, Position centre, float radius, float thickness);
void draw_halo(pen with, Position centre, float radius);

// Takes light away, most at the centre.
void draw_shadow(canvas *on, Position centre, float radius);

// One line, with its top left corner at `at`.
void draw_text(pen with, Position at, int size, const char *text, size_t length);

#endif
