#include "viewer/panes/panes.h"

#include "store/screens.h"
#include "viewer/navigation/cursor.h"
#include "viewer/panes/layout.h"

#include <inttypes.h>

enum {
    FLOW_ROWS_MIN = 5,
    PANE_ROWS_MIN = 4
};

/* A row that is no mark has the screen with which its frame ended. */
static void load(viewer *model)
{
    shown_screen *const self = &model->shown;
    const row here = cursor_row(model);
    const uint64_t mark = here.kind > EVR_RECORD_SWAP ? here.id : UINT64_MAX;
    if (self->is_loaded && self->frame == model->cursor.frame && self->mark == mark &&
        self->version == model->flow.rows.version)
        return;
    self->is_loaded = true;
    self->frame = model->cursor.frame;
    self->mark = mark;
    self->version = model->flow.rows.version;
    self->picture.width = 0;
    if (!evr_recording_screen(model->recording, self->frame, mark, &self->text))
        thumbnail_load(&self->picture, model->recording, self->frame);
}

/* From 1 to 7 for red to white, and 0 for any other. */
static int basic_colour(uint32_t colour)
{
    return colour && colour <= 16 ? (int)(colour - 1) % 8 : 0;
}

static cell_style style_of(evr_look look)
{
    const cell_style attributes = (look.attributes & EVR_BOLD ? STYLE_BOLD : 0) |
                                  (look.attributes & EVR_UNDERLINED ? STYLE_UNDERLINE : 0) |
                                  (look.attributes & EVR_REVERSED ? STYLE_REVERSE : 0);
    return style_in_colours(attributes | STYLE_SYMBOL, basic_colour(look.colour),
                            basic_colour(look.background));
}

/* Where a stretch of `room` starts, if it is to have `wanted` in view. */
static int first_shown(int size, int room, int wanted)
{
    return wanted < room ? 0 : clamp_int(wanted - room / 2, 0, size - room);
}

/* A screen that does not fit is shown around its last change. */
static void draw_text(const evr_screen *text, grid *screen, rect area)
{
    const int top = first_shown(text->rows, area.height, text->last_change.row);
    const int left = first_shown(text->columns, area.width, text->last_change.column);
    for (int y = 0; y < area.height && top + y < text->rows; y++) {
        const evr_screen_cell *cells = evr_screen_row(text, top + y);
        for (int x = 0; x < area.width && left + x < text->columns; x++) {
            const evr_screen_cell *each = &cells[left + x];
            pen writer = pen_in(screen, area, y);
            writer.x += x;
            if (each->characters[0] && !(each->look.attributes & EVR_HIDDEN_TEXT))
                PEN_SAY(&writer, style_of(each->look), evr_cell_show, each);
        }
    }
}

static void draw_pane(viewer *model, grid *screen, rect area)
{
    const evr_screen *text = &model->shown.text;
    const thumbnail *picture = &model->shown.picture;
    pen title = take_heading(screen, &area);
    if (picture->width) {
        pen_printf(&title, STYLE_HEADING, " screen in frame %" PRIu64 " ", picture->frame);
        thumbnail_draw(picture, screen, area);
        return;
    }
    pen_printf(&title, STYLE_HEADING, " screen %dx%d%s ", text->columns, text->rows,
               text->rows > area.height || text->columns > area.width ? ", in part" : "");
    draw_text(text, screen, area);
}

bool shown_draw(viewer *model, grid *screen, rect *area, rect *rest)
{
    if (!model->run->setup.captured)
        return false;
    load(model);
    const thumbnail *picture = &model->shown.picture;
    int width = model->shown.text.columns, height = model->shown.text.rows + 1;
    if (picture->width) {
        height = clamp_int((int)picture->height / 2, 0, area->height / 2) + 1;
        width = clamp_int(2 * (height - 1) * (int)picture->width / (int)picture->height, 1,
                          area->width / 2);
    }
    if (!width || area->height < FLOW_ROWS_MIN + PANE_ROWS_MIN)
        return false;
    if (area->width < WIDE_COLUMNS) {
        draw_pane(model, screen,
                  rect_take_bottom(area, clamp_int(height, 0, area->height - FLOW_ROWS_MIN)));
        *rest = (rect){0};
        return true;
    }
    *rest = take_side_pane(screen, area, width);
    draw_pane(model, screen, rect_take_top(rest, clamp_int(height, 0, rest->height)));
    if (rest->height < PANE_ROWS_MIN)
        *rest = (rect){0};
    return true;
}
