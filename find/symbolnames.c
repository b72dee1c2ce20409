#include "find/symbolnames.h"

#include <string.h>

#include "support/memory.h"
#include "support/strview.h"

/* GCC, LLVM's basic-block sections and BOLT add these suffixes. A number may follow. */
static const char *const fragment_suffixes[] = { ".cold", ".__part", ".eh", ".warm" };

bool name_is_fragment(const char *symbol)
{
	const char *last = strrchr(symbol, '.'), *end;

	if (!last)
		return false;
	end = last[1 + strspn(last + 1, "0123456789")] ? last + strlen(last) : last;
	for (size_t i = 0; i < COUNT_OF(fragment_suffixes); i++) {
		size_t length = strlen(fragment_suffixes[i]);

		if ((size_t)(end - symbol) > length &&
		    !memcmp(end - length, fragment_suffixes[i], length))
			return true;
	}
	return false;
}

bool name_is_split_off(const char *symbol)
{
	return name_is_fragment(symbol) || strstr(symbol, ".part.");
}

/* GCC and LLVM add these suffixes to clones. A number may follow. */
#define RESHAPING_SUFFIXES ".constprop .isra .specialized .argprom .argelim"
#define CLONE_SUFFIXES RESHAPING_SUFFIXES " .lto_priv .llvm .cfi .__uniq"

/* Returns the length of one of the suffixes at the start of the text, with its number; or 0. */
static size_t suffix_length(const char *text, const char *suffixes)
{
	size_t length = 1 + strcspn(text + 1, ".");

	if (!wordlist_has(suffixes, (struct strview){ text, length }))
		return 0;

	size_t digits = text[length] ? strspn(text + length + 1, "0123456789") : 0;

	return length + (digits ? 1 + digits : 0);
}

static bool drop_type_arguments(const char *symbol, char *origin)
{
	size_t depth = 0;

	/* The compiler's own functions are named after types, such as type:.eq.[2]string. */
	if (!strchr(symbol, '[') || wordlist_has_prefix_of("type: type.", symbol))
		return false;
	for (; *symbol; symbol++) {
		depth += *symbol == '[';
		if (!depth)
			*origin++ = *symbol;
		depth -= depth && *symbol == ']';
	}
	*origin = '\0';
	return true;
}

bool name_origin(const char *symbol, bool is_go, char *origin)
{
	const char *first = NULL;

	if (is_go && drop_type_arguments(symbol, origin))
		return true;
	for (const char *at = strchrnul(symbol, '.'); *at;) {
		size_t length = suffix_length(at, CLONE_SUFFIXES);

		first = !length ? NULL : first ? first : at;
		at += length;
		if (!length || (*at && *at != '.')) {
			first = NULL;
			at = strchrnul(at + 1, '.');
		}
	}
	if (!first || first == symbol)
		return false;
	memcpy(origin, symbol, (size_t)(first - symbol));
	origin[first - symbol] = '\0';
	return true;
}

static bool has_suffix_among(const char *symbol, const char *suffixes)
{
	for (const char *at = symbol; (at = strchr(at, '.')); at++)
		if (suffix_length(at, suffixes))
			return true;
	return false;
}

const char *name_argument_doubt(const char *symbol, bool is_go)
{
	if (is_go)
		return strstr(symbol, "[go.shape.") || strstr(symbol, "[...]")
			       ? "Go gives a generic function a hidden argument"
			       : NULL;
	if (name_is_ocaml(symbol) || has_prefix(symbol, "Builtins_"))
		return "its calling convention is not C's";
	return has_suffix_among(symbol, RESHAPING_SUFFIXES " .part")
		       ? "the compiler may have changed the parameters of this clone"
		       : NULL;
}

bool name_may_lack_result(const char *symbol)
{
	return has_suffix_among(symbol, ".isra .part .argelim");
}

bool name_is_stub(const char *symbol, size_t length)
{
	return (length > strlen("$plt") && !memcmp(symbol + length - 4, "$plt", 4)) ||
	       (length > strlen("$pltgot") && !memcmp(symbol + length - 7, "$pltgot", 7));
}

bool name_is_ocaml(const char *symbol)
{
	/* OCaml's compiler and assembly add these to the functions of modules. The rest is C. */
	const char *stems =
		"_apply _curry _tuplify _send _program _start_program _call_gc _c_call "
		"_alloc1 _alloc2 _alloc3 _allocN _raise_exn _callback_asm _callback2_asm "
		"_callback3_asm _call_realloc_stack _perform _reperform _resume _runstack";

	if (!has_prefix(symbol, "caml"))
		return false;
	symbol += strlen("caml");
	return wordlist_has_prefix_of(stems, symbol) ||
	       (*symbol >= 'A' && *symbol <= 'Z' && strpbrk(symbol, "_.$"));
}

const char *name_shown(const char *symbol, unsigned cost_per_byte, struct demangled *buffer)
{
	enum demangle_status status =
		demangle_within(symbol, DEMANGLE_FULL, cost_per_byte * strlen(symbol), buffer);

	return status == DEMANGLE_OK ? buffer->text : symbol;
}
