# Each folder's build.mk adds its own programs, tests and packages to the lists below.

VERSION := 0.2.0
BUILD ?= build
CFLAGS ?= -O2 -g
CXXFLAGS ?= $(CFLAGS)
PKG_CONFIG ?= pkg-config
OBJCOPY ?= $(shell $(CC) -print-prog-name=objcopy)
# Debian's modules are for this one, whichever python3 comes first on the PATH.
PYTHON ?= /usr/bin/python3

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:
.SUFFIXES:
ifeq ($(MAKELEVEL),0)
MAKEFLAGS += -j$(shell nproc)
endif

# `deps` and `clean` change what the goals after them find, so each goal gets a make of its own.
ifneq ($(and $(filter clean deps%,$(MAKECMDGOALS)),$(word 2,$(MAKECMDGOALS))),)
.PHONY: $(MAKECMDGOALS) each-goal
$(sort $(MAKECMDGOALS)): each-goal
	@:
each-goal:
	@for goal in $(MAKECMDGOALS); do $(MAKE) --no-print-directory $$goal || exit; done
else

# apt does one thing at a time.
ifneq ($(filter deps%,$(MAKECMDGOALS)),)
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

compile = $(call step,CC) $(CC) -std=c11 $(SOURCE_FLAGS) $(WARNINGS) $(WERROR) $(CODE_FLAGS) $(CFLAGS) \
	$(SIZE_FLAGS) -MMD -MP -c $< -o $@

$(BUILD)/obj/%.o: %.c
	$(compile)

# Internal archives: a program takes from them only the objects that it uses.
$(BUILD)/obj/%.a:
	$(call step,AR) rm -f $@ && $(AR) rcs $@ $^

# Debian packages. Of `one|other`, the first that the system offers is taken.
BUILD_PACKAGES := build-essential pkg-config
TEST_PACKAGES :=
PRODUCTS :=
TEST_PRODUCTS :=

# Ahead of what the folders add to `deps`, which may use these packages.
deps: deps-packages

include protocol/build.mk
-include $(wildcard client/build.mk client/addon.mk client/*/build.mk server/*/build.mk viewer/*/build.mk)
-include $(wildcard docs/build.mk docs/examples/build.mk docs/examples/*/build.mk)
-include $(wildcard tests/build.mk tests/lint.mk)
-include $(wildcard tests/*/build.mk)
-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)

quote = '$(subst ','\'',$1)'

.PHONY: all client deps deps-packages deps-build clean dist install install-client uninstall
all: $(PRODUCTS)

client: $(BUILD)/lib/libiprof.a $(BUILD)/lib/libiprof.so

deps-packages:
	@.ci/install-packages $(foreach p,$(sort $(BUILD_PACKAGES) $(TEST_PACKAGES)),'$p')

deps-build:
	@.ci/install-packages $(foreach p,$(sort $(BUILD_PACKAGES)),'$p')

clean:
	rm -rf $(BUILD)

# A checkout gives the files that git tracks. An unpacked tarball gives its own again.
TARBALL := $(BUILD)/iprof-$(VERSION).tar.gz
LIST_SOURCES = $(if $(wildcard .git),git ls-files -z,\
	find * .[!.]* \( -path '$(BUILD)' -o -name build -o -name __pycache__ \) -prune -o -type f -print0)

dist:
	@mkdir -p $(BUILD) && $(LIST_SOURCES) >$(TARBALL).list
	@LC_ALL=C sort -z $(TARBALL).list | tar -czf $(TARBALL) --owner=0 --group=0 --numeric-owner \
		--mode=u+w,go-w,a+rX --transform='s,^,iprof-$(VERSION)/,S' --null -T -
	@rm $(TARBALL).list && echo $(TARBALL)

# Installation. A relative PREFIX starts from this folder, and the others from PREFIX.
PREFIX ?= /usr/local
BINDIR = bin
LIBDIR = lib
INCLUDEDIR = include
DATADIR = share
MANDIR = $(datadir)/man

absolute = $(if $(filter /%,$(firstword $1)),$1,$2/$1)
prefix = $(call absolute,$(patsubst ~/%,$(HOME)/%,$(PREFIX)),$(CURDIR))
bindir = $(call absolute,$(BINDIR),$(prefix))
libdir = $(call absolute,$(LIBDIR),$(prefix))
includedir = $(call absolute,$(INCLUDEDIR),$(prefix))
datadir = $(call absolute,$(DATADIR),$(prefix))
mandir = $(call absolute,$(MANDIR),$(prefix))

# What pkg-config adds so that a program finds the libraries when it runs. `RPATH=` leaves it out.
comma := ,
RPATH = $(if $(filter /usr,$(prefix)),,-Wl$(comma)-rpath$(comma)$${libdir})

space := $() $()
define newline


endef
substitution = -e $(call quote,s|@$1@|$(subst |,\|,$(subst &,\&,$(subst \,\\,$2)))|g)
# pkg-config moves what is under ${prefix} along with it, and splits at spaces that are not escaped.
pc_path = $(subst $(space),\ ,$(subst ^,,$(subst ^$(prefix)/,$${prefix}/,^$1)))
SUBSTITUTIONS = $(foreach name,VERSION SOVERSION RPATH ONDEMAND_GCC ONDEMAND_CLANG ONDEMAND_LINK,\
		$(call substitution,$(name),$(strip $($(name))))) \
	$(foreach name,prefix libdir includedir,$(call substitution,$(name),$(call pc_path,$($(name))))) \
	$(call substitution,libdir_to_includedir,$(shell \
		realpath -ms --relative-to=$(call quote,$(libdir)) $(call quote,$(includedir))))

# $(call put,HOW,FROM,TO) installs one file, or under `uninstall` removes it.
put = @$(if $(filter uninstall,$@),rm -f $(call staged,$3),$(if $(V),set -x;,\
	echo '  INSTALL' $(call staged,$3) &&) $(call put_$1,$2,$(call staged,$3)))$(newline)
staged = $(call quote,$(DESTDIR)$1)
put_data = install -D -m 644 $1 $2
put_program = install -D -m 755 $1 $2
put_link = ln -sf $1 $2
put_template = install -D -m 644 $1 $2 && sed -i $(SUBSTITUTIONS) $2
put_all = $(foreach file,$2,$(call put,$1,$(file),$3/$(notdir $(file:.in=))))

define put_shared
$(call put_all,program,$(BUILD)/lib/$1.$(VERSION),$(libdir))
$(call put,link,$1.$(VERSION),$(libdir)/$1.$(SOVERSION))
$(call put,link,$1.$(SOVERSION),$(libdir)/$1)
endef

# $(call put_library,NAME,FOLDER)
define put_library
$(call put_all,data,$(BUILD)/lib/lib$1.a,$(libdir))
$(if $(filter %/lib$1.so,$(PRODUCTS)),$(call put_shared,lib$1.so))
$(call put_all,data,$(wildcard $2/include/iprof/*.h $2/include/iprof/*.hpp),$(includedir)/iprof)
$(call put_all,template,$2/$1.pc.in,$(libdir)/pkgconfig)
$(call put_all,template,$(wildcard $2/*.cmake.in),$(libdir)/cmake/iprof)
endef

define put_client
$(call put_library,iprof,client)
$(call put_all,data,$(wildcard docs/man/*.3),$(mandir)/man3)
endef

COMMANDS := iprof-server iprof-top iprof-report
COMPLETIONS = $(datadir)/bash-completion/completions
define put_everything
$(put_client)
$(call put_library,iprof-auto,client/auto)
$(put_ondemand)
$(put_tracy_headers)
$(call put_library,iprof-local,server/local)
$(foreach name,$(ADDONS),$(call put_library,iprof-$(name),client/$(name))$(newline))
$(call put_all,program,$(COMMANDS:%=$(BUILD)/bin/%) $(DEMO),$(bindir))
$(call put_all,data,$(wildcard docs/man/*.1),$(mandir)/man1)
$(foreach command,$(COMMANDS),$(call put,data,docs/completion/iprof.bash,$(COMPLETIONS)/$(command)))
endef

# The loader knows /usr/local/lib only through its cache.
refresh_loader = $(if $(DESTDIR),,$(if $(filter /usr /usr/local,$(prefix)),\
	@[ "$$(id -u)" != 0 ] || /sbin/ldconfig))

install: all
	$(put_everything)
	$(refresh_loader)

install-client: client
	$(put_client)
	$(refresh_loader)

uninstall:
	$(put_everything)
	@for own in $(foreach folder,iprof iprof-tracy/common iprof-tracy/tracy iprof-tracy,\
		$(call staged,$(includedir)/$(folder))) $(call staged,$(libdir)/cmake/iprof); do \
		[ ! -d "$$own" ] || rmdir --ignore-fail-on-non-empty "$$own"; done
	$(refresh_loader)

endif
