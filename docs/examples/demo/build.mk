DEMO := $(BUILD)/bin/iprof-demo
PRODUCTS += $(DEMO)

$(DEMO): $(call objects,docs/examples/demo) $(BUILD)/lib/libiprof.a
	$(call step,LD) $(LINK) $^ -lm -o $@

.PHONY: demo
demo: $(DEMO) $(BUILD)/bin/iprof-top $(BUILD)/bin/iprof-report
	@if [ -t 0 ] && [ -t 1 ]; then $(BUILD)/bin/iprof-top -- $(DEMO); \
	else $(BUILD)/bin/iprof-report -- $(DEMO) --frames 180; fi
