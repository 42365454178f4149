/* The words that the bus, the store and the tools share. Recordings store these numbers. */
#ifndef EVR_BUS_TERMS_H
#define EVR_BUS_TERMS_H

typedef enum evr_event_kind {
    EVR_EVENT_INPUT,
    EVR_EVENT_IMMEDIATE,
    EVR_EVENT_QUEUED,
    EVR_EVENT_TIMER
} evr_event_kind;

typedef enum evr_call_phase {
    EVR_CALL_DIRECT, /* the listener is not bound to a source */
    EVR_CALL_CAPTURE,
    EVR_CALL_TARGET,
    EVR_CALL_BUBBLE
} evr_call_phase;

typedef enum evr_call_outcome {
    EVR_CALL_NONE, /* there was no call, or it has not ended */
    EVR_CALL_RETURNED,
    EVR_CALL_CONSUMED,
    EVR_CALL_STOPPED, /* it stopped propagation */
    EVR_CALL_ABORTED  /* it left by an exception or longjmp */
} evr_call_outcome;

typedef enum evr_removal {
    EVR_REMOVED_BY_CALL,
    EVR_REMOVED_ONCE, /* a one-shot listener; reported after `calling`, before the handler runs */
    EVR_REMOVED_WITH_OWNER,
    EVR_REMOVED_WITH_SOURCE
} evr_removal;

typedef enum evr_source_change {
    EVR_SOURCE_CREATED,
    EVR_SOURCE_MOVED,
    EVR_SOURCE_DESTROYED
} evr_source_change;

typedef enum evr_read_kind {
    EVR_READ_VALUE,
    EVR_READ_BLOB,
    EVR_READ_POLL,
    EVR_READ_CLOCK,
    EVR_READ_BUDGET /* whether a dispatch's time is spent: a poll that is 0 once its reads run out
                     */
} evr_read_kind;

#endif
