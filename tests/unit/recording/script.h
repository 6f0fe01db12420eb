/* A program with one zone, whose frame N takes N + 1 ns in one call, and a folder for its files. */
#ifndef TESTS_UNIT_RECORDING_SCRIPT_H
#define TESTS_UNIT_RECORDING_SCRIPT_H

#include "server/recording/recording.h"

struct hello script_hello(uint64_t session);
void script_definitions(struct buffer *out);
void script_frame(struct buffer *out, uint64_t number);
void script_goodbye(struct buffer *out);

/* cmocka fixtures: the test runs inside a new directory, which is then deleted. */
int enter_folder(void **state);
int leave_folder(void **state);
#define FOLDER_TEST(name) cmocka_unit_test_setup_teardown(name, enter_folder, leave_folder)

void write_file(const char *path, const char *data, size_t size);

struct loaded {
    struct model *model;
    struct reader *reader;
    struct recording *recording; /* NULL where loading failed */
    struct failure failure;
    struct arena arena;
};

void loaded_open(struct loaded *loaded, const struct recording_options *options,
                 size_t memory_bytes);
void loaded_close(struct loaded *loaded);

/* The zone's figures, or zeros where it did not run. */
struct figures loaded_figures(struct loaded *loaded, struct query query);

#endif
