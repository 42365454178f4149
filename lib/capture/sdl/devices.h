/* Joysticks, controllers, haptic devices and sensors. */
#ifndef EVR_CAPTURE_SDL_DEVICES_H
#define EVR_CAPTURE_SDL_DEVICES_H

void evr_sdl_devices_restart(void);

#endif
