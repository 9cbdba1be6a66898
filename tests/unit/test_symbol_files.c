// ELF files that are damaged, overwritten, or found only after the recording.
#include "support.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/wait.h>

#include "binary/naming.h"
#include "machine/go_rule.h"

// Runs a shell command in the scratch folder, with $P leading to the test programs.
static void run(const char *command)
{
    AUTO_FREE char *folder = scratch_path("");
    AUTO_FREE char *script =
        string_format("cd '%s' && P='%s/tests/programs' && %s", folder, SONDE_SOURCE_DIR, command);
    int status = system(script); // NOLINT(cert-env33-c)
    if (WEXITSTATUS(status) == 127)
        skip();
    assert_int_equal(status, 0);
}

static struct image *open_scratch(const char *name)
{
    AUTO_FREE char *path = scratch_path(name);
    struct image *image = NULL;
    assert_ok(image_open_path(path, &image));
    return image;
}

static const char *name_of_entry(struct symbols *symbols, const struct image *image)
{
    CLEANUP(location_deinit) struct location location = {0};
    symbols_locate(symbols, image->entry, &location);
    return location.calls.count ? location.calls.items->function : "";
}

static void what_is_no_program_is_refused(void **state)
{
    run("echo text > text && : > empty && mkfifo fifo");
    static const char *const cases[][2] = {{"text", "not a little-endian ELF file"},
                                           {"empty", "not a little-endian ELF file"},
                                           {"fifo", "not a regular file"},
                                           {"missing", "No such file"}};
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        AUTO_FREE char *path = scratch_path(cases[i][0]);
        assert_fails_with(image_open_path(path, &(struct image *){0}), cases[i][1]);
    }
}

static void an_overwritten_file_gives_no_wrong_name(void **state)
{
    run("cc $P/names.c -o small && cc $P/names.c -static -o large && touch -d 2020-01-01 large");
    OWNED(image) *small = open_scratch("small"), *large = open_scratch("large");
    run("for f in small large; do objcopy --redefine-sym _start=_wrong $f new && cp new $f; done");
    OWNED(symbols) *of_small = symbols_create(small, NULL), *of_large = symbols_create(large, NULL);
    assert_string_equal(name_of_entry(of_small, small), "_start");
    assert_string_equal(name_of_entry(of_large, large), "");
}

static const char *name_of_frame(const struct profile *profile, frame_id frame)
{
    const struct site *site = &profile->sites.items[profile->frames.items[frame].site];
    return profile_text(profile, profile->functions.items[site->function].name);
}

static frame_id add_unnamed(struct profile *profile, const char *build_id, uint64_t address)
{
    module_id module = profile_module(profile, "/gone/names", build_id, MODULE_USER);
    return profile_frame(
        profile, (struct frame){address, module, profile_unnamed_site(profile, module, address)});
}

static void a_profile_is_named_anew_by_build_id(void **state)
{
    run("mkdir -p store/deep && cc -g $P/names.c -Wl,--build-id,-e,outer -o store/deep/any-name && "
        "strip store/deep/any-name -o store/names && mkfifo store/fifo && ln -s . store/loop");
    OWNED(image) *image = open_scratch("store/names");
    OWNED(profile) *profile = profile_create();
    frame_id frame = add_unnamed(profile, image->build_id, image->entry);
    frame_id nowhere = add_unnamed(profile, image->build_id, 0x999999);
    frame_id of_other_build = add_unnamed(profile, "abcdef", image->entry);

    AUTO_FREE char *store = scratch_path("store");
    struct debug_search search = {(const char *[]){store, "/no/such"}, 1};
    size_t renamed = 0;
    assert_ok(profile_name_anew(profile, &search, &renamed));
    assert_int_equal(renamed, 1);
    assert_string_equal(name_of_frame(profile, frame), "outer");
    assert_int_not_equal(profile->sites.items[profile->frames.items[frame].site].line, 0);
    assert_string_equal(name_of_frame(profile, nowhere), "names+0x999999");
    assert_memory_equal(name_of_frame(profile, of_other_build), "names+0x", 8);

    search.directory_count = 2;
    assert_fails_with(profile_name_anew(profile, &search, NULL), "/no/such");
    unsetenv("DEBUGINFOD_URLS");
    assert_fails_with(
        profile_name_anew(profile, &(struct debug_search){.use_debuginfod = true}, NULL),
        "DEBUGINFOD_URLS");
}

// One of the headers or sections, since most of a file is padding and code.
static struct bytes choose_part(const struct image *image, uint64_t *seed)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)image->file.bytes.data;
    for (;;) {
        const struct section *section =
            &image->sections.items[random_below(seed, image->sections.count)];
        if (section->type == SHT_NULL)
            return (struct bytes){image->file.bytes.data,
                                  sizeof *header + header->e_phnum * sizeof(Elf64_Phdr)};
        if (section->flags & SHF_WRITE && !random_below(seed, 3))
            return (struct bytes){image->file.bytes.data + header->e_shoff,
                                  header->e_shnum * sizeof(Elf64_Shdr)};
        if (section->type == SHT_DYNAMIC || (section->bytes.size && !(section->flags & SHF_WRITE)))
            return section->bytes;
    }
}

static size_t count_names(struct bytes bytes, const struct image *whole)
{
    OWNED(image) *image = NULL;
    OWNED(error) *error = image_from_memory(bytes, "damaged", &image);
    if (error)
        return 0;
    OWNED(symbols) *symbols = symbols_create(image, NULL);
    CLEANUP(location_deinit) struct location location = {0};
    struct go_table go_table;
    go_table_init(&go_table, image);
    size_t count = 0;
    FOR_EACH (section, &whole->sections)
        for (uint64_t at = 0; section->flags & SHF_EXECINSTR && at < section->size;
             at += section->size / 64 + 5) {
            symbols_locate(symbols, section->address + at, &location);
            count += go_rule(&go_table, section->address + at).kind != RULE_NONE;
            FOR_EACH (call, &location.calls)
                count += strlen(call->function) + strlen(call->file ?: "") > 0;
        }
    return count;
}

static void damage_gives_fewer_names(void **state)
{
    run(*state);
    OWNED(image) *whole = open_scratch("seed");
    size_t all = count_names(whole->file.bytes, whole), harmed = 0;
    CLEANUP(buffer_deinit) struct buffer copy = {0};
    uint64_t rounds = strtoull(getenv("SONDE_FUZZ_ROUNDS") ?: "400", NULL, 10);
    for (uint64_t round = 0, seed = 1; round < rounds; round++) {
        copy.count = 0;
        buffer_add(&copy, whole->file.bytes.data, whole->file.bytes.size);
        for (int i = 0; i < 3; i++) {
            struct bytes part = choose_part(whole, &seed);
            random_damage(&seed, copy.items + (part.data - whole->file.bytes.data), part.size);
        }
        if (round % 4 == 1) // with no section headers, the dynamic segment stands in
            memset(copy.items + offsetof(Elf64_Ehdr, e_shnum), 0, 2 * sizeof(Elf64_Half));
        copy.count = round % 50 ? copy.count : random_below(&seed, copy.count);
        harmed += count_names(buffer_bytes(&copy), whole) < all;
    }
    assert_in_range(harmed, 1, rounds - 1);
}

#define DAMAGE(command) cmocka_unit_test_prestate(damage_gives_fewer_names, command)

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_is_no_program_is_refused),
        cmocka_unit_test(an_overwritten_file_gives_no_wrong_name),
        cmocka_unit_test(a_profile_is_named_anew_by_build_id),
        DAMAGE("cc -O2 -g $P/names.c -o seed"),
        DAMAGE("cc -O2 -gdwarf-4 -flto -fno-asynchronous-unwind-tables $P/names.c -o seed"),
        DAMAGE("cc -O2 -g -gz $P/names.c -o seed"),
        DAMAGE("cc -O2 -g -gsplit-dwarf $P/names.c -o seed"),
        DAMAGE("cc -O2 -shared -fPIC $P/names.c -o seed"),
        DAMAGE("clang++ -O2 -g $P/names.cc -o seed"),
        DAMAGE("go build -ldflags='-s -w' -o seed $P/names.go"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
