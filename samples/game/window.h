// All that uses SDL: the window, the keyboard, the pace of frames, and writing a picture.
#ifndef GAME_WINDOW_H
#define GAME_WINDOW_H

#include "canvas.h"

enum { FRAMES_PER_SECOND = 60 };

typedef struct window {
    struct SDL_Window *frame;
    struct SDL_Renderer *renderer;
    struct SDL_Texture *texture;
    double next_frame; // seconds
} window;

typedef struct keys {
    Input input;
    bool save, load, quit;
} keys;

// These two print why they fail.
bool window_open(window *self);
bool write_picture(canvas *picture, const char *path);

void window_close(window *self);
keys window_read_keys(void);

// Shows the picture, then waits until the next frame is due.
void window_show(window *self, const canvas *picture);

#endif
