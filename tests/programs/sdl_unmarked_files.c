/* Keeps a count of its runs where SDL says to, and prints what it finds. */
#include <SDL.h>
#include <stdio.h>

static void show(const char *folder, const char *name)
{
    char path[4096];
    snprintf(path, sizeof path, "%s%s", folder, name);
    char *text = SDL_LoadFile(path, NULL);
    printf("%s: %s\n", path, text ? text : SDL_GetError());
    SDL_free(text);
}

int main(void)
{
    char *folder = SDL_GetPrefPath("evr", "test"), *base = SDL_GetBasePath(), path[4096];
    printf("%s\n", base);
    show(folder, "runs");
    show(folder, "absent");
    snprintf(path, sizeof path, "%sruns", folder);
    SDL_RWops *file = SDL_RWFromFile(path, "ab");
    if (file) {
        SDL_RWwrite(file, "x", 1, 1);
        SDL_RWclose(file);
    }
    show(folder, "runs");
    SDL_free(folder);
    SDL_free(base);
    return 0;
}
