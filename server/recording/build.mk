BUILD_PACKAGES += uthash-dev

$(BUILD)/obj/recording.a: $(call objects,server/recording)

recording_UNIT_ARCHIVES := $(BUILD)/obj/recording.a $(BUILD)/obj/model.a
