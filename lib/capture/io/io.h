/* Capture of the standard streams, and of every descriptor that is not a regular file. */
#ifndef EVR_CAPTURE_IO_IO_H
#define EVR_CAPTURE_IO_IO_H

/* Redirects the calls. It comes after the capture of files, to which it passes on what is theirs.
 */
void evr_capture_io(void);

/* For a session that starts with the process, once calls are captured: gives a replay the
 * descriptors that the recorded run inherited and no others, so that new ones get the same numbers.
 */
void evr_capture_inherited_descriptors(void);

/* At a take-over: does to the descriptors what the replay has left undone. */
void evr_io_go_live(void);

#endif
