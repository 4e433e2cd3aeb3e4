//! The choices and ids in a format's strings.
//!
//! ```text
//! «[CALL_ID]«id=[0-9]+»¦»[ARGS]
//!     -->  Choice([Text("[CALL_ID]"), Id("[0-9]+")], []), Text("[ARGS]")
//! ```

/// How deep choices may nest, and in how many ways an opener may be spelt.
const DEEPEST: usize = 4;
const MOST_SPELLINGS: usize = 64;

pub enum Piece<'a> {
    Text(&'a str),
    Choice(Vec<Vec<Piece<'a>>>),
    /// A regex.
    Id(&'a str),
}

/// The error says what is wrong with the string.
pub fn parse(text: &str) -> Result<Vec<Piece<'_>>, &'static str> {
    let mut rest = text;
    let pieces = sequence(&mut rest, 0)?;
    if rest.is_empty() { Ok(pieces) } else { Err("has ¦ or » outside a choice") }
}

fn sequence<'a>(rest: &mut &'a str, depth: usize) -> Result<Vec<Piece<'a>>, &'static str> {
    const UNCLOSED: &str = "has a « with no »";
    let mut pieces = Vec::new();
    loop {
        let text;
        (text, *rest) = rest.split_at(rest.find(['«', '¦', '»']).unwrap_or(rest.len()));
        pieces.extend((!text.is_empty()).then_some(Piece::Text(text)));
        if let Some(id) = rest.strip_prefix("«id=") {
            let regex;
            (regex, *rest) = id.split_once('»').ok_or(UNCLOSED)?;
            pieces.push(Piece::Id(regex));
        } else if rest.starts_with('«') {
            if depth == DEEPEST {
                return Err("nests its choices too deep");
            }
            let mut options = Vec::new();
            while let Some(option) = rest.strip_prefix(['«', '¦']) {
                *rest = option;
                options.push(sequence(rest, depth + 1)?);
            }
            *rest = rest.strip_prefix('»').ok_or(UNCLOSED)?;
            pieces.push(Piece::Choice(options));
        } else {
            return Ok(pieces);
        }
    }
}

/// Every text that the pieces stand for.
pub fn spellings(pieces: &[Piece]) -> Result<Vec<String>, &'static str> {
    pieces.iter().try_fold(vec![String::new()], |heads, piece| {
        let tails = match piece {
            Piece::Text(text) => vec![text.to_string()],
            Piece::Choice(options) => {
                options.iter().map(|it| spellings(it)).collect::<Result<Vec<_>, _>>()?.concat()
            }
            Piece::Id(_) => return Err("has an id, but free text must end at it"),
        };
        if heads.len() * tails.len() > MOST_SPELLINGS {
            return Err("has too many spellings for free text to end at it");
        }
        Ok(heads
            .iter()
            .flat_map(|head| tails.iter().map(move |tail| head.clone() + tail))
            .collect())
    })
}
