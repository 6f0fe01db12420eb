BUILD_PACKAGES += uthash-dev

$(BUILD)/obj/recording.a: $(call objects,server/recording)

recording_UNIT_ARCHIVES := $(patsubst %,$(BUILD)/obj/%.a,recording export model)
