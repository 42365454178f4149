# Each check leaves a stamp, so a second run looks only at the sources that changed.
FORMATTED := $(sort $(shell find lib cli viewer samples tests -name '*.[ch]' -o -name '*.cpp'))
# The analyser misreads EnTT's own headers, and a peer's headers may be absent.
UNTIDIED_PEERS := entt $(filter-out $(BENCH_PEERS),glib lttng)
TIDIED := $(filter-out $(foreach peer,$(UNTIDIED_PEERS),tests/bench/peers/$(peer).%),$(filter %.c %.cpp,$(FORMATTED)))
SCRIPTS := $(wildcard .ci/run scripts/*.sh tests/*/*.sh)
TIDY_FLAGS = $(INCLUDES) $(SQLITE_CFLAGS) $(CJSON_CFLAGS) $(CURSES_CFLAGS) $(CMOCKA_CFLAGS)

.PHONY: lint lint-format lint-scripts format
lint: lint-format lint-scripts $(patsubst %,$(BUILD)/tidy/%.ok,$(TIDIED))

$(BUILD)/tidy/tests/bench/peers/glib.c.ok: TIDY_FLAGS += $(call pkg_cflags,gobject-2.0)

lint-format:
	$(Q)clang-format --dry-run --Werror $(FORMATTED)

lint-scripts:
	$(Q)shellcheck $(SCRIPTS)

$(BUILD)/tidy/%.ok: % .clang-tidy | $(GENERATED)
	$(call say,TIDY,$<)
	@mkdir -p $(@D)
	$(Q)clang-tidy --quiet $< -- $(if $(filter %.cpp,$<),-std=c++17,-std=c11) $(TIDY_FLAGS) \
	    > $@.log 2>&1 || { cat $@.log; exit 1; }
	@mv $@.log $@

format:
	clang-format -i $(FORMATTED)
