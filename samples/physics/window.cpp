#include "window.hpp"

#define SDL_MAIN_HANDLED
#include <SDL.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace tumble {
namespace {

constexpr float PIXELS = 48; // for a metre
constexpr int WIDTH = BOARD_WIDTH * PIXELS, HEIGHT = BOARD_HEIGHT * PIXELS, CIRCLE_CORNERS = 20;

Uint8 channel(float share) { return static_cast<Uint8>(share > 0 ? std::min(share, 1.0F) * 255 : 0); }

SDL_Vertex corner(const Figure &figure, int number) {
    static const glm::vec2 box[] = {{-1, -1}, {1, -1}, {1, 1}, {-1, 1}};
    float turn = 6.2831853F * static_cast<float>(number) / CIRCLE_CORNERS;
    glm::vec2 own =
        figure.round ? glm::vec2(std::cos(turn), std::sin(turn)) * figure.size.x : box[number] * figure.size;
    float cos = std::cos(figure.angle), sin = std::sin(figure.angle);
    glm::vec2 at = figure.centre + glm::vec2(own.x * cos - own.y * sin, own.x * sin + own.y * cos) / 2.0F;
    SDL_Color colour = {channel(figure.colour.x), channel(figure.colour.y), channel(figure.colour.z), 255};
    return {{(at.x + BOARD_WIDTH / 2) * PIXELS, (BOARD_HEIGHT - at.y) * PIXELS}, colour, {}};
}

} // namespace

Window::Window() {
    SDL_SetMainReady();
    SDL_SetHint(SDL_HINT_RENDER_VSYNC, "1");
    if (SDL_Init(SDL_INIT_VIDEO) != 0 ||
        SDL_CreateWindowAndRenderer(WIDTH, HEIGHT, SDL_WINDOW_RESIZABLE, &frame, &renderer) != 0)
        throw std::runtime_error(std::string("cannot open a window: ") + SDL_GetError() + "; --headless needs none");
    SDL_RenderSetLogicalSize(renderer, WIDTH, HEIGHT);
}

Window::~Window() {
    SDL_DestroyRenderer(renderer);
    SDL_DestroyWindow(frame);
    SDL_Quit();
}

Keys Window::read_keys() {
    Keys keys{};
    for (SDL_Event event; SDL_PollEvent(&event);) {
        SDL_Keycode key = event.type == SDL_KEYDOWN && !event.key.repeat ? event.key.keysym.sym : SDLK_UNKNOWN;
        keys.save |= key == SDLK_F5;
        keys.load |= key == SDLK_F9;
        keys.quit |= key == SDLK_ESCAPE || event.type == SDL_QUIT;
    }
    const Uint8 *down = SDL_GetKeyboardState(nullptr);
    keys.steer = static_cast<float>(down[SDL_SCANCODE_RIGHT] - down[SDL_SCANCODE_LEFT]);
    keys.drop = down[SDL_SCANCODE_SPACE];
    return keys;
}

double Window::seconds() {
    return static_cast<double>(SDL_GetPerformanceCounter()) / static_cast<double>(SDL_GetPerformanceFrequency());
}

void Window::show(const Picture &picture) {
    std::vector<SDL_Vertex> triangles;
    for (const Figure &figure : picture.figures)
        for (int i = 2; i < (figure.round ? CIRCLE_CORNERS : 4); i++)
            triangles.insert(triangles.end(), {corner(figure, 0), corner(figure, i - 1), corner(figure, i)});
    SDL_SetWindowTitle(frame, picture.title.c_str());
    SDL_SetRenderDrawColor(renderer, 16, 22, 34, 255);
    SDL_RenderClear(renderer);
    SDL_RenderGeometry(renderer, nullptr, triangles.data(), static_cast<int>(triangles.size()), nullptr, 0);
    SDL_RenderPresent(renderer);
    SDL_Delay(1); // in case the driver does not wait for the screen
}

} // namespace tumble
