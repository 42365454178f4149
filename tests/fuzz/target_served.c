/* What capture makes of the texts that a recording serves: users, time zones, hosts, addresses,
 * listings and facts about files. The input is a choice of call, the room to give it, and then the
 * result of each read.
 *
 * A static sanitizer defines many of these functions, and so leaves no import to redirect. The
 * wrappers are called from their tables instead. Their originals stay NULL, so nothing here can
 * reach a name server. */
#include "bus/thread.h"
#include "capture/families.h"
#include "capture/files/calls.h"
#include "capture/files/facts.h"
#include "capture/files/open_files.h"
#include "capture/files/status.h"
#include "capture/io/addresses.h"
#include "capture/io/families.h"
#include "stream/hooks.h"
#include "tests/fuzz/targets.h"

#include <glob.h>
#include <grp.h>
#include <ifaddrs.h>
#include <netdb.h>
#include <pwd.h>
#include <time.h>

/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
__typeof__(evr_intercept) __real_evr_intercept, __wrap_evr_intercept;

static EVR_ARRAY(evr_interception) wrappers;
static bool collects_wrappers;
static evr_bytes results;

void __wrap_evr_intercept(const evr_interception *table, size_t count, evr_callers callers)
{
    if (!collects_wrappers)
        __real_evr_intercept(table, count, callers);
    for (size_t i = 0; collects_wrappers && i < count; i++) {
        evr_interception *added = EVR_ARRAY_PUSH(&wrappers);
        REQUIRE(added);
        *added = table[i];
    }
}

static evr_function wrapper_of(const char *name)
{
    if (!wrappers.count) {
        collects_wrappers = true;
        evr_capture_identity();
        evr_capture_time_zone();
        evr_capture_lookups();
        evr_capture_listings();
        collects_wrappers = false;
    }
    for (size_t i = 0; i < wrappers.count; i++)
        if (strcmp(wrappers.items[i].name, name) == 0)
            return wrappers.items[i].replacement;
    give_up(__FILE__, __LINE__, name);
}

#define SERVED(name) ((__typeof__(name) *)wrapper_of(#name))

/* A number is one digit. A blob ends at a "|", and fails if nothing is left. */
static bool serve(evr_record *read, void *buffer, size_t capacity)
{
    if (read->read_kind != EVR_READ_BLOB) {
        read->read.bits = (uint64_t)(int8_t)(take_byte(&results) - '0');
        return true;
    }
    const bool fails = !results.size;
    const evr_bytes blob = take_until(&results, '|');
    read->read.bits = fails ? UINT64_MAX : blob.size;
    if (blob.size)
        memcpy(buffer, blob.data, blob.size < capacity ? blob.size : capacity);
    return true;
}

static void observe(evr_record *record)
{
    (void)record;
}

/* Reads all of a text, as the program would. */
static void use(const char *text)
{
    REQUIRE(strlen(text) < EVR_PAYLOAD_MAX);
}

static void use_list(char *const *texts)
{
    for (; *texts; texts++)
        use(*texts);
}

static void ask_for_user(char *room, size_t size)
{
    struct passwd user, *found;
    if (!SERVED(getpwuid_r)(1, &user, room, size, &found) && found)
        use_list((char *[]){user.pw_name, user.pw_passwd, user.pw_gecos, user.pw_dir, user.pw_shell,
                            NULL});
}

static void ask_for_group(char *room, size_t size)
{
    struct group group, *found;
    if (!SERVED(getgrgid_r)(1, &group, room, size, &found) && found) {
        use_list((char *[]){group.gr_name, group.gr_passwd, NULL});
        use_list(group.gr_mem);
    }
}

static void ask_for_names(char *room, size_t size)
{
    if (!SERVED(gethostname)(room, size))
        use(room);
    if (!SERVED(getlogin_r)(room, size))
        use(room);
    if (!SERVED(getnameinfo)(NULL, 0, room, (socklen_t)size, NULL, 0, 0))
        use(room);
}

static void ask_for_host(char *room, size_t size)
{
    struct hostent host, *found = NULL;
    int cause = 0;
    if (SERVED(gethostbyname_r)("localhost", &host, room, size, &found, &cause) || !found)
        return;
    use(host.h_name);
    use_list(host.h_aliases);
    for (char **address = host.h_addr_list; *address; address++)
        REQUIRE(*address >= room && *address + host.h_length <= room + size);
}

static void ask_for_addresses(void)
{
    struct addrinfo *first = NULL;
    if (SERVED(getaddrinfo)("localhost", NULL, NULL, &first))
        return;
    for (const struct addrinfo *each = first; each; each = each->ai_next)
        REQUIRE(each->ai_addrlen <= sizeof(struct sockaddr_storage));
    freeaddrinfo(first);
}

static void ask_for_interfaces(void)
{
    struct ifaddrs *first = NULL;
    if (SERVED(getifaddrs)(&first))
        return;
    for (const struct ifaddrs *each = first; each; each = each->ifa_next)
        use(each->ifa_name);
    freeifaddrs(first);
}

/* Capture keeps each zone's name for good, so those are always the same. */
static void ask_for_time(void)
{
    evr_buffer text = {0};
    struct tm local;
    evr_buffer_add_text(&text, "CET CET CEST ");
    evr_buffer_add(&text, results.data, results.size);
    results = evr_buffer_bytes(&text);
    if (SERVED(localtime_r)(&(time_t){INT32_MAX}, &local))
        use(local.tm_zone);
    evr_buffer_free(&text);
}

static void ask_for_listings(void)
{
    glob_t matches = {0};
    if (!SERVED(glob)("*", 0, NULL, &matches) && matches.gl_pathc)
        use_list(matches.gl_pathv);
    globfree(&matches);
    DIR *folder = opendir("/");
    REQUIRE(folder);
    for (const struct dirent *entry; (entry = SERVED(readdir)(folder));)
        REQUIRE(memchr(entry->d_name, 0, sizeof entry->d_name) && !strchr(entry->d_name, '/'));
    evr_open_file_forget(dirfd(folder));
    closedir(folder);
}

/* What is parsed must print as a text that means the same. */
static void parse_directly(char *room, size_t size)
{
    char *text = text_of(results), printed[EVR_FACTS_TEXT];
    const evr_file_facts facts = evr_file_facts_parse(text);
    const evr_file_facts again = evr_file_facts_parse(evr_file_facts_print(facts, printed));
    REQUIRE(again.kind == facts.kind && again.number == facts.number &&
            again.writing == facts.writing && again.descriptor == facts.descriptor);
    evr_status_parse(text, &(struct stat){0});
    evr_address_parse(text, room, &(socklen_t){(socklen_t)size});

    struct sockaddr_storage address = {0};
    socklen_t length = sizeof address;
    evr_address_parse(text, &address, &length);
    const evr_address_text word = evr_address_format(&address, length);
    length = sizeof address;
    address = (struct sockaddr_storage){0};
    evr_address_parse(word.text, &address, &length);
    REQUIRE(!strcmp(evr_address_format(&address, length).text, word.text));
    free(text);
}

static void run(evr_bytes input)
{
    static void (*const with_room[])(char *, size_t) = {ask_for_user, ask_for_group, ask_for_names,
                                                        ask_for_host, parse_directly};
    static void (*const others[])(void) = {ask_for_addresses, ask_for_interfaces, ask_for_time,
                                           ask_for_listings};
    static const evr_supplier supplier = {.serves = serve};
    static const evr_hook_table hooks = {.observer = observe, .supplier = &supplier};
    const size_t choice =
        (uint8_t)(take_byte(&input) - '0') % (EVR_COUNT_OF(with_room) + EVR_COUNT_OF(others));
    const size_t size = take_byte(&input) + 1u;
    char *room = malloc(size);
    results = input;
    evr_hooks = &hooks;
    evr_calls_capture_for(evr_this_thread.logic_of = UINT32_MAX);
    if (choice < EVR_COUNT_OF(with_room))
        with_room[choice](room, size);
    else
        others[choice - EVR_COUNT_OF(with_room)]();
    evr_calls_capture_for(evr_this_thread.logic_of = 0);
    evr_hooks = NULL;
    free(room);
}

const target served_target = {
    .name = "served",
    .run = run,
    .text_seeds = (const char *const[]){
        "0~ann:x:1000:100:Ann:/home/ann:/bin/sh", "1~games:x:60:ann,bob", "2~box|ann|0http box\n",
        "3~00box\nalias b\naddress 127.0.0.1\naddress ::1\n", "4~stored 0x3fa2 as 3, of writing 2",
        "4~[fe80::1%2]:80", "5~0127.0.0.1:80 1 6 2 box\nunix:/run/x 1 0 0\nraw:1100ff 2 0 0\n",
        "6~0lo 73 127.0.0.1:0 255.0.0.0:0 \n", "7~east 3600 summer 1 west -3600 daylight 1",
        "8~02a|b|save/ type 8 inode 5 entry 1|./ type 4 inode 2 entry 2", NULL}};
