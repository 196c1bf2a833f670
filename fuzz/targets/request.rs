#![no_main]

// The last byte picks the case, so that a seed is its text and a line break.
libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Some((case, text)) = bytes.split_last()
        && let Ok(text) = str::from_utf8(text)
    {
        tenon::fuzzing::request(*case, text);
    }
});
