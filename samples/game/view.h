// Draws the world. It runs outside tide_step, so a paused world still shows what the inspector changes.
#ifndef GAME_VIEW_H
#define GAME_VIEW_H

#include "canvas.h"

#include <tide/query.h>

enum { VIEW_LAYERS = 5 };

typedef struct view {
    canvas screen;
    canvas water; // the specks, which fade over a few frames and so leave trails
    tide_query *layers[VIEW_LAYERS];
    Camera camera;
} view;

// `self` starts as zeros. The world frees the queries.
bool view_init(view *self, tide_world *world);
void view_draw(view *self, tide_world *world);

// A banner over the bottom of the screen, with long lines wrapped.
void view_banner(view *self, const char *text, Color color);

#endif
