/*
 * Maskwright: token masks that make a language model's output obey a constraint: a JSON Schema, a
 * regex, a grammar, or the tools and formats that a request asks for.
 *
 * An mw_compiler compiles constraints for one mw_vocabulary, each into an mw_grammar. An
 * mw_matcher follows one sequence through a grammar, and fills a mask at each step.
 *
 * docs/c-api.md has the conventions that every function follows.
 *
 * Generated from crates/maskwright-capi by `.ci/cbindgen --output include/maskwright.h`.
 */

#ifndef MASKWRIGHT_H
#define MASKWRIGHT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if defined(__GNUC__) || defined(__clang__)
#define MW_MUST_USE __attribute__((warn_unused_result))
#else
#define MW_MUST_USE
#endif

// The major version of this header.
#define MW_VERSION_MAJOR 0

// The minor version of this header.
#define MW_VERSION_MINOR 1

// The patch version of this header.
#define MW_VERSION_PATCH 0

// The version of this header as one number: 1.2.3 is 1002003.
#define MW_VERSION ((((MW_VERSION_MAJOR * 1000) + MW_VERSION_MINOR) * 1000) + MW_VERSION_PATCH)

// The largest logits width.
#define MW_MAX_LOGITS_WIDTH (1 << 22)

// The outcome of a call. Later versions may add failures.
typedef enum {
  // Success.
  MW_OK = 0,
  // A pointer is NULL, a text is not UTF-8, or an option or a size is not valid.
  MW_ERROR_ARGUMENT = 1,
  // A bug in the library was caught. The matchers in the call are now poisoned.
  MW_ERROR_PANIC = 2,
  // The matcher was poisoned by an earlier panic, and can only be freed.
  MW_ERROR_POISONED = 3,
  // The threads that the options ask for could not be started.
  MW_ERROR_THREADS = 4,
  // A constraint or an output is past a limit, which `mw_error_limit` names.
  MW_ERROR_LIMIT_EXCEEDED = 5,
  // No stop token was given.
  MW_ERROR_NO_STOP_TOKEN = 6,
  // A token's id is not below the logits width.
  MW_ERROR_TOKEN_OUT_OF_RANGE = 7,
  // A failure with no status of its own. The message says what it is.
  MW_ERROR_OTHER = 8,
  // An id or the logits width is past `MW_MAX_LOGITS_WIDTH`, or the tokens hold 4 GiB or more.
  MW_ERROR_VOCABULARY_TOO_LARGE = 100,
  // The text is not a tokenizer.json or a tiktoken file.
  MW_ERROR_MALFORMED_TOKENIZER = 101,
  // The tokenizer does not give each token the same bytes wherever it stands.
  MW_ERROR_UNSUPPORTED_TOKENIZER = 102,
  // The constraint, or a supplied document, is not JSON.
  MW_ERROR_SYNTAX = 200,
  // A regex or a grammar is malformed, or a keyword or field has a value that its specification
  // does not allow.
  MW_ERROR_INVALID = 201,
  // A reference leads nowhere: to no schema, no rule or no token.
  MW_ERROR_DANGLING_REFERENCE = 202,
  // The constraint is valid, but cannot be enforced. The message says what to write instead.
  MW_ERROR_UNSUPPORTED = 203,
  // No text satisfies the constraint, or a rule that a grammar needs is endless.
  MW_ERROR_UNSATISFIABLE = 204,
  // The compile was cancelled.
  MW_ERROR_CANCELLED = 205,
  // No built-in tool format fits the chat template.
  MW_ERROR_NO_TOOL_FORMAT = 206,
  // The constraint does not allow the token or the bytes here.
  MW_ERROR_REJECTED = 300,
  // The mask has fewer than `mw_vocabulary_mask_words` words.
  MW_ERROR_MASK_TOO_SHORT = 301,
  // The rollback goes past the start.
  MW_ERROR_ROLLBACK_TOO_FAR = 302,
  // The text can go on, but no token starts with a byte that it needs.
  MW_ERROR_VOCABULARY_LACKS_BYTE = 303,
  // At least one row of a batch failed. Each row has its own status.
  MW_ERROR_ROW_FAILED = 304,
  // No valid text was found that fits the token budget.
  MW_ERROR_BUDGET_TOO_SMALL = 305,
} mw_status;

// A bound that a constraint or an output ran into. `mw_compiler_options` sets most of them.
typedef enum {
  // The failure is not about a limit, or only its message names the limit.
  MW_LIMIT_NONE = 0,
  // Bytes in a constraint's text.
  MW_LIMIT_SOURCE_SIZE = 1,
  // Levels of nesting in a constraint's text, or of its parts.
  MW_LIMIT_SOURCE_NESTING = 2,
  // Work to compile a constraint.
  MW_LIMIT_COMPILE_WORK = 3,
  // Digits or exponent of one number. This one is fixed.
  MW_LIMIT_NUMBER_SIZE = 4,
  // Work to decide one byte of output.
  MW_LIMIT_STEP_WORK = 5,
  // Levels of nesting in the output.
  MW_LIMIT_OUTPUT_DEPTH = 6,
  // Bytes that a compiled constraint keeps alive.
  MW_LIMIT_AUTOMATON_MEMORY = 7,
} mw_limit;

// What an `mw_warning` is about.
typedef enum {
  // Something that is not JSON Schema was read as the one thing that it can mean.
  MW_WARNING_REINTERPRETED = 1,
  // A tool is left out, so the model cannot call it.
  MW_WARNING_TOOL_LEFT_OUT = 2,
  // A keyword looks misspelt, or does not count in the schema's draft.
  MW_WARNING_IGNORED_KEYWORD = 3,
  // A `format` is not enforced.
  MW_WARNING_UNKNOWN_FORMAT = 4,
  // The last of a list that would take more than a megabyte.
  MW_WARNING_TOO_MANY = 5,
  // Some valid documents are refused, since a schema is too costly to enforce exactly.
  MW_WARNING_NARROWED = 6,
} mw_warning_kind;

// What happens to a JSON value. The last three come only after a rollback or a reset, and each
// takes back the latest event that still stands.
typedef enum {
  // The value begins, empty.
  MW_JSON_BEGIN = 0,
  // A string grows by whole characters, or a number by text that leaves it a number.
  MW_JSON_GROW = 1,
  // The value is finished.
  MW_JSON_FINISH = 2,
  // Takes back a beginning: the value is gone.
  MW_JSON_REMOVE = 3,
  // Takes back a growth: the piece is gone from the value's end.
  MW_JSON_SHRINK = 4,
  // Takes back a finish: the value may change again.
  MW_JSON_REOPEN = 5,
} mw_json_change;

// The kind of a JSON value, which its first byte decides.
typedef enum {
  MW_JSON_OBJECT = 0,
  MW_JSON_ARRAY = 1,
  MW_JSON_STRING = 2,
  MW_JSON_NUMBER = 3,
  MW_JSON_TRUE = 4,
  MW_JSON_FALSE = 5,
  MW_JSON_NULL = 6,
} mw_json_kind;

// Why a message ends, in the words of OpenAI's API.
typedef enum {
  // The delta does not have the stop token. A whole message never has this value.
  MW_FINISH_REASON_NONE = 0,
  // The model stopped after an answer.
  MW_FINISH_REASON_STOP = 1,
  // The model stopped after calls.
  MW_FINISH_REASON_TOOL_CALLS = 2,
  // It is cut off: no stop token has come, or a token budget kept some token out.
  MW_FINISH_REASON_LENGTH = 3,
} mw_finish_reason;

// What stands in the way of a token, a text or a stop.
typedef enum {
  // There is no explanation: nothing stands in the way.
  MW_CAUSE_NONE = 0,
  // No text of the constraint goes on like this.
  MW_CAUSE_CONSTRAINT = 1,
  // The text is fine so far, but not complete.
  MW_CAUSE_ENDS_TOO_SOON = 2,
  // The schema allows the text, and the option that `mw_explanation_option` names does not.
  MW_CAUSE_JSON_OPTION = 3,
  // The text is past the limit that `mw_explanation_limit` names.
  MW_CAUSE_LIMIT = 4,
  // The text is fine, but could not be finished within the token budget.
  MW_CAUSE_TOKEN_BUDGET = 5,
  // A stop token has already ended the output.
  MW_CAUSE_STOPPED = 6,
  // The id is not below the vocabulary's logits width.
  MW_CAUSE_TOKEN_OUT_OF_RANGE = 7,
} mw_cause;

// Which states of patterns and formats get their masks at compile time. The others get them at
// first use.
typedef enum {
  // Those that would be slow at first use, up to `precompute_work`.
  MW_PRECOMPUTE_BUDGET = 0,
  // None.
  MW_PRECOMPUTE_NONE = 1,
  // All, as far as the lexeme cache holds them.
  MW_PRECOMPUTE_ALL = 2,
} mw_precompute;

// A starting point for `mw_json_options`.
typedef enum {
  // Tuned for generation: the model cannot ramble, invent keys or answer before it reasons.
  MW_JSON_PRESET_DEFAULT = 0,
  // Accepts every valid document, as serialisers write it.
  MW_JSON_PRESET_SPEC = 1,
} mw_json_preset;

// The order in which an object's keys may come.
typedef enum {
  // As in the preset.
  MW_PROPERTY_ORDER_PRESET = 0,
  // A key may come once every required key declared before it has. The default preset has this.
  MW_PROPERTY_ORDER_AFTER_REQUIRED = 1,
  // Keys come in the order of their declaration. A skipped key is gone.
  MW_PROPERTY_ORDER_DECLARED = 2,
  // Keys come in any order.
  MW_PROPERTY_ORDER_ANY = 3,
} mw_property_order;

// How much whitespace may stand between JSON's tokens. Compact, one line and indent are fixed
// layouts, under which keys and punctuation are forced.
typedef enum {
  // As in the preset.
  MW_WHITESPACE_PRESET = 0,
  // Enough for pretty-printed text at any depth, and no more. The default preset has this.
  MW_WHITESPACE_BOUNDED = 1,
  // Any amount.
  MW_WHITESPACE_ANY = 2,
  // None.
  MW_WHITESPACE_COMPACT = 3,
  // A space after each colon and comma, as Python's `json.dumps` writes.
  MW_WHITESPACE_ONE_LINE = 4,
  // A line for each item and key, indented as `indent` says, and a space after each colon.
  MW_WHITESPACE_INDENT = 5,
  // Runs of at most `longest_run` characters.
  MW_WHITESPACE_AT_MOST = 6,
} mw_whitespace;

// How numbers may be written.
typedef enum {
  // As in the preset.
  MW_NUMBERS_PRESET = 0,
  // Digit runs are bounded, integers are plain digits, and the value stays finite and within
  // bounds when read as a double. A fraction of a second has at most nine digits. The default
  // preset has this.
  MW_NUMBERS_BOUNDED = 1,
  // In every spelling of a valid value.
  MW_NUMBERS_ANY = 2,
} mw_numbers;

// How declared keys and the strings of `enum` and `const` may be written.
typedef enum {
  // As in the preset.
  MW_ESCAPES_PRESET = 0,
  // With only the escapes that JSON requires. The default preset has this.
  MW_ESCAPES_USUAL = 1,
  // In any spelling.
  MW_ESCAPES_ANY = 2,
} mw_escapes;

// An option that is on or off. `true` means on, but `false` means as in the preset.
typedef enum {
  // As in the preset.
  MW_SWITCH_PRESET = 0,
  // On.
  MW_SWITCH_ON = 1,
  // Off.
  MW_SWITCH_OFF = 2,
} mw_switch;

// The notation of a context-free grammar.
typedef enum {
  // llama.cpp's GBNF, which starts at `root`.
  MW_GRAMMAR_SYNTAX_GBNF = 0,
  // xgrammar's EBNF, which starts at `root`.
  MW_GRAMMAR_SYNTAX_EBNF = 1,
  // Lark as llguidance reads it, which starts at `start`.
  MW_GRAMMAR_SYNTAX_LARK = 2,
} mw_grammar_syntax;

// How a call's arguments are written. Each example is `{"city": "Oslo"}`. Where the XML styles do
// not say otherwise, a string is raw text and any other value is JSON.
typedef enum {
  // As a JSON object.
  MW_ARGUMENT_STYLE_JSON = 0,
  // `<parameter=city>Oslo</parameter>`
  MW_ARGUMENT_STYLE_QWEN_XML = 1,
  // `<arg_key>city</arg_key><arg_value>Oslo</arg_value>`
  MW_ARGUMENT_STYLE_GLM_XML = 2,
  // In the DSML tags of DeepSeek V3.2 and V4.
  MW_ARGUMENT_STYLE_DEEPSEEK_XML = 3,
  // In the DSML tags of DeepSeek V4.1, which have a space before their names.
  MW_ARGUMENT_STYLE_DEEPSEEK_V4_1_XML = 4,
  // `<parameter name="city">Oslo</parameter>`
  MW_ARGUMENT_STYLE_MINIMAX_XML = 5,
  // `]<]minimax[>[<city>Oslo]<]minimax[>[</city>`, at every depth.
  MW_ARGUMENT_STYLE_MINIMAX_M3_XML = 6,
  // `<|open|>argument key="city" type="string"<|sep|>Oslo<|close|>argument<|sep|>`
  MW_ARGUMENT_STYLE_KIMI_K3_XML = 7,
  // `<cofl:value name="city" type="raw">Oslo</cofl:value>`, at every depth.
  MW_ARGUMENT_STYLE_COHERE_XML = 8,
  // `{city:<|"|>Oslo<|"|>}`, at every depth.
  MW_ARGUMENT_STYLE_GEMMA = 9,
  // `city='Oslo'`: Python's keyword arguments and literals.
  MW_ARGUMENT_STYLE_PYTHONIC = 10,
  // As Qwen's, but a line feed at either end of a string is a part of it.
  MW_ARGUMENT_STYLE_MIMO_XML = 11,
} mw_argument_style;

// Who opens a model's reasoning.
typedef enum {
  // As `MW_REASONING_START_OPTIONAL`. In a struct that ends before `prompt`, this number is
  // `MW_REASONING_START_IN_PROMPT`, as in the header that such a program was built with.
  MW_REASONING_START_DEFAULT = 0,
  // The model must.
  MW_REASONING_START_REQUIRED = 1,
  // The model may, or it answers at once.
  MW_REASONING_START_OPTIONAL = 2,
  // The prompt has: all text is reasoning until the closing marker. The model may write the
  // opening one again.
  MW_REASONING_START_IN_PROMPT = 3,
} mw_reasoning_start;

// What a tool takes.
typedef enum {
  // Arguments, under a JSON Schema.
  MW_TOOL_KIND_FUNCTION = 0,
  // One text, as OpenAI's `custom` tools do.
  MW_TOOL_KIND_CUSTOM = 1,
} mw_tool_kind;

// Whether the model calls a tool.
typedef enum {
  // It calls or answers, as it likes.
  MW_TOOL_CHOICE_AUTO = 0,
  // It answers.
  MW_TOOL_CHOICE_NONE = 1,
  // It calls, and writes nothing else.
  MW_TOOL_CHOICE_REQUIRED = 2,
  // It calls the tool of `chosen_name` once, and writes nothing else.
  MW_TOOL_CHOICE_NAMED = 3,
} mw_tool_choice;

// A switch that stops the compiles that were given it, through `mw_compiler_with_cancellation` or
// `mw_checker_with_cancellation`. Any number of threads may use it at once.
typedef struct mw_cancellation mw_cancellation;

// Tells whether a constraint compiles, without a vocabulary, so that a server's front end can
// refuse a request early. It agrees with every compiler that has the same limits. Any number of
// threads may use it at once.
typedef struct mw_checker mw_checker;

// Compiles constraints for one vocabulary, and owns the caches that they share. Make one for each
// model. Any number of threads may use it at once.
typedef struct mw_compiler mw_compiler;

// What a model may write, for any vocabulary. Making one copies its texts, and a fault in them
// shows when it is compiled or checked. It never changes, so threads may share it.
typedef struct mw_constraint mw_constraint;

// Why a call failed, and where. It never changes, so threads may share it.
//
// Its strings are UTF-8, end in NUL, and live until it is freed. A NUL within one is written as
// the six characters of its JSON escape.
typedef struct mw_error mw_error;

// Why a matcher refuses a token, a text or a stop. It never changes, so threads may share it.
//
// Its strings are as those of an `mw_error`, and live until it is freed.
typedef struct mw_explanation mw_explanation;

// A compiled constraint. Any number of threads and matchers may use it at once.
typedef struct mw_grammar mw_grammar;

// A list of events. It never changes, so threads may share it, and it outlives its matcher.
typedef struct mw_json_events mw_json_events;

// Follows one sequence through a grammar, and says which tokens may come next. A call that fails
// leaves it as it was, unless it fails with `MW_ERROR_PANIC`.
//
// It may move between threads. Calls that take it as `const` may run at once; any other call needs
// it to itself. Different matchers, forks included, may be used at once.
typedef struct mw_matcher mw_matcher;

// What a model has said, without the markers of its format: the whole message, or a delta, which
// is what the message has gained. Its texts are whole characters of UTF-8, and live until it is
// freed. It never changes, so threads may share it, and it outlives its matcher.
typedef struct mw_message mw_message;

// Bytes that a call made. They never change, and any thread may read them.
typedef struct mw_text mw_text;

// A model's tokens: the bytes of each id, and which ids are special or stop the output. It never
// changes, so threads may share it.
typedef struct mw_vocabulary mw_vocabulary;

// A list of warnings. It never changes, so threads may share it.
typedef struct mw_warnings mw_warnings;

// Borrowed bytes, with no terminating NUL.
typedef struct {
  // The first byte. It may be NULL if `length` is 0.
  const char *data;
  // The number of bytes.
  size_t length;
} mw_bytes;

// What a list of tokens does not say about a model. At least one stop token must be given.
typedef struct {
  // `sizeof(mw_vocabulary_options)`.
  size_t struct_size;
  // The ids that end the output. They are allowed once it is complete, and never match text.
  const uint32_t *stop_tokens;
  // The number of `stop_tokens`.
  size_t stop_token_count;
  // The ids that never match text, besides those that a tokenizer.json marks.
  const uint32_t *special_tokens;
  // The number of `special_tokens`.
  size_t special_token_count;
  // The number of logits that the model gives. Tokens at or past it are dropped, and ids between
  // the last token and it are never allowed. The default is just enough for every id given.
  size_t logits_width;
  // Whether decoding drops the space that an output's first token begins with, as SentencePiece
  // does. A tokenizer.json tells this itself.
  bool drops_leading_space;
  // NULL, or the name of each of the `special_tokens`, for those that have no bytes yet. A marker
  // finds its token by that name. An empty one names nothing.
  const mw_bytes *special_token_names;
  // The ids that were added to the tokenizer after its training, besides those that a
  // tokenizer.json lists. Where a constraint uses one as a marker, such as Qwen3's `</think>`,
  // its JSON strings do not take that token.
  const uint32_t *added_tokens;
  // The number of `added_tokens`.
  size_t added_token_count;
} mw_vocabulary_options;

// A schema document that references may lead to.
typedef struct {
  // The URI that references know it by.
  mw_bytes uri;
  // Its JSON text.
  mw_bytes text;
} mw_document;

// Which spellings of a schema's valid documents the model may write. Choose a preset, and set any
// field that should differ from it.
typedef struct {
  // `sizeof(mw_json_options)`.
  size_t struct_size;
  // An `mw_json_preset`.
  uint32_t preset;
  // An `mw_property_order`.
  uint32_t property_order;
  // An `mw_switch`: whether to allow other keys where a schema lists `properties` and is silent
  // on others. It is off in the default preset.
  uint32_t undeclared_keys;
  // An `mw_whitespace`.
  uint32_t whitespace;
  // Under `MW_WHITESPACE_INDENT`, the spaces for each level, up to 255. 0 means 2.
  uint32_t indent;
  // An `mw_numbers`.
  uint32_t numbers;
  // An `mw_escapes`.
  uint32_t escapes;
  // An `mw_switch`: whether `nullable: true` adds `null`, and the formats `int32`, `int64`
  // and `byte` are enforced. It is on in the default preset.
  uint32_t openapi;
  // Other schema documents that references may lead to, each with its own URI. Nothing is
  // fetched.
  const mw_document *documents;
  // The number of `documents`.
  size_t document_count;
  // Under `MW_WHITESPACE_AT_MOST`, the characters in a run.
  size_t longest_run;
  // An `mw_switch`: whether to read what is not JSON Schema but can mean only one thing, such as
  // `"type": "dict"`, with a warning. It is on in the default preset.
  size_t lenient;
} mw_json_options;

// How a model marks the reasoning that comes before its answer.
typedef struct {
  // `sizeof(mw_reasoning)`.
  size_t struct_size;
  // An `mw_reasoning_start`.
  uint32_t start;
  // The marker that opens it. With NULL as its `data`, that is `<think>`.
  mw_bytes begin;
  // The marker that closes it. With NULL as its `data`, that is `</think>`.
  mw_bytes end;
  // After this many tokens, which may be 0, `end` must come. NULL sets no cap.
  const uint32_t *max_tokens;
  // The prompt's text, or its end. Unless `data` is NULL, the start is then
  // `MW_REASONING_START_IN_PROMPT` exactly if that ends in `begin`, whitespace aside.
  mw_bytes prompt;
} mw_reasoning;

// How a model writes tool calls. A run of calls is
// `opener before_calls call (separator call)* after_calls`, and a call is
// `before_name NAME before_arguments ARGUMENTS after_arguments`.
//
// Where one of these texts spells a special token, it matches that token. By default the texts
// are empty and the switches are off.
typedef struct {
  // `sizeof(mw_tool_format)`.
  size_t struct_size;
  // An `mw_argument_style`.
  uint32_t arguments;
  // An `mw_switch`: whether the name stands inside a JSON string, and so is escaped.
  uint32_t escapes_name;
  // An `mw_switch`: whether whitespace in these texts, the openers aside, stands for any short
  // run of whitespace or none.
  uint32_t loose_blanks;
  // An `mw_switch`: whether an `id` key, with nine letters or digits, may follow the arguments.
  uint32_t call_ids;
  // An `mw_switch`: whether free text may also stand between and after calls, where it may stand
  // before them.
  uint32_t text_after_calls;
  // The exact texts that end free text and open a run of calls. There must be at least one.
  const mw_bytes *openers;
  // The number of `openers`.
  size_t opener_count;
  // What stands between the opener and the first call.
  mw_bytes before_calls;
  // What a call starts with.
  mw_bytes before_name;
  // What stands between the name and the arguments.
  mw_bytes before_arguments;
  // What a call ends with.
  mw_bytes after_arguments;
  // What stands between two calls. It repeats the opener if each call has its own.
  mw_bytes separator;
  // What follows the last call.
  mw_bytes after_calls;
  // An `mw_switch`: whether these texts hold choices and ids. `«a¦b¦»` is then `a`, `b` or
  // nothing, and `«id=[0-9]+»` is a call's id, by a regex. `loose_blanks` then holds for the
  // openers too.
  uint32_t has_choices;
  // An `mw_switch`: whether no free text stands before calls. Free text may then hold an opener.
  uint32_t calls_stand_alone;
  // Patterns, as a schema has them, that find no match in free text. They are for what an engine
  // would read as a call, though it has no opener.
  const mw_bytes *barred;
  // The number of `barred`.
  size_t barred_count;
  // Texts that no string in the arguments holds, beyond those that their style cannot write.
  const mw_bytes *excludes;
  // The number of `excludes`.
  size_t exclude_count;
  // What stands before an answer: all that the model says when it makes no call.
  mw_bytes before_answer;
  // What follows an answer.
  mw_bytes after_answer;
  // What stands before a preamble: the free text before calls.
  mw_bytes before_preamble;
  // What follows a preamble.
  mw_bytes after_preamble;
  // How the family reasons, unless a constraint is given other reasoning. With NULL, it does not.
  const mw_reasoning *reasoning;
  // NULL, or an `mw_tool_format` with another layout of a run of calls. Only its fields up to
  // `has_choices` count, less `arguments` and `text_after_calls`. Its own `also` may lead to one
  // more, and so on up to 16.
  const void *also;
} mw_tool_format;

// What a server knows of its model, and a request does not say.
//
// Give a tool format by name or as a struct. With neither, a request that lets the model call is
// an error: in a guessed format, its calls would pass unchecked as free text.
typedef struct {
  // `sizeof(mw_request_options)`.
  size_t struct_size;
  // How JSON may be written, in answers and in arguments. NULL takes the defaults.
  const mw_json_options *json;
  // A built-in tool format, such as `hermes`. `mw_tool_format_name_at` lists them.
  mw_bytes tool_format_name;
  // A tool format of your own.
  const mw_tool_format *tool_format;
  // How the model reasons before it answers. With NULL, it reasons as its tool format says, if
  // at all.
  const mw_reasoning *reasoning;
  // The prompt's text, or its end. It does as `mw_reasoning`'s `prompt` does, for `reasoning` and
  // for the tool format's own.
  mw_bytes prompt;
} mw_request_options;

// A tool that the model may call.
typedef struct {
  // Its name.
  mw_bytes name;
  // For a function, the JSON Schema of its arguments. With NULL as its `data`, it takes none.
  mw_bytes parameters;
  // An `mw_tool_kind`.
  uint32_t kind;
  // For a custom tool, the regex or the grammar of its text. With NULL, that is free text.
  const mw_constraint *input;
} mw_tool;

// The tools on offer, and what the model may do with them.
typedef struct {
  // `sizeof(mw_tool_calls)`.
  size_t struct_size;
  // The tools. Of several with one name, the first counts.
  const mw_tool *tools;
  // The number of `tools`.
  size_t tool_count;
  // An `mw_tool_choice`.
  uint32_t choice;
  // An `mw_switch`: whether the model may make several calls. It is on by default.
  uint32_t parallel;
  // Under `MW_TOOL_CHOICE_NAMED`, the name of the tool to call.
  mw_bytes chosen_name;
  // What the model writes if it makes no call. With NULL, that is free text, which may also
  // stand before calls.
  const mw_constraint *answer;
} mw_tool_calls;

// How a compiler spends memory and threads, and what one constraint may cost. Only the limits,
// from `source_size` on, can change a result.
//
// A unit of work is about 10 ns, or 8 bytes of memory. Since 0 is the default, give a cache 1 byte
// to turn it off.
typedef struct {
  // `sizeof(mw_compiler_options)`.
  size_t struct_size;
  // The threads for precomputing and for large batches, started with the compiler. With 1, the
  // calling thread does all the work. The default is one for each core, started at first need.
  uint32_t threads;
  // An `mw_precompute`.
  uint32_t precompute;
  // The units of work that `MW_PRECOMPUTE_BUDGET` may spend on each constraint.
  uint64_t precompute_work;
  // The bound on compiled grammars, kept by their text and options.
  size_t grammar_cache_bytes;
  // The bound on the automata of patterns.
  size_t pattern_cache_bytes;
  // The bound on the token masks of patterns and formats, which all grammars share.
  size_t lexeme_cache_bytes;
  // The bound on the memoised masks and steps of all grammars' states. The default is 256 MiB.
  size_t mask_cache_bytes;
  // The limit on bytes in a constraint's text.
  size_t source_size;
  // The limit on levels of JSON nesting in a constraint's text. Raising it needs a larger stack.
  uint32_t source_nesting;
  // The limit on levels of nesting in the output.
  uint32_t output_depth;
  // The limit on units of work to compile a constraint.
  uint64_t compile_work;
  // The limit on units of work for each search that one byte of output needs.
  uint64_t step_work;
  // The limit on bytes that a compiled constraint keeps alive.
  size_t automaton_memory;
} mw_compiler_options;

// The state of one cache.
typedef struct {
  // How often it had what was needed. This only grows.
  uint64_t hits;
  // How often that had to be worked out. This only grows.
  uint64_t misses;
  // What it holds now, as counted against its bound.
  size_t bytes;
} mw_cache_metrics;

// The state of a compiler's caches. Each has a bound in `mw_compiler_options`.
typedef struct {
  // Compiled grammars. A miss is a compile. A request that shares the compile of an equal one is
  // a hit.
  mw_cache_metrics grammars;
  // The automata of patterns.
  mw_cache_metrics patterns;
  // The token masks of patterns and formats.
  mw_cache_metrics lexemes;
  // The memoised masks of grammars' states. A live matcher's last 63 hits may be missing.
  mw_cache_metrics masks;
} mw_metrics;

// A part of a constraint that was read otherwise than it was written, or that has no effect.
//
// Its strings are as those of an `mw_error`, and live until the list is freed.
typedef struct {
  // What sort of thing happened.
  mw_warning_kind kind;
  // What happened, for people. The wording may change between versions.
  const char *message;
  // The JSON Pointer of the keyword, field or tool.
  const char *pointer;
  // The URI of the supplied document that holds it, or NULL.
  const char *document;
  // For a schema inside a grammar, the line of its `%json`, from 1. Otherwise 0.
  size_t line;
  // The column there, in characters.
  size_t column;
} mw_warning;

// The model's tokenizer. It writes the tokens of `length` bytes of UTF-8 to `tokens`, adding no
// special ones, and returns how many there are. `capacity` is more than `length`. On failure it
// returns 0, or more than `capacity`, and the text is then not forced.
//
// It runs on the calling thread. It must not throw, nor change or free the matcher.
typedef size_t (*mw_tokenize)(void *context,
                              const char *text,
                              size_t length,
                              uint32_t *tokens,
                              size_t capacity);

// One change to one JSON value. Its texts are UTF-8, and live as long as its list. Later versions
// may add fields at the end.
typedef struct {
  // What happened.
  mw_json_change change;
  // The kind of the value.
  mw_json_kind kind;
  // How many containers the value is in. `mw_json_events_pointer` spells its whole path.
  size_t depth;
  // The value's key, unescaped. `data` is NULL unless it is in an object.
  mw_bytes key;
  // The value's index, if it is in an array. Otherwise 0.
  size_t index;
  // For a string or a number: the piece that it grew or shrank by, or all of it when it is
  // finished or reopened. A string's text is unescaped. Otherwise it is empty.
  mw_bytes text;
  // Which of the output's documents holds the value, from 0.
  size_t document;
  // The tool whose arguments that document is. `data` is NULL if there is none.
  mw_bytes tool;
  // In the bytes of the whole output: where the value begins, or else where the piece or the
  // value ends. An event that takes another back has the same offset.
  size_t offset;
} mw_json_event;

// One call of a tool or, in a delta, what it has gained. It lives as long as its message. Later
// versions may add fields at the end.
typedef struct {
  // Which of the whole message's calls it is, from 0.
  size_t index;
  // The tool's whole name. `data` is NULL in all of a call's deltas but the first.
  mw_bytes name;
  // The whole id that the model gave it. `data` is NULL if it has none, and in all of its deltas
  // but one: the first, unless the format has the id after the arguments.
  mw_bytes id;
  // A JSON object whatever the style, or a prefix of one if the call is not complete. A delta
  // has its next piece.
  mw_bytes arguments;
  // A custom tool's text, unescaped, or its next piece. `arguments` holds it too, under the key
  // `input`. `data` is NULL for a function.
  mw_bytes input;
  // Whether the model wrote it to its end, before a token budget kept any token out. Run only
  // such calls. It is set in at most one of a call's deltas.
  bool is_complete;
} mw_tool_call;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The version of the linked library, in the form of `MW_VERSION`.
uint32_t mw_version(void);

// The version of the linked library, such as "1.2.3". The string is static.
const char *mw_version_string(void);

// The kind of failure: the status that the call returned.
mw_status mw_error_status(const mw_error *error);

// What went wrong and where, for people. The wording may change between versions.
const char *mw_error_message(const mw_error *error);

// The URI of the supplied document at fault, or NULL if the fault is not in one.
const char *mw_error_document(const mw_error *error);

// The JSON Pointer of the location at fault, or NULL if there is none. "" is the root.
const char *mw_error_pointer(const mw_error *error);

// The line, from 1, of an `MW_ERROR_SYNTAX`, or of a fault in a regex, a grammar or a tiktoken
// file. Otherwise 0. If the regex or grammar is a string in some JSON, `mw_error_pointer` leads to
// the string, and the line counts within it.
size_t mw_error_line(const mw_error *error);

// The column in characters, from 1, of an `MW_ERROR_SYNTAX`, or of a fault in a regex or a
// grammar. Otherwise 0.
size_t mw_error_column(const mw_error *error);

// The offset, from 0, of the first byte that `mw_matcher_accept_bytes` rejected, or of the first
// token that `mw_matcher_accept_tokens` or `mw_matcher_resume` refused. Otherwise 0.
size_t mw_error_offset(const mw_error *error);

// A budget that is enough, after an `MW_ERROR_BUDGET_TOO_SMALL`. Otherwise 0.
size_t mw_error_tokens_needed(const mw_error *error);

// The limit behind an `MW_ERROR_LIMIT_EXCEEDED`.
mw_limit mw_error_limit(const mw_error *error);

// Frees the error and its strings.
void mw_error_free(mw_error *error);

// The bytes, with a NUL after them. They may hold NULs too, and live until the text is freed.
const char *mw_text_data(const mw_text *text);

// How many bytes there are, without the NUL after them.
size_t mw_text_length(const mw_text *text);

// Frees the text.
void mw_text_free(mw_text *text);

// Makes a vocabulary from each token's bytes, by id. An unused id has no bytes.
MW_MUST_USE
mw_status mw_vocabulary_from_tokens(const mw_bytes *tokens,
                                    size_t token_count,
                                    const mw_vocabulary_options *options,
                                    mw_vocabulary **out,
                                    mw_error **error);

// Makes a vocabulary from the contents of a tokenizer.json: byte-level BPE or SentencePiece.
MW_MUST_USE
mw_status mw_vocabulary_from_tokenizer_json(const char *json,
                                            size_t length,
                                            const mw_vocabulary_options *options,
                                            mw_vocabulary **out,
                                            mw_error **error);

// Makes a vocabulary from the contents of a tiktoken file, such as Llama 3's tokenizer.model. The
// file holds no special tokens: give their ids and names in `options`.
MW_MUST_USE
mw_status mw_vocabulary_from_tiktoken(const char *text,
                                      size_t length,
                                      const mw_vocabulary_options *options,
                                      mw_vocabulary **out,
                                      mw_error **error);

// Makes a vocabulary from the contents of Mistral's tekken.json, with its special tokens.
MW_MUST_USE
mw_status mw_vocabulary_from_tekken_json(const char *json,
                                         size_t length,
                                         const mw_vocabulary_options *options,
                                         mw_vocabulary **out,
                                         mw_error **error);

// The number of logits that the model gives at each step, and so of bits in a mask.
size_t mw_vocabulary_logits_width(const mw_vocabulary *vocabulary);

// The number of 32-bit words in a mask.
size_t mw_vocabulary_mask_words(const mw_vocabulary *vocabulary);

// The token's bytes, which live until this handle is freed. `data` is NULL at or past the logits
// width.
mw_bytes mw_vocabulary_token_bytes(const mw_vocabulary *vocabulary, uint32_t token);

// Like `mw_vocabulary_token_bytes`, for the first token of an output, which may lose a space.
mw_bytes mw_vocabulary_first_token_bytes(const mw_vocabulary *vocabulary, uint32_t token);

// Whether the token is special, and so never matches text that spells the same bytes.
bool mw_vocabulary_is_special(const mw_vocabulary *vocabulary, uint32_t token);

// The `*count` tokens that end the output, in ascending order. They live until this handle is
// freed.
const uint32_t *mw_vocabulary_stop_tokens(const mw_vocabulary *vocabulary, size_t *count);

// Frees the handle. Compilers made from it stay valid.
void mw_vocabulary_free(mw_vocabulary *vocabulary);

// Any text.
MW_MUST_USE mw_status mw_constraint_anything(mw_constraint **out, mw_error **error);

// Exactly this text. Where it spells a special token, only that token matches.
MW_MUST_USE
mw_status mw_constraint_literal(const char *text,
                                size_t length,
                                mw_constraint **out,
                                mw_error **error);

// One of these texts. Each means itself, and never matches a special token.
MW_MUST_USE
mw_status mw_constraint_choice(const mw_bytes *texts,
                               size_t count,
                               mw_constraint **out,
                               mw_error **error);

// A text that the regex matches as a whole. The syntax is that of Python's `re`.
MW_MUST_USE
mw_status mw_constraint_regex(const char *pattern,
                              size_t length,
                              mw_constraint **out,
                              mw_error **error);

// Any run of the text's characters, the empty one included. It never matches a special token.
MW_MUST_USE
mw_status mw_constraint_substring(const char *text,
                                  size_t length,
                                  mw_constraint **out,
                                  mw_error **error);

// Like `mw_constraint_substring`, but it does not start or end within a word. Each run of
// whitespace, of alphanumerics and `_`, or of other characters counts as a word.
MW_MUST_USE
mw_status mw_constraint_substring_of_words(const char *text,
                                           size_t length,
                                           mw_constraint **out,
                                           mw_error **error);

// Any contiguous run of the chunks, joined with nothing between them. The run may be empty.
MW_MUST_USE
mw_status mw_constraint_substring_of_chunks(const mw_bytes *chunks,
                                            size_t count,
                                            mw_constraint **out,
                                            mw_error **error);

// A text that the context-free grammar derives. `syntax` is an `mw_grammar_syntax`.
MW_MUST_USE
mw_status mw_constraint_grammar(const char *text,
                                size_t length,
                                uint32_t syntax,
                                mw_constraint **out,
                                mw_error **error);

// Like `mw_constraint_grammar`. The options are for the schemas inside, as in Lark's `%json`.
MW_MUST_USE
mw_status mw_constraint_grammar_with_options(const char *text,
                                             size_t length,
                                             uint32_t syntax,
                                             const mw_json_options *options,
                                             mw_constraint **out,
                                             mw_error **error);

// A JSON value that satisfies the schema. As a part of a larger constraint, it has no
// whitespace around it.
MW_MUST_USE
mw_status mw_constraint_json_schema(const char *schema,
                                    size_t length,
                                    const mw_json_options *options,
                                    mw_constraint **out,
                                    mw_error **error);

// A structural tag, in xgrammar's JSON. The options are for the schemas inside.
MW_MUST_USE
mw_status mw_constraint_structural_tag(const char *tag,
                                       size_t length,
                                       const mw_json_options *options,
                                       mw_constraint **out,
                                       mw_error **error);

// Any text, and then the first occurrence of `marker`. Unless `max_tokens` is NULL, the marker
// must come after that many tokens.
MW_MUST_USE
mw_status mw_constraint_text_until(const char *marker,
                                   size_t length,
                                   const uint32_t *max_tokens,
                                   mw_constraint **out,
                                   mw_error **error);

// What `mw_compiler_compile_request` would compile, for use as a part. The body is read at once,
// under the default limits.
MW_MUST_USE
mw_status mw_constraint_from_request(const char *body,
                                     size_t length,
                                     const mw_request_options *options,
                                     mw_constraint **out,
                                     mw_error **error);

// Frees the handle. Constraints and grammars made from it stay valid.
void mw_constraint_free(mw_constraint *constraint);

// The parts, one after another. They stay yours, and may be freed at once.
MW_MUST_USE
mw_status mw_constraint_sequence(const mw_constraint *const *parts,
                                 size_t count,
                                 mw_constraint **out,
                                 mw_error **error);

// Any one of the parts.
MW_MUST_USE
mw_status mw_constraint_one_of(const mw_constraint *const *parts,
                               size_t count,
                               mw_constraint **out,
                               mw_error **error);

// The part, from `min` to `max` times over. A `max` of `UINT64_MAX` sets no bound.
MW_MUST_USE
mw_status mw_constraint_repeat(const mw_constraint *part,
                               uint64_t min,
                               uint64_t max,
                               mw_constraint **out,
                               mw_error **error);

// Reasoning, then a little whitespace or none, then `answer`.
MW_MUST_USE
mw_status mw_constraint_after_reasoning(const mw_constraint *answer,
                                        const mw_reasoning *reasoning,
                                        mw_constraint **out,
                                        mw_error **error);

// A model's turn with tools: any reasoning, and then calls or an answer. `options` must have a tool
// format. Errors point into an imagined request: `/tools/2/parameters/type`.
MW_MUST_USE
mw_status mw_constraint_tool_calls(const mw_tool_calls *calls,
                                   const mw_request_options *options,
                                   mw_constraint **out,
                                   mw_error **error);

// The name of the built-in tool format at `index`. It lives as long as the library, and `data` is
// NULL past the last.
mw_bytes mw_tool_format_name_at(size_t index);

// Writes the name of the built-in format in which a chat template writes its calls, or fails with
// `MW_ERROR_NO_TOOL_FORMAT`. The name lives as long as the library.
MW_MUST_USE
mw_status mw_tool_format_name_for_chat_template(const char *chat_template,
                                                size_t length,
                                                mw_bytes *out,
                                                mw_error **error);

// Gives the markers that open and close reasoning in a built-in format, as an `mw_reasoning` with a
// cap needs them. Both are NULL if its models do not reason.
MW_MUST_USE
mw_status mw_tool_format_reasoning_markers(const char *name,
                                           size_t length,
                                           mw_text **begin,
                                           mw_text **end,
                                           mw_error **error);

// Makes a compiler. It arranges the vocabulary, which takes a moment.
MW_MUST_USE
mw_status mw_compiler_new(const mw_vocabulary *vocabulary,
                          const mw_compiler_options *options,
                          mw_compiler **out,
                          mw_error **error);

// Makes a new handle to the same compiler, with compiles that `cancellation` stops. It is cheap, so
// make one for each request.
MW_MUST_USE
mw_status mw_compiler_with_cancellation(const mw_compiler *compiler,
                                        const mw_cancellation *cancellation,
                                        mw_compiler **out,
                                        mw_error **error);

// Compiles any constraint, or finds it in the cache. If another thread is compiling an equal one,
// it waits for that.
MW_MUST_USE
mw_status mw_compiler_compile(const mw_compiler *compiler,
                              const mw_constraint *constraint,
                              mw_grammar **out,
                              mw_error **error);

// Compiles the text of a JSON Schema.
MW_MUST_USE
mw_status mw_compiler_compile_json_schema(const mw_compiler *compiler,
                                          const char *schema,
                                          size_t length,
                                          const mw_json_options *options,
                                          mw_grammar **out,
                                          mw_error **error);

// Compiles the JSON text of a request's `response_format` field, as OpenAI-style clients send it:
// `text`, `json_object`, `json_schema` or `structural_tag`. For `text` and for `null`, the grammar
// allows any text.
MW_MUST_USE
mw_status mw_compiler_compile_response_format(const mw_compiler *compiler,
                                              const char *format,
                                              size_t length,
                                              const mw_json_options *options,
                                              mw_grammar **out,
                                              mw_error **error);

// Compiles what the JSON body of a request asks for: its answer's format and its tools, in the API
// of OpenAI, Anthropic, Gemini, Ollama, vLLM, SGLang or llama.cpp. Errors point into the body.
MW_MUST_USE
mw_status mw_compiler_compile_request(const mw_compiler *compiler,
                                      const char *body,
                                      size_t length,
                                      const mw_request_options *options,
                                      mw_grammar **out,
                                      mw_error **error);

// Makes a new handle to the compiler's vocabulary. No token is copied.
MW_MUST_USE
mw_status mw_compiler_vocabulary(const mw_compiler *compiler,
                                 mw_vocabulary **out,
                                 mw_error **error);

// Frees the handle. A compiler's last one tells its threads to end. Its grammars and their
// matchers stay valid.
void mw_compiler_free(mw_compiler *compiler);

// Makes a switch that is not yet thrown.
MW_MUST_USE mw_status mw_cancellation_new(mw_cancellation **out, mw_error **error);

// Makes its compiles return `MW_ERROR_CANCELLED`, those under way and all later ones. It does not
// wait for them.
void mw_cancellation_cancel(const mw_cancellation *cancellation);

// Whether `mw_cancellation_cancel` was called.
bool mw_cancellation_is_cancelled(const mw_cancellation *cancellation);

// Frees the handle. That cancels nothing.
void mw_cancellation_free(mw_cancellation *cancellation);

// Writes the hits, misses and bytes of the compiler's caches.
MW_MUST_USE
mw_status mw_compiler_metrics(const mw_compiler *compiler,
                              mw_metrics *out,
                              mw_error **error);

// Empties the compiler's caches. Grammars and matchers go on as before, and the counts of hits and
// misses stay.
MW_MUST_USE mw_status mw_compiler_clear_caches(const mw_compiler *compiler, mw_error **error);

// Makes a checker, with the limits and the `pattern_cache_bytes` of `options`.
MW_MUST_USE
mw_status mw_checker_new(const mw_compiler_options *options,
                         mw_checker **out,
                         mw_error **error);

// Makes a new handle to the same checker, with checks that `cancellation` stops. It is cheap, so
// make one for each request.
MW_MUST_USE
mw_status mw_checker_with_cancellation(const mw_checker *checker,
                                       const mw_cancellation *cancellation,
                                       mw_checker **out,
                                       mw_error **error);

// Gives the status and error that `mw_compiler_compile` would, except that only a compiler can
// tell whether the tokens that a constraint names exist.
MW_MUST_USE
mw_status mw_checker_check(const mw_checker *checker,
                           const mw_constraint *constraint,
                           mw_error **error);

// Gives the status and error that `mw_compiler_compile_json_schema` would.
MW_MUST_USE
mw_status mw_checker_check_json_schema(const mw_checker *checker,
                                       const char *schema,
                                       size_t length,
                                       const mw_json_options *options,
                                       mw_error **error);

// Gives the status and error that `mw_compiler_compile_response_format` would.
MW_MUST_USE
mw_status mw_checker_check_response_format(const mw_checker *checker,
                                           const char *format,
                                           size_t length,
                                           const mw_json_options *options,
                                           mw_error **error);

// Is to `mw_compiler_compile_request` what `mw_checker_check` is to `mw_compiler_compile`.
MW_MUST_USE
mw_status mw_checker_check_request(const mw_checker *checker,
                                   const char *body,
                                   size_t length,
                                   const mw_request_options *options,
                                   mw_error **error);

// Like `mw_constraint_from_request`, but within this checker's limits.
MW_MUST_USE
mw_status mw_checker_read_request(const mw_checker *checker,
                                  const char *body,
                                  size_t length,
                                  const mw_request_options *options,
                                  mw_constraint **out,
                                  mw_error **error);

// Frees the handle.
void mw_checker_free(mw_checker *checker);

// Makes a new handle to the same grammar. Nothing is copied.
MW_MUST_USE
mw_status mw_grammar_clone(const mw_grammar *grammar,
                           mw_grammar **out,
                           mw_error **error);

// Makes a new handle to the grammar's vocabulary. No token is copied.
MW_MUST_USE
mw_status mw_grammar_vocabulary(const mw_grammar *grammar,
                                mw_vocabulary **out,
                                mw_error **error);

// Whether the grammar allows any text, as for a request that asks for nothing. An engine can then
// do without a matcher and masks.
bool mw_grammar_is_unconstrained(const mw_grammar *grammar);

// About how many bytes the grammar keeps alive, its source included. Its masks are not counted,
// since the compiler's caches hold those within their own bounds.
size_t mw_grammar_memory_bytes(const mw_grammar *grammar);

// Frees the handle. Matchers made from it stay valid.
void mw_grammar_free(mw_grammar *grammar);

// Gives the grammar's warnings. Most have none.
MW_MUST_USE
mw_status mw_grammar_warnings(const mw_grammar *grammar,
                              mw_warnings **out,
                              mw_error **error);

// Does as `mw_checker_check`, and gives the warnings that the compiled grammar would have.
MW_MUST_USE
mw_status mw_checker_warnings(const mw_checker *checker,
                              const mw_constraint *constraint,
                              mw_warnings **out,
                              mw_error **error);

// How many warnings there are.
size_t mw_warnings_count(const mw_warnings *warnings);

// One warning, or NULL if there are not so many. It lives until the list is freed.
const mw_warning *mw_warnings_at(const mw_warnings *warnings, size_t index);

// Frees the list and its strings.
void mw_warnings_free(mw_warnings *warnings);

// Makes a matcher at the start of the text.
MW_MUST_USE mw_status mw_matcher_new(const mw_grammar *grammar, mw_matcher **out, mw_error **error);

// Like `mw_matcher_new`, for a text that is decoded together with what came before it, such as a
// prompt. Its first token keeps a leading space, even if the vocabulary `drops_leading_space`.
MW_MUST_USE
mw_status mw_matcher_after_prefix(const mw_grammar *grammar,
                                  mw_matcher **out,
                                  mw_error **error);

// Makes an independent matcher with the same history and stop tokens. The cost does not depend on
// the history's length.
MW_MUST_USE
mw_status mw_matcher_fork(const mw_matcher *matcher,
                          mw_matcher **out,
                          mw_error **error);

// Writes the tokens that may come next: token `t` is bit `t % 32` of word `t / 32`.
//
// `words` counts 32-bit words, and is at least `mw_vocabulary_mask_words`. Every bit past the
// logits width is cleared. A bit is set exactly when `mw_matcher_accept_token` would take the
// token, and at least one is. After a stop token, only stop tokens are set.
MW_MUST_USE
mw_status mw_matcher_fill_next_token_bitmask(mw_matcher *matcher,
                                             uint32_t *mask,
                                             size_t words,
                                             mw_error **error);

// Advances by one token, or fails with `MW_ERROR_REJECTED`. That is one step for
// `mw_matcher_rollback`, for a stop token too.
MW_MUST_USE
mw_status mw_matcher_accept_token(mw_matcher *matcher,
                                  uint32_t token,
                                  mw_error **error);

// Whether `mw_matcher_accept_token` would take the token. It is much quicker than a mask.
bool mw_matcher_allows_token(const mw_matcher *matcher, uint32_t token);

// Advances by all of the bytes, or fails with `MW_ERROR_REJECTED`. They may split a character.
// That is one step for `mw_matcher_rollback`.
MW_MUST_USE
mw_status mw_matcher_accept_bytes(mw_matcher *matcher,
                                  const char *bytes,
                                  size_t length,
                                  mw_error **error);

// Undoes the last `steps` accepted tokens or runs of bytes. `steps` may be 0.
MW_MUST_USE mw_status mw_matcher_rollback(mw_matcher *matcher, size_t steps, mw_error **error);

// Goes back to the start of the text. The stop tokens stay as they were set, and a budget gets its
// tokens back.
MW_MUST_USE mw_status mw_matcher_reset(mw_matcher *matcher, mw_error **error);

// How many steps `mw_matcher_rollback` can undo.
size_t mw_matcher_steps(const mw_matcher *matcher);

// Whether the text is complete, so that a stop token may come.
bool mw_matcher_can_stop(const mw_matcher *matcher);

// Whether a stop token was accepted.
bool mw_matcher_is_stopped(const mw_matcher *matcher);

// The `*count` tokens that end this sequence. They live until the matcher's stop tokens are set,
// or it is freed.
const uint32_t *mw_matcher_stop_tokens(const mw_matcher *matcher, size_t *count);

// Uses these stop tokens, at least one, in place of the vocabulary's. A stop token is read as text
// only where it is the marker that closes a tag or a tool call, and the whole text with it.
MW_MUST_USE
mw_status mw_matcher_set_stop_tokens(mw_matcher *matcher,
                                     const uint32_t *tokens,
                                     size_t count,
                                     mw_error **error);

// Makes a new handle to the matcher's grammar. Nothing is copied.
MW_MUST_USE
mw_status mw_matcher_grammar(const mw_matcher *matcher,
                             mw_grammar **out,
                             mw_error **error);

// Frees the matcher. Its forks stay valid.
void mw_matcher_free(mw_matcher *matcher);

// Makes the sequence stop within this many more tokens, the stop token included, with a text that
// is complete and valid. A text that leaves 8 tokens or 5% of the budget, whichever is more, is
// not changed. A second call replaces the budget, and a rollback gives tokens back.
//
// With too few it fails with `MW_ERROR_BUDGET_TOO_SMALL`, and `mw_error_tokens_needed` says how
// many would do.
//
// A text that the budget ended is valid, but may be wrong. Use `mw_matcher_without_budget` to
// learn whether it overrode the model.
MW_MUST_USE
mw_status mw_matcher_set_token_budget(mw_matcher *matcher,
                                      size_t tokens,
                                      mw_error **error);

// How many more tokens the budget allows, or `SIZE_MAX` if there is none.
size_t mw_matcher_remaining_tokens(const mw_matcher *matcher);

// Makes a fork with no budget, whose masks are those of the constraint alone.
//
// If the model picks a token under the fork's mask that `matcher` does not allow, the budget
// overrides the model at this step. Once the sequence has stopped, `mw_matcher_json_values_since`
// that step are the values that were cut or made up.
MW_MUST_USE
mw_status mw_matcher_without_budget(const mw_matcher *matcher,
                                    mw_matcher **out,
                                    mw_error **error);

// Whether the budget kept any token out, at a step so far or at this one, even one that the model
// did not want. If not, the answer is unchanged.
bool mw_matcher_was_cut_short(const mw_matcher *matcher);

// A short text that makes the text so far valid, for output that was cut off. It may be empty, or
// start inside a character. The matcher does not advance.
MW_MUST_USE
mw_status mw_matcher_completion(const mw_matcher *matcher,
                                mw_text **out,
                                mw_error **error);

// Writes the tokens of the completion and then a stop token, or the first `capacity` of them.
// `*count` is how many there are in all, which may be more. The matcher does not advance.
MW_MUST_USE
mw_status mw_matcher_completion_tokens(const mw_matcher *matcher,
                                       uint32_t *tokens,
                                       size_t capacity,
                                       size_t *count,
                                       mw_error **error);

// The bytes that every valid text goes on with, up to 1,024 of them. They may end inside a
// character, and they end before a special token. The matcher does not advance.
MW_MUST_USE
mw_status mw_matcher_forced_bytes(const mw_matcher *matcher,
                                  mw_text **out,
                                  mw_error **error);

// Writes the tokens that an engine may append without asking the model, or the first `capacity` of
// them, and their number to `*count`. The matcher does not advance, and
// `mw_matcher_accept_tokens` takes them all.
//
// They spell the forced bytes as `tokenize` does, which is given `context`, up to the last point
// that no longer token could span. A special or stop token is included where nothing else can come.
MW_MUST_USE
mw_status mw_matcher_forced_tokens(const mw_matcher *matcher,
                                   mw_tokenize tokenize,
                                   void *context,
                                   uint32_t *tokens,
                                   size_t capacity,
                                   size_t *count,
                                   mw_error **error);

// Makes the matcher of a sequence that has produced `tokens`, for instance in another process.
// If a token is refused, `mw_error_offset` is its position.
//
// `stop_tokens` are the sequence's own, as for `mw_matcher_set_stop_tokens`. With a
// `stop_token_count` of 0, it has the vocabulary's.
MW_MUST_USE
mw_status mw_matcher_resume(const mw_grammar *grammar,
                            const uint32_t *tokens,
                            size_t count,
                            const uint32_t *stop_tokens,
                            size_t stop_token_count,
                            mw_matcher **out,
                            mw_error **error);

// Advances by all of the tokens, or by none. If one is refused, `mw_error_offset` is its position.
// Each is one step for `mw_matcher_rollback`.
MW_MUST_USE
mw_status mw_matcher_accept_tokens(mw_matcher *matcher,
                                   const uint32_t *tokens,
                                   size_t count,
                                   mw_error **error);

// Writes to `*out` how many leading tokens of the draft `mw_matcher_accept_token` would take in
// turn. Padding, such as `(uint32_t)-1`, ends the count as any rejected token does.
MW_MUST_USE
mw_status mw_matcher_validate_tokens(const mw_matcher *matcher,
                                     const uint32_t *draft,
                                     size_t count,
                                     size_t *out,
                                     mw_error **error);

// Fills `count + 1` rows of `masks`, each of `words_per_row` words: row `i` is the mask after the
// first `i` tokens of the draft. The matcher ends as it began.
//
// No sampler can reach the rows after a rejected token or padding. They hold the stop tokens.
// Unless `valid` is NULL, it gets the length of the draft's valid prefix.
MW_MUST_USE
mw_status mw_matcher_fill_draft_bitmasks(mw_matcher *matcher,
                                         const uint32_t *draft,
                                         size_t count,
                                         uint32_t *masks,
                                         size_t words_per_row,
                                         size_t *valid,
                                         mw_error **error);

// Fills `count + 1` rows of `masks`, each of `words_per_row` words: row 0 is the next mask, and row
// `i + 1` the mask after the path to `draft[i]`. That token is drawn from row `parents[i]`, which
// is at most `i`. The matcher ends as it began.
//
// No sampler can reach the rows at and below a rejected token or padding. They hold the stop
// tokens. Unless `valid` is NULL, it gets the number of tokens whose path is valid.
MW_MUST_USE
mw_status mw_matcher_fill_draft_tree_bitmasks(mw_matcher *matcher,
                                              const uint32_t *draft,
                                              const uint32_t *parents,
                                              size_t count,
                                              uint32_t *masks,
                                              size_t words_per_row,
                                              size_t *valid,
                                              mw_error **error);

// Whether the grammar has a JSON Schema anywhere, as a tool's arguments in any style too. If not, its
// matchers give no JSON events and no snapshots.
bool mw_grammar_has_json(const mw_grammar *grammar);

// Lists what has happened to the output's JSON since the last call, or since the start.
//
// If a rollback or a reset undid events that were already taken, their inverses come first. A
// fork goes on from the events that its parent had taken.
//
// While a grammar leaves it open which text is JSON, events wait. If it leaves too many parses
// open, the call fails with `MW_ERROR_LIMIT_EXCEEDED`.
MW_MUST_USE
mw_status mw_matcher_take_json_events(mw_matcher *matcher,
                                      mw_json_events **out,
                                      mw_error **error);

// Lists the `MW_JSON_FINISH` event of each JSON value that was still open after `step` steps, or
// began later. A document's root is left out if a value inside it is listed.
//
// It takes no events, and fails as `mw_matcher_take_json_events` does.
MW_MUST_USE
mw_status mw_matcher_json_values_since(const mw_matcher *matcher,
                                       size_t step,
                                       mw_json_events **out,
                                       mw_error **error);

// How many events there are.
size_t mw_json_events_count(const mw_json_events *events);

// The event at `index`, or NULL past the last. It lives until the list is freed.
const mw_json_event *mw_json_events_at(const mw_json_events *events, size_t index);

// Spells the JSON Pointer of the event at `index`. That costs the pointer's length.
MW_MUST_USE
mw_status mw_json_events_pointer(const mw_json_events *events,
                                 size_t index,
                                 mw_text **out,
                                 mw_error **error);

// Frees the list and its events.
void mw_json_events_free(mw_json_events *events);

// Writes one of the output's JSON documents as far as it has come: compact, with all that is open
// closed. The first is 0, and under a JSON Schema it is the only one. `*out` is NULL before the
// document begins.
//
// `unfinished` may be NULL. It gets the JSON Pointer of the innermost value that is not finished,
// or NULL if there is none. That value and those around it may still change, and no other will.
//
// It takes no events, and fails as `mw_matcher_take_json_events` does.
MW_MUST_USE
mw_status mw_matcher_json_snapshot(mw_matcher *matcher,
                                   size_t document,
                                   mw_text **out,
                                   mw_text **unfinished,
                                   mw_error **error);

// Reads the output so far as reasoning, content and tool calls. Text that may yet turn out to be a
// marker is left out until that is known.
//
// It takes no delta, and costs the output's length. If the grammar leaves too many parses open, it
// fails with `MW_ERROR_LIMIT_EXCEEDED`.
MW_MUST_USE mw_status mw_matcher_message(mw_matcher *matcher, mw_message **out, mw_error **error);

// Gives what the message has gained since the last call, or since the start, at the cost of that
// alone. A fork goes on from the deltas that its parent had taken.
//
// It fails as `mw_matcher_message` does.
MW_MUST_USE
mw_status mw_matcher_take_message_delta(mw_matcher *matcher,
                                        mw_message **out,
                                        mw_error **error);

// Whether it is a delta that changes nothing, so that there is no chunk to send.
bool mw_message_is_empty(const mw_message *message);

// The model's reasoning, without the whitespace around that.
mw_bytes mw_message_reasoning(const mw_message *message);

// The model's answer, or the free text around its calls without the whitespace that ends that.
mw_bytes mw_message_content(const mw_message *message);

// How many calls there are. A delta has those that have changed.
size_t mw_message_tool_call_count(const mw_message *message);

// The call at `index`, or NULL past the last.
const mw_tool_call *mw_message_tool_call_at(const mw_message *message, size_t index);

// Why the message ends. Of its deltas, only the one with the stop token says.
mw_finish_reason mw_message_finish_reason(const mw_message *message);

// What a rollback or a reset has undone of earlier deltas, or NULL. It lives as long as the delta.
//
// Take it off before you add the delta. Its texts leave the ends of the message's. A call that has
// its name there is gone, and any other is no longer complete. No finish reason stands.
const mw_message *mw_message_retracted(const mw_message *delta);

// Frees the message or the delta, with its texts and calls.
void mw_message_free(mw_message *message);

// Says why `mw_matcher_accept_token` would refuse the token. If it would take it, `*out` is NULL.
//
// This reads the constraint and the whole output again, so it is for failures, not for every step.
MW_MUST_USE
mw_status mw_matcher_explain_token(const mw_matcher *matcher,
                                   uint32_t token,
                                   mw_explanation **out,
                                   mw_error **error);

// Says why `mw_matcher_accept_bytes` would refuse the bytes. If it would take them, `*out` is
// NULL. Text past the refused byte makes the message better, so pass all that there is.
MW_MUST_USE
mw_status mw_matcher_explain_bytes(const mw_matcher *matcher,
                                   const char *bytes,
                                   size_t length,
                                   mw_explanation **out,
                                   mw_error **error);

// Says why the text may not end here. If it may, `*out` is NULL.
MW_MUST_USE
mw_status mw_matcher_explain_stop(const mw_matcher *matcher,
                                  mw_explanation **out,
                                  mw_error **error);

// What stands in the way.
mw_cause mw_explanation_cause(const mw_explanation *explanation);

// All of it in one line, for a log or a retrying model: the locations and the message.
const char *mw_explanation_summary(const mw_explanation *explanation);

// What was expected and what was found. The wording may change between versions.
const char *mw_explanation_message(const mw_explanation *explanation);

// The first byte of the whole output that is refused, from 0.
size_t mw_explanation_offset(const mw_explanation *explanation);

// The line of that byte, from 1.
size_t mw_explanation_line(const mw_explanation *explanation);

// The column of that byte in characters, from 1.
size_t mw_explanation_column(const mw_explanation *explanation);

// The JSON Pointer of the part of the output at fault, or NULL outside JSON. "" is the root.
const char *mw_explanation_pointer(const mw_explanation *explanation);

// The URI of the supplied document that holds the keyword at fault, or NULL if none does.
const char *mw_explanation_source_document(const mw_explanation *explanation);

// The JSON Pointer of the keyword at fault in the constraint, or NULL if there is no constraint.
const char *mw_explanation_source_pointer(const mw_explanation *explanation);

// The line, from 1, of the grammar's rule or the regex's piece. Otherwise 0.
size_t mw_explanation_source_line(const mw_explanation *explanation);

// The column in characters, from 1, of the grammar's rule or the regex's piece. Otherwise 0.
size_t mw_explanation_source_column(const mw_explanation *explanation);

// The name of the grammar's rule, or NULL.
const char *mw_explanation_rule(const mw_explanation *explanation);

// For `MW_CAUSE_JSON_OPTION`, the name of the field of `mw_json_options`. Otherwise NULL.
const char *mw_explanation_option(const mw_explanation *explanation);

// The limit behind an `MW_CAUSE_LIMIT`.
mw_limit mw_explanation_limit(const mw_explanation *explanation);

// Frees the explanation and its strings.
void mw_explanation_free(mw_explanation *explanation);

// Fills row `i` of `masks` for `matchers[i]`, as `mw_matcher_fill_next_token_bitmask` would, and
// writes the row's status to `statuses[i]`. A large batch uses the compiler's threads.
//
// `matchers` and `statuses` have `rows` items, and `masks` has `rows * words_per_row` 32-bit
// words. The call needs every matcher to itself. They may come from any grammar or compiler.
//
// If rows fail, the others are still filled, the result is `MW_ERROR_ROW_FAILED`, and the message
// describes the first. A NULL or repeated matcher fails with `MW_ERROR_ARGUMENT`, and its row is
// left alone. Only a panic spreads: it poisons the neighbours that were being filled with it. Any
// other failure of the call writes no row and no status.
MW_MUST_USE
mw_status mw_compiler_fill_next_token_bitmasks(const mw_compiler *compiler,
                                               mw_matcher *const *matchers,
                                               size_t rows,
                                               uint32_t *masks,
                                               size_t words_per_row,
                                               mw_status *statuses,
                                               mw_error **error);

// Sets the logit of each token that the mask disallows to negative infinity. The others keep their
// exact bits.
//
// `count` counts logits, and `words` counts 32-bit words. Logits past the mask's end are
// disallowed, and bits past the logits' end are ignored. Both buffers are in the CPU's memory.
MW_MUST_USE
mw_status mw_apply_token_bitmask(float *logits,
                                 size_t count,
                                 const uint32_t *mask,
                                 size_t words,
                                 mw_error **error);

// `mw_apply_token_bitmask` for IEEE half-precision logits, given as their bits.
MW_MUST_USE
mw_status mw_apply_token_bitmask_f16(uint16_t *logits,
                                     size_t count,
                                     const uint32_t *mask,
                                     size_t words,
                                     mw_error **error);

// `mw_apply_token_bitmask` for bfloat16 logits, given as their bits.
MW_MUST_USE
mw_status mw_apply_token_bitmask_bf16(uint16_t *logits,
                                      size_t count,
                                      const uint32_t *mask,
                                      size_t words,
                                      mw_error **error);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* MASKWRIGHT_H */
