/* Each of these redirects one family of the program's calls. They may be called again. */
#ifndef EVR_CAPTURE_FAMILIES_H
#define EVR_CAPTURE_FAMILIES_H

void evr_capture_clocks(void);
void evr_capture_sleeps(void);
void evr_capture_random(void);
void evr_capture_signals(void);
void evr_capture_timers(void);
void evr_capture_processes(void);
void evr_capture_children(void);
void evr_capture_environment(void);
void evr_capture_identity(void);
void evr_capture_time_zone(void);
void evr_capture_locale(void);
void evr_capture_curses(void);

/* At a take-over: gives the program's curses the real terminal. */
void evr_curses_go_live(void);

#endif
