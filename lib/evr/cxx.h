/* Part of evr.h in C++: lambdas and member functions as handlers, and scoped subscriptions.
 * Any handler may throw. The exception leaves evr_publish or evr_dispatch, the event's other
 * handlers are skipped, and later events stay queued. */
#ifndef EVR_CXX_H
#define EVR_CXX_H

#include "bus.h"
#include "detail/handler_names.h"

/* Each returns an evr::subscription, and takes an evr_listener_options as an optional last
 * argument. The bus keeps a copy of the callable, so no two of these are identical subscriptions,
 * and the `release` option is not used.
 *
 *     auto hits = evr_listen(bus, Hit, [&](const Hit &hit) { health -= hit.damage; });
 *     auto heals = evr_listen_member(bus, Heal, &player, &Player::on_heal);
 *     auto all = evr_listen_any(bus, EVR_EVERYTHING, [](const evr_event &event) { log(event); });
 */
#define evr_listen(bus, T, ...)                                                                    \
    ::evr_detail::listen<T>(bus, EVR_TYPE(T), EVR_ORIGIN_(#__VA_ARGS__), __VA_ARGS__)
#define evr_listen_member(bus, T, object, ...)                                                     \
    ::evr_detail::listen_member<T>(bus, EVR_TYPE(T), EVR_ORIGIN_(#__VA_ARGS__), object, __VA_ARGS__)
#define evr_listen_any(bus, categories, ...)                                                       \
    ::evr_detail::listen_any(bus, categories, EVR_ORIGIN_(#__VA_ARGS__), __VA_ARGS__)

#define EVR_ORIGIN_(text) (::evr_detail::origin{text, __builtin_FUNCTION(), EVR_SITE})

extern "C++" {

#include <cstdio>
#include <cstring>
#include <new>
#include <utility>

namespace evr_detail
{

/* What a subscription shares with the bus's copy of its callable. They may be on two threads, and
 * whichever lets go last frees it. */
struct binding {
    evr_bus *bus;
    evr_listener listener = {0};
    int holders = 1;
    bool is_released = false; /* by the bus, which may since have gone */
    bool is_dropped = false;  /* by another thread, which cannot remove the listener */

    void let_go() noexcept
    {
        if (__atomic_sub_fetch(&holders, 1, __ATOMIC_ACQ_REL) == 0)
            delete this;
    }
};

} // namespace evr_detail

namespace evr
{

/* Removes its listener when it goes. It may outlive the listener and the bus. It is false if
 * subscribing failed or the listener has been removed. Another thread than the bus's may move,
 * reset or destroy it: no call begins after that, but one that has begun is not waited for. */
class [[nodiscard]] subscription
{
public:
    subscription() = default;

    explicit subscription(evr_detail::binding *bound) noexcept : binding_(bound)
    {
        bound->holders++;
    }

    subscription(subscription &&other) noexcept : binding_(std::exchange(other.binding_, nullptr))
    {
    }

    subscription &operator=(subscription &&other) noexcept
    {
        subscription replaced(std::move(other));
        std::swap(binding_, replaced.binding_);
        return *this;
    }

    ~subscription()
    {
        reset();
    }

    explicit operator bool() const noexcept
    {
        return is_held(binding_) && evr_is_subscribed(binding_->bus, binding_->listener);
    }

    evr_listener listener() const noexcept
    {
        return is_held(binding_) ? binding_->listener : evr_listener{0};
    }

    void reset() noexcept
    {
        evr_detail::binding *bound = std::exchange(binding_, nullptr);
        if (!bound)
            return;
        __atomic_store_n(&bound->is_dropped, true, __ATOMIC_RELAXED);
        if (is_held(bound) && evr_is_subscribed(bound->bus, bound->listener))
            evr_unsubscribe_at(bound->bus, bound->listener, nullptr);
        bound->let_go();
    }

    /* Leaves the listener to the bus. */
    evr_listener detach() noexcept
    {
        const evr_listener handle = listener();
        if (binding_)
            std::exchange(binding_, nullptr)->let_go();
        return handle;
    }

private:
    static bool is_held(const evr_detail::binding *bound) noexcept
    {
        return bound && !__atomic_load_n(&bound->is_released, __ATOMIC_ACQUIRE);
    }

    evr_detail::binding *binding_ = nullptr;
};

} // namespace evr

namespace evr_detail
{

struct origin {
    const char *text, *function, *site;
};

/* Replay compares handlers by name, so a lambda's must not change with its body or its line. */
inline handler_name name_as_written(origin from) noexcept
{
    handler_name written;
    const char *text = from.text + (*from.text == '&');
    const size_t length = std::strcspn(text, ",[({<");
    if (length && (text[length] == '\0' || text[length] == ','))
        std::snprintf(written.text, sizeof written.text, "%.*s", static_cast<int>(length), text);
    else
        std::snprintf(written.text, sizeof written.text, "lambda%s%.*s",
                      *from.function ? " in " : "",
                      static_cast<int>(std::strcspn(from.function, "<")), from.function);
    return written;
}

/* The callable itself is asked only where the text may be a wrapper's parameter. */
inline handler_name name_from(origin from, evr_callable_ callable, const char *event) noexcept
{
    const handler_name written = name_as_written(from);
    callable.written = written.text;
    callable.caller = from.function;
    return *from.text == '&' || *from.text == '[' ? written : handler_name(callable, event);
}

template <class Event, class Callable>
struct bound_callable {
    binding *bound;
    Callable callable;

    static void call(const Event *event, void *user)
    {
        auto *self = static_cast<bound_callable *>(user);
        const binding *shared = self->bound;
        if (__builtin_expect(!__atomic_load_n(&shared->is_dropped, __ATOMIC_RELAXED), 1))
            self->callable(*event);
        else if (evr_is_subscribed(shared->bus, shared->listener))
            evr_unsubscribe_at(shared->bus, shared->listener, nullptr);
    }

    static void release(void *user) noexcept
    {
        auto *self = static_cast<bound_callable *>(user);
        if (self->bound) {
            __atomic_store_n(&self->bound->is_released, true, __ATOMIC_RELEASE);
            self->bound->let_go();
        }
        delete self;
    }
};

/* `subscribe` takes the handler, its user pointer and the options. */
template <class Event, class Callable, class Subscribe>
evr::subscription bind(evr_bus *bus, Callable callable, evr_listener_options options,
                       Subscribe subscribe)
{
    using holder = bound_callable<Event, Callable>;
    auto *held = new (std::nothrow) holder{nullptr, std::move(callable)};
    if (!held)
        return {};
    options.release = holder::release;
    held->bound = new (std::nothrow) binding{bus};
    if (held->bound) {
        held->bound->listener = subscribe(holder::call, held, options);
        if (held->bound->listener.id)
            return evr::subscription(held->bound);
    }
    holder::release(held);
    return {};
}

template <class T, class Callable>
evr::subscription subscribe(evr_bus *bus, const evr_type *type, Callable callable,
                            const evr_listener_options &options, const handler_name &name,
                            const char *site)
{
    static_assert(std::is_invocable_v<Callable &, const T &>, "the handler must take a const T &");
    return evr_detail::bind<T>(
        bus, std::move(callable), options, [&](auto call, void *user, const auto &chosen) {
            return evr_subscribe_at(bus, type, handler<T>(call), user, &chosen, name.text, site);
        });
}

template <class Callable>
evr::subscription watch(evr_bus *bus, uint64_t categories, Callable callable,
                        const evr_listener_options &options, const handler_name &name,
                        const char *site)
{
    return evr_detail::bind<evr_event>(
        bus, std::move(callable), options, [&](auto call, void *user, const auto &chosen) {
            return evr_watch_at(bus, categories, call, user, &chosen, name.text, site);
        });
}

template <class T, class Callable>
evr::subscription listen(evr_bus *bus, const evr_type *type, origin from, Callable &&callable,
                         const evr_listener_options &options = {})
{
    const handler_name name = name_from(from, evr_detail::callable_of(callable), type->name);
    return evr_detail::subscribe<T>(bus, type, std::forward<Callable>(callable), options, name,
                                    from.site);
}

template <class T, class Object, class Member>
evr::subscription listen_member(evr_bus *bus, const evr_type *type, origin from, Object *object,
                                Member member, const evr_listener_options &options = {})
{
    const auto call = [object, member](const T &event) { (object->*member)(event); };
    const handler_name name = name_from(from, evr_detail::callable_of(object, member), type->name);
    return evr_detail::subscribe<T>(bus, type, call, options, name, from.site);
}

template <class Callable>
evr::subscription listen_any(evr_bus *bus, uint64_t categories, origin from, Callable &&callable,
                             const evr_listener_options &options = {})
{
    const handler_name name = name_from(from, evr_detail::callable_of(callable), nullptr);
    return evr_detail::watch(bus, categories, std::forward<Callable>(callable), options, name,
                             from.site);
}

} // namespace evr_detail
}

#endif
