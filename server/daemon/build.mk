BUILD_PACKAGES += libuv1-dev libmicrohttpd-dev uthash-dev
$(eval $(call library,UV,libuv))
$(eval $(call library,MHD,libmicrohttpd))

$(BUILD)/obj/server/daemon/% $(BUILD)/lint/server/daemon/%: PART_CFLAGS += $(UV_CFLAGS) $(MHD_CFLAGS)

PRODUCTS += $(BUILD)/bin/iprof-server
SERVER_MAIN := $(BUILD)/obj/server/daemon/main.o
$(BUILD)/obj/daemon.a: $(filter-out $(SERVER_MAIN),$(call objects,server/daemon))

$(BUILD)/bin/iprof-server: $(SERVER_MAIN) \
		$(patsubst %,$(BUILD)/obj/%.a,daemon recording export model protocol)
	$(call step,LD) $(LINK) $^ $(UV_LIBS) $(MHD_LIBS) $(EXPORT_LIBS) -lm -o $@
TEST_PACKAGES += iproute2

daemon_UNIT_ARCHIVES := $(patsubst %,$(BUILD)/obj/%.a,source daemon recording export model)
daemon_UNIT_LIBS = $(UV_LIBS)
$(BUILD)/obj/tests/unit/daemon/% $(BUILD)/lint/tests/unit/daemon/%: PART_CFLAGS += $(UV_CFLAGS)

deps test-readers: $(BUILD)/tools/prometheus/unpacked
$(BUILD)/tools/prometheus/unpacked:
	$(call step,FETCH) tests/readers/unpack-prometheus.sh $(@D)
