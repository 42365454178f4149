# The two libraries and the command.
sources = $(sort $(wildcard $(addsuffix /*.c,$1)))

BARE_SOURCES := $(call sources,lib/base lib/describe lib/bus)
LIB_SOURCES := $(BARE_SOURCES) $(call sources,lib/platform lib/store lib/store/* lib/record lib/replay lib/session)
TOOL_SOURCES := $(call sources,lib/inspect lib/launch viewer viewer/* cli/*) \
                $(filter-out cli/main.c,$(call sources,cli))
GENERATED := $(patsubst schemas/%,$(BUILD)/generated/%.inc,$(wildcard schemas/*.sql))

LIB_OBJECTS := $(call objects,$(LIB_SOURCES))
BARE_OBJECTS := $(call objects,$(addprefix bare/,$(BARE_SOURCES)))
TOOL_LIBS := $(SQLITE_LIBS) $(CJSON_LIBS) $(CURSES_LIBS) -lm
LIBRARIES := $(BUILD)/libevr.a $(BUILD)/libevr-bare.a

# -fexceptions lets the bus clean up when a C++ handler throws through it.
LIBRARY_FLAGS := $(STRICT_WARNINGS) -fPIC -fvisibility=hidden -fexceptions
$(BUILD)/obj/lib/%.o: OWN_FLAGS = $(LIBRARY_FLAGS) $(SQLITE_CFLAGS)
$(BUILD)/obj/bare/lib/%.o: OWN_FLAGS = $(LIBRARY_FLAGS)
$(BUILD)/obj/cli/%.o: OWN_FLAGS = $(STRICT_WARNINGS) $(CJSON_CFLAGS)
$(BUILD)/obj/viewer/%.o: OWN_FLAGS = $(STRICT_WARNINGS) $(CURSES_CFLAGS)
$(call objects,$(call sources,lib/store)): | $(GENERATED)

$(BUILD)/libevr.a: $(LIB_OBJECTS)
$(BUILD)/libevr-bare.a: $(BARE_OBJECTS)
$(BUILD)/obj/tools.a: $(call objects,$(TOOL_SOURCES))

$(BUILD)/evr: $(call objects,cli/main.c) $(BUILD)/obj/tools.a $(BUILD)/libevr.a
	$(call link,$(CC),$(TOOL_LIBS))
