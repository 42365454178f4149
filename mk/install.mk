# Installing, and the two archives: of the source, and for Debian.
PREFIX ?= /usr/local
prefix = $(PREFIX)
exec_prefix = $(prefix)
bindir = $(exec_prefix)/bin
libdir = $(exec_prefix)/lib
includedir = $(prefix)/include
datadir = $(prefix)/share
mandir = $(datadir)/man
docdir = $(datadir)/doc/evr
zshdir = $(datadir)/zsh/site-functions
LDCONFIG = ldconfig

# The tools and tests reach into the archives in $(BUILD). The installed ones hide all but the API.
SEALED_LIBRARIES := $(BUILD)/sealed/libevr.a $(BUILD)/sealed/libevr-bare.a
$(SEALED_LIBRARIES): %.a: %.o
$(BUILD)/sealed/libevr.o: $(LIB_OBJECTS)
$(BUILD)/sealed/libevr-bare.o: $(BARE_OBJECTS)

# With link-time optimisation, gcc would otherwise leave no machine code for objcopy to work on.
MACHINE_CODE = $(if $(findstring -flto,$(CFLAGS)),$(call if_accepted,-flinker-output=nolto-rel))
$(SEALED_LIBRARIES:.a=.o): $(RELINK)
	@mkdir -p $(@D)
	$(Q)$(CC) $(CFLAGS) $(MACHINE_CODE) -r -nostdlib -Wl,--force-group-allocation -o $@ $(filter %.o,$^)
	$(Q)$(OBJCOPY) --localize-hidden $@

# Man pages and completion, from the commands' own declarations. A cross build sets EMULATOR.
MANUALS := $(BUILD)/manuals/evr.1
$(BUILD)/obj/packaging/%.o: OWN_FLAGS = $(STRICT_WARNINGS)

$(BUILD)/obj/write-manuals: $(call objects,$(call sources,packaging/manuals)) $(BUILD)/obj/tools.a $(BUILD)/libevr.a $(RELINK)
	$(call link,$(CC),$(TOOL_LIBS))

$(MANUALS): $(BUILD)/obj/write-manuals
	$(call say,MAN,$(@D))
	@rm -rf $(@D) && mkdir -p $(@D)
	$(Q)$(EMULATOR) $< $(@D)

.PHONY: docs
docs: $(MANUALS)
	$(Q)cp $(BUILD)/manuals/commands.md docs/

INSTALLED := $(BUILD)/evr $(SHARED_LIBRARIES) $(SEALED_LIBRARIES) $(MANUALS)

# $(call pass,VARIABLES) puts them in a command's environment, whatever characters they hold.
pass = $(foreach name,$1,$(name)=$(call quote,$($(name))))

STATIC_STORE_LIBS = $(call pkg_libs,--static sqlite3 libzstd)

.PHONY: install uninstall dist deb
install: $(INSTALLED)
install uninstall:
	$(Q)$(call pass,BUILD VERSION ABI STORE_LIBS STATIC_STORE_LIBS LDCONFIG DESTDIR prefix bindir \
	                libdir includedir datadir mandir docdir zshdir) scripts/install.sh $@

dist:
	$(Q)scripts/dist.sh $(BUILD) $(VERSION)

DEB_ROOT = $(BUILD)/deb/debian/evr
deb: $(INSTALLED)
	@rm -rf $(BUILD)/deb
	$(Q)$(MAKE) install QUIET=1 DESTDIR=$(DEB_ROOT) prefix=/usr zshdir=/usr/share/zsh/vendor-completions \
	    libdir=/usr/lib/$$(dpkg-architecture -qDEB_HOST_MULTIARCH)
	$(Q)scripts/deb.sh $(BUILD) $(VERSION) $(ABI)
