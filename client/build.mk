SOVERSION := 0
CLIENT_OBJECTS := $(call objects,$(addprefix client/,os base fold send host runtime record gl))
PRODUCTS += $(BUILD)/lib/libiprof.a $(BUILD)/lib/libiprof.so

# Calls into libc are bound at load, so that none of them enters the dynamic linker on a real-time
# thread or in a signal handler.
$(BUILD)/obj/client/% $(BUILD)/obj/protocol/%: CODE_FLAGS += -fno-plt -fno-semantic-interposition
# Instrumenting the client would recurse, and link-time optimisation would undo the step below.
$(BUILD)/obj/client/% $(BUILD)/obj/protocol/%: override CFLAGS := \
	$(filter-out -finstrument-functions% -flto%,$(CFLAGS))

# The library is small by design. It has its own copy of the protocol's code, all but the hot paths
# are built for size, and only a zone's edges and code that calls the program or its driver have
# tables for unwinding at run time. Debuggers get theirs from -g.
CLIENT_PROTOCOL := $(patsubst %,$(BUILD)/obj/client/protocol/%.o,address arena buffer decode dial \
	encode failure greeting stream text wire)
SMALLEST := $(shell $(CC) -Oz -E -x c /dev/null >/dev/null 2>&1 && echo -Oz || echo -Os)
CLIENT_HOT := $(patsubst %,$(BUILD)/obj/client/%.o,record/zones fold/quick_zones)
$(filter-out $(CLIENT_HOT),$(CLIENT_OBJECTS) $(CLIENT_PROTOCOL)): \
	SIZE_FLAGS += $(if $(filter -O2,$(CFLAGS)),$(SMALLEST))
$(CLIENT_HOT): SIZE_FLAGS += -fno-tree-vectorize
CLIENT_UNWOUND := $(addprefix $(BUILD)/obj/client/,gl/driver.o record/zones.o runtime/edge.o record/frame.o \
	record/timers.o host/log.o runtime/steward.o runtime/tap.o)
$(filter-out $(CLIENT_UNWOUND),$(CLIENT_OBJECTS) $(CLIENT_PROTOCOL)): \
	SIZE_FLAGS += -fno-asynchronous-unwind-tables

$(CLIENT_PROTOCOL): $(BUILD)/obj/client/%.o: %.c
	$(compile)

# One object whose internal symbols are local, so that none can clash with a program's own.
$(BUILD)/lib/lib%.a: $(BUILD)/obj/lib%.o
	$(call step,AR) rm -f $@ && $(AR) rcs $@ $<

define link_as_one_object
	$(call step,LD) $(CC) -r -nostdlib $^ -o $@ && $(OBJCOPY) --localize-hidden $@
endef

$(BUILD)/obj/libiprof.o: $(CLIENT_OBJECTS) $(CLIENT_PROTOCOL)
	$(link_as_one_object)

$(BUILD)/lib/lib%.so: $(BUILD)/lib/lib%.so.$(VERSION)
	$(call step,LN) ln -sf $(<F) $@.$(SOVERSION) && ln -sf $(<F) $@

SHARED_FLAGS = -shared -Wl,-soname,$(@F:.$(VERSION)=.$(SOVERSION)) -Wl,-z,now -Wl,-Bsymbolic-functions

# Giving the code pages of its own would add a twelfth to the file, all of it padding.
$(BUILD)/lib/libiprof.so.$(VERSION): $(BUILD)/obj/libiprof.o
	$(call step,LD) $(LINK) $(SHARED_FLAGS) -Wl,-z,noseparate-code $^ -o $@

# For the unit tests, which reach inside.
$(BUILD)/obj/client.a: $(CLIENT_OBJECTS)
client_UNIT_ARCHIVES := $(BUILD)/obj/client.a $(BUILD)/obj/model.a
