model_speed_BENCH_ARCHIVES := $(BUILD)/obj/model.a
model_speed_BENCH_LIBS = $(MSGPACK_LIBS)
