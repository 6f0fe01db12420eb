SHOP := $(BUILD)/examples/shop
TEST_PRODUCTS += $(SHOP)

$(BUILD)/obj/docs/examples/shop/% $(BUILD)/lint/docs/examples/shop/%: PART_CFLAGS += $(UV_CFLAGS)

$(SHOP): $(call objects,docs/examples/shop) $(BUILD)/lib/libiprof.a
	$(call step,LD) $(LINK) $^ $(UV_LIBS) -o $@

.PHONY: shop
shop: $(SHOP) $(BUILD)/bin/iprof-top $(BUILD)/bin/iprof-report
