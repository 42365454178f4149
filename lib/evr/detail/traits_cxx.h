/* What a C++ type is, as far as describing goes. Nothing here is for programs to use.
 *
 * The standard headers are slow to compile, so their types are known by their shape. That also
 * takes in other libraries' containers. Descriptions are local to each source file, so all that
 * depends on one is in an unnamed namespace. */
#ifndef EVR_DETAIL_TRAITS_CXX_H
#define EVR_DETAIL_TRAITS_CXX_H

#include <new>
#include <type_traits>
#include <typeinfo>

/* Descriptions are overloads on this tag, so lookup finds them both here and in T's namespace. */
template <class T>
struct evr_tag_ {
};

namespace evr
{

/* Specialise this for a type that you cannot change, to store it as another:
 *
 *     template <> struct evr::adapter<Colour> {
 *         static uint32_t save(const Colour &colour) { return colour.rgba(); }
 *         static Colour load(uint32_t rgba) { return Colour::from_rgba(rgba); }
 *     };
 *
 * Only inputs and reads need `load`. */
template <class T, class Enable = void>
struct adapter {
};

} // namespace evr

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
    else if constexpr (std::is_integral_v<N>)
        return sizeof(N) > 8
                   ? 0
                   : (std::is_signed_v<N> || std::is_same_v<N, char> ? EVR_KIND_I8 : EVR_KIND_U8) +
                         (sizeof(N) >= 2) + (sizeof(N) >= 4) + (sizeof(N) >= 8);
    else
        return 0;
}

template <class... Types>
struct types {
};

template <size_t... I>
struct indices {
};

template <size_t N, size_t... I>
constexpr auto indices_below()
{
    if constexpr (sizeof...(I) == N)
        return indices<I...>{};
    else
        return indices_below<N, I..., sizeof...(I)>();
}

template <class T>
using bare = std::remove_cv_t<std::remove_reference_t<T>>;

namespace
{

/* An argument of every description, which makes that local too. */
struct here {
};

template <class Void, template <class> class Probe, class T>
constexpr bool detected = false;
template <template <class> class Probe, class T>
constexpr bool detected<std::void_t<Probe<T>>, Probe, T> = true;
template <template <class> class Probe, class T>
constexpr bool has = detected<void, Probe, T>;

template <class T>
using description = decltype(evr_described_(::evr_tag_<T>{}, here{}));
template <class T>
using enumerator_names = decltype(evr_enumerated_(::evr_tag_<T>{}, here{}));
template <class T>
using saved = bare<decltype(::evr::adapter<T>::save(std::declval<const T &>()))>;
template <class T>
using loaded = decltype(::evr::adapter<T>::load(std::declval<saved<T>>()));

template <class T>
using text_data = std::enable_if_t<sizeof(typename T::traits_type::char_type) == 1,
                                   decltype(std::declval<const T &>().data())>;
template <class T>
using c_string = decltype(std::declval<const T &>().c_str());
template <class T>
using tick_count = decltype(typename T::period{}, std::declval<const T &>().count());
template <class T>
using epoch_time = decltype(std::declval<const T &>().time_since_epoch().count());
template <class T>
using pair_members = types<typename T::first_type, typename T::second_type, decltype(T::first)>;
template <class T>
using optional_members = types<typename T::value_type, decltype(std::declval<T &>().has_value()),
                               decltype(std::declval<T &>().reset())>;
template <class T>
using variant_members = decltype(std::declval<T &>().valueless_by_exception());
template <class T>
using pointer_members =
    decltype(std::declval<T &>().reset(std::declval<typename T::element_type *>()),
             *std::declval<T &>());
template <class T>
using weak_pointer = typename T::weak_type;
template <class T>
using span_members = types<typename T::element_type, decltype(std::declval<T &>().subspan(0))>;
template <class T>
using range_members = decltype(std::declval<T &>().clear(),
                               std::declval<T &>().insert(std::declval<T &>().end(),
                                                          std::declval<typename T::value_type>()));
template <class T>
using contiguous = std::enable_if_t<
    std::is_same_v<decltype(std::declval<const T &>().data()), const typename T::value_type *>>;
template <class T>
using key_of = typename T::key_type;
template <class T>
using mapped_of = typename T::mapped_type;

/* A built-in array or a std::array, with all its dimensions taken as one. */
template <class T, class = void>
struct array_of {
    using element = T;
    static constexpr bool is_array = false, ends_in_built_in = false;
};
template <class E, size_t N>
struct array_of<E[N]> : array_of<std::remove_cv_t<E>> {
    using inner = array_of<std::remove_cv_t<E>>;
    static constexpr bool is_array = true,
                          ends_in_built_in = !inner::is_array || inner::ends_in_built_in;
    static constexpr size_t last_extent()
    {
        if constexpr (inner::is_array)
            return inner::last_extent();
        else
            return N;
    }
};
template <template <class, size_t> class Array, class E, size_t N>
struct array_of<
    Array<E, N>,
    std::enable_if_t<std::is_aggregate_v<Array<E, N>> && sizeof(Array<E, N>) == N * sizeof(E) &&
                     has<contiguous, Array<E, N>> && !has<description, Array<E, N>> &&
                     !has<saved, Array<E, N>>>> : array_of<std::remove_cv_t<E>> {
    static constexpr bool is_array = true;
};

constexpr bool starts_with(const char *text, const char *start)
{
    return !*start || (*text == *start && starts_with(text + 1, start + 1));
}

constexpr bool same_text(const char *a, const char *b)
{
    return starts_with(a, b) && starts_with(b, a);
}

constexpr const char *find_any(const char *text, const char *wanted)
{
    for (; *text; text++)
        for (const char *each = wanted; *each; each++)
            if (*text == *each)
                return text;
    return text;
}

constexpr size_t length_of(const char *text)
{
    return static_cast<size_t>(find_any(text, "") - text);
}

template <class T>
constexpr const char *cxx_name()
{
    return __PRETTY_FUNCTION__;
}

template <class T>
constexpr bool is_named(const char *start)
{
    return starts_with(find_any(cxx_name<T>(), "=") + 2, start);
}

/* Where a class's own data ends. A derived class may put members in the padding after it. */
template <class T>
struct followed : T {
    char next;
};
template <class T>
struct followed_closely {
    [[no_unique_address]] T first;
    char next;
};

template <class T>
constexpr size_t data_size()
{
    using probe = std::conditional_t<std::is_final_v<T> || std::is_union_v<T>, followed_closely<T>,
                                     followed<T>>;
    _Pragma("GCC diagnostic push")
        _Pragma("GCC diagnostic ignored \"-Winvalid-offsetof\"") return offsetof(probe, next);
    _Pragma("GCC diagnostic pop")
}

template <class Member, class Class>
Class *declarer_of(Member Class::*);
template <class T>
using with_size = decltype(evr_detail::declarer_of(&T::size));
template <class T>
using with_first = decltype(evr_detail::declarer_of(&T::first));
template <class T>
using with_has_value = decltype(evr_detail::declarer_of(&T::has_value));
template <class T>
using with_index = decltype(evr_detail::declarer_of(&T::index));
template <class T>
using with_get = decltype(evr_detail::declarer_of(&T::get));

template <template <class> class Declarer, class T>
constexpr bool extends()
{
    if constexpr (has<Declarer, T>) {
        using Base = std::remove_pointer_t<Declarer<T>>;
        if constexpr (!std::is_same_v<Base, T> && is_named<Base>("std::") && !is_named<T>("std::"))
            return data_size<T>() > data_size<Base>();
    }
    return false;
}

/* A class that derives from a standard one has its shape, and its own members would go unseen. */
template <class T>
constexpr bool extends_standard_class()
{
    return extends<with_size, T>() || extends<with_first, T>() || extends<with_has_value, T>() ||
           extends<with_index, T>() || extends<with_get, T>();
}

template <class T>
using deleter_of = typename T::deleter_type;

/* evr makes a smart pointer's object with `new`. */
template <class T>
constexpr bool has_own_deleter()
{
    if constexpr (has<deleter_of, T>)
        return !is_named<deleter_of<T>>("std::default_delete<");
    else
        return false;
}

enum class family {
    unknown,
    adapted,
    described,
    basic, /* a number, pointer or blob */
    array,
    time,
    text,
    pair,
    tuple,
    optional,
    variant,
    pointer,
    span,
    range,
    empty
};

/* A pointer to a base class may hold a derived object, whose own members would go unseen. */
template <class Pointee>
constexpr bool may_be_sliced = std::is_polymorphic_v<Pointee> && !std::is_final_v<Pointee>;

template <class T>
constexpr family family_of_object()
{
    if constexpr (array_of<T>::is_array)
        return family::array;
    else if constexpr (has<saved, T>)
        return family::adapted;
    else if constexpr (number_kind<T>() != 0 || std::is_pointer_v<T> || std::is_same_v<T, evr_blob>)
        return family::basic;
    else if constexpr (has<description, T>)
        return family::described;
    else if constexpr (extends_standard_class<T>() || has_own_deleter<T>())
        return family::unknown;
    else if constexpr (is_named<T>("std::tuple<"))
        return family::tuple;
    else if constexpr (has<tick_count, T> || has<epoch_time, T>)
        return family::time;
    else if constexpr (has<text_data, T>)
        return family::text;
    else if constexpr (has<pair_members, T>)
        return family::pair;
    else if constexpr (has<optional_members, T>)
        return family::optional;
    else if constexpr (has<variant_members, T>)
        return family::variant;
    else if constexpr (has<pointer_members, T>)
        return may_be_sliced<typename T::element_type> ? family::unknown : family::pointer;
    else if constexpr (has<span_members, T>)
        return std::is_trivially_copyable_v<typename T::element_type> ? family::span
                                                                      : family::unknown;
    else if constexpr (has<range_members, T>)
        return family::range;
    else
        return std::is_empty_v<T> ? family::empty : family::unknown;
}

template <class T>
constexpr family family_of()
{
    if constexpr (std::is_reference_v<T>)
        return family::unknown;
    else
        return family_of_object<T>();
}

template <class T>
constexpr bool is(family wanted)
{
    return family_of<T>() == wanted;
}

template <template <class...> class Variant, class... Alternatives>
types<std::remove_cv_t<Alternatives>...> alternatives_of(const Variant<Alternatives...> *);

/* The types that one of the families above holds directly. */
template <class T>
constexpr auto parts_of()
{
    constexpr family kind = family_of<T>();
    if constexpr (kind == family::adapted)
        return types<saved<T>>{};
    else if constexpr (kind == family::array)
        return types<typename array_of<T>::element>{};
    else if constexpr (kind == family::pair)
        return types<std::remove_cv_t<typename T::first_type>,
                     std::remove_cv_t<typename T::second_type>>{};
    else if constexpr (kind == family::variant || kind == family::tuple)
        return decltype(alternatives_of(static_cast<T *>(nullptr))){};
    else if constexpr (kind == family::pointer || kind == family::span)
        return types<bare<typename T::element_type>>{};
    else if constexpr (kind == family::optional || kind == family::range)
        return types<bare<typename T::value_type>>{};
    else
        return types<>{};
}

template <class... Parts>
constexpr bool are_known(types<Parts...>)
{
    return ((!is<Parts>(family::unknown) && are_known(parts_of<Parts>())) && ...);
}

/* Whether evr can describe it. A description answers for its own members. */
template <class T>
constexpr bool is_known = are_known(types<T>{});

template <size_t N>
struct name_text {
    char text[N + 1] = {};
    size_t size = 0;

    constexpr void add(const char *from, const char *end)
    {
        for (; from < end; from++)
            text[size++] = *from;
    }

    /* In one spelling, whichever compiler wrote it. None is longer than what it replaces. */
    constexpr void add_spelled(const char *from, const char *end)
    {
        constexpr const char *spellings[][2] = {{"{anonymous}::", ""},
                                                {"(anonymous namespace)::", ""},
                                                {"__cxx11::", ""},
                                                {", ", ","},
                                                {" >", ">"},
                                                {" *", "*"},
                                                {"long long unsigned int", "unsigned long long"},
                                                {"long unsigned int", "unsigned long"},
                                                {"short unsigned int", "unsigned short"},
                                                {"long int", "long"},
                                                {"short int", "short"}};
        while (from < end) {
            const char *const at = from;
            for (const auto &spelling : spellings) {
                if (from == at && starts_with(at, spelling[0])) {
                    add(spelling[1], spelling[1] + length_of(spelling[1]));
                    from += length_of(spelling[0]);
                }
            }
            if (from == at)
                text[size++] = *from++;
        }
    }
};

} // namespace
} // namespace evr_detail

#endif
