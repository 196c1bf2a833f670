//! A private key that reaches over several JSON strings, as when a file comes as a list of lines.

/// More base64 in a row than a commit's id has.
const MIN_FULL_LINE: usize = 48;

/// Tells a key's lines from the other strings between them, such as the names in `{"number": 2, "text": "…"}`.
#[derive(Default)]
pub struct KeyLines<'t> {
    /// Without its digits, since each line's name may have its number.
    last_name: &'t str,
    /// The next string under this name is the key's last line, which may be of any length.
    name_of_full_line: Option<&'t str>,
}

impl<'t> KeyLines<'t> {
    /// Takes each string inside the key, in order and as it is written.
    pub fn is_line(&mut self, string: &'t str, is_name: bool) -> bool {
        if has_full_line(string) {
            self.name_of_full_line = Some(self.last_name);
            return true;
        }
        if is_name {
            self.last_name = string.trim_matches(|sign: char| sign == '"' || sign.is_ascii_digit());
            return false;
        }
        let is_same = |name: &mut &str| *name == self.last_name;
        self.name_of_full_line.take_if(is_same).is_some()
    }
}

fn has_full_line(text: &str) -> bool {
    let mut runs = text.split(|sign: char| !sign.is_ascii_alphanumeric() && !r"+/\".contains(sign));
    runs.any(|run| run.len() >= MIN_FULL_LINE)
}
