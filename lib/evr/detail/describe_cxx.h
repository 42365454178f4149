/* The describing macros in C++. Nothing here is for programs to use. */
#ifndef EVR_DETAIL_DESCRIBE_CXX_H
#define EVR_DETAIL_DESCRIBE_CXX_H

extern "C++" {

#include <type_traits>

/* Descriptions are overloads on this tag, so lookup finds them both here and in T's namespace. */
template <class T>
struct evr_tag_ {
};

namespace evr_detail
{

/* The kind of a number, or 0. Plain char counts as signed, so that a recording means the same on
 * every architecture. */
template <class N>
constexpr int number_kind()
{
    if constexpr (std::is_enum_v<N>)
        return number_kind<std::underlying_type_t<N>>();
    else if constexpr (std::is_same_v<N, bool>)
        return EVR_KIND_BOOL;
    else if constexpr (std::is_same_v<N, float> || std::is_same_v<N, double>)
        return sizeof(N) == 4 ? EVR_KIND_F32 : EVR_KIND_F64;
    else if constexpr (std::is_integral_v<N> && sizeof(N) <= 8)
        return (std::is_signed_v<N> || std::is_same_v<N, char> ? EVR_KIND_I8 : EVR_KIND_U8) +
               (sizeof(N) >= 2) + (sizeof(N) >= 4) + (sizeof(N) >= 8);
    else
        return 0;
}

template <class Member>
using element = std::remove_cv_t<std::remove_all_extents_t<Member>>;

/* One for each form of listing a member. The kind is 0 when the member does not fit the form. */
struct unlinked {
    static constexpr const evr_type *nested()
    {
        return nullptr;
    }
    static constexpr const evr_enum *names()
    {
        return nullptr;
    }
};

template <class Member, class Named>
struct form_POINTER_ : unlinked {
    static constexpr int kind = std::is_pointer_v<element<Member>> ? EVR_KIND_POINTER : 0;
};

template <class Member, class Named>
struct form_PLAIN_ : unlinked {
    using E = element<Member>;
    static constexpr int kind =
        std::is_same_v<E, char> && std::is_array_v<Member>             ? EVR_KIND_CHARS
        : std::is_same_v<E, char *> || std::is_same_v<E, const char *> ? EVR_KIND_STRING
        : std::is_same_v<E, evr_blob>                                  ? EVR_KIND_BLOB
                                      : number_kind<E>() + form_POINTER_<Member, Named>::kind;
};

template <class Member, class Named>
struct form_BYTES_ : unlinked {
    using E = element<Member>;
    static constexpr int kind =
        std::is_array_v<Member> && sizeof(E) == 1 && number_kind<E>() != 0 ? EVR_KIND_U8 : 0;
};

template <class Member, class Named>
struct form_ENUM_ : unlinked {
    using E = element<Member>;
    static constexpr bool fits =
        (std::is_same_v<E, Named> || std::is_integral_v<E>)&&number_kind<E>() <= EVR_KIND_U64;
    static constexpr int kind = fits ? number_kind<E>() : 0;
    static const evr_enum *names()
    {
        return evr_enumerated_(evr_tag_<Named>{});
    }
};

template <class Member, class Named>
struct form_STRUCT_ : unlinked {
    static constexpr int kind = std::is_same_v<element<Member>, Named> ? EVR_KIND_STRUCT : 0;
    static const evr_type *nested()
    {
        return evr_described_(evr_tag_<Named>{});
    }
};

/* A char array's last dimension is its capacity, not a count. */
template <class Member, int kind>
constexpr size_t element_count()
{
    constexpr size_t depth = std::rank_v<Member>;
    if constexpr (depth <= (kind == EVR_KIND_CHARS ? 1 : 0))
        return 0;
    else if constexpr (kind == EVR_KIND_CHARS)
        return sizeof(Member) / std::extent_v<Member, depth - 1>;
    else
        return sizeof(Member) / (sizeof(element<Member>));
}

template <class Member, template <class, class> class Form, class Named>
constexpr evr_field field(const char *name, size_t offset, unsigned flags, double tolerance,
                          const char *former_names)
{
    using form = Form<Member, Named>;
    return {name,
            static_cast<evr_kind>(form::kind),
            offset,
            sizeof(Member),
            element_count<Member, form::kind>(),
            flags,
            tolerance,
            form::nested(),
            form::names(),
            former_names};
}

constexpr bool is_path(const char *member)
{
    return *member && (*member == '.' || *member == '[' || is_path(member + 1));
}

template <class T>
void invoke(evr_function handler, const void *payload, void *user)
{
    reinterpret_cast<void (*)(const T *, void *)>(handler)(static_cast<const T *>(payload), user);
}

template <class T>
EVR_KEEP_APART_ void call_each(evr_calls_ *calls, evr_callee_ *const *next)
{
    EVR_CALL_EACH_(calls, next, invoke<T>);
}

template <class T>
static constexpr const char *cxx_name()
{
    return __PRETTY_FUNCTION__;
}

template <class T>
static constexpr evr_type type(const char *name, const char *former_names, const evr_field *fields,
                               size_t count, bool partial)
{
    static_assert(std::is_trivially_copy_constructible_v<T>,
                  "evr copies events as bytes, so a described type must be trivially copyable");
    return {name,      sizeof(T),    alignof(T),         fields, count,        partial,
            invoke<T>, former_names, EVR_CALLS_VERSION_, false,  call_each<T>, nullptr,
            false,     cxx_name<T>()};
}

template <class T, class Given>
const void *payload(const Given &given)
{
    if constexpr (std::is_same_v<Given, T>) {
        return __builtin_addressof(given);
    } else {
        static_assert(std::is_same_v<std::decay_t<const Given>, T *> ||
                          std::is_same_v<std::decay_t<const Given>, const T *>,
                      "the payload is not of the type named");
        return given;
    }
}

template <class T>
evr_function handler(void (*function)(const T *, void *))
{
    return reinterpret_cast<evr_function>(function);
}

} // namespace evr_detail
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and member names. */

#define EVR_TYPE_(T) evr_described_(::evr_tag_<T>{})
#define EVR_PAYLOAD_(T, ...) ::evr_detail::payload<T>(__VA_ARGS__)
#define EVR_HANDLER_(T, ...) ::evr_detail::handler<T>(__VA_ARGS__)

#define EVR_MEMBER_TYPE_(T, member)                                                                \
    std::remove_reference_t<decltype(static_cast<T *>(nullptr)->member)>
#define EVR_STUDY_FIELD_(T, n, member, form, Named, ...)                                           \
    static_assert(::evr_detail::form_##form<EVR_MEMBER_TYPE_(T, member), Named>::kind != 0,        \
                  #T "." #member " " EVR_NEEDS_##form);
#define EVR_FIELD_ENTRY_(T, n, member, form, Named, flags, tolerance, former)                      \
    ::evr_detail::field<EVR_MEMBER_TYPE_(T, member), ::evr_detail::form_##form, Named>(            \
        #member, offsetof(T, member), flags, tolerance, former),

/* A structured binding must name exactly as many members as there are. */
#define EVR_BINDING_(T, number, field) , evr_listed_member_##number
#define EVR_AFTER_FIRST_(first, ...) __VA_ARGS__
#define EVR_AND_NO_PATH_(T, n, member, ...) &&!::evr_detail::is_path(#member)
#define EVR_REQUIRE_COMPLETE_(T, ...)                                                              \
    static_assert(!std::is_union_v<T> EVR_EACH_FIELD_(EVR_AND_NO_PATH_, T, __VA_ARGS__),           \
                  #T EVR_NEEDS_ALL_);                                                              \
    (void)[](const T &evr_list_every_member_or_use_EVR_DESCRIBE_PARTIAL)                           \
    {                                                                                              \
        [[maybe_unused]] const auto &[EVR_APPLY_(EVR_AFTER_FIRST_,                                 \
                                                 ~EVR_EACH_(EVR_BINDING_, T, __VA_ARGS__))] =      \
            evr_list_every_member_or_use_EVR_DESCRIBE_PARTIAL;                                     \
    };

/* The closing assertions take the caller's semicolon. */
#define EVR_DESCRIBE_(T, name, former, partial, require, ...)                                      \
    _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Winvalid-offsetof\"")        \
        [[maybe_unused]] static inline const evr_type *evr_described_(::evr_tag_<T>)               \
    {                                                                                              \
        EVR_EACH_FIELD_(EVR_STUDY_FIELD_, T, __VA_ARGS__)                                          \
        require(T, __VA_ARGS__) static const evr_field evr_fields_[] = {                           \
            EVR_EACH_FIELD_(EVR_FIELD_ENTRY_, T, __VA_ARGS__)};                                    \
        static const evr_type evr_type_ =                                                          \
            ::evr_detail::type<T>(name, former, evr_fields_, EVR_COUNT_(__VA_ARGS__), partial);    \
        return &evr_type_;                                                                         \
    }                                                                                              \
    _Pragma("GCC diagnostic pop") static_assert(true)

#define EVR_DESCRIBE_EMPTY_(T, name, former)                                                       \
    [[maybe_unused]] static inline const evr_type *evr_described_(::evr_tag_<T>)                   \
    {                                                                                              \
        static const evr_type evr_type_ = ::evr_detail::type<T>(name, former, nullptr, 0, false);  \
        return &evr_type_;                                                                         \
    }                                                                                              \
    static_assert(true)

#define EVR_ENUMERATOR_(E, number, enumerator) {#enumerator, static_cast<int64_t>(E::enumerator)},
#define EVR_DESCRIBE_ENUM_(E, name, ...)                                                           \
    [[maybe_unused]] static inline const evr_enum *evr_enumerated_(::evr_tag_<E>)                  \
    {                                                                                              \
        static const evr_enum_value evr_values_[] = {                                              \
            EVR_EACH_OF_256_(EVR_ENUMERATOR_, E, __VA_ARGS__)};                                    \
        static const evr_enum evr_enum_ = {name, evr_values_,                                      \
                                           sizeof evr_values_ / sizeof *evr_values_};              \
        return &evr_enum_;                                                                         \
    }                                                                                              \
    static_assert(true)

/* NOLINTEND(bugprone-macro-parentheses) */

#endif
