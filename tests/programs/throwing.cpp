/* C++ handlers that throw through a nested publish and a swap. With "calm", none does. */
#include <evr.h>

#include <cstdio>
#include <stdexcept>

struct Key {
    int code;
};
struct Save {
    int slot;
};
EVR_DESCRIBE(Key, code);
EVR_DESCRIBE(Save, slot);

struct Disk {
    bool fails;

    void on_save(const Save &save) const
    {
        if (fails && save.slot == 2)
            throw std::runtime_error("the disk is full");
        std::printf("saved %d\n", save.slot);
    }
};

int main(int argc, char **)
{
    evr_bus *bus = evr_bus_create("main");
    evr_register(bus, Key);
    evr_register(bus, Save);
    const Disk disk{argc == 1};
    const auto saves = evr_listen_member(bus, Save, &disk, &Disk::on_save);
    const auto keys =
        evr_listen(bus, Key, [bus](const Key &key) { evr_publish(bus, Save, Save{key.code}); });
    for (int code = 1; code <= 3; code++)
        evr_input(bus, Key, Key{code});
    for (int frame = 0; frame < 2; frame++) {
        try {
            evr_dispatch(bus);
        } catch (const std::runtime_error &error) {
            std::puts(error.what());
        }
        evr_frame();
    }
    evr_bus_destroy(bus);
}
