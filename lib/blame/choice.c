#include "blame/choice.h"

#include "blame/field.h"

#include <stdio.h>

const char *evr_path_in_check(const evr_blame_log *log, const evr_record *check, bool *is_qualified)
{
    const char *field = log->field, *name = evr_name_text(check->names.name);
    const size_t size = strlen(name);
    const bool has_name = strncmp(field, name, size) == 0 && (!field[size] || field[size] == '.');
    const char *path = has_name ? field + size + (field[size] == '.') : field;
    const evr_layout *layout = check->type->layout;
    if (check->type->use == EVR_TYPE_OF_SCALAR) {
        *is_qualified = has_name && (!*path || strcmp(path, "value") == 0);
        return *is_qualified ? path : NULL;
    }
    *is_qualified = has_name && evr_field_may_be_in(layout, path);
    if (*is_qualified)
        return path;
    return evr_field_may_be_in(layout, field) ? field : NULL;
}

bool evr_choose_check(evr_blame_log *log, const evr_record *check, bool is_qualified,
                      evr_blame_problem problem)
{
    const char *name = evr_name_text(check->names.name);
    if (log->is_found && strncmp(name, log->check, sizeof log->check - 1) != 0) {
        snprintf(log->other_check, sizeof log->other_check, "%s", name);
        if (!log->is_qualified)
            log->problem = EVR_BLAME_AMBIGUOUS;
        return false;
    }
    if (!log->is_found) {
        snprintf(log->check, sizeof log->check, "%s", name);
        snprintf(log->check_site, sizeof log->check_site, "%s",
                 check->names.site ? check->names.site : "");
        log->is_qualified = is_qualified;
    }
    log->is_found = true;
    log->problem = check->type->use == EVR_TYPE_OF_SCALAR ? EVR_BLAME_BY_VALUE : problem;
    return !log->problem;
}
