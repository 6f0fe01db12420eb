TEST_PACKAGES += clang-format clang-tidy black flake8 mypy shellcheck

# `make lint LINT=server/model` checks only those folders.
LINT := $(wildcard client protocol server viewer tests docs .ci)
lint_files = $(shell find $(LINT) -type f \( $1 \))
LINT_CODE := $(call lint_files,-name '*.[ch]' -o -name '*.[ch]pp')
LINT_PYTHON := $(call lint_files,-name '*.py')
LINT_TYPED := $(filter tests/bench/% tests/lint/% docs/%,$(LINT_PYTHON))
LINT_SHELL := $(call lint_files,-path '.ci/*' -o -name '*.sh' -o -name '*.bash')
LINT_STAMPS := $(patsubst %,$(BUILD)/lint/%.ok,$(filter %.c %.cpp,$(LINT_CODE)))

.PHONY: lint lint-style lint-structure lint-warnings lint-tidy format
lint: lint-style lint-structure lint-warnings lint-tidy

lint-style:
	@$(if $(LINT_CODE),clang-format --dry-run --Werror $(LINT_CODE))
	@$(if $(LINT_PYTHON),$(PYTHON) -m black -q -l 100 --check --diff $(LINT_PYTHON))
	@$(if $(LINT_PYTHON),$(PYTHON) -m flake8 $(LINT_PYTHON))
	@$(if $(LINT_TYPED),MYPYPATH=tests $(PYTHON) -m mypy --strict --allow-untyped-calls --follow-imports=silent \
		--ignore-missing-imports --explicit-package-bases --cache-dir=$(BUILD)/mypy $(LINT_TYPED))
	@$(if $(LINT_SHELL),shellcheck $(LINT_SHELL))

PRODUCT_SOURCES := $(shell find protocol client server viewer -name include -prune -o -name '*.[ch]' -print)
lint-structure: $(patsubst %.c,$(BUILD)/obj/%.o,$(filter %.c,$(PRODUCT_SOURCES)))
	@$(PYTHON) tests/lint/structure.py $(BUILD)/obj $(PRODUCT_SOURCES)

lint-warnings:
	@$(MAKE) --no-print-directory BUILD=$(BUILD)/strict WERROR=-Werror all

lint-tidy: $(LINT_STAMPS)

# The analyzer gives up on a function after so many steps. Those that need more seldom end at all,
# and it takes the branches that it has not seen first. Huge pages save it a sixth of its time.
TIDY_STEPS ?= 50000
TIDY = GLIBC_TUNABLES=glibc.malloc.hugetlb=1 clang-tidy --quiet \
	$(addprefix --extra-arg=,-Xclang -analyzer-config -Xclang max-nodes=$(TIDY_STEPS))

CXX_STANDARD := c++11
$(BUILD)/lint/%/coroutines.cpp.ok: CXX_STANDARD := c++20
$(BUILD)/lint/%/locks_std.cpp.ok: CXX_STANDARD := c++14
$(BUILD)/lint/%/heap_new.cpp.ok: CXX_STANDARD := c++17 -fsized-deallocation

$(BUILD)/lint/%.ok: % .clang-tidy
	$(call step,TIDY) $(TIDY) $< -- -std=$(if $(filter %.c,$<),c11,$(CXX_STANDARD)) $(SOURCE_FLAGS) \
		-Wp,-dependency-file,$@.d,-MT,$@,-MP >$@.log 2>&1 && \
		echo '$(abspath $<):' >>$@.d && touch $@ || { cat $@.log; false; }
-include $(LINT_STAMPS:=.d)

format:
	@$(if $(LINT_CODE),clang-format -i $(LINT_CODE))
	@$(if $(LINT_PYTHON),$(PYTHON) -m black -q -l 100 $(LINT_PYTHON))
