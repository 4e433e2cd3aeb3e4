use super::{Vocabulary, VocabularyBuilder, VocabularyError};

fn builder(tokens: &[&str]) -> VocabularyBuilder {
    Vocabulary::builder(tokens.iter().map(|token| token.as_bytes().into()).collect())
}

fn text_ids(vocabulary: &Vocabulary) -> Vec<u32> {
    (0..100).filter(|&id| vocabulary.text(id).is_some()).collect()
}

#[test]
fn special_stop_and_empty_tokens_are_not_text() {
    let vocabulary = builder(&["a", "<s>", "", "</s>", "a", "<pad>"])
        .special_tokens([1])
        .special_tokens([5])
        .stop_tokens([5, 3, 5])
        .build()
        .unwrap();
    assert_eq!(text_ids(&vocabulary), [0, 4]);
    assert_eq!(vocabulary.text(4), Some(&b"a"[..]));
    assert_eq!(vocabulary.token_bytes(1), Some(&b"<s>"[..]));
    assert_eq!(vocabulary.stop_tokens(), [3, 5]);
    assert!(vocabulary.is_special(1) && vocabulary.is_special(5));
    assert!(!vocabulary.is_special(3));
}

#[test]
fn a_wider_model_has_empty_padding() {
    let vocabulary = builder(&["a", "</s>"]).stop_tokens([1]).logits_width(33).build().unwrap();
    assert_eq!(vocabulary.mask_words(), 2);
    assert_eq!(vocabulary.token_bytes(32), Some(&[][..]));
    assert_eq!(vocabulary.token_bytes(33), None);
    assert_eq!(text_ids(&vocabulary), [0]);
}

#[test]
fn a_narrower_model_drops_the_rest() {
    let vocabulary = builder(&["</s>", "a", "b", "<x>"])
        .special_tokens([3])
        .stop_tokens([0])
        .logits_width(2)
        .build()
        .unwrap();
    assert_eq!(text_ids(&vocabulary), [1]);
    assert_eq!(vocabulary.token_bytes(2), None);
    assert!(!vocabulary.is_special(3));
}

#[test]
fn the_default_width_covers_special_and_stop_tokens() {
    let width = |builder: VocabularyBuilder| builder.build().unwrap().logits_width();
    assert_eq!(width(builder(&["a", "b"]).stop_tokens([0])), 2);
    assert_eq!(width(builder(&["a"]).stop_tokens([7])), 8);
    assert_eq!(width(builder(&["a"]).stop_tokens([1]).special_tokens(1..10)), 10);
}

#[test]
fn impossible_vocabularies_are_refused() {
    let error = |builder: VocabularyBuilder| builder.build().unwrap_err();
    let stopping = || builder(&["a", "b"]).stop_tokens([1]);
    assert_eq!(error(builder(&["a"])), VocabularyError::NoStopToken);
    assert_eq!(
        error(stopping().logits_width(1)),
        VocabularyError::StopTokenOutOfRange { token: 1, width: 1 }
    );
    assert_eq!(
        error(stopping().logits_width(usize::MAX)),
        VocabularyError::TooWide { width: usize::MAX }
    );
    let token = Vocabulary::MAX_LOGITS_WIDTH as u32;
    assert_eq!(
        error(stopping().special_tokens(token - 5..)),
        VocabularyError::IdTooLarge { token }
    );
}

fn tiktoken(text: &str) -> Result<Vocabulary, VocabularyError> {
    VocabularyBuilder::from_tiktoken(text)?.stop_tokens([5]).build()
}

#[test]
fn tiktoken_ids_may_be_unordered_and_have_gaps() {
    let vocabulary = tiktoken("/w== 3\nYWI= 0\n= 4\n").unwrap();
    assert_eq!(text_ids(&vocabulary), [0, 3]);
    assert_eq!(vocabulary.text(0), Some(&b"ab"[..]));
    assert_eq!(vocabulary.text(3), Some(&[0xff][..]));
}

#[test]
fn a_tiktoken_file_reads_the_same_however_it_was_saved() {
    assert_eq!(
        tiktoken("\u{feff}YQ== 0\r\nYg==\t1 \r\n\r\n\r\n").unwrap(),
        tiktoken("YQ== 0\nYg== 1").unwrap()
    );
}

#[test]
fn tiktoken_errors_name_the_line_and_the_cause() {
    for (text, expected) in [
        ("\n", "line 1: the file has no tokens"),
        ("YQ== 0\n\nYg==\n", "line 3: expected a token in Base64"),
        ("YQ== 0 1", "line 1: expected a token in Base64"),
        ("Y!== 0", "line 1: the token is not Base64"),
        ("YQ== -1", "line 1: bad id"),
        ("YQ== 4000000000", "line 1: token id 4000000000 is too large"),
        ("YQ== 0\nYg== 0", "line 2: id 0 is already taken"),
    ] {
        let message = tiktoken(text).unwrap_err().to_string();
        assert!(message.contains(expected), "{text:?} gave: {message}");
    }
}
