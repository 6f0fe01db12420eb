# Tests that build, install and use iprof outside the checkout, as its users and packagers do.
TEST_PACKAGES += cmake clang git groff-base libbz2-dev
# The cross compiler conflicts with gcc-multilib, so whoever has that keeps it and goes without.
TEST_PACKAGES += gcc-aarch64-linux-gnu|gcc-multilib libc6-dev-arm64-cross qemu-user

.PHONY: test-install
test-install:
	$(PYTEST) tests/install $(PYTEST_FLAGS)
