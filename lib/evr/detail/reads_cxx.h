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

/* Unlike a payload, what is tracked cannot be a temporary. */
template <class T>
static const void *address(const T *object)
{
    return object;
}

#ifndef EVR_BARE

/* A read is one expression with no lambda in it, so that it can stand wherever its own expression
 * could:
 *
 *     begin_read(type of the expression, ...) << (needs_value() && innermost().finish(expression))
 *
 * The first temporary lasts to the end of it, and closes a read whose expression throws. */
namespace
{

struct open_read;

/* From a read's beginning to just before its expression, with none of the program's code between.
 */
__attribute__((unused)) thread_local open_read *just_begun;

template <class Result, bool = number_kind<Result>() != 0>
struct reading;

struct open_read {
    bool is_live = false;

    template <class Result>
    bool finish(Result value)
    {
        static_cast<reading<Result> *>(this)->end(static_cast<Result &&>(value));
        return true;
    }
};

inline bool needs_value()
{
    return just_begun->is_live;
}

inline open_read &innermost()
{
    return *just_begun;
}

template <class N>
struct reading<N, true> : open_read {
    N result{}, resting;
    evr_read read;

    template <class Idle>
    reading(evr_read_form form, const char *name, const char *site, Idle idle, void *buffer,
            size_t capacity, bool uses_errno)
        : resting(static_cast<N>(idle)), read{form,       name,
                                              site,       static_cast<evr_kind>(number_kind<N>()),
                                              &result,    &resting,
                                              buffer,     capacity,
                                              uses_errno, {}}
    {
        is_live = evr_read_begin(&read);
        just_begun = this;
    }

    reading(const reading &) = delete;
    reading &operator=(const reading &) = delete;

    ~reading()
    {
        just_begun = nullptr;
        if (read.state_.open)
            evr_read_abandon(&read);
    }

    void end(N value)
    {
        result = value;
        evr_read_end(&read);
    }

    N operator<<(bool) const
    {
        return result;
    }
};

template <class T>
struct reading<T, false> : open_read {
    made<T> result;
    evr_struct_read read{};

    template <class Idle>
    reading(evr_read_form, const char *name, const char *site, Idle, void *, size_t,
            bool uses_errno)
    {
        if constexpr (is_known<T>)
            read.type = &type_of<T>;
        read.read.name = name;
        read.read.site = site;
        read.read.result = result.room();
        read.read.uses_errno = uses_errno;
        is_live = evr_struct_read_begin(&read);
        if (!is_live)
            result.adopt();
        just_begun = this;
    }

    ~reading()
    {
        just_begun = nullptr;
        evr_struct_read_abandon(&read);
    }

    void end(T &&value)
    {
        ::new (result.room()) T(static_cast<T &&>(value));
        result.adopt();
        evr_struct_read_end(&read);
    }

    T operator<<(bool)
    {
        return result.take();
    }
};

/* `true ? nullptr : pointer_like(expression)` has the expression's type, and does not evaluate it.
 * Unlike decltype, it allows a lambda in there. */
template <class Result>
Result *pointer_like(Result)
{
    return nullptr;
}

template <evr_read_form form, class Result, class Idle>
reading<Result> begin_read(Result *, const char *name, const char *site, Idle idle, void *buffer,
                           size_t capacity, bool uses_errno)
{
    constexpr int kind = number_kind<Result>();
    static_assert(kind != 0 ||
                      (form == EVR_FORM_VALUE && std::is_class_v<Result> && is_known<Result>),
                  "a read must give a number, an enum or bool; EVR_VALUE may also give a described "
                  "struct, a string or a container");
    static_assert(form != EVR_FORM_BLOB || kind <= EVR_KIND_U64,
                  "EVR_BLOB's expression must give a count of bytes");
    return {form, name, site, idle, buffer, capacity, uses_errno};
}

} // namespace

#define EVR_READ_WITH_(form, name, idle, buffer, capacity, text, ...)                              \
    (::evr_detail::begin_read<form>(true ? nullptr : ::evr_detail::pointer_like((__VA_ARGS__)),    \
                                    name, EVR_SITE, idle, buffer, capacity,                        \
                                    EVR_MENTIONS_ERRNO_(text))                                     \
     << (::evr_detail::needs_value() && ::evr_detail::innermost().finish((__VA_ARGS__))))
#define EVR_READ_(form, name, idle, text, ...)                                                     \
    EVR_READ_WITH_(form, name, idle, nullptr, 0, text, __VA_ARGS__)
#define EVR_READ_BYTES_(name, buffer, capacity, text, ...)                                         \
    EVR_READ_WITH_(EVR_FORM_BLOB, name, 0, buffer, capacity, text, __VA_ARGS__)
#define EVR_READ_STRUCT_(name, T, text, ...)                                                       \
    EVR_READ_(EVR_FORM_VALUE, name, 0, text, static_cast<T>((__VA_ARGS__)))

#endif

} // namespace evr_detail
}

#define EVR_ADDRESS_(T, ...) ::evr_detail::address<T>(__VA_ARGS__)
#define EVR_CHECK_VALUE_(name, ...) ::evr_detail::check(name, (__VA_ARGS__), EVR_SITE)

#endif
