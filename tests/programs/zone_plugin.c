// With NAME, a library with one zone. Without it, a program that loads such libraries in turn.
#include <dlfcn.h>
#include <sonde/zones.h>

#ifdef NAME
void work(void)
{
    SONDE_ZONE(NAME);
}
#else
int main(int count, char **arguments)
{
    SONDE_ZONE("host");
    for (int i = 1; i < count; i++) {
        void *library = dlopen(arguments[i], RTLD_NOW);
        ((void (*)(void))dlsym(library, "work"))();
        dlclose(library);
    }
}
#endif
