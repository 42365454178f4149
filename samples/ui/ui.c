/* Clicks travel through a tree of widgets: down through capture listeners, then back up.
 *
 *     window ── toolbar ── save, delete
 *            └─ dialog ─── confirm         (only while it is open)
 */
#include <evr.h>

#include <stdio.h>

enum {
    CATEGORY_POINTER = 1,
    CATEGORY_COMMAND = 2
};

typedef enum Action {
    ACTION_SAVE,
    ACTION_ASK,
    ACTION_DELETE
} Action;

typedef struct {
    int x, y;
} Click;

typedef struct {
    Action action;
} Command;

EVR_DESCRIBE(Click, x, y);
EVR_DESCRIBE_ENUM(Action, ACTION_SAVE, ACTION_ASK, ACTION_DELETE);
EVR_DESCRIBE(Command, EVR_ENUM(action, Action));
EVR_DEFINE_EMPTY(Hover);

typedef struct app {
    evr_bus *bus;
    evr_source window, toolbar, dialog;
    int files;
} app;

/* One handler serves every button, because each subscription's tag is its action. */
static void on_button(const Click *click, void *user)
{
    (void)click;
    const app *ui = user;
    evr_enqueue(ui->bus, Command, &(Command){(Action)evr_current(ui->bus).tag});
}

static void add_button(app *ui, evr_source parent, const char *name, Action action)
{
    const evr_source button = evr_source_create(ui->bus, name, parent);
    evr_subscribe_with(ui->bus, Click, on_button, ui, .source = button, .tag = action);
}

static void block_toolbar(const Click *click, void *user)
{
    (void)click;
    const app *ui = user;
    puts("  blocked on the way down: the dialog is open");
    evr_stop_propagation(ui->bus);
}

static void on_window_click(const Click *click, void *user)
{
    const app *ui = user;
    printf("  the click on %s at %d,%d bubbled up to the window\n",
           evr_source_name(ui->bus, evr_current(ui->bus).target), click->x, click->y);
}

static void open_dialog(app *ui)
{
    ui->dialog = evr_source_create(ui->bus, "dialog", ui->window);
    add_button(ui, ui->dialog, "confirm", ACTION_DELETE);
    evr_subscribe_with(ui->bus, Click, block_toolbar, ui, .source = ui->toolbar, .capture = true,
                       .owner = &ui->dialog);
}

static void close_dialog(app *ui)
{
    evr_source_destroy(ui->bus, ui->dialog);
    evr_unsubscribe_owner(ui->bus, &ui->dialog);
}

static void on_command(const Command *command, void *user)
{
    app *ui = user;
    switch (command->action) {
    case ACTION_SAVE:
        printf("  saved; files: %d\n", ++ui->files);
        break;
    case ACTION_ASK:
        puts("  delete a file?");
        open_dialog(ui);
        break;
    case ACTION_DELETE:
        printf("  deleted; files: %d\n", --ui->files);
        close_dialog(ui);
        break;
    }
}

static void log_pointer(const evr_event *event, void *user)
{
    const app *ui = user;
    printf("%s on %s\n", event->type->name, evr_source_name(ui->bus, event->target));
}

static void build(app *ui)
{
    evr_register_with(ui->bus, Click, .categories = CATEGORY_POINTER);
    evr_register_with(ui->bus, Hover, .categories = CATEGORY_POINTER, .no_bubble = true);
    evr_register_with(ui->bus, Command, .categories = CATEGORY_COMMAND);

    ui->window = evr_source_create(ui->bus, "window", EVR_NO_SOURCE);
    ui->toolbar = evr_source_create(ui->bus, "toolbar", ui->window);
    add_button(ui, ui->toolbar, "save", ACTION_SAVE);
    add_button(ui, ui->toolbar, "delete", ACTION_ASK);

    evr_watch_with(ui->bus, CATEGORY_POINTER, log_pointer, ui, .source = ui->window,
                   .capture = true);
    evr_subscribe_with(ui->bus, Click, on_window_click, ui, .source = ui->window);
    evr_subscribe(ui->bus, Command, on_command, ui);
}

/* The pointer's event arrives in one swap, and the command that it causes in the next. */
static void run_frame(const app *ui)
{
    evr_dispatch(ui->bus);
    evr_dispatch(ui->bus);
    EVR_CHECK("files", ui->files);
    evr_frame();
}

int main(void)
{
    static const char *const clicked[] = {"save", "delete", "save", "confirm", "save"};
    app ui = {.bus = evr_bus_create("ui")};
    build(&ui);
    evr_input_to(ui.bus, evr_source_find(ui.bus, "save"), Hover, &(Hover){0});
    for (int i = 0; i < (int)(sizeof clicked / sizeof *clicked); i++) {
        evr_input_to(ui.bus, evr_source_find(ui.bus, clicked[i]), Click, &(Click){10 * i, 4});
        run_frame(&ui);
    }
    evr_bus_destroy(ui.bus);
    return 0;
}
