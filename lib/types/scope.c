#include "types/scope.h"

#include <stdio.h>
#include <string.h>

/* Writes "a::b::", or nothing for the global namespace. Unnamed namespaces are left out: a header
 * may put its types in one, and each compiler spells them differently. */
static size_t write_scope(const evr_type *type, char scope[EVR_NAME_MAX + 1])
{
    static const char lead[] = "T = ";
    const char *part = type->cxx_name_ ? strstr(type->cxx_name_, lead) : NULL;
    size_t size = 0;
    for (part = part ? part + strlen(lead) : "";;) {
        const size_t length = strcspn(part, ":<]") + strlen("::");
        if (part[length - strlen("::")] != ':' || size + length > EVR_NAME_MAX)
            break;
        if (*part != '{' && *part != '(') {
            memcpy(scope + size, part, length);
            size += length;
        }
        part += length;
    }
    scope[size] = '\0';
    return size;
}

bool evr_types_share_scope(const evr_type *a, const evr_type *b)
{
    if (!a->cxx_name_ || !b->cxx_name_ || strcmp(a->cxx_name_, b->cxx_name_) == 0)
        return true;
    char scope_a[EVR_NAME_MAX + 1], scope_b[EVR_NAME_MAX + 1];
    write_scope(a, scope_a);
    write_scope(b, scope_b);
    return strcmp(scope_a, scope_b) == 0;
}

void evr_type_qualified_name(const evr_type *type, char name[EVR_NAME_MAX + 1])
{
    const size_t size = write_scope(type, name);
    const char *colon = strrchr(type->name, ':');
    snprintf(name + size, EVR_NAME_MAX + 1 - size, "%s%s",
             size ? "" : "::", colon ? colon + 1 : type->name);
}
