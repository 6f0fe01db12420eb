# There is only an archive: a hook in a shared library would cost every call another jump.
BUILD_PACKAGES += libdw-dev
TEST_PACKAGES += clang lld libzstd1 duktape-dev libstb-dev uftrace
$(eval $(call library,DW,libdw))
PRODUCTS += $(BUILD)/lib/libiprof-auto.a

$(foreach kind,obj lint,$(BUILD)/$(kind)/client/auto/% $(BUILD)/$(kind)/client/symbols/%): \
	PART_CFLAGS += $(DW_CFLAGS)

# In every build, as the entry hook has to reach its slow path by a jump.
$(BUILD)/obj/client/auto/hooks.o: SIZE_FLAGS += -O2 -foptimize-sibling-calls

# It takes its own copy of the few calls of the system that it shares with libiprof.
$(BUILD)/obj/os.a: $(call objects,client/os client/os/auto)

# libiprof-ondemand has these too.
FUNCTION_OBJECTS := $(call objects,client/auto client/symbols) $(BUILD)/obj/os.a $(PROTOCOL)

$(BUILD)/obj/libiprof-auto.o: $(call objects,client/auto/exact) $(FUNCTION_OBJECTS)
	$(link_as_one_object) && $(OBJCOPY) $(foreach hook,enter exit,\
		--redefine-sym hooks_$(hook)=__cyg_profile_func_$(hook)) $@

auto_UNIT_ARCHIVES := $(BUILD)/obj/client/symbols/demangle.o $(BUILD)/obj/os.a
