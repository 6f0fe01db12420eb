/* Reads one instruction a line, as bytes in hex, and prints those that get another length. */
#include "client/auto/instructions.h"

#include <stdio.h>
#include <stdlib.h>

int main(void)
{
    for (char line[128]; fgets(line, sizeof line, stdin);) {
        unsigned char code[INSTRUCTION_READ_BYTES] = {0};
        unsigned size = 0;
        for (char *at = line; *at != '\n'; size++) {
            code[size] = (unsigned char)strtoul(at, &at, 16);
        }
        if (instruction_decode(code).size != size) {
            fputs(line, stdout);
        }
    }
    return 0;
}
