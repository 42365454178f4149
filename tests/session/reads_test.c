/* Reads and checks against an observer that writes down what it is told. */
#include "bus/thread.h"
#include "stream/hooks.h"
#include "tests/types/payloads.h"
#include "types/print.h"

#include <errno.h>
#include <pthread.h>

static evr_buffer told, wire;
typedef struct served_result {
    uint64_t bits;
    int error;
    const char *buffer;
} served_result;

static const served_result *answer;
static int evaluations;

static bool is_of_format_1;

static bool expects_old_hashes(void)
{
    return is_of_format_1;
}

static bool serves(evr_record *read, void *buffer, size_t capacity)
{
    if (!answer)
        return false;
    read->read.bits = answer->bits;
    read->read.error = answer->error;
    if (answer->buffer && answer->bits <= capacity)
        memcpy(buffer, answer->buffer, answer->bits);
    return true;
}

static void tell_read(const evr_record *record)
{
    static const char *const KINDS[] = {"value", "blob", "poll", "clock"};
    const evr_reading *read = &record->read;
    evr_buffer_printf(&told, "%s %s %s ", KINDS[record->read_kind], record->names.name->text,
                      evr_kind_name(read->number));
    evr_print_number(&told, read->number, read->bits);
    if (read->idle)
        evr_buffer_printf(&told, " idle=%d", (int)read->idle);
    if (read->error)
        evr_buffer_printf(&told, " errno=%d", read->error);
}

static void tell_check(const evr_record *check)
{
    const evr_layout *layout = check->type->layout;
    assert_contains(check->names.site, "reads_test.c:");
    evr_buffer_printf(&told, "%s %s%s ", check->names.name->text,
                      check->type->use == EVR_TYPE_OF_SCALAR ? "" : "struct ", layout->name);
    evr_print_payload(&told, layout, encode(&wire, layout, check->native), 0);
}

static void tell(evr_record *record)
{
    if (record->kind == EVR_RECORD_READ)
        tell_read(record);
    else if (record->kind == EVR_RECORD_CHECK)
        tell_check(record);
    else
        evr_buffer_printf(&told, "%s %.*s", evr_status_name(record->failure),
                          (int)record->data.size, (const char *)record->data.data);
    evr_buffer_add_text(&told, ";");
}

static int set_up(void **state)
{
    static const evr_supplier supplier = {.serves = serves,
                                          .expects_old_hashes = expects_old_hashes};
    static const evr_hook_table hooks = {.observer = tell, .supplier = &supplier};
    (void)state;
    evr_buffer_clear(&told);
    answer = NULL;
    evaluations = 0;
    evr_hooks = &hooks;
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    evr_hooks = NULL;
    return (int)evr_this_thread.reading;
}

static void assert_told(const char *expected)
{
    assert_string_equal(evr_buffer_text(&told), expected);
    evr_buffer_clear(&told);
}

static int outside(int result, int error)
{
    evaluations++;
    if (error)
        errno = error;
    return result;
}

static void a_read_keeps_its_type_and_is_evaluated_once(void **state)
{
    (void)state;
    char name[] = "key.0";
    name[4] = '7';
    assert_int_equal(EVR_POLL(name, -1, (int8_t)outside(-5, 0)), -5);
    assert_int_equal(evaluations, 1);
    assert_true(EVR_CLOCK("time", 1.5f) == 1.5f);
    assert_int_equal(EVR_VALUE("seed", UINT64_MAX), UINT64_MAX);
    assert_int_equal(EVR_VALUE("kind", (DamageKind)HEALING), HEALING);
    assert_told("poll key.7 i8 -5 idle=-1;clock time f32 1.5;value seed u64 "
                "18446744073709551615;value kind i32 -2;");
}

static void a_served_read_is_not_evaluated(void **state)
{
    (void)state;
    char bytes[8] = "";
    answer = &(served_result){.bits = (uint64_t)-1, .error = EAGAIN};
    errno = 0;
    assert_int_equal(EVR_VALUE("result", outside(1, 0)), -1);
    assert_int_equal(errno, EAGAIN);

    answer = &(served_result){.bits = 3, .buffer = (char[]){"abc"}};
    assert_int_equal(EVR_BLOB("bytes", bytes, sizeof bytes, outside(0, 0)), 3);
    assert_int_equal(errno, EAGAIN);
    assert_string_equal(bytes, "abc");
    assert_int_equal(evaluations, 0);
    assert_told("value result i32 -1 errno=11;blob bytes i32 3;");
}

static void errno_is_recorded_only_when_the_expression_sets_it(void **state)
{
    (void)state;
    errno = EAGAIN;
    EVR_VALUE("quiet", outside(1, 0));
    assert_int_equal(errno, EAGAIN);
    EVR_VALUE("again", outside(-1, EAGAIN));
    EVR_VALUE("other", outside(-1, EIO));
    assert_int_equal(errno, EIO);
    assert_told("value quiet i32 1;value again i32 -1 errno=11;value other i32 -1 errno=5;");
}

static void an_expression_may_read_and_clear_errno(void **state)
{
    (void)state;
    errno = EIO;
    assert_int_equal(EVR_VALUE("why", errno), EIO);
    EVR_VALUE("parse", (errno = 0, outside(1, 0)));
    assert_int_equal(errno, 0);

    answer = &(served_result){.bits = 1};
    errno = EIO;
    EVR_VALUE("parse", (errno = 0, outside(1, 0)));
    assert_int_equal(errno, 0);
}

static int reads_and_checks(void)
{
    answer = &(served_result){.bits = 99};
    EVR_CHECK("inner check", 1);
    const int result = EVR_VALUE("inner", outside(2, 0));
    answer = NULL;
    return result;
}

static void what_is_nested_in_a_read_is_live_and_unrecorded(void **state)
{
    (void)state;
    assert_int_equal(EVR_VALUE("outer", EVR_CLOCK("middle", reads_and_checks()) + 1), 3);
    assert_told("value outer i32 3;");
}

static void a_read_is_open_during_its_expression_even_when_idle(void **state)
{
    (void)state;
    evr_hooks = NULL;
    assert_int_equal(EVR_VALUE("depth", evr_this_thread.reading), 1);
    assert_int_equal(evr_this_thread.reading, 0);
}

static int returns_from_inside(void)
{
    return EVR_VALUE("left", __extension__({
                         if (outside(1, 0))
                             return 7;
                         0;
                     }));
}

static void leaving_the_expression_closes_the_read(void **state)
{
    (void)state;
    assert_int_equal(returns_from_inside(), 7);
    EVR_VALUE("next", 1);
    assert_told("value next i32 1;");
}

static void a_check_takes_its_type_from_its_value(void **state)
{
    (void)state;
    EVR_CHECK("a", (short)-1);
    EVR_CHECK("b", sizeof(char));
    EVR_CHECK("c", 0.1f);
    EVR_CHECK("d", 0.1);
    EVR_CHECK("e", (bool)outside(1, 0));
    EVR_CHECK("f", "text");
    EVR_CHECK("g", (const char *)NULL);
    EVR_CHECK_STRUCT("h", Vec2, &(Vec2){.x = 1, .y = 2});
    assert_int_equal(evaluations, 1);
    assert_told(
        "a int value=-1;b uint value=1;c float value=0.1;d double value=0.1;e bool value=true;"
        "f string value=\"text\";g string value=null;h struct Vec2 y=2 x=1;");
}

static void a_hash_of_bytes_never_changes(void **state)
{
    (void)state;
    is_of_format_1 = true;
    EVR_CHECK_BYTES("map", "0123456789", 10);
    assert_told("map hash value=8384154574334766998;");
    is_of_format_1 = false;
    EVR_CHECK_BYTES("map", "", 0);
    assert_told("map hash value=3244421341483603138;"); /* XXH3's published value */
}

typedef union Overlapping {
    int a, b;
} Overlapping;
EVR_DESCRIBE_PARTIAL(Overlapping, a, b);

static void misuse_is_reported_and_the_program_goes_on(void **state)
{
    (void)state;
    assert_int_equal(EVR_VALUE(NULL, 4), 4);
    assert_told("EVR_ERROR_ARGUMENT a read lacks its name, result, kind or buffer;");
    EVR_CHECK_BYTES("map", NULL, 1);
    assert_told("EVR_ERROR_ARGUMENT a check lacks its name, type or value;");
    EVR_CHECK_STRUCT("both", Overlapping, &(Overlapping){0});
    assert_contains(evr_buffer_text(&told), "overlap");
}

static _Thread_local evr_type_info *last_type;

static void keep_type(evr_record *check)
{
    last_type = check->type;
}

static void *check_together(void *barrier)
{
    pthread_barrier_wait(barrier);
    EVR_CHECK_STRUCT("plain", Plain, &(Plain){0});
    return last_type;
}

static void threads_that_check_one_type_share_it(void **state)
{
    (void)state;
    static const evr_hook_table hooks = {.observer = keep_type};
    evr_hooks = &hooks;
    pthread_t threads[4];
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, NULL, EVR_COUNT_OF(threads) + 1);
    for (size_t i = 0; i < EVR_COUNT_OF(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, check_together, &barrier), 0);
    assert_non_null(check_together(&barrier));
    for (size_t i = 0; i < EVR_COUNT_OF(threads); i++) {
        void *theirs;
        pthread_join(threads[i], &theirs);
        assert_ptr_equal(theirs, last_type);
    }
    pthread_barrier_destroy(&barrier);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_read_keeps_its_type_and_is_evaluated_once),
        TEST(a_served_read_is_not_evaluated),
        TEST(errno_is_recorded_only_when_the_expression_sets_it),
        TEST(an_expression_may_read_and_clear_errno),
        TEST(what_is_nested_in_a_read_is_live_and_unrecorded),
        TEST(a_read_is_open_during_its_expression_even_when_idle),
        TEST(leaving_the_expression_closes_the_read),
        TEST(a_check_takes_its_type_from_its_value),
        TEST(a_hash_of_bytes_never_changes),
        TEST(misuse_is_reported_and_the_program_goes_on),
        TEST(threads_that_check_one_type_share_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
