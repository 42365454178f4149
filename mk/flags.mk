# Rebuilding when flags change. A rule keeps the flags that it ran with in a file beside its target.
# Its prerequisites are expanded a second time, once the target's own variables are known, and gain
# FORCE if the flags now differ from that file. Only recipes write, so -n and -q change nothing.
.SECONDEXPANSION:
.PHONY: FORCE

# $(call quote,TEXT) is one word for the shell, whatever characters it holds.
quote = '$(subst ','\'',$1)'
same = $(and $(findstring <$1>,<$2>),$(findstring <$2>,<$1>))

# Each takes the name of the variable that holds the flags.
if_changed = $(if $(call same,$(file <$@.flags),$($1)),,FORCE)
keep_flags = @printf %s $(call quote,$($1)) > $@.flags

# `sudo make install` has lost the flags of the build that it is meant to install.
ifeq ($(MAKECMDGOALS),install)
if_changed =
endif
