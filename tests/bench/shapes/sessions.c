/* Many short runs. */
#include "tests/bench/shapes/shape.h"

#include <unistd.h>

static void sessions(void)
{
    EACH_ITEM (i) {
        if (!recording || evr_record_start(recording, NULL, NULL) != EVR_OK)
            exit(1);
        end_frame();
        if (evr_record_stop(NULL) != EVR_OK || unlink(recording) != 0)
            exit(1);
    }
}

static void replays(void)
{
    if (!recording || evr_record_start(recording, NULL, NULL) != EVR_OK)
        exit(1);
    end_frame();
    evr_record_stop(NULL);
    EACH_ITEM (i) {
        evr_replay_start(recording, NULL, NULL);
        end_frame();
        if (evr_replay_finish().result != EVR_MATCHED)
            exit(1);
    }
    unlink(recording);
}

static void on_key(const Plain *key, void *user)
{
    static int sevens;
    (void)user;
    if (key->serial == 7 && ++sevens == 10)
        abort();
}

/* For shrink: ten of its inputs make it crash. */
static void crash(void)
{
    evr_subscribe(bus, Plain, on_key, NULL);
    EACH_ITEM (i) {
        evr_input(bus, Plain, &(Plain){.serial = (i + 1) % (count / 10) ? i % 5 : 7});
        if (i % 10 == 9)
            end_frame();
    }
}

const shape session_shapes[] = {SHAPE(sessions), SHAPE(replays), SHAPE(crash), {0}};
