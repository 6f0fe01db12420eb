zone_cost_BENCH_ARCHIVES := $(BUILD)/lib/libiprof.a
client_cost_BENCH_ARCHIVES := $(BUILD)/lib/libiprof.a
known_cost_BENCH_ARCHIVES := $(BUILD)/lib/libiprof.a
physics_cost_BENCH_ARCHIVES := $(BUILD)/lib/libiprof.a
physics_cost_BENCH_LIBS := -lchipmunk
TEST_PACKAGES += libchipmunk-dev

# The peers are not in `make deps`, as nothing else needs them.
PEERS ?= $(BUILD)/peers
$(PEERS)/include/tracy:
	micromamba create -y -q -p $(abspath $(PEERS)) -c conda-forge tracy-profiler-client=0.13

# Tracy announces itself on every network, so it runs where there is only loopback.
.PHONY: bench-peers
bench-peers: all $(PEERS)/include/tracy
	@PEERS=$(abspath $(PEERS)) unshare -rn \
		sh -c "ip link set lo up && $(RUN_BENCH) -m bench.peers"
