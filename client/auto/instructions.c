#include "client/auto/instructions.h"

#include "client/base/cpu.h"

#include <string.h>

#if defined(__x86_64__)

/*
 * What follows each opcode:
 *   .  nothing      m  ModRM          p  it is a prefix   x  it is not valid
 *   b  1 byte       B  ModRM, 1 byte  r  it is REX        2  it leads to the second table
 *   w  2 bytes      Z  ModRM, as z    j  a near target    3  another opcode, then as m
 *   z  2 or 4       f  as B for test  J  a far target     4  another opcode, then as B
 *   v  2, 4 or 8    F  as Z for test  o  an address       V  it may begin VEX, EVEX or XOP
 *   e  3 bytes
 */
static const char FIRST[] = "mmmmbzxxmmmmbzx2"
                            "mmmmbzxxmmmmbzxx"
                            "mmmmbzpxmmmmbzpx"
                            "mmmmbzpxmmmmbzpx"
                            "rrrrrrrrrrrrrrrr"
                            "................"
                            "xxVmppppzZbB...."
                            "jjjjjjjjjjjjjjjj"
                            "BZxBmmmmmmmmmmmV"
                            "..........x....."
                            "oooo....bz......"
                            "bbbbbbbbvvvvvvvv"
                            "BBw.VVBZe.w..bx."
                            "mmmmxxx.mmmmmmmm"
                            "jjjjbbbbJJxj...."
                            "p.pp..fF......mm";
static const char SECOND[] = "mmmmx.....x.xm.B"
                             "mmmmmmmmmmmmmmmm"
                             "mmmmxxxxmmmmmmmm"
                             "......x.3x4xxxxx"
                             "mmmmmmmmmmmmmmmm"
                             "mmmmmmmmmmmmmmmm"
                             "mmmmmmmmmmmmmmmm"
                             "BBBBmmm.xmxxmmmm"
                             "JJJJJJJJJJJJJJJJ"
                             "mmmmmmmmmmmmmmmm"
                             "...mBmxx...mBmmm"
                             "mmmmmmmmmmBmmmmm"
                             "mmBmBBBm........"
                             "mmmmmmmmmmmmmmmm"
                             "mmmmmmmmmmmmmmmm"
                             "mmmmmmmmmmmmmmmm";
_Static_assert(sizeof FIRST == 257 && sizeof SECOND == 257, "a letter for each opcode");

enum {
    LONGEST = 15,
    REX_B = 1,
    REX_R = 4,
    REX_W = 8,
    RDI = 7,
    CALL = 0xe8,
    JUMP = 0xe9,
    INDIRECT = 0xff,
    CALL_THROUGH = 0x15, /* the ModRM after INDIRECT, for a pointer at a distance from the code */
    JUMP_THROUGH = 0x25,
};

/* With the SIB byte and the displacement. */
ALWAYS_INLINE unsigned operand_bytes(const unsigned char *modrm)
{
    static const uint8_t DISPLACEMENTS[] = {0, 1, 4, 0};
    unsigned mode = *modrm >> 6, base = *modrm & 7;
    bool has_sib = mode != 3 && base == 4;
    bool lacks_base = mode == 0 && (has_sib ? modrm[1] & 7U : base) == 5;
    return 1U + has_sib + DISPLACEMENTS[mode] + 4U * lacks_base;
}

/* `*at` is after the first byte, and ends after the opcode. Returns a letter as in the tables. */
static char vector_form(const unsigned char **at, unsigned char first)
{
    unsigned map = first == 0xc5 ? 1 : **at & (first == 0x62 ? 7U : 31U);
    if (first == 0x8f && map < 8) {
        return 'm'; /* pop */
    }
    *at += first == 0xc5 ? 1 : first == 0x62 ? 3 : 2;
    unsigned char opcode = *(*at)++;
    if (map == 1) {
        return (char)(SECOND[opcode] == 'B' ? 'B' : opcode == 0x77 ? '.' : 'm');
    }
    static const char OF_MAPS[] = "xxmBxmmxBmZ";
    return (char)(map < sizeof OF_MAPS - 1 ? OF_MAPS[map] : 'x');
}

static int32_t distance_at(const unsigned char *at)
{
    int32_t distance;
    memcpy(&distance, at, sizeof distance);
    return distance;
}

ALWAYS_INLINE bool sets_rdi(const unsigned char *opcode, unsigned rex)
{
    switch (*opcode) {
    case 0x8b: /* mov */
    case 0x8d: /* lea */
        return (opcode[1] >> 3 & 7) == RDI && !(rex & REX_R);
    case 0x89:
        return (opcode[1] & 0xc7) == (0xc0 | RDI) && !(rex & REX_B);
    default:
        return *opcode == (0xb8 | RDI) && !(rex & REX_B);
    }
}

struct instruction instruction_decode(const unsigned char *code)
{
    const unsigned char *at = code;
    unsigned rex = 0, word = 4, address = 8;
    char form;
    while (((form = FIRST[*at]) == 'p' || form == 'r') && at < code + LONGEST) {
        rex = form == 'r' ? *at : 0;
        word = *at == 0x66 ? 2 : word;
        address = *at == 0x67 ? 4 : address;
        at++;
    }
    word = rex & REX_W ? 4 : word;
    const unsigned char *opcode = at++;
    if (form == '2') {
        form = SECOND[*at++];
        at += form == '3' || form == '4';
    } else if (form == 'V') {
        form = vector_form(&at, *opcode);
    }
    struct instruction found = {.opcode = (uint8_t)(opcode - code)};
    switch (form) {
    case '.':
        break;
    case 'm':
    case '3':
        if (*opcode == INDIRECT && (*at == CALL_THROUGH || *at == JUMP_THROUGH)) {
            found.kind = *at == CALL_THROUGH ? INSTRUCTION_CALL : INSTRUCTION_JUMP;
            found.is_through = true;
            found.target = distance_at(at + 1);
        } else if (sets_rdi(opcode, rex)) {
            found.kind = INSTRUCTION_SETS_ARGUMENT;
        }
        at += operand_bytes(at);
        break;
    case 'B':
    case '4':
        at += operand_bytes(at) + 1;
        break;
    case 'Z':
        at += operand_bytes(at) + word;
        break;
    case 'f':
    case 'F':
        at += operand_bytes(at) + ((*at >> 3 & 7) > 1 ? 0 : form == 'f' ? 1 : word);
        break;
    case 'b':
        at += 1;
        break;
    case 'w':
        at += 2;
        break;
    case 'e':
        at += 3;
        break;
    case 'z':
        at += word;
        break;
    case 'v':
        found.kind = sets_rdi(opcode, rex) ? INSTRUCTION_SETS_ARGUMENT : INSTRUCTION_OTHER;
        at += rex & REX_W ? 8 : word;
        break;
    case 'o':
        at += address;
        break;
    case 'j':
        found.kind = INSTRUCTION_BRANCH;
        found.target = (*at++ ^ 0x80) - 0x80;
        break;
    case 'J':
        found.kind = *opcode == CALL   ? INSTRUCTION_CALL
                     : *opcode == JUMP ? INSTRUCTION_JUMP
                                       : INSTRUCTION_BRANCH;
        found.target = distance_at(at);
        at += 4;
        break;
    default:
        return (struct instruction){0};
    }
    found.size = at - code <= LONGEST ? (uint8_t)(at - code) : 0;
    found.target += found.size;
    return found;
}

/* A test changes only the flags, which no call keeps, and takes the other bytes as its operand. */
bool instruction_switched_off(const unsigned char *code, struct instruction instruction,
                              const void *a_return, code_unit *unit)
{
    enum { RETURN = 0xc3, TEST_CONSTANT = 0xa9, TEST_MEMORY = 0x85, LINKERS_PADDING = 0x67 };
    (void)a_return;
    *unit = instruction.kind == INSTRUCTION_JUMP ? RETURN
            : instruction.is_through             ? TEST_MEMORY
                                                 : TEST_CONSTANT;
    /* Any other prefix could give the new instruction another length. */
    return instruction.opcode == 0 || (instruction.opcode == 1 && *code == LINKERS_PADDING);
}

const void *instruction_stub_pointer(const unsigned char *code)
{
    static const unsigned char LANDING[] = {0xf3, 0x0f, 0x1e, 0xfa}; /* endbr64 */
    unsigned char copy[sizeof LANDING + INSTRUCTION_READ_BYTES] = {0};
    memcpy(copy, code, INSTRUCTION_READ_BYTES);
    size_t skipped = memcmp(copy, LANDING, sizeof LANDING) == 0 ? sizeof LANDING : 0;
    struct instruction jump = instruction_decode(copy + skipped);
    return jump.size && jump.kind == INSTRUCTION_JUMP && jump.is_through
               ? code + skipped + jump.target
               : NULL;
}

#elif defined(__aarch64__)

enum { JUMP = 0x14000000, JUMP_BITS = 26 };

static uint32_t word_at(const unsigned char *code)
{
    uint32_t word;
    memcpy(&word, code, sizeof word);
    return word;
}

static int64_t signed_field(uint32_t word, unsigned lowest, unsigned bits)
{
    int64_t sign = INT64_C(1) << (bits - 1);
    return ((int64_t)(word >> lowest & ((1U << bits) - 1)) ^ sign) - sign;
}

struct instruction instruction_decode(const unsigned char *code)
{
    static const struct {
        uint32_t mask, value;
        uint8_t kind, lowest, bits; /* the last two are of its target, in words */
    } FORMS[] = {
        {0xfc000000, 0x94000000, INSTRUCTION_CALL, 0, JUMP_BITS},  /* bl */
        {0xfc000000, JUMP, INSTRUCTION_JUMP, 0, JUMP_BITS},        /* b */
        {0xff000000, 0x54000000, INSTRUCTION_BRANCH, 5, 19},       /* b.cond */
        {0x7e000000, 0x34000000, INSTRUCTION_BRANCH, 5, 19},       /* cbz, cbnz */
        {0x7e000000, 0x36000000, INSTRUCTION_BRANCH, 5, 14},       /* tbz, tbnz */
        {0x3b000000, 0x18000000, INSTRUCTION_READS_DATA, 5, 19},   /* ldr, of a literal */
        {0xffc0001f, 0x91000000, INSTRUCTION_SETS_ARGUMENT, 0, 1}, /* add x0 */
        {0xffe0ffff, 0xaa0003e0, INSTRUCTION_SETS_ARGUMENT, 0, 1}, /* mov x0 */
        {0xffc0001f, 0xf9400000, INSTRUCTION_SETS_ARGUMENT, 0, 1}, /* ldr x0 */
        {0x9f00001f, 0x10000000, INSTRUCTION_SETS_ARGUMENT, 0, 1}, /* adr x0 */
    };
    uint32_t word = word_at(code);
    struct instruction found = {.size = sizeof word};
    for (size_t i = 0; i < sizeof FORMS / sizeof *FORMS && !found.kind; i++) {
        if ((word & FORMS[i].mask) == FORMS[i].value) {
            found.kind = FORMS[i].kind;
            found.target = signed_field(word, FORMS[i].lowest, FORMS[i].bits) * 4;
        }
    }
    return found;
}

bool instruction_switched_off(const unsigned char *code, struct instruction instruction,
                              const void *a_return, code_unit *unit)
{
    int64_t words = ((intptr_t)a_return - (intptr_t)code) / 4;
    if (instruction.kind == INSTRUCTION_CALL) {
        *unit = 0xd503201f; /* nop */
        return true;
    }
    *unit = JUMP | ((uint32_t)words & ((1U << JUMP_BITS) - 1));
    return a_return && signed_field(*unit, 0, JUMP_BITS) == words;
}

const void *instruction_stub_pointer(const unsigned char *code)
{
    code += word_at(code) == 0xd503245f ? 4 : 0; /* bti c */
    uint32_t page = word_at(code), load = word_at(code + 4);
    if ((page & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211) {
        return NULL; /* not adrp x16, then ldr x17 from there */
    }
    int64_t pages = signed_field(page, 5, 19) * 4 + (page >> 29 & 3);
    return code - (uintptr_t)code % 4096 + pages * 4096 + (load >> 10 & 0xfff) * 8;
}

#else

struct instruction instruction_decode(const unsigned char *code)
{
    (void)code;
    return (struct instruction){0};
}

bool instruction_switched_off(const unsigned char *code, struct instruction instruction,
                              const void *a_return, code_unit *unit)
{
    (void)code, (void)instruction, (void)a_return, (void)unit;
    return false;
}

const void *instruction_stub_pointer(const unsigned char *code)
{
    (void)code;
    return NULL;
}

#endif
