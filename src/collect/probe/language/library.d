/*
 * D's built-in variables, functions and translated types, written in D.
 *
 *     name = expression;
 *     name(parameter, optional = default; variable = start, ...) = expression;
 *     type.member(object) = expression;
 *
 * A definition is checked and compiled wherever it is used. Parameters are never assigned; the
 * variables after the semicolon may be. A hook's definitions replace those here. Names that start
 * with two underscores are hidden from scripts. These come from the code generator:
 *
 *     __helper(N)                the result of BPF helper N
 *     __context(OFFSET, SIZE)    from the program's context, which is at __context_address()
 *     __register(OFFSET)         from the thread's user registers, a struct pt_regs
 *     __thread_status()          the `status` of its struct thread_info
 *     __state()                  an `enum tracing_state`
 *     __site(N), __probe_part(N) of the site that has fired
 *     __fault(N)                 word N of the `struct fault_record`
 *     __thread_name()
 *     __logarithm(X)             to base 2, rounded down, for 0 < X < 2^63
 *     __while(X)                 works X out until it is 0; X may use only variables
 *     __if(CONSTANT, A, B)       as ?:, but the other is not even checked
 *     __refuse(MESSAGE)          an error wherever it is used
 *     __kernel_cast(ID, X)       to the type with that ID in the kernel's BTF
 *     __address(VARIABLE)        of a string
 *     __kernel_string(ADDRESS, MOST), __user_string(ADDRESS, MOST)
 *
 * compiler.c adds __holds_command, __in_namespace, __wall_clock and the names of errors and signals.
 */

NULL = 0;

/* What hooks replace */

__row = 0;
__fires = __is_on;
__is_switching = 0;
__is_leaving_cpu = 0;
arg0 = 0L; arg1 = 0L; arg2 = 0L; arg3 = 0L; arg4 = 0L;
arg5 = 0L; arg6 = 0L; arg7 = 0L; arg8 = 0L; arg9 = 0L;
errno = 0;
curthread = (struct task_struct *)__helper(35);
caller = __refuse("caller is known only at an fbt entry with kprobes; stack(2) shows it anywhere");
ucaller = __refuse("ucaller is known only in pid probes; ustack(2) shows it anywhere");

/* What hooks build on */

/* Until its exec, a command is still a copy of sonde. */
__is_on = __if(__holds_command,
    __state() == 1 || __state() == 2 && execname != "sonde-held", __state() == 1);
__cookie = __helper(174);
__word(offset) = (int64_t)__context(offset, 8);
__user_word(address) = *(int64_t *)copyin(address, 8);

__EXECVE = 59; __EXECVEAT = 322;
__is_64_bit = !(__thread_status() & 2); /* TS_COMPAT */
/* The kernel's own codes for a call that it may start again count as EINTR. */
__error_of(result) = (int)(result >= 0 || result < -4095 ? 0 : -result >> 3 == 64 ? 4 : -result);

/* Offsets in struct pt_regs */
__R15 = 0; __R14 = 8; __R13 = 16; __R12 = 24; __RBP = 32; __RBX = 40; __R11 = 48; __R10 = 56;
__R9 = 64; __R8 = 72; __RAX = 80; __RCX = 88; __RDX = 96; __RSI = 104; __RDI = 112;
__CALL_NUMBER = 120; __RIP = 128; __CS = 136; __FLAGS = 144; __RSP = 152;

/* Indices of uregs[] */
R_R15 = 0; R_R14 = 1; R_R13 = 2; R_R12 = 3; R_RBP = 4; R_RBX = 5; R_R11 = 6; R_R10 = 7; R_R9 = 8;
R_R8 = 9; R_RAX = 10; R_RCX = 11; R_RDX = 12; R_RSI = 13; R_RDI = 14; R_RIP = 16; R_RFL = 18;
R_RSP = 19; R_PC = R_RIP; R_SP = R_RSP; R_FP = R_RBP; R_PS = R_RFL; R_R0 = R_RAX; R_R1 = R_RDX;
__uregs(index) = __if(__is_switching,
    __refuse("this probe fires before its thread's registers are in place"),
    __if(index < 0 || index > R_RSP, __refuse("uregs[] takes a register, such as R_RAX"),
    __register(8 * index)));

/* Whether the instruction at the site is about to take its way. The site's facts are its offset in
 * the function, the `test` of its `struct branch`, the function's size and the displacement. */
__saved_register(number) = number ? *(uint64_t *)(__context_address() + 8 * (number - 1)) : 0;
__holds(condition; flags = __word(__FLAGS), test = condition >> 1,
    is_less = (flags >> 7 ^ flags >> 11) & 1) = condition & 1 ^ (
    test == 0 ? flags >> 11 : test == 1 ? flags : test == 2 ? flags >> 6 :
    test == 3 ? flags | flags >> 6 : test == 4 ? flags >> 7 : test == 5 ? flags >> 2 :
    test == 6 ? is_less : is_less | flags >> 6) & 1;
__branches(; test = __site(1), kind = test & 0xff, target = 0UL) =
    kind == 0 ? 1 : kind == 1 ? __holds(test >> 8) : (
    target = __saved_register(test >> 8 & 0xff),
    kind == 3 && (target = __user_word(
        target + __saved_register(test >> 16 & 0xff) * (test >> 24) + (int)__site(3))),
    target - (__word(__RIP) - (int)__site(0)) >= __site(2));

/* Set by a jump back to a function's first instruction, which is no new call. */
self int __is_looping;

/* The probe and the time */

probeprov = __probe_part(0);
probemod = __probe_part(1);
probefunc = __probe_part(2);
probename = __probe_part(3);
cpu = (int)__helper(8);

this uint64_t __now;
timestamp = this->__now ? this->__now : (this->__now = __helper(5));
walltimestamp = (int64_t)timestamp + __wall_clock;

/* From a thread's first reading on; compiler.c adds clauses that stop the clock off the CPU. */
self uint64_t __cpu_time, __on_cpu_since;
this uint64_t __cpu_now;
vtimestamp = this->__cpu_now ? this->__cpu_now : (this->__cpu_now = 1 + __read_cpu_clock());
/* If the thread is preempted meanwhile, its total has just been brought up to date. */
__read_cpu_clock(;
    since = self->__on_cpu_since ? self->__on_cpu_since : (self->__on_cpu_since = __helper(5)),
    total = self->__cpu_time + __helper(5) - since) =
    self->__on_cpu_since == since ? total : self->__cpu_time;

/* Processes and threads */

/* In a container, tasks have the numbers that sonde sees, or 0. compiler.c sets these at BEGIN. */
uint64_t __pid_level, __pid_namespace;
__number(id) = id && id->level >= __pid_level &&
    (uint64_t)id->numbers[__pid_level].ns == __pid_namespace ? id->numbers[__pid_level].nr : 0;
__task(pointer) = (struct task_struct *)pointer;
__pid_of(task) = __if(__in_namespace, __number(task->group_leader->thread_pid), task->tgid);
__tid_of(task) = __if(__in_namespace, __number(task->thread_pid), task->pid);

pid = __if(__is_switching || __in_namespace, __pid_of(curthread), (int)(__helper(14) >> 32));
tid = __if(__is_switching || __in_namespace, __tid_of(curthread), (int)__helper(14));
ppid = __pid_of(curthread->real_parent);
uid = __if(__is_switching, curthread->cred->uid.val, (uint32_t)__helper(15));
gid = __if(__is_switching, curthread->cred->gid.val, (uint32_t)(__helper(15) >> 32));
execname = __if(__is_switching, stringof(curthread->comm), __thread_name());
cwd = __path(curthread->fs->pwd.dentry, curthread->fs->pwd.mnt);
curpsinfo = (psinfo_t *)curthread;
curlwpsinfo = (lwpsinfo_t *)curthread;

progenyof(ancestor; task = curthread) = (
    __while(__pid_of(task) != ancestor && task != task->real_parent && (task = task->real_parent)),
    __pid_of(task) == ancestor);

/* The idle threads all have the number 0. */
__thread_key = __or_idle(__if(__is_switching, curthread->pid, (int)__helper(14)));
__or_idle(number) = number ? number : -1 - cpu;

/* Only the memory of the process that is on the CPU can be read. */
__command_line(task; mm = task->mm, size = 0L, bytes = (char *)0, text = "", i = 0L) =
    !mm || mm != __task(__helper(35))->mm || mm->arg_end <= mm->arg_start ? task->comm : (
    size = __clamp(mm->arg_end - mm->arg_start - 1, 0, sizeof (text) - 1),
    bytes = copyin(mm->arg_start, size),
    __while(i < size && (text[i] = bytes[i] ? bytes[i] : ' ', ++i)),
    text);

psinfo_t.pr_pid(task) = __pid_of(__task(task));
psinfo_t.pr_ppid(task) = __pid_of(__task(task)->real_parent);
psinfo_t.pr_uid(task) = __task(task)->cred->uid.val;
psinfo_t.pr_euid(task) = __task(task)->cred->euid.val;
psinfo_t.pr_gid(task) = __task(task)->cred->gid.val;
psinfo_t.pr_egid(task) = __task(task)->cred->egid.val;
psinfo_t.pr_nlwp(task) = __task(task)->signal->nr_threads;
psinfo_t.pr_fname(task) = stringof(__task(task)->group_leader->comm);
psinfo_t.pr_psargs(task) = __command_line(__task(task));
psinfo_t.pr_addr(task) = (uintptr_t)__task(task)->group_leader;

SSLEEP = 1; SRUN = 2; SZOMB = 3; SSTOP = 4; SONPROC = 6;
lwpsinfo_t.pr_state(task; state = __task(task)->__state) =
    state & 0x80 ? SZOMB : state & 0xc ? SSTOP : state & 0x43 ? SSLEEP :
    !__is_leaving_cpu && __task(task)->on_cpu ? SONPROC : SRUN;
lwpsinfo_t.pr_lwpid(task) = __tid_of(__task(task));
lwpsinfo_t.pr_pri(task) = __task(task)->prio;
lwpsinfo_t.pr_nice(task) = __task(task)->static_prio - 120;
lwpsinfo_t.pr_name(task) = stringof(__task(task)->comm);
lwpsinfo_t.pr_addr(task) = (uintptr_t)task;

/* The first thread's stack ends where it began, and another's at its thread-local storage. */
__stack_end(task; pointer = __register(__RSP), mm = task->mm, end = 0UL) = !mm ? 0 : (
    end = mm->start_stack,
    end = end >= pointer && end - pointer < 1 << 27 ? end : task->thread.fsbase,
    end >= pointer && end - pointer < 1 << 23 ? end + 8 : pointer + 32768);

/* Files */

O_RDONLY = 0; O_WRONLY = 1; O_RDWR = 2; O_ACCMODE = 3; O_CREAT = 0100; O_EXCL = 0200;
O_TRUNC = 01000; O_APPEND = 02000; O_NONBLOCK = 04000; O_DSYNC = 010000; O_SYNC = 04010000;

__fds(number; files = curthread->files, table = files ? files->fdt : NULL) =
    (fileinfo_t *)(table && (uint32_t)number < table->max_fds ? table->fd[(uint32_t)number] : NULL);
__file(pointer) = (struct file *)pointer;

__path(start, place; entry = start, path = "",
    mount = (struct mount *)((char *)place - offsetof(struct mount, mnt))) = (
    __while(entry != mount->mnt.mnt_root
        ? entry != entry->d_parent &&
          (path = strjoin("/", strjoin(entry->d_name.name, path)), entry = entry->d_parent)
        : mount != mount->mnt_parent && (entry = mount->mnt_mountpoint, mount = mount->mnt_parent)),
    path ? path : "/");

/* Pipes, sockets and their kin lie in no folder, and make up their names when asked. */
__is_nameless(file; entry = file->f_path.dentry) =
    entry == entry->d_parent && entry->d_op && entry->d_op->d_dname;

fileinfo_t.fi_pathname(file) = !file ? "<none>" : __is_nameless(__file(file)) ? "<unknown>" :
    __path(__file(file)->f_path.dentry, __file(file)->f_path.mnt);
fileinfo_t.fi_dirname(file; path = file->fi_pathname) = path[0] == '/' ? dirname(path) : path;
fileinfo_t.fi_name(file) = !file ? "<none>" : __is_nameless(__file(file)) ? "<unknown>" :
    stringof(__file(file)->f_path.dentry->d_name.name);
fileinfo_t.fi_fs(file) = file ? stringof(__file(file)->f_inode->i_sb->s_type->name) : "<none>";
fileinfo_t.fi_mount(file; place = file ? __file(file)->f_path.mnt : NULL) =
    place ? __path(place->mnt_root, place) : "<none>";
fileinfo_t.fi_offset(file) = file ? __file(file)->f_pos : 0;
fileinfo_t.fi_oflags(file) = file ? (int)__file(file)->f_flags : 0;

/* Disks */

B_READ = 0x40; B_WRITE = 0x100;

__request(pointer) = (struct request *)pointer;
__disk(request) = __request(request)->q->disk;

bufinfo_t.b_flags(request; operation = __request(request)->cmd_flags & 0xff) =
    operation == 0 ? B_READ : operation & 1 ? B_WRITE : 0;
bufinfo_t.b_bcount(request) = (size_t)__request(request)->__data_len;
bufinfo_t.b_blkno(request) = __request(request)->__sector;
bufinfo_t.b_lblkno(request) = request->b_blkno;
bufinfo_t.b_edev(request; disk = __disk(request)) =
    (dev_t)(disk ? disk->major << 20 | disk->first_minor : 0);
bufinfo_t.b_addr(request) = (uintptr_t)request;

devinfo_t.dev_major(disk) = disk ? ((struct gendisk *)disk)->major : 0;
devinfo_t.dev_minor(disk) = disk ? ((struct gendisk *)disk)->first_minor : 0;
devinfo_t.dev_statname(disk) = disk ? ((struct gendisk *)disk)->disk_name : "<none>";
devinfo_t.dev_name(disk) = disk->dev_statname;
devinfo_t.dev_pathname(disk) = strjoin("/dev/", disk->dev_statname);

/* Strings */

__clamp(value, least, most) =
    (int64_t)value < (int64_t)least ? least : (int64_t)value > (int64_t)most ? most : value;

copyinstr(address, most = 1 << 20) = __user_string(address, most);

/* A negative start counts from the end, and a negative length leaves that much off. */
substr(text, start, length = 1 << 20; copy = strjoin(text, ""), size = (int64_t)strlen(text),
    from = (int64_t)(start < 0 ? start + size : start),
    to = (int64_t)__clamp(length < 0 ? size + length : from + length, 0, size)) = (
    from = __clamp(from, 0, size),
    __kernel_string(__address(copy) + from, to > from ? to - from : 0));

__holds_at(text, at, part; i = 0L) =
    (__while(part[i] && text[at + i] == part[i] && ++i), !part[i]);

index(text, part, start = 0; size = (int64_t)strlen(text), i = (int64_t)__clamp(start, 0, size)) =
    (__while(i <= size && !__holds_at(text, i, part) && ++i), (int)(i <= size ? i : -1));
rindex(text, part, start = 1 << 20; i = (int64_t)__clamp(start, -1, strlen(text))) =
    (__while(i >= 0 && !__holds_at(text, i, part) && (--i, 1)), (int)i);

__from(text, at) = at < 0 ? "" : substr(text, at);
__character(code; text = "") = (text[0] = code, text);
strstr(text, part) = __from(text, index(text, part));
strchr(text, code) = __from(text, index(text, __character(code)));
strrchr(text, code) = __from(text, rindex(text, __character(code)));

/* Where the run of slashes, or of other characters, starts that ends before `end`. */
__run_start(text, end, of_slashes; i = (int64_t)end) =
    (__while(i > 0 && (text[i - 1] == '/') == of_slashes && i--), i);

basename(path; end = __run_start(path, strlen(path), 1), start = __run_start(path, end, 0)) =
    end ? substr(path, start, end - start) : path ? "/" : ".";
dirname(path; end = __run_start(path, __run_start(path, __run_start(path, strlen(path), 1), 0), 1)) =
    end ? substr(path, 0, end) : path[0] == '/' ? "/" : ".";

__shift_letters(text, first, by; copy = strjoin(text, ""), i = 0L) = (
    __while(copy[i] && (copy[i] += (uint8_t)(copy[i] - first) < 26 ? by : 0, ++i)), copy);
toupper(text) = __shift_letters(text, 'a', -32);
tolower(text) = __shift_letters(text, 'A', 32);

__digits(number, base; rest = number, count = 1L, text = "") = (
    __while((rest /= base) && ++count),
    rest = number,
    __while((--count, count < sizeof (text) - 1 &&
        (text[count] = rest % base + (rest % base < 10 ? '0' : 'a' - 10)), rest /= base, count)),
    text);
lltostr(number, base = 10; is_negative = base == 10 && (int64_t)number < 0) = strjoin(
    is_negative ? "-" : base == 16 ? "0x" : base == 8 && number ? "0" : "",
    __digits(is_negative ? -(uint64_t)number : (uint64_t)number, (uint64_t)__clamp(base, 2, 36)));

/* Numbers */

ntohs(x) = (uint16_t)((uint16_t)x >> 8 | x << 8);
ntohl(x) = (uint32_t)ntohs(x) << 16 | ntohs(x >> 16);
ntohll(x) = (uint64_t)ntohl(x) << 32 | ntohl((uint64_t)x >> 32);
htons(x) = ntohs(x);
htonl(x) = ntohl(x);
htonll(x) = ntohll(x);
AF_UNIX = 1; AF_INET = 2; AF_INET6 = 10;
__dotted(text, byte) = strjoin(text, strjoin(".", lltostr(byte)));
inet_ntoa(address; bytes = (uint8_t *)address) =
    __dotted(__dotted(__dotted(lltostr(bytes[0]), bytes[1]), bytes[2]), bytes[3]);
rand() = (int)(__helper(7) & 0x7fffffff);

__power_bucket(value) = value > 0 ? 64 + __logarithm(value) :
    value == 0 ? 63 : 62 - __logarithm(-value < 0 ? ~value : -value);
__linear_bucket(value, low, step, steps) = value < low ? 0 :
    value >= low + steps * step ? steps + 1 : (uint64_t)(value - low) / step + 1;
