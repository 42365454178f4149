/* SDL's sound devices. A replay opens one with the format that the recorded device had. The
 * callback that makes the sound stays live. */
#include "capture/sdl/facts.h"
#include "capture/sdl/families.h"
#include "capture/sdl/headless.h"
#include "capture/sdl/requests.h"

static void check_format(const evr_call *call, const SDL_AudioSpec *wanted)
{
    if (wanted)
        evr_sdl_check_call(call, EVR_SDL_REQUEST_CHECK, "%d %#x %d", wanted->freq, wanted->format,
                           wanted->channels);
}

static void read_format(evr_call *call, SDL_AudioSpec *spec)
{
    spec->freq = (int)evr_sdl_fact(call, spec->freq, "rate");
    spec->format = (SDL_AudioFormat)evr_sdl_fact(call, spec->format, "format");
    spec->channels = (Uint8)evr_sdl_fact(call, spec->channels, "channels");
    spec->samples = (Uint16)evr_sdl_fact(call, spec->samples, "samples");
}

EVR_WRAPPER(SDL_AudioDeviceID, SDL_OpenAudioDevice,
            (const char *name, int records, const SDL_AudioSpec *wanted, SDL_AudioSpec *got,
             int changes))
{
    EVR_CALL(SDL_OpenAudioDevice);
    check_format(&call, wanted);
    const SDL_AudioDeviceID live =
        EVR_SDL_LIVE(EVR_REAL(SDL_OpenAudioDevice)(name, records, wanted, got, changes));
    if (!wanted || evr_sdl_fact(&call, !live && !call.is_replayed, "failed"))
        return 0;
    SDL_AudioSpec spec = got && live ? *got : *wanted;
    read_format(&call, &spec);
    return call.is_replayed ? EVR_REAL(SDL_OpenAudioDevice)(NULL, records, &spec, got, 0) : live;
}

EVR_WRAPPER(int, SDL_OpenAudio, (SDL_AudioSpec * wanted, SDL_AudioSpec *got))
{
    EVR_CALL(SDL_OpenAudio);
    check_format(&call, wanted);
    evr_sdl_choose_drivers();
    const int status =
        (int)evr_sdl_fact(&call, EVR_SDL_LIVE(EVR_REAL(SDL_OpenAudio)(wanted, got)), NULL);
    if (status < 0 || !wanted)
        return status;
    SDL_AudioSpec spec = got && !call.is_replayed ? *got : *wanted;
    read_format(&call, &spec);
    if (call.is_replayed) {
        EVR_REAL(SDL_OpenAudio)(&spec, NULL);
        *(got ? got : wanted) = spec;
    }
    return status;
}

EVR_WRAPPER(Uint32, SDL_GetQueuedAudioSize, (SDL_AudioDeviceID device))
{
    EVR_CALL(SDL_GetQueuedAudioSize);
    return (Uint32)evr_sdl_fact(&call, EVR_REAL(SDL_GetQueuedAudioSize)(device), "%u", device);
}

/* A device would take the sound more slowly than a replay makes it. */
EVR_WRAPPER(int, SDL_QueueAudio, (SDL_AudioDeviceID device, const void *sound, Uint32 size))
{
    EVR_CALL(SDL_QueueAudio);
    EVR_SDL_SOUND("%u bytes %llx", size, evr_sdl_hash_of(sound, size));
    const int live = evr_sdl_session.is_headless || evr_sdl_session.is_hurried
                         ? 0
                         : EVR_REAL(SDL_QueueAudio)(device, sound, size);
    return (int)evr_sdl_fact(&call, live, "%u", device);
}

EVR_WRAPPER(Uint32, SDL_DequeueAudio, (SDL_AudioDeviceID device, void *sound, Uint32 size))
{
    EVR_CALL(SDL_DequeueAudio);
    return (Uint32)EVR_CALL_BLOB(call.function, sound, size,
                                 EVR_REAL(SDL_DequeueAudio)(device, sound, size));
}

EVR_WRAPPER(int, SDL_GetAudioDeviceStatus, (SDL_AudioDeviceID device))
{
    EVR_CALL(SDL_GetAudioDeviceStatus);
    return (int)evr_sdl_fact(&call, EVR_REAL(SDL_GetAudioDeviceStatus)(device), "%u", device);
}

/* clang-format off */
EVR_SDL_FAMILY(evr_sdl_audio_calls,
    EVR_WRAPS(SDL_OpenAudioDevice) EVR_WRAPS(SDL_OpenAudio) EVR_WRAPS(SDL_GetQueuedAudioSize)
    EVR_WRAPS(SDL_QueueAudio) EVR_WRAPS(SDL_DequeueAudio) EVR_WRAPS(SDL_GetAudioDeviceStatus));
/* clang-format on */
