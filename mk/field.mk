# `make field` plays Debian's games under capture and replays them. It installs those that are missing.
GAMES ?=
PLAY_SECONDS ?= 60

.PHONY: field
field: $(BUILD)/evr
	$(Q)$(PYTHON) -B tests/field/field.py $< --seconds $(PLAY_SECONDS) --games $(GAMES)
