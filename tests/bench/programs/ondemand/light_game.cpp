// A game that mostly sleeps, and calls thousands of functions a few times in each frame.
#include <iprof/iprof.h>
#include <nlohmann/json.hpp>

#include <cstdio>
#include <ctime>
#include <string>
#include <unistd.h>

static double cpu_ms()
{
    timespec now{};
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return static_cast<double>(now.tv_sec) * 1e3 + static_cast<double>(now.tv_nsec) / 1e6;
}

static bool exchange_state(int frame)
{
    nlohmann::json players = nlohmann::json::array();
    for (int i = 0; i < 4; i++) {
        players.push_back({{"id", i}, {"name", "player " + std::to_string(i)}, {"x", frame / 7.0}});
    }
    return nlohmann::json::parse(players.dump()) == players;
}

// Prints the CPU time of its frames after the first 120, in ms.
int main()
{
    double first_ms = 0;
    try {
        for (int frame = 1; frame <= 720; frame++) {
            if (!exchange_state(frame)) {
                return 1;
            }
            usleep(16000);
            iprof_frame();
            first_ms = frame == 120 ? cpu_ms() : first_ms;
        }
    } catch (...) {
        return 1;
    }
    std::printf("%f\n", cpu_ms() - first_ms);
}
