// Six stages that a busy machine slows unequally: they wait for arithmetic, branches or memory.
//
//     pipeline ROUNDS [STAGE]      gives the stage of that name 20 % more to do
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WORDS 3000
#define SLOTS (1 << 13)
#define LINKS (1 << 18)
#define STAGE __attribute__((noinline)) static uint64_t

static char text[WORDS * 12];
static uint32_t links[LINKS];

static uint32_t next_random(void)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005 + 1442695040888963407;
    return (uint32_t)(state >> 33);
}

STAGE format(void)
{
    size_t length = 0;
    for (int word = 0; word < WORDS; word++)
        length += (size_t)snprintf(text + length, sizeof text - length, "%x ",
                                   next_random() >> next_random() % 24);
    return length;
}

STAGE count_words(void)
{
    uint64_t distinct = 0;
    for (uint32_t salt = 1; salt <= 4; salt++) {
        uint32_t slots[SLOTS] = {0}, hash = salt;
        for (const char *letter = text; *letter; letter++) {
            if (*letter != ' ') {
                hash = (hash ^ (uint8_t)*letter) * 16777619;
                continue;
            }
            uint32_t slot = hash % SLOTS;
            while (slots[slot] && slots[slot] != hash)
                slot = (slot + 1) % SLOTS;
            distinct += !slots[slot];
            slots[slot] = hash;
            hash = salt;
        }
    }
    return distinct;
}

static int compare(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

STAGE sort(void)
{
    uint32_t numbers[WORDS];
    for (int i = 0; i < WORDS; i++)
        numbers[i] = next_random();
    qsort(numbers, WORDS, sizeof *numbers, compare);
    return numbers[WORDS / 2];
}

STAGE follow_links(void)
{
    uint32_t at = next_random() % LINKS;
    for (int step = 0; step < 8000; step++)
        at = links[at];
    return at;
}

STAGE checksum(void)
{
    uint32_t sum = ~0U;
    for (const char *letter = text; *letter; letter++) {
        sum ^= (uint8_t)*letter;
        for (int bit = 0; bit < 8; bit++)
            sum = sum >> 1 ^ (0xedb88320 & -(sum & 1));
    }
    return sum;
}

STAGE allocate(void)
{
    char *blocks[WORDS];
    for (int i = 0; i < WORDS; i++)
        blocks[i] = strndup(text + i, 8 + next_random() % 100);
    uint64_t sum = 0;
    for (int i = 0; i < WORDS; i++) {
        sum += blocks[i] ? strlen(blocks[i]) : 0;
        free(blocks[i]);
    }
    return sum;
}

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        uint64_t (*run)(void);
    } stages[] = {{"format", format},     {"count_words", count_words},
                  {"sort", sort},         {"follow_links", follow_links},
                  {"checksum", checksum}, {"allocate", allocate}};
    for (uint32_t i = 0; i < LINKS; i++)
        links[i] = (i * 1664525 + 1013904223) % LINKS;
    uint64_t sum = 0;
    for (long round = count > 1 ? strtol(arguments[1], NULL, 10) : 1; round > 0; round--) {
        for (size_t i = 0; i < sizeof stages / sizeof *stages; i++) {
            sum += stages[i].run();
            if (round % 5 == 0 && count > 2 && strcmp(arguments[2], stages[i].name) == 0)
                sum += stages[i].run();
        }
    }
    printf("%lu\n", (unsigned long)sum);
    return 0;
}
