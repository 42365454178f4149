# `make test-windows` cross-compiles evr-bare with mingw-w64, and runs the bus's suites under Wine.
# tests/e2e/windows.py then does the same for a CMake project, with a DLL and a plug-in.
WINDOWS := $(BUILD)/windows
MINGW := x86_64-w64-mingw32
WINDOWS_CMOCKA := $(abspath $(WINDOWS))/cmocka
WINDOWS_CROSS := BUILD=$(WINDOWS) SYSTEM=windows EXE=.exe EMULATOR=wine PKG_CONFIG=false \
                 CC=$(MINGW)-gcc-posix CXX=$(MINGW)-g++-posix AR=$(MINGW)-ar \
                 CMOCKA_CFLAGS='-isystem $(WINDOWS_CMOCKA)/include' CMOCKA_LIBS='-L$(WINDOWS_CMOCKA)/lib -lcmocka'
WINDOWS_RESULTS := $(call results,$(addprefix bare/,$(BARE_NAMES)),$(WINDOWS))
WINDOWS_CMAKE_RESULT := $(call results,tests/e2e/windows,$(BUILD))

# Wine keeps its state in the build folder, and finds the DLLs of cmocka and of the compiler.
mingw_folder_of = $(dir $(realpath $(shell $(MINGW)-g++-posix -print-file-name=$1)))
results-windows: export WINEPREFIX = $(abspath $(WINDOWS))/wine
results-windows: export WINEDEBUG = -all
results-windows: export WINEDLLOVERRIDES = mscoree,mshtml,winemenubuilder.exe=
results-windows: export WINEPATH = $(WINDOWS_CMOCKA)/bin;$(call mingw_folder_of,libstdc++-6.dll);$(call mingw_folder_of,libwinpthread-1.dll)

$(WINDOWS)/cmocka.ok: scripts/windows-cmocka.sh
	$(Q)CC=$(MINGW)-gcc-posix $< $(WINDOWS_CMOCKA)
	@touch $@

.PHONY: test-windows results-windows $(WINDOWS_CMAKE_RESULT)
$(WINDOWS_CMAKE_RESULT):
	$(Q)scripts/count.sh run $@ $(call test_command,tests/e2e/windows)

# The server would otherwise start and stop for each suite. It ends with this recipe, whatever happens.
results-windows: $(WINDOWS)/cmocka.ok
	$(Q)mkdir -p "$$WINEPREFIX" && trap 'wineserver -k' EXIT && trap exit INT TERM && \
	    { wineserver -p && wine wineboot; } >$(WINDOWS)/wine.log 2>&1; \
	    $(MAKE) $(WINDOWS_CROSS) $(WINDOWS_RESULTS) && $(MAKE) $(WINDOWS_CMAKE_RESULT)

test-windows:
	$(Q)scripts/packages.sh install windows
	$(call count,WERROR=1 results-windows,$(WINDOWS_RESULTS) $(WINDOWS_CMAKE_RESULT))
