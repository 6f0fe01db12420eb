# Each folder's build.mk adds its own programs, tests and packages to the lists below.

VERSION := 0.1.0
BUILD ?= build
PREFIX ?= /usr/local
CFLAGS ?= -O2 -g
CXXFLAGS ?= $(CFLAGS)
PKG_CONFIG ?= pkg-config
OBJCOPY ?= objcopy
# Debian's modules are for this one, whichever python3 comes first on the PATH.
PYTHON ?= /usr/bin/python3

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:
.SUFFIXES:
ifeq ($(MAKELEVEL)$(filter clean deps%,$(MAKECMDGOALS)),0)
MAKEFLAGS += -j$(shell nproc)
endif
ifneq ($(filter clean deps%,$(MAKECMDGOALS)),)
.NOTPARALLEL:
endif

# $(call library,NAME,MODULES) defines NAME_CFLAGS and NAME_LIBS from the first of MODULES that is
# installed. pkg-config is asked once, when a recipe needs it, which is after `deps` has run.
first_module = $(or $(firstword $(foreach m,$1,$(shell $(PKG_CONFIG) --exists $m && echo $m))),\
	$(error $(firstword $1) is not installed: run `make deps`))
define library
$1_CFLAGS = $$(eval $1_CFLAGS := $$(patsubst -I%,-isystem %,$$(filter-out -D_%,\
	$$(shell $$(PKG_CONFIG) --cflags $$(call first_module,$2)))))$$($1_CFLAGS)
$1_LIBS = $$(eval $1_LIBS := $$(shell $$(PKG_CONFIG) --libs $$(call first_module,$2)))$$($1_LIBS)
endef

WARNINGS := -Wall -Wextra -Wshadow -Wpedantic -Wconversion -Wformat=2 -Wundef -Wvla \
	-Wcast-align -Wstrict-prototypes -Wmissing-prototypes
INCLUDES := -I. -Iclient/include
DEFINES := -D_GNU_SOURCE -DIPROF_RELEASE='"$(VERSION)"'
# PART_CFLAGS is what the objects of one folder add, such as a library's headers.
SOURCE_FLAGS = $(INCLUDES) $(DEFINES) $(MSGPACK_CFLAGS) $(PART_CFLAGS) $(CPPFLAGS)
CODE_FLAGS := -pthread -fPIC -fvisibility=hidden -ffunction-sections -fdata-sections
LINK = $(CC) $(CFLAGS) -pthread -Wl,--gc-sections -Wl,--as-needed $(LDFLAGS)

# $(call objects,FOLDERS): the objects of all C files in those folders.
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard $(addsuffix /*.c,$1)))

# `make V=1` shows the commands themselves.
step = $(if $(V),,@echo '  $1 $(@:$(BUILD)/%=%)' && )mkdir -p $(@D) &&

$(BUILD)/obj/%.o: %.c
	$(call step,CC) $(CC) -std=c11 $(SOURCE_FLAGS) $(WARNINGS) $(WERROR) $(CODE_FLAGS) $(CFLAGS) \
		-MMD -MP -c $< -o $@

# Internal archives: a program takes from them only the objects that it uses.
$(BUILD)/obj/%.a:
	$(call step,AR) rm -f $@ && $(AR) rcs $@ $^

BUILD_PACKAGES := build-essential pkg-config
TEST_PACKAGES :=
PRODUCTS :=
TEST_PRODUCTS :=

include protocol/build.mk
-include $(wildcard client/build.mk client/*/build.mk server/*/build.mk viewer/*/build.mk)
-include $(wildcard docs/build.mk docs/examples/build.mk docs/examples/*/build.mk)
include tests/build.mk tests/lint.mk
-include $(wildcard tests/*/build.mk)
-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)

.PHONY: all deps deps-build clean
all: $(PRODUCTS)

deps:
	@.ci/install-packages $(sort $(BUILD_PACKAGES) $(TEST_PACKAGES))

deps-build:
	@.ci/install-packages $(sort $(BUILD_PACKAGES))

clean:
	rm -rf $(BUILD)
