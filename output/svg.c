/*
 * A flame graph as one SVG file. All that it shows is in its elements, so a viewer without scripts
 * misses only the zoom. The script is constant, and reads the names from those elements.
 */
#include <stdarg.h>
#include <stdlib.h>

#include "output/flame.h"
#include "support/report.h"

/* In pixels. The script has some of these too. */
enum { WIDTH = 1200, MARGIN = 10, ROW = 18, TOP = 58, BOTTOM = 30, PADDING = 3 };
#define CHARACTER_WIDTH 7.25 /* in a monospace font of 12 pixels */
#define LEAST_WIDTH 0.01

/* Image viewers refuse a picture of more than 32,767 pixels. */
enum { MAX_DEPTH = 1500 };

static const char style[] = "<style>\n"
			    "text { font: 12px monospace; fill: #111 }\n"
			    "g text { pointer-events: none }\n"
			    "g rect { stroke: #fff; stroke-width: 0.5; cursor: pointer }\n"
			    "g:hover rect { stroke: #111 }\n"
			    "#heading { font: bold 16px sans-serif }\n"
			    "#caveat { fill: #b00 }\n"
			    "</style>\n";

static const char script[] =
	"<script><![CDATA[\n"
	"const footer = document.getElementById('footer');\n"
	"const hint = footer.textContent + '. Click a frame to zoom.';\n"
	"const frames = Array.from(document.querySelectorAll('g'), g => {\n"
	"  const [depth, start, size, length] = g.dataset.frame.split(' ').map(Number);\n"
	"  const [title, rect, text] = g.children, about = title.textContent;\n"
	"  return { g, rect, text, depth, start, size, about, name: [...about].slice(0, length) };\n"
	"});\n"
	"function zoom(to) {\n"
	"  for (const f of frames) {\n"
	"    const middle = f.depth < to.depth ? to.start + to.size / 2 : f.start + f.size / 2;\n"
	"    const outer = f.depth < to.depth ? f : to, isWhole = f.depth <= to.depth;\n"
	"    const isShown = middle > outer.start && middle < outer.start + outer.size;\n"
	"    const x = 10 + (isWhole ? 0 : 1180 * (f.start - to.start) / to.size);\n"
	"    const width = isWhole ? 1180 : 1180 * f.size / to.size;\n"
	"    const room = Math.floor((width - 6) / 7.25);\n"
	"    f.g.style.display = isShown ? '' : 'none';\n"
	"    f.g.style.opacity = f.depth < to.depth ? 0.6 : 1;\n"
	"    f.rect.setAttribute('x', x);\n"
	"    f.rect.setAttribute('width', width);\n"
	"    f.text.setAttribute('x', x + 3);\n"
	"    f.text.textContent = f.name.length <= room ? f.name.join('') :\n"
	"      room < 3 ? '' : f.name.slice(0, room - 1).join('') + '\\u2026';\n"
	"  }\n"
	"}\n"
	"for (const f of frames) {\n"
	"  f.g.addEventListener('click', () => zoom(f));\n"
	"  f.g.addEventListener('mouseenter', () => footer.textContent = f.about);\n"
	"  f.g.addEventListener('mouseleave', () => footer.textContent = hint);\n"
	"}\n"
	"footer.textContent = hint;\n"
	"]]></script>\n";

struct picture {
	const struct flame_frame *root;
	const struct flame_captions *captions;
	struct outbuf *out;
	unsigned deepest; /* that is drawn */
};

static void put_format(struct outbuf *out, const char *format, ...) PRINTF_LIKE(2);

static void put_format(struct outbuf *out, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);

	AUTOFREE char *text = xvasprintf(format, arguments);

	va_end(arguments);
	outbuf_put(out, text);
}

/* XML has no way to write a control character, U+FFFE or U+FFFF. Returns the bytes to escape. */
static size_t forbidden_length(const char *text, size_t available)
{
	if (has_prefix(text, "\xef\xbf\xbe") || has_prefix(text, "\xef\xbf\xbf"))
		return 3;
	return !character_length((const unsigned char *)text, available);
}

/* Puts up to `most` characters of any text, or with a NULL `out` counts them. Returns how many. */
static size_t put_text(struct outbuf *out, const char *text, size_t most)
{
	static const char *const entities[0x80] = {
		['<'] = "&lt;", ['>'] = "&gt;", ['&'] = "&amp;"
	};
	size_t count = 0;

	for (const char *end = text + strlen(text); text < end && count < most; count++) {
		size_t available = (size_t)(end - text),
		       forbidden = forbidden_length(text, available);
		size_t length = forbidden
					? forbidden
					: character_length((const unsigned char *)text, available);
		const char *entity =
			(unsigned char)*text < 0x80 ? entities[(unsigned char)*text] : NULL;

		/* Only folded stacks need these two escaped. */
		if (has_prefix(text, "\\x3b") || has_prefix(text, "\\x20")) {
			entity = text[2] == '3' ? ";" : " ";
			length = strlen("\\x3b");
		}
		if (out && (forbidden || entity))
			outbuf_put(out, entity ? entity : "\xef\xbf\xbd");
		else if (out)
			outbuf_put_bytes(out, (struct strview){ text, length });
		text += length;
	}
	return count;
}

static void put_weight(const struct picture *picture, double weight)
{
	const char *unit = picture->captions->unit;

	if (unit) {
		put_format(picture->out, "%.0f ", weight);
		put_text(picture->out, unit, SIZE_MAX);
	} else {
		put_format(picture->out, weight < 1e6 ? "%.3f us" : "%.3f ms",
			   weight / (weight < 1e6 ? 1e3 : 1e6));
	}
}

/* A name has one colour everywhere: warm, and light enough for dark text. */
static void put_colour(struct outbuf *out, const char *name)
{
	uint64_t hash = hash_bytes(name, strlen(name));

	put_format(out, "#%02x%02x%02x", (unsigned)(240 + hash % 16),
		   (unsigned)(135 + (hash >> 8) % 90), (unsigned)(70 + (hash >> 20) % 50));
}

static double pixels_of(const struct picture *picture, double weight)
{
	return weight / picture->root->total * (WIDTH - 2 * MARGIN);
}

static void put_frame(const struct picture *picture, const struct flame_frame *frame)
{
	struct outbuf *out = picture->out;
	const char *name = !frame->depth ? "all" : frame->depth == MAX_DEPTH ? "..." : frame->name;
	double x = MARGIN + pixels_of(picture, frame->start),
	       width = pixels_of(picture, frame->total);
	size_t length = put_text(NULL, name, SIZE_MAX);
	size_t room = width > 2 * PADDING ? (size_t)((width - 2 * PADDING) / CHARACTER_WIDTH) : 0;
	unsigned y = TOP + (picture->deepest - frame->depth) * ROW;

	put_format(out, "<g data-frame=\"%u %.0f %.0f %zu\"><title>", frame->depth, frame->start,
		   frame->total, length);
	put_text(out, name, SIZE_MAX);
	outbuf_put(out, " (");
	put_weight(picture, frame->total);
	put_format(out, ", %.2f%%", 100 * frame->total / picture->root->total);
	if (frame->total_probes > 0)
		put_format(out, "; the probes took about %.0f%% of it",
			   100 * frame->total_probes / frame->total);
	put_format(out, ")</title><rect x=\"%.2f\" y=\"%u\" width=\"%.2f\" height=\"%d\" fill=\"",
		   x, y, width, ROW);
	put_colour(out, name);
	put_format(out, "\"/><text x=\"%.2f\" y=\"%u\">", x + PADDING, y + ROW - 5);
	if (length <= room || room >= 3) {
		put_text(out, name, length <= room ? length : room - 1);
		outbuf_put(out, length <= room ? "" : "\xe2\x80\xa6");
	}
	outbuf_put(out, "</text></g>\n");
}

static bool is_drawn(const struct picture *picture, const struct flame_frame *frame)
{
	return frame->total > 0 && pixels_of(picture, frame->total) >= LEAST_WIDTH &&
	       frame->depth <= MAX_DEPTH;
}

static void put_caption(struct outbuf *out, const char *id, unsigned y, const char *text)
{
	put_format(out, "<text id=\"%s\" x=\"%d\" y=\"%u\">", id, MARGIN, y);
	put_text(out, text, SIZE_MAX);
	outbuf_put(out, "</text>\n");
}

void flame_print_svg(const struct flame *flame, const struct flame_captions *captions,
		     struct table *table)
{
	struct picture picture = { &flame->root, captions, .out = &table->out };
	const struct flame_frame *frame = picture.root;

	while ((frame = flame_next(frame, is_drawn(&picture, frame))))
		if (is_drawn(&picture, frame) && frame->depth > picture.deepest)
			picture.deepest = frame->depth;

	unsigned height = TOP + (picture.deepest + 1) * ROW + BOTTOM;

	put_format(
		picture.out,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\" "
		"viewBox=\"0 0 %d %u\">\n%s<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
		WIDTH, height, WIDTH, height, style);
	put_caption(picture.out, "heading", 24, captions->title);
	put_caption(picture.out, "caveat", 44, captions->caveat ? captions->caveat : "");
	frame = picture.root;
	do {
		if (is_drawn(&picture, frame))
			put_frame(&picture, frame);
		table_drain_if_full(table);
	} while ((frame = flame_next(frame, is_drawn(&picture, frame))));
	put_format(picture.out, "<text id=\"footer\" x=\"%d\" y=\"%u\">In all: ", MARGIN,
		   height - MARGIN);
	put_weight(&picture, flame->root.total);
	put_format(picture.out, "</text>\n%s</svg>\n", script);
}
