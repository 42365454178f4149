/* Tells the library that the executable or shared library which includes this is about to go.
 * Nothing here is for programs to use. */
#ifndef EVR_DETAIL_UNLOADING_H
#define EVR_DETAIL_UNLOADING_H

EVR_API void evr_module_unloads_(const void *elf_header);

/* Both references are weak, so that code which only describes types need not link the library. */
static void evr_module_unloads_if_linked_(const void *elf_header)
    __attribute__((weakref("evr_module_unloads_")));
extern const char evr_own_elf_header_[] __asm__("__ehdr_start")
    __attribute__((weak, visibility("hidden")));

/* With this priority it runs after the module's other destructors, which may still use evr. */
__attribute__((destructor(101))) static void evr_announce_unloading_(void)
{
    if (evr_module_unloads_if_linked_)
        evr_module_unloads_if_linked_(evr_own_elf_header_);
}

#endif
