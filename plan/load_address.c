#include "plan/load_address.h"

#include "find/hazards.h"
#include "locate/library.h"
#include "plan/site_builder.h"
#include "support/strview.h"

/* The words that an entry of the link map starts with, in glibc and musl alike. */
enum { MAP_BIAS, MAP_NAME, MAP_DYNAMIC, MAP_NEXT };

static uint64_t export_named(const struct target *target, const char *name)
{
	struct elf_symbol symbol;

	return library_symbol(&target->elf, SHT_DYNSYM, name, &symbol) ? symbol.value : 0;
}

static void add_links(struct fetch_list *list, const char *first_link, int32_t word)
{
	static const uint8_t words[LINK_FIELDS] = {
		[LINK_BIAS] = MAP_BIAS,
		[LINK_DYNAMIC] = MAP_DYNAMIC,
		[LINK_NAME] = MAP_NAME,
	};

	for (unsigned link = 0; link < LINK_MAP_ENTRIES; link++) {
		struct fetch *fetch;

		for (unsigned field = 0; field < LINK_FIELDS; field++) {
			fetch = fetch_list_add_own(list, first_link);
			for (unsigned i = 0; i < link; i++)
				fetch_dereference(fetch, MAP_NEXT * word);
			fetch_dereference(fetch, words[field] * word);
		}
		/* The last is LINK_NAME. */
		fetch_dereference(fetch, 0);
		fetch->type = (struct fetch_type){ strview_of("string"), true, false };
	}
}

/* Gives the site's list, for the caller to fill; or NULL if there is to be no site. */
static struct fetch_list *add_site(struct site_builder *builder, const struct target *target,
				   uint64_t address)
{
	uint64_t offset;

	if (!address || !elf_code_offset(&target->elf, address, &offset) ||
	    hazard_at(target, offset))
		return NULL;

	struct plan *plan = builder->plan;
	struct fetch_list *list = plan_keep_fetches(plan, (struct fetch_list){ 0 });

	site_builder_add_in(builder, plan->points.items, ROLE_LOAD_ADDRESS, target, offset)
		->fetches = list;
	return list;
}

/* Returns a fetch's text that reads the first of these registers. */
static const char *first_register(struct site_builder *builder, const char *names)
{
	return plan_keep(builder->plan, xasprintf("%%%.*s", (int)strcspn(names, " "), names));
}

/* Returns the first address that runs in a file. An instruction surely starts there. */
static uint64_t first_code(const struct elf *elf, bool is_loader)
{
	uint64_t flags = 0, address = 0;

	elf_dynamic_value(elf, DT_FLAGS_1, &flags);
	if (is_loader || elf->type == ET_EXEC || flags & DF_1_PIE)
		return elf->entry;
	if (elf_dynamic_value(elf, DT_INIT, &address) ||
	    !elf_dynamic_value(elf, DT_INIT_ARRAY, &address))
		return address;
	return got_stored(elf, address);
}

/*
 * Adds the sites that read the link map. glibc's loader calls _dl_allocate_tls_init() once the map
 * is whole, and the handle that dlsym() is given is an entry of it.
 */
static void add_list_readers(struct site_builder *builder, const struct target *target)
{
	uint64_t debug = export_named(target, "_r_debug");
	uint64_t caller = export_named(target, "_dl_allocate_tls_init");
	const char *arguments = abi_of(&target->elf)->c.registers;
	unsigned word = target->elf.word_size;
	struct fetch_list *list;

	/* _r_debug is not read by @+OFFSET, which older kernels add twice. */
	if (debug && (list = add_site(builder, target, caller)))
		add_links(list,
			  plan_keep(builder->plan,
				    xasprintf("%+d(%s)", (int32_t)(debug + word - caller),
					      first_register(builder, target->arch->unwind.names))),
			  (int32_t)word);
	if (*arguments && (list = add_site(builder, target, export_named(target, "dlsym"))))
		add_links(list, first_register(builder, arguments), (int32_t)word);
}

void load_address_add_sites(struct plan *plan)
{
	/* The link map's fetches take some 1,000 bytes of a line. */
	struct site_builder builder = { .plan = plan, .longest_fetches = TRACEFS_MAX_LINE / 2 };
	struct module **modules = &plan->exits.modules;
	struct fetch_list *list;

	for (size_t i = 0; i < plan->file_count; i++)
		modules_add(modules, plan->files[i].target);
	for (size_t i = 0; i < plan->file_count; i++)
		modules_load(*modules, modules_add(modules, plan->files[i].target));
	for (const struct module *module = *modules; module; module = module->next) {
		const struct target *target = module->target;
		const char *name = basename(target->found.home_path);
		bool is_named_so = wordlist_has_prefix_of("ld- libc. libc- libdl", name);
		bool is_loader = is_named_so && export_named(target, "_dl_debug_state");

		/* A process that is running has already passed a file's first code. */
		if (!target->found.pid &&
		    (list = add_site(&builder, target, first_code(&target->elf, is_loader))))
			fetch_list_add_own(list,
					   first_register(&builder, target->arch->unwind.names));
		/* The kernel follows pointers of its own width. */
		if (is_named_so && target->elf.word_size == sizeof(long))
			add_list_readers(&builder, target);
	}
}
