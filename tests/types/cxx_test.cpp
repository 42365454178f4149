/* What only C++ can do with descriptions, reads and checks. */
#include "evr.h"

#include <stdexcept>
#include <string>

#include "tests/support/testing.h"

namespace game
{

enum class Team : uint8_t {
    red,
    blue = 200
};
EVR_DESCRIBE_ENUM(Team, red, blue);

struct Joined {
    Team team = Team::blue;
    char16_t initial = u'a';
};
EVR_DESCRIBE(Joined, EVR_ENUM(team, Team), initial);

struct Rejoined : Joined {
    int times = 0;
};

EVR_DEFINE_EMPTY(Paused);

} // namespace game

EVR_DESCRIBE_PARTIAL(game::Rejoined, EVR_ENUM(team, game::Team), times);

static void a_type_is_described_inside_or_outside_its_namespace(void **)
{
    const evr_type *inside = EVR_TYPE(game::Joined), *outside = EVR_TYPE(game::Rejoined);
    assert_string_equal(inside->name, "Joined");
    assert_int_equal(inside->fields[0].kind, EVR_KIND_U8);
    assert_string_equal(inside->fields[0].names->values[1].name, "blue");
    assert_int_equal(inside->fields[0].names->values[1].value, 200);
    assert_int_equal(inside->fields[1].kind, EVR_KIND_U16);
    assert_string_equal(outside->name, "game::Rejoined");
    assert_int_equal(outside->fields[1].offset, sizeof(game::Joined));
    assert_int_equal(EVR_TYPE(game::Paused)->field_count, 0);
}

static void a_temporary_is_a_payload(void **)
{
    int initial = 0;
    const evr_function handler =
        EVR_HANDLER(game::Joined, [](const game::Joined *joined, void *user) {
            *static_cast<int *>(user) = joined->initial;
        });
    EVR_TYPE(game::Joined)
        ->invoke(handler, EVR_PAYLOAD(game::Joined, game::Joined{game::Team::red, u'z'}), &initial);
    assert_int_equal(initial, 'z');
}

static void a_read_keeps_its_enum_class(void **)
{
    const game::Team team =
        EVR_POLL(std::string("team").c_str(), game::Team::red, game::Team::blue);
    EVR_CHECK("team", team);
    EVR_CHECK("name", std::string("blue"));
    assert_true(team == game::Team::blue);
}

static void an_exception_closes_the_read(void **)
{
    evr_bus *bus = evr_bus_create("main");
    evr_register(bus, game::Paused);
    bool caught = false;
    try {
        assert_int_equal(EVR_VALUE("inside", evr_publish(bus, game::Paused, game::Paused{})),
                         EVR_ERROR_IN_READ);
        EVR_VALUE("number", std::stoi("not a number"));
    } catch (const std::invalid_argument &) {
        caught = true;
    }
    assert_true(caught);
    assert_int_equal(evr_publish(bus, game::Paused, game::Paused{}), EVR_OK);
    evr_bus_destroy(bus);
}

int main()
{
    const CMUnitTest tests[] = {
        cmocka_unit_test(a_type_is_described_inside_or_outside_its_namespace),
        cmocka_unit_test(a_temporary_is_a_payload),
        cmocka_unit_test(a_read_keeps_its_enum_class),
        cmocka_unit_test(an_exception_closes_the_read),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
