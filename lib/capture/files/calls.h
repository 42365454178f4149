/* Each of these redirects one family of calls on files. */
#ifndef EVR_CAPTURE_FILES_CALLS_H
#define EVR_CAPTURE_FILES_CALLS_H

void evr_capture_closing(void);
void evr_capture_sdl_loading(void);
void evr_capture_opening(void);
void evr_capture_file_status(void);
void evr_capture_file_changes(void);
void evr_capture_open_files(void);
void evr_capture_listings(void);
void evr_capture_walks(void);
void evr_capture_paths(void);

#endif
