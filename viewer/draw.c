/* Drawing the whole screen: the title bar, the open view, and the footer, which holds the key
 * hints, a prompt or a message. */
#include "tools/analysis/wording/wording.h"
#include "viewer/navigation/navigation.h"
#include "viewer/panes/layout.h"
#include "viewer/panes/panes.h"
#include "viewer/views/view.h"

#include <inttypes.h>
#include <string.h>

enum {
    MESSAGE_LINES_MAX = 4,
    NAME_WIDTH_MIN = 8
};

static void say_replay_state(viewer *model, pen *writer)
{
    const player *const replay = &model->replay;
    if (replay->playing) {
        pen_text(writer, STYLE_GREEN | STYLE_BOLD, " playing ");
        PEN_SAY(writer, STYLE_GREEN | STYLE_BOLD, player_say_speed, replay);
    } else if (replay->state == RUN_OVER) {
        verdict_say(writer, &replay->finding, "");
    } else {
        pen_text(writer, STYLE_WARNING, replay->state == RUN_PAUSED ? " paused" : " running");
    }
    PEN_SAY(writer, STYLE_WARNING, player_say_progress, replay);
}

static void say_state(viewer *model, pen *writer)
{
    const evr_run *const run = model->run;
    const evr_error *const failure = evr_recording_error(model->recording);
    if (failure)
        pen_text(writer, STYLE_ERROR,
                 failure->status == EVR_ERROR_STATE ? " cancelled" : " damaged");
    if (model->replay.breakpoint)
        pen_text(writer, STYLE_YELLOW, " break");
    if (model->replay.playing || model->options.program) {
        pen_text(writer, STYLE_GREEN | STYLE_BOLD, run->live ? " live" : "");
        say_replay_state(model, writer);
        return;
    }
    if (run->live)
        pen_text(writer, STYLE_GREEN | STYLE_BOLD, model->following ? " live, following" : " live");
    else if (run->truncation)
        pen_text(writer, STYLE_WARNING, " incomplete");
    else if (run->ending.kind == EVR_END_SIGNAL && !evr_ending_is_interruption(run->ending))
        pen_text(writer, STYLE_ERROR, " crashed");
    if (run->stretch.history == EVR_HISTORY_LOST)
        pen_text(writer, STYLE_WARNING, " start dropped");
    else if (run->stretch.history)
        pen_printf(writer, STYLE_FAINT, " lean to frame %" PRIu64, run->stretch.frame);
    else if (run->setup.lean)
        pen_text(writer, STYLE_FAINT, " lean");
}

static void draw_tabs(viewer *model, pen *writer, bool brief)
{
    for (int id = 0; id < VIEWS; id++) {
        if (!viewer_has_tab(model, (view_id)id))
            continue;
        const bool open = (int)model->view == id;
        const int start = writer->x;
        pen_printf(writer, open ? STYLE_REVERSE | STYLE_BOLD : STYLE_KEY, " %c",
                   id == VIEW_DIFF ? 'D' : '1' + id);
        if (open || !brief)
            pen_printf(writer, open ? STYLE_REVERSE | STYLE_BOLD : STYLE_PLAIN, " %s",
                       views[id]->title);
        pen_text(writer, open ? STYLE_REVERSE : STYLE_PLAIN, " ");
        viewer_on_click(model, (rect){start, writer->y, writer->x - start, 1},
                        (action)(ACTION_VIEW_FLOW + id), (click_target){0});
    }
}

static void say_size(viewer *model, pen *writer)
{
    const bool is_traced = evr_run_is_traced(model->run);
    PEN_SAY(writer, STYLE_FAINT, evr_say_counted, model->run->frames, "frame");
    pen_text(writer, STYLE_FAINT, ", ");
    PEN_SAY(writer, STYLE_FAINT, evr_say_counted,
            is_traced ? model->run->events : model->run->inputs, is_traced ? "event" : "input");
    pen_text(writer, STYLE_PLAIN, "  ");
}

static void say_frames(viewer *model, pen *writer)
{
    PEN_SAY(writer, STYLE_FAINT, evr_say_counted, model->run->frames, "frame");
    pen_text(writer, STYLE_PLAIN, "  ");
}

static int measure(viewer *model, grid *screen, void (*say)(viewer *, pen *))
{
    pen ruler = pen_measuring(screen);
    say(model, &ruler);
    return ruler.x;
}

static void draw_title(viewer *model, grid *screen, rect area)
{
    const int state_width = measure(model, screen, say_state);
    pen state = pen_in(screen, rect_take_right(&area, state_width + 1), 0);
    say_state(model, &state);
    pen writer = pen_in(screen, area, 0);
    draw_tabs(model, &writer,
              area.width <
                  53 + (model->options.program ? 10 : 0) + (model->pair ? 8 + NAME_WIDTH_MIN : 0));

    const char *const slash = strrchr(model->options.name, '/');
    const char *const name = slash ? slash + 1 : model->options.name;
    const int name_width = pen_measure(screen, STYLE_BOLD, name, strlen(name));
    const int both_width = name_width + measure(model, screen, say_size);
    const int brief_width = name_width + measure(model, screen, say_frames);
    writer.x++;
    if (pen_room(&writer) < name_width && pen_room(&writer) < NAME_WIDTH_MIN)
        return;
    if (pen_room(&writer) >= both_width) {
        writer.x += pen_room(&writer) - both_width;
        say_size(model, &writer);
    } else if (pen_room(&writer) >= brief_width) {
        writer.x += pen_room(&writer) - brief_width;
        say_frames(model, &writer);
    }
    writer.x += clamp_int(pen_room(&writer) - name_width, 0, area.width);
    pen_text(&writer, STYLE_BOLD, name);
}

static unsigned current_context(viewer *model)
{
    unsigned now = 1u << model->view | cursor_context(model) | lines_view_context(model);
    now |= model->history_count ? WITH_HISTORY : 0;
    now |= model->state.payload.is_open ? WITH_PAYLOAD_OPEN : WITH_FIELD;
    now |= model->search[0] ? WITH_SEARCH : 0;
    now |= model->run->live && !model->following ? WITH_LIVE : 0;
    if (model->options.program)
        now |= WITH_PROGRAM | (model->replay.state == RUN_OVER ? WITH_VERDICT : WITH_MORE_TO_PLAY);
    return now | (viewer_has_times(model) ? WITH_TIMES : 0);
}

static void say_hint(viewer *model, pen *writer, const shortcut sides[2], const char *word)
{
    const int start = writer->x;
    pen_text(writer, STYLE_PLAIN, " ");
    for (int i = 0; i < 2 && sides[i].does; i++) {
        const int key_start = writer->x;
        PEN_SAY(writer, STYLE_KEY, key_say, sides[i].keys[0], writer->screen->ascii);
        pen_text(writer, STYLE_PLAIN, " ");
        viewer_on_click(model,
                        (rect){key_start, writer->y, writer->x - key_start, writer->area.height},
                        sides[i].does, (click_target){0});
    }
    pen_printf(writer, STYLE_PLAIN, "%s ",
               sides[0].does == ACTION_PLAY && model->replay.playing ? "pause" : word);
    if (!sides[1].does)
        viewer_on_click(model, (rect){start, writer->y, writer->x - start, writer->area.height},
                        sides[0].does, (click_target){0});
}

static bool add_hint(viewer *model, pen *writer, const binding *entry)
{
    pen ruler = pen_measuring(writer->screen);
    say_hint(model, &ruler, entry->sides, entry->hint);
    const bool fits = ruler.x <= pen_room(writer);
    if (fits)
        say_hint(model, writer, entry->sides, entry->hint);
    return fits;
}

/* As many of the keys that apply now as fit, the lowest rank first. */
static void draw_hints(viewer *model, grid *screen, rect area)
{
    static const shortcut help[2] = {{ACTION_HELP, {'?'}}}, quit[2] = {{ACTION_QUIT, {'q'}}};
    if (model->view != VIEW_HELP) {
        pen corner = pen_in(screen, rect_take_right(&area, 16), 0);
        say_hint(model, &corner, help, "help");
        say_hint(model, &corner, quit, "quit");
    }
    pen writer = pen_in(screen, area, 0);
    const unsigned now = current_context(model);
    for (int rank = 0; rank < HINT_RANKS; rank++)
        for (const binding *entry = bindings; entry < bindings + binding_count; entry++)
            if (entry->hint_rank == rank && binding_is_hinted(entry, now) &&
                !add_hint(model, &writer, entry))
                return;
}

/* A long message grows upward, over the view. */
static void draw_message(viewer *model, grid *screen, rect area)
{
    pen ruler = pen_wrapping(screen, (rect){0, 0, area.width - 1, 0}, 0);
    pen_text(&ruler, model->message_style, model->message);
    rect lines = rect_take_bottom(&area, clamp_int(ruler.y + 1, 1, MESSAGE_LINES_MAX));
    grid_fill(screen, lines, L' ', STYLE_PLAIN);
    rect_take_left(&lines, 1);
    pen writer = pen_wrapping(screen, lines, 0);
    pen_text(&writer, model->message_style, model->message);
}

static void draw_footer(viewer *model, grid *screen, rect area)
{
    static const char *const labels[PROMPTS] = {"frame: ",  "event: #", "time: ",    "/",
                                                "filter: ", "sql> ",    "break on: "};
    if (model->prompting) {
        const size_t index = model->prompting - ACTION_ASK_FRAME;
        const rect line = rect_take_bottom(&area, 1);
        prompt_draw(&model->prompts[index], labels[index], screen, line);
        if (model->offered.candidates.count)
            completion_draw(&model->offered, screen, rect_take_bottom(&area, 1));
    }
    if (model->message[0])
        draw_message(model, screen, area);
    else if (!model->prompting)
        draw_hints(model, screen, rect_take_bottom(&area, 1));
}

/* Once a recording has met damage every read of it fails, so what the view drew is replaced. */
static void draw_errors(viewer *model, grid *screen, rect body)
{
    const evr_error *const damage = evr_recording_error(model->recording);
    if (damage && model->view != VIEW_HELP && model->view != VIEW_OUTPUT) {
        grid_fill(screen, body, L' ', STYLE_PLAIN);
        draw_notice(screen, rect_take_top(&body, 5), damage->message);
        draw_notice(screen, body,
                    "Press q to leave. When it is opened again, its other parts can be read.");
        model->message[0] = '\0';
    }
    if (damage)
        model->prompting = ACTION_NONE;
    if (model->flow.rows.out_of_memory)
        viewer_error(model, "out of memory");
    model->flow.rows.out_of_memory = false;
}

void viewer_draw(viewer *model, grid *screen)
{
    const rect whole = {0, 0, screen->width, screen->height};
    model = viewer_front(model);
    rect body = whole;
    model->hotspots.count = 0;
    model->chart.is_shown = false;
    model->activity = "reading";
    rect_take_bottom(&body, 1);
    const rect title = rect_take_top(&body, body.height > 2);
    viewer_on_wheel(model, body, ACTION_UP, ACTION_DOWN);
    views[model->view]->draw(model, screen, body);
    draw_errors(model, screen, body);
    draw_title(model, screen, title);
    draw_footer(model, screen, whole);
}
