#include "evr/status.h"

#include <stddef.h>

#define STATUS_ROW(constant, message) {#constant, message},
static const struct {
    const char *name;
    const char *message;
} statuses[] = {EVR_STATUS_TABLE_(STATUS_ROW)};

static const size_t status_count = sizeof statuses / sizeof statuses[0];

const char *evr_status_name(evr_status status)
{
    return (size_t)status < status_count ? statuses[status].name : "EVR_ERROR_UNKNOWN";
}

const char *evr_status_message(evr_status status)
{
    return (size_t)status < status_count ? statuses[status].message : "unknown status";
}
