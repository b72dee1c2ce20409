#include "find/function.h"

#include <elf.h>
#include <string.h>

const char *function_version_mark(const struct function *function)
{
	return !function->version ? "" : function->is_default_version ? "@@" : "@";
}

char *function_title(const struct function *function)
{
	if (!function->version)
		return xstrdup(function->name);
	return xasprintf("%s%s%s", function->name, function_version_mark(function),
			 function->version);
}

void function_add_title(struct name_list *list, const struct function *function)
{
	name_list_add(list, "%s%s%s", function->name, function_version_mark(function),
		      function->version ? function->version : "");
}

int function_compare_versions(const struct function *a, const struct function *b)
{
	if (!a->version || !b->version)
		return !!a->version - !!b->version;
	if (a->is_default_version != b->is_default_version)
		return b->is_default_version - a->is_default_version;
	return strcmp(a->version, b->version);
}

int function_compare_names(const struct function *a, const struct function *b)
{
	int order = strcmp(a->name, b->name);

	if (!order || (!a->version && !b->version))
		return order ? order : function_compare_versions(a, b);

	/* Where one name ends first, its version mark is compared next. */
	size_t same = 0;

	while (a->name[same] == b->name[same])
		same++;
	if (!a->name[same] && a->version)
		return '@' <= (unsigned char)b->name[same] ? -1 : 1;
	if (!b->name[same] && b->version)
		return '@' <= (unsigned char)a->name[same] ? 1 : -1;
	return order;
}

bool function_is_better_known(const struct function *a, const struct function *b)
{
	size_t a_underscores = strspn(a->name, "_"), b_underscores = strspn(b->name, "_");
	size_t a_length = strlen(a->name), b_length = strlen(b->name);

	if (a->is_exact != b->is_exact)
		return a->is_exact;
	if (a->is_default_version != b->is_default_version)
		return a->is_default_version;
	if ((a->binding == STB_LOCAL) != (b->binding == STB_LOCAL))
		return b->binding == STB_LOCAL;
	if (a_underscores != b_underscores)
		return a_underscores < b_underscores;
	if (a->binding != b->binding)
		return a->binding == STB_GLOBAL;
	return a_length != b_length ? a_length < b_length : function_compare_names(a, b) < 0;
}
