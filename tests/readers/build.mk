# Tests that hand iprof's output to the real programs that read it.
TEST_PACKAGES += golang-go libdevel-nytprof-perl

# Later releases of speedscope bundle their importer so that only a browser can load it.
SPEEDSCOPE_VERSION := 1.20.0
SPEEDSCOPE := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/iprof/speedscope-$(SPEEDSCOPE_VERSION)

.PHONY: deps-speedscope test-readers
deps: deps-speedscope

# Node's own packages come with npm, and conflict with Debian's.
deps-speedscope:
	@command -v npm >/dev/null || ! command -v apt-get >/dev/null || .ci/install-packages npm
	@[ -d '$(SPEEDSCOPE)/node_modules/speedscope' ] || \
		npm install --prefix '$(SPEEDSCOPE)' --ignore-scripts --no-audit --no-fund \
			--loglevel=error speedscope@$(SPEEDSCOPE_VERSION) || \
		echo 'speedscope $(SPEEDSCOPE_VERSION) is not installed; only `make test-readers` needs it' >&2

test-readers: all $(BUILD)/tests/requests
	IPROF_SPEEDSCOPE='$(SPEEDSCOPE)/node_modules/speedscope' $(PYTEST) -n 2 tests/readers $(PYTEST_FLAGS)
