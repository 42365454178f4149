/* Event classes, and listeners that are classes too. Each line of standard input is an input:
 *
 *     printf 'summon orc\nsummon bat\na\na\na\n' | evr record -- classic
 *     evr replay classic.evr -- classic --bug
 */
#include "events.h"

#include <cstdio>
#include <cstring>
#include <ctime>
#include <random>

namespace
{

struct World {
    int last_id = 0;
    std::vector<Monster> monsters;
};
EVR_DESCRIBE(World, last_id, monsters);

/* Takes any event through its base class. */
class Logger
{
public:
    template <class... Events>
    void listen(evr::bus &bus)
    {
        (bus.on<Events>(this, &Logger::on_event, evr::options().priority(100)), ...);
    }

private:
    void on_event(const Event &event)
    {
        std::printf("%s %s\n", event.is_in(Input) ? ">" : " ", event.to_string().c_str());
    }
};

class Arena
{
public:
    Arena(evr::bus &bus, unsigned seed, bool has_bug) : bus_(bus), dice_(seed), has_bug_(has_bug)
    {
        bus.on(this, &Arena::on_text);
        bus.on(this, &Arena::on_key);
    }

    const World &world() const
    {
        return world_;
    }

private:
    void on_text(const TextEntered &entered)
    {
        const std::string verb = "summon ";
        if (entered.text().compare(0, verb.size(), verb) == 0)
            world_.monsters.push_back({++world_.last_id, entered.text().substr(verb.size()), 10});
    }

    void on_key(const KeyPressed &pressed)
    {
        std::vector<Monster> &monsters = world_.monsters;
        if (pressed.key() != 'a' || monsters.empty())
            return;
        Monster &target = has_bug_ ? monsters.back() : monsters.front();
        target.hp -= (pressed.repeats() ? 5 : 3) + static_cast<int>(dice_() % 3);
        if (monsters.front().hp > 0)
            return;
        bus_.enqueue(
            MonsterSlain(monsters.front().name, {"gold", monsters.front().name + " hide"}));
        monsters.erase(monsters.begin());
    }

    evr::bus &bus_;
    std::minstd_rand dice_;
    bool has_bug_;
    World world_;
};

class Backpack
{
public:
    explicit Backpack(evr::bus &bus)
    {
        bus.on(this, &Backpack::on_slain);
    }
    size_t size() const
    {
        return items_.size();
    }

private:
    void on_slain(const MonsterSlain &slain)
    {
        items_.insert(items_.end(), slain.loot().begin(), slain.loot().end());
    }

    std::vector<std::string> items_;
};

class Window
{
public:
    explicit Window(evr::bus &bus) : bus_(bus)
    {
        bus.on(this, &Window::on_closed);
    }
    bool is_open() const
    {
        return is_open_;
    }

    /* A line of one character is a key. */
    void poll()
    {
        char line[200];
        if (evr_is_replaying())
            return;
        if (!std::fgets(line, sizeof line, stdin)) {
            bus_.input(WindowClosed());
            return;
        }
        const std::string text(line, std::strcspn(line, "\r\n"));
        if (text.size() == 1)
            bus_.input(KeyPressed(text[0], text == last_line_));
        else
            bus_.input(TextEntered(text));
        last_line_ = text;
    }

private:
    void on_closed(const WindowClosed &)
    {
        is_open_ = false;
    }

    evr::bus &bus_;
    std::string last_line_;
    bool is_open_ = true;
};

} // namespace

int main(int argc, char **argv)
{
    evr::bus bus;
    Logger logger;
    logger.listen<KeyPressed, TextEntered, MonsterSlain, WindowClosed>(bus);
    Window window(bus);
    Arena arena(bus, EVR_VALUE("seed", static_cast<unsigned>(std::time(nullptr))),
                argc > 1 && std::strcmp(argv[1], "--bug") == 0);
    Backpack backpack(bus);
    while (window.is_open()) {
        window.poll();
        bus.dispatch();
        EVR_CHECK_STRUCT("world", World, arena.world());
        evr_frame();
    }
    std::printf("%zu items\n", backpack.size());
}
