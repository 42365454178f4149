/* Short texts that people type or that a recording holds. */
#include "base/cxx_name.h"
#include "base/quantity.h"
#include "blame/field.h"
#include "replay/gaps.h"
#include "stream/ignore.h"
#include "stream/site.h"
#include "stream/stack.h"
#include "tests/fuzz/newer_specimen.h"
#include "tests/fuzz/readers.h"
#include "tests/fuzz/targets.h"
#include "tools/analysis/state/parts.h"
#include "types/wire.h"

#include <inttypes.h>
#include <math.h>

static void run_site(evr_bytes input)
{
    static evr_code_address address, again;
    char *text = text_of(input);
    evr_buffer out = {0};
    if (evr_site_parse(input, &address)) {
        evr_site_add_module(&out, address.module);
        evr_buffer_printf(&out, "+0x%" PRIx64 "@%s", address.offset, address.build_id);
        REQUIRE(evr_site_parse(evr_buffer_bytes(&out), &again));
        REQUIRE(!strcmp(again.module, address.module) && again.offset == address.offset &&
                !strcmp(again.build_id, address.build_id));
    }
    evr_site_say(&out, input);
    evr_buffer_clear(&out);
    evr_sites_say_in(&out, text);
    REQUIRE(is_safe_to_show(evr_buffer_text(&out)) || !is_safe_to_show(text));
    evr_buffer_free(&out);
    free(text);
}

const target site_target = {
    .name = "site",
    .run = run_site,
    .text_seeds = (const char *const[]){"/usr/games/my%20game+0x1a2b@00ff", "game.c:42",
                                        "time() at a+0x1@ and %1b+0x2@ab differ", NULL}};

static bool is_known(const void *context, const char *name)
{
    (void)context;
    return !strcmp(name, "SDL sound") || !strcmp(name, "a b, c") || !strcmp(name, "Hit");
}

/* The rules, a zero byte, and the path of a field as a report prints it. */
static void run_ignore(evr_bytes input)
{
    static const evr_subject subjects[] = {{NULL, "Hit"}, {"SDL sound", "int"}};
    char *text = text_of(take_until(&input, 0)), *path = text_of(input), *field = text_of(input);
    evr_term_unescape(field);
    evr_ignore ignore = {0};
    evr_gap_set allowed = 0;
    evr_error error = {0};
    REQUIRE(evr_gaps_parse(text, &allowed, &error) || *error.message);
    *error.message = 0;
    if (!evr_ignore_parse(&ignore, text, (evr_known_names){is_known, NULL}, &error)) {
        REQUIRE(*error.message);
        evr_ignore_free(&ignore);
    }
    for (size_t i = 0; i < EVR_COUNT_OF(subjects) && strlen(path) <= EVR_NAME_MAX; i++) {
        const bool has_field = evr_ignores(&ignore, subjects[i], field);
        REQUIRE(has_field || !evr_ignores(&ignore, subjects[i], NULL));
        REQUIRE(has_field || !evr_ignores_element(&ignore, subjects[i], path));
    }
    evr_ignores_thread(&ignore, field);
    evr_ignore_free(&ignore);
    free(text);
    free(path);
    free(field);
}

const target ignore_target = {
    .name = "ignore",
    .run = run_ignore,
    .text_seeds = (const char *const[]){"Log\ncheck=SDL sound,fps\n.at", "threads,polls",
                                        "type=H* field!=\"m[*].hp\"\nthread=a?", "Hit.at.x", NULL}};

static void run_quantity(evr_bytes input)
{
    char *text = text_of(input), digits[24];
    uint64_t count, bytes, duration_ns;
    int64_t with_unit_ns;
    double real;
    const bool is_count = evr_parse_count(text, &count), is_real = evr_parse_real(text, &real);
    snprintf(digits, sizeof digits, "%" PRIu64, count);
    REQUIRE(!is_count || (is_real && !strcmp(text + strspn(text, "0"), count ? digits : "")));
    REQUIRE(!is_real || (isfinite(real) && real >= 0));
    if (evr_parse_size(text, &bytes))
        REQUIRE(bytes <= INT64_MAX && (!is_count || count >> 53 || bytes == count));
    const bool is_duration = evr_parse_duration_ns(text, &duration_ns);
    REQUIRE(!is_duration || duration_ns <= INT64_MAX);
    if (evr_parse_duration_with_unit(text, &with_unit_ns))
        REQUIRE(is_duration && duration_ns == (uint64_t)with_unit_ns);
    free(text);
}

const target quantity_target = {.name = "quantity",
                                .run = run_quantity,
                                .text_seeds = (const char *const[]){"18446744073709551615",
                                                                    "1.5GiB", "2562047.7h", ".5us",
                                                                    "9223372036854775807ns", NULL}};

static void run_cxxname(evr_bytes input)
{
    if (!input.size)
        return;
    const evr_cxx_name name = evr_cxx_name_of((const char *)input.data, input.size);
    REQUIRE(memchr(name.path, 0, sizeof name.path) && !strpbrk(name.path, " (<[{"));
}

const target cxxname_target = {
    .name = "cxxname",
    .run = run_cxxname,
    .text_seeds = (const char *const[]){
        "void (anonymous namespace)::P<int>::on(H const&) const &::{lambda(H)#2}",
        "std::_Bind<void (Player::*(Player *))(Hit)>", "f()::'lambda0'(H)", "main::$_1",
        "(lambda at f.cpp:1:2)", NULL}};

static void run_stack(evr_bytes input)
{
    static evr_stack_frame frame;
    char *text = text_of(input);
    evr_buffer named = {0}, said = {0};
    evr_stack_name(&named, text);
    evr_stack_find_place(text, &frame);
    REQUIRE(strlen(evr_stack_skip_libraries(text)) <= strlen(text));
    for (const char *rest = text; evr_stack_next(&rest, &frame);)
        evr_stack_say_frame(&said, &frame);
    REQUIRE(is_safe_to_show(evr_buffer_text(&said)) && is_safe_to_show(evr_buffer_text(&named)));
    evr_buffer_free(&named);
    evr_buffer_free(&said);
    free(text);
}

const target stack_target = {
    .name = "stack",
    .run = run_stack,
    .text_seeds =
        (const char *const[]){"a\t/lib/libc.so.6+0x1a@ab\na2\t/a/libevr.so+0x2@\nc\n",
                              "oi\tgame.c:4\thit\t/src\no\t\tmain\nt\t\tai\ne\ne\n", NULL},
    .is_in_lines = true};

/* `evr blame` looks a field up in the program's memory, and `evr state` in a stored value. */
static void run_path(evr_bytes input)
{
    static evr_layout *layout;
    static evr_found_field found;
    const Bag bag = bag_of_frame(take_byte(&input));
    char *path = text_of(input);
    evr_buffer wire = {0}, text = {0};
    layout = layout ? layout : evr_layout_create(EVR_TYPE(Bag), NULL);
    evr_field_find(&found, layout, &bag, path);
    REQUIRE(!found.exists || evr_field_may_be_in(layout, path));
    REQUIRE(evr_wire_encode_into(&wire, layout, &bag));
    const evr_part whole = evr_part_of_payload(layout, evr_buffer_bytes(&wire));
    const evr_part part = evr_part_find(&whole, path, &text);
    evr_part_print(&text, &part, 0);
    evr_buffer_free(&wire);
    evr_buffer_free(&text);
    free(path);
}

const target path_target = {.name = "path",
                            .run = run_path,
                            .text_seeds = (const char *const[]){"2items[id=7].marks[2]",
                                                                "1u.held.name", "2items[1]", NULL}};
