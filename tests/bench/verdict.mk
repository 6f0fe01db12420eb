hitch_corpus_BENCH_ARCHIVES := $(BUILD)/lib/libiprof.a
