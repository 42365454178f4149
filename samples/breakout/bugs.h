/* The mistakes that --bug switches on, for the tutorial. */
#ifndef BREAKOUT_BUGS_H
#define BREAKOUT_BUGS_H

typedef enum bug {
    BUG_NONE,
    BUG_SCORE,   /* score.c: a published event has a wrong field */
    BUG_PHYSICS, /* physics.c: state drifts, and at first no event shows it */
    BUG_CRASH,   /* rules.c: a null pointer after three keys */
    BUG_RANDOM   /* physics.c: a read of the outside that is not recorded */
} bug;

#endif
