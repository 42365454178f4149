/* What SDL_mixer is told to play, and what it reports, which follows from the time that sound
 * takes. A replay loads sounds, but plays them only if it is watched: freeing music waits for its
 * fade to end. */
#include "capture/sdl.h"
#include "capture/sdl/callbacks.h"
#include "capture/sdl/facts.h"
#include "capture/sdl/families.h"
#include "capture/sdl/headless.h"
#include "capture/sdl/music.h"
#include "capture/sdl/requests.h"

enum {
    CHANNELS_KEPT = 1024
};

/* As Mix_Chunk, whose header evr is built without. */
typedef struct sound_chunk {
    int is_allocated;
    const Uint8 *samples;
    Uint32 size;
    Uint8 volume;
} sound_chunk;

static struct {
    void *_Atomic channel_hook, *_Atomic music_hook; /* tokens */
    void *chunks[CHANNELS_KEPT];                     /* a replay's last for each channel */
} mixer;

/* Sounds are converted to the device's format as they are loaded, so a replay needs the same one.
 */
static int open_mixer(evr_call *call, int live, int rate, Uint16 format, int channels, int samples)
{
    typedef int query(int *, Uint16 *, int *);
    typedef int open_device(int, Uint16, int, int, const char *, int);
    const int status = (int)evr_sdl_fact(call, live, NULL);
    if (!call->is_captured || status < 0)
        return status;
    if (!call->is_replayed)
        ((query *)evr_find_function("Mix_QuerySpec"))(&rate, &format, &channels);
    rate = (int)evr_sdl_fact(call, rate, "rate");
    format = (Uint16)evr_sdl_fact(call, format, "format");
    channels = (int)evr_sdl_fact(call, channels, "channels");
    evr_sdl_choose_drivers();
    if (call->is_replayed)
        ((open_device *)evr_find_function("Mix_OpenAudioDevice"))(rate, format, channels, samples,
                                                                  NULL, 0);
    return status;
}

EVR_WRAPPER(int, Mix_OpenAudio, (int rate, Uint16 format, int channels, int samples))
{
    EVR_CALL(Mix_OpenAudio);
    EVR_SDL_REQUEST("%d %#x %d", rate, format, channels);
    const int live = EVR_SDL_LIVE(EVR_REAL(Mix_OpenAudio)(rate, format, channels, samples));
    return open_mixer(&call, live, rate, format, channels, samples);
}

EVR_WRAPPER(int, Mix_OpenAudioDevice,
            (int rate, Uint16 format, int channels, int samples, const char *name, int changes))
{
    EVR_CALL(Mix_OpenAudioDevice);
    EVR_SDL_REQUEST("%d %#x %d", rate, format, channels);
    const int live =
        EVR_SDL_LIVE(EVR_REAL(Mix_OpenAudioDevice)(rate, format, channels, samples, name, changes));
    return open_mixer(&call, live, rate, format, channels, samples);
}

/* A call's shape gives its parameters, its arguments, a number for the name of its read, and the
 * detail of its check. */
#define NOTHING (void), (), 0, NULL
#define INT (int a), (a), a, "%d", a
#define TWO_INTS (int a, int b), (a, b), a, "%d %d", a, b
#define TIME (double seconds), (seconds), 0, "%g", seconds
#define MUSIC (void *music, int loops), (music, loops), 0, "%s %d", evr_sdl_music_name(music), loops
#define FADING_MUSIC                                                                               \
    (void *music, int loops, int ms), (music, loops, ms), 0, "%s %d %d",                           \
        evr_sdl_music_name(music), loops, ms
#define MUSIC_FROM                                                                                 \
    (void *music, int loops, int ms, double seconds), (music, loops, ms, seconds), 0,              \
        "%s %d %d %g", evr_sdl_music_name(music), loops, ms, seconds

/* clang-format off */
#define REPORTS(X) \
    X(int, Mix_Playing, INT) X(int, Mix_Paused, INT) X(int, Mix_FadingChannel, INT) \
    X(int, Mix_PlayingMusic, NOTHING) X(int, Mix_PausedMusic, NOTHING) X(int, Mix_FadingMusic, NOTHING) \
    X(int, Mix_GroupAvailable, INT) X(int, Mix_GroupOldest, INT) X(int, Mix_GroupNewer, INT) \
    X(int, Mix_Init, INT)
#define CHANGES(X) \
    X(int, Mix_Volume, TWO_INTS) X(int, Mix_VolumeMusic, INT) X(int, Mix_AllocateChannels, INT) \
    X(int, Mix_HaltChannel, INT) X(int, Mix_HaltGroup, INT) X(int, Mix_HaltMusic, NOTHING) \
    X(int, Mix_ExpireChannel, TWO_INTS) X(int, Mix_FadeOutChannel, TWO_INTS) \
    X(int, Mix_FadeOutGroup, TWO_INTS) X(int, Mix_SetMusicPosition, TIME)
#define MUSIC_CHANGES(X) \
    X(int, Mix_PlayMusic, MUSIC) X(int, Mix_FadeInMusic, FADING_MUSIC) X(int, Mix_FadeInMusicPos, MUSIC_FROM) \
    X(int, Mix_FadeOutMusic, INT)
#define PLAY int channel, sound_chunk *chunk, int a
#define PLAYS(X) \
    X(int, Mix_PlayChannel, (PLAY), (channel, chunk, a), "%d", a) \
    X(int, Mix_PlayChannelTimed, (PLAY, int b), (channel, chunk, a, b), "%d %d", a, b) \
    X(int, Mix_FadeInChannel, (PLAY, int b), (channel, chunk, a, b), "%d %d", a, b) \
    X(int, Mix_FadeInChannelTimed, (PLAY, int b, int c), (channel, chunk, a, b, c), "%d %d %d", a, b, c)
#define FREES(X) X(void, Mix_FreeChunk, ) X(void, Mix_FreeMusic, )
/* clang-format on */

/* On the way to a take-over, only a sound that loops or whose end is awaited could still matter. */
static bool is_heard(int loops)
{
    return !evr_sdl_session.is_headless &&
           (!evr_sdl_session.is_hurried || loops || mixer.channel_hook);
}

/* Any of these may run a hook, or wait for one that the audio thread is running. */
#define WRAP_IF(check, is_made, name, parameters, arguments, key, ...)                             \
    EVR_WRAPPER(int, name, parameters)                                                             \
    {                                                                                              \
        EVR_CALL(name);                                                                            \
        if ((check) != NULL)                                                                       \
            EVR_SDL_CHECK(check, __VA_ARGS__);                                                     \
        evr_sdl_callbacks_open(&call);                                                             \
        const int live = is_made ? EVR_REAL(name) arguments : 0;                                   \
        evr_sdl_callbacks_close(&call);                                                            \
        return (int)evr_sdl_fact(&call, live, "%d", key);                                          \
    }

#define WRAP_REPORT(Result, ...) WRAP_IF(NULL, true, __VA_ARGS__)
#define WRAP_CHANGE(Result, ...) WRAP_IF(EVR_SDL_REQUEST_CHECK, true, __VA_ARGS__)
#define WRAP_MUSIC_CHANGE(Result, ...)                                                             \
    WRAP_IF(EVR_SOUND_CHECK, !evr_sdl_session.is_headless, __VA_ARGS__)

#define WRAP_PLAY(Result, name, parameters, arguments, detail, ...)                                \
    EVR_WRAPPER(int, name, parameters)                                                             \
    {                                                                                              \
        EVR_CALL(name);                                                                            \
        if (chunk)                                                                                 \
            EVR_SDL_SOUND("%d (%u bytes %llx, volume %d) " detail, channel, chunk->size,           \
                          evr_sdl_hash_of(chunk->samples, chunk->size), chunk->volume,             \
                          __VA_ARGS__);                                                            \
        evr_sdl_callbacks_open(&call);                                                             \
        const int live = EVR_SDL_LIVE(EVR_REAL(name) arguments);                                   \
        evr_sdl_callbacks_close(&call);                                                            \
        channel = (int)evr_sdl_fact(&call, live, NULL);                                            \
        if (call.is_replayed && channel >= 0 && channel < CHANNELS_KEPT)                           \
            mixer.chunks[channel] = chunk;                                                         \
        if (call.is_replayed && channel >= 0 && is_heard(a))                                       \
            EVR_REAL(name) arguments;                                                              \
        return channel;                                                                            \
    }

#define WRAP_FREE(Result, name, ...)                                                               \
    EVR_WRAPPER(void, name, (void *sound))                                                         \
    {                                                                                              \
        EVR_CALL(name);                                                                            \
        if (call.is_captured)                                                                      \
            evr_sdl_name_music(sound, NULL);                                                       \
        evr_sdl_callbacks_open(&call);                                                             \
        if (!call.is_replayed)                                                                     \
            EVR_REAL(name)(sound);                                                                 \
        evr_sdl_callbacks_close(&call);                                                            \
        if (call.is_replayed)                                                                      \
            EVR_REAL(name)(sound);                                                                 \
    }

REPORTS(WRAP_REPORT)
CHANGES(WRAP_CHANGE)
MUSIC_CHANGES(WRAP_MUSIC_CHANGE)
PLAYS(WRAP_PLAY)
FREES(WRAP_FREE)

/* A hook may ask this, so it must work on any thread. */
EVR_WRAPPER(void *, Mix_GetChunk, (int channel))
{
    const bool is_kept = evr_sdl_session.is_replay && channel >= 0 && channel < CHANNELS_KEPT;
    return is_kept ? mixer.chunks[channel] : EVR_REAL(Mix_GetChunk)(channel);
}

EVR_WRAPPER(double, Mix_GetMusicPosition, (void *music))
{
    EVR_CALL(Mix_GetMusicPosition);
    return evr_sdl_double_fact(&call, EVR_REAL(Mix_GetMusicPosition)(music));
}

static void run_channel_hook(int channel)
{
    evr_sdl_callback_run(mixer.channel_hook, channel, NULL);
}

static void run_music_hook(void)
{
    evr_sdl_callback_run(mixer.music_hook, 0, NULL);
}

EVR_WRAPPER(void, Mix_ChannelFinished, (void (*hook)(int)))
{
    EVR_CALL(Mix_ChannelFinished);
    void *token = evr_sdl_callback_add(&call, EVR_SDL_CHANNEL_FINISHED, (evr_function)hook, NULL);
    if (token)
        mixer.channel_hook = token;
    evr_sdl_callbacks_open(&call);
    EVR_REAL(Mix_ChannelFinished)(token ? run_channel_hook : hook);
    evr_sdl_callbacks_close(&call);
}

EVR_WRAPPER(void, Mix_HookMusicFinished, (void (*hook)(void)))
{
    EVR_CALL(Mix_HookMusicFinished);
    void *token = evr_sdl_callback_add(&call, EVR_SDL_MUSIC_FINISHED, hook, NULL);
    if (token)
        mixer.music_hook = token;
    evr_sdl_callbacks_open(&call);
    EVR_REAL(Mix_HookMusicFinished)(token ? run_music_hook : hook);
    evr_sdl_callbacks_close(&call);
}

EVR_WRAPPER(void, Mix_CloseAudio, (void))
{
    EVR_CALL(Mix_CloseAudio);
    evr_sdl_callbacks_open(&call);
    EVR_REAL(Mix_CloseAudio)();
    evr_sdl_callbacks_close(&call);
}

/* clang-format off */
EVR_SDL_FAMILY(evr_sdl_mixer_calls,
    EVR_WRAPS(Mix_OpenAudio) EVR_WRAPS(Mix_OpenAudioDevice) REPORTS(EVR_SDL_ROW) MUSIC_CHANGES(EVR_SDL_ROW)
    PLAYS(EVR_SDL_ROW) FREES(EVR_SDL_ROW) EVR_WRAPS(Mix_GetChunk) EVR_WRAPS(Mix_GetMusicPosition)
    EVR_WRAPS(Mix_ChannelFinished) EVR_WRAPS(Mix_HookMusicFinished) EVR_WRAPS(Mix_CloseAudio)
    CHANGES(EVR_SDL_ROW));
/* clang-format on */
