// The picture is drawn in memory, and SDL scales it to the window.
#include "window.h"

#define SDL_MAIN_HANDLED
#include <SDL.h>

#include <stdio.h>

bool window_open(window *self) {
    SDL_SetMainReady();
    SDL_SetHint(SDL_HINT_RENDER_SCALE_QUALITY, "linear");
    if (SDL_Init(SDL_INIT_VIDEO) == 0)
        self->frame = SDL_CreateWindow("Undertow", SDL_WINDOWPOS_CENTERED, SDL_WINDOWPOS_CENTERED, SCREEN_WIDTH,
                                       SCREEN_HEIGHT, SDL_WINDOW_RESIZABLE);
    if (self->frame) self->renderer = SDL_CreateRenderer(self->frame, -1, 0);
    if (self->renderer)
        self->texture = SDL_CreateTexture(self->renderer, SDL_PIXELFORMAT_RGB888, SDL_TEXTUREACCESS_STREAMING,
                                          SCREEN_WIDTH, SCREEN_HEIGHT);
    if (self->texture && SDL_RenderSetLogicalSize(self->renderer, SCREEN_WIDTH, SCREEN_HEIGHT) == 0) return true;
    fprintf(stderr, "cannot open a window: %s; --headless needs none\n", SDL_GetError());
    return false;
}

void window_close(window *self) {
    if (self->renderer) SDL_DestroyRenderer(self->renderer);
    if (self->frame) SDL_DestroyWindow(self->frame);
    SDL_Quit();
}

static float held(SDL_Scancode one, SDL_Scancode other) {
    const Uint8 *down = SDL_GetKeyboardState(NULL);
    return down[one] || down[other] ? 1.0F : 0.0F;
}

keys window_read_keys(void) {
    keys pressed = {0};
    for (SDL_Event event; SDL_PollEvent(&event);) {
        SDL_Keycode key = event.type == SDL_KEYDOWN && !event.key.repeat ? event.key.keysym.sym : SDLK_UNKNOWN;
        pressed.input.action |= key == SDLK_SPACE;
        pressed.input.pause |= key == SDLK_p;
        pressed.save |= key == SDLK_F5;
        pressed.load |= key == SDLK_F9;
        pressed.quit |= key == SDLK_ESCAPE || event.type == SDL_QUIT;
    }
    pressed.input.x = held(SDL_SCANCODE_RIGHT, SDL_SCANCODE_D) - held(SDL_SCANCODE_LEFT, SDL_SCANCODE_A);
    pressed.input.y = held(SDL_SCANCODE_DOWN, SDL_SCANCODE_S) - held(SDL_SCANCODE_UP, SDL_SCANCODE_W);
    return pressed;
}

void window_show(window *self, const canvas *picture) {
    SDL_UpdateTexture(self->texture, NULL, picture->pixels, sizeof picture->pixels[0]);
    SDL_RenderClear(self->renderer);
    SDL_RenderCopy(self->renderer, self->texture, NULL, NULL);
    SDL_RenderPresent(self->renderer);

    double now = (double)SDL_GetPerformanceCounter() / (double)SDL_GetPerformanceFrequency();
    self->next_frame = SDL_max(self->next_frame + 1.0 / FRAMES_PER_SECOND, now);
    SDL_Delay((Uint32)((self->next_frame - now) * 1000));
}

bool write_picture(canvas *picture, const char *path) {
    SDL_Surface *surface = SDL_CreateRGBSurfaceWithFormatFrom(picture->pixels, SCREEN_WIDTH, SCREEN_HEIGHT, 32,
                                                              sizeof picture->pixels[0], SDL_PIXELFORMAT_RGB888);
    bool written = surface && SDL_SaveBMP(surface, path) == 0;
    if (!written) fprintf(stderr, "cannot write %s: %s\n", path, SDL_GetError());
    SDL_FreeSurface(surface);
    return written;
}
