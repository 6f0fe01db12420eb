TEST_PACKAGES += libcmocka-dev valgrind tmux python3-pytest python3-pytest-xdist python3-msgpack
$(eval $(call library,CMOCKA,cmocka))

# tests/unit/AREA/test_NAME.c is a program. It is linked with the other C files of its folder, and
# with the archives that AREA_UNIT_ARCHIVES names and the libraries in AREA_UNIT_LIBS.
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*/test_*.c))
unit_area = $(notdir $(patsubst %/,%,$(dir $1)))
unit_helpers = $(foreach o,$(call objects,tests/unit/$1),$(if $(filter test_%,$(notdir $o)),,$o))

# Tests write messages with only their first fields, as an older program sends them.
$(BUILD)/obj/tests/%: WARNINGS := -Wall -Wextra -Wno-missing-field-initializers
$(BUILD)/obj/tests/unit/% $(BUILD)/lint/tests/unit/%: PART_CFLAGS += $(CMOCKA_CFLAGS)

.SECONDEXPANSION:
$(UNIT_TESTS): $(BUILD)/%: $(BUILD)/obj/%.o $$(call unit_helpers,$$(call unit_area,$$*)) \
		$$($$(call unit_area,$$*)_UNIT_ARCHIVES) $(PROTOCOL)
	$(call step,LD) $(LINK) $^ $($(call unit_area,$*)_UNIT_LIBS) $(CMOCKA_LIBS) -lm -o $@

# Without cached bytecode, every worker of every run takes two seconds to load the tests.
PYTEST = PYTHONDONTWRITEBYTECODE= IPROF_BUILD=$(abspath $(BUILD)) CC='$(CC)' CXX='$(CXX)' TEST_CFLAGS='$(TEST_CFLAGS)' \
	$(PYTHON) -m pytest -c tests/pytest.ini -q

# More than there are cores, as these tests mostly wait.
TEST_JOBS ?= 4

.PHONY: test test-programs e2e-programs test-unit test-e2e
e2e-programs: all $$(TEST_PRODUCTS)
test-programs: e2e-programs $(UNIT_TESTS)

test: test-unit
	@$(MAKE) --no-print-directory test-e2e

test-unit: $(UNIT_TESTS)
	@for test in $^; do $$test || { echo "$$test failed"; exit 1; }; done

test-e2e: e2e-programs
	$(PYTEST) -n $(TEST_JOBS) tests/e2e $(PYTEST_FLAGS)

# It sets the client's clock, and so reaches inside that.
TEST_PRODUCTS += $(BUILD)/tests/tasks
$(BUILD)/tests/tasks: $(BUILD)/obj/tests/e2e/programs/tasks.o $(BUILD)/obj/client.a $(PROTOCOL)
	$(call step,LD) $(LINK) $^ -o $@
