SOVERSION := 0
CLIENT_OBJECTS := $(call objects,$(addprefix client/,base fold send runtime record gl))
PRODUCTS += $(BUILD)/lib/libiprof.a $(BUILD)/lib/libiprof.so

# Calls into libc are bound at load, so that none of them enters the dynamic linker on a real-time
# thread or in a signal handler.
$(BUILD)/obj/client/% $(BUILD)/obj/protocol/%: CODE_FLAGS += -fno-plt -fno-semantic-interposition
# Instrumenting the client would recurse, and link-time optimisation would undo the step below.
$(BUILD)/obj/client/% $(BUILD)/obj/protocol/%: override CFLAGS := \
	$(filter-out -finstrument-functions% -flto%,$(CFLAGS))
# Code that runs a few times a second at most is built for size.
CLIENT_HOT := record/zones record/frame base/names fold/quick_zones fold/quick_functions \
	fold/marks send/frames
$(filter-out $(CLIENT_HOT:%=$(BUILD)/obj/client/%.o),$(CLIENT_OBJECTS)) \
	$(patsubst %,$(BUILD)/obj/protocol/%.o,address failure greeting): \
	SIZE_FLAGS = $(if $(filter -O2,$(CFLAGS)),-Os)

# One object whose internal symbols are local, so that none can clash with a program's own.
$(BUILD)/lib/lib%.a: $(BUILD)/obj/lib%.o
	$(call step,AR) rm -f $@ && $(AR) rcs $@ $<

define link_as_one_object
	$(call step,LD) $(CC) -r -nostdlib $^ -o $@ && $(OBJCOPY) --localize-hidden $@
endef

$(BUILD)/obj/libiprof.o: $(CLIENT_OBJECTS) $(PROTOCOL)
	$(link_as_one_object)

$(BUILD)/lib/lib%.so: $(BUILD)/lib/lib%.so.$(VERSION)
	$(call step,LN) ln -sf $(<F) $@.$(SOVERSION) && ln -sf $(<F) $@

SHARED_FLAGS = -shared -Wl,-soname,$(@F:.$(VERSION)=.$(SOVERSION)) -Wl,-z,now -Wl,-Bsymbolic-functions

$(BUILD)/lib/libiprof.so.$(VERSION): $(BUILD)/obj/libiprof.o
	$(call step,LD) $(LINK) $(SHARED_FLAGS) $^ -o $@

# For the unit tests, which reach inside.
$(BUILD)/obj/client.a: $(CLIENT_OBJECTS)
client_UNIT_ARCHIVES := $(BUILD)/obj/client.a $(BUILD)/obj/model.a
