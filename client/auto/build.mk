# There is only an archive: a hook in a shared library would cost every call another jump.
BUILD_PACKAGES += libdw-dev
TEST_PACKAGES += clang lld duktape-dev libstb-dev uftrace
$(eval $(call library,DW,libdw))
PRODUCTS += $(BUILD)/lib/libiprof-auto.a

$(BUILD)/obj/client/auto/% $(BUILD)/lint/client/auto/%: PART_CFLAGS += $(DW_CFLAGS)

# In every build, as the entry hook has to reach its slow path by a jump.
$(BUILD)/obj/client/auto/hooks.o: SIZE_FLAGS += -O2 -foptimize-sibling-calls

$(BUILD)/obj/client/auto/quick_functions.o: SIZE_FLAGS += -fno-tree-vectorize

$(BUILD)/obj/libiprof-auto.o: $(call objects,client/auto) $(PROTOCOL)
	$(link_as_one_object)

auto_UNIT_ARCHIVES := $(patsubst %,$(BUILD)/obj/client/auto/%.o,demangle modules quick_functions \
	sites unwind) $(BUILD)/obj/client.a
