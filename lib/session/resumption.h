/* What a session must know when its replay goes on in a copy of the process: see
 * replay/checkpoint_link.h. */
#ifndef EVR_SESSION_RESUMPTION_H
#define EVR_SESSION_RESUMPTION_H

#include <sys/types.h>

/* As the replay starts. */
void evr_session_prepare_to_resume(void);

/* In the copy, whose one thread is the logic's. The program knew itself by these ids. */
void evr_session_resume(pid_t old_process, pid_t old_thread);

#endif
