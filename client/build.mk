SOVERSION := 0
CLIENT_OBJECTS := $(call objects,$(addprefix client/,os base fold send host runtime record gl))
CLIENT_PROTOCOL := $(patsubst %,$(BUILD)/obj/protocol/%.o,address arena buffer calls control decode \
	encode failure greeting stream text wire)
# The collector and the viewers connect, and check their peers, as the client does.
$(PROTOCOL): $(BUILD)/obj/client/os/dial.o $(BUILD)/obj/client/os/peer.o
PRODUCTS += $(BUILD)/lib/libiprof.a $(BUILD)/lib/libiprof.so

# Calls into libc are bound at load, so that none of them enters the dynamic linker on a real-time
# thread or in a signal handler.
$(BUILD)/obj/client/% $(BUILD)/obj/protocol/%: CODE_FLAGS += -fno-plt -fno-semantic-interposition
# Instrumenting the client would recurse, and link-time optimisation would undo the step below.
$(BUILD)/obj/client/% $(BUILD)/obj/protocol/%: override CFLAGS := \
	$(filter-out -finstrument-functions% -flto%,$(CFLAGS))

# A released client must not end its program, so only the sanitizers' builds and the unit tests,
# which have objects of their own, keep the assertions.
$(BUILD)/obj/client/%: PART_CFLAGS += $(if $(findstring -fsanitize,$(CFLAGS)),,-DNDEBUG)

# What runs for each event or each sample is built for speed, and the rest for size.
CLIENT_HOT := $(patsubst %,$(BUILD)/obj/client/%.o,base/names fold/allocations fold/call_counts \
	fold/fold fold/quick_functions fold/quick_zones fold/ring fold/stack fold/tallies fold/task_events record/tasks \
	record/zones runtime/edge send/call_lengths send/live_blocks send/open_tasks send/samples send/tasks)
RARE_PROTOCOL := $(patsubst %,$(BUILD)/obj/protocol/%.o,address calls control failure greeting text)
$(filter-out $(CLIENT_HOT),$(CLIENT_OBJECTS)) $(RARE_PROTOCOL): SIZE_FLAGS += $(if $(filter -O2,$(CFLAGS)),-Os)
$(CLIENT_HOT) $(CLIENT_PROTOCOL): SIZE_FLAGS += $(if $(filter -O2,$(CFLAGS)),\
	-fno-tree-vectorize -fno-inline-functions -fno-align-functions -fno-align-jumps \
	-fno-caller-saves -Wno-ignored-optimization-argument)
# An unwinder needs its tables only in what stands between a program and its own code, as with a
# callback or a wrapped call, and on the way to reentry.c. Debuggers get theirs from -g.
CLIENT_UNWOUND := $(call objects,client/record client/gl) $(patsubst %,$(BUILD)/obj/client/%.o,\
	host/guard host/log os/reentry os/wrappers runtime/begin runtime/cpu_readings \
	runtime/edge runtime/fork runtime/life runtime/own_threads runtime/put \
	runtime/realtime runtime/tap runtime/thread)
$(filter-out $(CLIENT_UNWOUND),$(CLIENT_OBJECTS)) $(CLIENT_PROTOCOL): \
	SIZE_FLAGS += $(if $(filter -O2,$(CFLAGS)),-fno-asynchronous-unwind-tables)

$(BUILD)/obj/asserting/%.o: %.c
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

$(BUILD)/lib/libiprof.so.$(VERSION): $(BUILD)/obj/libiprof.o
	$(call step,LD) $(LINK) $(SHARED_FLAGS) $^ -o $@

# For the unit tests, which reach inside.
$(BUILD)/obj/client.a: $(CLIENT_OBJECTS:$(BUILD)/obj/%=$(BUILD)/obj/asserting/%)
client_UNIT_ARCHIVES := $(BUILD)/obj/client.a $(BUILD)/obj/model.a
