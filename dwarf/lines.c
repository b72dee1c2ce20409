/* Line tables: the names of source files, and the places where a line begins. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "dwarf/functions.h"
#include "support/report.h"

enum { CONTENT_PATH = 1, CONTENT_DIRECTORY = 2 };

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

enum { DIRECTORIES, FILES };
enum { NO_MARKER = INT32_MAX }; /* the rank of a marker is its column */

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
	uint64_t scope, rank; /* these three are its order */
	uint64_t distance;    /* from its function's entry, so that a cold part comes late; and its
				 view */
	struct dwarf_site site;
	uint32_t column;

	bool is_repeated; /* the statement before has the same column, as in a macro */
};

struct line_search {
	struct dwarf *dwarf;
	const struct dwarf_search *search;
	char *file;
	uint64_t line, before, after; /* the last two are the nearest that have code */
	struct debug_list starts;
	bool has_site, is_optimised;
};

/* Before DWARF 5, item 0 is left out and an empty name ends the list. */
static void read_old_names(struct debug_cursor *cursor, struct debug_list *list, uint64_t name,
			   bool are_files)
{
	uint64_t directory = 0;

	for (;;) {
		*(struct source_file *)list_add(cursor->unit->dwarf, list,
						sizeof(struct source_file)) =
			(struct source_file){ name, directory, false };
		name = cursor_read(cursor, 'z');
		if (name + 1 == cursor->at)
			return;
		if (are_files) {
			directory = cursor_leb(cursor);
			cursor_leb(cursor);
			cursor_leb(cursor);
		}
	}
}

static void read_names(struct debug_cursor *cursor, struct debug_list *list)
{
	struct dwarf *dwarf = cursor->unit->dwarf;
	uint64_t field_count = cursor_byte(cursor), fields = cursor->at;

	for (uint64_t i = 0; i < 2 * field_count; i++)
		cursor_leb(cursor);
	for (uint64_t count = cursor_leb(cursor); count && !dwarf->damage; count--) {
		struct debug_cursor format = { cursor->unit, fields };
		struct source_file *file = list_add(dwarf, list, sizeof(*file));

		for (uint64_t i = 0; i < field_count; i++) {
			uint64_t content = cursor_leb(&format), field;

			attribute_read(cursor, cursor_leb(&format), &field);
			if (content == CONTENT_PATH)
				file->name = field;
			if (content == CONTENT_DIRECTORY)
				file->directory = field;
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
	if (!top.classes[ATTR_LOCATION])
		return false;
	table->unit = *unit;
	cursor->unit = &table->unit;
	cursor->at = dwarf_position(unit->file + DEBUG_LINE, top.values[ATTR_LOCATION]);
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
	for (unsigned i = DIRECTORIES; i <= FILES && !unit->files[i].count; i++) {
		if (version >= 5)
			read_names(cursor, &unit->files[i]);
		else
			read_old_names(cursor, &unit->files[i], i ? 0 : top.values[ATTR_DIRECTORY],
				       i);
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

static struct source_file *item_of(const struct debug_list *list, uint64_t number)
{
	return number < list->count ? (struct source_file *)list->items + number : NULL;
}

/* For the caller to free. A file is relative to its directory, and that to directory 0. */
static char *path_of(const struct unit *unit, const struct source_file *file)
{
	char *path = NULL;

	for (uint64_t next = file->directory; file; next = next ? 0 : UINT64_MAX) {
		const char *name = dwarf_string(unit->dwarf, file->name);
		char *rest = path;

		path = format_text(rest ? "%s/%s" : "%s", name && *name ? name : ".", rest);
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
		       ? item_of(&entry->file_unit->files[FILES], entry->values[ATTR_FILE])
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
		bool has_views = entry->classes[ATTR_ENTRY];

		if (entry->depth) {
			contact = entry->tag == TAG_INLINED || entry->tag == TAG_BLOCK
					  ? ranges_contact(entry, site->address)
					  : CONTACT_NONE;
			if (entry->values[ATTR_ENTRY] == site->address)
				contact = site->view < entry->values[ATTR_VIEWS] ? CONTACT_NONE
										 : CONTACT_INSIDE;
			if (!contact || entry->tag == TAG_BLOCK)
				continue;
		}

		const struct source_file *file = declaring_file(entry);
		bool is_in_file = is_wanted(search, entry->file_unit, file);
		uint64_t line = entry->values[ATTR_LINE];
		uint64_t score = is_in_file && line <= search->line ? 2 * line + contact : 0;

		if (has_views && entry->depth ? score && score >= best
					      : contact == CONTACT_INSIDE) {
			best = score;
			site_describe(site, entry);
			site->line = is_in_file ? (uint32_t)search->line : 0;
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
	start = list_add(search->dwarf, &search->starts, sizeof(*start));
	start->site.address = address;
	start->site.view = view;
	start->site.sees_locals = true;
	start->distance = (address - ranges_entry(&function)) << 16 | view;
	start->rank = NO_MARKER;
	find_scope(search, &function, &start->site);
	start->scope = start->site.scope;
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

		const struct source_file *file = item_of(&unit->files[FILES], row.file);
		uint32_t view = row.view++;
		bool is_repeated = row.column == last_column;

		/* gcc marks each statement with a row that has no instruction of its own. */
		if (start && view)
			start->rank = start->column;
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

/*
 * In each scope the line's first statement counts. Each of gcc's markers for that is a duplicate of
 * it. Other rows may as well be the rest of one pass, so only the first is taken.
 */
static void visit_starts(struct line_search *search)
{
	struct line_start *first = search->starts.items, *end = first + search->starts.count, *next;

	list_sort(&search->starts, sizeof(*first));
	for (; first < end; first = next) {
		bool takes_all = first->rank != NO_MARKER && search->is_optimised, has_more = false;

		for (next = first + 1; next < end && next->scope == first->scope; next++) {
			if (next->rank != first->rank)
				continue;
			has_more |= next->site.address != first->site.address;
			takes_all &= !next->is_repeated;
		}
		first->site.may_miss = has_more && !takes_all && search->is_optimised;
		for (struct line_start *start = first; start < next; start++)
			if (!search->dwarf->refusal && !search->dwarf->damage &&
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
	for (uint64_t i = 0; (file = item_of(&unit->files[FILES], i)); i++)
		has_file |= file->is_wanted = is_wanted(search, unit, file);
	if (!has_file)
		return;
	search->starts.count = search->is_optimised = false;
	run_program(search, &table, unit);
	if (search->starts.count)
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
		if (top.classes[ATTR_LOW] || top.classes[ATTR_RANGES])
			search_unit(&state, top.next.unit);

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
