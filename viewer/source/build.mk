$(BUILD)/obj/source.a: $(call objects,viewer/source)
$(BUILD)/obj/viewer/source/% $(BUILD)/lint/viewer/source/%: PART_CFLAGS += $(UV_CFLAGS)
