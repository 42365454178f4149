/* Opening a row's site, which is a file and a line, in the user's editor. */
#include "viewer/navigation/navigation.h"

#include "viewer/navigation/cursor.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* Where the handler subscribed: to this very type, if it did. */
static evr_name_id subscription_site(viewer *model, evr_name_id handler, evr_type_id type)
{
    evr_name_id site = 0;
    evr_record mark = {0};
    while (evr_recording_mark(model->recording, EVR_RECORD_SUBSCRIBE, mark.id, &mark)) {
        if (mark.name == handler && evr_type_id_of(mark.type) == type)
            return mark.site;
        if (mark.name == handler && !site)
            site = mark.site;
    }
    return site;
}

static evr_name_id selected_site(viewer *model)
{
    const size_t finding = model->lists[VIEW_LINT].cursor;
    if (model->view == VIEW_LINT)
        return finding < model->findings.list.count ? model->findings.list.items[finding].site : 0;
    const row here = cursor_row(model);
    evr_record mark;
    evr_stored_event event;
    if (row_mark(model->recording, &here, &mark))
        return mark.site;
    if (!row_event(model->recording, &here, &event))
        return 0;
    const evr_name_id subscribed =
        here.kind == EVR_RECORD_CALL
            ? subscription_site(model, event.calls[here.call].handler, event.type->id)
            : 0;
    return subscribed ? subscribed : event.site;
}

/* The result is absolute, so no editor takes it for an option. */
static bool resolve(const char *folder, const char *file, int length, char path[PATH_MAX])
{
    char joined[PATH_MAX];
    struct stat status;
    const int size =
        snprintf(joined, sizeof joined, "%s/%.*s", *file == '/' ? "" : folder, length, file);
    return size < (int)sizeof joined && realpath(joined, path) && stat(path, &status) == 0 &&
           S_ISREG(status.st_mode);
}

static const char *chosen_editor(void)
{
    const char *const visual = getenv("VISUAL"), *const editor = getenv("EDITOR");
    if (visual && *visual)
        return visual;
    return editor && *editor ? editor : "vi";
}

void editor_open(viewer *model)
{
    editor_open_site(model, evr_recording_name(model->recording, selected_site(model)));
}

void editor_open_site(viewer *model, const char *site)
{
    const char *const colon = strrchr(site, ':');
    const int length = (int)(colon ? (size_t)(colon - site) : strlen(site));
    if (!length) {
        viewer_message(model, "this row has no site");
        return;
    }
    if (!resolve(".", site, length, model->editor.path) &&
        !resolve(model->run->setup.directory, site, length, model->editor.path)) {
        viewer_error(model,
                     "cannot find %.*s; start evr view in the folder that it was compiled in",
                     length, site);
        return;
    }
    const unsigned long line = colon ? strtoul(colon + 1, NULL, 10) : 1;
    snprintf(model->editor.line, sizeof model->editor.line, "+%lu", line ? line : 1);
    /* The user's variable is shell text, as in "code --wait". The recording's path never is. */
    snprintf(model->editor.script, sizeof model->editor.script, "%s \"$@\"", chosen_editor());
    model->request = VIEWER_RUN_EDITOR;
}

char *const *viewer_editor_command(viewer *model)
{
    static char shell[] = "sh", flag[] = "-c";
    model = viewer_front(model);
    char *const arguments[] = {
        shell, flag, model->editor.script, shell, model->editor.line, model->editor.path, NULL};
    memcpy(model->editor.arguments, arguments, sizeof arguments);
    return model->editor.arguments;
}
