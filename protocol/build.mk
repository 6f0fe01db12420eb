BUILD_PACKAGES += libmsgpack-c-dev|libmsgpack-dev
$(eval $(call library,MSGPACK,msgpack-c msgpack))

PROTOCOL := $(BUILD)/obj/protocol.a
$(PROTOCOL): $(call objects,protocol)
