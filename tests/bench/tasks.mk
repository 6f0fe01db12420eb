task_cost_BENCH_ARCHIVES := $(BUILD)/lib/libiprof.a
BENCH_PRODUCTS += $(BUILD)/examples/shop $(BUILD)/examples/shop-plain

$(BUILD)/examples/shop-plain: $(wildcard docs/examples/shop/*.[ch])
	$(call step,CC) $(CC) -std=c11 $(SOURCE_FLAGS) $(UV_CFLAGS) $(CODE_FLAGS) $(CFLAGS) \
		-DIPROF_ENABLE=0 $(filter %.c,$^) $(UV_LIBS) -o $@
