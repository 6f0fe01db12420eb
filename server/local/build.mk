# What users need, beside iprof's own flags:
#   Cflags:        -I${includedir}
#   Libs:          -Wl,-u,iprof_local_anchor -Wl,--push-state,--no-as-needed -liprof-local -Wl,--pop-state -liprof
#   Libs.private:  -lm -pthread
# A program that calls nothing here still gets IPROF_REPORT: -u takes the object from the archive,
# and --no-as-needed keeps the shared library. The headers are in server/local/include/iprof.
INCLUDES += -Iserver/local/include
PRODUCTS += $(BUILD)/lib/libiprof-local.a $(BUILD)/lib/libiprof-local.so

LOCAL_OBJECTS := $(call objects,server/local) $(BUILD)/obj/client/runtime/output_file.o
LOCAL_ARCHIVES := $(BUILD)/obj/export.a $(BUILD)/obj/model.a

# As for the client: these end up in one object, inside the profiled program.
$(addprefix $(BUILD)/obj/server/,local/% model/% export/%): override CFLAGS := \
	$(filter-out -finstrument-functions% -flto%,$(CFLAGS))

$(BUILD)/obj/libiprof-local.o: $(LOCAL_OBJECTS) $(LOCAL_ARCHIVES) $(PROTOCOL)
	$(link_as_one_object)

# The client calls into it until the process ends, so dlclose must leave it there.
$(BUILD)/lib/libiprof-local.so.$(VERSION): $(BUILD)/obj/libiprof-local.o $(BUILD)/lib/libiprof.so
	$(call step,LD) $(LINK) $(SHARED_FLAGS) -Wl,-z,nodelete $^ -lm -o $@

local_UNIT_ARCHIVES := $(LOCAL_OBJECTS) $(LOCAL_ARCHIVES) $(BUILD)/obj/client.a
