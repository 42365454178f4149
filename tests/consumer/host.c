/* Is not linked with evr. It runs the main of a plug-in, and unloads that. It fails if that
 * unloaded evr too, whose thread is still running. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

int main(int count, char **arguments)
{
    void *plugin = dlopen(arguments[1], RTLD_NOW);
    void *symbol = plugin ? dlsym(plugin, "main") : NULL;
    if (!symbol) {
        fprintf(stderr, "%s\n", dlerror());
        return 3;
    }
    int (*run)(int, char **);
    memcpy(&run, &symbol, sizeof run);
    run(count - 1, arguments + 1);
    dlclose(plugin);
    return dlopen("libevr.so.1", RTLD_NOW | RTLD_NOLOAD) ? 0 : 4;
}
