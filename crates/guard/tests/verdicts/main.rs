//! The guard's verdicts on command lines, which are judged and never run.

mod managers;
mod phantoms;
mod project;
mod python_environments;
mod redirects;
mod rewrites;
mod robustness;
mod scripts;
mod side_doors;
mod test_runners;
