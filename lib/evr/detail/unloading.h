/* Tells the library that the executable or shared library which includes this is about to go.
 * Nothing here is for programs to use. */
#ifndef EVR_DETAIL_UNLOADING_H
#define EVR_DETAIL_UNLOADING_H

EVR_API void evr_module_unloads_(const void *header);

/* With this priority the destructor runs after the module's others, which may still use evr. */
#if defined __linux__

/* Both references are weak, so that code which only describes types need not link the library. */
static void evr_module_unloads_if_linked_(const void *header)
    __attribute__((weakref("evr_module_unloads_")));
extern const char evr_own_header_[] __asm__("__ehdr_start")
    __attribute__((weak, visibility("hidden")));

__attribute__((destructor(101))) static void evr_announce_unloading_(void)
{
    if (evr_module_unloads_if_linked_)
        evr_module_unloads_if_linked_(evr_own_header_);
}

#elif defined __MINGW32__

/* A weak reference would not find a function in a DLL. */
extern const char evr_own_header_[] __asm__(EVR_LINE_TEXT_(__USER_LABEL_PREFIX__) "__ImageBase");

__attribute__((destructor(101))) static void evr_announce_unloading_(void)
{
    evr_module_unloads_(evr_own_header_);
}

#endif

#endif
