#include "score.h"

enum {
    POINTS_PER_ROW = 10,
    PAR_SECONDS = 120,
    POINTS_PER_SECOND_SAVED = 25
};

static int time_bonus(const score *tally)
{
    const int64_t saved = PAR_SECONDS - (tally->clock_ms - tally->level_began_ms) / 1000;
    return saved > 0 && saved <= PAR_SECONDS ? (int)saved * POINTS_PER_SECOND_SAVED : 0;
}

static void score_brick(const BrickHit *hit, void *user)
{
    score *tally = user;
    tally->combo++;
    const int height = WALL_ROWS - hit->brick / WALL_COLUMNS;
    const int multiplier = tally->combo + (tally->bug == BUG_SCORE);
    const int points =
        POINTS_PER_ROW * height * multiplier + (hit->bricks_left ? 0 : time_bonus(tally));
    tally->state->score += points;
    evr_publish(tally->bus, Scored, &(Scored){points, tally->combo, tally->state->score});
}

static void end_combo(const Touched *touched, void *user)
{
    score *tally = user;
    if (touched->surface == PADDLE || touched->surface == FLOOR)
        tally->combo = 0;
}

static void reset_score(const Progress *progress, void *user)
{
    score *tally = user;
    if (progress->stage == LEVEL_BEGAN) {
        tally->combo = 0;
        tally->level_began_ms = tally->clock_ms;
    } else if (progress->stage == GAME_BEGAN) {
        tally->state->score = 0;
    }
}

static void note_time(const Tick *tick, void *user)
{
    score *tally = user;
    tally->clock_ms = tick->clock_ms;
}

void score_start(score *tally)
{
    evr_subscribe(tally->bus, BrickHit, score_brick, tally);
    evr_subscribe(tally->bus, Touched, end_combo, tally);
    evr_subscribe(tally->bus, Progress, reset_score, tally);
    evr_subscribe(tally->bus, Tick, note_time, tally);
}
