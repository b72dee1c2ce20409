/* libFuzzer target for the DWARF reader. The ELF file serves as its own dwz and split file. */
#include <stdio.h>
#include <stdlib.h>

#include "dwarf/variables.h"
#include "support/memory.h"

enum { MAX_SYMBOLS = 60, MAX_VALUES = 400 };

struct fuzzing {
	struct dwarf *dwarf;
	const struct dwarf_site *site;
	unsigned count;
};

static void ask_value(const char *name, void *context)
{
	static const char *const members[] = { "",       ".buyer->name", ".level",
					       ".right", ".secret",      ".count" };
	struct fuzzing *fuzzing = context;
	struct dwarf_value value;
	char path[100];

	for (unsigned i = 0; i < COUNT_OF(members) && fuzzing->count++ < MAX_VALUES; i++) {
		snprintf(path, sizeof(path), "%s%s", name, members[i]);
		if (dwarf_value(fuzzing->dwarf, fuzzing->site, strview_of(path), &value))
			continue;
		if (value.place.depth > DWARF_MAX_DEREFERENCES || value.kind > DWARF_AGGREGATE ||
		    (value.kind == DWARF_STRING && !value.place.depth) ||
		    value.computation.formula.is_too_long)
			abort();
		formula_apply(
			&value.computation.formula,
			(uint64_t[FORMULA_MAX_INPUTS]){ UINT64_C(1) << 63, UINT64_MAX, 0, 64 },
			&(uint64_t){ 0 });
	}
}

static void ask_words(struct fuzzing *fuzzing)
{
	static struct dwarf_signature signature;
	static struct passing call;
	const struct elf *elf = fuzzing->dwarf->program;
	enum passing_dialect dialect = fuzzing->count % 3;
	enum convention convention = dialect == PASSING_GO ? CONVENTION_GO_REGISTERS : CONVENTION_C;
	const char *registers = passing_registers(elf, convention, 0);
	struct dwarf_function function;
	struct dwarf_place place;

	dwarf_is_called_in_unit(fuzzing->dwarf, fuzzing->site);
	dwarf_global_address(fuzzing->dwarf, fuzzing->site, "counter");
	if (!registers || dwarf_function(fuzzing->dwarf, fuzzing->site, &function) ||
	    !function.is_typed || dwarf_signature(fuzzing->dwarf, fuzzing->site, &signature))
		return;
	passing_start(&call, elf, convention, dialect, registers);
	passing_result_pointer(&call, signature.result);
	for (unsigned i = 0; i < signature.count; i++)
		passing_add(&call, signature.parameters[i].layout, (int)i);
	for (unsigned i = 0; i < call.count && fuzzing->count++ < MAX_VALUES; i++)
		dwarf_parameter_word(fuzzing->dwarf, fuzzing->site,
				     &signature.parameters[call.words[i].parameter], &call.words[i],
				     &place);
}

static void ask_site(const struct dwarf_site *site, void *context)
{
	struct fuzzing *fuzzing = context;
	struct scope_search locals = { fuzzing->dwarf, site, ask_value, fuzzing,
				       .kinds = SEES_LOCALS };
	const char *file;
	uint64_t line;

	if (fuzzing->count++ >= MAX_VALUES)
		return;
	fuzzing->site = site;
	dwarf_declaration(fuzzing->dwarf, site, &file, &line);
	ask_words(fuzzing);
	dwarf_each_parameter(fuzzing->dwarf, site, ask_value, fuzzing);
	dwarf_begin(fuzzing->dwarf);
	scope_search_run(&locals, site->scope, 0);
	dwarf_end(fuzzing->dwarf);
	ask_value("counter", fuzzing);
}

static bool wants(const char *function, void *context)
{
	(void)context;
	return strlen(function) > 1;
}

struct offer {
	struct span contents;
	bool is_package;
};

static struct span next_split(void *context, const char *directory, const char *name,
			      unsigned *attempt)
{
	struct offer *offer = context;
	struct span contents = { 0 };

	(void)directory;
	if (!(*attempt)++ && offer->is_package == !name) {
		contents = offer->contents;
		offer->contents = (struct span){ 0 };
	}
	return contents;
}

static void ask_frames(const struct elf *elf, const struct elf_symbols *symbols)
{
	struct cfi cfi = { .program = elf };
	struct elf_symbol symbol;

	for (size_t i = 0; i < MAX_SYMBOLS && elf_symbol(symbols, i, &symbol); i++)
		cfi_row_at(&cfi, symbol.value + i % 16);
	cfi_free(&cfi);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct elf_symbols symbols;
	struct elf elf;
	struct go_table go;
	struct elf_symbol symbol;
	struct dwarf_site site;

	if (elf_parse(&elf, (struct span){ .bytes = data, .size = size }) || !dwarf_is_in(&elf))
		return 0;
	go_table_open(&go, &elf);

	struct elf_section index;
	struct offer offer = { elf.file, elf_section_named(&elf, ".debug_cu_index", &index) };
	struct dwarf_sources sources = {
		&elf, &go, &elf, size % 2 ? NULL : &elf, next_split, &offer
	};
	struct fuzzing fuzzing = { .dwarf = dwarf_open(&sources) };
	struct dwarf_search search = { wants, ask_site, &fuzzing };

	dwarf_find_inlined(fuzzing.dwarf, &search);
	dwarf_find_line(fuzzing.dwarf, strview_of("dwarf/values.c"), 130 + size % 25, &search);
	if (!elf_symbols_open(&symbols, &elf, SHT_SYMTAB)) {
		for (size_t i = 0; i < MAX_SYMBOLS && elf_symbol(&symbols, i, &symbol); i++)
			if (!dwarf_site_at(fuzzing.dwarf, symbol.value + (i % 4 ? 0 : 8), &site) &&
			    site.scope)
				ask_site(&site, &fuzzing);
		ask_frames(&elf, &symbols);
	}
	dwarf_close(fuzzing.dwarf);
	return 0;
}
