// Runs `clang -cc1` in this process, on a file system that the caller supplies.
#include <clang/CodeGen/CodeGenAction.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <llvm-c/Core.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/VirtualFileSystem.h>

using namespace llvm;

// A file's text, which a NUL follows, and a number that tells it from other files. `text` is null if there is none.
struct Found {
    const char *text;
    size_t length;
    uint64_t identity;
};
using Find = Found (*)(void *files, const char *path, size_t length);

namespace {

struct OpenFile : vfs::File {
    vfs::Status about;
    StringRef text;

    OpenFile(vfs::Status about, StringRef text) : about(about), text(text) {}
    ErrorOr<vfs::Status> status() override { return about; }
    std::error_code close() override { return {}; }
    ErrorOr<std::unique_ptr<MemoryBuffer>> getBuffer(const Twine &name, int64_t, bool, bool) override {
        return MemoryBuffer::getMemBuffer(text, name.str());
    }
};

// Whatever is not a file is an empty directory. Clang then asks for a header even where its directory is missing, and
// so the caller learns of every path at which a new file would change the result.
struct CallerFiles : vfs::FileSystem {
    Find find;
    void *files;

    CallerFiles(Find find, void *files) : find(find), files(files) {}

    static vfs::Status describe(StringRef path, Found found) {
        using sys::fs::file_type;
        auto id = found.text ? sys::fs::UniqueID(1, found.identity) : sys::fs::UniqueID(2, hash_value(path));
        auto type = found.text ? file_type::regular_file : file_type::directory_file;
        return vfs::Status(path, id, {}, 0, 0, found.length, type, sys::fs::all_read);
    }

    ErrorOr<vfs::Status> status(const Twine &name) override {
        std::string path = name.str();
        return describe(path, find(files, path.data(), path.size()));
    }

    ErrorOr<std::unique_ptr<vfs::File>> openFileForRead(const Twine &name) override {
        std::string path = name.str();
        Found found = find(files, path.data(), path.size());
        if (!found.text) return std::make_error_code(std::errc::no_such_file_or_directory);
        return std::make_unique<OpenFile>(describe(path, found), StringRef(found.text, found.length));
    }

    vfs::directory_iterator dir_begin(const Twine &, std::error_code &) override { return {}; }
    ErrorOr<std::string> getCurrentWorkingDirectory() const override { return std::string("."); }
    std::error_code setCurrentWorkingDirectory(const Twine &) override { return {}; }
};

} // namespace

// Returns null if there were errors. `log` is for LLVMDisposeMessage.
extern "C" LLVMModuleRef lanewise_clang(LLVMContextRef context, const char *const *args, size_t count, Find find,
                                        void *files, char **log) {
    std::string text;
    raw_string_ostream out(text);
    auto caller_files = makeIntrusiveRefCnt<CallerFiles>(find, files);
    auto invocation = std::make_shared<clang::CompilerInvocation>();
    clang::TextDiagnosticPrinter printer(out, invocation->getDiagnosticOpts());
    clang::DiagnosticOptions defaults;
    auto about_args = clang::CompilerInstance::createDiagnostics(*caller_files, defaults, &printer, false);

    std::unique_ptr<Module> module;
    if (clang::CompilerInvocation::CreateFromArgs(*invocation, ArrayRef(args, count), *about_args)) {
        clang::CompilerInstance compiler(invocation);
        compiler.setVirtualFileSystem(caller_files);
        compiler.createDiagnostics(&printer, false);
        compiler.setVerboseOutputStream(out);
        clang::EmitLLVMOnlyAction action(unwrap(context));
        if (compiler.ExecuteAction(action)) module = action.takeModule();
    }
    *log = LLVMCreateMessage(text.c_str());
    return wrap(module.release());
}
