/* Checks is_taken() and may_jump_to_start(). Prints each fault, then the number of checks. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "arch/arm64.h"
#include "arch/x86.h"
#include "support/memory.h"

enum { ADDRESS = 0x100000, FAR = 70000 };

static const uint64_t counts[] = {
	0, 1, 2, 0x10000, 0x10001, 1ULL << 32, (1ULL << 32) + 1, 1ULL << 63, UINT64_MAX
};
static unsigned checks;

static void check(bool holds, const char *what, uint64_t which, uint64_t value)
{
	checks++;
	if (!holds)
		printf("%s %llx %llx\n", what, (unsigned long long)which,
		       (unsigned long long)value);
}

static void check_branch(const struct decoder *decoder, const void *code, const char *name,
			 uint64_t value, bool is_taken)
{
	static struct elf elf = { .machine = sizeof(long) == 8 ? EM_X86_64 : EM_386,
				  .word_size = sizeof(long) };
	struct span span = { code, 16, false };
	struct instruction branch;

	decoder->decode(&branch, &elf, span, ADDRESS, &(struct regstate){ 0 });

	struct condition condition = branch.condition;

	check(strcmp(condition.register_name, name) == 0 &&
		      decoder->is_taken(condition.test, value) == is_taken,
	      name, span_u32(span, 0), value);
}

/* The page holds a branch over "mov $0, %al; ret" to "mov $1, %al; ret". */
static bool processor_takes(const void *page, unsigned long flags, unsigned long count)
{
	bool is_taken;

	__asm__ volatile("push %2; popf; call *%3"
			 : "=a"(is_taken), "+c"(count)
			 : "d"(flags), "S"(page)
			 : "cc", "memory");
	return is_taken;
}

static void check_x86(uint8_t *page, const uint8_t *branch, size_t length, bool tests_flags)
{
	static const uint8_t tail[] = { 0xb0, 0, 0xc3, 0xb0, 1, 0xc3 };
	uint8_t code[16] = { 0 };

	memcpy(code, branch, length);
	memcpy(mempcpy(page, branch, length), tail, sizeof(tail));
	/* Every mix of the six arithmetic flags. The kernel shows others too, such as 0x202. */
	for (unsigned long flags = 0; tests_flags && flags <= 0x8d5; flags++)
		if (!(flags & ~0x8d5UL))
			check_branch(&x86_decoder, code, "flags", flags | 0x11202,
				     processor_takes(page, flags, 0));
	for (size_t i = 0; !tests_flags && i < COUNT_OF(counts); i++)
		check_branch(&x86_decoder, code, "cx", counts[i],
			     processor_takes(page, 0, (unsigned long)counts[i]));
}

static void check_x86_conditions(void)
{
	uint8_t *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (page == MAP_FAILED)
		abort();
	for (uint8_t code = 0; code < 16; code++) {
		check_x86(page, (uint8_t[]){ 0x70 | code, 3 }, 2, true);
		check_x86(page, (uint8_t[]){ 0x0f, 0x80 | code, 3, 0, 0, 0 }, 6, true);
	}
	for (uint8_t opcode = 0xe2; opcode <= 0xe3; opcode++) {
		check_x86(page, (uint8_t[]){ opcode, 3 }, 2, false);
		check_x86(page, (uint8_t[]){ 0x67, opcode, 3 }, 3, false);
	}
}

static void check_arm64(uint32_t word, const char *name, uint64_t value, bool is_taken)
{
	check_branch(&arm64_decoder, (uint32_t[4]){ word }, name, value, is_taken);
}

static void check_arm64_conditions(void)
{
	for (uint32_t flags = 0; flags < 16; flags++) {
		bool n = flags & 8, z = flags & 4, c = flags & 2, v = flags & 1;
		bool holds[] = { z,    !z,      c,       !c,     n,      !n,           v,
				 !v,   c && !z, !c || z, n == v, n != v, !z && n == v, z || n != v,
				 true, true };

		for (uint32_t code = 0; code < 32; code++) /* b.cond, then bc.cond */
			check_arm64(0x54000040 | code, "pstate", 1ULL << 32 | flags << 28 | 0x1000,
				    holds[code % 16]);
	}
	for (const uint64_t *value = counts; value < counts + COUNT_OF(counts); value++) {
		check_arm64(0x34000040, "x0", *value, (uint32_t)*value == 0);
		check_arm64(0x35000049, "x9", *value, (uint32_t)*value != 0);
		check_arm64(0xb400004a, "x10", *value, *value == 0);
		check_arm64(0xb500005e, "x30", *value, *value != 0);
	}
	for (uint32_t bit = 0; bit < 64; bit++) {
		uint32_t tbz = 0x36000043 | bit >> 5 << 31 | (bit & 31) << 19, tbnz = tbz | 1 << 24;

		check_arm64(tbz, "x3", 1ULL << bit, false);
		check_arm64(tbz, "x3", ~(1ULL << bit), true);
		check_arm64(tbnz, "x3", 1ULL << bit, true);
		check_arm64(tbnz, "x3", ~(1ULL << bit), false);
	}
}

/* Ends `size` bytes of zeros with a jump, which is found only while it leads to the first. */
static void check_jump(const struct decoder *decoder, size_t size, uint64_t jump, size_t length,
		       bool leads_to_start)
{
	static uint8_t code[FAR];

	memcpy(code + size - length, &jump, length);
	check(decoder->may_jump_to_start((struct span){ code, size, false }) == leads_to_start,
	      "jump", jump, size);
	memset(code + size - length, 0, length);
}

static void check_jumps_to_start(void)
{
	for (uint32_t end = 8; end < FAR; end += end < 1100 ? 1 : 253) {
		for (uint32_t miss = 0; miss < 2; miss++) {
			uint64_t back = miss - end;
			uint32_t words = miss + 1 - end / 4;

			check_jump(&x86_decoder, end, 0xe9 | back << 8, 5, !miss);
			check_jump(&x86_decoder, end, 0x840f | back << 16, 6, !miss);
			check_jump(&x86_decoder, end, 0xe8 | back << 8, 5, false);
			check_jump(&x86_decoder, end, 0x75 | back << 8, 2, !miss && end <= 128);
			if (end % 4)
				continue;
			check_jump(&arm64_decoder, end, 0x14000000 | (words & 0x3ffffff), 4, !miss);
			check_jump(&arm64_decoder, end, 0x94000000 | (words & 0x3ffffff), 4, false);
			check_jump(&arm64_decoder, end, 0x54000001 | (words & 0x7ffff) << 5, 4,
				   !miss);
			check_jump(&arm64_decoder, end, 0x36000000 | (words & 0x3fff) << 5, 4,
				   !miss && end <= 32772);
		}
	}
}

int main(void)
{
	check_x86_conditions();
	check_arm64_conditions();
	check_jumps_to_start();
	printf("%u\n", checks);
	return 0;
}
