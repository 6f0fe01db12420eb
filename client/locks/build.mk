$(eval $(call addon,locks))
