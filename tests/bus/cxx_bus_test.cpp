#include "evr.h"

#include <chrono>
#include <memory>
#include <string>
#include <thread>

#include "tests/support/testing.h"

using namespace std::chrono_literals;

struct Hit {
    int damage;
};
struct Heal {
    int amount;
};
EVR_DESCRIBE(Hit, damage);
EVR_DESCRIBE(Heal, amount);

namespace
{

std::string calls;

void log(char who, int value)
{
    calls += who + std::to_string(value) + " ";
}

#define assert_calls(expected)                                                                     \
    do {                                                                                           \
        assert_string_equal(calls.c_str(), expected);                                              \
        calls.clear();                                                                             \
    } while (0)

auto logger(char who)
{
    return [who](const Hit &hit) { log(who, hit.damage); };
}

void on_hit(const Hit &hit) noexcept
{
    log('f', hit.damage);
}

struct Player {
    void on_hit(const Hit &hit)
    {
        log('m', hit.damage);
    }
    void on_heal(Heal heal) const noexcept
    {
        log('h', heal.amount);
    }
    void flinch()
    {
        log('x', 0);
    }
};

void events_arrive_in_their_order_with_no_registering(void **)
{
    evr::bus bus;
    assert_int_equal(bus.publish(Heal{0}).status, EVR_OK);
    bus.on<Hit>(logger('a'));
    bus.input(Hit{3});
    bus.enqueue(Hit{2});
    bus.publish(Hit{1});
    assert_int_equal(bus.pending(), 1);
    assert_int_equal(bus.dispatch(), EVR_OK);
    evr_publish(bus, Hit, Hit{4});
    assert_calls("a1 a2 a3 a4 ");
}

void every_kind_of_handler_is_called_and_an_owner_takes_its_own_away(void **)
{
    evr::bus bus;
    Player player;
    bus.on(on_hit);
    bus.on<&on_hit>();
    bus.on(logger('a'));
    bus.on<Hit>([owned = std::make_unique<int>(7)] { log('u', *owned); });
    bus.on(&player, &Player::on_hit);
    bus.on<Hit>(&player, &Player::flinch);
    bus.on<&Player::on_heal>(player);
    bus.on<&Player::on_heal>(&player);
    bus.publish(Hit{1});
    bus.publish(Heal{2});
    assert_calls("f1 f1 a1 u7 m1 x0 h2 h2 ");
    assert_int_equal(bus.off(&player), EVR_OK);
    bus.publish(Hit{1});
    bus.publish(Heal{2});
    assert_calls("f1 f1 a1 u7 ");
}

void a_listener_lasts_unless_it_is_scoped_disconnected_or_for_once(void **)
{
    evr::bus bus;
    evr::connection kept = bus.on<Hit>(logger('a'));
    kept = bus.on<Hit>(logger('b'));
    bus.once<Hit>(logger('o'), evr::options().priority(1));
    {
        const evr::subscription scoped = bus.on<Hit>(logger('s'));
        bus.publish(Hit{1});
    }
    assert_true(static_cast<bool>(kept));
    kept.disconnect();
    assert_false(static_cast<bool>(kept));
    bus.publish(Hit{2});
    assert_calls("o1 a1 b1 s1 a2 ");
}

void the_publisher_learns_whether_its_own_event_was_consumed(void **)
{
    evr::bus bus;
    bus.on<Heal>([&] { bus.consume(); });
    bus.on<Hit>([&](const Hit &hit) {
        assert_true(bus.publish(Heal{}).consumed);
        if (hit.damage == 1)
            bus.consume();
        if (hit.damage == 2)
            bus.stop_propagation();
    });
    const evr_source button = bus.create_source("button");
    for (const evr_source target : {evr_source{}, button}) {
        for (int damage = 0; damage < 3; damage++) {
            const evr::delivery done = bus.publish(target, Hit{damage});
            assert_int_equal(done.status, EVR_OK);
            assert_int_equal(done.consumed, damage == 1);
            assert_int_equal(evr_offer_to(bus, target, Hit, Hit{damage}),
                             damage == 1 ? EVR_CONSUMED : EVR_OK);
            assert_int_equal(evr_publish_to(bus, target, Hit, Hit{damage}), EVR_OK);
        }
    }
    evr_bus_defer(bus, true);
    assert_false(bus.publish(Hit{1}).consumed);
}

void a_handler_may_consume_its_event_and_destroy_the_bus(void **)
{
    auto bus = std::make_unique<evr::bus>();
    bus->on<Hit>([&] {
        bus->consume();
        bus.reset();
    });
    assert_true(bus->publish(Hit{}).consumed);
}

void timers_take_durations_and_frames(void **)
{
    uint64_t now_ns = 0;
    evr_bus_options given{};
    given.clock_ns = [](void *now) { return *static_cast<uint64_t *>(now); };
    given.clock_user = &now_ns;
    evr::bus bus("timed", given);
    bus.on(logger('a'));
    bus.after(1.5s, Hit{1});
    const evr_ticket repeating = bus.every(1s, Hit{2});
    bus.after(evr::frames{0}, Hit{3});
    bus.after(-1ms, Hit{4});
    bus.after(std::chrono::hours::max(), Hit{5});
    assert_true(bus.wait());
    bus.dispatch();
    assert_calls("a3 a4 ");
    assert_int_equal(bus.timeout_ms(), 1000);
    assert_false(bus.wait_for(0s));
    now_ns = 1499999999;
    bus.dispatch();
    assert_calls("a2 ");
    assert_int_equal(bus.cancel(repeating), EVR_OK);
    now_ns = 5000000000;
    bus.dispatch();
    assert_calls("a1 ");
    assert_int_equal(bus.timeout_ms(), -1);
}

void events_go_down_to_a_source_and_up_again(void **)
{
    evr::bus bus;
    const evr_source window = bus.create_source("window"),
                     button = bus.create_source("button", window);
    const evr::options at_window = evr::options().source(window);
    bus.on(logger('u'), at_window);
    bus.on(logger('d'), at_window.capture());
    bus.on<Hit>([&] { log('t', static_cast<int>(bus.current().tag)); },
                evr::options().source(button).tag(9));
    bus.enqueue(bus.find_source("button"), Hit{1});
    bus.after(button, 0s, Hit{2});
    bus.dispatch();
    assert_calls("d2 t9 u2 d1 t9 u1 ");
    assert_int_equal(bus.destroy_source(window), EVR_OK);
    const int line = __LINE__ + 1;
    assert_int_equal(bus.publish(button, Hit{1}).status, EVR_ERROR_HANDLE);
    assert_contains(bus.error().message,
                    ("cxx_bus_test.cpp:" + std::to_string(line) + ": ").c_str());
}

void another_thread_may_post_a_type_that_the_bus_has_not_met(void **)
{
    evr::bus bus;
    evr_type_options given{};
    given.categories = 2;
    assert_int_equal(bus.configure<Hit>(given), EVR_OK);
    bus.on_any(2, [](const evr_event &event) { log('c', evr_event_as(&event, Hit)->damage); });
    bus.on_any(EVR_EVERYTHING, [](const evr_event &event) { log(event.type->name[1], 0); });
    std::thread([&] {
        bus.input(Heal{1});
        bus.enqueue(Hit{2});
        bus.input(Heal{3});
    }).join();
    bus.dispatch();
    assert_calls("e0 c2 i0 e0 ");
    assert_int_equal(bus.configure<Heal>(given), EVR_ERROR_CONFLICT);

    evr::bus undispatched;
    std::thread([&] { undispatched.input(Heal{1}); }).join();
}

void a_bus_moves_with_its_listeners_and_leaves_a_null_one(void **)
{
    evr::bus first, last("last");
    first.on(logger('a'));
    last = std::move(first);
    last.publish(Hit{1});
    assert_calls("a1 ");
    evr::bus unnamed("");
    assert_false(static_cast<bool>(unnamed));
    assert_int_equal(unnamed.publish(Hit{1}).status, EVR_ERROR_ARGUMENT);
    assert_false(static_cast<bool>(unnamed.on(on_hit)));
}

void a_site_is_one_lasting_string_however_long_its_file(void **)
{
    static const std::string file(400, 'f');
    const char *text = evr_site_of(file.c_str(), UINT32_MAX);
    assert_string_equal(text, (file + ":4294967295").c_str());
    assert_ptr_equal(evr_site_of(file.c_str(), UINT32_MAX), text);
    assert_string_equal(evr::site("a.cpp", 0).text(), "a.cpp:0");
    assert_null(evr_site_of(nullptr, 1));
}

} // namespace

int main()
{
    const CMUnitTest tests[] = {
        cmocka_unit_test(events_arrive_in_their_order_with_no_registering),
        cmocka_unit_test(every_kind_of_handler_is_called_and_an_owner_takes_its_own_away),
        cmocka_unit_test(a_listener_lasts_unless_it_is_scoped_disconnected_or_for_once),
        cmocka_unit_test(the_publisher_learns_whether_its_own_event_was_consumed),
        cmocka_unit_test(a_handler_may_consume_its_event_and_destroy_the_bus),
        cmocka_unit_test(timers_take_durations_and_frames),
        cmocka_unit_test(events_go_down_to_a_source_and_up_again),
        cmocka_unit_test(another_thread_may_post_a_type_that_the_bus_has_not_met),
        cmocka_unit_test(a_bus_moves_with_its_listeners_and_leaves_a_null_one),
        cmocka_unit_test(a_site_is_one_lasting_string_however_long_its_file),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
