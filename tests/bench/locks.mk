lock_pairs_BENCH_ARCHIVES := $(BUILD)/lib/libiprof.a
