/* One game, on evr::entt_dispatcher or with "plain" on EnTT's own. It prints each call. */
#include <evr/entt.hpp>

#include <cstdio>
#include <cstring>

struct Hit {
    int damage;
};

struct Died {
    int who;
};

EVR_DESCRIBE(Hit, damage);
EVR_DESCRIBE(Died, who);

namespace
{

bool has_bug;

void on_died(const Died &died)
{
    std::printf("died %d\n", died.who);
}

void count(int &calls)
{
    std::printf("call %d\n", ++calls);
}

struct Player {
    void (*die)(void *dispatcher);
    void *dispatcher;
    bool has_thrown = false;

    void on_hit(Hit &hit)
    {
        std::printf("hit %d\n", hit.damage);
        if (hit.damage == 9 && !std::exchange(has_thrown, true))
            throw 9;
        if (hit.damage == 5)
            die(dispatcher);
    }
};

template <class Dispatcher>
void play(Dispatcher &dispatcher)
{
    Player player{[](void *own) { static_cast<Dispatcher *>(own)->trigger(Died{1 + has_bug}); },
                  &dispatcher};
    int calls = 0;
    const entt::scoped_connection deaths =
        dispatcher.template sink<Died>().template connect<&on_died>();
    dispatcher.template sink<Hit>().template connect<&Player::on_hit>(player);
    dispatcher.template sink<Hit>().template connect<&count>(calls);

    dispatcher.enqueue(Hit{5});
    dispatcher.template enqueue<Died>(7);
    std::printf("%zu queued\n", dispatcher.size());
    dispatcher.update();
    evr_frame();

    dispatcher.template sink<Hit>().template disconnect<&count>(calls);
    const Hit light{1};
    dispatcher.enqueue(light);
    dispatcher.template clear<Hit>();
    dispatcher.enqueue_hint(77, light);
    dispatcher.template enqueue<Hit>(Hit{9});
    try {
        dispatcher.template update<Hit>();
    } catch (int) {
        std::printf("%zu left\n", dispatcher.template size<Hit>());
    }
    Dispatcher moved = std::move(dispatcher);
    moved.update();
    moved.disconnect(player);
    moved.template trigger<Hit>();
    dispatcher = std::move(moved);
}

} // namespace

int main(int count, char **arguments)
{
    const char *option = count > 1 ? arguments[1] : "";
    has_bug = std::strcmp(option, "bug") == 0;
    entt::dispatcher plain;
    evr::entt_dispatcher traced{"game"};
    if (std::strcmp(option, "plain") == 0)
        play(plain);
    else
        play(traced);
}
