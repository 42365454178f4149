/* The text is read once, keeping only what lies outside all brackets. A lambda ends the path. Its
 * number is in one of these forms, or is missing:
 *
 *     {lambda(Hit const&)#2}   'lambda0'(Hit const&)   $_1   <lambda(const Hit&)>   (lambda at
 * f:1:2)
 */
#include "base/cxx_name.h"

#include <string.h>

enum {
    ORDER_BITS = 12 /* for each lambda that the name mentions */
};

typedef struct reader {
    const char *at, *end;
} reader;

static bool starts_with(reader in, const char *word)
{
    return (size_t)(in.end - in.at) >= strlen(word) && memcmp(in.at, word, strlen(word)) == 0;
}

static bool skip(reader *in, const char *word)
{
    const bool found = starts_with(*in, word);
    in->at += found ? strlen(word) : 0;
    return found;
}

static bool is_at_lambda(reader in)
{
    return starts_with(in, "{lambda") || starts_with(in, "'lambda") || starts_with(in, "$_") ||
           starts_with(in, "<lambda(") || starts_with(in, "(lambda at ");
}

static bool is_at_digit(reader in)
{
    return in.at < in.end && *in.at >= '0' && *in.at <= '9';
}

static uint64_t take_number(reader *in)
{
    uint64_t number = 0;
    for (; is_at_digit(*in); in->at++)
        number = number * 10 + (uint64_t)(*in->at - '0');
    return number;
}

/* ":line:column)", or else 0. */
static uint64_t position_at(reader in)
{
    const uint64_t line = skip(&in, ":") ? take_number(&in) : 0;
    const uint64_t column = skip(&in, ":") ? take_number(&in) : 0;
    return skip(&in, ")") ? (line << ORDER_BITS) + column : 0;
}

static uint64_t order_in(reader in)
{
    uint64_t order = 0;
    while (in.at < in.end) {
        if (position_at(in))
            return position_at(in);
        if (!skip(&in, "#") && !skip(&in, "$_") && !skip(&in, "'lambda")) {
            in.at++;
            continue;
        }
        const bool has_number = is_at_digit(in);
        order = (order << ORDER_BITS) + take_number(&in) + 1 + has_number;
    }
    return order;
}

static void skip_brackets(reader *in)
{
    int depth = 0;
    do {
        depth += (strchr("(<[{", *in->at) != NULL) - (strchr(")>]}", *in->at) != NULL);
        in->at++;
    } while (depth > 0 && in->at < in->end);
}

static evr_cxx_name read_name(reader in)
{
    const char *const text = in.at;
    evr_cxx_name name = {.order = order_in(in)};
    size_t length = 0;
    while (in.at < in.end && !(name.is_lambda = is_at_lambda(in))) {
        if (skip(&in, "(anonymous namespace)::") || skip(&in, "{anonymous}::") ||
            skip(&in, "<unnamed>::") || (in.at > text && in.at[-1] == ')' && skip(&in, " const")) ||
            skip(&in, " volatile") || skip(&in, " &") || skip(&in, "&"))
            continue;
        if (strchr("(<[{", *in.at))
            skip_brackets(&in);
        else if (skip(&in, " "))
            length = 0; /* that was a return type, or "thunk to" */
        else if (length < EVR_CXX_NAME_MAX)
            name.path[length++] = *in.at++;
        else
            in.at++;
    }
    while (length && name.path[length - 1] == ':')
        length--;
    name.path[length] = '\0';
    return name;
}

/* The class in "std::_Bind<void (Player::*(Player *))(Hit)>", or nothing. */
static reader bound_class(reader in)
{
    const char *start = in.at;
    for (; in.at < in.end && !starts_with(in, "::*"); in.at++)
        if (*in.at == '(' && !starts_with(in, "(anonymous"))
            start = in.at + 1;
    return (reader){in.at < in.end ? start : in.at, in.at};
}

evr_cxx_name evr_cxx_name_of(const char *text, size_t size)
{
    const reader in = {text, text + size};
    const evr_cxx_name name = read_name(in);
    const reader bound = bound_class(in);
    const bool is_bind = strncmp(name.path, "std::", strlen("std::")) == 0 && bound.at < bound.end;
    return is_bind ? read_name(bound) : name;
}
