#ifndef EVR_TESTS_SUPPORT_PROGRAMS_H
#define EVR_TESTS_SUPPORT_PROGRAMS_H

/* The absolute path of one of tests/programs, until the next call. mk/tests.mk must say that the
 * suite needs it. */
char *program_path(const char *name);

#endif
