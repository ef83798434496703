//! Prints the public items in the rustdoc JSON files that it is given, one a line.

use std::collections::HashSet;

/// The auto traits that a program can depend on, and that no compiler release changes.
const AUTO_TRAITS: [&str; 2] = ["::Send for ", "::Sync for "];

fn main() -> Result<(), public_api::Error> {
    for file in std::env::args_os().skip(1) {
        let builder = public_api::Builder::from_rustdoc_json(file).omit_blanket_impls(true);
        let written = builder.clone().omit_auto_trait_impls(true).build()?;
        let is_trait_impl = |line: &str| line.starts_with("impl") && line.contains(" for ");
        let trait_impls = written.items().filter(|item| is_trait_impl(&item.to_string()));
        let trait_impls: HashSet<_> = trait_impls.map(|item| item.id()).collect();
        for item in written.items() {
            let line = item.to_string();
            // The trait fixes its methods' signatures, so the `impl` line stands for them.
            let is_in_trait_impl = item.parent_id().is_some_and(|id| trait_impls.contains(&id));
            if !(is_in_trait_impl && line.starts_with("pub fn ")) {
                println!("{line}");
            }
        }
        let all = builder.build()?;
        let lines = all.items().map(ToString::to_string);
        for line in lines.filter(|line| AUTO_TRAITS.iter().any(|name| line.contains(name))) {
            println!("{line}");
        }
    }
    Ok(())
}
