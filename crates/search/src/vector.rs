//! Embedding vectors. The closer two texts are in meaning, the smaller the angle between their vectors.

/// The width of the model's output.
pub(crate) const DIMENSIONS: usize = 384;

/// A vector of length one.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Vector([f32; DIMENSIONS]);

impl Vector {
    /// The weighted mean of `rows`, scaled to length one.
    pub(crate) fn mean<'a>(rows: impl IntoIterator<Item = (&'a [f32; DIMENSIONS], f32)>) -> Self {
        let mut sum = Self([0.0; DIMENSIONS]);
        for (row, weight) in rows {
            sum.0.iter_mut().zip(row).for_each(|(total, value)| *total += weight * value);
        }
        let length = sum.similarity(&sum).sqrt().max(f32::EPSILON);
        Self(sum.0.map(|value| value / length))
    }

    pub(crate) fn values(&self) -> &[f32; DIMENSIONS] {
        &self.0
    }

    /// The cosine of the angle between the two.
    pub(crate) fn similarity(&self, other: &Self) -> f32 {
        // Separate sums let the compiler use vector instructions.
        let mut sums = [0.0; 16];
        for (ours, theirs) in self.0.as_chunks::<16>().0.iter().zip(other.0.as_chunks::<16>().0) {
            for lane in 0..16 {
                sums[lane] += ours[lane] * theirs[lane];
            }
        }
        sums.iter().sum()
    }

    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        self.0.iter().flat_map(|value| value.to_le_bytes()).collect()
    }

    /// Returns `None` if `bytes` have the wrong size or the vector is not of length one, which reveals a damaged file.
    pub(crate) fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let (values, []) = bytes.as_chunks() else { return None };
        let vector = Self(<[_; DIMENSIONS]>::try_from(values).ok()?.map(f32::from_le_bytes));
        ((vector.similarity(&vector) - 1.0).abs() < 1e-4).then_some(vector)
    }
}
