/* What evr::entt_dispatcher is made of. Nothing here is for programs to use. */
#ifndef EVR_DETAIL_ENTT_PARTS_HPP
#define EVR_DETAIL_ENTT_PARTS_HPP

#include "../scopes.h"

#include <entt/signal/sigh.hpp>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>

namespace evr_detail
{

/* As a default argument, it learns where the call is made. */
class entt_caller
{
public:
    explicit entt_caller(const char *file = __builtin_FILE(), int line = __builtin_LINE()) noexcept
        : file_(file), line_(line)
    {
    }

    const char *site() const noexcept
    {
        return evr_trace_site(file_, line_);
    }

private:
    const char *file_;
    int line_;
};

/* "Player::on_hit", from gcc's "... [with auto Listener = &Player::on_hit]" or clang's like text.
 * Replays compare it, so it leaves out what those two spell differently. */
inline std::string entt_name_in(std::string_view signature)
{
    constexpr std::string_view lead = "Listener = ";
    std::string name(signature.substr(signature.find(lead) + lead.size()));
    name.pop_back();
    for (const std::string_view noise :
         {"&", " ", "{anonymous}::", "(anonymousnamespace)::", "<unnamed>::"})
        for (std::size_t at; (at = name.find(noise)) != std::string::npos;)
            name.erase(at, noise.size());
    return name;
}

template <auto Listener>
const char *entt_signature()
{
    return __PRETTY_FUNCTION__;
}

/* It is never freed, since a listener may be called while statics are being destroyed. */
template <auto Listener>
const char *entt_name()
{
    static const std::string *const name =
        new std::string(entt_name_in(entt_signature<Listener>()));
    return name->c_str();
}

/* A delegate makes the call, so that a listener may have any form that EnTT accepts. */
template <class Event, auto Listener, class Instance>
struct entt_listener {
    static void call(Instance instance, Event &event)
    {
        ::entt::delegate<void(Event &)> listener;
        listener.template connect<Listener>(instance);
        block_scope handler;
        evr_trace_handler_at(&handler.scope, entt_name<Listener>(), nullptr);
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
        evr_trace_handler_at(&handler.scope, entt_name<Listener>(), nullptr);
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
