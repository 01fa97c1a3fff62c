//! Setting up coding agents and editors to use toolbang.
