"""What objdump's text says of an instruction, and where the decoder disagrees with it."""
import functools
import os
import re
import subprocess

ANNOTATE = os.environ.get("ANNOTATE", os.path.join(os.path.dirname(__file__), "../../../build/annotate"))
INDIRECT = ("slot", "table", "sum", "indirect")


def first_fit(patterns, text):
    return next((name for name, pattern in patterns if re.match(pattern, text)), "on")


class X86:
    objdump = ["objdump"]
    PREFIXES = re.compile(r"((data|addr)(16|32)|rex[.\w]*|[c-gs]s|lock|rep\w*|bnd|notrack|"
                          r"xacquire|xrelease|\{\w+\})( +|$)")
    FLOWS = [("bad", r"$|\.byte"), ("return", r"ret[wq]?$"), ("call", r"l?call"), ("jump", r"jmp"),
             ("indirect", r"ljmp|lret|iret|sysret|sysexit"), ("branch", r"j|loop|xbegin"),
             ("trap", r"ud[012]|int3|hlt")]
    NAMES = [f"{low}l {low}h {low}x e{low}x r{low}x" for low in "acdb"] + \
            [f"{name}l {name} e{name} r{name}" for name in ("sp", "bp", "si", "di")] + \
            [f"r{n} r{n}b r{n}w r{n}d" for n in range(8, 16)]
    NUMBERS = {"%" + name: n for n, names in enumerate(NAMES) for name in names.split()}
    READERS = re.compile(r"cmp[bwlq]?$|test|push|bt[wlq]?$|nop|out|i?div|mul[bwlq]?$|call|jmp|ud|"
                         r"bound|verr|verw|rdssp|movdir64b|enqcmd|inv")

    @functools.lru_cache(maxsize=None)
    def flow_of(self, mnemonic):
        return first_fit(self.FLOWS, mnemonic)

    def parse(self, text):
        """Gives the flow, the target, the reference or None, and the registers written."""
        while prefix := self.PREFIXES.match(text):
            text = text[prefix.end():]
        text, _, comment = text.partition("#")
        mnemonic, _, operands = text.partition(" ")
        operands = operands.strip()
        flow = "bad" if re.search(r"[({]bad|bad}", text) else self.flow_of(mnemonic)
        target = reference = None
        if flow in ("call", "jump", "branch"):
            if operands[0] in "*$":
                flow, target = ("call", 0) if flow == "call" else ("indirect", None)
            else:
                target = int(operands.split()[0], 16)
        if comment and "%fs" not in text and "%gs" not in text:
            reference = int(comment.split()[0][-8 if "%eip" in text else 0:], 16)
        last = self.NUMBERS.get(operands.rpartition(",")[2])
        is_read = last is None or self.READERS.match(mnemonic) or \
            (mnemonic.startswith("imul") and "," not in operands)
        return flow, target, reference, 0 if is_read else 1 << last

    @staticmethod
    def is_padding(text):
        return re.search(r"nop|(xchg|mov) +(%\w+),\2$|lea +(0x0)?\((%\w+)(,%[er]iz,\d)?\),\4$", text)


class Arm64:
    objdump = ["aarch64-linux-gnu-objdump"]
    FLOWS = [("bad", r"\.inst|\.word"), ("return", r"ret"), ("call", r"bl$|blr"), ("jump", r"b$"),
             ("indirect", r"br$|bra|eret|drps"), ("branch", r"bc?\.|cb|tbn?z"),
             ("trap", r"brk$|hlt|udf"), ("padding", r"nop")]
    READERS = re.compile(r"st(?!l?x[rp]|64bv)|cm[pn]|ccm|tst|cb|tb|br|ret|rmif|setf|cterm|wf")
    ATOMICS = re.compile(r"swp|ld(add|clr|eor|set|[su]m(ax|in))")

    @functools.lru_cache(maxsize=None)
    def flow_of(self, mnemonic):
        return first_fit(self.FLOWS, mnemonic)

    def parse(self, text):
        mnemonic, _, operands = text.partition("//")[0].strip().partition("\t")
        flow = "return" if text.startswith("br\tx30") else self.flow_of(mnemonic)
        place = re.search(r"(?:^|, )(?:0x)?([0-9a-f]+)$", operands)
        place = place and int(place[1], 16)
        target = reference = None
        if flow in ("call", "jump", "branch"):
            target = 0 if mnemonic.startswith("blr") else place
        elif mnemonic in ("adr", "ldr", "ldrsw", "prfm"):
            reference = place
        written = re.findall(r"\[x(\d+)(?:[^]]*\]!|\], )", operands)
        if not self.READERS.match(mnemonic):
            second = self.ATOMICS.match(mnemonic)
            pair = re.match(r"ld(n|a?x)?p|casp", mnemonic)
            for operand in operands.split(", ")[bool(second):2 if second or pair else 1]:
                written += re.findall(r"^[wx](\d+)$", operand)
        return flow, target, reference, sum({1 << int(number) for number in written})

    @staticmethod
    def is_padding(text):
        return text.startswith("nop")


def machine_of(path):
    with open(path, "rb") as file:
        return Arm64() if file.read(20)[18] == 183 else X86()


def rows_of(path, machine):
    """For all of .text but its last instruction, yields the address, objdump's length, the rest of
    the row, and whether a label follows. objdump starts afresh there, even inside an instruction.
    """
    listing = subprocess.Popen(machine.objdump + ["-Dwz", "--no-show-raw-insn", "-j.text", path],
                               stdout=subprocess.PIPE)
    annotate = subprocess.Popen([ANNOTATE, path], stdin=listing.stdout,
                                stdout=subprocess.PIPE, encoding="latin-1")
    start = row = at_label = None
    for line in annotate.stdout:
        if line == "\n":
            at_label = True
            continue
        address, next_row = line.split("\t", 1)
        end = int(address, 16)
        if row:
            yield start, end - start, row, at_label
        start, row, at_label = end, next_row, False
    if listing.wait() or annotate.wait():
        raise SystemExit(f"{path}: cannot be listed")


def words_and_text(row):
    return row.rstrip().split("\t", 5)[4:]


def disagreement(machine, length, row):
    """What differs, or "". "bad" if objdump sees no instruction, "invalid" if only it sees one."""
    *numbers, words, text = row.rstrip().split("\t", 5)
    our_target, our_reference, our_length, our_written = [int(number, 16) for number in numbers]
    our_flow = words.split()[0]
    flow, target, reference, written = machine.parse(text)
    if flow == "bad":
        return "bad"
    if our_flow == "invalid":
        return "invalid"
    if our_length != length:
        # objdump shows fwait as a part of the x87 instruction after it.
        return "" if our_length == 1 and re.search(r"(^| )f[a-z]", text) else "length"
    if our_flow == "padding":
        return "" if machine.is_padding(text) else "flow"
    if flow != ("indirect" if our_flow in INDIRECT else our_flow):
        return "flow"
    if target not in (None, our_target):
        return "target"
    if reference not in (None, our_reference):
        return "reference"
    return "written" if written & ~our_written else ""
