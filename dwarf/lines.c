/* Line tables: the names of source files, and the places where a line begins. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "dwarf/functions.h"
#include "support/report.h"
#include "support/search.h"

enum { CONTENT_PATH = 1, CONTENT_DIRECTORY = 2, MAX_PATH = 4096 };

enum line_opcode {
	LINE_EXTENDED,
	LINE_COPY,
	LINE_ADVANCE_PC,
	LINE_ADVANCE_LINE,
	LINE_SET_FILE,
	LINE_SET_COLUMN,
	LINE_NEGATE_STATEMENT,
	LINE_CONST_ADD_PC = 8,
	LINE_FIXED_ADVANCE_PC,
};

enum { EXTENDED_END_SEQUENCE = 1, EXTENDED_SET_ADDRESS };

/* A unit's directories come first, and then its files. */
struct source_file {
	uint64_t name, directory; /* a position, and an index */
	bool is_wanted;
};

struct line_table {
	struct unit unit; /* a copy, since the table has its own version and size of offsets */
	struct debug_cursor cursor;
	uint64_t end, operand_counts;
	uint8_t quantum, starts_as_statement, line_base, line_range, opcode_base;
};

/* A row that begins a statement in the wanted line. */
struct line_start {
	struct dwarf_site site;
	uint64_t distance; /* from its function's entry, so that a cold part comes late */
	uint32_t column, rank;
	bool is_marker;   /* gcc's kind, with no instruction of its own: one for each statement */
	bool is_repeated; /* the statement before has the same column, as in a macro */
};

struct line_search {
	struct dwarf *dwarf;
	const struct dwarf_search *search;
	char *file;
	uint64_t line, before, after; /* the last two are the nearest that have code */
	struct line_start *starts;
	size_t count;
	bool has_site, is_optimised;
};

static struct source_file *add_file(struct unit *unit, uint64_t name)
{
	unit->files = dwarf_grow(unit->dwarf, unit->files, unit->file_count, sizeof(*unit->files));
	unit->files[unit->file_count] = (struct source_file){ .name = name };
	return &unit->files[unit->file_count++];
}

/* Before DWARF 5, item 0 is left out and an empty name ends the list. */
static void read_old_names(struct debug_cursor *cursor, struct unit *unit, uint64_t first)
{
	bool are_files = unit->file_count;

	add_file(unit, first);
	for (uint64_t name; (name = cursor_read(cursor, 'z')) + 1 != cursor->at;) {
		struct source_file *file = add_file(unit, name);

		if (are_files) {
			file->directory = cursor_leb(cursor);
			cursor_leb(cursor);
			cursor_leb(cursor);
		}
	}
}

static void read_names(struct debug_cursor *cursor, struct unit *unit)
{
	uint64_t field_count = cursor_byte(cursor), fields = cursor->at;

	for (uint64_t i = 0; i < 2 * field_count; i++)
		cursor_leb(cursor);
	for (uint64_t count = cursor_leb(cursor); count && unit->dwarf->allowance > 0; count--) {
		struct debug_cursor format = { cursor->unit, fields };
		struct source_file *file = add_file(unit, 0);

		for (uint64_t i = 0; i < field_count; i++) {
			uint64_t content = cursor_leb(&format);
			struct attribute field;

			attribute_read(cursor, cursor_leb(&format), &field);
			if (content == CONTENT_PATH)
				file->name = field.value;
			if (content == CONTENT_DIRECTORY)
				file->directory = field.value;
		}
	}
}

/* Leaves the cursor at the program, and the unit with its files. False if it has no table. */
static bool open_table(struct line_table *table, struct unit *unit)
{
	struct debug_cursor *cursor = &table->cursor;
	struct debug_entry top;
	uint64_t program;

	entry_read(unit->dwarf, unit->top, &top);
	if (!top.at[ATTR_LOCATION].class)
		return false;
	table->unit = *unit;
	cursor->unit = &table->unit;
	cursor->at = dwarf_position(unit->file + DEBUG_LINE, top.at[ATTR_LOCATION].value);
	table->end = cursor_table_end(cursor);

	uint64_t version = cursor_read(cursor, '2');

	cursor->at += version >= 5 ? 2 : 0;
	program = cursor_read(cursor, 'o');
	program += cursor->at;
	table->quantum = (uint8_t)cursor_byte(cursor);
	cursor->at += version >= 4;
	table->starts_as_statement = (uint8_t)cursor_byte(cursor);
	table->line_base = (uint8_t)cursor_byte(cursor);
	table->line_range = (uint8_t)cursor_byte(cursor);
	table->opcode_base = (uint8_t)cursor_byte(cursor);
	table->operand_counts = cursor_skip(cursor, table->opcode_base - 1U) - 1;
	if (!table->line_range)
		dwarf_damaged(unit->dwarf);
	for (unsigned list = unit->files ? 2 : 0; list < 2; list++) {
		unit->directory_count = unit->file_count;
		if (version >= 5)
			read_names(cursor, unit);
		else
			read_old_names(cursor, unit, list ? 0 : top.at[ATTR_DIRECTORY].value);
	}
	cursor->at = program;
	return !unit->dwarf->damage;
}

/* Takes out each "." and each "name/..", in place. */
static char *tidy(char *path)
{
	char *root = path + (*path == '/'), *end = root;

	for (const char *part = root; *part;) {
		size_t length = strcspn(part, "/");
		bool is_dots = strspn(part, ".") == length;

		if (is_dots && length == 2 && end > root && end[-1] != '.') {
			while (--end > root && *end != '/')
				continue;
		} else if (!is_dots || length > 1) {
			if (end > root)
				*end++ = '/';
			memmove(end, part, length);
			end += length;
		}
		part += length + (part[length] == '/');
	}
	*end = '\0';
	return path;
}

static struct source_file *file_of(const struct unit *unit, uint64_t number)
{
	return number < unit->file_count - unit->directory_count
		       ? &unit->files[unit->directory_count + number]
		       : NULL;
}

/* For the caller to free. A file is relative to its directory, and that to directory 0. */
static char *path_of(const struct unit *unit, const struct source_file *file)
{
	char *path = NULL;

	for (uint64_t next = file->directory;;
	     file = &unit->files[next], next = next ? 0 : UINT64_MAX) {
		char *rest = path;

		path = format_text(rest ? "%.*s/%s" : "%.*s", MAX_PATH,
				   file->name ? dwarf_string(unit->dwarf, file->name) : ".", rest);
		free(rest);
		if (*path == '/' || next >= unit->directory_count)
			return tidy(path);
	}
}

const char *dwarf_declaration(struct dwarf *dwarf, const struct dwarf_site *site, const char **file,
			      uint64_t *line)
{
	struct debug_entry scope;
	struct line_table table;
	const struct source_file *source;

	dwarf_begin(dwarf);
	entry_read(dwarf, site->scope, &scope);
	entry_inherit(&scope);
	*file = NULL;
	*line = scope.at[ATTR_LINE].value;
	if (scope.at[ATTR_FILE].class && open_table(&table, scope.file_unit) &&
	    (source = file_of(scope.file_unit, scope.at[ATTR_FILE].value)) && source->name)
		*file = pool_take(&dwarf->pool, path_of(scope.file_unit, source));
	return dwarf_end(dwarf);
}

static bool ends_in(const char *path, const char *end)
{
	size_t length = strlen(path), rest = length - strlen(end);

	return rest <= length && strcmp(path + rest, end) == 0 && (!rest || path[rest - 1] == '/');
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

/* The line that a function is declared in, if that is in the wanted file; or else 0. */
static uint64_t declared_line(const struct line_search *search, struct debug_entry *scope)
{
	struct line_table table;

	entry_inherit(scope);
	if (!scope->at[ATTR_FILE].class || !open_table(&table, scope->file_unit) ||
	    !is_wanted(search, scope->file_unit,
		       file_of(scope->file_unit, scope->at[ATTR_FILE].value)))
		return 0;
	return scope->at[ATTR_LINE].value ? scope->at[ATTR_LINE].value : 1;
}

/*
 * Finds the function or copy that the line is part of. That is the innermost at its address, but
 * for gcc, which puts the statements of several on one address: there it is the one declared last
 * before the line.
 */
static void find_scope(const struct line_search *search, struct debug_entry *entry,
		       struct dwarf_site *site)
{
	uint64_t best = 0;
	enum contact contact = CONTACT_INSIDE;

	do {
		bool has_views = entry->at[ATTR_ENTRY].class;

		if (entry->depth) {
			contact = entry->tag == TAG_INLINED || entry->tag == TAG_BLOCK
					  ? ranges_contact(entry, site->address)
					  : CONTACT_NONE;
			if (entry->at[ATTR_ENTRY].value == site->address)
				contact = site->view < entry->at[ATTR_VIEWS].value ? CONTACT_NONE
										   : CONTACT_INSIDE;
			if (!contact || entry->tag == TAG_BLOCK)
				continue;
		}

		uint64_t line = declared_line(search, entry);
		uint64_t score = line && line <= search->line ? 2 * line + contact : 0;

		if (has_views && entry->depth ? score && score >= best
					      : contact == CONTACT_INSIDE) {
			best = score;
			site_describe(site, entry);
			site->line = line ? (uint32_t)search->line : 0;
		}
	} while (entry_next(entry, contact || entry->tag == TAG_BLOCK));
}

static struct line_start *add_start(struct line_search *search, const struct unit *unit,
				    uint64_t address, uint32_t view)
{
	struct debug_entry function;
	struct line_start *start;

	function_at(search->dwarf, address, &function);
	if (function.tag && function.next.unit != unit && !function.is_folded)
		return NULL; /* the linker kept another unit's copy */
	search->starts = dwarf_grow(search->dwarf, search->starts, search->count, sizeof(*start));
	start = &search->starts[search->count++];
	*start = (struct line_start){
		.site = { .address = address, .view = view, .sees_locals = true },
		.distance = address - ranges_entry(&function),
	};
	find_scope(search, &function, &start->site);
	return start;
}

/* The registers of the line program. */
struct line_row {
	uint64_t address, file, line, column;
	uint32_t view;
	bool is_statement, is_live;
};

/* Runs one instruction, and says whether it makes a row. */
static bool step(struct line_table *table, struct line_row *row)
{
	struct debug_cursor *cursor = &table->cursor;
	uint64_t opcode = cursor_byte(cursor), advance = 0, operand = 0;
	bool is_special = opcode >= table->opcode_base;

	if (is_special || opcode == LINE_CONST_ADD_PC) {
		unsigned both = (is_special ? (unsigned)opcode : 255) - table->opcode_base;

		advance = both / table->line_range;
		if (is_special)
			row->line += (uint64_t)(int8_t)table->line_base + both % table->line_range;
	} else if (opcode == LINE_EXTENDED) {
		struct debug_cursor inner = { cursor->unit,
					      cursor_skip(cursor, cursor_leb(cursor)) };

		opcode = cursor_byte(&inner);
		if (opcode == EXTENDED_END_SEQUENCE)
			*row = (struct line_row){ .file = 1,
						  .line = 1,
						  .is_statement = table->starts_as_statement };
		if (opcode == EXTENDED_SET_ADDRESS) {
			row->address = cursor_read(&inner, 'a');
			row->view = 0;
			row->is_live = dwarf_is_code(cursor->unit->dwarf, row->address);
		}
		return false;
	} else if (opcode == LINE_ADVANCE_LINE) {
		row->line += cursor_read(cursor, 's');
	} else if (opcode == LINE_FIXED_ADVANCE_PC) {
		row->address += cursor_read(cursor, '2');
	} else {
		struct debug_cursor counts = { cursor->unit, table->operand_counts + opcode };

		for (uint64_t count = cursor_byte(&counts); count; count--)
			operand = cursor_leb(cursor);
		if (opcode == LINE_ADVANCE_PC)
			advance = operand;
		if (opcode == LINE_SET_FILE)
			row->file = operand;
		if (opcode == LINE_SET_COLUMN)
			row->column = operand;
		row->is_statement ^= opcode == LINE_NEGATE_STATEMENT;
	}
	if (advance)
		row->view = 0;
	row->address += advance * table->quantum;
	return is_special || opcode == LINE_COPY;
}

static void run_program(struct line_search *search, struct line_table *table, struct unit *unit)
{
	struct line_row row = { .file = 1, .line = 1, .is_statement = table->starts_as_statement };
	struct line_start *start = NULL;   /* made by the row before */
	uint64_t last_column = UINT64_MAX; /* of the statement before, if it is in the line */

	while (table->cursor.at < table->end && !search->dwarf->damage) {
		if (!step(table, &row) || !row.is_live)
			continue;

		const struct source_file *file = file_of(unit, row.file);
		uint32_t view = row.view++;
		bool is_repeated = row.column == last_column;

		if (start)
			start->is_marker = view;
		start = NULL;
		search->is_optimised |= !row.is_statement;
		if (!row.is_statement || !file || !file->is_wanted)
			continue;
		last_column = row.line == search->line ? row.column : UINT64_MAX;
		if (row.line < search->line && row.line > search->before)
			search->before = row.line;
		if (row.line > search->line && row.line - 1 < search->after - 1)
			search->after = row.line;
		if (row.line == search->line &&
		    (start = add_start(search, unit, row.address, view))) {
			start->column = (uint32_t)row.column;
			start->is_repeated = is_repeated;
		}
	}
}

/* In each scope, the first statement of the line comes first. */
static int by_scope(const void *left, const void *right)
{
	const struct line_start *a = left, *b = right;

	if (a->site.scope != b->site.scope)
		return compare_numbers(a->site.scope, b->site.scope);
	if (a->rank != b->rank)
		return compare_numbers(a->rank, b->rank);
	if (a->distance != b->distance)
		return compare_numbers(a->distance, b->distance);
	return compare_numbers(a->site.view, b->site.view);
}

/*
 * Each of gcc's markers for one statement is a duplicate of it. Other rows may as well be the
 * rest of one pass, so only the first in a scope is taken.
 */
static void visit_starts(struct line_search *search)
{
	struct line_start *first = search->starts, *end = first + search->count, *next;

	for (next = first; next < end; next++)
		next->rank = next->is_marker && search->is_optimised ? next->column : UINT32_MAX;
	qsort(first, search->count, sizeof(*first), by_scope);
	for (; first < end; first = next) {
		bool takes_all = first->rank != UINT32_MAX, has_more = false;

		for (next = first + 1; next < end && next->site.scope == first->site.scope;
		     next++) {
			if (next->column != first->column)
				continue;
			has_more |= next->distance != first->distance;
			takes_all &= !next->is_repeated;
		}
		first->site.may_miss = has_more && !takes_all && search->is_optimised;
		for (struct line_start *start = first; start < next; start++)
			if (!search->dwarf->refusal && !search->dwarf->damage &&
			    (start == first || (takes_all && start->rank == first->rank &&
						start->distance != start[-1].distance)))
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
	for (uint64_t i = 0; (file = file_of(unit, i)); i++)
		has_file |= file->is_wanted = is_wanted(search, unit, file);
	if (!has_file)
		return;
	search->count = search->is_optimised = false;
	run_program(search, &table, unit);
	if (search->count)
		visit_starts(search);
}

const char *dwarf_find_line(struct dwarf *dwarf, struct word file, uint64_t line,
			    const struct dwarf_search *search)
{
	struct line_search state = { .dwarf = dwarf, .search = search, .line = line };
	struct debug_entry top;

	dwarf_begin(dwarf);
	state.file = tidy(pool_copy(&dwarf->pool, file.start, file.length));
	/* Units of types, and dwz's partial ones, borrow the table of a unit with code. */
	for (size_t i = 0; !dwarf->refusal && unit_next(dwarf, DEBUG_INFO, &i, &top);)
		if (top.at[ATTR_LOW].class || top.at[ATTR_RANGES].class)
			search_unit(&state, top.next.unit);
	free(state.starts);
	if (state.has_site || dwarf->refusal)
		return dwarf_end(dwarf);
	if (!state.before && !state.after)
		dwarf_refuse(dwarf, ENOENT, "no code comes from a source file of that name");
	else
		dwarf_refuse(dwarf, ENOENT,
			     failure("line %" PRIu64 " has no code; try %.0" PRIu64 "%s%.0" PRIu64,
				     line, state.before, state.before && state.after ? " or " : "",
				     state.after));
	return dwarf_end(dwarf);
}
