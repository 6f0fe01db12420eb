/* tracy::SetThreadName, which is there with TRACY_ENABLE on or off. */
#ifndef IPROF_TRACY_SYSTEM_HPP
#define IPROF_TRACY_SYSTEM_HPP

#include "../tracy/TracyC.h"

namespace tracy
{

inline void SetThreadName(const char *name)
{
    (void)name;
    TracyCSetThreadName(name)
}

inline void SetThreadNameWithHint(const char *name, int32_t)
{
    SetThreadName(name);
}

} // namespace tracy

#endif
