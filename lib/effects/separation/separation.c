#include "effects/effects.h"
#include "effects/raw.h"
#include "effects/separation/separation_internal.h"

#include <sys/mman.h>

bool evr_separate(const evr_separation_options *options, uint64_t *bytes, evr_error *error)
{
    evr_separation *self = mmap(NULL, sizeof *self, PROT_READ | PROT_WRITE,
                                MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (self == MAP_FAILED)
        return EVR_FAIL_MEMORY(error);
    error->status = EVR_OK;
    self->options = *options;
    self->error = error;
    const bool is_separate =
        evr_separate_files(self) && evr_separate_descriptors(self) && evr_separate_mappings(self);
    if (is_separate)
        evr_effects_move_to(options->folder);
    *bytes = self->bytes;
    for (size_t i = 0; i < self->twin_count; i++)
        evr_close_raw(self->twins[i].file);
    munmap(self, sizeof *self);
    return is_separate;
}
