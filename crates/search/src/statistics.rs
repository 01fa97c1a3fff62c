//! Arithmetic shared by keyword and embedding scores.

/// Converts a count for use in a score.
#[expect(clippy::cast_precision_loss, reason = "scores need no exact counts")]
pub(crate) fn to_f32(count: usize) -> f32 {
    count as f32
}

/// How many standard deviations each score lies above the mean, which puts unlike kinds of score on one scale.
pub(crate) fn z_scores(scores: &[f32]) -> impl Iterator<Item = f32> {
    let count = to_f32(scores.len());
    let mean = scores.iter().sum::<f32>() / count;
    let deviation = (scores.iter().map(|score| (score - mean).powi(2)).sum::<f32>() / count).sqrt();
    scores.iter().map(move |score| (score - mean) / deviation.max(f32::EPSILON))
}
