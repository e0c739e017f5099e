// lld as a library: a process for each link would cost more than the rest of a small build.
#include <lld/Common/Driver.h>
#include <llvm/Support/raw_ostream.h>

#include <cstring>

LLD_HAS_DRIVER(elf)

// Returns null, or a message to `free`.
extern "C" char *lanewise_link_elf(const char *const *args, size_t count) {
    std::string log;
    llvm::raw_string_ostream stream(log);
    lld::Result result = lld::lldMain({args, count}, stream, stream, {{lld::Gnu, &lld::elf::link}});
    if (!result.canRunAgain) abort();
    return result.retCode ? strdup(log.c_str()) : nullptr;
}
