"""What the scripts here share: describe's answers, and their evaluation inside gdb."""
import collections
import os
import re
import struct
import subprocess

Site = collections.namedtuple("Site", "address function declaration flags values")

REGISTERS = {
    "i386:x86-64": "rax rdx rcx rbx rsi rdi rbp rsp".split() + [f"r{n}" for n in range(8, 16)],
    "i386": "eax ecx edx ebx esp ebp esi edi".split(),
    "aarch64": [f"x{n}" for n in range(31)] + ["sp"],
}


def ask(files, questions):
    """For each question its sites. A failure to answer gives none."""
    text = subprocess.run([os.environ["DESCRIBE"], *files], input="".join(q + "\nend\n" for q in questions),
                          stdout=subprocess.PIPE, text=True, check=False).stdout
    answers = []
    for answer in text.split("error: no such question\n")[:-1]:
        answers.append([])
        for fields in (line.split("\t") for line in answer.splitlines() if not line.startswith("error")):
            if fields[0]:
                answers[-1].append(Site(int(fields[0], 16), fields[1], fields[2], fields[3:], {}))
            else:
                answers[-1][-1].values[fields[1]] = fields[2]
    assert len(answers) == len(questions), "describe ended early"
    return answers


def is_refused(answer):
    return re.match(r"\w+: ", answer)


def compute(inputs, steps):
    """What support/formula.h says that these steps give, but a division by 0 gives 0."""
    results = []
    for step in steps:
        op, left, right, is_signed, number = map(int, step.split(","))
        if op < 2:
            results.append((number + (inputs[left] if op else 0)) % 2**64)
            continue
        a, b = (one - (one >> 63 << 64) * is_signed for one in (results[left], results[right]))
        quotient = b and abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)
        results.append((
            (b if results[number] else a) if op == 2 else
            (a + 2**(number - 1)) % 2**number - 2**(number - 1) if op == 3 else
            [a + b, a - b, a * b, quotient, a - b * quotient, a & b, a | b, a ^ b, a << min(b % 2**64, 64),
             a >> min(b % 2**64, 64), a == b, a < b][op - 4]) % 2**64)
    return results[-1]


def from_kernel(gdb, fetch):
    """A fetch in the kernel's syntax as an answer of describe's. A string becomes its address."""
    names = REGISTERS[gdb.selected_frame().architecture().name()]
    place, kind = fetch.split(":")
    place = re.sub(r"%(\w+)", lambda found: f"r{next(n for n, name in enumerate(names) if found[1] in (name, name[1:]))}",
                   place.replace("%ip", f"\\{gdb.selected_frame().pc()}")).replace("\\", "$")
    if field := re.fullmatch(r"b(\d+@\d+)/(\d+)", kind):
        return f"{place} unsigned {int(field[2]) // 8} {field[1]}"
    return f"{place} aggregate 0" if kind == "string" else f"{place} unsigned {int(kind[1:]) // 8}"


def evaluate(gdb, answer, bias):
    """The value as a probe would fetch it in the selected frame: a number, or text."""
    frame = gdb.selected_frame()
    machine = frame.architecture().name()
    word = 4 if machine == "i386" else 8

    def memory(address, size):
        return bytes(gdb.selected_inferior().read_memory(address % 256**word, size))

    def fetch(place, size):
        """With a size of 0 it gives the address of the last read."""
        if place[0] == "=":
            inputs, *steps = place[1:].split(";")
            return compute([fetch(one, int(own) or word) for one, own in re.findall(r"([^|]+)/(\d)", inputs)], steps) % 256**size
        if "," in place:
            return (fetch(place.split(",")[0], size) + int(place.split(",")[1])) % 256**size
        if inner := re.fullmatch(r"([-+]\d+)\((.*)\)", place):
            address = fetch(inner[2], word) + int(inner[1])
            return int.from_bytes(memory(address, size), "little") if size else address
        if place[0] == "r":
            return int(frame.read_register(REGISTERS[machine][int(place[1:])])) % 256**size
        return (int(place[1:], 0) + (bias if place[0] == "@" else 0)) % 256**size

    place, kind, size, *more = answer.split()
    size = int(size)
    if kind == "string":
        text, address = b"", fetch(place, 0)
        while len(text) < (size or 40) and (byte := memory(address + len(text), 1)) != b"\0":
            text += byte
        return text.decode("latin-1")
    if kind == "counted":
        return memory(fetch(place, word), fetch(more[0], word)).decode("latin-1")
    if kind == "aggregate":
        return fetch(place, 0)
    value, bits = fetch(place, size), 8 * size
    if kind == "float":
        return struct.unpack("f" if size == 4 else "d", value.to_bytes(size, "little"))[0]
    if more:
        bits, shift = map(int, more[0].split("@"))
        value = (value >> shift) % 2**bits
    return value - 2**bits if kind == "signed" and value >> bits - 1 else value


def symbols(path):
    """The addresses of the functions by name."""
    rows = (line.split(None, 2) for line in subprocess.getoutput(f"nm --defined-only {path}").splitlines())
    return {row[2]: int(row[0], 16) for row in rows if len(row) == 3 and row[1] in "tTwW"}
