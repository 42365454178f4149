/* The replayed program: its screen, and the verdict on it. */
#ifndef EVR_VIEWER_PROGRAM_H
#define EVR_VIEWER_PROGRAM_H

#include "viewer/model.h"

/* The end of its output, under a heading. */
void program_pane_draw(viewer *model, grid *screen, rect area);

/* At a divergence, what was expected stands beside what happened. */
void verdict_draw(viewer *model, grid *screen, rect area);

const char *verdict_word(const evr_finding *finding);
cell_style verdict_style(const evr_finding *finding);

#endif
