VERSION = 2.0.0

CFLAGS ?= -O2

# uprobe runs as root and parses untrusted files. CFLAGS and LDFLAGS come later, so they have the
# last word; but the compiler would complain of a second _FORTIFY_SOURCE, and of -pie with -static.
HARDENING = -fPIE -fstack-protector-strong -fasynchronous-unwind-tables \
	$(if $(findstring _FORTIFY_SOURCE,$(CPPFLAGS) $(CFLAGS)),,-U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2)
LINK = $(CC) $(if $(filter -static -static-pie,$(LDFLAGS)),,-pie) -Wl,-z,relro,-z,now $(CFLAGS) $(LDFLAGS)

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
MANDIR ?= $(PREFIX)/share/man
BASHDIR ?= $(PREFIX)/share/bash-completion/completions
ZSHDIR ?= $(PREFIX)/share/zsh/site-functions

# Set both to keep a second build beside the first.
BUILD = build
BIN = uprobe

FOLDERS = support output demangle unpack arch match formats dwarf locate kernel find plan stack run sinks cmd cli
SOURCES = $(wildcard *.c $(FOLDERS:=/*.c))
OBJECTS = $(SOURCES:%.c=$(BUILD)/%.o)
WARNINGS = -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wformat=2 -Wstrict-prototypes \
	-Wmissing-prototypes -Wwrite-strings -Wvla -Wundef
DIALECT = -std=c11 -I. -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DUPROBE_VERSION='"$(VERSION)"'
COMPILE = $(CC) $(DIALECT) $(WARNINGS) $(HARDENING) $(CPPFLAGS) $(CFLAGS)

all: $(BIN)

$(BIN): $(OBJECTS)
	$(LINK) -o $@ $(OBJECTS)

$(BUILD)/%.o: %.c $(BUILD)/flags
	@mkdir -p $(@D)
	$(COMPILE) -MMD -MP -c -o $@ $<

# Another compiler or other flags rebuild everything; but install takes what was built.
FLAGS = $(subst ','\'',$(COMPILE) $(LINK))
$(BUILD)/flags: $(if $(filter install,$(MAKECMDGOALS)),,always)
	@mkdir -p $(@D)
	@echo '$(FLAGS)' | cmp -s - $@ || echo '$(FLAGS)' >$@

install: $(BIN)
	install -D -m 755 $(BIN) "$(DESTDIR)$(BINDIR)/uprobe"
	install -D -m 644 man/uprobe.8 "$(DESTDIR)$(MANDIR)/man8/uprobe.8"
	install -D -m 644 man/uprobe.7 "$(DESTDIR)$(MANDIR)/man7/uprobe.7"
	install -D -m 644 completion/uprobe.bash "$(DESTDIR)$(BASHDIR)/uprobe"
	install -D -m 644 completion/_uprobe "$(DESTDIR)$(ZSHDIR)/_uprobe"

uninstall:
	rm -f "$(DESTDIR)$(BINDIR)/uprobe" "$(DESTDIR)$(MANDIR)/man8/uprobe.8" \
		"$(DESTDIR)$(MANDIR)/man7/uprobe.7" \
		"$(DESTDIR)$(BASHDIR)/uprobe" "$(DESTDIR)$(ZSHDIR)/_uprobe"

deb: $(BIN)
	package/make-deb $(BIN) $(VERSION)

dist:
	tar -czf uprobe-$(VERSION).tar.gz --sort=name --owner=0 --group=0 --numeric-owner \
		--transform 's,^,uprobe-$(VERSION)/,' Makefile README.md CHANGELOG.md \
		.clang-format .clang-tidy $(wildcard *.c *.h) $(FOLDERS) bench completion docs man package tests

clean:
	rm -rf $(BUILD) $(BIN) uprobe-$(VERSION).tar.gz uprobe_$(VERSION)_*.deb

# Development. Neither the tests nor the benchmark touch this machine's tracefs.

PROGRAMS = UPROBE="$(abspath $(BIN))" DEMANGLE_FILTER="$(abspath $(BUILD)/demangle-filter)" \
	SITES="$(abspath $(BUILD)/sites)" ANNOTATE="$(abspath $(BUILD)/annotate)" \
	REPLAY="$(abspath $(BUILD)/replay)" SHOW="$(abspath $(BUILD)/show)" \
	UNPACK="$(abspath $(BUILD)/unpack-filter)" DESCRIBE="$(abspath $(BUILD)/describe)" \
	FILTERS="$(abspath $(BUILD)/filters)" MERGE="$(abspath $(BUILD)/merge)" \
	BIRTHS="$(abspath $(BUILD)/births)"

$(BUILD)/demangle-filter: $(BUILD)/tests/tools/demangle/filter.o $(filter $(BUILD)/demangle/%,$(OBJECTS))
	$(LINK) -o $@ $^

$(BUILD)/sites: $(BUILD)/tests/tools/sites.o $(filter-out $(BUILD)/uprobe.o,$(OBJECTS))
	$(LINK) -o $@ $^

$(BUILD)/unpack-filter: $(BUILD)/tests/tools/unpack/filter.o \
		$(filter $(BUILD)/unpack/% $(BUILD)/support/%,$(OBJECTS))
	$(LINK) -o $@ $^

$(BUILD)/describe: $(BUILD)/tests/tools/dwarf/describe.o $(filter-out $(BUILD)/uprobe.o,$(OBJECTS))
	$(LINK) -o $@ $^

$(addprefix $(BUILD)/,replay show filters merge births): $(BUILD)/%: $(BUILD)/tests/tools/watch/%.o \
		$(filter-out $(BUILD)/uprobe.o,$(OBJECTS))
	$(LINK) -o $@ $^

$(BUILD)/annotate: $(BUILD)/tests/tools/decoder/annotate.o $(BUILD)/elfparse.o \
		$(filter $(BUILD)/arch/% $(BUILD)/support/%,$(OBJECTS))
	$(LINK) -o $@ $^

$(BUILD)/floor: $(BUILD)/bench/floor.o $(BUILD)/elfparse.o $(filter $(BUILD)/support/%,$(OBJECTS))
	$(LINK) -o $@ $^

drivers: $(addprefix $(BUILD)/,demangle-filter sites annotate replay merge births show unpack-filter describe)

# _FORTIFY_SOURCE would hide calls from ASan. Linked statically, the sanitizers start sooner, and the
# tests start thousands of programs.
SANITIZERS = -U_FORTIFY_SOURCE -fsanitize=address,undefined -fno-sanitize-recover=all
SANITIZED = BUILD=build/sanitized BIN=build/sanitized/uprobe CC=gcc \
	CFLAGS='-O1 -g1 -fno-stack-protector $(SANITIZERS)' LDFLAGS='-static-libasan -static-libubsan'

sanitized:
	$(MAKE) $(SANITIZED) all

# LONG=1 adds the sweeps and other slow tests that CI has no time for.
TESTS = $(if $(LONG),,--filter-tags '!long') tests/host

# One after the other, even with -j: two guests keep two cores busy, and slow down if they share them.
test: test-host
	$(MAKE) test-live

SANITIZED_TESTS = tests/host

test-sanitized:
	$(MAKE) $(SANITIZED) TESTS="--filter-tags '!own_build,!one_build' $(SANITIZED_TESTS)" test-host

test-host: $(BIN) drivers
	$(PROGRAMS) bats --tap $(TESTS)

test-live: $(BIN) $(BUILD)/filters
	$(PROGRAMS) tests/live/run

agreement: $(BUILD)/demangle-filter
	@$(PROGRAMS) tests/tools/demangle/agreement "$(FILE)"

bench-reader: drivers
	@bench/reader

bench-live: $(BIN)
	@$(PROGRAMS) bench/watch

# Through $(value), so that make leaves a $ in the regexp alone.
bench: override export REGEXP := $(value REGEXP)
bench: $(BIN) $(BUILD)/floor
	@$(PROGRAMS) FLOOR="$(abspath $(BUILD)/floor)" bench/compare

FUZZ_SECONDS = 5
FUZZ_TARGETS = $(basename $(notdir $(wildcard tests/fuzz/*.c)))
FUZZ_LEVEL = -O1
FUZZ_FLAGS = $(FUZZ_LEVEL) -g1 $(SANITIZERS) -fsanitize=fuzzer-no-link

fuzz:
	$(MAKE) CC=clang CFLAGS='$(FUZZ_FLAGS)' BUILD=$(BUILD)/fuzz $(FUZZ_TARGETS:%=$(BUILD)/fuzz/fuzz-%)
	tests/fuzz/run $(BUILD)/fuzz $(FUZZ_SECONDS) $(FUZZ_TARGETS)

$(BUILD)/fuzz-%: $(BUILD)/tests/fuzz/%.o $(filter-out $(BUILD)/uprobe.o,$(OBJECTS))
	$(CC) $(CFLAGS) -fsanitize=fuzzer -fuse-ld=lld -o $@ $^

lint:
	tests/tools/lint $(DIALECT)

-include $(wildcard $(BUILD)/*.d $(BUILD)/*/*.d $(BUILD)/tests/*/*.d $(BUILD)/tests/*/*/*.d)
.SECONDARY:
.PHONY: all always install uninstall deb dist clean
.PHONY: drivers sanitized test test-host test-sanitized test-live agreement bench bench-reader bench-live fuzz lint
