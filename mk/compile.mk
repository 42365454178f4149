# Flags and the rules that turn sources into objects.
pkg_cflags = $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $1 2>/dev/null))
pkg_libs = $(shell $(PKG_CONFIG) --libs $1 2>/dev/null)
if_accepted = $(shell $(CC) $1 -E - </dev/null >/dev/null 2>&1 && echo $1)
objects = $(patsubst %,$(BUILD)/obj/%.o,$(basename $1))
say = $(if $(QUIET),,@printf '  %-5s %s\n' $1 $2)
Q := $(if $(V),,@)

STORE_CFLAGS := $(call pkg_cflags,sqlite3 libzstd)
STORE_LIBS := $(call pkg_libs,sqlite3 libzstd)
CJSON_CFLAGS := $(call pkg_cflags,libcjson)
CJSON_LIBS := $(call pkg_libs,libcjson)
CURSES_CFLAGS := $(call pkg_cflags,ncursesw)
CURSES_LIBS := $(call pkg_libs,ncursesw)
VTERM_CFLAGS := $(call pkg_cflags,vterm)
VTERM_LIBS := $(call pkg_libs,vterm)
DW_CFLAGS := $(call pkg_cflags,libdw)
DW_LIBS := $(call pkg_libs,libdw)
CMOCKA_CFLAGS := $(call pkg_cflags,cmocka)
CMOCKA_LIBS := $(call pkg_libs,cmocka)
UV_CFLAGS := $(call pkg_cflags,libuv)
UV_LIBS := $(call pkg_libs,libuv)
PNG_CFLAGS := $(call pkg_cflags,libpng)
PNG_LIBS := $(call pkg_libs,libpng)
# All that is for SDL is built only where both of these are installed. libevr takes only their headers.
SDL_CFLAGS := $(call pkg_cflags,sdl2)
SDL_LIBS := $(if $(SDL_CFLAGS),$(call pkg_libs,sdl2))
MIXER_LIBS := $(call pkg_libs,SDL2_mixer)

# WERROR=1 is for CI. SANITIZE is a list for -fsanitize, and also turns on EVR_ASSERT.
WARNINGS := -Wall -Wextra -Wpedantic -Wshadow -Wformat=2 -Wvla $(if $(WERROR),-Werror)
C_WARNINGS := $(WARNINGS) -Wstrict-prototypes -Wmissing-prototypes -Wwrite-strings
STRICT_WARNINGS := -Wconversion -Wsign-conversion -Wcast-qual
SANITIZE_FLAGS := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all -fno-omit-frame-pointer \
                                  -DEVR_ASSERTIONS)

INCLUDES := -D_GNU_SOURCE -Ilib -I. -I$(BUILD)/generated
COMPILE_C = $(CC) -std=c11 $(INCLUDES) $(C_WARNINGS) $(OWN_FLAGS) $(SANITIZE_FLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP
COMPILE_CXX = $(CXX) -std=c++17 $(INCLUDES) $(WARNINGS) $(OWN_FLAGS) $(SANITIZE_FLAGS) $(CPPFLAGS) $(CXXFLAGS) -MMD -MP

# Whatever is linked depends on $(RELINK). It stands for the flags that only links use: those below,
# and those that the makefiles spell out. The others reach a link through its objects.
RELINK := $(BUILD)/obj/relink
LINK_FLAGS = $(LDFLAGS) $(TOOL_LIBS) $(CMOCKA_LIBS) $(SDL_LIBS)
$(RELINK): $(wildcard mk/*.mk) $$(call if_changed,LINK_FLAGS)
	@mkdir -p $(@D) && touch $@
	$(call keep_flags,LINK_FLAGS)

# $(call link,DRIVER,LIBRARIES) links a rule's objects and archives.
define link
$(call say,LD,$@)
@mkdir -p $(@D)
$(Q)$1 $(SANITIZE_FLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.o,$^) $(filter %.a,$^) $2 -pthread
endef

# Names all that is missing, once, before the compiler can complain of it. evr-bare needs none of it.
$(BUILD)/obj/packages.ok: scripts/packages.txt $(wildcard scripts/oldest.c)
	$(Q)CC='$(CC)' PKG_CONFIG='$(PKG_CONFIG)' scripts/packages.sh require build
	$(Q)$(if $(filter %.c,$^),$(CC) $(STORE_CFLAGS) $(CPPFLAGS) $(CFLAGS) -fsyntax-only $(filter %.c,$^))
	@mkdir -p $(@D) && touch $@

# $(call compile,LABEL,VARIABLE) compiles a rule's source with the command in that variable.
define compile
$(call say,$1,'$<$(if $(filter $(BUILD)/obj/bare/%,$@), (bare))')
@mkdir -p $(@D) && rm -f $@.flags
$(Q)$($2) -c $< -o $@
$(call keep_flags,$2)
endef

$(BUILD)/obj/%.o: %.c $$(call if_changed,COMPILE_C) | $(BUILD)/obj/packages.ok
	$(call compile,CC,COMPILE_C)

$(BUILD)/obj/%.o: %.cpp $$(call if_changed,COMPILE_CXX) | $(BUILD)/obj/packages.ok
	$(call compile,CXX,COMPILE_CXX)

$(BUILD)/obj/bare/%.o: INCLUDES += -DEVR_BARE

$(BUILD)/obj/bare/%.o: %.c $$(call if_changed,COMPILE_C)
	$(call compile,CC,COMPILE_C)

$(BUILD)/obj/bare/%.o: %.cpp $$(call if_changed,COMPILE_CXX)
	$(call compile,CXX,COMPILE_CXX)

$(BUILD)/%.a:
	$(call say,AR,$@)
	@mkdir -p $(@D)
	$(Q)rm -f $@ && $(AR) qcs $@ $^

# Writes a rule's source as a list of bytes, for a C array's initialiser.
define embed
$(call say,EMBED,$<)
@mkdir -p $(@D)
$(Q)od -An -v -tx1 $< | sed 's/ \(..\)/0x\1,/g' > $@
endef

$(BUILD)/generated/%.inc: schemas/%
	$(embed)
