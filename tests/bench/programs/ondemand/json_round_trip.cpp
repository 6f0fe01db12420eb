// Builds, writes, parses, flattens and compares JSON documents with nlohmann's library.
#include <nlohmann/json.hpp>

#include <cstdlib>
#include <string>

static nlohmann::json make_document(int round)
{
    nlohmann::json items = nlohmann::json::array();
    for (int i = 0; i < 500; i++) {
        items.push_back({{"id", i + round},
                         {"name", "item \"" + std::to_string(i * 7919) + "\""},
                         {"price", i / 7.0},
                         {"tags", {"new", i % 2 == 0, nullptr, {{"depth", i % 5}}}}});
    }
    return {{"round", round}, {"items", items}};
}

int main(int argc, char **argv)
{
    const long rounds = argc > 1 ? std::strtol(argv[1], nullptr, 10) : 1;
    try {
        for (int round = 0; round < rounds; round++) {
            const nlohmann::json document = make_document(round);
            const nlohmann::json parsed = nlohmann::json::parse(document.dump(2));
            if (nlohmann::json::from_cbor(nlohmann::json::to_cbor(parsed)) != document ||
                parsed.flatten().empty()) {
                return 1;
            }
        }
    } catch (...) {
        return 1;
    }
}
