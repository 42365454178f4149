/* Events as the engine tutorials write them: an abstract base with categories, and subclasses that
 * keep their members private. The EVR_DESCRIBE lines are all that evr adds. */
#ifndef CLASSIC_EVENTS_H
#define CLASSIC_EVENTS_H

#include <evr.h>

#include <string>
#include <utility>
#include <vector>

enum Category : unsigned {
    Application = 1,
    Input = 2,
    Keyboard = 4,
    Gameplay = 8
};

class Event
{
public:
    virtual ~Event() = default;
    virtual unsigned categories() const = 0;
    virtual std::string to_string() const = 0;

    bool is_in(Category category) const
    {
        return categories() & category;
    }

protected:
    Event() = default;
    Event(const Event &) = default;
    Event &operator=(const Event &) = default;
};

class WindowClosed : public Event
{
public:
    unsigned categories() const override
    {
        return Application;
    }
    std::string to_string() const override
    {
        return "window closed";
    }
};
EVR_DESCRIBE(WindowClosed);

class KeyEvent : public Event
{
public:
    unsigned categories() const override
    {
        return Input | Keyboard;
    }
    char key() const
    {
        return key_;
    }

protected:
    explicit KeyEvent(char key) : key_(key)
    {
    }

private:
    char key_;
    EVR_DESCRIBE_FRIEND(KeyEvent, key_);
};

class KeyPressed : public KeyEvent
{
public:
    KeyPressed(char key, bool repeats) : KeyEvent(key), repeats_(repeats)
    {
    }
    bool repeats() const
    {
        return repeats_;
    }
    std::string to_string() const override
    {
        return std::string("key ") + key() + " pressed";
    }

private:
    bool repeats_;
    EVR_DESCRIBE_FRIEND(KeyPressed, EVR_BASE(KeyEvent), repeats_);
};

/* A class that you would rather not touch is described from outside, by its getters. */
class TextEntered : public Event
{
public:
    explicit TextEntered(std::string text) : text_(std::move(text))
    {
    }
    const std::string &text() const
    {
        return text_;
    }
    unsigned categories() const override
    {
        return Input;
    }
    std::string to_string() const override
    {
        return "text \"" + text_ + "\" entered";
    }

private:
    std::string text_;
};
EVR_DESCRIBE(TextEntered, EVR_GETTER(text, text()));

struct Monster {
    int id;
    std::string name;
    int hp;
};
EVR_DESCRIBE(Monster, EVR_KEY(id), name, hp);

class MonsterSlain : public Event
{
public:
    MonsterSlain(std::string name, std::vector<std::string> loot)
        : name_(std::move(name)), loot_(std::move(loot))
    {
    }
    const std::vector<std::string> &loot() const
    {
        return loot_;
    }
    unsigned categories() const override
    {
        return Gameplay;
    }
    std::string to_string() const override
    {
        return name_ + " slain";
    }

private:
    std::string name_;
    std::vector<std::string> loot_;
    EVR_DESCRIBE_FRIEND(MonsterSlain, name_, loot_);
};

#endif
