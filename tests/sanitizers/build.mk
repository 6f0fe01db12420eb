# `make test-sanitizers` runs the tests under ASan with UBSan, and the threaded ones under TSan.
ASAN_FLAGS := -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all
TSAN_FLAGS := -fsanitize=thread

# -Og compiles a third faster than -O1, and leaves more accesses to be checked.
# $(call make_sanitized,FOLDER,FLAGS)
make_sanitized = $(MAKE) --no-print-directory BUILD=$(BUILD)/$1 TEST_CFLAGS='$2' \
	CFLAGS='-Og -g1 -fno-omit-frame-pointer $2'
# $(call sanitized,FOLDER,FLAGS,MARKERS,TARGETS)
sanitized = tests/sanitizers/collect-reports.sh $(abspath $(BUILD))/$1/reports \
	$(call make_sanitized,$1,$2) PYTEST_FLAGS='-m "$3" $(PYTEST_FLAGS)' $4

.PHONY: sanitized-programs test-sanitizers test-asan test-tsan
sanitized-programs:
	+@$(call make_sanitized,asan,$(ASAN_FLAGS)) test-programs
	+@$(call make_sanitized,tsan,$(TSAN_FLAGS)) e2e-programs

test-sanitizers: test-asan
	@$(MAKE) --no-print-directory test-tsan

test-asan:
	+@$(call sanitized,asan,$(ASAN_FLAGS),not unsanitized,test)

test-tsan:
	+@$(call sanitized,tsan,$(TSAN_FLAGS),threaded and not unsanitized,test-e2e)
