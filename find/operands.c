#include "find/operands.h"

#include <stdlib.h>

#include "arch/registers.h"
#include "support/report.h"
#include "support/strview.h"

enum { MAX_OPERAND = 1024 };

struct operand_parser {
	const char *at;
	struct globals *globals;
	const struct target *target;
	struct dwarf_value *value;
	uint64_t marker_address;
	const char *cause;
	bool has_symbol, has_bare_constants;
};

struct strview operands_nth(const struct insn_site *marker, uint64_t number)
{
	const char *rest = marker->operands;
	struct strview operand = { 0 };

	while (number-- && (operand = strview_next_word(&rest)).length) {
		/* arm64 has spaces inside its brackets. */
		if (!memchr(operand.start, '[', operand.length))
			continue;
		while (rest[-1] != ']' && strview_next_word(&rest).length)
			continue;
		operand = strview_between(operand.start, rest);
	}
	return operand;
}

static bool take(struct operand_parser *parser, const char *token)
{
	if (!has_prefix(parser->at, token))
		return false;
	parser->at += strlen(token);
	return true;
}

static struct strview name_at(const char *text)
{
	return (struct strview){ text, strcspn(text, "+-()[], :@") };
}

/* Leaves the parser where it is unless a register that the kernel reads is there. */
static bool take_register(struct operand_parser *parser)
{
	const struct elf *elf = &parser->target->elf;
	bool has_mark = *parser->at == '%', is_second_byte = false;
	struct strview name = name_at(parser->at + has_mark);
	unsigned number = register_number(elf, name, &is_second_byte);

	if (number == REGISTER_COUNT || (!has_mark && !parser->has_bare_constants))
		return false;
	parser->at = name.start + name.length;
	parser->value->place.number = number;
	parser->value->bit_count = parser->value->bit_shift = is_second_byte ? 8 : 0;
	return true;
}

/* Returns the low half of a symbol's address, which is all that an instruction can add. */
static uint32_t take_symbol(struct operand_parser *parser)
{
	struct strview word = name_at(parser->at);
	char name[MAX_OPERAND];
	uint64_t address = 0;

	snprintf(name, sizeof(name), "%.*s", (int)word.length, word.start);
	parser->at += word.length;
	parser->has_symbol = true;
	parser->cause = globals_find(parser->globals, name, parser->marker_address, &address);
	return (uint32_t)address;
}

/* Takes a sum such as -8, counter+4 or 40+table, which may be empty. */
static uint64_t take_sum(struct operand_parser *parser)
{
	uint64_t sum = 0;

	for (char *end;; parser->at = end) {
		sum += strtoull(parser->at, &end, 0);
		if (end > parser->at)
			continue;
		take(parser, "+");
		if (parser->has_symbol || !name_at(parser->at).length || *parser->at == '%')
			return sum;
		sum += take_symbol(parser);
		end = (char *)parser->at;
	}
}

/* Parses [REGISTER], [REGISTER, OFFSET] or [REGISTER, :lo12:SYMBOL], after the first bracket. */
static bool parse_brackets(struct operand_parser *parser)
{
	if (!take_register(parser))
		return false;
	parser->value->place.depth = 1;
	if (take(parser, ",")) {
		take(parser, " ");
		take(parser, "#");
		if (take_register(parser))
			return false;

		uint64_t mask = take(parser, ":lo12:") ? 0xfff : UINT32_MAX;

		parser->value->place.offsets[0] = (int32_t)(take_sum(parser) & mask);
	}
	return take(parser, "]");
}

/* Takes "REGISTER)", after the first parenthesis. */
static bool take_base(struct operand_parser *parser)
{
	if (!take_register(parser))
		return false;
	return take(parser, ")");
}

static bool parse_place(struct operand_parser *parser)
{
	uint64_t marker_address = parser->marker_address;
	struct dwarf_place *place = &parser->value->place;

	if (take(parser, "["))
		return parse_brackets(parser);
	if (take_register(parser))
		return true;

	bool is_constant = *parser->at == '$' || *parser->at == '#';
	const char *start = parser->at += is_constant;
	uint64_t sum = take(parser, "xzr") || take(parser, "wzr") ? 0 : take_sum(parser);

	place->depth = 1;
	if (take(parser, "(%rip)") || (take(parser, "@GOTOFF(") && take_base(parser))) {
		place->base = DWARF_ADDRESS;
		place->number = marker_address + (uint64_t)(int32_t)(sum - marker_address);
		return parser->has_symbol;
	}
	if (take(parser, "(")) {
		place->offsets[0] = (int32_t)sum;
		return take_base(parser);
	}
	place->base = DWARF_CONSTANT;
	place->number = sum;
	if (parser->has_bare_constants) {
		/* Any other name is that of a register that the kernel cannot read. */
		parser->cause = NULL;
		if (parser->has_symbol)
			return false;
		is_constant = true;
	}
	place->depth = !is_constant;
	if (parser->at == start)
		return false;
	return is_constant || parser->has_symbol;
}

const char *operand_value(struct globals *globals, const struct target *target,
			  const struct insn_site *marker, struct strview operand,
			  struct dwarf_value *value)
{
	char text[MAX_OPERAND], *end;
	struct operand_parser parser = { .globals = globals,
					 .target = target,
					 .value = value,
					 .marker_address = marker->function.address,
					 .has_bare_constants =
						 operand_has_bare_constants(&target->elf) };

	snprintf(text, sizeof(text), "%.*s", (int)operand.length, operand.start);

	int64_t size = strtol(text, &end, 10);

	value->size = size < 0 ? -(uint64_t)size : (uint64_t)size;
	value->kind = size < 0 ? DWARF_SIGNED : DWARF_UNSIGNED;
	parser.at = end;
	if (take(&parser, "f@")) {
		value->kind = DWARF_FLOAT;
	} else if (!take(&parser, "@")) {
		parser.at = text;
		value->kind = DWARF_UNSIGNED;
		value->size = target->elf.word_size;
	}
	/* Of a pair of registers, only the first is named. */
	if (!parse_place(&parser) || parser.at != text + operand.length ||
	    (value->place.base == DWARF_REGISTER && !value->place.depth &&
	     value->size > abi_of(&target->elf)->word_size))
		parser.cause = "it is not in one integer register, nor at a fixed offset from one";
	if (value->bit_count)
		value->size = 2;
	return parser.cause ? failure("the kernel cannot fetch %s: %s", text, parser.cause) : NULL;
}
