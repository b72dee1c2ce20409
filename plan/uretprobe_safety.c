#include "plan/uretprobe_safety.h"

#include "support/strview.h"

#define UNWINDS "uses C++ exceptions or Rust unwinding"
#define SWITCHES "may switch stacks"

/* What a name says of a file that defines or imports it. A star stands for any ending. */
static const struct risk {
	const char *meaning, *names;
} risks[] = {
	{ UNWINDS, "__gxx_personality* __cxa_throw _Unwind_RaiseException _Unwind_ForcedUnwind "
		   "rust_eh_personality __gnat_personality* __gdc_personality* __objc_personality* "
		   "__gnu_objc_personality* __gccgo_personality*" },
	{ "has a runtime that walks its stacks",
	  "caml_start_program caml_call_gc hs_init stg_returnToSched lua_newstate JNI_OnLoad "
	  "JNI_CreateJavaVM mono_jit_init __morestack" },
	{ "cancels threads",
	  "pthread_cancel pthread_exit pthread_testcancel thrd_exit __pthread_register_cancel* "
	  "_pthread_cleanup_push __gcc_personality*" },
	{ SWITCHES, "swapcontext setcontext makecontext jump_fcontext libucontext_* sigaltstack "
		    "sigstack longjmp _longjmp siglongjmp __longjmp_chk" },
	{ "takes backtraces",
	  "backtrace backtrace_full _Unwind_Backtrace unw_* _ULx86* _ULaarch64*" },
	{ "loads code", "dlopen dlmopen mprotect pkey_mprotect" },
	{ "may find any function by its name", "dlsym dlvsym" },
};

static bool has_name(const struct risk *risk, const char *name)
{
	size_t length = strcspn(name, "@");
	const char *names = risk->names;

	for (struct strview word; (word = strview_next_word(&names)).length;) {
		bool is_prefix = word.start[word.length - 1] == '*';

		if ((is_prefix || word.length == length) &&
		    strncmp(name, word.start, word.length - is_prefix) == 0)
			return true;
	}
	return false;
}

/* `first` is the index of the earliest row that any name has matched. */
static void note_name(const char *name, size_t *first)
{
	for (size_t i = 0; i < *first && !has_prefix(name, "_Z"); i++)
		if (has_name(&risks[i], name))
			*first = i;
}

static void note_definition(const struct target_symbol *symbol, void *first)
{
	note_name(symbol->raw.name, first);
}

/* C++ that neither throws nor catches is still unwound by what it calls. _ZGV is vector math. */
static bool is_throwing_import(const char *name, void *first)
{
	note_name(name, first);
	return has_prefix(name, "_Z") && !has_prefix(name, "_ZGV");
}

static const char *risk_in_names(const struct target *target)
{
	struct elf_section table;
	size_t first = COUNT_OF(risks);

	if (target->go.is_go)
		return "has Go's runtime";
	if (target_imports(target, is_throwing_import, &first))
		return UNWINDS;
	if (target_each_symbol(target, note_definition, &first))
		return "has a damaged symbol table";
	if (first < COUNT_OF(risks))
		return risks[first].meaning;
	return elf_section_named(&target->elf, ".gcc_except_table", &table) ? UNWINDS : NULL;
}

struct code_sweep {
	struct module *module;
	uint64_t allowance; /* crafted sections may all overlap */
};

static bool may_switch_stacks(struct code_sweep *sweep, struct span code, uint64_t address)
{
	const struct target *target = sweep->module->target;
	struct regstate regstate = { 0 };

	if (code.size > sweep->allowance)
		return true;
	sweep->allowance -= code.size;
	while (code.size) {
		struct instruction next;

		target->arch->decoder->decode(&next, &target->elf, code, address, &regstate);
		if (next.loads_stack_pointer &&
		    !codemap_leaves_frame(module_map(sweep->module), address, next.length))
			return true;
		code = span_from(code, next.length);
		address += next.length;
	}
	return false;
}

/*
 * Searches the code, since a hand-written stack switch has no name, and nor has a stripped static
 * longjmp().
 */
static const char *risk_in_code(struct module *module)
{
	const struct elf *elf = &module->target->elf;
	struct code_sweep sweep = { module, elf->file.size };
	struct elf_section section;

	for (uint32_t i = 0; elf_section(elf, i, &section); i++)
		if (section.flags & SHF_EXECINSTR &&
		    may_switch_stacks(&sweep, section.contents, section.address))
			return SWITCHES;
	for (uint32_t i = 0; !elf->section_count && i < elf->load_count; i++) {
		const struct elf_load *load = &elf->loads[i];

		if (load->is_code &&
		    may_switch_stacks(&sweep, elf_bytes_at(elf, load->address), load->address))
			return SWITCHES;
	}
	return NULL;
}

static char *blame(const struct module *program, const struct module *module, const char *risk)
{
	if (module == program)
		return xasprintf("the program %s", risk);
	return xasprintf("its library %s %s", basename(module->target->found.path), risk);
}

/* libc itself is not searched: it has every risk, and a program's imports tell which are used. */
char *uretprobe_safety_of_program(struct module *program)
{
	const char *risk;

	if (target_is_library(program->target))
		return xasprintf("any program may load the file");
	if ((risk = risk_in_names(program->target)))
		return blame(program, program, risk);
	modules_load(program, program);
	for (struct module *module = program; module; module = module->next) {
		if (module_is_libc(module))
			continue;
		if (!modules_have_needs_of(program, module))
			return blame(program, module, "needs a library that was not found");
		if (module != program && (risk = risk_in_names(module->target)))
			return blame(program, module, risk);
	}
	for (struct module *module = program; module; module = module->next)
		if (!module_is_libc(module) && (risk = risk_in_code(module)))
			return blame(program, module, risk);
	return NULL;
}
