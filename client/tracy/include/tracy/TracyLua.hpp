/* The Lua functions of Tracy 0.13, recorded by iprof. Include Lua's headers first. */
#ifndef IPROF_TRACY_LUA_HPP
#define IPROF_TRACY_LUA_HPP

#include "Tracy.hpp"

#include <stdio.h>
#include <string.h>

#if IPROF_TRACY_ON_
namespace iprof_lua_
{

/*
 * The zones that one Lua state has open. A script can raise an error past its ends, or end what it
 * never began, so an end looks here for its own zone and cannot close the host's.
 */
struct open_zones {
    enum { LIMIT = 1024 };
    int count;
    struct zone {
        const void *coroutine, *function;
        TracyCZoneCtx context;
    } zones[LIMIT];
};

static inline open_zones &zones_of(lua_State *lua)
{
    lua_getfield(lua, LUA_REGISTRYINDEX, "iprof zones");
    auto *open = static_cast<open_zones *>(lua_touserdata(lua, -1));
    lua_pop(lua, 1);
    if (!open) {
        open = static_cast<open_zones *>(lua_newuserdata(lua, sizeof *open));
        open->count = 0;
        lua_setfield(lua, LUA_REGISTRYINDEX, "iprof zones");
    }
    return *open;
}

static inline const void *function_of(lua_State *lua, lua_Debug *call)
{
    lua_getinfo(lua, "f", call);
    const void *function = lua_topointer(lua, -1);
    lua_pop(lua, 1);
    return function;
}

/* The index of the coroutine's innermost zone, or of the innermost that `function` began; or -1. */
static inline int find(const open_zones &open, const lua_State *lua, const void *function)
{
    int index = open.count - 1;
    while (index >= 0 && (open.zones[index].coroutine != lua ||
                          (function && open.zones[index].function != function))) {
        index--;
    }
    return index;
}

/* The folder stays, as the scripts of many mods share one name. */
static inline const char *file_with_folder(const char *path)
{
    const char *start = path + strlen(path);
    for (int slashes = 0; start > path && (slashes += start[-1] == '/') < 2;) {
        start--;
    }
    return start;
}

/* A function has no name of its own, so it goes by its caller's name for it, and its place. */
static inline void begin(lua_State *lua, open_zones &open, lua_Debug *call, const char *name)
{
    if (open.count == open_zones::LIMIT) {
        /* The oldest are most likely those that errors have left. */
        open.count /= 2;
        memmove(open.zones, open.zones + open.count, sizeof open.zones / 2);
    }
    char place[256];
    lua_getinfo(lua, name ? "S" : "Sn", call);
    if (!name) {
        snprintf(place, sizeof place, "%.128s (%s:%d)", call->name ? call->name : "function",
                 file_with_folder(call->short_src), call->linedefined);
    }
    const void *function = function_of(lua, call);
    iprof_token token =
        iprof_dynamic_begin_(name ? name : place, call->short_src, call->linedefined, 0);
    open.zones[open.count++] = {lua, function, iprof_tracy_context_(token)};
}

/* The coroutine's zones inside it go too. The client reports those as ends that were skipped. */
static inline void end(open_zones &open, int index)
{
    if (index < 0) {
        return;
    }
    const void *coroutine = open.zones[index].coroutine;
    iprof_tracy_end_(open.zones[index].context);
    for (int inner = open.count - 1; inner >= index; inner--) {
        open_zones::zone *zone = open.zones + inner;
        if (zone->coroutine == coroutine) {
            memmove(zone, zone + 1, static_cast<size_t>(--open.count - inner) * sizeof *zone);
        }
    }
}

/* The function that called into here, or else this one, where the host called it itself. */
static inline lua_Debug caller(lua_State *lua)
{
    lua_Debug call;
    if (!lua_getstack(lua, 1, &call)) {
        lua_getstack(lua, 0, &call);
    }
    return call;
}

static inline int begin_zone(lua_State *lua, const char *name)
{
    if (IPROF_ON_) {
        lua_Debug call = caller(lua);
        begin(lua, zones_of(lua), &call, name);
    }
    return 0;
}

static inline int end_zone(lua_State *lua)
{
    open_zones &open = zones_of(lua);
    lua_Debug call = caller(lua);
    int own = find(open, lua, function_of(lua, &call));
    end(open, own >= 0 ? own : find(open, lua, nullptr));
    return 0;
}

static inline int describe_zone(lua_State *lua, void (*emit)(TracyCZoneCtx, const char *, size_t))
{
    size_t size;
    const char *text = lua_tolstring(lua, 1, &size);
    const open_zones &open = zones_of(lua);
    int index = find(open, lua, nullptr);
    if (text && index >= 0) {
        emit(open.zones[index].context, text, size);
    }
    return 0;
}

static inline int send_message(lua_State *lua)
{
    size_t size;
    if (const char *text = lua_tolstring(lua, 1, &size)) {
        ___tracy_emit_message(text, size, 0);
    }
    return 0;
}

/* No hook tells of the functions that an error has left. They end when their catcher next calls. */
static inline void end_abandoned(lua_State *lua, open_zones &open)
{
    lua_Debug call;
    for (int level = 1; lua_getstack(lua, level, &call) && lua_getinfo(lua, "S", &call); level++) {
        if (strcmp(call.what, "C") != 0) {
            int own = find(open, lua, function_of(lua, &call));
            for (int inner; own >= 0 && (inner = find(open, lua, nullptr)) > own;) {
                end(open, inner);
            }
            return;
        }
    }
}

static inline void follow_call(lua_State *lua, lua_Debug *call)
{
    open_zones &open = zones_of(lua);
    bool begins = call->event == LUA_HOOKCALL;
#ifdef LUA_HOOKTAILCALL
    /* A tail call's caller has no return of its own. Lua 5.1 makes one up, after the callee's. */
    bool ends_caller = call->event == LUA_HOOKTAILCALL;
    begins |= ends_caller;
#else
    bool ends_caller = call->event == LUA_HOOKTAILRET;
#endif
    if (ends_caller) {
        end(open, find(open, lua, nullptr));
    }
    /* C functions are left out: LuaJIT tells of no return from them, and these are among them. */
    if ((begins || call->event == LUA_HOOKRET) && lua_getinfo(lua, "S", call) &&
        strcmp(call->what, "C") != 0) {
        if (begins) {
            end_abandoned(lua, open);
            begin(lua, open, call, nullptr);
        } else {
            end(open, find(open, lua, function_of(lua, call)));
        }
    }
}

} // namespace iprof_lua_
#endif

namespace tracy
{

static inline void LuaRegister(lua_State *lua)
{
#if IPROF_TRACY_ON_
#define IPROF_LUA_(result) [](lua_State *state) { return iprof_lua_::result; }
#else
#define IPROF_LUA_(result) [](lua_State *) { return 0; }
#endif
    const struct {
        const char *name;
        lua_CFunction function;
    } functions[] = {
        {"ZoneBegin", IPROF_LUA_(begin_zone(state, nullptr))},
        {"ZoneBeginS", IPROF_LUA_(begin_zone(state, nullptr))},
        {"ZoneBeginN", IPROF_LUA_(begin_zone(state, lua_tostring(state, 1)))},
        {"ZoneBeginNS", IPROF_LUA_(begin_zone(state, lua_tostring(state, 1)))},
        {"ZoneEnd", IPROF_LUA_(end_zone(state))},
        {"ZoneText", IPROF_LUA_(describe_zone(state, ___tracy_emit_zone_text))},
        {"ZoneName", IPROF_LUA_(describe_zone(state, ___tracy_emit_zone_name))},
        {"Message", IPROF_LUA_(send_message(state))},
    };
#undef IPROF_LUA_
    lua_newtable(lua);
    for (const auto &entry : functions) {
        lua_pushcfunction(lua, entry.function);
        lua_setfield(lua, -2, entry.name);
    }
    lua_setglobal(lua, "tracy");
}

/* For lua_sethook, with LUA_MASKCALL and LUA_MASKRET. */
static inline void LuaHook(lua_State *lua, lua_Debug *call)
{
    (void)lua, (void)call;
    IPROF_TRACY_(if (IPROF_ON_) { iprof_lua_::follow_call(lua, call); })
}

/* The script stays as it is. Its calls do nothing where profiling is off. */
static inline void LuaRemove(char * /* script */)
{
}

} // namespace tracy

#endif
