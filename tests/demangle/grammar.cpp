// Makes g++ and clang++ emit a function for each rule of the Itanium grammar that they both know.
#include <iosfwd>
#include <new>
#include <string>

#define KEEP __attribute__((used))

namespace shop {
struct Till {
	Till();
	~Till();
	void add(int);
	void add(double, const char *) const;
	void peek() const volatile &;
	void take() &&;
	[[gnu::abi_tag("v2")]] void tagged();
	operator bool() const;
	template <class T> operator T *() const { return nullptr; }
	int operator()(int);
	int operator[](int);
	int operator<=>(int);
	template <class T> int operator<(T) { return 0; }
	static void *operator new[](std::size_t);
	struct {
		KEEP void inside() {}
	} unnamed;
	int field;
};
Till::Till() {}
Till::~Till() {}
void Till::add(int) {}
void Till::add(double, const char *) const {}
void Till::peek() const volatile & {}
void Till::take() && {}
void Till::tagged() {}
Till::operator bool() const { return true; }
int Till::operator()(int) { return 0; }
int Till::operator[](int) { return 0; }
int Till::operator<=>(int) { return 0; }
void *Till::operator new[](std::size_t size) { return ::operator new(size); }
template Till::operator char *() const;
template int Till::operator< <int>(int);
template <class T> T twice(T value) { return value + value; }
template int twice(int);
} // namespace shop

using shop::Till;

namespace {
KEEP void hidden() {}
} // namespace
KEEP static void internal() {}
int operator""_km(unsigned long long) { return 0; }
void größe(int) {}

// Types
void integers(signed char, unsigned char, short, unsigned, long, unsigned long long) {}
void others(bool, wchar_t, char8_t, char16_t, char32_t, long double, decltype(nullptr), ...) {}
void qualified(const volatile int *__restrict *, int &, int &&, _Complex double) {}
void arrays(int (&)[2][3], const char (*)[4], void (*(*)[5])()) {}
void functions(void (*)(int), int (*(*)(char))(long), void (&)() noexcept) {}
void members(int Till::*, void (Till::*)() const &, int (Till::*)[2]) {}
void vectors(float __attribute__((vector_size(16)))) {}
void abbreviations(std::ostream &, std::istream &, std::iostream &, std::allocator<char> *) {}
void substitutions(Till, Till *, const Till *, Till **, const Till *) {}

// Templates
template <class...> struct List {};
enum Colour { RED, GREEN };
struct Point { int x, y; };
int global;
template <class... T> void expand(const T &...) {}
template <class T> void collapse(T &&) {}
template <class T> void (*returns_pointer(T))(T) { return nullptr; }
template <template <class...> class C> void higher(C<int>) {}
template <auto... V> void values() {}
template <class T> void dependent(typename T::value_type) {}
template <int N> void bounds(int (&)[N], char (&)[N + 1]) {}
template void expand(const int &, const char &);
template void expand();
template void collapse<int &>(int &);
template void (*returns_pointer(int))(int);
template void higher(List<int>);
template void values<-1, 2u, 3l, 4ull, true, 'a', GREEN>();
template void values<&global, &Till::field, &Till::take>();
template void values<Point{ 1, 2 }>();
template void dependent<std::string>(char);
template void bounds(int (&)[1], char (&)[2]);

// Expressions
#define EXPRESSION(name, type, ...)                                            \
	template <class T> auto name(T a) -> decltype(__VA_ARGS__) { throw a; } \
	KEEP static void use_##name(type a) { name(a); }
EXPRESSION(arithmetic, int, -a + a * 2)
EXPRESSION(comparison, int, a > 1 ? a : 0)
EXPRESSION(increment, int, ++a + a--)
EXPRESSION(call, int, shop::twice(a))
EXPRESSION(member, Point, a.x + (&a)->y)
EXPRESSION(subscript, int *, +a[0])
EXPRESSION(casts, int, static_cast<long>(a) + (char)a + T())
EXPRESSION(sizes, int, sizeof(T) + sizeof a)
EXPRESSION(allocation, int, new T(a))
EXPRESSION(release, int *, delete[] a)
EXPRESSION(braces, Point, T{ 1, 2 })
EXPRESSION(scoped, std::string, +T::npos)
EXPRESSION(throwing, int, throw a)
template <class... T> auto fold(T... a) -> decltype((a + ...) + (1 * ... * a)) { return 0; }
template <class... T> auto count(T...) -> char (*)[sizeof...(T)] { return nullptr; }
template int fold(int, int);
template char (*count(int, int))[2];

// Local names
inline int outer(int, int (*callback)() = [] { return 0; })
{
	struct Local {
		static int run() { return 1; }
	};
	return Local::run() + callback() + [](int n) { return n; }(1) + [](auto n) { return n; }('a');
}
inline auto stored = [] { return 2; };

// Special names
struct Left { virtual Left *self(); };
struct Right { virtual void act(); };
struct Shared { virtual Shared *copy(); virtual void share(); };
struct Both : Left, Right, virtual Shared {
	void act() override;
	void share() override;
	Both *copy() override;
};
void Both::act() {}
void Both::share() {}
Both *Both::copy() { return this; }
struct Base { Base(int) {} };
struct Heir : Base { using Base::Base; };
thread_local Till per_thread;

int use()
{
	Heir heir(1);
	return outer(1) + stored() + per_thread.field;
}
