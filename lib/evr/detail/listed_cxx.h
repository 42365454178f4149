/* What a C++ description lists. Nothing here is for programs to use.
 *
 * A description is a function that returns a generic lambda, which the compiler only parses until
 * the type is used. The lambda then gives a `listing` of `listed` members. */
#ifndef EVR_DETAIL_LISTED_CXX_H
#define EVR_DETAIL_LISTED_CXX_H

namespace evr_detail
{
namespace
{

/* The ways of listing a member, named as the macros paste them. */
enum form {
    form_PLAIN_,
    form_ENUM_,
    form_STRUCT_,
    form_POINTER_,
    form_BYTES_
};

struct words {
    const char *name;
    unsigned flags;
    double tolerance;
    const char *former_names;
};

/* `Value` is the member's type, or that of its elements. */
template <class Value, form Form, class Named, evr_shape_ Shape, bool Owned = true>
struct listed {
    using value = Value;
    using named = Named;
    static constexpr form how = Form;
    static constexpr evr_shape_ shape = Shape;
    static constexpr bool is_owned = Owned; /* copying the object copies it */

    words said;
    size_t offset, size, alignment; /* in the object, where that is known */
    evr_access_ access;
};

template <size_t I, class Member>
struct slot {
    Member member;
};

template <size_t I, class Member>
constexpr const Member &member_at(const slot<I, Member> &holder)
{
    return holder.member;
}

template <class Indices, class... Members>
struct listing;

template <size_t... I, class... Members>
struct listing<indices<I...>, Members...> : slot<I, Members>... {
    using order = indices<I...>;
    using members = types<Members...>;
    /* A structured binding can count them only if each is one member of the class itself. */
    static constexpr bool can_count = sizeof...(I) > 0 && ((Members::shape < EVR_SHAPE_BASE_ &&
                                                            Members::shape != EVR_SHAPE_CASE_) &&
                                                           ...);

    words said;
    bool partial, is_friend;
};

template <class T, class... Members>
constexpr auto list(const char *name, const char *former_names, bool partial, bool is_friend,
                    Members... members)
{
    const words said{name, 0, 0, former_names};
    using result = listing<decltype(indices_below<sizeof...(Members)>()), Members...>;
    return result{{members}..., said, partial, is_friend};
}

/* What the lambda is given, so that all in it depends on its argument. */
template <class T>
struct self {
    using type = T;
    const T *object; /* always NULL */
};

template <class T>
constexpr auto listing_of = evr_described_(::evr_tag_<T>{}, here{})(self<T>{nullptr});

template <form Form, class Named, class Member>
constexpr bool fits()
{
    using M = bare<Member>;
    using E = typename array_of<M>::element;
    if constexpr (Form == form_ENUM_)
        return (std::is_same_v<E, Named> || std::is_integral_v<E>)&&number_kind<E>() != 0 &&
               number_kind<E>() <= EVR_KIND_U64;
    else if constexpr (Form == form_STRUCT_)
        return std::is_same_v<E, Named> && is_known<E>;
    else if constexpr (Form == form_POINTER_)
        return std::is_pointer_v<E>;
    else if constexpr (Form == form_BYTES_)
        return array_of<M>::is_array && sizeof(E) == 1 && number_kind<E>() != 0;
    else
        return is_known<M>;
}

/* One that does not fit has been reported. It counts as a number, so that no more errors follow. */
template <form Form, class Named, class Value, evr_shape_ Shape, bool Owned = true>
using entry =
    std::conditional_t<fits<Form, Named, Value>(), listed<bare<Value>, Form, Named, Shape, Owned>,
                       listed<char, form_PLAIN_, void, Shape>>;

template <form Form, class Named, class Member>
constexpr auto direct(words said, size_t offset, size_t alignment)
{
    return entry<Form, Named, Member, EVR_SHAPE_DIRECT_>{
        said, offset, sizeof(Member), alignment, {}};
}

template <class Member>
constexpr bool is_plain = is_known<bare<Member>>;

/* A reference's place holds an address. A path that ends in a subscript only looks like one. */
template <class Member>
constexpr bool is_in_place(const char *member)
{
    return !std::is_reference_v<Member> || member[length_of(member) - 1] == ']';
}

template <class Member>
constexpr auto plain(const char *name, size_t offset, size_t alignment)
{
    return direct<form_PLAIN_, void, Member>({name, 0, 0, ""}, offset, alignment);
}

template <class Selector>
constexpr bool is_integer =
    number_kind<bare<Selector>>() != 0 && number_kind<bare<Selector>>() <= EVR_KIND_U64;

template <class Selector>
constexpr evr_access_ selected(evr_shape_ shape, size_t offset)
{
    evr_access_ result = access(shape, nullptr);
    result.selector_offset = offset;
    result.selector_kind = static_cast<evr_kind>(number_kind<bare<Selector>>());
    return result;
}

template <form Form, class Named, class Member, class Count>
constexpr auto counted(words said, size_t offset, size_t alignment, size_t count_offset)
{
    using E = bare<decltype(std::declval<Member &>()[0])>;
    constexpr bool is_pointer = std::is_pointer_v<Member>;
    static_assert(is_pointer ? std::is_trivially_copyable_v<E> : array_of<Member>::is_array,
                  "EVR_LIST takes an array, or a pointer to elements that are trivially copyable");
    evr_access_ how = selected<Count>(EVR_SHAPE_LIST_, count_offset);
    constexpr size_t size = sizeof(Member);
    how.capacity = is_pointer ? 0 : size / sizeof(E);
    return entry<Form, Named, E, EVR_SHAPE_LIST_, !is_pointer>{said, offset, size, alignment, how};
}

template <form Form, class Named, class Member, class Tag, class... Values>
constexpr auto chosen(words said, size_t offset, size_t alignment, size_t tag_offset,
                      Values... values)
{
    static_assert(std::is_trivially_copyable_v<Member>,
                  "EVR_WHEN takes a member that is trivially copyable");
    evr_access_ how = selected<Tag>(EVR_SHAPE_CASE_, tag_offset);
    ((how.values[how.value_count++] = static_cast<int64_t>(values)), ...);
    return entry<Form, Named, Member, EVR_SHAPE_CASE_>{said, offset, sizeof(Member), alignment,
                                                       how};
}

template <form Form, class Named, class Member>
constexpr auto bits(words said, bool (*clear)(void *))
{
    evr_access_ how = access(EVR_SHAPE_BITS_, nullptr);
    how.clear_bits = clear;
    return entry<Form, Named, Member, EVR_SHAPE_BITS_>{said, 0, 0, 0, how};
}

template <form Form, class Named, class Value>
constexpr auto getter(words said, evr_each_ each)
{
    return entry<Form, Named, Value, EVR_SHAPE_GETTER_>{said, 0, 0, 0,
                                                        access(EVR_SHAPE_GETTER_, each)};
}

template <class T, class Base, class = void>
constexpr bool is_plain_base = false;
template <class T, class Base>
constexpr bool
    is_plain_base<T, Base, std::void_t<decltype(static_cast<T *>(std::declval<Base *>()))>> = true;

/* The place of a virtual or private base is not known, which an alignment of 0 says. */
template <class T, class Base>
constexpr auto base(words said)
{
    said.name = "";
    if constexpr (std::is_base_of_v<Base, T> && has<description, Base>)
        return listed<Base, form_PLAIN_, void, EVR_SHAPE_BASE_>{
            said, 0, data_size<Base>(), is_plain_base<T, Base> ? alignof(Base) : 0,
            base_access<T, Base>()};
    else
        return listed<char, form_PLAIN_, void, EVR_SHAPE_CASE_>{said, 0, 0, 0, {}};
}

constexpr size_t round_up(size_t size, size_t alignment)
{
    return (size + alignment - 1) / alignment * alignment;
}

struct extent {
    size_t offset, size, alignment;
    bool is_base, has_virtual_table;
};

/* For members that cannot be counted: whether they leave no more than padding. Bases come first,
 * after the pointer to the virtual table unless one of them has it. */
template <class T, size_t... I, class... Members>
constexpr bool fills(const listing<indices<I...>, Members...> &all)
{
    const extent parts[] = {{member_at<I>(all).offset, member_at<I>(all).size,
                             member_at<I>(all).alignment, Members::shape == EVR_SHAPE_BASE_,
                             std::is_polymorphic_v<typename Members::value>}...,
                            {0, 0, 1, false, false}};
    size_t end = std::is_polymorphic_v<T> ? sizeof(void *) : 0;
    for (const extent &part : parts) {
        if (!part.alignment)
            return true;
        if (part.is_base && part.has_virtual_table)
            end = 0;
    }
    for (int pass = 0; pass < 2; pass++)
        for (const extent &part : parts)
            if (part.is_base && part.size && part.has_virtual_table == (pass == 0))
                end = round_up(end, part.alignment) + part.size;
    for (size_t before = ~end; before != end;) {
        before = end;
        for (const extent &part : parts)
            if (!part.is_base && part.offset <= round_up(end, part.alignment) &&
                part.offset + part.size > end)
                end = part.offset + part.size;
    }
    /* Only a class that is not a plain C struct gives away its last padding. */
    const bool pads =
        data_size<T>() == sizeof(T) && std::is_standard_layout_v<T> && std::is_trivial_v<T>;
    return std::is_empty_v<T> || (pads ? round_up(end, alignof(T)) : end) >= data_size<T>();
}

constexpr bool is_path(const char *member)
{
    return *find_any(member, ".[");
}

template <class T, size_t... I, class... Members>
constexpr bool seems_complete(const listing<indices<I...>, Members...> &all)
{
    if constexpr (listing<indices<I...>, Members...>::can_count)
        return !std::is_union_v<T> && (!is_path(member_at<I>(all).said.name) && ...);
    else
        return fills<T>(all);
}

template <size_t N>
struct enumerators {
    const char *name;
    evr_enum_value values[N];
};

template <class... Values>
constexpr auto enumerate(const char *name, Values... values)
{
    return enumerators<sizeof...(Values)>{name, {values...}};
}

template <class E>
constexpr auto enumerators_of = evr_enumerated_(::evr_tag_<E>{}, here{});
template <class E>
constexpr evr_enum enum_of = {enumerators_of<E>.name, enumerators_of<E>.values,
                              sizeof enumerators_of<E>.values / sizeof(evr_enum_value)};

} // namespace
} // namespace evr_detail

#endif
