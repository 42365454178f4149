# `make soak` repeats the random kills and the random programs of `make test` many more times.
KILLS ?= 1000
WALKS ?= 200

.PHONY: soak
soak: all $(BUILD)/tests/programs/doomed $(BUILD)/tests/programs/wanderer
	$(Q)cd tests/e2e && KILLS=$(KILLS) BUILD=$(abspath $(BUILD)) $(PYTHON) -B -m unittest test_survival.RandomKills
	$(Q)cd tests/e2e && WALKS=$(WALKS) BUILD=$(abspath $(BUILD)) $(PYTHON) -B -m unittest test_mutations.Mutations
