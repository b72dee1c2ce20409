#include "arch/table.h"

static const struct opcode_rule rules[] = {
	{ REFUSED, 0xff000000, 0x0b000000 }, /* bsm */
	{ REFUSED, 0xff000000, 0x0c000000 }, /* bassm */
	{ REFUSED, 0xff000000, 0x44000000 }, /* ex */
	{ REFUSED, 0xff0f0000, 0xc6000000 }, /* exrl */
	{ REFUSED, 0xffff0000, 0xb98d0000 }, /* epsw */
	{ REFUSED, 0xfffe0000, 0xe5600000 }, /* tbegin, tbeginc */
	{ REFUSED, 0xffff0000, 0xb2f80000 }, /* tend */
	{ REFUSED, 0xffff0000, 0x00020000 }, /* the breakpoint itself */
	{ 0 },
};

void describe_s390x(struct arch *arch, struct abi *abi)
{
	abi->name = "s390x";
	abi->file_word_size = 8;
	abi->byte_order = ELFDATA2MSB;
	abi->word_size = 8;
	abi->stack_pointer = "r15";
	abi->registers = "r0-r15";
	abi->other_names = "sp=r15";
	abi->c = (struct argument_places){ "r2 r3 r4 r5 r6", 160 };
	abi->go_registers = "r2 r3 r4 r5 r6 r7 r8 r9";
	abi->go_stack_start = 8;

	arch->machine = EM_S390;
	arch->register_count = 16;
	arch->go_register_release = 26;
	arch->relocations =
		(struct relocation_types){ 61, R_390_JMP_SLOT, R_390_GLOB_DAT, R_390_64 };
	arch->entry_frame = (struct entry_frame){ .is_known = true, .base = 15, .offset = 160 };
	arch->alignment = 2;
	arch->rules = rules;
	arch->search_start = link_register_search;
	/* lgr %rN, %r14 */
	arch->link_register_read = (struct link_register_read){
		.mask = 0xffffff0f, .bits = 0xb904000e, .reach = 32, .step = 2
	};
}
