#include "replay/reads.h"

#include "replay/clock.h"
#include "replay/control.h"
#include "replay/convert.h"
#include "replay/cursor.h"
#include "replay/expect.h"
#include "replay/report.h"
#include "types/number.h"

#include <inttypes.h>

enum {
    SUPPLIES_SEARCHED = 64,
    READS_TO_SURVIVE = 100
};

static bool precedes(evr_moment a, evr_moment b)
{
    return a.frame < b.frame || (a.frame == b.frame && a.segment < b.segment);
}

static bool coincide(evr_moment a, evr_moment b)
{
    return a.frame == b.frame && a.segment == b.segment;
}

static bool is_counted(uint32_t kind)
{
    return kind == EVR_READ_VALUE || kind == EVR_READ_BLOB;
}

/* Values belong to their frame, and the other reads to their segment of it. */
static evr_moment moment_for(uint32_t kind, evr_moment moment)
{
    return (evr_moment){moment.frame, is_counted(kind) ? 0 : moment.segment};
}

static evr_moment moment_of(const evr_supply *supply)
{
    return moment_for(supply->kind, (evr_moment){supply->frame, supply->segment});
}

/* A surplus or a shortfall can shift a name's later results, so a report mentions the first. */
static void note_drift(evr_replay *replay, uint32_t kind, const char *name, evr_moment at,
                       uint64_t made, uint64_t recorded)
{
    char *drift = replay->channel->drift;
    if (!replay->compares || (*drift && !precedes(at, replay->drift_at)))
        return;
    replay->drift_at = at;
    evr_text_set(drift, EVR_FINDING_TEXT,
                 "read counts first differed in frame %" PRIu64 ": %s \"%s\" had %s%" PRIu64
                 ", and %" PRIu64 " recorded",
                 at.frame, evr_read_kind_name((evr_read_kind)kind), name,
                 made > recorded ? "at least " : "", made, recorded);
}

static void drop_before(evr_replay *replay, evr_stock *stock, evr_moment limit)
{
    for (const evr_supply *first;
         (first = evr_stock_first(stock)) && precedes(moment_of(first), limit);) {
        const evr_moment at = moment_of(first);
        const char *name = first->name->text;
        const uint64_t made = coincide(at, stock->at) ? stock->served : 0;
        uint64_t unused = 0;
        for (; first && coincide(moment_of(first), at); first = evr_stock_first(stock)) {
            unused += first->read.count - stock->taken;
            evr_stock_drop(&replay->stocks, stock);
        }
        note_drift(replay, stock->kind, name, at, made, made + unused);
    }
}

/* Where swaps may have come or gone, results stay for the rest of their frame. */
static bool is_lenient(const evr_replay *replay)
{
    return replay->loose || !replay->compares;
}

static evr_moment oldest_usable(const evr_replay *replay, const evr_stock *stock)
{
    return is_lenient(replay) ? (evr_moment){replay->now.frame, 0}
                              : moment_for(stock->kind, replay->now);
}

void evr_reads_sweep(evr_replay *replay)
{
    for (size_t i = 0; i < replay->stocks.all.count; i++) {
        evr_stock *stock = replay->stocks.all.items[i];
        if (stock->kind != EVR_SUPPLY_INPUT)
            drop_before(replay, stock, oldest_usable(replay, stock));
    }
}

static bool has_supply_at(const evr_stock *stock, evr_moment now)
{
    const evr_supply *supply = evr_stock_first(stock);
    for (int i = 0; supply && precedes(moment_of(supply), now) && i < SUPPLIES_SEARCHED; i++)
        supply = evr_stock_after(stock, supply);
    return supply && coincide(moment_of(supply), now);
}

static void restock(evr_replay *replay, evr_stock *stock, uint64_t frames)
{
    const evr_supply *first;
    do {
        evr_cursor_look_ahead(replay, stock, frames);
        first = evr_stock_first(stock);
        drop_before(replay, stock, oldest_usable(replay, stock));
    } while (first && !evr_stock_first(stock));
}

/* Takes the recorded result that is due, if there is one, as the stock's last. */
static bool take_due(evr_replay *replay, evr_stock *stock)
{
    const evr_moment now = moment_for(stock->kind, replay->now);
    restock(replay, stock, now.frame + 1);
    if (!coincide(stock->at, now) || !(stock->served || stock->extra)) {
        stock->has_own = has_supply_at(stock, now);
        if (stock->has_own)
            drop_before(replay, stock, now);
        stock->at = now;
        stock->served = stock->extra = 0;
    }
    const evr_supply *first = evr_stock_first(stock);
    const bool borrows = is_lenient(replay) && !stock->has_own && stock->kind != EVR_READ_BUDGET;
    if (!first || !(borrows ? first->frame == now.frame : coincide(moment_of(first), now))) {
        stock->extra++;
        return false;
    }
    evr_stock_take(&replay->stocks, stock);
    stock->served++;
    EVR_TALLY(replay, consumed, 1);
    evr_cursor_settle(replay, false);
    return true;
}

static bool give_bytes(evr_replay *replay, const evr_stock *stock, evr_seen_read *read)
{
    const evr_buffer *bytes = &stock->last_blob;
    /* As with snprintf, the result may count more than the buffer took. */
    const uint64_t claimed = (int64_t)stock->last.bits < 0 ? 0 : stock->last.bits;
    if (bytes->failed) {
        evr_replay_refuse(replay, "out of memory");
    } else if (bytes->size > read->capacity) {
        evr_diverge_in_supply(replay, 0, read->name, "",
                              "blob \"%s\" has room for %zu bytes, and %zu were recorded",
                              read->name, read->capacity, bytes->size);
    } else if (bytes->size < claimed && bytes->size < read->capacity) {
        evr_diverge_in_supply(replay, 0, read->name, "",
                              "blob \"%s\" has room for %zu bytes, and only %zu of its %" PRIu64
                              " were recorded",
                              read->name, read->capacity, bytes->size, claimed);
    } else {
        if (bytes->size)
            memcpy(read->buffer, bytes->data, bytes->size);
        return true;
    }
    return false;
}

static bool give(evr_replay *replay, evr_read_result result, evr_seen_read *read)
{
    uint64_t bits;
    if (!evr_convert_number(result.number, result.bits, read->number, &bits)) {
        evr_diverge_in_supply(replay, 0, read->name, "",
                              "\"%s\" was recorded as %s, and does not fit the program's %s",
                              read->name, evr_kind_name(result.number),
                              evr_kind_name(read->number));
        return false;
    }
    read->bits = bits;
    read->error = result.error;
    EVR_TALLY(replay, reads, 1);
    return true;
}

static bool give_last(evr_replay *replay, const evr_stock *stock, evr_seen_read *read)
{
    return (read->kind != EVR_READ_BLOB || give_bytes(replay, stock, read)) &&
           give(replay, stock->last, read);
}

/* For a name that has had no result yet. False if none is to be found. */
static bool borrow_first(evr_replay *replay, evr_stock *stock)
{
    if (!stock->last.number)
        restock(replay, stock, UINT64_MAX);
    const evr_supply *first = evr_stock_first(stock);
    if (!stock->last.number && first) {
        stock->last = evr_stock_peek(stock);
        if (stock->kind == EVR_READ_BLOB)
            evr_buffer_add(&stock->last_blob, evr_supply_data(first).data, first->data_size);
    }
    return stock->last.number;
}

/* A feed needs a read that the recording does not have. */
static bool lack(evr_replay *replay, const evr_seen_read *read)
{
    if (replay->channel->request.reads_missing_live) {
        EVR_LIST_NAME(replay->channel->finding.live_reads, read->name);
        return false;
    }
    evr_finding finding;
    evr_finding_begin(&finding, EVR_FOUND_MISSING_VALUE, replay->channel);
    EVR_SET_TEXT(finding.subject, "%s", read->name);
    EVR_SET_TEXT(finding.summary, "the program reads %s \"%s\" at %s, which the recording lacks",
                 evr_read_kind_name(read->kind), read->name, finding.site);
    evr_replay_conclude(replay, &finding);
    return false;
}

static bool has_had_everything(evr_replay *replay)
{
    if (!evr_cursor_is_at_end(replay))
        return false;
    evr_reads_sweep(replay);
    return !replay->stocks.held_bytes;
}

static bool serve_surplus_value(evr_replay *replay, evr_stock *stock, evr_seen_read *read,
                                const evr_act *act)
{
    if (replay->compares)
        evr_cursor_settle(replay, true);
    if (replay->compares && evr_cursor_is_at_end(replay))
        evr_expect_past_end(replay, act);
    else if (replay->compares)
        evr_diverge_in_supply(replay, 0, read->name, "",
                              "%s \"%s\" is read more often than the %" PRIu64
                              " times that this frame recorded",
                              evr_read_kind_name(read->kind), read->name, stock->served);
    /* A program that has no frames to finish shows by its reads that it has outlived a crash. */
    if (!replay->compares && !replay->feeds && !replay->now.frame) {
        EVR_TALLY(replay, consumed, !replay->concluded);
        if (stock->extra >= READS_TO_SURVIVE)
            evr_replay_halt(replay, EVR_HALT_PAST_END);
    }
    if (!replay->feeds)
        return stock->last.number && give_last(replay, stock, read);

    /* A program without frames has only this to tell where a stopped recording ends. */
    const bool known = borrow_first(replay, stock);
    if (known && evr_run_was_stopped(&replay->outline->run) && has_had_everything(replay) &&
        !replay->channel->request.extra_frames)
        evr_replay_halt(replay, EVR_HALT_PAST_END);
    return known ? give_last(replay, stock, read) : lack(replay, read);
}

/* In a strict replay a value is compared too: it must be read just where it was. */
static void expect_value(evr_replay *replay, const evr_act *act, uint64_t name_hash)
{
    const evr_cue *cue = evr_expect(replay, act);
    if (!cue)
        return;
    if (cue->name->hash != name_hash || cue->how != act->how) {
        evr_diverge_from_cue(replay, act);
        return;
    }
    evr_control_pace(replay);
    if (++replay->cue_reads == cue->number) {
        replay->cue_reads = 0;
        evr_cursor_advance(replay);
    }
}

static bool serve_surplus_state(evr_replay *replay, evr_stock *stock, evr_seen_read *read,
                                const evr_act *act)
{
    if (read->kind == EVR_READ_BUDGET)
        return give(replay, (evr_read_result){.number = read->number}, read);
    /* A loop that only polls makes no other call by which to see that the recording is over. */
    if (replay->compares && evr_run_was_stopped(&replay->outline->run) &&
        !(replay->options.in_process && replay->outline->run.ending.kind == EVR_END_STOP) &&
        has_had_everything(replay) && evr_cursor_digests_match(replay))
        evr_expect_past_end(replay, act);
    if (stock->extra == 1 && !evr_cursor_is_at_end(replay))
        note_drift(replay, read->kind, read->name, stock->at, stock->served + 1, stock->served);

    if (read->kind == EVR_READ_POLL) {
        const evr_read_result idle = {.number = read->number, .bits = read->idle};
        return give(replay, stock->last.number ? stock->last : idle, read);
    }
    if (!borrow_first(replay, stock) && replay->feeds)
        return lack(replay, read);
    return give(replay, evr_clock_invent(stock, read->number), read);
}

bool evr_reads_serve(evr_replay *replay, evr_seen_read *read)
{
    const evr_act act = {.step = EVR_STEP_READ, .how = read->kind, .name = read->name};
    const uint64_t name_hash = evr_hash_text(read->name);
    evr_show_step(replay, EVR_STEP_READ, read->site);
    if (replay->used_up || (is_counted(read->kind) && !replay->loose))
        expect_value(replay, &act, name_hash);

    evr_stock *stock = evr_stock_get(&replay->stocks, name_hash, read->kind);
    if (!stock) {
        evr_replay_refuse(replay, "out of memory");
        return false;
    }
    if (take_due(replay, stock))
        return read->kind == EVR_READ_CLOCK ? give(replay, evr_clock_follow(stock), read)
                                            : give_last(replay, stock, read);
    return is_counted(read->kind) ? serve_surplus_value(replay, stock, read, &act)
                                  : serve_surplus_state(replay, stock, read, &act);
}
