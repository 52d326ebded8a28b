//! Scans JSON as PyTorch writes it, which is not always valid.
//!
//! PyTorch pastes names between quotes without escaping them, and prints numbers such as `inf` bare.
//! A conforming parser gives up on the whole file there. This scanner only finds where each value
//! begins and ends, and leaves its bytes to whoever wants them, which is also what makes it fast.
//!
//! It reads by one of two sets of [`Rules`]. The strict ones never misread valid JSON, so they go
//! first. The lenient ones guess which quote ends a string from what follows it.

mod number;
mod text;

use memchr::{memchr, memchr2};

pub(crate) use self::{
    number::{integer, nanoseconds},
    text::{Decoded, compact, decode, decode_path},
};

/// Values nested deeper than this are refused, which bounds the recursion.
const DEEPEST: u32 = 100;

/// A longer text after a comma is not taken for a key, under the lenient rules.
const LONGEST_KEY: usize = 100;

/// Why scanning stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stop {
    /// The bytes ran out. With more of them it may succeed.
    Incomplete,
    Malformed,
}

/// Which quote ends a string.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Rules {
    /// The first that is not escaped.
    Strict,
    /// The first that is followed by the next key, or by the end of the object or list.
    Lenient,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Container {
    Object,
    List,
}

pub(crate) struct Scanner<'a> {
    bytes: &'a [u8],
    /// Whether the file ends where `bytes` do.
    ends_file: bool,
    position: usize,
    rules: Rules,
    container: Container,
    depth: u32,
    /// Whether it has met a bare word that JSON does not have.
    pub(crate) met_bare_word: bool,
}

impl<'a> Scanner<'a> {
    pub(crate) fn new(bytes: &'a [u8], ends_file: bool, rules: Rules) -> Self {
        let container = Container::Object;
        Self { bytes, ends_file, position: 0, rules, container, depth: 0, met_bare_word: false }
    }

    /// How many bytes it has consumed.
    pub(crate) fn position(&self) -> usize {
        self.position
    }

    /// The next byte that is not white space. It is not consumed.
    #[inline]
    pub(crate) fn peek(&mut self) -> Result<u8, Stop> {
        let (position, byte) = next_token(self.bytes, self.position)?;
        self.position = position;
        Ok(byte)
    }

    /// Consumes `token` if it is next.
    #[inline]
    pub(crate) fn accept(&mut self, token: u8) -> Result<bool, Stop> {
        let is_next = self.peek()? == token;
        self.position += usize::from(is_next);
        Ok(is_next)
    }

    #[inline]
    pub(crate) fn expect(&mut self, token: u8) -> Result<(), Stop> {
        if self.accept(token)? { Ok(()) } else { Err(Stop::Malformed) }
    }

    /// A key with its colon.
    #[inline]
    pub(crate) fn key(&mut self) -> Result<&'a [u8], Stop> {
        self.expect(b'"')?;
        let key = self.rest_of_string(self.strict_end()?);
        self.expect(b':')?;
        Ok(key)
    }

    /// An object. `member` is given each key, and must consume its value.
    #[inline]
    pub(crate) fn object(
        &mut self,
        mut member: impl FnMut(&mut Self, &'a [u8]) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        self.sequence(Container::Object, |scanner| {
            let key = scanner.key()?;
            member(scanner, key)
        })
    }

    /// A list. `element` must consume each value.
    pub(crate) fn list(
        &mut self,
        element: impl FnMut(&mut Self) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        self.sequence(Container::List, element)
    }

    #[inline]
    fn sequence(
        &mut self,
        container: Container,
        mut item: impl FnMut(&mut Self) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        let (opener, closer) = match container {
            Container::Object => (b'{', b'}'),
            Container::List => (b'[', b']'),
        };
        self.expect(opener)?;
        if self.depth == DEEPEST {
            return Err(Stop::Malformed);
        }
        self.depth += 1;
        let outer = std::mem::replace(&mut self.container, container);
        while !self.accept(closer)? {
            item(self)?;
            if !self.accept(b',')? {
                self.expect(closer)?;
                break;
            }
        }
        self.container = outer;
        self.depth -= 1;
        Ok(())
    }

    /// The bytes of any value. Those of a string are without its quotes, and are not yet unescaped.
    #[inline]
    pub(crate) fn value(&mut self) -> Result<&'a [u8], Stop> {
        match self.peek()? {
            b'"' => {
                self.position += 1;
                let end = match self.rules {
                    Rules::Strict => self.strict_end()?,
                    Rules::Lenient => self.lenient_end()?,
                };
                Ok(self.rest_of_string(end))
            }
            b'{' | b'[' => self.nested_value(),
            _ => self.word(),
        }
    }

    fn nested_value(&mut self) -> Result<&'a [u8], Stop> {
        let start = self.position;
        if self.peek()? == b'{' {
            self.object(|scanner, _| scanner.value().map(drop))?;
        } else {
            self.list(|scanner| scanner.value().map(drop))?;
        }
        Ok(&self.bytes[start..self.position])
    }

    /// A number, or whatever else stands without quotes. It may be empty.
    #[inline]
    fn word(&mut self) -> Result<&'a [u8], Stop> {
        let ends_word =
            |byte: &u8| matches!(byte, 0..=b' ' | b',' | b'"' | b':' | b'[' | b']' | b'{' | b'}');
        let rest = &self.bytes[self.position..];
        let word = &rest[..rest.iter().position(ends_word).ok_or(Stop::Incomplete)?];
        self.position += word.len();
        let is_json = matches!(word, [.., b'0'..=b'9'] | b"true" | b"false" | b"null");
        self.met_bare_word |= !is_json;
        Ok(word)
    }

    /// Consumes the string whose closing quote is at `end`.
    #[inline]
    fn rest_of_string(&mut self, end: usize) -> &'a [u8] {
        let content = &self.bytes[self.position..end];
        self.position = end + 1;
        content
    }

    #[inline]
    fn strict_end(&self) -> Result<usize, Stop> {
        let mut from = self.position;
        loop {
            let rest = self.bytes.get(from..).ok_or(Stop::Incomplete)?;
            let found = from + memchr2(b'"', b'\\', rest).ok_or(Stop::Incomplete)?;
            if self.bytes[found] == b'"' {
                return Ok(found);
            }
            from = found + 2;
        }
    }

    fn lenient_end(&self) -> Result<usize, Stop> {
        let mut from = self.position;
        loop {
            let quote = from + memchr(b'"', &self.bytes[from..]).ok_or(Stop::Incomplete)?;
            if self.can_follow_value(quote + 1)? {
                return Ok(quote);
            }
            from = quote + 1;
        }
    }

    /// Whether the bytes from `position` on read as what comes after a value of this container.
    fn can_follow_value(&self, position: usize) -> Result<bool, Stop> {
        let (position, token) = next_token(self.bytes, position)?;
        match (self.container, token) {
            (Container::Object, b',') => self.is_key(position + 1),
            (Container::List, b',') => Ok(true),
            (Container::Object, b'}') | (Container::List, b']') => {
                match next_token(self.bytes, position + 1) {
                    Ok((_, after)) => Ok(matches!(after, b',' | b'}' | b']')),
                    // Nothing follows the brace that closes the file's own object.
                    Err(_) if self.ends_file && self.depth == 0 => Ok(true),
                    Err(stop) => Err(stop),
                }
            }
            _ => Ok(false),
        }
    }

    fn is_key(&self, position: usize) -> Result<bool, Stop> {
        let (opening, token) = next_token(self.bytes, position)?;
        if token != b'"' {
            return Ok(false);
        }
        let length = memchr(b'"', &self.bytes[opening + 1..]).ok_or(Stop::Incomplete)?;
        let (_, after) = next_token(self.bytes, opening + length + 2)?;
        Ok(length <= LONGEST_KEY && after == b':')
    }
}

/// The first byte from `position` on that is not white space, and where it is.
#[inline]
fn next_token(bytes: &[u8], mut position: usize) -> Result<(usize, u8), Stop> {
    loop {
        match bytes.get(position) {
            None => return Err(Stop::Incomplete),
            Some(..=b' ') => position += 1,
            Some(&byte) => return Ok((position, byte)),
        }
    }
}

/// How many bytes to skip to get past an object of a list that cannot be scanned. It ends at the
/// first brace that is followed by another object or by the end of the list.
pub(crate) fn length_of_broken_object(bytes: &[u8]) -> Result<usize, Stop> {
    for brace in memchr::memchr_iter(b'}', bytes) {
        let (position, token) = next_token(bytes, brace + 1)?;
        if token == b']' || (token == b',' && next_token(bytes, position + 1)?.1 == b'{') {
            return Ok(brace + 1);
        }
    }
    Err(Stop::Incomplete)
}
