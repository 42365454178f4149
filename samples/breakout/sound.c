#include "sound.h"

static void sound_touch(const Touched *touched, void *bus)
{
    static const Sound sounds[] = {[EDGE] = {"tick", false},
                                   [PADDLE] = {"pock", false},
                                   [FLOOR] = {"thud", true},
                                   [GIFT] = {"ta-da", false}};
    evr_publish(bus, Sound, &sounds[touched->surface]);
}

static void sound_brick(const BrickHit *hit, void *bus)
{
    static const Sound dented = {"clank", false}, broken = {"crunch", false};
    evr_publish(bus, Sound, hit->hits_left ? &dented : &broken);
}

void sound_start(evr_bus *bus)
{
    evr_subscribe(bus, Touched, sound_touch, bus);
    evr_subscribe(bus, BrickHit, sound_brick, bus);
}
