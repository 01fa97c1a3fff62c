//! Finds the name that a misspelt one probably meant.

/// The candidate closest to `word`, if one is close enough to be a slip. Case and separators do not count.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    // No name is this long, and edit distance is quadratic.
    const LONGEST_WORD: usize = 200;
    if word.len() > LONGEST_WORD {
        return None;
    }
    let word = fold(word);
    let tolerance = (word.chars().count() / 3).max(1);
    candidates
        .into_iter()
        .filter_map(|candidate| {
            let folded = fold(candidate);
            let distance = strsim::osa_distance(&word, &folded);
            let extends = word.len().min(folded.len()) >= 3 && (folded.starts_with(&word) || word.starts_with(&folded));
            (distance <= tolerance || extends).then_some((distance, candidate))
        })
        .min()
        .map(|(_, candidate)| candidate)
}

fn fold(name: &str) -> String {
    name.to_lowercase().replace(['_', '-', '.'], "")
}
