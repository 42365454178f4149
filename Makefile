# Everything is written under $(BUILD). CC, CXX, CFLAGS, CXXFLAGS, CPPFLAGS and LDFLAGS are yours.
BUILD ?= build
CFLAGS ?= -O2 -g
CXXFLAGS ?= $(CFLAGS)
PKG_CONFIG ?= pkg-config

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:
MAKEFLAGS += --no-builtin-rules

include mk/compile.mk
include mk/product.mk
include mk/samples.mk
include mk/tests.mk
include mk/bench.mk
include mk/soak.mk
include mk/lint.mk

.PHONY: all clean
all: $(LIBRARIES) $(BUILD)/evr $(SAMPLES)

clean:
	rm -rf $(BUILD)

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
