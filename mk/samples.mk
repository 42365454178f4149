# Each folder in samples/ is one program. samples/sdl is built only where SDL2 is installed.
SAMPLE_SOURCES := $(filter-out $(if $(SDL_LIBS),,samples/sdl/%),$(wildcard samples/*/*.c samples/*/*.cpp))
SAMPLE_FOLDERS := $(patsubst %/,%,$(sort $(dir $(SAMPLE_SOURCES))))
SAMPLES := $(addprefix $(BUILD)/,$(SAMPLE_FOLDERS))

SAMPLE_FLAGS := $(STRICT_WARNINGS) -ffp-contract=off
$(BUILD)/obj/samples/%.o: OWN_FLAGS = $(SAMPLE_FLAGS)
$(BUILD)/obj/samples/breakout/%.o: OWN_FLAGS = $(SAMPLE_FLAGS) $(CURSES_CFLAGS)
$(BUILD)/obj/samples/sdl/%.o: OWN_FLAGS = $(SAMPLE_FLAGS) $(SDL_CFLAGS)
$(BUILD)/samples/breakout: SAMPLE_LIBS = $(CURSES_LIBS)
$(BUILD)/samples/sdl: SAMPLE_LIBS = $(SDL_LIBS)

$(foreach folder,$(SAMPLE_FOLDERS),$(eval $(BUILD)/$(folder): $(call objects,$(filter $(folder)/%,$(SAMPLE_SOURCES)))))

$(SAMPLES): $(BUILD)/%: $(BUILD)/libevr.a $(RELINK)
	$(call link,$(if $(wildcard $*/*.cpp),$(CXX),$(CC)),$(STORE_LIBS) $(SAMPLE_LIBS))
