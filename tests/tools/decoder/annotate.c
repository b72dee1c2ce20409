/*
 * annotate FILE: a filter for objdump's listing of FILE. Keeps the lines of instructions, and puts
 * what the decoder makes of each between its address and its text, with tabs:
 * ADDRESS TARGET REFERENCE LENGTH WRITTEN WORDS TEXT. Numbers are in hex; the first word is the
 * flow. A label becomes an empty line.
 */
#include <stdio.h>
#include <stdlib.h>

#include "arch/arch.h"
#include "support/file.h"

static const char *const flows[] = { "invalid", "on",   "padding", "trap",  "return", "call",
				     "branch",  "jump", "slot",    "table", "sum",    "indirect" };

static struct elf elf;

static struct instruction decode(uint64_t address, struct regstate *regstate)
{
	struct instruction result;

	arch_of(&elf)->decoder->decode(&result, &elf, elf_bytes_at(&elf, address), address,
				       regstate);
	return result;
}

/* A bit for each register that the instruction takes out of a fresh trail. */
static uint32_t written_registers(uint64_t address)
{
	struct regstate regstate = { 0 };
	uint32_t mask = 0;

	decode(address, &regstate);
	for (unsigned i = 0; i < sizeof(regstate.kinds); i++)
		mask |= regstate.kinds[i] ? 1U << i : 0;
	return mask;
}

/* Over millions of lines, printf would take half of the time. */
static void put_hex(uint64_t number)
{
	if (number > 15)
		put_hex(number >> 4);
	putchar_unlocked("0123456789abcdef"[number & 15]);
}

static void put_field(uint64_t number)
{
	put_hex(number);
	putchar_unlocked('\t');
}

static void put_if(bool condition, const char *text)
{
	while (condition && *text)
		putchar_unlocked(*text++);
}

static void annotate(uint64_t address, char *text, struct regstate *regstate)
{
	struct instruction it = decode(address, regstate);

	text[strcspn(text, "<\n")] = '\0';
	put_field(address);
	put_field(it.target);
	put_field(it.reference);
	put_field(it.length);
	put_field(written_registers(address));
	put_if(true, flows[it.flow]);
	put_if(it.accesses_reference, " accesses");
	put_if(it.is_odd, " odd");
	put_if(it.loads_stack_pointer, " stack");
	put_if(it.skippable, " skippable");
	put_if(it.condition.register_name[0], " %");
	put_if(true, it.condition.register_name);
	puts(text);
	if (it.flow >= FLOW_JUMP || it.flow == FLOW_RETURN || it.flow == FLOW_TRAP)
		*regstate = (struct regstate){ 0 };
}

int main(int argc, char **argv)
{
	static struct mapped_file file;
	struct regstate regstate = { 0 };
	char *line = NULL, *rest;
	size_t size = 0;

	if (argc != 2 || file_map(&file, argv[1]) || elf_parse(&elf, file.contents))
		return 1;
	while (getline(&line, &size, stdin) > 0) {
		uint64_t address = strtoull(line, &rest, 16);

		if (rest[0] == ':' && rest[1] == '\t') {
			annotate(address, rest + 1, &regstate);
		} else if (rest[0] == ' ' && rest[1] == '<') {
			regstate = (struct regstate){ 0 };
			puts("");
		}
	}
	free(line);
	return 0;
}
