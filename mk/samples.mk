# Each folder in samples/ is one program.
SAMPLE_NAMES := $(notdir $(patsubst %/,%,$(sort $(dir $(wildcard samples/*/*.c)))))
SAMPLES := $(addprefix $(BUILD)/samples/,$(SAMPLE_NAMES))

$(BUILD)/obj/samples/%.o: OWN_FLAGS = $(STRICT_WARNINGS) -ffp-contract=off
$(BUILD)/obj/samples/breakout/%.o: OWN_FLAGS = $(STRICT_WARNINGS) -ffp-contract=off $(CURSES_CFLAGS)
$(BUILD)/samples/breakout: SAMPLE_LIBS = $(CURSES_LIBS)

$(foreach name,$(SAMPLE_NAMES),$(eval $(BUILD)/samples/$(name): $(call objects,$(call sources,samples/$(name)))))

$(SAMPLES): $(BUILD)/libevr.a
	$(call link,$(CC),$(SQLITE_LIBS) $(SAMPLE_LIBS))
