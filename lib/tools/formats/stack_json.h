/* A stack, for other programs to read. */
#ifndef EVR_FORMATS_STACK_JSON_H
#define EVR_FORMATS_STACK_JSON_H

#include "tools/formats/json.h"

/* An array of its frames, as schemas/replay.schema.json has it. `stack` has been named. */
void evr_json_stack(evr_json *json, const char *key, const char *stack);

#endif
