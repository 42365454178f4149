#include "stream/site.h"

#include "base/escape.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define HEX_DIGITS "0123456789abcdef"
#define OFFSET_MARK "+0x"

static evr_site_finder *find_site;

static bool is_plain(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '/' ||
           c == '.' || c == '_' || c == '-';
}

void evr_site_add_module(evr_buffer *out, const char *path)
{
    for (const char *at = path; *at; at++) {
        evr_buffer_add(out, is_plain(*at) ? at : "%", 1);
        if (!is_plain(*at))
            evr_escape_hex(out, (evr_bytes){(const uint8_t *)at, 1});
    }
}

/* In place. False if it is not what evr_site_add_module makes. */
static bool decode_module(char *text)
{
    char *out = text;
    for (const char *at = text; *at; at++) {
        if (*at == '%' && strspn(at + 1, HEX_DIGITS) >= 2) {
            *out++ = (char)strtoul((const char[]){at[1], at[2], '\0'}, NULL, 16);
            at += 2;
        } else if (is_plain(*at)) {
            *out++ = *at;
        } else {
            return false;
        }
    }
    *out = '\0';
    return true;
}

/* The size of the "+0x1a2b@BUILD_ID" that starts `text`, or 0. */
static size_t measure_suffix(const char *text)
{
    const char *offset = text + strlen(OFFSET_MARK);
    const size_t digits = strspn(offset, HEX_DIGITS);
    if (!digits || digits > 16 || offset[digits] != '@')
        return 0;
    const char *build_id = offset + digits + 1;
    const size_t id_digits = strspn(build_id, HEX_DIGITS);
    return id_digits > EVR_BUILD_ID_DIGITS_MAX ? 0 : (size_t)(build_id + id_digits - text);
}

bool evr_site_parse(evr_bytes site, evr_code_address *address)
{
    char *text = address->module;
    if (!site.size || site.size >= sizeof address->module || !memchr(site.data, '@', site.size))
        return false;
    memcpy(text, site.data, site.size);
    text[site.size] = '\0';
    char *suffix = strstr(text, OFFSET_MARK), *after;
    if (!suffix || suffix + measure_suffix(suffix) != text + site.size)
        return false;
    address->offset = strtoull(suffix + 1, &after, 16);
    snprintf(address->build_id, sizeof address->build_id, "%s", after + 1);
    *suffix = '\0';
    return decode_module(text);
}

void evr_sites_find_with(evr_site_finder *finder)
{
    find_site = finder;
}

bool evr_sites_have_finder(void)
{
    return find_site;
}

evr_site_detail evr_site_say(evr_buffer *out, evr_bytes site)
{
    evr_code_address address;
    if (!evr_site_parse(site, &address)) {
        evr_buffer_add(out, site.data, site.size);
        return EVR_SITE_UNKNOWN;
    }
    const evr_site_detail detail = find_site ? find_site(out, &address) : EVR_SITE_UNKNOWN;
    if (detail == EVR_SITE_UNKNOWN)
        evr_buffer_printf(out, "%s" OFFSET_MARK "%" PRIx64, basename(address.module),
                          address.offset);
    return detail;
}

void evr_sites_say_in(evr_buffer *out, const char *text)
{
    evr_buffer said = {0};
    for (const char *mark = text; (mark = strstr(mark, OFFSET_MARK)); mark++) {
        const char *start = mark, *end = mark + measure_suffix(mark);
        if (end == mark)
            continue;
        while (start > text && (is_plain(start[-1]) || start[-1] == '%'))
            start--;
        evr_buffer_add(out, text, (size_t)(start - text));
        evr_buffer_clear(&said);
        evr_site_say(&said, (evr_bytes){(const uint8_t *)start, (size_t)(end - start)});
        evr_escape(out, evr_buffer_bytes(&said));
        text = end;
    }
    evr_buffer_add_text(out, text);
    evr_buffer_free(&said);
}
