#include "capture/files/files.h"

#include "capture/changes.h"
#include "capture/files/calls.h"
#include "capture/files/contents.h"
#include "capture/files/open_files.h"
#include "capture/moved.h"

void evr_files_begin(void)
{
    evr_outside_changes_begin();
    evr_moved_begin();
    evr_open_files_begin();
    evr_contents_begin();
    evr_capture_closing();
    evr_capture_sdl_loading();
}

void evr_capture_files(void)
{
    evr_capture_opening();
    evr_capture_file_status();
    evr_capture_file_changes();
    evr_capture_open_files();
    evr_capture_listings();
    evr_capture_walks();
    evr_capture_paths();
}
