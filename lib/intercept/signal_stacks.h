/* A thread that has overflowed its stack can take a signal only on another. These give it one,
 * which the program does not see, and which gives way to its own. */
#ifndef EVR_INTERCEPT_SIGNAL_STACKS_H
#define EVR_INTERCEPT_SIGNAL_STACKS_H

/* For the calling thread, and for those that the program starts from now on. */
void evr_signal_stacks_provide(void);

/* Likewise. It is safe in a signal handler. */
void evr_signal_stacks_withdraw(void);

#endif
