# libiprof-ondemand is shared, as a process needs just one. Each module takes the stubs for itself.
PRODUCTS += $(addprefix $(BUILD)/lib/libiprof-ondemand,.a .so -stubs.a)

$(foreach kind,obj lint,$(BUILD)/$(kind)/client/ondemand/%): PART_CFLAGS += $(DW_CFLAGS)

$(BUILD)/obj/libiprof-ondemand.o: $(call objects,client/ondemand) $(FUNCTION_OBJECTS)
	$(link_as_one_object) && $(OBJCOPY) -L hooks_enter -L hooks_exit $@

# It stays loaded, as libiprof has pointers into it.
$(BUILD)/lib/libiprof-ondemand.so.$(VERSION): $(BUILD)/obj/libiprof-ondemand.o $(BUILD)/lib/libiprof.so
	$(call step,LD) $(LINK) $(SHARED_FLAGS) -Wl,-z,nodelete -Wl,-rpath,'$$ORIGIN' -static-libgcc \
		$< -L$(@D) -liprof $(DW_LIBS) -o $@

$(BUILD)/lib/libiprof-ondemand-stubs.a: $(call objects,client/ondemand/stubs)
	$(call step,AR) rm -f $@ && $(AR) rcs $@ $^

# What a program is built with. gcc has hooks that come after inlining only on x86-64.
# There the exit hook comes before a tail call, which would take that call's time from the function,
# and each part of a split function has hooks, which would count its calls twice.
ONDEMAND_X86 := -fprofile -mfentry -minstrument-return=call -fno-optimize-sibling-calls \
	-fno-partial-inlining
ONDEMAND_GCC = $(if $(filter x86_64%,$(shell $(CC) -dumpmachine)),$(ONDEMAND_X86),\
	-finstrument-functions -fplt) -fasynchronous-unwind-tables
ONDEMAND_CLANG := -finstrument-functions-after-inlining -fplt -fasynchronous-unwind-tables
ONDEMAND_LINK := -Wl,--eh-frame-hdr,-u,iprof_stub_targets,--wrap=__cxa_begin_catch \
	-Wl,--wrap=longjmp,--wrap=_longjmp,--wrap=siglongjmp,--wrap=__longjmp_chk

define put_ondemand
$(call put_all,data,$(addprefix $(BUILD)/lib/libiprof-ondemand,.a -stubs.a),$(libdir))
$(call put_shared,libiprof-ondemand.so)
$(call put_all,template,$(wildcard client/ondemand/*.pc.in),$(libdir)/pkgconfig)
$(call put_all,template,$(wildcard client/ondemand/*.cmake.in),$(libdir)/cmake/iprof)
endef

# The tests build their programs with the very same flags.
TEST_PRODUCTS += $(BUILD)/tests/ondemand.flags
$(BUILD)/tests/ondemand.flags: client/ondemand/build.mk
	$(call step,GEN) printf '%s\n' '$(ONDEMAND_GCC)' '$(ONDEMAND_CLANG)' '$(ONDEMAND_LINK)' >$@

ondemand_UNIT_ARCHIVES := $(BUILD)/obj/client/ondemand/governor.o
