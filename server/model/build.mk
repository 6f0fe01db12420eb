BUILD_PACKAGES += uthash-dev

# Whatever links it also needs protocol.a and -lm.
$(BUILD)/obj/model.a: $(call objects,server/model server/model/*)

model_UNIT_ARCHIVES := $(BUILD)/obj/model.a
