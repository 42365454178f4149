/* The writer's own side. */
#ifndef EVR_RECORD_WRITER_PROCESS_H
#define EVR_RECORD_WRITER_PROCESS_H

#include "record/writer.h"

enum {
    EVR_WRITER_IDLE_NS = 10000000
};

/* Its whole life, for the evr_writer that is `context`, whose ring is mapped. */
void evr_writer_serve(void *context);

#endif
