#include "plan/signs.h"

#include "locate/library.h"
#include "support/prefix.h"
#include "support/wordlist.h"

/* The gravest first. From SIGN_JUMPS on, harm is possible but not usual. */
enum sign {
	SIGN_EXCEPTIONS,
	SIGN_RUNTIME,
	SIGN_CANCELS,
	SIGN_SWITCHES,
	SIGN_JUMPS,
	SIGN_BACKTRACE,
	SIGN_CLEANUPS,
	SIGN_LOADS,
	SIGN_NONE,
};

/* Two strings for each: what it says of a file, and its names, with a star for any ending. */
static const char signs[] =
	/* SIGN_EXCEPTIONS */
	"uses C++ exceptions or Rust unwinding\0"
	"__gxx_personality* __cxa_throw rust_eh_personality __gnat_personality* "
	"__gdc_personality* __objc_personality* __gnu_objc_personality* __gccgo_personality*\0"
	/* SIGN_RUNTIME */
	"has a runtime that walks its stacks\0"
	"caml_start_program caml_call_gc hs_init stg_returnToSched lua_newstate JNI_OnLoad "
	"JNI_CreateJavaVM mono_jit_init __morestack\0"
	/* SIGN_CANCELS */
	"cancels threads\0"
	"pthread_cancel pthread_exit pthread_testcancel thrd_exit __pthread_register_cancel* "
	"_pthread_cleanup_push\0"
	/* SIGN_SWITCHES */
	"switches stacks\0"
	"swapcontext setcontext makecontext jump_fcontext libucontext_*\0"
	/* SIGN_JUMPS */
	"may switch stacks\0"
	"longjmp _longjmp siglongjmp __longjmp_chk\0"
	/* SIGN_BACKTRACE */
	"takes backtraces\0"
	"backtrace backtrace_full _Unwind_Backtrace unw_* _ULx86* _ULaarch64*\0"
	/* SIGN_CLEANUPS */
	"has cleanups for unwinding\0"
	"__gcc_personality* gnu_get_libc_version\0"
	/* SIGN_LOADS */
	"loads code that may unwind\0"
	"dlopen dlmopen dlsym dlvsym";

static const char *describe(enum sign sign)
{
	const char *text = signs;

	for (unsigned i = 0; i < 2 * sign; i++)
		text += strlen(text) + 1;
	return text;
}

/* A bit for each sign. */
static void note_name(const char *name, unsigned *found)
{
	size_t length = strcspn(name, "@");
	const char *names = signs;

	/* Most names of a large file are mangled, and none of the above is. */
	for (enum sign sign = 0; sign < SIGN_NONE && name[1] != 'Z'; sign++, names++) {
		names += strlen(names) + 1;
		for (struct word word; (word = word_next(&names)).length;) {
			bool is_prefix = word.start[word.length - 1] == '*';

			if (*word.start == *name && (is_prefix || word.length == length) &&
			    strncmp(name, word.start, word.length - is_prefix) == 0)
				*found |= 1U << sign;
		}
	}
}

static void note_definition(const struct target_symbol *symbol, void *found)
{
	note_name(symbol->raw.name, found);
}

/* C++ that neither throws nor catches is still unwound by what it calls. _ZGV is vector math. */
static bool is_throwing_import(const char *name, void *found)
{
	if (*name)
		note_name(name, found);
	return wordlist_has_prefix_of("_Z _Unwind_RaiseException", name) &&
	       !has_prefix(name, "_ZGV");
}

static enum sign sign_in_names(const struct target *target)
{
	struct elf_section table;
	unsigned found = 1U << SIGN_NONE | (unsigned)target->go.is_go << SIGN_RUNTIME;

	if (target_imports(target, is_throwing_import, &found))
		return SIGN_EXCEPTIONS;
	(void)target_each_symbol(target, note_definition, &found);
	if (!(found >> SIGN_CLEANUPS & 1) &&
	    elf_section_named(&target->elf, ".gcc_except_table", &table))
		return SIGN_EXCEPTIONS;
	return (enum sign)__builtin_ctz(found);
}

struct stack_load {
	const struct arch *arch;
	enum sign sign;
};

/* Compilers load the stack pointer too, but only while another register holds the frame. */
static void excuse_by_frame(const struct eh_frame *frame, void *context)
{
	struct stack_load *load = context;

	if (frame->rule.base != load->arch->entry_frame.base)
		load->sign = SIGN_JUMPS;
}

struct code_sweep {
	struct module *module;
	enum sign gravest;
	uint64_t allowance;
};

static void sweep_code(struct code_sweep *sweep, struct span code, uint64_t address)
{
	const struct target *target = sweep->module->target;
	struct trail trail = { 0 };

	if (code.size > sweep->allowance)
		return;
	sweep->allowance -= code.size;
	while (code.size && sweep->gravest > SIGN_SWITCHES) {
		struct instruction next;

		target->arch->decoder->decode(&next, &target->elf, code, address, &trail);
		if (next.loads_stack_pointer) {
			struct stack_load load = { target->arch, SIGN_SWITCHES };

			codemap_each_row(module_map(sweep->module), address, address + 1,
					 excuse_by_frame, &load);
			sweep->gravest = load.sign;
		}
		code = span_from(code, next.length);
		address += next.length;
	}
}

/* A hand-written switch has no name to know it by. */
static enum sign sign_in(struct module *module)
{
	const struct elf *elf = &module->target->elf;
	struct code_sweep sweep = { module, sign_in_names(module->target), elf->file.size };
	struct elf_section section;

	if (!module->target->arch->decoder)
		return sweep.gravest;
	for (uint32_t i = 0; sweep.gravest > SIGN_SWITCHES && elf_section(elf, i, &section); i++)
		if (section.flags & SHF_EXECINSTR)
			sweep_code(&sweep, section.contents, section.address);
	for (uint32_t i = 0; !elf->section_count && i < elf->load_count; i++) {
		const struct elf_load *load = &elf->loads[i];

		if (load->is_code)
			sweep_code(&sweep, elf_bytes_at(elf, load->address), load->address);
	}
	return sweep.gravest;
}

const char *signs_of_harm(const struct target *target)
{
	struct module *module = NULL;
	enum sign sign = sign_in(modules_add(&module, target));

	modules_close(module);
	return sign < SIGN_JUMPS ? describe(sign) : NULL;
}

/* They offer all of this to every program, whose imports tell whether it is used. */
static bool is_libc(const struct target *library)
{
	const char *name = basename(library->found.path);

	return library_name_fits("libc", name) ||
	       wordlist_has_prefix_of("libc- libpthread ld-", name);
}

const char *signs_of_risk(struct module *first, struct module *own)
{
	enum sign sign = sign_in(own);

	if (sign != SIGN_NONE)
		return describe(sign);
	modules_load(first, own);
	for (struct module *module = first; module; module = module->next)
		if (module != own && !is_libc(module->target) && sign_in(module) < SIGN_JUMPS)
			return "needs a library that unwinds or switches stacks";
	return NULL;
}
