/* Line tables: the names of source files, and the places where a line begins. */
#include <errno.h>
#include <stdlib.h>

#include "dwarf/functions.h"
#include "dwarf/lines.h"
#include "support/report.h"
#include "support/search.h"

enum { DW_LNCT_path = 1, DW_LNCT_directory_index, DW_LNCT_timestamp, DW_LNCT_size };

/* The fields of each item in a list of directories or files. */
struct entry_format {
	unsigned count;
	struct {
		unsigned content, form;
	} fields[UINT8_MAX];
};

/* Before DWARF 5 a table does not state its formats, and has these. */
static const struct entry_format old_directory = { 1, { { DW_LNCT_path, DW_FORM_string } } };
static const struct entry_format old_file = {
	.count = 4,
	.fields = {
		{ DW_LNCT_path, DW_FORM_string },
		{ DW_LNCT_directory_index, DW_FORM_udata },
		{ DW_LNCT_timestamp, DW_FORM_udata },
		{ DW_LNCT_size, DW_FORM_udata },
	},
};

enum line_opcode {
	LINE_EXTENDED,
	DW_LNS_copy,
	DW_LNS_advance_pc,
	DW_LNS_advance_line,
	DW_LNS_set_file,
	DW_LNS_set_column,
	DW_LNS_negate_stmt,
	DW_LNS_const_add_pc = 8,
	DW_LNS_fixed_advance_pc,
	DW_LNS_set_isa = 12,
};

static const enum read_kind line_operands[] = {
	[LINE_EXTENDED] = READ_ULEB,       [DW_LNS_advance_pc] = READ_ULEB,
	[DW_LNS_advance_line] = READ_SLEB, [DW_LNS_set_file] = READ_ULEB,
	[DW_LNS_set_column] = READ_ULEB,   [DW_LNS_fixed_advance_pc] = READ_2,
	[DW_LNS_set_isa] = READ_ULEB,
};

enum { DW_LNE_end_sequence = 1, DW_LNE_set_address };

enum { DIRECTORIES, FILES };
enum { VIEW_BITS = 16, NO_MARKER = INT32_MAX };

struct source_file {
	uint64_t name; /* a position */
	uint32_t directory;
	bool is_wanted;
};

enum { MIN_INSTRUCTION_LENGTH, DEFAULT_IS_STMT, LINE_BASE, LINE_RANGE, OPCODE_BASE, SETTING_COUNT };

struct line_table {
	struct debug_cursor cursor;
	uint64_t end;
	uint8_t settings[SETTING_COUNT];
	struct line_row { /* the registers of its program */
		uint64_t address;
		uint32_t file, line, column, view;
		bool is_statement, is_live;
		bool is_folded; /* an earlier sequence starts at the same address */
	} row;
	struct number_table sequences; /* by their addresses */
	struct unit unit;              /* a copy, since the table has its own size of offsets */
};

/* A row that begins a statement in the wanted line. */
struct line_start {
	/* Its order: first by function and address, and then by scope and column. */
	uint64_t scope, rank;
	uint64_t distance; /* from its function's entry, so that a cold part comes late */
	struct dwarf_site site;
	uint32_t column;  /* or NO_MARKER */
	uint32_t score;   /* of its scope so far */
	bool is_repeated; /* the statement before has the same column, as in a macro */
	bool is_folded;
};

struct line_search {
	struct dwarf *dwarf;
	const struct dwarf_search *search;
	char *file;
	uint32_t line, before, after; /* the last two are the nearest that have code */
	struct debug_list starts;
	bool has_site, is_optimised;
};

/*
 * Reads a list of directories or files. Before DWARF 5, the caller gives the `format` and the name
 * of item 0, which the list lacks, and an empty name ends the list.
 */
static void read_names(struct debug_cursor *cursor, struct debug_list *list,
		       const struct entry_format *format, uint64_t first)
{
	struct dwarf *dwarf = cursor->unit->dwarf;
	struct entry_format stated;
	uint64_t count = UINT64_MAX;
	bool is_old = format;

	if (is_old) {
		((struct source_file *)list_add(dwarf, list, sizeof(struct source_file)))->name =
			first;
	} else {
		stated.count = cursor_byte(cursor);
		for (unsigned i = 0; i < stated.count; i++) {
			stated.fields[i].content = (unsigned)cursor_leb(cursor);
			stated.fields[i].form = (unsigned)cursor_leb(cursor);
		}
		format = &stated;
		count = cursor_leb(cursor);
	}
	while (count-- && !dwarf->damage && (!is_old || cursor_byte(cursor))) {
		struct source_file *file = list_add(dwarf, list, sizeof(*file));

		cursor->at -= is_old;
		for (unsigned i = 0; i < format->count; i++) {
			uint64_t value;

			attribute_read(cursor, format->fields[i].form, &value);
			if (format->fields[i].content == DW_LNCT_path)
				file->name = value;
			if (format->fields[i].content == DW_LNCT_directory_index)
				file->directory = (uint32_t)value;
		}
	}
}

/* Leaves the cursor at the program, and the unit with its files. False if it has no table. */
static bool open_table(struct line_table *table, struct unit *unit)
{
	struct debug_cursor *cursor = &table->cursor;
	struct debug_entry top;
	uint64_t program;

	entry_read_top(unit, &top);
	/* That of a split type unit only has names of files, and is not kept. */
	if (!top.classes[ATTR_LOCATION] || unit_is_split(unit))
		return false;
	table->unit = *unit;
	cursor->unit = &table->unit;
	cursor->at = dwarf_position(unit->file + DEBUG_LINE, top.values[ATTR_LOCATION]);
	table->end = cursor_table_end(cursor);

	unsigned version = (unsigned)cursor_read(cursor, READ_2);

	if (version >= 5)
		cursor->at += 2;
	program = cursor_read(cursor, READ_OFFSET);
	program += cursor->at;
	for (unsigned i = 0; i < SETTING_COUNT; i++) {
		table->settings[i] = (uint8_t)cursor_byte(cursor);
		if (i == MIN_INSTRUCTION_LENGTH && version >= 4)
			cursor->at++;
	}
	cursor->at += table->settings[OPCODE_BASE] - 1U;
	if (!table->settings[LINE_RANGE] || table->settings[OPCODE_BASE] > COUNT_OF(line_operands))
		dwarf_damaged(unit->dwarf);
	if (!unit->files[DIRECTORIES].count && !unit->files[FILES].count) {
		bool is_old = version < 5;

		read_names(cursor, &unit->files[DIRECTORIES], is_old ? &old_directory : NULL,
			   top.values[ATTR_DIRECTORY]);
		read_names(cursor, &unit->files[FILES], is_old ? &old_file : NULL, 0);
	}
	cursor->at = program;
	return !unit->dwarf->damage;
}

/* Takes out each "." and each "name/..", in place. */
static char *tidy(char *path)
{
	char *root = path + (*path == '/'), *end = root;

	for (const char *component = root; *component;) {
		size_t length = strcspn(component, "/");
		bool is_dots = strspn(component, ".") == length;

		if (is_dots && length == 2 && end > root && end[-1] != '.') {
			while (--end > root && *end != '/')
				continue;
		} else if (!is_dots || length > 1) {
			if (end > root)
				*end++ = '/';
			memmove(end, component, length);
			end += length;
		}
		component += length + (component[length] == '/');
	}
	*end = '\0';
	return path;
}

static struct source_file *item_of(const struct debug_list *list, uint32_t number)
{
	return number < list->count ? (struct source_file *)list->items + number : NULL;
}

/* For the caller to free. A file is relative to its directory, and that to directory 0. */
static char *path_of(const struct unit *unit, const struct source_file *file)
{
	char *path = NULL;

	for (uint32_t next = file->directory; file; next = next ? 0 : UINT32_MAX) {
		const char *name = dwarf_string(unit->dwarf, file->name);
		char *rest = path;

		path = xasprintf(rest ? "%s/%s" : "%s", name && *name ? name : ".", rest);
		free(rest);
		file = *path == '/' ? NULL : item_of(&unit->files[DIRECTORIES], next);
	}
	return tidy(path);
}

/* The file that an entry is declared in, or NULL. It inherits on the way. */
static struct source_file *declaring_file(struct debug_entry *entry)
{
	struct line_table table;

	entry_inherit(entry);
	return entry->classes[ATTR_FILE] && open_table(&table, entry->file_unit)
		       ? item_of(&entry->file_unit->files[FILES],
				 (uint32_t)entry->values[ATTR_FILE])
		       : NULL;
}

const char *dwarf_declaration(struct dwarf *dwarf, const struct dwarf_site *site, const char **file,
			      uint64_t *line)
{
	struct debug_entry scope;
	const struct source_file *source;

	dwarf_begin(dwarf);
	entry_read(dwarf, site->scope, &scope);
	source = declaring_file(&scope);
	*line = scope.values[ATTR_LINE];
	*file = source && source->name ? pool_take(&dwarf->pool, path_of(scope.file_unit, source))
				       : NULL;
	return dwarf_end(dwarf);
}

static bool ends_in(const char *path, const char *end)
{
	size_t length = strlen(path), rest = length - strlen(end);

	if (rest > length || (rest && path[rest - 1] != '/'))
		return false;
	return strcmp(path + rest, end) == 0;
}

static bool is_wanted(const struct line_search *search, const struct unit *unit,
		      const struct source_file *file)
{
	const char *name = file ? dwarf_string(search->dwarf, file->name) : NULL;

	if (!name || strcmp(basename(name), basename(search->file)) != 0)
		return false;

	char *path = path_of(unit, file);
	bool matches = ends_in(path, search->file);

	free(path);
	return matches;
}

/*
 * A line is part of the innermost function or copy at its address. But gcc puts the statements of
 * several on one address, also at a range's end: there it is the one declared last before the line.
 */
static void offer_scope(const struct line_search *search, struct debug_entry *scope,
			struct line_start *start, bool is_inside)
{
	const struct source_file *file = declaring_file(scope);
	bool is_in_file = is_wanted(search, scope->file_unit, file);
	uint32_t line = (uint32_t)scope->values[ATTR_LINE];
	uint32_t score = is_in_file && line <= search->line ? 2 * line + is_inside : 0;

	if (scope->values[ATTR_ENTRY] == start->site.address &&
	    start->site.view < scope->values[ATTR_VIEWS])
		return;
	if (scope->classes[ATTR_ENTRY] && scope->depth ? !score || score < start->score
						       : !is_inside)
		return;
	start->score = score;
	site_describe(&start->site, scope);
	start->site.line = is_in_file ? search->line : 0;
}

static uint64_t rank_at(const void *starts, size_t index)
{
	return ((const struct line_start *)starts)[index].rank;
}

/* For the starts in one function, in one walk over it. */
static void find_scopes(const struct line_search *search, struct line_start *starts, size_t count)
{
	struct debug_entry entry;
	struct range_list list;

	entry_read(search->dwarf, starts->scope, &entry);
	do {
		if (entry.depth && entry.tag != DW_TAG_inlined_subroutine)
			continue;
		for (ranges_open(&list, &entry, ATTR_RANGES); ranges_next(&list);)
			for (size_t i = search_first(starts, count, list.low, rank_at);
			     i < count && starts[i].rank <= list.high && !search->dwarf->damage;
			     i++)
				offer_scope(search, &entry, &starts[i],
					    starts[i].rank < list.high || list.low == list.high);
	} while (entry_next(&entry, entry.tag != DW_TAG_subprogram));
	for (struct line_start *start = starts; start < starts + count; start++) {
		start->scope = start->site.scope;
		start->rank = start->column;
		if (start->is_folded) /* lld leaves only the other function's entries */
			start->site.scope = 0;
	}
}

static struct line_start *add_start(struct line_search *search, const struct unit *unit,
				    const struct line_row *row)
{
	struct debug_entry function;
	struct line_start *start;

	function_at(search->dwarf, row->address, &function);
	if (function.tag && unit_in_program(function.next.unit) != unit && !function.is_folded)
		return NULL; /* the linker kept another unit's copy */
	start = list_add(search->dwarf, &search->starts, sizeof(*start));
	start->scope = function.position;
	start->rank = start->site.address = row->address;
	start->site.view = row->view;
	start->site.sees_locals = true;
	start->distance = (row->address - ranges_entry(&function)) << VIEW_BITS | row->view;
	start->column = NO_MARKER;
	start->is_folded = row->is_folded;
	return start;
}

static void start_sequence(struct line_table *table)
{
	table->row = (struct line_row){ .file = 1,
					.line = 1,
					.is_statement = table->settings[DEFAULT_IS_STMT] };
}

static void step_extended(struct line_table *table, uint64_t length)
{
	struct dwarf *dwarf = table->unit.dwarf;
	struct debug_cursor inner = { &table->unit, cursor_skip(&table->cursor, length) };
	struct line_row *row = &table->row;
	unsigned opcode = cursor_byte(&inner);

	if (opcode == DW_LNE_end_sequence)
		start_sequence(table);
	if (opcode != DW_LNE_set_address)
		return;
	row->address = cursor_read(&inner, READ_ADDRESS);
	row->view = 0;
	if (!row->is_live) {
		row->is_folded = number_table_get(&table->sequences, row->address, 0);
		number_table_set(&table->sequences, row->address, 0, table);
	}
	row->is_live = dwarf_is_code(dwarf, row->address);
}

/* Runs one instruction, and says whether it makes a row. */
static bool step(struct line_table *table)
{
	struct line_row *row = &table->row;
	unsigned opcode = cursor_byte(&table->cursor), base = table->settings[OPCODE_BASE];
	unsigned range = table->settings[LINE_RANGE], advance = 0;
	bool is_special = opcode >= base;
	uint32_t operand =
		is_special ? 0 : (uint32_t)cursor_read(&table->cursor, line_operands[opcode]);

	if (is_special) {
		advance = (opcode - base) / range;
		row->line += (uint32_t)(int8_t)table->settings[LINE_BASE] + (opcode - base) % range;
	} else if (opcode == DW_LNS_const_add_pc) {
		advance = (UINT8_MAX - base) / range;
	} else if (opcode == LINE_EXTENDED) {
		step_extended(table, operand);
	} else if (opcode == DW_LNS_advance_pc) {
		advance = operand;
	} else if (opcode == DW_LNS_advance_line) {
		row->line += operand;
	} else if (opcode == DW_LNS_set_file) {
		row->file = operand;
	} else if (opcode == DW_LNS_set_column) {
		row->column = operand;
	} else if (opcode == DW_LNS_fixed_advance_pc) {
		row->address += operand;
	} else if (opcode == DW_LNS_negate_stmt) {
		row->is_statement = !row->is_statement;
	}
	if (advance)
		row->view = 0;
	row->address += (uint64_t)advance * table->settings[MIN_INSTRUCTION_LENGTH];
	return is_special || opcode == DW_LNS_copy;
}

static void run_program(struct line_search *search, struct line_table *table, struct unit *unit)
{
	struct line_row *row = &table->row;
	struct line_start *start = NULL; /* made by the row before */
	uint32_t column = UINT32_MAX;    /* of the statement before, if that is in the line */

	table->sequences = (struct number_table){ 0 };
	for (start_sequence(table); table->cursor.at < table->end && !search->dwarf->damage;) {
		if (!step(table) || !row->is_live)
			continue;

		const struct source_file *file = item_of(&unit->files[FILES], row->file);

		/* gcc marks each statement with a row that has no instruction of its own. */
		if (start && row->view)
			start->column = column;
		start = NULL;
		search->is_optimised |= !row->is_statement;
		if (row->is_statement && file && file->is_wanted) {
			if (row->line < search->line && row->line > search->before)
				search->before = row->line;
			if (row->line > search->line && row->line - 1 < search->after - 1)
				search->after = row->line;
			if (row->line == search->line && (start = add_start(search, unit, row)))
				start->is_repeated = row->column == column;
			column = start ? row->column : UINT32_MAX;
		}
		row->view++;
	}
	free(table->sequences.slots);
}

void lines_each_statement(struct unit *unit, statement_visitor *visit, void *context)
{
	struct line_table table;
	struct line_row *row = &table.row;

	if (!open_table(&table, unit))
		return;
	table.sequences = (struct number_table){ 0 };
	for (start_sequence(&table); table.cursor.at < table.end && !unit->dwarf->damage;) {
		if (!step(&table) || !row->is_live)
			continue;
		if (row->is_statement && !row->is_folded)
			visit(&(struct statement){ row->address, row->view, row->file, row->line,
						   row->column },
			      context);
		row->view++;
	}
	free(table.sequences.slots);
}

/*
 * In each scope the line's first statement counts. Each of gcc's markers for that is a duplicate of
 * it. Other rows may as well be the rest of one pass, so only the first is taken.
 */
static void visit_starts(struct line_search *search)
{
	struct line_start *first = search->starts.items, *end = first + search->starts.count, *next;

	list_sort(&search->starts, sizeof(*first));
	for (struct line_start *start = first; start < end;) {
		size_t count = 1;

		while (start + count < end && start[count].scope == start->scope)
			count++;
		find_scopes(search, start, count);
		start += count;
	}
	list_sort(&search->starts, sizeof(*first));
	for (; first < end; first = next) {
		bool takes_all = first->rank != NO_MARKER && search->is_optimised, has_more = false;

		for (next = first + 1; next < end && next->scope == first->scope; next++) {
			if (next->rank != first->rank)
				continue;
			has_more |= next->site.address != first->site.address;
			takes_all &= !next->is_repeated;
		}
		if (has_more && !takes_all)
			first->site.may_miss = search->is_optimised;
		for (struct line_start *start = first; start < next; start++)
			if (!search->dwarf->refusal &&
			    (start == first || (takes_all && start->rank == first->rank &&
						start->site.address != start[-1].site.address)))
				search->search->visit(&start->site, search->search->context);
	}
	search->has_site = true;
}

static void search_unit(struct line_search *search, struct unit *unit)
{
	struct line_table table;
	struct source_file *file;
	bool has_file = false;

	if (!open_table(&table, unit))
		return;
	for (uint32_t i = 0; (file = item_of(&unit->files[FILES], i)); i++)
		has_file |= file->is_wanted = is_wanted(search, unit, file);
	if (!has_file)
		return;
	search->starts.count = 0;
	search->is_optimised = false;
	run_program(search, &table, unit);
	if (search->starts.count)
		visit_starts(search);
}

const char *dwarf_find_line(struct dwarf *dwarf, struct strview file, uint64_t line,
			    const struct dwarf_search *search)
{
	struct line_search state = { .dwarf = dwarf,
				     .search = search,
				     .line = line < UINT32_MAX ? (uint32_t)line : UINT32_MAX };
	struct debug_entry top;

	dwarf_begin(dwarf);
	state.file = tidy(pool_copy(&dwarf->pool, file.start, file.length));
	/* Units of types, and dwz's partial ones, borrow the table of a unit with code. */
	for (size_t i = 0; !dwarf->refusal && unit_next(dwarf, DEBUG_INFO, &i, &top);)
		if (top.classes[ATTR_LOW] || top.classes[ATTR_RANGES])
			search_unit(&state, top.next.unit);

	if (!state.has_site && !dwarf->refusal)
		dwarf_refuse(
			dwarf, ENOENT,
			state.before || state.after
				? failure("that line has no code; try %.0u%s%.0u", state.before,
					  state.before && state.after ? " or " : "", state.after)
				: "no code comes from a source file of that name");
	return dwarf_end(dwarf);
}
