overlay_cost_BENCH_ARCHIVES := $(BUILD)/lib/libiprof-local.a $(BUILD)/lib/libiprof.a
