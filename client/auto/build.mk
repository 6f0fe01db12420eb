# There is only an archive: a hook in a shared library would cost every call another jump.
BUILD_PACKAGES += libdw-dev
TEST_PACKAGES += clang lld duktape-dev libstb-dev uftrace
$(eval $(call library,DW,libdw))
PRODUCTS += $(BUILD)/lib/libiprof-auto.a

$(foreach kind,obj lint,$(BUILD)/$(kind)/client/auto/% $(BUILD)/$(kind)/client/symbols/%): \
	PART_CFLAGS += $(DW_CFLAGS)

# In every build, as the entry hook has to reach its slow path by a jump.
$(BUILD)/obj/client/auto/hooks.o: SIZE_FLAGS += -O2 -foptimize-sibling-calls

# It takes its own copy of the few calls of the system that it shares with libiprof.
$(BUILD)/obj/os.a: $(call objects,client/os client/os/auto)

$(BUILD)/obj/libiprof-auto.o: $(call objects,client/auto client/symbols) $(BUILD)/obj/os.a $(PROTOCOL)
	$(link_as_one_object)

auto_UNIT_ARCHIVES := $(BUILD)/obj/client/symbols/demangle.o $(BUILD)/obj/os.a
