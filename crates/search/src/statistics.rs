//! Arithmetic shared by keyword and embedding scores.

/// Converts a count for use in a score.
#[expect(clippy::cast_precision_loss, reason = "scores need no exact counts")]
pub(crate) fn to_f32(count: usize) -> f32 {
    count as f32
}

/// BM25's weight for a term that occurs in `matching` of `total` documents. It is above zero even if all have the term.
pub(crate) fn inverse_document_frequency(matching: usize, total: usize) -> f32 {
    ((to_f32(total) - to_f32(matching) + 0.5) / (to_f32(matching) + 0.5)).ln_1p()
}

/// How many standard deviations each score lies above the mean, which puts unlike kinds of score on one scale.
pub(crate) fn z_scores(scores: &[f32]) -> impl Iterator<Item = f32> {
    let count = to_f32(scores.len());
    let mean = scores.iter().sum::<f32>() / count;
    let deviation = (scores.iter().map(|score| (score - mean).powi(2)).sum::<f32>() / count).sqrt();
    scores.iter().map(move |score| (score - mean) / deviation.max(f32::EPSILON))
}
