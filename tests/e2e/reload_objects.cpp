/* A host, and with -DPLUGIN a plug-in that is unloaded while objects of its own are waiting. */
#include <evr.h>

#include <cstdio>
#include <dlfcn.h>

extern int alive;

namespace
{

struct Note {
    explicit Note(int given) : number(given)
    {
        alive++;
    }
    Note(const Note &other) : Note(other.number)
    {
    }
    Note &operator=(const Note &) = delete;
    ~Note()
    {
        alive--;
    }
    int number;
};
EVR_DESCRIBE(Note, number);

} // namespace

#ifdef PLUGIN

extern "C" void send_notes(evr_bus *bus)
{
    evr_register(bus, Note);
    evr_enqueue(bus, Note, Note(1));
    evr_input(bus, Note, Note(1));
    evr_schedule(bus, EVR_EVERY_FRAMES(1), Note, Note(1));
}

#else

int alive;

int main()
{
    evr_bus *bus = evr_bus_create("main");
    void *plugin = dlopen("./plugin.so", RTLD_NOW);
    reinterpret_cast<void (*)(evr_bus *)>(dlsym(plugin, "send_notes"))(bus);
    std::printf("%d alive\n", alive);
    dlclose(plugin);
    std::printf("%d alive, and the plug-in has %s\n", alive,
                dlopen("./plugin.so", RTLD_NOW | RTLD_NOLOAD) ? "stayed" : "gone");
    evr_dispatch(bus);

    const auto listening =
        evr_listen(bus, Note, [](const Note &note) { std::printf("heard %d\n", note.number); });
    evr_enqueue(bus, Note, Note(2));
    evr_dispatch(bus);
    std::printf("%d alive\n", alive);
    evr_bus_destroy(bus);
}

#endif
