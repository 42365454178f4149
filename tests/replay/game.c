#include "tests/replay/game.h"

typedef struct Key {
    int32_t code;
} Key;
EVR_DESCRIBE(Key, code);

typedef struct Hit {
    uint8_t kind;
    int32_t damage;
    char weapon[12];
    void *owner;
} Hit;
EVR_DESCRIBE(Hit, kind, damage, weapon, owner);

typedef struct ReorderedHit {
    void *owner;
    char weapon[12];
    int32_t damage;
    uint8_t kind;
} ReorderedHit;
EVR_DESCRIBE(ReorderedHit, owner, weapon, damage, kind);

typedef struct RetypedHit {
    uint8_t kind;
    uint32_t damage;
    char weapon[12];
    void *owner;
} RetypedHit;
EVR_DESCRIBE(RetypedHit, kind, damage, weapon, owner);

typedef struct Sound {
    int32_t pitch;
} Sound;
EVR_DESCRIBE(Sound, pitch);

static bool does(const game *self, deed which)
{
    return self->deed == which && self->frame == self->at_frame;
}

static void hit(game *self, int32_t damage)
{
    union {
        Hit usual;
        ReorderedHit reordered;
    } payload;
    memset(&payload, (int)outside(), sizeof payload);
    void *owner = &payload.usual.weapon[outside() % sizeof payload.usual.weapon];
    if (self->deed == REORDER_FIELDS) {
        payload.reordered.kind = 1;
        payload.reordered.damage = damage;
        payload.reordered.owner = owner;
        memcpy(payload.reordered.weapon, "axe", sizeof "axe");
    } else {
        payload.usual.kind = 1;
        payload.usual.damage = damage;
        payload.usual.owner = owner;
        memcpy(payload.usual.weapon, "axe", sizeof "axe");
    }
    evr_publish_at(self->bus, EVR_NO_SOURCE, self->hit_type, &payload,
                   self->deed == MOVE_LINES ? "elsewhere.c:1" : EVR_SITE);
}

static void beep(game *self)
{
    if (does(self, QUEUE_INSTEAD))
        evr_enqueue(self->bus, Sound, &(Sound){440});
    else
        evr_publish(self->bus, Sound, &(Sound){440});
}

static void on_key(const Key *key, void *user)
{
    game *self = user;
    self->keys++;
    self->score += key->code;
    if (does(self, SWAP_EVENTS))
        beep(self);
    if (!does(self, DROP_EVENT))
        hit(self, does(self, ALTER_EVENT) ? 8 : 7);
    if (does(self, ADD_EVENT))
        hit(self, 7);
    if (!does(self, SWAP_EVENTS))
        beep(self);
}

static void on_hit(const evr_event *event, void *user)
{
    (void)event;
    game *self = user;
    self->hits++;
    if (does(self, CONSUME))
        evr_consume(self->bus);
    if (does(self, DIE))
        die();
    if (does(self, JUMP))
        longjmp(*self->jump, 1);
}

static void on_sound(const Sound *sound, void *user)
{
    (void)sound;
    ((game *)user)->sounds++;
}

static void on_echo(const Sound *sound, void *user)
{
    (void)sound, (void)user;
}

static const evr_type *hit_type_for(deed which)
{
    static evr_type reordered, retyped;
    reordered = *EVR_TYPE(ReorderedHit);
    retyped = *EVR_TYPE(RetypedHit);
    reordered.name = retyped.name = "Hit";
    return which == REORDER_FIELDS ? &reordered : which == RETYPE_FIELD ? &retyped : EVR_TYPE(Hit);
}

void game_open(game *self)
{
    self->bus = evr_bus_create("game");
    self->hit_type = hit_type_for(self->deed);
    evr_register(self->bus, Key);
    evr_register(self->bus, Sound);
    evr_register_at(self->bus, self->hit_type, &(evr_type_options){.categories = 1}, EVR_SITE);
    evr_subscribe(self->bus, Key, on_key, self);
    evr_watch(self->bus, 1, on_hit, self);
    evr_subscribe(self->bus, Sound, on_sound, self);
    evr_frame();
}

static int32_t live_read(game *self)
{
    self->live_reads++;
    return (int32_t)(outside() % 1000);
}

static uint64_t read_clock(game *self)
{
    static uint64_t now;
    return EVR_CLOCK("now", now += 1000 + (uint64_t)live_read(self));
}

static void read_outside(game *self)
{
    self->score += (int64_t)read_clock(self);
    self->score += EVR_POLL("fire", 0, live_read(self));
    self->score += EVR_VALUE("roll", live_read(self));
    if (!does(self, SKIP_POLL))
        (void)EVR_POLL("shift", 0, live_read(self));
    if (!does(self, SKIP_VALUE))
        (void)EVR_VALUE("spare", live_read(self));
    if (does(self, EXTRA_VALUE))
        (void)EVR_VALUE("roll", live_read(self));
}

static void arrange_listeners(game *self)
{
    evr_unsubscribe_owner(self->bus, self);
    if (!does(self, SKIP_HANDLER))
        evr_subscribe_with(self->bus, Sound, on_echo, NULL, .owner = self,
                           .name = does(self, RENAME_HANDLER) ? "on_reverb" : NULL);
    if (does(self, ADD_HANDLER))
        evr_subscribe_with(self->bus, Sound, on_echo, self, .owner = self, .name = "on_extra");
}

void game_step(game *self)
{
    arrange_listeners(self);
    read_outside(self);
    for (int i = 0; i < (self->deed == MORE_LIVE_INPUT ? 5 : 1); i++)
        self->taken_inputs +=
            evr_input(self->bus, Key, &(Key){(int32_t)(outside() % 100)}) == EVR_OK;
    evr_dispatch(self->bus);
    if (does(self, EXTRA_DISPATCH))
        evr_dispatch(self->bus);
    if (!does(self, DROP_CHECK))
        EVR_CHECK(does(self, RENAME_CHECK) ? "points" : "score",
                  self->score + does(self, ALTER_CHECK));
    if (does(self, ADD_EVENT_LAST))
        beep(self);
    for (int i = 0; self->deed == EXTRA_CLOCK_READS && i < 100; i++)
        read_clock(self);
    evr_frame();
    self->frame++;
}

void play(void *context)
{
    game *self = context;
    game_open(self);
    while (self->frame < (self->frames ? self->frames : GAME_FRAMES) && !does(self, END_EARLY))
        game_step(self);
    evr_bus_destroy(self->bus);
}
