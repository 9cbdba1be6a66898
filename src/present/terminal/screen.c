#include "present/terminal/screen.h"

#define NCURSES_NOMACROS 1
#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <langinfo.h>
#include <limits.h>
#include <locale.h>
#include <poll.h>
#include <wchar.h>
#include <wctype.h>

#include "base/library.h"
#include "base/text.h"
#include "present/terminal/restore.h"

// clang-format off
#define CURSES_FUNCTIONS(X) \
    X(newterm) X(endwin) X(delscreen) X(stdscr) X(tigetstr) X(cbreak) X(noecho) X(curs_set) \
    X(keypad) X(set_escdelay) X(mousemask) X(mouseinterval) X(getmouse) X(start_color) \
    X(use_default_colors) X(init_pair) X(getmaxx) X(getmaxy) X(werase) X(wattr_set) X(mvwhline) \
    X(mvwaddnwstr) X(wtimeout) X(wget_wch) X(unget_wch) X(clearok)
// clang-format on
DEFINE_LIBRARY(curses, "libncursesw.so.6", "libncursesw6", CURSES_FUNCTIONS);

#define ESCAPE_DELAY_MS 50
#define STYLE_MASK 0xff
#define CONTROL(letter) ((letter)&0x1f)
#define STOP_MOUSE_REPORTS "\033[?1006;1000l"

static const struct {
    attr_t attributes;
    short colour; // 0 for the terminal's own
} styles[] = {
    [STYLE_STRONG] = {A_BOLD},       [STYLE_FAINT] = {A_DIM},
    [STYLE_GOOD] = {0, COLOR_GREEN}, [STYLE_DOUBTFUL] = {0, COLOR_YELLOW},
    [STYLE_BAD] = {0, COLOR_RED},    [STYLE_KERNEL] = {0, COLOR_CYAN},
};

static struct {
    FILE *terminal;
    SCREEN *handle;
    WINDOW *window;
    bool has_colour;
    struct buffer escaped;
    VECTOR(wchar_t) characters;
} screen;

// All of sonde's text is UTF-8, whatever the locale says.
static void use_unicode(void)
{
    if (!setlocale(LC_CTYPE, "") || strcmp(nl_langinfo(CODESET), "UTF-8") != 0)
        setlocale(LC_CTYPE, "C.UTF-8");
}

static void start_colours(void)
{
    const char *refusal = getenv("NO_COLOR");
    screen.has_colour =
        !(refusal && *refusal) && curses.start_color() == OK && curses.use_default_colors() == OK;
    for (size_t style = 0; screen.has_colour && style < ARRAY_LENGTH(styles); style++)
        if (styles[style].colour)
            curses.init_pair((short)style, styles[style].colour, -1);
}

static void start_input(void)
{
    curses.cbreak();
    curses.noecho();
    curses.keypad(screen.window, true);
    curses.set_escdelay(ESCAPE_DELAY_MS);
    curses.mouseinterval(0);
    if (curses.mousemask(BUTTON1_PRESSED | BUTTON4_PRESSED | BUTTON5_PRESSED, NULL))
        restore_add(STOP_MOUSE_REPORTS);
}

static void plan_restoring(void)
{
    static const char *const capabilities[] = {"sgr0", "cnorm", "rmkx", "rmcup"};
    for (size_t i = 0; i < ARRAY_LENGTH(capabilities); i++) {
        const char *sequence = curses.tigetstr(capabilities[i]);
        // One that asks for a delay is not for writing as it is.
        if (sequence && !strstr(sequence, "$<"))
            restore_add(sequence);
    }
}

struct error *screen_start(void)
{
    if (!isatty(STDOUT_FILENO))
        return error_create("this view needs a terminal, and standard output is not one");
    TRY(curses_load());
    if (!(screen.terminal = fopen("/dev/tty", "r+e")))
        return error_from_errno("cannot open the terminal");
    use_unicode();
    restore_arm(fileno(screen.terminal));
    screen.handle = curses.newterm(NULL, screen.terminal, screen.terminal);
    if (!screen.handle || !curses.tigetstr("cup")) {
        screen_stop();
        return error_create("cannot draw on a terminal of the type '%s'; set TERM to another, such "
                            "as xterm",
                            getenv("TERM") ?: "");
    }
    screen.window = *curses.stdscr;
    plan_restoring();
    start_colours();
    start_input();
    curses.curs_set(0);
    return NULL;
}

void screen_stop(void)
{
    if (!screen.terminal)
        return;
    if (screen.handle) {
        curses.endwin();
        curses.delscreen(screen.handle);
    }
    restore_disarm();
    fclose(screen.terminal);
    buffer_deinit(&screen.escaped);
    vector_deinit(&screen.characters);
    memset(&screen, 0, sizeof screen);
}

int screen_rows(void)
{
    return curses.getmaxy(screen.window);
}

int screen_columns(void)
{
    return curses.getmaxx(screen.window);
}

void screen_erase(void)
{
    curses.werase(screen.window);
}

// Sets `characters`, and returns their columns.
static int widen(const char *text)
{
    screen.escaped.count = screen.characters.count = 0;
    text_escape(&screen.escaped, text, strlen(text), TEXT_PLAIN);
    int columns = 0;
    for (const char *at = buffer_string(&screen.escaped); *at;) {
        wchar_t character;
        int size = mbtowc(&character, at, MB_LEN_MAX);
        at += MAX(size, 1);
        vector_push(&screen.characters, size > 0 && wcwidth(character) >= 0 ? character : L'?');
        columns += wcwidth(*vector_last(&screen.characters));
    }
    return columns;
}

// Cuts `characters`, which are too wide, after at most `head_width` columns. Returns their columns.
static int shorten(int head_width, int width)
{
    wchar_t *characters = screen.characters.items;
    size_t head = 0, tail = screen.characters.count;
    int used = 0;
    for (; used + wcwidth(characters[head]) <= head_width; head++)
        used += wcwidth(characters[head]);
    for (; head_width < width - 1 && used + wcwidth(characters[tail - 1]) < width; tail--)
        used += wcwidth(characters[tail - 1]);
    characters[head++] = iswprint(L'…') ? L'…' : L'~';
    wmemmove(characters + head, characters + tail, screen.characters.count - tail);
    screen.characters.count -= tail - head;
    return used + 1;
}

static attr_t use_look(unsigned look)
{
    bool is_reversed = look & (LOOK_SELECTED | LOOK_BAR);
    enum style style = look & STYLE_MASK;
    attr_t attributes =
        is_reversed ? A_REVERSE | (styles[style].attributes & A_BOLD) : styles[style].attributes;
    bool is_coloured = screen.has_colour && styles[style].colour && !is_reversed;
    bool is_tinted = screen.has_colour && look & LOOK_SELECTED;
    short pair = (short)(is_tinted ? STYLE_KERNEL : is_coloured ? style : 0);
    curses.wattr_set(screen.window, attributes, pair, NULL);
    return attributes | NCURSES_BITS(pair, 0);
}

int screen_text(struct cell cell, unsigned look, const char *text)
{
    int width = MIN(cell.width, screen_columns() - cell.column);
    if (width <= 0 || cell.column < 0)
        return 0;
    int used = widen(text);
    if (used > width)
        used = shorten(look & LOOK_ELIDED ? (width - 1) / 2 : width - 1, width);
    curses.mvwhline(screen.window, cell.row, cell.column, ' ' | use_look(look), width);
    if (used)
        curses.mvwaddnwstr(screen.window, cell.row,
                           cell.column + (look & LOOK_RIGHT ? width - used : 0),
                           screen.characters.items, (int)screen.characters.count);
    return used;
}

int screen_format(struct cell cell, unsigned look, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = string_vformat(format, arguments);
    va_end(arguments);
    return screen_text(cell, look, text);
}

static struct screen_event read_mouse(void)
{
    MEVENT mouse = {0};
    curses.getmouse(&mouse);
    uint32_t key = mouse.bstate & BUTTON1_PRESSED   ? SCREEN_CLICK
                   : mouse.bstate & BUTTON4_PRESSED ? SCREEN_WHEEL_UP
                   : mouse.bstate & BUTTON5_PRESSED ? SCREEN_WHEEL_DOWN
                                                    : SCREEN_NOTHING;
    return (struct screen_event){key, mouse.y, mouse.x};
}

static uint32_t name_key(wint_t code)
{
    static const struct {
        wint_t code;
        uint32_t key;
    } keys[] = {
        {KEY_UP, SCREEN_UP},         {KEY_DOWN, SCREEN_DOWN},
        {KEY_LEFT, SCREEN_LEFT},     {KEY_RIGHT, SCREEN_RIGHT},
        {KEY_PPAGE, SCREEN_PAGE_UP}, {KEY_NPAGE, SCREEN_PAGE_DOWN},
        {KEY_HOME, SCREEN_HOME},     {KEY_END, SCREEN_END},
        {KEY_BTAB, SCREEN_BACK_TAB}, {KEY_BACKSPACE, SCREEN_BACKSPACE},
        {KEY_ENTER, SCREEN_ENTER},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(keys); i++)
        if (keys[i].code == code)
            return keys[i].key;
    return code >= KEY_F(1) && code <= KEY_F(12) ? SCREEN_F1 + code - KEY_F(1) : SCREEN_NOTHING;
}

static wint_t pending_character(void)
{
    wint_t character;
    curses.wtimeout(screen.window, 0);
    return curses.wget_wch(screen.window, &character) == OK ? character : 0;
}

// The characters of a key that TERM does not describe must not act as keys of their own.
// Terminals disagree most on Home and End.
static uint32_t read_after_escape(void)
{
    wint_t next = pending_character();
    if (next != '[' && next != 'O') {
        if (next)
            curses.unget_wch((wchar_t)next);
        return SCREEN_ESCAPE;
    }
    char rest[8] = "";
    for (size_t length = 0; (next = pending_character()); length++) {
        if (length < sizeof rest - 1)
            rest[length] = (char)next;
        if (next >= '@')
            break;
    }
    return !strcmp(rest, "H") || !strcmp(rest, "1~")   ? SCREEN_HOME
           : !strcmp(rest, "F") || !strcmp(rest, "4~") ? SCREEN_END
                                                       : SCREEN_NOTHING;
}

static bool is_closed(void)
{
    struct pollfd terminal = {fileno(screen.terminal)};
    return poll(&terminal, 1, 0) > 0;
}

struct screen_event screen_wait(int milliseconds)
{
    wint_t code;
    curses.wtimeout(screen.window, milliseconds);
    int kind = curses.wget_wch(screen.window, &code);
    if (kind == ERR)
        return (struct screen_event){is_closed() ? SCREEN_CLOSED : SCREEN_NOTHING};
    if (kind == KEY_CODE_YES)
        return code == KEY_MOUSE ? read_mouse() : (struct screen_event){name_key(code)};
    if (code == SCREEN_ESCAPE)
        return (struct screen_event){read_after_escape()};
    if (code == CONTROL('l'))
        curses.clearok(screen.window, true);
    return (struct screen_event){code == '\b' ? SCREEN_BACKSPACE : code};
}

bool screen_edit(struct buffer *line, uint32_t key)
{
    char bytes[MB_LEN_MAX];
    if (key == CONTROL('u'))
        line->count = 0;
    else if (key == SCREEN_BACKSPACE)
        while (line->count && (line->items[--line->count] & 0xc0) == 0x80)
            continue;
    else if (key < SCREEN_NOTHING && iswprint(key))
        buffer_add(line, bytes, wctomb(bytes, (wchar_t)key));
    else
        return false;
    return true;
}
