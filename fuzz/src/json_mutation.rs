//! Mutations that keep an input JSON. Changed bytes alone seldom get past the syntax.

use fastrand::Rng;
use libfuzzer_sys::fuzzer_mutate;
use serde_json::Value;

/// Small counts that meet each other, and the edges of machine numbers.
const NUMBERS: &str = "0 1 2 3 4 5 7 12 64 65 -1 -3 0.5 1.0 1.5 0.01 -0 1e2 1e-7 1e308 1e-400 \
    4294967295 4294967296 9007199254740993 18446744073709551615 18446744073709551616";

/// Has libFuzzer mutate a target's inputs with this module.
#[macro_export]
macro_rules! mutate_as_json {
    () => {
        libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max: usize, seed: u32| {
            $crate::json_mutation::mutate(data, size, max, seed)
        });
        libfuzzer_sys::fuzz_crossover!(|host: &[u8], donor: &[u8], out: &mut [u8], seed: u32| {
            $crate::json_mutation::cross(host, donor, out, seed).unwrap_or(0)
        });
    };
}

/// Changes one value, or at times the bytes. Returns the new size.
pub fn mutate(data: &mut [u8], size: usize, max_size: usize, seed: u32) -> usize {
    let rng = &mut Rng::with_seed(seed.into());
    let document = serde_json::from_slice(&data[..size]).ok().filter(|_| rng.u8(..4) > 0);
    let new_size = document.and_then(|mut document| {
        change(descend(&mut document, rng), rng);
        write(&document, &mut data[..max_size])
    });
    new_size.unwrap_or_else(|| fuzzer_mutate(data, size, max_size))
}

/// Grafts a part of one input onto a part of the same kind in another. Returns the size.
pub fn cross(host: &[u8], donor: &[u8], out: &mut [u8], seed: u32) -> Option<usize> {
    let rng = &mut Rng::with_seed(seed.into());
    let mut host: Value = serde_json::from_slice(host).ok()?;
    let mut donor: Value = serde_json::from_slice(donor).ok()?;
    (0..8).find(|_| graft(descend(&mut host, rng), descend(&mut donor, rng), rng))?;
    write(&host, out)
}

/// The value and all that it holds.
pub fn parts(value: &Value) -> Vec<&Value> {
    let inner = match value {
        Value::Array(items) => items.iter().flat_map(parts).collect(),
        Value::Object(members) => members.values().flat_map(parts).collect(),
        _ => Vec::new(),
    };
    [vec![value], inner].concat()
}

fn descend<'a>(value: &'a mut Value, rng: &mut Rng) -> &'a mut Value {
    let count = match value {
        Value::Array(items) => items.len(),
        Value::Object(members) => members.len(),
        _ => 0,
    };
    if count == 0 || rng.u8(..4) == 0 {
        return value;
    }
    let inner = match value {
        Value::Object(members) => members.values_mut().nth(rng.usize(..count)),
        items => items.get_mut(rng.usize(..count)),
    };
    descend(inner.unwrap(), rng)
}

fn change(value: &mut Value, rng: &mut Rng) {
    match value {
        Value::Object(members) => members.retain(|_, _| rng.u8(..4) > 0),
        Value::Array(items) => items.retain(|_| rng.u8(..4) > 0),
        Value::Bool(flag) => *flag = !*flag,
        Value::String(text) => {
            let mut bytes = [text.as_bytes(), &[0; 16]].concat();
            let size = fuzzer_mutate(&mut bytes, text.len(), text.len() + 16);
            *text = String::from_utf8_lossy(&bytes[..size]).into();
        }
        Value::Null | Value::Number(_) => {
            *value = rng.choice(Vec::from_iter(NUMBERS.split(' '))).unwrap().parse().unwrap();
        }
    }
}

fn graft(host: &mut Value, donor: &Value, rng: &mut Rng) -> bool {
    match (host, donor) {
        (Value::Object(members), Value::Object(others)) if rng.u8(..3) > 0 => {
            let member = rng.choice(others).map(|(key, value)| (key.clone(), value.clone()));
            members.extend(member);
        }
        (Value::Array(items), Value::Array(others)) => items.extend(rng.choice(others).cloned()),
        (host, donor) if std::mem::discriminant(host) == std::mem::discriminant(donor) => {
            *host = donor.clone();
        }
        _ => return false,
    }
    true
}

fn write(document: &Value, out: &mut [u8]) -> Option<usize> {
    let text = document.to_string();
    out.get_mut(..text.len())?.copy_from_slice(text.as_bytes());
    Some(text.len())
}
