use super::*;

/// Words that are empty, full, nearly so, and scrambled.
fn mask(words: usize) -> Vec<u32> {
    (0..words as u32)
        .map(|index| match (index + words as u32) % 5 {
            0 => 0,
            1 => u32::MAX,
            2 => 1 << (index % 32),
            3 => !(1 << (index % 32)),
            _ => scramble(index),
        })
        .collect()
}

fn scramble(index: u32) -> u32 {
    (index + 1).wrapping_mul(0x9e37_79b9).rotate_left(index)
}

fn plain_loop<T: Copy>(logits: &[T], mask: &[u32], banned: T) -> Vec<T> {
    let allowed =
        |token: usize| mask.get(token / 32).is_some_and(|word| word >> (token % 32) & 1 == 1);
    (0..logits.len()).map(|token| if allowed(token) { logits[token] } else { banned }).collect()
}

/// Tries ragged lengths, unaligned starts, and masks that are too short, exact and too long.
fn assert_equals_plain_loop<T: Copy>(
    kernel: Kernel<T>,
    values: &[T],
    banned: T,
    bits: fn(T) -> u32,
) {
    let bits = |logits: Vec<T>| Vec::from_iter(logits.into_iter().map(bits));
    for length in (0..200).chain([5119, 5120]) {
        let exact = usize::div_ceil(length, 32);
        for words in [0, exact.saturating_sub(1), exact, exact + 2] {
            let mask = mask(words);
            let range = length % 7..length % 7 + length;
            // The values on both sides show a write outside the slice.
            let mut actual = values[..range.end + 32].to_vec();
            let mut expected = actual.clone();
            expected.splice(range.clone(), plain_loop(&values[range.clone()], &mask, banned));
            apply(kernel, &mut actual[range], &mask, banned);
            assert_eq!(bits(actual), bits(expected), "{length} logits, {words} words");
        }
    }
}

#[test]
fn every_kernel_equals_a_plain_loop() {
    // Arbitrary bits include NaNs, whose payloads must survive.
    let singles = Vec::from_iter((0..5200).map(|index| f32::from_bits(scramble(index))));
    let halves = Vec::from_iter((0..5200).map(|index| scramble(index) as u16));
    assert!(singles.iter().any(|logit| logit.is_nan()));
    for kernels in Kernels::accelerated().chain([Kernels::PORTABLE]) {
        assert_equals_plain_loop(kernels.single, &singles, f32::NEG_INFINITY, f32::to_bits);
        assert_equals_plain_loop(kernels.half, &halves, F16_NEG_INFINITY, u32::from);
    }
}

/// Without it, the test above could pass and never have run the NEON kernels.
#[test]
#[cfg(target_arch = "aarch64")]
fn arm_has_its_own_kernels() {
    assert_eq!(Kernels::accelerated().count(), 1);
}

#[test]
fn each_half_precision_format_gets_its_own_negative_infinity() {
    let mut logits = [7, 7];
    apply_token_bitmask_f16(&mut logits, &[0b01]);
    assert_eq!(logits, [7, 0b11_1111 << 10]);
    apply_token_bitmask_bf16(&mut logits, &[0b01]);
    assert_eq!(f32::from_bits(u32::from(logits[1]) << 16), f32::NEG_INFINITY);
}
