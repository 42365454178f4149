#include "replay/screens.h"

#include "replay/text.h"

void evr_screens_explain(const evr_replay *replay, evr_finding *finding, const evr_record *recorded,
                         const evr_record *live)
{
    const evr_bytes changes[] = {evr_screen_value(recorded), evr_screen_value(live)};
    if (!changes[0].data && !changes[1].data)
        return;
    evr_screen screens[2] = {{0}};
    for (size_t i = 0; i < 2; i++) {
        evr_screen_copy(&screens[i], &replay->screen);
        evr_screen_apply(&screens[i], changes[i]);
    }
    evr_buffer where = {0}, values[2] = {{0}}, sides = {0};
    if (evr_screens_first_difference(screens, &where, values)) {
        EVR_SET_TEXT(finding->field, "%s", evr_buffer_text(&where));
        /* Any other record says more by its name. */
        if (changes[0].data || recorded->kind == EVR_RECORD_FRAME)
            EVR_SET_TEXT(finding->expected, "%s", evr_buffer_text(&values[0]));
        if (changes[1].data || live->kind == EVR_RECORD_FRAME)
            EVR_SET_TEXT(finding->actual, "%s", evr_buffer_text(&values[1]));
    }
    evr_screens_side_by_side(&sides, screens, "expected", "actual");
    evr_text_fit(finding->screens, sizeof finding->screens, &sides);
    for (size_t i = 0; i < 2; i++) {
        evr_screen_free(&screens[i]);
        evr_buffer_free(&values[i]);
    }
    evr_buffer_free(&where);
    evr_buffer_free(&sides);
}
