//! Texts and a query become a ranking.
