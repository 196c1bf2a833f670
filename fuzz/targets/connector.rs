#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| tenon::fuzzing::connector(text));
