# Tests that build, install and use iprof outside the checkout, as its users and packagers do.
TEST_PACKAGES += cmake clang git groff-base libbz2-dev musl-tools
# On arm64 the machine's own compiler has the cross compiler's name. Elsewhere that conflicts with
# gcc-multilib, so whoever has that keeps it and goes without.
TEST_PACKAGES += qemu-user $(if $(filter aarch64,$(shell uname -m)),,\
	gcc-aarch64-linux-gnu|gcc-multilib g++-aarch64-linux-gnu|gcc-multilib libc6-dev-arm64-cross)

# Releases that Debian 12 does not have yet.
NEWER_LIBRARIES := $(abspath $(BUILD))/tools/newer
NEWER_PACKAGES := msgpack-c=6 protobuf-c=1.5 tracy-profiler-client=0.13.1

$(BUILD)/tools/arm64/usr/include/dwarf.h:
	@tests/install/unpack-arm64.sh $(BUILD)/tools/arm64 || \
		echo 'apt did not fetch libdw for arm64; only `make test-install` needs it' >&2

.PHONY: deps-newer deps-arm64 test-install
deps: deps-newer deps-arm64
deps-arm64: $(BUILD)/tools/arm64/usr/include/dwarf.h
deps-newer:
	@[ -e '$(NEWER_LIBRARIES)/include/tracy' ] || \
		micromamba create -y -q -p '$(NEWER_LIBRARIES)' -c conda-forge $(NEWER_PACKAGES) || \
		echo 'micromamba did not fetch $(NEWER_PACKAGES); only `make test-install` needs them' >&2

test-install: deps-newer deps-arm64
	$(PYTEST) tests/install $(PYTEST_FLAGS)
