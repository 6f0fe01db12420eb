#include "tests/e2e/programs/header/shared.h"

int main()
{
    shared();
    other_file();
}
