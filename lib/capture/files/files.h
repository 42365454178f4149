/* Capture of files and folders. */
#ifndef EVR_CAPTURE_FILES_FILES_H
#define EVR_CAPTURE_FILES_FILES_H

/* Before any other family, since it wraps some of the drivers' calls too. Wrappers of the program's
 * own code may pass their calls on to those, but never the other way round. */
void evr_files_begin(void);

/* After the families that have calls in common with it, such as write. It passes on to them
 * whatever is not about a file. */
void evr_capture_files(void);

#endif
