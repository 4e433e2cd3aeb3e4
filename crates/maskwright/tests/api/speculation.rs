//! Drafts are checked and masked as stepping through them would, and change nothing.

use maskwright::{Constraint, DraftNode, MatchError};

use crate::support::*;

const PADDING: u32 = -1_i32 as u32;
const LIST: &str = r#"{"type": "array", "items": {"type": "integer"}}"#;

/// A row has a spare word, which must be cleared.
fn width() -> usize {
    COMPILER.vocabulary().mask_words() + 1
}

fn rows(masks: &[u32]) -> Vec<Vec<u32>> {
    masks.chunks(width()).map(tokens_in).collect()
}

#[test]
fn a_draft_is_valid_up_to_its_first_rejected_token() {
    let matcher = matcher_after(LIST, "[");
    let [one, comma, close] = ["1", ",", "]"].map(token);
    assert_eq!(matcher.validate_tokens(&[]), 0);
    assert_eq!(matcher.validate_tokens(&[one, comma, one, close, STOP]), 5);
    assert_eq!(matcher.validate_tokens(&[one, comma, close, one]), 2);
    assert_eq!(matcher.validate_tokens(&[one, PADDING, close]), 1);
    assert_eq!(matcher.validate_tokens(&[close, STOP, token(" ")]), 2);
    assert_eq!(matcher.steps(), 1);
}

#[test]
fn a_chain_has_a_mask_for_each_position_that_can_be_reached() {
    let mut matcher = matcher_after(LIST, "[");
    let before = allowed(&mut matcher);
    for ending in [PADDING, token("x")] {
        let draft = [token("1"), token(","), ending, token("1")];
        let mut masks = vec![u32::MAX; 5 * width()];
        assert_eq!(matcher.fill_draft_bitmasks(&draft, &mut masks, width()), Ok(2));
        let reached = ["[", "[1", "[1,"].map(|text| allowed(&mut matcher_after(LIST, text)));
        assert_eq!(rows(&masks)[..3], reached);
        assert_eq!(rows(&masks)[3..], [[STOP, OTHER_STOP]; 2]);
        assert_eq!((matcher.steps(), allowed(&mut matcher)), (1, before.clone()));
    }
}

#[test]
fn a_tree_has_the_masks_of_its_paths_under_every_kind_of_constraint() {
    let constraints = [
        json_schema(LIST),
        Constraint::regex(r"\[(1+(,1+)*)?\]"),
        gbnf(r#"root ::= "1" | "[" root ("," root)* "]""#),
        Constraint::text_until_within("]", 20),
    ];
    let choices = [byte_tokens("1111,,[]"), vec![STOP, PADDING]].concat();
    for constraint in constraints {
        let mut matcher = start(&constraint);
        matcher.accept_token(token("[")).unwrap();
        // A spine that is deeper than the history keeps whole, with every choice at every depth.
        let spine = (0..30).map(|parent| DraftNode { token: token("1"), parent });
        let leaves = (0..40)
            .flat_map(|parent| choices.iter().map(move |&token| DraftNode { token, parent }));
        let tree = Vec::from_iter(spine.chain(leaves));

        let mut forks = vec![Some(matcher.clone())];
        for node in &tree {
            let fork = forks[node.parent].clone();
            forks.push(fork.and_then(|mut fork| fork.accept_token(node.token).ok().map(|()| fork)));
        }
        let mut masks = vec![u32::MAX; forks.len() * width()];
        let valid = matcher.fill_draft_tree_bitmasks(&tree, &mut masks, width());
        assert_eq!(valid, Ok(forks.iter().flatten().count() - 1));
        let expected =
            forks.iter_mut().map(|fork| fork.as_mut().map_or(vec![STOP, OTHER_STOP], allowed));
        assert_eq!(rows(&masks), Vec::from_iter(expected), "{constraint:?}");
        assert_eq!((matcher.steps(), &allowed(&mut matcher)), (1, &rows(&masks)[0]));
    }
}

#[test]
fn a_faulty_call_changes_nothing() {
    let mut matcher = matcher_after(LIST, "[");
    let (words, mut masks) = (width() - 1, vec![7; 3 * width()]);
    assert_eq!(
        matcher.fill_draft_bitmasks(&byte_tokens("1"), &mut masks, 0),
        Err(MatchError::MaskTooShort { given: 0, needed: words })
    );
    assert_eq!(
        matcher.fill_draft_bitmasks(&byte_tokens("1,1"), &mut masks, width()),
        Err(MatchError::MaskTooShort { given: 3 * width(), needed: 4 * width() })
    );
    let circle = [0, 2].map(|parent| DraftNode { token: token("1"), parent });
    assert_eq!(
        matcher.fill_draft_tree_bitmasks(&circle, &mut masks, width()),
        Err(MatchError::DraftOutOfOrder { index: 1, parent: 2 })
    );
    assert_eq!((matcher.steps(), masks), (1, vec![7; 3 * width()]));
}

#[test]
fn a_row_that_cannot_be_filled_leaves_the_matcher_as_it_was() {
    let mut matcher = start_on(&compiler_for(only(&["</s>", "a"])), &Constraint::literal("aab"));
    let filled = matcher.fill_draft_bitmasks(&[1, 1], &mut [0; 3], 1);
    assert_eq!((filled, matcher.steps()), (Err(MatchError::VocabularyLacksByte), 0));
}

#[test]
fn a_draft_counts_against_a_budget_but_does_not_spend_it() {
    let mut matcher = matcher_after(LIST, "[");
    matcher.set_token_budget(20).unwrap();
    let (draft, mut masks) = (byte_tokens(&"1,".repeat(10)), vec![0; 21 * width()]);
    // A comma as the 18th token would leave no room for an item, the bracket and the stop token.
    assert_eq!(matcher.validate_tokens(&draft), 17);
    assert_eq!(matcher.fill_draft_bitmasks(&draft, &mut masks, width()), Ok(17));
    assert_eq!((matcher.remaining_tokens(), matcher.was_cut_short()), (Some(20), false));
    matcher.accept_tokens(&draft[..17]).unwrap();
    assert_eq!(rows(&masks)[17], allowed(&mut matcher));
    assert!(matcher.was_cut_short());
}
