//! Intervals of decimals.
//!
//! An interval's ends are cuts *between* numbers. Open, closed and missing bounds are then one
//! ordered type, and an intersection is a maximum and a minimum.
//!
//! ```text
//! 1 <= x < 5  is  from At(1, Below) to At(5, Below)
//! ```

use std::fmt;

use super::Decimal;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Cut {
    Bottom,
    At(Decimal, Edge),
    Top,
}

/// On which side of its number a cut runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Edge {
    Below,
    Above,
}

impl Cut {
    pub fn value(&self) -> Option<&Decimal> {
        match self {
            Self::At(value, _) => Some(value),
            Self::Bottom | Self::Top => None,
        }
    }

    pub fn is_below(&self, value: &Decimal) -> bool {
        match self {
            Self::Bottom => true,
            Self::At(own, Edge::Below) => own <= value,
            Self::At(own, Edge::Above) => own < value,
            Self::Top => false,
        }
    }

    pub fn mirrored(self) -> Self {
        match self {
            Self::Bottom => Self::Top,
            Self::At(value, Edge::Below) => Self::At(-value, Edge::Above),
            Self::At(value, Edge::Above) => Self::At(-value, Edge::Below),
            Self::Top => Self::Bottom,
        }
    }

    /// The least multiple of `step` above a finite cut.
    pub fn next_multiple(&self, step: &Decimal) -> Option<Decimal> {
        match self {
            Self::At(value, Edge::Below) if value.is_multiple_of(step) => Some(value.clone()),
            _ => Some(self.value()?.next_multiple(step)),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Interval {
    pub from: Cut,
    pub to: Cut,
}

impl Interval {
    pub const ALL: Self = Self { from: Cut::Bottom, to: Cut::Top };

    pub fn closed(least: Decimal, greatest: Decimal) -> Self {
        Self { from: Cut::At(least, Edge::Below), to: Cut::At(greatest, Edge::Above) }
    }

    pub fn point(value: &Decimal) -> Self {
        Self::closed(value.clone(), value.clone())
    }

    pub fn is_empty(&self) -> bool {
        self.from >= self.to
    }

    pub fn contains(&self, value: &Decimal) -> bool {
        self.from.is_below(value) && !self.to.is_below(value)
    }

    /// The only number of a non-empty interval that has just one.
    pub fn as_point(&self) -> Option<&Decimal> {
        self.from.value().filter(|&value| self.to.value() == Some(value))
    }

    pub fn and(&self, other: &Self) -> Self {
        Self { from: (&self.from).max(&other.from).clone(), to: (&self.to).min(&other.to).clone() }
    }

    pub fn mirrored_if(self, mirror: bool) -> Self {
        if mirror { Self { from: self.to.mirrored(), to: self.from.mirrored() } } else { self }
    }

    /// The absolute values of the negative, or else of the positive, numbers.
    pub fn magnitudes(&self, negative: bool) -> Self {
        let Self { from, to } = self.clone().mirrored_if(negative);
        Self { from: from.max(Cut::At(Decimal::ZERO, Edge::Above)), to }
    }

    /// The multiples of `step`, upward from a finite lower end.
    pub fn multiples(mut self, step: &Decimal) -> impl Iterator<Item = Decimal> {
        std::iter::from_fn(move || {
            let next = self.from.next_multiple(step).filter(|next| !self.to.is_below(next))?;
            self.from = Cut::At(next.clone(), Edge::Above);
            Some(next)
        })
    }
}

impl fmt::Display for Interval {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bracket = |cut: &Cut, edge, closed, open| match cut {
            Cut::At(_, own) if *own == edge => closed,
            _ => open,
        };
        let from = self.from.value().map_or("-inf".into(), Decimal::to_string);
        let to = self.to.value().map_or("inf".into(), Decimal::to_string);
        let left = bracket(&self.from, Edge::Below, '[', '(');
        write!(f, "{left}{from}, {to}{}", bracket(&self.to, Edge::Above, ']', ')'))
    }
}
