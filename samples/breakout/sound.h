/* Chooses the sound for what happens. A terminal has only a bell, so most are shown as captions. */
#ifndef BREAKOUT_SOUND_H
#define BREAKOUT_SOUND_H

#include "events.h"

void sound_start(evr_bus *bus);

#endif
