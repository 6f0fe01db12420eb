alloc_cost_BENCH_ARCHIVES := $(BUILD)/lib/libiprof.a
