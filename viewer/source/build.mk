$(BUILD)/obj/source.a: $(call objects,viewer/source)
$(BUILD)/obj/viewer/source/% $(BUILD)/lint/viewer/source/%: PART_CFLAGS += $(UV_CFLAGS)

# What a program that uses source.h links, in this order.
SOURCE_ARCHIVES := $(patsubst %,$(BUILD)/obj/%.a,source daemon recording export model protocol)
SOURCE_LIBS = $(UV_LIBS) -lm
