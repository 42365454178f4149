#include "capture/files/status.h"

#include "capture/files/open_files.h"
#include "capture/text.h"

#include <inttypes.h>
#include <stdio.h>

static const char writing_words[] = ", of writing ";

void evr_writing_append(uint64_t writing, char *text, size_t capacity)
{
    const size_t size = strlen(text);
    if (writing)
        snprintf(text + size, capacity - size, "%s%" PRIu64, writing_words, writing);
}

uint64_t evr_writing_parse(const char *text)
{
    text = strstr(text, writing_words);
    return text ? evr_text_next_number(&text, 10) : 0;
}

const char *evr_status_print(const struct stat *of, char text[EVR_STATUS_TEXT])
{
    snprintf(text, EVR_STATUS_TEXT,
             "mode %o size %jd modified %jd.%09ld changed %jd.%09ld used %jd.%09ld owner %u:%u "
             "inode %ju:%ju links %ju blocks %jd of %jd device %ju",
             of->st_mode, (intmax_t)of->st_size, (intmax_t)of->st_mtim.tv_sec, of->st_mtim.tv_nsec,
             (intmax_t)of->st_ctim.tv_sec, of->st_ctim.tv_nsec, (intmax_t)of->st_atim.tv_sec,
             of->st_atim.tv_nsec, of->st_uid, of->st_gid, (uintmax_t)of->st_dev,
             (uintmax_t)of->st_ino, (uintmax_t)of->st_nlink, (intmax_t)of->st_blocks,
             (intmax_t)of->st_blksize, (uintmax_t)of->st_rdev);
    evr_writing_append(evr_file_own_writing(of), text, EVR_STATUS_TEXT);
    return text;
}

static struct timespec next_time(const char **text)
{
    const time_t seconds = (time_t)evr_text_next_number(text, 10);
    return (struct timespec){seconds, (long)evr_text_next_number(text, 10)};
}

void evr_status_parse(const char *text, struct stat *out)
{
    memset(out, 0, sizeof *out);
    out->st_mode = (mode_t)evr_text_next_number(&text, 8);
    out->st_size = (off_t)evr_text_next_number(&text, 10);
    out->st_mtim = next_time(&text);
    out->st_ctim = next_time(&text);
    out->st_atim = next_time(&text);
    out->st_uid = (uid_t)evr_text_next_number(&text, 10);
    out->st_gid = (gid_t)evr_text_next_number(&text, 10);
    out->st_dev = evr_text_next_number(&text, 10);
    out->st_ino = evr_text_next_number(&text, 10);
    out->st_nlink = (nlink_t)evr_text_next_number(&text, 10);
    out->st_blocks = (blkcnt_t)evr_text_next_number(&text, 10);
    out->st_blksize = (blksize_t)evr_text_next_number(&text, 10);
    out->st_rdev = evr_text_next_number(&text, 10);
}
