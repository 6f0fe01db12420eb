TEST_PACKAGES += libegl-dev libgl-dev libopengl-dev libegl-mesa0 libgl1-mesa-dri clang
