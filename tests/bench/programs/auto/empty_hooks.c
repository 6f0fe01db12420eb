/* The least that -finstrument-functions can cost. */

/* NOLINTBEGIN(*-reserved-identifier,cert-dcl*): the compiler chooses these names. */
void __cyg_profile_func_enter(void *function, void *caller)
{
    (void)function;
    (void)caller;
}

void __cyg_profile_func_exit(void *function, void *caller)
{
    (void)function;
    (void)caller;
}
/* NOLINTEND(*-reserved-identifier,cert-dcl*) */
