// A library that is built without iprof's flags, and catches what a callback throws.
struct lua_State;

extern "C" void throw_something()
{
    throw 1;
}

extern "C" void catch_and_go_on(void (*first)(), int (*then)(lua_State *))
{
    try {
        first();
    } catch (...) {
        then(nullptr);
    }
}
