#include "evr.h"

#include <memory>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "tests/support/testing.h"

namespace game
{
struct Hit {
    int damage;
};
EVR_DESCRIBE(Hit, damage);
} // namespace game

namespace twin
{
struct Hit {
    int damage;
};
EVR_DESCRIBE(Hit, damage);
} // namespace twin

namespace
{

using game::Hit;

struct owned_bus {
    evr_bus *bus = evr_bus_create("cxx");

    owned_bus()
    {
        evr_type_options options{};
        options.categories = 1;
        evr_register_with(bus, Hit, options);
    }

    ~owned_bus()
    {
        evr_bus_destroy(bus);
    }
};

struct Player {
    int health = 100;

    void on_hit(const Hit &hit)
    {
        health -= hit.damage;
    }
};

void lambdas_and_members_are_handlers_for_their_scope(void **)
{
    const owned_bus owned;
    evr_bus *bus = owned.bus;
    Player player;
    std::string log;
    {
        evr_listener_options early{};
        early.priority = 1;
        const auto member = evr_listen_member(bus, Hit, &player, &Player::on_hit);
        const auto before = evr_listen(
            bus, Hit, [&log, &player](const Hit &) { log += std::to_string(player.health); },
            early);
        const auto any = evr_listen_any(bus, 1, [&](const evr_event &event) {
            log += "-" + std::to_string(evr_event_as(&event, Hit)->damage);
        });
        assert_true(member && before && any);
        assert_int_equal(evr_publish(bus, Hit, Hit{3}), EVR_OK);
    }
    evr_publish(bus, Hit, Hit{4});
    assert_int_equal(player.health, 97);
    assert_string_equal(log.c_str(), "100-3");
}

void a_subscription_moves_detaches_and_outlives_its_bus(void **)
{
    const auto calls = std::make_shared<int>(0);
    const auto count = [calls](const Hit &) { ++*calls; };
    std::vector<evr::subscription> held;
    {
        const owned_bus owned;
        for (int i = 0; i < 10; i++)
            held.emplace_back(evr_listen(owned.bus, Hit, count));
        held.erase(held.begin(), held.begin() + 4);
        held[0].detach();
        held[1].reset();
        evr_publish(owned.bus, Hit, Hit{});
        assert_int_equal(*calls, 5);
        assert_true(static_cast<bool>(held[2]));
    }
    assert_false(static_cast<bool>(held[2]));
    assert_int_equal(calls.use_count(), 2);
}

void a_lambda_keeps_its_captures_after_removing_itself(void **)
{
    const owned_bus owned;
    std::string seen;
    evr::subscription self;
    self = evr_listen(owned.bus, Hit, [&, kept = std::string(40, 'k')](const Hit &) {
        self.reset();
        seen += kept;
    });
    evr_publish(owned.bus, Hit, Hit{});
    evr_publish(owned.bus, Hit, Hit{});
    assert_true(seen == std::string(40, 'k'));
}

void a_failed_subscription_is_false_and_frees_its_callable(void **)
{
    const auto token = std::make_shared<int>(0);
    const auto failed = evr_listen(nullptr, Hit, [token](const Hit &) {});
    assert_false(static_cast<bool>(failed));
    assert_int_equal(token.use_count(), 1);
}

template <class Work>
bool throws(Work work)
{
    try {
        work();
    } catch (const std::runtime_error &) {
        return true;
    }
    return false;
}

void an_exception_leaves_the_bus_usable_and_the_rest_queued(void **)
{
    const owned_bus owned;
    evr_bus *bus = owned.bus;
    std::string log;
    const auto thrower = evr_listen(bus, Hit, [&](const Hit &hit) {
        if (hit.damage == 2)
            evr_publish(bus, Hit, Hit{9});
        if (hit.damage == 9)
            throw std::runtime_error("nine");
    });
    const auto logger =
        evr_listen(bus, Hit, [&](const Hit &hit) { log += char('0' + hit.damage); });
    for (unsigned round = 0; round < EVR_DEFAULT_DEPTH_LIMIT; round++) {
        log.clear();
        for (int damage = 1; damage <= 3; damage++)
            evr_enqueue(bus, Hit, Hit{damage});
        assert_true(throws([&] { evr_dispatch(bus); }));
        assert_true(throws([&] { evr_publish(bus, Hit, Hit{9}); }));
        assert_null(evr_current(bus).type);
        assert_int_equal(evr_pending(bus), 1);
        evr_enqueue(bus, Hit, Hit{4});
        assert_int_equal(evr_dispatch(bus), EVR_OK);
        assert_string_equal(log.c_str(), "134");
    }
}

void names_survive_edits_to_a_lambda(void **)
{
    const auto name = [](const char *text, const char *function) {
        return std::string(evr_detail::name_as_written({text, function, nullptr}).text);
    };
    assert_true(name("&Player::on_hit, options", "main") == "Player::on_hit");
    assert_true(name("count", "main") == "count");
    assert_true(name("[&, a](const Hit &) { a(); }", "wire<int>") == "lambda in wire");
    assert_true(name("[](const Hit &) {}", "") == "lambda");
}

void count_hit(const Hit *, void *calls)
{
    ++*static_cast<int *>(calls);
}

void the_c_macros_work_too(void **)
{
    const owned_bus owned;
    evr_bus *bus = owned.bus;
    int calls = 0;
    evr_listener_options bound{};
    bound.source = evr_source_create(bus, "door", EVR_NO_SOURCE);
    evr_subscribe_with(bus, Hit, count_hit, &calls, bound);
    const Hit hit{1};
    evr_input_to(bus, bound.source, Hit, &hit);
    evr_schedule_to(bus, bound.source, EVR_AFTER_FRAMES(0), Hit, hit);
    evr_dispatch_with(bus, 1, 0);
    assert_int_equal(calls, 1);
    evr_dispatch(bus);
    assert_int_equal(calls, 2);
}

/* clang's UBSan stops a call through the other type. */
void types_with_one_name_in_two_namespaces_are_two_types(void **)
{
    const owned_bus owned;
    assert_int_equal(evr_publish(owned.bus, twin::Hit, twin::Hit{10}), EVR_ERROR_UNREGISTERED);
    assert_int_equal(evr_input(owned.bus, twin::Hit, twin::Hit{10}), EVR_ERROR_UNREGISTERED);
    assert_int_equal(evr_register(owned.bus, twin::Hit), EVR_OK);
    int own = 0, twins = 0, watched = 0;
    const auto first = evr_listen(owned.bus, Hit, [&](const Hit &hit) { own += hit.damage; });
    const auto second =
        evr_listen(owned.bus, twin::Hit, [&](const twin::Hit &hit) { twins += hit.damage; });
    const auto all = evr_listen_any(owned.bus, EVR_EVERYTHING, [&](const evr_event &event) {
        watched += evr_event_as(&event, twin::Hit) != nullptr;
    });
    evr_publish(owned.bus, Hit, Hit{1});
    evr_publish(owned.bus, twin::Hit, twin::Hit{10});
    evr_input(owned.bus, Hit, Hit{2});
    evr_input(owned.bus, twin::Hit, twin::Hit{20});
    evr_dispatch(owned.bus);
    assert_int_equal(own, 3);
    assert_int_equal(twins, 30);
    assert_int_equal(watched, 2);

    evr_publish_at(owned.bus, EVR_NO_SOURCE, EVR_TYPE(Hit), nullptr, nullptr);
    assert_contains(evr_bus_error(owned.bus)->message, "cannot publish Hit:");
    evr_publish_at(owned.bus, EVR_NO_SOURCE, EVR_TYPE(twin::Hit), nullptr, nullptr);
    assert_contains(evr_bus_error(owned.bus)->message, "cannot publish twin::Hit:");
}

void a_subscription_destroyed_on_another_thread_is_never_called_again(void **)
{
    const owned_bus owned;
    const auto calls = std::make_shared<int>(0);
    auto doomed = evr_listen(owned.bus, Hit, [calls](const Hit &) { ++*calls; });
    const evr_listener listener = doomed.listener();
    evr_listener_options early{};
    early.priority = 1;
    const auto drop = [&](const Hit &) { std::thread([&] { doomed.reset(); }).join(); };
    const auto dropper = evr_listen(owned.bus, Hit, drop, early);
    evr_publish(owned.bus, Hit, Hit{1});
    assert_int_equal(*calls, 0);
    assert_false(evr_is_subscribed(owned.bus, listener));
    assert_int_equal(calls.use_count(), 1);
}

} // namespace

int main()
{
    const CMUnitTest tests[] = {
        cmocka_unit_test(lambdas_and_members_are_handlers_for_their_scope),
        cmocka_unit_test(a_subscription_moves_detaches_and_outlives_its_bus),
        cmocka_unit_test(a_lambda_keeps_its_captures_after_removing_itself),
        cmocka_unit_test(a_failed_subscription_is_false_and_frees_its_callable),
        cmocka_unit_test(an_exception_leaves_the_bus_usable_and_the_rest_queued),
        cmocka_unit_test(names_survive_edits_to_a_lambda),
        cmocka_unit_test(the_c_macros_work_too),
        cmocka_unit_test(types_with_one_name_in_two_namespaces_are_two_types),
        cmocka_unit_test(a_subscription_destroyed_on_another_thread_is_never_called_again),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
