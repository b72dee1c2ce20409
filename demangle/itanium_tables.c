/* The codes of the Itanium C++ ABI, and all the words that stand for them. */
#include <stdlib.h>

#include "demangle/itanium.h"
#include "demangle/schemes.h"

static const char *const formats[NODE_KINDS] = {
#define KIND(name, format) [NODE_##name] = (format),
#include "demangle/itanium_kinds.def"
#undef KIND
};

#define LETTER(c) [(c) - 'a']

static const struct builtin builtins[26] = {
	LETTER('a') = { "signed char", NODE_TYPED_LITERAL, "" },
	LETTER('b') = { "bool", NODE_TRUE, "" },
	LETTER('c') = { "char", NODE_TYPED_LITERAL, "" },
	LETTER('d') = { "double", NODE_FLOAT_BITS, "" },
	LETTER('e') = { "long double", NODE_FLOAT_BITS, "" },
	LETTER('f') = { "float", NODE_FLOAT_BITS, "" },
	LETTER('g') = { "__float128", NODE_FLOAT_BITS, "" },
	LETTER('h') = { "unsigned char", NODE_TYPED_LITERAL, "" },
	LETTER('i') = { "int", NODE_INTEGER, "" },
	LETTER('j') = { "unsigned int", NODE_INTEGER, "u" },
	LETTER('l') = { "long", NODE_INTEGER, "l" },
	LETTER('m') = { "unsigned long", NODE_INTEGER, "ul" },
	LETTER('n') = { "__int128", NODE_TYPED_LITERAL, "" },
	LETTER('o') = { "unsigned __int128", NODE_TYPED_LITERAL, "" },
	LETTER('s') = { "short", NODE_TYPED_LITERAL, "" },
	LETTER('t') = { "unsigned short", NODE_TYPED_LITERAL, "" },
	LETTER('v') = { "void", NODE_TYPED_LITERAL, "" },
	LETTER('w') = { "wchar_t", NODE_TYPED_LITERAL, "" },
	LETTER('x') = { "long long", NODE_INTEGER, "ll" },
	LETTER('y') = { "unsigned long long", NODE_INTEGER, "ull" },
	LETTER('z') = { "...", NODE_TYPED_LITERAL, "" },
};

/* The builtin types with a D before the letter. */
static const struct builtin extended_builtins[26] = {
	LETTER('a') = { "auto", NODE_TYPED_LITERAL, "" },
	LETTER('c') = { "decltype(auto)", NODE_TYPED_LITERAL, "" },
	LETTER('d') = { "decimal64", NODE_TYPED_LITERAL, "" },
	LETTER('e') = { "decimal128", NODE_TYPED_LITERAL, "" },
	LETTER('f') = { "decimal32", NODE_TYPED_LITERAL, "" },
	LETTER('h') = { "half", NODE_FLOAT_BITS, "" },
	LETTER('i') = { "char32_t", NODE_TYPED_LITERAL, "" },
	LETTER('n') = { "decltype(nullptr)", NODE_TYPED_LITERAL, "" },
	LETTER('s') = { "char16_t", NODE_TYPED_LITERAL, "" },
	LETTER('u') = { "char8_t", NODE_TYPED_LITERAL, "" },
};

/* Sorted by code, for bsearch(). A nameless row starts an expression, but names no function. */
static const struct operator_info operators[] = {
	{ "aN", "&=", OPERANDS_TWO, NODE_BINARY },
	{ "aS", "=", OPERANDS_TWO, NODE_BINARY },
	{ "aa", "&&", OPERANDS_TWO, NODE_BINARY },
	{ "ad", "&", OPERANDS_ADDRESS, NODE_PREFIX },
	{ "an", "&", OPERANDS_TWO, NODE_BINARY },
	{ "at", "alignof", OPERANDS_ALIGNOF, NODE_KEYWORD_PREFIX },
	{ "aw", "co_await", OPERANDS_ONE, NODE_KEYWORD_PREFIX },
	{ "az", "alignof", OPERANDS_ONE, NODE_KEYWORD_PREFIX },
	{ "cc", "const_cast", OPERANDS_TYPE_AND_ONE, NODE_NAMED_CAST },
	{ "cl", "()", OPERANDS_CALL, NODE_CALL },
	{ "cm", ",", OPERANDS_TWO, NODE_BINARY },
	{ "co", "~", OPERANDS_ONE, NODE_PREFIX },
	{ "cp", "", OPERANDS_CALL, NODE_CALL },
	{ "cv", "", OPERANDS_CAST, NODE_CAST },
	{ "dV", "/=", OPERANDS_TWO, NODE_BINARY },
	{ "dX", "[...]=", OPERANDS_DESIGNATOR, NODE_RANGE_DESIGNATOR },
	{ "da", "delete[]", OPERANDS_ONE, NODE_KEYWORD_PREFIX },
	{ "dc", "dynamic_cast", OPERANDS_TYPE_AND_ONE, NODE_NAMED_CAST },
	{ "de", "*", OPERANDS_ONE, NODE_PREFIX },
	{ "di", "=", OPERANDS_DESIGNATOR, NODE_FIELD_DESIGNATOR },
	{ "dl", "delete", OPERANDS_ONE, NODE_KEYWORD_PREFIX },
	{ "ds", ".*", OPERANDS_TWO, NODE_BINARY },
	{ "dt", ".", OPERANDS_MEMBER, NODE_BINARY },
	{ "dv", "/", OPERANDS_TWO, NODE_BINARY },
	{ "dx", "]=", OPERANDS_DESIGNATOR, NODE_INDEX_DESIGNATOR },
	{ "eO", "^=", OPERANDS_TWO, NODE_BINARY },
	{ "eo", "^", OPERANDS_TWO, NODE_BINARY },
	{ "eq", "==", OPERANDS_TWO, NODE_BINARY },
	{ "fL", "...", OPERANDS_FOLD, NODE_BINARY_FOLD },
	{ "fR", "...", OPERANDS_FOLD, NODE_BINARY_FOLD },
	{ "fl", "...", OPERANDS_FOLD, NODE_LEFT_FOLD },
	{ "fr", "...", OPERANDS_FOLD, NODE_RIGHT_FOLD },
	{ "ge", ">=", OPERANDS_TWO, NODE_BINARY },
	{ "gs", "::", OPERANDS_ONE, NODE_GLOBAL },
	{ "gt", ">", OPERANDS_TWO, NODE_GREATER },
	{ "il", "", OPERANDS_LIST, NODE_BRACES },
	{ "ix", "[]", OPERANDS_TWO, NODE_SUBSCRIPT },
	{ "lS", "<<=", OPERANDS_TWO, NODE_BINARY },
	{ "le", "<=", OPERANDS_TWO, NODE_BINARY },
	{ "ls", "<<", OPERANDS_TWO, NODE_BINARY },
	{ "lt", "<", OPERANDS_TWO, NODE_BINARY },
	{ "mI", "-=", OPERANDS_TWO, NODE_BINARY },
	{ "mL", "*=", OPERANDS_TWO, NODE_BINARY },
	{ "mc", "", OPERANDS_SUBOBJECT, NODE_CAST },
	{ "mi", "-", OPERANDS_TWO, NODE_BINARY },
	{ "ml", "*", OPERANDS_TWO, NODE_BINARY },
	{ "mm", "--", OPERANDS_INCREMENT, NODE_POSTFIX },
	{ "na", "new[]", OPERANDS_NEW, NODE_NEW },
	{ "ne", "!=", OPERANDS_TWO, NODE_BINARY },
	{ "ng", "-", OPERANDS_ONE, NODE_PREFIX },
	{ "nt", "!", OPERANDS_ONE, NODE_PREFIX },
	{ "nw", "new", OPERANDS_NEW, NODE_NEW },
	{ "nx", "noexcept", OPERANDS_ONE, NODE_KEYWORD_CALL },
	{ "oR", "|=", OPERANDS_TWO, NODE_BINARY },
	{ "oo", "||", OPERANDS_TWO, NODE_BINARY },
	{ "or", "|", OPERANDS_TWO, NODE_BINARY },
	{ "pL", "+=", OPERANDS_TWO, NODE_BINARY },
	{ "pl", "+", OPERANDS_TWO, NODE_BINARY },
	{ "pm", "->*", OPERANDS_TWO, NODE_BINARY },
	{ "pp", "++", OPERANDS_INCREMENT, NODE_POSTFIX },
	{ "ps", "+", OPERANDS_ONE, NODE_PREFIX },
	{ "pt", "->", OPERANDS_MEMBER, NODE_BINARY },
	{ "qu", "?", OPERANDS_THREE, NODE_CONDITIONAL },
	{ "rM", "%=", OPERANDS_TWO, NODE_BINARY },
	{ "rQ", "", OPERANDS_REQUIREMENTS, NODE_REQUIRES_WITH },
	{ "rS", ">>=", OPERANDS_TWO, NODE_BINARY },
	{ "rc", "reinterpret_cast", OPERANDS_TYPE_AND_ONE, NODE_NAMED_CAST },
	{ "rm", "%", OPERANDS_TWO, NODE_BINARY },
	{ "rq", "", OPERANDS_REQUIREMENTS, NODE_REQUIRES },
	{ "rs", ">>", OPERANDS_TWO, NODE_BINARY },
	{ "sP", "sizeof...", OPERANDS_ARGUMENTS, NODE_SIZEOF_LIST },
	{ "sZ", "sizeof...", OPERANDS_ONE, NODE_SIZEOF_PACK },
	{ "sc", "static_cast", OPERANDS_TYPE_AND_ONE, NODE_NAMED_CAST },
	{ "so", "", OPERANDS_SUBOBJECT, NODE_SUBOBJECT },
	{ "sp", "", OPERANDS_ONE, NODE_EXPANSION },
	{ "ss", "<=>", OPERANDS_TWO, NODE_BINARY },
	{ "st", "sizeof", OPERANDS_TYPE, NODE_KEYWORD_CALL },
	{ "sy", "", OPERANDS_TWO, NODE_PACK_INDEX },
	{ "sz", "sizeof", OPERANDS_ONE, NODE_KEYWORD_PREFIX },
	{ "te", "typeid", OPERANDS_ONE, NODE_KEYWORD_CALL },
	{ "ti", "typeid", OPERANDS_TYPE, NODE_KEYWORD_CALL },
	{ "tl", "", OPERANDS_TYPED_LIST, NODE_BRACES },
	{ "tr", "throw", OPERANDS_NONE, NODE_NULLARY },
	{ "tw", "throw", OPERANDS_ONE, NODE_KEYWORD_PREFIX },
};

const struct special_name itanium_special_names[] = {
	{ "Th", SUBJECT_THUNK, "non-virtual thunk to " },
	{ "Tv", SUBJECT_THUNK, "virtual thunk to " },
	{ "Tc", SUBJECT_COVARIANT_THUNK, "covariant return thunk to " },
	{ "TV", SUBJECT_TYPE, "vtable for " },
	{ "TT", SUBJECT_TYPE, "VTT for " },
	{ "TI", SUBJECT_TYPE, "typeinfo for " },
	{ "TS", SUBJECT_TYPE, "typeinfo name for " },
	{ "TF", SUBJECT_TYPE, "typeinfo fn for " },
	{ "TJ", SUBJECT_TYPE, "java Class for " },
	{ "TH", SUBJECT_NAME, "TLS init function for " },
	{ "TW", SUBJECT_NAME, "TLS wrapper function for " },
	{ "TA", SUBJECT_ARGUMENT, "template parameter object for " },
	{ "GV", SUBJECT_NAME, "guard variable for " },
	{ "GA", SUBJECT_ENCODING, "hidden alias for " },
	{ "GTt", SUBJECT_ENCODING, "transaction clone for " },
	{ "GTn", SUBJECT_ENCODING, "non-transaction clone for " },
	{ "GI", SUBJECT_MODULE, "initializer for module " },
};

const struct abbreviation itanium_abbreviations[] = {
	{ 'a', "std::allocator", "allocator", "std::allocator" },
	{ 'b', "std::basic_string", "basic_string", "std::basic_string" },
	{ 's', "std::string", "basic_string",
	  "std::basic_string<char, std::char_traits<char>, std::allocator<char> >" },
	{ 'i', "std::istream", "basic_istream",
	  "std::basic_istream<char, std::char_traits<char> >" },
	{ 'o', "std::ostream", "basic_ostream",
	  "std::basic_ostream<char, std::char_traits<char> >" },
	{ 'd', "std::iostream", "basic_iostream",
	  "std::basic_iostream<char, std::char_traits<char> >" },
};

const char *const itanium_class_keys[] = { "struct", "union", "enum" };

const char *const itanium_static_initializers[] = {
	"global constructors keyed to ",
	"global destructors keyed to ",
};

const char *itanium_format(enum node_kind kind)
{
	return formats[kind];
}

static int compare_with_operator(const void *key, const void *item)
{
	const struct operator_info *row = item;

	return strncmp(key, row->code, 2);
}

const struct operator_info *itanium_find_operator(const char *code)
{
	return bsearch(code, operators, COUNT_OF(operators), sizeof(*operators),
		       compare_with_operator);
}

const struct builtin *itanium_find_builtin(bool extended, char letter)
{
	const struct builtin *table = extended ? extended_builtins : builtins;

	return is_lower(letter) && table[letter - 'a'].name ? &table[letter - 'a'] : NULL;
}

bool itanium_invents(const struct sought_word *word)
{
	for (size_t i = 0; i < COUNT_OF(builtins); i++)
		if (text_has_word(builtins[i].name, word) ||
		    text_has_word(builtins[i].suffix, word) ||
		    text_has_word(extended_builtins[i].name, word))
			return true;
	for (size_t i = 0; i < COUNT_OF(operators); i++)
		if (text_has_word(operators[i].name, word))
			return true;
	for (size_t i = 0; i < COUNT_OF(itanium_special_names); i++)
		if (text_has_word(itanium_special_names[i].words, word))
			return true;
	for (size_t i = 0; i < COUNT_OF(itanium_abbreviations); i++) {
		const struct abbreviation *row = &itanium_abbreviations[i];

		if (text_has_word(row->name, word) || text_has_word(row->class_name, word) ||
		    text_has_word(row->full_name, word))
			return true;
	}
	return texts_have_word(formats, COUNT_OF(formats), word) ||
	       texts_have_word(itanium_class_keys, COUNT_OF(itanium_class_keys), word) ||
	       texts_have_word(itanium_static_initializers, COUNT_OF(itanium_static_initializers),
			       word);
}
