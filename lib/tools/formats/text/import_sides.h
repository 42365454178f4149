/* The lines that only a recording with threads has. Each takes the key of its verb. */
#ifndef EVR_FORMATS_TEXT_IMPORT_SIDES_H
#define EVR_FORMATS_TEXT_IMPORT_SIDES_H

#include "tools/formats/text/importer.h"

bool import_thread(text_importer *im, const char *verb);
bool import_job(text_importer *im, const char *verb);
bool import_leave(text_importer *im, const char *verb);
bool import_clash(text_importer *im, const char *verb);
bool import_post(text_importer *im, const char *verb);
bool import_receipt(text_importer *im, const char *verb);

/* A side stream's "swap". */
bool import_turn(text_importer *im, const char *verb);

#endif
