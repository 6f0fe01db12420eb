/* The OpenGL zones of Tracy 0.13, as iprof's GPU zones. See docs/tracy.md. */
#ifndef IPROF_TRACY_OPENGL_HPP
#define IPROF_TRACY_OPENGL_HPP

#include "Tracy.hpp"

#include <iprof/gl.h>

/* NOLINTBEGIN(*-reserved-identifier,cert-dcl*,bugprone-macro-parentheses): Tracy's names. */
/* clang-format off */
#define TracyGpuContext IPROF_TRACY_(iprof_tracy_gl_init_();)
#define TracyGpuContextName(name, size) IPROF_TRACY_(IPROF_UNUSED_(name); IPROF_UNUSED_(size);)
#define TracyGpuCollect IPROF_TRACY_(iprof_gl_collect();)

#define TracyGpuNamedZoneC(zone, name, color, active) IPROF_TRACY_(IPROF_SITE_TOKEN_(zone, iprof_gpu_scope_end_, !(active) ? 0 : iprof_gpu_site_begin_, name, static_cast<unsigned>(color), IPROF_SITE_GPU_);)
#define TracyGpuNamedZone(zone, name, active) TracyGpuNamedZoneC(zone, name, 0, active)
#define TracyGpuZoneC(name, color) TracyGpuNamedZoneC(IPROF_UNIQUE_, name, color, true)
#define TracyGpuZone(name) TracyGpuZoneC(name, 0)
#define TracyGpuZoneTransient(zone, name, active) IPROF_TRACY_(IPROF_GPU_TOKEN_(zone, !(active) ? 0 : iprof_gpu_dynamic_begin_(name, __FILE__, __LINE__));)

#define TracyGpuNamedZoneS(zone, name, depth, active) TracyGpuNamedZone(zone, name, active)
#define TracyGpuNamedZoneCS(zone, name, color, depth, active) TracyGpuNamedZoneC(zone, name, color, active)
#define TracyGpuZoneS(name, depth) TracyGpuZone(name)
#define TracyGpuZoneCS(name, color, depth) TracyGpuZoneC(name, color)
#define TracyGpuZoneTransientS(zone, name, depth, active) TracyGpuZoneTransient(zone, name, active)
/* clang-format on */
/* NOLINTEND(*-reserved-identifier,cert-dcl*,bugprone-macro-parentheses) */

#endif
