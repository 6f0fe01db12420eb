unpack_recording_BENCH_LIBS = $(MSGPACK_LIBS)
paced_game_BENCH_ARCHIVES := $(BUILD)/lib/libiprof.a
watcher_BENCH_ARCHIVES := $(SOURCE_ARCHIVES)
watcher_BENCH_LIBS = $(SOURCE_LIBS)
