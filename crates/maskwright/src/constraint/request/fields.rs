//! Finds the fields of an object by the [`dialects`](super::dialects), and gives each its role.

use super::dialects::{Meaning, Object, Others, Role};
use super::{Result, conflict};
use crate::support::json_tree::{Field, Keep, Sieve, is_same_name};

/// Each field holds its pointer, so a long spelling of a known name would be copied for all inside it.
const LONGEST_NAME: usize = 48;

/// The fields that are set in an object and in those within it, in the order of their rows.
pub struct Fields<'j>(Vec<(Role, Field<'j>)>);

impl<'j> Fields<'j> {
    pub fn of(field: &Field<'j>, object: &Object) -> Result<Self> {
        let mut fields = Self(Vec::new());
        fields.gather(field, object)?;
        Ok(fields)
    }

    pub fn iter(&self) -> impl Iterator<Item = (Role, &Field<'j>)> {
        self.0.iter().map(|(role, field)| (*role, field))
    }

    pub fn all(&self, wanted: Role) -> impl Iterator<Item = &Field<'j>> {
        self.iter().filter_map(move |(role, field)| (role == wanted).then_some(field))
    }

    /// The field that has this role. Two that differ are a conflict.
    pub fn get(&self, role: Role) -> Result<Option<&Field<'j>>> {
        let mut fields = self.all(role);
        let Some(first) = fields.next() else { return Ok(None) };
        match fields.find(|other| !other.value.is_written_like(first.value)) {
            Some(second) => Err(conflict(first, second)),
            None => Ok(Some(first)),
        }
    }

    /// The flag that has this role, or `default` if there is none.
    pub fn flag_or(&self, role: Role, default: bool) -> Result<bool> {
        self.get(role)?.map_or(Ok(default), Field::boolean)
    }

    fn gather(&mut self, field: &Field<'j>, object: &Object) -> Result<()> {
        let known = field.members()?.filter_map(|(key, member)| Some((object.find(key)?, member)));
        let mut known = Vec::from_iter(known);
        if object.others == Others::Refused {
            let name = field.name();
            let owner = if name.is_empty() { "this object" } else { &name };
            field.refuse_unknown(owner, |key| object.find(key).is_some())?;
        }
        if known.iter().any(|((_, meaning), _)| matches!(meaning, Meaning::Foreign)) {
            return Ok(());
        }
        known.sort_by_key(|((row, _), _)| *row);
        for ((_, meaning), member) in known {
            match meaning {
                Meaning::Known | Meaning::Foreign => {}
                Meaning::Text(_) if member.value.as_str() == Some("") => {}
                Meaning::Is(role) | Meaning::Text(role) => self.0.push((role, member)),
                Meaning::Within(inner) | Meaning::Among(inner) if member.value.is_array() => {
                    self.gather_each(&member, inner)?
                }
                Meaning::Within(inner) | Meaning::Among(inner) => self.gather(&member, inner)?,
            }
        }
        Ok(())
    }

    fn gather_each(&mut self, list: &Field<'j>, object: &Object) -> Result<()> {
        let before = self.0.len();
        let count = list.list(|item| self.gather(item, object))?.len();
        if object.others == Others::SkippedInBatch && count > 1 && self.0.len() > before {
            let reason = "each prompt of the batch has a constraint of its own";
            return Err(list.unsupported(reason, "compile a request for each prompt"));
        }
        Ok(())
    }
}

impl Object {
    /// The number of the row that has this name, and its meaning.
    fn find(&self, key: &str) -> Option<(usize, Meaning)> {
        if key.len() > LONGEST_NAME {
            return None;
        }
        let mut rows = self.rows.iter().copied().flatten().enumerate();
        let (number, row) =
            rows.find(|(_, row)| row.0.iter().any(|name| is_same_name(name, key)))?;
        Some((number, row.1))
    }
}

impl Sieve for &'static Object {
    fn keep(self, key: &str) -> Keep<Self> {
        match self.find(key) {
            Some((_, Meaning::Among(inner))) => Keep::Sifted(inner),
            None if self.others != Others::Refused => Keep::Nothing,
            _ => Keep::Everything,
        }
    }
}
