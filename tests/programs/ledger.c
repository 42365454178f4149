/* A long recording, in which a row's parts often fall in different frames: timers that are
 * delivered, cancelled or left waiting, and a handler inside which frames end. */
#include "evr.h"

#include <stdio.h>

enum {
    FRAMES = 400,
    SALES_PER_FRAME = 130
};

typedef struct Sale {
    int serial;
    char tag[16];
} Sale;
typedef struct Reminder {
    int frame;
} Reminder;
typedef struct Dialog {
    int frames;
} Dialog;
EVR_DESCRIBE(Sale, serial, tag);
EVR_DESCRIBE(Reminder, frame);
EVR_DESCRIBE(Dialog, frames);

static int total;

static void on_sale(const Sale *sale, void *unused)
{
    (void)unused;
    total += sale->serial % 7;
}

static void on_reminder(const Reminder *reminder, void *bus)
{
    evr_publish(bus, Sale, &(Sale){-reminder->frame, "reminded"});
}

static void on_dialog(const Dialog *dialog, void *unused)
{
    (void)unused;
    for (int i = 0; i < dialog->frames; i++)
        evr_frame();
}

int main(void)
{
    evr_bus *bus = evr_bus_create("main");
    evr_register(bus, Sale);
    evr_register(bus, Reminder);
    evr_register(bus, Dialog);
    evr_subscribe(bus, Sale, on_sale, NULL);
    evr_subscribe(bus, Reminder, on_reminder, bus);
    evr_subscribe(bus, Dialog, on_dialog, NULL);
    for (int frame = 0, serial = 0; frame < FRAMES; frame++) {
        if (frame % 100 == 50)
            evr_enqueue(bus, Dialog, &(Dialog){5});
        for (int i = 0; i < SALES_PER_FRAME; i++) {
            Sale sale = {.serial = serial++};
            snprintf(sale.tag, sizeof sale.tag, "paid-%d", sale.serial);
            evr_enqueue(bus, Sale, &sale);
        }
        const evr_ticket ticket =
            evr_schedule(bus, EVR_AFTER_FRAMES(20), Reminder, &(Reminder){frame});
        if (frame % 3 == 0)
            evr_cancel(bus, ticket);
        evr_dispatch(bus);
        total += EVR_VALUE("tip", frame % 5);
        EVR_CHECK("total", total);
        evr_frame();
    }
}
