// Catch the falling stars with the arrow keys or the mouse. An ordinary SDL game with a fixed time
// step: the lines that name evr are all that it takes to record and replay it.
#define EVR_SDL_REDIRECT
#include <evr/sdl2.h>

#include <SDL.h>
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <random>
#include <vector>

namespace
{

constexpr int width = 480, height = 360;
constexpr int basket_width = 64, basket_top = height - 24, star_size = 12;
constexpr Uint32 step_ms = 10, longest_frame_ms = 250;

struct Star {
    int x, y, speed;
};

struct Game {
    std::minstd_rand dice;
    std::vector<Star> stars;
    int basket = width / 2, aim = width / 2;
    int steps = 0, score = 0;
    int basket_speed = 5;

    explicit Game(unsigned seed) : dice(seed)
    {
    }

    int roll(int sides)
    {
        return static_cast<int>(dice() % static_cast<unsigned>(sides));
    }

    void step(int push)
    {
        if (push)
            aim = std::clamp(basket + push * basket_speed, 0, width);
        basket += std::clamp(aim - basket, -basket_speed, basket_speed);
        if (steps++ % 60 == 0)
            stars.push_back({roll(width), 0, 1 + roll(2 + score / 10)});
        for (Star &star : stars)
            star.y += star.speed;
        while (land_a_star()) {
        }
    }

    bool land_a_star()
    {
        const auto star = std::find_if(stars.begin(), stars.end(),
                                       [](Star each) { return each.y >= basket_top; });
        if (star == stars.end())
            return false;
        const bool caught = std::abs(star->x - basket) <= (basket_width + star_size) / 2;
        score = std::max(0, score + (caught ? 1 : -1));
        stars.erase(star);
        return true;
    }
};

void fill(SDL_Renderer *renderer, SDL_Color colour, SDL_Rect area)
{
    SDL_SetRenderDrawColor(renderer, colour.r, colour.g, colour.b, colour.a);
    SDL_RenderFillRect(renderer, &area);
}

void draw(SDL_Renderer *renderer, const Game &game)
{
    constexpr SDL_Color night{16, 16, 48, 255}, gold{255, 208, 64, 255}, teal{64, 208, 192, 255};
    fill(renderer, night, {0, 0, width, height});
    for (const Star &star : game.stars)
        fill(renderer, gold, {star.x - star_size / 2, star.y, star_size, star_size});
    for (int point = 0; point < game.score; point++)
        fill(renderer, teal, {4 + point % 59 * 8, 4 + point / 59 * 8, 6, 6});
    fill(renderer, teal, {game.basket - basket_width / 2, basket_top, basket_width, 12});
    SDL_RenderPresent(renderer);
}

// False when the player quits.
bool handle_events(Game &game)
{
    bool playing = true;
    for (SDL_Event event; SDL_PollEvent(&event);) {
        if (event.type == SDL_MOUSEMOTION)
            game.aim = event.motion.x;
        if (event.type == SDL_QUIT ||
            (event.type == SDL_KEYDOWN && event.key.keysym.sym == SDLK_ESCAPE))
            playing = false;
    }
    return playing;
}

// Stands in for a player, so it only pushes events, and nothing records its dice.
void play_by_bot(int frames_left)
{
    SDL_Event event{};
    event.type = frames_left > 1 ? SDL_MOUSEMOTION : SDL_QUIT;
    event.motion.x = static_cast<int>(std::random_device{}() % width);
    if (frames_left % 10 == 1)
        SDL_PushEvent(&event);
}

void play(SDL_Renderer *renderer, Game &game, int bot_frames)
{
    const Uint8 *keys = SDL_GetKeyboardState(nullptr);
    Uint32 last_ms = SDL_GetTicks(), owed_ms = 0;
    while (handle_events(game)) {
        const Uint32 now_ms = SDL_GetTicks();
        owed_ms += std::min(now_ms - last_ms, longest_frame_ms);
        last_ms = now_ms;
        for (; owed_ms >= step_ms; owed_ms -= step_ms)
            game.step(keys[SDL_SCANCODE_RIGHT] - keys[SDL_SCANCODE_LEFT]);
        EVR_CHECK("basket", game.basket);
        EVR_CHECK_BYTES("stars", game.stars.data(), game.stars.size() * sizeof(Star));
        draw(renderer, game);
        if (bot_frames > 0)
            play_by_bot(bot_frames--);
        SDL_Delay(15);
    }
}

} // namespace

int main(int count, char **arguments)
{
    Game game(EVR_VALUE("seed", std::random_device{}()));
    int bot_frames = 0;
    for (int i = 1; i < count; i++) {
        if (!std::strcmp(arguments[i], "--bot") && i + 1 < count) {
            bot_frames = std::atoi(arguments[++i]);
        } else if (!std::strcmp(arguments[i], "--bug")) {
            game.basket_speed--;
        } else {
            std::fputs("usage: sdl [--bot FRAMES] [--bug]\n", stderr);
            return 2;
        }
    }

    SDL_Window *window;
    SDL_Renderer *renderer;
    if (SDL_Init(SDL_INIT_VIDEO) ||
        SDL_CreateWindowAndRenderer(width, height, 0, &window, &renderer)) {
        std::fprintf(stderr, "sdl: %s\n", SDL_GetError());
        return 2;
    }
    SDL_SetWindowTitle(window, "Catch");
    play(renderer, game, bot_frames);
    EVR_CHECK("score", game.score);
    std::printf("score %d after %d steps, with the basket at %d\n", game.score, game.steps,
                game.basket);
    SDL_DestroyRenderer(renderer);
    SDL_DestroyWindow(window);
    SDL_Quit();
}
