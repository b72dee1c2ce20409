#include "cli/help.h"

static const char usage[] =
	"usage: uprobe -t|-c [OPTION...] PROBES [--until PROBES] [--within PROBES]\n"
	"                                       [-- COMMAND...]\n"
	"       uprobe [OPTION...] PROBES       (adds probes that stay)\n"
	"       uprobe [OPTION...] -l FILE [REGEXP] | -L | -C [FILE [REGEXP]]\n"
	"PROBES    [OPTION...] FILE REGEXP [FETCHARG...] [+ PROBES]\n";

static const char help[] =
	"FILE      ./server, bash, libc; libssl,libcrypto; '*' for all; '/lib/*/*.so'\n"
	"REGEXP    function names; or main.c:LINE, NAME+OFFSET, 0xADDRESS, @0xFILEOFFSET\n"
	"FETCHARG  size=arg1:u64 path=arg1:string buf=arg2:bytes:arg3 retval:s32 syserr\n"
	"          arg1:str arg2:sockaddr caller stack %REG GLOBAL:s32; DWARF: VAR.FIELD\n"
	"Modes     -t --trace  print each hit         -l --list       FILE's functions\n"
	"          -c --count  sum up the calls       -L --installed  probes that stay\n"
	"          -n --dry-run  only show the lines  -C --clear      remove those\n"
	"Matching  -x --exact  -i --ignore-case  -E --extended-regexp  -F --fixed-strings\n"
	"          -D --demangle  -U --usdt  -a --inlined  --no-inlined  -N --exclude RE\n"
	"          -S --symbols SYMFILE  more names   -p --pid PID,...|NAME|/CGROUP\n"
	"Probes    -r --return  -b --both  times each call, as us  -f --force  unsafe too\n"
	"Runs      -w --where FILTER  -d --duration SECONDS  -m --max-count HITS\n"
	"          --open  only what has not ended    --leaks  memory that was not freed\n"
	"          --budget PERCENT|off  --isolate  only COMMAND pays  --stack-bytes N\n"
	"Trees     --tree  under callers  -G --callees DEPTH  what they call  -W --waits\n"
	"Counts    -k --by KEY,...  rows by a FETCHARG, comm, pid, tid, caller or stack\n"
	"          --sum NAME  --sort COLUMN  --top N  -I --interval SECONDS\n"
	"          -H --histogram us|NAME  -P --percentiles\n"
	"Adding    -R --exits  -s --name-events  -g --group GROUP  -e --enable\n"
	"Output    --one-row  --wall  time of day  -j --json  --format folded|svg|trace\n"
	"          -o --output FILE  -v --verbose  -q --quiet  -h --help  -V --version\n"
	"Exit status: 0 done, 1 nothing matched or all skipped, 2 error. See uprobe(8).\n";

void help_print_usage(FILE *stream)
{
	fputs(usage, stream);
}

void help_print(void)
{
	help_print_usage(stdout);
	fputs(help, stdout);
}
