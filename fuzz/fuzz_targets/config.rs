//! Any client config is refused or edited. A second edit changes nothing, and the result can be undone.
#![no_main]

use std::time::Duration;

use toolbang_clients::{Client, Install, Setup};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let variables = ["API_TOKEN".to_owned()].into();
    let setup = Setup { install: Install::OnPath, variables, timeout: Duration::from_secs(600) };
    for file in Client::ALL.into_iter().flat_map(Client::files) {
        let Ok(edited) = file.with(text, &setup) else { continue };
        assert_eq!(file.with(&edited, &setup).unwrap(), edited, "{file:?}");
        let undone = file.without(&edited).unwrap();
        assert_eq!(file.without(&undone).unwrap(), undone, "{file:?}");
    }
});
