BUILD_PACKAGES += uthash-dev

$(BUILD)/obj/recording.a: $(call objects,server/recording)
