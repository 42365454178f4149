#include "cli/report.h"

#include "cli/input.h"
#include "cli/messages.h"
#include "cli/progress.h"

#include <stdlib.h>
#include <unistd.h>

static bool wants_styles(void)
{
    const char *no_color = getenv("NO_COLOR"), *terminal = getenv("TERM");
    return isatty(STDOUT_FILENO) && !(no_color && *no_color) && terminal &&
           strcmp(terminal, "dumb") != 0;
}

evr_page evr_report_page(const evr_recording *recording)
{
    return (evr_page){.out = stdout,
                      .source = recording,
                      .is_styled = wants_styles(),
                      .before_write = evr_progress_clear};
}

int evr_run_report(const evr_invocation *call, evr_reporter *report)
{
    evr_recording *recording = evr_input_open(call->operands[0]);
    if (!recording)
        return EVR_EXIT_TROUBLE;
    evr_page page = evr_report_page(recording);
    int status = report(call, recording, &page);
    evr_buffer_free(&page.line);
    if (page.out_of_memory)
        status = evr_trouble("out of memory");
    return evr_input_close(recording, status);
}
