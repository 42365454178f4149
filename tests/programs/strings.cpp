/* usage: strings FORM TEXT...
 *
 * Checks each text in a frame of its own, as a "string", a "view" or a "pointer". A dot in a text
 * stands for a zero byte. */
#include "evr.h"

#include <algorithm>
#include <string>
#include <string_view>

int main(int count, char **words)
{
    for (int i = 2; i < count; i++) {
        std::string text = words[i];
        std::replace(text.begin(), text.end(), '.', '\0');
        const std::string_view form = words[1];
        const std::string longer = text + "beyond the view";
        if (form == "string")
            EVR_CHECK("packet", text);
        else if (form == "view")
            EVR_CHECK("packet", std::string_view(longer).substr(0, text.size()));
        else
            EVR_CHECK("packet", text.c_str());
        evr_frame();
    }
}
