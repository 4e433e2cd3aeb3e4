//! Charges in advance for what `regex-syntax` will do, since it counts no work. Two bytes of
//! `\w` become kilobytes of ranges, and folding the case of a class visits each of its characters.

use regex_syntax::ast::{self, Ast, ClassPerlKind, ClassSetItem, Flag, Visitor};

use crate::work::{Fuel, OutOfFuel};

/// The syntax tree of one byte.
const BYTE_WORK: usize = 30;
/// A place on the parser's stack, for a group or a class that may never close.
const OPENER_WORK: usize = 100;
/// What is made of any node but a literal, which joins its neighbours.
const NODE_WORK: usize = 60;
/// A copy of a Unicode table.
const TABLE_WORK: usize = 1000;
/// The characters of `\w`, roughly.
const WORD_SIZE: usize = 150_000;
const UNICODE_SIZE: usize = char::MAX as usize;

pub fn charge_parsing(pattern: &str, fuel: &mut Fuel) -> Result<(), OutOfFuel> {
    fuel.spend(BYTE_WORK.saturating_mul(pattern.len()))?;
    let openers = memchr::memchr2_iter(b'(', b'[', pattern.as_bytes()).count();
    fuel.spend(OPENER_WORK.saturating_mul(openers))
}

pub fn charge(ast: &Ast, folds_case: bool, fuel: &mut Fuel) -> Result<(), OutOfFuel> {
    ast::visit(ast, Meter { fuel, folds_case, members: 0 })
}

struct Meter<'a> {
    fuel: &'a mut Fuel,
    /// Whether the `i` flag has been on anywhere so far.
    folds_case: bool,
    /// The members of classes so far. Each new one may be merged with them all.
    members: usize,
}

impl Meter<'_> {
    fn fold(&mut self, characters: usize) -> Result<(), OutOfFuel> {
        self.fuel.spend(if self.folds_case { characters / 4 } else { 0 })
    }
}

impl Visitor for Meter<'_> {
    type Output = ();
    type Err = OutOfFuel;

    fn finish(self) -> Result<(), OutOfFuel> {
        Ok(())
    }

    fn visit_pre(&mut self, ast: &Ast) -> Result<(), OutOfFuel> {
        self.fuel.spend(if matches!(ast, Ast::Literal(_)) { 0 } else { NODE_WORK })?;
        let flags = match ast {
            Ast::Flags(set) => Some(&set.flags),
            Ast::Group(group) => group.flags(),
            Ast::ClassPerl(_) => return self.fuel.spend(TABLE_WORK),
            Ast::ClassUnicode(_) => {
                return self.fuel.spend(TABLE_WORK).and(self.fold(UNICODE_SIZE));
            }
            _ => None,
        };
        self.folds_case |= flags.and_then(|f| f.flag_state(Flag::CaseInsensitive)) == Some(true);
        Ok(())
    }

    fn visit_class_set_item_pre(&mut self, item: &ClassSetItem) -> Result<(), OutOfFuel> {
        let (work, characters) = match item {
            ClassSetItem::Range(range) => (0, range.end.c as usize - range.start.c as usize),
            ClassSetItem::Perl(class) if !class.negated => {
                (TABLE_WORK, if class.kind == ClassPerlKind::Word { WORD_SIZE } else { 0 })
            }
            ClassSetItem::Ascii(class) if !class.negated => (0, 0),
            ClassSetItem::Empty(_) | ClassSetItem::Literal(_) | ClassSetItem::Union(_) => (0, 0),
            _ => (TABLE_WORK, UNICODE_SIZE),
        };
        self.members += 1;
        self.fuel.spend(work + self.members / 16)?;
        self.fold(characters)
    }

    fn visit_class_set_binary_op_pre(
        &mut self,
        _: &ast::ClassSetBinaryOp,
    ) -> Result<(), OutOfFuel> {
        self.fuel.spend(TABLE_WORK)
    }
}
