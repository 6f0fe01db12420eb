/* Knows nothing of iprof. */
static volatile int sum;

static void add(int amount)
{
    sum += amount;
}

int main(void)
{
    for (int i = 0; i < 70; i++) {
        add(i);
    }
    return 0;
}
