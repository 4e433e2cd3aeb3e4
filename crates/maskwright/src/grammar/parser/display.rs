//! Prints a parser's terminals and productions. The test in `grammar/mod.rs` has an example.

use std::fmt::{self, Display, Formatter};

use super::{Dot, NonterminalId, Parser, Symbol, Terminal, TerminalId};

impl Display for Parser {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (index, word) in self.words.iter().enumerate() {
            writeln!(f, "{:?} word {word:?}", TerminalId::new(index))?;
        }
        for (index, terminal) in (self.words.len()..).zip(&self.others) {
            writeln!(f, "{:?} {terminal}", TerminalId::new(index))?;
        }
        writeln!(f, "start -> {}", self.describe(Dot(0)))?;
        for (rule, productions) in (0..).map(NonterminalId).zip(&self.productions) {
            for &first in productions {
                writeln!(f, "{rule:?} -> {}", self.describe(first))?;
            }
        }
        Ok(())
    }
}

impl Parser {
    /// The production that starts at `first`. A word stands as its text, to spare a look-up.
    fn describe(&self, first: Dot) -> String {
        let symbols = self.symbols[first.index()..].iter().map_while(|symbol| match symbol {
            Symbol::Terminal(id) => match self.words.get(id.index()) {
                Some(word) => Some(format!("{word:?}")),
                None => Some(format!("{id:?}")),
            },
            Symbol::Nonterminal(id) => Some(format!("{id:?}")),
            Symbol::End => None,
        });
        symbols.reduce(|all, next| all + " " + &next).unwrap_or("(empty)".into())
    }
}

impl Display for Terminal {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Pattern { rule, cap } => {
                write!(f, "pattern: {rule}")?;
                cap.iter().try_for_each(|cap| write!(f, ", at most {} tokens", cap.max_tokens))
            }
            Self::Json(automaton) => {
                f.write_str("JSON value")?;
                automaton.to_string().lines().try_for_each(|line| write!(f, "\n    {line}"))
            }
            Self::Styled(styled) => {
                f.write_str("styled value")?;
                styled.automaton.to_string().lines().try_for_each(|line| write!(f, "\n    {line}"))
            }
            Self::Tokens { ranges, .. } => {
                f.write_str("token")?;
                ranges.iter().try_for_each(|(first, last)| write!(f, " {first}..={last}"))
            }
        }
    }
}
