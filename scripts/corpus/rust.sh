# shellcheck shell=bash
record cargo-borrow "borrow of moved value" <<'E'
cargo init -q --name shop --vcs none
echo 'fn main() { let a = String::new(); let b = a; println!("{a}{b}"); }' >src/main.rs
cargo build --offline; then_run go_tests
E

record rust-panic "InvalidDigit" <<'E'
cargo init -q --name shop --vcs none
echo 'fn port(s: &str) -> u16 { s.parse().unwrap() } fn main() { port("http"); }' >src/main.rs
RUST_BACKTRACE=full cargo run -q --offline
E

record cargo-test "left: 4" <<'E'
cargo init -q --lib --name shop --vcs none; mkdir tests
echo '#[test] fn adds() { assert_eq!(2 + 2, 5); }' >src/lib.rs
for i in $(seq 120); do echo "#[test] fn reports_error_$i() {}"; done >tests/errors.rs
RUST_BACKTRACE=0 cargo test --offline --no-fail-fast
E

record cargo-dependency "no matching package named" <<'E'
cargo init -q --name shop --vcs none; echo 'left-pad-none = "1"' >>Cargo.toml
cargo build --offline
E

record ok-cargo-test - <<'E'
cargo init -q --lib --name shop --vcs none
echo 'fn unused() {} #[test] #[should_panic] fn panics_on_error() { panic!("bad") } #[test] fn error_is_shown() {}' >src/lib.rs
cargo test --offline
E
