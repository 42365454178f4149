/* What a replay finds to have changed outside since the recording, for its verdict to name. */
#ifndef EVR_CAPTURE_CHANGES_H
#define EVR_CAPTURE_CHANGES_H

typedef enum evr_outside_change {
    EVR_OUTSIDE_MISSING,
    EVR_OUTSIDE_DIFFERS, /* and the program got it as it is now */
    EVR_OUTSIDE_SERVED,  /* it differs, and the program got it as it was */
    EVR_OUTSIDE_SCRIPT,  /* the same, but it is part of the program, which was thus not tested */
    EVR_OUTSIDE_WRITTEN  /* by the run itself, so that those two are not worth naming */
} evr_outside_change;

void evr_outside_changes_begin(void);

/* In a captured call of a replay. */
void evr_outside_changed(const char *subject, evr_outside_change change);

#endif
