#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| kubectl_karp_fuzz::completion(text));
