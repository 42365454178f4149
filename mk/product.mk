# The two libraries and the command.
VERSION := $(shell sed -n 's/.*define EVR_VERSION "\(.*\)"/\1/p' lib/evr/status.h)
# The number in the sonames. docs/install.md says when it changes.
ABI := 1

sources = $(sort $(wildcard $(addsuffix /*.c,$1)))
sources_under = $(sort $(shell find $1 -name '*.c'))

# CMakeLists.txt chooses the same sources, and tests/e2e/test_cmake.py compares the two.
# Only evr-bare can be built for another SYSTEM: see mk/windows.mk.
SYSTEM = linux
system_sources = $(patsubst %,lib/platform/systems/%.c,$(if $(filter-out windows,$1),unix) $1)
PORTABLE_SOURCES := $(call sources_under,lib/base lib/types lib/bus) lib/platform/wakeup.c
BARE_SOURCES := $(PORTABLE_SOURCES) $(call system_sources,$(SYSTEM))
SDL_ABSENT := lib/capture/sdl/absent.c
UNUSED_FOR_SDL := $(if $(SDL_LIBS),$(SDL_ABSENT),$(filter-out $(SDL_ABSENT),$(call sources,lib/capture/sdl)))
LIB_SOURCES := $(filter-out lib/tools/% lib/platform/systems/% $(UNUSED_FOR_SDL),$(call sources_under,lib)) \
               $(call system_sources,linux)
HEAP_SOURCES := $(call sources,lib/tools/heap)
TOOL_SOURCES := $(filter-out cli/main.c $(HEAP_SOURCES),$(call sources_under,lib/tools viewer cli))
GENERATED := $(patsubst schemas/%,$(BUILD)/generated/%.inc,$(wildcard schemas/*.sql))

LIB_OBJECTS := $(call objects,$(LIB_SOURCES))
BARE_OBJECTS := $(call objects,$(addprefix bare/,$(BARE_SOURCES)))
TOOL_LIBS := $(STORE_LIBS) $(CJSON_LIBS) $(CURSES_LIBS) $(VTERM_LIBS) $(DW_LIBS) $(PNG_LIBS) -lm
LIBRARIES := $(BUILD)/libevr.a $(BUILD)/libevr-bare.a

# -fexceptions lets the bus clean up when a C++ handler throws through it.
LIBRARY_FLAGS := $(STRICT_WARNINGS) -fPIC -fvisibility=hidden -fexceptions
$(BUILD)/obj/lib/%.o: OWN_FLAGS = $(LIBRARY_FLAGS) $(STORE_CFLAGS)
$(BUILD)/obj/lib/capture/curses/%.o: OWN_FLAGS = $(LIBRARY_FLAGS) $(CURSES_CFLAGS)
$(BUILD)/obj/lib/capture/sdl/%.o: OWN_FLAGS = $(LIBRARY_FLAGS) $(SDL_CFLAGS)
$(BUILD)/obj/lib/platform/bulk_hash_wide.o: OWN_FLAGS += $(if $(filter x86_64%,$(shell $(CC) -dumpmachine)),-mavx2)
$(BUILD)/obj/lib/platform/bulk_hash_widest.o: OWN_FLAGS += $(if $(filter x86_64%,$(shell $(CC) -dumpmachine)),-mavx512f)
# Without _GNU_SOURCE, the compiler holds evr-bare to the library of C11.
$(BUILD)/obj/bare/lib/%.o: OWN_FLAGS = $(LIBRARY_FLAGS) -U_GNU_SOURCE
# On x86 gcc clears a record with a string instruction, which is slower to start than a call to memset.
CLEARING_FLAGS := $(call if_accepted,-mstringop-strategy=libcall)
$(BUILD)/obj/lib/bus/%.o $(BUILD)/obj/lib/record/%.o: OWN_FLAGS = $(LIBRARY_FLAGS) $(STORE_CFLAGS) $(CLEARING_FLAGS)
$(BUILD)/obj/lib/tools/%.o: OWN_FLAGS = $(STRICT_WARNINGS) $(STORE_CFLAGS) $(CJSON_CFLAGS)
$(BUILD)/obj/lib/tools/control/picture_file.o: OWN_FLAGS = $(STRICT_WARNINGS) $(PNG_CFLAGS)
$(BUILD)/obj/lib/tools/symbols/%.o: OWN_FLAGS = $(STRICT_WARNINGS) $(DW_CFLAGS)
$(BUILD)/obj/cli/%.o: OWN_FLAGS = $(STRICT_WARNINGS)
$(BUILD)/obj/viewer/%.o: OWN_FLAGS = $(STRICT_WARNINGS) $(CURSES_CFLAGS) $(VTERM_CFLAGS)
$(call objects,$(call sources_under,lib/store)): | $(GENERATED)

# The malloc that `evr verify` loads into other programs. They lack the run-time libraries that the
# user's flags may call for, so it is built without those flags.
HEAP_FLAGS = $(CC) -std=c11 $(INCLUDES) $(C_WARNINGS) $(STRICT_WARNINGS) -O2 -fno-builtin -fPIC \
             -fvisibility=hidden -shared -s
$(BUILD)/obj/heap.so: $(HEAP_SOURCES) $(wildcard lib/tools/heap/*.h) lib/platform/heap.h lib/base/hash.h \
                      $$(call if_changed,HEAP_FLAGS)
	$(call say,LD,$@)
	@mkdir -p $(@D)
	$(Q)$(HEAP_FLAGS) -o $@ $(HEAP_SOURCES) -ldl
	$(call keep_flags,HEAP_FLAGS)

# The command carries that, and the library that `evr record --capture` loads into them.
$(BUILD)/obj/preload.so: $(BUILD)/libevr.so.$(ABI).$(VERSION)
	$(Q)$(OBJCOPY) --strip-unneeded $< $@
EMBEDDING_FLAGS := '-DEVR_OBJECT_FOLDER="$(BUILD)/obj"'
$(call objects,lib/tools/control/preload.c): private OWN_FLAGS = $(STRICT_WARNINGS) $(EMBEDDING_FLAGS)
$(call objects,lib/tools/control/preload.c): $(BUILD)/obj/heap.so $(BUILD)/obj/preload.so

$(BUILD)/libevr.a: $(LIB_OBJECTS)
$(BUILD)/libevr-bare.a: $(BARE_OBJECTS)
$(BUILD)/obj/tools.a: $(call objects,$(TOOL_SOURCES))

$(BUILD)/evr: $(call objects,cli/main.c) $(BUILD)/obj/tools.a $(BUILD)/libevr.a $(RELINK)
	$(call link,$(CC),$(TOOL_LIBS))

SHARED_LIBRARIES := $(BUILD)/libevr.so $(BUILD)/libevr-bare.so
$(BUILD)/libevr.so.$(ABI).$(VERSION): $(LIB_OBJECTS)
$(BUILD)/libevr.so.$(ABI).$(VERSION): SHARED_LIBS = $(STORE_LIBS)
$(BUILD)/libevr-bare.so.$(ABI).$(VERSION): $(BARE_OBJECTS)

# A session's wrappers and exit handler outlive a dlclose, so the code must too.
SHARED_FLAGS = -shared -Wl,-soname,$*.so.$(ABI),--version-script=$(filter %.map,$^) \
               -Wl,-z,nodelete,-Bsymbolic-functions
$(BUILD)/%.so.$(ABI).$(VERSION): $(BUILD)/generated/%.map $(RELINK)
	$(call link,$(CC) $(SHARED_FLAGS),$(SHARED_LIBS))

$(SHARED_LIBRARIES): %: %.$(ABI).$(VERSION)
	$(Q)ln -sf $(<F) $@.$(ABI) && ln -sf $(<F) $@

$(BUILD)/generated/%.map: packaging/symbols.map $(RELINK)
	@mkdir -p $(@D)
	$(Q)$(CC) -E -P -xc $(if $(findstring bare,$*),-DEVR_BARE) $(if $(SDL_LIBS),,-DEVR_NO_SDL) $< -o $@
