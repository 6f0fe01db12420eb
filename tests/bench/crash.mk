crashing_BENCH_ARCHIVES := $(BUILD)/lib/libiprof.a
