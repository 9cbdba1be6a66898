"""The D language and dtrace's output, on probes that sonde fires itself."""

import os
import posixpath
import random
import re
import statistics
import subprocess
import time

import pytest

from support import SONDE, UNPRIVILEGED, needs
from tracing import begin, needs_bpf, needs_kernel_types, table, trace

pytestmark = needs_bpf

TYPES = [f"{sign}int{bits}_t" for sign in ("", "u") for bits in (8, 16, 32, 64)]
EDGES = [0, 1, 2, 7, 127, 128, 255, 32767, 65535, 2**31 - 1, 2**31, 2**32 - 1, 2**63 - 1, 2**63]


def literal(rng):
    value = rng.choice([rng.choice(EDGES), rng.getrandbits(rng.choice([4, 16, 33, 64]))])
    spelled = hex(value) if value >= 2**63 or rng.random() < 0.5 else str(value)
    return spelled + rng.choice(["", "", "U", "L", "UL"])


def expression(rng, leaf, depth):
    """Valid in both languages, and with -fwrapv never undefined."""
    if not depth:
        return leaf(rng)
    a, b, c = (expression(rng, leaf, rng.randrange(depth)) for _ in range(3))
    plain = ["+", "-", "*", "&", "|", "^", "<", "<=", ">", ">=", "==", "!=", "&&", "||"]
    return rng.choice(
        [
            f"({a} {rng.choice(plain)} {b})",
            f"({a} {rng.choice(plain)} {b} {rng.choice(plain)} {c})",
            f"({a} {rng.choice('/%')} (({b} & ~3) | 2))",
            f"({a} {rng.choice(['<<', '>>'])} ({b} & 31))",
            f"({rng.choice('-~!+')} {a})",
            f"(({rng.choice(TYPES)}){a})",
            f"({a} ? {b} : {c})",
        ]
    )


@needs("gcc")
@pytest.mark.parametrize("seed", range(2))
def test_random_expressions_agree_with_c(sonde, tmp_path, seed):
    rng = random.Random(seed)
    declarations = "".join(f"{name} v{i};\n" for i, name in enumerate(TYPES))

    def variable(rng):
        return f"v{rng.randrange(len(TYPES))}"

    def either(rng):
        return rng.choice([variable, variable, literal])(rng)

    clauses = []
    for _ in range(30):
        lines = [f"v{i} = {rng.choice('-+')}{literal(rng)};" for i in range(len(TYPES))]
        lines += [f"{variable(rng)} {rng.choice('+-*&|^')}= {either(rng)};" for _ in range(3)]
        shown = [expression(rng, rng.choice([either, either, literal]), 4) for _ in range(12)]
        shown += [f"{variable(rng)}{rng.choice(['++', '--'])}", f"--{variable(rng)}"]
        lines += [f'printf("%lld\\n", (long long)({each}));' for each in shown]
        clauses.append("{\n" + "\n".join(lines) + "\n}\n")
    script = declarations + "".join(f"BEGIN {clause}" for clause in clauses) + "BEGIN { exit(0); }"
    (tmp_path / "random.d").write_text(script)
    (tmp_path / "random.c").write_text(
        f"#include <stdint.h>\n#include <stdio.h>\n{declarations}int main() {{{''.join(clauses)}}}"
    )
    subprocess.run(["gcc", "-w", "-fwrapv", "random.c"], cwd=tmp_path, check=True)
    expected = subprocess.check_output([tmp_path / "a.out"], text=True)
    assert sonde("trace", "-qs", "random.d").stdout.split() == expected.split()


def test_random_strings_agree_with_python(sonde, tmp_path):
    rng = random.Random(1)
    clauses, expected = [], []
    for _ in range(40):
        a, b = ("".join(rng.choices("ab/Z", k=rng.randrange(most))) for most in (20, 3))
        start, length, number = rng.randrange(22), rng.randrange(22), rng.randint(-(2**62), 2**62)
        trimmed = a.rstrip("/")
        folder = posixpath.dirname(trimmed).rstrip("/") or ("/" if a[:1] == "/" else ".")
        cases = {
            "strjoin(a, b)": a + b,
            "basename(a)": posixpath.basename(trimmed) or ("/" if a else "."),
            "dirname(a)": folder,
            f"substr(a, {start}, {length})": a[start : start + length],
            f"substr(a, -{start + 1})": a[-start - 1 :],
            "strstr(a, b)": a[a.find(b) :] if b in a else "",
            "strrchr(a, '/')": a[a.rfind("/") :] if "/" in a else "",
            "toupper(a)": a.upper(),
            f"lltostr({number})": number,
            "strlen(a)": len(a),
            "index(a, b)": a.find(b),
            "rindex(a, b)": a.rfind(b),
            "(a < b) + 2 * (a == b) + 4 * (a >= b)": (a < b) + 2 * (a == b) + 4 * (a >= b),
        }
        cases = dict(rng.sample(sorted(cases.items()), 5))
        prints = [
            f'printf("%{"s" if isinstance(value, str) or "lltostr" in call else "d"}\\n", {call});'
            for call, value in cases.items()
        ]
        clauses.append(f'BEGIN {{ a = "{a}"; b = "{b}"; {" ".join(prints)} }}\n')
        expected += map(str, cases.values())
    (tmp_path / "strings.d").write_text("".join(clauses) + "BEGIN { exit(0); }")
    assert sonde("trace", "-qs", "strings.d").stdout.splitlines() == expected


def test_strings_stop_at_strsize(sonde):
    text = begin(sonde, 's = "0123456789"; trace(strjoin(s, s))', options=["-xstrsize=16"])
    assert text == "012345678901234"


def test_variables_of_every_scope(sonde):
    script = """
        inline int LIMIT = 2 + 1;
        inline string WORD = LIMIT > 2 ? "big" : "small";
        self short narrow;
        int declared[string, int];
        END { printf("%d %d %s|%s|%d\\n", total, self->n, self->path, names[1], this->n); }
        BEGIN { total = 0; self->path = 0; this->n = 5; self->narrow = 65537; }
        BEGIN /this->n == 5/ {
            total += 1L << 40; self->n++; self->path = WORD; names[1] = "one"; names[2] = "two";
            declared["a", 1] = 7; declared["a", 1] *= 3; declared["a", 2]--; names[2] = 0;
            self->seen["x"] = LIMIT;
            printf("%d %d %d %d %d ", declared["a", 1], declared["a", 2], declared["b", 1],
                   self->narrow, self->seen["x"] + self->seen["y"]);
            if (names[2] == NULL) { printf("freed "); } else if (1) printf("kept ");
            exit(0);
        }"""
    assert trace(sonde, script) == f"21 -1 0 1 3 freed {2**40} 1 big|one|0\n"


def test_a_choice_may_hold_actions(sonde):
    text = begin(
        sonde,
        """pid ? printf("a") : 1; !pid ? printf("b") : 1; !pid ? printf("c") : pid ? trace(4) : 1;
        pid ? @ = sum(5) : 1; printa("%@d", @)""",
    )
    assert text == "a45"


def test_enumerations_and_inline_arrays(sonde):
    script = """enum colour { RED, GREEN = -3, BLUE, };
        inline string name[char code, string rest] = code == BLUE ? "blue" : others[rest];
        BEGIN { others["x"] = "none"; printf("%s %s", name[254, ""], name[RED, "x"]); exit(0); }"""
    assert trace(sonde, script) == "blue none"


def test_each_declared_name_has_its_own_stars(sonde):
    script = 'int *a, b, *c; BEGIN { a++; b++; c++; printf("%d %d %d", a, b, c); exit(0); }'
    assert trace(sonde, script) == "4 1 4"


def test_an_address_is_spelled_with_dots(sonde):
    script = "syscall::write:entry /pid == $target/ { trace(inet_ntoa(copyin(arg1, 4))); }"
    assert trace(sonde, script, "sh", "-c", r"printf '\300\0\2\377' >/dev/null") == "192.0.2.255"


def test_printf_is_like_that_of_c(sonde):
    text = begin(
        sonde,
        r"""n = -42; s = "text"; printf("[%5d|%-5d|%05d|%+d|%x|%#o|%u|%hhd|%c|%%]", n, n, n, 7, -1,
        8, -1, 300, 65); printf("[%6s|%-6s|%.2s|%*d|%*s|%d|%p]\101\x42", s, s, s, 4, 1, -3, "a",
        0xffffffffffffffff, 255)""",
    )
    assert text == (
        "[  -42|-42  |-0042|+7|ffffffff|010|4294967295|44|A|%]"
        f"[  text|text  |te|   1|a  |{2**64 - 1}|ff]AB"
    )


@needs_kernel_types
def test_built_in_variables(sonde, tmp_path):
    before = time.time_ns()
    text = begin(
        sonde,
        """printf("%d|%d|%d|%s|%s|%s|%s|%s|%s|%s|%d|%Y|%d", pid == $pid && tid == pid, ppid, uid,
        execname, probename, cwd, fds[0].fi_pathname, fds[1].fi_fs, fds[999].fi_name,
        curpsinfo->pr_psargs, curthread->in_execve + (curthread->comm == "sonde"), 0,
        walltimestamp)""",
    ).split("|")
    assert text[:6] == ["1", str(os.getpid()), str(os.getuid()), "sonde", "BEGIN", str(tmp_path)]
    assert text[6:9] == ["/dev/null", "pipefs", "<none>"]
    assert text[9].startswith(f"{SONDE} trace -q -n BEGIN")
    assert text[-3] == "1"
    assert re.fullmatch(r"19(70 Jan  1|69 Dec 31) \d\d:\d\d:00", text[-2])
    assert before <= int(text[-1]) <= time.time_ns()


def test_the_layout_is_that_of_dtrace(sonde):
    result = sonde(
        "trace",
        "-n",
        """BEGIN { trace(1); trace("a"); @["k", 2] = count(); @q = quantize(5); @q = quantize(1, 3);
        @l["k"] = lquantize(-1, 0, 20, 10); @l["k"] = lquantize(25, 0, 20, 10); exit(3); }""",
        status=3,
    )
    assert result.stderr == "sonde: description 'BEGIN ' matched 1 probe\n"
    heading = "           value  ------------- Distribution ------------- count    "

    def row(label, count, bar):
        return f"{label:>16} |{'@' * bar:40} {count:<9}"

    assert re.sub(r"(?m)^ *\d+(?=      1 )", "CPU", result.stdout).split("\n") == [
        "CPU     ID                    FUNCTION:NAME",
        f"CPU      1 {':BEGIN':>32}         1  {'a':33}",
        *["", "", f"  {'k':50} {2:8} {1:16}", "", "", heading],
        *[row(0, 0, 0), row(1, 3, 30), row(2, 0, 0), row(4, 1, 10), row(8, 0, 0)],
        *["", "", f"  {'k':50}", heading],
        *[row("< 0", 1, 20), row(0, 0, 0), row(10, 0, 0), row(">= 20", 1, 20), "", ""],
    ]


@pytest.mark.parametrize("key", ["", "[pid]"])
def test_aggregating_functions(sonde, key):
    rng = random.Random(2)
    values = [rng.randint(-(2**40), 2**41) for _ in range(20)] + [0, -1, -3]
    functions = ["sum", "avg", "min", "max", "stddev", "quantize"]
    script = "".join(
        f"BEGIN {{ {' '.join(f'@{f}{key} = {f}({value});' for f in functions)} }}"
        for value in values
    )
    script += 'BEGIN { exit(0); } END { printa("%@d %@d %@d %@d %@d %@d", @'
    results, _, rows = trace(sonde, script + ", @".join(functions) + "); }").partition("\n")
    total, spread = sum(values), int(statistics.pstdev(values))
    expected = [total, total // len(values), min(values), max(values), spread]
    assert list(map(int, results.split())) == expected
    buckets = [(1 << abs(v).bit_length() >> 1) * (1 if v > 0 else -1) for v in values]
    found = {int(low): int(n) for low, n in re.findall(r"(-?\d+) \|.* ([1-9]\d*)", rows)}
    assert found == {low: buckets.count(low) for low in buckets}


def test_actions_on_aggregations_happen_in_order(sonde):
    show = 'printa("%s=%@d ", @); printf("/ ");'
    text = begin(
        sonde,
        f"""@["a"] = sum(30); @["b"] = sum(10); @["c"] = sum(20); {show} trunc(@, 2); {show}
        normalize(@, 10); {show} denormalize(@); clear(@); @["c"] = sum(1); {show}
        trunc(@, -1); {show} trunc(@); {show} @other["z"] = count(); @["y"] = sum(4);
        printa("%s:%@d:%@d ", @, @other)""",
    )
    assert text == "b=10 c=20 a=30 / c=20 a=30 / c=2 a=3 / a=0 c=1 / a=0 / / z:0:1 y:4:0 "


def test_sorting_options(sonde):
    script = '@["a"] = sum(2); @["b"] = sum(3); @["c"] = sum(1)'
    for options, order in [([], "cab"), (["-xaggsortkey"], "abc"), (["-xaggsortrev"], "bac")]:
        assert "".join(table(begin(sonde, script, options=options))) == order


def test_the_largest_distribution_fits_under_a_key(sonde):
    assert "1999 |@@@" in begin(sonde, "@[execname] = lquantize(1999, 0, 2000)")


def test_a_hundred_distributions_load(sonde):
    updates = "; ".join(f"@q{i}[execname] = quantize(timestamp % {i + 2})" for i in range(100))
    assert begin(sonde, updates).count("Distribution") == 100


def test_a_fault_fires_error_and_tracing_goes_on(sonde):
    script = """BEGIN { zero = 0; printf("lost"); trace(1 / zero); }
BEGIN { trace(copyinstr(16)); }
BEGIN { trace(*(int *)8); }
BEGIN { printf("on"); exit(0); }
ERROR { printf("%d:%d:%d ", arg2, arg4, arg5); }"""
    result = sonde("trace", "-qn", script)
    assert result.stdout == "1:4:0 2:1:16 3:1:8 on"
    assert "(ID 1: dtrace:::BEGIN): divide-by-zero in -n, line 1, column 43" in result.stderr
    assert "invalid address (0x10) in -n, line 2, column 15" in result.stderr


def test_a_script_file_with_arguments(sonde, tmp_path):
    script = (
        f"#!{SONDE} trace -s\n/* note */\n#pragma D option quiet\n#pragma D option defaultargs\n"
        '#pragma D option switchrate=10hz\n\nBEGIN // now\n/$1 > 1/\n{\n\tprintf("%d %s %s %d\\n",'
        " $1 / 2, $$1, $2, $3);\n\texit(0);\n}\n"
    )
    path = tmp_path / "script.d"
    path.write_text(script)
    path.chmod(0o755)
    assert subprocess.check_output([path, "8", "a;b"], text=True) == "4 8 a;b 0\n"
    assert subprocess.check_output([path, "8", "-xstrsize=16", "b"], text=True) == "4 8 b 0\n"
    path.write_text("\ufeff" + script.replace("\n", "\r\n"))
    for _ in range(2):
        assert sonde("trace", "-o", "out.txt", "-s", path, "8", "x").stdout == ""
    assert (tmp_path / "out.txt").read_text() == "4 8 x 0\n" * 2


def test_ticks_keep_their_time(sonde):
    script = """BEGIN { start = timestamp; }
        tick-10ms /++n == 10/ { trace((timestamp - start) / 1000000); exit(0); }"""
    assert int(trace(sonde, script)) >= 100


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("BEGIN {\n  x = 1 +;\n}", "line 2, column 10: expected an expression, not ';'"),
        ("BEGIN { trace(1) trace(2) }", "column 18: expected ';', not 'trace'"),
        ("BEGIN { trace(1);", "expected '}', but the script ends here"),
        ('BEGIN { trace("a); }', 'column 15: the closing " is missing'),
        ("/* BEGIN", "this comment has no end"),
        ("BEGIN { trace(1.5); }", "1.5 is not an integer"),
        ("BEGIN { trace(execnme); }", "never declared or assigned; did you mean execname?"),
        ("BEGIN { trace(self->x); }", "column 15: self->x is not built in"),
        ("BEGIN { pid = 1; }", "only a script's own variables can be changed"),
        ('BEGIN { x = 1; x = "a"; }', "what is assigned to x must be an integer, not a string"),
        ('BEGIN { printf("%s", arg0 + 1); }', "not an integer; copyinstr() reads one"),
        ('BEGIN { printf("%d %d", 1); }', "printf() has no argument for its %d"),
        ('BEGIN { printf("%n", 1); }', "'%n' is no conversion"),
        ("BEGIN { @ = count();\n@ = sum(1); }", "@ has another function, or other bounds, on"),
        ('BEGIN { @[1] = count(); @["a"] = count(); }', "key 1 of @ is a string here, but an"),
        ("BEGIN { printa(@none); }", "@none is never assigned a function"),
        ("BEGIN { @ = lquantize(1, 5, 0); }", "needs 1 to 2000 steps"),
        ("BEGIN { a[1] = 1; trace(a[1, 2]); }", "a is an array with 1 key, not 2"),
        ("int a[void]; BEGIN { a[pid] = 1; }", "key 1 of a cannot be declared as no value"),
        ("BEGIN { trace(basename()); }", "basename() takes 1 argument, not 0"),
        ("BEGIN { trace(args[0]); }", "dtrace:::BEGIN has no argument 0"),
        ("BEGIN { trace(curpsinfo->pr_zone); }", "no member pr_zone on Linux, only pr_pid"),
        ('BEGIN { system("true"); }', "system() is destructive"),
        ("BEGIN { s = speculation(); }", "has no speculation(); keep the values in self->"),
        ("BEGIN { trace(ucaller); }", "only in pid probes; ustack(2)"),
        ("BEGIN { trace(uregs[99]); }", "uregs[] takes a register"),
        ("enum { A = pid };", "expected a number, not 'pid'"),
        ("BEGIN { trace($target); }", "$target needs a process"),
        ("BEGIN { trace($1); }", "$1 has no value"),
        ("#include <x.h>", "no C preprocessor"),
        ("#pragma D option quite", "did you mean quiet?"),
        ("inline int A = A; BEGIN { trace(A); }", "an inline refers to itself"),
        ("BEGIN { trace(" + "(" * 999, "nested more than 200 deep"),
        ("BEGIN { trace(1" + "+1" * 2000, "at most 1000 operators"),
        ("syscall::opnat:entry", "does not match any probes; the nearest are syscall::openat:"),
        ("syscal::read:entry", "the nearest are syscall::read:entry"),
        ("profile-1us", "at most 5000 times a second"),
        ("a:b:c:d:e", "at most four parts"),
    ],
    ids=lambda text: text[:30],
)
def test_errors_name_the_place_and_the_cause(sonde, script, message):
    said = sonde("trace", "-n", script, status=125).stderr
    assert re.fullmatch(r"sonde: -n, line \d+, column \d+: .*\n", said)
    assert message in said


@pytest.mark.parametrize(
    ("statements", "message"),
    [
        (
            ["} ERROR {", *['s = "a";'] * 100, *["} BEGIN { x = 1 / pid;"] * 300],
            "the kernel refuses the code",
        ),
        ([f"this->s{n} = execname;" for n in range(200)], "at most 32768 fit"),
        (["x = pid * 3;"] * 9000, "this clause is too long"),
    ],
)
def test_a_script_beyond_the_kernel_gets_one_line(sonde, tmp_path, statements, message):
    (tmp_path / "large.d").write_text("BEGIN /pid/ {\n" + "\n".join(statements) + "exit(0); }")
    said = sonde("trace", "-s", "large.d", status=125).stderr
    assert re.fullmatch(r"sonde: large.d, line \d+, column \d+: .*\n", said)
    assert message in said


def test_damaged_scripts_never_crash_or_reach_the_verifier(sonde):
    rng = random.Random(3)
    script = """this int n ; BEGIN / pid > 0 && execname != "a" / { self->s = strjoin ( "a" ,
        execname ) ; a [ 1 , self->s ] += this->n ++ ? 2 : - 3 ; @ [ self->s , 1 ] = quantize (
        a [ 2 , "b" ] ) ; if ( cpu ) printa ( "%s %d %@d" , @ ) ; trunc ( @ , 1 ) ;
        printf ( "%s %d" , self->s , ( char ) self->s [ 1 ] ) ; stack ( ) ; }"""
    for _ in range(60):
        words = script.split()
        words[rng.randrange(len(words))] = rng.choice([*words, "", "stack()", "curpsinfo"])
        result = sonde("trace", "-qn", " ".join(words), "-n", "BEGIN { exit(0); }", status=None)
        assert result.returncode in (0, 125), words
        assert "refuses" not in result.stderr, words


def test_without_privilege_it_names_the_capability(sonde):
    said = sonde("trace", "-n", "BEGIN { exit(0); }", prefix=UNPRIVILEGED, status=125).stderr
    assert "CAP_BPF and CAP_PERFMON" in said


def test_descriptions_that_match_nothing_may_be_allowed(sonde):
    assert trace(sonde, "none:::x {} BEGIN { trace(1); exit(0); }", options=["-Z"]) == "1"
