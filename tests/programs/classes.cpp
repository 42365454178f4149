/* Has a field of each kind that C++ adds, and sends random values of them every way that there is.
 *
 *     classes SEED [CHANGE]    prints how many choices made what it computes; CHANGE alters one
 *     classes NAME             does one of the special things at the end
 *
 * A replay posts blank inputs, and the handler holds what it gets to what the seed gives. */
#include <evr.h>

#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <unordered_map>
#include <variant>
#include <vector>

namespace foreign
{

class Colour
{
public:
    explicit Colour(unsigned rgb = 0) : inverse_(~rgb)
    {
    }
    unsigned rgb() const
    {
        return ~inverse_;
    }
    bool operator==(const Colour &other) const
    {
        return inverse_ == other.inverse_;
    }

private:
    unsigned inverse_;
};

} // namespace foreign

template <>
struct evr::adapter<foreign::Colour> {
    static unsigned save(const foreign::Colour &colour)
    {
        return colour.rgb();
    }
    static foreign::Colour load(unsigned rgb)
    {
        return foreign::Colour(rgb);
    }
};

namespace game
{

enum class Element : unsigned char {
    fire,
    ice
};
EVR_DESCRIBE_ENUM(Element, fire, ice);

struct Quit {
    bool operator==(const Quit &) const
    {
        return true;
    }
};
EVR_DESCRIBE(Quit);

template <class T>
struct Added {
    T what;
    bool operator==(const Added &other) const
    {
        return what == other.what;
    }
};
template <class T>
EVR_DESCRIBE(Added<T>, what);

/* It has no default constructor, and no way to set what it holds. */
class Name
{
public:
    Name(std::string text, int number) : text_(std::move(text)), number_(number)
    {
    }
    const std::string &text() const
    {
        return text_;
    }
    int number() const
    {
        return number_;
    }
    bool operator==(const Name &other) const
    {
        return text_ == other.text_ && number_ == other.number_;
    }

private:
    std::string text_;
    int number_;
};
EVR_DESCRIBE(Name, EVR_GETTER(text, text()), EVR_GETTER(number, number()));

struct Unit {
    int id = 0;
    Name name;
    std::optional<double> aim;
    std::vector<std::vector<short>> routes;
    std::string_view motto;
    auto tied() const
    {
        return std::tie(id, name, aim, routes, motto);
    }
    bool operator==(const Unit &other) const
    {
        return tied() == other.tied();
    }
};
EVR_DESCRIBE(Unit, EVR_KEY(id), name, aim, routes, motto);

static int alive;

class Event
{
public:
    virtual ~Event()
    {
        alive--;
    }
    virtual const char *title() const = 0;
    long serial() const
    {
        return serial_;
    }

protected:
    explicit Event(long serial) : serial_(serial)
    {
        alive++;
    }
    Event(const Event &other) : serial_(other.serial_)
    {
        alive++;
    }

private:
    long serial_;
    EVR_DESCRIBE_FRIEND(Event, serial_);
};

struct Cargo {
    std::string text;
    std::vector<Unit> units;
    std::array<std::string, 2> pair_of_texts;
    std::map<std::string, Added<float>> prices;
    std::unordered_map<long long, std::optional<std::optional<bool>>> flags;
    std::set<unsigned long long> ids;
    std::deque<std::variant<std::monostate, int, std::string, Quit, Name, std::vector<Element>>>
        orders;
    std::pair<std::chrono::milliseconds, foreign::Colour> fade;
    std::vector<bool> switches;
    std::tuple<int, Name, std::tuple<std::string_view, Quit>> entry{0, {"", 0}, {}};
    auto tied() const
    {
        return std::tie(text, units, pair_of_texts, prices, flags, ids, orders, fade, switches,
                        entry);
    }
};
EVR_DESCRIBE(Cargo, text, units, pair_of_texts, prices, flags, ids, orders, fade, switches, entry);

class Shipment final : public Event
{
public:
    Shipment(long serial, Cargo cargo) : Event(serial), cargo_(std::move(cargo))
    {
    }
    const char *title() const override
    {
        return "shipment";
    }
    const Cargo &cargo() const
    {
        return cargo_;
    }

private:
    Cargo cargo_;
    EVR_DESCRIBE_FRIEND(Shipment, EVR_BASE(Event), cargo_);
};

/* It claims to have a copy constructor, which would not compile. */
struct Owned {
    std::vector<std::unique_ptr<Name>> names;
    std::shared_ptr<const Added<int>> shared;
};
EVR_DESCRIBE(Owned, names, shared);

struct Army {
    std::vector<std::shared_ptr<Unit>> units;
};
EVR_DESCRIBE(Army, units);

struct Partly {
    int unit;
    std::optional<int> target;
};
EVR_DESCRIBE_PARTIAL(Partly, unit);

class Swapped
{
public:
    Swapped(int y, int x) : x_(x), y_(y)
    {
    }
    int x() const
    {
        return x_;
    }
    int y() const
    {
        return y_;
    }

private:
    int x_, y_;
};
EVR_DESCRIBE(Swapped, EVR_GETTER(x, x()), EVR_GETTER(y, y()));

} // namespace game

using namespace game;

namespace
{

/* A part's seed follows from its place alone, so altering one choice alters nothing else. */
struct dice {
    uint64_t seed;
    static inline long choices, altered = -1;

    dice operator[](uint64_t part) const
    {
        const uint64_t mixed = (seed + part + 1) * 0x9e3779b97f4a7c15u;
        return {(mixed ^ mixed >> 29) * 0xd6e8feb86659fd93u};
    }
    uint64_t number() const
    {
        return ((*this)[99].seed >> 1) ^ (choices++ == altered);
    }
    /* An altered count differs by one. */
    size_t count() const
    {
        return number() % 4;
    }
};

std::string any_text(dice roll)
{
    static const std::string texts[] = {
        "",          "plain", std::string("ze\0ro", 5), "\xff\xfe", "q\"'\\\n",
        "h\xc3\xa9", "null",  std::string(300, 'x')};
    return texts[roll.number() % 8];
}

Name any_name(dice roll)
{
    return {any_text(roll[0]), static_cast<int>(roll[1].number())};
}

/* `texts` owns what the views show. */
Unit any_unit(dice roll, int id, std::deque<std::string> &texts)
{
    Unit unit{id, any_name(roll[0]), {}, {}, texts.emplace_back(any_text(roll[1]))};
    if (roll[2].count() % 2)
        unit.aim = static_cast<double>(roll[3].number() % 1000) / 7;
    unit.routes.resize(roll[4].count());
    for (size_t i = 0; i < unit.routes.size(); i++)
        for (size_t k = 0, count = roll[5][i].count(); k < count; k++)
            unit.routes[i].push_back(static_cast<short>(roll[6][i][k].number()));
    return unit;
}

decltype(Cargo::orders)::value_type any_order(dice roll)
{
    switch (roll.number() % 6) {
    case 0:
        return std::monostate{};
    case 1:
        return static_cast<int>(roll[0].number());
    case 2:
        return any_text(roll[0]);
    case 3:
        return Quit{};
    case 4:
        return any_name(roll[0]);
    default:
        return std::vector<Element>(roll[0].count(), Element::ice);
    }
}

Cargo any_cargo(dice roll, std::deque<std::string> &texts)
{
    Cargo cargo;
    cargo.text = any_text(roll[0]);
    cargo.pair_of_texts = {any_text(roll[1]), any_text(roll[2])};
    cargo.fade = {std::chrono::milliseconds(roll[3].number()),
                  foreign::Colour(static_cast<unsigned>(roll[4].number()))};
    for (size_t i = 0, count = roll[5].count(); i < count; i++)
        cargo.units.push_back(any_unit(roll[6][i], static_cast<int>(10 - i), texts));
    for (size_t i = 0, count = roll[7].count(); i < count; i++)
        cargo.prices[any_text(roll[8][i]) + std::to_string(i)] = {
            static_cast<float>(roll[9][i].number() % 100) / 3};
    /* So that the order of its elements differs between runs. */
    cargo.flags.rehash(evr_is_replaying() ? 50 : 1);
    for (size_t i = 0, count = roll[10].count(); i < count; i++) {
        const size_t depth = roll[11][i].count();
        auto &flag = cargo.flags[static_cast<long long>(roll[12][i].number() * 2)];
        if (depth)
            flag = depth == 1 ? std::nullopt : std::optional<bool>(depth == 2);
        if (depth == 1)
            flag.emplace();
    }
    for (size_t i = 0, count = roll[13].count(); i < count; i++)
        cargo.ids.insert(~roll[14][i].number());
    for (size_t i = 0, count = roll[15].count() + 2; i < count; i++)
        cargo.orders.push_back(any_order(roll[16][i]));
    for (size_t i = 0, count = roll[17].count(); i < count; i++)
        cargo.switches.push_back(roll[18][i].number() % 2);
    cargo.entry = {static_cast<int>(roll[19].number()),
                   any_name(roll[20]),
                   {texts.emplace_back(any_text(roll[21])), {}}};
    return cargo;
}

void require(bool holds, const char *what)
{
    if (holds)
        return;
    std::fprintf(stderr, "classes: %s\n", what);
    std::exit(3);
}

constexpr long INPUTS = 12;

/* The views in it dangle as soon as `send` returns. */
template <class Send>
void ship(dice roll, long serial, Send send)
{
    std::deque<std::string> texts;
    send(Shipment(serial, any_cargo(roll[static_cast<uint64_t>(serial)], texts)));
}

void send_shipments(evr_bus *bus, dice roll, long altered)
{
    long received = 0;
    const auto checking = evr_listen(bus, Shipment, [&](const Shipment &got) {
        received++;
        require(got.title() == std::string("shipment"), "its virtual table is lost");
        ship(roll, got.serial(), [&](const Shipment &wanted) {
            require(altered >= 0 || got.cargo().tied() == wanted.cargo().tied(),
                    "a shipment has changed");
        });
    });
    for (long i = 0; i < INPUTS; i++)
        ship(roll, i, [&](const Shipment &it) {
            evr_input(bus, Shipment, evr_is_replaying() ? Shipment(0, Cargo()) : it);
        });
    evr_dispatch(bus);

    dice::choices = 0;
    dice::altered = altered;
    evr_ticket repeating{}, cancelled{};
    ship(roll, 100, [&](const Shipment &it) { evr_enqueue(bus, Shipment, it); });
    ship(roll, 101, [&](const Shipment &it) {
        repeating = evr_schedule(bus, EVR_EVERY_FRAMES(1), Shipment, it);
    });
    ship(roll, 102, [&](const Shipment &it) {
        cancelled = evr_schedule(bus, EVR_AFTER_FRAMES(1), Shipment, it);
    });
    ship(roll, 103,
         [&](const Shipment &it) { evr_schedule(bus, EVR_AFTER_FRAMES(50), Shipment, it); });
    std::printf("%ld choices\n", dice::choices);
    dice::altered = -1;
    evr_cancel(bus, cancelled);
    for (int frame = 0; frame < 3; frame++) {
        evr_frame();
        evr_dispatch(bus);
    }
    evr_cancel(bus, repeating);
    std::printf("%ld received\n", received);
}

void send_owned(evr_bus *bus, int other)
{
    const auto showing = evr_listen(bus, Owned, [&](const Owned &got) {
        std::printf("%s %s %d\n", got.names[0]->text().c_str(), got.names[1] ? "?" : "null",
                    got.shared->what);
    });
    Owned owned{{}, std::make_shared<Added<int>>(Added<int>{evr_is_replaying() ? 0 : 4})};
    owned.names.push_back(std::make_unique<Name>("first", 1));
    owned.names.emplace_back();
    evr_input(bus, Owned, owned);
    evr_dispatch(bus);
    owned.shared = std::make_shared<Added<int>>(Added<int>{other});
    EVR_CHECK_STRUCT("owned", Owned, owned);
}

void send_army(evr_bus *bus, const std::string &change)
{
    Army army;
    for (const int id : {5, 0, 3, 17})
        if (id != 5 || change == "insert")
            army.units.push_back(id ? std::make_shared<Unit>(Unit{id, {"", 0}, {}, {}, {}})
                                    : nullptr);
    if (change == "aim")
        army.units.back()->aim = 1;
    evr_register(bus, Army);
    evr_publish(bus, Army, army);
}

void send_as_base(evr_bus *bus, const Event &event)
{
    evr_register(bus, Event);
    if (evr_publish(bus, Event, event) != EVR_OK)
        std::puts(evr_bus_error(bus)->message);
    EVR_TRACE_EVENT("own", Event, &event);
}

const long at_start = EVR_VALUE("at start", evr_is_replaying() ? 0 : 7);

void read_values()
{
    const bool is_live = !evr_is_replaying();
    const Name name = EVR_VALUE("name", Name(is_live ? "ann" : "", is_live));
    const auto ids = EVR_VALUE("ids", std::vector<int>(is_live ? 3 : 0, 9));
    std::printf("%ld %s %d %zu\n", at_start, name.text().c_str(), name.number(), ids.size());
}

} // namespace

int main(int argc, char **argv)
{
    const std::string task = argc > 1 ? argv[1] : "1";
    evr_bus *bus = evr_bus_create("main");
    evr_register(bus, Shipment);
    evr_register(bus, Owned);
    evr_register(bus, Partly);
    evr_register(bus, Swapped);
    evr_register(bus, Quit);
    evr_register(bus, Added<int>);
    evr_register(bus, Added<Quit>);
    EVR_CHECK("task", task);
    if (task == "owned") {
        send_owned(bus, argc);
    } else if (task == "army") {
        send_army(bus, argc > 2 ? argv[2] : "");
    } else if (task == "base") {
        send_as_base(bus, Shipment(1, Cargo()));
    } else if (task == "reads") {
        read_values();
    } else if (task == "view") {
        EVR_VALUE("unit", (Unit{1, Name("", 0), {}, {}, {}}));
    } else if (task == "partly") {
        evr_input(bus, Partly, Partly{1, 42});
    } else if (task == "swapped") {
        evr_input(bus, Swapped, Swapped(1, 2));
    } else if (task == "small") {
        evr_publish(bus, Added<int>, Added<int>{argc});
        evr_input(bus, Quit, Quit{});
    } else if (task != "none") {
        send_shipments(bus, dice{std::strtoull(task.c_str(), nullptr, 10)},
                       argc > 2 ? std::atol(argv[2]) : -1);
    }
    evr_dispatch(bus);
    evr_bus_destroy(bus);
    require(alive == 0, "not every copy was destroyed once");
    return 0;
}
