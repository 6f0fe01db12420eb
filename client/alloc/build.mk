TEST_PACKAGES += heaptrack libjemalloc2 libtcmalloc-minimal4 libmimalloc2.0|libmimalloc3
$(eval $(call addon,alloc))
