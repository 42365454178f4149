/* The key table, in as many columns as fit. */
#include "viewer/panes/layout.h"
#include "viewer/views/view.h"

enum {
    KEYS_WIDTH = 19,
    COLUMN_WIDTH = 52
};

static bool is_heading(const binding *entry)
{
    return !entry->sides[0].does;
}

static void say_binding(pen *writer, const binding *entry)
{
    if (is_heading(entry)) {
        pen_text(writer, STYLE_HEADING | STYLE_UNDERLINE, entry->help);
        return;
    }
    for (const shortcut *side = entry->sides; side < entry->sides + 2 && side->does; side++) {
        pen_text(writer, STYLE_FAINT, side > entry->sides ? " /" : "");
        for (size_t i = 0; i < EVR_COUNT_OF(side->keys) && side->keys[i]; i++) {
            writer->x++;
            PEN_SAY(writer, STYLE_KEY, key_say, side->keys[i], writer->screen->ascii);
        }
    }
    pen_tab(writer, KEYS_WIDTH);
    pen_text(writer, STYLE_PLAIN, entry->help);
}

/* A column ends at the first heading past its share of the table. */
static void say_table(viewer *model, pen *writer)
{
    (void)model;
    const int columns = clamp_int(writer->area.width / COLUMN_WIDTH, 1, 4), first_line = writer->y;
    const rect whole = writer->area;
    int last_line = first_line, column = 0;
    for (size_t i = 0; i < binding_count; i++) {
        if (i && is_heading(&bindings[i]) &&
            (i + 3) * (size_t)columns >= binding_count * (size_t)(column + 1)) {
            column++;
            writer->y = first_line;
        } else if (i && is_heading(&bindings[i])) {
            writer->y++;
        }
        writer->area = (rect){whole.x + column * (whole.width / columns), whole.y,
                              whole.width / columns, whole.height};
        writer->x = writer->area.x;
        say_binding(writer, &bindings[i]);
        pen_newline(writer);
        last_line = writer->y > last_line ? writer->y : last_line;
    }
    writer->x = whole.x;
    writer->y = last_line;
}

static void draw(viewer *model, grid *screen, rect area)
{
    pen title = take_heading(screen, &area);
    pen_text(&title, STYLE_HEADING, " Keys ");
    pen_text(&title, STYLE_FAINT, "(the mouse clicks and scrolls too) ");
    draw_scrolling_text(model, screen, area, &model->lists[VIEW_HELP], say_table);
}

static bool act(viewer *model, action wanted)
{
    return list_scroll(&model->lists[VIEW_HELP], wanted);
}

const view help_view = {.title = "Help", .draw = draw, .act = act};
