/* lua_host SCRIPT [hook]: runs the script's text inside a zone of the host's. */
#include <lua.hpp>

#include <cstdio>
#include <tracy/TracyLua.hpp>

int main(int count, char **words)
{
    lua_State *lua = luaL_newstate();
    luaL_openlibs(lua);
    tracy::LuaRegister(lua);
    tracy::LuaRemove(words[1]);
    if (count > 2) {
        lua_sethook(lua, tracy::LuaHook, LUA_MASKCALL | LUA_MASKRET, 0);
    }
    int status = luaL_loadbuffer(lua, words[1], strlen(words[1]), "@/games/mod/init.lua");
    {
        ZoneScopedN("host");
        status = status ? status : lua_pcall(lua, 0, 0, 0);
        ZoneNamedN(after, "after", true);
    }
    if (status != 0) {
        puts(lua_tostring(lua, -1));
    }
    lua_close(lua);
    return status;
}
