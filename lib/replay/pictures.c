#include "replay/pictures.h"

#include "replay/text.h"

static evr_painter offered;

void evr_pictures_take_offer(evr_painter painter)
{
    offered = painter;
}

void evr_pictures_list_unchecked(const char *drawing)
{
    evr_gap_list(&evr_replaying.channel->gaps, EVR_GAP_DRAWING, "%s", drawing);
}

void evr_pictures_explain(const evr_replay *replay, evr_finding *finding)
{
    if (replay->side || !offered)
        return;
    evr_channel *channel = replay->channel;
    evr_picture picture = {EVR_PICTURE_WIDTH, EVR_PICTURE_HEIGHT, channel->picture.pixels};
    EVR_SET_TEXT(finding->summary, "the screen differs");
    finding->is_of_picture = true;
    if (!channel->tool_pid) {
        EVR_SET_TEXT(finding->hint, "evr replay writes a picture of it");
    } else if (offered(&picture)) {
        channel->picture.width = picture.width;
        channel->picture.height = picture.height;
    }
}
