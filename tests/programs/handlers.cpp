/* Subscribes handlers in every way that C++ has, directly and through an engine's wrappers.
 *
 *     handlers WAY [swapped]
 *
 * Each way has two handlers that do nothing which a replay sees, so only their names tell them
 * apart. With MOVED, the same handlers lie at other lines and addresses, among more lambdas. */
#include "evr.h"

#include <cstdio>
#include <cstring>
#include <functional>
#include <thread>

struct Hit {
    int damage;
};
struct Heal {
    int amount;
};
struct Unheard {
    int value;
};
EVR_DESCRIBE(Hit, damage);
EVR_DESCRIBE(Heal, amount);
EVR_DESCRIBE(Unheard, value);

namespace
{

struct Events {
    evr::bus bus{"engine"};

    template <class T, class F>
    void on(F &&handler, evr::site at = {})
    {
        bus.on<T>(std::forward<F>(handler), {}, at);
    }

    template <class T, class F>
    void listen(F handler)
    {
        evr_listen(bus, T, handler).detach();
    }

    template <class T, class Object, class Member>
    void listen(Object *object, Member member)
    {
        evr_listen_member(bus, T, object, member).detach();
    }

    template <class T, class F>
    void wrap(F handler)
    {
        bus.on<T>([=](const T &event) { handler(event); },
                  evr::options().name(evr::name_of<T>(handler)));
    }

    template <class T>
    void publish(const T &event, evr::site at = {})
    {
        bus.publish(event, at);
    }
};

struct Armour {
    void operator()(const Hit &) const
    {
        std::puts("armour");
    }
};

struct Health {
    void operator()(const Hit &) const
    {
        std::puts("health");
    }
};

} // namespace

namespace game
{

#ifdef MOVED
static void health(const Hit &)
{
    std::puts("health");
}
#endif

static void armour(const Hit &)
{
    std::puts("armour");
}

#ifndef MOVED
static void health(const Hit &)
{
    std::puts("health");
}
#endif

struct Actor {
    virtual ~Actor() = default;
    virtual void block(const Hit &) = 0;
};

struct Player : Armour, Actor {
    void block(const Hit &) override
    {
        std::puts("armour");
    }
    void bleed(const Hit &) const
    {
        std::puts("health");
    }
};

static bool is_swapped;

template <class First, class Second>
void both(First first, Second second)
{
    if (is_swapped)
        second();
    first();
    if (!is_swapped)
        second();
}

static void wire(Events &events, const char *way, Player &player)
{
    const auto is = [=](const char *word) { return std::strcmp(way, word) == 0; };
#ifdef MOVED
    events.on<Heal>([](const Heal &) {});
#endif
    const auto one = [](const Hit &) { std::puts("armour"); };
    const auto other = [](const auto &) { std::puts("health"); };
    using erased = std::function<void(const Hit &)>;
    evr::bus &bus = events.bus;
    if (is("functions"))
        both([&] { events.on<Hit>(armour); }, [&] { events.on<Hit>(&health); });
    if (is("lambdas"))
        both([&] { events.on<Hit>(one); }, [&] { events.on<Hit>(other); });
    if (is("objects"))
        both([&] { events.on<Hit>(Armour{}); }, [&] { events.on<Hit>(Health{}); });
    if (is("members"))
        both([&] { bus.on(&player, &Actor::block); }, [&] { bus.on(&player, &Player::bleed); });
    if (is("constants"))
        both([&] { bus.on<armour>(); }, [&] { bus.on<&Player::bleed>(player); });
    if (is("erased"))
        both([&] { events.on<Hit>(erased(armour)); }, [&] { events.on<Hit>(erased(other)); });
    if (is("bound")) {
        using std::placeholders::_1;
        both([&] { events.on<Hit>(std::bind(&Armour::operator(), &player, _1)); },
             [&] { events.on<Hit>(std::bind(&Player::bleed, &player, _1)); });
    }
    if (is("wrapped"))
        both([&] { events.wrap<Hit>(armour); }, [&] { events.wrap<Hit>(other); });
    if (is("macro"))
        both([&] { events.listen<Hit>(armour); }, [&] { events.listen<Hit>(other); });
    if (is("macro-members"))
        both([&] { events.listen<Hit>(&player, &Player::block); },
             [&] { events.listen<Hit>(&player, &Player::bleed); });
    if (is("written")) {
        if (is_swapped)
            evr_listen(bus, Hit, other).detach();
        evr_listen(bus, Hit, armour).detach();
        if (!is_swapped)
            evr_listen(bus, Hit, other).detach();
    }
}

} // namespace game

int main(int argc, char **argv)
{
    Events events;
    game::Player player;
    game::is_swapped = argc > 2;
    game::wire(events, argc > 1 ? argv[1] : "", player);
    events.publish(Hit{1});
    if (!evr_is_replaying())
        std::thread([&] { events.bus.input(Unheard{7}); }).join();
    events.bus.dispatch();
}
