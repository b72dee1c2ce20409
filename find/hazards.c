#include "find/hazards.h"

#include "find/fips.h"
#include "kernel/kernel_version.h"
#include "locate/shadowstack.h"

/* Returns what the running kernel would get wrong about this instruction, or NULL. */
static const char *kernel_hazard(const struct target *target, uint64_t offset)
{
	const struct elf *elf = &target->elf;

	if (!target->arch->quirk_at)
		return NULL;

	enum quirk quirk = target->arch->quirk_at(elf, arch_code_at(elf, offset));

	if (quirk == QUIRK_LONG_NOP && kernel_overwrites_red_zone())
		return "this kernel would turn its 5-byte nop into a call, which overwrites the red "
		       "zone";
	if (quirk == QUIRK_CALL && kernel_skips_shadow_stack() && shadow_stack_may_be_used(elf))
		return "this kernel would run its call without the shadow stack, which kills a "
		       "process that has one";
	return NULL;
}

static const char *instruction_hazard(const struct target *target, uint64_t offset)
{
	const char *hazard = arch_instruction_hazard(&target->elf, offset);

	return hazard ? hazard : kernel_hazard(target, offset);
}

const char *hazard_at(const struct target *target, uint64_t offset)
{
	const char *hazard = fips_hazard(&target->fips, offset);

	return hazard ? hazard : instruction_hazard(target, offset);
}

enum function_state hazard_assess(const struct target *target, struct function *function)
{
	function->hazard = fips_hazard(&target->fips, function->offset);
	if (function->hazard)
		return STATE_FIPS;
	function->hazard = instruction_hazard(target, function->offset);
	return function->hazard ? STATE_INSN : STATE_OK;
}
