/* What people type: budgets, amounts and addresses. */
#include "protocol/address.h"
#include "protocol/text.h"
#include "tests/fuzz/target.h"
#include "viewer/common/amount.h"
#include "viewer/report/budget.h"

#include <math.h>
#include <string.h>

static void require_one_line(const struct failure *failure)
{
    REQUIRE(*failure->text && !strpbrk(failure->text, "\033\r\n\a"), "a refusal is not one line");
}

static void try_budget(const char *text)
{
    struct budget budget;
    struct failure failure = {""};
    if (!budget_parse(text, &budget, &failure)) {
        require_one_line(&failure);
        return;
    }
    MUST(*budget.zone && strstr(text, budget.zone));
    MUST(budget.statistic < STATISTIC_COUNT);
    MUST(isfinite(budget.limit) && (budget.limit >= 0 || budget.kind != LIMIT_ABSOLUTE));
}

static void try_amount(const char *text)
{
    struct amount amount;
    struct failure failure = {""};
    if (amount_parse(text, &amount, &failure)) {
        MUST(isfinite(amount.value) && amount.value >= 0);
    } else {
        require_one_line(&failure);
    }
}

/* It only parses: nothing is resolved or connected to. */
static void try_address(const char *text)
{
    struct address address, again;
    struct failure failure = {""};
    if (!address_parse(text, &address, &failure)) {
        require_one_line(&failure);
        return;
    }
    struct address_text formatted = address_format(&address);
    REQUIRE(address_parse(formatted.text, &again, &failure), failure.text);
    REQUIRE(strcmp(address.host, again.host) == 0 && address.port == again.port, formatted.text);
}

static void try_printing(const char *text, size_t capacity)
{
    char *printed = malloc(capacity);
    MUST(printed);
    text_printable(printed, capacity, text);
    for (size_t at = 0, size = strlen(printed); at < size;) {
        uint32_t code_point = 0;
        size_t length = text_decode(printed + at, size - at, &code_point);
        MUST(length > 0 && code_point >= ' ' && (code_point < 0x7f || code_point >= 0xa0));
        at += length;
    }
    free(printed);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup(size ? (const char *)data : "", size);
    MUST(text);
    try_budget(text);
    try_amount(text);
    try_address(text);
    try_printing(text, size + 1);
    free(text);
    return 0;
}

void target_write_seed(uint64_t number, struct buffer *out)
{
    static const char *const TEXTS[] = {"physics:p99<2ms",
                                        "(frame):max<=33.3 ms",
                                        "a::b<int>:mean<+10%",
                                        "x:calls<-5",
                                        "solve:Call Max<1e3us",
                                        "z:total<1s",
                                        "z:self>4ns",
                                        "60fps",
                                        "2.5 \xc2\xb5s",
                                        "localhost:7470",
                                        "[::1]:80",
                                        "[::1%lo]",
                                        ":0",
                                        "127.0.0.1",
                                        "::1",
                                        "\033[2J\xc2\x9b"};
    const char *text = TEXTS[number % COUNT(TEXTS)];
    MUST(buffer_append(out, text, strlen(text)));
}
