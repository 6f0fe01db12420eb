REPORT_MAIN := $(BUILD)/obj/viewer/report/main.o
$(BUILD)/obj/report.a: $(filter-out $(REPORT_MAIN),$(call objects,viewer/report))

$(BUILD)/bin/iprof-report: $(REPORT_MAIN) $(patsubst %,$(BUILD)/obj/%.a,\
		report viewer-common source daemon recording export model protocol)
	$(call step,LD) $(LINK) $^ $(UV_LIBS) $(MHD_LIBS) $(EXPORT_LIBS) -lm -o $@

PRODUCTS += $(BUILD)/bin/iprof-report

report_UNIT_ARCHIVES := $(patsubst %,$(BUILD)/obj/%.a,report viewer-common export)
report_UNIT_LIBS = $(EXPORT_LIBS)
