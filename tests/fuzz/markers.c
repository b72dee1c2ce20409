/* libFuzzer target: a byte for the machine, and then .note.stapsdt with its operands. */
#include <stdlib.h>

#include "arch/registers.h"
#include "find/operands.h"
#include "formats/stapsdt.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const uint16_t machines[] = { EM_X86_64, EM_AARCH64, EM_386,   EM_RISCV,
					     EM_ARM,    EM_S390,    EM_PPC64, EM_NONE };
	static struct debuginfo debuginfo;
	static struct target target;

	if (!size)
		return 0;
	target.elf.machine = machines[*data % COUNT_OF(machines)];
	target.elf.word_size = target.elf.machine == EM_386 ? 4 : 8;

	struct globals *globals = globals_open(&target, &debuginfo);
	struct stapsdt notes = { .section.bytes = { data + 1, size - 1, false },
				 .base = 0x2000,
				 .word_size = target.elf.word_size };

	while (stapsdt_next(&notes)) {
		struct insn_site marker = { .function.address = notes.address,
					    .operands = notes.operands };
		struct strview operand;

		for (unsigned i = 1; i <= 16 && (operand = operands_nth(&marker, i)).length; i++) {
			struct dwarf_value value = { 0 };

			if (!operand_value(globals, &target, &marker, operand, &value) &&
			    value.place.base == DWARF_REGISTER &&
			    !register_name(&target.elf, value.place.number).length)
				abort();
		}
	}
	globals_close(globals);
	debuginfo_close(&debuginfo);
	return 0;
}
