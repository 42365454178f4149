/* Knows nothing of evr. It runs the main of a plug-in, unloads that, and goes on for a while. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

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
    usleep(50000);
}
