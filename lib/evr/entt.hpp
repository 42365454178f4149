/* evr::entt_dispatcher: an entt::dispatcher whose events and listeners evr traces.
 *
 *     evr::entt_dispatcher dispatcher{"game"};    // in place of entt::dispatcher
 *
 * It has the same calls, and EnTT still keeps the queues and the listeners, so their order is
 * EnTT's own. Each type of event needs its EVR_DESCRIBE. Under EVR_BARE it is the plain dispatcher.
 * docs/tracing.md has the rest. */
#ifndef EVR_ENTT_HPP
#define EVR_ENTT_HPP

#include "../evr.h"

#include <entt/signal/dispatcher.hpp>

#ifdef EVR_BARE

namespace evr
{

class entt_dispatcher : public ::entt::dispatcher
{
public:
    entt_dispatcher() = default;

    explicit entt_dispatcher(const char *)
    {
    }
};

} // namespace evr

#else

#include "detail/entt_parts.hpp"

#include <map>
#include <memory>

namespace evr
{

/* As entt::sink. Each listener is connected through a function that opens its handler scope. */
template <class Event>
class entt_sink
{
    template <auto Listener, class Instance = void>
    using traced = evr_detail::entt_listener<Event, Listener, Instance>;

public:
    entt_sink() = default;

    explicit entt_sink(::entt::sigh<void(Event &)> &signal) noexcept : sink_(signal)
    {
    }

    template <auto Listener>
    ::entt::connection connect()
    {
        return sink_.template connect<&traced<Listener>::call>();
    }

    template <auto Listener, class Instance>
    ::entt::connection connect(Instance &instance)
    {
        return sink_.template connect<&traced<Listener, Instance &>::call>(instance);
    }

    template <auto Listener, class Instance>
    ::entt::connection connect(Instance *instance)
    {
        return sink_.template connect<&traced<Listener, Instance *>::call>(instance);
    }

    template <auto Listener>
    void disconnect()
    {
        sink_.template disconnect<&traced<Listener>::call>();
    }

    template <auto Listener, class Instance>
    void disconnect(Instance &instance)
    {
        sink_.template disconnect<&traced<Listener, Instance &>::call>(instance);
    }

    template <auto Listener, class Instance>
    void disconnect(Instance *instance)
    {
        sink_.template disconnect<&traced<Listener, Instance *>::call>(instance);
    }

    void disconnect(const void *instance)
    {
        sink_.disconnect(instance);
    }

    void disconnect()
    {
        sink_.disconnect();
    }

    [[nodiscard]] bool empty() const noexcept
    {
        return sink_.empty();
    }

    [[nodiscard]] explicit operator bool() const noexcept
    {
        return static_cast<bool>(sink_);
    }

private:
    ::entt::sink<::entt::sigh<void(Event &)>> sink_;
};

class entt_dispatcher
{
    using id_type = ::entt::id_type;
    template <class Event>
    using queued = evr_detail::entt_queued<Event>;
    template <class Event>
    using topic = evr_detail::entt_topic<Event>;
    template <class Event>
    using id_of = ::entt::type_hash<std::decay_t<Event>>;

public:
    using size_type = ::entt::dispatcher::size_type;

    entt_dispatcher() = default;

    /* Recordings show the name as its events' bus. */
    explicit entt_dispatcher(const char *name) : name_(name ? name : "")
    {
    }

    void swap(entt_dispatcher &other) noexcept
    {
        name_.swap(other.name_);
        topics_.swap(other.topics_);
        queues_.swap(other.queues_);
    }

    template <class Event>
    [[nodiscard]] entt_sink<Event> sink(id_type id = id_of<Event>::value())
    {
        return entt_sink<Event>(find<Event>(id).signal);
    }

    template <class Event>
    void trigger(Event &&event = {}, site from = {})
    {
        trigger(id_of<Event>::value(), std::forward<Event>(event), from);
    }

    template <class Event>
    void trigger(id_type id, Event &&event = {}, site from = {})
    {
        std::decay_t<Event> own(std::forward<Event>(event));
        find<std::decay_t<Event>>(id).publish(own, EVR_NO_TOKEN, from.text());
    }

    template <class Event>
    void enqueue(Event &&event, site from = {})
    {
        enqueue_hint(id_of<Event>::value(), std::forward<Event>(event), from);
    }

    template <class Event>
    void enqueue_hint(id_type id, Event &&event, site from = {})
    {
        add<std::decay_t<Event>>(id, std::forward<Event>(event), from.text());
    }

    /* C++17 has no way for these two to learn their caller, so their events have no site. */
    template <class Event, class... Arguments>
    void enqueue(Arguments &&...arguments)
    {
        enqueue_hint<Event>(id_of<Event>::value(), std::forward<Arguments>(arguments)...);
    }

    template <class Event, class... Arguments>
    void enqueue_hint(id_type id, Arguments &&...arguments)
    {
        if constexpr (std::is_aggregate_v<Event> || sizeof...(Arguments) == 0)
            add<Event>(id, Event{std::forward<Arguments>(arguments)...}, nullptr);
        else
            add<Event>(id,
                       std::make_from_tuple<Event>(
                           std::forward_as_tuple(std::forward<Arguments>(arguments)...)),
                       nullptr);
    }

    template <class Event>
    void update(id_type id = id_of<Event>::value(), site from = {})
    {
        find<Event>(id);
        evr_detail::block_scope swap;
        evr_trace_swap_at(&swap.scope, name_.c_str(), from.text());
        queues_.update<queued<Event>>(id);
    }

    void update(site from = {}) const
    {
        evr_detail::block_scope swap;
        evr_trace_swap_at(&swap.scope, name_.c_str(), from.text());
        queues_.update();
    }

    template <class Event>
    void clear(id_type id = id_of<Event>::value())
    {
        find<Event>(id);
        queues_.clear<queued<Event>>(id);
    }

    void clear() noexcept
    {
        queues_.clear();
    }

    template <class Event>
    [[nodiscard]] size_type size(id_type id = id_of<Event>::value()) const noexcept
    {
        return queues_.size<queued<std::decay_t<Event>>>(id);
    }

    [[nodiscard]] size_type size() const noexcept
    {
        return queues_.size();
    }

    template <class Instance>
    void disconnect(Instance &instance)
    {
        disconnect(&instance);
    }

    template <class Instance>
    void disconnect(Instance *instance)
    {
        for (const auto &each : topics_)
            each.second->disconnect(instance);
    }

private:
    /* EnTT updates its queues in the order of their first use, so each is made with its topic. */
    template <class Event>
    topic<Event> &find(id_type id)
    {
        static_assert(std::is_same_v<Event, std::decay_t<Event>>,
                      "evr: name the event's type without const or a reference");
        auto &found = topics_[id];
        if (!found) {
            auto made = std::make_unique<topic<Event>>(name_);
            queues_.sink<queued<Event>>(id).template connect<&topic<Event>::deliver>(*made);
            found = std::move(made);
        }
        return static_cast<topic<Event> &>(*found);
    }

    template <class Event>
    void add(id_type id, Event event, const char *where)
    {
        find<Event>(id);
        const evr_token token = evr_trace_enqueue_at(name_.c_str(), EVR_TYPE(Event), &event, where);
        queues_.enqueue_hint(id, queued<Event>(std::move(event), token));
    }

    std::string name_ = "entt";
    std::map<id_type, std::unique_ptr<evr_detail::entt_any_topic>> topics_;
    ::entt::dispatcher queues_;
};

} // namespace evr

#endif

#endif
