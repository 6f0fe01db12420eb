TEST_PACKAGES += libsdl2-dev libsdl2-ttf-dev fonts-dejavu-core xvfb xdotool
$(eval $(call library,SDL,SDL2_ttf))

OVERLAY_EXAMPLE := $(BUILD)/examples/overlay
TEST_PRODUCTS += $(OVERLAY_EXAMPLE)

$(BUILD)/obj/docs/examples/overlay/% $(BUILD)/lint/docs/examples/overlay/%: PART_CFLAGS += $(SDL_CFLAGS)

$(OVERLAY_EXAMPLE): $(call objects,docs/examples/overlay) $(BUILD)/lib/libiprof-local.a \
		$(BUILD)/lib/libiprof.a
	$(call step,LD) $(LINK) $^ $(SDL_LIBS) -lm -o $@
