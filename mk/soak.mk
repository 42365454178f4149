# `make soak` repeats the random kills of `make test` many more times.
KILLS ?= 1000

.PHONY: soak
soak: all $(BUILD)/tests/programs/doomed
	$(Q)cd tests/e2e && KILLS=$(KILLS) BUILD=$(abspath $(BUILD)) $(PYTHON) -B -m unittest test_survival.RandomKills
