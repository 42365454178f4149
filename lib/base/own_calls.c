#include "base/own_calls.h"

_Thread_local bool evr_makes_own_calls __attribute__((tls_model("initial-exec")));
