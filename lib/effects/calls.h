/* Each of these redirects one family of the C library's calls to the replay's own files. */
#ifndef EVR_EFFECTS_CALLS_H
#define EVR_EFFECTS_CALLS_H

void evr_hold_file_calls(void);
void evr_hold_folder_calls(void);

#endif
