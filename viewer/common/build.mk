$(BUILD)/obj/viewer-common.a: $(call objects,viewer/common)
