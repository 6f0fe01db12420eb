# `make fuzz` runs each file in targets/ for FUZZ_SECONDS; `make fuzz FUZZ=stream` runs one. An
# input that fails is written to $(BUILD)/fuzz/found/. Once the fault is mended, move it to
# cases/NAME/, where `make test` replays it.
TEST_PACKAGES += clang libclang-rt-dev
FUZZ_TARGETS := $(basename $(notdir $(wildcard tests/fuzz/targets/*.c)))
FUZZ ?= $(FUZZ_TARGETS)
FUZZ_SECONDS ?= 60
# Tracing comparisons would take most of the time, and the mutator knows the values that matter.
FUZZ_CFLAGS := -O2 -g -fsanitize=fuzzer-no-link,address,undefined,float-cast-overflow \
	-fno-sanitize-coverage=trace-cmp -fno-sanitize-recover=all

FUZZ_OBJ := $(BUILD)/obj/tests/fuzz
FUZZ_LINKED := $(patsubst %,$(FUZZ_OBJ)/%.o,script_program script_query subject) \
	$(patsubst %,$(BUILD)/obj/%.a,report viewer-common source recording export model protocol)
$(FUZZ_OBJ)/% $(BUILD)/lint/tests/fuzz/%: PART_CFLAGS += $(YAJL_CFLAGS)

TEST_PRODUCTS += $(FUZZ_TARGETS:%=$(BUILD)/tests/fuzz/replay_%)
$(BUILD)/tests/fuzz/replay_%: $(FUZZ_OBJ)/targets/%.o $(FUZZ_OBJ)/replay.o $(FUZZ_LINKED)
	$(call step,LD) $(LINK) $^ $(EXPORT_LIBS) -lm -o $@

$(BUILD)/tests/fuzz/fuzz_%: $(FUZZ_OBJ)/targets/%.o $(FUZZ_OBJ)/mutator.o $(FUZZ_LINKED)
	$(call step,LD) $(LINK) -fsanitize=fuzzer $^ $(EXPORT_LIBS) -lm -o $@

.PHONY: fuzz
fuzz:
	@$(MAKE) --no-print-directory BUILD=$(BUILD)/fuzz CC=clang CFLAGS='$(FUZZ_CFLAGS)' \
		$(FUZZ:%=run-fuzzer-%)

run-fuzzer-%: $(BUILD)/tests/fuzz/fuzz_% $(BUILD)/tests/fuzz/replay_%
	@mkdir -p $(BUILD)/corpus/$* $(BUILD)/found
	@$(BUILD)/tests/fuzz/replay_$* --seeds $(BUILD)/corpus/$*
	@$< -max_total_time=$(FUZZ_SECONDS) -max_len=16384 -timeout=30 -malloc_limit_mb=512 \
		-print_final_stats=1 -artifact_prefix=$(BUILD)/found/$*- $(BUILD)/corpus/$* \
		$(wildcard tests/fuzz/cases/$*) >$(BUILD)/$*.log 2>&1 || \
		{ tail -n 60 $(BUILD)/$*.log; false; }
	@echo "$*: $$(grep '^Done' $(BUILD)/$*.log)"

# These programs set the client's clock, which only the internal archive allows.
CLOCK_SETTERS := $(BUILD)/tests/puppet $(BUILD)/tests/requests
TEST_PRODUCTS += $(CLOCK_SETTERS)
$(CLOCK_SETTERS): $(BUILD)/tests/%: $(BUILD)/obj/tests/e2e/programs/%.o $(BUILD)/obj/client.a \
		$(PROTOCOL)
	$(call step,LD) $(LINK) $^ -o $@
