# Tests that build, install and use iprof outside the checkout, as its users and packagers do.
TEST_PACKAGES += cmake clang git groff-base libbz2-dev
TEST_PACKAGES += gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user

.PHONY: test-install
test-install:
	$(PYTEST) tests/install $(PYTEST_FLAGS)
