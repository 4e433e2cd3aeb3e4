//! Text that grows at its end and is copied in constant time.

use std::sync::Arc;

const TAIL: usize = 23;

#[derive(Clone, Debug, Default)]
pub struct Rope {
    /// Full tails, the latest first.
    earlier: Option<Arc<rpds::ListSync<[u8; TAIL]>>>,
    tail: [u8; TAIL],
    tail_len: u8,
}

impl Rope {
    #[inline]
    pub fn push(&mut self, c: char) {
        for &byte in c.encode_utf8(&mut [0; 4]).as_bytes() {
            if usize::from(self.tail_len) == TAIL {
                Arc::make_mut(self.earlier.get_or_insert_default()).push_front_mut(self.tail);
                self.tail_len = 0;
            }
            self.tail[usize::from(self.tail_len)] = byte;
            self.tail_len += 1;
        }
    }

    pub fn to_text(&self) -> String {
        let mut pieces: Vec<_> =
            self.earlier.iter().flat_map(|list| list.iter().copied()).collect();
        pieces.reverse();
        let mut bytes = pieces.into_flattened();
        bytes.extend_from_slice(&self.tail[..self.tail_len.into()]);
        String::from_utf8(bytes).expect("a rope holds whole characters")
    }
}
