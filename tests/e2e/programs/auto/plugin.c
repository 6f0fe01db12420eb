/* Built several times, each with another WORK, so that they differ in nothing but that name. */
static volatile int sink;

static void helper(void)
{
    sink++;
}

void WORK(void)
{
    helper();
}

void run(void)
{
    WORK();
}
