# `make fuzz` runs each of FUZZ_TARGETS under libFuzzer, ASan and UBSan for FUZZ_SECONDS, in a build of
# its own. Corpora stay in $(BUILD)/fuzz/corpus between runs, and a finding goes to $(BUILD)/fuzz/found.
FUZZ_TARGETS ?= ring rows values text filter
FUZZ_SECONDS ?= 60
FUZZ_CC ?= clang
FUZZ_BUILD := $(BUILD)/fuzz
FUZZ_OPTIONS := -max_total_time=$(FUZZ_SECONDS) -timeout=20 -rss_limit_mb=1024 -malloc_limit_mb=300 \
                -verbosity=0 -print_final_stats=1

SPECIMEN := $(call objects,tests/fixtures/format1/specimen.c)
$(BUILD)/tests/programs/specimen $(filter $(BUILD)/tests/fuzz/%,$(SUITES)): $(SPECIMEN)
$(BUILD)/tests/programs/forge: $(call objects,tests/fuzz/forge.c)

$(BUILD)/fuzzer: $(call objects,$(filter-out %_test.c,$(call sources,tests/fuzz tests/fuzz/driver))) \
                 $(SPECIMEN) $(BUILD)/obj/tests/support.a $(BUILD)/obj/tools.a $(BUILD)/libevr.a $(RELINK)
	$(call link,$(CC) -fsanitize=fuzzer,$(CMOCKA_LIBS) $(TOOL_LIBS))

.PHONY: fuzz fuzzer
fuzzer:
	$(Q)$(MAKE) --no-print-directory BUILD=$(FUZZ_BUILD) CC=$(FUZZ_CC) CFLAGS='-O1 -g' \
	    SANITIZE=address,undefined,fuzzer-no-link $(FUZZ_BUILD)/fuzzer

fuzz: fuzzer
	$(Q)set -e; for target in $(FUZZ_TARGETS); do \
	    echo "  FUZZ  $$target"; \
	    mkdir -p $(FUZZ_BUILD)/corpus/$$target $(FUZZ_BUILD)/found; \
	    ASAN_OPTIONS=malloc_context_size=2:quarantine_size_mb=16 UBSAN_OPTIONS=print_stacktrace=1 \
	    $(FUZZ_BUILD)/fuzzer --target=$$target --seed-into=$(FUZZ_BUILD)/corpus/$$target $(FUZZ_OPTIONS) \
	        -artifact_prefix=$(FUZZ_BUILD)/found/$$target- $(FUZZ_BUILD)/corpus/$$target; \
	done
