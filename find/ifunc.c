#include "find/ifunc.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>
#include <wchar.h>

#include "find/got.h"
#include "locate/library.h"
#include "locate/process.h"
#include "support/memory.h"

#define NEEDS_PROCESS \
	"an IFUNC, chosen when a program starts; give -p PID of one that maps this file"
#define NOT_BOUND "an IFUNC that the process has not bound; try again once it has called it"
#define NOT_BOUND_HERE \
	"an IFUNC that uprobe itself does not use; give -p PID of a program that does"
#define NO_ACCESS "an IFUNC, and the process's memory cannot be read; use sudo"
#define IN_VDSO "an IFUNC that chose the kernel's vDSO, which cannot be probed"
#define ELSEWHERE "an IFUNC that chose code in another file; probe that one"

/* dlvsym() is absent from a static build, from musl, and from libc.so before glibc 2.34. */
/* NOLINTNEXTLINE(readability-redundant-declaration): this one is weak */
extern void *dlvsym(void *handle, const char *name, const char *version) __attribute__((weak));

/*
 * Without dlvsym(), only GOT slots tell what was chosen. glibc has a slot for each IFUNC that it
 * calls itself. Naming the other common ones here makes the loader fill slots of ours.
 */
#if defined(__GLIBC__) && __GLIBC__ == 2 && __GLIBC_MINOR__ < 34
__attribute__((used)) static void (*imports[])(void) = {
	(void (*)(void))gettimeofday, (void (*)(void))strncat, (void (*)(void))strstr,
	(void (*)(void))memcpy,       (void (*)(void))memmove, (void (*)(void))memset,
	(void (*)(void))time,         (void (*)(void))wcsncmp, (void (*)(void))wcsrchr,
};
#endif

struct slot_search {
	const struct elf *elf;
	const struct arch *arch;
	struct function *functions, *end;
	size_t unresolved;
	struct elf_symbol *exports; /* the dynamic symbols of the unresolved */
	size_t export_count;
	const struct mapping *target;
	int memory;

	/* The file whose slots are being read. */
	bool is_target;
	uint64_t bias;

	struct process process;
	struct elf_symbols symbols; /* of that file */
};

static uint64_t code_address(const struct slot_search *search, uint64_t value)
{
	return value & ~(uint64_t)search->arch->has_thumb_bit;
}

static void collect_exports(struct slot_search *search)
{
	struct elf_symbol symbol;

	if (elf_symbols_open(&search->symbols, search->elf, SHT_DYNSYM))
		return;
	for (size_t i = 0; i < search->symbols.count; i++) {
		if (!elf_symbol(&search->symbols, i, &symbol) || symbol.type != STT_GNU_IFUNC ||
		    symbol.section == SHN_UNDEF)
			continue;
		*(struct elf_symbol *)array_add(&search->exports, &search->export_count,
						sizeof(symbol)) = symbol;
	}
}

/* The resolver that a reference binds to, or 0. Another version of a name is another function. */
static uint64_t resolver_named(const struct slot_search *search, uint32_t symbol_index)
{
	struct elf_symbol wanted;

	if (!elf_symbol(&search->symbols, symbol_index, &wanted))
		return 0;
	for (size_t i = 0; i < search->export_count; i++) {
		const struct elf_symbol *export = &search->exports[i];

		if (!strcmp(export->name, wanted.name) &&
		    !strcmp(export->version ? export->version : "",
			    wanted.version ? wanted.version : ""))
			return export->value;
	}
	return 0;
}

/* What the process holds in a slot; 0 while that is still the file's word, or a lazy stub. */
static uint64_t read_slot(const struct slot_search *search, uint64_t address)
{
	const struct elf *elf = search->symbols.elf;
	uint64_t stored = got_stored(elf, address);
	uint64_t value = process_word(search->memory, elf, address + search->bias);

	return value == stored || value == stored + search->bias ? 0 : value;
}

/* A slot bound by name may hold an interposed function, so only the target's own code counts. */
static void learn(struct slot_search *search, uint64_t resolver, uint64_t value, bool is_by_name)
{
	uint64_t code = code_address(search, value), address;
	const struct mapping *mapping = process_mapping_at(&search->process, code);

	if (!mapping || mapping->is_moved)
		return;
	resolver = code_address(search, resolver);

	uint64_t offset = code - mapping->start + mapping->offset;
	bool is_ours = mapping_shares_file(mapping, search->target) &&
		       elf_code_address(search->elf, offset, &address);

	for (struct function *function = search->functions; function < search->end; function++) {
		if (!function->is_resolver || function->address != resolver)
			continue;
		if (is_ours) {
			function->address = address;
			function->offset = offset;
			function->size = 0;
			function->hazard = NULL;
			function->is_thumb = code != value;
			function->is_resolver = false;
			function->is_implementation = true;
			search->unresolved--;
		} else if (!strcmp(mapping->name, "[vdso]")) {
			function->hazard = IN_VDSO;
		} else if (!is_by_name) {
			function->hazard = ELSEWHERE;
		}
	}
}

static bool visit_relocation(const struct elf_relocation *relocation, void *context)
{
	struct slot_search *search = context;
	const struct relocation_types *types = &search->arch->relocations;
	uint32_t type = relocation->type;
	uint64_t resolver = 0;

	if (type == types->irelative && search->is_target)
		resolver = relocation->addend;
	else if (type == types->jump_slot ||
		 ((type == types->global_data || type == types->absolute) && !relocation->addend))
		resolver = resolver_named(search, relocation->symbol);
	if (resolver)
		learn(search, resolver, read_slot(search, relocation->address),
		      type != types->irelative);
	return search->unresolved > 0;
}

static void read_slots(struct slot_search *search, const struct elf *elf,
		       const struct mapping *mapping)
{
	if (mapping->is_moved || elf->machine != search->elf->machine ||
	    elf_symbols_open(&search->symbols, elf, SHT_DYNSYM))
		return;
	search->is_target = elf == search->elf;
	for (const struct elf_load *load = elf->loads; load < elf->loads + elf->load_count;
	     load++) {
		if (!load->is_code || load->offset + load->size <= mapping->offset)
			continue;
		search->bias = mapping->start - mapping->offset + load->offset - load->address;
		elf_each_relocation(elf, visit_relocation, search);
		return;
	}
}

static void read_slots_of_importer(struct slot_search *search, const struct mapping *mapping)
{
	char *path = process_path_to(&search->process, mapping);
	struct mapped_elf importer;

	if (!path)
		return;
	if (library_map(&importer, path))
		read_slots(search, &importer.elf, mapping);
	file_unmap(&importer.file);
	free(path);
}

/* The target is loaded in this process, so our loader will bind any of its names for us. */
static void ask_own_loader(struct slot_search *search)
{
	for (size_t i = 0; dlvsym && search->unresolved && i < search->export_count; i++) {
		const struct elf_symbol *export = &search->exports[i];

		if (export->version)
			learn(search, export->value,
			      (uintptr_t)dlvsym(RTLD_NEXT, export->name, export->version), true);
	}
}

/* Gives each unresolved IFUNC this hazard, and counts them. */
static void blame(struct slot_search *search, const char *hazard)
{
	search->unresolved = 0;
	for (struct function *function = search->functions; function < search->end; function++) {
		if (function->is_resolver) {
			function->hazard = hazard;
			search->unresolved++;
		}
	}
}

static void read_process(struct slot_search *search)
{
	const struct process *process = &search->process;

	search->memory = process_open_memory(process);
	if (search->memory < 0) {
		blame(search, NO_ACCESS);
		return;
	}
	blame(search, process->pid ? NOT_BOUND : NOT_BOUND_HERE);
	collect_exports(search);
	read_slots(search, search->elf, search->target);
	if (!process->pid)
		ask_own_loader(search);
	for (size_t i = 0; i < process->count && search->unresolved && search->export_count; i++)
		if (process->mappings[i].inode && &process->mappings[i] != search->target)
			read_slots_of_importer(search, &process->mappings[i]);
	free(search->exports);
	close(search->memory);
}

/* An archive has a mapping for each member. */
static const struct mapping *mapping_of_target(const struct process *process,
					       const struct target *target)
{
	const struct mapping *first = process_mapping_of(process, target->found.path);

	if (!first)
		return NULL;
	for (const struct mapping *at = first; at < process->mappings + process->count; at++)
		if (mapping_shares_file(at, first) && at->offset >= target->elf.base &&
		    at->offset < target->elf.file.size)
			return at;
	return NULL;
}

void ifunc_resolve(const struct target *target, struct function *functions, size_t count)
{
	struct slot_search search = { .elf = &target->elf,
				      .arch = target->arch,
				      .functions = functions,
				      .end = functions + count };

	blame(&search, NEEDS_PROCESS);
	/* If no process is known to map the file, pid 0 tries our own. */
	if (target->arch->relocations.irelative &&
	    !process_open(&search.process, target->found.pid))
		search.target = mapping_of_target(&search.process, target);
	if (search.target)
		read_process(&search);
	process_close(&search.process);
}
