# Each source leaves a stamp, so a second run looks only at those that changed, or whose headers or flags did.
FORMATTED := $(sort $(shell find lib cli viewer samples packaging tests -name '*.[ch]' -o -name '*.[ch]pp'))
# The analyser misreads EnTT's own headers, and a peer's headers, or Windows's, may be absent.
UNTIDIED_PEERS := entt $(filter-out $(BENCH_PEERS),glib lttng)
TIDIED := $(filter-out $(foreach peer,$(UNTIDIED_PEERS),tests/bench/peers/$(peer).%) tests/programs/entt_% %/windows.c, \
                       $(filter %.cpp,$(FORMATTED)) $(filter %.c,$(FORMATTED)))
SCRIPTS := $(wildcard .ci/run scripts/*.sh tests/*/*.sh)

# How many states the analyser may visit in one function. Its own default is 225000.
ANALYZER_NODES ?= $(if $(filter tests/%,$*),1500,4000)

TIDY_FLAGS = $(if $(filter %.cpp,$*),-std=c++17,-std=c11) $(INCLUDES) \
             $(STORE_CFLAGS) $(CJSON_CFLAGS) $(CURSES_CFLAGS) $(VTERM_CFLAGS) $(DW_CFLAGS) \
             $(CMOCKA_CFLAGS) $(SDL_CFLAGS) $(PNG_CFLAGS)
CLANG_WARNINGS = $(if $(filter %.cpp,$*),$(WARNINGS),$(C_WARNINGS)) \
                 $(if $(filter tests/%,$*),,$(STRICT_WARNINGS))
$(BUILD)/tidy/lib/tools/control/preload.c.ok: TIDY_FLAGS += $(EMBEDDING_FLAGS)
$(BUILD)/tidy/tests/bench/peers/glib.c.ok: TIDY_FLAGS += $(call pkg_cflags,gobject-2.0)
$(BUILD)/tidy/tests/bench/peers/lttng.c.ok: CLANG_WARNINGS += -Wno-pedantic

.PHONY: lint lint-format lint-scripts lint-sources format
lint:
	$(Q)scripts/packages.sh require build check lint
	$(Q)$(MAKE) $(PARALLEL) -k QUIET=1 lint-format lint-scripts lint-sources
	@echo 'lint: $(words $(FORMATTED)) C and C++ files and $(words $(SCRIPTS)) scripts are clean'

lint-format:
	$(Q)clang-format --dry-run --Werror $(FORMATTED)

lint-scripts:
	$(Q)shellcheck $(SCRIPTS)

lint-sources: $(patsubst %,$(BUILD)/tidy/%.ok,$(TIDIED))

# clang-tidy reports clang's own warnings too. It drops -MMD, but not what -Wp passes on.
LINT_FLAGS = $(TIDY_FLAGS) $(CLANG_WARNINGS) $(ANALYZER_NODES)
$(BUILD)/tidy/%.ok: % .clang-tidy $$(call if_changed,LINT_FLAGS) | $(GENERATED)
	$(call say,TIDY,$<)
	@mkdir -p $(@D)
	$(Q)clang-tidy --quiet $< -- $(TIDY_FLAGS) $(CLANG_WARNINGS) -fdelayed-template-parsing \
	    -Wp,-dependency-file,$(@:.ok=.d),-MT,$@,-MP \
	    -Xclang -analyzer-config -Xclang max-nodes=$(ANALYZER_NODES) \
	    > $@.log 2>&1 || { cat $@.log; exit 1; }
	@mv $@.log $@
	$(call keep_flags,LINT_FLAGS)

format:
	clang-format -i $(FORMATTED)
