#include "locate/allocator.h"

#include <stdlib.h>

#include "locate/library.h"
#include "locate/program.h"
#include "support/hashtable.h"
#include "support/report.h"

/* Returns the file's word size if that table of it defines malloc(), and else 0. */
static unsigned defines_malloc(const char *path, uint32_t table)
{
	struct mapped_elf file;
	struct elf_symbol symbol;
	unsigned word_size =
		library_map(&file, path) && library_symbol(&file.elf, table, "malloc", &symbol)
			? file.elf.word_size
			: 0;

	file_unmap(&file.file);
	return word_size;
}

/* The paths are a program and its libraries, in the loader's order. Returns `count` for none. */
static size_t find_among(const char *const *paths, size_t count, unsigned *word_size)
{
	for (size_t i = 0; i < count; i++)
		if ((*word_size = defines_malloc(paths[i], SHT_DYNSYM)))
			return i;
	return count && (*word_size = defines_malloc(*paths, SHT_SYMTAB)) ? 0 : count;
}

static size_t find_in_order(const struct load_order *order, unsigned *word_size)
{
	const char **paths = xcalloc(order->count, sizeof(*paths));

	for (size_t i = 0; i < order->count; i++)
		paths[i] = order->items[i].path;

	size_t index = find_among(paths, order->count, word_size);

	free(paths);
	return index;
}

const char *allocator_of_program(const struct load_order *order)
{
	size_t index = find_in_order(order, &(unsigned){ 0 });

	return index < order->count ? order->items[index].path : NULL;
}

/* One run has one architecture, which is that of the first. */
static void add(struct allocators *allocators, const char *name, unsigned word_size,
		bool is_library)
{
	AUTOFREE char *known = xasprintf(",%s,", allocators->files ? allocators->files : "");
	AUTOFREE char *item = xasprintf(",%s,", name);

	if (strstr(known, item) || (allocators->files && word_size != allocators->word_size))
		return;
	text_extend(&allocators->files, ",", name);
	allocators->word_size = word_size;
	allocators->are_libraries &= is_library;
}

static const char *add_of_command(struct allocators *allocators, char *const *command)
{
	struct load_order order;
	unsigned word_size = 0;
	const char *err = program_list(&order, command);
	size_t index = err ? 0 : find_in_order(&order, &word_size);

	if (!err && !order.count)
		err = failure("%s: is not a program that can be found and read", *command);
	else if (!err && index < order.count)
		add(allocators, order.items[index].path, word_size, index > 0);
	loader_free(&order);
	return err;
}

/* The file goes by its name, which then means each process's own copy. */
static void add_of_process(struct allocators *allocators, pid_t pid)
{
	struct file_list files;
	unsigned word_size = 0;

	file_list_beside(&files, &(struct found_file){ .pid = pid });

	const char **paths = xcalloc(files.count, sizeof(*paths));

	for (size_t i = 0; i < files.count; i++)
		paths[i] = files.items[i].path;

	size_t index = find_among(paths, files.count, &word_size);

	if (index < files.count)
		add(allocators, files.items[index].name, word_size, index > 0);
	free(paths);
	file_list_free(&files);
}

/* A server may have hundreds of processes, so one speaks for all that run its program. */
static const char *add_of_processes(struct allocators *allocators, const struct chosen *chosen)
{
	struct pid_list family = pids_with_descendants(&chosen->pids);
	struct number_table programs = { 0 };
	const char *err = NULL;

	for (size_t i = 0; !err && i < family.count; i++) {
		AUTOFREE char *path = xasprintf("/proc/%d/exe", (int)family.items[i]);
		struct file_identity program = file_identity(path);
		struct process process;

		if (program.inode && number_table_get(&programs, program.inode, program.device))
			continue;
		number_table_set(&programs, program.inode, program.device, &programs);
		err = process_open(&process, family.items[i]);
		process_close(&process);
		if (!err)
			add_of_process(allocators, family.items[i]);
		else if (i >= chosen->pids.count || chosen_has_gone(chosen, i))
			err = NULL;
	}
	free(programs.slots);
	free(family.items);
	return err;
}

const char *allocators_find(struct allocators *allocators, const struct file_scope *scope)
{
	*allocators = (struct allocators){ .are_libraries = true };
	if (scope->command)
		return add_of_command(allocators, scope->command);
	if (scope->chosen.pids.count)
		return add_of_processes(allocators, &scope->chosen);
	/* A cgroup that is empty yet. */
	add(allocators, "libc", sizeof(long), true);
	return NULL;
}
