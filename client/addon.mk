# An add-on wraps calls of the C library, and is linked or preloaded. $(call addon,NAME) builds
# libiprof-NAME from client/NAME, which also has its iprof-NAME.pc.in and iprof-NAME.cmake.in.
define addon
ADDONS += $1
PRODUCTS += $(BUILD)/lib/libiprof-$1.a $(BUILD)/lib/libiprof-$1.so

# A sanitizer calls the wrappers before it has started itself. Their slow paths must be jumps.
$(BUILD)/obj/client/$1/%: SIZE_FLAGS += $(ADDON_FLAGS)

$(BUILD)/obj/libiprof-$1.o: $(call objects,client/$1 client/os/addon)
	$$(link_as_one_object)

# It finds libiprof beside itself. A program can replace its functions, also for its own calls.
$(BUILD)/lib/libiprof-$1.so.$(VERSION): $(BUILD)/obj/libiprof-$1.o $(BUILD)/lib/libiprof.so
	$$(call step,LD) $$(LINK) $(ADDON_FLAGS) $$(filter-out %-Bsymbolic-functions,$$(SHARED_FLAGS)) \
		-Wl,-rpath,'$$$$ORIGIN' $$^ -o $$@
endef

ADDON_FLAGS := -O2 -foptimize-sibling-calls -fno-sanitize=all -fno-builtin -fexceptions
$(BUILD)/obj/client/os/addon/%: SIZE_FLAGS += $(ADDON_FLAGS)
