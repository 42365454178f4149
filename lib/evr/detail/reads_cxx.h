/* The read and check macros in C++. Nothing here is for programs to use. */
#ifndef EVR_DETAIL_READS_CXX_H
#define EVR_DETAIL_READS_CXX_H

extern "C++" {
namespace evr_detail
{

/* In other classes, size may count something else, such as characters of UTF-8. */
template <class Text, class = void>
inline constexpr bool is_standard_string = false;
template <class Text>
inline constexpr bool is_standard_string<
    Text, std::void_t<typename Text::traits_type, decltype(std::declval<const Text &>().size())>> =
    true;

/* A class with c_str, such as std::string. */
template <class Text>
static auto check(const char *name, const Text &text, const char *site)
    -> decltype(void(text.c_str()))
{
    if constexpr (is_standard_string<Text>)
        evr_check_text(name, text.c_str(), static_cast<size_t>(text.size()), site);
    else
        evr_check_string(name, text.c_str(), site);
}

/* A std::string_view. Its header is slow to compile, so it is known by its shape. */
template <template <class, class> class View, class Traits>
static auto check(const char *name, const View<char, Traits> &text, const char *site)
    -> decltype(std::declval<View<char, Traits> &>().remove_prefix(0))
{
    evr_check_text(name, text.data(), text.size(), site);
}

static inline void check(const char *name, const char *text, const char *site)
{
    evr_check_string(name, text, site);
}

template <class N, int kind = number_kind<N>()>
static std::enable_if_t<kind != 0> check(const char *name, N value, const char *site)
{
    if constexpr (kind == EVR_KIND_BOOL)
        evr_check_bool(name, static_cast<bool>(value), site);
    else if constexpr (kind == EVR_KIND_F32)
        evr_check_float(name, value, site);
    else if constexpr (kind == EVR_KIND_F64)
        evr_check_double(name, value, site);
    else if constexpr (kind <= EVR_KIND_I64)
        evr_check_int(name, static_cast<int64_t>(value), site);
    else
        evr_check_uint(name, static_cast<uint64_t>(value), site);
}

#ifndef EVR_BARE

/* Closes a read whose expression throws. */
struct open_read {
    evr_read read;
    ~open_read()
    {
        if (read.state_.open)
            evr_read_abandon(&read);
    }
};

template <evr_read_form form, class Idle, class Expression>
auto read(const char *name, const char *site, Idle idle, void *buffer, size_t capacity,
          bool uses_errno, Expression expression)
{
    using N = decltype(expression());
    constexpr int kind = number_kind<N>();
    static_assert(kind != 0, "a read must give a number, an enum or bool");
    static_assert(form != EVR_FORM_BLOB || kind <= EVR_KIND_U64,
                  "EVR_BLOB's expression must give a count of bytes");
    N result{};
    const N resting = static_cast<N>(idle);
    open_read open{{form,
                    name,
                    site,
                    static_cast<evr_kind>(kind),
                    &result,
                    &resting,
                    buffer,
                    capacity,
                    uses_errno,
                    {}}};
    if (evr_read_begin(&open.read)) {
        result = expression();
        evr_read_end(&open.read);
    }
    return result;
}

#define EVR_READ_(form, name, idle, text, ...)                                                     \
    ::evr_detail::read<form>(name, EVR_SITE, idle, nullptr, 0, EVR_MENTIONS_ERRNO_(text),          \
                             [&] { return (__VA_ARGS__); })
#define EVR_READ_BYTES_(name, buffer, capacity, text, ...)                                         \
    ::evr_detail::read<EVR_FORM_BLOB>(name, EVR_SITE, 0, buffer, capacity,                         \
                                      EVR_MENTIONS_ERRNO_(text), [&] { return (__VA_ARGS__); })

#endif

} // namespace evr_detail
}

#define EVR_CHECK_VALUE_(name, ...) ::evr_detail::check(name, (__VA_ARGS__), EVR_SITE)

#endif
