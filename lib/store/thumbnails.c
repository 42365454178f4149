/* Marks are numbered in the order of their frames, so the search bisects those numbers. */
#include "store/thumbnails.h"

static bool first_after(evr_recording *recording, uint64_t id, evr_record *mark)
{
    return evr_recording_mark(recording, EVR_RECORD_THUMBNAIL, id, mark);
}

bool evr_recording_thumbnail(evr_recording *recording, uint64_t frame, evr_picture *picture,
                             uint64_t *its_frame)
{
    evr_record mark;
    uint64_t last = 0, last_frame = 0; /* of those up to `frame` */
    for (uint64_t end = evr_recording_run(recording)->marks; last < end;) {
        const uint64_t middle = last + (end - last) / 2;
        if (first_after(recording, middle, &mark) && mark.frame <= frame) {
            last = mark.id;
            last_frame = mark.frame;
        } else {
            end = middle;
        }
    }
    const bool next_is_nearer =
        first_after(recording, last, &mark) && (!last || mark.frame - frame < frame - last_frame);
    if (!next_is_nearer && !(last && first_after(recording, last - 1, &mark)))
        return false;
    *its_frame = mark.frame;
    return evr_picture_of(&mark, picture);
}
