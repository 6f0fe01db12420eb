$(eval $(call addon,tracy))

$(BUILD)/obj/libiprof-tracy.o: $(call objects,client/os/tracy)

TRACY_HEADERS := $(wildcard client/tracy/include/*/*)
TRACY_CFLAGS := -DTRACY_ENABLE -Iclient/tracy/include

# Tracy's functions take colours and depths of call stacks, which have no use here.
$(BUILD)/obj/client/tracy/% $(BUILD)/lint/client/tracy/%: PART_CFLAGS += $(TRACY_CFLAGS)
$(BUILD)/obj/client/tracy/%: SIZE_FLAGS += -Wno-unused-parameter
$(BUILD)/lint/tests/e2e/programs/tracy/%: PART_CFLAGS += $(TRACY_CFLAGS)

# In a folder of their own, where they cannot hide Tracy's.
put_tracy_headers = $(foreach header,$(TRACY_HEADERS),\
	$(call put,data,$(header),$(header:client/tracy/include/%=$(includedir)/iprof-tracy/%)))

TEST_PACKAGES += liblua5.4-dev libluajit-5.1-dev
$(eval $(call library,LUA,lua5.4))
$(BUILD)/lint/%/lua_host.cpp.ok: PART_CFLAGS += $(LUA_CFLAGS)
$(BUILD)/lint/tests/%/detours.c.ok: PART_CFLAGS += $(LUA_CFLAGS)
