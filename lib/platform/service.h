/* Background threads that work for a session without the program noticing them. */
#ifndef EVR_PLATFORM_SERVICE_H
#define EVR_PLATFORM_SERVICE_H

#include "evr/status.h"

#include <pthread.h>
#include <stdbool.h>

typedef struct evr_service {
    pthread_t thread;
    void (*run)(void *context);
    void *context;
    bool keeps_stderr;
} evr_service;

/* Runs `service->run` on a thread that blocks all signals and has a descriptor table of its own, so
 * whatever it opens is usable only there. It does not keep the process alive when the program's
 * last thread ends. `service` must stay in place until it is joined. */
bool evr_service_start(evr_service *service, evr_error *error);
void evr_service_join(evr_service *service);

bool evr_is_service_thread(void);

/* Whether the process has more than one thread besides the services, or it cannot be told. It is
 * safe in a signal handler. */
bool evr_program_has_threads(void);

#endif
