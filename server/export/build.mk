BUILD_PACKAGES += libyajl-dev libprotobuf-c-dev protobuf-c-compiler protobuf-compiler zlib1g-dev
$(eval $(call library,YAJL,yajl))
$(eval $(call library,PROTOBUF,libprotobuf-c))
$(eval $(call library,ZLIB,zlib))

# Text, call graph, tree and CSV need none of these.
EXPORT_LIBS = $(YAJL_LIBS) $(PROTOBUF_LIBS) $(ZLIB_LIBS)

PPROF_CODE := $(BUILD)/generated/profile.pb-c
$(BUILD)/generated/%.pb-c.c $(BUILD)/generated/%.pb-c.h: server/export/%.proto
	$(call step,PROTO) protoc --proto_path=$(<D) --c_out=$(@D) $<

$(PPROF_CODE).o: $(PPROF_CODE).c
	$(call step,CC) $(CC) $(PROTOBUF_CFLAGS) $(CPPFLAGS) $(CODE_FLAGS) $(CFLAGS) -c $< -o $@

$(BUILD)/obj/server/export/% $(BUILD)/lint/server/export/%: PART_CFLAGS += \
	$(YAJL_CFLAGS) $(PROTOBUF_CFLAGS) $(ZLIB_CFLAGS) -isystem $(BUILD)/generated
$(BUILD)/obj/server/export/pprof.o $(BUILD)/lint/server/export/pprof.c.ok: $(PPROF_CODE).h

$(BUILD)/obj/export.a: $(call objects,server/export) $(PPROF_CODE).o

TEST_PACKAGES += locales
export_UNIT_ARCHIVES := $(BUILD)/obj/export.a
export_UNIT_LIBS = $(EXPORT_LIBS)
