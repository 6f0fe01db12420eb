task_cost_BENCH_ARCHIVES := $(BUILD)/lib/libiprof.a
BENCH_PRODUCTS += $(BUILD)/examples/shop
