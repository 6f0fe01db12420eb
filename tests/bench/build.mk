# tests/bench/programs/NAME.c is linked with NAME_BENCH_ARCHIVES and NAME_BENCH_LIBS, which are
# set in tests/bench/AREA.mk. `make bench BENCH=client` runs only tests/bench/bench_client.py.
BENCH ?= $(patsubst tests/bench/bench_%.py,%,$(wildcard tests/bench/bench_*.py))
BENCH_PROGRAMS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/bench/programs/*.c))
BENCH_PRODUCTS :=
-include $(filter-out %/build.mk,$(wildcard tests/bench/*.mk))

RUN_BENCH = IPROF_BUILD=$(abspath $(BUILD)) CC='$(CC)' CXX='$(CXX)' PYTHONPATH=tests $(PYTHON) -B

$(BENCH_PROGRAMS): $(BUILD)/%: $(BUILD)/obj/%.o $$($$(notdir $$*)_BENCH_ARCHIVES) $(PROTOCOL)
	$(call step,LD) $(LINK) $^ $($(notdir $*)_BENCH_LIBS) -lm -o $@

.PHONY: bench
bench: all $(BENCH_PROGRAMS) $$(BENCH_PRODUCTS)
	@status=0; for name in $(BENCH); do $(RUN_BENCH) -m bench.bench_$$name || status=1; done; \
		exit $$status
