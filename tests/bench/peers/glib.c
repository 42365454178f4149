/* GLib's signals have no queue, so this one is measured only for immediate delivery. */
#include "tests/bench/work.h"

#include <glib-object.h>

static GObject *emitter;
static guint signals[TYPE_COUNT];

#define DEFINE_CALLBACKS(n)                                                                        \
    static void on_first##n(GObject *object, gpointer event, gpointer user)                        \
    {                                                                                              \
        (void)object;                                                                              \
        first##n(event, user);                                                                     \
    }                                                                                              \
    static void on_second##n(GObject *object, gpointer event, gpointer user)                       \
    {                                                                                              \
        (void)object;                                                                              \
        second##n(event, user);                                                                    \
    }
EACH_TYPE(DEFINE_CALLBACKS)

#define SUBSCRIBE(n)                                                                               \
    signals[n] = g_signal_new("event" #n, G_TYPE_OBJECT, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,   \
                              G_TYPE_NONE, 1, G_TYPE_POINTER);                                     \
    g_signal_connect(emitter, "event" #n, G_CALLBACK(on_first##n), &sums);                         \
    g_signal_connect(emitter, "event" #n, G_CALLBACK(on_second##n), &sums);

void contender_start(const char *output)
{
    (void)output;
    emitter = g_object_new(G_TYPE_OBJECT, NULL);
    EACH_TYPE(SUBSCRIBE)
}

#define EMIT(n)                                                                                    \
    case n:                                                                                        \
        g_signal_emit(emitter, signals[n], 0, &(Event##n)EVENT_VALUE(serial));                     \
        break;

void contender_frame(uint64_t first, uint64_t count, bool queued)
{
    if (!queued)
        SEND_EVENTS(first, count, EMIT)
}

void contender_finish(void)
{
    g_object_unref(emitter);
}
