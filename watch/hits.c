#include "watch/hits.h"

#include <sched.h>
#include <stdlib.h>

#include "watch/frames.h"

/* A spare comes within microseconds, unless its thread is kept from running. */
enum { SPARE_PATIENCE_NS = 200000000 };

struct hit {
	struct sample sample;
	const struct annex *annex; /* or NULL */
	const struct site *site;
	struct moment at;
};

static const struct source *source_of(const struct hits *hits, const struct record *record)
{
	unsigned id = record_event(record);

	for (size_t i = 0; i < hits->source_count; i++)
		if (hits->sources[i].format.id == id)
			return &hits->sources[i];
	return NULL;
}

static uint32_t point_of(const struct hits *hits, const struct site *site)
{
	return (uint32_t)(site->point - hits->plan->points.items);
}

static uint64_t own_number(const struct hit *hit, unsigned field)
{
	return sample_number(&hit->sample, field);
}

static struct watched_process *process_of(struct hits *hits, uint32_t thread)
{
	struct watched_process *process = processes_of(&hits->calls.processes, thread);

	if (process->pid)
		return process;
	process->pid = hits->shares_pids ? (uint32_t)family_status((pid_t)thread, "\nTgid:") : 0;
	process->is_sure = process->pid;
	if (!process->is_sure)
		process->pid = thread;
	return process;
}

/* With the filter on the return, nobody knows until then whether the call is wanted. */
static bool counts_returns(const struct hits *hits)
{
	return !hits->shows_entries || hits->counts_late || hits->filter_place == FILTER_ON_RETURN;
}

static void show(struct hits *hits, const struct sighting *call)
{
	if (hits->prints || call->counts) {
		if (!hits->allowance)
			return;
		hits->allowance--;
	}
	hits->tallies[call->point].calls += call->counts;
	hits->view(call, hits->view_context);
}

/* Who has the present hit, and when. */
static struct sighting sighting_now(struct hits *hits, uint32_t point)
{
	const struct sample *sample = &hits->hit->sample;
	struct sighting call = { .time = sample->record.time,
				 .point = point,
				 .thread = hits->hit->at.thread };

	if (hits->own_field_count > FIELD_COMM)
		call.comm = record_string(&sample->record,
					  &sample->source->format.fields[FIELD_COMM], 0);
	if (hits->needs_pid)
		call.pid = process_of(hits, call.thread)->pid;
	return call;
}

static struct sighting sighting_of_entry(const struct call_notes *notes)
{
	return (struct sighting){
		.entry = notes->entry.record.bytes.bytes ? &notes->entry : NULL,
		.time = notes->entry.record.time,
		.point = notes->point,
		.thread = notes->thread,
		.pid = notes->pid,
		.comm = { notes->comm, notes->comm_size, false },
		.depth = notes->nest.depth,
	};
}

/* The present hit is a return of this point. `notes` is NULL if its entry is not known. */
static void take_return(struct hits *hits, uint32_t point, const struct call_notes *notes)
{
	struct sighting entry = notes ? sighting_of_entry(notes) : (struct sighting){ 0 };
	/* A row of a summary is that of the thread as it entered. */
	struct sighting call = notes && !hits->prints ? entry : sighting_now(hits, point);

	call.entry = entry.entry;
	call.exit = &hits->hit->sample;
	call.depth = entry.depth;
	call.is_return = true;
	call.counts = counts_returns(hits);
	call.is_timed = notes && hits->pairs;
	call.duration = call.exit->record.time - entry.time;
	if (hits->filter_place == FILTER_ON_RETURN && hits->filter.is_ours &&
	    !filter_passes(&hits->filter, &call))
		return;
	if (call.counts && !hits->allowance)
		return;
	if (notes && hits->result)
		hits->unrelayed_count += value_read(hits->result, &call, 0).kind == READING_UNKNOWN;
	if (call.is_timed && hits->nests)
		call.self_time = nesting_self_time(&notes->nest, call.duration);
	if (call.is_timed && call.counts && hits->prints) {
		show(hits, &entry);
		/* An entry that was kept for its return is of no use alone. */
		hits->allowance += !hits->allowance;
	}
	show(hits, &call);
}

static void take_end(const struct call_notes *notes, enum ending ending, void *context)
{
	struct hits *hits = context;

	if (notes->is_unwanted || !hits->shows_returns)
		return;
	if (notes->nest.process && !notes->is_inherited)
		nesting_leave(&notes->nest, ending == ENDING_RETURN);
	if (ending == ENDING_RETURN) {
		take_return(hits, notes->point, notes->is_inherited ? NULL : notes);
	} else if ((ending == ENDING_UNSEEN || (hits->counts_late && hits->pairs)) &&
		   !notes->is_inherited && hits->filter_place != FILTER_ON_RETURN) {
		struct sighting call = sighting_of_entry(notes);

		call.time = hits->time;
		call.is_return = true;
		call.counts = counts_returns(hits);
		show(hits, &call);
	}
}

/* Where no exit can be seen, nothing later would tell that the call is over. */
static void end_if_blind(struct hits *hits, const struct hit *hit)
{
	const struct body *body = hit->site->body;
	bool is_blind = body->unseen && hits->shows_returns;

	for (size_t i = 0; is_blind && i < body->part_count; i++)
		is_blind = !body->parts[i]->exit_count;
	if (is_blind)
		calls_leave(&hits->calls, hit->at, body, ENDING_UNSEEN);
}

static struct nest nest_of(struct hits *hits, const struct hit *hit)
{
	enum convention convention = hit->site->point->convention;
	struct nest nest = { process_of(hits, hit->at.thread), hit->at.thread,
			     convention == CONVENTION_C ? hit->at.stack : UINT64_MAX, 0, 0 };

	if (convention == CONVENTION_GO_REGISTERS && hits->own_field_count > FIELD_GOROUTINE)
		nest.strand = own_number(hit, FIELD_GOROUTINE);
	nesting_enter(&nest);
	return nest;
}

static void begin_call(struct hits *hits, const struct hit *hit, const struct sighting *call,
		       struct call_notes *notes)
{
	const struct site *site = hit->site;

	notes->entry = hit->sample;
	notes->point = call->point;
	notes->thread = call->thread;
	notes->pid = call->pid;
	for (; notes->comm_size < call->comm.size && notes->comm_size < COMM_SIZE;
	     notes->comm_size++)
		notes->comm[notes->comm_size] = call->comm.bytes[notes->comm_size];
	if (!hits->keeps_entries || notes->is_unwanted)
		notes->entry.record.bytes = (struct span){ 0 };
	if (site->point->has_return_probe) {
		calls_enter_probed(&hits->calls, hit->at, notes);
		notes->is_unwanted = true;
	}
	if (site->body &&
	    (site->point->loops || (hits->shows_returns && !site->point->has_return_probe))) {
		calls_enter(&hits->calls, hit->at, site->body, notes);
		end_if_blind(hits, hit);
	}
}

/* Puts what the hit's other records brought behind its own. */
static void extend(struct hits *hits, struct hit *hit)
{
	struct span *bytes = &hit->sample.record.bytes;
	struct columns *all = &hits->extended;

	if (!hit->annex || !hit->annex->piece_count || hit->sample.extra_start)
		return;
	all->length = 0;
	columns_put_bytes(all, *bytes);
	hit->sample.extra_start = (uint32_t)bytes->size;
	if (hit->site->role == ROLE_ENTER && hits->stack_size)
		frames_put(all, &hits->walker, process_of(hits, hit->at.thread), hit->site,
			   &hit->annex->stack);
	else
		columns_put_bytes(all, hit->annex->stack.bytes);
	bytes->bytes = (unsigned char *)all->text;
	bytes->size = all->length;
}

static bool is_wanted(struct hits *hits, struct hit *hit, const struct sighting *call)
{
	if (hit->sample.source->kind == SOURCE_REJECTED || !hits->allowance)
		return false;
	if (hits->filter_place != FILTER_ON_ENTRY || !hits->filter.is_ours)
		return true;
	if (hits->filter.names_frames)
		extend(hits, hit);
	return filter_passes(&hits->filter, call);
}

static void take_entry(struct hits *hits, struct hit *hit)
{
	if (hits->follows && hit->site->body &&
	    !calls_arrive(&hits->calls, hit->at, hit->site->body))
		return;

	struct sighting call = sighting_now(hits, point_of(hits, hit->site));
	struct call_notes notes = { 0 };
	/* Amid lost records, this call's return and the next call's entry may both be missing. */
	bool is_followed = hits->follows && !hit->site->station && call.time >= hits->loss_end;

	call.entry = &hit->sample;
	call.counts = true;
	notes.is_unwanted = !is_wanted(hits, hit, &call);
	if (!notes.is_unwanted) {
		extend(hits, hit);
		if (is_followed && hits->nests)
			notes.nest = nest_of(hits, hit);
		call.depth = notes.nest.depth;
		/* No return will come for a station. */
		if (hit->site->station ? hits->filter_place != FILTER_ON_RETURN
				       : !counts_returns(hits))
			show(hits, &call);
	}
	if (is_followed)
		begin_call(hits, hit, &call, &notes);
}

static void take_leave(struct hits *hits, struct hit *hit)
{
	extend(hits, hit);

	const struct site *site = hit->site;
	uint32_t point = point_of(hits, site);
	bool is_paired = site->is_return
				 ? calls_leave_probed(&hits->calls, hit->at, point)
				 : calls_leave(&hits->calls, hit->at, site->body, ENDING_RETURN);
	/* An exit also sees calls that began before the run, and those of whatever shares it. */
	bool is_points = site->is_return ? !site->point->loops : site->is_own && hits->loss_end;

	if (!is_paired && is_points && hits->filter_place != FILTER_ON_ENTRY)
		take_return(hits, point, NULL);
}

static void take_pass(struct hits *hits, const struct hit *hit)
{
	const struct site *site = hit->site;
	const struct exit *exit = site->exit;
	uint64_t test = own_number(hit, hits->own_field_count);

	if (site->is_arrival) {
		calls_arrive(&hits->calls, hit->at, site->body);
		end_if_blind(hits, hit);
	}
	if (!exit || (exit->is_conditional &&
		      !site->point->target->arch->decoder->is_taken(exit->condition.test, test)))
		return;
	if (exit->kind == EXIT_LOST)
		calls_leave(&hits->calls, hit->at, site->body, ENDING_UNSEEN);
	else if (hits->time >= hits->loss_end)
		calls_jump(&hits->calls, hit->at, site->body, exit);
}

static void take_move(struct hits *hits, const struct hit *hit)
{
	unsigned first = hits->own_field_count;

	calls_move(&hits->calls,
		   (struct moment){ hit->at.thread, own_number(hit, first + MOVE_FROM) },
		   own_number(hit, first + MOVE_TO), own_number(hit, first + MOVE_SIZE));
}

static void take_probe(struct hits *hits, struct hit *hit)
{
	uint64_t site = own_number(hit, FIELD_SITE);

	if (site >= hits->plan->site_count)
		return;
	hit->site = &hits->plan->sites[site];
	hit->at.stack = hits->follows ? own_number(hit, FIELD_STACK) : 0;
	if (hit->site->role == ROLE_ENTER)
		take_entry(hits, hit);
	else if (hit->site->role == ROLE_LEAVE)
		take_leave(hits, hit);
	else if (hit->site->role == ROLE_PASS)
		take_pass(hits, hit);
	else if (hit->site->role == ROLE_MOVE)
		take_move(hits, hit);
	else
		frames_take_landmark(&hits->walker, process_of(hits, hit->at.thread), hit->site,
				     &hit->sample);
}

static void keep_program(struct hits *hits, const char *path)
{
	for (size_t i = 0; i < hits->program_count; i++)
		if (!strcmp(hits->programs[i], path))
			return;
	if (*path && hits->program_count < MAX_PROGRAMS)
		hits->programs[hits->program_count++] = format_text("%s", path);
}

static void take_exec(struct hits *hits, const struct hit *hit)
{
	struct span bytes =
		record_string(&hit->sample.record, &hit->sample.source->format.fields[1], 0);
	char *path =
		format_text("%.*s", (int)bytes.size, bytes.size ? (const char *)bytes.bytes : "");

	/* A thread takes over its leader's ID. */
	calls_end_thread(&hits->calls, (uint32_t)own_number(hit, 0));
	if (hits->keeps_programs && !hits->awaits_exec)
		keep_program(hits, path);
	hits->awaits_exec = false;
	if (hits->tracks_threads)
		processes_of_leader(&hits->calls.processes, hit->at.thread)->layout.program = path;
	else
		free(path);
}

static void take_thread_event(struct hits *hits, const struct hit *hit)
{
	if (hit->sample.source->kind == SOURCE_CLONE) {
		/* While the parent may still be asked for its own. */
		if (hits->needs_pid)
			process_of(hits, hit->at.thread);
		calls_clone(&hits->calls, hit->at.thread, (uint32_t)own_number(hit, 0),
			    own_number(hit, 1) & CLONE_THREAD);
		return;
	}
	calls_end_thread(&hits->calls, hit->at.thread);
	if (hit->sample.source->kind == SOURCE_EXEC)
		take_exec(hits, hit);
}

static void take_sample(const struct sample *sample, const struct annex *annex, void *context)
{
	struct hits *hits = context;
	struct hit hit = { *sample, annex, NULL, { record_thread(&sample->record), 0 } };

	hits->hit = &hit;
	hits->time = sample->record.time;
	if (sample->source->kind >= SOURCE_EXEC)
		take_thread_event(hits, &hit);
	else if (hits->readers.count && number_table_get(&hits->readers, hit.at.thread, 0))
		hits->muted_reader = hits->muted_reader ? hits->muted_reader : hit.at.thread;
	else if (!hits->awaits_exec)
		take_probe(hits, &hit);
	hits->hit = NULL;
}

void hits_take(struct hits *hits, const struct record *record, uint64_t loss_end)
{
	struct sample sample = { *record, source_of(hits, record), 0 };

	if (loss_end > hits->loss_end) {
		joiner_settle(&hits->joiner, UINT64_MAX, true);
		hits->loss_end = loss_end;
		hits->awaits_exec = false; /* it may be among the lost */
		calls_end_all(&hits->calls, true);
	}
	if (sample.source && record_thread(record) != hits->own_thread)
		joiner_take(&hits->joiner, &sample);
}

void hits_catch_up(struct hits *hits, uint64_t time)
{
	joiner_settle(&hits->joiner, time - SPARE_PATIENCE_NS, false);
	hits->walker.round++;
}

void hits_finish(struct hits *hits)
{
	joiner_settle(&hits->joiner, UINT64_MAX, false);
	calls_end_all(&hits->calls, false);
}

void hits_survey(struct hits *hits, const struct id_list *pids)
{
	processes_survey(&hits->calls.processes, pids);
	for (size_t i = 0; hits->stack_size && i < pids->count; i++)
		layout_look(&process_of(hits, (uint32_t)pids->items[i])->layout, pids->items[i], 0);
}

void hits_prepare(struct hits *hits)
{
	const struct arch *arch = hits->plan->points.items->target->arch;

	hits->walker.round = 1;
	hits->joiner = (struct joiner){ .on_sample = take_sample, .context = hits };
	hits->calls = (struct calls){ .on_end = take_end,
				      .context = hits,
				      .least_popped = arch->least_popped,
				      .most_popped = arch->most_popped };
}

void hits_free(struct hits *hits)
{
	calls_free(&hits->calls);
	joiner_free(&hits->joiner);
	images_free(&hits->walker.images);
	filter_free(&hits->filter);
	free(hits->values.items);
	free(hits->extended.text);
	free(hits->readers.slots);
	for (size_t i = 0; i < hits->program_count; i++)
		free(hits->programs[i]);
}
