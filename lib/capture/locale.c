/* The locale. Where the program asks for the environment's, a replay loads the recorded one by its
 * name. */
#include "capture/changes.h"
#include "capture/environment.h"
#include "capture/families.h"
#include "capture/text.h"

#include <langinfo.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    NAME_BYTES = 2048,
    CATEGORIES = LC_IDENTIFICATION + 1
};

/* A path would have the C library load whatever file a forged recording chose. */
static bool is_safe(const char *name)
{
    return *name && !strchr(name, '/');
}

/* The nearest that every machine has. */
static const char *substitute_for(const char *name)
{
    evr_outside_changed(evr_call_name("the locale %s", name), EVR_OUTSIDE_MISSING);
    return strcasestr(name, "utf") ? "C.UTF-8" : "C";
}

/* gettext looks this up from inside the C library. */
static void match_language(evr_call *call)
{
    const char *recorded = evr_getenv_captured(call, "LANGUAGE"), *present = getenv("LANGUAGE");
    if (!recorded || !is_safe(recorded)) {
        if (call->is_replayed && present)
            unsetenv("LANGUAGE");
    } else if (!present || strcmp(recorded, present) != 0) {
        setenv("LANGUAGE", recorded, true);
    }
}

EVR_WRAPPER(char *, setlocale, (int category, const char *wanted))
{
    static char room[NAME_BYTES];
    EVR_CALL(setlocale);
    if (!call.is_captured || !wanted || strcmp(wanted, "C") == 0)
        return EVR_REAL(setlocale)(category, wanted);
    char *name = EVR_TEXT_IN(&call, evr_call_name("locale%s%s", *wanted ? " " : "", wanted), room,
                             sizeof room, EVR_REAL(setlocale)(category, wanted));
    EVR_KEEP_ERRNO;
    if (name && (category == LC_ALL || category == LC_MESSAGES))
        match_language(&call);
    if (name != room)
        return name;
    char *loaded = is_safe(name) ? EVR_REAL(setlocale)(category, name) : NULL;
    if (!loaded)
        EVR_REAL(setlocale)(category, substitute_for(name));
    return loaded ? loaded : name;
}

/* A name for each category, with a space after it. */
static const char *print_names(locale_t locale, char text[NAME_BYTES])
{
    size_t size = 0;
    for (int category = 0; locale && category < CATEGORIES; category++) {
        const nl_item item = _NL_LOCALE_NAME(category);
        const char *name = category == LC_ALL ? "-" : nl_langinfo_l(item, locale);
        size += (size_t)snprintf(text + size, NAME_BYTES - size, "%.100s ", name);
    }
    return locale ? text : NULL;
}

static locale_t load_by_names(int mask, char *names, locale_t locale)
{
    for (int category = 0; names && category < CATEGORIES; category++) {
        const char *name = strsep(&names, " ");
        if (category == LC_ALL || !(mask >> category & 1))
            continue;
        locale_t loaded = is_safe(name) ? newlocale(1 << category, name, locale) : NULL;
        if (!loaded)
            loaded = newlocale(1 << category, substitute_for(name), locale);
        locale = loaded ? loaded : locale;
    }
    return locale ? locale : newlocale(mask, "C", NULL);
}

/* std::locale comes here too. */
EVR_WRAPPER(locale_t, newlocale, (int mask, const char *wanted, locale_t base))
{
    EVR_CALL(newlocale);
    if (!call.is_captured || !wanted || strcmp(wanted, "C") == 0)
        return EVR_REAL(newlocale)(mask, wanted, base);
    char names[NAME_BYTES];
    locale_t live = NULL;
    if (!EVR_TEXT_IN(&call, evr_call_name("new locale%s%s", *wanted ? " " : "", wanted), names,
                     sizeof names,
                     print_names(live = EVR_REAL(newlocale)(mask, wanted, base), names)))
        return NULL;
    /* The C library takes this for all of them. */
    return live ? live : load_by_names(mask == 1 << LC_ALL ? LC_ALL_MASK : mask, names, base);
}

void evr_capture_locale(void)
{
    static const evr_interception table[] = {EVR_WRAPS(setlocale) EVR_WRAPS(newlocale)
                                                 EVR_WRAPS_AS(__newlocale, newlocale)};
    evr_intercept(table, EVR_COUNT_OF(table), EVR_OWN_CODE);
}
