#include "locate/invocation.h"

#include <stdlib.h>

#include "locate/library.h"
#include "support/report.h"
#include "support/strview.h"

enum loader_kind { NO_LOADER, GLIBC_LOADER, MUSL_LOADER };

static enum loader_kind kind_of(const char *path)
{
	enum loader_kind kind = NO_LOADER;
	struct elf_segment interpreter;
	struct elf_symbol symbol;
	struct mapped_elf mapped;

	if (library_map(&mapped, path) &&
	    !elf_segment_of_type(&mapped.elf, PT_INTERP, &interpreter)) {
		if (library_symbol(&mapped.elf, SHT_DYNSYM, "_rtld_global", &symbol))
			kind = GLIBC_LOADER;
		else if (library_symbol(&mapped.elf, SHT_DYNSYM, "__dls3", &symbol))
			kind = MUSL_LOADER;
	}
	file_unmap(&mapped.file);
	return kind;
}

bool invocation_is_loader(const char *path)
{
	return kind_of(path) != NO_LOADER;
}

/* Takes `name` and its value off the words, if that is the next option. */
static bool take_option(char *const **words, const char *name, const char **value)
{
	if (strcmp(**words, name) != 0 || !(*words)[1])
		return false;
	*value = (*words)[1];
	*words += 2;
	return true;
}

static bool take_flag(char *const **words, const char *names)
{
	bool is_next = wordlist_has(names, strview_of(**words));

	*words += is_next;
	return is_next;
}

static bool take_glibc_option(char *const **words, struct loader_settings *settings)
{
	const char *unused;

	if (take_flag(words, "--inhibit-cache")) {
		settings->inhibits_cache = true;
		return true;
	}
	return take_flag(words, "--list --verify") || take_option(words, "--argv0", &unused) ||
	       take_option(words, "--library-path", &settings->library_path) ||
	       take_option(words, "--preload", &settings->later_preload) ||
	       take_option(words, "--audit", &settings->audit) ||
	       take_option(words, "--inhibit-rpath", &settings->inhibit_rpath) ||
	       take_option(words, "--glibc-hwcaps-prepend", &settings->hwcaps_prepend) ||
	       take_option(words, "--glibc-hwcaps-mask", &settings->hwcaps_mask);
}

/* musl also takes NAME=VALUE. */
static bool take_joinable(char *const **words, const char *name, const char **value)
{
	if (!has_prefix(**words, name) || (**words)[strlen(name)] != '=')
		return take_option(words, name, value);
	*value = *(*words)++ + strlen(name) + 1;
	return true;
}

static bool take_musl_option(char *const **words, struct loader_settings *settings)
{
	const char *unused;

	return take_flag(words, "--list") || take_joinable(words, "--argv0", &unused) ||
	       take_joinable(words, "--library-path", &settings->library_path) ||
	       take_joinable(words, "--preload", &settings->preload);
}

static bool is_static(const char *path)
{
	struct elf_segment interpreter;
	struct mapped_elf mapped;
	uint64_t name;
	bool needs_nothing = library_map(&mapped, path) &&
			     !elf_segment_of_type(&mapped.elf, PT_INTERP, &interpreter) &&
			     !elf_dynamic_value(&mapped.elf, DT_NEEDED, &name);

	file_unmap(&mapped.file);
	return needs_nothing;
}

const char *invocation_list(struct load_order *order, const char *path, char *const *words,
			    struct loader_settings settings)
{
	static const char final_options[] = "--help --version --list-tunables --list-diagnostics";
	struct loader_settings direct = settings;
	bool is_musl = kind_of(path) == MUSL_LOADER;

	*order = (struct load_order){ 0 };
	settings.loader = path;
	settings.loader_name = *words++;
	while (*words && has_prefix(*words, "--") && !take_flag(&words, "--")) {
		if (wordlist_has(final_options, strview_of(*words)))
			return loader_list(order, path, direct);
		if (!(is_musl ? take_musl_option : take_glibc_option)(&words, &settings))
			return failure(
				"%s: its option %s is not known, and so neither are the files "
				"that it loads; give FILE as a path",
				settings.loader_name, *words);
	}
	if (!*words)
		return loader_list(order, path, direct);
	if (!is_musl && !strchr(*words, '/'))
		return failure(
			"%s: seeks %s as a library, so the files that it loads are not known; "
			"give the program or FILE as a path",
			settings.loader_name, *words);
	settings.program_name = *words;

	char *program = file_absolute_path(*words);
	/* glibc's loader hands a static program to the kernel. */
	const char *err = program ? loader_list(order, program,
						!is_musl && is_static(program) ? direct : settings)
				  : NULL;

	free(program);
	return err;
}
