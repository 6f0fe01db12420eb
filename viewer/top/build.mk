BUILD_PACKAGES += libncurses-dev
TEST_PACKAGES += ncurses-term
$(eval $(call library,NCURSES,ncursesw))

$(BUILD)/obj/viewer/top/% $(BUILD)/lint/viewer/top/%: PART_CFLAGS += $(NCURSES_CFLAGS)

$(BUILD)/bin/iprof-top: $(call objects,viewer/top $(addprefix viewer/top/,screen state parts views)) \
		$(patsubst %,$(BUILD)/obj/%.a,viewer-common source daemon recording export model protocol)
	$(call step,LD) $(LINK) $^ $(NCURSES_LIBS) $(UV_LIBS) $(MHD_LIBS) $(EXPORT_LIBS) -lm -o $@
PRODUCTS += $(BUILD)/bin/iprof-top

top_UNIT_ARCHIVES := $(patsubst %,$(BUILD)/obj/viewer/top/state/%.o,command_output easing)
