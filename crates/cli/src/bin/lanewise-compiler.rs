fn main() {
    compiler::main();
}
