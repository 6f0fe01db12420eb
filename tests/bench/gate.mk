gated_game_BENCH_ARCHIVES := $(BUILD)/lib/libiprof.a
