/* What programs send, into a model that is then asked about it, saved and loaded again. */
#include "tests/fuzz/script.h"
#include "tests/fuzz/subject.h"
#include "tests/fuzz/target.h"

static void load_again(struct bytes recording)
{
    struct subject copy;
    subject_open(&copy, AMPLE_MEMORY_BYTES);
    subject_take(&copy, recording);
    REQUIRE(copy.refusals == 0, copy.refusal.text);
    subject_close(&copy);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct subject subject;
    subject_open(&subject, subject_memory_for(size));
    subject_take(&subject, (struct bytes){(const char *)data, size});
    subject_ask_at_random(&subject, &(struct dice){.seed = size}, 2);

    struct buffer saved = {0};
    if (subject_save(&subject, &saved)) {
        load_again(buffer_bytes(&saved));
    }
    buffer_release(&saved);
    subject_close(&subject);
    return 0;
}

void target_write_seed(uint64_t number, struct buffer *out)
{
    struct dice dice = {.seed = number};
    script_program(&dice, 1, number % 8 ? (uint32_t)roll(&dice, 12) : 40, out);
    if (one_in(&dice, 3)) {
        script_program(&dice, 2, 4, out);
    }
    struct subject subject;
    subject_open(&subject, AMPLE_MEMORY_BYTES);
    subject_take(&subject, buffer_bytes(out));
    REQUIRE(subject.refusals == 0, subject.refusal.text);
    if (one_in(&dice, 3)) {
        /* Only a saved recording has digests. */
        out->size = 0;
        MUST(subject_save(&subject, out));
    }
    struct answer seen = subject_survey(&subject);
    struct query query = script_query(&dice, &seen, &subject.arena);
    MUST(wire_encode(out, MESSAGE_QUERY, &query_schema, &query));
    subject_close(&subject);
}
