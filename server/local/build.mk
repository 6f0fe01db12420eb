INCLUDES += -Iserver/local/include
PRODUCTS += $(BUILD)/lib/libiprof-local.a $(BUILD)/lib/libiprof-local.so

LOCAL_OBJECTS := $(call objects,server/local)
LOCAL_ARCHIVES := $(BUILD)/obj/export.a $(BUILD)/obj/model.a

# As for the client: these end up in one object, inside the profiled program.
$(addprefix $(BUILD)/obj/server/,local/% model/% export/%): override CFLAGS := \
	$(filter-out -finstrument-functions% -flto%,$(CFLAGS))

$(BUILD)/obj/libiprof-local.o: $(LOCAL_OBJECTS) $(LOCAL_ARCHIVES) $(PROTOCOL)
	$(link_as_one_object)

# It looks for libiprof beside itself, since a program that needs it only through here does not.
$(BUILD)/lib/libiprof-local.so.$(VERSION): $(BUILD)/obj/libiprof-local.o $(BUILD)/lib/libiprof.so
	$(call step,LD) $(LINK) $(SHARED_FLAGS) -Wl,-rpath,'$$ORIGIN' $^ -lm -o $@

local_UNIT_ARCHIVES := $(LOCAL_OBJECTS) $(LOCAL_ARCHIVES) $(BUILD)/obj/client.a
