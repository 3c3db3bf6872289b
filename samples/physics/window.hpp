// All that uses SDL: the window, the keyboard and the clock.
#pragma once

#include "picture.hpp"

struct SDL_Window;
struct SDL_Renderer;

namespace tumble {

struct Keys {
    float steer;
    bool drop, save, load, quit;
};

class Window {
  public:
    Window();
    Window(const Window &) = delete;
    ~Window();

    static Keys read_keys();
    static double seconds();
    void show(const Picture &picture);

  private:
    SDL_Window *frame = nullptr;
    SDL_Renderer *renderer = nullptr;
};

} // namespace tumble
