TEST_PACKAGES += nlohmann-json3-dev
BENCH_PRODUCTS += $(BUILD)/tests/ondemand.flags
