/* What evr::entt_dispatcher is made of. Nothing here is for programs to use. */
#ifndef EVR_DETAIL_ENTT_PARTS_HPP
#define EVR_DETAIL_ENTT_PARTS_HPP

#include "../scopes.h"
#include "handler_names.h"

#include <entt/signal/sigh.hpp>
#include <string>
#include <tuple>
#include <utility>

namespace evr_detail
{

template <class Event, auto Listener>
const char *entt_name()
{
    static const handler_name name(callable_of_constant<Listener>(), EVR_TYPE(Event)->name);
    return name;
}

/* A delegate makes the call, so that a listener may have any form that EnTT accepts. */
template <class Event, auto Listener, class Instance>
struct entt_listener {
    static void call(Instance instance, Event &event)
    {
        ::entt::delegate<void(Event &)> listener;
        listener.template connect<Listener>(instance);
        block_scope handler;
        evr_trace_handler_at(&handler.scope, entt_name<Event, Listener>(), nullptr);
        listener(event);
    }
};

template <class Event, auto Listener>
struct entt_listener<Event, Listener, void> {
    static void call(Event &event)
    {
        ::entt::delegate<void(Event &)> listener;
        listener.template connect<Listener>();
        block_scope handler;
        evr_trace_handler_at(&handler.scope, entt_name<Event, Listener>(), nullptr);
        listener(event);
    }
};

/* Drops its event unless that is delivered first. After a listener has thrown, EnTT delivers events
 * a second time, and those are traced as if they were new. */
class entt_token
{
public:
    explicit entt_token(evr_token token) noexcept : token_(token)
    {
    }

    entt_token(entt_token &&other) noexcept : token_(other.take())
    {
    }

    entt_token &operator=(entt_token &&other) noexcept
    {
        evr_trace_drop_at(std::exchange(token_, other.take()), nullptr);
        return *this;
    }

    ~entt_token()
    {
        evr_trace_drop_at(token_, nullptr);
    }

    evr_token take() noexcept
    {
        return std::exchange(token_, EVR_UNTRACED_TOKEN);
    }

private:
    evr_token token_;
};

template <class Event>
struct entt_queued {
    entt_queued(Event &&moved, evr_token made) : token(made), event(std::move(moved))
    {
    }

    entt_token token;
    Event event;
};

struct entt_any_topic {
    virtual ~entt_any_topic() = default;
    virtual void disconnect(const void *instance) = 0;
};

/* The listeners of one queue. */
template <class Event>
struct entt_topic final : entt_any_topic {
    explicit entt_topic(std::string name) : dispatcher(std::move(name))
    {
    }

    void publish(Event &event, evr_token token, const char *site) const
    {
        block_scope delivery;
        evr_trace_event_at(&delivery.scope, dispatcher.c_str(), token, EVR_TYPE(Event), &event,
                           site);
        signal.publish(event);
    }

    void deliver(entt_queued<Event> &queued) const
    {
        publish(queued.event, queued.token.take(), nullptr);
    }

    void disconnect(const void *instance) override
    {
        ::entt::sink(signal).disconnect(instance);
    }

    std::string dispatcher;
    ::entt::sigh<void(Event &)> signal;
};

} // namespace evr_detail

#endif
