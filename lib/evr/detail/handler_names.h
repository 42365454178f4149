/* What C++ can tell the library about a callable, from which that makes the handler's name. Nothing
 * here is for programs to use. */
#ifndef EVR_DETAIL_HANDLER_NAMES_H
#define EVR_DETAIL_HANDLER_NAMES_H

#include "../status.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define EVR_HANDLER_NAME_SIZE_ 256

/* All but `demangle` may be missing. */
typedef struct evr_callable_ {
    const char *event;        /* the name of the type that it handles */
    const char *text;         /* the compiler's, in which "F = " precedes its type or its name */
    const char *mangled_type; /* from typeid */
    uintptr_t code;           /* the function; or with `text`, the one that gave that */
    char *(*demangle)(const char *mangled, char *buffer, size_t *size, int *status);

    /* A macro has these too: the name in its argument, and the function that it stands in. */
    const char *written, *caller;
    bool is_function; /* and not a pointer to one */
} evr_callable_;

EVR_API void evr_name_handler_(const evr_callable_ *callable, char name[EVR_HANDLER_NAME_SIZE_]);

#ifdef __cplusplus
extern "C++" {

#include <cxxabi.h>
#include <type_traits>
#include <typeinfo>

namespace evr_detail
{

template <class F>
const char *text_of()
{
    return __PRETTY_FUNCTION__;
}

template <auto F>
const char *text_of_constant()
{
    return __PRETTY_FUNCTION__;
}

/* Whether it is a std::function, or behaves like one. */
template <class F, class = void>
struct has_target : std::false_type {
};

template <class F>
struct has_target<F, std::void_t<decltype(&F::target_type)>> : std::true_type {
};

template <template <class> class Function, class Result, class... Arguments>
void describe_target(evr_callable_ &found,
                     [[maybe_unused]] const Function<Result(Arguments...)> &function)
{
#ifdef __cpp_rtti
    if (const auto *plain = function.template target<Result (*)(Arguments...)>())
        found.code = reinterpret_cast<uintptr_t>(*plain);
    else if (const auto *safe = function.template target<Result (*)(Arguments...) noexcept>())
        found.code = reinterpret_cast<uintptr_t>(*safe);
    else
        found.mangled_type = function.target_type().name();
#else
    found.text = text_of<Function<Result(Arguments...)>>();
#endif
}

template <class F>
void describe_object(evr_callable_ &found)
{
    found.text = text_of<F>();
#ifdef __cpp_rtti
    found.mangled_type = typeid(F).name();
#else
    found.code = reinterpret_cast<uintptr_t>(&text_of<F>);
#endif
}

template <class F>
auto describe_any(evr_callable_ &found, const F &function, std::true_type)
    -> decltype(describe_target(found, function))
{
    describe_target(found, function);
}

template <class F>
void describe_any(evr_callable_ &found, const F &, ...)
{
    describe_object<F>(found);
}

template <class F>
evr_callable_ callable_of([[maybe_unused]] const F &callable)
{
    evr_callable_ found{};
    found.is_function = std::is_function_v<F>;
    if constexpr (std::is_function_v<std::remove_pointer_t<F>>)
        found.code = reinterpret_cast<uintptr_t>(+callable);
    else
        evr_detail::describe_any(found, callable, has_target<F>{});
    return found;
}

/* A pointer to a member function is two words, as the Itanium C++ ABI lays it out. For a virtual
 * one, the first is an offset in the object's table. */
template <class Object, class Class, class Function>
evr_callable_ callable_of(const Object *object, Function Class::*member)
{
    struct {
        uintptr_t function;
        ptrdiff_t adjustment;
    } words;
    static_assert(sizeof words == sizeof member);
    __builtin_memcpy(&words, &member, sizeof words);
#if defined __arm__ || defined __aarch64__
    const bool is_virtual = words.adjustment & 1;
    words.adjustment >>= 1;
#else
    const bool is_virtual = words.function & 1;
    words.function -= is_virtual;
#endif
    evr_callable_ found{};
    found.code = words.function;
    if (std::is_polymorphic_v<Class> && is_virtual && object) {
        const void *base = static_cast<const Class *>(object);
        const char *table;
        __builtin_memcpy(&table, static_cast<const char *>(base) + words.adjustment, sizeof table);
        __builtin_memcpy(&found.code, table + words.function, sizeof found.code);
    }
    return found;
}

template <auto F>
evr_callable_ callable_of_constant()
{
    evr_callable_ found{};
    found.text = text_of_constant<F>();
    return found;
}

struct handler_name {
    char text[EVR_HANDLER_NAME_SIZE_];

    handler_name() noexcept : text{}
    {
    }

    handler_name(evr_callable_ callable, const char *event) noexcept
    {
        callable.event = event;
        callable.demangle = abi::__cxa_demangle;
        evr_name_handler_(&callable, text);
    }

    operator const char *() const noexcept
    {
        return text;
    }
};

} // namespace evr_detail
}
#endif

#endif
