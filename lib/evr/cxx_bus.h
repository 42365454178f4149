/* Part of evr.h in C++: evr::bus, which owns a bus and needs no macros and no registering.
 *
 *     evr::bus bus("main");
 *     bus.on<Hit>([&](const Hit &hit) { health -= hit.damage; });
 *     bus.publish(Hit{3});
 *
 * The rules are those of bus.h. Nothing here throws, apart from the program's own handlers. */
#ifndef EVR_CXX_BUS_H
#define EVR_CXX_BUS_H

#include "cxx.h"

extern "C++" {

namespace evr
{

/* Where a call is made. A wrapper passes on its own caller's by ending in `evr::site at = {}`. */
class site
{
public:
    constexpr site(const char *file = __builtin_FILE(), unsigned line = __builtin_LINE()) noexcept
        : file_(file), line_(line)
    {
    }

    /* For the _at functions. */
    const char *text() const noexcept
    {
        return evr_site_of(file_, line_);
    }

private:
    friend class bus;
    const char *file_;
    unsigned line_;
};

/* A listener's, as in `evr::options().priority(10).once()`. See evr_listener_options. */
class options
{
public:
    constexpr options(const evr_listener_options &given = {}) noexcept : chosen_(given)
    {
    }

    constexpr operator const evr_listener_options &() const noexcept
    {
        return chosen_;
    }

    constexpr options priority(int32_t highest_first) const noexcept
    {
        return with(&evr_listener_options::priority, highest_first);
    }

    constexpr options once() const noexcept
    {
        return with(&evr_listener_options::once, true);
    }

    constexpr options source(evr_source at) const noexcept
    {
        return with(&evr_listener_options::source, at);
    }

    constexpr options capture() const noexcept
    {
        return with(&evr_listener_options::capture, true);
    }

    constexpr options tag(uint64_t number) const noexcept
    {
        return with(&evr_listener_options::tag, number);
    }

    constexpr options owner(const void *object) const noexcept
    {
        return with(&evr_listener_options::owner, object);
    }

    constexpr options name(const char *text) const noexcept
    {
        return with(&evr_listener_options::name, text);
    }

private:
    template <class Value>
    constexpr options with(Value evr_listener_options::*member, Value value) const noexcept
    {
        options changed = *this;
        changed.chosen_.*member = value;
        return changed;
    }

    evr_listener_options chosen_;
};

/* What `on` returns. Dropping it leaves the listener in place. To tie the listener to a scope or an
 * object, store it as an evr::subscription. */
class connection
{
public:
    connection() = default;
    connection(connection &&) noexcept = default;

    explicit connection(subscription made) noexcept : held_(std::move(made))
    {
    }

    connection &operator=(connection &&other) noexcept
    {
        connection replaced(std::move(other));
        std::swap(held_, replaced.held_);
        return *this;
    }

    ~connection()
    {
        held_.detach();
    }

    operator subscription() &&noexcept
    {
        return std::move(held_);
    }

    explicit operator bool() const noexcept
    {
        return static_cast<bool>(held_);
    }

    evr_listener listener() const noexcept
    {
        return held_.listener();
    }

    void disconnect() noexcept
    {
        held_.reset();
    }

private:
    subscription held_;
};

/* What came of a publish. */
struct delivery {
    evr_status status;
    bool consumed;
};

/* A timer's delay, where a std::chrono::duration may also stand. */
struct frames {
    uint64_t count;
};

/* What `on<T>` would call a handler, for a wrapper that has to put it inside a lambda of its own:
 * `evr::options().name(evr::name_of<T>(handler))`. It lasts to the end of the full expression. */
template <class T, class... Handler>
evr_detail::handler_name name_of(const Handler &...handler) noexcept
{
    return {evr_detail::callable_of(handler...), EVR_TYPE(T)->name};
}

} // namespace evr

namespace evr_detail
{

/* The event that a handler takes, if it has just one signature. These are never called. */
template <class Result, class T>
std::decay_t<T> *event_of(Result (*)(T));
template <class Result, class Class, class T>
std::decay_t<T> *event_of(Result (Class::*)(T));
template <class Result, class Class, class T>
std::decay_t<T> *event_of(Result (Class::*)(T) const);
template <class Object, class = decltype(&Object::operator())>
auto event_of(const Object &) -> decltype(evr_detail::event_of(&Object::operator()));
void *event_of(...);

template <class Named, class Handler>
struct handled {
    using type = Named;
};

template <class Handler>
struct handled<void, Handler> {
    using type = std::remove_pointer_t<decltype(evr_detail::event_of(std::declval<Handler>()))>;
    static_assert(!std::is_void_v<type>, "name the event that this handler takes: on<Event>(...)");
};

struct postable : evr_postable_ {
    explicit postable(const evr_type *posted) noexcept : evr_postable_{posted, nullptr}
    {
        evr_postable_add_(this);
    }

    postable(const postable &) = delete;
    postable &operator=(const postable &) = delete;

    ~postable()
    {
        evr_postable_remove_(this);
    }
};

/* Hidden, or a plug-in that had one could never be unloaded. */
template <class T>
struct EVR_HIDDEN_ posted {
    static inline postable listed{EVR_TYPE(T)};

    static const evr_type *type() noexcept
    {
        (void)&listed;
        return EVR_TYPE(T);
    }
};

/* It takes a std::chrono::duration by its members, since that header is slow to include. */
template <class Duration, class Period = typename Duration::period>
constexpr uint64_t ns_in(Duration duration) noexcept
{
    const long double ns =
        static_cast<long double>(duration.count()) * Period::num * 1000000000.0L / Period::den;
    if (!(ns > 0))
        return 0;
    return ns < static_cast<long double>(EVR_FOREVER) ? static_cast<uint64_t>(ns + 0.5L)
                                                      : EVR_FOREVER;
}

template <class Duration, class = typename Duration::period>
evr_when when(Duration delay, bool repeats) noexcept
{
    return evr_when{EVR_UNIT_NS, ns_in(delay), repeats};
}

inline evr_when when(evr::frames delay, bool repeats) noexcept
{
    return evr_when{EVR_UNIT_FRAMES, delay.count, repeats};
}

} // namespace evr_detail

namespace evr
{

class bus
{
    template <class Member>
    using if_member = std::enable_if_t<std::is_member_function_pointer_v<Member>, connection>;

public:
    /* The name identifies the bus in recordings. If this fails the bus is null, and every call of
     * it fails in turn. */
    explicit bus(const char *name = "main", const evr_bus_options &given = {},
                 site at = {}) noexcept
        : bus_(evr_bus_create_at(name, &given, at.text()))
    {
        if (bus_)
            evr_bus_auto_register(bus_);
    }

    bus(bus &&other) noexcept : bus_(std::exchange(other.bus_, nullptr))
    {
    }

    bus &operator=(bus &&other) noexcept
    {
        bus replaced(std::move(other));
        std::swap(bus_, replaced.bus_);
        return *this;
    }

    ~bus()
    {
        evr_bus_destroy(bus_);
    }

    /* All of bus.h takes it as it is. */
    operator evr_bus *() const noexcept
    {
        return bus_;
    }

    const evr_error &error() const noexcept
    {
        return *evr_bus_error(bus_);
    }

    /* Only for a type that needs options, and before anything else uses it. */
    template <class T>
    evr_status configure(const evr_type_options &given, site at = {}) noexcept
    {
        return evr_register_at(bus_, EVR_TYPE(T), &given, at.text());
    }

    /* Listening. A handler takes a `const T &`, or nothing. T may be left out if the handler says
     * what it is. */

    template <class T = void, class Handler>
    connection on(Handler &&handler, const options &given = {}, site at = {})
    {
        const evr_callable_ found = evr_detail::callable_of(handler);
        return connect<typename evr_detail::handled<T, Handler>::type>(
            std::forward<Handler>(handler), found, given, at);
    }

    template <class T = void, class Handler>
    connection once(Handler &&handler, const options &given = {}, site at = {})
    {
        return on<T>(std::forward<Handler>(handler), given.once(), at);
    }

    /* on(&player, &Player::on_hit). The object is the listener's owner, unless another is given. */
    template <class T = void, class Object, class Member>
    if_member<Member> on(Object *object, Member member, const options &given = {}, site at = {})
    {
        return connect_member<typename evr_detail::handled<T, Member>::type>(
            object, member, evr_detail::callable_of(object, member), given, at);
    }

    /* on<&on_hit>() and on<&Player::on_hit>(player), whose names need no symbols. */
    template <auto Function>
    std::enable_if_t<std::is_pointer_v<decltype(Function)>, connection>
    on(const options &given = {}, site at = {})
    {
        using T = typename evr_detail::handled<void, decltype(Function)>::type;
        return connect<T>([](const T &event) { Function(event); },
                          evr_detail::callable_of_constant<Function>(), given, at);
    }

    template <auto Member, class Object>
    if_member<decltype(Member)> on(Object *object, const options &given = {}, site at = {})
    {
        return connect_member<typename evr_detail::handled<void, decltype(Member)>::type>(
            object, Member, evr_detail::callable_of_constant<Member>(), given, at);
    }

    template <auto Member, class Object, class = std::enable_if_t<std::is_class_v<Object>>>
    if_member<decltype(Member)> on(Object &object, const options &given = {}, site at = {})
    {
        return on<Member>(__builtin_addressof(object), given, at);
    }

    /* The handler takes a `const evr_event &`. */
    template <class Handler>
    connection on_any(uint64_t categories, Handler &&handler, const options &given = {},
                      site at = {})
    {
        const evr_detail::handler_name name(evr_detail::callable_of(handler), nullptr);
        return connection(evr_detail::watch(bus_, categories, std::forward<Handler>(handler), given,
                                            name, at.text()));
    }

    /* Removes all of one owner's listeners. */
    evr_status off(const void *owner, site at = {}) noexcept
    {
        return evr_unsubscribe_owner_at(bus_, owner, at.text());
    }

    /* Inside a handler */

    evr_event current() const noexcept
    {
        return evr_current(bus_);
    }

    evr_status consume(site at = {}) noexcept
    {
        return evr_consume_at(bus_, at.text());
    }

    evr_status stop_propagation(site at = {}) noexcept
    {
        return evr_stop_propagation_at(bus_, at.text());
    }

    /* Sending. Each has a form that first names a source to aim at. */

    template <class T>
    delivery publish(evr_source target, const T &event, site at = {})
    {
        const evr_status status = evr_offer_from_(bus_, target, EVR_TYPE(T),
                                                  __builtin_addressof(event), at.file_, at.line_);
        return status == EVR_CONSUMED ? delivery{EVR_OK, true} : delivery{status, false};
    }

    template <class T>
    delivery publish(const T &event, site at = {})
    {
        return publish(evr_source{}, event, at);
    }

    template <class T>
    evr_status enqueue(evr_source target, const T &event, site at = {})
    {
        return evr_enqueue_at(bus_, target, evr_detail::posted<T>::type(),
                              __builtin_addressof(event), at.text());
    }

    template <class T>
    evr_status enqueue(const T &event, site at = {})
    {
        return enqueue(evr_source{}, event, at);
    }

    template <class T>
    evr_status input(evr_source target, const T &event, site at = {})
    {
        return evr_input_at(bus_, target, evr_detail::posted<T>::type(), __builtin_addressof(event),
                            at.text());
    }

    template <class T>
    evr_status input(const T &event, site at = {})
    {
        return input(evr_source{}, event, at);
    }

    /* Timers. A delay is a std::chrono::duration or evr::frames. */

    template <class T>
    evr_ticket schedule(evr_source target, evr_when when, const T &event, site at = {})
    {
        return evr_schedule_at(bus_, target, when, EVR_TYPE(T), __builtin_addressof(event),
                               at.text());
    }

    template <class T>
    evr_ticket schedule(evr_when when, const T &event, site at = {})
    {
        return schedule(evr_source{}, when, event, at);
    }

    template <class Delay, class T>
    evr_ticket after(evr_source target, Delay delay, const T &event, site at = {})
    {
        return schedule(target, evr_detail::when(delay, false), event, at);
    }

    template <class Delay, class T>
    evr_ticket after(Delay delay, const T &event, site at = {})
    {
        return after(evr_source{}, delay, event, at);
    }

    template <class Delay, class T>
    evr_ticket every(evr_source target, Delay period, const T &event, site at = {})
    {
        return schedule(target, evr_detail::when(period, true), event, at);
    }

    template <class Delay, class T>
    evr_ticket every(Delay period, const T &event, site at = {})
    {
        return every(evr_source{}, period, event, at);
    }

    evr_status cancel(evr_ticket ticket, site at = {}) noexcept
    {
        return evr_cancel_at(bus_, ticket, at.text());
    }

    bool is_scheduled(evr_ticket ticket) const noexcept
    {
        return evr_is_scheduled(bus_, ticket);
    }

    /* Sources */

    evr_source create_source(const char *name, evr_source parent = {}, site at = {}) noexcept
    {
        return evr_source_create_at(bus_, name, parent, at.text());
    }

    evr_status move_source(evr_source source, evr_source parent, site at = {}) noexcept
    {
        return evr_source_move_at(bus_, source, parent, at.text());
    }

    evr_status destroy_source(evr_source source, site at = {}) noexcept
    {
        return evr_source_destroy_at(bus_, source, at.text());
    }

    evr_source find_source(const char *name) const noexcept
    {
        return evr_source_find(bus_, name);
    }

    /* Dispatching and sleeping */

    evr_status dispatch(const evr_budget &budget = {}, site at = {})
    {
        return evr_dispatch_at(bus_, &budget, at.text());
    }

    size_t pending() const noexcept
    {
        return evr_pending(bus_);
    }

    bool wait(site at = {}) noexcept
    {
        return evr_wait_at(bus_, EVR_FOREVER, at.text());
    }

    template <class Duration>
    bool wait_for(Duration timeout, site at = {}) noexcept
    {
        return evr_wait_at(bus_, evr_detail::ns_in(timeout), at.text());
    }

    int fd() noexcept
    {
        return evr_bus_fd(bus_);
    }

    int timeout_ms() noexcept
    {
        return evr_bus_timeout_ms(bus_);
    }

private:
    template <class T, class Handler>
    connection connect(Handler &&handler, const evr_callable_ &found,
                       const evr_listener_options &given, site at)
    {
        using Copy = std::decay_t<Handler>;
        if constexpr (std::is_void_v<T>) {
            return {}; /* there has been an error already */
        } else if constexpr (std::is_invocable_v<Copy &, const T &>) {
            const evr_type *type = EVR_TYPE(T);
            return connection(evr_detail::subscribe<T>(bus_, type, std::forward<Handler>(handler),
                                                       given, {found, type->name}, at.text()));
        } else if constexpr (std::is_invocable_v<Copy &>) {
            auto ignore_event = [call = std::forward<Handler>(handler)](const T &) mutable {
                call();
            };
            return connect<T>(std::move(ignore_event), found, given, at);
        } else {
            static_assert(std::is_void_v<T>, "the handler must take a const T &, or nothing");
            return {};
        }
    }

    template <class T, class Object, class Member>
    connection connect_member(Object *object, Member member, const evr_callable_ &found,
                              evr_listener_options given, site at)
    {
        given.owner = given.owner ? given.owner : object;
        if constexpr (std::is_void_v<T> || std::is_invocable_v<Member, Object *>)
            return connect<T>([=] { (object->*member)(); }, found, given, at);
        else
            return connect<T>([=](const T &event) { (object->*member)(event); }, found, given, at);
    }

    evr_bus *bus_;
};

} // namespace evr
}

#endif
